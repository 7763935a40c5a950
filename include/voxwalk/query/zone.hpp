// Seven levels of the tree, within which a cell's position and its offsets each fit one word.
#pragma once

#include <cstdint>

#include "../octree/parts.hpp"
#include "../simd/per_axis.hpp"
#include "packed_offsets.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A zone is the master cell, or a pool cell of level 6 or 13. Its *grains* are the parts of its lowest level: unit
/// cells in tier 0, and above that the zones of the tier below. So a volume up to 16,384 cells wide is a single zone.
struct Zone {
    static constexpr int levels = 7;
    static constexpr int grainBits = 2 * levels;
    static constexpr int topTier = topLevel / levels;

    static constexpr PackedCell beyond = ~PackedCell{0};

    KeptPerAxis corner;   ///< Mirrored.
    std::uint64_t depth;  ///< How much of the stack belongs to the zones around it.
    PackedCell last;      ///< No grain of the walk is higher on any axis. `beyond` if the line leaves before it ends.
    int tier;

    [[nodiscard]] VOXWALK_INLINE bool endsInside() const noexcept { return last != beyond; }
};

/// What the level of a zone's pool cell decides.
struct ZoneSize {
    double halfEdge;
    double lastCell;        ///< The edge, less 1.
    double offsetsPerCell;  ///< The scale of its PackedOffsets.
    double grainsPerCell;
    std::uint32_t shift;  ///< log2 of the edge of its parts, in grains.
    int tier;
};

struct ZoneTables {
    ZoneSize sizeAt[topLevel + 1] = {};

    PackedCell positionOf[partCount] = {};

    /// The bits that a packed grain keeps when it is shifted down that far.
    PackedCell bitsAtShift[Zone::grainBits] = {};

    /// The parts whose x + y + z is at most the index.
    std::uint64_t partsUpToSum[10] = {};

    consteval ZoneTables() {
        for (int level = 0; level <= topLevel; ++level) {
            const auto edge = powerOfTwo<double>(2 * level + 2);
            const int tier = level / Zone::levels;
            sizeAt[level] = {edge / 2,
                             edge - 1,
                             PackedOffsets::edge / edge,
                             powerOfTwo<double>(-Zone::grainBits * tier),
                             static_cast<std::uint32_t>(level % Zone::levels * 2),
                             tier};
        }
        for (int shift = 0; shift < Zone::grainBits; ++shift) {
            bitsAtShift[shift] = packedCell(Vec3i::all((1 << (Zone::grainBits - shift)) - 1));
        }
        for (int part = 0; part < partCount; ++part) {
            const Vec3i position = partPosition(part);
            positionOf[part] = packedCell(position);
            for (int sum = position.x + position.y + position.z; sum < 10; ++sum) partsUpToSum[sum] |= bitAt(part);
        }
    }
};

/// The part that holds `grain`, where parts are 2^shift grains wide. One product gathers its three digits.
VOXWALK_INLINE std::uint64_t partHolding(PackedCell grain, std::uint64_t shift) noexcept {
    constexpr std::uint64_t digits = 0x000300030003;
    return (grain >> shift & digits) * (bitAt(58) + bitAt(60 - 16) + bitAt(62 - 32)) >> 58;
}

/// x + y + z, where none is negative.
VOXWALK_INLINE std::uint64_t sumOfAxes(PackedCell cell) noexcept {
    return cell * opaque(bitAt(48) + bitAt(32) + bitAt(16)) >> 48;
}

/// The bits in which two grains differ, on any axis.
VOXWALK_INLINE std::uint64_t differingBits(PackedCell a, PackedCell b) noexcept {
    const PackedCell bits = a ^ b;
    return static_cast<std::uint16_t>(bits | bits >> 16 | bits >> 32);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
