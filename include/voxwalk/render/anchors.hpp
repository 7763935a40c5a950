// Drawing a scene that stands far from zero, where floats are too coarse for a point on a cell's face.
//
// The shading stays in floats, and measures them from a cell nearby, an anchor. Camera rays have one at the eye, and
// surfaces one at the part of the volume that is nearest to it. Rays are traced in doubles, with the anchor added.
// Near zero both anchors are zero, and nothing is converted.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"
#include "../query/hit.hpp"
#include "frame.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The cell of the index range that is nearest to `point`, or zero if floats are fine to 2^-12 of a cell there.
VOXWALK_HOST_DEVICE inline Vec3i anchorNear(const Vec3d& point) noexcept {
    if (!isFinite(point.x) || !isFinite(point.y) || !isFinite(point.z)) return {};
    if (magnitudeOf(point.x) < 4096 && magnitudeOf(point.y) < 4096 && magnitudeOf(point.z) < 4096) return {};
    return Vec3i::from([&](int i) {
        return static_cast<std::int32_t>(floorOf(clamped<double>(point[i], -indexLimit, indexLimit - 1)));
    });
}

struct Anchors {
    Vec3i eye;
    Vec3i surfaces;

    Anchors() = default;

    VOXWALK_HOST_DEVICE Anchors(const Lens& lens, const PoolView& pool) noexcept : eye(lens.anchor) {
        if (pool.empty()) return;
        const Box3i cells = pool.bounds();
        surfaces = anchorNear(Vec3d::from([&](int i) { return double(clamped(eye[i], cells.min[i], cells.max[i])); }));
    }

    [[nodiscard]] VOXWALK_HOST_DEVICE bool areZero() const noexcept { return eye == Vec3i{} && surfaces == Vec3i{}; }
};

/// `ray`, whose origin is measured from `anchor`, in cell space. An origin that is off a plane stays off it.
VOXWALK_HOST_DEVICE inline Ray3d fromAnchor(const Ray3f& ray, const Vec3i& anchor) noexcept {
    const auto coordinate = [&](int i) {
        const double sum = optBarrier(double{ray.origin[i]} + anchor[i]);
        const double lost = ray.origin[i] - optBarrier(sum - anchor[i]);
        const bool wasRounded = lost != 0 && magnitudeOf(sum) < 0x1p31 && isWhole(sum);
        return wasRounded ? withRank<double>(rankOf(sum) + (lost > 0 ? 1 : -1)) : sum;
    };
    return {Vec3d::from(coordinate), ray.direction.as<double>(), ray.tMin, ray.tMax};
}

/// Returns `hit` in floats, and makes `ray` one that rests at the point that was hit, measured from `anchor`.
template <class V>
VOXWALK_HOST_DEVICE Hit<float, V> toAnchor(const Ray3d& traced, const Hit<double, V>& hit, const Vec3i& anchor,
                                           Ray3f& ray) noexcept {
    ray.origin = hit ? (hitPoint(traced, hit) - anchor.as<double>()).template as<float>() : Vec3f{};
    ray.direction = {};
    return {hit.cell, hit.normal, static_cast<float>(hit.t), hit.voxel};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
