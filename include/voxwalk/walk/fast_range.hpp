// The two ranges of numbers that allow short cuts. Outside them, every answer comes from integer arithmetic.
//
//     fast range    zero, or from 2^-60 up to 2^30 for a point and 2^60 for a direction. Nearly all lines are in it.
//                   Their cells fit 32 bits and no number is denormal, so they are set up with ordinary arithmetic.
//     safe range    zero, or within 2^+-200 for a coordinate and 2^+-500 for a time. No product of two differences then
//                   overflows or underflows, so floating-point error bounds hold. It has the fast range and all floats.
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

/// Whether `line` is in the fast range, and is more than a point.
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

/// Says that a line is known to be in the fast range.
struct FastRange {};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
