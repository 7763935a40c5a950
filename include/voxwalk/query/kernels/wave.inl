// A traveller in each lane, with no branch on any one of them. A lane that is done takes the next traveller at once.

/// The bricks that a group of lanes has reached.
struct LaneBricks {
    const Ints (&corner)[3];
    const Ints& leaf;
    const LaneParts& parts;  ///< Those that are occupied and may be crossed.
    Ints& wayOn;             ///< A traveller goes no further if its lane of this is made zero.
};

/// Takes travellers through the occupied parts that they may cross, nearest first. `Travellers` has:
///
///     Probes                              a struct of vectors, whose `courses` are LaneCourses
///     laneCount, queueLength              how many travel at once, and how many may wait
///     crossed(probes, centre, edge)       the parts that each may cross, given the centre and edge of part 0
///     entersBricks                        whether each ends at its first unit cell, or passes brick after brick
///     arrive(lanes, probes, cell, leaf)   if it enters them: takes note of those lanes' unit cells
///     meet(lanes, probes, bricks)         if not: takes note of those lanes' bricks
///     endMeetings()                       comes after all groups have met theirs, and is the last chance to stop one
///
/// Several groups of lanes take each stage in turn, so that one's loads and long chains overlap another's.
template <class Travellers>
class Wave {
public:
    using Probes = typename Travellers::Probes;

    VOXWALK_INLINE Wave(const PoolView& pool, Travellers& travellers) noexcept : pool_(pool), travellers_(travellers) {}

    VOXWALK_INLINE void add(unsigned lanes, const Probes& probes) {
        const Start start = startOf(lanes, probes.courses);
        waiting_.add(lanes, {probes, start});
        if (!waiting_.hasRoom()) run(laneCount / 3);
    }

    VOXWALK_INLINE void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    static constexpr int laneCount = Travellers::laneCount;
    static constexpr bool entersBricks = Travellers::entersBricks;

    /// A pool whose master cell is no deeper mostly stays in the cache.
    static constexpr int deepestCachedLevel = 3;

    /// Marks a link that is a solid cell's own index: its parts are that cell again.
    static constexpr std::int32_t solidMark = INT32_MIN;

    /// The cell that a traveller visits first: the smallest that holds all of its bounds.
    struct Start {
        Ints cell;
        Ints edge;  ///< Of its parts.
    };

    struct Entrant {
        Probes probes;
        Start start;
    };

    struct Level {
        LaneParts partsLeft;
        Ints link;
    };

    struct Fetched {
        std::uint64_t occupancy[width];
        std::uint32_t link[width];

        [[nodiscard]] VOXWALK_INLINE LaneParts parts() const noexcept {
            const auto first = load<Ints>(occupancy);
            const auto second = load<Ints>(occupancy + width / 2);
            return {everyOther<0>(first, second), everyOther<1>(first, second)};
        }
    };

    /// What each lane keeps from one round to the next.
    struct Journeys {
        Entrant lanes;   ///< Its `start` is the cell being visited, with an edge of zero in an idle lane.
        Ints corner[3];  ///< Of that cell.
        Ints edgesLeft;  ///< The edges of the levels above that have parts left, ORed.
        Level above[deepestBundleLevel];

        [[nodiscard]] VOXWALK_INLINE unsigned idleLanes() const noexcept { return laneBits(lanes.start.edge - 1); }
    };

    struct Group : Journeys {
        Level at;
        LaneParts nearest;  ///< Of the parts left there.
        Fetched fetched;
        unsigned refilled;  ///< The lanes whose corner is not yet set.
    };

    /// Descends for as long as a traveller's bounds lie in one part, and drops those for which that part is empty.
    VOXWALK_INLINE Start startOf(unsigned& lanes, const LaneCourses& courses) const noexcept {
        Words differing{};
        VOXWALK_UNROLL
        for (const Words& range : courses.cells) differing |= (range ^ range >> 16) & 0xffff;
        Start start{Ints{}, splat<Ints>(partEdge(pool_.master.level))};
        unsigned sinking = lanes;
        for (int shift = 2 * pool_.master.level; shift > 0; shift -= 2) {
            sinking &= laneBits(differing >> shift == 0);
            if (__builtin_popcount(sinking) < width / 4) break;
            const auto part = Ints((courses.cells[0] >> shift & 3) | (courses.cells[1] >> shift & 3) << 2 |
                                   (courses.cells[2] >> shift & 3) << 4);
            const auto [occupied, link] = shift == 2 * pool_.master.level ? masterLevel() : levelOf(start.cell);
            sinking &= laneBits((occupied.low | occupied.high) != 0);
            const unsigned isOccupied =
                laneBits(Ints(Words(part < 32 ? occupied.low : occupied.high) << Words(~part & 31)));
            lanes &= isOccupied | ~sinking;
            sinking &= isOccupied;
            start = {selectLanes(sinking, link + part, start.cell), selectLanes(sinking, start.edge >> 2, start.edge)};
        }
        return start;
    }

    [[nodiscard]] VOXWALK_INLINE Level masterLevel() const noexcept {
        const auto lowHalf = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
        const std::uint64_t parts = pool_.occupancy[masterCell];
        return {{splat<Ints>(lowHalf(parts)), splat<Ints>(lowHalf(parts >> 32))},
                splat<Ints>(lowHalf(pool_.link[masterCell]))};
    }

    [[nodiscard]] VOXWALK_INLINE Level levelOf(const Ints& cells) const noexcept {
        Fetched fetched;
        fetch(cells, fetched);
        return {fetched.parts(), load<Ints>(fetched.link)};
    }

