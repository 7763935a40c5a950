// Telling beforehand that an edit cannot fit, so that it is refused at once.
#pragma once

#include <cstdint>

#include "../storage.hpp"
#include "brushes.hpp"
#include "leaves.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Knuth's estimate of the blocks that a brush needs. It shares some paths out among the children that the edit would
/// descend into. Where those are too many, a random few stand for all.
template <class V, class Allocator, class Brush>
class BlockEstimate {
public:
    /// The root holds the brush's bounds.
    static bool isTooLarge(Storage<Allocator>& storage, const Brush& brush) {
        // No block is under 16 cells wide, and those above the lowest are fewer than the lowest.
        const Vec3d span = brush.bounds.extent().template as<double>() * (1.0 / 16) + Vec3d::all(2);
        const auto blocksLeft = static_cast<double>(storage.blocksLeft());
        if (2 * span.x * span.y * span.z <= blocksLeft) return false;
        constexpr int paths = 64;
        return BlockEstimate(storage, brush).blocksBelow(storage.rootNode(), storage.root.place, paths) > blocksLeft;
    }

private:
    BlockEstimate(Storage<Allocator>& storage, const Brush& brush) noexcept
        : pool_(storage.view()), leaves_(storage), brush_(brush) {}

    [[nodiscard]] VOXWALK_NOINLINE double blocksBelow(const Node& node, const Place& place, int paths) {
        std::uint64_t open = place.level > 1 ? childrenToDescend(node, place) : 0;
        const int openCount = countBits(open);
        const int followed = lesser(openCount, paths);
        double blocks = 0;
        for (int left = openCount; left > openCount - followed; --left) {
            random_ = random_ * 6364136223846793005 + 1442695040888963407;
            std::uint64_t rest = open;
            for (auto skip = (random_ >> 32) % std::uint64_t(left); skip > 0; --skip) rest &= rest - 1;
            const int child = lowestBit(rest);
            open &= ~bitAt(child);
            const Node below = childOf(pool_, node, place, child);
            const double own = below.form == Form::branch ? 0 : 1;
            blocks += (own + blocksBelow(below, place.child(child), paths / followed)) * openCount / followed;
        }
        return blocks;
    }

    [[nodiscard]] std::uint64_t childrenToDescend(const Node& node, const Place& place) const {
        std::uint64_t children = 0;
        for (const int child : SetBits(childrenToEdit(brush_, node, place))) {
            const Action action = brush_.stroke(leaves_, childOf(pool_, node, place, child), place.child(child)).action;
            children |= std::uint64_t{action == Action::descend} << child;
        }
        return children;
    }

    PoolView pool_;
    Leaves<V, Allocator> leaves_;
    const Brush& brush_;
    std::uint64_t random_ = 1;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
