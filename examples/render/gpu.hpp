// Drawing on a CUDA device, where the program was built with CUDA.
#pragma once

#include <stdexcept>
#include <voxwalk/voxwalk.hpp>

namespace example {

/// Draws the pixels and any depths of `image`, which is unpadded and in host memory.
#ifdef EXAMPLE_HAS_CUDA
void drawOnGpu(const voxwalk::OctreeVolume<>& volume, const voxwalk::RenderSettings& settings,
               const voxwalk::ImageView& image);
#else
inline void drawOnGpu(const voxwalk::OctreeVolume<>&, const voxwalk::RenderSettings&, const voxwalk::ImageView&) {
    throw std::runtime_error("--gpu: this program was built without CUDA; use scripts/gpu demo");
}
#endif

}  // namespace example
