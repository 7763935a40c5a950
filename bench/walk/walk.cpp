// The walker beside the textbook loop, for each type, dimension and rule.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include <voxwalk/walk.hpp>

#include "common/random.hpp"
#include "common/report.hpp"
#include "common/textbook.hpp"

namespace bench {
namespace {

constexpr int worldEdge = 3000;
constexpr int cellsInRun = 3'000'000;  // far more branches than a processor can learn by heart
constexpr std::size_t longestWalk = 4096;

/// Depends on every cell, and on their order.
struct Checksum {
    std::size_t cells = 0;
    std::size_t hash = 0;

    template <int N>
    void add(const vw::Vec<int, N>& cell) {
        ++cells;
        hash = hash * 3 + static_cast<unsigned>(cell.x ^ cell.y * 5 ^ (N == 3 ? cell[N - 1] * 9 : 0));
    }

    /// Stands for a search that seldom ends.
    [[nodiscard]] bool isAtHit() const { return hash % (1 << 20) == 1; }

    bool operator==(const Checksum&) const = default;
};

/// What a loop reads besides the cells.
enum class Reads : std::uint8_t { nothing, timeOfHit, everyLength };

struct LineKind {
    const char* name;
    int length;
    bool joinsCentres;  // which makes exact ties common
};

constexpr LineKind shortLines{"short", 11, false};
constexpr LineKind mediumLines{"medium", 67, false};
constexpr LineKind longLines{"long", 667, false};
constexpr LineKind centreLines{"centres", 16, true};

template <class T, int N>
class Walks {
    using Ray = vw::Ray<T, N>;
    using Cell = vw::Vec<int, N>;
    static constexpr vw::Box<int, N> world{{}, Cell::all(worldEdge)};

public:
    Walks(const LineKind& kind, const Options& options)
        : name_(std::string(sizeof(T) == 4 ? "float " : "double ") + std::to_string(N) + "D " + kind.name),
          rays_(static_cast<std::size_t>(options.scaledCount(cellsInRun / kind.length))) {
        Random random{options.seed};
        for (Ray& ray : rays_) {
            const auto heading = vw::Vec<double, N>::from([any = random.direction()](int i) { return any[i]; });
            const auto reach = heading * (kind.length / std::sqrt(dot(heading, heading)));
            for (int i = 0; i < N; ++i) {
                const double start = random.real(worldEdge / 3.0, 2 * worldEdge / 3.0);
                ray.origin[i] = static_cast<T>(kind.joinsCentres ? std::floor(start) + 0.5 : start);
                ray.direction[i] = static_cast<T>(kind.joinsCentres ? std::round(reach[i]) : reach[i]);
            }
            ray.tMax = 1;
        }
    }

    /// The rule is a constant, as it is at most calls.
    template <vw::Rules Rule>
    void compareCells(Report& report) const {
        const Checksum exact = byRange<Rule, Reads::nothing>();
        report.addWrong(name_, std::size_t{exact != intoBuffer<Rule>()});
        report.compare(row(exact), contender("textbook", &Walks::byTextbook<Reads::nothing>),
                       {contender("range", &Walks::byRange<Rule, Reads::nothing>),
                        contender("walkInto", &Walks::intoBuffer<Rule>)});
    }

    template <vw::Rules Rule, Reads What>
    void compareTimes(Report& report) const {
        std::vector<Contender> ours{contender("range", &Walks::byRange<Rule, What>)};
        if constexpr (What == Reads::timeOfHit) ours.push_back(contender("Walker", &Walks::searchByWalker<Rule>));
        report.compare(row(byRange<Rule, What>()), contender("textbook", &Walks::byTextbook<What>), ours);
    }

private:
    [[nodiscard]] std::string row(const Checksum& walked) const {
        return name_ + ", " + std::to_string(walked.cells / rays_.size()) + " cells a line";
    }

    [[nodiscard]] Contender contender(const char* name, Checksum (Walks::*method)() const) const {
        return {name, [this, method] { keep((this->*method)().hash); }, (this->*method)().cells};
    }

    template <Reads What>
    [[nodiscard]] Checksum byTextbook() const {
        Checksum sum;
        T times = 0;
        for (const Ray& ray : rays_) {
            T before = ray.tMin;
            textbookWalk(ray, [&](const Cell& cell, T tEnter) {
                sum.add(cell);
                if (What == Reads::everyLength) times += tEnter - std::exchange(before, tEnter);
                const bool isHit = What == Reads::timeOfHit && sum.isAtHit();
                if (isHit) times += tEnter;
                return !isHit;
            });
        }
        keep(times);
        return sum;
    }

    template <vw::Rules Rule, Reads What>
    [[nodiscard]] Checksum byRange() const {
        Checksum sum;
        T times = 0;
        for (const Ray& ray : rays_) {
            for (const auto& visit : vw::walk(ray, world, Rule)) {
                sum.add(visit.cell);
                if (What == Reads::everyLength) times += visit.tExit - visit.tEnter;
                if (What == Reads::timeOfHit && sum.isAtHit()) {
                    times += visit.tEnter;
                    break;
                }
            }
        }
        keep(times);
        return sum;
    }

    template <vw::Rules Rule>
    [[nodiscard]] Checksum searchByWalker() const {
        Checksum sum;
        T times = 0;
        for (const Ray& ray : rays_) {
            for (vw::Walker walker(ray, world, Rule); !walker.done(); walker.advance()) {
                sum.add(walker.cell());
                if (!sum.isAtHit()) continue;
                times += walker.visit().tEnter;
                break;
            }
        }
        keep(times);
        return sum;
    }

    template <vw::Rules Rule>
    [[nodiscard]] Checksum intoBuffer() const {
        Checksum sum;
        std::vector<Cell> buffer(longestWalk);
        for (const Ray& ray : rays_) {
            const std::size_t count = vw::walkInto(std::span(buffer), ray, world, Rule);
            for (const Cell& cell : std::span(buffer).first(count)) sum.add(cell);
        }
        return sum;
    }

    std::string name_;
    std::vector<Ray> rays_;
};

template <vw::Rules Rule>
void measureRule(Report& report, const std::string& rule, const std::vector<LineKind>& kinds) {
    const auto forEachWalks = [&](auto compare) {
        for (const LineKind& kind : kinds) {
            compare(Walks<float, 3>(kind, report.options));
            compare(Walks<double, 3>(kind, report.options));
            compare(Walks<float, 2>(kind, report.options));
            compare(Walks<double, 2>(kind, report.options));
        }
    };
    report.section("Time a cell: " + rule);
    forEachWalks([&](const auto& walks) { walks.template compareCells<Rule>(report); });
    report.section("Time a cell, reading the time of a hit: " + rule);
    forEachWalks([&](const auto& walks) { walks.template compareTimes<Rule, Reads::timeOfHit>(report); });
    report.section("Time a cell, reading its length: " + rule);
    forEachWalks([&](const auto& walks) { walks.template compareTimes<Rule, Reads::everyLength>(report); });
}

void measure(Report& report) {
    using vw::Rules;
    measureRule<Rules{}>(report, "faceConnected, open ends", {shortLines, mediumLines, longLines, centreLines});
    measureRule<Rules{.ends = vw::Ends::closed}>(report, "faceConnected, closed ends", {mediumLines, centreLines});
    measureRule<Rules{.ties = vw::Ties::diagonal}>(report, "diagonal", {mediumLines, centreLines});
    measureRule<Rules{.ties = vw::Ties::supercover}>(report, "supercover", {mediumLines, centreLines});
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv, {"The walker beside the textbook loop."}, bench::measure);
}
