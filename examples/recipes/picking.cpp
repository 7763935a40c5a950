// Breaking the block under the crosshair, and placing one against it.
#include <cstdint>
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

enum class Block : std::uint8_t { stone, plank };
using Blocks = vw::OctreeVolume<Block>;

struct Player {
    vw::Box3f body;
    vw::Vec3f eye;
    vw::Vec3f facing;  // of length one, so that t is a distance

    [[nodiscard]] vw::Ray3f reach() const { return {.origin = eye, .direction = facing, .tMax = 5}; }
};

bool breakBlock(Blocks& blocks, const Player& player) {
    const auto hit = vw::traceCell(blocks, player.reach());
    if (hit) blocks.eraseCell(hit.cell);
    return static_cast<bool>(hit);
}

bool placeBlock(Blocks& blocks, const Player& player, Block block) {
    const auto hit = vw::traceCell(blocks, player.reach());
    // With the eye inside a block, there is no face to build on.
    if (!hit || hit.startedInside()) return false;
    const vw::Vec3i cell = hit.cell + hit.normal;
    if (vw::overlappedCells(player.body).contains(cell)) return false;
    blocks.putCell(cell, block);
    return true;
}

}  // namespace

int main() try {
    Blocks blocks;
    blocks.fillBox({{-16, -4, -16}, {16, 0, 16}}, Block::stone);
    Player player{.body = {{0.2F, 0, 0.2F}, {0.8F, 1.8F, 0.8F}}, .eye = {0.5F, 1.6F, 0.5F}, .facing = {0.8F, -0.6F, 0}};

    expect(placeBlock(blocks, player, Block::plank) && blocks.getCell({2, 0, 0}) == Block::plank,
           "a block goes on top of the ground that the player looks at");
    expect(breakBlock(blocks, player) && !blocks.getCell({2, 0, 0}), "and is the next to be broken");

    player.facing = {0, -1, 0};
    expect(!placeBlock(blocks, player, Block::plank), "no block goes where the player stands");
    player.facing = {0.96F, -0.28F, 0};
    expect(!breakBlock(blocks, player), "ground 5.7 blocks away is out of reach");

    blocks.putCell({0, 1, 0}, Block::stone);
    expect(!placeBlock(blocks, player, Block::plank), "a buried player cannot build");
    expect(breakBlock(blocks, player) && !blocks.getCell({0, 1, 0}), "but can dig out");
} catch (const std::exception& error) {
    expect(false, error.what());
}
