// Rays that have no neighbours to share a descent with: one in each lane of a wavefront.
//
// Each goes down the tree until it comes to a brick with an occupied cell that it may cross. It then gives up its lane,
// and the brick waits among the Candidates to be classified.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../support/uninitialised.hpp"
#include "candidates.inl"
#include "lookahead.hpp"
#endif

class IncoherentRays {
public:
    IncoherentRays(const PoolView& pool, const Stream& stream, Lookahead& lookahead) noexcept
        : stream_(stream), tracer_{{pool, stream}, lookahead}, wavefront_(pool, *stream.root, tracer_) {}

    /// Sends those `lanes` of the vector's worth of rays from `first` on.
    VOXWALK_FLATTEN VOXWALK_NOINLINE void send(int first, unsigned lanes) {
        LaneRayConstants constants;
        const LaneStatus status = first + width <= stream_.count
                                      ? precompute(stream_, stream_.rays + first, first, constants)
                                      : precomputeLast(first, constants);
        for (const int lane : SetBits(status.outOfRange & lanes)) stream_.writer->leaveInDoubt(first + lane);
        if ((status.live & lanes) != 0) wavefront_.add(status.live & lanes, constants);
    }

    void sendAll(int first, int end) {
        for (; first < end; first += width) send(first, firstLanes(end - first));
    }

    void finish() {
        wavefront_.finish();
        tracer_.candidates.report();
    }

private:
    /// Each stops at the first brick that it meets.
    struct Tracer {
        using Constants = LaneRayConstants;
        static constexpr int laneCount = 64;
        static constexpr int queueLength = 208;

        Candidates candidates;
        Lookahead& lookahead;

        static LaneChildren crossed(const Constants& constants, const Floats (&centre)[3], Floats edge) noexcept {
            return childrenCrossedByRays(constants.lines, centre, edge);
        }

        void meet(unsigned lanes, const Constants& constants, const LaneBricks& bricks) {
            lookahead.advance<width / 4>();
            candidates.add(lanes, constants.bounds.tag, bricks);
            bricks.levelsLeft = selectLanes(lanes, Ints{}, bricks.levelsLeft);
        }

        static void walkBricks() noexcept {}
    };

    VOXWALK_FLATTEN VOXWALK_NOINLINE LaneStatus precomputeLast(int first, LaneRayConstants& constants) const noexcept {
        Uninitialised<Ray3f, width> padded;
        for (int lane = 0; lane < width; ++lane) {
            padded.values[lane] = stream_.rays[lesser(first + lane, stream_.count - 1)];
        }
        return precompute(stream_, padded.values, first, constants);
    }

    const Stream& stream_;
    Tracer tracer_;
    Wavefront<Tracer> wavefront_;
};
