// Closest hit and any hit in a scene, for one line.
#pragma once

#include <concepts>
#include <cstddef>

#include "../query/placed.hpp"
#include "scene.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#include "kernels.hpp"
#endif

namespace voxwalk {

/// The first occupied cell of a scene. It is false for a miss, as the default one is.
template <class V>
struct SceneHit : PlacedHit<float, V> {
    std::size_t object = 0;  ///< The index of the object that was hit.

    /// Compares every field. All misses are equal.
    VOXWALK_INLINE friend constexpr bool operator==(const SceneHit& a, const SceneHit& b) {
        return a.object == b.object && static_cast<const PlacedHit<float, V>&>(a) == b;
    }
};

/// Says what stops a line in a scene: `filter(object)` for whole objects, or else `filter(object, cell, voxel)` or
/// `filter(object, visit, voxel)`, which are a CellFilter in that object's own space.
///
/// Objects come in no fixed order, and it may be asked about one that lies behind the answer.
template <class F, class V>
concept SceneFilter =
    std::same_as<F, AcceptAll> || std::predicate<F&, std::size_t> || std::predicate<F&, std::size_t, Vec3i, const V&> ||
    std::predicate<F&, std::size_t, const Visit<float, 3>&, const V&>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class V, class L, class Filter>
consteval bool areSceneArguments() {
    constexpr bool isLine = std::same_as<L, Ray3f> || std::same_as<L, Segment3f>;
    constexpr bool isFilter = SceneFilter<Filter, V>;
    static_assert(isLine, "voxwalk: a scene's lines must be Ray3f or Segment3f");
    static_assert(isFilter,
                  "voxwalk: a scene's filter must be callable as bool(object), bool(object, Vec3i, voxel) or "
                  "bool(object, Visit, voxel)");
    return isLine && isFilter;
}

template <class Filter>
bool admits(Filter& filter, std::size_t object) {
    if constexpr (std::predicate<Filter&, std::size_t>) {
        return filter(object);
    } else {
        return true;
    }
}

/// The CellFilter that a SceneFilter is for one object.
template <class V, class Filter>
auto cellFilterOf(Filter& filter, std::size_t object) noexcept {
    if constexpr (std::same_as<Filter, AcceptAll> || std::predicate<Filter&, std::size_t>) {
        return AcceptAll{};
    } else if constexpr (std::predicate<Filter&, std::size_t, Vec3i, const V&>) {
        return [&filter, object](const Vec3i& cell, const V& voxel) -> bool { return filter(object, cell, voxel); };
    } else {
        return [&filter, object](const Visit<float, 3>& visit, const V& voxel) -> bool {
            return filter(object, visit, voxel);
        };
    }
}

/// Calls `visit(object)` for each object whose box `line` enters by `limit`, until that returns false.
template <Line3 L, class Visit>
VOXWALK_ALWAYS_INLINE void forEachObjectAlong(const Hierarchy& hierarchy, const L& line, const float& limit,
                                              Visit visit) {
    if (hierarchy.modelCount == 0 || !isValid(line)) return;
    ObjectSearch search;
    if (!precompute(search.ray, line)) [[unlikely]] {
        for (std::size_t object = 0; object < hierarchy.boxes.size() && visit(object); ++object) {}
        return;
    }
    for (const std::size_t object : hierarchy.extremes) {
        if (!visit(object)) return;
    }
    const PlacedBoxes boxes = hierarchy.view();
    SlabRay<float, 3>& ray = search.ray;
    search.start();
    while (search.nodes.size != 0 && findObjects(boxes, search)) {
        for (std::uint32_t found = 0; search.found.pop(ray.tMax, found);) {
            if (!visit(std::size_t{boxes.objectOf(found)})) return;
            ray.tMax = lesser(greater(limit, ray.tMin), ray.tMax);
        }
    }
}

/// The nearest of the hits on some objects, in its own object's space.
template <class V>
struct NearestHit {
    Hit<float, V> hit{.cell = {Hit<float, V>::missed, 0, 0}, .normal = {}, .t = never};
    std::size_t object = 0;

