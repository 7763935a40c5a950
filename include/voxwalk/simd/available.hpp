// The instruction sets, and which of them this build has code for.
#pragma once

#include <cstdint>

#include "../support/compiler.hpp"

#if defined(VOXWALK_GNU_EXTENSIONS) && !defined(VOXWALK_NO_SIMD) && !defined(__CUDA_ARCH__)
#if defined(__x86_64__) && !defined(_M_ARM64EC)
#define VOXWALK_HAS_SSE4
// On Windows, g++ does not align the stack for the wider vectors that it spills.
#if defined(__clang__) || !defined(_WIN32)
#define VOXWALK_HAS_AVX2
#ifndef VOXWALK_NO_AVX512
#define VOXWALK_HAS_AVX512
#endif
#endif
#elif defined(__aarch64__) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#define VOXWALK_HAS_NEON
#elif defined(__wasm__)
#define VOXWALK_HAS_SIMD128
#endif
#endif

#if defined(VOXWALK_HAS_SSE4) || defined(VOXWALK_HAS_NEON) || defined(VOXWALK_HAS_SIMD128)
#define VOXWALK_HAS_VECTOR128
#endif

namespace voxwalk {

/// The paths that a query can take, slowest first. All give the same answers, bit for bit.
enum class InstructionSet : std::uint8_t {
    portable,  ///< Standard C++.
    simd128,   ///< WebAssembly.
    sse4,      ///< SSE4.2 with POPCNT.
    neon,      ///< 64-bit Arm.
    avx2,      ///< AVX2 with FMA, BMI2 and POPCNT.
    avx512,    ///< AVX-512 F, BW, DQ and VL, which every AVX-512 processor since Skylake has.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// A bit for each set that can run. It comes with the kernels, as another compiler may have built those.
VOXWALK_ENTRY unsigned supportedInstructionSets() noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
