// Making the Probe of a plain line.

VOXWALK_INLINE PerAxis pointAt(PerAxis origin, PerAxis speed, double t) noexcept {
    return lower(origin + speed * t, onEachAxis(Probe::farthest));
}

/// An end that is given as a point is exact, so under `open` a plane there is left out.
template <Line3 L>
VOXWALK_INLINE void aimProbe(Probe& probe, const L& line, Rules rules) noexcept {
    PerAxis from = perAxis(originOf(line));
    PerAxis head = perAxis(headOf(line));
    PerAxis direction = RayLine<L> ? head : head - from;
    if (isAnyEqual(direction, onEachAxis(0))) [[unlikely]] {
        // On an axis at rest, the middle of the cell changes no cell and leaves no doubt. These speeds are too small to
        // leave it, spare a division by zero, and keep two such axes from tying.
        from = whereZero(direction, floors(from) + onEachAxis(0.5), from);
        head = whereZero(direction, from, head);
        direction = whereZero(direction, perAxis(Vec3d{0x1p-200, 0x1p-300, 0x1p-400}), direction);
    }
    const PerAxis speed = magnitudes(direction);
    const PerAxis origin = mirrored(from, direction);
    keep(probe.direction, direction);
    keep(probe.origin, origin);
    keep(probe.weight, secondOfPairs(speed) / (firstOfPairs(speed) + secondOfPairs(speed)));

    const PerAxis slack = onEachAxis(Probe::slack);
    const bool isClosed = rules.ends == Ends::closed;
    PerAxis start = origin;
    if (detail::magnitudeBits(tMinOf(line)) != 0 || isClosed) [[unlikely]] {
        start = higher(pointAt(origin, speed, tMinOf(line)), onEachAxis(-Probe::farthest)) - slack;
    }
    PerAxis end = onEachAxis(Probe::farthest);
    if constexpr (SegmentLine<L>) {
        end = mirrored(head, direction) + (isClosed ? slack : onEachAxis(0));
    } else if (exponentOf(line.tMax) < 100) {
        end = pointAt(origin, speed, line.tMax) + slack;
    }
    keep(probe.start, start);
    keep(probe.end, end);

    keep(probe.lean, onEachAxis(0));
    if (isAnyEqual(firstOfPairs(speed), secondOfPairs(speed)) && rules.ties == Ties::faceConnected) [[unlikely]] {
        keep(probe.lean,
             perAxis(Vec3d::from([&](int p) { return leanOfDiagonal(line, firstAxis(p), secondAxis(p)); })));
    }
}

/// Makes the probe start in `cell`, which is on its walk.
VOXWALK_INLINE void startIn(Probe& probe, const Vec3i& cell) noexcept {
    keep(probe.start, mirrored(perAxis(cell) + onEachAxis(0.5), perAxis(probe.direction)));
}

/// The offsets of a point, as in projection.hpp. Each is positive where the line reaches the point on the projection's
/// first axis later than on its second.
VOXWALK_INLINE PerAxis offsetsOfPoint(const Probe& probe, PerAxis point) noexcept {
    const PerAxis apart = point - perAxis(probe.origin);
    return (firstOfPairs(apart) + secondOfPairs(apart)) * perAxis(probe.weight) +
           (perAxis(probe.lean) - secondOfPairs(apart));
}
