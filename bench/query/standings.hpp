// The results of the race with the peers, as text, Markdown and a chart.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

namespace bench {

/// How one library did on one kind of ray in one scene.
struct Result {
    std::string library;
    std::string scene;
    std::string rays;
    double raysPerSecond = 0;
    std::size_t wrong = 0;
    std::size_t checked = 0;
};

/// Speeds in millions of rays a second, as geometric means over the scenes.
class Standings {
public:
    explicit Standings(const std::vector<Result>& results);

    /// A Markdown table that is also readable as it is.
    void writeTable(std::ostream& out) const;

    /// A bar for each library.
    void writeChart(std::ostream& out) const;

private:
    struct Row {
        std::string library;
        std::vector<double> speeds{};  // for each kind of ray
        double mean = 0;
        std::size_t wrong = 0;
        std::size_t checked = 0;
    };

    std::vector<std::string> kinds_;
    std::vector<Row> rows_;
};

}  // namespace bench
