// The first occupied cell that a filter accepts.
#pragma once

#include <concepts>

#include "../octree/volume_view.hpp"
#include "hit.hpp"
#include "single/search.hpp"

namespace voxwalk {

/// The filter that queries use by default.
struct AcceptAll {
    /// True.
    template <class V>
    VOXWALK_INLINE constexpr bool operator()(const Vec3i&, const V&) const noexcept {
        return true;
    }
};

/// Says whether an occupied cell stops a line: `filter(cell, voxel)`, or `filter(visit, voxel)` where it needs the
/// normal and times of the Visit. It is asked about each of a line's cells at most once, nearest first.
template <class F, class T, class V>
concept CellFilter = std::predicate<F&, Vec3i, const V&> || std::predicate<F&, const Visit<T, 3>&, const V&>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class Filter, class V>
inline constexpr bool readsVisits = !std::predicate<Filter&, Vec3i, const V&>;

template <class V>
VOXWALK_INLINE V voxelAt(const VolumeView<V>& volume, std::uint32_t leaf, const Vec3i& cell) noexcept {
    const PoolView& pool = volume.pool;
    if (hasOneVoxel(pool.form[leaf])) return soleVoxel<V>(volume.records, pool.link[leaf]);
    return voxelOf<V>(volume.records, pool[leaf], childAt(cell, 0));
}

/// With Detail::cell, only whether it hit has a meaning. `after` is as for search.
template <Detail Wanted, class V, Line3 L, class Filter>
VOXWALK_INLINE Hit<ScalarOf<L>, V> firstHit(const VolumeView<V>& volume, const L& line, Rules rules, Filter& filter,
                                            const Vec3i* after = nullptr) {
    Hit<ScalarOf<L>, V> hit;
    const auto meet = [&](const VisitOf<L>& visit, std::uint32_t leaf) VOXWALK_INLINE_LAMBDA {
        const V voxel = voxelAt(volume, leaf, visit.cell);
        if constexpr (readsVisits<Filter, V>) {
            if (!filter(visit, voxel)) return Then::nextCell;
        } else {
            if (!filter(visit.cell, voxel)) return Then::nextCell;
        }
        hit = {visit.cell, visit.normal, visit.tEnter, Wanted == Detail::cell ? V{} : voxel};
        return Then::stop;
    };
    search<readsVisits<Filter, V> ? Detail::entryAndExit : Wanted>(volume.pool, line, rules, meet, after);
    return hit;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
