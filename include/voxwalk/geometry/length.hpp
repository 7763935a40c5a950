// The length of a vector, and its direction.
#pragma once

#include "../support/floats.hpp"
#include "unfused.hpp"
#include "vec.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A power of two by which to multiply `v`, so that its squares neither overflow nor vanish.
template <int N>
VOXWALK_INLINE double safeScaleFor(const Vec<double, N>& v) noexcept {
    const int exponent = greater(greater(exponentOf(v.x), exponentOf(v.y)), exponentOf(v[N - 1]));
    return exponent > 400 ? 0x1p-600 : exponent < -400 ? 0x1p600 : 1;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk {

/// The length of `v`. It overflows only if that length does, and is the same on every platform.
template <detail::Real T, int N>
[[nodiscard]] VOXWALK_INLINE T length(const Vec<T, N>& v) noexcept {
    const double scale = detail::safeScaleFor(v.template as<double>());
    const Vec<double, N> scaled = v.template as<double>() * scale;
    return static_cast<T>(detail::squareRoot(detail::unfusedDot(scaled, scaled)) / scale);
}

/// `v` at a length of one, however short or long it is. A zero vector stays zero.
template <detail::Real T, int N>
[[nodiscard]] VOXWALK_INLINE Vec<T, N> normalize(const Vec<T, N>& v) noexcept {
    const Vec<double, N> scaled = v.template as<double>() * detail::safeScaleFor(v.template as<double>());
    const double size = detail::squareRoot(detail::unfusedDot(scaled, scaled));
    const double inverse = detail::magnitudeBits(size) == 0 ? 0 : detail::over(1.0, size);
    return Vec<T, N>::from([&](int i) { return static_cast<T>(detail::times(scaled[i], inverse)); });
}

}  // namespace voxwalk
