// Batches of neighbouring lines, which travel as packets, against a plain walk with getCell.
#include <doctest/doctest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <vector>

#include "line_types.hpp"
#include "support/scene.hpp"

using namespace testing;

namespace {

int anyPacketSize(Random& random) { return random.among({16, 21, 32, 64, 70}); }

/// A point within `reach` of zero on each axis.
template <class T>
vw::Vec<T, 3> pointWithin(Random& random, double reach) {
    return vw::Vec<T, 3>::from([&](int) { return static_cast<T>(random.real(-reach, reach)); });
}

/// Adds neighbours that start at, end at or pass points a few ulps from a corner of a cell.
template <class L>
void addPacketAtCorner(Random& random, const vw::Box3i& cells, std::vector<L>& lines) {
    using T = vw::ScalarOf<L>;
    const vw::Vec3d corner = random.cellIn(cells).as<double>();
    const vw::Vec3d way = pointWithin<double>(random, std::ldexp(1.0, random.whole(1, 12)));
    const double spread = std::ldexp(std::abs(way.x) + std::abs(corner.x), -random.whole(20, 26));
    const auto away = (corner + way).as<T>();
    const int kind = random.whole(0, 2);
    for (int i = anyPacketSize(random); i > 0; --i) {
        const auto close = (corner + pointWithin<double>(random, spread)).as<T>();
        lines.push_back(kind == 0 ? lineThrough<L>(close, away) : lineThrough<L>(away, close));
        if constexpr (vw::RayLine<L>) lines.back().tMax = kind == 1 ? 1 : 2;
    }
}

/// Checks the lines under the default rules, and under the other one that `turn` picks.
template <class L>
void checkTwoRules(const Scene& scene, const std::vector<L>& lines, std::size_t turn) {
    CHECK(faultOfQueries(scene, lines, {}) == "");
    CHECK(faultOfQueries(scene, lines, allRules[1 + turn % (allRules.size() - 1)]) == "");
}

/// Checks that a batch gives what single calls give, on every instruction set. It is quick enough for many rays.
template <class V>
void checkAgainstSingleRays(const vw::OctreeVolume<V>& volume, const std::vector<vw::Ray3f>& rays) {
    std::vector<vw::Hit<float, V>> expected(rays.size());
    std::ranges::transform(rays, expected.begin(), [&](const vw::Ray3f& ray) { return vw::traceCell(volume, ray); });
    onEveryInstructionSet([&] {
        std::vector<vw::Hit<float, V>> hits(rays.size());
        vw::traceCells(volume, rays, hits);
        CHECK(std::ranges::equal(hits, expected));
    });
}

}  // namespace

