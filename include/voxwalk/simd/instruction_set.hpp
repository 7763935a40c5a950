// Which vector instructions the queries use.
#pragma once

#include <atomic>

#include "available.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#include "processor.hpp"
#endif

namespace voxwalk::detail {

// One choice serves the whole program, however its files were built.
inline constexpr int notChosen = -1;
inline constinit std::atomic<int> chosenInstructionSet{notChosen};

}  // namespace voxwalk::detail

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
