// Neighbouring rays: one shaft descends for each packet, and its rays are told apart only in the bricks that it meets.
//
// In each round of the wavefront, some shafts come to a brick. Each of those is a *job*, and each vector's worth of its
// rays that are still searching is a *task*. When all the groups have had their turn, the tasks walk their bricks side
// by side. Each ray then hits a cell, is in doubt, or passes through:
//
//     hit         its answer is written, and it leaves the packet
//     in doubt    it leaves the packet, and starts again in a lane of its own
//     passed      it goes on with the shaft, which ends when it has no rays left

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../incoherent_rays.inl"
#include "brick_walk.inl"
#endif

class Packets {
public:
    using Constants = ShaftConstants;
    static constexpr int laneCount = 64;
    static constexpr int queueLength = 48;

    Packets(const PoolView& pool, const Stream& stream, Lookahead& lookahead, IncoherentRays& incoherent) noexcept
        : pool_(pool), stream_(stream), lookahead_(lookahead), incoherent_(incoherent) {}

    static LaneChildren crossed(const Constants& constants, const Floats (&centre)[3], Floats edge) noexcept {
        return childrenCrossedByShafts(constants, centre, edge);
    }

    void meet(unsigned lanes, Constants& constants, const LaneBricks& bricks) {
        lookahead_.advance<width>();
        if (lanes == 0) return;
        if (jobCount_ + countBits(lanes) > jobCapacity) walkBricks();
        MirroredBricks& mirrored = mirrored_[groupCount_++];
        mirrorBricks(stream_, constants.bounds.tag, bricks, mirrored);
        for (const int lane : SetBits(lanes)) {
            startJob(jobs_[jobCount_++], {&mirrored, lane, laneOf(constants.bounds.tag, lane)}, constants, bricks);
        }
    }

    /// Walks the rays through the bricks met, and stops the shafts that have none left.
    VOXWALK_FLATTEN VOXWALK_NOINLINE void walkBricks() {
        for (int done = 0; done < taskCount_; done += walkCapacity) {
            walk(tasks_ + done, lesser(taskCount_ - done, walkCapacity));
        }
        unsigned withHits = 0;
        for (int m = 0; m < jobCount_; ++m) {
            finishJob(jobs_[m]);
            withHits |= unsigned{jobs_[m].found.rays != 0} << m;
        }
        for (const int m : SetBits(withHits)) {
            const BrickResults& found = jobs_[m].found;
            const bool isWritten = stream_.hits != nullptr && suitsLanes(stream_, pool_.form[found.leaf]);
            if (!isWritten) stream_.writer->write(found);
        }
        groupCount_ = 0;
        jobCount_ = 0;
        taskCount_ = 0;
    }

private:
    static constexpr int jobCapacity = 24;
    static constexpr int walkCapacity = 12;

    /// A shaft may meet this many bricks, and one more for each ray that has yet to find a cell.
    static constexpr int budget = 12;

    /// A shaft at a brick.
    struct BrickJob {
        MirroredBrick brick;
        BrickResults found;
        std::uint64_t rays;  ///< Those that had yet to find a cell.
        std::uint64_t inDoubt;
        Constants* constants;
        Ints* levelsLeft;
    };

    /// A vector's worth of the rays of a job.
    struct Task {
        BrickJob* job;
        int offset;  ///< In the packet.

        [[nodiscard]] unsigned lanesOf(std::uint64_t rays) const noexcept {
            return static_cast<unsigned>(rays >> offset & allLanes);
        }
        [[nodiscard]] std::uint64_t raysOf(unsigned lanes) const noexcept { return std::uint64_t{lanes} << offset; }
    };

    /// Copies what the walk needs out of the shaft's lane, and adds a task for each vector of rays that has any left.
    void startJob(BrickJob& job, MirroredBrick brick, Constants& constants, const LaneBricks& bricks) noexcept {
        const int lane = brick.lane;
        const auto wordOf = [lane](const Ints& lanes) { return static_cast<std::uint32_t>(laneOf(lanes, lane)); };
        const std::uint64_t rays = wordOf(constants.active[0]) | std::uint64_t{wordOf(constants.active[1])} << 32;
        job.brick = brick;
        job.found.first = brick.tag & (largestStream - 1);
        job.found.rays = 0;
        job.found.leaf = wordOf(bricks.leaf);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            job.found.corner[i] = optBarrier(pool_.root.corner[i] + laneOf(bricks.corner[i], lane));
        }
        job.rays = rays;
        job.inDoubt = 0;
        job.constants = &constants;
        job.levelsLeft = &bricks.levelsLeft;

