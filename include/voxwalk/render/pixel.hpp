// The steps of drawing for one lane, which any processor and a GPU can run.
#pragma once

#include "../octree/volume_view.hpp"
#include "../query/trace.hpp"
#include "../simd/scalar.hpp"
#include "tile_work.hpp"

#define VOXWALK_LANES 1
namespace voxwalk::detail::inline VOXWALK_BUILD::portable {
#include "kernels/pixel_steps.inl"
}
#undef VOXWALK_LANES

namespace voxwalk::detail::inline VOXWALK_BUILD {

VOXWALK_HOST_DEVICE inline Ray3f rayThrough(const Lens& lens, const Vec2i& block, int sample) noexcept {
    Ray3f ray;
    portable::cameraRays(lens, {block.x, block.y}, sample).storeFrom(&ray);
    return ray;
}

/// `hit`, with the Voxel that shows it.
template <class V, class ToVoxel>
VOXWALK_HOST_DEVICE Hit<float, Voxel> appearanceOf(const Hit<float, V>& hit, const ToVoxel& toVoxel) {
    return {hit.cell, hit.normal, hit.t, hit ? Voxel(toVoxel(hit.voxel)) : Voxel{}};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
