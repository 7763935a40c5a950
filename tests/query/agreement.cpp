// Every query, for every line type, rule and instruction set, against a plain walk with getCell.
#include <doctest/doctest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <vector>

#include "line_types.hpp"
#include "support/scene.hpp"

using namespace testing;

namespace {

constexpr std::int32_t million = 1'000'000;

/// Rolling ground with some solid nodes in it, and dust in the air: 96 x 56 x 96 cells around `centre`.
Scene landscapeAt(const vw::Vec3i& centre) {
    Random random(1);
    Scene scene;
    const vw::Box3i box{centre - vw::Vec3i{48, 24, 48}, centre + vw::Vec3i{48, 32, 48}};
    scene.islands = {box};
    scene.volume.generate(box, [&](const vw::Vec3i& cell) -> std::optional<std::uint32_t> {
        const vw::Vec3i at = cell - centre;
        const double depth = 6 * std::sin(at.x * 0.15) + 5 * std::cos(at.z * 0.21) - at.y;
        if (depth > 0) return depth > 3 ? 1 : random.whole(2, 4);
        return random.oneIn(500) ? std::optional(5U) : std::nullopt;
    });
    return scene;
}

/// The same landscape around zero and a million cells out, where a float has four fraction bits.
const std::vector<Scene>& landscapes() {
    static const std::vector<Scene> scenes{landscapeAt({}), landscapeAt({million, -million, million + 77})};
    return scenes;
}

template <class L>
vw::PointOf<L> placeIn(const Scene& scene, const vw::Vec3d& offset) {
    return ((scene.islands[0].min + vw::Vec3i{48, 24, 48}).as<double>() + offset).as<vw::ScalarOf<L>>();
}

/// Checks all the lines under the default rules, and deals them out to the other rules in hands of 16.
template <class L>
void checkAgreement(const Scene& scene, const std::vector<L>& lines) {
    CHECK(faultOfQueries(scene, lines, {}) == "");
    for (std::size_t rule = 1; rule < allRules.size(); ++rule) {
        std::vector<L> dealt;
        for (std::size_t i = 0; i < lines.size(); ++i) {
            if (i / 16 % (allRules.size() - 1) == rule - 1) dealt.push_back(lines[i]);
        }
        CHECK(faultOfQueries(scene, dealt, allRules[rule]) == "");
    }
}

/// `count` hard lines through each island.
template <class L>
std::vector<L> hardLinesThrough(const Scene& scene, int count, std::uint64_t seed = 1) {
    Random random(seed);
    std::vector<L> lines;
    for (const vw::Box3i& island : scene.islands) {
        std::generate_n(std::back_inserter(lines), count, HardLines<L>(random, island));
    }
    return lines;
}

/// The lines from `eye` through a level square of 32 x 32 points, in tiles of 8 x 8.
template <class L>
std::vector<L> cameraLines(const Scene& scene, const vw::Vec3d& eye, double spacing) {
    std::vector<L> lines;
    for (int pixel = 0; pixel < 32 * 32; ++pixel) {
        const int x = pixel / 64 % 4 * 8 + pixel % 8;
        const int z = pixel / 256 * 8 + pixel / 8 % 8;
        const vw::Vec3d aim{(x - 13) * spacing, -14, (z - 18) * spacing};
        lines.push_back(lineThrough<L>(placeIn<L>(scene, eye), placeIn<L>(scene, aim)));
    }
    return lines;
}

/// Where a camera's lines meet the landscape.
template <class L>
std::vector<vw::PointOf<L>> surfacePoints(const Scene& scene) {
    std::vector<vw::PointOf<L>> points;
    for (const L& line : cameraLines<L>(scene, {-40.3, 60.1, -55.7}, 0.5)) {
        if (const auto hit = vw::traceCell(scene.volume, line)) points.push_back(vw::hitPoint(line, hit));
    }
    REQUIRE(points.size() > 500);
    return points;
}

}  // namespace

TEST_CASE_TEMPLATE("queries agree with the walk in an empty volume and around one cell", L, LINE_TYPES) {
    Scene scene;
    scene.addSolid(cubeAt({-1, 0, 2}, 1), 1);
    const std::vector<L> lines = hardLinesThrough<L>(scene, 1000);
    checkAgreement(scene, lines);
    scene.volume.eraseCell({-1, 0, 2});
    checkAgreement(scene, lines);
    checkAgreement(Scene{}, lines);
}

