// Placed volumes, and objects binned by their boxes.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>
#include <random>
#include <vector>
#include <voxwalk/octree.hpp>

namespace vw = voxwalk;

namespace {

/// When `ray` first touches the closed `box`.
template <class T, int N>
std::optional<double> slabTest(const vw::Ray<T, N>& ray, const vw::Box<T, N>& box) {
    double enter = ray.tMin;
    double exit = ray.tMax;
    for (int i = 0; i < N; ++i) {
        const double low = double{box.min[i]} - ray.origin[i];
        const double high = double{box.max[i]} - ray.origin[i];
        if (ray.direction[i] == 0) {
            if (low > 0 || high < 0) return std::nullopt;
            continue;
        }
        enter = std::max(enter, std::min(low / ray.direction[i], high / ray.direction[i]));
        exit = std::min(exit, std::max(low / ray.direction[i], high / ray.direction[i]));
    }
    return enter <= exit ? std::optional(enter) : std::nullopt;
}

double distance(const vw::Vec3d& a, const vw::Vec3d& b) { return std::sqrt(dot(a - b, a - b)); }

}  // namespace

TEST_CASE_TEMPLATE("binned objects give what testing every object gives, and test each once", R, vw::Ray2d, vw::Ray3f) {
    using T = R::Scalar;
    constexpr int n = R::dimensions;
    using Point = vw::Vec<T, n>;
    std::mt19937 random(5);
    // Whole numbers make flat boxes, shared faces, grazing rays and equal times common.
    const auto whole = [&](int low, unsigned count) {
        return Point::from([&](int) { return static_cast<T>(low + static_cast<int>(random() % count)); });
    };
    for (const std::size_t count : {1U, 7U, 400U}) {
        std::vector<vw::Box<T, n>> boxes;
        while (boxes.size() < count) {
            const Point low = whole(-32, 65);
            boxes.push_back({low, low + whole(0, boxes.size() % 50 == 0 ? 40 : 4)});
        }
        const vw::BinnedObjects<T, n> binned(boxes);
        std::size_t tests = 0;
        constexpr std::size_t rays = 3000;
        for (std::size_t trial = 0; trial < rays; ++trial) {
            R ray{whole(-40, 81), whole(-3, 7)};
            if (trial % 2 == 0) ray.tMax = static_cast<T>(random() % 20);
            vw::BinnedHit<std::optional<double>> expected;
            for (std::size_t object = 0; object < count; ++object) {
                const auto t = slabTest(ray, boxes[object]);
                if (t && (!expected || *t < *expected.hit)) expected = {object, t};
            }

            std::vector<int> timesTested(count);
            const auto found = binned.nearest(ray, [&](std::size_t object) {
                ++timesTested[object];
                ++tests;
                return slabTest(ray, boxes[object]);
            });
            REQUIRE(found.hit == expected.hit);
            REQUIRE(found.object == expected.object);
            REQUIRE(std::ranges::max(timesTested) <= 1);
            REQUIRE(binned.any(ray, [&](std::size_t i) { return slabTest(ray, boxes[i]); }) == bool{expected});
        }
        if (count > 100) CHECK(tests < rays * count / 10);
    }
}

TEST_CASE("neither a stray object nor a second crowd makes a line test more of the first") {
    std::mt19937 random(6);
    std::uniform_real_distribution<float> place(0, 1000);
    const auto anyPoint = [&] { return vw::Vec3f{place(random), place(random), place(random)}; };
    std::vector<vw::Box3f> boxes;
    for (const auto& [count, away] : {std::pair{10'000, 0.0F}, {1, 1e5F}, {10'000, 1e7F}}) {
        for (int k = 0; k < count; ++k) {
            const vw::Vec3f corner = anyPoint() + vw::Vec3f::all(away);
            boxes.push_back({corner, corner + vw::Vec3f::all(5)});
        }
        const vw::BinnedObjects3f binned(boxes);
        int tests = 0;
        for (int k = 0; k < 100; ++k)
            CHECK_FALSE(binned.any(vw::Segment3f{anyPoint(), anyPoint()}, [&](std::size_t) { return ++tests < 0; }));
        CHECK(tests < 100);
    }
}

TEST_CASE("a tiny object is found from far away") {
    const std::vector<vw::Box3d> boxes{{{0.1, 0.2, 0.3}, {0.1 + 1e-9, 0.2 + 1e-9, 0.3 + 1e-9}}};
    const vw::BinnedObjects3d binned(boxes);
    for (int exponent = 0; exponent < 1020; exponent += 4) {
        const vw::Segment3d segment{vw::Vec3d{0.3, -0.7, 1.1} * std::ldexp(1.0, exponent), boxes[0].min};
        CHECK(binned.any(segment, [](std::size_t) { return true; }));
    }
}

TEST_CASE("binning takes no objects and single points, and refuses boxes that are not valid") {
    const auto always = [](std::size_t) { return true; };
    const vw::Segment3f segment{{5, 5, 0}, {5, 5, 9}};
    CHECK_FALSE(vw::BinnedObjects3f().any(segment, always));

    std::vector<vw::Box3f> boxes{{{5, 5, 5}, {5, 5, 5}}};
    CHECK(vw::BinnedObjects3f(boxes).any(segment, always));
    CHECK_FALSE(vw::BinnedObjects3f(boxes).any(vw::Ray3f{{5, 5, 5}, {std::nanf(""), 0, 0}}, always));
    for (const float bad : {4.0F, std::nanf(""), std::numeric_limits<float>::infinity()}) {
        boxes[0].max.y = bad;
        CHECK_THROWS_AS(vw::BinnedObjects3f{boxes}, std::invalid_argument);
    }
}

