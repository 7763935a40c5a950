// A traveller in each lane, with no branch on any one of them. A lane that is done takes the next traveller at once.

/// The bricks that a group of lanes has reached.
struct LaneBricks {
    const Ints (&corner)[3];
    const Ints& leaf;
    const LaneChildren& children;  ///< Those that are occupied and may be crossed.
    Ints& levelsLeft;             ///< A traveller goes no further if its lane of this is made zero.
};

/// Takes travellers through the occupied children that they may cross, nearest first. `Tracer` has:
///
///     Constants                              a struct of vectors, whose `bounds` are LaneBounds
///     laneCount, queueLength              how many travel at once, and how many may wait
///     crossed(constants, centre, edge)       the children that each may cross, given the centre and edge of child 0
///     entersBricks                        whether each ends at its first unit cell, or passes brick after brick
///     arrive(lanes, constants, cell, leaf)   if it enters them: takes note of those lanes' unit cells
///     meet(lanes, constants, bricks)         if not: takes note of those lanes' bricks
///     walkBricks()                       comes after all groups have met theirs, and is the last chance to stop one
///
/// Several groups of lanes take each stage in turn, so that one's loads and long chains overlap another's.
template <class Tracer>
class Wavefront {
public:
    using Constants = typename Tracer::Constants;

    VOXWALK_INLINE Wavefront(const PoolView& pool, Tracer& travellers) noexcept : pool_(pool), tracer_(travellers) {}

    VOXWALK_INLINE void add(unsigned lanes, const Constants& constants) {
        const Start start = startOf(lanes, constants.bounds);
        waiting_.add(lanes, {constants, start});
        if (!waiting_.hasRoom()) run(laneCount / 3);
    }

    VOXWALK_INLINE void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    static constexpr int laneCount = Tracer::laneCount;
    static constexpr bool entersBricks = Tracer::entersBricks;

    /// A pool whose root is no deeper mostly stays in the cache.
    static constexpr int deepestCachedLevel = 3;

    /// Marks a link that is a solid cell's own index: its children are that cell again.
    static constexpr std::int32_t solidMark = INT32_MIN;

    /// The cell that a traveller visits first: the smallest that holds all of its bounds.
    struct Start {
        Ints cell;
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

        [[nodiscard]] VOXWALK_INLINE LaneChildren children() const noexcept {
            const auto first = load<Ints>(occupancy);
            const auto second = load<Ints>(occupancy + width / 2);
            return {everyOther<0>(first, second), everyOther<1>(first, second)};
        }
    };

    /// What each lane keeps from one round to the next.
    struct LaneStates {
        Entry lanes;   ///< Its `start` is the cell being visited, with an edge of zero in an idle lane.
        Ints corner[3];  ///< Of that cell.
        Ints levelsLeft;  ///< The edges of the levels above that have children left, ORed.
        Level above[deepestStreamLevel];

        [[nodiscard]] VOXWALK_INLINE unsigned idleLanes() const noexcept { return laneBits(lanes.start.edge - 1); }
    };

    struct Group : LaneStates {
        Level at;
        LaneChildren nearest;  ///< Of the children left there.
        Fetched fetched;
        unsigned refilled;  ///< The lanes whose corner is not yet set.
    };

