// Neighbouring rays: one shaft descends for each packet of them, and only the bricks that it meets are walked ray by
// ray.

class Packets {
public:
    using Probes = ShaftProbes;
    static constexpr bool entersBricks = false;
    static constexpr int laneCount = 64;
    static constexpr int queueLength = 48;

    VOXWALK_INLINE Packets(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead, LoneRays& alone) noexcept
        : pool_(pool), bundle_(bundle), lookahead_(lookahead), alone_(alone) {}

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        return partsCrossedByShafts(probes, centre, edge);
    }

    VOXWALK_INLINE void meet(unsigned lanes, Probes& probes, const LaneBricks& bricks) {
        lookahead_.advance<width>();
        if (lanes == 0) return;
        if (meetingCount_ + countBits(lanes) > meetingCapacity) endMeetings();
        MirroredBricks& mirrored = mirrored_[groupCount_++];
        mirrorBricks(bundle_, probes.courses.tag, bricks, mirrored);
        for (const int lane : SetBits(lanes)) {
            arrange(meetings_[meetingCount_++], {&mirrored, lane, laneOf(probes.courses.tag, lane)}, probes, bricks);
        }
    }

    /// Walks the rays through the bricks met, and stops the shafts that have none left.
    VOXWALK_NOINLINE void endMeetings() {
        for (int done = 0; done < taskCount_; done += walkCapacity) {
            walk(tasks_ + done, lesser(taskCount_ - done, walkCapacity));
        }
        unsigned fruitful = 0;
        for (int m = 0; m < meetingCount_; ++m) {
            close(meetings_[m]);
            fruitful |= unsigned{meetings_[m].found.rays != 0} << m;
        }
        for (const int m : SetBits(fruitful)) {
            BrickFindings& found = meetings_[m].found;
            found.hasVoxels = suitsLanes(bundle_, pool_.form[found.leaf]);
            bundle_.readBrick(bundle_.reader, found);
        }
        groupCount_ = 0;
        meetingCount_ = 0;
        taskCount_ = 0;
    }