    void offer(const Hit<float, V>& other, std::size_t otherObject) noexcept {
        if (other && (!hit || other.t < hit.t || (other.t == hit.t && otherObject < object)))
            *this = {other, otherObject};
    }

    /// Ends a ray a little after the hit so far, which changes no hit that could replace it. A hit's time is its exact
    /// one to within 2u, where u = 2^-24. A filter that reads visits would see the new end.
    template <class CellFilter, Line3 L>
    void shorten(L& inCells) const noexcept {
        if constexpr (RayLine<L> && !readsVisits<CellFilter, V>) {
            if (hit) inCells.tMax = lesser(inCells.tMax, greater(hit.t * (1 + 0x1p-20F), 0x1p-59F));
        }
    }

    template <Line3 L>
    [[nodiscard]] SceneHit<V> inWorld(const Scene<V>& scene, const L& line) const noexcept {
        if (!hit) return {};
        const Placement3f& placement = scene.objects()[object].placement;
        return {hitInWorld(placement, placement.toCells(line), hit), object};
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The hit with the least `t` among those of `traceCell(object.volume, object.placement, line)` for all the objects of
/// `scene`; of equal ones, that of the lowest index.
///
/// `line` is a Ray3f or a Segment3f, and `filter` a SceneFilter. It never allocates.
template <class V, class L, class Filter = AcceptAll>
[[nodiscard]] SceneHit<V> traceCell(const Scene<V>& scene, const L& line, Rules rules = {}, Filter filter = {}) {
    if constexpr (detail::areSceneArguments<V, L, Filter>()) {
        detail::NearestHit<V> nearest;
        detail::forEachObjectAlong(detail::SceneAccess::hierarchyOf(scene), line, nearest.hit.t,
                                   [&](std::size_t index) {
                                       if (!detail::admits(filter, index)) return true;
                                       const Object<V>& object = scene.objects()[index];
                                       const auto cellFilter = detail::cellFilterOf<V>(filter, index);
                                       L inCells = object.placement.toCells(line);
                                       nearest.template shorten<decltype(cellFilter)>(inCells);
                                       nearest.offer(traceCell(object.volume, inCells, rules, cellFilter), index);
                                       return true;
                                   });
        return nearest.inWorld(scene, line);
    } else {
        return {};
    }
}

/// The same under the default rules.
template <class V, class L, detail::NotRules Filter>
    requires(!Transform<L>)
[[nodiscard]] SceneHit<V> traceCell(const Scene<V>& scene, const L& line, Filter filter) {
    return traceCell(scene, line, Rules{}, std::move(filter));
}

/// Whether that would hit.
template <class V, class L, class Filter = AcceptAll>
    requires(!std::ranges::range<const L>)
[[nodiscard]] bool occluded(const Scene<V>& scene, const L& line, Rules rules = {}, Filter filter = {}) {
    bool isHit = false;
    if constexpr (detail::areSceneArguments<V, L, Filter>()) {
        detail::forEachObjectAlong(
            detail::SceneAccess::hierarchyOf(scene), line, detail::never, [&](std::size_t index) {
                const Object<V>& object = scene.objects()[index];
                isHit = detail::admits(filter, index) &&
                        occluded(object.volume, object.placement, line, rules, detail::cellFilterOf<V>(filter, index));
                return !isHit;
            });
    }
    return isHit;
}

/// The same under the default rules.
template <class V, class L, detail::NotRules Filter>
    requires(!std::ranges::range<const L> && !Transform<L>)
[[nodiscard]] bool occluded(const Scene<V>& scene, const L& line, Filter filter) {
    return occluded(scene, line, Rules{}, std::move(filter));
}

}  // namespace voxwalk::inline VOXWALK_BUILD
