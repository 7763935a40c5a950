// Constants that the lane types load.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "../octree/parts.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

template <class Element>
struct CountingTable {
    Element values[64 / sizeof(Element)] = {};

    consteval CountingTable() {
        Element next = 0;
        for (Element& value : values) value = next++;
    }
};

template <class Element>
inline constexpr CountingTable<Element> countingTable;

/// Each part's position, and the same on each projection's first and second axis.
struct PartPositions {
    alignas(16) std::uint32_t own[partCount][4] = {};
    alignas(16) std::uint32_t onFirstAxes[partCount][4] = {};
    alignas(16) std::uint32_t onSecondAxes[partCount][4] = {};

    consteval PartPositions() {
        for (int part = 0; part < partCount; ++part) {
            const auto position = partPosition(part).as<std::uint32_t>();
            for (int lane = 0; lane < 4; ++lane) {
                own[part][lane] = position[lesser(lane, 2)];
                onFirstAxes[part][lane] = position[lane / 2];
                onSecondAxes[part][lane] = position[lane == 0 ? 1 : 2];
            }
        }
    }
};

inline constexpr PartPositions partPositions;

/// For each set of up to eight lanes, a lane number in every four bits.
struct LaneOrders {
    std::uint32_t packing[256] = {};    ///< The lanes of the set, in order.
    std::uint32_t spreading[256] = {};  ///< For each lane of the set, how many come before it.

    consteval LaneOrders() {
        for (unsigned lanes = 0; lanes < 256; ++lanes) {
            for (unsigned lane = 0, rank = 0; lane < 8; ++lane) {
                if ((lanes >> lane & 1) == 0) continue;
                packing[lanes] |= lane << 4 * rank;
                spreading[lanes] |= rank++ << 4 * lane;
            }
        }
    }
};

inline constexpr LaneOrders laneOrders;

}  // namespace voxwalk::inline VOXWALK_ISA::detail
