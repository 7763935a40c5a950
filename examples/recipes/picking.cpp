// Breaking the block under the crosshair, and placing one against it, in metres.
#include <exception>
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

int main() try {
    enum class Block : std::uint8_t { stone, plank };
    const vw::Grid3f grid({0, 0, 0}, 0.5F);
    vw::OctreeVolume<Block> blocks;
    blocks.fillBox({{-32, -4, -32}, {32, 0, 32}}, Block::stone);
    const vw::Box3f body{{0.2F, 0, 0.2F}, {0.8F, 1.8F, 0.8F}};

    // With a direction of length one, t is a distance: the reach is 5 m.
    const auto pick = [&](const vw::Vec3f& facing) {
        return vw::traceCell(blocks, grid, vw::Ray3f{.origin = {0.6F, 1.6F, 0.6F}, .direction = facing, .tMax = 5});
    };
    const auto breakBlock = [&](const vw::Vec3f& facing) {
        const auto hit = pick(facing);
        if (hit) blocks.eraseCell(hit.local.cell);
        return static_cast<bool>(hit);
    };
    const auto placeBlock = [&](const vw::Vec3f& facing) {
        const auto hit = pick(facing).local;
        const vw::Vec3i cell = hit.cell + hit.normal;
        // With the eye inside a block, there is no face to build on.
        if (!hit || hit.startedInside() || vw::overlaps([&](vw::Vec3i c) { return c == cell; }, grid, body))
            return false;
        blocks.putCell(cell, Block::plank);
        return true;
    };

    expect(placeBlock({0.8F, -0.6F, 0}) && blocks.getCell({5, 0, 1}) == Block::plank,
           "a block goes on top of the ground that the player looks at");
    expect(breakBlock({0.8F, -0.6F, 0}) && !blocks.getCell({5, 0, 1}), "and is the next to be broken");
    expect(!placeBlock({0, -1, 0}), "no block goes where the player stands");
    expect(!breakBlock({0.96F, -0.28F, 0}), "ground 5.7 m away is out of reach");
} catch (const std::exception& error) {
    expect(false, error.what());
}
