// The operations that each instruction set builds from its own.

// clang-format off
#if VOXWALK_LANES == 4 || VOXWALK_LANES == 8
#include "maskless.inl"
#endif
#if VOXWALK_LANES > 1
#include "lane_doubles.inl"
#include "derived.inl"
#include "lane_queue.inl"
#endif
#if VOXWALK_LANES == 8
#include "avx2_per_axis.inl"
#elif VOXWALK_LANES == 1 || VOXWALK_LANES == 4
#include "scalar_per_axis.inl"
#endif
// clang-format on
