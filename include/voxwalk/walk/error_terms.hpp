// Which axis a line crosses next, in integers that never drift.
//
// Amanatides and Woo keep tMax, each axis's next crossing time, and step along the axis with the least. We keep the
// difference of each pair of those, multiplied by both directions. That is the error term of Bresenham's line:
//
//     term(i, j) = (plane_i - origin_i) * direction_j - (plane_j - origin_j) * direction_i
//
// Axis i comes before axis j if it is negative. A step along i adds direction_j, and one along j takes direction_i
// away, so it never passes the larger of the two.
#pragma once

#include <cstdint>

#include "mirrored_line.hpp"
#include "position.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// All ones for each axis that is stepped along, and zero for the others. Steps add with these, and never branch.
template <int N>
using StepMask = Vec<std::int64_t, N>;

template <int N>
VOXWALK_INLINE StepMask<N> stepMaskOf(Axes axes) noexcept {
    return StepMask<N>::from([axes](int i) { return -std::int64_t{hasBit(axes, i)}; });
}

template <int N>
VOXWALK_INLINE Axes axesOf(const StepMask<N>& mask) noexcept {
    std::int64_t axes = (mask.x & 1) | (mask.y & 2);
    if constexpr (N == 3) axes |= mask.z & 4;
    return static_cast<Axes>(axes);
}

template <int N>
class ErrorTerms {
public:
    ErrorTerms() = default;

    /// For a line that is in `cell`. With `breaksTies`, exact error terms never tie: they give faceConnected's order.
    VOXWALK_INLINE ErrorTerms(const MirroredLine<N>& line, const Vec<std::int32_t, N>& cell, bool breaksTies) noexcept {
        if (line.isFast || (line.isInSafeRange && line.moving != 0)) {
            // Scales the largest direction to between 2^60 and 2^61.
            double direction[N];
            double largest = 0;
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) {
                direction[i] = line.speed(i);
                largest = greater(largest, direction[i]);
            }
            const auto scale = powerOfTwo<double>(scaleBits - 1 - exponentOf(largest));
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) direction[i] *= scale;
            if (!setExactly(line, cell, direction, breaksTies)) setRoughly(line, cell, direction);
        }
        needsCare_ = guard_ != 0 || !breaksTies;
        if (needsCare_ && line.moving != (1U << N) - 1) holdBack(line.moving);
    }

    /// The axis that comes first. It can be wrong only where mayTie is true.
    [[nodiscard]] VOXWALK_INLINE StepMask<N> first() const noexcept {
        if constexpr (N == 2) {
            return {term_[0] >> 63, ~(term_[0] >> 63)};
        } else {
            const std::int64_t x = (term_[0] & term_[1]) >> 63;
            const std::int64_t notZ = (term_[1] | term_[2]) >> 63;
            return {x, notZ - x, ~notZ};
        }
    }

    /// Whether some error term is too small to trust, or is a tie that the caller wants to know of.
    [[nodiscard]] VOXWALK_INLINE bool mayTie() const noexcept { return needsCare_ && isNearTie(); }

    /// The same, for error terms that are not decisive.
    [[nodiscard]] VOXWALK_INLINE bool isNearTie() const noexcept {
        const auto isSmall = [this](int pair) {
            return static_cast<std::uint64_t>(term_[pair] + guard_) <= static_cast<std::uint64_t>(2 * guard_);
        };
        return isSmall(0) || isSmall(pairCount / 2) || isSmall(pairCount - 1);
    }

    /// The axes that are not clearly behind another. If isExact, these are the ones tied for first.
    [[nodiscard]] VOXWALK_INLINE Axes contenders() const noexcept {
        Axes behind = 0;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            behind |= axisIf(lowerAxis(pair), term_[pair] > guard_) | axisIf(upperAxis(pair), term_[pair] < -guard_);
        }
        return ~behind % (1U << N);
    }

    [[nodiscard]] VOXWALK_INLINE bool isExact() const noexcept { return guard_ == 0; }

    /// Whether first() is always right.
    [[nodiscard]] VOXWALK_INLINE bool isDecisive() const noexcept { return !needsCare_; }

    [[nodiscard]] VOXWALK_INLINE Vec<std::int64_t, N> directions() const noexcept {
        return Vec<std::int64_t, N>::from([this](int i) { return direction_[i]; });
    }

    /// The error term of any two axes: negative if `i` comes before `j`.
    [[nodiscard]] VOXWALK_INLINE std::int64_t of(int i, int j) const noexcept {
        return term_[i + j - 1] ^ -std::int64_t{i > j};
    }

    /// How many steps surely come before the first that would take one of the `moving` axes past its `room`. It is only
    /// a few short of them all.
    ///
    /// Once the axis i has used up its room, the term against j is term + room_i direction_j - k direction_i after k
    /// steps of j. While that is above the guard, j goes first. The products and sums here have under eight roundings
    /// of 2^-53.
    [[nodiscard]] VOXWALK_HOST_DEVICE VOXWALK_NOINLINE VOXWALK_PURE static std::int64_t stepsWithin(
        ErrorTerms errors, Axes moving, Vec<std::int64_t, N> room) noexcept {
        double fewest = 0x1p32;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            if (!hasBit(moving, i)) continue;
            const auto own = static_cast<double>(room[i]);
            double others = 0;
            VOXWALK_UNROLL
            for (int j = 0; j < N; ++j) {
                if (j == i) continue;
                const double gained = own * static_cast<double>(errors.direction_[j]) * (1 - 0x1p-48);
                others += greater(gained + static_cast<double>(errors.of(i, j) - errors.guard_) - 0x1p14, 0.0);
            }
            // Each of the others may round down by one step.
            fewest =
                lesser(fewest, own + greater(others / static_cast<double>(errors.direction_[i] + 1) - (N - 1), 0.0));
        }
        return static_cast<std::int64_t>(fewest);
    }

    /// Takes many steps at once. The products may wrap, as the result is small.
    VOXWALK_INLINE void jump(const Vec<std::uint64_t, N>& steps) noexcept {
        const auto speed = [this](int i) { return static_cast<std::uint64_t>(direction_[i]); };
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            term_[pair] += static_cast<std::int64_t>(steps[i] * speed(j) - steps[j] * speed(i));
        }
    }

    /// The same as step(first()), which it returns. Since just one axis steps, the last mask follows from the others.
    VOXWALK_INLINE StepMask<N> stepFirst() noexcept {
        const StepMask<N> mask = first();
        if constexpr (N == 2) {
            term_[0] = optBarrier(term_[0] - direction_[0]) + (mask.x & (direction_[0] + direction_[1]));
        } else {
            const std::int64_t notZ = ~mask.z;
            const std::int64_t xUnlessZ = notZ & direction_[0];
            const std::int64_t zIfX = mask.x & direction_[2];
            term_[0] += (mask.x & (direction_[0] + direction_[1])) - xUnlessZ;
            term_[1] = optBarrier(term_[1] - direction_[0]) + zIfX + xUnlessZ;
            term_[2] = optBarrier(term_[2] - direction_[1]) - zIfX + (notZ & (direction_[1] + direction_[2]));
        }
        return mask;
    }

    VOXWALK_INLINE void step(const StepMask<N>& mask) noexcept {
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            term_[pair] = optBarrier(term_[pair] + (mask[i] & direction_[j])) - (mask[j] & direction_[i]);
        }
    }

