// The command line that the benchmark programs share.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

struct Options {
    std::string description;            // for --help
    std::vector<std::string> scenes{};  // a program that has none by default does not offer --scenes
    bool isHeadline = false;            // whether it offers files, --markdown and --chart

    std::vector<std::string> files{};
    std::string markdown{};
    std::string chart{};
    std::uint64_t seed = 1;
    double scale = 1;
    double minSeconds = 0.03;
    int rounds = 3;
    bool verbose = false;

    /// `count` times the square of the scale, as the scenes' cells and rays go.
    [[nodiscard]] int scaledCount(int count) const { return static_cast<int>(std::ceil(count * scale * scale)); }
};

class Report;

/// The main function of a benchmark program: reads the command line over `defaults`, calls `measure` and prints the
/// summary. Returns 0 unless the command line was bad, an answer was wrong or `measure` threw.
int runProgram(int argc, char** argv, Options defaults, void (*measure)(Report&));

}  // namespace bench
