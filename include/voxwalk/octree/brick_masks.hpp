// Moving the cells of a brick's mask by one step.
#pragma once

#include <cstdint>

#include "children.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// What a step along `axis` adds to a child's number.
constexpr int childStride(int axis) noexcept { return 1 << 2 * axis; }

/// The children at position 0 on `axis`.
constexpr std::uint64_t firstLayer(int axis) noexcept {
    return axis == 0 ? 0x1111111111111111 : axis == 1 ? 0x000f000f000f000f : 0xffff;
}

constexpr std::uint64_t lastLayer(int axis) noexcept { return firstLayer(axis) << 3 * childStride(axis); }

/// The children whose neighbour after them on `axis` is in `own`, or in `next`, the mask of the brick after theirs.
constexpr std::uint64_t beforeAny(int axis, std::uint64_t own, std::uint64_t next) noexcept {
    return (own & ~firstLayer(axis)) >> childStride(axis) | (next & firstLayer(axis)) << 3 * childStride(axis);
}

/// The same for the neighbour before them.
constexpr std::uint64_t afterAny(int axis, std::uint64_t own, std::uint64_t previous) noexcept {
    return (own & ~lastLayer(axis)) << childStride(axis) | (previous & lastLayer(axis)) >> 3 * childStride(axis);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