    /// Descends for as long as a traveller's bounds lie in one child, and drops those for which that child is empty.
    VOXWALK_INLINE Start startOf(unsigned& lanes, const LaneBounds& bounds) const noexcept {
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
            const auto [occupied, link] = shift == 2 * pool_.root.level ? rootLevel() : levelOf(start.cell);
            sinking &= laneBits((occupied.low | occupied.high) != 0);
            const unsigned isOccupied =
                laneBits(Ints(Words(child < 32 ? occupied.low : occupied.high) << Words(~child & 31)));
            lanes &= isOccupied | ~sinking;
            sinking &= isOccupied;
            start = {selectLanes(sinking, link + child, start.cell), selectLanes(sinking, start.edge >> 2, start.edge)};
        }
        return start;
    }

    [[nodiscard]] VOXWALK_INLINE Level rootLevel() const noexcept {
        const auto lowHalf = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
        const std::uint64_t children = pool_.occupancy[rootIndex];
        return {{splat<Ints>(lowHalf(children)), splat<Ints>(lowHalf(children >> 32))},
                splat<Ints>(lowHalf(pool_.link[rootIndex]))};
    }

    [[nodiscard]] VOXWALK_INLINE Level levelOf(const Ints& cells) const noexcept {
        Fetched fetched;
        fetch(cells, fetched);
        return {fetched.children(), load<Ints>(fetched.link)};
    }

    /// Runs until fewer than `reserve` travellers wait; if that is none, until all are done.
    VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            clearLanes<LaneStates>(groups_[groupCount_]);
            refill(groups_[groupCount_]);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            Group* const end = groups_ + groupCount_;
            for (Group* group = groups_; group != end; ++group) {
                placeNewLanes(*group);
                cross(*group);
                fetch(group->lanes.start.cell, group->fetched);
            }
            for (Group* group = groups_; group != end; ++group) {
                keepOccupied(*group);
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
                if (pool_.root.level > deepestCachedLevel) request(group->lanes.start.cell);
                refill(*group);
            }
            if (isEnding) compactGroups();
        }
    }

    /// A round costs as much for an idle lane as for a busy one, so the last travellers move into fewer groups.
    VOXWALK_INLINE void compactGroups() noexcept {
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
    VOXWALK_INLINE void refill(Group& group) noexcept {
        group.refilled = group.idleLanes();
        waiting_.moveInto(group.refilled, group.lanes);
    }

    /// This waits for the next round, as a load soon after a masked store stalls until every store before it is done.
    VOXWALK_INLINE static void placeNewLanes(Group& group) noexcept {
        const Ints alignment = -4 * group.lanes.start.edge & 0xffff;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Ints corner = Ints(group.lanes.constants.bounds.cells[i]) & alignment;
            group.corner[i] = selectLanes(group.refilled, corner, group.corner[i]);
        }
    }

    /// A load that misses the cache would hold up all that follows it, and these do not.
    VOXWALK_INLINE void request(const Ints& cells) const noexcept {
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            prefetch(pool_.occupancy + cell);
            prefetch(pool_.link + cell);
        }
    }

    /// FastRange loads, which are no slower than gather instructions, and on some processors much faster.
    VOXWALK_INLINE void fetch(const Ints& cells, Fetched& fetched) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            fetched.occupancy[lane] = occupancies[cell];
            fetched.link[lane] = links[cell];
        }
    }

    VOXWALK_INLINE static void cross(Group& group) noexcept {
        const Constants& constants = group.lanes.constants;
        const Floats edge = toFloats(higher(group.lanes.start.edge, splat<Ints>(1)));  // an idle lane must not overflow
        Floats centre[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(group.corner[i]) + 0.5F * edge;
        group.at.childrenLeft = both(Tracer::crossed(constants, centre, edge),
                                  childrenInBounds(constants.bounds, group.corner, (Words(edge) >> 23) - 127));
    }

    VOXWALK_INLINE static void keepOccupied(Group& group) noexcept {
        const LaneChildren occupied = group.fetched.children();
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        const LaneChildren crossed = group.at.childrenLeft;
        const LaneChildren children{isSolid ? crossed.low : crossed.low & occupied.low,
                              isSolid ? crossed.high : crossed.high & occupied.high};
        group.at = {children, isSolid ? group.lanes.start.cell | solidMark : load<Ints>(group.fetched.link)};
    }

    VOXWALK_INLINE static unsigned lanesInBricks(Ints edge) noexcept { return laneBits(Ints(Words(edge) << 31)); }

    /// Hands over the bricks that have children left.
    VOXWALK_INLINE void meet(Group& group) {
        const Start& visited = group.lanes.start;
        const LaneChildren children = group.at.childrenLeft;
        const unsigned lanes = lanesInBricks(visited.edge) & nonZeroLanes(children.low | children.high);
        tracer_.meet(lanes, group.lanes.constants, {group.corner, visited.cell, children, group.levelsLeft});
    }

    /// A traveller with no child to enter goes back to the deepest cell above that has some left.
    VOXWALK_INLINE void resume(Group& group) const noexcept {
        Ints& edge = group.lanes.start.edge;
        Level at = group.at;
        const Ints mayEnter = signMasks(entersBricks ? -edge : 1 - edge);
        const Ints isThrough = ((at.childrenLeft.low | at.childrenLeft.high) & mayEnter) == 0;
        const Ints resumed = isThrough ? group.levelsLeft & -group.levelsLeft : Ints{};
        edge = isThrough ? resumed : edge;
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestStreamLevel; ++level) {
            if (level > pool_.root.level) break;
            at = choose(resumed == childEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    /// Moves each traveller into its nearest child, and keeps the rest for later.
    VOXWALK_INLINE void enter(Group& group) {
        const auto [visited, edge] = group.lanes.start;
        const Ints goesOn = signMasks(1 - edge);
        const LaneChildren nearest = group.nearest;
        const Level rest{{group.at.childrenLeft.low ^ nearest.low, group.at.childrenLeft.high ^ nearest.high}, group.at.link};
        const Ints child = numberOf(nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestStreamLevel; ++level) {
            if (level > pool_.root.level) break;
            group.above[level - 1] = choose(edge == childEdge(level), rest, group.above[level - 1]);
        }
        const Ints hasRest = (rest.childrenLeft.low | rest.childrenLeft.high) != 0;
        group.levelsLeft = (hasRest ? group.levelsLeft | edge : group.levelsLeft & ~edge) & goesOn;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = (group.corner[i] & -4 * edge) + (child >> 2 * i & 3) * edge;
        const Ints cell = (rest.link & ~solidMark) + (child & ~signMasks(rest.link));
        group.lanes.start = {cell & goesOn, edge >> 2};
        if constexpr (entersBricks) tracer_.arrive(lanesInBricks(edge), group.lanes.constants, group.corner, visited);
    }

    VOXWALK_INLINE static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{mask ? yes.childrenLeft.low : no.childrenLeft.low, mask ? yes.childrenLeft.high : no.childrenLeft.high},
                mask ? yes.link : no.link};
    }

    Group groups_[laneCount / width];
    const PoolView& pool_;
    Tracer& tracer_;
    int groupCount_ = 0;
    LaneQueue<Entry, Tracer::queueLength> waiting_;
};
