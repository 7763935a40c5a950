// Mirroring a node's occupancy, so that a ray that runs backward still meets its children in rising order.
//
// A child's number has two bits for each axis, and mirroring an axis flips both. So bit i of the mirrored mask is bit
// i ^ childFlip of the stored one. Vector registers do that with three byte shuffles. Without them, each set bit of
// childFlip swaps neighbouring groups of that many bits.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../simd/standalone.inl"
#include "descent.hpp"
#endif

#if VOXWALK_LANES == 1
class Mirror {
public:
    explicit Mirror(unsigned childFlip) noexcept : childFlip_(childFlip) {}

    std::uint64_t operator()(std::uint64_t children) const noexcept {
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
#else
class Mirror {
public:
    explicit Mirror(unsigned childFlip) noexcept
        : byteOrder_(load<SixteenBytes>(mirrorTables.byteOrder[childFlip / 8])),
          fromLow_(load<SixteenBytes>(mirrorTables.fromNibble[childFlip % 8])),
          fromHigh_(load<SixteenBytes>(mirrorTables.fromNibble[(childFlip % 8) ^ 4])) {}

    std::uint64_t operator()(std::uint64_t children) const noexcept {
        using Longs = std::uint64_t __attribute__((vector_size(16)));
        const SixteenBytes bytes = shuffleSixteen(SixteenBytes(Longs{children, 0}), byteOrder_);
        return Longs(shuffleSixteen(fromLow_, bytes & lowNibbles_) |
                     shuffleSixteen(fromHigh_, SixteenBytes(Longs(bytes) >> 4) & lowNibbles_))[0];
    }

private:
    SixteenBytes byteOrder_;
    SixteenBytes fromLow_;
    SixteenBytes fromHigh_;
    SixteenBytes lowNibbles_ =
        optBarrier(splat<SixteenBytes>(std::uint8_t{15}));  // g++ would build it anew in every step
};
#endif
