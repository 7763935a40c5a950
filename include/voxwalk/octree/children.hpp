// The 4 x 4 x 4 children of a node, and sets of them as 64-bit masks.
//
// The pool keeps every second level of the octree, which makes it a 64-tree. At level L a child is 4^L unit cells wide.
// A node of level 0, a brick, has unit cells as its children.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "../geometry/box.hpp"
#include "../support/integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr int childCount = 64;
inline constexpr std::uint64_t allChildren = ~std::uint64_t{0};

/// Children of this level are 2^30 wide, so two of them span the index range.
inline constexpr int topLevel = 15;

VOXWALK_INLINE constexpr std::int32_t childEdge(int level) noexcept { return std::int32_t{1} << 2 * level; }

/// A child's number is x + 4y + 16z.
VOXWALK_INLINE constexpr Vec3i childPosition(int child) noexcept { return {child & 3, child >> 2 & 3, child >> 4}; }

/// The child that holds the unit cell at `offset` from a corner of the same or a higher level.
template <class Integer>
VOXWALK_INLINE constexpr int childAt(const Vec<Integer, 3>& offset, int level) noexcept {
    const int shift = 2 * level;
    return static_cast<int>((offset.x >> shift & 3) + 4 * (offset.y >> shift & 3) + 16 * (offset.z >> shift & 3));
}

/// The children whose positions are in `range`, which lies within [0, 4) and is not empty.
VOXWALK_INLINE constexpr std::uint64_t childrenIn(const Box3i& range) noexcept {
    const std::uint64_t row = bitAt(range.max.x) - bitAt(range.min.x);
    const std::uint64_t rows = (bitAt(4 * range.max.y) - bitAt(4 * range.min.y)) & 0x1111;
    const std::uint64_t layers = (allChildren >> (64 - 16 * range.max.z)) & (allChildren << 16 * range.min.z);
    return row * rows * 0x0001000100010001 & layers;
}

/// The children at or after each child, and at or before it, on all three axes.
struct ChildCorners {
    std::uint64_t from[childCount] = {};
    std::uint64_t upTo[childCount] = {};

    VOXWALK_INLINE static constexpr std::uint64_t childrenFrom(int child) noexcept {
        return childrenIn({childPosition(child), Vec3i::all(4)});
    }
    VOXWALK_INLINE static constexpr std::uint64_t childrenUpTo(int child) noexcept {
        return childrenIn({{}, childPosition(child) + Vec3i::all(1)});
    }

    consteval ChildCorners() {
        for (int child = 0; child < childCount; ++child) {
            from[child] = childrenFrom(child);
            upTo[child] = childrenUpTo(child);
        }
    }
};

#ifdef __CUDA_ARCH__
VOXWALK_INLINE std::uint64_t childrenFrom(int child) noexcept { return ChildCorners::childrenFrom(child); }
VOXWALK_INLINE std::uint64_t childrenUpTo(int child) noexcept { return ChildCorners::childrenUpTo(child); }
#else
inline constexpr ChildCorners childCorners;
VOXWALK_INLINE std::uint64_t childrenFrom(int child) noexcept { return childCorners.from[child]; }
VOXWALK_INLINE std::uint64_t childrenUpTo(int child) noexcept { return childCorners.upTo[child]; }
#endif

/// The children for which `holds(child)` is true. A test that has no branch becomes a few vector instructions.
template <class Holds>
std::uint64_t childrenWhere(Holds holds) noexcept {
    std::uint8_t flags[childCount];
    for (int child = 0; child < childCount; ++child) flags[child] = holds(child) ? 1 : 0;
    std::uint64_t children = 0;
    for (int first = 0; first < childCount; first += 8) {
        // The product gathers the low bits of eight bytes in its top byte.
        constexpr std::uint64_t gather =
            std::endian::native == std::endian::little ? 0x0102040810204080 : 0x8040201008040201;
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, flags + first, sizeof bytes);
        children |= (bytes * gather >> 56) << first;
    }
    return children;
}

