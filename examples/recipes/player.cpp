// A player who walks, falls and jumps.
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

using Blocks = vw::OctreeVolume<int>;

struct Input {
    vw::Vec2d walk;  // along x and z, in blocks a second
    bool jump = false;
};

struct Player {
    vw::Box3d body;
    vw::Vec3d velocity;
    bool isOnGround = false;

    void tick(const Blocks& blocks, const Input& input) {
        constexpr double seconds = 1.0 / 60;
        constexpr double gravity = 32;
        constexpr double jumpSpeed = 9;

        if (input.jump && isOnGround) velocity.y = jumpSpeed;
        velocity = {input.walk.x, velocity.y - gravity * seconds, input.walk.y};

        const auto moved = vw::moveAndSlide(blocks, body, velocity * seconds);
        body = moved.box;
        isOnGround = moved.normal.y > 0;
        if (moved.normal.y != 0) velocity.y = 0;
    }
};

}  // namespace

int main() try {
    Blocks blocks;
    blocks.fillBox({{0, -4, -64}, {64, 0, 64}}, 1);  // the ground
    blocks.fillBox({{0, 0, -64}, {40, 1, 64}}, 1);   // a step up
    blocks.fillBox({{31, 1, -64}, {32, 5, 64}}, 1);  // a wall

    Player player{.body = {{45.2, 30, 0.2}, {45.8, 31.8, 0.8}}, .velocity = {}};
    bool wasEverInside = false;
    const auto play = [&](int seconds, const Input& input) {
        for (int tick = 0; tick < 60 * seconds; ++tick) {
            player.tick(blocks, input);
            wasEverInside |= vw::overlaps(blocks, player.body);
        }
    };

    play(3, {});
    expect(player.isOnGround && player.body.min.y == 0, "the player falls, and lands exactly on the ground");
    play(3, {.walk = {-4.3, 0}});
    expect(player.body.min.x == 40, "walks up to the step");
    play(4, {.walk = {-4.3, 0}, .jump = true});
    play(1, {});
    expect(player.body.min.x == 32 && player.body.min.y == 1, "jumps up it, but not over the wall");
    play(10, {.walk = {-3, 3}});
    expect(player.body.min.x == 32 && player.body.min.z > 30.19, "slides along the wall at full speed");
    expect(!wasEverInside, "and is never inside a block");
} catch (const std::exception& error) {
    expect(false, error.what());
}
