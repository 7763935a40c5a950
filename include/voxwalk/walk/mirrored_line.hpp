// A line turned to run in the positive direction on every axis.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "fast_range.hpp"
#include "instant.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A set of axes, with bit i for axis i.
using Axes = unsigned;

VOXWALK_INLINE constexpr Axes axisIf(int axis, bool condition) noexcept { return Axes{condition} << axis; }

#include "tie_order.inl"

/// Of tied axes, the one crossed first. `backward` are those that run backward.
VOXWALK_INLINE Axes firstOfTie(Axes tied, Axes backward) noexcept {
    const Axes early = tied & goesBeforeHigherAxes(backward);
    return 1U << (early != 0 ? lowestBit(early) : highestBit(tied));
}

/// The one crossed last, or none of none.
VOXWALK_INLINE Axes lastOfTie(Axes tied, Axes backward) noexcept { return tied == 0 ? 0 : firstOfTie(tied, ~backward); }

/// The outward normal of the face that is entered along one axis, or zero for none.
template <int N>
VOXWALK_INLINE Vec<std::int32_t, N> normalOf(Axes face, const Vec<std::int32_t, N>& flip) noexcept {
    Vec<std::int32_t, N> normal = flip;
    normal.x = -static_cast<std::int32_t>(face & 1) & (~flip.x | 1);
    normal.y = -static_cast<std::int32_t>(face >> 1 & 1) & (~flip.y | 1);
    if constexpr (N == 3) normal.z = -static_cast<std::int32_t>(face >> 2 & 1) & (~flip.z | 1);
    return normal;
}

/// A valid line in doubles, mirrored on each axis where it runs backward. There, cell c becomes ~c, which is c ^ flip.
template <int N>
struct MirroredLine {
    double origin[N];
    double head[N];
    double tail[N];
    double tMin = 0;
    double tMax = 1;
    Vec<std::int32_t, N> flip;
    Axes moving = 0;
    Axes backward = 0;
    bool isInSafeRange = true;
    bool isFast = false;
    bool isRay;

    template <Line L>
    VOXWALK_INLINE explicit MirroredLine(const L& line) noexcept : isRay(RayLine<L>) {
        tMin = widened(tMinOf(line));
        tMax = widened(tMaxOf(line));
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const std::int64_t from = RayLine<L> ? 0 : rankOf(originOf(line)[i]);
            const std::int64_t to = rankOf(headOf(line)[i]);
            flip[i] = -std::int32_t{to < from};
            moving |= axisIf(i, to != from);
            backward |= axisIf(i, to < from);
            origin[i] = mirrored(widened(originOf(line)[i]), flip[i]);
            head[i] = mirrored(widened(headOf(line)[i]), flip[i]);
            tail[i] = RayLine<L> ? 0 : origin[i];
            if constexpr (std::same_as<ScalarOf<L>, double>) {
                isInSafeRange = isInSafeRange && isWithinExponent<safeCoordinateExponent>(origin[i]) &&
                                isWithinExponent<safeCoordinateExponent>(head[i]);
            }
        }
        if constexpr (std::same_as<L, Ray<double, N>>) isInSafeRange = isInSafeRange && !isTiny(tMin) && !isTiny(tMax);
    }

    /// The same for a line in the fast range, with ordinary arithmetic.
    template <Line L>
    VOXWALK_INLINE MirroredLine(const L& line, FastRange) noexcept
        : tMin(tMinOf(line)), tMax(tMaxOf(line)), isFast(true), isRay(RayLine<L>) {
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const double from = originOf(line)[i];
            const double to = headOf(line)[i];
            // Adding zero turns -0 into 0.
            const double direction = optBarrier(optBarrier(RayLine<L> ? to : to - from) + optBarrier(0.0));
            const double sign = signOf(direction);
            flip[i] = static_cast<std::int32_t>(static_cast<std::int64_t>(bitsOf(direction)) >> 63);
            moving |= axisIf(i, bitsOf(direction) != 0);
            backward |= axisIf(i, true) & static_cast<Axes>(flip[i]);
            origin[i] = from * sign;
            head[i] = to * sign;
            tail[i] = RayLine<L> ? 0 : origin[i];
        }
    }

    [[nodiscard]] VOXWALK_INLINE bool moves(int axis) const noexcept { return hasBit(moving, axis); }

    /// The direction on `axis`, rounded. The line is in the safe range.
    [[nodiscard]] VOXWALK_INLINE double speed(int axis) const noexcept {
        return isRay ? head[axis] : optBarrier(head[axis] - tail[axis]);
    }

    /// When a moving axis reaches `plane`.
    [[nodiscard]] VOXWALK_INLINE Instant crossing(int axis, std::int64_t plane) const noexcept {
        return {static_cast<double>(plane), origin[axis], head[axis], tail[axis]};
    }

    /// Whether the time `t` is past every plane. A line in the safe range has left the index range long before 2^500.
    [[nodiscard]] VOXWALK_INLINE bool isUnlimited(const double& t) const noexcept {
        return exponentOf(t) >= (isInSafeRange ? safeTimeExponent : FloatFormat<double>::bias + 1);
    }

    /// The sign of a - b.
    [[nodiscard]] VOXWALK_INLINE int order(const Instant& a, const Instant& b) const noexcept {
        return compare(a, b, isInSafeRange);
    }

    /// Those of `axes`, which all move, that reach their `planes` first (`sense` 1) or last (`sense` -1).
    [[nodiscard]] VOXWALK_HOST_DEVICE Axes soonest(Axes axes, const Vec<std::int32_t, N>& planes,
                                                   int sense = 1) const noexcept {
        int best = lowestBit(axes);
        Axes tied = 1U << best;
        for (const int axis : SetBits(axes & ~tied)) {
            const int sign = sense * order(crossing(axis, planes[axis]), crossing(best, planes[best]));
            if (sign < 0) {
                best = axis;
                tied = 0;
            }
            tied |= axisIf(axis, sign <= 0);
        }
        return tied;
    }

private:
    VOXWALK_INLINE static double mirrored(double value, std::int32_t flip) noexcept {
        const std::uint64_t sign = static_cast<std::uint64_t>(std::int64_t{flip}) & FloatFormat<double>::sign;
        return __builtin_bit_cast(double, bitsOf(value) ^ sign);
    }

    VOXWALK_INLINE static bool isTiny(const double& t) noexcept {
        return exponentOf(t) < 0 && !isWithinExponent<safeTimeExponent>(t);
    }
};

/// Any valid line, mirrored in the quickest way that suits it.
template <Line L>
VOXWALK_HOST_DEVICE MirroredLine<L::dimensions> mirroredLine(const L& line) noexcept {
    using Mirrored = MirroredLine<L::dimensions>;
    return isInFastRange(line) ? Mirrored(line, FastRange{}) : Mirrored(line);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
