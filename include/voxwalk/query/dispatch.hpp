// Compiles the kernels for each instruction set, and calls the chosen ones.
#pragma once

#include "../octree/voxel_records.hpp"
#include "../simd/avx2.hpp"
#include "../simd/avx512.hpp"
#include "../simd/instruction_set.hpp"
#include "../simd/neon.hpp"
#include "../walk/position.hpp"
#include "../walk/rules.hpp"
#include "bundle.hpp"
#include "descent.hpp"
#include "lookahead.hpp"
#include "portable_mirror.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail::portable {
#include "../simd/plain_per_axis.inl"  // NOLINT(readability-duplicate-include)

#include "kernels/descend.inl"
}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable

#ifdef VOXWALK_HAS_NEON
namespace voxwalk::inline VOXWALK_ISA::detail::neon {
#include "kernels/mirror.inl"  // NOLINT(readability-duplicate-include)

#include "kernels/descend.inl"         // NOLINT(readability-duplicate-include)
#include "kernels/vector_kernels.inl"  // NOLINT(readability-duplicate-include)
}  // namespace voxwalk::inline VOXWALK_ISA::detail::neon
#endif

#ifdef VOXWALK_HAS_AVX2
VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx2 {
#include "kernels/mirror.inl"  // NOLINT(readability-duplicate-include)

#include "kernels/descend.inl"         // NOLINT(readability-duplicate-include)
#include "kernels/vector_kernels.inl"  // NOLINT(readability-duplicate-include)
}  // namespace voxwalk::inline VOXWALK_ISA::detail::avx2
VOXWALK_END_TARGET
#endif

#ifdef VOXWALK_HAS_AVX512
VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx512 {
#include "kernels/vector_kernels.inl"  // NOLINT(readability-duplicate-include)
}
VOXWALK_END_TARGET
#endif

namespace voxwalk::inline VOXWALK_ISA::detail {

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
struct BundleKernels {
    void (*makeStandIns)(const L* lines, int count, Vec3i masterCorner, Ray3f* rays);
    void (*trace)(const PoolView&, const Bundle&);
};

template <Line3 L>
BundleKernels<L> bundleKernels() noexcept {
#ifdef VOXWALK_HAS_AVX512
    if (instructionSet() == InstructionSet::avx512) return {avx512::makeStandIns<L>, avx512::traceBundle};
#endif
#ifdef VOXWALK_HAS_AVX2
    if (instructionSet() == InstructionSet::avx2) return {avx2::makeStandIns<L>, avx2::traceBundle};
#endif
#ifdef VOXWALK_HAS_NEON
    if (instructionSet() == InstructionSet::neon) return {neon::makeStandIns<L>, neon::traceBundle};
#endif
    return {};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