TEST_CASE_TEMPLATE("queries agree with the walk in small trees of every density", L, LINE_TYPES) {
    Random random(2);
    for (const int sparseness : {1, 3, 20, 300}) {
        Scene scene;
        scene.addNoise(random, cubeAt(vw::Vec3i::all(-7), sparseness < 20 ? 9 : 30), sparseness, sparseness + 1);
        checkAgreement(scene, hardLinesThrough<L>(scene, 400, random.bits()));
    }
}

TEST_CASE_TEMPLATE("a batch of any size gives what single calls give", L, LINE_TYPES) {
    const Scene& scene = landscapes()[0];
    const std::vector<L> coherent = cameraLines<L>(scene, {5.3, 70.2, -60.1}, 0.25);
    for (const int size : {0, 1, 8, 31, 32, 33, 47, 63, 64, 65, 129}) {
        CHECK(faultOfQueries(scene, hardLinesThrough<L>(scene, size), {}) == "");
        CHECK(faultOfQueries(scene, std::vector<L>(coherent.begin(), coherent.begin() + size), {}) == "");
    }
    std::vector<L> thousands = hardLinesThrough<L>(scene, 1003);
    thousands.insert(thousands.begin() + 500, coherent.begin(), coherent.end());
    CHECK(faultOfQueries(scene, thousands, {}) == "");
}

TEST_CASE_TEMPLATE("queries agree with the walk for a camera's tiles", L, LINE_TYPES) {
    for (const Scene& scene : landscapes()) {
        checkAgreement(scene, cameraLines<L>(scene, {-70.3, 41.7, -90.1}, 0.4));
        // From a corner among the dust: directions change sign within a tile, and tie often.
        checkAgreement(scene, cameraLines<L>(scene, {0, 18, 0}, 1));
        CHECK(faultOfQueries(scene, cameraLines<L>(scene, {3.5, -20.5, 1.5}, 0.125), {}) == "");  // underground
        CHECK(faultOfQueries(scene, cameraLines<L>(scene, {-3e5, 2e5, 1e5}, 4), {}) == "");
    }
}

TEST_CASE_TEMPLATE("queries agree with the walk for shadow rays to and from a point light", L, LINE_TYPES) {
    for (const Scene& scene : landscapes()) {
        const auto light = placeIn<L>(scene, {20.5, 17, 9.25});
        std::vector<L> lines;
        std::vector<L> reversed;
        for (const auto& point : surfacePoints<L>(scene)) {
            lines.push_back(lineThrough<L>(point, light));
            reversed.push_back(lineThrough<L>(light, point));
            if constexpr (vw::RayLine<L>) lines.back().tMax = reversed.back().tMax = 1;
        }
        checkAgreement(scene, lines);
        CHECK(faultOfQueries(scene, reversed, {}) == "");
    }
}

TEST_CASE_TEMPLATE("queries agree with the walk for parallel shadow rays", L, LINE_TYPES) {
    using Point = vw::PointOf<L>;
    for (const Scene& scene : landscapes()) {
        const std::vector<Point> points = surfacePoints<L>(scene);
        std::size_t turn = 0;
        for (const Point& toSun : {Point{71, 23, -38}, Point{0, 64, 0}, Point{64, 64, 64}, Point{-64, 0, 64}}) {
            std::vector<L> lines;
            lines.reserve(points.size());
            for (const Point& point : points) lines.push_back(lineThrough<L>(point, point + toSun));
            CHECK(faultOfQueries(scene, lines, {}) == "");
            CHECK(faultOfQueries(scene, lines, allRules[++turn]) == "");
        }
    }
}

TEST_CASE_TEMPLATE("queries agree with the walk for rays scattered from surfaces", L, LINE_TYPES) {
    Random random(3);
    for (const Scene& scene : landscapes()) {
        HardLines<L> draw(random, scene.islands[0]);
        std::vector<L> lines;
        for (const auto& point : surfacePoints<L>(scene)) {
            lines.push_back(lineThrough<L>(point, point + draw.anyDirection() * 16));
        }
        checkAgreement(scene, lines);
    }
}

TEST_CASE_TEMPLATE("invalid, extreme and stray lines do not disturb their neighbours in a batch", L, LINE_TYPES) {
    Random random(4);
    for (const Scene& scene : landscapes()) {
        std::vector<L> lines = cameraLines<L>(scene, {33.1, 50.9, 71.3}, 0.3);
        HardLines<L> draw(random, scene.islands[0]);
        for (std::size_t i = 0; i < lines.size(); i += std::size_t(random.among({1, 5, 40, 90}))) lines[i] = draw();
        const auto nan = vw::PointOf<L>::all(std::numeric_limits<vw::ScalarOf<L>>::quiet_NaN());
        for (const std::size_t i : {0U, 127U, 130U, 200U}) lines[i] = {nan, nan};
        std::fill_n(lines.begin() + 512, 70, L{nan, {}});
        checkAgreement(scene, lines);
    }
}

