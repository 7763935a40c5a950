// Filters, steps and pushing out, and boxes in world units.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <voxwalk/octree.hpp>

#include "support/printing.hpp"
#include "support/random.hpp"

namespace vw = voxwalk;

namespace {

enum class Stuff : std::uint8_t { rock, water };
constexpr auto isRock = [](vw::Vec3i, Stuff stuff) { return stuff == Stuff::rock; };

vw::Vec3d vectorWithin(testing::Random& random, double reach) {
    return vw::Vec3d::from([&](int) { return random.real(-reach, reach); });
}

vw::OctreeVolume<Stuff> rocksAndPools(testing::Random& random) {
    vw::OctreeVolume<Stuff> volume;
    volume.fillBox({{0, 0, 0}, {16, 16, 16}}, Stuff::water);
    for (int k = 0; k < 60; ++k) volume.fillBox(random.boxIn<3>({{-12, -12, -12}, {12, 12, 12}}, 4), Stuff(k % 2));
    return volume;
}

vw::OctreeVolume<int> levelFloor() {
    vw::OctreeVolume<int> volume;
    volume.fillBox({{-900, -4, -900}, {900, 0, 900}}, 1);
    return volume;
}

/// Whether a point of a lattice in the box, kept `inset` from its faces, lies in a cell.
bool holdsSolidPoint(const vw::OctreeVolume<Stuff>& volume, const vw::Placement3d& placement, const vw::Box3d& box,
                     double inset) {
    constexpr int steps = 12;
    const vw::Vec3d step = (box.extent() - vw::Vec3d::all(2 * inset)) / (steps - 1);
    for (int k = 0; k < steps * steps * steps; ++k) {
        const vw::Vec3d point = box.min + vw::Vec3d::all(inset) +
                                step * vw::Vec3i{k % steps, k / steps % steps, k / steps / steps}.as<double>();
        if (volume.getCell(vw::Grid3d().cellOf(placement.toCells(point)).value_or(vw::Vec3i{}))) return true;
    }
    return false;
}

}  // namespace

TEST_CASE("a filtered sweep is that of a volume with only the cells that the filter accepts") {
    testing::Random random(1);
    const vw::OctreeVolume<Stuff> volume = rocksAndPools(random);
    vw::OctreeVolume<Stuff> rocks;
    volume.forEachCell([&](const vw::Vec3i& cell, Stuff stuff) {
        if (stuff == Stuff::rock) rocks.putCell(cell, stuff);
    });
    for (int trial = 0; trial < 2000; ++trial) {
        const vw::Vec3d corner = vectorWithin(random, 14);
        const vw::Box3d box{corner, corner + vw::Vec3d{0.6, 1.8, 0.6}};
        const vw::Vec3d motion = vectorWithin(random, random.among({1.0, 30.0}));
        REQUIRE(vw::sweep(volume, box, motion, isRock).box == vw::sweep(rocks, box, motion).box);
        REQUIRE(vw::moveAndSlide(volume, box, motion, isRock).box == vw::moveAndSlide(rocks, box, motion).box);
        REQUIRE(vw::overlaps(volume, box, isRock) == vw::overlaps(rocks, box));
    }

    int asked = 0;
    CHECK_FALSE(vw::sweep(volume, vw::Box3d{{20, 0, 0}, {21, 1, 1}}, {1e8, 1e8, 0},
                          [&](vw::Vec3i, Stuff) { return ++asked > 0; }));
    CHECK(asked == 0);
}

TEST_CASE("a body on the ground climbs a step, also along a wall and under a lintel") {
    vw::OctreeVolume<int> level = levelFloor();
    level.fillBox({{10, 0, -99}, {99, 2, 99}}, 1);
    const vw::Box3d body{{4, 0, 0}, {10, 18, 6}};
    const vw::Box3d onStep{{5, 2, 0}, {11, 20, 6}};
    const auto walk = [&](const vw::Box3d& from, const vw::Vec3d& motion, double height) {
        return vw::moveAndSlide(level, from, motion, {.stepHeight = height});
    };
    CHECK(walk(body, {1, -0.1, 0}, 0).box == body);
    CHECK(walk(body, {1, -0.1, 0}, 1.9).box == body);
    CHECK(walk(body, {1, -0.1, 0}, 2).box == onStep);
    CHECK(walk(body, {1, 0, 0}, 5).box == onStep);
    CHECK(walk(body, {1, -0.1, 0}, 5).normal == vw::Vec3i{0, 1, 0});
    CHECK(walk(body, {1, 0.5, 0}, 5).box.max.x == 10);
    CHECK(walk({{4, 0.5, 0}, {10, 18.5, 6}}, {1, -0.1, 0}, 5).box.max.x == 10);

    level.fillBox({{-99, 0, 6}, {99, 99, 7}}, 1);
    CHECK(walk(body, {1, -0.1, 1}, 5).box == onStep);
    CHECK(walk(body, {1, -0.1, 1}, 5).normal == vw::Vec3i{0, 1, -1});
    level.fillBox({{10, 20, -99}, {99, 99, 99}}, 1);
    CHECK(walk(body, {1, -0.1, 1}, 5).box == onStep);
    level.fillBox({{10, 19, -99}, {99, 20, 99}}, 1);
    CHECK(walk(body, {1, -0.1, 1}, 5).box == body);
}

