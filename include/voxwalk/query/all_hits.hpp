// Every occupied cell along a line, one by one or in runs.
#pragma once

#include <concepts>
#include <cstdint>

#include "../octree/reading.hpp"
#include "first_hit.hpp"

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
    const Vec3i planes = mirroredBox(box, mirrored.flip).max;
    const Vec3i lineEnd = EndCells<3>(mirrored, rules).last;
    Vec3i cell = Vec3i::from([&](int i) { return from[i] ^ mirrored.flip[i]; });
    if (mirrored.moving != 0) cell = cellBefore(mirrored, mirrored.soonest(mirrored.moving, planes), planes, cell);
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

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Calls `visitor(visit, voxel)` for each occupied cell of `walk(line, rules)`, nearest first, with the same Visit.
/// The visitor may return false to stop. Empty space is skipped.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, std::invocable<const VisitOf<L>&, const VoxelOf<Vol>&> Visitor>
VOXWALK_HOST_DEVICE void forEachHit(const Vol& volume, const L& line, Rules rules, Visitor&& visitor) {
    const VolumeView<VoxelOf<Vol>> view = volume.view();
    detail::search<detail::Detail::entryAndExit>(
        view.pool, line, rules, [&](const VisitOf<L>& visit, std::uint32_t leaf) {
            const bool goesOn = detail::goesOn(visitor, visit, detail::voxelAt(view, leaf, visit.cell));
            return goesOn ? detail::Then::nextCell : detail::Then::stop;
        });
}

/// Calls `visitor(run, voxel)` for each longest Run of occupied cells, nearest first. It may return false to stop.
///
/// A solid node takes constant time, whatever its size. Under supercover, where cells overlap in time, each is
/// stepped through, and a run goes on for as long as the next occupied cell is equal and touches it.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, std::invocable<const Run<ScalarOf<L>>&, const VoxelOf<Vol>&> Visitor>
VOXWALK_HOST_DEVICE void forEachRun(const Vol& volume, const L& line, Rules rules, Visitor&& visitor) {
    using detail::Then;
    const VolumeView<VoxelOf<Vol>> view = volume.view();
    Run<ScalarOf<L>> run;
    VoxelOf<Vol> runVoxel{};
    bool isOpen = false;
    detail::search<detail::Detail::entryAndExit>(view.pool, line, rules, [&](VisitOf<L>& visit, std::uint32_t leaf) {
        const VoxelOf<Vol> voxel = detail::voxelAt(view, leaf, visit.cell);
        if (!(isOpen && voxel == runVoxel && detail::followsOn(run, visit, line, rules))) {
            if (isOpen && !detail::goesOn(visitor, run, runVoxel)) {
                isOpen = false;
                return Then::stop;
            }
            run = {visit.cell, visit.cell, visit.normal, visit.tEnter, visit.tExit};
            runVoxel = voxel;
            isOpen = true;
        }
        const bool maySkip = view.pool.form[leaf] == detail::Form::solid && rules.ties != Ties::supercover;
        const int level = maySkip ? view.pool.find(view.pool.offsetOf(visit.cell)).level : 0;
        if (level > 0)
            visit = detail::lastVisitIn(detail::placeAround(visit.cell, level).box(), line, rules, visit.cell);
        run.last = visit.cell;
        run.tExit = detail::greater(run.tExit, visit.tExit);
        return level > 0 ? Then::nextLeaf : Then::nextCell;
    });
    if (isOpen) detail::goesOn(visitor, run, runVoxel);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
