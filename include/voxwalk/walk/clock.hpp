// The times of a walk. Each is one division, so none drifts, and every query gives the same bits.
#pragma once

#include <cstdint>

#include "../support/double_pair.hpp"
#include "mirrored_line.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Adding zero turns -0 into 0, so that the greatest of several times does not depend on their order.
template <Real T>
VOXWALK_INLINE T narrowedTime(double t) noexcept {
    return static_cast<T>(t) + T{0};
}

/// A plane's time, as the contract defines it.
template <Real T>
VOXWALK_INLINE T planeTime(double plane, double origin, double direction) noexcept {
    return narrowedTime<T>((plane - origin) / direction);
}

/// When a valid line reaches planes and cells, which are mirrored.
template <Line L>
class Clock {
    static constexpr int N = L::dimensions;
    using T = ScalarOf<L>;

public:
    Clock() = default;

    VOXWALK_INLINE explicit Clock(const L& given) noexcept : Clock(given, MirroredLine<N>(given)) {}

    VOXWALK_INLINE Clock(const L& given, const MirroredLine<N>& line) noexcept {
        moving_ = line.moving;
        hiddenZero_ = optBarrier(0.0);
        tMin_ = tMinOf(given);
        tMax_ = moving_ == 0 ? tMin_ : tMaxOf(given);
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const int shift = line.isInSafeRange ? 0 : safeShift(line.origin[i], line.head[i], line.tail[i]);
            latest_[i] = line.moves(i) ? tMax_ : tMin_;
            scale_[i] = powerOfTwo<double>(shift);
            origin_[i] = shifted(line.origin[i], shift);
            direction_[i] = optBarrier(line.moves(i) ? shifted(line.head[i], shift) - shifted(line.tail[i], shift) : 1);
        }
    }

    [[nodiscard]] VOXWALK_INLINE T tMin() const noexcept { return tMin_; }
    [[nodiscard]] VOXWALK_INLINE T tMax() const noexcept { return tMax_; }

    /// When a moving axis reaches `plane`.
    [[nodiscard]] VOXWALK_INLINE T atPlane(std::int64_t axis, std::int32_t plane) const noexcept {
        return planeTime<T>(scaled(axis, plane), origin_[axis], direction_[axis]);
    }

    /// The time from one plane of a moving axis to the next.
    [[nodiscard]] VOXWALK_INLINE T perCell(int axis) const noexcept {
        return static_cast<T>(scale_[axis] / direction_[axis]);
    }

    /// The later of `t` and `other`, capped at tMax.
    [[nodiscard]] VOXWALK_INLINE T later(T t, T other) const noexcept { return greater(lesser(other, tMax_), t); }

    /// When the line has crossed all the near planes of `cell`. Rounding is monotonic, so earlier planes are no later.
    ///
    /// To GCC, the greater of two scalars is a branch, but that of two pairs is not. So it can put all of this off
    /// until the caller reads the time, which most do only at a hit.
    [[nodiscard]] VOXWALK_INLINE T enter(const CellOf<L>& cell) const noexcept {
        const auto timesOn = [&](int i, int j) VOXWALK_INLINE_LAMBDA {
            const auto both = [i, j](const double* perAxis)
                                  VOXWALK_INLINE_LAMBDA { return DoublePair{perAxis[i], perAxis[j]}; };
            const DoublePair planes{scaled(i, cell[i]), scaled(j, cell[j])};
            // A divisor that seems to vary keeps -ffast-math from multiplying by its reciprocal, after which one cell's
            // tExit would not be the next one's tEnter.
            const DoublePair divisors = both(direction_) + planes * DoublePair{hiddenZero_, hiddenZero_};
            return lesser((planes - both(origin_)) / divisors, both(latest_));
        };
        DoublePair times = greater(timesOn(0, 1), DoublePair{tMin_, tMin_});
        if constexpr (N == 3) times = greater(times, timesOn(2, 2));
        return narrowedTime<T>(greater(times, DoublePair{times[1], times[0]})[0]);
    }

    /// When the line reaches the first of the far planes of `cell`, capped at tMax.
    [[nodiscard]] VOXWALK_INLINE T leave(const CellOf<L>& cell) const noexcept {
        T t = tMax_;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            if (hasBit(moving_, i)) t = lesser(atPlane(i, cell[i] + 1), t);
        }
        return t;
    }

private:
    [[nodiscard]] VOXWALK_INLINE double scaled(std::int64_t axis, std::int32_t plane) const noexcept {
        return std::same_as<T, double> ? plane * scale_[axis] : plane;
    }

    /// A power of two by which to scale one axis, so that its differences neither overflow nor are denormal. The origin
    /// overflows under it only where every time on that axis does.
    VOXWALK_INLINE static int safeShift(double origin, double head, double tail) noexcept {
        const int direction = greater(exponentOf(head), exponentOf(tail));
        if (direction < -700 || greater(direction, exponentOf(origin)) < 700) return 200;
        return direction >= FloatFormat<double>::bias - 1 ? -1 : 0;
    }

    /// value * 2^shift, also where flush-to-zero would lose a denormal value.
    VOXWALK_INLINE static double shifted(double value, int shift) noexcept {
        if (shift == 0) return value;
        if (shift > 0 && exponentOf(value) == -FloatFormat<double>::bias) {
            return static_cast<double>(rankOf(value)) * powerOfTwo<double>(shift - 1074);
        }
        return optBarrier(value * powerOfTwo<double>(shift));
    }

    double origin_[N] = {};
    double direction_[N] = {};
    double scale_[N] = {};
    double latest_[N] = {};  // tMax, or tMin on an axis that does not move
    double hiddenZero_ = 0;
    T tMin_ = 0;
    T tMax_ = 1;
    Axes moving_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
