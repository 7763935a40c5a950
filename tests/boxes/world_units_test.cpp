// Rays and the nearest cell through a Grid or a Placement.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>
#include <voxwalk/octree.hpp>

#include "support/random.hpp"

namespace vw = voxwalk;

namespace {

vw::Vec3d pointWithin(testing::Random& random, double reach) {
    return vw::Vec3d::from([&](int) { return random.real(-reach, reach); });
}

vw::OctreeVolume<int> scatteredBlocks(testing::Random& random) {
    vw::OctreeVolume<int> volume;
    volume.fillBox({{16, 0, 0}, {32, 16, 16}}, 2);
    for (int k = 0; k < 40; ++k) volume.fillBox(random.boxIn<3>({{-20, -20, -20}, {20, 20, 20}}, 4), 1 + k % 3);
    return volume;
}

template <class X>
void checkRaysThrough(const X& transform) {
    testing::Random random(6);
    const vw::OctreeVolume<int> volume = scatteredBlocks(random);
    const auto isOdd = [](vw::Vec3i, int voxel) { return voxel % 2 == 1; };
    std::vector<vw::Ray3d> rays(3000);
    for (vw::Ray3d& ray : rays) {
        const vw::Vec3d from = transform.toWorld(pointWithin(random, 30));
        ray = {from, transform.toWorld(pointWithin(random, 15)) - from};
    }
    std::vector<vw::PlacedHit<double, int>> hits(rays.size());
    std::vector<vw::Hit<double, int>> oddHits(rays.size());
    std::vector<int> flags(rays.size());
    vw::traceCells(volume, transform, rays, hits);
    vw::traceCells(volume, transform, rays, oddHits, isOdd);
    vw::occluded(volume, transform, rays, flags, isOdd);
    CHECK(std::ranges::count(flags, 1) > 300);

    for (std::size_t i = 0; i < rays.size(); ++i) {
        const vw::Ray3d& ray = rays[i];
        const vw::PlacedHit<double, int>& hit = hits[i];
        REQUIRE(hit == vw::traceCell(volume, transform, ray));
        REQUIRE(hit.local == vw::traceCell(volume, transform.toCells(ray)));
        REQUIRE(oddHits[i] == vw::traceCell(volume, transform, ray, isOdd).local);
        REQUIRE(flags[i] == int{vw::occluded(volume, transform, ray, isOdd)});
        if (!hit || hit.local.startedInside()) continue;

        // Just outside the face, along its normal in the world, is the cell across it.
        REQUIRE(vw::length(hit.point - (ray.origin + hit.t * ray.direction)) < 1e-9);
        REQUIRE(vw::Grid3d().cellOf(transform.toCells(hit.point + hit.normal * 1e-6)) ==
                hit.local.cell + hit.local.normal);
        const auto startsAtHit = [&](const auto& first, int) {
            CHECK((first.point == hit.point && first.normal == hit.normal && first.tEnter == hit.t));
            return false;
        };
        vw::forEachHit(volume, transform, ray, startsAtHit);
        vw::forEachRun(volume, transform, ray, startsAtHit);
    }
}

}  // namespace

TEST_CASE("a mirrored volume is hit on the side that faces the ray") {
    vw::OctreeVolume<int> volume;
    volume.putCell({2, 0, 0}, 1);
    const vw::Ray3f ray{{-10, 0.5F, 0.5F}, {1, 0, 0}};
    for (const auto& hit : {vw::traceCell(volume, vw::Placement3f({}, {-1, 1, 1}, {}), ray),
                            vw::traceCell(volume, vw::Grid3f({}, {-1, 1, 1}), ray)}) {
        CHECK(hit.t == 7);
        CHECK(hit.normal == vw::Vec3f{-1, 0, 0});
        CHECK(hit.point == vw::Vec3f{-3, 0.5F, 0.5F});
        CHECK(hit.local.normal == vw::Vec3i{1, 0, 0});
    }
}

