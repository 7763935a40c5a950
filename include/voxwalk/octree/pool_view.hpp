// The pool as queries see it: plain pointers, and no voxel type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "children.hpp"

namespace voxwalk::detail {

/// What a node is, and so what its link means. Only bricks have the forms after `solid`.
enum class Form : std::uint8_t {
    empty,     ///< No link.
    branch,    ///< The link is the first of its 64 children in the pool.
    solid,     ///< Every unit cell holds one voxel. The link is that voxel if it fits, or else its record.
    uniform,   ///< Every occupied cell holds one voxel, linked as for `solid`.
    packed4,   ///< A record with a mask of up to 4 cells, the occupied ones among them, and then their voxels in order.
    packed16,  ///< The same for up to 16.
    palette4,  ///< A record with 2 bit planes, which give each cell an index, and then 4 voxels.
    palette16,  ///< The same with 4 bit planes and 16 voxels.
    dense,      ///< A record with all 64 voxels.
};

/// One entry of the pool's parallel arrays.
struct Node {
    std::uint64_t occupancy = 0;  ///< The children that hold anything.
    std::uint32_t link = 0;
    Form form = Form::empty;

    // GCC zeroes three bytes of padding on the stack and reloads them as four, which stalls an edit at every brick.
    std::uint8_t unusedByte = 0;
    std::uint16_t unusedHalf = 0;

    VOXWALK_ALWAYS_INLINE friend bool operator==(const Node&, const Node&) = default;
};

inline constexpr std::size_t bytesPerNode = sizeof(std::uint64_t) + sizeof(std::uint32_t) + sizeof(Form);

/// A branch's children are a block of 64 entries. This many before them are not nodes, but hold its bounds.
inline constexpr std::uint32_t boundsEntries = sizeof(Box3i) / sizeof(std::uint64_t);

/// The entry before those holds the branch itself if it is a root, as no other block can.
inline constexpr std::uint32_t headerEntries = 1 + boundsEntries;
inline constexpr std::uint32_t blockEntries = headerEntries + childCount;

/// The first entries of the pool stay empty, so that idle vector lanes can read them while another thread edits.
inline constexpr std::uint32_t idleEntries = 4;

/// No block or record starts here.
inline constexpr std::uint32_t noLink = 0;

/// What tells apart the trees in one pool. The default is that of an empty tree.
struct PoolRoot {
    Place place;
    std::uint32_t index = 0;
};

/// Smaller branches keep no bounds. Theirs would gain rays little, and cost edits a quarter of their speed.
inline constexpr int lowestBoundedLevel = 2;

using Offset = Vec<std::uint32_t, 3>;

/// The first cell of a box on one axis, and above it the complement of the last, each modulo 2^16.
VOXWALK_INLINE constexpr std::uint32_t shortBounds(const Box3i& box, int axis) noexcept {
    return (static_cast<std::uint32_t>(box.min[axis]) & 0xffff) | static_cast<std::uint32_t>(-box.max[axis]) << 16;
}

/// A trivially copyable, read-only view of the pool. An edit invalidates it.
struct PoolView {
    /// A solid node stores 0. Rays never enter an empty node, so that marks it without a read of `form`.
    const std::uint64_t* occupancy = nullptr;

    /// Before each block, the branch's bounds again, for the vector lanes: see shortBounds.
    const std::uint32_t* link = nullptr;
    const Form* form = nullptr;

    /// The root is a branch whose corner is aligned only to its children, so it can straddle any plane. Every
    /// other node is aligned to its own size. Level 0 means that the pool is empty.
    Place root;
    std::uint32_t rootIndex = 0;

    [[nodiscard]] VOXWALK_INLINE bool empty() const noexcept { return root.level == 0; }

    [[nodiscard]] VOXWALK_INLINE Node operator[](std::uint32_t index) const noexcept {
        return {form[index] == Form::solid ? allChildren : occupancy[index], link[index], form[index]};
    }

    /// A box that holds the cells of the branch with that link, and the bounds of each branch below it. It is the
    /// smallest such box, except after erasing single cells, or an edit that failed.
    [[nodiscard]] VOXWALK_INLINE Box3i boundsOf(std::uint32_t branchLink) const noexcept {
        Box3i bounds;
        memcpy(static_cast<void*>(&bounds), occupancy + (branchLink - boundsEntries), sizeof bounds);
        return bounds;
    }

    /// A box around the cells of any node that is not empty.
    [[nodiscard]] VOXWALK_INLINE Box3i boundsOf(const Node& node, const Place& place) const noexcept {
        const bool isKept = node.form == Form::branch && place.level >= lowestBoundedLevel;
        return isKept ? boundsOf(node.link) : place.boxOfChildren(rangeOf(node.occupancy));
    }

