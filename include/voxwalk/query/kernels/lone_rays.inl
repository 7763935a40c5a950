// Rays that travel alone, one in each lane of a wave.

class LoneRays {
public:
    VOXWALK_INLINE LoneRays(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead) noexcept
        : bundle_(bundle), travellers_{{pool, bundle}, lookahead}, wave_(pool, travellers_) {}

    /// Sends those `lanes` of the vector's worth of rays from `first` on.
    VOXWALK_NOINLINE void send(int first, unsigned lanes) {
        RayProbes probes;
        const Fitness fitness =
            first + width <= bundle_.count ? aim(bundle_, bundle_.rays + first, first, probes) : aimLast(first, probes);
        travellers_.candidates.giveUp(fitness.unfit & lanes, first);
        if ((fitness.live & lanes) != 0) wave_.add(fitness.live & lanes, probes);
    }

    VOXWALK_INLINE void sendAll(int first, int end) {
        for (; first < end; first += width) send(first, firstLanes(end - first));
    }

    VOXWALK_INLINE void finish() {
        wave_.finish();
        travellers_.candidates.report();
    }

private:
    /// Each stops at the first occupied unit cell that it may cross.
    struct Travellers {
        using Probes = RayProbes;
        static constexpr bool entersBricks = true;
        static constexpr int laneCount = 128;
        static constexpr int queueLength = 304;

        Candidates candidates;
        Lookahead& lookahead;

        VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
            return partsCrossedByRays(probes.lines, centre, edge);
        }

        VOXWALK_INLINE void arrive(unsigned lanes, const Probes& probes, const Ints (&cell)[3], Ints leaf) {
            lookahead.advance<width / 4>();
            candidates.add(lanes, probes.courses.tag, cell, leaf);
        }
    };

    VOXWALK_NOINLINE Fitness aimLast(int first, RayProbes& probes) const noexcept {
        Ray3f padded[width];
        for (int lane = 0; lane < width; ++lane) padded[lane] = bundle_.rays[lesser(first + lane, bundle_.count - 1)];
        return aim(bundle_, padded, first, probes);
    }

    const Bundle& bundle_;
    Travellers travellers_;
    Wave<Travellers> wave_;
};
