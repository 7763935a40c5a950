// The search for lines that the descent cannot take: the walker, leaping over empty space.
//
// Each cell of the exact walk is looked up from the root. Where that ends in an empty node, the walk leaps to where it
// leaves that node. It is several times slower than the descent, but takes any numbers, and every tie of every rule.
#pragma once

#include <cstdint>

#include "../../octree/pool_view.hpp"
#include "../../walk/walker.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Walks to each occupied cell in turn, leaping over the empty nodes between them.
template <Line3 L>
class ExactSearch {
public:
    /// Looks only within `bounds`.
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE ExactSearch(const PoolView& pool, const L& line, Rules rules,
                                                     const Box3i& bounds) noexcept
        : pool_(pool), bounds_(intersection(bounds, pool.looseBounds())), cells_(line, bounds_, rules) {
        skipEmpty();
    }

    [[nodiscard]] VOXWALK_HOST_DEVICE bool done() const noexcept { return cells_.done(); }
    [[nodiscard]] VOXWALK_HOST_DEVICE Vec3i cell() const noexcept { return cells_.cell(); }
    [[nodiscard]] VOXWALK_HOST_DEVICE std::uint32_t leaf() const noexcept { return leaf_; }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void advance() noexcept {
        cells_.advance();
        skipEmpty();
    }

    /// Leaves the leaf of the current cell. Not under supercover.
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void leaveLeaf() noexcept {
        cells_.leave(placeAround(cell(), pool_.find(pool_.offsetOf(cell())).level).box());
        skipEmpty();
    }

private:
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void skipEmpty() noexcept {
        while (!done()) {
            const PoolView::Found found = pool_.find(pool_.offsetOf(cell()));
            leaf_ = found.index;
            if (hasBit(pool_[leaf_].occupancy, childAt(cell(), 0))) return;
            // Stepping through a brick is quicker than a leap.
            const int level = found.level > 0 && cells_.isLastOfGroup() ? emptyLevelAbreast(found.level) : 0;
            if (level > 0) {
                cells_.leave(placeAround(cell(), level).box());
            } else {
                cells_.advance();
            }
        }
    }

    /// The highest level, up to `level`, at which the nodes around all the cells abreast of this one are empty.
    [[nodiscard]] VOXWALK_HOST_DEVICE int emptyLevelAbreast(int level) const noexcept {
        if (cells_.ties() != Ties::supercover) return level;
        const Box3i abreast = intersection(cells_.abreast(), bounds_);
        if (!abreast.contains(cell())) return 0;
        for (int corner = 0; corner < 8; ++corner) {
            const Vec3i other =
                Vec3i::from([&](int i) { return (corner >> i & 1) != 0 ? abreast.max[i] - 1 : abreast.min[i]; });
            const PoolView::Found found = pool_.find(pool_.offsetOf(other));
            level = pool_.form[found.index] == Form::empty ? lesser(level, found.level) : 0;
        }
        return level;
    }

    PoolView pool_;
    Box3i bounds_;
    Traversal<L> cells_;
    std::uint32_t leaf_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
