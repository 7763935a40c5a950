// Compiles the renderer's kernels for each instruction set, and chooses among them.
#pragma once

#include "../simd/avx2.hpp"
#include "../simd/avx512.hpp"
#include "../simd/instruction_set.hpp"
#include "../simd/neon.hpp"
#include "../simd/scalar.hpp"
#include "tile_work.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::portable {
#include "kernels/kernels.inl"
}  // namespace voxwalk::detail::inline VOXWALK_BUILD::portable

#ifdef VOXWALK_HAS_NEON
namespace voxwalk::detail::inline VOXWALK_BUILD::neon {
#include "kernels/kernels.inl"  // NOLINT(readability-duplicate-include)
}  // namespace voxwalk::detail::inline VOXWALK_BUILD::neon
#endif

#ifdef VOXWALK_HAS_AVX2
VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx2 {
#include "kernels/kernels.inl"  // NOLINT(readability-duplicate-include)
}  // namespace voxwalk::detail::inline VOXWALK_BUILD::avx2
VOXWALK_END_TARGET
#endif

#ifdef VOXWALK_HAS_AVX512
VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx512 {
#include "kernels/kernels.inl"  // NOLINT(readability-duplicate-include)
}  // namespace voxwalk::detail::inline VOXWALK_BUILD::avx512
VOXWALK_END_TARGET
#endif

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline const TileKernels& chosenTileKernels() noexcept {
#ifdef VOXWALK_HAS_AVX512
    if (instructionSet() == InstructionSet::avx512) return avx512::tileKernels;
#endif
#ifdef VOXWALK_HAS_AVX2
    if (instructionSet() == InstructionSet::avx2) return avx2::tileKernels;
#endif
#ifdef VOXWALK_HAS_NEON
    if (instructionSet() == InstructionSet::neon) return neon::tileKernels;
#endif
    return portable::tileKernels;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
