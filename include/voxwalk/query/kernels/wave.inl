// Scattered rays: one in each lane, with no branch on any one of them. A lane that is done takes the next ray at once.

/// Several groups of lanes take each stage in turn, so that one's loads and long chains overlap another's.
class Wave {
public:
    static constexpr int laneCount = 64;

    VOXWALK_INLINE Wave(const PoolView& pool, Candidates& candidates) noexcept : pool_(pool), candidates_(candidates) {}

    VOXWALK_INLINE void add(unsigned lanes, const LaneProbes& probes) {
        const Start start = startOf(lanes, probes);
        waiting_.add(lanes, {probes, start});
        if (waiting_.count() > WaitingRays::capacity - width) run(laneCount);
    }

    VOXWALK_INLINE void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    /// Marks a link that is a leaf's own index: the parts of a solid cell are that cell again.
    static constexpr std::int32_t leafMark = INT32_MIN;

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

    struct Group {
        Entrant rays;    ///< Its `start` is the cell being visited, with an edge of zero in an idle lane.
        Ints corner[3];  ///< Of that cell.
        Ints edgesLeft;  ///< The edges of the levels above that have parts left, ORed.
        Level at;
        LaneParts nearest;
        Fetched fetched;
        Level above[deepestBundleLevel];
    };

    /// Descends for as long as a ray's bounds lie in one part, and drops the rays for which that part is empty.
    VOXWALK_INLINE Start startOf(unsigned& lanes, const LaneProbes& probes) const noexcept {
        Words differing{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) differing |= (probes.cells[i] ^ probes.cells[i] >> 16) & 0xffff;
        Start start{Ints{}, splat<Ints>(partEdge(pool_.master.level))};
        unsigned sinking = lanes;
        for (int shift = 2 * pool_.master.level; shift > 0; shift -= 2) {
            sinking &= laneBits(differing >> shift == 0);
            if (__builtin_popcount(sinking) < width / 4) break;
            const auto part = Ints((probes.cells[0] >> shift & 3) | (probes.cells[1] >> shift & 3) << 2 |
                                   (probes.cells[2] >> shift & 3) << 4);
            Fetched here;
            fetch(start.cell, here);
            const LaneParts occupied = here.parts();
            sinking &= laneBits((occupied.low | occupied.high) != 0);
            const unsigned isOccupied =
                laneBits(Ints(Words(part < 32 ? occupied.low : occupied.high) << Words(~part & 31)));
            lanes &= isOccupied | ~sinking;
            sinking &= isOccupied;
            start = {selectLanes(sinking, load<Ints>(here.link) + part, start.cell),
                     selectLanes(sinking, start.edge >> 2, start.edge)};
        }
        return start;
    }

