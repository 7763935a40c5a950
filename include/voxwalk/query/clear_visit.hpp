// The visit to a cell that the descent has found, where that has left no doubt about it.
#pragma once

#include <cstdint>

#include "../walk/walker.hpp"
#include "descent.hpp"
#include "passage.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Fills in what `Wanted` asks of the visit. False if any of that is in doubt; the cell is always set.
template <Detail Wanted, Line3 L>
VOXWALK_INLINE bool readClearVisit(const L& line, const FoundCell& found, VisitOf<L>& visit) noexcept {
    visit.cell = Vec3i::from([&](int i) { return opaque(found.cell[i]); });
    if (!found.isClear) return false;
    if constexpr (Wanted != Detail::cell) {
        const int axis = found.entryAxis;
        const Passage entry(line, axis, found.cell[axis]);
        visit.normal = Vec3i::from([&](int i) { return opaque(-std::int32_t{i == axis}) & entry.facing(); });
        visit.tEnter = entry.enters();
    }
    if constexpr (Wanted == Detail::entryAndExit) {
        const ScalarOf<L> leaves = Passage(line, found.exitAxis, found.cell[found.exitAxis]).leaves();
        visit.tExit = rankOf(leaves) < rankOf(tMaxOf(line)) ? leaves : tMaxOf(line);
    }
    return true;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
