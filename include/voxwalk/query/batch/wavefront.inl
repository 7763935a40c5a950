// The descent of many rays at once, one in each vector lane, with no branch on any one of them.
//
// In every round, each busy lane takes one step:
//
//     move into the nearest child that is left, and keep the rest
//     fetch that node's occupancy, and AND it with the children that the ray may cross
//     if it is a brick, hand it over
//     if there is no child to move into, pop the deepest node above that has some
//
// A lane's stack is one entry for each level, chosen by masks. A lane whose ray is done takes the next from a queue, so
// the lanes stay full though rays differ in length. A ray's first node is opened before it joins the queue, where that
// needs no stack. Several vectors, called groups, take each stage in turn, so that one's cache misses and long chains
// overlap another's.
//
// Single rays and the shafts of packets both descend this way. Below, a "ray" is either.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../simd/lane_queue.inl"
#include "branch_bounds.inl"
#include "lane_nodes.inl"
#endif

/// The bricks that a group of lanes has reached.
struct LaneBricks {
    const Ints (&corner)[3];
    const Ints& leaf;
    const LaneChildren& children;  ///< Those that are occupied and may be crossed.
    Ints& levelsLeft;              ///< A ray goes no further if its lane of this is made zero.
};

/// `Tracer` says what kind of ray this is, and what becomes of it at a brick. It has:
///
///     Constants                              a struct of vectors, whose `bounds` are LaneBounds
///     laneCount, queueLength                 how many descend at once, and how many may wait
///     crossed(constants, centre, edge)       the children that each may cross, given the centre and edge of child 0
///     meet(lanes, constants, bricks)         takes note of those lanes' bricks
///     walkBricks()                           follows every group's meet: the last chance to stop a ray
template <class Tracer>
class Wavefront {
public:
    using Constants = Tracer::Constants;

    Wavefront(const PoolView& pool, const LocalRoot& root, Tracer& rays) noexcept
        : nodes_(pool, root), tracer_(rays), bounds_(pool) {}

    void add(unsigned lanes, const Constants& constants) {
        const FirstNodes first = nodes_.smallestAround(lanes, constants.bounds);
        Ints corner[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) corner[i] = lowestCells(constants, i) & -4 * first.edge;
        const LaneChildren children = both(both(first.level.children, crossed(constants, corner, first.edge)),
                                           childrenInBounds(constants.bounds, corner, first.edge));
        waiting_.add(lanes & nonZeroLanes(children.low | children.high),
                     {constants, {children, first.level.link}, first.edge});
        if (!waiting_.hasRoom()) run(laneCount / 3);
    }

    void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    static constexpr int laneCount = Tracer::laneCount;

    /// A pool whose root is no deeper mostly stays in the cache.
    static constexpr int deepestCachedLevel = 3;

    /// A ray at a node.
    struct Entry {
        Constants constants;
        LaneLevel at;  ///< With the children that are left.
        Ints edge;     ///< Of those children. Zero in an idle lane.
    };

    /// What each lane keeps from one round to the next.
    struct LaneStates : Entry {
        Ints node;
        Ints corner[3];
        Ints levelsLeft;  ///< The edges of the levels above that have children left, ORed.
        LaneLevel above[deepestStreamLevel];

        [[nodiscard]] unsigned idleLanes() const noexcept { return laneBits(this->edge - 1); }
    };

    struct Group : LaneStates {
        LaneChildren nearest;  ///< Of the children left.
        FetchedNodes fetched;
        Ints branchLinks;   ///< Zero in the lanes whose node keeps no bounds.
        unsigned refilled;  ///< The lanes whose corner is not yet set.
    };

    static Ints lowestCells(const Constants& constants, int axis) noexcept {
        return Ints(constants.bounds.cells[axis]) & 0xffff;
    }

