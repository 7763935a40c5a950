// Reading a whole tree or a region of it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "edit_stamp.hpp"
#include "tree.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Calls `visit`, which returns nothing, or false to stop. Returns whether to go on.
VOXWALK_MAY_CALL_HOST
template <class Visit, class... Arguments>
VOXWALK_INLINE bool goesOn(Visit& visit, const Arguments&... arguments) {
    if constexpr (std::is_void_v<decltype(visit(arguments...))>) {
        visit(arguments...);
        return true;
    } else {
        return static_cast<bool>(visit(arguments...));
    }
}

/// A user's visitor, which may edit the volume only if it then asks to stop.
template <class Visit>
struct ReadOnly {
    Visit& visit;
    EditStamp stamp;

    template <class... Arguments>
    VOXWALK_INLINE bool operator()(const Arguments&... arguments) const {
        if (!goesOn(visit, arguments...)) return false;
        stamp.assertFresh();
        return true;
    }
};

template <class Visit>
bool visitLeavesOf(const PoolView& pool, std::uint32_t branch, const Place& place, const Box3i& cells, Visit& visit) {
    for (const int child : SetBits(pool.occupancy[branch] & place.childrenMeeting(cells))) {
        const std::uint32_t index = pool.link[branch] + std::uint32_t(child);
        const bool goOn = pool.form[index] == Form::branch
                              ? visitLeavesOf(pool, index, place.child(child), cells, visit)
                              : goesOn(visit, pool[index], place.child(child));
        if (!goOn) return false;
    }
    return true;
}

/// Calls `visit(leaf, place)` for each solid cell and brick that meets `cells`. Returns false if it stopped the visit.
template <class Visit>
bool forEachLeaf(const PoolView& pool, const Box3i& cells, Visit visit) {
    const Box3i inRange = intersection(cells, indexRange());
    return pool.empty() || inRange.empty() || visitLeavesOf(pool, pool.rootIndex, pool.root, inRange, visit);
}

/// Calls `visit(box, voxel)` for each solid cell, cut to `cells`, and for each unit cell of the other bricks.
template <class V, class Visit>
bool forEachRegion(const TreeOf<V>& volume, const Box3i& cells, Visit visit) {
    const Box3i inRange = intersection(cells, indexRange());
    return forEachLeaf(volume.pool, inRange, [&](const Node& leaf, const Place& place) {
        if (leaf.form == Form::solid) {
            return goesOn(visit, intersection(place.box(), inRange), soleVoxel<V>(volume.records, leaf.link));
        }
        for (const int child : SetBits(leaf.occupancy & place.childrenMeeting(inRange))) {
            const Vec3i cell = place.corner + childPosition(child);
            if (!goesOn(visit, Box3i{cell, cell + Vec3i::all(1)}, voxelOf<V>(volume.records, leaf, child)))
                return false;
        }
        return true;
    });
}

template <class V, class Visit>
bool forEachCell(const TreeOf<V>& volume, const Box3i& cells, Visit visit) {
    return forEachRegion(volume, cells, [&](const Box3i& region, const V& voxel) {
        for (std::int32_t z = region.min.z; z < region.max.z; ++z) {
            for (std::int32_t y = region.min.y; y < region.max.y; ++y) {
                for (std::int32_t x = region.min.x; x < region.max.x; ++x) {
                    if (!goesOn(visit, Vec3i{x, y, z}, voxel)) return false;
                }
            }
        }
        return true;
    });
}

/// The number of occupied unit cells, or 2^64 - 1 if there are more.
inline std::uint64_t countCells(const PoolView& pool) noexcept {
    std::uint64_t count = 0;
    const bool fits = forEachLeaf(pool, indexRange(), [&](const Node& leaf, const Place& place) {
        if (6 * (place.level + 1) >= 64) return false;
        const std::uint64_t cells = std::uint64_t(countBits(leaf.occupancy)) << 6 * place.level;
        count += cells;
        return count >= cells;
    });
    return fits ? count : ~std::uint64_t{0};
}

/// Grows `bounds` around a node. Children that lie inside it already are not entered.
inline void growBounds(const PoolView& pool, std::uint32_t index, const Place& place, Box3i& bounds) noexcept {
    const Node node = pool[index];
    const Box3i occupied = place.boxOfChildren(rangeOf(node.occupancy));
    if (!bounds.empty() && bounds.encloses(occupied)) return;
    if (node.form != Form::branch) {
        bounds = enclosing(bounds, occupied);
        return;
    }
    // The last child first, so that both ends of the bounds are soon near their final place.
    const int last = highestBit(node.occupancy);
    growBounds(pool, node.link + std::uint32_t(last), place.child(last), bounds);
    for (const int child : SetBits(node.occupancy & ~bitAt(last))) {
        growBounds(pool, node.link + std::uint32_t(child), place.child(child), bounds);
    }
}

inline Box3i tightBounds(const PoolView& pool) noexcept {
    Box3i bounds;
    if (!pool.empty()) growBounds(pool, pool.rootIndex, pool.root, bounds);
    return bounds;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
