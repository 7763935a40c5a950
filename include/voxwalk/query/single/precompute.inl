// Working out a ray's constants, once, before it descends.
//
// The ray is mirrored to run forward. Each of the three views gets a weight, which is the ray's slope there, and the
// ray's two ends become points. All of it is in doubles, the three axes side by side.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../simd/avx2_per_axis.inl"
#include "descent.hpp"
#endif

inline PerAxis pointAt(PerAxis origin, PerAxis speed, double t) noexcept {
    return lower(origin + speed * t, onEachAxis(RayConstants::farthest));
}

/// An end that is given as a point is exact, so under `open` a plane there is left out.
template <Line3 L>
void precompute(RayConstants& ray, const L& line, Rules rules) noexcept {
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
    keep(ray.direction, direction);
    keep(ray.origin, origin);
    keep(ray.weight, secondOfPairs(speed) / (firstOfPairs(speed) + secondOfPairs(speed)));

    const PerAxis slack = onEachAxis(RayConstants::slack);
    const bool isClosed = rules.ends == Ends::closed;
    PerAxis start = origin;
    if (detail::magnitudeBits(tMinOf(line)) != 0 || isClosed) [[unlikely]] {
        start = higher(pointAt(origin, speed, tMinOf(line)), onEachAxis(-RayConstants::farthest)) - slack;
    }
    PerAxis end = onEachAxis(RayConstants::farthest);
    if constexpr (SegmentLine<L>) {
        end = mirrored(head, direction) + (isClosed ? slack : onEachAxis(0));
    } else if (exponentOf(line.tMax) < 100) {
        end = pointAt(origin, speed, line.tMax) + slack;
    }
    keep(ray.start, start);
    keep(ray.end, end);

    keep(ray.tieBias, onEachAxis(0));
    if (isAnyEqual(firstOfPairs(speed), secondOfPairs(speed)) && rules.ties == Ties::faceConnected) [[unlikely]] {
        keep(ray.tieBias,
             perAxis(Vec3d::from([&](int p) { return tieBiasOfDiagonal(line, firstAxis(p), secondAxis(p)); })));
    }
}

/// Makes the ray start in `cell`, which is on its walk.
VOXWALK_ALWAYS_INLINE void startIn(RayConstants& ray, const Vec3i& cell) noexcept {
    keep(ray.start, mirrored(perAxis(cell) + onEachAxis(0.5), perAxis(ray.direction)));
}

/// The offsets of a point, as in projection.hpp. Each is positive where the line reaches the point on the projection's
/// first axis later than on its second.
inline PerAxis offsetsOfPoint(const RayConstants& ray, PerAxis point) noexcept {
    const PerAxis apart = point - perAxis(ray.origin);
    return (firstOfPairs(apart) + secondOfPairs(apart)) * perAxis(ray.weight) +
           (perAxis(ray.tieBias) - secondOfPairs(apart));
}
