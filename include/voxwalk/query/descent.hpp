// What one line's search through the octree keeps between the cells that it finds. kernels/descend.inl moves it on.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A pool cell whose parts are being gone through, as it waits on the stack.
struct alignas(16) StackedCell {
    std::uint32_t corner[4];
    std::uint32_t offset[4];
    std::uint64_t partsLeft;
    std::uint32_t link;
    std::uint8_t partMask;
    std::uint8_t shift;
};

/// An occupied unit cell that the line may cross, and what floating point can tell about it.
struct Candidate {
    Vec3i cell;
    std::uint32_t leaf;  ///< The pool cell that holds it.
    Vec3i normal;
    bool isCrossed;   ///< False proves nothing.
    bool knowsEntry;  ///< Whether `normal` and `tEnter` hold.
    bool knowsExit;
    double tEnter;
    double tExit;
};

/// The search starts at the smallest pool cell around the line's first cell, and climbs only as far as it must.
struct Descent {
    /// Kept apart, because an array that is indexed at run time holds all of its object in memory.
    struct Arrays {
        std::uint32_t path[topLevel + 1];  ///< By level, the pool cells around the first cell.
        StackedCell stack[topLevel + 1];
    };

    VOXWALK_INLINE explicit Descent(Arrays& given) noexcept : arrays(given) {}

    Arrays& arrays;
    bool hasStarted = false;
    bool isSuitable = true;  ///< False if the line's cells do not form one chain, and so it finds none.
    bool hasClimbed = false;
    int stackSize = 0;
    int climbShift = -1;           ///< log2 of the parts of the next cell of `path` to search, or -1.
    const Vec3i* after = nullptr;  ///< If set, it finds only cells after this one, which is occupied and crossed.
    Candidate found;

    /// Finds no more cells in the leaf of the last one.
    VOXWALK_INLINE void leaveLeaf() noexcept {
        while (stackSize > 0 && arrays.stack[stackSize - 1].partMask == 0) --stackSize;
        while (climbShift >= 0 && arrays.path[climbShift / 2] == found.leaf) climbShift += 2;
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
