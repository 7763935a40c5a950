// Adding a scan's marks to the log-odds, so that it can be taken back.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "marks.hpp"
#include "refresh.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

struct BrickChange {
    bool ofOccupied;  ///< Whether the set of its occupied cells has changed.
    bool ofFree;
    bool isAllLowest;
};

/// With no branch and 16 bits throughout, each quarter of the brick becomes a few vector instructions.
VOXWALK_NOINLINE inline BrickChange updateBrick(OddsBrick& brick, const Marks::Brick marks,
                                                const OddsModel model) noexcept {
    static constexpr std::uint16_t bits[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                             256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const auto maskOf = [](bool holds) { return static_cast<LogOdds>(holds ? -1 : 0); };
    const auto choose = [](LogOdds mask, LogOdds yes, LogOdds no) {
        return static_cast<LogOdds>(no ^ ((yes ^ no) & mask));
    };
    // Clamping to these before a step keeps the sum within 16 bits.
    const auto mostBeforeHit = static_cast<LogOdds>(greater(model.highest - model.hit, -INT16_MAX));
    const auto leastBeforeMiss = static_cast<LogOdds>(lesser(model.lowest - model.miss, INT16_MAX));

    std::uint16_t flipped[16] = {};
    std::uint16_t discovered[16] = {};
    std::uint16_t aboveLowest[16] = {};
    for (int first = 0; first < childCount; first += 16) {
        const auto marked = static_cast<std::uint16_t>((marks.crossed | marks.hit) >> first);
        const auto hit = static_cast<std::uint16_t>(marks.hit >> first);
        LogOdds* const cells = &brick[first];
        for (int k = 0; k < 16; ++k) {
            const LogOdds old = cells[k];
            const LogOdds isMarked = maskOf((marked & bits[k]) == bits[k]);
            const LogOdds wasUnknown = maskOf(old == unknownOdds);
            const LogOdds known = choose(wasUnknown, 0, old);
            const auto afterHit = static_cast<LogOdds>(lesser(known, mostBeforeHit) + model.hit);
            const auto afterMiss = static_cast<LogOdds>(greater(known, leastBeforeMiss) + model.miss);
            const LogOdds after =
                clamped(choose(maskOf((hit & bits[k]) == bits[k]), afterHit, afterMiss), model.lowest, model.highest);
            const LogOdds now = cells[k] = choose(isMarked, after, old);
            flipped[k] |= static_cast<std::uint16_t>(maskOf(old < model.threshold) ^ maskOf(now < model.threshold));
            discovered[k] |= static_cast<std::uint16_t>(wasUnknown & isMarked);
            aboveLowest[k] |= static_cast<std::uint16_t>(now ^ model.lowest);
        }
    }
    const auto isAny = [](const std::uint16_t* masks) {
        return (loadAt<std::uint64_t>(masks, 0) | loadAt<std::uint64_t>(masks, 1) | loadAt<std::uint64_t>(masks, 2) |
                loadAt<std::uint64_t>(masks, 3)) != 0;
    };
    return {isAny(flipped), isAny(flipped) || isAny(discovered), !isAny(aboveLowest)};
}

/// Undoes itself unless it is committed.
class OddsUpdate {
public:
    BrickSet occupiedChanges;  ///< The bricks whose occupied cells are not what they were.
    BrickSet freeChanges;

    explicit OddsUpdate(Odds& odds) : odds_(odds) {}
    OddsUpdate(const OddsUpdate&) = delete;
    OddsUpdate& operator=(const OddsUpdate&) = delete;

    ~OddsUpdate() {
        auto saved = savedBricks_.begin();
        for (const auto& [entry, before] : changes_) {
            if (Odds::isShared(before)) {
                odds_.share(*entry, before);
            } else if (saved != savedBricks_.end()) {
                odds_.own(*entry) = *saved++;
            }
        }
        for (const Vec3i& corner : newChunks_) odds_.chunks.erase(corner);
    }

    /// Throws std::length_error once the odds take more than `mostBytes`.
    void apply(const Marks& marks, std::size_t mostBytes) {
        newChunks_.reserve(marks.chunks().size());
        for (const auto& [corner, marked] : marks.chunks()) {
            const auto [found, isNew] = odds_.chunks.try_emplace(corner);
            if (isNew) newChunks_.push_back(corner);
            std::uint64_t occupied = 0;
            std::uint64_t free = 0;
            for (const int brick : SetBits(marked.used())) {
                const BrickChange change = update(found->second[brick], marks[marked[brick]]);
                occupied |= std::uint64_t{change.ofOccupied} << brick;
                free |= std::uint64_t{change.ofFree} << brick;
            }
            occupiedChanges.add(corner, occupied);
            freeChanges.add(corner, free);
            if (odds_.bytes() > mostBytes) failOverMapLimit();
        }
    }

    void commit() noexcept {
        for (std::uint32_t* const entry : saturated_) odds_.shareIfUniform(*entry);
        changes_.clear();
        newChunks_.clear();
    }

private:
    struct Entry {
        std::uint32_t* entry;
        std::uint32_t before;
    };

    BrickChange update(std::uint32_t& entry, const Marks::Brick& marks) {
        if (entry == Odds::allLowest && marks.hit == 0) return {};
        changes_.push_back({&entry, entry});
        if (!Odds::isShared(entry)) savedBricks_.push_back(odds_[entry]);
        const BrickChange change = updateBrick(odds_.own(entry), marks, odds_.model);
        if (change.isAllLowest) saturated_.push_back(&entry);
        return change;
    }

    Odds& odds_;
    std::vector<Entry> changes_;
    std::deque<OddsBrick> savedBricks_;  // of those changes whose brick was not shared
    std::vector<Vec3i> newChunks_;
    std::vector<std::uint32_t*> saturated_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
