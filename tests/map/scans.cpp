// Scans, against a table of cells that the exact walk updates.
#include <doctest/doctest.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <new>
#include <numbers>
#include <unordered_set>

#include "cells.hpp"
#include "support/instruction_sets.hpp"

namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

/// The allocation that brings this to zero fails.
long allocationsLeft = -1;

/// OctoMap's rule and numbers, in the map's steps.
void insertByWalking(Cells& cells, const vw::Vec3d& sensor, const std::vector<vw::Vec3d>& points) {
    const auto oddsOf = [](double p) { return static_cast<float>(std::round(std::log(p / (1 - p)) * 2048) / 2048); };
    const auto [hit, miss, lowest, highest] = std::array{oddsOf(0.7), oddsOf(0.4), oddsOf(0.1192), oddsOf(0.971)};
    std::unordered_set<vw::Vec3i> updated;
    const auto update = [&](const vw::Vec3i& cell, float step) {
        if (updated.insert(cell).second) cells[cell] = std::clamp(cells[cell] + step, lowest, highest);
    };
    for (const vw::Vec3d& point : points) update(vw::Grid3d().cellOf(point).value_or(vw::Vec3i{}), hit);
    for (const vw::Vec3d& point : points) {
        for (const auto& visit : vw::walk(vw::Segment3d{sensor, point}, {.ends = vw::Ends::closed}))
            update(visit.cell, miss);
    }
}

void checkVolumes(const vw::OccupancyMap& map, const Cells& cells) {
    vw::OctreeVolume<> occupied;
    vw::OctreeVolume<> notFree;
    notFree.fillBox(vw::indexRange(), vw::uncolouredVoxel);
    for (const auto& [cell, odds] : cells)
        odds >= 0 ? occupied.putCell(cell, vw::uncolouredVoxel) : notFree.eraseCell(cell);
    REQUIRE((map.occupied() == occupied));
    REQUIRE((map.notFree() == notFree));
}

}  // namespace

