// Which of a node's 64 children can a ray cross? A table answers for each of the three views.
//
// Seen along an axis, the node is a square of 4 x 4 and the ray is a line across it. Which squares the line touches is
// fixed by two numbers, its slope and its offset, and at most 256 patterns occur. One look-up gives the
// pattern's number, and a second the children that lie behind those squares. An entry serves a range of slopes and
// offsets, and has every square that any line in that range touches.
#pragma once

#include <cstdint>

#include "../../octree/children.hpp"
#include "../projection.hpp"
#include "packed_offsets.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// For a line that runs in the positive direction. Each entry serves a range of lines, so it lets in some children that
/// are not crossed: those that the line misses by up to a sixteenth of their edge, which PackedOffsets::bias covers.
struct CrossingTable {
    static constexpr int steps = PackedOffsets::steps;

    /// A row serves the weights of two steps.
    static constexpr int slopes = PackedOffsets::stepsPerEdge / 2;

    /// By the weight a and the offset's step, which of the few possible patterns the line makes in a 4 x 4 square.
    alignas(64) std::uint8_t patternOf[slopes + 1][steps] = {};

    /// The children that lie behind each pattern in each projection.
    std::uint64_t childrenOf[projectionCount][256] = {};

    /// For a weight on the scale of PackedOffsets.
    [[nodiscard]] const std::uint8_t* rowOf(std::int32_t weight) const noexcept {
        return patternOf[static_cast<std::uint32_t>(weight) / (2 * PackedOffsets::step)];
    }
};

/// Fills a CrossingTable a few rows at a time, as MSVC allows a constant only 100,000 steps.
struct CrossingTableMaker {
    static constexpr int rowsAtOnce = 8;

    CrossingTable table;

    [[nodiscard]] consteval CrossingTableMaker withRowsFrom(int first) const {
        CrossingTableMaker next = *this;
        for (int slope = first; slope < first + rowsAtOnce && slope <= slopes; ++slope) next.fillRow(slope);
        return next;
    }

private:
    static constexpr int steps = CrossingTable::steps;
    static constexpr int slopes = CrossingTable::slopes;

    /// A hash table from a set of squares to its number.
    struct Patterns {
        static constexpr unsigned size = 1021;
        unsigned squares[size] = {};
        std::uint8_t number[size] = {};
        int count = 1;  // the empty pattern is 0
    } patterns_;

    consteval void fillRow(int slope) {
        // The square i, j is touched where the node's offset is from ((3 - i) a + j b) / 4 to a quarter edge more. In
        // half steps, a quarter edge is `slopes`. The bias has a quarter step more than is counted here. With that,
        // an error of under three quarters of a step lowers an offset by under one half step, or raises it by under
        // two.
        constexpr int bias = 2 * PackedOffsets::bias / PackedOffsets::step;
        unsigned changes[steps] = {};
        for (int square = 0; square < 16; ++square) {
            const auto from = [&](int a) { return bias + (3 - square % 4) * a + square / 4 * (slopes - a); };
            const int least = lesser(from(slope), from(lesser(slope + 1, slopes)));
            const int most = greater(from(slope), from(lesser(slope + 1, slopes)));
            changes[(least - 1) / 2] ^= 1U << square;
            changes[(most + slopes + 1) / 2 + 1] ^= 1U << square;
        }
        unsigned squares = 0;
        std::uint8_t number = 0;
        for (int step = 0; step < steps; ++step) {
            if (changes[step] != 0) number = numberOf(squares ^= changes[step]);
            table.patternOf[slope][step] = number;
        }
    }

    consteval std::uint8_t numberOf(unsigned squares) {
        unsigned slot = squares % Patterns::size;
        while (patterns_.squares[slot] != squares && patterns_.squares[slot] != 0) slot = (slot + 1) % Patterns::size;
        if (patterns_.squares[slot] == squares) return patterns_.number[slot];
        for (int square = 0; square < 16; ++square) {
            if (!hasBit(squares, square)) continue;
            table.childrenOf[0][patterns_.count] |= std::uint64_t{0x0001000100010001} << square;
            table.childrenOf[1][patterns_.count] |= std::uint64_t{0x1111} << (square % 4 + square / 4 * 16);
            table.childrenOf[2][patterns_.count] |= std::uint64_t{0xf} << 4 * square;
        }
        patterns_.squares[slot] = squares;
        return patterns_.number[slot] = static_cast<std::uint8_t>(patterns_.count++);
    }
};

template <int Rounds>
inline constexpr CrossingTableMaker crossingTableAfter =
    crossingTableAfter<Rounds - 1>.withRowsFrom((Rounds - 1) * CrossingTableMaker::rowsAtOnce);

template <>
inline constexpr CrossingTableMaker crossingTableAfter<0>{};

consteval CrossingTable crossingTable() {
    return crossingTableAfter<CrossingTable::slopes / CrossingTableMaker::rowsAtOnce + 1>.table;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