    /// Runs until fewer than `reserve` travellers wait; if that is none, until all are done.
    VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            clearLanes<Journeys>(groups_[groupCount_]);
            refill(groups_[groupCount_]);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            Group* const end = groups_ + groupCount_;
            for (Group* group = groups_; group != end; ++group) {
                placeNewcomers(*group);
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
                travellers_.endMeetings();
                for (Group* group = groups_; group != end; ++group) resume(*group);
            }
            for (Group* group = groups_; group != end; ++group) {
                group->nearest = nearestOf(group->at.partsLeft, group->lanes.probes.courses.tag);
            }
            for (Group* group = groups_; group != end; ++group) enter(*group);
            const bool isEnding = waiting_.count() == 0;
            for (Group* group = groups_; group != end; ++group) {
                if (pool_.master.level > deepestCachedLevel) request(group->lanes.start.cell);
                refill(*group);
            }
            if (isEnding) closeRanks();
        }
    }

    /// A round costs as much for an idle lane as for a busy one, so the last travellers move into fewer groups.
    VOXWALK_INLINE void closeRanks() noexcept {
        for (int g = groupCount_ - 2; g >= 0; --g) {
            const Group& last = groups_[groupCount_ - 1];
            const unsigned busy = allLanes ^ last.idleLanes();
            const unsigned idle = groups_[g].idleLanes();
            if (countBits(busy) > countBits(idle)) continue;
            groups_[g].refilled &= ~moveLanes<Journeys>(last, busy, groups_[g], idle);
            --groupCount_;
        }
        if (groupCount_ == 1 && groups_[0].idleLanes() == allLanes) groupCount_ = 0;
    }

    /// Lanes that stay idle visit the master cell, to no effect.
    VOXWALK_INLINE void refill(Group& group) noexcept {
        group.refilled = group.idleLanes();
        waiting_.moveInto(group.refilled, group.lanes);
    }

    /// This waits for the next round, as a load soon after a masked store stalls until every store before it is done.
    VOXWALK_INLINE static void placeNewcomers(Group& group) noexcept {
        const Ints alignment = -4 * group.lanes.start.edge & 0xffff;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Ints corner = Ints(group.lanes.probes.courses.cells[i]) & alignment;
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

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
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
        const Probes& probes = group.lanes.probes;
        const Floats edge = toFloats(higher(group.lanes.start.edge, splat<Ints>(1)));  // an idle lane must not overflow
        Floats centre[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(group.corner[i]) + 0.5F * edge;
        group.at.partsLeft = both(Travellers::crossed(probes, centre, edge),
                                  partsInBounds(probes.courses, group.corner, (Words(edge) >> 23) - 127));
    }

    VOXWALK_INLINE static void keepOccupied(Group& group) noexcept {
        const LaneParts occupied = group.fetched.parts();
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        const LaneParts crossed = group.at.partsLeft;
        const LaneParts parts{isSolid ? crossed.low : crossed.low & occupied.low,
                              isSolid ? crossed.high : crossed.high & occupied.high};
        group.at = {parts, isSolid ? group.lanes.start.cell | solidMark : load<Ints>(group.fetched.link)};
    }

    VOXWALK_INLINE static unsigned lanesInBricks(Ints edge) noexcept { return laneBits(Ints(Words(edge) << 31)); }

    /// Hands over the bricks that have parts left.
    VOXWALK_INLINE void meet(Group& group) {
        const Start& visited = group.lanes.start;
        const LaneParts parts = group.at.partsLeft;
        const unsigned lanes = lanesInBricks(visited.edge) & nonZeroLanes(parts.low | parts.high);
        travellers_.meet(lanes, group.lanes.probes, {group.corner, visited.cell, parts, group.edgesLeft});
    }

    /// A traveller with no part to enter goes back to the deepest cell above that has some left.
    VOXWALK_INLINE void resume(Group& group) const noexcept {
        Ints& edge = group.lanes.start.edge;
        Level at = group.at;
        const Ints mayEnter = signMasks(entersBricks ? -edge : 1 - edge);
        const Ints isThrough = ((at.partsLeft.low | at.partsLeft.high) & mayEnter) == 0;
        const Ints resumed = isThrough ? group.edgesLeft & -group.edgesLeft : Ints{};
        edge = isThrough ? resumed : edge;
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            at = choose(resumed == partEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    /// Moves each traveller into its nearest part, and keeps the rest for later.
    VOXWALK_INLINE void enter(Group& group) {
        const auto [visited, edge] = group.lanes.start;
        const Ints goesOn = signMasks(1 - edge);
        const LaneParts nearest = group.nearest;
        const Level rest{{group.at.partsLeft.low ^ nearest.low, group.at.partsLeft.high ^ nearest.high}, group.at.link};
        const Ints part = numberOf(nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            group.above[level - 1] = choose(edge == partEdge(level), rest, group.above[level - 1]);
        }
        const Ints hasRest = (rest.partsLeft.low | rest.partsLeft.high) != 0;
        group.edgesLeft = (hasRest ? group.edgesLeft | edge : group.edgesLeft & ~edge) & goesOn;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = (group.corner[i] & -4 * edge) + (part >> 2 * i & 3) * edge;
        const Ints cell = (rest.link & ~solidMark) + (part & ~signMasks(rest.link));
        group.lanes.start = {cell & goesOn, edge >> 2};
        if constexpr (entersBricks) travellers_.arrive(lanesInBricks(edge), group.lanes.probes, group.corner, visited);
    }

    VOXWALK_INLINE static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{mask ? yes.partsLeft.low : no.partsLeft.low, mask ? yes.partsLeft.high : no.partsLeft.high},
                mask ? yes.link : no.link};
    }

    Group groups_[laneCount / width];
    const PoolView& pool_;
    Travellers& travellers_;
    int groupCount_ = 0;
    LaneQueue<Entrant, Travellers::queueLength> waiting_;
};
