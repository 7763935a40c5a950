// Running a test on each instruction set. The tests "instruction-set-NAME" say which ones this machine leaves out.
#pragma once

#include <array>
#include <utility>
#include <voxwalk/simd/instruction_set.hpp>

namespace testing {

inline constexpr std::array instructionSets{
    std::pair{voxwalk::InstructionSet::portable, "portable"}, std::pair{voxwalk::InstructionSet::simd128, "simd128"},
    std::pair{voxwalk::InstructionSet::sse4, "sse4"},         std::pair{voxwalk::InstructionSet::neon, "neon"},
    std::pair{voxwalk::InstructionSet::avx2, "avx2"},         std::pair{voxwalk::InstructionSet::avx512, "avx512"}};

/// Calls `run` once on each supported instruction set, and leaves the fastest in use.
template <class Run>
void onEveryInstructionSet(Run run) {
    for (const auto& [set, name] : instructionSets) {
        if (voxwalk::useInstructionSet(set)) run();
    }
}

}  // namespace testing
