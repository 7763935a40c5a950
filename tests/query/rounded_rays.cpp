// The float rays that a batch rounds other lines to, against what a Stream asks of them.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>
#include <voxwalk/query/batch/kernels.hpp>

#include "line_types.hpp"
#include "support/scene.hpp"

using namespace testing;

namespace {

/// Calls `check(line, ray)` for each line and the ray that it is rounded to, on every instruction set that has lanes.
template <class L, class Check>
void forEachRounded(const std::vector<L>& lines, const vw::Vec3i& corner, Check check) {
    onEveryInstructionSet([&] {
        using namespace vw;
        using namespace vw::detail;
        if (instructionSet() == InstructionSet::portable) return;
        std::vector<vw::Ray3f> rays(lines.size());
        std::vector<std::uint16_t> numbers(lines.size());
        std::iota(numbers.begin(), numbers.end(), 0);  // NOLINT(modernize-use-ranges): libc++ has no ranges::iota
        const PickedLines<L> picked{lines.data(), numbers.data(), static_cast<int>(lines.size())};
        OctreeVolume<int> anyVolume;
        anyVolume.putCell({}, 1);
        LocalRoot root(treeOf(anyVolume).pool);
        root.place = {corner, deepestStreamLevel};
        VOXWALK_DISPATCH_LANES(roundToRays(picked, root, rays.data(), nullptr));
        for (std::size_t i = 0; i < lines.size(); ++i) {
            INFO(lines[i], " became ", rays[i]);
            REQUIRE(check(lines[i], rays[i]));
        }
    });
}

/// Rounded or not, the lines get the answers of single calls. This holds on the portable path too, which rounds none.
template <class L>
void checkBatch(const std::vector<L>& lines, const vw::Box3i& cells) {
    Random random(23);
    Scene scene;
    scene.addNoise(random, cells, 20);
    std::vector<vw::Hit<vw::ScalarOf<L>, std::uint32_t>> hits(lines.size());
    onEveryInstructionSet([&] {
        vw::traceCells(scene.volume, lines, hits);
        CHECK(
            std::ranges::equal(hits, lines, {}, {}, [&](const L& line) { return vw::traceCell(scene.volume, line); }));
    });
}

bool isWhole(double value) { return value == std::floor(value); }

bool isMarkedExact(const vw::Ray3f& ray) { return !std::signbit(ray.tMin); }

/// Whether `rounded` is within `roundings` of `value`, and `more`.
bool isNear(float rounded, long double value, int roundings, long double more = 0) {
    return std::abs(rounded - value) <= std::abs(value) * roundings * 0x1p-24L + more;
}

/// Such a line is moved up to the root, or becomes a miss.
template <class L>
bool startsFar(const L& line, const vw::Vec3i& corner) {
    const auto isFar = [&](int i) {
        const long double travel = static_cast<long double>(vw::detail::tMinOf(line)) * vw::detail::headOf(line)[i];
        return std::abs(vw::detail::originOf(line)[i] + travel - corner[i]) > 0x1p15L;
    };
    return isFar(0) || isFar(1) || isFar(2);
}

template <class L>
bool standsFor(const L& line, const vw::Ray3f& ray, const vw::Vec3i& corner) {
    const long double tMin = vw::detail::tMinOf(line);
    const long double duration = std::min(vw::detail::tMaxOf(line) - tMin, 0x1p60L);
    const int roundings = isMarkedExact(ray) ? 0 : 2;
    if (!vw::isValid(line) || !isNear(std::min(ray.tMax, 0x1p60F), duration, 2)) return false;
    const auto walk = vw::walk(line);
    for (int i = 0; i < 3; ++i) {
        const long double origin = vw::detail::originOf(line)[i];
        const long double direction = vw::detail::headOf(line)[i] - (vw::RayLine<L> ? 0 : origin);
        const long double moved = tMin * direction;
        if (!isNear(ray.direction[i], direction, roundings) ||
            !isNear(ray.origin[i], origin + moved - corner[i], roundings, moved != 0 ? 0x1p-26L : 0)) {
            return false;
        }
        if (duration <= 0) continue;  // the kernels hand it back
        const double cell = moved != 0 ? (*walk.begin()).cell[i] : std::floor(static_cast<double>(origin));
        if (double{std::floor(ray.origin[i])} + corner[i] != cell) return false;
        if (isWhole(ray.origin[i]) != (moved == 0 && cell == origin)) return false;
    }
    return true;
}

}  // namespace