private:
    // The pairs are xy, xz and yz.
    static constexpr int pairCount = N * (N - 1) / 2;
    VOXWALK_INLINE static constexpr int lowerAxis(int pair) noexcept { return pair / 2; }
    VOXWALK_INLINE static constexpr int upperAxis(int pair) noexcept { return pair == 0 ? 1 : 2; }

    static constexpr int scaleBits = 61;

    /// Works where origins have 23 fraction bits and directions span 38, as nearly all floats do. The products may
    /// wrap, but the error term is below 2^61, and so comes out right.
    VOXWALK_INLINE bool setExactly(const MirroredLine<N>& line, const Vec<std::int32_t, N>& cell,
                                   const double (&direction)[N], bool breaksTies) noexcept {
        const auto isFar = [&](int i) { return exponentOf(line.origin[i]) >= 30; };
        if (!line.isFast && (isFar(0) || isFar(1) || isFar(N - 1))) return false;
        bool isExact = true;
        double lost = 0;
        std::uint64_t distance[N];
        std::uint64_t speed[N];
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const auto plane = static_cast<std::uint64_t>(std::int64_t{cell[i]} + 1) << fractionBits;
            const FixedPoint origin(line.origin[i]);
            const double scaled = direction[i] * (1.0 / (1 << fractionBits));
            const auto whole = static_cast<std::int64_t>(scaled);
            distance[i] = plane - static_cast<std::uint64_t>(origin.value);
            speed[i] = static_cast<std::uint64_t>(whole);
            direction_[i] = whole << fractionBits;
            lost += optBarrier(scaled - static_cast<double>(whole));
            isExact &= origin.isExact && (line.isRay || isExactDifference(line.head[i], line.tail[i], line.speed(i)));
        }
        if (!isExact || lost > 0) return false;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            const std::int64_t bias = breaksTies ? goesBeforeHigherAxes(line.flip[i]) : 0;
            term_[pair] = static_cast<std::int64_t>(distance[i] * speed[j] - distance[j] * speed[i]) + bias;
        }
        guard_ = 0;
        return true;
    }

    VOXWALK_INLINE void setRoughly(const MirroredLine<N>& line, const Vec<std::int32_t, N>& cell,
                                   const double (&direction)[N]) noexcept {
        double distance[N];
        double farthest = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            distance[i] = optBarrier(optBarrier(cell[i] + 1.0) - line.origin[i]);
            farthest = greater(farthest, magnitudeOf(distance[i]));
        }
        // An error term starts as two products, each below farthest * 2^61 and with four roundings of 2^-53 (its
        // factors, itself and the subtraction): an error below farthest * 2^11 + 1. Each of at most 2^32 steps then
        // adds a direction that is off by under 2^8 + 1. The guard is twice the sum, rounded up.
        const double guard = farthest * 0x1p12 + 0x1p42;
        const bool isUseful = guard < 0x1p60;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) direction_[i] = isUseful ? static_cast<std::int64_t>(direction[i]) : 0;
        if (!isUseful) return;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            term_[pair] = static_cast<std::int64_t>(distance[i] * direction[j] - distance[j] * direction[i]);
        }
        guard_ = static_cast<std::int64_t>(guard);
    }

    /// Puts each axis that does not move behind the others for good. Its direction is zero, so it stays there.
    VOXWALK_INLINE void holdBack(Axes moving) noexcept {
        constexpr std::int64_t decisive = std::int64_t{1} << 62;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            if (!hasBit(moving, upperAxis(pair))) term_[pair] = -decisive;
            if (!hasBit(moving, lowerAxis(pair))) term_[pair] = decisive;
        }
    }

    // As they start, these know nothing: every step is in doubt, and goes to the predicate.
    std::int64_t term_[pairCount] = {};
    std::int64_t direction_[N] = {};
    std::int64_t guard_ = 1;  // no error term is off by more
    bool needsCare_ = true;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
