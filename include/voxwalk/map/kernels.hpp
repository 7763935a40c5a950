// Compiles the map's kernel for each instruction set.
#pragma once

#include "../simd/dispatch.hpp"
#include "beam_lanes.hpp"

#define VOXWALK_KERNELS "../map/layer.inl"
#include "../simd/for_each_target.inl"

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline, or else only one source file includes this
VOXWALK_ENTRY int crossLayer(const BeamLayer& layer) noexcept { return VOXWALK_DISPATCH(markLayer(layer)); }

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
