// Seven levels of the tree, within which a node's position and its offsets each fit one word.
//
// The descent keeps both in fixed point, and loses two bits of them a level. A volume up to 16,384 cells wide is a
// single subtree. A wider one is subtrees within subtrees, and the offsets are worked out afresh in doubles on entering
// each.
#pragma once

#include <cstdint>

#include "../../octree/children.hpp"
#include "../../simd/per_axis.hpp"
#include "packed_offsets.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A subtree starts at the root, or at a node of level 6 or 13. Positions in it count its smallest children. Those are
/// unit cells if its height is 0, and otherwise the subtrees of the next height down.
struct Subtree {
    static constexpr int levels = 7;
    static constexpr int positionBits = 2 * levels;
    static constexpr double edge = 1 << positionBits;  ///< Of one of height 0.
    static constexpr int topHeight = topLevel / levels;

    static constexpr PackedCell beyond = ~PackedCell{0};

    KeptPerAxis corner;   ///< Mirrored.
    std::uint64_t depth;  ///< How much of the stack belongs to the subtrees around it.
    PackedCell last;  ///< No position of the walk is higher on any axis. `beyond` if the line leaves before it ends.
    int height;

    [[nodiscard]] bool endsInside() const noexcept { return last != beyond; }
};

/// What the level of a subtree's node decides.
struct SubtreeSize {
    double halfEdge;
    double lastCell;        ///< The edge, less 1.
    double offsetsPerCell;  ///< The scale of its PackedOffsets.
    double positionScale;
    std::uint32_t shift;  ///< log2 of the edge of its children, in its smallest children.
    int height;
};

struct SubtreeTables {
    SubtreeSize sizeAt[topLevel + 1] = {};

    PackedCell positionOf[childCount] = {};

    /// The bits that a packed position keeps when it is shifted down that far.
    PackedCell bitsAtShift[Subtree::positionBits] = {};

    /// The children whose x + y + z is at most the index.
    std::uint64_t childrenUpToSum[10] = {};

    consteval SubtreeTables() {
        for (int level = 0; level <= topLevel; ++level) {
            const auto edge = powerOfTwo<double>(2 * level + 2);
            const int height = level / Subtree::levels;
            sizeAt[level] = {edge / 2,
                             edge - 1,
                             PackedOffsets::edge / edge,
                             powerOfTwo<double>(-Subtree::positionBits * height),
                             static_cast<std::uint32_t>(level % Subtree::levels * 2),
                             height};
        }
        for (int shift = 0; shift < Subtree::positionBits; ++shift) {
            bitsAtShift[shift] = packedCell(Vec3i::all((1 << (Subtree::positionBits - shift)) - 1));
        }
        for (int child = 0; child < childCount; ++child) {
            const Vec3i position = childPosition(child);
            positionOf[child] = packedCell(position);
            for (int sum = position.x + position.y + position.z; sum < 10; ++sum) childrenUpToSum[sum] |= bitAt(child);
        }
    }
};

/// A number for the subtree of height 0 that holds `cell`.
inline std::uint64_t subtreeNumberOf(const Vec3i& cell) noexcept {
    const auto part = [&](int i) {
        return std::uint64_t{static_cast<std::uint32_t>(cell[i]) >> Subtree::positionBits} << 20 * i;
    };
    return part(0) | part(1) | part(2);
}

/// The child that holds `position`, where children are 2^shift positions wide. One product gathers its three digits.
inline std::uint64_t childHolding(PackedCell position, std::uint64_t shift) noexcept {
    constexpr std::uint64_t digits = 0x000300030003;
    return (position >> shift & digits) * (bitAt(58) + bitAt(60 - 16) + bitAt(62 - 32)) >> 58;
}

/// x + y + z, where none is negative.
inline std::uint64_t sumOfAxes(PackedCell cell) noexcept {
    return cell * optBarrier(bitAt(48) + bitAt(32) + bitAt(16)) >> 48;
}

/// The bits in which two positions differ, on any axis.
inline std::uint64_t differingBits(PackedCell a, PackedCell b) noexcept {
    const PackedCell bits = a ^ b;
    return static_cast<std::uint16_t>(bits | bits >> 16 | bits >> 32);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
