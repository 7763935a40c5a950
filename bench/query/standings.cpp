#include "standings.hpp"

#include <algorithm>
#include <iomanip>
#include <ostream>
#include <sstream>

#include "common/report.hpp"

namespace bench {
namespace {

/// The values of a field, in the order in which they first appear.
std::vector<std::string> distinct(const std::vector<Result>& results, std::string Result::* field) {
    std::vector<std::string> values;
    for (const Result& result : results) {
        if (std::ranges::find(values, result.*field) == values.end()) values.push_back(result.*field);
    }
    return values;
}

std::string formatSpeed(double speed) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(speed < 1 ? 2 : 1) << speed;
    return text.str();
}

}  // namespace

Standings::Standings(const std::vector<Result>& results) : kinds_(distinct(results, &Result::rays)) {
    for (const std::string& library : distinct(results, &Result::library)) {
        Row row{library};
        for (const std::string& kind : kinds_) {
            std::vector<double> speeds;
            for (const Result& result : results) {
                if (result.library != library || result.rays != kind) continue;
                speeds.push_back(result.raysPerSecond * 1e-6);
                row.wrong += result.wrong;
                row.checked += result.checked;
            }
            row.speeds.push_back(geometricMean(speeds));
        }
        row.mean = geometricMean(row.speeds);
        rows_.push_back(row);
    }
}

void Standings::writeTable(std::ostream& out) const {
    constexpr int nameWidth = 24;
    constexpr int speedWidth = 7;
    constexpr int wrongWidth = 16;
    const auto writeLine = [&](const std::string& name, const std::vector<std::string>& speeds,
                               const std::string& wrong) {
        out << "| " << std::left << std::setw(nameWidth) << name << std::right;
        for (const std::string& speed : speeds) out << " | " << std::setw(speedWidth) << speed;
        out << " | " << std::setw(wrongWidth) << wrong << " |\n";
    };
    std::vector<std::string> headings = kinds_;
    headings.emplace_back("mean");
    writeLine("Mrays/s, one thread", headings, "wrong answers");
    writeLine("---", std::vector<std::string>(headings.size(), "--:"), "--:");
    for (const Row& row : rows_) {
        std::vector<std::string> speeds(row.speeds.size());
        std::ranges::transform(row.speeds, speeds.begin(), formatSpeed);
        speeds.push_back(formatSpeed(row.mean));
        writeLine(row.library, speeds, std::to_string(row.wrong) + " of " + std::to_string(row.checked));
    }
}

void Standings::writeChart(std::ostream& out) const {
    constexpr int width = 760;
    constexpr int barsLeft = 190;
    constexpr int longestBar = 410;
    constexpr int top = 64;
    constexpr int rowHeight = 26;
    const auto writeText = [&](double x, int y, const char* attributes, const std::string& text) {
        out << "<text x='" << x << "' y='" << y << "' " << attributes << '>' << text << "</text>\n";
    };
    std::vector<Row> rows = rows_;
    std::ranges::sort(rows, std::ranges::greater{}, &Row::mean);

    out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='"
        << top + rowHeight * rows.size() + 12 << "' font-family='sans-serif' font-size='13' fill='#1f2328'>\n"
        << "<rect width='100%' height='100%' fill='white'/>\n";
    writeText(16, 26, "font-size='16' font-weight='bold'", "Millions of rays a second, on one thread");
    writeText(16, 46, "fill='#59636e'", "Geometric mean over the scenes and kinds of ray");
    writeText(width - 16, 46, "fill='#59636e' text-anchor='end'", "wrong answers");
    int y = top;
    for (const Row& row : rows) {
        const double bar = longestBar * row.mean / rows.front().mean;
        const int baseline = y + 14;
        out << "<rect x='" << barsLeft << "' y='" << y << "' width='" << bar << "' height='18' fill='"
            << (row.library.starts_with("voxwalk") ? "#0969da" : "#9aa4af") << "'/>\n";
        writeText(barsLeft - 8, baseline, "text-anchor='end'", row.library);
        writeText(barsLeft + bar + 6, baseline, "", formatSpeed(row.mean));
        std::ostringstream share;
        share << std::setprecision(2) << 100 * static_cast<double>(row.wrong) / static_cast<double>(row.checked) << '%';
        writeText(width - 16, baseline, "text-anchor='end'", row.wrong == 0 ? "none" : share.str());
        y += rowHeight;
    }
    out << "</svg>\n";
}

}  // namespace bench
