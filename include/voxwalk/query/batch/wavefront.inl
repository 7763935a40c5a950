// The descent of many rays at once, one in each vector lane, with no branch on any one of them.
//
// In every round, each busy lane takes one step:
//
//     fetch its node's occupancy, and AND it with the children that the ray may cross
//     keep those in the box around the ray's cells, and none if that misses the node's bounds
//     if none is left, pop the deepest node above that has some
//     move into the nearest child, and keep the rest
//
// A lane's stack is one entry for each level, chosen by masks. A lane whose ray is done takes the next from a queue in
// the same round, so the lanes stay full though rays differ in length. Several vectors, called groups, take each stage
// in turn, so that one's cache misses and long chains overlap another's.
//
// Single rays and the shafts of packets both descend this way. Below, a "ray" is either.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../simd/lane_queue.inl"
#include "branch_bounds.inl"
#endif

/// The bricks that a group of lanes has reached.
struct LaneBricks {
    const Ints (&corner)[3];
    const Ints& leaf;
    const LaneChildren& children;  ///< Those that are occupied and may be crossed.
    Ints& levelsLeft;              ///< A ray goes no further if its lane of this is made zero.
};

/// `Tracer` says what kind of ray this is, and what becomes of it at the bottom. It has:
///
///     Constants                              a struct of vectors, whose `bounds` are LaneBounds
///     laneCount, queueLength                 how many descend at once, and how many may wait
///     crossed(constants, centre, edge)       the children that each may cross, given the centre and edge of child 0
///     entersBricks                           whether each ends at its first unit cell, or passes brick after brick
///     arrive(lanes, constants, cell, leaf)   if it enters them: takes note of those lanes' unit cells
///     meet(lanes, constants, bricks)         if not: takes note of those lanes' bricks
///     walkBricks()                           follows every group's meet: the last chance to stop a ray
template <class Tracer>
class Wavefront {
public:
    using Constants = Tracer::Constants;

    Wavefront(const PoolView& pool, const LocalRoot& root, Tracer& rays) noexcept
        : pool_(pool), root_(root), tracer_(rays), bounds_(pool) {}

    void add(unsigned lanes, const Constants& constants) {
        const Start start = startOf(lanes, constants.bounds);
        waiting_.add(lanes, {constants, start});
        if (!waiting_.hasRoom()) run(laneCount / 3);
    }

    void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    static constexpr int laneCount = Tracer::laneCount;
    static constexpr bool entersBricks = Tracer::entersBricks;

    /// A pool whose root is no deeper mostly stays in the cache.
    static constexpr int deepestCachedLevel = 3;

    /// Marks a link that is a solid node's own index: its children are that node again.
    static constexpr std::int32_t solidMark = INT32_MIN;

    /// The node that a ray visits first: the smallest that holds all of its bounds.
    struct Start {
        Ints node;
        Ints edge;  ///< Of its children.
    };

    struct Entry {
        Constants constants;
        Start start;
    };

    struct Level {
        LaneChildren childrenLeft;
        Ints link;
    };

    struct Fetched {
        std::uint64_t occupancy[width];
        std::uint32_t link[width];

        [[nodiscard]] LaneChildren children() const noexcept {
            const auto first = load<Ints>(occupancy);
            const auto second = load<Ints>(occupancy + width / 2);
            return {everyOther<0>(first, second), everyOther<1>(first, second)};
        }
    };

    /// What each lane keeps from one round to the next.
    struct LaneStates {
        Entry lanes;      ///< Its `start` is the node being visited, with an edge of zero in an idle lane.
        Ints corner[3];   ///< Of that node.
        Ints levelsLeft;  ///< The edges of the levels above that have children left, ORed.
        Level above[deepestStreamLevel];

        [[nodiscard]] unsigned idleLanes() const noexcept { return laneBits(lanes.start.edge - 1); }
    };

    struct Group : LaneStates {
        Level at;
        LaneChildren nearest;  ///< Of the children left there.
        Fetched fetched;
        Ints branchLinks;   ///< Zero in the lanes that are not at a branch.
        unsigned refilled;  ///< The lanes whose corner is not yet set.
    };

