// Closest hit and any hit, for one line.
#pragma once

#include <concepts>
#include <ranges>

#include "filter.hpp"
#include "hit.hpp"
#include "single/search.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#include "single/kernels.hpp"
#endif

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// How much a search has to find out for `Filter`, where its caller wants `Wanted`.
template <Detail Wanted, class Filter, class V>
inline constexpr Detail detailFor = readsVisits<Filter, V> ? Detail::entryAndExit
                                    : Wanted == Detail::existence && !std::same_as<Filter, AcceptAll> ? Detail::cell
                                                                                                      : Wanted;

/// Moves `search` on to the next cell that `filter` accepts. False if there is none.
VOXWALK_MAY_CALL_HOST
template <class V, Line3 L, class Filter>
VOXWALK_INLINE bool findAccepted(const VolumeView<V>& volume, Search<L>& search, Filter& filter) {
    if constexpr (std::same_as<Filter, AcceptAll>) {
        return findNext(search);
    } else {
        while (findNext(search)) {
            const V voxel = loadAt<V>(search.voxel, 0);
            if constexpr (readsVisits<Filter, V>) {
                if (filter(static_cast<const VisitOf<L>&>(search.visit), voxel)) return true;
            } else {
                if (filter(Vec3i(search.visit.cell), voxel)) return true;
            }
            Access::stampOf(volume).assertFresh();
        }
        return false;
    }
}

/// The hit that `search` has found. It is read number by number, as it has just been written so.
template <class V, Line3 L>
VOXWALK_INLINE Hit<ScalarOf<L>, V> hitOf(const Search<L>& search) noexcept {
    const auto read = [](const Vec3i& v)
                          VOXWALK_INLINE_LAMBDA { return Vec3i{optBarrier(v.x), optBarrier(v.y), optBarrier(v.z)}; };
    return {read(search.visit.cell), read(search.visit.normal), search.visit.tEnter, loadAt<V>(search.voxel, 0)};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The first cell of `walk(line, rules)` that is occupied and that `filter` accepts, with its normal and its tEnter.
///
/// `volume` is a Volume, `line` a Line3 and `filter` a CellFilter. An invalid line misses. The cost does not grow with
/// the number of empty cells crossed. It never allocates, locks or starts a thread, and throws only
/// what the filter throws.
VOXWALK_MAY_CALL_HOST
template <class Vol, class L, class Filter = AcceptAll>
[[nodiscard]] VOXWALK_INLINE HitOf<Vol, L> traceCell(const Vol& volume, const L& line, Rules rules = {},
                                                     Filter filter = {}) {
    if constexpr (detail::areQueryArguments<Vol, L, Filter>()) {
        using V = VoxelOf<Vol>;
        const VolumeView<V>& view = volume.view();
        detail::Search<L> search(detail::Access::treeOf(view), line, rules,
                                 detail::detailFor<detail::Detail::entry, Filter, V>);
        if (detail::findAccepted(view, search, filter)) return detail::hitOf<V>(search);
    }
    return {};
}

/// The same under the default rules.
VOXWALK_MAY_CALL_HOST
template <class Vol, class L, detail::NotRules Filter>
    requires(!Transform<L>)
[[nodiscard]] VOXWALK_INLINE HitOf<Vol, L> traceCell(const Vol& volume, const L& line, Filter filter) {
    return traceCell(volume, line, Rules{}, static_cast<Filter&&>(filter));
}

/// Whether traceCell would hit. It is quicker, as it needs no face, time or voxel.
VOXWALK_MAY_CALL_HOST
template <class Vol, class L, class Filter = AcceptAll>
    requires(!std::ranges::range<const L>)
[[nodiscard]] VOXWALK_INLINE bool occluded(const Vol& volume, const L& line, Rules rules = {}, Filter filter = {}) {
    if constexpr (detail::areQueryArguments<Vol, L, Filter>()) {
        using V = VoxelOf<Vol>;
        const VolumeView<V>& view = volume.view();
        detail::Search<L> search(detail::Access::treeOf(view), line, rules,
                                 detail::detailFor<detail::Detail::existence, Filter, V>);
        return detail::findAccepted(view, search, filter);
    } else {
        return false;
    }
}

/// The same under the default rules.
VOXWALK_MAY_CALL_HOST
template <class Vol, class L, detail::NotRules Filter>
    requires(!std::ranges::range<const L> && !Transform<L>)
[[nodiscard]] VOXWALK_INLINE bool occluded(const Vol& volume, const L& line, Filter filter) {
    return occluded(volume, line, Rules{}, static_cast<Filter&&>(filter));
}

}  // namespace voxwalk::inline VOXWALK_BUILD
