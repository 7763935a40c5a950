// How the library reports a call that it cannot carry out.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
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

/// Runs `work`, and returns what it threw, if anything.
template <class Work>
std::exception_ptr errorOf(Work work) noexcept {
#ifdef VOXWALK_HAS_EXCEPTIONS
    try {
        work();
    } catch (...) {
        return std::current_exception();
    }
#else
    work();
#endif
    return nullptr;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
