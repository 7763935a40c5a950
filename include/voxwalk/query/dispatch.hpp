// Compiles the kernels for each instruction set, and calls the chosen ones.
#pragma once

#include "../octree/voxel_records.hpp"
#include "../simd/avx2.hpp"
#include "../simd/avx512.hpp"
#include "../simd/instruction_set.hpp"
#include "../simd/neon.hpp"
#include "../walk/position.hpp"
#include "../walk/rules.hpp"
#include "batch/stream.hpp"
#include "single/descent.hpp"
#include "batch/lookahead.hpp"
#include "single/portable_mirror.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::portable {
#include "../simd/scalar_per_axis.inl"  // NOLINT(readability-duplicate-include)

#include "single/descend.inl"
}  // namespace voxwalk::detail::inline VOXWALK_BUILD::portable

#ifdef VOXWALK_HAS_NEON
namespace voxwalk::detail::inline VOXWALK_BUILD::neon {
#include "single/mirror.inl"  // NOLINT(readability-duplicate-include)

#include "single/descend.inl"         // NOLINT(readability-duplicate-include)
#include "batch/kernels.inl"  // NOLINT(readability-duplicate-include)
}  // namespace voxwalk::detail::inline VOXWALK_BUILD::neon
#endif

#ifdef VOXWALK_HAS_AVX2
VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx2 {
#include "single/mirror.inl"  // NOLINT(readability-duplicate-include)

#include "single/descend.inl"         // NOLINT(readability-duplicate-include)
#include "batch/kernels.inl"  // NOLINT(readability-duplicate-include)
}  // namespace voxwalk::detail::inline VOXWALK_BUILD::avx2
VOXWALK_END_TARGET
#endif

#ifdef VOXWALK_HAS_AVX512
VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx512 {
#include "batch/kernels.inl"  // NOLINT(readability-duplicate-include)
}
VOXWALK_END_TARGET
#endif

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Finds the next occupied unit cell that the line may cross. False if there is none.
template <Line3 L>
VOXWALK_INLINE bool descend(const PoolView& pool, const L& line, Descent& descent) noexcept {
#ifdef VOXWALK_HAS_AVX2
    if (instructionSet() >= InstructionSet::avx2) return avx2::descend(pool, line, descent);
#endif
#ifdef VOXWALK_HAS_NEON
    if (instructionSet() == InstructionSet::neon) return neon::descend(pool, line, descent);
#endif
    return portable::descend(pool, line, descent);
}

/// Both are null on the portable path, which traces lines singly. Stand-ins are made for 16 lines or more.
template <Line3 L>
struct StreamKernels {
    void (*roundToRays)(const L* lines, int count, Vec3i rootCorner, Ray3f* rays);
    void (*trace)(const PoolView&, const Stream&);
};

template <Line3 L>
StreamKernels<L> streamKernels() noexcept {
#ifdef VOXWALK_HAS_AVX512
    if (instructionSet() == InstructionSet::avx512) return {avx512::roundToRays<L>, avx512::traceStream};
#endif
#ifdef VOXWALK_HAS_AVX2
    if (instructionSet() == InstructionSet::avx2) return {avx2::roundToRays<L>, avx2::traceStream};
#endif
#ifdef VOXWALK_HAS_NEON
    if (instructionSet() == InstructionSet::neon) return {neon::roundToRays<L>, neon::traceStream};
#endif
    return {};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
