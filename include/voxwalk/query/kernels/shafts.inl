// The space that a packet of neighbouring rays sweeps: a line down its middle, with a radius that grows along it.

/// What the descent needs of the shaft in each lane.
///
/// In each projection, every ray's offset from the middle line is within `radius + growth * progress`, where progress
/// is the sum of a point's coordinates, each with the sign of the direction.
struct ShaftProbes {
    /// A part is a sixteenth of the range of a 16-bit offset, which leaves room for a wide window.
    static constexpr float scale = 4096;

    /// A shaft's number is that of its first ray. From here on, its tag says whether it is at rest on x, y and z.
    static constexpr int restShift = 16;

    static constexpr std::int32_t hasStandIns = 1 << 19;

    /// Any ray between a shaft's extremes is fit, unless its origin is tiny. This marks the shafts that may have such a
    /// ray, or whose last vector of rays runs on into another packet.
    static constexpr std::int32_t needsScreening = 1 << 20;

    LaneLines lines;
    Floats radius[projectionCount];
    Floats growth[projectionCount];
    LaneCourses courses;
    Ints searching[2];  ///< The rays that have yet to find a cell: the first 32, and the rest.
    Ints brickCount;    ///< How many it has met.
};

/// The parts are within three of part 0, so cutting a window at four loses none, and nothing wraps into it.
VOXWALK_INLINE Ints withinFourParts(Floats offset) noexcept {
    constexpr float most = 4 * ShaftProbes::scale - 1;
    return roundToInts(lower(higher(offset, splat<Floats>(-most)), splat<Floats>(most)));
}

VOXWALK_INLINE LaneParts partsCrossedByShafts(const ShaftProbes& probes, const Floats (&centre)[3],
                                              Floats edge) noexcept {
    // The progress at the cell's far corner, which is two parts past its centre on each axis.
    Floats progress = 6 * edge;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) progress += negatedWhere(runsBackward(probes.courses.tag, i), centre[i] + 1.5F * edge);

    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        // Six weights are rounded to the nearest, and so is each end: 4 units cover those.
        const Floats offset = probes.lines.offsetAt(centre, p) * inverseOfPower(edge);
        const Floats half =
            (probes.radius[p] + probes.growth[p] * progress) * inverseOfPower(edge) + (ShaftProbes::scale / 2 + 4);
        windows.start[p] = withinFourParts(offset + half) + INT16_MIN;
        windows.end[p] = Shorts(inBothHalves(windows.start[p] + withinFourParts(half - offset) + 1));
    }
    return partsInWindows(probes.lines, windows);
}

/// So many of the 32 bits, or none, or all.
VOXWALK_INLINE Ints lowBits(Ints count) noexcept {
    return Ints((splat<Words>(1U) << Words(higher(count, Ints{}) & 31)) - 1) | (count >= 32);
}

/// LaneCourses::onLattice for the packets whose least ray is on the lattice, as the others then often are.
VOXWALK_INLINE Ints latticeHint(const Bundle& bundle, const RayFields& given, const LaneRays& least) noexcept {
    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (bundle.ties != Ties::faceConnected || laneBits(hasLatticeOrigin) == 0) return Ints{};
    return hasLatticeOrigin & (Lattice::stepOf(least) > 0) & LaneCourses::onLattice;
}

struct AimedShafts {
    ShaftProbes probes;
    unsigned narrow = 0;  ///< The packets that have a shaft. The rays of the others must travel alone.
    unsigned live = 0;    ///< Those whose shaft may reach the master cell.
};

VOXWALK_NOINLINE inline void aimShafts(const PoolView& pool, const Bundle& bundle, const PacketRow& row,
                                       AimedShafts& aimed) noexcept {
    // The least travel for each cell by which a ray parts from the middle line. A wider shaft loses to rays alone.
    constexpr float spread = 32;

    // Each ray's numbers lie between those of these two rays, and so do its first and last cells.
    RayFields least = row.least();
    RayFields greatest = row.greatest();
    const unsigned unfit = dropExtremes(bundle, least) | dropExtremes(bundle, greatest);
    least.tMax = greatest.tMax;
    const LaneRays low = inMasterFrame(bundle, least);
    const LaneRays high = inMasterFrame(bundle, greatest);
    const LaneReach lowReach = reachOf(low, bundle.bounds);
    LaneReach reach = reachOf(high, bundle.bounds);

    // With u = 2^-24 and F the farthest origin, the origins are off by 3u F, their middle and extent by 2u F more, and
    // an offset by 5u F and 5u of the point, as for rays. The point is within the master cell's edge E, and a distance
    // within F + E. Directions are off by 4u of the fastest. We take 32u (F + E) for all of them.
    const auto edge = static_cast<float>(4 * partEdge(pool.master.level));
    const Floats slack = (higher(low.farthest, high.farthest) + edge) * 0x1p-19F;
    Floats origin[3];
    Floats direction[3];
    Floats extent[3];
    Floats parting[3];
    Floats rearProgress{};
    Floats leastSpeed{};
    Ints tag = row.starts() | (signMasks(Ints(least.tMin)) & ShaftProbes::hasStandIns);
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
        if (bundle.ties == Ties::supercover) isUnsuited |= isAtRest & (low.firstCell[i] - high.firstCell[i]);
        tag |= (isAtRest & 1) << (ShaftProbes::restShift + i);
        needsScreening |= (least.origin[i] <= 0) & (greatest.origin[i] >= 0) & (least.origin[i] < greatest.origin[i]);
    }
    const Ints isNarrow = higher(higher(parting[0], parting[1]), parting[2]) * spread < leastSpeed;
    aimed.narrow = row.tight() & ~unfit & laneBits(isNarrow & ~isUnsuited);
    aimed.live = aimed.narrow & ~reach.emptyLanes();

    // At time t a ray is within extent + t parting of the middle line on each axis, and its progress is at least
    // rearProgress + t leastSpeed.
    ShaftProbes& probes = aimed.probes;
    probes.lines = linesAlong(origin, direction, splat<Floats>(ShaftProbes::scale));
    tag |= (needsScreening & ShaftProbes::needsScreening) | latticeHint(bundle, least, low);
    probes.courses = coursesOf(reach, tagOf(low, tag));
    probes.searching[0] = lowBits(row.sizes());
    probes.searching[1] = lowBits(row.sizes() - 32);
    probes.brickCount = Ints{};
    const Floats timePerProgress = 1 / (isNarrow ? leastSpeed : splat<Floats>(0x1p100F));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Floats a = magnitudes(probes.lines.weightA[p]);
        const Floats b = magnitudes(probes.lines.weightB[p]);
        probes.growth[p] = (parting[firstAxis(p)] * a + parting[secondAxis(p)] * b) * timePerProgress;
        probes.radius[p] = extent[firstAxis(p)] * a + extent[secondAxis(p)] * b - probes.growth[p] * rearProgress;
    }
}
