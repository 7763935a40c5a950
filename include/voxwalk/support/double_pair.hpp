// Two doubles, in one vector register where the compiler has them.
#pragma once

#include "integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

#if defined(VOXWALK_GNU_EXTENSIONS) && !defined(__CUDACC__)
using DoublePair = double __attribute__((vector_size(16)));
#else
struct DoublePair {
    double first, second;

    VOXWALK_INLINE double operator[](int i) const noexcept { return i == 0 ? first : second; }
    VOXWALK_INLINE DoublePair operator+(DoublePair b) const noexcept { return {first + b.first, second + b.second}; }
    VOXWALK_INLINE DoublePair operator-(DoublePair b) const noexcept { return {first - b.first, second - b.second}; }
    VOXWALK_INLINE DoublePair operator*(DoublePair b) const noexcept { return {first * b.first, second * b.second}; }
    VOXWALK_INLINE DoublePair operator/(DoublePair b) const noexcept { return {first / b.first, second / b.second}; }
};

VOXWALK_INLINE DoublePair lesser(DoublePair a, DoublePair b) noexcept {
    return {lesser(a.first, b.first), lesser(a.second, b.second)};
}

VOXWALK_INLINE DoublePair greater(DoublePair a, DoublePair b) noexcept {
    return {greater(a.first, b.first), greater(a.second, b.second)};
}
#endif

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