private:
    static constexpr int meetingCapacity = 24;
    static constexpr int walkCapacity = 12;

    /// A shaft may meet this many bricks, and one more for each ray that has yet to find a cell.
    static constexpr int patience = 12;

    /// A shaft at a brick.
    struct Meeting {
        MirroredBrick brick;
        BrickFindings found;
        std::uint64_t rays;  ///< Those that had yet to find a cell.
        std::uint64_t inDoubt;
        Probes* probes;
        Ints* wayOn;
    };

    /// A vector's worth of the rays of a meeting.
    struct Task {
        Meeting* meeting;
        int offset;  ///< In the packet.

        [[nodiscard]] VOXWALK_INLINE unsigned lanesOf(std::uint64_t rays) const noexcept {
            return static_cast<unsigned>(rays >> offset & allLanes);
        }
        [[nodiscard]] VOXWALK_INLINE std::uint64_t raysOf(unsigned lanes) const noexcept {
            return std::uint64_t{lanes} << offset;
        }
    };

    VOXWALK_INLINE void arrange(Meeting& meeting, MirroredBrick brick, Probes& probes,
                                const LaneBricks& bricks) noexcept {
        const int lane = brick.lane;
        const auto wordOf = [lane](const Ints& lanes) { return static_cast<std::uint32_t>(laneOf(lanes, lane)); };
        const std::uint64_t rays = wordOf(probes.searching[0]) | std::uint64_t{wordOf(probes.searching[1])} << 32;
        meeting.brick = brick;
        meeting.found.first = brick.tag & (largestBundle - 1);
        meeting.found.rays = 0;
        meeting.found.leaf = wordOf(bricks.leaf);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            meeting.found.corner[i] = opaque(pool_.master.corner[i] + laneOf(bricks.corner[i], lane));
        }
        meeting.rays = rays;
        meeting.inDoubt = 0;
        meeting.probes = &probes;
        meeting.wayOn = &bricks.wayOn;

        int count = taskCount_;
        VOXWALK_UNROLL
        for (int first = 0; first < largestPacket; first += width) {
            const Task task{&meeting, first};
            tasks_[count] = task;
            count += int{task.lanesOf(rays) != 0};
        }
        taskCount_ = count;
    }

    /// Short loops let the processor work on several vectors at once, and none branches on any one of them.
    VOXWALK_NOINLINE void walk(const Task* tasks, int count) noexcept {
        BrickWalk walks[walkCapacity];
        unsigned walking = 0;
        for (int k = 0; k < count; ++k) {
            const Task task = tasks[k];
            Meeting& at = *task.meeting;
            lookahead_.advance<width / 2>();
            at.inDoubt |=
                task.raysOf(walks[k].begin(bundle_, at.brick, at.found.first + task.offset, task.lanesOf(at.rays)));
            walking |= unsigned{!walks[k].isOver()} << k;
        }
        unsigned fruitful = 0;
        while (walking != 0) {
            for (const int k : SetBits(walking)) {
                const Task task = tasks[k];
                const Arrivals arrivals = walks[k].step(task.meeting->brick);
                store(task.meeting->found.entry + task.offset, walks[k].entries());
                task.meeting->found.rays |= task.raysOf(arrivals.hit);
                task.meeting->inDoubt |= task.raysOf(arrivals.inDoubt);
                walking ^= unsigned{walks[k].isOver()} << k;
                fruitful |= unsigned{arrivals.hit != 0} << k;
            }
        }
        if (bundle_.hits == nullptr) return;
        for (const int k : SetBits(fruitful)) write(tasks[k], walks[k]);
    }

    VOXWALK_INLINE void write(const Task task, const BrickWalk& walk) const noexcept {
        const BrickFindings& found = task.meeting->found;
        HitRecord spare[width];
        HitRecord* const hits = bundle_.hits + found.first + task.offset;
        const unsigned lanes = task.lanesOf(found.rays);
        writeHits(walk.entriesAt(task.meeting->brick, found.corner),
                  voxelsOf(bundle_, pool_.link[found.leaf], pool_.form[found.leaf], walk.entries()),
                  [&](int lane) { return (hasBit(lanes, lane) ? hits : spare) + lane; });
    }

    VOXWALK_INLINE void close(Meeting& meeting) {
        Probes& probes = *meeting.probes;
        const int lane = meeting.brick.lane;
        const int brickCount = laneOf(probes.brickCount, lane) + 1;
        std::uint64_t searching = meeting.rays & ~(meeting.found.rays | meeting.inDoubt);
        // A shaft that has frayed costs more than its last rays would alone.
        if (brickCount > patience + countBits(searching)) [[unlikely]] {
            meeting.inDoubt |= searching;
            searching = 0;
        }
        if (meeting.inDoubt != 0) [[unlikely]] {
            sendAlone(meeting.found.first, meeting.inDoubt);
        }
        setLane(probes.brickCount, lane, brickCount);
        setLane(probes.searching[0], lane, static_cast<std::int32_t>(searching));
        setLane(probes.searching[1], lane, static_cast<std::int32_t>(searching >> 32));
        setLane(*meeting.wayOn, lane, laneOf(*meeting.wayOn, lane) & -std::int32_t{searching != 0});
    }

    VOXWALK_NOINLINE void sendAlone(int first, std::uint64_t rays) {
        for (; rays != 0; rays >>= width, first += width) {
            if (const auto lanes = static_cast<unsigned>(rays & allLanes); lanes != 0) alone_.send(first, lanes);
        }
    }

    MirroredBricks mirrored_[laneCount / width];
    Meeting meetings_[meetingCapacity];
    Task tasks_[meetingCapacity * largestPacket / width];
    int groupCount_ = 0;
    int meetingCount_ = 0;
    int taskCount_ = 0;
    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead& lookahead_;
    LoneRays& alone_;
};
