// The kernels for one ray, in the order in which they build on each other.

// clang-format off
#if VOXWALK_LANES == 16
// One ray has no use for wider registers.
template <Line3 L>
Outcome descend(Search<L>& search) noexcept {
    return avx2::descend(search);
}
#elif VOXWALK_LANES == 4 && defined(VOXWALK_HAS_SSE4)
// Few processors take this path, so it is not worth its time to compile.
template <Line3 L>
Outcome descend(Search<L>& search) noexcept {
    return portable::descend(search);
}
#elif defined(VOXWALK_LANES)
#include "mirror.inl"
#include "precompute.inl"
#include "classify.inl"
#include "box_test.inl"
#include "descender.inl"
#include "descend.inl"
#endif
// clang-format on
