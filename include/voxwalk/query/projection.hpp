// The test at the heart of every query: which children of a node a line may cross.
//
// A line touches a cube exactly when it does so as seen along each of the three axes. Seen on the axes i and j, with
// the weights a = d_j / (|d_i| + |d_j|) and b = d_i / (|d_i| + |d_j|), it touches the cube of edge s and centre c where
//
//     |offset| <= s / 2,   for   offset = (c_i - origin_i) a - (c_j - origin_j) b.
//
// The offset is linear in c, so the children of a node differ by whole multiples of a and b, whatever the level.
//
// The kernels keep offsets as integers, and the test leaves a margin for every rounding, so no crossed child is ever
// left out. Some are let in that are not crossed, which is why each unit cell found is verified. One line looks its
// children up in a CrossingTable. Rays in lanes test each child against a window, which is a quarter of the range of a
// 16-bit offset.
#pragma once

#include <cstdint>

#include "../support/compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The projections are xy, xz and yz.
inline constexpr int projectionCount = 3;
VOXWALK_ALWAYS_INLINE constexpr int firstAxis(int projection) noexcept { return projection / 2; }
VOXWALK_ALWAYS_INLINE constexpr int secondAxis(int projection) noexcept { return projection == 0 ? 1 : 2; }

/// The window's width, which is a little more than a child's.
inline constexpr std::int32_t window = 1 << 14;

/// Added to an offset, this moves the window to the bottom of the signed range, so that one comparison tests both ends.
inline constexpr std::int32_t windowBias = INT16_MIN + window / 2;

/// A biased offset is in the window if it is below this.
inline constexpr std::int16_t windowEnd = INT16_MIN + window;

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
