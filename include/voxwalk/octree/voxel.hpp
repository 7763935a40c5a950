// What a cell can hold.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "../support/compiler.hpp"

namespace voxwalk {

/// The default voxel, which files and the renderer use.
struct Voxel {
    std::uint8_t r = 0;             ///< Red, in sRGB.
    std::uint8_t g = 0;             ///< Green, in sRGB.
    std::uint8_t b = 0;             ///< Blue, in sRGB.
    std::uint8_t illumination = 0;  ///< How brightly it glows by itself: 0 not at all.

    /// Compares every field.
    VOXWALK_INLINE friend constexpr bool operator==(Voxel p, Voxel q) noexcept {
        return __builtin_bit_cast(std::uint32_t, p) == __builtin_bit_cast(std::uint32_t, q);
    }
};

/// What an OctreeVolume can store. Voxels that compare equal are interchangeable: neighbours merge into one of them.
template <class V>
concept VoxelType = std::regular<V> && std::is_trivially_copyable_v<V>;

}  // namespace voxwalk