TEST_CASE_TEMPLATE("a rounded ray starts in its line's cell, and is within two roundings of it", L, LINE_TYPES) {
    Random random(21);
    for (const std::int32_t away : {0, -300, 1'000'000}) {
        const vw::Vec3i corner{away - 3, away - 512, away};
        std::vector<L> lines(20'003);
        std::ranges::generate(lines, HardLines<L>(random, cubeAt(vw::Vec3i::all(away - 2), 6)));
        if constexpr (vw::RayLine<L>) {
            // With every bit of the origin in use, rounding may put a start on the wrong side of its plane.
            for (std::size_t i = 0; i < lines.size(); i += 4) {
                L& ray = lines[i];
                ray.origin.x *= static_cast<vw::ScalarOf<L>>(1.0001);
                ray.tMin = (static_cast<vw::ScalarOf<L>>(away + random.whole(-4, 4)) - ray.origin.x) / ray.direction.x;
            }
        }
        checkBatch(lines, cubeAt(vw::Vec3i::all(away - 2), 6));
        forEachRounded(lines, corner, [&](const L& line, const vw::Ray3f& ray) {
            return ray.direction == vw::Vec3f{} || startsFar(line, corner) || standsFor(line, ray, corner);
        });
    }
}

TEST_CASE_TEMPLATE("ordinary lines can all be rounded, and those between cell centres stay exact", L, LINE_TYPES) {
    using T = vw::ScalarOf<L>;
    Random random(22);
    const vw::Box3i cells = cubeAt(vw::Vec3i::all(-50), 100);
    HardLines<L> draw(random, cells);
    std::vector<L> general;
    std::vector<L> centred;
    for (int i = 0; i < 500; ++i) {
        auto start = draw.anywhere();
        if (i % 3 == 0) start.y = 0;
        auto end = draw.anywhere();
        if (i % 3 == 0) end.y = 0;
        general.push_back(lineThrough<L>(start, end));
        if constexpr (vw::RayLine<L>) general.back().tMin = i % 2 == 0 ? T{0} : static_cast<T>(1e-4);

        const auto centre = random.cellIn(cells).template as<T>() + vw::PointOf<L>::all(0.5);
        centred.push_back(lineThrough<L>(centre, centre + draw.wholeDirection() + vw::PointOf<L>{7, 0, 0}));
    }
    checkBatch(general, cells);
    checkBatch(centred, cells);
    forEachRounded(general, cells.min, [](const L&, const vw::Ray3f& ray) { return ray.direction != vw::Vec3f{}; });
    forEachRounded(centred, cells.min, [](const L&, const vw::Ray3f& ray) { return isMarkedExact(ray); });
}

TEST_CASE_TEMPLATE("a line from far away is moved up to the root, and keeps its answer", L, LINE_TYPES) {
    using T = vw::ScalarOf<L>;
    Random random(24);
    const vw::Box3i cells = cubeAt({}, 24);
    HardLines<L> draw(random, cells);
    std::vector<L> lines;
    for (int packet = 0; packet < 200; ++packet) {
        const T distance = std::ldexp(T{1}, random.whole(18, 28));
        const auto start = (draw.anyDirection() + vw::PointOf<L>{random.among<T>({-2, 2}), 0, 0}) * distance;
        const auto corner = random.cellIn(cells).template as<T>();
        // Some miss a corner by about as much as the move may round.
        const T spread = random.among<T>({1, 0x1p-12F, 0x1p-21F});
        for (int i = random.among({1, 16}); i > 0; --i)
            lines.push_back(lineThrough<L>(start, corner + draw.anyDirection() * spread));
    }
    checkBatch(lines, cells);
    int moved = 0;
    int all = 0;
    forEachRounded(lines, {}, [&](const L&, const vw::Ray3f& ray) {
        moved += int{ray.direction != vw::Vec3f{} && ray.origin.x != -2.5F};
        ++all;
        return vw::Box3f{vw::Vec3f::all(-0x1p15F), vw::Vec3f::all(0x1p15F)}.contains(ray.origin);
    });
    CHECK(moved >= all * 9 / 10);
}
