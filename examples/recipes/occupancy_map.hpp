// A log-odds occupancy map, with OctoMap's default sensor model and its rule of one update a cell for each scan.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <voxwalk/walk.hpp>

class OccupancyMap {
public:
    static constexpr float hit = 0.8473F;    // log(0.7 / 0.3)
    static constexpr float miss = -0.4055F;  // log(0.4 / 0.6)
    static constexpr float lowest = -2;
    static constexpr float highest = 3.5110F;

    OccupancyMap(const Eigen::Vector3d& origin, double cellSize) : grid_(origin, cellSize) {}

    /// Adds the returns of one scan. Points that are not finite are dropped. Those beyond `maxRange` only clear space.
    void insertScan(const Eigen::Vector3d& sensor, std::span<const Eigen::Vector3d> points, double maxRange) {
        ++scan_;
        LastChunk last;
        // Hits go first, so that a beam that grazes a surface does not clear what another has just seen there.
        for (const Eigen::Vector3d& point : points) {
            const auto cell = grid_.cellOf(point);
            if (cell && (point - sensor).norm() <= maxRange) update(*cell, hit, last);
        }
        for (const Eigen::Vector3d& point : points) {
            const double range = (point - sensor).norm();
            const Eigen::Vector3d end = range > maxRange ? sensor + (point - sensor) * (maxRange / range) : point;
            const auto endCell = grid_.cellOf(end);
            if (!endCell) continue;
            // With closed ends, the walk starts in the sensor's cell and finishes in endCell, even on a cell's face.
            const auto beam = grid_.toCells(voxwalk::Segment3d{sensor, end});
            for (const auto& visit : voxwalk::walk(beam, {.ends = voxwalk::Ends::closed})) {
                if (visit.cell != *endCell) update(visit.cell, miss, last);
            }
        }
    }

    /// Above zero where the point is more likely occupied than free, and zero where nothing is known.
    [[nodiscard]] float logOddsAt(const Eigen::Vector3d& point) const {
        const auto cell = grid_.cellOf(point);
        const auto chunk = cell ? chunks_.find(chunkOf(*cell)) : chunks_.end();
        return chunk == chunks_.end() ? 0 : chunk->second[indexInChunk(*cell)].logOdds;
    }

private:
    struct Cell {
        float logOdds = 0;
        std::uint32_t scan = 0;  // the last that updated it
    };
    using Chunk = std::array<Cell, 8 * 8 * 8>;

    /// A beam stays in a chunk for several cells, so most of them need no look-up.
    struct LastChunk {
        voxwalk::Vec3i key = voxwalk::Vec3i::all(voxwalk::indexLimit);
        Cell* cells = nullptr;
    };

    static voxwalk::Vec3i chunkOf(const voxwalk::Vec3i& cell) { return {cell.x >> 3, cell.y >> 3, cell.z >> 3}; }

    static std::size_t indexInChunk(const voxwalk::Vec3i& cell) {
        return static_cast<unsigned>((cell.x & 7) + 8 * (cell.y & 7) + 64 * (cell.z & 7));
    }

    void update(const voxwalk::Vec3i& index, float change, LastChunk& last) {
        if (const voxwalk::Vec3i key = chunkOf(index); key != last.key) last = {key, chunks_[key].data()};
        Cell& cell = last.cells[indexInChunk(index)];
        if (cell.scan != scan_) cell = {std::clamp(cell.logOdds + change, lowest, highest), scan_};
    }

    voxwalk::Grid3d grid_;
    std::unordered_map<voxwalk::Vec3i, Chunk> chunks_;
    std::uint32_t scan_ = 0;
};
