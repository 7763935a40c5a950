// Forward and back projections, beside the textbook loop over the same lines.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mdspan>
#include <string>
#include <utility>
#include <vector>
#include <voxwalk/integrate.hpp>

#include "common/random.hpp"
#include "common/report.hpp"
#include "common/textbook.hpp"

namespace bench {
namespace {

/// Cone beams to the rows of a detector, or a PET scanner's random pairs, through a cube of that edge.
std::vector<vw::Segment3f> makeLines(bool areRandom, float edge, int count, Random& random) {
    std::vector<vw::Segment3f> lines;
    const int across = static_cast<int>(edge);
    double angle = 0;
    for (int k = 0; k < count; ++k) {
        if (areRandom || k % (across * across / 4) == 0) angle = random.angle();
        const auto at = [&](double along, double aside, double height) {
            return vw::Vec3d{0.5 + along * std::cos(angle) - aside * std::sin(angle),
                             0.5 + along * std::sin(angle) + aside * std::cos(angle), height}
                       .as<float>() *
                   edge;
        };
        const double aside = areRandom ? random.real(-0.5, 0.5) : 1.5 * (k % across) / across - 0.75;
        const int row = k / across % across;
        lines.push_back(areRandom ? vw::Segment3f{at(1, aside, random.real()), at(-1, aside, random.real())}
                                  : vw::Segment3f{at(4, 0, 0.5), at(-2, aside, 1.2 * row / across - 0.1)});
    }
    return lines;
}

/// Calls `use(index, length)` for each cell. The line is cut a little short, as rounding would take it out of the cube.
template <class Use>
void siddon(const vw::Segment3f& line, int edge, Use use) {
    vw::Ray3f ray{line.from, line.to - line.from, 0, 1};
    for (int i = 0; i < 3; ++i) {
        const float low = (0.01F - ray.origin[i]) / ray.direction[i];
        const float high = (float(edge) - 0.01F - ray.origin[i]) / ray.direction[i];
        ray.tMin = std::max(ray.tMin, std::min(low, high));
        ray.tMax = std::min(ray.tMax, std::max(low, high));
    }
    const float length = std::sqrt(dot(ray.direction, ray.direction));
    float before = ray.tMin;
    int index = 0;
    textbookWalk(ray, [&](const vw::Vec3i& cell, float t) {
        use(index, (t - std::exchange(before, t)) * length);
        index = cell.x + edge * (cell.y + edge * cell.z);
        return true;
    });
    if (before < ray.tMax) use(index, (ray.tMax - before) * length);
}

template <class V>
void compare(Report& report, const std::string& type, int edge, bool areRandom) {
    Random random{report.options.seed};
    const auto lines = makeLines(areRandom, float(edge), report.options.scaledCount(1 << 15), random);
    const std::string row =
        type + ", " + std::to_string(edge) + " cells wide, " + (areRandom ? "random lines" : "cone beams");
    // The textbook loop may step outside.
    const auto margin = 2 * static_cast<std::size_t>(edge * edge);
    std::vector<V> memory(margin * static_cast<std::size_t>(edge / 2 + 2), 1);
    V* const values = memory.data() + margin;
    const std::mdspan<V, std::dextents<int, 3>, std::layout_left> image(values, edge, edge, edge);
    std::vector<float> sums(lines.size());

    const auto sumByLoop = [&] {
        for (std::size_t i = 0; i < lines.size(); ++i) {
            float sum = 0;
            siddon(lines[i], edge, [&](int index, float length) { sum += static_cast<float>(values[index]) * length; });
            sums[i] = sum;
        }
    };
    report.compare(row, {"textbook", sumByLoop, lines.size()},
                   {{"integrate", [&] { vw::integrate(image, lines, sums); }, lines.size()}});
    if constexpr (std::floating_point<V>) {
        const auto addByLoop = [&] {
            for (std::size_t i = 0; i < lines.size(); ++i)
                siddon(lines[i], edge,
                       [&, weight = sums[i]](int index, float length) { values[index] += weight * length; });
        };
        report.compare(row, {"textbook", addByLoop, lines.size()},
                       {{"backProject", [&] { vw::backProject(image, lines, sums); }, lines.size()}});
    }
}

void measure(Report& report) {
    report.section("Time a line");
    for (const bool areRandom : {false, true}) {
        compare<float>(report, "float", 32, areRandom);
        compare<float>(report, "float", 250, areRandom);
        compare<double>(report, "double", 250, areRandom);
        compare<std::int16_t>(report, "int16", 500, areRandom);
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv, {"Line integrals and their adjoint, beside the textbook loop."},
                             bench::measure);
}
