// Scattered rays: one in each lane, with no branch on any one of them. A lane that is done takes the next ray at once.

/// Rays that wait for a lane, field by field.
class WaitingRays {
public:
    static constexpr int capacity = 256;

    [[nodiscard]] VOXWALK_INLINE int count() const noexcept { return count_; }

    VOXWALK_INLINE void add(unsigned lanes, const LaneProbes& probes) noexcept {
        const Ints order = packingOrder(lanes);
        const int end = count_;
        VOXWALK_UNROLL
        for (int f = 0; f < fieldCount; ++f) store(fields_[f] + end, permute(load<Ints>(fieldOf(&probes, f)), order));
        count_ = end + __builtin_popcount(lanes);
    }

    /// Moves rays into as many of the `idle` lanes as it can, and returns those lanes.
    VOXWALK_INLINE unsigned moveInto(unsigned idle, LaneProbes& probes) noexcept {
        const Ints order = spreadingOrder(idle);
        if (count_ < width) [[unlikely]] {
            idle &= laneBits((order & (width - 1)) < count_);
        }
        const int rest = count_ - __builtin_popcount(idle);
        VOXWALK_UNROLL
        for (int f = 0; f < fieldCount; ++f) {
            auto* const field = reinterpret_cast<char*>(&probes) + std::size_t(f) * sizeof(Ints);
            store(field, selectLanes(idle, permute(load<Ints>(fields_[f] + rest), order), load<Ints>(field)));
        }
        count_ = rest;
        return idle;
    }

private:
    static constexpr int fieldCount = sizeof(LaneProbes) / sizeof(Ints);

    VOXWALK_INLINE static const char* fieldOf(const LaneProbes* probes, int f) noexcept {
        return reinterpret_cast<const char*>(probes) + std::size_t(f) * sizeof(Ints);
    }

    int count_ = 0;
    std::int32_t fields_[fieldCount][capacity + width];
};

/// Several groups of lanes take each stage in turn, so that one's loads and long chains overlap another's.
class Wave {
public:
    static constexpr int laneCount = 64;

    VOXWALK_INLINE Wave(const PoolView& pool, Candidates& candidates) noexcept : pool_(pool), candidates_(candidates) {}

    VOXWALK_INLINE void add(unsigned lanes, const LaneProbes& probes) {
        waiting_.add(lanes, probes);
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

    struct Group {
        LaneProbes probes;
        Ints corner[3];
        Ints edge;       ///< Of the parts of the cell being visited. Zero in an idle lane.
        Ints edgesLeft;  ///< The edges of the levels above that have parts left, ORed.
        LaneParts crossed;
        std::uint32_t cell[width];
        std::uint32_t occupancy[2][width];
        std::uint32_t link[width];
        Level above[deepestBundleLevel];
    };

    /// Runs until no more than `reserve` rays wait; if that is none, until all are done.
    VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            groups_[groupCount_] = Group{};
            refill(groups_[groupCount_], allLanes);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            const int count = groupCount_;
            for (int g = 0; g < count; ++g) {
                fetch(groups_[g]);
                const Ints edge = higher(groups_[g].edge, splat<Ints>(1));  // an idle lane must not overflow
                groups_[g].crossed = crossedParts(groups_[g].probes, groups_[g].corner, edge);
            }
            candidates_.makeRoom(laneCount);
            for (int g = 0; g < count; ++g) advance(groups_[g]);
            for (int g = 0; g < count; ++g) refill(groups_[g], laneBits(groups_[g].edge == 0));
            if (waiting_.count() == 0) dropIdleGroups();
        }
    }

    VOXWALK_INLINE void dropIdleGroups() noexcept {
        for (int g = groupCount_ - 1; g >= 0; --g) {
            if (laneBits(groups_[g].edge != 0) == 0 && g != --groupCount_) groups_[g] = groups_[groupCount_];
        }
    }

    /// Starts waiting rays at the master cell. Lanes that stay idle visit it too, to no effect.
    VOXWALK_INLINE void refill(Group& group, unsigned idle) noexcept {
        const unsigned started = waiting_.moveInto(idle, group.probes);
        group.edge = selectLanes(started, splat<Ints>(partEdge(pool_.master.level)), group.edge);
    }

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
    VOXWALK_INLINE void fetch(Group& group) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const std::uint32_t cell = group.cell[lane];
            const std::uint64_t occupancy = occupancies[cell];
            group.occupancy[0][lane] = static_cast<std::uint32_t>(occupancy);
            group.occupancy[1][lane] = static_cast<std::uint32_t>(occupancy >> 32);
            group.link[lane] = links[cell];
        }
    }

    /// Moves each ray into the nearest occupied part that it has not tried, here or in a cell above.
    VOXWALK_INLINE void advance(Group& group) noexcept {
        const LaneParts occupied{load<Ints>(group.occupancy[0]), load<Ints>(group.occupancy[1])};
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        Level at{{isSolid ? group.crossed.low : group.crossed.low & occupied.low,
                  isSolid ? group.crossed.high : group.crossed.high & occupied.high},
                 (isSolid | (group.edge == 1)) ? load<Ints>(group.cell) | leafMark : load<Ints>(group.link)};

        const Ints resumed = (at.partsLeft.low | at.partsLeft.high) == 0 ? group.edgesLeft & -group.edgesLeft : Ints{};
        const Ints edge = (at.partsLeft.low | at.partsLeft.high) == 0 ? resumed : group.edge;
        const int levels = pool_.master.level;
        for (int level = 1; level <= levels; ++level) {
            const Level& saved = group.above[level - 1];
            at = choose(resumed == partEdge(level), saved, at);
        }
        const Ints part = takeNearest(at.partsLeft, group.probes.tag);
        for (int level = 1; level <= levels; ++level) {
            Level& saved = group.above[level - 1];
            saved = choose(edge == partEdge(level), at, saved);
        }
        const Ints edgesLeft =
            (at.partsLeft.low | at.partsLeft.high) != 0 ? group.edgesLeft | edge : group.edgesLeft & ~edge;

        Ints corner[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) corner[i] = (group.corner[i] & -4 * edge) + (part >> 2 * i & 3) * edge;
        const Ints cell = at.link < 0 ? at.link ^ leafMark : at.link + part;
        candidates_.add(laneBits(edge == 1), group.probes.tag, corner, cell);

        const Ints goesOn = edge > 1;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = goesOn ? corner[i] : Ints{};
        store(group.cell, goesOn ? cell : Ints{});
        group.edgesLeft = goesOn ? edgesLeft : Ints{};
        group.edge = edge >> 2;
    }

    VOXWALK_INLINE static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{mask ? yes.partsLeft.low : no.partsLeft.low, mask ? yes.partsLeft.high : no.partsLeft.high},
                mask ? yes.link : no.link};
    }

    const PoolView& pool_;
    Candidates& candidates_;
    int groupCount_ = 0;
    Group groups_[laneCount / width];
    WaitingRays waiting_;
};
