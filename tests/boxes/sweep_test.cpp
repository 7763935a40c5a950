// Boxes: scenes that can be worked out on paper, and random ones against brute force in rational arithmetic.
#include <doctest/doctest.h>
#include <gmpxx.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <vector>
#include <voxwalk/octree.hpp>

namespace vw = voxwalk;

namespace {

template <class T>
using Box = vw::Box<T, 3>;
template <class T>
using Vec = vw::Vec<T, 3>;
using Volume = vw::OctreeVolume<int>;

Volume volumeOf(std::initializer_list<vw::Box3i> boxes) {
    Volume volume;
    for (const vw::Box3i& box : boxes) volume.fillBox(box, 1);
    return volume;
}

constexpr vw::Box3i ground{{-4096, -4, -4096}, {4096, 0, 4096}};

template <class T>
bool interiorsMeet(const Box<T>& box, const vw::Vec3i& cell) {
    const auto meet = [&](int i) { return double{box.min[i]} < cell[i] + 1 && cell[i] < double{box.max[i]}; };
    return meet(0) && meet(1) && meet(2);
}

/// When a moving box first overlaps a cell that it does not start in, and on which axes it then meets it.
struct Entry {
    mpq_class t = -1;
    unsigned axes = 0;
};

template <class T>
std::optional<Entry> exactEntry(const Box<T>& box, const Vec<T>& motion, const vw::Vec3i& cell) {
    Entry entry;
    mpq_class exit = 1;
    for (int i = 0; i < 3; ++i) {
        mpq_class first = cell[i] - mpq_class(box.max[i]);
        mpq_class second = cell[i] + 1 - mpq_class(box.min[i]);
        if (motion[i] == 0) {
            if (first >= 0 || second <= 0) return std::nullopt;
            continue;
        }
        first /= motion[i];
        second /= motion[i];
        if (motion[i] < 0) std::swap(first, second);
        if (first > entry.t) entry = {first, 0};
        if (first == entry.t) entry.axes |= 1U << i;
        if (second < exit) exit = second;
    }
    return entry.t >= 0 && entry.t < exit ? std::optional(entry) : std::nullopt;
}

template <class T>
std::vector<Entry> earliestEntries(const Box<T>& box, const Vec<T>& motion, const std::vector<vw::Vec3i>& solid) {
    std::vector<Entry> earliest;
    for (const vw::Vec3i& cell : solid) {
        const auto entry = exactEntry(box, motion, cell);
        if (entry && !earliest.empty() && entry->t < earliest.front().t) earliest.clear();
        if (entry && (earliest.empty() || entry->t == earliest.front().t)) earliest.push_back(*entry);
    }
    return earliest;
}

/// Holds one sweep against the entries of all the `solid` cells.
template <class T>
void checkSweep(const vw::SweepResult<T>& moved, const Box<T>& box, const Vec<T>& motion,
                const std::vector<vw::Vec3i>& solid, const std::vector<Entry>& earliest) {
    REQUIRE(static_cast<bool>(moved) == !earliest.empty());
    const mpq_class t = moved ? earliest.front().t : 1;
    const double epsilon = std::numeric_limits<T>::epsilon();
    CHECK(std::abs(moved.t - t.get_d()) <= 2 * epsilon);
    CHECK(std::ranges::none_of(
        solid, [&](const vw::Vec3i& cell) { return interiorsMeet(moved.box, cell) && !interiorsMeet(box, cell); }));
    for (int i = 0; i < 3; ++i) {
        const double travel = mpq_class(t * motion[i]).get_d();
        const double tolerance = 4 * epsilon * (std::abs(box.min[i]) + std::abs(box.max[i]) + std::abs(travel) + 2);
        CHECK(std::abs(moved.box.min[i] - (box.min[i] + travel)) <= tolerance);
        CHECK(std::abs(moved.box.max[i] - (box.max[i] + travel)) <= tolerance);
    }
    if (!moved) return;

    REQUIRE(std::ranges::find(solid, moved.cell) != solid.end());
    const auto entry = exactEntry(box, motion, moved.cell);
    REQUIRE(entry);
    CHECK(entry->t == t);
    // An edge or a corner is reported only if no cell is met on fewer of the same axes.
    for (const Entry& other : earliest) CHECK((other.axes == entry->axes || (other.axes & ~entry->axes) != 0));
    const int axis = moved.normal.x != 0 ? 0 : moved.normal.y != 0 ? 1 : 2;
    CHECK(dot(moved.normal, moved.normal) == 1);
    CHECK((entry->axes >> axis & 1) == 1);
    CHECK((moved.normal[axis] > 0) == (motion[axis] < 0));
    CHECK(double{(motion[axis] < 0 ? moved.box.min : moved.box.max)[axis]} == moved.cell[axis] + (motion[axis] < 0));
}

/// Holds `start`, which a sweep made of `box` before it moved, to the promise about faces a hair inside a solid.
template <class T>
void checkContacts(const Box<T>& box, const Box<T>& start, const std::vector<vw::Vec3i>& solid) {
    const auto tolerance = [](double face) {
        return std::max(0x1p-8, 4 * std::abs(face) * std::numeric_limits<T>::epsilon());
    };
    const auto isAHairInside = [&](const vw::Vec3i& cell) {
        const auto isShallow = [&](int i) {
            return box.max[i] - static_cast<double>(cell[i]) < tolerance(box.max[i]) ||
                   cell[i] + 1.0 - box.min[i] < tolerance(box.min[i]);
        };
        return interiorsMeet(box, cell) && (isShallow(0) || isShallow(1) || isShallow(2));
    };
    if (std::ranges::none_of(solid, isAHairInside)) CHECK(start == box);
    CHECK(std::ranges::none_of(solid, [&](const vw::Vec3i& cell) {
        return interiorsMeet(start, cell) && (isAHairInside(cell) || !interiorsMeet(box, cell));
    }));
    for (int i = 0; i < 3; ++i) {
        CHECK(std::abs(start.min[i] - box.min[i]) <= 2 * tolerance(box.min[i]));
        CHECK(std::abs(start.max[i] - box.max[i]) <= 2 * tolerance(box.max[i]));
    }
}

/// Numbers that tie, that nearly tie, and that do neither.
template <class T>
class Numbers {
public:
    int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

