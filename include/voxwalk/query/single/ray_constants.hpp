// What the descent needs of a line with ordinary numbers (see walk/fast_range.hpp). precompute.inl works it out.
#pragma once

#include "../../geometry/line.hpp"
#include "../../simd/per_axis.hpp"
#include "../../walk/mirrored_line.hpp"
#include "../interval.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The line, mirrored to run in the positive direction. Lengths are in unit cells.
struct RayConstants {
    // What the offset of a corner may be off by. With u = 2^-53: a corner is within 2^32 of the origin on each axis, so
    // the sum of two such distances is under 2^33, and off by 2u * 2^33. A weight is off by 2u for the directions and
    // 2u for their sum and quotient, and the product by u, which makes 5u * 2^33. The terms that are then added, with
    // their roundings, cost under 5u * 2^33. That is 12u * 2^33 in all, which is below 2^-16.
    static constexpr double margin = 0x1p-15;

    // How far `start` and `end` are moved out where they are not exact. In the index range the travel to either is
    // under 2^31, so its product and two sums are off by under 3u * 2^31 = 0.75 * 2^-20. So each is within 2 * slack of
    // the true point, which is within `margin`.
    static constexpr double slack = 0x1p-17;

    /// A start or an end is cut off here, far beyond every cell.
    static constexpr double farthest = 0x1p40;

    KeptPerAxis direction;  ///< Not mirrored, and nowhere zero.
    KeptPerAxis origin;
    KeptPerAxis start;  ///< No cell of the walk ends at or before this on any axis.
    KeptPerAxis end;    ///< Nor begins at or after this.

    KeptPerAxis weight;   ///< For each projection, a. The other weight is 1 - a.
    KeptPerAxis tieBias;  ///< For each projection, what is added to every offset.
};

/// A diagonal through the corners of the axes `i` and `j` ties at every step, and its offsets are whole halves. So a
/// small bias settles every tie as the default rule does, and changes nothing else. Any other line that moves on
/// either axis gets zero.
template <Line3 L>
VOXWALK_NOINLINE double tieBiasOfDiagonal(const L& line, int i, int j) noexcept {
    const auto mirrored = [&line](int axis, double& origin, double& direction) {
        const double from = onAxis(originOf(line), axis);
        const double head = onAxis(headOf(line), axis);
        direction = directionIn<L>(from, head);
        origin = optBarrier(from * signOf(direction));
        return RayLine<L> || isExactDifference(head, from, direction);
    };
    double origin[2];
    double direction[2];
    if (!mirrored(i, origin[0], direction[0]) || !mirrored(j, origin[1], direction[1])) return 0;
    const double apart = optBarrier(origin[0] - origin[1]);
    const bool ties = magnitudeOf(direction[0]) == magnitudeOf(direction[1]) && isWhole(apart) &&
                      isExactDifference(origin[0], origin[1], apart);
    // This much lets the crossing table leave out the other way round the corner.
    const bool isFirstSooner = goesBeforeHigherAxes(-int{direction[0] < 0}) != 0;
    return !ties ? 0 : isFirstSooner ? -0x1p-4 : 0x1p-4;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
