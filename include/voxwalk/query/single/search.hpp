// The occupied cells of a walk, nearest first. Closest hit, any hit, all hits and filters are all this one loop.
#pragma once

#include <cstdint>

#include "../../walk/one_cell.hpp"
#include "clear_visit.hpp"
#include "../dispatch.hpp"
#include "exact_search.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// What the caller wants after a cell.
enum class Then : std::uint8_t {
    stop,
    nextCell,
    nextLeaf,  ///< It has passed a whole solid cell, and moved the visit's cell on to the last one there.
};

/// The last cell that a search has met, if any.
struct Progress {
    bool hasMet;
    Vec3i lastMet;
};

/// Whether a plain line lies in a grid plane. Under supercover its cells then do not form one chain.
template <Line3 L>
VOXWALK_INLINE bool liesInPlane(const L& line) noexcept {
    for (int i = 0; i < 3; ++i) {
        const double from = originOf(line)[i];
        if (directionIn<L>(from, headOf(line)[i]) == 0 && isWhole(from)) return true;
    }
    return false;
}

/// Searches along a plain line. Returns false if it has to leave the rest, after `progress`, to the walker.
template <Detail Wanted, Line3 L, class Meet>
VOXWALK_INLINE bool searchByDescent(const PoolView& pool, const L& line, Rules rules, Meet& meet, const Vec3i* after,
                                    Progress& progress) {
    // A line that glides along a wall finds every cell of it, and the walker passes those more quickly.
    constexpr int budget = 8;

    if (rules.ties == Ties::supercover && liesInPlane(line)) return false;
    Descent descent(rules, Wanted, after);
    for (int refused = 0; descend(pool, line, descent);) {
        VisitOf<L> visit;
        if (!readClearVisit<Wanted>(line, descent.found, visit)) [[unlikely]] {
            // The cells of a supercover tie have an order that the descent does not know.
            if (rules.ties == Ties::supercover || refused == budget) return false;
            const FoundVisit<L> exact = findVisit(line, rules, visit.cell);
            if (!exact.exists) {
                ++refused;
                continue;
            }
            visit = exact.visit;
        }
        const Then then = meet(visit, descent.found.leaf);
        if (then == Then::stop) return true;
        if (then == Then::nextLeaf) descent.leaveLeaf();
        progress = {true, visit.cell};
        refused = 0;
    }
    return true;
}

template <Detail Wanted, Line3 L, class Meet>
VOXWALK_INLINE void searchByWalking(const PoolView& pool, const L& line, Rules rules, Meet& meet,
                                    const Progress& progress) {
    ExactSearch<L> exact(pool, line, rules, progress.hasMet ? cellsOnward(line, progress.lastMet) : indexRange());
    if (progress.hasMet) exact.advance();
    while (!exact.done()) {
        VisitOf<L> found{exact.cell(), {}, 0, 0};
        if constexpr (Wanted != Detail::cell) found = findVisit(line, rules, found.cell).visit;
        const Then then = meet(found, exact.leaf());
        if (then == Then::stop) return;
        if (then == Then::nextLeaf) {
            exact.leaveLeaf();
        } else {
            exact.advance();
        }
    }
}

/// Calls `meet(visit, leaf)`, which returns a Then, for each occupied cell. If `after` is not null, it is an occupied
/// cell of the walk, and only later ones are met. Under supercover, the line must cross it clearly.
template <Detail Wanted, Line3 L, class Meet>
VOXWALK_INLINE void search(const PoolView& pool, const L& line, Rules rules, Meet meet, const Vec3i* after = nullptr) {
    if (pool.empty()) return;
    Progress progress{after != nullptr, after != nullptr ? *after : Vec3i{}};
    const bool isOver =
        isInFastRange(line) ? searchByDescent<Wanted>(pool, line, rules, meet, after, progress) : !hasPoints(line);
    if (!isOver) [[unlikely]] {
        searchByWalking<Wanted>(pool, line, rules, meet, progress);
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
