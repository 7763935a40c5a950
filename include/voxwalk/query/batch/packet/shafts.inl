// The space that a packet of neighbouring rays sweeps: a line down its middle, with a radius that grows along it.
//
// A shaft descends the tree as one ray does, but with its window of offsets widened by the radius. So it comes to every
// brick that any of its rays may cross, and one descent serves up to 64 of them.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../lane_children.inl"
#include "packet_cutter.inl"
#endif

/// What the descent needs of the shaft in each lane.
///
/// In each projection, every ray's offset from the middle line is within `radius + growth * progress`, where progress
/// is the sum of a point's coordinates, each with the sign of the direction.
struct ShaftConstants {
    /// A child is a sixteenth of the range of a 16-bit offset, which leaves room for a wide window.
    static constexpr float scale = 4096;

    /// A shaft's number is that of its first ray. From here on, its tag says whether it is at rest on x, y and z.
    static constexpr int restShift = 16;

    static constexpr std::int32_t isRounded = 1 << 19;

    /// Any ray between a shaft's extremes is in the lanes' range, unless its origin is tiny. This marks the shafts that
    /// may have such a ray, or whose last vector of rays runs on into another packet.
    static constexpr std::int32_t needsScreening = 1 << 20;

    LaneLines lines;
    Floats radius[projectionCount];
    Floats growth[projectionCount];
    LaneBounds bounds;
    Ints active[2];   ///< The rays that have yet to find a cell: the first 32, and the rest.
    Ints brickCount;  ///< How many it has met.
};

/// The children are within three of child 0, so cutting a window at four loses none, and nothing wraps into it.
inline Ints withinFourChildren(Floats offset) noexcept {
    constexpr float most = 4 * ShaftConstants::scale - 1;
    return roundToInts(lower(higher(offset, splat<Floats>(-most)), splat<Floats>(most)));
}

VOXWALK_ALWAYS_INLINE LaneChildren childrenCrossedByShafts(const ShaftConstants& constants, const Floats (&centre)[3],
                                                           Floats edge) noexcept {
    // The progress at the node's far corner, which is two children past its centre on each axis.
    Floats progress = 6 * edge;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i)
        progress += negatedWhere(runsBackward(constants.bounds.tag, i), centre[i] + 1.5F * edge);

    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        // Six weights are rounded to the nearest, and so is each end: 4 units cover those.
        const Floats offset = constants.lines.offsetAt(centre, p) * inverseOfPower(edge);
        const Floats half = (constants.radius[p] + constants.growth[p] * progress) * inverseOfPower(edge) +
                            (ShaftConstants::scale / 2 + 4);
        windows.start[p] = withinFourChildren(offset + half) + INT16_MIN;
        windows.end[p] = Shorts(inBothHalves(windows.start[p] + withinFourChildren(half - offset) + 1));
    }
    return childrenInWindows(constants.lines, windows);
}

/// So many of the 32 bits, or none, or all.
inline Ints lowBits(Ints count) noexcept {
    return Ints((splat<Words>(1U) << Words(higher(count, Ints{}) & 31)) - 1) | (count >= 32);
}

/// LaneBounds::onLattice for the packets whose least ray is on the lattice, as the others then often are.
inline Ints latticeHint(const Stream& stream, const RayFields& given, const LaneRays& least) noexcept {
    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (stream.ties != Ties::faceConnected || laneBits(hasLatticeOrigin) == 0) return Ints{};
    return hasLatticeOrigin & (Lattice::stepOf(least) > 0) & LaneBounds::onLattice;
}

struct PrecomputedShafts {
    ShaftConstants constants;
    unsigned narrow = 0;  ///< The packets that have a shaft. The rays of the others each need a lane.
    unsigned live = 0;    ///< Those whose shaft may reach the root.
};

