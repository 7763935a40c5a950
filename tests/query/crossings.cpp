// A single line's packed offsets and crossing table, against exact offsets. Whole lines seldom reach their worst error.
#include <doctest/doctest.h>

#include <voxwalk/query/single/descent.hpp>

#include <array>
#include <cmath>

#include "support/random.hpp"

using namespace testing;
using namespace voxwalk::detail;

namespace {

constexpr double edge = PackedOffsets::edge;

/// The children that a line enters on its way down a subtree, largest first.
using Path = std::array<int, Subtree::levels>;

/// The error grows fastest where the same corner is taken at every level.
Path anyPath(Random& random) {
    Path path;
    const int corner = random.whole(0, childCount - 1) & 0x15;
    for (int& child : path) child = random.oneIn(8) ? random.whole(0, childCount - 1) : 3 * corner;
    path.back() = random.whole(0, childCount - 1);
    return path;
}

/// Near the end of a row of the table, and nearly half way between two whole numbers.
double anyWeight(Random& random) {
    const double endOfRow = random.whole(0, CrossingTable::slopes) * (edge / CrossingTable::slopes);
    return clamped(endOfRow + random.whole(-2, 1) + 0.5 + random.among({-0x1p-10, 0x1p-10}), 0.0, edge);
}

/// The offset of the subtree, if that of the unit cell at the end of `path` is `offset`. No step rounds.
double offsetOfSubtree(const Path& path, int p, double a, double offset) {
    for (auto child = path.rbegin(); child != path.rend(); ++child) {
        const vw::Vec3i position = childPosition(*child);
        offset = (offset + (3 - position[firstAxis(p)]) * a + position[secondAxis(p)] * (edge - a)) / 4;
    }
    return offset;
}

std::int32_t nearest(double value) { return static_cast<std::int32_t>(std::lround(value)); }

/// Whether the table lets in every child of `path`, for a line whose offsets from the last are `offsets`.
bool letsIn(const Path& path, const vw::Vec3d& weights, const vw::Vec3d& offsets) {
    const CrossingTable& table = descentTables.crossings;
    const auto rounded = vw::Vec3i::from([&](int p) { return nearest(weights[p]); });
    Strides strides;
    strides.set(rounded);
    std::uint64_t packed = PackedOffsets::of(vw::Vec3i::from(
        [&](int p) { return nearest(offsetOfSubtree(path, p, weights[p], offsets[p])) + PackedOffsets::bias; }));
    for (const int child : path) {
        for (int p = 0; p < projectionCount; ++p) {
            if (!hasBit(table.childrenOf[p][table.rowOf(rounded[p])[PackedOffsets::stepOf(packed, p)]], child))
                return false;
        }
        packed = strides.ofChild(static_cast<std::uint64_t>(child), packed);
    }
    return true;
}

}  // namespace

TEST_CASE("the crossing table lets in a cell that a line only touches, at the bottom of a subtree") {
    Random random(1);
    constexpr double margin = RayConstants::margin * edge;
    int leftOut = 0;
    for (int i = 0; i < 200'000; ++i) {
        const Path path = anyPath(random);
        const auto weights = vw::Vec3d::from([&](int) { return anyWeight(random); });
        const auto offsets = vw::Vec3d::from([&](int) { return random.among({-margin, edge + margin}); });
        leftOut += int{!letsIn(path, weights, offsets)};
    }
    CHECK(leftOut == 0);
}

TEST_CASE("the crossing table leaves out a cell that a line misses by a sixteenth of its edge") {
    Random random(2);
    int letIn = 0;
    for (int i = 0; i < 50'000; ++i) {
        const Path path = anyPath(random);
        const auto weights = vw::Vec3d::from([&](int) { return anyWeight(random); });
        auto offsets = vw::Vec3d::all(edge / 2);
        offsets[i % 3] = random.among({-edge / 16, edge + edge / 16});
        letIn += int{letsIn(path, weights, offsets)};
    }
    CHECK(letIn == 0);
}
