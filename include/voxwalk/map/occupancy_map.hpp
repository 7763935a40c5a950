// The occupancy map.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <utility>

#include "../support/on_exit.hpp"
#include "scan.hpp"
#include "update.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {
struct MapAccess;
}

namespace voxwalk::inline VOXWALK_BUILD {

/// What range scans have shown of each cell of a grid: free, occupied or unknown, by its log-odds of being occupied.
///
/// Any number of threads may read a map that no one is changing.
class OccupancyMap {
public:
    /// A map in which all is unknown. Throws std::invalid_argument, naming it, for a number of `model` that makes no
    /// sense.
    explicit OccupancyMap(const Grid3d& grid, const SensorModel& model = {})
        : OccupancyMap(grid, model, detail::Odds(detail::OddsModel(model))) {}

    /// Where its cells lie in the world.
    [[nodiscard]] const Grid3d& grid() const noexcept { return grid_; }

    /// The model that it was made with.
    [[nodiscard]] const SensorModel& sensorModel() const noexcept { return model_; }

    /// Adds a scan of `points`, which is a PointRange, as seen from `sensor`. Each cell that a beam crosses or ends in
    /// is updated once, and a hit wins over a miss. Every beam is walked exactly, with closed ends.
    ///
    /// A scan that fails changes nothing. It throws std::invalid_argument, naming it, for an option that makes no
    /// sense, std::out_of_range if it reaches outside the index range, and std::length_error if it would pass the
    /// memory limit.
    template <class Points = std::initializer_list<Vec3d>>
    ScanReport insertScan(const Vec3d& sensor, Points&& points, const ScanOptions& options = {}) {
        static_assert(PointRange<Points>,
                      "voxwalk: the points must be a range of vectors of three numbers, or of structs with x, y and z");
        detail::Marks marks(detail::lesser<std::size_t>(memoryLimit_ / sizeof(detail::OddsBrick), INT32_MAX));
        const ScanReport report = mark(sensor, points, options, marks);
        apply(marks);
        return report;
    }

    /// Whether `cell` is free, occupied or unknown.
    [[nodiscard]] Occupancy stateOf(const Vec3i& cell) const { return odds_.model.stateOf(odds_.at(cell)); }

    /// log(p / (1 - p)) for the probability p that `cell` is occupied, in steps of 2^-11. Zero if it is unknown.
    [[nodiscard]] float logOddsOf(const Vec3i& cell) const {
        const detail::LogOdds odds = odds_.at(cell);
        return odds == detail::unknownOdds ? 0 : static_cast<float>(odds * detail::logOddsStep);
    }

    /// The occupied cells, for any query or the renderer. Take a snapshot of it to read on while the map changes.
    [[nodiscard]] const OctreeVolume<>& occupied() const noexcept { return occupied_; }

    /// The cells that are occupied or unknown, out to the ends of the index range: what stops a careful ray or sweep.
    [[nodiscard]] const OctreeVolume<>& notFree() const noexcept { return notFree_; }

    /// Calls `visit(cell)` for each cell of `box` that is in `state`, in no fixed order. It may return false to stop,
    /// and must not change the map.
    template <std::invocable<Vec3i> Visit>
    void forEachCell(Occupancy state, const Box3i& box, Visit&& visit) const {
        if (state != Occupancy::unknown)
            return visitCells(box, visit,
                              [&](const Vec3i&, std::uint32_t entry) { return odds_.cellsIn(state, entry); });
        auto solid = occupied_.cursor();
        notFree_.forEachCell(
            box, [&](const Vec3i& cell, Voxel) { return solid.getCell(cell) || detail::goesOn(visit, cell); });
    }

    /// The same for the frontier: the free cells of `box` that share a face with an unknown one.
    template <std::invocable<Vec3i> Visit>
    void forEachFrontierCell(const Box3i& box, Visit&& visit) const {
        visitCells(box, visit, [&](const Vec3i& corner, std::uint32_t entry) {
            const std::uint64_t free = odds_.cellsIn(Occupancy::free, entry);
            return free == 0 ? 0 : free & odds_.cellsBesideUnknown(corner);
        });
    }

