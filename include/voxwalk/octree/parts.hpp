// The 4 x 4 x 4 parts of a pool cell, and sets of them as 64-bit masks.
//
// The pool keeps every second level of the octree, so a pool cell's parts are its grandchildren. At level L a part is
// 4^L unit cells wide: a pool cell of level 0, a brick, has unit cells as its parts.
#pragma once

#include <cstdint>

#include "../geometry/box.hpp"
#include "../support/integers.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

inline constexpr int partCount = 64;
inline constexpr std::uint64_t allParts = ~std::uint64_t{0};

/// Parts of this level are 2^30 wide, so two of them span the index range.
inline constexpr int topLevel = 15;

VOXWALK_INLINE constexpr std::int32_t partEdge(int level) noexcept { return std::int32_t{1} << 2 * level; }

/// A part's number is x + 4y + 16z.
VOXWALK_INLINE constexpr Vec3i partPosition(int part) noexcept { return {part & 3, part >> 2 & 3, part >> 4}; }

/// The part that holds the unit cell at `offset` from a corner of the same or a higher level.
template <class Integer>
VOXWALK_INLINE constexpr int partAt(const Vec<Integer, 3>& offset, int level) noexcept {
    const int shift = 2 * level;
    return static_cast<int>((offset.x >> shift & 3) + 4 * (offset.y >> shift & 3) + 16 * (offset.z >> shift & 3));
}

/// The parts whose positions are in `range`, which lies within [0, 4) and is not empty.
VOXWALK_INLINE constexpr std::uint64_t partsIn(const Box3i& range) noexcept {
    const std::uint64_t row = bitAt(range.max.x) - bitAt(range.min.x);
    const std::uint64_t rows = (bitAt(4 * range.max.y) - bitAt(4 * range.min.y)) & 0x1111;
    const std::uint64_t layers = (allParts >> (64 - 16 * range.max.z)) & (allParts << 16 * range.min.z);
    return row * rows * 0x0001000100010001 & layers;
}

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

/// The smallest range of positions that holds `parts`, which is not empty.
VOXWALK_INLINE Box3i rangeOf(std::uint64_t parts) noexcept {
    std::uint64_t layer = parts | parts >> 32;
    layer = (layer | layer >> 16) & 0xffff;
    std::uint64_t row = layer | layer >> 8;
    row = (row | row >> 4) & 0xf;
    return {{lowestBit(row), lowestBit(layer) / 4, lowestBit(parts) / 16},
            {highestBit(row) + 1, highestBit(layer) / 4 + 1, highestBit(parts) / 16 + 1}};
}

/// Where a pool cell lies.
struct Place {
    Vec3i corner;
    int level = 0;

    /// The part of that number, which must be inside the index range. A brick's parts have level -1.
    [[nodiscard]] VOXWALK_INLINE constexpr Place part(int number) const noexcept {
        return {corner + partPosition(number) * partEdge(level), level - 1};
    }

    /// Its unit cells. Not for a large master cell, whose far corner may overflow.
    [[nodiscard]] VOXWALK_INLINE constexpr Box3i box() const noexcept {
        return {corner, corner + Vec3i::all(partEdge(level + 1))};
    }

    /// The unit cells of the parts in `range`.
    [[nodiscard]] VOXWALK_INLINE constexpr Box3i boxOfParts(const Box3i& range) const noexcept {
        const auto plane = [this](int i, std::int64_t position) {
            return static_cast<std::int32_t>(corner[i] + position * partEdge(level));
        };
        return {Vec3i::from([&](int i) { return plane(i, range.min[i]); }),
                Vec3i::from([&](int i) { return plane(i, range.max[i]); })};
    }

    /// The parts that hold a cell of `cells`, a box in the index range that is not empty.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t partsMeeting(const Box3i& cells) const noexcept {
        const Vec3i low = lowestPart(cells);
        const Vec3i high = highestPart(cells);
        return (low.x | low.y | low.z) > 3 || (high.x | high.y | high.z) < 0 ? 0 : partsKnownToMeet(cells);
    }

    /// The same, where there are some.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t partsKnownToMeet(const Box3i& cells) const noexcept {
        const Vec3i low = lowestPart(cells);
        const Vec3i high = highestPart(cells);
        return partsFrom(low.x + 4 * low.y + 16 * low.z) & partsUpTo(high.x + 4 * high.y + 16 * high.z);
    }

private:
    [[nodiscard]] VOXWALK_INLINE Vec3i lowestPart(const Box3i& cells) const noexcept {
        return Vec3i::from([&](int i) { return greater((cells.min[i] - corner[i]) >> 2 * level, 0); });
    }

    [[nodiscard]] VOXWALK_INLINE Vec3i highestPart(const Box3i& cells) const noexcept {
        return Vec3i::from([&](int i) { return lesser((cells.max[i] - 1 - corner[i]) >> 2 * level, 3); });
    }
};

/// The aligned pool cell of that level which holds `cell`.
VOXWALK_INLINE constexpr Place placeAround(const Vec3i& cell, int level) noexcept {
    const std::int32_t alignment = -partEdge(level + 1);
    return {{cell.x & alignment, cell.y & alignment, cell.z & alignment}, level};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