    /// Descends for as long as a ray's bounds lie in one child, and drops those for which that child is empty.
    VOXWALK_ALWAYS_INLINE Start startOf(unsigned& lanes, const LaneBounds& bounds) const noexcept {
        Words differing{};
        VOXWALK_UNROLL
        for (const Words& range : bounds.cells) differing |= (range ^ range >> 16) & 0xffff;
        Start start{Ints{}, splat<Ints>(childEdge(pool_.root.level))};
        unsigned sinking = lanes;
        for (int shift = 2 * pool_.root.level; shift > 0; shift -= 2) {
            sinking &= laneBits(differing >> shift == 0);
            if (__builtin_popcount(sinking) < width / 4) break;
            const auto child = Ints((bounds.cells[0] >> shift & 3) | (bounds.cells[1] >> shift & 3) << 2 |
                                    (bounds.cells[2] >> shift & 3) << 4);
            const auto [occupied, link] = shift == 2 * pool_.root.level ? rootLevel() : levelOf(start.node);
            sinking &= laneBits((occupied.low | occupied.high) != 0);
            const unsigned isOccupied = laneBits(isAmong(occupied, child));
            lanes &= isOccupied | ~sinking;
            sinking &= isOccupied;
            const Ints node = shift == 2 * pool_.root.level && root_.isGathered ? gatheredNodes(child) : link + child;
            start = {selectLanes(sinking, node, start.node), selectLanes(sinking, start.edge >> 2, start.edge)};
        }
        return start;
    }

    [[nodiscard]] Level rootLevel() const noexcept {
        const auto lowHalf = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
        const std::uint64_t children = root_.occupancy;
        return {{splat<Ints>(lowHalf(children)), splat<Ints>(lowHalf(children >> 32))},
                splat<Ints>(lowHalf(pool_.link[rootIndex]))};
    }

