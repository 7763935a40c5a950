// Options that take whole numbers. CLI11 by itself would read 010 as octal.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <format>
#include <string>

namespace example {

/// For Option::transform: lets only decimal digits through, without their leading zeros.
inline std::string decimal(const std::string& text) {
    if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos) {
        throw CLI::ValidationError(std::format("'{}' is not a whole number in decimal digits", text));
    }
    return text.substr(std::min(text.find_first_not_of('0'), text.size() - 1));
}

/// Adds an option for a number from 1 to `most`, whose default is in `count` already.
inline CLI::Option* addCountOption(CLI::App& app, const char* name, int& count, int most, const char* help) {
    return app.add_option(name, count, help)
        ->transform(decimal)
        ->check(CLI::Range(1, most))
        ->option_text(std::format("N [{}]", count));
}

inline void addSizeOption(CLI::App& app, std::array<int, 2>& size) {
    constexpr int largest = 16384;  // stb counts a picture's bytes in an int
    app.add_option("--size", size, "Width and height in pixels")
        ->delimiter('x')
        ->transform(decimal)
        ->check(CLI::Range(1, largest))
        ->option_text(std::format("WxH [{}x{}]", size[0], size[1]));
}

}  // namespace example
