// Bodies that are rounded between one sweep and the next, as they are by an owner who does not keep the box.
#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <voxwalk/octree.hpp>

#include "support/printing.hpp"
#include "support/random.hpp"

namespace vw = voxwalk;

namespace {

using Volume = vw::OctreeVolume<int>;

Volume filled(const vw::Box3i& cells) {
    Volume volume;
    volume.fillBox(cells, 1);
    return volume;
}

/// A body that is kept in metres, as a centre and a half-size.
template <class T>
struct Body {
    vw::Grid<T, 3> grid;
    vw::Vec<T, 3> centre;
    vw::Vec<T, 3> half;

    vw::SlideResult<T> move(const Volume& volume, const vw::Vec<T, 3>& cells) {
        const vw::Box<T, 3> box{grid.toCells(centre - half), grid.toCells(centre + half)};
        const auto moved = vw::moveAndSlide(volume, box, cells);
        centre = (grid.toWorld(moved.box.min) + grid.toWorld(moved.box.max)) / 2;
        return moved;
    }
};

}  // namespace

TEST_CASE("a box that is converted to metres and back on each tick stays on the floor") {
    const Volume ground = filled({{-50, -40, -50}, {50, -3, 50}});
    vw::Box3d body{{0, -0.25, 0}, {0.6, 1.55, 0.6}};
    for (int tick = 0; tick < 60; ++tick) {
        const vw::Box3d moved = vw::moveAndSlide(ground, vw::Box3d{body.min * 10, body.max * 10}, {0, -0.8, 0}).box;
        body = {moved.min * 0.1, moved.max * 0.1};
    }
    CHECK(body.min.y == -3 * 0.1);
}

TEST_CASE("a box a hair inside a block is stopped by it, though overlaps is exact") {
    const Volume blocks = filled({{30, 0, 0}, {32, 1, 1}});
    const vw::Box3d box{{32.3 - 0.3, 0, 0}, {32.3 + 0.3, 1, 1}};
    REQUIRE(box.min.x == 31.999999999999996);
    CHECK(vw::overlaps(blocks, box));

    const auto pushed = vw::sweep(blocks, box, {-5, 0, 0});

    CHECK(pushed.cell == vw::Vec3i{31, 0, 0});
    CHECK(pushed.normal == vw::Vec3i{1, 0, 0});
    CHECK(pushed.t == 0);
    CHECK(pushed.box.min.x == 32);
}

TEST_CASE_TEMPLATE("each face is put back from less than 1/256 inside, and the box keeps its size", T, float, double) {
    const Volume block = filled({{0, 0, 0}, {1, 1, 1}});
    for (int axis = 0; axis < 3; ++axis) {
        for (const T low : {T{-0.75}, T{1}}) {
            const auto boxInsideBy = [&](T depth) {
                vw::Box<T, 3> box{{0, 0, 0}, {1, 1, 1}};
                box.min[axis] = low < 0 ? low + depth : low - depth;
                box.max[axis] = box.min[axis] + T{0.75};
                return box;
            };
            CHECK(vw::sweep(block, boxInsideBy(T{0x1.fp-9}), {}).box == boxInsideBy(0));
            CHECK(vw::sweep(block, boxInsideBy(T{0x1p-8}), {}).box == boxInsideBy(T{0x1p-8}));
            CHECK(vw::sweep(Volume(), boxInsideBy(T{0x1p-9}), {}).box == boxInsideBy(T{0x1p-9}));
        }
    }
}

