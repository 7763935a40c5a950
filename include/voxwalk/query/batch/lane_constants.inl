// Working out the constants of a vector of rays, once, before they descend.
//
// Seen along each axis a ray is a line, with two weights for its slope and an offset from the root's corner. They are
// scaled so that a child is a little narrower than the 16-bit window that the descent tests offsets against. The
// difference is the margin for rounding, so that no child that a ray crosses is ever left out.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lattice.inl"
#endif

/// A line in each lane, as projection.hpp sees it. Nothing is mirrored, so the weights have signs.
struct LaneLines {
    Floats weightA[projectionCount];
    Floats weightB[projectionCount];
    Floats cornerOffset[projectionCount];  ///< That of the root's corner.

    [[nodiscard]] Floats offsetAt(const Floats (&point)[3], int p) const noexcept {
        return point[firstAxis(p)] * weightA[p] + (cornerOffset[p] - point[secondAxis(p)] * weightB[p]);
    }
};

/// The weights add up to `scale` in magnitude.
inline LaneLines linesAlong(const Floats (&origin)[3], const Floats (&direction)[3], Floats scale) noexcept {
    LaneLines lines;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const Floats perUnit =
            scale / higher(magnitudes(direction[i]) + magnitudes(direction[j]), splat<Floats>(slowest));
        lines.weightA[p] = direction[j] * perUnit;
        lines.weightB[p] = direction[i] * perUnit;
        lines.cornerOffset[p] = origin[j] * lines.weightB[p] - origin[i] * lines.weightA[p];
    }
    return lines;
}

/// The box that the ray or shaft in each lane stays in, and which one it is.
struct LaneBounds {
    static constexpr std::int32_t onLattice = largestStream;

    Words cells[3];  ///< No cell of its walk is below the low half, or above the high half.
    Ints tag;        ///< Its number, `onLattice`, and in bits 29 to 31 whether it runs backward on x, y and z.
};

inline Ints runsBackward(Ints tag, int axis) noexcept { return signMasks(Ints(Words(tag) << (2 - axis))); }

inline Ints tagOf(const LaneRays& rays, Ints numbers) noexcept {
    return numbers | (rays.isBackward[0] & 1 << 29) | (rays.isBackward[1] & 1 << 30) | (rays.isBackward[2] & INT32_MIN);
}

inline LaneBounds boundsOf(const LaneExtent& reach, Ints tag) noexcept {
    const auto range = [&](int i) { return Words(paired(reach.low[i], reach.high[i])); };
    return {{range(0), range(1), range(2)}, tag};
}

/// What the descent needs of each ray.
struct LaneRayConstants {
    LaneLines lines;
    LaneBounds bounds;
};

struct LaneStatus {
    unsigned live;        ///< The lanes whose rays may reach the root.
    unsigned outOfRange;  ///< Those that the kernels cannot trace.
};

/// Makes a vector's worth of rays ready. The one at `from` is the ray `first` of the stream.
VOXWALK_FLATTEN VOXWALK_NOINLINE inline LaneStatus precompute(const Stream& stream, const Ray3f* from, int first,
                                                              LaneRayConstants& result) noexcept {
    RayFields given = loadFields([from](int lane) { return from + lane; });
    const unsigned extremes = dropExtremes(stream, given);
    LaneRays rays = inRootFrame(stream, given);
    rays.tMax = timesToLeave(rays, stream.bounds);
    const LaneExtent reach = extentOf(rays, stream.bounds);
    const unsigned outOfRange = extremes | laneBits(rays.coversBothSides);

    // With u = 2^-24, where a child is crossed:
    // - Each weight is off by 2u for the direction and 1u for its product. Each multiplies a distance from the origin,
    //   and the two results are at most half the longest distance each: 3u of that distance.
    // - The origin is off by 3u of itself, and the corner's offset by 2u more, or 3u if its terms are regrouped.
    // - The products and the inner sum at a point cost 2u of that point, which is within the origin plus the distance.
    // - In 16-bit units, rounding to the nearest costs 1/2 for child 0 and for each of up to six weights, and all that
    //   is in proportion to the children is far below another 1/2.
    const Floats margin = (reach.longest * 0x1.4p-22F + rays.farthest * 0x1p-21F) * float{window} + 4;
    LaneRayConstants constants{linesAlong(rays.origin, rays.direction, float{window} - 2 * margin),
                               boundsOf(reach, tagOf(rays, laneNumbers() + first))};

    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (stream.ties == Ties::faceConnected && laneBits(hasLatticeOrigin) != 0) {
        // The tie rule nudges the origin on a projection's first axis. A shift of twice the margin takes a cell that
        // loses a tie out of the window, and lets in no other if a step is twice that again. Two times that classify
        // cannot tell apart differ by an offset of 8u of the origin and 32u of the distance, so 12u more makes them
        // equal.
        const Floats shift = 2 * margin + 1;
        const Ints isOnLattice =
            hasLatticeOrigin & (Lattice::stepOf(rays) * float{window} > 2 * shift + reach.longest * 0x1p-6F);
        constants.bounds.tag |= isOnLattice & LaneBounds::onLattice;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            // In a mirrored frame the offset falls where the first axis goes first. Each mirror changes its sign.
            const Ints isBackward[2] = {rays.isBackward[firstAxis(p)], rays.isBackward[secondAxis(p)]};
            const Ints falls = goesBeforeHigherAxes(isBackward[0]) ^ isBackward[0] ^ isBackward[1];
            constants.lines.cornerOffset[p] += negatedWhere(falls, Floats(Ints(shift) & isOnLattice));
        }
    }
    result = constants;
    return {allLanes & ~outOfRange & ~reach.emptyLanes(), outOfRange};
}
