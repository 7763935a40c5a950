// Which vector instructions the queries use.
#pragma once

#include <atomic>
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

namespace voxwalk::detail {

// One choice serves the whole program, however its files were built.
inline constexpr int notChosen = -1;
inline constinit std::atomic<int> chosenInstructionSet{notChosen};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// A bit for each set. It comes with the kernels, as they may have been built by another compiler.
VOXWALK_ENTRY unsigned supportedInstructionSets() noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES

namespace voxwalk::inline VOXWALK_BUILD {

/// Whether this build has that path, and this processor can run it.
[[nodiscard]] inline bool isSupported(InstructionSet set) noexcept {
    return (detail::supportedInstructionSets() >> static_cast<unsigned>(set) & 1) != 0;
}

}  // namespace voxwalk::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_BUILD {

VOXWALK_NOINLINE inline int chooseInstructionSet() noexcept {
    auto set = static_cast<int>(InstructionSet::avx512);
    while (!isSupported(static_cast<InstructionSet>(set))) --set;
    chosenInstructionSet.store(set, std::memory_order_relaxed);
    return set;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The path that queries take: the fastest supported one, unless useInstructionSet chose another.
[[nodiscard]] inline InstructionSet instructionSet() noexcept {
    const int chosen = detail::chosenInstructionSet.load(std::memory_order_relaxed);
    return static_cast<InstructionSet>(chosen != detail::notChosen ? chosen : detail::chooseInstructionSet());
}

/// Makes queries on every thread take that path, for tests and measurements. False, with no change, if it is not
/// supported.
inline bool useInstructionSet(InstructionSet set) noexcept {
    if (!isSupported(set)) return false;
    detail::chosenInstructionSet.store(static_cast<int>(set), std::memory_order_relaxed);
    return true;
}

}  // namespace voxwalk::inline VOXWALK_BUILD