VOXWALK_FLATTEN VOXWALK_NOINLINE inline void precomputeShafts(const PoolView& pool, const Stream& stream,
                                                              const PacketRow& row,
                                                              PrecomputedShafts& result) noexcept {
    // How far a ray must travel for each cell that it strays from the middle line. A wider shaft loses to single rays.
    constexpr float spread = 32;

    // Each ray's numbers lie between those of these two rays, and so do its first and last cells.
    RayFields least = row.least();
    RayFields greatest = row.greatest();
    const unsigned outOfRange = dropExtremes(stream, least) | dropExtremes(stream, greatest);
    least.tMax = greatest.tMax;
    const LaneRays low = inRootFrame(stream, least);
    const LaneRays high = inRootFrame(stream, greatest);
    const LaneExtent lowReach = extentOf(low, stream.bounds);
    LaneExtent reach = extentOf(high, stream.bounds);

    // With u = 2^-24 and F the farthest origin, the origins are off by 3u F, their middle and extent by 2u F more, and
    // an offset by 5u F and 5u of the point, as for rays. The point is within the root's edge E, and a distance
    // within F + E. Directions are off by 4u of the fastest. We take 32u (F + E) for all of them.
    const auto edge = static_cast<float>(4 * childEdge(pool.root.level));
    const Floats slack = (higher(low.farthest, high.farthest) + edge) * 0x1p-19F;
    Floats origin[3];
    Floats direction[3];
    Floats extent[3];
    Floats parting[3];
    Floats rearProgress{};
    Floats leastSpeed{};
    Ints tag = row.starts() | (signMasks(Ints(least.tMin)) & ShaftConstants::isRounded);
    Ints needsScreening = (row.sizes() & (width - 1)) != 0;
    Ints isUnsuited = low.coversBothSides | high.coversBothSides;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        origin[i] = 0.5F * (low.origin[i] + high.origin[i]);
        extent[i] = 0.5F * (high.origin[i] - low.origin[i]) + slack;
        direction[i] = 0.5F * (low.direction[i] + high.direction[i]);
        parting[i] = 0.5F * (high.direction[i] - low.direction[i]);
        rearProgress += negatedWhere(low.isBackward[i], origin[i]) - extent[i];
        leastSpeed += lower(magnitudes(low.direction[i]), magnitudes(high.direction[i]));
        reach.low[i] = lower(reach.low[i], lowReach.low[i]);
        reach.high[i] = higher(reach.high[i], lowReach.high[i]);
        // An axis at rest has its own rules, so either all the rays move on it or none does.
        const Ints isAtRest = signMasks(magnitudeBits(low.direction[i]) - 1);
        isUnsuited |= isAtRest ^ (magnitudeBits(high.direction[i]) - 1);
        // A ray between the two may lie in a plane.
        if (stream.ties == Ties::supercover) isUnsuited |= isAtRest & (low.firstCell[i] - high.firstCell[i]);
        tag |= (isAtRest & 1) << (ShaftConstants::restShift + i);
        needsScreening |= (least.origin[i] <= 0) & (greatest.origin[i] >= 0) & (least.origin[i] < greatest.origin[i]);
    }
    const Ints isNarrow = higher(higher(parting[0], parting[1]), parting[2]) * spread < leastSpeed;
    result.narrow = row.tight() & ~outOfRange & laneBits(isNarrow & ~isUnsuited);
    result.live = result.narrow & ~reach.emptyLanes();

    // At time t a ray is within extent + t parting of the middle line on each axis, and its progress is at least
    // rearProgress + t leastSpeed.
    ShaftConstants& constants = result.constants;
    constants.lines = linesAlong(origin, direction, splat<Floats>(ShaftConstants::scale));
    tag |= (needsScreening & ShaftConstants::needsScreening) | latticeHint(stream, least, low);
    constants.bounds = boundsOf(reach, tagOf(low, tag));
    constants.active[0] = lowBits(row.sizes());
    constants.active[1] = lowBits(row.sizes() - 32);
    constants.brickCount = Ints{};
    const Floats timePerProgress = 1 / (isNarrow ? leastSpeed : splat<Floats>(0x1p100F));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Floats a = magnitudes(constants.lines.weightA[p]);
        const Floats b = magnitudes(constants.lines.weightB[p]);
        constants.growth[p] = (parting[firstAxis(p)] * a + parting[secondAxis(p)] * b) * timePerProgress;
        constants.radius[p] = extent[firstAxis(p)] * a + extent[secondAxis(p)] * b - constants.growth[p] * rearProgress;
    }
}
