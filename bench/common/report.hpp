// What a benchmark program prints: a row for each race, and a summary of the ratios last.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "options.hpp"
#include "race.hpp"

namespace bench {

class Report {
public:
    explicit Report(Options chosen);

    const Options options;

    /// Starts a group of rows. The summary marks each of its figures that has a ratio below `goal`.
    void section(const std::string& title, double goal = 0);

    /// Races `contenders` against `baseline`, prints a row, and records each one's speed over the baseline's.
    void compare(const std::string& row, const Contender& baseline, std::vector<Contender> contenders);

    /// Adds a ratio, for which higher is better, to the figure of that name in the current section.
    void record(const std::string& figure, const std::string& row, double ratio);

    /// Counts answers that differ from their reference.
    void addWrong(const std::string& row, std::size_t count);

    /// Prints the summary. False if any answer was wrong.
    [[nodiscard]] bool finish() const;

private:
    struct Figure {
        std::string name;
        std::vector<double> ratios{};
        std::string worstRow{};
    };

    struct Section {
        std::string title;
        double goal = 0;
        std::vector<Figure> figures{};
    };

    std::vector<Section> sections_;
    std::size_t wrong_ = 0;
};

double geometricMean(const std::vector<double>& values);

/// With a unit that suits it, such as "12.3 us".
std::string formatSeconds(double seconds);

}  // namespace bench
