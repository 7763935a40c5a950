// Every occupied cell along a line, one by one or in runs.
#pragma once

#include <concepts>
#include <cstdint>

#include "../octree/reading.hpp"
#include "../walk/one_cell.hpp"
#include "trace.hpp"

namespace voxwalk {

/// Consecutive cells of a walk that hold equal voxels.
template <class T>
struct Run {
    Vec3i first;   ///< Its nearest cell.
    Vec3i last;    ///< Its farthest.
    Vec3i normal;  ///< The outward normal of the face through which the first was entered.
    T tEnter = 0;  ///< When the line enters the first.
    T tExit = 0;   ///< When it leaves the last, or ends.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The last visit of the walk to `box`, in which it has the cell `from`. Not under supercover.
template <Line3 L>
VOXWALK_HOST_DEVICE VisitOf<L> lastVisitIn(const Box3i& box, const L& line, Rules rules, const Vec3i& from) noexcept {
    const MirroredLine<3> mirrored = mirroredLine(line);
    const Vec3i lineEnd = EndCells<3>(mirrored, rules).last;
    Vec3i cell = Vec3i::from([&](int i) { return from[i] ^ mirrored.flip[i]; });
    if (mirrored.moving != 0) cell = cellBeforeExit(mirrored, box, cell);
    cell = Vec3i::from([&](int i) { return lesser(cell[i], lineEnd[i]) ^ mirrored.flip[i]; });

    // A tie at the way out may lead through two more cells.
    VisitOf<L> last;
    for (Walker<L> walker(line, intersection(box, cellsOnward(line, cell)), rules); !walker.done(); walker.advance()) {
        last = walker.visit();
    }
    return last;
}

/// Whether `next` comes straight after `run` in the walk.
template <Line3 L>
VOXWALK_HOST_DEVICE bool followsOn(const Run<ScalarOf<L>>& run, const VisitOf<L>& next, const L& line,
                                   Rules rules) noexcept {
    if (rules.ties != Ties::supercover && next.cell + next.normal == run.last) return true;
    const Box3i around{run.last - Vec3i::all(1), run.last + Vec3i::all(2)};
    if (rules.ties == Ties::faceConnected || !around.contains(next.cell)) return false;
    if (rules.ties == Ties::supercover) return true;

    // A diagonal step, or a cell between that is too short for the times to show.
    Traversal<L> cells(line, intersection(around, cellsOnward(line, run.last)), rules);
    cells.advance();
    return cells.cell() == next.cell;
}

template <template <class> class Seen, class Vol, class L, class Visitor>
VOXWALK_HOST_DEVICE consteval bool areVisitArguments() {
    if constexpr (areQueryArguments<Vol, L>()) {
        constexpr bool isVisitor = std::invocable<Visitor&, const Seen<ScalarOf<L>>&, const VoxelOf<Vol>&>;
        static_assert(isVisitor,
                      "voxwalk: the visitor must take (Visit, voxel) for forEachHit, or (Run, voxel) for forEachRun");
        return isVisitor;
    }
    return false;
}

template <class T>
using Visit3 = Visit<T, 3>;

template <class V, Line3 L, class Visitor>
VOXWALK_HOST_DEVICE void visitHits(const VolumeView<V>& volume, const L& line, Rules rules, Visitor& visitor) {
    const ReadOnly<Visitor> visit{visitor, Access::stampOf(volume)};
    Search<L> search(Access::treeOf(volume), line, rules, Detail::entryAndExit);
    while (findNext(search) && visit(search.visit, loadAt<V>(search.voxel, 0))) {}
}

template <class V, Line3 L, class Visitor>
VOXWALK_HOST_DEVICE void visitRuns(const VolumeView<V>& volume, const L& line, Rules rules, Visitor& visitor) {
    const ReadOnly<Visitor> visit{visitor, Access::stampOf(volume)};
    const PoolView& pool = Access::treeOf(volume).pool;
    Search<L> search(Access::treeOf(volume), line, rules, Detail::entryAndExit);
    for (bool isFound = findNext(search); isFound;) {
        const V voxel = loadAt<V>(search.voxel, 0);
        Run<ScalarOf<L>> run{search.visit.cell, search.visit.cell, search.visit.normal, search.visit.tEnter,
                             search.visit.tExit};
        do {
            VisitOf<L> last = search.visit;
            const bool maySkip = pool.form[search.leaf] == Form::solid && rules.ties != Ties::supercover;
            if (const int level = maySkip ? pool.find(pool.offsetOf(last.cell)).level : 0; level > 0) {
                last = lastVisitIn(placeAround(last.cell, level).box(), line, rules, last.cell);
                search.leaveLeafAt(last.cell);
            }
            run.last = last.cell;
            run.tExit = greater(run.tExit, last.tExit);
            isFound = findNext(search);
        } while (isFound && loadAt<V>(search.voxel, 0) == voxel && followsOn(run, search.visit, line, rules));
        if (!visit(run, voxel)) return;
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Calls `visitor(visit, voxel)` for each occupied cell of `walk(line, rules)`, nearest first, with the same Visit.
///
/// The visitor may return false to stop. It must not edit the volume unless it then stops. Empty space is skipped.
VOXWALK_MAY_CALL_HOST
template <class Vol, class L, class Visitor>
VOXWALK_HOST_DEVICE void forEachHit(const Vol& volume, const L& line, Rules rules, Visitor&& visitor) {
    if constexpr (detail::areVisitArguments<detail::Visit3, Vol, L, Visitor>()) {
        detail::visitHits<VoxelOf<Vol>>(volume.view(), line, rules, visitor);
    }
}

/// The same under the default rules.
template <class Vol, class L, class Visitor>
VOXWALK_HOST_DEVICE void forEachHit(const Vol& volume, const L& line, Visitor&& visitor) {
    forEachHit(volume, line, Rules{}, visitor);
}

/// Calls `visitor(run, voxel)` for each longest Run of occupied cells, nearest first, as forEachHit does for cells.
///
/// A solid node takes constant time, whatever its size. Under supercover, where cells overlap in time, each is stepped
/// through, and a run goes on for as long as the next occupied cell is equal and touches it.
VOXWALK_MAY_CALL_HOST
template <class Vol, class L, class Visitor>
VOXWALK_HOST_DEVICE void forEachRun(const Vol& volume, const L& line, Rules rules, Visitor&& visitor) {
    if constexpr (detail::areVisitArguments<Run, Vol, L, Visitor>()) {
        detail::visitRuns<VoxelOf<Vol>>(volume.view(), line, rules, visitor);
    }
}

/// The same under the default rules.
template <class Vol, class L, class Visitor>
VOXWALK_HOST_DEVICE void forEachRun(const Vol& volume, const L& line, Visitor&& visitor) {
    forEachRun(volume, line, Rules{}, visitor);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
