// Tracing a volume that is placed in the world by a rotation, a scale and a translation.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../geometry/grid.hpp"
#include "../geometry/unfused.hpp"
#include "../support/failure.hpp"
#include "hit.hpp"
#include "trace.hpp"

namespace voxwalk {

/// A rotation in three dimensions. The default one turns nothing.
///
/// Each operation is rounded on its own, so every compiler and processor gives the same numbers.
template <class T>
class Rotation {
public:
    constexpr Rotation() = default;

    /// The rotation of the quaternion w + xi + yj + zk, of any length. Throws std::invalid_argument if that length is
    /// zero or not finite.
    [[nodiscard]] VOXWALK_TAGGED static Rotation fromQuaternion(double w, double x, double y, double z) {
        using detail::plus, detail::times, detail::unfusedCross;
        const Vec3d vector{x, y, z};
        const double scale = detail::over(2.0, requireLength(plus(times(w, w), detail::unfusedDot(vector, vector))));
        Rotation rotation;
        for (Vec<T, 3>& turned : rotation.axes_) {
            const Vec3d axis = turned;
            const Vec3d across = unfusedCross(vector, axis);
            const Vec3d change = plus(times(across, w), unfusedCross(vector, across));
            turned = plus(axis, times(change, scale)).template as<T>();
        }
        return rotation;
    }

    /// A turn about `axis`, of any length, by the right-hand rule. Throws as fromQuaternion does.
    [[nodiscard]] VOXWALK_TAGGED static Rotation about(const Vec3d& axis, double radians) {
        requireLength(detail::unfusedDot(axis, axis));
        const Vec2d half = detail::pointOnCircle(radians / 2);
        const Vec3d vector = detail::times(detail::normalised(axis), half.y);
        return fromQuaternion(half.x, vector.x, vector.y, vector.z);
    }

    /// `vector`, turned.
    [[nodiscard]] VOXWALK_INLINE Vec<T, 3> apply(const Vec<T, 3>& vector) const noexcept {
        return Vec<T, 3>::from(
            [&](int i) { return detail::unfusedDot({axes_[0][i], axes_[1][i], axes_[2][i]}, vector); });
    }

    /// `vector`, turned back.
    [[nodiscard]] VOXWALK_INLINE Vec<T, 3> undo(const Vec<T, 3>& vector) const noexcept {
        return Vec<T, 3>::from([&](int i) { return detail::unfusedDot(axes_[i], vector); });
    }

private:
    VOXWALK_TAGGED static double requireLength(const double& squared) {
        if (!detail::isFinite(squared) || detail::exponentOf(squared) < -1000) {
            detail::fail(
                std::invalid_argument("voxwalk: a rotation must be finite, and its axis or quaternion not zero"));
        }
        return squared;
    }

    Vec<T, 3> axes_[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
};

/// Where a volume lies in the world: its cells are scaled, then rotated about cell space's origin, then translated.
///
/// Conversions keep `t`. They are rounded in `T`, and queries are exact for the converted line.
template <class T>
class Placement {
public:
    using Point = Vec<T, 3>;  ///< A point or direction, in either space.

    /// Cell space is the world.
    constexpr Placement() = default;

    /// `scale` is the size of a cell on each of the volume's own axes. Throws std::invalid_argument unless it is
    /// positive and finite, and the translation finite.
    VOXWALK_TAGGED Placement(const Rotation<T>& rotation, const Point& scale, const Point& translation)
        : rotation_(rotation), scaling_({}, scale), translation_(translation) {
        if (!isValid(Ray<T, 3>{translation, {}})) {
            detail::fail(std::invalid_argument("voxwalk: a placement's translation must be finite"));
        }
    }

    /// The same scale on every axis.
    VOXWALK_TAGGED Placement(const Rotation<T>& rotation, T scale, const Point& translation)
        : Placement(rotation, Point::all(scale), translation) {}

    /// A world point in cell space.
    [[nodiscard]] VOXWALK_INLINE Point toCells(const Point& point) const noexcept {
        return directionToCells(detail::minus(point, translation_));
    }

    /// A world direction in cell space.
    [[nodiscard]] VOXWALK_INLINE Point directionToCells(const Point& direction) const noexcept {
        return scaling_.directionToCells(rotation_.undo(direction));
    }

    /// A world ray in cell space, with the same times. An invalid one stays as it is.
    [[nodiscard]] VOXWALK_INLINE Ray<T, 3> toCells(const Ray<T, 3>& ray) const noexcept {
        return isValid(ray) ? Ray<T, 3>{toCells(ray.origin), directionToCells(ray.direction), ray.tMin, ray.tMax} : ray;
    }

    /// A world segment in cell space. An invalid one stays as it is.
    [[nodiscard]] VOXWALK_INLINE Segment<T, 3> toCells(const Segment<T, 3>& segment) const noexcept {
        return isValid(segment) ? Segment<T, 3>{toCells(segment.from), toCells(segment.to)} : segment;
    }

    /// A point of cell space in the world.
    [[nodiscard]] VOXWALK_INLINE Point toWorld(const Point& point) const noexcept {
        return detail::plus(translation_, rotation_.apply(scaling_.toWorld(point)));
    }

    /// The normal of a cell's face in the world, of length one. A zero normal stays zero.
    [[nodiscard]] VOXWALK_INLINE Point normalToWorld(const Vec3i& normal) const noexcept {
        return rotation_.apply(normal.as<T>());
    }

    /// The world box around `cells`, such as a volume's bounds: what BinnedObjects takes.
    [[nodiscard]] VOXWALK_TAGGED Box<T, 3> boundsInWorld(const Box3i& cells) const noexcept {
        Box<T, 3> bounds{Point::all(0), Point::all(0)};
        for (int corner = 0; corner < 8; ++corner) {
            const Vec3i at = Vec3i::from([&](int i) { return (corner >> i & 1) != 0 ? cells.max[i] : cells.min[i]; });
            const Point point = toWorld(at.as<T>());
            for (int i = 0; i < 3; ++i) {
                bounds.min[i] = corner == 0 ? point[i] : detail::lesser(bounds.min[i], point[i]);
                bounds.max[i] = corner == 0 ? point[i] : detail::greater(bounds.max[i], point[i]);
            }
        }
        return bounds;
    }

private:
    Rotation<T> rotation_;
    Grid<T, 3> scaling_;
    Point translation_;
};

using Rotation3f = Rotation<float>;     ///< A `float` rotation.
using Rotation3d = Rotation<double>;    ///< A `double` rotation.
using Placement3f = Placement<float>;   ///< A `float` placement.
using Placement3d = Placement<double>;  ///< A `double` placement.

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
template <Volume V, Line3 L, class Filter = AcceptAll>
[[nodiscard]] PlacedHit<ScalarOf<L>, VoxelOf<V>> traceCell(const V& volume, const Placement<ScalarOf<L>>& placement,
                                                           const L& line, Rules rules = {}, Filter filter = {}) {
    const L inCells = placement.toCells(line);
    const auto hit = traceCell(volume, inCells, rules, filter);
    if (!hit) return {};
    return {hit, placement.toWorld(hitPoint(inCells, hit)), placement.normalToWorld(hit.normal), hit.t};
}

}  // namespace voxwalk::inline VOXWALK_BUILD
