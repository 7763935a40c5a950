#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <format>
#include <print>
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
    return std::format("{:.3g} {}", seconds, unit);
}

Report::Report(Options chosen) : options(std::move(chosen)) {}

void Report::section(const std::string& title, double goal) {
    sections_.push_back({title, goal});
    std::println("\n{}", title);
}

void Report::compare(const std::string& row, const Contender& baseline, std::vector<Contender> contenders) {
    contenders.insert(contenders.begin(), baseline);
    const std::vector<double> seconds = race(row, contenders, options);
    std::print("  {:<42} {:>16} {:>8}", row, baseline.name, formatSeconds(seconds[0]));
    for (std::size_t i = 1; i < contenders.size(); ++i) {
        const double ratio = seconds[0] / seconds[i];
        std::print(" | {} {:>8} {:5.2f}x", contenders[i].name, formatSeconds(seconds[i]), ratio);
        record(contenders[i].name + " / " + baseline.name, row, ratio);
    }
    std::println();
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
    if (count > 0) std::println("  WRONG: {} in {}", count, row);
    wrong_ += count;
}

bool Report::finish() const {
    std::println("\nSummary: geometric means of the ratios; higher is better");
    for (const auto& [title, goal, figures] : sections_) {
        if (!figures.empty()) std::println("{}", title);
        for (const auto& [name, ratios, worstRow] : figures) {
            const double worst = std::ranges::min(ratios);
            std::print("  {:<46} {:8.2f}", name, geometricMean(ratios));
            if (ratios.size() > 1) std::print("  worst {:.2f} ({})", worst, worstRow);
            if (worst < goal) std::print("  BELOW {:.2f}", goal);
            std::println();
        }
    }
    std::println("wrong={}", wrong_);
    return wrong_ == 0;
}

}  // namespace bench