TEST_CASE("where floats are coarser than 1/256, a face is put back from a few ulps inside") {
    const Volume ground = filled({{0, 0, 0}, {4, 100'000, 4}});
    const vw::Box3f box{{0, 100'000 - 0x2p-7F, 0}, {1, 100'002, 1}};
    CHECK(vw::sweep(ground, box, {0, -1, 0}).box.min.y == 100'000);
}

TEST_CASE("a face is put back from a denormal depth, and in a box that reaches out of the index range") {
    const Volume ground = filled({{-4, -4, -4}, {4, 0, 4}});
    const vw::Box3d box{{-1e20, -std::numeric_limits<double>::denorm_min(), 0}, {1, 1e20, 1}};
    CHECK(vw::sweep(ground, box, {0, -1, 0}).box == vw::Box3d{{-1e20, 0, 0}, {1, 1e20, 1}});
}

TEST_CASE("a box a hair inside the floor creeps over a joint, whichever of the two faces is the deeper") {
    const Volume ground = filled({{-4, -4, -4}, {4, 0, 4}});
    for (const double sunk : {0x1p-30, 0x1p-9}) {
        const vw::Box3d box{{0.5, -sunk, 0.5}, {1 + 0x1p-12, 1.5 - sunk, 1 + 0x1p-12}};
        const auto moved = vw::moveAndSlide(ground, box, {0x1p-12, -1, 0});
        CHECK(moved.box == vw::Box3d{{0.5 + 0x1p-12, 0, 0.5}, {1 + 0x1p-11, 1.5, 1 + 0x1p-12}});
    }
}

TEST_CASE("a box a hair inside both an edge's faces is put back on the shallower one") {
    const Volume ledge = filled({{0, -1, 0}, {4, 0, 1}});
    const vw::Box3d standing{{-0.5, -0x1p-40, 0}, {0x1p-10, 1, 1}};
    CHECK(vw::sweep(ledge, standing, {0, -1, 0}).box.min.y == 0);
    const vw::Box3d beside{{-0.5, -0x1p-10, 0}, {0x1p-40, 1, 1}};
    CHECK_FALSE(vw::sweep(ledge, beside, {0, -1, 0}));
}

TEST_CASE("a box that was rounded to more than the width of its corridor slides along it") {
    Volume rock = filled({{-9, -1, 0}, {9, 3, 1}});
    rock.eraseBox({{-9, 0, 0}, {9, 2, 1}});
    const auto moved = vw::sweep(rock, vw::Box3d{{0, -1e-9, 0}, {1, 2 + 1e-9, 1}}, {5, 0, 0});
    CHECK(moved.box == vw::Box3d{{5, 0, 0}, {6, 2, 1}});
}

TEST_CASE_TEMPLATE("a body kept as a centre in metres never sinks, tunnels or catches on a joint", T, float, double) {
    testing::Random random(1);
    for (int trial = 0; trial < 200; ++trial) {
        CAPTURE(trial);
        const vw::Vec3i corner = random.cellIn(vw::Box3i{vw::Vec3i::all(-3000), vw::Vec3i::all(3000)});
        Volume room = filled({corner - vw::Vec3i::all(1), corner + vw::Vec3i{401, 31, 31}});
        room.eraseBox({corner, corner + vw::Vec3i{400, 30, 30}});
        const auto size = static_cast<T>(random.among({0.1, 0.05, 0.3, 1.0}));
        const vw::Grid<T, 3> grid({}, size);
        const auto halfCells = vw::Vec<T, 3>::from([&](int) { return static_cast<T>(random.whole(3, 90)) / 10; });
        Body<T> body{grid, grid.toWorld(corner.as<T>() + vw::Vec<T, 3>::all(15)), halfCells * size};

        // Into the edge between the floor and a wall, and then along it.
        const T start = body.move(room, {0, -40, 40}).box.min.x;
        const auto speed = static_cast<T>(random.among({1.0, 0.1, 0.002}));
        vw::SlideResult<T> moved;
        for (int tick = 0; tick < 300; ++tick) {
            moved = body.move(room, {speed, T(-0.3), T(0.2)});
            REQUIRE(moved.normal == vw::Vec3i{0, 1, -1});
            REQUIRE_FALSE(vw::overlaps(room, moved.box));
        }
        CHECK(std::abs(moved.box.min.x - start - 300 * speed) < 300 * 4096 * std::numeric_limits<T>::epsilon());
    }
}
