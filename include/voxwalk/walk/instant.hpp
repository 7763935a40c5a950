// The one exact predicate: which of two instants on a line comes first.
#pragma once

#include "../support/floats.hpp"
#include "exact_sum.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The real number (plane - origin) / (head - tail), where head > tail. A ray's tail is zero.
struct Instant {
    double plane;
    double origin;
    double head;
    double tail;
};

VOXWALK_INLINE Instant instantAt(double t) noexcept { return {t, 0, 1, 0}; }

/// Whether `value` is zero, or between 2^-Limit and 2^Limit.
template <int Limit>
VOXWALK_INLINE bool isWithinExponent(const double& value) noexcept {
    return magnitudeBits(value) == 0 || static_cast<unsigned>(exponentOf(value) + Limit) < 2 * Limit;
}

// The safe range. A difference of coordinates in it is zero or above 2^-253, so no product of such a difference with
// another, or with a time, can overflow or underflow.
inline constexpr int safeCoordinateExponent = 200;
inline constexpr int safeTimeExponent = 500;

VOXWALK_INLINE int orderOf(double a, double b) noexcept { return int{a > b} - int{a < b}; }

/// Whether `difference`, the rounded a - b, is exact. Taking it back from the larger of the two never rounds.
VOXWALK_INLINE bool isExactDifference(double a, double b, double difference) noexcept {
    return optBarrier(a - difference) == b && optBarrier(difference + b) == a;
}

/// Whether `value` has at most 26 significant bits, so that the product of two such numbers is exact.
VOXWALK_INLINE bool isShort(double value) noexcept { return bitsOf(value) % bitAt(27) == 0; }

VOXWALK_HOST_DEVICE VOXWALK_NOINLINE inline int compareInIntegers(Instant a, Instant b) noexcept {
    ExactSum sum;
    sum.add(a.plane, b.head);
    sum.subtract(a.plane, b.tail);
    sum.subtract(a.origin, b.head);
    sum.add(a.origin, b.tail);
    sum.subtract(b.plane, a.head);
    sum.add(b.plane, a.tail);
    sum.add(b.origin, a.head);
    sum.subtract(b.origin, a.tail);
    return sum.sign();
}

/// The sign of a - b for instants in the safe range that floating point could not tell apart.
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE inline int compareNearTie(Instant a, Instant b) noexcept {
    const double aDistance = optBarrier(a.plane - a.origin);
    const double bDistance = optBarrier(b.plane - b.origin);
    const double aSpeed = optBarrier(a.head - a.tail);
    const double bSpeed = optBarrier(b.head - b.tail);
    // Lines between cell centres and along diagonals tie all the time, and their numbers are short or alike.
    if (isExactDifference(a.plane, a.origin, aDistance) && isExactDifference(b.plane, b.origin, bDistance) &&
        isExactDifference(a.head, a.tail, aSpeed) && isExactDifference(b.head, b.tail, bSpeed)) {
        if (aSpeed == bSpeed) return orderOf(aDistance, bDistance);
        if (isShort(aDistance) && isShort(bDistance) && isShort(aSpeed) && isShort(bSpeed)) {
            return orderOf(aDistance * bSpeed, bDistance * aSpeed);
        }
    }
    return compareInIntegers(a, b);
}

/// The sign of a - b. `areInSafeRange` allows the shortcuts in floating point, which settle all but near ties of long
/// numbers.
VOXWALK_INLINE int compare(const Instant& a, const Instant& b, bool areInSafeRange) noexcept {
    if (!areInSafeRange) return compareInIntegers(a, b);
    const double left = optBarrier(optBarrier(a.plane - a.origin) * optBarrier(b.head - b.tail));
    const double right = optBarrier(optBarrier(b.plane - b.origin) * optBarrier(a.head - a.tail));

    // Each side has three roundings, so it is within 3u + O(u^2) of its true value, where u = 2^-53. A gap of 8u of
    // their sum covers that, and the two roundings of this test. Both sides are zero only if they truly are.
    if (magnitudeOf(left - right) >= 0x1p-50 * (magnitudeOf(left) + magnitudeOf(right))) return orderOf(left, right);
    return compareNearTie(a, b);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
