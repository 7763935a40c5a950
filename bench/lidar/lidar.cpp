// OccupancyMap beside OctoMap's insertPointCloud, on the same scans.
#include <octomap/OcTree.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <optional>
#include <print>
#include <string>
#include <vector>
#include <voxwalk/map.hpp>

#include "common/random.hpp"
#include "common/report.hpp"

namespace bench {
namespace {

constexpr double cellSize = 0.05;
constexpr double maxRange = 12;

/// The same points in each library's type. OctoMap's are floats, so all are rounded to that.
struct Scan {
    octomap::point3d origin;
    octomap::Pointcloud cloud;
    Eigen::Vector3d sensor;
    std::vector<Eigen::Vector3d> points;
};

/// One turn of a 32-beam lidar in a hall from -`half` to `half`, with 1 cm of noise.
Scan scanHall(const Eigen::Vector3d& half, int columns, Random& random) {
    Scan scan;
    const Eigen::Vector3f sensor = Eigen::Vector3d(random.real(-1, 1), random.real(-1, 1), -0.31).cast<float>();
    scan.origin = {sensor.x(), sensor.y(), sensor.z()};
    scan.sensor = sensor.cast<double>();
    for (int column = 0; column < columns; ++column) {
        for (int beam = 0; beam < 32; ++beam) {
            const double turn = 2 * std::numbers::pi * (column + 0.5) / columns;
            const Eigen::Array3d direction =
                Eigen::Vector3d(std::cos(turn), std::sin(turn), (beam - 15.5) * 0.025).normalized();
            const double range = ((direction.sign() * half.array() - scan.sensor.array()) / direction).minCoeff();
            const Eigen::Vector3f point =
                (scan.sensor + (range + random.real(-0.01, 0.01)) * direction.matrix()).cast<float>();
            scan.cloud.push_back(point.x(), point.y(), point.z());
            scan.points.emplace_back(point.cast<double>());
        }
    }
    return scan;
}

/// How many of OctoMap's leaves hold another value in `map`, beyond the one in 10,000 that its rounding explains.
std::size_t excessDifferences(const octomap::OcTree& tree, const vw::OccupancyMap& map) {
    std::size_t leaves = 0;
    std::size_t different = 0;
    for (auto leaf = tree.begin_leafs(); leaf != tree.end_leafs(); ++leaf, ++leaves) {
        const octomap::OcTreeKey& key = leaf.getKey();
        const vw::Vec3i cell = vw::Vec3i{key[0], key[1], key[2]} - vw::Vec3i::all(32768);
        // The map also clears the cell at the maximum range, where OctoMap stops one short.
        if (vw::length(map.grid().centreOf(cell)) > maxRange - 2) continue;
        different += std::size_t{std::abs(map.logOddsOf(cell) - leaf->getLogOdds()) > 1e-3F};
    }
    std::println("    {} of OctoMap's {} leaves differ", different, leaves);
    return different - std::min(different, leaves / 10'000);
}

void compareScans(Report& report, const std::string& row, const Eigen::Vector3d& half) {
    Random random{report.options.seed};
    const int columns = report.options.scaledCount(1024);
    const std::vector<Scan> scans{scanHall(half, columns, random), scanHall(half, columns, random)};
    const std::size_t points = scans.size() * scans[0].points.size();

    std::optional<octomap::OcTree> tree;
    std::optional<vw::OccupancyMap> map;
    const auto intoTree = [&] {
        for (const Scan& scan : scans) tree->insertPointCloud(scan.cloud, scan.origin, maxRange);
    };
    const auto intoMap = [&] {
        for (const Scan& scan : scans) map->insertScan(scan.sensor, scan.points, {.maxRange = maxRange});
    };
    report.compare(row, {"OctoMap", intoTree, points, [&] { tree.emplace(cellSize); }},
                   {{"voxwalk", intoMap, points, [&] { map.emplace(vw::Grid3d({}, cellSize)); }}});
    report.addWrong(row, excessDifferences(*tree, *map));
}

void measure(Report& report) {
    report.section("Time a point: two scans into an empty map of 5 cm cells", 2);
    compareScans(report, "a room of 8 x 6 x 3 m", {4, 3, 1.5});
    compareScans(report, "a hall of 30 x 12 x 4 m, cut at 12 m", {15, 6, 2});
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv, {"Lidar scans into an occupancy map, beside OctoMap."}, bench::measure);
}
