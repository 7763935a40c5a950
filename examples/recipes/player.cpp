// A player who walks, falls and climbs steps, in metres.
#include <exception>
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

enum class Block : std::uint8_t { stone, water };
using Blocks = vw::OctreeVolume<Block>;

struct Player {
    vw::Box3f body;
    float upwardSpeed = 0;

    /// `walk` is along x and z, in metres a second.
    void tick(const Blocks& blocks, const vw::Grid3f& grid, const vw::Vec2f& walk) {
        constexpr float seconds = 1.0F / 60;
        const auto isSolid = [](vw::Vec3i, Block block) { return block != Block::water; };
        body = vw::pushOut(blocks, grid, body, 2, isSolid).value_or(body);
        upwardSpeed -= 9.8F * seconds;
        const vw::Vec3f motion = vw::Vec3f{walk.x, upwardSpeed, walk.y} * seconds;
        const auto moved = vw::moveAndSlide(blocks, grid, body, motion, {.stepHeight = 0.3}, isSolid);
        body = moved.box;
        if (moved.normal.y != 0) upwardSpeed = 0;  // with 1 it is on the ground, and may jump
    }
};

}  // namespace

int main() try {
    const vw::Grid3f grid({0, 0, 0}, 0.25F);
    Blocks blocks;
    blocks.fillBox({{-99, -4, -99}, {99, 0, 99}}, Block::stone);  // the ground
    blocks.fillBox({{-99, 0, -99}, {8, 3, 99}}, Block::water);
    blocks.fillBox({{8, 0, -99}, {99, 1, 99}}, Block::stone);   // a step at 2 m
    blocks.fillBox({{20, 1, -99}, {21, 3, 99}}, Block::stone);  // a wall at 5 m

    Player player{.body = {{0, 9, 0}, {0.6F, 10.8F, 0.6F}}};
    const auto play = [&](int seconds, const vw::Vec2f& walk) {
        for (int tick = 0; tick < 60 * seconds; ++tick) player.tick(blocks, grid, walk);
        return player.body;
    };
    expect(play(2, {}).min.y == 0, "the player falls through the water, and lands exactly on the ground");
    expect(play(2, {1.5F, 0}).min.y == 0.25F, "walks up the step");
    expect(play(4, {1, 1}).max.x == 5 && player.body.min.z > 3.99F, "slides along the wall at full speed");
    blocks.fillBox({{0, 1, 0}, {20, 2, 99}}, Block::stone);
    expect(play(1, {}).min.y == 0.5F, "and is lifted onto blocks that are placed at their feet");
} catch (const std::exception& error) {
    expect(false, error.what());
}
