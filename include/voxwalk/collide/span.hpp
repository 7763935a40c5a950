// Rounding a moved box, one axis at a time, so that it keeps its size and enters no cell that the exact box is not in.
#pragma once

#include <cstdint>

#include "../geometry/box.hpp"
#include "../support/floats.hpp"
#include "../support/integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A box's two faces on one axis.
struct Span {
    double back;
    double front;
};

/// `span`, mirrored if `flip` is -1. It works on bits, as the sign of a motion is too random to branch on.
VOXWALK_ALWAYS_INLINE Span flipped(const Span& span, std::int64_t flip) noexcept {
    const std::uint64_t swapAndNegate =
        (bitsOf(span.back) ^ bitsOf(span.front) ^ FloatFormat<double>::sign) & std::uint64_t(flip);
    return {__builtin_bit_cast(double, bitsOf(span.back) ^ swapAndNegate),
            __builtin_bit_cast(double, bitsOf(span.front) ^ swapAndNegate)};
}

/// `span` with each face rounded to T, and inward of the planes `low` and `high` if those are in the index range.
template <Real T>
Span roundedInward(const Span& span, std::int32_t low, std::int32_t high) noexcept {
    const auto notPast = [](double face, std::int32_t plane) -> double {
        const auto largest = static_cast<double>(withRank<T>(rankOf(infinity<T>) - 1));
        const double limit = plane > indexLimit ? largest : plane;
        const auto rounded = static_cast<T>(clamped(face, -largest, limit));
        return rounded > limit ? withRank<T>(rankOf(rounded) - 1) : rounded;
    };
    return {-notPast(-span.back, -low), notPast(span.front, high)};
}

/// Counts in the spacing of T at the distance of `low` and `high`, every multiple of which between them is a T. The
/// width is rounded down to it, and is then a multiple of every finer spacing too. So it changes again only at a new
/// greatest distance, and in all by less than one spacing there.
template <Real T>
VOXWALK_NOINLINE Span roundedRigidly(Span wanted, double width, std::int32_t low, std::int32_t high) noexcept {
    const int exponent = highestBit(static_cast<std::uint32_t>(greater(~low, high - 1) | 1));
    const int bits = FloatFormat<T>::fractionBits - exponent;
    const bool holdsEveryPlane = bits >= 0 && -indexLimit <= low && high <= indexLimit;
    if (!holdsEveryPlane) return roundedInward<T>(wanted, low, high);

    const auto perCell = powerOfTwo<double>(bits);
    const auto spacing = powerOfTwo<double>(-bits);
    const std::int64_t steps = greater(static_cast<std::int64_t>(width * perCell), std::int64_t{1});
    const double front = clamped<double>(wanted.front, low, high) * perCell;
    const auto whole = static_cast<std::int64_t>(front);
    const std::int64_t nearest = whole + static_cast<std::int64_t>(2 * (front - static_cast<double>(whole)));
    const std::int64_t at = greater(nearest, (std::int64_t{low} << bits) + steps);
    return {static_cast<double>(at - steps) * spacing, static_cast<double>(at) * spacing};
}

/// Two values of T near `wanted`, which are `width` apart and between the planes `low` and `high`.
///
/// Rounding each face by itself nearly always gives that. Were it trusted, the width would wander, until the box no
/// longer fitted a gap of its own size.
template <Real T>
VOXWALK_ALWAYS_INLINE Span roundedSpan(const Span& wanted, double width, std::int32_t low, std::int32_t high) noexcept {
    const double back = optBarrier(static_cast<T>(wanted.back));
    const double front = optBarrier(static_cast<T>(wanted.front));
    if (low <= back && front <= high && optBarrier(front) - back == width) [[likely]] {
        return {back, front};
    }
    return roundedRigidly<T>(wanted, width, low, high);
}

/// Puts the faces of `box` on one axis near `low` and `high`. The one further from zero is taken as it is, and the
/// other follows at the box's width. That difference is exact once the width is a multiple of their spacing, so it does
/// not drift.
template <Real T>
VOXWALK_ALWAYS_INLINE void moveRigidly(Box<T, 3>& box, int axis, T low, T high) noexcept {
    const T width = optBarrier(box.max[axis] - box.min[axis]);
    const bool isHighFurther = high > -low;
    box.min[axis] = isHighFurther ? high - width : low;
    box.max[axis] = isHighFurther ? high : low + width;
}

/// Adds `motion` to a `box` in the fast range, if that keeps its size. Rounding is monotonic, so it crosses no plane.
template <Real T>
VOXWALK_ALWAYS_INLINE bool movesRigidly(Box<T, 3>& box, const Vec<T, 3>& motion) noexcept {
    Box<T, 3> moved;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        moved.min[i] = optBarrier(box.min[i] + motion[i]);
        moved.max[i] = optBarrier(box.max[i] + motion[i]);
        if (optBarrier(double{moved.max[i]} - moved.min[i]) != optBarrier(double{box.max[i]} - box.min[i]))
            return false;
    }
    box = moved;
    return true;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
