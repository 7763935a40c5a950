// Rays and segments: the two kinds of line that every query takes.
#pragma once

#include <cstdint>

#include "../support/floats.hpp"
#include "box.hpp"
#include "vec.hpp"

namespace voxwalk {

/// The points `origin + t * direction`, for `t` from `tMin` to `tMax`.
template <class T, int N>
struct Ray {
    using Scalar = T;                     ///< `float` or `double`.
    static constexpr int dimensions = N;  ///< 2 or 3.

    Vec<T, N> origin;              ///< The point at `t = 0`.
    Vec<T, N> direction;           ///< Of any length; `t` is in its units.
    T tMin = 0;                    ///< Where the ray starts. May be minus infinity.
    T tMax = detail::infinity<T>;  ///< Where it ends.
};

/// The points from `from`, at `t = 0`, to `to`, at `t = 1`. Its direction is their exact difference.
template <class T, int N>
struct Segment {
    using Scalar = T;                     ///< `float` or `double`.
    static constexpr int dimensions = N;  ///< 2 or 3.

    Vec<T, N> from;  ///< Where the segment starts.
    Vec<T, N> to;    ///< Where it ends.
};

using Ray2f = Ray<float, 2>;           ///< A `float` ray in 2D.
using Ray3f = Ray<float, 3>;           ///< A `float` ray in 3D.
using Ray2d = Ray<double, 2>;          ///< A `double` ray in 2D.
using Ray3d = Ray<double, 3>;          ///< A `double` ray in 3D.
using Segment2f = Segment<float, 2>;   ///< A `float` segment in 2D.
using Segment3f = Segment<float, 3>;   ///< A `float` segment in 3D.
using Segment2d = Segment<double, 2>;  ///< A `double` segment in 2D.
using Segment3d = Segment<double, 3>;  ///< A `double` segment in 3D.

/// Any Ray.
template <class L>
concept RayLine = std::same_as<L, Ray<typename L::Scalar, L::dimensions>>;

/// Any Segment.
template <class L>
concept SegmentLine = std::same_as<L, Segment<typename L::Scalar, L::dimensions>>;

/// A Ray or a Segment of `float` or `double`.
template <class L>
concept Line = (RayLine<L> || SegmentLine<L>) && detail::Real<typename L::Scalar>;

/// A Line in three dimensions.
template <class L>
concept Line3 = Line<L> && L::dimensions == 3;

/// The type of a line's coordinates and times.
template <Line L>
using ScalarOf = L::Scalar;

/// The type of a line's points.
template <Line L>
using PointOf = Vec<ScalarOf<L>, L::dimensions>;

/// The type of the cells that a line crosses.
template <Line L>
using CellOf = Vec<std::int32_t, L::dimensions>;

/// The type of a line's bounds.
template <Line L>
using BoxOf = Box<std::int32_t, L::dimensions>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Line L>
VOXWALK_INLINE constexpr const PointOf<L>& originOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.origin;
    } else {
        return line.from;
    }
}

/// A ray's direction, or a segment's far end.
template <Line L>
VOXWALK_INLINE constexpr const PointOf<L>& headOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.direction;
    } else {
        return line.to;
    }
}

template <Line L>
VOXWALK_INLINE constexpr ScalarOf<L> tMinOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.tMin;
    } else {
        return 0;
    }
}

template <Line L>
VOXWALK_INLINE constexpr ScalarOf<L> tMaxOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.tMax;
    } else {
        return 1;
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// False if `line` has a NaN anywhere, or an infinite origin, direction or end point. It then crosses no cell.
template <Line L>
[[nodiscard]] VOXWALK_INLINE constexpr bool isValid(const L& line) noexcept {
    bool valid = true;
    VOXWALK_UNROLL
    for (int i = 0; i < L::dimensions; ++i) {
        valid = valid && detail::isFinite(detail::originOf(line)[i]) && detail::isFinite(detail::headOf(line)[i]);
    }
    if constexpr (RayLine<L>) valid = valid && !detail::isNan(line.tMin) && !detail::isNan(line.tMax);
    return valid;
}

}  // namespace voxwalk::inline VOXWALK_BUILD
