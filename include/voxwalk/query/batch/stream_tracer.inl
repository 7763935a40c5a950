// Sends a stream's rays down shafts where they are neighbours, and lets them travel alone where they are not.

class StreamTracer {
public:
    VOXWALK_INLINE StreamTracer(const PoolView& pool, const Stream& stream) noexcept
        : pool_(pool),
          stream_(stream),
          lookahead_(stream),
          incoherent_(pool, stream, lookahead_),
          packets_(pool, stream, lookahead_, incoherent_),
          shaftWavefront_(pool, packets_) {}

    VOXWALK_INLINE void run() {
        int first = 0;
        // A round of the wavefront costs as much for one shaft as for a vector of them, which few rays do not repay.
        if (stream_.count >= largestPacket) {
            while (first + runLength <= stream_.count) first = sendRow(first);
        }
        stream_.clear(stream_.reader, first, stream_.count);
        incoherent_.sendAll(first, stream_.count);
        shaftWavefront_.finish();
        incoherent_.finish();
    }

private:
    /// Returns where the row ends.
    VOXWALK_INLINE int sendRow(int first) {
        const PacketRow row(stream_, first);
        const int end = row.start(width);
        stream_.clear(stream_.reader, first, end);
        lookahead_.pass(end);
        PrecomputedShafts shafts;
        if (row.tight() != 0) precomputeShafts(pool_, stream_, row, shafts);
        if (shafts.live != 0) shaftWavefront_.add(shafts.live, shafts.constants);
        if (shafts.narrow == allLanes) return end;
        for (const int lane : SetBits(shafts.narrow)) {
            if (first < row.start(lane)) incoherent_.sendAll(first, row.start(lane));
            first = row.start(lane + 1);
        }
        incoherent_.sendAll(first, end);
        return end;
    }

    const PoolView& pool_;
    const Stream& stream_;
    Lookahead lookahead_;
    IncoherentRays incoherent_;
    Packets packets_;
    Wavefront<Packets> shaftWavefront_;
};

inline void traceStream(const PoolView& pool, const Stream& stream) { StreamTracer(pool, stream).run(); }
