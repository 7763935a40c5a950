// What one line's search through the octree keeps between the cells that it finds. kernels/descend.inl moves it on.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"
#include "probe.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Most of it is read from memory in every step, which leaves the registers to the cell being searched.
struct Descent {
    Probe probe;
    const std::uint64_t* occupancy;
    const std::uint32_t* links;
    const Form* forms;
    unsigned partFlip;         ///< XOR this to mirror a part's number.
    std::uint32_t shiftsLeft;  ///< A bit at the shift of each level that has parts left.
    bool hasStarted = false;

    std::uint64_t found[3];                 ///< An occupied unit cell that the line may cross.
    std::uint64_t offset[projectionCount];  ///< Its offsets.
    std::uint32_t leaf;                     ///< The pool cell that holds it.

    // The pool cells around the one found. A level is named by its shift, which is log2 of the edge of its parts. So
    // only the even entries are used; the odd ones spare a division.

    std::uint64_t partsLeft[2 * topLevel + 1];  ///< Mirrored.
    std::int32_t link[2 * topLevel + 1];        ///< A branch's link, or the complement of a solid cell's own index.

    /// Call this once the probe is aimed. If `after` is set, the search begins at that cell.
    VOXWALK_INLINE void prepare(const PoolView& pool, const Vec3i* after) noexcept {
        if (after != nullptr) [[unlikely]] {
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) probe.first[i] = pool.offsetOf(*after)[i] ^ probe.flip[i];
            probe.startsInside = true;
        }
        occupancy = pool.occupancy;
        links = pool.link;
        forms = pool.form;
        partFlip = static_cast<unsigned>((probe.flip[0] & 3) | (probe.flip[1] & 12) | (probe.flip[2] & 3) << 4);
        shiftsLeft = 0;
        hasStarted = true;
    }

    /// The position of the plane through which the line would enter the cell found.
    [[nodiscard]] VOXWALK_INLINE std::int64_t nearPlane(int axis) const noexcept {
        return static_cast<std::int64_t>(found[axis]) * Probe::one;
    }

    /// Finds no more cells in the leaf of the last one.
    VOXWALK_INLINE void leaveLeaf() noexcept {
        shiftsLeft &= ~1U;
        while (shiftsLeft != 0 && link[lowestBit(shiftsLeft)] < 0) shiftsLeft &= shiftsLeft - 1;
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
