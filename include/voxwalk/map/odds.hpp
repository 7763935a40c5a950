// The log-odds of a map's cells, brick by brick.
//
// A brick that is all unknown, all at the lowest odds or all at the highest takes no memory: its entry is that of one
// of three shared bricks, which are never written.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <tuple>
#include <utility>

#include "../octree/brick_masks.hpp"
#include "../octree/dense_layout.hpp"
#include "chunk_table.hpp"
#include "sensor_model.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

struct OddsBrick {
    std::array<LogOdds, childCount> cells;

    LogOdds& operator[](int cell) noexcept { return cells[std::size_t(cell)]; }
    LogOdds operator[](int cell) const noexcept { return cells[std::size_t(cell)]; }
    bool operator==(const OddsBrick&) const = default;

    [[nodiscard]] std::uint64_t cellsFrom(LogOdds least) const noexcept {
        return childrenWhere([&](int cell) { return (*this)[cell] >= least; });
    }
    [[nodiscard]] std::uint64_t known() const noexcept { return cellsFrom(unknownOdds + 1); }
};

class Odds {
public:
    static constexpr std::uint32_t allUnknown = 0;
    static constexpr std::uint32_t allLowest = 1;
    static constexpr std::uint32_t allHighest = 2;

    OddsModel model;
    ChunkTable chunks;

    explicit Odds(const OddsModel& given) : model(given) {
        for (const LogOdds odds : {unknownOdds, model.lowest, model.highest}) bricks_.emplace_back().cells.fill(odds);
    }

    [[nodiscard]] static bool isShared(std::uint32_t entry) noexcept { return entry <= allHighest; }
    [[nodiscard]] const OddsBrick& operator[](std::uint32_t entry) const noexcept { return bricks_[entry]; }

    [[nodiscard]] LogOdds at(const Vec3i& cell) const { return bricks_[ChunkCursor(chunks)[cell]][childAt(cell, 0)]; }

    [[nodiscard]] std::uint64_t cellsIn(Occupancy state, std::uint32_t entry) const noexcept {
        const OddsBrick& brick = bricks_[entry];
        if (state == Occupancy::occupied) return brick.cellsFrom(model.threshold);
        return state == Occupancy::unknown ? ~brick.known() : brick.known() & ~brick.cellsFrom(model.threshold);
    }

    /// The cells of the brick at `corner` that share a face with an unknown one.
    [[nodiscard]] std::uint64_t cellsBesideUnknown(const Vec3i& corner) const {
        ChunkCursor cursor(chunks);
        const auto unknownAt = [&](const Vec3i& cell) { return cellsIn(Occupancy::unknown, cursor[cell]); };
        const std::uint64_t own = unknownAt(corner);
        std::uint64_t beside = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const Vec3i step = Vec3i::from([axis](int i) { return i == axis ? 4 : 0; });
            beside |= afterAny(axis, own, unknownAt(corner - step)) | beforeAny(axis, own, unknownAt(corner + step));
        }
        return beside;
    }

    /// Calls `visit(place, entry)` for each brick that meets `box` and is not all unknown, until that returns false.
    template <class Visit>
    void forEachBrick(const Box3i& box, const Visit& visit) const {
        if (box.empty()) return;
        const auto visitChunk = [&](const ChunkTable::value_type& chunk) {
            const Place place{chunk.first, 1};
            const std::uint64_t meeting = place.childrenMeeting(box);
            for (const int brick : SetBits(meeting == 0 ? 0 : meeting & chunk.second.used())) {
                if (!visit(place.child(brick), chunk.second[brick])) return false;
            }
            return true;
        };
        // Whichever are fewer: the table's chunks, or the box's.
        const Vec3i first = chunkOf(box.min);
        if (cellCountOf({first, chunkOf(box.max + Vec3i::all(15))}) / 4096 > static_cast<double>(chunks.size())) {
            std::ignore = std::ranges::all_of(chunks, visitChunk);
            return;
        }
        for (Vec3i corner = first; corner.z < box.max.z; corner.z += 16) {
            for (corner.y = first.y; corner.y < box.max.y; corner.y += 16) {
                for (corner.x = first.x; corner.x < box.max.x; corner.x += 16) {
                    if (const auto found = chunks.find(corner); found != chunks.end() && !visitChunk(*found)) return;
                }
            }
        }
    }

    /// The brick of `entry`, to be written. A shared one is first replaced by a copy.
    OddsBrick& own(std::uint32_t& entry) {
        if (!isShared(entry)) return bricks_[entry];
        if (firstSpare_ == allUnknown) {
            OddsBrick& copy = bricks_.emplace_back(bricks_[entry]);
            entry = static_cast<std::uint32_t>(bricks_.size() - 1);
            return copy;
        }
        OddsBrick& spare = bricks_[firstSpare_];
        const std::uint32_t shared = std::exchange(entry, firstSpare_);
        std::memcpy(&firstSpare_, &spare, sizeof firstSpare_);
        return spare = bricks_[shared];
    }

    /// Makes `entry` that of a shared brick, and keeps its own for reuse. A spare brick holds the index of the next.
    void share(std::uint32_t& entry, std::uint32_t shared) noexcept {
        if (!isShared(entry)) {
            std::memcpy(bricks_[entry].cells.data(), &firstSpare_, sizeof firstSpare_);
            firstSpare_ = entry;
        }
        entry = shared;
    }

    /// Does that if the brick is like a shared one.
    void shareIfUniform(std::uint32_t& entry) noexcept {
        const OddsBrick& brick = bricks_[entry];
        for (const std::uint32_t shared : {allUnknown, allLowest, allHighest}) {
            if (brick == bricks_[shared]) return share(entry, shared);
        }
    }

    /// The same for the cells of `box` alone.
    [[nodiscard]] Odds cropped(const Box3i& box) const {
        Odds kept(model);
        ChunkCursor cursor(kept.chunks);
        forEachBrick(box, [&](const Place& brick, std::uint32_t entry) {
            OddsBrick& copy = kept.own(cursor[brick.corner]);
            for (const int cell : SetBits(brick.childrenMeeting(box))) copy[cell] = bricks_[entry][cell];
            kept.shareIfUniform(cursor[brick.corner]);
            return true;
        });
        return kept;
    }

    [[nodiscard]] std::size_t bytes() const noexcept {
        return chunks.size() * bytesPerChunk + bricks_.size() * sizeof(OddsBrick);
    }

private:
    std::deque<OddsBrick> bricks_;
    std::uint32_t firstSpare_ = allUnknown;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
