// What boxes collide with: the occupied cells of a volume, or the caller's own.
//
// Both kinds answer two questions about a box of cells in the index range. `find` says whether a cell of it is solid,
// and stores one that is. `mayHold` errs toward yes, and costs little however large the box is.
#pragma once

#include <concepts>
#include <cstdint>

#include "../octree/reading.hpp"
#include "../octree/volume_view.hpp"

namespace voxwalk {

/// A function that says whether a cell is solid.
template <class F>
concept SolidTest = std::predicate<const F&, Vec3i>;

/// A SolidTest that is asked only about cells in `bounds`. No cell outside them is solid.
template <SolidTest F>
struct BoundedSolids {
    Box3i bounds;  ///< The cells that may be solid.
    F isSolid;     ///< Says which of them are.
};

/// Deduces the function's type.
template <class F>
BoundedSolids(Box3i, F) -> BoundedSolids<F>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

class PoolSolids {
public:
    explicit PoolSolids(const PoolView& pool) noexcept : pool_(pool) {}

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE bool find(const Box3i& cells, Vec3i& found) const noexcept {
        if (cells.empty()) return false;
        auto isClear = [&](const Node& leaf, const Place& place) {
            const std::uint64_t children = leaf.occupancy == 0 ? 0 : leaf.occupancy & place.childrenMeeting(cells);
            if (children != 0) found = intersection(place.child(lowestBit(children)).box(), cells).min;
            return children == 0;
        };

        // Most boxes are small, and one straight descent reaches the smallest node that holds all of one.
        const PoolView::Found around = pool_.enclosing(cells);
        const std::uint32_t index = around.index;
        if (index == pool_.rootIndex) return !forEachLeaf(pool_, cells, isClear);
        const Place holder = placeAround(cells.min, around.level);
        if (pool_.form[index] == Form::branch) return !visitLeavesOf(pool_, index, holder, cells, isClear);
        return !isClear(pool_[index], holder);
    }

    [[nodiscard]] bool mayHold(const Box3i& cells) const noexcept {
        Vec3i found;
        return find(cells, found);
    }

private:
    PoolView pool_;
};

template <SolidTest F>
class TestedSolids {
public:
    TestedSolids(const Box3i& bounds, const F& isSolid) noexcept : bounds_(bounds), isSolid_(&isSolid) {}

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool find(const Box3i& cells, Vec3i& found) const {
        const Box3i asked = intersection(cells, bounds_);
        if (asked.empty()) return false;
        for (std::int32_t z = asked.min.z; z < asked.max.z; ++z) {
            for (std::int32_t y = asked.min.y; y < asked.max.y; ++y) {
                for (std::int32_t x = asked.min.x; x < asked.max.x; ++x) {
                    if (!(*isSolid_)(Vec3i{x, y, z})) continue;
                    found = {x, y, z};
                    return true;
                }
            }
        }
        return false;
    }

    [[nodiscard]] bool mayHold(const Box3i& cells) const noexcept { return !intersection(cells, bounds_).empty(); }

private:
    Box3i bounds_;
    const F* isSolid_;
};

template <Volume V>
PoolSolids solidsOf(const V& volume) noexcept {
    return PoolSolids(treeOf(volume).pool);
}

template <SolidTest F>
TestedSolids<F> solidsOf(const F& isSolid) noexcept {
    return {indexRange(), isSolid};
}

template <SolidTest F>
TestedSolids<F> solidsOf(const BoundedSolids<F>& solids) noexcept {
    return {solids.bounds, solids.isSolid};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// What a box can collide with: an OctreeVolume, a VolumeView, a SolidTest or BoundedSolids.
template <class W>
concept World = requires(const W& world) { detail::solidsOf(world); };

}  // namespace voxwalk::inline VOXWALK_BUILD
