// How the library reports a call that it cannot carry out.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Throws `error`. Where exceptions are off, prints its message and aborts.
template <class Error>
[[noreturn]] VOXWALK_NOINLINE void fail(const Error& error) {
#ifdef VOXWALK_HAS_EXCEPTIONS
    throw error;
#else
    std::fprintf(stderr, "%s\n", error.what());
    std::abort();
#endif
}

/// Runs `work`, which can be done without.
template <class Work>
void ignoringFailure(Work work) noexcept {
#ifdef VOXWALK_HAS_EXCEPTIONS
    try {
        work();
    } catch (...) {  // NOLINT(bugprone-empty-catch): an allocator may throw anything
    }
#else
    work();
#endif
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