// Without inlining, g++ does not take these for a mismatched pair.
[[gnu::noinline]] void* operator new(std::size_t size) {
    void* const memory = --allocationsLeft == 0 ? nullptr : std::malloc(size);
    return memory != nullptr ? memory : throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

TEST_CASE("every beam is walked exactly, each cell is updated once a scan, and a hit wins") {
    testing::Random random(1);
    for (int trial = 0; trial < 36; ++trial) {
        // Whole numbers and halves put the sensor and the points on planes, and the beams through edges and corners.
        const auto snapped = [&](vw::Vec3d point) {
            for (int i = 0; i < 3; ++i)
                point[i] =
                    trial % 3 == 0 || (trial % 3 == 1 && random.oneIn(2)) ? std::round(point[i] * 2) / 2 : point[i];
            return point;
        };
        const auto centre = random.among<vw::Vec3d>({{}, {-7e8, 3e5, 1e9}});
        // Few beams in a large space share no cells, so one that is lost or wrong shows.
        const vw::Vec3d reach = trial % 12 == 11
                                    ? vw::Vec3d{1500, 3, 3}
                                    : random.among<vw::Vec3d>({{3, 3, 3}, {30, 30, 30}, {60, 0, 60}, {9, 200, 20}});
        std::vector<std::pair<vw::Vec3d, std::vector<vw::Vec3d>>> scans;
        Cells expected;
        for (int scan = 0; scan < 3; ++scan) {
            const vw::Vec3d sensor = snapped(pointsAround(centre, {4, 4, 4}, 1, random)[0]);
            std::vector<vw::Vec3d> points = pointsAround(sensor, reach, 150, random);
            std::ranges::transform(points, points.begin(), snapped);
            points.push_back(sensor);
            insertByWalking(expected, sensor, points);
            scans.emplace_back(sensor, points);
        }
        testing::onEveryInstructionSet([&] {
            vw::OccupancyMap map{vw::Grid3d()};
            for (const auto& [sensor, points] : scans) map.insertScan(sensor, points);
            CAPTURE(trial);
            REQUIRE((cellsOf(map) == expected));
            if (vw::instructionSet() == vw::InstructionSet::portable && trial % 4 == 0) checkVolumes(map, expected);
        });
    }
}

TEST_CASE("cells saturate, and change their state again") {
    testing::Random random(2);
    vw::OccupancyMap map{vw::Grid3d()};
    Cells expected;
    for (int scan = 0; scan < 30; ++scan) {
        std::vector<vw::Vec3d> points = pointsAround({}, {1, 1, 1}, 1500, random);
        for (vw::Vec3d& point : points) point = vw::normalize(point) * (scan / 10 == 1 ? 5 : 11);
        map.insertScan({0.3, 0.2, 0.1}, points);
        insertByWalking(expected, {0.3, 0.2, 0.1}, points);
        REQUIRE((cellsOf(map) == expected));
        checkVolumes(map, expected);
    }
}

TEST_CASE("ranges, a pose, beams with no return and NaNs are each taken as they should be") {
    vw::OccupancyMap map(vw::Grid3d({0, 0, 0}, 0.5));
    const auto stateAt = [&](const vw::Vec3d& point) {
        return map.stateOf(map.grid().cellOf(point).value_or(vw::Vec3i{}));
    };
    const std::array<vw::Vec3d, 1> upward{{{0, 0, 1e-3}}};
    // A quarter turn about z takes x to y.
    const vw::Placement3d pose(vw::Rotation3d::about({0, 0, 1}, std::numbers::pi / 2), 1, {10.2, 0.2, 0.2});
    const vw::ScanReport report = map.insertScan(
        {0, 0, 0},
        {{3, 0, 0}, {-1e300, 0, 0}, {0, endless, 0}, {0, -0.6, 0}, {std::nan(""), 0, 0}, {endless, endless, 0}},
        {.minRange = 1, .maxRange = 5, .pose = pose, .noReturns = upward});
    CHECK(std::array{report.hits, report.cleared, report.tooNear, report.dropped} ==
          std::array<std::size_t, 4>{1, 3, 1, 2});
    CHECK(stateAt({10.2, 3.2, 0.2}) == vw::Occupancy::occupied);
    CHECK(map.occupied().cellCount() == 1);
    CHECK(stateAt({10.8, 0.2, 0.2}) == vw::Occupancy::unknown);
    for (const vw::Vec3d way : {vw::Vec3d{0, -1, 0}, {-1, 0, 0}, {0, 0, 1}}) {
        CHECK(stateAt(pose.translation() + way * 4.9) == vw::Occupancy::free);
        CHECK(stateAt(pose.translation() + way * 5.5) == vw::Occupancy::unknown);
    }

    // A cast stops at the first cell that is not known to be free.
    CHECK(vw::traceCell(map.notFree(), map.grid(), vw::Ray3d{pose.translation(), {0, 0, 1}}).point.z == 5.5);
    map.insertScan({0.2, 9.2, 0.2}, {{1e30, 9.2, 0.2}});
    CHECK(map.stateOf({4096, 18, 0}) == vw::Occupancy::free);
    CHECK(map.stateOf({4097, 18, 0}) == vw::Occupancy::unknown);
}

TEST_CASE("points may be Eigen's, structs with more fields, or a strided buffer") {
    struct Labelled {
        float x, y, z, intensity;
    };
    const std::vector<Labelled> labelled{{3, 1, 2, 9}, {-4, 0, 1, 9}};
    const auto cellsFrom = [](const auto& points) {
        vw::OccupancyMap map{vw::Grid3d()};
        map.insertScan(Eigen::Vector3f(0, 0, 0), points);
        return cellsOf(map);
    };
    const Cells expected = cellsFrom(std::vector<vw::Vec3d>{{3, 1, 2}, {-4, 0, 1}});
    CHECK((cellsFrom(labelled) == expected));
    CHECK((cellsFrom(std::vector<Eigen::Vector3d>{{3, 1, 2}, {-4, 0, 1}}) == expected));
    CHECK((cellsFrom(vw::stridedPoints(labelled.data(), 2, sizeof(Labelled))) == expected));
}

TEST_CASE("a number that makes no sense is refused by name") {
    vw::OccupancyMap map{vw::Grid3d()};
    const std::vector<vw::Vec3d> points{{1, 2, 3}};
    for (const double bad : {-1.0, 0.0, 2e6, endless, std::nan("")})
        CHECK_THROWS_WITH_AS(map.insertScan({}, points, {.maxRange = bad}), doctest::Contains("maxRange"),
                             std::invalid_argument);
    for (const double bad : {-1.0, 6.0, std::nan("")})
        CHECK_THROWS_WITH_AS(map.insertScan({}, points, {.minRange = bad, .maxRange = 5}),
                             doctest::Contains("minRange"), std::invalid_argument);
    CHECK_THROWS_WITH_AS(map.insertScan({0, endless, 0}, points), doctest::Contains("sensor"), std::invalid_argument);
    CHECK_THROWS_AS(map.insertScan({0x1p30 - 1, 0, 0}, {{0x1p30 - 9, 0, 0}, {0x1p30, 0, 0}}), std::out_of_range);
    CHECK(cellsOf(map).empty());

    for (const auto& [model, name] : {std::pair{vw::SensorModel{.hit = 0.4}, "hit"},
                                      {{.miss = 0}, "miss"},
                                      {{.lowest = 0.5}, "lowest"},
                                      {{.highest = 0.4}, "highest"},
                                      {{.threshold = std::nan("")}, "threshold"}}) {
        CHECK_THROWS_WITH_AS(vw::OccupancyMap({}, model), doctest::Contains(name), std::invalid_argument);
    }
}

TEST_CASE("the most extreme model saturates without overflowing") {
    vw::OccupancyMap map({}, {.hit = 0.999999, .miss = 1e-6, .lowest = 1e-6, .highest = 0.999999, .threshold = 0.9});
    for (int scan = 0; scan < 3; ++scan) map.insertScan({0.5, 0.5, 0.5}, {{2.5, 0.5, 0.5}});
    CHECK(map.logOddsOf({2, 0, 0}) == doctest::Approx(13.8155).epsilon(1e-4));
    CHECK(map.logOddsOf({1, 0, 0}) == -map.logOddsOf({2, 0, 0}));
}

TEST_CASE("a scan that runs out of memory anywhere changes nothing") {
    testing::Random random(3);
    vw::OccupancyMap map{vw::Grid3d()};
    for (int scan = 0; scan < 6; ++scan) map.insertScan({}, pointsAround({}, {6, 6, 6}, 300, random));
    const vw::OccupancyMap before = map;
    const std::vector<vw::Vec3d> points = pointsAround({}, {40, 9, 9}, 100, random);
    const auto isAsBefore = [&] {
        return map.occupied() == before.occupied() && map.notFree() == before.notFree() &&
               cellsOf(map) == cellsOf(before);
    };

    map.setMemoryLimit(map.memoryBytes() + 1000);
    CHECK_THROWS_AS(map.insertScan({}, points), std::length_error);
    REQUIRE(isAsBefore());
    map.setMemoryLimit(vw::defaultMemoryLimit);

    long failures = 0;
    for (bool isDone = false; !isDone;) {
        try {
            allocationsLeft = failures + 1;
            map.insertScan({}, points);
            allocationsLeft = -1;
            isDone = true;
        } catch (const std::bad_alloc&) {
            ++failures;
            REQUIRE(isAsBefore());
        }
    }
    vw::OccupancyMap expected = before;
    expected.insertScan({}, points);
    CHECK(failures > 50);
    CHECK((cellsOf(map) == cellsOf(expected)));
    checkVolumes(map, cellsOf(expected));
}

TEST_CASE("visits by state, the frontier and cropping agree with asking each cell") {
    vw::OccupancyMap map = someMap();
    for (const vw::Box3i box : {vw::Box3i{{-3, 5, -9}, {11, 15, 2}}, vw::Box3i{{-30, -30, -30}, {30, 30, 30}}}) {
        std::array<std::unordered_set<vw::Vec3i>, 4> expected;
        for (vw::Vec3i cell = box.min; cell.z < box.max.z;) {
            expected[static_cast<std::size_t>(map.stateOf(cell))].insert(cell);
            for (const vw::Vec3i way : {vw::Vec3i{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}) {
                if (map.stateOf(cell) == vw::Occupancy::free && map.stateOf(cell + way) == vw::Occupancy::unknown)
                    expected[3].insert(cell);
            }
            for (int i = 0; ++cell[i] == box.max[i] && i < 2; ++i) cell[i] = box.min[i];
        }
        for (std::size_t kind = 0; kind < expected.size(); ++kind) {
            CHECK_FALSE(expected[kind].empty());
            const auto take = [&](const vw::Vec3i& cell) { REQUIRE(expected[kind].erase(cell) == 1); };
            kind == 3 ? map.forEachFrontierCell(box, take)
                      : map.forEachCell(static_cast<vw::Occupancy>(kind), box, take);
            CHECK(expected[kind].empty());
        }
    }

    const vw::Box3i kept{{-3, -99, -9}, {11, 15, 2}};
    Cells expected = cellsOf(map);
    std::erase_if(expected, [&](const auto& cell) { return !kept.contains(cell.first); });
    const std::size_t bytes = map.memoryBytes();
    map.crop(kept);
    CHECK((cellsOf(map) == expected));
    CHECK(map.memoryBytes() < bytes);
    checkVolumes(map, expected);
}
