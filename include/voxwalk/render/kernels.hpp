// Compiles the renderer's kernels for each instruction set.
#pragma once

#include "../simd/dispatch.hpp"
#include "pixel.hpp"
#include "tile_work.hpp"

#define VOXWALK_KERNELS "../render/kernels/kernels.inl"
#include "../simd/for_each_target.inl"

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline, or else only one source file includes this
VOXWALK_ENTRY const TileKernels& chosenTileKernels() noexcept { return VOXWALK_DISPATCH(tileKernels); }

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
