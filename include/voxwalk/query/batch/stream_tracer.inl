// Sends a stream's rays down the tree: together where they are neighbours, and each in its own lane where they are not.
//
// The stream is cut into packets, a *row* of one packet for each lane at a time. A packet that is narrow enough gets a
// shaft, which joins the wavefront of shafts. The rays of any other packet join the wavefront of single rays, and so
// does a ray that its packet later leaves in doubt. A wavefront runs whenever its queue is full, and at the end.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "packet/packets.inl"
#endif

class StreamTracer {
public:
    StreamTracer(const PoolView& pool, const Stream& stream, Lookahead& lookahead) noexcept
        : pool_(pool),
          stream_(stream),
          lookahead_(lookahead),
          incoherent_(pool, stream, lookahead_),
          packets_(pool, stream, lookahead_, incoherent_),
          shaftWavefront_(pool, *stream.root, packets_) {}

    void run() {
        int first = 0;
        // A round of the wavefront costs as much for one shaft as for a vector of them, which few rays do not repay.
        if (stream_.count >= largestPacket) {
            while (first + runLength <= stream_.count) first = sendRow(first);
        }
        stream_.writer->clear(first, stream_.count);
        incoherent_.sendAll(first, stream_.count);
        shaftWavefront_.finish();
        incoherent_.finish();
    }

private:
    /// Returns where the row ends.
    int sendRow(int first) {
        const PacketRow row(stream_, first);
        const int end = row.start(width);
        stream_.writer->clear(first, end);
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
    Lookahead& lookahead_;
    IncoherentRays incoherent_;
    Packets packets_;
    Wavefront<Packets> shaftWavefront_;
};

/// `pool` has the place of the local root as its own.
VOXWALK_FLATTEN VOXWALK_NOINLINE inline void traceStream(const PoolView& pool, const Stream& stream,
                                                         Lookahead& lookahead) noexcept {
    static_assert(sizeof(StreamTracer) <= streamRoom && std::is_trivially_destructible_v<StreamTracer>);
    (::new (stream.room) StreamTracer(pool, stream, lookahead))->run();
}