    /// Makes every cell outside `box` unknown, and gives back its memory. If that fails, the map is as it was.
    void crop(const Box3i& box) {
        OccupancyMap kept(grid_, model_, odds_.cropped(intersection(box, indexRange())));
        kept.memoryLimit_ = memoryLimit_;
        *this = std::move(kept);
    }

    /// About how many heap bytes it holds.
    [[nodiscard]] std::size_t memoryBytes() const noexcept { return odds_.bytes() + volumeBytes(); }

    /// Sets the most that a scan may take the log-odds to, with the volumes as they were before it. It starts at 16
    /// GiB.
    void setMemoryLimit(std::size_t bytes) noexcept { memoryLimit_ = bytes; }

private:
    friend struct detail::MapAccess;

    OccupancyMap(const Grid3d& grid, const SensorModel& model, detail::Odds odds)
        : grid_(grid), model_(model), odds_(std::move(odds)) {
        detail::BrickSet known;
        for (const auto& [corner, chunk] : odds_.chunks) known.add(corner, chunk.used());
        notFree_.fillBox(indexRange(), detail::RefreshBrush::voxel);
        detail::refresh(occupied_, odds_, known, false);
        detail::refresh(notFree_, odds_, known, true);
    }

    [[nodiscard]] std::size_t volumeBytes() const noexcept { return occupied_.memoryBytes() + notFree_.memoryBytes(); }

    /// Out of line, so that the reader has left the stack before the edits go down the trees.
    template <class Points>
    VOXWALK_NOINLINE ScanReport mark(const Vec3d& sensor, Points& points, const ScanOptions& options,
                                     detail::Marks& marks) const {
        std::size_t expected = 0;
        if constexpr (std::ranges::sized_range<Points>) expected = std::ranges::size(points);
        detail::ScanReader reader(grid_, sensor, options, expected, marks);
        for (const auto& point : points) reader.add(point);
        return reader.finish();
    }

    void apply(const detail::Marks& marks) {
        detail::OddsUpdate update(odds_);
        update.apply(marks, memoryLimit_ - detail::lesser(volumeBytes(), memoryLimit_));

        // An edit that fails undoes itself, but the first must be undone if the second fails.
        const Snapshot<> before = occupied_.snapshot();
        bool isDone = false;
        const detail::OnExit undoes([&] {
            if (!isDone) occupied_.restore(before);
        });
        detail::refresh(occupied_, odds_, update.occupiedChanges, false);
        detail::refresh(notFree_, odds_, update.freeChanges, true);
        isDone = true;
        update.commit();
    }

    /// Visits the cells of `box` that `select(corner, entry)` gives for each brick that has a known one.
    template <class Visit, class Select>
    void visitCells(const Box3i& given, Visit& visit, const Select& select) const {
        const Box3i box = intersection(given, indexRange());
        odds_.forEachBrick(box, [&](const detail::Place& brick, std::uint32_t entry) {
            for (const int cell : detail::SetBits(select(brick.corner, entry) & brick.childrenMeeting(box))) {
                if (!detail::goesOn(visit, brick.corner + detail::childPosition(cell))) return false;
            }
            return true;
        });
    }

    Grid3d grid_;
    SensorModel model_;
    detail::Odds odds_;
    OctreeVolume<> occupied_;
    OctreeVolume<> notFree_;
    std::size_t memoryLimit_ = defaultMemoryLimit;
};

}  // namespace voxwalk::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The library's way into a map.
struct MapAccess {
    static const Odds& oddsOf(const OccupancyMap& map) noexcept { return map.odds_; }
    static OccupancyMap mapOf(const Grid3d& grid, const SensorModel& model, Odds odds) {
        return {grid, model, std::move(odds)};
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