TEST_CASE("a body is pushed out by the shortest way along an axis") {
    testing::Random random(2);
    const vw::OctreeVolume<Stuff> volume = rocksAndPools(random);
    int pushed = 0;
    for (int trial = 0; trial < 1000; ++trial) {
        // In quarters of a cell, every way out is a whole number of steps.
        const vw::Vec3d corner = (vectorWithin(random, 12) * 4).as<int>().as<double>() / 4;
        const vw::Box3d box{corner, corner + vw::Vec3d{0.75, 1.75, 1}};
        std::optional<vw::Box3d> expected;
        for (int steps = 0; steps <= 8 && !expected; ++steps) {
            for (const vw::Vec3d way : {vw::Vec3d{0, 1, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 0, 1}, {0, 0, -1}, {0, -1, 0}}) {
                const vw::Box3d moved{box.min + way * steps / 4, box.max + way * steps / 4};
                if (!expected && !vw::overlaps(volume, moved, isRock)) expected = moved;
            }
        }
        REQUIRE((vw::pushOut(volume, box, 2, isRock) == expected));
        pushed += int{expected && expected != box};
    }
    CHECK(pushed > 50);
}

TEST_CASE("a box moves through a grid as it does in cell space, whatever the signs") {
    testing::Random random(3);
    const vw::OctreeVolume<Stuff> volume = rocksAndPools(random);
    const vw::Grid3d grid({7, -3, 1}, {-0.1, 0.3, -0.2});
    const vw::Placement3d placement({}, grid.cellSize(), grid.origin());
    const auto inWorld = [&](const vw::Box3d& box) {
        const vw::Vec3d a = grid.toWorld(box.min);
        const vw::Vec3d b = grid.toWorld(box.max);
        return vw::Box3d{{b.x, a.y, b.z}, {a.x, b.y, a.z}};
    };
    for (int trial = 0; trial < 1000; ++trial) {
        const vw::Vec3d corner = vectorWithin(random, 14);
        const vw::Box3d box{corner, corner + vw::Vec3d{0.6, 1.8, 0.6}};
        const vw::Vec3d motion = vectorWithin(random, 9);
        REQUIRE(vw::overlaps(volume, grid, inWorld(box)) == vw::overlaps(volume, box));
        REQUIRE(vw::overlaps(volume, placement, inWorld(box)) == vw::overlaps(volume, box));
        if (vw::overlaps(volume, box)) {
            REQUIRE_FALSE(
                vw::overlaps(volume, grid, vw::pushOut(volume, grid, inWorld(box), 99).value_or(inWorld(box))));
            continue;
        }
        const auto expected = vw::moveAndSlide(volume, box, motion);
        const auto onGrid = vw::moveAndSlide(volume, grid, inWorld(box), motion * grid.cellSize());
        const auto placed = vw::moveAndSlide(volume, placement, inWorld(box), motion * grid.cellSize());
        REQUIRE(vw::length(onGrid.box.min - inWorld(expected.box).min) < 1e-9);
        REQUIRE(vw::length(placed.box.max - inWorld(expected.box).max) < 1e-9);
        REQUIRE(onGrid.normal == expected.normal * vw::Vec3i{-1, 1, -1});
        REQUIRE(vw::length(placed.normal - onGrid.normal.as<double>()) < 1e-9);
        REQUIRE_FALSE(vw::overlaps(volume, grid, onGrid.box));
    }
}

