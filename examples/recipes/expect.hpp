// How each recipe checks its own result.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

/// Prints `claim`, and ends the program with a failure unless it holds.
inline void expect(bool holds, const char* claim) {
    std::printf("%s: %s\n", holds ? "ok" : "FAILED", claim);
    if (!holds) std::exit(EXIT_FAILURE);
}
