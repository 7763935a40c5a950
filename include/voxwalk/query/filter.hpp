// Filters, and the checks on a query's arguments.
#pragma once

#include <concepts>

#include "../geometry/transform.hpp"
#include "../octree/volume_view.hpp"
#include "../walk/walker.hpp"
#include "hit.hpp"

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
///
/// The cell may be taken as your own vector of integers. A first parameter that is `auto` gets the cell.
template <class F, class T, class V>
concept CellFilter = std::predicate<F&, Vec3i, const V&> || std::predicate<F&, const Visit<T, 3>&, const V&>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class Filter, class V>
inline constexpr bool readsVisits = !std::predicate<Filter&, Vec3i, const V&>;

/// What stands where a query's rules may, but is not them.
template <class T>
concept NotRules = !std::convertible_to<T, Rules>;

// A query takes any arguments, and asserts on them here. That gives one sentence about the wrong one, where constraints
// would give a list of every overload.

template <class Vol, class L, class Filter = AcceptAll>
VOXWALK_HOST_DEVICE consteval bool areQueryArguments() {
    constexpr bool isVolume = Volume<Vol>;
    constexpr bool isLine = Line3<L>;
    static_assert(isVolume, "voxwalk: the volume must be an OctreeVolume, a Snapshot or a VolumeView");
    static_assert(isLine, "voxwalk: the line must be a Ray3f, Ray3d, Segment3f or Segment3d");
    if constexpr (isVolume && isLine) {
        constexpr bool isFilter = CellFilter<Filter, ScalarOf<L>, VoxelOf<Vol>>;
        static_assert(isFilter, "voxwalk: the filter must be callable as bool(Vec3i, voxel) or bool(Visit, voxel)");
        return isFilter;
    }
    return false;
}

template <class Vol, class L>
struct QueryTypes {
    using Scalar = float;
    using VoxelT = Voxel;
};

template <Volume Vol, Line3 L>
struct QueryTypes<Vol, L> {
    using Scalar = ScalarOf<L>;
    using VoxelT = VoxelOf<Vol>;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The Hit of a line of the type `L` in a volume of the type `Vol`.
template <class Vol, class L>
using HitOf = Hit<typename detail::QueryTypes<Vol, L>::Scalar, typename detail::QueryTypes<Vol, L>::VoxelT>;

}  // namespace voxwalk::inline VOXWALK_BUILD