TEST_CASE("a placed volume is hit at the world ray's time, with the point and normal in the world") {
    vw::OctreeVolume<int> volume;
    volume.putCell({2, 0, 0}, 7);
    // A quarter turn about z takes the cell to x in [9, 10], y in [4, 6], z in [0, 3].
    const vw::Placement3d placement(vw::Rotation3d::about({0, 0, 5}, std::numbers::pi / 2), {2, 1, 3}, {10, 0, 0});
    const vw::Ray3d ray{{9.5, -4, 1}, {0, 2, 0}};

    const auto hit = vw::traceCell(volume, placement, ray);

    REQUIRE(hit);
    CHECK(hit.local.cell == vw::Vec3i{2, 0, 0});
    CHECK(hit.local.voxel == 7);
    CHECK(hit.t == doctest::Approx(4));
    CHECK(distance(hit.point, {9.5, 4, 1}) < 1e-12);
    CHECK(distance(hit.normal, {0, -1, 0}) < 1e-12);
    CHECK(distance(placement.boundsInWorld(volume.bounds()).min, {9, 4, 0}) < 1e-12);
    CHECK(distance(placement.boundsInWorld(volume.bounds()).max, {10, 6, 3}) < 1e-12);
    CHECK_FALSE(vw::traceCell(volume, placement, ray, {}, [](vw::Vec3i, int voxel) { return voxel != 7; }));
    CHECK_FALSE(vw::traceCell(volume, placement, vw::Segment3d{{9.5, -4, 1}, {9.5, 3.9, 1}}));
}

TEST_CASE("moving a volume and a ray together changes neither the cell nor the time") {
    vw::OctreeVolume<int> volume;
    volume.fill(vw::Sphere{{0, 0, 0}, 6}, 1);
    std::mt19937 random(9);
    std::uniform_real_distribution<double> unit(-1, 1);
    const auto anyVector = [&] { return vw::Vec3d{unit(random), unit(random), unit(random)}; };
    for (int trial = 0; trial < 500; ++trial) {
        const vw::Vec3d axis = anyVector();
        const vw::Vec3d pole = axis / distance(axis, {});
        const double angle = 4 * unit(random);
        const vw::Vec3d scale = anyVector() + vw::Vec3d::all(1.1);
        const vw::Vec3d shift = 50.0 * anyVector();
        const auto turned = [&](const vw::Vec3d& v) {  // Rodrigues' formula
            return v * std::cos(angle) + cross(pole, v) * std::sin(angle) + pole * dot(pole, v) * (1 - std::cos(angle));
        };
        const vw::Vec3d from = 20.0 * anyVector();
        const vw::Ray3d local{from, anyVector() - from};
        const vw::Ray3d world{shift + turned(scale * local.origin), turned(scale * local.direction)};

        const auto expected = vw::traceCell(volume, local);
        const auto hit =
            vw::traceCell(volume, vw::Placement3d(vw::Rotation3d::about(axis, angle), scale, shift), world);

        REQUIRE(hit);
        CHECK(hit.local.cell == expected.cell);
        CHECK(hit.t == doctest::Approx(expected.t));
        CHECK(distance(hit.point, world.origin + hit.t * world.direction) < 1e-9);
        CHECK(distance(hit.normal, turned(expected.normal.as<double>())) < 1e-12);
    }
}

TEST_CASE("a placement that cannot be undone is refused") {
    CHECK_THROWS_AS((void)vw::Rotation3f::fromQuaternion(0, 0, 0, 0), std::invalid_argument);
    CHECK_THROWS_AS((void)vw::Rotation3f::about({0, 0, 0}, 1), std::invalid_argument);
    CHECK_THROWS_AS((void)vw::Rotation3f::about({0, 0, 1}, std::nan("")), std::invalid_argument);
    CHECK_THROWS_AS(vw::Placement3f({}, 0, {}), std::invalid_argument);
    CHECK_THROWS_AS(vw::Placement3f({}, 1, {0, std::nanf(""), 0}), std::invalid_argument);
}

TEST_CASE("a quaternion's rotation has the bits that rounding each operation gives") {
    const auto rotation = vw::Rotation3d::fromQuaternion(4, 5, 12, 4);
    // Every product before the scaling is a whole number. The volatile keeps the compiler from fusing the rest.
    const auto entry = [](double identity, double change) {
        const volatile double scaled = change * (2.0 / 201);
        return identity + scaled;
    };
    CHECK(rotation.apply({1, 0, 0}) == vw::Vec3d{entry(1, -160), entry(0, 76), entry(0, -28)});
    CHECK(rotation.apply({0, 1, 0}) == vw::Vec3d{entry(0, 44), entry(1, -41), entry(0, 68)});
    CHECK(rotation.apply({0, 0, 1}) == vw::Vec3d{entry(0, 68), entry(0, 28), entry(1, -169)});
}

TEST_CASE("a turn about an axis agrees with the maths library, and half a turn is exact") {
    for (int step = -2000; step <= 2000; ++step) {
        const double radians = step * 0.01;
        const vw::Vec3d turned = vw::Rotation3d::about({0, 0, 3}, radians).apply({1, 0, 0});
        REQUIRE(distance(turned, {std::cos(radians), std::sin(radians), 0}) < 2e-15);
    }
    CHECK(vw::Rotation3d::about({0, 1, 0}, std::numbers::pi).apply({1, 2, 3}) == vw::Vec3d{-1, 2, -3});
}
