// Where a volume lies in the world.
#pragma once

#include <stdexcept>

#include "../support/failure.hpp"
#include "grid.hpp"
#include "rotation.hpp"
#include "unfused.hpp"

namespace voxwalk {

/// Where a volume lies in the world: its cells are scaled, then rotated about cell space's origin, then translated.
///
/// Conversions keep `t`. They are rounded in `T`, and queries are exact for the converted line.
template <class T>
class Placement {
public:
    using Scalar = T;         ///< `float` or `double`.
    using Point = Vec<T, 3>;  ///< A point or direction, in either space.

    /// Cell space is the world.
    constexpr Placement() = default;

    /// `scale` is the size of a cell on each of the volume's own axes, and mirrors those on which it is negative.
    /// Throws std::invalid_argument unless it is finite and not zero, and the translation finite.
    VOXWALK_PER_BUILD
    Placement(const Rotation<T>& rotation, const Point& scale, const Point& translation)
        : rotation_(rotation),
          scale_(scale),
          cellsPerUnit_(Grid<T, 3>({}, scale).directionToCells(Point::all(1))),
          translation_(translation) {
        if (!isValid(Ray<T, 3>{translation, {}})) {
            detail::fail(std::invalid_argument("voxwalk: a placement's translation must be finite"));
        }
    }

    /// The same scale on every axis.
    VOXWALK_PER_BUILD
    Placement(const Rotation<T>& rotation, T scale, const Point& translation)
        : Placement(rotation, Point::all(scale), translation) {}

    /// How it is turned.
    [[nodiscard]] VOXWALK_INLINE const Rotation<T>& rotation() const noexcept { return rotation_; }

    /// Its scale.
    [[nodiscard]] VOXWALK_INLINE const Point& cellSize() const noexcept { return scale_; }

    /// Where cell space's origin is in the world.
    [[nodiscard]] VOXWALK_INLINE const Point& translation() const noexcept { return translation_; }

    /// A world point in cell space.
    [[nodiscard]] VOXWALK_INLINE Point toCells(const Point& point) const noexcept {
        return directionToCells(detail::minus(point, translation_));
    }

    /// A world direction in cell space.
    [[nodiscard]] VOXWALK_INLINE Point directionToCells(const Point& direction) const noexcept {
        return detail::times(rotation_.undo(direction), cellsPerUnit_);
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
        return detail::plus(translation_, rotation_.apply(detail::times(point, scale_)));
    }

    /// The normal of a cell's face in the world, of length one. A zero normal stays zero.
    [[nodiscard]] VOXWALK_INLINE Point normalToWorld(const Vec3i& normal) const noexcept {
        return rotation_.apply(
            Point::from([&](int i) { return static_cast<T>(scale_[i] < 0 ? -normal[i] : normal[i]); }));
    }

    /// The world box around `cells`, such as a volume's bounds: what BinnedObjects takes.
    VOXWALK_PER_BUILD
    [[nodiscard]] Box<T, 3> boundsInWorld(const Box3i& cells) const noexcept {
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
    Point scale_ = Point::all(1);
    Point cellsPerUnit_ = Point::all(1);
    Point translation_;
};

using Placement3f = Placement<float>;   ///< A `float` placement.
using Placement3d = Placement<double>;  ///< A `double` placement.

}  // namespace voxwalk
