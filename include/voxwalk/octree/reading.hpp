// Reading a whole tree or a region of it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "volume_view.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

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

template <class Visit>
bool visitLeavesOf(const PoolView& pool, std::uint32_t branch, const Place& place, const Box3i& cells, Visit& visit) {
    for (const int part : SetBits(pool.occupancy[branch] & place.partsMeeting(cells))) {
        const std::uint32_t index = pool.link[branch] + std::uint32_t(part);
        const bool goOn = pool.form[index] == Form::branch ? visitLeavesOf(pool, index, place.part(part), cells, visit)
                                                           : goesOn(visit, pool[index], place.part(part));
        if (!goOn) return false;
    }
    return true;
}

/// Calls `visit(leaf, place)` for each solid cell and brick that meets `cells`. Returns false if it stopped the visit.
template <class Visit>
bool forEachLeaf(const PoolView& pool, const Box3i& cells, Visit visit) {
    const Box3i inRange = intersection(cells, indexRange());
    return pool.empty() || inRange.empty() || visitLeavesOf(pool, masterCell, pool.master, inRange, visit);
}

/// Calls `visit(box, voxel)` for each solid cell, cut to `cells`, and for each unit cell of the other bricks.
template <class V, class Visit>
bool forEachRegion(const VolumeView<V>& volume, const Box3i& cells, Visit visit) {
    const Box3i inRange = intersection(cells, indexRange());
    return forEachLeaf(volume.pool, inRange, [&](const PoolCell& leaf, const Place& place) {
        if (leaf.form == Form::solid) {
            return goesOn(visit, intersection(place.box(), inRange), soleVoxel<V>(volume.records, leaf.link));
        }
        for (const int part : SetBits(leaf.occupancy & place.partsMeeting(inRange))) {
            const Vec3i cell = place.corner + partPosition(part);
            if (!goesOn(visit, Box3i{cell, cell + Vec3i::all(1)}, voxelOf<V>(volume.records, leaf, part))) return false;
        }
        return true;
    });
}

template <class V, class Visit>
bool forEachCell(const VolumeView<V>& volume, const Box3i& cells, Visit visit) {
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
    const bool fits = forEachLeaf(pool, indexRange(), [&](const PoolCell& leaf, const Place& place) {
        if (6 * (place.level + 1) >= 64) return false;
        const std::uint64_t cells = std::uint64_t(countBits(leaf.occupancy)) << 6 * place.level;
        count += cells;
        return count >= cells;
    });
    return fits ? count : ~std::uint64_t{0};
}

/// Grows `bounds` around a cell. Parts that lie inside it already are not entered.
inline void growBounds(const PoolView& pool, std::uint32_t index, const Place& place, Box3i& bounds) noexcept {
    const PoolCell cell = pool[index];
    const Box3i occupied = place.boxOfParts(rangeOf(cell.occupancy));
    if (!bounds.empty() && bounds.encloses(occupied)) return;
    if (cell.form != Form::branch) {
        bounds = enclosing(bounds, occupied);
        return;
    }
    // The last part first, so that both ends of the bounds are soon near their final place.
    const int last = highestBit(cell.occupancy);
    growBounds(pool, cell.link + std::uint32_t(last), place.part(last), bounds);
    for (const int part : SetBits(cell.occupancy & ~bitAt(last))) {
        growBounds(pool, cell.link + std::uint32_t(part), place.part(part), bounds);
    }
}

inline Box3i tightBounds(const PoolView& pool) noexcept {
    Box3i bounds;
    if (!pool.empty()) growBounds(pool, masterCell, pool.master, bounds);
    return bounds;
}

template <class V>
bool holdTheSame(const VolumeView<V>& a, const PoolCell& inA, const VolumeView<V>& b, const PoolCell& inB) noexcept {
    if (inA.occupancy != inB.occupancy || (inA.form == Form::branch) != (inB.form == Form::branch)) return false;
    if (inA.form == Form::branch) {
        for (const int part : SetBits(inA.occupancy)) {
            const auto number = std::uint32_t(part);
            if (!holdTheSame(a, a.pool[inA.link + number], b, b.pool[inB.link + number])) return false;
        }
        return true;
    }
    const bool isOneEach = hasOneVoxel(inA.form) && hasOneVoxel(inB.form);
    for (const int part : SetBits(isOneEach ? inA.occupancy & (~inA.occupancy + 1) : inA.occupancy)) {
        if (!(voxelOf<V>(a.records, inA, part) == voxelOf<V>(b.records, inB, part))) return false;
    }
    return true;
}

/// Trees are minimal, so equal volumes have the same cells. Only the corners of their master cells can differ.
template <class V>
bool holdTheSame(const VolumeView<V>& a, const VolumeView<V>& b) noexcept {
    if (a.pool.master.level != b.pool.master.level) return false;
    if (a.pool.empty()) return true;
    if (countBits(a.pool.occupancy[masterCell]) != countBits(b.pool.occupancy[masterCell])) return false;
    for (const int part : SetBits(a.pool.occupancy[masterCell])) {
        const Place place = a.pool.master.part(part);
        if (!holdTheSame(a, a.pool.at(place), b, b.pool.at(place))) return false;
    }
    return true;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
