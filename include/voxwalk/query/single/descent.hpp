// What one line's search through the octree keeps between the cells that it finds. kernels/descend.inl moves it on.
#pragma once

#include <cstdint>

#include "../../octree/pool_view.hpp"
#include "../../walk/rules.hpp"
#include "crossing_table.hpp"
#include "ray_constants.hpp"
#include "subtree.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// They are one object, so that one register reaches them all.
struct DescentTables {
    CrossingTable crossings;
    SubtreeTables subtrees;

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

/// What mirrors a child's number on those axes. Each byte is the answer for one set, the last for none.
VOXWALK_INLINE unsigned childFlipOf(unsigned axes) noexcept { return 0x3f3c33300f0c0300 >> 8 * axes & 63; }

/// How much of a Visit the caller reads. Less is quicker, and is less often in doubt.
enum class Detail : std::uint8_t { cell, entry, entryAndExit };

/// An occupied unit cell that the line may cross.
struct FoundCell {
    std::int32_t cell[3];
    std::uint32_t leaf;  ///< The node that holds it.
    int entryAxis;
    int exitAxis;
    bool isClear;  ///< It is on the walk, and those of the axes that are wanted are right.
};

/// A node whose children are being gone through. All of it is mirrored.
struct OpenNode {
    std::uint64_t childrenLeft = 0;
    std::uint64_t offsets = 0;  ///< See PackedOffsets.
    PackedCell position = 0;    ///< How many cells of its size lie between it and its subtree's corner.
    std::uint64_t shift = 0;    ///< log2 of the edge of its children, in grains.
    std::int32_t link = 0;      ///< A branch's link, or the complement of a solid cell's own index.
};

/// The open cells that have children left, largest first. With an array for each field, the depth is the only index.
class NodeStack {
public:
    /// Adds `node` if it has children left, with no branch.
    VOXWALK_INLINE void push(std::uint64_t& depth, const OpenNode& node) noexcept {
        childrenLeft_[depth] = node.childrenLeft;
        offsets_[depth] = node.offsets;
        position_[depth] = node.position;
        shift_[depth] = node.shift;
        link_[depth] = node.link;
        depth += std::uint64_t{node.childrenLeft != 0};
    }

    [[nodiscard]] VOXWALK_INLINE OpenNode operator[](std::uint64_t depth) const noexcept {
        return {childrenLeft_[depth], offsets_[depth], position_[depth], shift_[depth], link_[depth]};
    }

private:
    static constexpr int capacity = topLevel + 1;

    std::uint64_t childrenLeft_[capacity];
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

    unsigned childFlip;  ///< XOR this to mirror a child's number.
    const std::uint64_t* occupancy;
    const std::uint32_t* links;
    const std::uint8_t* patterns[projectionCount];  ///< The line's rows of the CrossingTable.
    Subtree subtree;
    FoundCell found;
    RayConstants ray;
    std::uint64_t depth;
    NodeStack stack;
    Subtree subtreesAround[Subtree::topHeight];  ///< By the height of the subtree inside.
    Strides strides;

    /// Finds no more cells in the leaf of the last one, which is solid.
    VOXWALK_INLINE void leaveLeaf() noexcept {
        while (depth != 0 && stack[depth - 1].link < 0) --depth;
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
