// Constants that the lane types load.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "../support/floats.hpp"
#include "../support/integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr std::int32_t counting[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
inline constexpr std::int32_t ownBits[8] = {1, 2, 4, 8, 16, 32, 64, 128};

/// For each set of up to eight lanes, a lane number in every byte.
struct LaneOrders {
    std::uint8_t packing[256][8] = {};    ///< The lanes of the set, in order.
    std::uint8_t spreading[256][8] = {};  ///< For each lane of the set, how many come before it.

    consteval LaneOrders() {
        for (unsigned lanes = 0; lanes < 256; ++lanes) {
            for (std::uint8_t lane = 0, rank = 0; lane < 8; ++lane) {
                if ((lanes >> lane & 1) == 0) continue;
                packing[lanes][rank] = lane;
                spreading[lanes][lane] = rank++;
            }
        }
    }
};

inline constexpr LaneOrders laneOrders;

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
