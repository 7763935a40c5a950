// Arithmetic that rounds after every operation, so that results do not depend on the compiler, its flags or the device.
#pragma once

#include <cmath>
#include <numbers>

#include "../support/floats.hpp"
#include "vec.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Real T>
VOXWALK_INLINE T plus(T a, T b) noexcept {
    return optBarrier(a + b);
}

template <Real T>
VOXWALK_INLINE T times(T a, T b) noexcept {
    return optBarrier(a * b);
}

template <Real T>
VOXWALK_INLINE T over(T a, T b) noexcept {
    return optBarrier(a / optBarrier(b));
}

/// IEEE 754 rounds a square root correctly, unlike a sine or a power.
template <Real T>
VOXWALK_INLINE T squareRoot(T value) noexcept {
    return optBarrier(std::sqrt(value));
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> plus(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    return {plus(a.x, b.x), plus(a.y, b.y), plus(a.z, b.z)};
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> minus(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    return {optBarrier(a.x - b.x), optBarrier(a.y - b.y), optBarrier(a.z - b.z)};
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> times(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    return {times(a.x, b.x), times(a.y, b.y), times(a.z, b.z)};
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> times(const Vec<T, 3>& a, T scale) noexcept {
    return times(a, Vec<T, 3>::all(scale));
}

template <Real T, int N>
VOXWALK_INLINE T unfusedDot(const Vec<T, N>& a, const Vec<T, N>& b) noexcept {
    const T sum = plus(times(a.x, b.x), times(a.y, b.y));
    return N == 3 ? plus(sum, times(a[N - 1], b[N - 1])) : sum;
}

VOXWALK_INLINE Vec3d unfusedCross(const Vec3d& a, const Vec3d& b) noexcept {
    return minus(times(Vec3d{a.y, a.z, a.x}, Vec3d{b.z, b.x, b.y}), times(Vec3d{a.z, a.x, a.y}, Vec3d{b.y, b.z, b.x}));
}

inline Vec3d sizes(const Vec3d& v) noexcept { return {std::fabs(v.x), std::fabs(v.y), std::fabs(v.z)}; }

/// The cosine and the sine of a finite angle, as x and y. Maths libraries differ in the last bit of theirs.
inline Vec2d pointOnCircle(double radians) noexcept {
    // The remainder is exact, so the only error here is that of pi, which is less than the angle's own rounding.
    int quarterTurns = 0;
    const double rest = std::remquo(radians, std::numbers::pi / 2, &quarterTurns);

    // Taylor's series in Horner's form. For |rest| <= pi / 4, the first terms left out are below 2^-68.
    const double squared = times(rest, rest);
    double cosine = 1;
    double sineOverRest = 1;
    for (int power = 18; power > 0; power -= 2) {
        cosine = plus(1.0, -over<double>(times(squared, cosine), (power - 1) * power));
        sineOverRest = plus(1.0, -over<double>(times(squared, sineOverRest), power * (power + 1)));
    }
    Vec2d point{cosine, times(rest, sineOverRest)};
    for (int turn = 0; turn < (quarterTurns & 3); ++turn) point = {-point.y, point.x};
    return point;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
