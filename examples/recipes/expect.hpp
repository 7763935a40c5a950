// How each recipe checks its own result.
#pragma once

#include <cstdlib>
#include <exception>
#include <print>

/// Prints `claim`, and ends the program with a failure unless it holds.
inline void expect(bool holds, const char* claim) {
    std::println("{}: {}", holds ? "ok" : "FAILED", claim);
    if (!holds) std::exit(EXIT_FAILURE);
}
