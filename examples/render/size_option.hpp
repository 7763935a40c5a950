// The --size option, which both programs have.
#pragma once

#include <CLI/CLI.hpp>
#include <array>

namespace example {

inline void addSizeOption(CLI::App& app, std::array<int, 2>& size) {
    constexpr int largest = 16384;  // stb counts a picture's bytes in an int
    app.add_option("--size", size, "Width and height in pixels")
        ->delimiter('x')
        ->check(CLI::Range(1, largest))
        ->option_text("WxH [1280x720]");
}

}  // namespace example
