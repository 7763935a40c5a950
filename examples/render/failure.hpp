// How both programs tell of a failure.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <future>
#include <new>
#include <stdexcept>
#include <system_error>

namespace example {

/// Runs `work` on a new thread.
template <class Work>
auto onNewThread(const Work& work) {
    try {
        return std::async(std::launch::async, work);
    } catch (const std::system_error&) {
        throw std::runtime_error("the system cannot start another thread: it is out of threads or of memory");
    }
}

/// Prints one sentence, and returns the exit status. It allocates nothing, as memory may have run out.
inline int reportFailure(const char* program, const std::exception& error) noexcept {
    const bool isOutOfMemory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::fprintf(stderr, "%s: %s\n", program, isOutOfMemory ? "there is not enough memory" : error.what());
    return EXIT_FAILURE;
}

}  // namespace example
