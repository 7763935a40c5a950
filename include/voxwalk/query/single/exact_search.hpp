// The search for lines that the descent is not suited to: the walker, leaping over empty space.
#pragma once

#include <cstdint>

#include "../../octree/pool_view.hpp"
#include "../../walk/walker.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The cells that the walk of `line` can reach from `cell` on, `cell` included.
template <Line3 L>
VOXWALK_INLINE Box3i cellsOnward(const L& line, const Vec3i& cell) noexcept {
    const MirroredLine<3> mirrored(line);
    return {Vec3i::from([&](int i) { return mirrored.flip[i] != 0 ? -indexLimit : cell[i]; }),
            Vec3i::from([&](int i) { return mirrored.flip[i] != 0 ? cell[i] + 1 : indexLimit; })};
}

/// Walks to each occupied cell in turn, leaping over the empty nodes between them.
template <Line3 L>
class ExactSearch {
public:
    /// Looks only within `bounds`.
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE ExactSearch(const PoolView& pool, const L& line, Rules rules,
                                                     const Box3i& bounds) noexcept
        : pool_(pool), bounds_(intersection(bounds, pool.looseBounds())), cells_(line, bounds_, rules) {
        settle();
    }

    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return cells_.done(); }
    [[nodiscard]] VOXWALK_INLINE Vec3i cell() const noexcept { return cells_.cell(); }
    [[nodiscard]] VOXWALK_INLINE std::uint32_t leaf() const noexcept { return leaf_; }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void advance() noexcept {
        cells_.advance();
        settle();
    }

    /// Leaves the leaf of the current cell. Not under supercover.
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void leaveLeaf() noexcept {
        // A leap stops within a tie, whose first steps may stay in the box.
        const Box3i box = placeAround(cell(), pool_.find(pool_.offsetOf(cell())).level).box();
        for (cells_.leap(box); !done() && box.contains(cell());) cells_.advance();
        settle();
    }

private:
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void settle() noexcept {
        while (!done()) {
            const PoolView::Found found = pool_.find(pool_.offsetOf(cell()));
            leaf_ = found.index;
            if (hasBit(pool_[leaf_].occupancy, childAt(cell(), 0))) return;
            // Stepping through a brick is quicker than a leap.
            const int level = found.level > 0 && cells_.isLastOfGroup() ? emptyLevelAbreast(found.level) : 0;
            if (level > 0) {
                cells_.leap(placeAround(cell(), level).box());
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
