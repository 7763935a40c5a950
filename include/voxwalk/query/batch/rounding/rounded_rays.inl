// Rounding any line to a ray that the kernels can trace: in floats, from t = 0, and measured from the root's corner.
//
// Segments, doubles, rays with a tMin and volumes far from zero all go this way. The rounded ray only steers the
// descent: the kernels' error bounds allow for two more roundings in each of its numbers, and a hit's time comes from
// the line itself. Two things must survive rounding exactly, as they decide the first cell: the floor of the origin,
// and whether it lies on a plane. A ray that equals its line is marked with a tMin of +0, so that its ties can be
// settled in the lanes. Any other gets -0.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../lattice.inl"
#include "given_lines.inl"
#endif

/// How far `coordinate` is past the plane that lies `plane` from the corner. Its sign is exact.
inline Floats pastPlane(const LaneDoubles& coordinate, const LaneDoubles& corner, Floats plane) noexcept {
    return narrowed(coordinate - (inDoubles(plane) + corner));
}

/// `origin - corner` as a float with the same floor, which is whole only if `origin` is.
inline Floats roundedOrigin(const LaneDoubles& origin, const LaneDoubles& corner) noexcept {
    const Floats rounded = optBarrier(narrowed(origin - corner));
    const Ints isWhole = rounded == floors(rounded);
    if (laneBits(isWhole) == 0) return rounded;
    // Where rounding has put it on a plane, one ulp takes it off again.
    const Floats past = pastPlane(origin, corner, rounded);
    const Ints ulp = signMasks(Ints(past) ^ Ints(rounded)) | 1;
    return Floats(Ints(rounded) + (isWhole & (magnitudeBits(past) != 0) & ulp));
}

/// Moves `origin` on by `travel`, and returns a mask of the lanes where that may have rounded too much.
inline Ints moveToStart(LaneDoubles& origin, const LaneDoubles& travel, const LaneDoubles& corner) noexcept {
    // The start has two roundings of 2^-53. It must be clear of the planes by more, and below 2^-26 in all.
    const Floats error = 0x1p-52F * (magnitudes(narrowed(origin)) + magnitudes(narrowed(travel))) + 0x1p-100F;
    origin = origin + travel;
    const Floats nearestPlane = floors(narrowed(origin - corner) + 0.5F);
    return (error > 0x1p-26F) | (magnitudes(pastPlane(origin, corner, nearestPlane)) <= 2 * error);
}

/// Zero where they are equal. No difference here is too small for a float.
inline Ints differing(const LaneDoubles& a, const LaneDoubles& b) noexcept { return magnitudeBits(narrowed(a - b)); }

/// A mask of the rays that have exactly the origins and directions of their lines, if the origins are on the lattice.
/// Both terms of each sum are then multiples of the ulp of what it is compared with, so no other sum rounds to that.
template <Line3 L>
Ints areExact(const RayFields& rays, const GivenLines<L>& lines, const Vec3i& corner) noexcept {
    Ints errors{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles from = lines.origin(i);
        const LaneDoubles direction = inDoubles(rays.direction[i]);
        errors |= differing(inDoubles(rays.origin[i]) + inEveryLane(corner[i]), from) |
                  differing(RayLine<L> ? direction : direction + from, lines.head(i));
    }
    return errors == 0;
}

/// Where a line cannot be rounded, its ray gets no direction, and the kernels leave it in doubt.
template <Line3 L>
RayFields roundedRaysFor(GivenLines<L> lines, const Vec3i& rootCorner) noexcept {
    lines.dropExtremes();
    const Ints startsLate = lines.startsLate();
    RayFields rays;
    Ints hasNone{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles corner = inEveryLane(rootCorner[i]);
        LaneDoubles origin = lines.origin(i);
        const LaneDoubles direction = RayLine<L> ? lines.head(i) : lines.head(i) - origin;
        rays.direction[i] = narrowed(direction);
        if (RayLine<L> && laneBits(startsLate) != 0) {
            const Ints moves = startsLate & (magnitudeBits(rays.direction[i]) != 0);
            hasNone |= moves & moveToStart(origin, lines.start() * direction, corner);
        }
        rays.origin[i] = roundedOrigin(origin, corner);
    }
    VOXWALK_UNROLL
    for (Floats& direction : rays.direction) direction = Floats(Ints(direction) & ~hasNone);
    rays.tMax = narrowed(lines.end() - lines.start());

    // Exactness is of use only on the lattice.
    rays.tMin = Floats(startsLate & INT32_MIN);
    Ints isExact = Lattice::holdsOrigins(rays);
    if (laneBits(isExact) != 0) isExact &= areExact(rays, lines, rootCorner);
    rays.tMin = Floats(~isExact & INT32_MIN);
    return rays;
}

/// There are at least `width` lines.
template <Line3 L>
VOXWALK_FLATTEN void roundToRays(const L* lines, int count, Vec3i rootCorner, Ray3f* rays) noexcept {
    for (int done = 0; done < count; done += width) {
        const int first = lesser(done, count - width);
        const auto* const later = reinterpret_cast<const char*>(lines + lesser(first + 64, count - width));
        VOXWALK_UNROLL
        for (std::size_t byte = 0; byte < width * sizeof(L); byte += 64) prefetch(later + byte);
        storeFields(roundedRaysFor(GivenLines<L>(lines + first), rootCorner), rays + first);
    }
}