    static LaneChildren crossed(const Constants& constants, const Ints (&corner)[3], Ints wholeEdge) noexcept {
        const Floats edge = toFloats(higher(wholeEdge, splat<Ints>(1)));  // an idle lane must not overflow
        Floats centre[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(corner[i]) + 0.5F * edge;
        return Tracer::crossed(constants, centre, edge);
    }

    /// Runs until fewer than `reserve` rays wait; if that is none, until all are done.
    VOXWALK_FLATTEN VOXWALK_NOINLINE void run(int reserve) {
        const int wanted = lesser(groupCount_ + (waiting_.count() + width - 1) / width, laneCount / width);
        for (; groupCount_ < wanted; ++groupCount_) clearLanes<LaneStates>(groups_[groupCount_]);
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            for (Group& group : groups()) refill(group);
            for (Group& group : groups()) group.nearest = nearestOf(group.at.children, group.constants.bounds.tag);
            for (Group& group : groups()) enter(group);
            if (waiting_.count() == 0) compactGroups();
            for (Group& group : groups()) {
                if (nodes_.rootLevel() > deepestCachedLevel) nodes_.request(group.node);
                group.at.children = crossed(group.constants, group.corner, group.edge);
            }
            for (Group& group : groups()) nodes_.fetch(group.node, group.fetched);
            const bool readsBounds = bounds_.areWorthReading(groupCount_);
            for (Group& group : groups()) keepOccupied(group, readsBounds);
            for (Group& group : groups()) meet(group, readsBounds);
            tracer_.walkBricks();
            for (Group& group : groups()) resume(group);
        }
    }

    std::span<Group> groups() noexcept { return {groups_, static_cast<std::size_t>(groupCount_)}; }

    /// Lanes that stay idle visit the pool's first node, to no effect.
    void refill(Group& group) noexcept {
        group.refilled = group.idleLanes();
        waiting_.moveInto(group.refilled, group);
    }

    /// Moves each ray into its nearest child, and keeps the rest for later.
    void enter(Group& group) noexcept {
        const Ints edge = group.edge;
        const LaneChildren nearest = group.nearest;
        const LaneLevel rest{{group.at.children.low ^ nearest.low, group.at.children.high ^ nearest.high},
                             group.at.link};
        const Ints child = numberOf(nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestStreamLevel; ++level) {
            if (level > nodes_.rootLevel()) break;
            group.above[level - 1] = choose(edge == childEdge(level), rest, group.above[level - 1]);
        }
        const Ints isLast = (rest.children.low | rest.children.high) == 0;
        group.levelsLeft = (group.levelsLeft | edge) & ~(edge & isLast);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Ints inside = selectLanes(group.refilled, lowestCells(group.constants, i), group.corner[i]);
            group.corner[i] = (inside & -4 * edge) + (child >> 2 * i & 3) * edge;
        }
        group.node = nodes_.childOf(rest.link, child, edge) & signMasks(-edge);
        group.edge = edge >> 2;
    }

    /// A round costs as much for an idle lane as for a busy one, so the last rays move into fewer groups.
    void compactGroups() noexcept {
        for (int g = groupCount_ - 2; g >= 0; --g) {
            const Group& last = groups_[groupCount_ - 1];
            const unsigned busy = allLanes ^ last.idleLanes();
            const unsigned idle = groups_[g].idleLanes();
            if (countBits(busy) > countBits(idle)) continue;
            moveLanes<LaneStates>(last, busy, groups_[g], idle);
            --groupCount_;
        }
        if (groupCount_ == 1 && groups_[0].idleLanes() == allLanes) groupCount_ = 0;
    }

    static void keepOccupied(Group& group, bool readsBounds) noexcept {
        const LaneLevel level = group.fetched.levelOf(group.node);
        group.at = {both(group.at.children, level.children), level.link};
        if (readsBounds) group.branchLinks = higher(level.link, Ints{}) & (group.edge >= childEdge(lowestBoundedLevel));
    }

    /// Keeps the children within each ray's bounds, and hands over the bricks that have some.
    void meet(Group& group, bool readsBounds) {
        const LaneBounds& own = group.constants.bounds;
        LaneChildren children = both(group.at.children, childrenInBounds(own, group.corner, group.edge));
        if (readsBounds) children = bounds_.unlessApart(children, own, group.branchLinks);
        group.at.children = children;
        const unsigned lanes = laneBits(Ints(Words(group.edge) << 31)) & nonZeroLanes(children.low | children.high);
        tracer_.meet(lanes, group.constants, {group.corner, group.node, children, group.levelsLeft});
    }

    /// A ray with no child to enter goes back to the deepest node above that has some left, or is done.
    void resume(Group& group) const noexcept {
        LaneLevel at = group.at;
        const Ints isThrough = ((at.children.low | at.children.high) & signMasks(1 - group.edge)) == 0;
        const Ints resumed = isThrough & group.levelsLeft & -group.levelsLeft;
        group.edge = where(isThrough, resumed, group.edge);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestStreamLevel; ++level) {
            if (level > nodes_.rootLevel()) break;
            at = choose(resumed == childEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    Group groups_[laneCount / width];
    LaneNodes nodes_;
    Tracer& tracer_;
    BranchBounds bounds_;
    int groupCount_ = 0;
    LaneQueue<Entry, Tracer::queueLength> waiting_;
};