    void chooseKind() { kind_ = below(5); }

    T within(int centre, int radius) {
        const T quarters = static_cast<T>(centre) + static_cast<T>(below(8 * radius + 1) - 4 * radius) / 4;
        switch (kind_) {
            case 0:
                return std::round(quarters);
            case 1:
                return quarters;
            case 2:
                return std::nextafter(std::round(quarters), std::round(quarters) + static_cast<T>(below(3) - 1));
            case 3:
                return static_cast<T>(centre + (below(20 * radius + 1) - 10 * radius) * 0.1);
            default:
                return quarters + static_cast<T>(random_()) * static_cast<T>(0x1p-34);
        }
    }

    /// Scattered cells, and among many of them a solid brick.
    Volume rubble(int centre, int radius) {
        Volume volume;
        for (int block = 0; block < 5 * radius; ++block) {
            const auto low = vw::Vec3i::from([&](int) { return centre - radius + below(2 * radius); });
            volume.putCell(low, 1);
            const auto aligned = vw::Vec3i::from([&](int i) { return low[i] & ~3; });
            if (block == 20) volume.fillBox({aligned, aligned + vw::Vec3i::all(4)}, 2);
        }
        return volume;
    }

private:
    std::mt19937 random_{7};
    int kind_ = 0;
};

}  // namespace

TEST_CASE_TEMPLATE("sweeps and overlaps agree with brute force in exact arithmetic", T, float, double) {
    Numbers<T> numbers;
    int stopped = 0;
    int restored = 0;
    int sweeps = 0;
    for (int scene = 0; scene < 60; ++scene) {
        const int centre = scene % 3 != 0 ? 0 : sizeof(T) == 4 ? -65536 : vw::indexLimit - 12;
        const int radius = scene % 2 == 0 ? 3 : 8;
        const Volume volume = numbers.rubble(centre, radius);
        std::vector<vw::Vec3i> solid;
        volume.forEachCell([&](const vw::Vec3i& cell, int) { solid.push_back(cell); });
        const vw::BoundedSolids tested{volume.bounds(),
                                       [&](vw::Vec3i cell) { return volume.getCell(cell).has_value(); }};

        for (int trial = 0; trial < 100; ++trial, ++sweeps) {
            numbers.chooseKind();
            Box<T> box;
            Vec<T> motion;
            const T speed = trial % 10 == 0 ? T{0x1p70F} : 1;
            for (int i = 0; i < 3; ++i) {
                box.min[i] = numbers.within(centre, radius);
                box.max[i] = box.min[i] + std::max(std::abs(numbers.within(0, 3)), T{0.25});
                motion[i] = numbers.below(6) == 0 ? 0 : speed * numbers.within(0, trial % 2 == 0 ? 2 * radius : 2);
            }
            CAPTURE(scene);
            CAPTURE(trial);
            const Box<T> start = vw::sweep(volume, box, {}).box;
            checkContacts(box, start, solid);
            restored += int{start != box};
            const std::vector<Entry> earliest = earliestEntries(start, motion, solid);
            stopped += int{!earliest.empty()};
            checkSweep(vw::sweep(volume, box, motion), start, motion, solid, earliest);
            checkSweep(vw::sweep(tested, box, motion), start, motion, solid, earliest);
            const bool meets = std::ranges::any_of(solid, [&](const auto& cell) { return interiorsMeet(box, cell); });
            CHECK(vw::overlaps(volume.view(), box) == meets);
            CHECK(vw::overlaps(tested, box) == meets);
        }
    }
    CHECK(restored > sweeps / 200);
    CHECK(stopped > sweeps / 10);
    CHECK(stopped < sweeps * 9 / 10);
}

