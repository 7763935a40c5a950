// Asks the processor which instruction sets it has. Compilers have a built-in for this, but clang-cl cannot link it.
#pragma once

#include <cstdint>

#include "available.hpp"

#ifdef VOXWALK_HAS_SSE4
namespace voxwalk::detail::inline VOXWALK_BUILD {

struct CpuidLeaf {
    std::uint32_t eax;
    std::uint32_t ebx;
    std::uint32_t ecx;
    std::uint32_t edx;
};

inline CpuidLeaf cpuidLeaf(std::uint32_t number) noexcept {
    CpuidLeaf leaf{};
    // Clang may keep a pointer to the stack in rbx.
    asm("xchgq %%rbx, %q1; cpuid; xchgq %%rbx, %q1"
        : "=a"(leaf.eax), "=&r"(leaf.ebx), "=c"(leaf.ecx), "=d"(leaf.edx)
        : "0"(number), "2"(0));
    return leaf;
}

/// The widest set whose features, as in target.hpp, the processor has, and whose registers the system saves.
inline InstructionSet widestX86Set() noexcept {
    const auto hasAll = [](std::uint32_t bits, auto... positions) { return (((bits >> positions & 1) != 0) && ...); };
    const std::uint32_t basic = cpuidLeaf(1).ecx;
    if (!hasAll(basic, 9, 19, 20, 23)) return InstructionSet::portable;  // SSSE3, SSE4.1, SSE4.2, POPCNT
    if (!hasAll(basic, 12, 27, 28) || cpuidLeaf(0).eax < 7) return InstructionSet::sse4;  // FMA, OSXSAVE, AVX

    std::uint32_t saved = 0;
    asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    const std::uint32_t extended = cpuidLeaf(7).ebx;
    if (!hasAll(saved, 1, 2) || !hasAll(extended, 3, 5, 8)) return InstructionSet::sse4;  // BMI, AVX2, BMI2
    const bool hasAvx512 = hasAll(saved, 5, 6, 7) && hasAll(extended, 16, 17, 30, 31);    // F, DQ, BW, VL
    return hasAvx512 ? InstructionSet::avx512 : InstructionSet::avx2;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
#endif

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline, or else only one source file includes this
VOXWALK_ENTRY unsigned supportedInstructionSets() noexcept {
    const auto bitOf = [](InstructionSet set) { return 1U << static_cast<unsigned>(set); };
    unsigned sets = bitOf(InstructionSet::portable);
#ifdef VOXWALK_HAS_SIMD128
    sets |= bitOf(InstructionSet::simd128);
#endif
#ifdef VOXWALK_HAS_NEON
    sets |= bitOf(InstructionSet::neon);
#endif
#ifdef VOXWALK_HAS_AVX2
    sets |= bitOf(InstructionSet::avx2);
#endif
#ifdef VOXWALK_HAS_AVX512
    sets |= bitOf(InstructionSet::avx512);
#endif
#ifdef VOXWALK_HAS_SSE4
    sets = (sets | bitOf(InstructionSet::sse4)) & (2 * bitOf(widestX86Set()) - 1);
#endif
    return sets;
}

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
