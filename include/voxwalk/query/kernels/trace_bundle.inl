// Sends a bundle's rays down shafts where they are neighbours, and lets them travel alone where they are not.

class BundleTracer {
public:
    VOXWALK_INLINE BundleTracer(const PoolView& pool, const Bundle& bundle) noexcept
        : bundle_(bundle),
          candidates_(pool, bundle),
          lookahead_(bundle),
          scatteredRays_(candidates_, lookahead_),
          rayWave_(pool, scatteredRays_),
          packets_(bundle, candidates_, lookahead_, rayWave_),
          shaftWave_(pool, packets_) {}

    VOXWALK_INLINE void run() {
        int first = 0;
        while (first + packetSize <= bundle_.count) first = sendRow(first);
        bundle_.clear(bundle_.reader, first, bundle_.count);
        sendAlone(first, bundle_.count);
        shaftWave_.finish();
        rayWave_.finish();
        candidates_.report();
    }

private:
    /// Returns where the row ends.
    VOXWALK_INLINE int sendRow(int first) {
        const PacketRow row(bundle_, first);
        const int end = row.start(width);
        bundle_.clear(bundle_.reader, first, end);
        lookahead_.pass(end);
        AimedShafts shafts;
        if (row.tight() != 0) aimShafts(bundle_, row, shafts);
        if (shafts.live != 0) shaftWave_.add(shafts.live, shafts.probes);
        if (shafts.narrow == allLanes) return end;
        for (const int lane : SetBits(shafts.narrow)) {
            if (first < row.start(lane)) sendAlone(first, row.start(lane));
            first = row.start(lane + 1);
        }
        sendAlone(first, end);
        return end;
    }

    VOXWALK_NOINLINE void sendAlone(int first, int end) {
        for (; first < end; first += width) {
            RayProbes probes;
            const Fitness fitness = first + width <= bundle_.count ? aim(bundle_, bundle_.rays + first, first, probes)
                                                                   : aimLast(first, probes);
            const unsigned lanes = firstLanes(end - first);
            candidates_.giveUp(fitness.unfit & lanes, first);
            if ((fitness.live & lanes) != 0) rayWave_.add(fitness.live & lanes, probes);
        }
    }

    VOXWALK_NOINLINE Fitness aimLast(int first, RayProbes& probes) const noexcept {
        Ray3f padded[width];
        for (int lane = 0; lane < width; ++lane) padded[lane] = bundle_.rays[lesser(first + lane, bundle_.count - 1)];
        return aim(bundle_, padded, first, probes);
    }

    const Bundle& bundle_;
    Candidates candidates_;
    Lookahead lookahead_;
    ScatteredRays scatteredRays_;
    Wave<ScatteredRays> rayWave_;
    Packets packets_;
    Wave<Packets> shaftWave_;
};

inline void traceBundle(const PoolView& pool, const Bundle& bundle) { BundleTracer(pool, bundle).run(); }
