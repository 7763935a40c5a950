// Mirroring a set of parts with ordinary integers. This is the portable path, and the GPU's.
#pragma once

#include <cstdint>

#include "../octree/parts.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail::portable {

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(unsigned partFlip) noexcept : partFlip_(partFlip) {}

    /// Bit i of the result is bit i ^ partFlip of `parts`. Each bit of partFlip swaps neighbouring groups of its size.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t parts) const noexcept {
        VOXWALK_UNROLL
        for (unsigned size = 1; size < partCount; size *= 2) {
            const std::uint64_t lowGroups = allParts / ((std::uint64_t{1} << size) + 1);
            const unsigned by = partFlip_ & size;
            parts = (parts >> by & lowGroups) | (parts << by & ~lowGroups);
        }
        return parts;
    }

private:
    unsigned partFlip_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable
