// The parts of a cell that one line may cross, looked up by its slope and offset in each projection.
#pragma once

#include <cstdint>

#include "../octree/parts.hpp"
#include "projection.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// For a line that runs in the positive direction. Each entry serves a range of lines, so it lets in some parts that
/// are not crossed: those that the line misses by up to a thirtieth of their edge.
struct CrossingTable {
    static constexpr int slopeBits = 7;
    static constexpr int slopes = 1 << slopeBits;

    /// The offsets of a Probe are told apart by their top bits. Those of a crossed cell are in the first half.
    static constexpr int offsetBits = 9;
    static constexpr int offsets = 1 << offsetBits;

    /// By the weight a and the offset, which of the few possible patterns the line makes in a 4 x 4 square.
    alignas(64) std::uint8_t patternOf[slopes + 1][offsets] = {};

    /// The parts that lie behind each pattern in each projection.
    std::uint64_t partsOf[projectionCount][256] = {};

    /// The parts whose x + y + z is at most the index.
    std::uint64_t partsUpToSum[10] = {};

    consteval CrossingTable() {
        Patterns patterns;
        for (int slope = 0; slope <= slopes; ++slope) fillRow(slope, patterns);
        for (int part = 0; part < partCount; ++part) {
            const Vec3i position = partPosition(part);
            for (int sum = position.x + position.y + position.z; sum < 10; ++sum) partsUpToSum[sum] |= bitAt(part);
        }
    }

private:
    /// A hash table from a set of squares to its number.
    struct Patterns {
        static constexpr unsigned size = 1021;
        unsigned squares[size] = {};
        std::uint8_t number[size] = {};
        int count = 1;  // the empty pattern is 0
    };

    consteval void fillRow(int slope, Patterns& patterns) {
        // In steps of 1 / (2 slopes) of a part, the square i, j lies (2i - 3) a - (2j - 3) b from the centre. It is
        // crossed if that and the centre's offset add up to at most half a part. One more step covers all rounding.
        constexpr int stepsPerOffset = 16 * slopes / offsets;
        unsigned changes[offsets] = {};
        for (int square = 0; square < 16; ++square) {
            const auto from = [&](int a) { return (square % 4 * 2 - 3) * a - (square / 4 * 2 - 3) * (slopes - a); };
            const int least = lesser(from(slope), from(lesser(slope + 1, slopes)));
            const int most = greater(from(slope), from(lesser(slope + 1, slopes)));
            changes[(8 * slopes - slopes - most - 1) / stepsPerOffset] ^= 1U << square;
            changes[(8 * slopes + slopes - least + 1) / stepsPerOffset + 1] ^= 1U << square;
        }
        unsigned squares = 0;
        std::uint8_t number = 0;
        // Here an offset is counted from one edge before the centre, and a Probe counts from half an edge.
        for (int offset = offsets / 4 - offsets / 64; offset < offsets * 3 / 4 + offsets / 64; ++offset) {
            if (changes[offset] != 0) number = numberOf(squares ^= changes[offset], patterns);
            patternOf[slope][(offset + offsets * 3 / 4) % offsets] = number;
        }
    }

    consteval std::uint8_t numberOf(unsigned squares, Patterns& patterns) {
        unsigned slot = squares % Patterns::size;
        while (patterns.squares[slot] != squares && patterns.squares[slot] != 0) slot = (slot + 1) % Patterns::size;
        if (patterns.squares[slot] == squares) return patterns.number[slot];
        for (int square = 0; square < 16; ++square) {
            if (!hasBit(squares, square)) continue;
            partsOf[0][patterns.count] |= std::uint64_t{0x0001000100010001} << square;
            partsOf[1][patterns.count] |= std::uint64_t{0x1111} << (square % 4 + square / 4 * 16);
            partsOf[2][patterns.count] |= std::uint64_t{0xf} << 4 * square;
        }
        patterns.squares[slot] = squares;
        return patterns.number[slot] = static_cast<std::uint8_t>(patterns.count++);
    }
};

inline constexpr CrossingTable hostCrossings;
#ifdef __CUDACC__
static __device__ constexpr CrossingTable deviceCrossings = hostCrossings;
#endif

VOXWALK_INLINE const CrossingTable& crossings() noexcept {
#ifdef __CUDA_ARCH__
    return deviceCrossings;
#else
    return hostCrossings;
#endif
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
