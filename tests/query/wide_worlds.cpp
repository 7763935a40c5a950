// Volumes that are too wide for one local root, and rays that stay close to a floor, against a plain walk with getCell.
#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "line_types.hpp"
#include "support/scene.hpp"

using namespace testing;

TEST_CASE_TEMPLATE("a batch agrees with the walk where its lines start on several islands, in any order", L,
                   LINE_TYPES) {
    Random random(41);
    std::size_t turn = 0;
    // The islands are in one local root, at its edge, just past it, and far away. One straddles zero.
    for (const std::int32_t spacing : {3'000, 8'180, 20'000, 1'500'000}) {
        Scene scene;
        for (int k = 0; k < 12; ++k) {
            const vw::Vec3i place{k % 4 - 1, k / 8, k / 4 % 2 * (k % 3 + 1)};
            scene.addNoise(random, cubeAt(place * spacing - vw::Vec3i::all(8), 20), 25);
        }
        scene.addSolid(cubeAt(vw::Vec3i::all(-vw::indexLimit), 1), 1);
        const auto anyPoint = [&](std::size_t count) {
            HardLines<L> draw(random, scene.islands[random.bits() % count]);
            return random.oneIn(4) ? draw.onLattice() : draw.anywhere();
        };
        std::vector<L> lines;
        for (int i = 0; i < 700; ++i) {
            const auto start = anyPoint(4);
            lines.push_back(lineThrough<L>(start, anyPoint(random.among<std::size_t>({4, 12}))));
        }
        CHECK(faultOfQueries(scene, lines, {}) == "");
        CHECK(faultOfQueries(scene, lines, allRules[++turn]) == "");
    }
}

TEST_CASE("a cell far from the rest still stops the rays that meet it first, or meet nothing else") {
    vw::OctreeVolume<std::uint32_t> volume;
    volume.fillBox({{0, 0, 0}, {1, 8, 4}}, 1);
    volume.putCell({-500'000, 2, 2}, 2);
    volume.putCell({500'000, 3, 3}, 3);
    volume.putCell({500'000, 5, 5}, 4);
    std::vector<vw::Ray3f> rays;
    rays.reserve(64);
    for (int i = 0; i < 64; ++i)
        rays.push_back({vw::Vec3i{-600'000, i % 8, i / 8}.as<float>() + vw::Vec3f::all(0.5F), {1, 0, 0}});
    onEveryInstructionSet([&] {
        std::vector<vw::Hit<float, std::uint32_t>> hits(rays.size());
        vw::traceCells(volume, rays, hits);
        const auto voxels = [&](std::uint32_t voxel) {
            return std::ranges::count(hits, voxel, &vw::Hit<float, std::uint32_t>::voxel);
        };
        CHECK(voxels(1) == 31);
        CHECK(hits[2 * 8 + 2].voxel == 2);
        CHECK(hits[3 * 8 + 3].voxel == 1);
        CHECK(hits[5 * 8 + 5].voxel == 4);
        CHECK(voxels(0) == 31);
    });
}

TEST_CASE("a shallow ray meets a floor of any width where it comes down to it") {
    for (const int bits : {10, 18, 26, 30}) {
        const std::int32_t width = 1 << bits;
        vw::OctreeVolume<std::uint32_t> volume;
        volume.fillBox({{0, -width / 16, 0}, {width, 0, width}}, 1);
        std::vector<vw::Ray3d> rays;
        for (int i = 0; i < 64; ++i) {
            // At t = 1, in the middle of a cell's top face.
            const double height = i % 2 == 0 ? 1.7 : 0.01;
            rays.push_back({{0.5, height, 0.5}, {width - 1.0 - i, -height, width / 64.0 * i}});
        }
        onEveryInstructionSet([&] {
            std::vector<vw::Hit<double, std::uint32_t>> hits(rays.size());
            vw::traceCells(volume, rays, hits);
            for (int i = 0; i < 64; ++i) {
                const vw::Hit<double, std::uint32_t> expected{{width - 1 - i, -1, width / 64 * i}, {0, 1, 0}, 1, 1};
                CHECK(vw::traceCell(volume, rays[std::size_t(i)]) == expected);
                CHECK(hits[std::size_t(i)] == expected);
            }
        });
    }
}
