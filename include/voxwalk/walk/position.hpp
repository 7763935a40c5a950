// Where a line is on one axis at a given instant: an estimate, corrected by the exact predicate.
#pragma once

#include <cstdint>

#include "mirrored_line.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The floor of a coordinate, and whether the coordinate is that whole number.
struct Position {
    std::int32_t floor;
    bool isOnPlane;

    /// The cell, given whether a plane met at this very instant counts as crossed.
    [[nodiscard]] VOXWALK_INLINE std::int32_t cell(bool isPlaneCrossed) const noexcept {
        return floor - std::int32_t{isOnPlane && !isPlaneCrossed};
    }
};

/// Positions stop at this distance from zero, which is outside all bounds.
inline constexpr std::int32_t outermostCell = indexLimit + 2;

VOXWALK_INLINE double withinReach(double coordinate) noexcept {
    return clamped(coordinate, 0.5 - outermostCell, outermostCell + 0.5);
}

/// The position of a coordinate that is known exactly.
VOXWALK_INLINE Position positionOf(double coordinate, bool isInSafeRange) noexcept {
    if (!isInSafeRange && exponentOf(coordinate) < 0) [[unlikely]] {
        return {-std::int32_t{rankOf(coordinate) < 0}, rankOf(coordinate) == 0};
    }
    const double reached = withinReach(coordinate);
    const std::int64_t floor = floorOf(reached);
    return {static_cast<std::int32_t>(floor), static_cast<double>(floor) == reached};
}

/// Coordinates in fixed point have this many fraction bits: those of a float from 1 up.
inline constexpr int fractionBits = 23;

/// A coordinate in fixed point, rounded down.
struct FixedPoint {
    std::int64_t value;
    bool isExact;

    /// For a coordinate in the safe range and below 2^30, whose scaled value a double holds exactly.
    VOXWALK_INLINE explicit FixedPoint(double coordinate) noexcept {
        const double scaled = coordinate * (1 << fractionBits);
        const auto truncated = static_cast<std::int64_t>(scaled);
        value = truncated - std::int64_t{scaled < static_cast<double>(truncated)};
        isExact = bitsOf(scaled - static_cast<double>(truncated)) * 2 == 0;
    }

    [[nodiscard]] VOXWALK_INLINE Position position() const noexcept {
        const bool isWhole = value % (1 << fractionBits) == 0;
        return {static_cast<std::int32_t>(value >> fractionBits), isExact && isWhole};
    }
};

/// The floor of a coordinate at `t`, in the fast range. Makes `doubt` negative if that is too near a plane to tell.
template <int N>
VOXWALK_INLINE std::int32_t fastFloorAt(const MirroredLine<N>& line, int axis, double t, std::int64_t& doubt) noexcept {
    // Adding 1.5 * 2^32 leaves the coordinate in the low bits of the sum, in units of 2^-20, and rounds by up to 1/2.
    // Within reach, the product is below 2^32 and the coordinate below 2^31, so they round by up to 1/4 and 1/8. That
    // is under one unit, so the floor is right unless the sum is whole.
    constexpr std::uint64_t unit = 1 << 20;
    const double coordinate = withinReach(line.origin[axis] + t * line.speed(axis));
    const std::uint64_t bits = bitsOf(optBarrier(coordinate) + 0x1.8p32) - bitsOf(0x1.8p32);
    doubt |= static_cast<std::int64_t>(bits % unit) - 1;
    return static_cast<std::int32_t>(bits / unit);
}

/// Finds the last plane reached by `when`, in steps that double away from `guess` and then halve.
template <int N>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE Position searchPosition(MirroredLine<N> line, int axis, Instant when,
                                                             std::int64_t guess) noexcept {
    std::int64_t reached = -outermostCell;
    std::int64_t ahead = outermostCell + 1;
    std::int64_t plane = clamped(guess, reached + 1, ahead - 1);
    for (std::int64_t stride = 1; ahead - reached > 1; stride *= 2) {
        const int sign = line.order(line.crossing(axis, plane), when);
        if (sign == 0) return {static_cast<std::int32_t>(plane), true};
        (sign < 0 ? reached : ahead) = plane;
        const std::int64_t move = lesser(stride, (ahead - reached) / 2);
        plane = sign < 0 ? reached + move : ahead - move;
    }
    return {static_cast<std::int32_t>(reached), false};
}

/// The position of a moving axis at `when`, which is about `t`.
template <int N>
VOXWALK_INLINE Position positionNear(const MirroredLine<N>& line, int axis, const Instant& when, double t) noexcept {
    if (!line.isInSafeRange) [[unlikely]] {
        return searchPosition(line, axis, when, positionOf(line.origin[axis], false).floor);
    }
    // The travel has up to five roundings (three in t), the sum one, and the margin's subtraction or addition another.
    // So the true coordinate is within 7u (|origin| + |travel|) + O(u^2), where u = 2^-53. We take 16u.
    const double travel = t * line.speed(axis);
    const double estimate = optBarrier(line.origin[axis] + travel);
    const double margin = 0x1p-49 * (magnitudeOf(line.origin[axis]) + magnitudeOf(travel));
    const std::int64_t floor = floorOf(withinReach(estimate + margin));
    if (static_cast<double>(floor) < withinReach(estimate - margin)) return {static_cast<std::int32_t>(floor), false};
    return searchPosition(line, axis, when, floor);
}

/// The position of a moving axis at another one's crossing.
template <int N>
VOXWALK_INLINE Position positionAt(const MirroredLine<N>& line, int axis, const Instant& when) noexcept {
    const Instant safe = line.isInSafeRange ? when : instantAt(0);
    return positionNear(line, axis, when, optBarrier(safe.plane - safe.origin) / optBarrier(safe.head - safe.tail));
}

/// The position of any axis at the time `t`.
template <int N>
VOXWALK_INLINE Position positionAt(const MirroredLine<N>& line, int axis, const double& t) noexcept {
    if (magnitudeBits(t) == 0 || !line.moves(axis)) return positionOf(line.origin[axis], line.isInSafeRange);
    if (line.isUnlimited(t)) return {rankOf(t) < 0 ? -outermostCell : outermostCell, false};
    return positionNear(line, axis, instantAt(t), t);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
