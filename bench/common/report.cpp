#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <sstream>
#include <utility>

namespace bench {

double geometricMean(const std::vector<double>& values) {
    double sum = 0;
    for (const double value : values) sum += std::log(value);
    return std::exp(sum / static_cast<double>(values.size()));
}

std::string formatSeconds(double seconds) {
    const char* unit = "s";
    for (const char* smaller : {"ms", "us", "ns"}) {
        if (seconds >= 0.9995) break;
        seconds *= 1000;
        unit = smaller;
    }
    std::ostringstream text;
    text << std::setprecision(3) << seconds << ' ' << unit;
    return text.str();
}

Report::Report(Options chosen) : options(std::move(chosen)) {}

void Report::section(const std::string& title, double goal) {
    sections_.push_back({title, goal});
    std::printf("\n%s\n", title.c_str());
}

void Report::compare(const std::string& row, const Contender& baseline, std::vector<Contender> contenders) {
    contenders.insert(contenders.begin(), baseline);
    const std::vector<double> seconds = race(row, contenders, options);
    std::printf("  %-42s %16s %8s", row.c_str(), baseline.name.c_str(), formatSeconds(seconds[0]).c_str());
    for (std::size_t i = 1; i < contenders.size(); ++i) {
        const double ratio = seconds[0] / seconds[i];
        std::printf(" | %s %8s %5.2fx", contenders[i].name.c_str(), formatSeconds(seconds[i]).c_str(), ratio);
        record(contenders[i].name + " / " + baseline.name, row, ratio);
    }
    std::printf("\n");
    std::fflush(stdout);
}

void Report::record(const std::string& figure, const std::string& row, double ratio) {
    std::vector<Figure>& figures = sections_.back().figures;
    auto found = std::ranges::find(figures, figure, &Figure::name);
    if (found == figures.end()) found = figures.insert(found, {figure});
    if (found->ratios.empty() || ratio < std::ranges::min(found->ratios)) found->worstRow = row;
    found->ratios.push_back(ratio);
}

void Report::addWrong(const std::string& row, std::size_t count) {
    if (count > 0) std::printf("  WRONG: %zu in %s\n", count, row.c_str());
    wrong_ += count;
}

bool Report::finish() const {
    std::printf("\nSummary: geometric means of the ratios; higher is better\n");
    for (const auto& [title, goal, figures] : sections_) {
        if (!figures.empty()) std::printf("%s\n", title.c_str());
        for (const auto& [name, ratios, worstRow] : figures) {
            const double worst = std::ranges::min(ratios);
            std::printf("  %-46s %8.2f", name.c_str(), geometricMean(ratios));
            if (ratios.size() > 1) std::printf("  worst %.2f (%s)", worst, worstRow.c_str());
            if (worst < goal) std::printf("  BELOW %.2f", goal);
            std::printf("\n");
        }
    }
    std::printf("wrong=%zu\n", wrong_);
    return wrong_ == 0;
}

}  // namespace bench
