// The way of one ray: a fast descent that is right or says that it is in doubt, and exact arithmetic behind it.
//
//     findNext -> descend: the next occupied cell that the line may cross     (descender.inl)
//                   |- clearly crossed    that is the answer, as nearly always
//                   |- in doubt           the exact predicate decides; if it says no, descend again
//                   '- cannot take it     the exact walk goes on from the last cell found     (exact_search.hpp)
//
// A GPU has only the exact walk, as the descent needs too many registers. Float rays have their own way in shaders/.
#pragma once

#include <new>

#include "../../simd/dispatch.hpp"
#include "../../walk/one_cell.hpp"
#include "descent.hpp"
#include "exact_search.hpp"
#include "search.hpp"

#define VOXWALK_KERNELS "../query/single/kernels.inl"
#include "../../simd/for_each_target.inl"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE bool findNextByWalking(Search<L>& search) noexcept {
    using Exact = ExactSearch<L>;
    const L& line = search.line;
    if (search.stage != Search<L>::Stage::walking) {
        if (!hasPoints(line)) return false;
        search.stage = Search<L>::Stage::walking;
        search.leavesLeaf = false;
        const Box3i bounds = search.hasFound ? cellsOnward(line, search.visit.cell) : indexRange();
        ::new (search.state) Exact(search.tree.pool, line, search.rules, bounds);
    }
    auto& exact = stateOf<Exact>(search);
    if (search.leavesLeaf) {
        exact.leaveLeaf();
    } else if (search.hasFound) {
        exact.advance();
    }
    if (exact.done()) return false;
    search.visit.cell = exact.cell();
    if (search.wanted >= Detail::entry) search.visit = findVisit(line, search.rules, exact.cell()).visit;
    noteFound(search, exact.leaf());
    return true;
}

/// Whether it nears some plane so slowly that it stays within the descent's margin of that for more than `cells`.
template <Line3 L>
bool glidesFor(const L& line, int cells) noexcept {
    double slowest = 0;
    double fastest = 0;
    for (int i = 0; i < 3; ++i) {
        const double direction = directionIn<L>(onAxis(originOf(line), i), onAxis(headOf(line), i));
        const double speed = magnitudeOf(direction);
        if (speed != 0 && (fastest == 0 || speed < slowest)) slowest = speed;
        fastest = greater(fastest, speed);
    }
    return slowest * cells < fastest * RayConstants::margin;
}

/// Goes on from a descent that did not end in a clear answer.
template <Line3 L>
VOXWALK_NOINLINE bool findNextExactly(Search<L>& search, Outcome outcome) noexcept {
    // A line that glides along a wall is in doubt about every cell of it, and the walker passes those more quickly.
    // Any line may be refused a few at a corner or at its start.
    constexpr int mostRefusals = 8;

    // The cells of a supercover tie have an order that the descent does not know.
    const bool canResolve = search.rules.ties != Ties::supercover;
    for (int refusals = 0; outcome == Outcome::inDoubt && canResolve && refusals < mostRefusals; ++refusals) {
        const FoundCell& found = stateOf<Descent>(search).found;
        if (const FoundVisit<L> exact = findVisit(search.line, search.rules, found.index()); exact.exists) {
            search.visit = exact.visit;
            noteFound(search, found.leaf);
            return true;
        }
        if (refusals > 0 && glidesFor(search.line, mostRefusals)) break;
        outcome = VOXWALK_DISPATCH(descend(search));
    }
    return outcome >= Outcome::inDoubt ? findNextByWalking(search) : outcome == Outcome::found;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

template <Line3 L>
VOXWALK_HOST_DEVICE bool findNext(Search<L>& search) noexcept {
#ifdef __CUDA_ARCH__
    return !search.tree.pool.empty() && findNextByWalking(search);
#else
    const Outcome outcome = VOXWALK_DISPATCH(descend(search));
    if (outcome >= Outcome::inDoubt) [[unlikely]] {
        return findNextExactly(search, outcome);
    }
    return outcome == Outcome::found;
#endif
}

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
