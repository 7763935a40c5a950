// Compiling this fails if the kernels for float rays spill registers. Their launch bounds allow them 64.
#include <voxwalk/cuda.hpp>

namespace voxwalk::detail::inline VOXWALK_BUILD {

template __global__ void traceFloatRays(TreeOf<Voxel>, const Ray3f*, Hit<float, Voxel>*, std::size_t, AcceptAll);
template __global__ void traceFloatRays(TreeOf<Voxel>, const Ray3f*, std::uint8_t*, std::size_t, AcceptAll);

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
