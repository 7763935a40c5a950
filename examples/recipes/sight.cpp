// Line of sight that passes through glass, and is the same in both directions.
#include <cstdint>
#include <vector>
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

enum class Block : std::uint8_t { stone, glass };
using Blocks = vw::OctreeVolume<Block>;

// A segment's direction is exact, where a ray's `b - a` would be rounded. With the default rules, that makes it cross
// the same cells from either end, even through edges and corners.
bool canSee(const Blocks& blocks, const vw::Vec3f& a, const vw::Vec3f& b) {
    const auto isOpaque = [](const vw::Vec3i&, Block block) { return block != Block::glass; };
    return !vw::occluded(blocks, vw::Segment3f{a, b}, {}, isOpaque);
}

}  // namespace

int main() try {
    Blocks blocks;
    blocks.fillBox({{4, 0, 0}, {5, 4, 9}}, Block::stone);
    blocks.fillBox({{4, 1, 3}, {5, 3, 6}}, Block::glass);
    blocks.putCell({1, 1, 1}, Block::stone);
    blocks.putCell({2, 1, 2}, Block::stone);

    expect(canSee(blocks, {0.5F, 1.5F, 4.5F}, {8.5F, 1.5F, 4.5F}), "sight passes through the window");
    expect(!canSee(blocks, {0.5F, 1.5F, 7.5F}, {8.5F, 1.5F, 7.5F}), "but not through the wall");
    expect(!canSee(blocks, {1.5F, 1.5F, 2.5F}, {2.5F, 1.5F, 1.5F}), "nor between two blocks that share an edge");
    expect(canSee(blocks, {0.5F, 1.5F, 7.5F}, {4, 1.5F, 7.5F}), "a point on the wall's surface is visible");

    // Lines between cell centres run through edges and corners all the time.
    std::vector<vw::Vec3f> eyes;
    eyes.reserve(9 * 9 * 4);
    for (int i = 0; i < 9 * 9 * 4; ++i) eyes.push_back(vw::Grid3f().centreOf({i % 9, i / 81, i / 9 % 9}));
    int oneSided = 0;
    for (const vw::Vec3f& a : eyes) {
        for (const vw::Vec3f& b : eyes) oneSided += int{canSee(blocks, a, b) != canSee(blocks, b, a)};
    }
    expect(oneSided == 0, "A sees B exactly when B sees A, for every pair of cells");
} catch (const std::exception& error) {
    expect(false, error.what());
}