TEST_CASE_TEMPLATE("queries agree with the walk on lines that tie at every step", L, LINE_TYPES) {
    using Point = vw::PointOf<L>;
    Random random(5);
    Scene scene;
    scene.addNoise(random, cubeAt(vw::Vec3i::all(-20), 40), 40);
    for (int heading = 0; heading < 27; ++heading) {
        const Point reach = vw::Vec3i{heading % 3 - 1, heading / 3 % 3 - 1, heading / 9 - 1}.as<vw::ScalarOf<L>>() * 24;
        std::vector<L> lines;
        for (int i = 0; i < 64; ++i) {
            const Point middle = vw::Vec3i{i % 4, i / 4 % 4, i / 16}.as<vw::ScalarOf<L>>() / 2;
            lines.push_back(lineThrough<L>(middle - reach, middle + reach));
        }
        for (const vw::Rules rules : allRules) CHECK(faultOfQueries(scene, lines, rules) == "");
    }
}

TEST_CASE_TEMPLATE("queries agree with the walk on lattices of every fineness, inside the tree and past it", L,
                   LINE_TYPES) {
    using T = vw::ScalarOf<L>;
    Random random(8);
    for (const std::int32_t away : {0, 900, 9000}) {
        Scene scene;
        scene.addNoise(random, cubeAt(vw::Vec3i::all(away), 32), 12);
        if (away != 0) scene.addSolid(cubeAt(vw::Vec3i::all(-9), 1), 1);
        std::vector<L> lines;
        for (int i = 0; i < 3000; ++i) {
            // Through a corner, so that it ties there at least.
            const int reach = random.among({1, 2, 7, 30, 120, 300});
            const auto corner = random.cellIn(grown(scene.islands[0], random.among({0, 0, 60}))).template as<T>();
            const auto heading = random.cellIn(cubeAt(vw::Vec3i::all(-reach), 2 * reach + 1)).template as<T>();
            const T before = std::ldexp(static_cast<T>(random.whole(1, 9)), -random.whole(-2, 9));
            const T aside = random.oneIn(3) ? std::ldexp(T{1}, -random.among({1, 4, 8, 9, 12, 30})) : 0;
            lines.push_back(
                lineThrough<L>(corner - heading * before + vw::PointOf<L>{aside, 0, 0}, corner + heading * before));
        }
        CHECK(faultOfQueries(scene, lines, {}) == "");
    }
}

