// Compiles the kernels of line integrals for each instruction set.
#pragma once

#include "../simd/dispatch.hpp"
#include "chord_lanes.hpp"

#define VOXWALK_KERNELS "../integrate/siddon.inl"
#include "../simd/for_each_target.inl"

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

template <class Tick, int N>
unsigned walkChords(ChordLanes<Tick, N>& lanes, const ImageData& image, int wanted) noexcept {
    return VOXWALK_DISPATCH(walkUntilIdle(lanes, image, wanted));
}

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
