// The state of one line's search through the octree. kernels/descend.inl moves it on.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"
#include "probe.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The weights of a Probe as integers, which wrap.
struct Weights {
    std::uint32_t a[projectionCount];
    std::uint32_t b[projectionCount];
};

/// A pool cell whose parts are being gone through. Parts and the corner are mirrored.
struct OpenCell {
    std::uint64_t partsLeft;
    std::uint32_t link;      ///< Its first part in the pool; for a leaf, the cell itself.
    std::uint32_t partMask;  ///< 63, or 0 for a leaf: the parts of a solid cell are that cell again.
    std::uint32_t corner[3];
    int shift;                              ///< log2 of a part's edge.
    std::uint32_t offset[projectionCount];  ///< The biased offset of part 0.
};

/// The search starts at the smallest pool cell around the line's first cell, and climbs only as far as it must.
struct Descent {
    Probe probe;
    Offset cell;         ///< The mirrored unit cell found last.
    std::uint32_t leaf;  ///< The pool cell that holds it.

    int stackSize;
    int climbShift;  ///< The shift of the next cell of `path` to search, or -1.
    bool hasClimbed;
    std::uint32_t path[topLevel + 1];  ///< By level, the pool cells around the first cell.
    OpenCell stack[topLevel + 1];

    /// XOR this to mirror a part's number.
    [[nodiscard]] VOXWALK_INLINE int partFlip() const noexcept { return partAt(probe.flip, 0); }

    [[nodiscard]] VOXWALK_INLINE Offset mirrored(const Offset& offset) const noexcept {
        return Offset::from([&](int i) { return offset[i] ^ probe.flip[i]; });
    }

    VOXWALK_INLINE void start(const PoolView& pool) noexcept {
        const Offset offset = mirrored(probe.first);
        int level = pool.master.level;
        std::uint32_t index = masterCell;
        path[level] = index;
        while (level > 0 && probe.startsInside) {
            const int part = partAt(offset, level);
            const std::uint64_t occupancy = pool.occupancy[index];
            if (occupancy != 0) {
                if (!hasBit(occupancy, part)) break;
                index = pool.link[index] + static_cast<std::uint32_t>(part);
            }
            path[--level] = index;
        }
        stackSize = 0;
        climbShift = 2 * level;
        hasClimbed = false;
    }

    /// Starts again, and finds only cells after `passed`, an occupied one that the line crosses.
    VOXWALK_INLINE void restartAfter(const PoolView& pool, const Vec3i& passed) noexcept {
        probe.first = mirrored(pool.offsetOf(passed));
        probe.startsInside = true;
        start(pool);
        hasClimbed = true;
    }

    [[nodiscard]] VOXWALK_INLINE Vec3i foundCell(const PoolView& pool) const noexcept {
        return (mirrored(cell) + pool.master.corner.as<std::uint32_t>()).as<std::int32_t>();
    }

    /// Finds no more cells in the leaf of the last one.
    VOXWALK_INLINE void leaveLeaf() noexcept {
        while (stackSize > 0 && stack[stackSize - 1].partMask == 0) --stackSize;
        while (climbShift >= 0 && path[climbShift / 2] == leaf) climbShift += 2;
    }
};

/// The parts at or after each part, and at or before it, on all three axes.
struct PartCorners {
    std::uint64_t from[partCount] = {};
    std::uint64_t upTo[partCount] = {};

    VOXWALK_INLINE static constexpr std::uint64_t partsFrom(int part) noexcept {
        return partsIn({partPosition(part), Vec3i::all(4)});
    }
    VOXWALK_INLINE static constexpr std::uint64_t partsUpTo(int part) noexcept {
        return partsIn({{}, partPosition(part) + Vec3i::all(1)});
    }

    consteval PartCorners() {
        for (int part = 0; part < partCount; ++part) {
            from[part] = partsFrom(part);
            upTo[part] = partsUpTo(part);
        }
    }
};

#ifdef __CUDA_ARCH__
VOXWALK_INLINE std::uint64_t partsFrom(int part) noexcept { return PartCorners::partsFrom(part); }
VOXWALK_INLINE std::uint64_t partsUpTo(int part) noexcept { return PartCorners::partsUpTo(part); }
#else
inline constexpr PartCorners partCorners;
VOXWALK_INLINE std::uint64_t partsFrom(int part) noexcept { return partCorners.from[part]; }
VOXWALK_INLINE std::uint64_t partsUpTo(int part) noexcept { return partCorners.upTo[part]; }
#endif

}  // namespace voxwalk::inline VOXWALK_ISA::detail
