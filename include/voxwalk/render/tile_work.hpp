// What passes between a tile and the vector kernels, which do not know its voxel type.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "../octree/voxel.hpp"
#include "../query/hit.hpp"
#include "anchors.hpp"
#include "frame.hpp"

namespace voxwalk::detail {

/// The most lanes that any instruction set has. A tile's arrays are padded to a multiple of it.
inline constexpr int widestLanes = 16;

/// Room for `Count` floats for each of that many blocks, which the kernels lay out as suits their lanes.
template <int Count>
struct alignas(sizeof(float) * widestLanes) LaneRoom {
    float values[Count * widestLanes];
};

using ShadeRoom = LaneRoom<4>;
using SurfaceRoom = LaneRoom<11>;

/// Where the byte at that address is among the 32 bits of a voxel or a pixel.
VOXWALK_INLINE constexpr int shiftOfByte(int index) noexcept {
    return std::endian::native == std::endian::little ? 8 * index : 24 - 8 * index;
}

/// Each array has an element for each block.
struct TileWork {
    int count;
    Vec2i corner;
    const std::int32_t* x;  ///< From the corner.
    const std::int32_t* y;
    Ray3f* rays;  ///< Camera rays, and then each lamp's shadow rays in their place.
    const Hit<float, Voxel>* hits;
    SurfaceRoom* surfaces;
    std::int32_t* isBlocked;
    Vec3i anchor;  ///< That of the surfaces.

    /// Null if faces are those of cells. Otherwise each of `rays` has become a face's point, with its normal as the
    /// direction, and this gets the block that each shadow ray comes from.
    std::int32_t* sources;

    /// Sets `isBlocked` for the first `count` rays.
    void (*castShadowRays)(const TileWork& work, std::size_t count);
    void* caster;  ///< For that function.
};

struct TileKernels {
    /// Writes the camera rays.
    void (*writeCameraRays)(const Lens&, const TileWork&, int sample);

    /// Lights the hits of those rays, and adds their shades to `sums`, which the first sample need not find cleared.
    /// Returns how many shadow rays that took.
    std::uint64_t (*shade)(const Frame&, const TileWork&, int sample, ShadeRoom* sums);

    /// Writes the means of `count` sums as pixels, at steps of pixelStep.
    void (*encode)(const ShadeRoom* sums, int count, int samples, PixelFormat, std::uint8_t* pixels);
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// Those of the instruction set that is in use.
VOXWALK_ENTRY const TileKernels& chosenTileKernels() noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
