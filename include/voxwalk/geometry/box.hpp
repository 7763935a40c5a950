// Axis-aligned boxes, and the range of cell indices.
#pragma once

#include <cstdint>

#include "../support/integers.hpp"
#include "vec.hpp"

namespace voxwalk {

/// The points or cells from `min` up to, but not including, `max`.
template <class T, int N>
struct Box {
    Vec<T, N> min;  ///< The lowest corner, which is inside.
    Vec<T, N> max;  ///< The highest corner, which is outside.

    /// Whether it holds nothing. An inverted box is empty.
    [[nodiscard]] VOXWALK_INLINE constexpr bool empty() const noexcept {
        return !(min.x < max.x && min.y < max.y && min[N - 1] < max[N - 1]);
    }

    /// Whether `point` is inside.
    [[nodiscard]] VOXWALK_INLINE constexpr bool contains(const Vec<T, N>& point) const noexcept {
        const auto holds = [&](int i) { return min[i] <= point[i] && point[i] < max[i]; };
        return holds(0) && holds(1) && holds(N - 1);
    }

    /// Whether all of `other`, which is not empty, is inside.
    [[nodiscard]] VOXWALK_INLINE constexpr bool encloses(const Box& other) const noexcept {
        const auto holds = [&](int i) { return min[i] <= other.min[i] && other.max[i] <= max[i]; };
        return holds(0) && holds(1) && holds(N - 1);
    }

    /// `max - min`. A box of cells gives 64-bit integers, as the index range is 2^31 wide.
    [[nodiscard]] VOXWALK_INLINE constexpr auto extent() const noexcept {
        using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;
        return max.template as<Wide>() - min.template as<Wide>();
    }

    /// Compares the corners.
    VOXWALK_INLINE friend constexpr bool operator==(const Box& a, const Box& b) noexcept {
        return a.min == b.min && a.max == b.max;
    }
};

using Box2i = Box<std::int32_t, 2>;  ///< A rectangle of cells.
using Box3i = Box<std::int32_t, 3>;  ///< A box of cells.
using Box2f = Box<float, 2>;         ///< A `float` rectangle.
using Box3f = Box<float, 3>;         ///< A `float` box.
using Box2d = Box<double, 2>;        ///< A `double` rectangle.
using Box3d = Box<double, 3>;        ///< A `double` box.

/// Cell indices run from `-indexLimit` up to, but not including, `indexLimit`.
inline constexpr std::int32_t indexLimit = 1 << 30;

/// The box of every usable cell.
template <int N = 3>
[[nodiscard]] VOXWALK_INLINE constexpr Box<std::int32_t, N> indexRange() noexcept {
    return {Vec<std::int32_t, N>::all(-indexLimit), Vec<std::int32_t, N>::all(indexLimit)};
}

/// What lies in both boxes. It is empty, and may be inverted, where they do not meet.
template <class T, int N>
[[nodiscard]] VOXWALK_INLINE constexpr Box<T, N> intersection(const Box<T, N>& a, const Box<T, N>& b) noexcept {
    return {Vec<T, N>::from([&](int i) { return detail::greater(a.min[i], b.min[i]); }),
            Vec<T, N>::from([&](int i) { return detail::lesser(a.max[i], b.max[i]); })};
}

/// The smallest box that holds both. An empty box adds nothing.
template <class T, int N>
[[nodiscard]] VOXWALK_INLINE constexpr Box<T, N> enclosing(const Box<T, N>& a, const Box<T, N>& b) noexcept {
    if (a.empty()) return b;
    if (b.empty()) return a;
    return {Vec<T, N>::from([&](int i) { return detail::lesser(a.min[i], b.min[i]); }),
            Vec<T, N>::from([&](int i) { return detail::greater(a.max[i], b.max[i]); })};
}

}  // namespace voxwalk
