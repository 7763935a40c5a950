// Rounding any line to a ray that the kernels can trace: in floats, from t = 0, and measured from the root's corner.
//
// Segments, doubles, rays with a tMin and volumes far from zero all go this way. The rounded ray only steers the
// descent: the kernels' error bounds allow for two more roundings in each of its numbers, and a hit's time comes from
// the line itself. Two things must survive rounding exactly, as they decide the first cell: the floor of the origin,
// and whether it lies on a plane. A ray that equals its line is marked with a tMin of +0, so that its ties can be
// settled in the lanes. Any other gets -0. A line that starts far from the root is moved up to it first.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../lattice.inl"
#include "../obstacles.inl"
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

/// Moves `origin` on by `travel`, and makes it relative to the corner. Returns a mask of the lanes where that may have
/// rounded by more than `allowed`, or across a plane.
inline Ints moveOn(LaneDoubles& origin, const LaneDoubles& travel, const LaneDoubles& corner, Floats allowed) noexcept {
    // Each term has up to three roundings of 2^-53: its difference, a product, and the sum. We take four.
    origin = origin - corner;
    const Floats error = 0x1p-51F * (magnitudes(narrowed(origin)) + magnitudes(narrowed(travel))) + 0x1p-100F;
    origin = origin + travel;
    const Floats nearestPlane = floors(narrowed(origin) + 0.5F);
    return (error > allowed) | (magnitudes(narrowed(origin - inDoubles(nearestPlane))) <= 2 * error);
}

/// Makes the rays those of `lines` from the times `start` on, in the lanes of the mask `moves`. One whose origin may be
/// off by more than `allowed` gets no direction.
template <Line3 L>
void startAt(RayFields& rays, const GivenLines<L>& lines, const LaneDoubles& start, Ints moves, Floats allowed,
             const Vec3i& corner) noexcept {
    Ints hasNone{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        LaneDoubles origin = lines.origin(i);
        const LaneDoubles direction = lines.direction(i);
        rays.direction[i] = narrowed(direction);
        const Ints changes = moves & (magnitudeBits(rays.direction[i]) != 0);
        hasNone |= changes & moveOn(origin, start * direction, inEveryLane(corner[i]), allowed);
        rays.origin[i] = where(changes, roundedOrigin(origin, inEveryLane(0)), rays.origin[i]);
    }
    VOXWALK_UNROLL
    for (Floats& direction : rays.direction) direction = Floats(Ints(direction) & ~hasNone);
    rays.tMax = narrowed(lines.end() - start);
    rays.tMin = Floats(moves & INT32_MIN);
}

inline Floats largestOf(const Floats (&coordinates)[3]) noexcept {
    return higher(higher(magnitudes(coordinates[0]), magnitudes(coordinates[1])), magnitudes(coordinates[2]));
}

/// A mask of the rays that start too far from the root for the kernels.
inline Ints areFar(const RayFields& rays) noexcept { return largestOf(rays.origin) > 0x1p15F; }

/// Moves the far rays on to some 256 cells before the root. Those that are still far then miss it.
template <Line3 L>
VOXWALK_FLATTEN VOXWALK_NOINLINE void approach(RayFields& rays, const GivenLines<L>& lines,
                                               const Place& root) noexcept {
    Floats direction[3];
    for (int i = 0; i < 3; ++i) direction[i] = narrowed(lines.direction(i));
    const Floats fastest = largestOf(direction);
    const Ints isFar = areFar(rays) & (fastest >= 0x1p-30F) & (largestOf(rays.origin) < 0x1p32F);

    // The time is off by under 8u of the distance, with u = 2^-24. The odd numbers keep round ones off the planes.
    const Floats gap = 256.3F + 0x1.1p-20F * largestOf(rays.origin);
    const auto edge = static_cast<float>(4 * childEdge(root.level));
    Floats time{};
    for (int i = 0; i < 3; ++i) {
        const Floats ahead = where(direction[i] < 0, rays.origin[i] - edge, -rays.origin[i]);
        time = higher(time, lower(ahead - gap, splat<Floats>(0x1p33F)) /
                                higher(magnitudes(direction[i]), splat<Floats>(slowest)));
    }
    time = where(isFar, lower(time, 0x1p33F / higher(fastest, splat<Floats>(slowest))), Floats{});

    // One coordinate is now at least 256, so the rays' error bounds have 2^-18 of a cell to spare, and a brick's 2^-19.
    const Floats allowed = where(time > 0, splat<Floats>(0x1p-20F), splat<Floats>(0x1p-26F));
    startAt(rays, lines, lines.start() + inDoubles(time), (time > 0) | lines.startsLate(), allowed, root.corner);
    const Ints misses = isFar & (areFar(rays) | (rays.tMax <= 0));
    for (int i = 0; i < 3; ++i) {
        rays.origin[i] = where(misses, splat<Floats>(-2.5F), rays.origin[i]);
        rays.direction[i] = where(misses, splat<Floats>(-1.0F), rays.direction[i]);
    }
    rays.tMax = where(misses, splat<Floats>(1.0F), rays.tMax);
    rays.tMin = Floats(Ints(rays.tMin) | (misses & INT32_MIN));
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

/// The numbers of `lines` as floats, from `corner`.
template <Line3 L>
RayFields narrowedLines(const GivenLines<L>& lines, const Vec3i& corner) noexcept {
    RayFields rays;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        rays.origin[i] = roundedOrigin(lines.origin(i), inEveryLane(corner[i]));
        rays.direction[i] = narrowed(lines.direction(i));
    }
    rays.tMin = narrowed(lines.start());
    rays.tMax = narrowed(lines.end());
    return rays;
}

/// Makes those `rays` start at zero, and near the root. Where a line cannot be rounded so, its ray gets no direction,
/// and the kernels leave it in doubt.
template <Line3 L>
RayFields roundedRaysFor(const GivenLines<L>& lines, RayFields rays, const Place& root) noexcept {
    rays.tMin = Floats{};
    if (RayLine<L> && laneBits(lines.startsLate()) != 0) {
        startAt(rays, lines, lines.start(), lines.startsLate(), splat<Floats>(0x1p-26F), root.corner);
    }
    if (laneBits(areFar(rays)) != 0) {
        RayFields moved = rays;  // copies, so that the usual way stays in registers
        approach(moved, GivenLines<L>(lines), root);
        rays = moved;
    }

    // Exactness is of use only on the lattice.
    Ints isExact = Lattice::holdsOrigins(rays);
    if (laneBits(isExact) != 0) isExact &= areExact(rays, lines, root.corner);
    rays.tMin = Floats(~isExact & INT32_MIN);
    return rays;
}

/// There are at least `width` lines. Under a gathered root, it also sets one of `obstructions` for each.
template <Line3 L>
VOXWALK_FLATTEN void roundToRays(const PickedLines<L> lines, const LocalRoot& root, Ray3f* rays,
                                 Obstruction* obstructions) noexcept {
    const Obstacles obstacles(root);
    const Place place = root.place;
    const int last = lines.count - width;
    for (int done = 0; done < lines.count; done += width) {
        const int first = lesser(done, last);
        const auto* const later = reinterpret_cast<const char*>(lines[lesser(first + 64, last)]);
        VOXWALK_UNROLL
        for (std::size_t byte = 0; byte < width * sizeof(L); byte += 64) prefetch(later + byte);
        GivenLines<L> given(lines, first);
        given.dropExtremes();
        const RayFields whole = narrowedLines(given, place.corner);
        if (root.isGathered) obstacles.test(whole, obstructions + first);
        storeFields(roundedRaysFor(given, whole, place), rays + first);
    }
}
