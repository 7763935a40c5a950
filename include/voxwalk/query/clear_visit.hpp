// The visit to a cell that the descent has found, where its offsets leave no doubt about it.
#pragma once

#include <cstdint>

#include "../walk/walker.hpp"
#include "descent.hpp"
#include "passage.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// How much of a Visit the caller reads. Less is quicker, and is less often in doubt.
enum class Detail : std::uint8_t { cell, entry, entryAndExit };

/// The order in which a line crosses the three planes through a corner of a unit cell.
class CornerOrder {
public:
    /// `offsetOf(p)` is the corner's offset, which is positive where the projection's first axis is crossed later.
    template <class OffsetOf>
    VOXWALK_INLINE explicit CornerOrder(OffsetOf offsetOf) noexcept {
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            const std::uint64_t offset = offsetOf(p);
            nearest_ = lesser(nearest_, offset + Probe::unitMargin);
            firstIsLater_ |= static_cast<int>(~offset >> 63) << p;
        }
    }

    [[nodiscard]] VOXWALK_INLINE bool isClear() const noexcept { return nearest_ > 2 * Probe::unitMargin; }

    // Each digit is the axis for one value of `firstIsLater_`, the last digit for 0. Two values cannot occur.
    [[nodiscard]] VOXWALK_INLINE int firstCrossed() const noexcept { return 0x22001010 >> 4 * firstIsLater_ & 3; }
    [[nodiscard]] VOXWALK_INLINE int lastCrossed() const noexcept { return 0x01010022 >> 4 * firstIsLater_ & 3; }

private:
    std::uint64_t nearest_ = ~std::uint64_t{0};
    int firstIsLater_ = 0;
};

/// Whether the cell found is clearly on the line, and clearly between its ends.
VOXWALK_INLINE bool isClearlyCrossed(const Descent& descent) noexcept {
    std::uint64_t farthest = 0;
    std::int64_t room = 0;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const std::int64_t plane = descent.nearPlane(i);
        farthest = greater(farthest, descent.offset[i] - Probe::unitMargin);
        room |= (plane + Probe::one - 2 * Probe::slack - 1 - descent.probe.start[i]) |
                (descent.probe.end[i] - 2 * Probe::slack - 1 - plane);
    }
    return farthest <= Probe::cellWidth - 2 * Probe::unitMargin && room >= 0;
}

/// Fills in what `Wanted` asks of the visit. False if any of that is in doubt; the cell is always set.
template <Detail Wanted, Line3 L>
VOXWALK_INLINE bool readClearVisit(const L& line, const Place& master, const Descent& descent,
                                   VisitOf<L>& visit) noexcept {
    const Probe& probe = descent.probe;
    const auto indexOn = [&](int axis) {
        const auto offset = static_cast<std::int64_t>(descent.found[axis] ^ probe.flip[axis]);
        return static_cast<std::int32_t>(offset + onAxis(master.corner, axis));
    };
    visit.cell = Vec3i::from(indexOn);
    if (!isClearlyCrossed(descent)) return false;
    if constexpr (Wanted != Detail::cell) {
        const CornerOrder in([&](int p) { return descent.offset[p] - probe.weight[p]; });
        const int axis = in.lastCrossed();
        if (!in.isClear() || descent.nearPlane(axis) <= probe.start[axis] + 2 * Probe::slack) return false;
        const Passage entry(line, axis, indexOn(axis));
        visit.normal = Vec3i::from([&](int i) { return opaque(-std::int32_t{i == axis}) & entry.facing(); });
        visit.tEnter = entry.enters();
    }
    if constexpr (Wanted == Detail::entryAndExit) {
        const CornerOrder out([&](int p) { return descent.offset[p] + probe.weight[p] - Probe::cellWidth; });
        if (!out.isClear()) return false;
        const int axis = out.firstCrossed();
        const ScalarOf<L> leaves = Passage(line, axis, indexOn(axis)).leaves();
        visit.tExit = rankOf(leaves) < rankOf(tMaxOf(line)) ? leaves : tMaxOf(line);
    }
    return true;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