    /// The nodes of those children of a gathered root.
    [[nodiscard]] Ints gatheredNodes(const Ints& children) const noexcept {
        Ints nodes{};
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane)
            nodes[lane] = static_cast<std::int32_t>(root_.children[children[lane]]);
        return nodes;
    }

    [[nodiscard]] Ints isAtRoot(Ints edge) const noexcept { return edge == childEdge(pool_.root.level); }

    [[nodiscard]] Level levelOf(const Ints& nodes) const noexcept {
        Fetched fetched;
        fetch(nodes, fetched);
        return {fetched.children(), load<Ints>(fetched.link)};
    }

    /// Runs until fewer than `reserve` rays wait; if that is none, until all are done.
    VOXWALK_FLATTEN VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            clearLanes<LaneStates>(groups_[groupCount_]);
            refill(groups_[groupCount_]);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            Group* const end = groups_ + groupCount_;
            for (Group* group = groups_; group != end; ++group) {
                placeNewLanes(*group);
                cross(*group);
                fetch(group->lanes.start.node, group->fetched);
            }
            const bool readsBounds = bounds_.areWorthReading(groupCount_);
            for (Group* group = groups_; group != end; ++group) keepOccupied(*group, readsBounds);
            for (Group* group = groups_; group != end; ++group) {
                keepInBounds(*group, readsBounds);
                if constexpr (entersBricks) {
                    resume(*group);
                } else {
                    meet(*group);
                }
            }
            if constexpr (!entersBricks) {
                tracer_.walkBricks();
                for (Group* group = groups_; group != end; ++group) resume(*group);
            }
            for (Group* group = groups_; group != end; ++group) {
                group->nearest = nearestOf(group->at.childrenLeft, group->lanes.constants.bounds.tag);
            }
            for (Group* group = groups_; group != end; ++group) enter(*group);
            const bool isEnding = waiting_.count() == 0;
            for (Group* group = groups_; group != end; ++group) {
                if (pool_.root.level > deepestCachedLevel) request(group->lanes.start.node);
                refill(*group);
            }
            if (isEnding) compactGroups();
        }
    }

    /// A round costs as much for an idle lane as for a busy one, so the last rays move into fewer groups.
    void compactGroups() noexcept {
        for (int g = groupCount_ - 2; g >= 0; --g) {
            const Group& last = groups_[groupCount_ - 1];
            const unsigned busy = allLanes ^ last.idleLanes();
            const unsigned idle = groups_[g].idleLanes();
            if (countBits(busy) > countBits(idle)) continue;
            groups_[g].refilled &= ~moveLanes<LaneStates>(last, busy, groups_[g], idle);
            --groupCount_;
        }
        if (groupCount_ == 1 && groups_[0].idleLanes() == allLanes) groupCount_ = 0;
    }

    /// Lanes that stay idle visit the root, to no effect.
    void refill(Group& group) noexcept {
        group.refilled = group.idleLanes();
        waiting_.moveInto(group.refilled, group.lanes);
    }

    /// This waits for the next round, as a load soon after a masked store stalls until every store before it is done.
    static void placeNewLanes(Group& group) noexcept {
        const Ints alignment = -4 * group.lanes.start.edge & 0xffff;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Ints corner = Ints(group.lanes.constants.bounds.cells[i]) & alignment;
            group.corner[i] = selectLanes(group.refilled, corner, group.corner[i]);
        }
    }

    /// A load that misses the cache would hold up all that follows it, and these do not.
    void request(const Ints& nodes) const noexcept {
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto node = static_cast<std::uint32_t>(laneOf(nodes, lane));
            prefetch(pool_.occupancy + node);
            prefetch(pool_.link + node);
        }
    }

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
    void fetch(const Ints& nodes, Fetched& fetched) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto node = static_cast<std::uint32_t>(laneOf(nodes, lane));
            fetched.occupancy[lane] = occupancies[node];
            fetched.link[lane] = links[node];
        }
    }

    static void cross(Group& group) noexcept {
        const Constants& constants = group.lanes.constants;
        const Floats edge = toFloats(higher(group.lanes.start.edge, splat<Ints>(1)));  // an idle lane must not overflow
        Floats centre[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(group.corner[i]) + 0.5F * edge;
        group.at.childrenLeft = Tracer::crossed(constants, centre, edge);
    }

    void keepOccupied(Group& group, bool readsBounds) const noexcept {
        const Ints edge = group.lanes.start.edge;
        LaneChildren occupied = group.fetched.children();
        if (root_.isGathered) occupied = choose(isAtRoot(edge), rootLevel(), {occupied, Ints{}}).childrenLeft;
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        const LaneChildren crossed = group.at.childrenLeft;
        const LaneChildren children{crossed.low & (occupied.low | isSolid), crossed.high & (occupied.high | isSolid)};
        group.at = {children, where(isSolid, group.lanes.start.node | solidMark, load<Ints>(group.fetched.link))};
        if (readsBounds) group.branchLinks = group.at.link & (edge > 1) & ~(isSolid | isAtRoot(edge));
    }

    void keepInBounds(Group& group, bool readsBounds) noexcept {
        const LaneBounds& own = group.lanes.constants.bounds;
        LaneChildren children =
            both(group.at.childrenLeft, childrenInBounds(own, group.corner, group.lanes.start.edge));
        if (readsBounds) children = bounds_.unlessApart(children, own, group.branchLinks);
        group.at.childrenLeft = children;
    }

    static unsigned lanesInBricks(Ints edge) noexcept { return laneBits(Ints(Words(edge) << 31)); }

    /// Hands over the bricks that have children left.
    void meet(Group& group) {
        const Start& visited = group.lanes.start;
        const LaneChildren children = group.at.childrenLeft;
        const unsigned lanes = lanesInBricks(visited.edge) & nonZeroLanes(children.low | children.high);
        tracer_.meet(lanes, group.lanes.constants, {group.corner, visited.node, children, group.levelsLeft});
    }

    /// A ray with no child to enter goes back to the deepest node above that has some left.
    void resume(Group& group) const noexcept {
        Ints& edge = group.lanes.start.edge;
        Level at = group.at;
        const Ints mayEnter = signMasks(entersBricks ? -edge : 1 - edge);
        const Ints isThrough = ((at.childrenLeft.low | at.childrenLeft.high) & mayEnter) == 0;
        const Ints resumed = isThrough & group.levelsLeft & -group.levelsLeft;
        edge = where(isThrough, resumed, edge);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestStreamLevel; ++level) {
            if (level > pool_.root.level) break;
            at = choose(resumed == childEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    /// Moves each ray into its nearest child, and keeps the rest for later.
    void enter(Group& group) {
        const auto [visited, edge] = group.lanes.start;
        const Ints goesOn = signMasks(1 - edge);
        const LaneChildren nearest = group.nearest;
        const Level rest{{group.at.childrenLeft.low ^ nearest.low, group.at.childrenLeft.high ^ nearest.high},
                         group.at.link};
        const Ints child = numberOf(nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestStreamLevel; ++level) {
            if (level > pool_.root.level) break;
            group.above[level - 1] = choose(edge == childEdge(level), rest, group.above[level - 1]);
        }
        const Ints hasRest = (rest.childrenLeft.low | rest.childrenLeft.high) != 0;
        group.levelsLeft = where(hasRest, group.levelsLeft | edge, group.levelsLeft & ~edge) & goesOn;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = (group.corner[i] & -4 * edge) + (child >> 2 * i & 3) * edge;
        Ints node = (rest.link & ~solidMark) + (child & ~signMasks(rest.link));
        if (root_.isGathered) node = where(isAtRoot(edge), gatheredNodes(child), node);
        group.lanes.start = {node & goesOn, edge >> 2};
        if constexpr (entersBricks) tracer_.arrive(lanesInBricks(edge), group.lanes.constants, group.corner, visited);
    }

    static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{where(mask, yes.childrenLeft.low, no.childrenLeft.low),
                 where(mask, yes.childrenLeft.high, no.childrenLeft.high)},
                where(mask, yes.link, no.link)};
    }

    Group groups_[laneCount / width];
    const PoolView& pool_;
    const LocalRoot& root_;
    Tracer& tracer_;
    BranchBounds bounds_;
    int groupCount_ = 0;
    LaneQueue<Entry, Tracer::queueLength> waiting_;
};
