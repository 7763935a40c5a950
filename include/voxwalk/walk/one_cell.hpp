// Whether a walk has one given cell, without walking to it.
#pragma once

#include "walker.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The cells that the walk of `line` can reach from `cell` on, `cell` included.
template <Line3 L>
VOXWALK_INLINE Box3i cellsOnward(const L& line, const Vec3i& cell) noexcept {
    const MirroredLine<3> mirrored(line);
    return {Vec3i::from([&](int i) { return mirrored.flip[i] != 0 ? -indexLimit : cell[i]; }),
            Vec3i::from([&](int i) { return mirrored.flip[i] != 0 ? cell[i] + 1 : indexLimit; })};
}

template <Line L>
struct FoundVisit {
    VisitOf<L> visit;
    bool exists = false;
};

template <Line L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE FoundVisit<L> visitByWalking(L line, Rules rules, CellOf<L> cell) noexcept {
    const Walker<L> walker(line, {cell, cell + CellOf<L>::all(1)}, rules);
    return walker.done() ? FoundVisit<L>{} : FoundVisit<L>{walker.visit(), true};
}

/// The visit of the walk to `cell`, which is in the index range.
///
/// Lines between cell centres ask this often, so the default rule has a short cut: a cell is on the walk if the last of
/// the crossings into it comes before the first of those out of it.
template <Line L>
VOXWALK_HOST_DEVICE VOXWALK_FLATTEN VOXWALK_NOINLINE FoundVisit<L> findVisit(L given, Rules rules,
                                                                             CellOf<L> cell) noexcept {
    if (rules.ties != Ties::faceConnected || !isInFastRange(given)) return visitByWalking(given, rules, cell);
    using Cell = CellOf<L>;
    const MirroredLine<L::dimensions> line(given, FastRange{});
    const EndCells<L::dimensions> ends(line, rules);
    const Cell nearPlanes = Cell::from([&](int i) { return cell[i] ^ line.flip[i]; });
    const Cell farPlanes = nearPlanes + Cell::all(1);
    Axes entering = 0;
    Axes leaving = 0;
    VOXWALK_UNROLL
    for (int i = 0; i < L::dimensions; ++i) {
        if (nearPlanes[i] < ends.first[i] || nearPlanes[i] > ends.last[i]) return {};
        entering |= axisIf(i, nearPlanes[i] > ends.first[i]);
        leaving |= axisIf(i, nearPlanes[i] < ends.last[i]);
    }
    const Axes entry =
        entering == 0 ? ends.startFace : lastOfTie(line.soonest(entering, nearPlanes, -1), line.backward);
    const Axes exit = leaving == 0 ? 0 : firstOfTie(line.soonest(leaving, farPlanes), line.backward);
    if (entering != 0 && leaving != 0) {
        const int in = lowestBit(entry);
        const int out = lowestBit(exit);
        const int order = line.order(line.crossing(in, nearPlanes[in]), line.crossing(out, farPlanes[out]));
        if (order > 0 || (order == 0 && firstOfTie(entry | exit, line.backward) == exit)) return {};
    }
    const Clock<L> clock(given, line);
    const ScalarOf<L> tEnter = clock.enter(nearPlanes);
    const ScalarOf<L> tExit =
        exit == 0 ? clock.tMax() : clock.later(tEnter, clock.atPlane(lowestBit(exit), farPlanes[lowestBit(exit)]));
    return {{cell, normalOf(entry, line.flip), tEnter, tExit}, true};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
