// What one line's search through the octree keeps between the cells that it finds. descender.inl moves it on.
#pragma once

#include <cstdint>

#include "../../octree/pool_view.hpp"
#include "../../walk/rules.hpp"
#include "../interval.hpp"
#include "crossing_table.hpp"
#include "ray_constants.hpp"
#include "search.hpp"
#include "subtree.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The descent's tables are one object, so that one register reaches them all.
struct DescentTables {
    CrossingTable crossings = crossingTable();
    SubtreeTables subtrees;

    consteval DescentTables() = default;
};

inline constexpr DescentTables descentTables;

/// For XORing the number of each bit of a 64-bit word with a constant.
struct MirrorTables {
    alignas(16) std::uint8_t byteOrder[8][16] = {};   ///< By its high three bits, where each byte comes from.
    alignas(16) std::uint8_t fromNibble[8][16] = {};  ///< By its low three bits, what a byte's low half becomes.

    consteval MirrorTables() {
        for (unsigned flip = 0; flip < 8; ++flip) {
            for (unsigned i = 0; i < 16; ++i) {
                byteOrder[flip][i] = static_cast<std::uint8_t>(i ^ flip);
                for (unsigned bit = 0; bit < 4; ++bit)
                    fromNibble[flip][i] |= static_cast<std::uint8_t>((i >> bit & 1) << (bit ^ flip));
            }
        }
    }
};

inline constexpr MirrorTables mirrorTables;

/// What to XOR a child's number with to mirror it on `axes`, a bit for each. Each byte is the answer for one set.
inline unsigned childFlipOf(unsigned axes) noexcept { return 0x3f3c33300f0c0300 >> 8 * axes & 63; }

/// How a descent ends.
enum class Outcome : std::uint8_t {
    nothing,     ///< The line meets no more cells.
    found,       ///< The Search has the next cell.
    inDoubt,     ///< The line meets nothing before Descent::found, and perhaps not that.
    unsuitable,  ///< The line is for the walker.
};

/// An occupied unit cell that the line may cross.
struct FoundCell {
    std::int32_t cell[3];
    std::uint32_t leaf;  ///< The node that holds it.
    int entryAxis;
    int exitAxis;
    bool isClear;  ///< It is on the walk, and those of the axes that are wanted are right.

    /// Axis by axis, as one wide load would stall on the three stores that have just been made.
    [[nodiscard]] Vec3i index() const noexcept {
        return Vec3i::from([this](int i) { return optBarrier(cell[i]); });
    }
};

/// A node whose children are being gone through. All of it is mirrored.
struct OpenNode {
    std::uint64_t childrenLeft = 0;
    std::uint64_t offsets = 0;  ///< See PackedOffsets.
    PackedCell position = 0;    ///< How many nodes of its size lie between it and its subtree's corner.
    std::uint64_t shift = 0;    ///< log2 of the edge of its children, in its subtree's smallest children.
    std::int32_t link = 0;      ///< A branch's link, or the complement of a solid node's own index.
};

/// The open nodes that have children left, largest first. With an array for each field, the depth is the only index.
class NodeStack {
public:
    /// Adds `node` if it has children left, with no branch.
    void push(std::uint64_t& depth, const OpenNode& node) noexcept {
        childrenLeft_[depth] = node.childrenLeft;
        offsets_[depth] = node.offsets;
        position_[depth] = node.position;
        shift_[depth] = node.shift;
        link_[depth] = node.link;
        depth += std::uint64_t{node.childrenLeft != 0};
    }

    [[nodiscard]] OpenNode operator[](std::uint64_t depth) const noexcept {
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

/// Most of it is read from memory in every step, which leaves the registers to the node being searched.
struct Descent {
    Detail wanted;
    bool skipsStart;  ///< Whether the cell that it starts in has been found already.
    bool isShallow;   ///< See box_test.inl.
    bool owesRoot;    ///< Whether it has entered only its home so far.

    unsigned childFlip;  ///< XOR this to mirror a child's number.
    const std::uint64_t* occupancy;
    const std::uint32_t* links;
    const std::uint8_t* patterns[projectionCount];  ///< The line's rows of the CrossingTable.
    Subtree subtree;
    FoundCell found;
    RayConstants ray;
    CellRange cells;
    std::uint64_t depth;
    NodeStack stack;
    Subtree subtreesAround[Subtree::topHeight];  ///< By the height of the subtree inside.
    Strides strides;

    static constexpr std::uint64_t noHome = ~std::uint64_t{0};
    std::uint64_t
        home;  ///< The lowest subtree that it starts in, if it searches that before the root. See subtreeNumberOf.

    /// Finds no more cells in the leaf of the last one, which is solid.
    void leaveLeaf() noexcept {
        while (depth != 0 && stack[depth - 1].link < 0) --depth;
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