        int count = taskCount_;
        VOXWALK_UNROLL
        for (int first = 0; first < largestPacket; first += width) {
            const Task task{&job, first};
            tasks_[count] = task;
            count += int{task.lanesOf(rays) != 0};
        }
        taskCount_ = count;
    }

    /// Steps the tasks in turn until all their rays have stopped, and writes the hits where the lanes can.
    /// Short loops let the processor work on several vectors at once, and none branches on any one of them.
    VOXWALK_FLATTEN VOXWALK_NOINLINE void walk(const Task* tasks, int count) noexcept {
        unsigned walking = 0;
        for (int k = 0; k < count; ++k) {
            const Task task = tasks[k];
            BrickJob& at = *task.job;
            lookahead_.advance<width / 2>();
            at.inDoubt |=
                task.raysOf(walks_[k].begin(stream_, at.brick, at.found.first + task.offset, task.lanesOf(at.rays)));
            walking |= unsigned{!walks_[k].isOver()} << k;
        }
        unsigned withHits = 0;
        while (walking != 0) {
            for (const int k : SetBits(walking)) {
                const Task task = tasks[k];
                const Arrivals arrivals = walks_[k].step(task.job->brick);
                store(task.job->found.entry + task.offset, walks_[k].entries());
                task.job->found.rays |= task.raysOf(arrivals.hit);
                task.job->inDoubt |= task.raysOf(arrivals.inDoubt);
                walking ^= unsigned{walks_[k].isOver()} << k;
                withHits |= unsigned{arrivals.hit != 0} << k;
            }
        }
        if (stream_.hits == nullptr) return;
        for (const int k : SetBits(withHits)) write(tasks[k], walks_[k]);
    }

    void write(const Task task, const BrickWalk& walk) const noexcept {
        const BrickResults& found = task.job->found;
        HitRecord spare[width];
        HitRecord* const hits = stream_.hits + found.first + task.offset;
        const unsigned lanes = task.lanesOf(found.rays);
        writeHits(walk.entriesAt(task.job->brick, found.corner),
                  voxelsOf(stream_, pool_.link[found.leaf], pool_.form[found.leaf], walk.entries()),
                  [&](int lane) { return (hasBit(lanes, lane) ? hits : spare) + lane; });
    }

    /// Takes the rays that are done out of the shaft's lane, and stops the shaft if none is left.
    void finishJob(BrickJob& job) {
        Constants& constants = *job.constants;
        const int lane = job.brick.lane;
        const int brickCount = laneOf(constants.brickCount, lane) + 1;
        std::uint64_t active = job.rays & ~(job.found.rays | job.inDoubt);
        // A shaft that keeps meeting bricks for a few last rays costs more than they would in lanes of their own.
        if (brickCount > budget + countBits(active)) [[unlikely]] {
            job.inDoubt |= active;
            active = 0;
        }
        if (job.inDoubt != 0) [[unlikely]] {
            sendIncoherent(job.found.first, job.inDoubt);
        }
        setLane(constants.brickCount, lane, brickCount);
        setLane(constants.active[0], lane, static_cast<std::int32_t>(active));
        setLane(constants.active[1], lane, static_cast<std::int32_t>(active >> 32));
        setLane(*job.levelsLeft, lane, laneOf(*job.levelsLeft, lane) & -std::int32_t{active != 0});
    }

    VOXWALK_FLATTEN VOXWALK_NOINLINE void sendIncoherent(int first, std::uint64_t rays) {
        for (; rays != 0; rays >>= width, first += width) {
            if (const auto lanes = static_cast<unsigned>(rays & allLanes); lanes != 0) incoherent_.send(first, lanes);
        }
    }

    MirroredBricks mirrored_[laneCount / width];
    BrickWalk walks_[walkCapacity];
    BrickJob jobs_[jobCapacity];
    Task tasks_[jobCapacity * largestPacket / width];
    int groupCount_ = 0;
    int jobCount_ = 0;
    int taskCount_ = 0;
    const PoolView& pool_;
    const Stream& stream_;
    Lookahead& lookahead_;
    IncoherentRays& incoherent_;
};
