// A scene's kernels, in the order in which they build on each other.
// clang-format off
#if VOXWALK_LANES == 16

// A node has only eight children.
using avx2::findSomeObjects;
using avx2::listAll;

#elif defined(VOXWALK_LANES)

#include "object_search.inl"
#include "candidate_lists.inl"

#endif
// clang-format on