TEST_CASE_TEMPLATE("queries agree with the walk on long lines that graze an edge", L, LINE_TYPES) {
    using T = vw::ScalarOf<L>;
    Random random(9);
    for (const std::int32_t away : {0, 15'900, vw::indexLimit - 64}) {
        Scene scene;
        scene.addNoise(random, cubeAt(vw::Vec3i::all(away), 24), 30);
        if (away != 0) scene.addSolid(cubeAt(vw::Vec3i::all(away > million ? -away : 0), 1), 1);
        HardLines<L> draw(random, scene.islands[0]);
        std::vector<L> lines;
        for (int packet = 0; packet < 600; ++packet) {
            const auto corner = random.cellIn(scene.islands[0]).template as<T>();
            const T distance = std::ldexp(T{1}, away > million ? 30 : random.whole(2, 14));
            auto start =
                corner - vw::PointOf<L>::from([&](int) { return static_cast<T>(random.real(-0.05, 1)); }) * distance;
            // From beside the root's corner, the distance alone brings the rounding.
            if (away != 0 && packet % 2 == 0) start = HardLines<L>(random, cubeAt({2, 2, 2}, 1)).anywhere();
            for (int i = 0, count = random.among({1, 16, 21}); i < count; ++i) {
                start.x = nudged(start.x, packet % 3 == 0 ? random.whole(0, 1) : 0);
                lines.push_back(lineThrough<L>(start, corner));
            }
        }
        CHECK(faultOfQueries(scene, lines, {}) == "");
        CHECK(faultOfQueries(scene, lines, {.ties = vw::Ties::supercover, .ends = vw::Ends::closed}) == "");
    }
}

TEST_CASE_TEMPLATE("lines that pass outside a corner of the root hit nothing in it", L, LINE_TYPES) {
    using T = vw::ScalarOf<L>;
    Random random(10);
    Scene scene;
    scene.addSolid(cubeAt({0, 1020, 0}, 4), 1);
    scene.addSolid(cubeAt({1023, 0, 1023}, 1), 2);
    std::vector<L> lines;
    for (int i = 0; i < 400; ++i) {
        const double away = random.among({2, 40, 200, 900});
        const vw::Vec3d from{-random.real(0, away), random.real(1020, 1024), random.real(0, 4)};
        const vw::Vec3d to{random.real(0, 4), 1024 + random.real(0, away), random.real(0, 4)};
        const auto place = [&](const vw::Vec3d& point) {
            return (i % 2 == 0 ? point : point.as<int>().as<double>()).template as<T>();
        };
        lines.push_back(lineThrough<L>(place(from), place(to)));
        if constexpr (vw::RayLine<L>) lines.back().tMax = 1;
    }
    checkAgreement(scene, lines);
}

TEST_CASE_TEMPLATE("queries agree with the walk in and around large solid cells", L, LINE_TYPES) {
    Random random(6);
    for (const std::int32_t edge : {16, 256, 1 << 20, 1 << 30}) {
        Scene scene;
        scene.addSolid(cubeAt({0, -edge, 0}, edge), 1);
        std::vector<L> lines = hardLinesThrough<L>(scene, 60, random.bits());
        std::generate_n(std::back_inserter(lines), 100, HardLines<L>(random, cubeAt(vw::Vec3i::all(-3), 6)));
        checkAgreement(scene, lines);
        scene.volume.eraseBox(cubeAt({0, -2, 1}, 2));
        scene.volume.putCell({2, -1, 0}, 2);
        checkAgreement(scene, lines);
    }
}

TEST_CASE_TEMPLATE("queries agree with the walk in the deepest trees", L, LINE_TYPES) {
    constexpr std::int32_t limit = vw::indexLimit;
    Random random(7);
    Scene twoCells;
    twoCells.addSolid(cubeAt({}, 1), 1);
    twoCells.addSolid(cubeAt({-limit, 0, 0}, 1), 2);
    Scene corners;
    for (const std::int32_t corner : {-limit, -million, -4, limit - 8}) {
        corners.addNoise(random, cubeAt(vw::Vec3i::all(corner), 8), 8);
    }
    for (const Scene* scene : {&twoCells, &corners}) {
        std::vector<L> lines = hardLinesThrough<L>(*scene, 60);
        for (const vw::Box3i& from : scene->islands) {
            for (const vw::Box3i& to : scene->islands) {
                for (int i = 0; i < 10; ++i) {
                    const auto start = HardLines<L>(random, from).onLattice();
                    lines.push_back(lineThrough<L>(start, HardLines<L>(random, to).onLattice()));
                }
            }
        }
        checkAgreement(*scene, lines);
    }
}

TEST_CASE("a batch of several bundles gives what single calls give") {
    const Scene& scene = landscapes()[0];
    std::vector<vw::Ray3f> rays;
    for (int view = 0; view < 70; ++view) {
        const std::vector<vw::Ray3f> tile =
            cameraLines<vw::Ray3f>(scene, {view - 35.3, 41.7, -90.1}, 0.02 * (view + 1));
        rays.insert(rays.end(), tile.begin(), tile.end() - view);
    }
    std::vector<vw::Hit<float, std::uint32_t>> hits(rays.size());
    onEveryInstructionSet([&] {
        vw::traceCells(scene.volume, rays, hits);
        CHECK(
            std::ranges::equal(rays, hits, {}, [&](const vw::Ray3f& ray) { return vw::traceCell(scene.volume, ray); }));
    });
}

TEST_CASE("a distant ray among neighbours raises no invalid operation or division by zero") {
    const Scene& scene = landscapes()[0];
    std::vector<vw::Ray3f> rays = cameraLines<vw::Ray3f>(scene, {-40.3, 60.1, -55.7}, 0.5);
    for (std::size_t i = 0; i < rays.size(); i += 50) rays[i].origin = {8e6F, 3, -8e6F};
    std::vector<vw::Hit<float, std::uint32_t>> hits(rays.size());
    onEveryInstructionSet([&] {
        std::feclearexcept(FE_ALL_EXCEPT);
        vw::traceCells(scene.volume, rays, hits);
        CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO) == 0);
    });
    CHECK(faultOfQueries(scene, rays, {}) == "");
}