TEST_CASE_TEMPLATE("packets agree with the walk where they pass, start or end a few ulps from a corner", L,
                   LINE_TYPES) {
    Random random(11);
    std::size_t turn = 0;
    for (const std::int32_t away : {-12, 15'900}) {
        for (const int kinds : {1, 3, 1000}) {
            Scene scene;
            scene.addNoise(random, cubeAt(vw::Vec3i::all(away), 24), kinds == 3 ? 5 : 25, kinds);
            if (away > 0) scene.addSolid(cubeAt({}, 1), 1);
            std::vector<L> lines;
            for (int packet = 0; packet < 60; ++packet) addPacketAtCorner(random, scene.islands[0], lines);
            checkTwoRules(scene, lines, turn++);
        }
    }
}

TEST_CASE_TEMPLATE("packets of parallel lines agree with the walk on lattices of every fineness", L, LINE_TYPES) {
    using T = vw::ScalarOf<L>;
    Random random(12);
    Scene scene;
    scene.addNoise(random, cubeAt(vw::Vec3i::all(-12), 24), 9);
    for (std::size_t turn = 0; turn < 5; ++turn) {
        std::vector<L> lines;
        for (int packet = 0; packet < 50; ++packet) {
            const int reach = random.among({1, 1, 2, 7, 120});
            const auto heading = random.cellIn(cubeAt(vw::Vec3i::all(-reach), 2 * reach + 1)).template as<T>();
            const auto corner = random.cellIn(scene.islands[0]).template as<T>();
            const int headings = random.among({0, 3, 40, 9000}) / reach;
            const auto before = static_cast<T>(headings);
            const T spacing = std::ldexp(T{1}, -random.among({1, 2, 8, 12, 17}));
            for (int i = anyPacketSize(random); i > 0; --i) {
                const auto start = corner + vw::Vec3i{i % 3, i / 3 % 3, i / 9 % 3}.as<T>() * spacing - heading * before;
                lines.push_back(lineThrough<L>(start, start + heading * (before + 4)));
            }
        }
        checkTwoRules(scene, lines, turn);
    }
}

TEST_CASE("packets that graze an edge of one cell give what single rays give, whichever way their sums round") {
    Random random(15);
    vw::OctreeVolume<int> volume;
    volume.putCell({1, 2, 1}, 1);
    std::vector<vw::Ray3f> rays;
    for (int packet = 0; packet < 2000; ++packet) {
        const vw::Vec3d start = pointWithin<double>(random, 2000);
        for (int i = 0; i < 64; ++i) {
            const vw::Vec3f origin = (start + pointWithin<double>(random, 1)).as<float>();
            const vw::Vec3d target{1, 2, random.real(1, 2)};
            rays.push_back({origin, ((target - origin.as<double>()) * (1 + i * 1e-6)).as<float>()});
        }
    }
    checkAgainstSingleRays(volume, rays);
}

TEST_CASE("many short packets that end together do not disturb the long ones among them") {
    Random random(13);
    Scene scene;
    scene.addSolid({{-48, -8, -48}, {48, 0, 48}}, 1);
    scene.addNoise(random, {{-48, 4, -48}, {48, 12, 48}}, 25);
    for (const int rarity : {16, 128, 256}) {
        std::vector<vw::Ray3f> rays;
        while (rays.size() < 32'768) {
            const bool isLong = random.oneIn(rarity);
            vw::Ray3f ray{{random.oneIn(10) ? 1000 : 1.3F, 2.2F, 1.1F}, {0.1F, -1, 0.1F}};
            if (isLong) ray = {vw::Vec3d{-47.3, random.real(5, 8), random.real(-40, 20)}.as<float>(), {1, 0.01F, 0.1F}};
            for (int i = 0; i < 16; ++i) {
                rays.push_back(
                    {ray.origin + vw::Vec3i{0, i % 4, i / 4}.as<float>() * (isLong ? 0.7F : 0.1F), ray.direction});
            }
        }
        checkAgainstSingleRays(scene.volume, rays);
    }
}

TEST_CASE("invalid rays right after a short packet raise no invalid operation") {
    Scene scene;
    scene.addSolid(cubeAt({}, 8), 1);
    std::vector<vw::Ray3f> rays(64, {{std::numeric_limits<float>::infinity(), 0, 0}, {1, -1, 1}});
    std::fill_n(rays.begin(), 5, vw::Ray3f{{0.3F, 9.1F, 0.6F}, {1, -1, 1}});
    std::vector<std::uint8_t> flags(rays.size());
    onEveryInstructionSet([&] {
        std::feclearexcept(FE_ALL_EXCEPT);
        vw::occluded(scene.volume, rays, flags);
        CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO) == 0);
        CHECK(std::ranges::count(flags, 1) == 5);
    });
}

TEST_CASE_TEMPLATE("packets read voxels of every size", V, std::uint8_t, std::uint16_t, std::uint64_t) {
    Random random(14);
    for (const int kinds : {1, 4, 16, 200}) {
        vw::OctreeVolume<V> volume;
        volume.generate(cubeAt({}, 12), [&](const vw::Vec3i& cell) {
            return random.oneIn(cell.y < 4 ? 2 : 12) ? std::optional(static_cast<V>(random.whole(1, kinds)))
                                                     : std::nullopt;
        });
        std::vector<vw::Ray3f> rays;
        for (int i = 0; i < 1600; ++i) {
            const vw::Vec3i step{i / 16 % 10 * 4 + i % 4, 0, i / 160 * 4 + i / 4 % 4};
            rays.push_back({vw::Vec3f{0.1F, 20, 0.2F} + step.as<float>() * 0.27F, {0.03F, -1, 0.02F}});
        }
        checkAgainstSingleRays(volume, rays);
    }
}
