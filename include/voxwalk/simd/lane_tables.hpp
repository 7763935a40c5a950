// Constants that the lane types load.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "../support/floats.hpp"
#include "../support/integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr std::int32_t counting[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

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

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
