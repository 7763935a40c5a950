// What a query returns.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "../support/floats.hpp"
#include "../support/integers.hpp"

namespace voxwalk {

/// The first occupied cell on a line. It is false for a miss, as the default one is.
template <class T, class V>
struct Hit {
    /// The x of a miss's cell, which is outside the index range.
    static constexpr std::int32_t missed = INT32_MIN;

    Vec3i cell{missed, 0, 0};  ///< The cell.
    Vec3i normal;              ///< The outward normal of the face entered: `cell + normal` is where a block is placed.
    T t = 0;                   ///< When the line enters the cell.
    V voxel{};                 ///< What the cell holds.

    /// Whether anything was hit.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return cell.x != missed; }

    /// Whether the line starts inside the cell that it hit, and so crossed no face.
    [[nodiscard]] VOXWALK_INLINE constexpr bool startedInside() const noexcept {
        return cell.x != missed && normal == Vec3i{};
    }

    /// Compares every field. All misses are equal.
    VOXWALK_INLINE friend constexpr bool operator==(const Hit& a, const Hit& b) {
        return a.cell == b.cell && a.normal == b.normal && a.t == b.t && a.voxel == b.voxel;
    }
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// What to add to a plane, or take from it, to move by one ulp and at least 2^-24. With u the unit roundoff, the gap
/// from a number to its neighbour is from u to 2u of its size. So this is over half of the gap, and under one and a
/// half.
template <Real T>
VOXWALK_INLINE T stepOffPlane(T plane) noexcept {
    constexpr T roundoff = powerOfTwo<T>(-1 - FloatFormat<T>::fractionBits);
    return greater<T>(optBarrier(magnitudeOf(plane) * (roundoff * (1 + 2 * roundoff))), 0x1p-24F);
}

/// `coordinate`, put on the side of `cell` that `normal` points to, or else strictly inside it. It has no branch, as
/// the face that a ray hits cannot be foreseen.
template <Real T>
VOXWALK_INLINE T ontoFace(T coordinate, std::int32_t cell, std::int32_t normal) noexcept {
    const auto low = static_cast<T>(cell + ((normal + 1) >> 1));
    const auto high = static_cast<T>(cell + 1 + (normal >> 1));
    const auto inward = static_cast<T>(~normal & 1);
    return clamped(coordinate, low + optBarrier(inward * stepOffPlane(low)),
                   high - optBarrier(inward * stepOffPlane(high)));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Where `line` meets the face of `hit`, which is not a miss: exactly on the face's plane, and strictly inside it.
///
/// An open ray from there that leaves the face starts in the cell across it, so shadow rays need no bias (for `float`,
/// within 2^22 of the origin). For a hit that started inside, it is the line's start, strictly inside the cell.
template <Line3 L, class V>
[[nodiscard]] VOXWALK_INLINE PointOf<L> hitPoint(const L& line, const Hit<ScalarOf<L>, V>& hit) noexcept {
    using T = ScalarOf<L>;
    return PointOf<L>::from([&](int i) {
        const T origin = detail::originOf(line)[i];
        const T head = detail::headOf(line)[i];
        // A zero direction goes with any time, even an infinite one. Halves keep a segment's length finite.
        const T t = detail::rankOf(head) == 0 && RayLine<L> ? T{0} : hit.t;
        const T travel = RayLine<L> ? t * head : 2 * detail::optBarrier(t * (head / 2 - origin / 2));
        return detail::ontoFace(origin + detail::optBarrier(travel), hit.cell[i], hit.normal[i]);
    });
}

}  // namespace voxwalk::inline VOXWALK_BUILD
