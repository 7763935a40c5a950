// The occupied cells of a walk, nearest first. Closest hit, any hit, all hits and filters are all this one loop.
#pragma once

#include <cstdint>

#include "../walk/clock.hpp"
#include "descent.hpp"
#include "dispatch.hpp"
#include "exact_search.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// How much of a Visit the caller reads. Less is quicker, and is less often in doubt.
enum class Detail : std::uint8_t { cell, entry, entryAndExit };

/// What the caller wants after a cell.
enum class Then : std::uint8_t {
    stop,
    nextCell,
    nextLeaf,  ///< It has passed a whole solid cell, and moved the visit's cell on to the last one there.
};

template <class T>
VOXWALK_INLINE Vec3i normalOf(const Entry<T>& entry, int axis) noexcept {
    return Vec3i::from([&](int i) { return entry.normal & -(1 << axis >> i & 1); });
}

/// The visit of a tame line to a cell that it clearly enters along `axis`, with no tExit.
template <Line3 L>
VOXWALK_INLINE VisitOf<L> visitEntered(const L& line, const Vec3i& cell, int axis) noexcept {
    const std::int32_t indices[3] = {cell.x, cell.y, cell.z};
    const Entry<ScalarOf<L>> entry = entryAlong(line, axis, indices[axis]);
    return {cell, normalOf(entry, axis), entry.t, entry.t};
}

/// Fills in what `Wanted` asks of the visit to the cell that the descent found. False if any of that is in doubt.
template <Detail Wanted, Line3 L>
VOXWALK_INLINE bool readClearVisit(const L& line, const Descent& descent, VisitOf<L>& visit) noexcept {
    const Verdict verdict = descent.probe.judge(descent.cell);
    if (!verdict.isCrossed) return false;
    if constexpr (Wanted != Detail::cell) {
        if (verdict.entryAxis == Verdict::inDoubt || descent.cell == descent.probe.first) return false;
        visit = visitEntered(line, visit.cell, verdict.entryAxis);
    }
    if constexpr (Wanted == Detail::entryAndExit) {
        if (verdict.exitAxis == Verdict::inDoubt || descent.cell == descent.probe.last) return false;
        const int axis = verdict.exitAxis;
        const Vec3i next = visit.cell + Vec3i::from([&](int i) {
                               return i != axis ? 0 : descent.probe.flip[i] != 0 ? -1 : 1;
                           });
        visit.tExit = visitEntered(line, next, axis).tEnter;
    }
    return true;
}

template <Line3 L>
VOXWALK_HOST_DEVICE Probe::State startDescent(const PoolView& pool, const L& line, Rules rules,
                                              Descent& descent) noexcept {
    if (pool.empty() || !hasPoints(line)) return Probe::State::misses;
    const Probe::State status = descent.probe.aim(MirroredLine<3>(line), rules, pool.master);
    if (status == Probe::State::ready) descent.start(pool);
    return status;
}

/// Calls `meet(visit, leaf)`, which returns a Then, for each occupied cell. If `after` is not null, it is a cell that
/// the line crosses clearly, and only later ones are met.
template <Detail Wanted, Line3 L, class Meet>
VOXWALK_INLINE void search(const PoolView& pool, const L& line, Rules rules, Meet meet, const Vec3i* after = nullptr) {
    // A line that glides along a wall finds every cell of it, and the walker passes those more quickly.
    constexpr int patience = 8;

    Descent descent;
    Probe::State status = startDescent(pool, line, rules, descent);
    bool hasMet = after != nullptr;
    Vec3i lastMet = hasMet ? *after : Vec3i{};
    if (hasMet && status == Probe::State::ready) descent.restartAfter(pool, lastMet);

    VisitOf<L> visit;
    for (int refused = 0; status == Probe::State::ready;) {
        if (!descend(pool, descent)) return;
        visit.cell = descent.foundCell(pool);
        if (!readClearVisit<Wanted>(line, descent, visit)) [[unlikely]] {
            // The cells of a supercover tie have an order that the descent does not know.
            if (rules.ties == Ties::supercover || refused == patience) break;
            VisitOf<L> exact;
            if (!findVisit(line, rules, visit.cell, exact)) {
                ++refused;
                continue;
            }
            visit = exact;
        }
        const Then then = meet(visit, descent.leaf);
        if (then == Then::stop) return;
        hasMet = true;
        lastMet = visit.cell;
        refused = 0;
        if (then == Then::nextLeaf) descent.leaveLeaf();
    }
    if (status == Probe::State::misses) return;

    ExactSearch<L> exact(pool, line, rules, hasMet ? cellsOnward(line, lastMet) : indexRange());
    if (hasMet) exact.advance();
    while (!exact.done()) {
        VisitOf<L> found{exact.cell(), {}, 0, 0};
        if constexpr (Wanted != Detail::cell) findVisit(line, rules, found.cell, found);
        const Then then = meet(found, exact.leaf());
        if (then == Then::stop) return;
        if (then == Then::nextLeaf) {
            exact.leaveLeaf();
        } else {
            exact.advance();
        }
    }
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