/// The smallest range of positions that holds `children`, which is not empty.
VOXWALK_INLINE Box3i rangeOf(std::uint64_t children) noexcept {
    std::uint64_t layer = children | children >> 32;
    layer = (layer | layer >> 16) & 0xffff;
    std::uint64_t row = layer | layer >> 8;
    row = (row | row >> 4) & 0xf;
    return {{lowestBit(row), lowestBit(layer) / 4, lowestBit(children) / 16},
            {highestBit(row) + 1, highestBit(layer) / 4 + 1, highestBit(children) / 16 + 1}};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::detail {

/// Where a node lies.
struct Place {
    Vec3i corner;
    int level = 0;

    /// The child of that number, which must be inside the index range. A brick's children have level -1.
    [[nodiscard]] VOXWALK_INLINE constexpr Place child(int number) const noexcept {
        return {corner + childPosition(number) * childEdge(level), level - 1};
    }

    /// Its unit cells. Not for a large root, whose far corner may overflow.
    [[nodiscard]] VOXWALK_INLINE constexpr Box3i box() const noexcept {
        return {corner, corner + Vec3i::all(childEdge(level + 1))};
    }

    /// The unit cells of the children in `range`.
    [[nodiscard]] VOXWALK_INLINE constexpr Box3i boxOfChildren(const Box3i& range) const noexcept {
        const auto plane = [this](int i, std::int64_t position) {
            return static_cast<std::int32_t>(corner[i] + position * childEdge(level));
        };
        return {Vec3i::from([&](int i) { return plane(i, range.min[i]); }),
                Vec3i::from([&](int i) { return plane(i, range.max[i]); })};
    }

    /// The children that hold a cell of `cells`, a box in the index range that is not empty.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t childrenMeeting(const Box3i& cells) const noexcept {
        const Vec3i low = lowestChild(cells);
        const Vec3i high = highestChild(cells);
        return (low.x | low.y | low.z) > 3 || (high.x | high.y | high.z) < 0 ? 0 : childrenKnownToMeet(cells);
    }

    /// The same, where there are some.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t childrenKnownToMeet(const Box3i& cells) const noexcept {
        const Vec3i low = lowestChild(cells);
        const Vec3i high = highestChild(cells);
        return childrenFrom(low.x + 4 * low.y + 16 * low.z) & childrenUpTo(high.x + 4 * high.y + 16 * high.z);
    }

private:
    [[nodiscard]] VOXWALK_INLINE Vec3i lowestChild(const Box3i& cells) const noexcept {
        return Vec3i::from([&](int i) { return greater((cells.min[i] - corner[i]) >> 2 * level, 0); });
    }

    [[nodiscard]] VOXWALK_INLINE Vec3i highestChild(const Box3i& cells) const noexcept {
        return Vec3i::from([&](int i) { return lesser((cells.max[i] - 1 - corner[i]) >> 2 * level, 3); });
    }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The aligned node of that level which holds `cell`.
VOXWALK_INLINE constexpr Place placeAround(const Vec3i& cell, int level) noexcept {
    const std::int32_t alignment = -childEdge(level + 1);
    return {{cell.x & alignment, cell.y & alignment, cell.z & alignment}, level};
}

/// The level of the smallest aligned node that holds `cells`, which is not empty.
VOXWALK_INLINE int levelAround(const Box3i& cells) noexcept {
    const auto differing = [&](int i) { return static_cast<std::uint32_t>(cells.min[i] ^ (cells.max[i] - 1)); };
    return highestBit(differing(0) | differing(1) | differing(2) | 1) / 2;
}

/// Whether four children of that level span `cells` on every axis.
inline bool fitsUnderRoot(const Box3i& cells, int level) noexcept {
    const auto fits = [&](int i) { return ((cells.max[i] - 1) >> 2 * level) - (cells.min[i] >> 2 * level) < 4; };
    return fits(0) && fits(1) && fits(2);
}

/// The root of that level whose first child holds the low corner of `cells`.
inline Place rootAround(const Box3i& cells, int level) noexcept {
    const std::int32_t edge = childEdge(lesser(level, topLevel));
    return {Vec3i::from([&](int i) { return cells.min[i] & -edge; }), level};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
