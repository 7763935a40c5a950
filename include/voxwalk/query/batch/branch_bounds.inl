// Skipping the branches whose bounds have no cell in common with the box around a ray's own cells.
//
// A ray that leaves a wall passes through many nodes that hold nothing but that wall. This test ends each at once. On
// rough or scattered surfaces it seldom ends any, and costs a tenth of the descent. So it keeps count, and rests for a
// while whenever it has not paid.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_children.inl"
#endif

class BranchBounds {
public:
    explicit BranchBounds(const PoolView& pool) noexcept : links_(pool.link) {
        for (int i = 0; i < 3; ++i) corner_[i] = shortBounds({pool.root.corner, pool.root.corner}, i);
    }

    /// Whether a round of so many vectors is to call unlessApart.
    bool areWorthReading(int vectors) noexcept {
        vectorsLeft_ -= vectors;
        if (vectorsLeft_ < 0) {
            isResting_ = !isResting_ && skipped_ * stepsPerSkip < trial * width;
            vectorsLeft_ = isResting_ ? rest : trial;
            skipped_ = 0;
        }
        return !isResting_;
    }

    /// `children`, but none in the lanes whose ray misses the bounds of its branch. Other nodes have a link of zero.
    LaneChildren unlessApart(const LaneChildren& children, const LaneBounds& ray, const Ints& links) noexcept {
        using Record = std::uint32_t[4];
        Floats fields[4];
        loadRecords(fields, [&](int lane) {
            const auto link = greater(static_cast<std::uint32_t>(laneOf(links, lane)), boundsEntries);
            return reinterpret_cast<const Record*>(links_ + (link - boundsEntries));
        });
        Ints isApart{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            // The ray's last cell is below the first, or the complement of its first is below that of the last.
            const auto branch = Shorts(Halves(fields[i]) - Halves(splat<Words>(corner_[i])));
            isApart |= Ints(Shorts(ray.cells[i] >> 16 | ~ray.cells[i] << 16) < branch);
        }
        const Ints skips = (isApart != 0) & (links != 0) & ((children.low | children.high) != 0);
        skipped_ += __builtin_popcount(laneBits(skips));
        return {children.low & ~skips, children.high & ~skips};
    }

private:
    static constexpr int trial = 2048 / width;
    static constexpr int rest = 15 * trial;

    /// The test pays if it ends at least one step in this many.
    static constexpr int stepsPerSkip = 10;

    const std::uint32_t* links_;
    std::uint32_t corner_[3];
    int vectorsLeft_ = trial;
    int skipped_ = 0;
    bool isResting_ = false;
};
