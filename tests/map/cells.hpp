// A map's cells as a plain table, and scans to fill one with.
#pragma once

#include <cmath>
#include <unordered_map>
#include <vector>
#include <voxwalk/map.hpp>

#include "support/printing.hpp"
#include "support/random.hpp"

namespace vw = voxwalk;

using Cells = std::unordered_map<vw::Vec3i, float>;

/// The log-odds of each known cell.
inline Cells cellsOf(const vw::OccupancyMap& map) {
    Cells cells;
    for (const vw::Occupancy state : {vw::Occupancy::free, vw::Occupancy::occupied})
        map.forEachCell(state, vw::indexRange(), [&](const vw::Vec3i& cell) { cells[cell] = map.logOddsOf(cell); });
    return cells;
}

inline std::vector<vw::Vec3d> pointsAround(const vw::Vec3d& centre, const vw::Vec3d& reach, int count,
                                           testing::Random& random) {
    std::vector<vw::Vec3d> points(static_cast<std::size_t>(count));
    for (vw::Vec3d& point : points)
        point = centre + vw::Vec3d::from([&](int i) { return random.real(-reach[i], reach[i]); });
    return points;
}

/// A map of 25 cm cells with solid free space near its middle, and cells of many values around that.
inline vw::OccupancyMap someMap() {
    testing::Random random(9);
    vw::OccupancyMap map(vw::Grid3d({0, 0, 0}, 0.25));
    for (int scan = 0; scan < 7; ++scan) {
        std::vector<vw::Vec3d> points = pointsAround({}, {1, 1, 1}, 2000, random);
        for (vw::Vec3d& point : points) point = vw::normalize(point) * random.real(4, 5);
        map.insertScan({0.1, 0.2, 0.3}, points);
    }
    return map;
}
