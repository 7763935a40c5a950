// What one line's search through the octree keeps between the cells that it finds. kernels/descend.inl moves it on.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"
#include "../walk/rules.hpp"
#include "crossing_table.hpp"
#include "probe.hpp"
#include "zone.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// They are one object, so that one register reaches them all.
struct DescentTables {
    CrossingTable crossings;
    ZoneTables zones;

    consteval DescentTables() = default;
};

inline constexpr DescentTables hostDescentTables;
#ifdef __CUDACC__
static __device__ constexpr DescentTables deviceDescentTables = hostDescentTables;
#endif

VOXWALK_INLINE const DescentTables& descentTables() noexcept {
#ifdef __CUDA_ARCH__
    return deviceDescentTables;
#else
    return hostDescentTables;
#endif
}

/// What mirrors a part's number on those axes. Each byte is the answer for one set, the last for none.
VOXWALK_INLINE unsigned partFlipOf(unsigned axes) noexcept { return 0x3f3c33300f0c0300 >> 8 * axes & 63; }

/// How much of a Visit the caller reads. Less is quicker, and is less often in doubt.
enum class Detail : std::uint8_t { cell, entry, entryAndExit };

/// An occupied unit cell that the line may cross.
struct FoundCell {
    std::int32_t cell[3];
    std::uint32_t leaf;  ///< The pool cell that holds it.
    int entryAxis;
    int exitAxis;
    bool isClear;  ///< It is on the walk, and those of the axes that are wanted are right.
};

/// A pool cell whose parts are being gone through. All of it is mirrored.
struct OpenCell {
    std::uint64_t partsLeft = 0;
    std::uint64_t offsets = 0;  ///< See PackedOffsets.
    PackedCell position = 0;    ///< How many cells of its size lie between it and its zone's corner.
    std::uint64_t shift = 0;    ///< log2 of the edge of its parts, in grains.
    std::int32_t link = 0;      ///< A branch's link, or the complement of a solid cell's own index.
};

/// The open cells that have parts left, largest first. With an array for each field, the depth is the only index.
class OpenCells {
public:
    /// Adds `cell` if it has parts left, with no branch.
    VOXWALK_INLINE void push(std::uint64_t& depth, const OpenCell& cell) noexcept {
        partsLeft_[depth] = cell.partsLeft;
        offsets_[depth] = cell.offsets;
        position_[depth] = cell.position;
        shift_[depth] = cell.shift;
        link_[depth] = cell.link;
        depth += std::uint64_t{cell.partsLeft != 0};
    }

    [[nodiscard]] VOXWALK_INLINE OpenCell operator[](std::uint64_t depth) const noexcept {
        return {partsLeft_[depth], offsets_[depth], position_[depth], shift_[depth], link_[depth]};
    }

private:
    static constexpr int capacity = topLevel + 1;

    std::uint64_t partsLeft_[capacity];
    std::uint64_t offsets_[capacity];
    PackedCell position_[capacity];
    std::uint64_t shift_[capacity];
    std::int32_t link_[capacity];
};

/// Most of it is read from memory in every step, which leaves the registers to the cell being searched.
struct Descent {
    /// If `onlyAfter` is not null, the search begins after that cell.
    VOXWALK_INLINE Descent(Rules givenRules, Detail wantedDetail, const Vec3i* onlyAfter) noexcept
        : after(onlyAfter), rules(givenRules), wanted(wantedDetail) {}

    const Vec3i* after;
    Rules rules;
    Detail wanted;
    bool hasStarted = false;

    unsigned partFlip;  ///< XOR this to mirror a part's number.
    const std::uint64_t* occupancy;
    const std::uint32_t* links;
    const std::uint8_t* patterns[projectionCount];  ///< The line's rows of the CrossingTable.
    Zone zone;
    FoundCell found;
    Probe probe;
    std::uint64_t depth;
    OpenCells stack;
    Zone zonesAround[Zone::topTier];  ///< By the tier of the zone inside.
    Strides strides;

    /// Finds no more cells in the leaf of the last one, which is solid.
    VOXWALK_INLINE void leaveLeaf() noexcept {
        while (depth != 0 && stack[depth - 1].link < 0) --depth;
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