TEST_CASE_TEMPLATE("touching is not overlapping, on all six sides", T, float, double) {
    const Volume volume = volumeOf({{{0, 0, 0}, {1, 1, 1}}});
    for (int axis = 0; axis < 3; ++axis) {
        Box<T> above{{0, 0, 0}, {1, 1, 1}};
        Box<T> below = above;
        above.min[axis] = 1;
        above.max[axis] = 2;
        below.min[axis] = -1;
        below.max[axis] = 0;
        CHECK_FALSE(vw::overlaps(volume, above));
        CHECK_FALSE(vw::overlaps(volume, below));
        above.min[axis] = std::nextafter(T{1}, T{0});
        below.max[axis] = std::numeric_limits<T>::denorm_min();
        CHECK(vw::overlaps(volume, above));
        CHECK(vw::overlaps(volume, below));
    }
}

TEST_CASE_TEMPLATE("a box that rests on a floor stays for a million ticks", T, float, double) {
    const Volume volume = volumeOf({ground});
    const Box<T> start{{T(0.1), 0, T(-7.3)}, {T(0.7), T(1.8), T(-6.7)}};
    Box<T> box = start;
    int grounded = 0;
    for (int tick = 0; tick < 1'000'000; ++tick) {
        const auto moved = vw::moveAndSlide(volume, box, {0, T(-0.0784), 0});
        box = moved.box;
        grounded += moved.normal.y;
    }
    CHECK(box == start);
    CHECK(grounded == 1'000'000);
}

TEST_CASE_TEMPLATE("a box slides over the joints of floors, ceilings and walls", T, float, double) {
    const Volume corridor = volumeOf({ground, {{-99, 3, -99}, {99, 4, 99}}, {{-99, 0, 1}, {99, 3, 2}}});
    for (const int up : {-1, 1}) {
        for (const int ahead : {-1, 1}) {
            const T y = up > 0 ? 1 : 0;
            Box<T> box{{0, y, 0}, {1, y + 2, 1}};
            for (int tick = 0; tick < 200; ++tick) {
                const auto moved = vw::moveAndSlide(corridor, box, vw::Vec3i{ahead, up, 1}.as<T>() / 4);
                REQUIRE(moved.normal == vw::Vec3i{0, -up, -1});
                box = moved.box;
            }
            CHECK(box.min == Vec<T>{static_cast<T>(50 * ahead), y, 0});
        }
    }
}

TEST_CASE_TEMPLATE("a box keeps its size as it wanders, and still fits a gap of its own width", T, float, double) {
    Volume yard = volumeOf({{{-71, -1, -71}, {71, 9, 90}}});
    yard.eraseBox({{-70, 0, -70}, {70, 8, 70}});
    yard.eraseBox({{69, 0, 70}, {70, 2, 80}});
    Box<T> box{{T(0.25), 0, 0}, {T(1.25), 2, T(0.6)}};
    std::mt19937 random(3);
    std::uniform_real_distribution<T> step(-9, 9);
    for (int tick = 0; tick < 100'000; ++tick) {
        box = vw::moveAndSlide(yard, box, {step(random), step(random), step(random)}).box;
        REQUIRE_FALSE(vw::overlaps(yard, box));
    }
    CHECK(box.extent().x == 1);
    CHECK(box.extent().y == 2);
    CHECK(box.extent().z <= T(0.6));
    CHECK(box.extent().z > T(0.6) - 64 * std::numeric_limits<T>::epsilon());

    box = vw::moveAndSlide(yard, box, {200, -200, 0}).box;
    CHECK(vw::moveAndSlide(yard, box, {1, -1, 200}).box.max == Vec<T>{70, 2, 80});
}

