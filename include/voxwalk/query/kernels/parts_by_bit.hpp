// The 64 parts of a cell, tested with ordinary integers. This is the portable path, and the GPU's.
#pragma once

#include <cstdint>

#include "../../simd/scalar_triples.hpp"
#include "../projection.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail::portable {

class PartFinder {
public:
    VOXWALK_INLINE PartFinder(Wholes weightA, Wholes weightB) noexcept : weightA_(weightA), weightB_(weightB) {}

    /// The parts that are in the window of every projection, given the offsets of part 0.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(Wholes offset) const noexcept {
        std::uint32_t xy = 0;
        std::uint64_t xz = 0;
        std::uint64_t yz = 0;
        VOXWALK_UNROLL
        for (int j = 0; j < 4; ++j) {
            xy |= row<1>(offset, 0, j) << 4 * j;
            xz |= std::uint64_t{row<1>(offset, 1, j)} << 16 * j;
            yz |= std::uint64_t{row<4>(offset, 2, j)} << 16 * j;
        }
        return (xy * 0x0001000100010001U) & (xz * 0x1111) & (yz * 0xf);
    }

private:
    /// A bit every `Stride` for the four parts at position `j` on the projection's second axis.
    template <int Stride>
    [[nodiscard]] VOXWALK_INLINE std::uint32_t row(Wholes offset, int p, int j) const noexcept {
        std::uint32_t at = offset[p] - static_cast<std::uint32_t>(j) * weightB_[p];
        std::uint32_t bits = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < 4; ++i, at += weightA_[p]) {
            bits |= std::uint32_t{static_cast<std::int32_t>(at) < windowEnd * 0x10000} << Stride * i;
        }
        return bits;
    }

    Wholes weightA_;
    Wholes weightB_;
};

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(int partFlip) noexcept : partFlip_(partFlip) {}

    /// Bit i of the result is bit i ^ partFlip of `parts`. Each bit of partFlip swaps neighbouring groups of its size.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t parts) const noexcept {
        VOXWALK_UNROLL
        for (int size = 1; size < partCount; size *= 2) {
            const std::uint64_t lowGroups = allParts / (bitAt(size) + 1);
            const int by = partFlip_ & size;
            parts = (parts >> by & lowGroups) | (parts << by & ~lowGroups);
        }
        return parts;
    }

private:
    int partFlip_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable
