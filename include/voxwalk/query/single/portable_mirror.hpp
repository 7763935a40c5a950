// Mirroring a set of children with ordinary integers. This is the portable path, and the GPU's.
#pragma once

#include <cstdint>

#include "../../octree/children.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::portable {

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(unsigned childFlip) noexcept : childFlip_(childFlip) {}

    /// Bit i of the result is bit i ^ childFlip of `children`. Each bit of childFlip swaps neighbouring groups of its size.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t children) const noexcept {
        VOXWALK_UNROLL
        for (unsigned size = 1; size < childCount; size *= 2) {
            const std::uint64_t lowGroups = allChildren / ((std::uint64_t{1} << size) + 1);
            const unsigned by = childFlip_ & size;
            children = (children >> by & lowGroups) | (children << by & ~lowGroups);
        }
        return children;
    }

private:
    unsigned childFlip_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::portable
