#include <doctest/doctest.h>
#include <voxwalk/walk.hpp>

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <limits>
#include <span>
#include <type_traits>
#include <unordered_set>
#include <vector>

#include "support/printing.hpp"
#include "support/random.hpp"

namespace vw = voxwalk;

namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

TEST_CASE("glm's vectors go in as they are") {
    const vw::Ray3f ray{glm::vec3(1, 2, 3), glm::vec3(4, 5, 6)};
    CHECK(ray.origin == vw::Vec3f{1, 2, 3});
    CHECK(ray.direction == vw::Vec3f{4, 5, 6});
    CHECK(vw::Box2i{glm::ivec2(1, 2), glm::ivec2(3, 4)} == vw::Box2i{{1, 2}, {3, 4}});
}

TEST_CASE("Eigen's vectors and expressions go in as they are") {
    const Eigen::Vector3d from(1, 2, 3);
    const vw::Segment3d segment{from, 2 * from + Eigen::Vector3d::UnitX()};
    CHECK(segment.from == vw::Vec3d{1, 2, 3});
    CHECK(segment.to == vw::Vec3d{3, 4, 6});
    CHECK(vw::Vec2f(Eigen::Vector4f(1, 2, 3, 4).tail<2>()) == vw::Vec2f{3, 4});
}

TEST_CASE("arrays and an engine's own vectors go in as they are") {
    struct EngineVector {
        double X, Y, Z;
    };
    CHECK(vw::Vec3d(EngineVector{1, 2, 3}) == vw::Vec3d{1, 2, 3});
    CHECK(vw::Vec3i(std::array{1, 2, 3}) == vw::Vec3i{1, 2, 3});
}

// A vector that would be narrowed or cut short does not convert, and three numbers are not a box.
static_assert(!std::is_convertible_v<glm::dvec3, vw::Vec3f> && !std::is_convertible_v<glm::vec3, vw::Vec3i>);
static_assert(!std::is_convertible_v<glm::vec4, vw::Vec3f> && !std::is_convertible_v<glm::vec2, vw::Vec3f>);
static_assert(!std::is_convertible_v<Eigen::VectorXf, vw::Vec3f> && !std::is_convertible_v<Eigen::Vector3d, vw::Vec3f>);
static_assert(!std::is_convertible_v<std::span<double>, vw::Vec2d>);
static_assert(!std::is_constructible_v<vw::Box3i, int, int, int>);

TEST_CASE("vectors add, multiply and hash") {
    constexpr vw::Vec3i a{1, 2, 3};
    constexpr vw::Vec3i b{4, -5, 6};
    CHECK(2 * a - b == vw::Vec3i{-2, 9, 0});
    CHECK(vw::dot(a, b) == 12);
    CHECK(vw::cross(a, b) == vw::Vec3i{27, 6, -13});
    std::unordered_set<std::size_t> hashes;
    for (int i = 0; i < 4096; ++i) hashes.insert(std::hash<vw::Vec3i>{}({i % 16 - 8, i / 16 % 16 - 8, i / 256 - 8}));
    CHECK(hashes.size() == 4096);
}

TEST_CASE("boxes are half-open") {
    constexpr vw::Box2i box{{0, 0}, {2, 3}};
    constexpr vw::Box2i beside{{2, 0}, {4, 1}};
    CHECK(box.contains({0, 2}));
    CHECK_FALSE(box.contains({2, 0}));
    CHECK(vw::intersection(box, beside).empty());
    CHECK(vw::enclosing(box, beside) == vw::Box2i{{0, 0}, {4, 3}});
    CHECK(vw::enclosing(beside, vw::Box2i{}) == beside);
    CHECK(vw::indexRange().extent().x == std::int64_t{1} << 31);
}

TEST_CASE("a line is invalid with a NaN anywhere, or an infinity outside its times") {
    CHECK(vw::isValid(vw::Ray2d{{0, 0}, {0, 0}, -infinity, infinity}));
    CHECK_FALSE(vw::isValid(vw::Ray2d{{0, 0}, {1, 0}, 0, notANumber}));
    CHECK_FALSE(vw::isValid(vw::Segment2d{{0, 0}, {0, infinity}}));
}

TEST_CASE("a grid multiplies by the inverse size, which puts 0.3 in cell 3") {
    const vw::Grid2d grid{{0, 0}, 0.1};
    CHECK(grid.cellOf({0.3, -1e-320}) == vw::Vec2i{3, -1});
}

