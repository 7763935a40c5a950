// Lidar scans into an occupancy map of 5 cm cells, in UTM coordinates. The map is in occupancy_map.hpp.
#include <Eigen/Core>
#include <limits>
#include <vector>

#include "expect.hpp"
#include "occupancy_map.hpp"

int main() try {
    using Eigen::Vector3d;
    const Vector3d site(691'000, 5'335'000, 520);
    const Vector3d sensor = site + Vector3d(0.012, 0.023, 1.034);
    constexpr double maxRange = 10;

    // A wall 4 m ahead, a return from far behind the sensor, and two beams that came back with nothing.
    std::vector<Vector3d> scan;
    for (int y = -100; y <= 100; ++y) {
        for (int z = -25; z <= 25; ++z) scan.emplace_back(sensor + Vector3d(4, 0.02 * y, 0.02 * z));
    }
    scan.emplace_back(sensor + Vector3d(-30, 0, 0));
    scan.emplace_back(Vector3d::Constant(std::numeric_limits<double>::quiet_NaN()));
    scan.emplace_back(Vector3d::Constant(std::numeric_limits<double>::infinity()));

    OccupancyMap map(site, 0.05);
    const auto ahead = [&](double metres) { return map.logOddsAt(sensor + Vector3d(metres, 0, 0)); };

    map.insertScan(sensor, scan, maxRange);
    expect(ahead(4) == OccupancyMap::hit, "the wall counts once, though several beams end in each of its cells");
    expect(ahead(0) == OccupancyMap::miss && ahead(3.95) == OccupancyMap::miss, "so does the space before it");
    expect(ahead(4.05) == 0, "the space behind it is unknown");
    expect(ahead(-9.9) < 0 && ahead(-10.1) == 0 && ahead(-30) == 0, "a far return clears space up to the range");

    for (int repeat = 0; repeat < 5; ++repeat) map.insertScan(sensor, scan, maxRange);
    expect(ahead(4) == OccupancyMap::highest && ahead(2) == OccupancyMap::lowest, "more scans saturate the map");
} catch (const std::exception& error) {
    expect(false, error.what());
}