    /// Runs until no more than `reserve` rays wait; if that is none, until all are done.
    VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            groups_[groupCount_] = Group{};
            refill(groups_[groupCount_]);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            Group* const end = groups_ + groupCount_;
            for (Group* group = groups_; group != end; ++group) {
                fetch(group->rays.start.cell, group->fetched);
                cross(*group);
            }
            candidates_.makeRoom(laneCount);
            for (Group* group = groups_; group != end; ++group) resume(*group);
            for (Group* group = groups_; group != end; ++group)
                group->nearest = nearestOf(group->at.partsLeft, group->rays.probes.tag);
            for (Group* group = groups_; group != end; ++group) enter(*group);
            for (Group* group = groups_; group != end; ++group) refill(*group);
            if (waiting_.count() == 0) dropIdleGroups();
        }
    }

    VOXWALK_INLINE void dropIdleGroups() noexcept {
        for (int g = groupCount_ - 1; g >= 0; --g) {
            if (laneBits(groups_[g].rays.start.edge != 0) == 0 && g != --groupCount_) groups_[g] = groups_[groupCount_];
        }
    }

    /// Lanes that stay idle visit the master cell, to no effect.
    VOXWALK_INLINE void refill(Group& group) noexcept {
        const unsigned idle = laneBits(group.rays.start.edge - 1);
        waiting_.moveInto(idle, group.rays);
        const Ints alignment = -4 * group.rays.start.edge & 0xffff;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i)
            group.corner[i] = selectLanes(idle, Ints(group.rays.probes.cells[i]) & alignment, group.corner[i]);
    }

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
    VOXWALK_INLINE void fetch(const Ints& cells, Fetched& fetched) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell =
                static_cast<std::uint32_t>(loadAt<std::int32_t>(reinterpret_cast<const Word*>(&cells), lane));
            fetched.occupancy[lane] = occupancies[cell];
            fetched.link[lane] = links[cell];
        }
    }

    VOXWALK_INLINE static void cross(Group& group) noexcept {
        const LaneProbes& probes = group.rays.probes;
        const Floats edge = toFloats(higher(group.rays.start.edge, splat<Ints>(1)));  // an idle lane must not overflow
        const auto perEdge = Floats((254 << 23) - Ints(edge));
        Floats centre[3];
        Floats offset[projectionCount];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(group.corner[i]) + 0.5F * edge;
        offsetsAt(probes, centre, offset);
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) offset[p] = offset[p] * perEdge + float{windowBias};
        group.at.partsLeft = both(crossedParts(weightsOf(probes), offset),
                                  partsInBounds(probes, group.corner, (Words(edge) >> 23) - 127));
    }

    /// Keeps the occupied parts. A ray that has none goes back to the deepest cell above that has some left.
    VOXWALK_INLINE void resume(Group& group) const noexcept {
        Start& visited = group.rays.start;
        const LaneParts occupied = group.fetched.parts();
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        const LaneParts crossed = group.at.partsLeft;
        Level at{
            {isSolid ? crossed.low : crossed.low & occupied.low, isSolid ? crossed.high : crossed.high & occupied.high},
            (isSolid | (visited.edge == 1)) ? visited.cell | leafMark : load<Ints>(group.fetched.link)};

        const Ints isEmpty = (at.partsLeft.low | at.partsLeft.high) == 0;
        const Ints resumed = isEmpty ? group.edgesLeft & -group.edgesLeft : Ints{};
        visited.edge = isEmpty ? resumed : visited.edge;
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            at = choose(resumed == partEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    /// Moves each ray into its nearest part, and keeps the rest for later. A unit cell ends the ray.
    VOXWALK_INLINE void enter(Group& group) noexcept {
        const Ints edge = group.rays.start.edge;
        const Level rest{{group.at.partsLeft.low ^ group.nearest.low, group.at.partsLeft.high ^ group.nearest.high},
                         group.at.link};
        const Ints part = numberOf(group.nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            group.above[level - 1] = choose(edge == partEdge(level), rest, group.above[level - 1]);
        }
        const Ints edgesLeft =
            (rest.partsLeft.low | rest.partsLeft.high) != 0 ? group.edgesLeft | edge : group.edgesLeft & ~edge;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = (group.corner[i] & -4 * edge) + (part >> 2 * i & 3) * edge;
        const Ints cell = rest.link < 0 ? rest.link ^ leafMark : rest.link + part;
        group.rays.start = {edge > 1 ? cell : Ints{}, edge >> 2};
        group.edgesLeft = edge > 1 ? edgesLeft : Ints{};
        candidates_.add(laneBits(edge == 1), group.rays.probes.tag, group.corner, cell);
    }

    VOXWALK_INLINE static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{mask ? yes.partsLeft.low : no.partsLeft.low, mask ? yes.partsLeft.high : no.partsLeft.high},
                mask ? yes.link : no.link};
    }

    Group groups_[laneCount / width];
    const PoolView& pool_;
    Candidates& candidates_;
    int groupCount_ = 0;
    WaitingRays waiting_;
};