    /// The same for the root. The pool is not empty.
    [[nodiscard]] VOXWALK_INLINE Box3i bounds() const noexcept { return boundsOf((*this)[rootIndex], root); }

    /// Where `cell` lies from the root's corner, modulo 2^32.
    [[nodiscard]] VOXWALK_INLINE Offset offsetOf(const Vec3i& cell) const noexcept {
        return cell.as<std::uint32_t>() - root.corner.as<std::uint32_t>();
    }

    /// Whether the root holds that offset. False for an empty pool. At the top level it holds every one: a cell
    /// below its corner wraps around to a child that is always empty.
    [[nodiscard]] VOXWALK_INLINE bool reaches(const Offset& offset) const noexcept {
        return (offset.x | offset.y | offset.z) >> 2 * root.level < 4 && !empty();
    }

    struct Found {
        std::uint32_t index;
        int level;
        int unitChild;  ///< Which child of its brick the unit cell is.
    };

    /// The node of `level` that holds `offset`, or the leaf above it. The root must reach the offset.
    [[nodiscard]] VOXWALK_INLINE Found find(const Offset& offset, int level = 0) const noexcept {
        // One product gathers the three digits of a child's number from 21 bits an axis, which hold ten levels.
        constexpr int packedLevels = 10;
        constexpr std::uint64_t digits = 3 * (1 + bitAt(21) + bitAt(42));
        constexpr std::uint64_t gather = bitAt(58) + bitAt(60 - 21) + bitAt(62 - 42);
        std::uint32_t index = rootIndex;
        int shift = 2 * root.level;
        Offset rest = offset;
        if (root.level >= packedLevels) [[unlikely]] {
            for (; shift >= 2 * packedLevels && shift > 2 * level && form[index] == Form::branch; shift -= 2) {
                index = link[index] + static_cast<std::uint32_t>(childAt(offset, shift / 2));
            }
            rest = Offset::from([&](int i) { return offset[i] % (1U << 2 * packedLevels); });
        }
        const std::uint64_t packed = rest.x | std::uint64_t{rest.y} << 21 | std::uint64_t{rest.z} << 42;
        const auto childBelow = [packed](int bits) {
            return static_cast<std::uint32_t>((packed >> bits & digits) * gather >> 58);
        };
        for (; (level == 0 || shift > 2 * level) && form[index] == Form::branch; shift -= 2)
            index = link[index] + childBelow(shift);
        return {index, shift >> 1, static_cast<int>(childBelow(0))};
    }

    /// The smallest node, of `lowestLevel` or more, that holds all of `cells`, or the leaf above it. The root if no
    /// other does, even where that does not either.
    [[nodiscard]] VOXWALK_INLINE Found enclosing(const Box3i& cells, int lowestLevel = 0) const noexcept {
        const Offset low = offsetOf(cells.min);
        const Offset high = offsetOf(cells.max - Vec3i::all(1));
        const int level =
            greater(highestBit((low.x ^ high.x) | (low.y ^ high.y) | (low.z ^ high.z) | 1) / 2, lowestLevel);
        return level < root.level && reaches(low) ? find(low, level) : Found{rootIndex, root.level, 0};
    }

    /// The node at `place`, which is aligned to its size, or the leaf that holds it. A place larger than the root's
    /// children that meets an occupied one gives a branch with no link, some of whose children may prove empty.
    [[nodiscard]] VOXWALK_INLINE Node at(const Place& place) const noexcept {
        if (empty()) return {};
        if (place.level >= root.level) {
            if ((root.childrenMeeting(place.box()) & occupancy[rootIndex]) == 0) return {};
            return {place.childrenMeeting(looseBounds()), noLink, Form::branch};
        }
        const Offset offset = offsetOf(place.corner);
        return reaches(offset) ? (*this)[find(offset, place.level).index] : Node{};
    }

    /// The cells of the root's occupied children: a loose bound that costs nothing. The pool is not empty.
    [[nodiscard]] VOXWALK_INLINE Box3i looseBounds() const noexcept {
        return root.boxOfChildren(rangeOf(occupancy[rootIndex]));
    }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A child of `node`, which lies at `place`, above the bricks, and may have come from `at`. A leaf is its own child.
/// Inlining is not forced, so that recursive callers keep small frames in an unoptimised build.
inline Node childOf(const PoolView& pool, const Node& node, const Place& place, int child) noexcept {
    if (node.form != Form::branch) return node;
    return node.link != noLink ? pool[node.link + std::uint32_t(child)] : pool.at(place.child(child));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