TEST_CASE_TEMPLATE("a box never tunnels, at any speed", T, float, double) {
    const Volume wall = volumeOf({{{1000, -9, -9}, {1001, 9, 9}}});
    const auto isWall = [](vw::Vec3i cell) { return cell.x == 1000; };
    const Box<T> box{{0, 0, 0}, {T(0.01), T(0.01), T(0.01)}};
    for (int exponent = 10; exponent < std::numeric_limits<T>::max_exponent; exponent += 9) {
        const T speed = std::ldexp(T{1}, exponent);
        const Vec<T> motion{speed, speed / 1000, -speed / 300};
        CHECK(vw::sweep(wall, box, motion).box.max.x == 1000);
        CHECK(vw::sweep(isWall, box, motion).box.max.x == 1000);
    }
    const T tiny = std::numeric_limits<T>::denorm_min();
    const auto crept = vw::sweep(volumeOf({ground}), Box<T>{{0, tiny, 0}, {1, 1, 1}}, {0, -2 * tiny, 0});
    CHECK(crept.t == T{0.5});
    CHECK(crept.box.min.y == 0);
}

TEST_CASE("a box well inside a block can leave it, and cannot reach the one behind it") {
    const Volume blocks = volumeOf({{{30, 0, 0}, {32, 1, 1}}});
    const vw::Box3d box{{32 - 0x1p-8, 0, 0}, {32.5, 1, 1}};

    const auto left = vw::sweep(blocks, box, {1, 0, 0});
    CHECK_FALSE(left);
    CHECK(vw::sweep(blocks, left.box, {-5, 0, 0}).box.min.x == 32);

    const auto pushed = vw::sweep(blocks, box, {-5, 0, 0});
    CHECK(pushed.cell == vw::Vec3i{30, 0, 0});
    CHECK(pushed.box.min.x == 31);
}

TEST_CASE("meeting an edge or a corner head-on stops a box, and grazing one does not") {
    const vw::Box3f box{{0, 0, 0}, {1, 1, 1}};
    CHECK(vw::sweep(volumeOf({{{2, 2, 0}, {3, 3, 1}}}), box, {4, 4, 0}).t == 0.25F);
    CHECK(vw::sweep(volumeOf({{{2, 2, 2}, {3, 3, 3}}}), box, {4, 4, 4}).box == vw::Box3f{{1, 1, 1}, {2, 2, 2}});
    CHECK_FALSE(vw::sweep(volumeOf({{{2, 0, 0}, {3, 1, 1}}}), box, {4, 4, 0}));
    CHECK_FALSE(vw::sweep(volumeOf({{{2, 0, 0}, {3, 1, 1}}}), box, {1, 0, 0}));
}

TEST_CASE("a sweep crosses the whole index range, and may start or end outside it") {
    constexpr int last = vw::indexLimit - 1;
    Volume volume;
    volume.putCell({last, last, last}, 1);
    volume.putCell({-last, 0, last}, 1);
    const vw::Box3d outside{vw::Vec3d::all(-1e12), vw::Vec3d::all(1 - 1e12)};
    CHECK(vw::sweep(volume, outside, vw::Vec3d::all(1e13)).box.max == vw::Vec3d::all(last));
    CHECK(vw::sweep(volume, outside, {2e12, 0, 0}).box.min.x == 1e12);

    const vw::Box3d beam{{0, 0, 0}, {1e20, 1, 1}};
    CHECK(vw::sweep(volumeOf({{{7, 500, 0}, {8, 501, 1}}}), beam, {1e9, 1e12, 0}).box.max.y == 500);

    // Floats are 64 apart here, so the box stops on the last one before the face.
    const auto coarse = vw::sweep(volume, vw::Box3f{{0, 0, 0}, {256, 256, 256}}, vw::Vec3f::all(1e30F));
    CHECK(coarse.box.max == vw::Vec3f::all(0x1p30F - 64));
}

TEST_CASE("a box or a motion that is not valid moves nowhere and overlaps nothing") {
    const Volume volume = volumeOf({ground});
    const vw::Box3f box{{0, 1, 0}, {1, 2, 1}};
    for (const float bad : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
        CHECK(vw::moveAndSlide(volume, box, {0, -bad, 0}).box == box);
        CHECK(vw::sweep(volume, vw::Box3f{{0, 1, 0}, {bad, 2, 1}}, {0, -5, 0}).box.min.y == 1);
        CHECK_FALSE(vw::overlaps(volume, vw::Box3f{{0, -bad, 0}, {1, 2, 1}}));
    }
    const vw::Box3f flat{{0, -0.5F, 0}, {1, -0.5F, 1}};
    CHECK_FALSE(vw::overlaps(volume, flat));
    CHECK(vw::sweep(volume, flat, {0, -9, 0}).box == flat);
    CHECK(vw::sweep(Volume(), box, {0, -9, 0}).box.min.y == -8);
}
