// Sends a bundle's rays down shafts where they are neighbours, and lets them travel alone where they are not.

class BundleTracer {
public:
    VOXWALK_INLINE BundleTracer(const PoolView& pool, const Bundle& bundle) noexcept
        : pool_(pool),
          bundle_(bundle),
          lookahead_(bundle),
          alone_(pool, bundle, lookahead_),
          packets_(pool, bundle, lookahead_, alone_),
          shaftWave_(pool, packets_) {}

    VOXWALK_INLINE void run() {
        int first = 0;
        // A round of the wave costs as much for one shaft as for a vector of them, which few rays do not repay.
        if (bundle_.count >= largestPacket) {
            while (first + runLength <= bundle_.count) first = sendRow(first);
        }
        bundle_.clear(bundle_.reader, first, bundle_.count);
        alone_.sendAll(first, bundle_.count);
        shaftWave_.finish();
        alone_.finish();
    }

private:
    /// Returns where the row ends.
    VOXWALK_INLINE int sendRow(int first) {
        const PacketRow row(bundle_, first);
        const int end = row.start(width);
        bundle_.clear(bundle_.reader, first, end);
        lookahead_.pass(end);
        AimedShafts shafts;
        if (row.tight() != 0) aimShafts(pool_, bundle_, row, shafts);
        if (shafts.live != 0) shaftWave_.add(shafts.live, shafts.probes);
        if (shafts.narrow == allLanes) return end;
        for (const int lane : SetBits(shafts.narrow)) {
            if (first < row.start(lane)) alone_.sendAll(first, row.start(lane));
            first = row.start(lane + 1);
        }
        alone_.sendAll(first, end);
        return end;
    }

    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead lookahead_;
    LoneRays alone_;
    Packets packets_;
    Wave<Packets> shaftWave_;
};

inline void traceBundle(const PoolView& pool, const Bundle& bundle) { BundleTracer(pool, bundle).run(); }