TEST_CASE("a body in metres rests bit for bit, keeps its size, and fits a door of its own height") {
    vw::OctreeVolume<int> level = levelFloor();
    level.fillBox({{400, 18, -900}, {410, 99, 900}}, 1);
    testing::Random random(4);
    for (int trial = 0; trial < 20; ++trial) {
        const vw::Grid3f grid({0, static_cast<float>(random.real(-9, 9)), 0}, 0.1F);
        const float ground = grid.origin().y;
        vw::Box3f body{{-0.3F, ground, -0.3F}, {0.3F, ground + 1.8F, 0.3F}};
        for (int tick = 0; tick < 1000; ++tick) {
            body =
                vw::moveAndSlide(level, grid, body, {0.071F, -0.01F, static_cast<float>(random.real(-0.1, 0.1))}).box;
            REQUIRE(body.min.y == ground);
        }
        CHECK(body.min.x > 70);
        CHECK(vw::length(body.extent() - vw::Vec3f{0.6F, 1.8F, 0.6F}) < 1e-5F);
    }
}

TEST_CASE("a box stops where it first meets a turned volume") {
    testing::Random random(5);
    const vw::OctreeVolume<Stuff> volume = rocksAndPools(random);
    int stopped = 0;
    for (int trial = 0; trial < 300; ++trial) {
        const vw::Placement3d placement(vw::Rotation3d::about(vectorWithin(random, 1), random.real(0, 7)),
                                        {1, -0.8, 1.2}, vectorWithin(random, 3));
        const vw::Vec3d corner = vectorWithin(random, 14);
        const vw::Box3d box{corner, corner + vw::Vec3d{0.6, 1.1, 0.6}};
        const auto grown = [](const vw::Box3d& some) {
            return vw::Box3d{some.min - vw::Vec3d::all(0.2), some.max + vw::Vec3d::all(0.2)};
        };
        if (vw::overlaps(volume, placement, box)) {
            REQUIRE(holdsSolidPoint(volume, placement, grown(box), 0));
            REQUIRE_FALSE(
                holdsSolidPoint(volume, placement, vw::pushOut(volume, placement, box, 99).value_or(box), 1e-9));
            continue;
        }
        const vw::Vec3d motion = vectorWithin(random, 4) - corner;
        const auto moved = vw::sweep(volume, placement, box, motion);
        for (int k = 0; k <= 16; ++k) {
            const vw::Vec3d shift = motion * (moved.t * k / 16);
            REQUIRE_FALSE(holdsSolidPoint(volume, placement, {box.min + shift, box.max + shift}, 1e-9));
        }
        REQUIRE_FALSE(vw::overlaps(volume, placement, moved.box));
        if (!moved) continue;
        ++stopped;
        const vw::Vec3d further = motion * 1e-7;
        REQUIRE(vw::overlaps(volume, placement, {moved.box.min + further, moved.box.max + further}));
        REQUIRE(holdsSolidPoint(volume, placement, grown(moved.box), 0));
        REQUIRE(vw::dot(moved.normal, motion) < 0);
    }
    CHECK(stopped > 100);
}

TEST_CASE("a body slides over a tilted floor without sinking or catching, and steps up on a turned one") {
    vw::OctreeVolume<int> level = levelFloor();
    testing::Random random(6);
    for (int trial = 0; trial < 8; ++trial) {
        const vw::Placement3f tilted(vw::Rotation3f::about(vectorWithin(random, 1), random.real(0, 0.4)), 0.25F,
                                     {50, 3, -20});
        const vw::Vec3f normal = tilted.normalToWorld({0, 1, 0});
        vw::Box3f body = vw::sweep(level, tilted, {{50, 9, -20}, {50.6F, 10.8F, -19.4F}}, {0, -20, 0}).box;
        const vw::Vec3f motion{0.05F, -0.04F, 0.02F};
        const vw::Vec3f expected = body.min + (motion - normal * vw::dot(motion, normal)) * 300;
        for (int tick = 0; tick < 300; ++tick) body = vw::moveAndSlide(level, tilted, body, motion).box;
        CHECK(vw::length(body.min - expected) < 0.01F);
        CHECK_FALSE(vw::overlaps(level, tilted, body));
    }

    level.fillBox({{8, 0, -900}, {900, 1, 900}}, 1);
    const vw::Placement3f turned(vw::Rotation3f::about({0, 1, 0}, 0.5), 0.25F, {});
    vw::Box3f body{{0, 0, 0}, {0.6F, 1.8F, 0.6F}};
    for (int tick = 0; tick < 100; ++tick)
        body = vw::moveAndSlide(level, turned, body, {0.05F, -0.01F, 0}, {.stepHeight = 0.25}).box;
    CHECK(vw::length(body.min - vw::Vec3f{5, 0.25F, 0}) < 0.06F);
}
