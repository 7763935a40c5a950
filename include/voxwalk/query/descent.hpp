// What one line's search through the octree keeps between the cells that it finds. kernels/descend.inl moves it on.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"
#include "probe.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The pool cells of each level that a descent has come through. A level is named by its shift, which is log2 of the
/// edge of its parts.
///
/// This is kept apart from the Descent, because on a GPU an array that is indexed at run time holds all of its object
/// in memory.
struct Trail {
    /// A cell around the line's first cell.
    struct Start {
        std::uint32_t index;
        std::uint32_t ownPart;  ///< The one that holds the first cell, not mirrored.
    };

    // These have an entry at each even shift. The odd ones spare a division.
    Start starts[2 * topLevel + 1];
    std::uint64_t partsLeft[2 * topLevel + 1];  ///< Of the cells around the one found. They are mirrored.
    std::int32_t link[2 * topLevel + 1];        ///< A branch's link, or the complement of a solid cell's own index.
};

/// The search starts at the smallest pool cell around the line's first cell, and climbs only as far as it must.
struct Descent {
    Probe probe;
    const std::uint64_t* occupancy;
    const std::uint32_t* links;
    unsigned partFlip;         ///< XOR this to mirror a part's number.
    std::uint32_t shiftsLeft;  ///< A bit at the shift of each level that has parts left.
    unsigned climbShift;       ///< That of the next cell around the first to search.
    unsigned topShift;         ///< That of the smallest cell that also holds the last.
    unsigned unsearchedShift;  ///< That of the one cell whose own part has yet to be searched.
    bool hasStarted = false;

    std::uint64_t found[3];                 ///< An occupied unit cell that the line may cross.
    std::uint64_t offset[projectionCount];  ///< Its offsets.
    std::uint32_t leaf;                     ///< The pool cell that holds it.

    /// Goes down to the smallest pool cell around the probe's first cell, or around `after`.
    VOXWALK_INLINE void start(const PoolView& pool, const Vec3i* after, Trail& trail) noexcept {
        bool sinks = probe.startsInside;
        if (after != nullptr) [[unlikely]] {
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) probe.first[i] = pool.offsetOf(*after)[i] ^ probe.flip[i];
            sinks = true;
        }
        occupancy = pool.occupancy;
        links = pool.link;
        partFlip = static_cast<unsigned>((probe.flip[0] & 3) | (probe.flip[1] & 12) | (probe.flip[2] & 3) << 4);
        shiftsLeft = 0;
        hasStarted = true;
        const auto differing = [&](int i) { return probe.first[i] ^ probe.last[i]; };
        const auto highestShift = static_cast<unsigned>(highestBit(differing(0) | differing(1) | differing(2) | 1));

        const auto unmirrored = [&](int i) { return opaque(probe.first[i] ^ probe.flip[i]); };
        const std::uint64_t x = unmirrored(0);
        const std::uint64_t y = unmirrored(1) << 2;
        const std::uint64_t z = unmirrored(2) << 4;
        std::uint64_t shift = 2 * static_cast<unsigned>(pool.master.level);
        for (std::uint32_t index = masterCell;; shift -= 2) {
            const auto part = static_cast<std::uint32_t>((x >> shift & 3) | (y >> shift & 12) | (z >> shift & 48));
            trail.starts[shift].index = opaque(index);
            trail.starts[shift].ownPart = part;
            if (shift == 0 || !sinks) break;
            if (pool.occupancy[index] == 0) continue;
            if (!hasBit(pool.occupancy[index], static_cast<int>(part))) break;
            index = pool.link[index] + part;
        }
        climbShift = static_cast<unsigned>(shift);
        topShift = greater(highestShift, climbShift);
        unsearchedShift = after == nullptr ? climbShift : 1;
    }

    /// The position of the plane through which the line would enter the cell found.
    [[nodiscard]] VOXWALK_INLINE std::int64_t nearPlane(int axis) const noexcept {
        return static_cast<std::int64_t>(found[axis]) * Probe::one;
    }

    /// Finds no more cells in the leaf of the last one.
    VOXWALK_INLINE void leaveLeaf(const Trail& trail) noexcept {
        shiftsLeft &= ~1U;
        while (shiftsLeft != 0 && trail.link[lowestBit(shiftsLeft)] < 0) shiftsLeft &= shiftsLeft - 1;
        while (climbShift <= topShift && trail.starts[climbShift].index == leaf) climbShift += 2;
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
