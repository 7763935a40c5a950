// The visit to a cell that the descent has found, where that has left no doubt about it.
#pragma once

#include <cstdint>

#include "../../walk/walker.hpp"
#include "descent.hpp"
#include "../interval.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Fills in what `Wanted` asks of the visit. False if any of that is in doubt; the cell is always set.
template <Detail Wanted, Line3 L>
VOXWALK_INLINE bool readClearVisit(const L& line, const FoundCell& found, VisitOf<L>& visit) noexcept {
    visit.cell = Vec3i::from([&](int i) { return optBarrier(found.cell[i]); });
    if (!found.isClear) return false;
    if constexpr (Wanted != Detail::cell) {
        const int axis = found.entryAxis;
        const Interval entry(line, axis, found.cell[axis]);
        visit.normal = Vec3i::from([&](int i) { return optBarrier(-std::int32_t{i == axis}) & entry.facing(); });
        visit.tEnter = entry.enters();
    }
    if constexpr (Wanted == Detail::entryAndExit) {
        const ScalarOf<L> leaves = Interval(line, found.exitAxis, found.cell[found.exitAxis]).leaves();
        visit.tExit = rankOf(leaves) < rankOf(tMaxOf(line)) ? leaves : tMaxOf(line);
    }
    return true;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
