// One step of a Search: it gets the line ready, lets the Descender find a cell, and fills in the visit to that.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "descender.inl"
#endif

/// Whether the descent can take `line`. Under supercover, the cells of one that lies in a plane form no single chain.
template <Line3 L>
bool suitsDescent(const L& line, Rules rules) noexcept {
    const auto liesInPlane = [&](int i) {
        const double from = originOf(line)[i];
        return directionIn<L>(from, headOf(line)[i]) == 0 && isWhole(from);
    };
    if (!isInFastRange(line)) return false;
    return rules.ties != Ties::supercover || !(liesInPlane(0) || liesInPlane(1) || liesInPlane(2));
}

template <Line3 L>
void prepare(Descent& descent, const Search<L>& search) noexcept {
    const PoolView& pool = search.tree.pool;
    descent.wanted = search.wanted;
    descent.skipsStart = search.hasFound;
    precompute(descent.ray, search.line, search.rules);
    if (search.hasFound) [[unlikely]] {
        startIn(descent.ray, search.visit.cell);
    }
    descent.cells = cellRangeOf(descent.ray);
    descent.isShallow = isShallow(descent.ray);
    const Vec3i weights = nearestWholes(packedWeights(descent.ray));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) descent.patterns[p] = descentTables.crossings.rowOf(weights[p]);
    descent.strides.set(weights);
    descent.occupancy = pool.occupancy;
    memoryOptBarrier();  // one wide load of both pointers would stall on the two stores that the caller has just made
    descent.links = pool.link;
    descent.childFlip = childFlipOf(negativeAxes(perAxis(descent.ray.direction)));
    descent.depth = 0;
    descent.owesRoot = false;
    descent.home = Descent::noHome;
}

/// Fills in the visit to a cell that is clearly crossed, as far as it is wanted.
template <Line3 L>
void noteVisit(Search<L>& search, const FoundCell& found) noexcept {
    VisitOf<L>& visit = search.visit;
    visit.cell = found.index();
    noteFound(search, found.leaf);
    if (search.wanted < Detail::entry) return;

    const int axis = found.entryAxis;
    const Interval entry(search.line, axis, found.cell[axis]);
    visit.normal = Vec3i::from([&](int i) { return optBarrier(-std::int32_t{i == axis}) & entry.facing(); });
    visit.tEnter = entry.enters();
    if (search.wanted < Detail::entryAndExit) return;

    const ScalarOf<L> leaves = Interval(search.line, found.exitAxis, found.cell[found.exitAxis]).leaves();
    visit.tExit = rankOf(leaves) < rankOf(tMaxOf(search.line)) ? leaves : tMaxOf(search.line);
}

/// Takes a search on to its next cell, or as near to that as the descent can.
template <Line3 L>
VOXWALK_FLATTEN VOXWALK_NOINLINE Outcome descend(Search<L>& search) noexcept {
    using Stage = Search<L>::Stage;
    const bool isFirst = search.stage == Stage::notStarted;
    if (isFirst) {
        if (search.tree.pool.empty()) return Outcome::nothing;
        if (!suitsDescent(search.line, search.rules)) return Outcome::unsuitable;
        search.stage = Stage::descending;
        ::new (search.state) Descent;
    } else if (search.stage == Stage::walking) {
        return Outcome::unsuitable;
    } else if (search.leavesLeaf) {
        search.leavesLeaf = false;
        stateOf<Descent>(search).leaveLeaf();
    }

    auto& descent = stateOf<Descent>(search);
    if (isFirst) prepare(descent, search);
    const PoolView& pool = search.tree.pool;
    const bool isFound = pool.root.level < Subtree::levels ? findCell<false>(pool, descent, isFirst)
                                                           : findCell<true>(pool, descent, isFirst);
    if (!isFound) return Outcome::nothing;
    if (!descent.found.isClear) return Outcome::inDoubt;
    noteVisit(search, descent.found);
    return Outcome::found;
}
