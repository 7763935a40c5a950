// Neighbouring rays: one shaft descends for each packet of them, and only the bricks that it meets are walked ray by
// ray.

class Packets {
public:
    using Probes = ShaftProbes;
    static constexpr int laneCount = 32;
    static constexpr int queueLength = 48;

    VOXWALK_INLINE Packets(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead, LoneRays& alone) noexcept
        : pool_(pool), bundle_(bundle), lookahead_(lookahead), alone_(alone) {}

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        return partsCrossedByShafts(probes, centre, edge);
    }

    VOXWALK_INLINE void meet(unsigned lanes, Probes& probes, const LaneBricks& bricks) {
        lookahead_.advance<width>();
        for (const int lane : SetBits(lanes)) {
            if (meetingCount_ == meetingCapacity) endMeetings();
            arrange(meetings_[meetingCount_++], probes, bricks, lane);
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
        for (const int m : SetBits(fruitful)) bundle_.readBrick(bundle_.reader, meetings_[m].found);
        meetingCount_ = 0;
        taskCount_ = 0;
    }

private:
    static constexpr int meetingCapacity = 16;
    static constexpr int walkCapacity = 16;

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
        int lane;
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

    VOXWALK_INLINE static std::uint64_t joined(const Ints& low, const Ints& high, int lane) noexcept {
        const auto half = [lane](const Ints& lanes) { return static_cast<std::uint32_t>(laneOf(lanes, lane)); };
        return half(low) | std::uint64_t{half(high)} << 32;
    }

    VOXWALK_INLINE void arrange(Meeting& meeting, Probes& probes, const LaneBricks& bricks, int lane) noexcept {
        const std::int32_t tag = laneOf(probes.courses.tag, lane);
        const Vec3i offset{laneOf(bricks.corner[0], lane), laneOf(bricks.corner[1], lane),
                           laneOf(bricks.corner[2], lane)};
        const std::uint64_t rays = joined(probes.searching[0], probes.searching[1], lane);
        meeting.brick.face(bundle_, tag, offset, joined(bricks.parts.low, bricks.parts.high, lane));
        meeting.found.first = tag & (largestBundle - 1);
        meeting.found.rays = 0;
        meeting.found.leaf = static_cast<std::uint32_t>(laneOf(bricks.leaf, lane));
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) meeting.found.corner[i] = opaque(pool_.master.corner[i] + offset[i]);
        meeting.rays = rays;
        meeting.inDoubt = 0;
        meeting.probes = &probes;
        meeting.wayOn = &bricks.wayOn;
        meeting.lane = lane;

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
        for (int k = 0; k < count; ++k) {
            const Task task = tasks[k];
            Meeting& at = *task.meeting;
            at.inDoubt |=
                task.raysOf(walks[k].begin(bundle_, at.brick, at.found.first + task.offset, task.lanesOf(at.rays)));
        }
        unsigned walking = 0;
        for (int k = 0; k < count; ++k) {
            const Task task = tasks[k];
            lookahead_.advance<width / 2>();
            task.meeting->inDoubt |= task.raysOf(walks[k].approach(task.meeting->brick));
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
        writeHits(walk.entriesAt(task.meeting->brick, found.corner), pool_.link[found.leaf],
                  [&](int lane) { return (hasBit(lanes, lane) ? hits : spare) + lane; });
    }

    VOXWALK_INLINE void close(Meeting& meeting) {
        Probes& probes = *meeting.probes;
        const int lane = meeting.lane;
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

    Meeting meetings_[meetingCapacity];
    Task tasks_[meetingCapacity * largestPacket / width];
    int meetingCount_ = 0;
    int taskCount_ = 0;
    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead& lookahead_;
    LoneRays& alone_;
};
