// Tracing a volume that is placed in the world by a rotation, a scale and a translation.
#pragma once

#include <concepts>
#include <utility>

#include "../geometry/placement.hpp"
#include "hit.hpp"
#include "trace.hpp"

namespace voxwalk {

/// The first occupied cell of a placed volume. It is false for a miss, as the default one is.
template <class T, class V>
struct PlacedHit {
    Hit<T, V> local;   ///< The cell, its face and its voxel, in the volume's own space.
    Vec<T, 3> point;   ///< Where the line enters the cell, in the world.
    Vec<T, 3> normal;  ///< That face's unit normal in the world. Zero if the line starts inside.
    T t = 0;           ///< When the world line enters the cell.

    /// Whether anything was hit.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return static_cast<bool>(local); }
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_BUILD {

/// The first occupied cell that the world line `line` meets in `volume`, which lies at `placement`.
///
/// Rules and the filter are those of traceCell, and apply in cell space. The world point is rounded, so start a
/// secondary ray into the same volume from `hitPoint(placement.toCells(line), hit.local)`.
template <Volume V, class T, Line3 L, class Filter = AcceptAll>
[[nodiscard]] PlacedHit<T, VoxelOf<V>> traceCell(const V& volume, const Placement<T>& placement, const L& line,
                                                 Rules rules = {}, Filter filter = {}) {
    static_assert(std::same_as<T, ScalarOf<L>>,
                  "voxwalk: the placement and the line must both be float or both double");
    const L inCells = placement.toCells(line);
    const auto hit = traceCell(volume, inCells, rules, std::move(filter));
    if (!hit) return {};
    return {hit, placement.toWorld(hitPoint(inCells, hit)), placement.normalToWorld(hit.normal), hit.t};
}

/// The same under the default rules.
template <Volume V, class T, Line3 L, detail::NotRules Filter>
[[nodiscard]] PlacedHit<T, VoxelOf<V>> traceCell(const V& volume, const Placement<T>& placement, const L& line,
                                                 Filter filter) {
    return traceCell(volume, placement, line, Rules{}, std::move(filter));
}

}  // namespace voxwalk::inline VOXWALK_BUILD
