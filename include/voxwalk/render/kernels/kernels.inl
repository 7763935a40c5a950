// The renderer's kernels, in the order in which they build on each other.

// clang-format off
#if VOXWALK_LANES > 1
#include "pixel_steps.inl"  // pixel.hpp has them for one lane
#endif
#include "tile_passes.inl"
// clang-format on
