// What boxes collide with: the occupied cells of a volume, or the caller's own.
//
// All kinds answer two questions about a box of cells in the index range. `find` says whether a cell of it is solid,
// and stores one that is. `mayHold` errs toward yes, and costs little however large the box is.
#pragma once

#include <concepts>
#include <cstdint>

#include "../octree/reading.hpp"
#include "../query/filter.hpp"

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

/// As forEachLeaf, for `cells` that are in the index range.
template <class Visit>
VOXWALK_ALWAYS_INLINE bool forEachLeafAround(const PoolView& pool, const Box3i& cells, Visit visit) {
    if (cells.empty()) return true;
    // Most boxes are small, and one straight descent reaches the smallest node that holds all of one.
    const PoolView::Found around = pool.enclosing(cells);
    const std::uint32_t index = around.index;
    if (index == pool.rootIndex) return forEachLeaf(pool, cells, visit);
    const Place holder = placeAround(cells.min, around.level);
    if (pool.form[index] == Form::branch) return visitLeavesOf(pool, index, holder, cells, visit);
    return visit(pool[index], holder);
}

class PoolSolids {
public:
    explicit PoolSolids(const PoolView& pool) noexcept : pool_(pool) {}

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE bool find(const Box3i& cells, Vec3i& found) const noexcept {
        return !forEachLeafAround(pool_, cells, [&](const Node& leaf, const Place& place) {
            const std::uint64_t children = leaf.occupancy == 0 ? 0 : leaf.occupancy & place.childrenMeeting(cells);
            if (children != 0) found = intersection(place.child(lowestBit(children)).box(), cells).min;
            return children == 0;
        });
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

/// The occupied cells that a filter accepts. Only empty space is skipped, as the filter may depend on the cell.
template <class V, class Filter>
class FilteredSolids {
public:
    FilteredSolids(const TreeOf<V>& tree, Filter& filter) noexcept : tree_(tree), filter_(&filter) {}

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE bool find(const Box3i& cells, Vec3i& found) const {
        return !forEachLeafAround(tree_.pool, cells, [&](const Node& leaf, const Place& place) {
            if (leaf.form == Form::solid) {
                const V voxel = soleVoxel<V>(tree_.records, leaf.link);
                const auto isSolid = [&](const Vec3i& cell) -> bool { return (*filter_)(Vec3i(cell), voxel); };
                return !TestedSolids(place.box(), isSolid).find(cells, found);
            }
            for (const int child : SetBits(leaf.occupancy == 0 ? 0 : leaf.occupancy & place.childrenMeeting(cells))) {
                const Vec3i cell = place.corner + childPosition(child);
                if (!(*filter_)(Vec3i(cell), voxelOf<V>(tree_.records, leaf, child))) continue;
                found = cell;
                return false;
            }
            return true;
        });
    }

    [[nodiscard]] bool mayHold(const Box3i& cells) const noexcept { return PoolSolids(tree_.pool).mayHold(cells); }

private:
    TreeOf<V> tree_;
    Filter* filter_;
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

template <class W, class Filter>
auto solidsOf(const W& world, Filter& filter) noexcept {
    if constexpr (std::same_as<Filter, AcceptAll>) {
        return solidsOf(world);
    } else {
        static_assert(Volume<W>, "voxwalk: only a volume takes a filter");
        static_assert(std::predicate<Filter&, Vec3i, const VoxelOf<W>&>,
                      "voxwalk: the filter must be callable as bool(Vec3i, voxel)");
        return FilteredSolids<VoxelOf<W>, Filter>(treeOf(world), filter);
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// What a box can collide with: an OctreeVolume, a VolumeView, a SolidTest or BoundedSolids.
template <class W>
concept World = requires(const W& world) { detail::solidsOf(world); };

}  // namespace voxwalk::inline VOXWALK_BUILD