TEST_CASE("every ray query answers in the world, through a grid or a placement") {
    checkRaysThrough(vw::Grid3d({3, -4, 100}, {0.1, 0.2, -2.5}));
    checkRaysThrough(vw::Placement3d(vw::Rotation3d::about({1, 2, 3}, 1), {-0.1, 0.2, 0.3}, {5, 6, 7}));
}

TEST_CASE_TEMPLATE("a grid of either sign keeps each point on its side of every plane", T, float, double) {
    testing::Random random(7);
    for (int trial = 0; trial < 20'000; ++trial) {
        const auto size = static_cast<T>(random.real(0.01, 2) * random.among({-1, 1}));
        const vw::Grid<T, 2> grid({static_cast<T>(random.real(-1, 1) * random.among({0, 1, 1000})), 0}, size);
        const auto plane = static_cast<T>(random.whole(-3000, 3000));
        T inWorld = grid.toWorld({plane, 0}).x;
        REQUIRE(grid.toCells({inWorld, 0}).x == plane);
        const T onward = static_cast<T>(random.among({-1, 1}));
        for (int step = 0; step < 12; ++step) {
            inWorld = std::nextafter(inWorld, onward * size * std::numeric_limits<T>::infinity());
            REQUIRE((grid.toCells({inWorld, 0}).x - plane) * onward >= 0);
        }
    }
}

TEST_CASE("the nearest cell is as near as the nearest of all cells") {
    testing::Random random(8);
    const vw::OctreeVolume<int> volume = scatteredBlocks(random);
    const vw::Grid3d grid({3, -4, 100}, {0.1, 0.2, -0.4});
    int found = 0;
    for (int trial = 0; trial < 300; ++trial) {
        const vw::Vec3d point = grid.toWorld(pointWithin(random, random.among({25.0, 500.0})));
        const double limit = random.among({0.0, 1.0, std::numeric_limits<double>::infinity()});
        const int wanted = random.whole(0, 3);
        const auto filter = [&](vw::Vec3i, int voxel) { return wanted == 0 || voxel == wanted; };
        const auto distanceTo = [&](const vw::Vec3i& cell) {
            const vw::Vec3d apart = point - grid.centreOf(cell);
            return vw::length(vw::Vec3d::from(
                [&](int i) { return std::max(std::abs(apart[i]) - std::abs(grid.cellSize()[i]) / 2, 0.0); }));
        };
        double least = 1e9;
        volume.forEachCell([&](const vw::Vec3i& cell, int voxel) {
            if (filter(cell, voxel)) least = std::min(least, distanceTo(cell));
        });

        const auto nearest = vw::nearestCell(volume, grid, point, limit, filter);
        REQUIRE(bool{nearest} == (least <= limit));
        if (!nearest) continue;
        ++found;
        REQUIRE(nearest.distance == doctest::Approx(least));
        REQUIRE(distanceTo(nearest.cell) == doctest::Approx(least));
        REQUIRE(vw::length(nearest.point - point) == doctest::Approx(least));
        REQUIRE(volume.getCell(nearest.cell) == nearest.voxel);
    }
    CHECK(found > 100);
}

TEST_CASE("the nearest cell may be at the limit itself, inside a huge solid, or very far away") {
    vw::OctreeVolume<int> volume;
    CHECK_FALSE(vw::nearestCell(volume, {0, 0, 0}, 9));
    volume.fillBox({{-1 << 29, -1 << 29, -1 << 29}, {1 << 29, 0, 1 << 29}}, 1);
    CHECK(vw::nearestCell(volume, {0.5, 3, 0.5}, 3).cell == vw::Vec3i{0, -1, 0});
    CHECK_FALSE(vw::nearestCell(volume, {0.5, 3, 0.5}, 2.999));
    CHECK(vw::nearestCell(volume, {7.5, -99.5, 0.5}, 0).cell == vw::Vec3i{7, -100, 0});
    CHECK(vw::nearestCell(volume, {0, 1e300, 0}, 1e301).distance == 1e300);
    CHECK_FALSE(vw::nearestCell(volume, {0, std::nan(""), 0}, 9));
    CHECK_FALSE(vw::nearestCell(volume, {0, -1, 0}, -1));
}
