// The lines that nearly all callers cast. Their numbers need no special care, so they are set up far more quickly.
#pragma once

#include "../geometry/line.hpp"
#include "../support/floats.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Whether `value` is zero, or at least 2^-60 and below 2^Limit in magnitude.
template <int Limit, Real T>
VOXWALK_INLINE bool isInFastRange(const T& value) noexcept {
    const auto doubled = bitsOf(value) * 2;  // without its sign
    const auto least = bitsOf(powerOfTwo<T>(-60)) * 2;
    if (doubled - least < bitsOf(powerOfTwo<T>(Limit)) * 2 - least) [[likely]] {
        return true;
    }
    memoryOptBarrier();  // keeps this a branch
    return doubled == 0;
}

/// Whether `line` is valid, tame and more than a point, and has its origin and any end point inside the index range.
template <Line L>
VOXWALK_INLINE bool isInFastRange(const L& line) noexcept {
    using T = ScalarOf<L>;
    constexpr int headLimit = RayLine<L> ? 60 : 30;
    const auto isAxisInRange = [&](int i) VOXWALK_INLINE_LAMBDA {
        return isInFastRange<30>(originOf(line)[i]) && isInFastRange<headLimit>(headOf(line)[i]);
    };
    if (!(isAxisInRange(0) && isAxisInRange(1) && isAxisInRange(L::dimensions - 1))) return false;
    if constexpr (RayLine<L>) {
        const auto least = bitsOf(powerOfTwo<T>(-60));
        const auto moves =
            bitsOf(line.direction.x) | bitsOf(line.direction.y) | bitsOf(line.direction[L::dimensions - 1]);
        if (moves * 2 == 0 || bitsOf(line.tMax) - least > FloatFormat<T>::infinity - least) return false;
        return bitsOf(line.tMin) == 0 || (isInFastRange<60>(line.tMin) && rankOf(line.tMin) < rankOf(line.tMax));
    } else {
        return line.from != line.to;
    }
}

/// Says that a line is known to be plain.
struct FastRange {};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
