// What a single line's three coordinates are kept in, between the registers of any instruction set.
#pragma once

#include <cstdint>

#include "../geometry/vec.hpp"
#include "../support/floats.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Room for any PerAxis. More alignment would make every caller realign its stack.
struct alignas(16) KeptPerAxis {
    double lane[4];
};

/// A box of cells, lined up with the first and the last 16 bytes of a Box3i.
struct alignas(16) CellRange {
    std::int32_t min[4];  ///< A spare, then x, y and z.
    std::int32_t max[4];  ///< x, y and z, then a spare.
};

/// x, y, z and z again, in 16 bits each.
using PackedCell = std::uint64_t;

VOXWALK_ALWAYS_INLINE constexpr PackedCell packedCell(const Vec3i& cell) noexcept {
    const auto wide = cell.as<std::uint32_t>().as<std::uint64_t>();
    return wide.x | wide.y << 16 | wide.z << 32 | wide.z << 48;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