TEST_CASE_TEMPLATE("every corner of a grid comes back exactly, as its own cell", T, float, double) {
    CHECK(vw::Grid<T, 3>({}, T(0.1)).cellOf(vw::Grid<T, 3>({}, T(0.1)).toWorld({-3, 0, 0})) == vw::Vec3i{-3, 0, 0});

    const std::int32_t farthest = sizeof(T) == 4 ? 3'000'000 : vw::indexLimit - 1000;
    for (const double size : {0.1, 0.05, 0.3, 1.0 / 3, 0.007, 2.54, 49.0}) {
        for (const double origin : {0.0, 0.1, -1234.567}) {
            const vw::Grid<T, 2> grid({T(origin), T(-origin)}, T(size));
            int wrong = 0;
            for (const std::int32_t middle : {0, 70'000, farthest}) {
                for (std::int32_t i = middle - 1000; i < middle + 1000; ++i) {
                    const auto corner = vw::Vec2i{i, -i}.as<T>();
                    const auto inWorld = grid.toWorld(corner);
                    wrong += grid.toCells(inWorld) != corner || grid.cellOf(inWorld) != vw::Vec2i{i, -i};
                }
            }
            CAPTURE(size);
            CAPTURE(origin);
            CHECK(wrong == 0);
        }
    }
}

TEST_CASE_TEMPLATE("a point's place in cell space never falls as the point rises", T, float, double) {
    testing::Random random(1);
    int falls = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
        const auto origin = static_cast<T>(random.among({0.0, random.real(-9, 9), random.real(-1e7, 1e7)}));
        const vw::Grid<T, 2> grid({origin, 0}, static_cast<T>(random.real(0.001, 3)));
        // The planes, and the middles of the cells, where the nearest plane changes.
        const int reach = 1 << random.whole(2, 30);
        T x = grid.toWorld({static_cast<T>(random.whole(-reach, reach)) / 2, 0}).x;
        for (int step = 0; step < 8; ++step) x = std::nextafter(x, -std::numeric_limits<T>::max());
        for (int step = 0; step < 16; ++step) {
            const T before = grid.toCells(vw::Vec<T, 2>{x, 0}).x;
            x = std::nextafter(x, std::numeric_limits<T>::max());
            falls += grid.toCells(vw::Vec<T, 2>{x, 0}).x < before;
        }
    }
    CHECK(falls == 0);
}

TEST_CASE("a grid has a size on each axis, and keeps a ray's times") {
    const vw::Grid3f grid{{10, 0, -4}, {2, 0.5f, 1}};
    const vw::Ray3f ray = grid.toCells(vw::Ray3f{{11, 1, 0}, {1, 1, 1}, 2, 7});
    CHECK(ray.origin == vw::Vec3f{0.5f, 2, 4});
    CHECK(ray.direction == vw::Vec3f{0.5f, 2, 1});
    CHECK(vw::Vec2f{ray.tMin, ray.tMax} == vw::Vec2f{2, 7});
    CHECK(grid.toWorld(ray.origin) == vw::Vec3f{11, 1, 0});
    CHECK(grid.centreOf({-1, 0, 0}) == vw::Vec3f{9, 0.25f, -3.5f});
}

TEST_CASE("5 cm cells work at Earth-centred coordinates") {
    const vw::Grid3d grid{{0, 0, 0}, 0.05};
    const vw::Segment3d beam{{4'027'893.62, 307'045.61, -4'919'475.03}, {4'027'903.62, 307'040.61, -4'919'474.03}};
    std::vector<vw::Vec3i> cells(400);
    cells.resize(vw::walkInto(std::span(cells), grid.toCells(beam), vw::Rules{.ends = vw::Ends::closed}));
    REQUIRE(cells.size() == 1 + 200 + 100 + 20);
    CHECK(cells.front() == vw::Vec3i{80'557'872, 6'140'912, -98'389'501});
    CHECK(cells.back() == grid.cellOf(beam.to));
}

TEST_CASE("a point that is NaN or outside the index range has no cell") {
    const vw::Grid2d grid;
    CHECK(grid.cellOf({-0x1p30, 0x1p30 - 0.5}) == vw::Vec2i{-vw::indexLimit, vw::indexLimit - 1});
    for (const double x : {notANumber, infinity, 0x1p30, -0x1p30 - 0.5}) CHECK_FALSE(grid.cellOf({x, 0}));
}

TEST_CASE("a grid refuses an origin or a size that it cannot use") {
    for (const double size : {0.0, notANumber, infinity, -1e-320}) {
        CHECK_THROWS_WITH_AS(vw::Grid2d({0, 0}, size), doctest::Contains("cell size"), std::invalid_argument);
    }
    CHECK_THROWS_WITH_AS(vw::Grid2d({notANumber, 0}, 1), doctest::Contains("origin"), std::invalid_argument);
}
