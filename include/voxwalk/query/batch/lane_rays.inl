// Float rays across the lanes: loading them, and the box of cells that each runs through.
//
// The kernels work in floats, from the root's corner. Their error bounds hold for rays in the *lanes' range*: tMin is
// 0, tMax is at least 2^-30, the largest component of the direction is within 2^+-30, and the origin is within 2^15 of
// the root, within 2^24 of zero, and on each axis 0 or at least 2^-100. Any other ray is replaced by a harmless one,
// and left to be traced by itself.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../simd/derived.inl"
#include "../projection.hpp"
#include "stream.hpp"
#endif

/// The numbers of a Ray3f in each lane, as they were given.
struct RayFields {
    Floats origin[3];
    Floats direction[3];
    Floats tMin;
    Floats tMax;
};

/// Loads the ray at `rayOf(lane)` into each lane.
template <class RayOf>
VOXWALK_ALWAYS_INLINE RayFields loadFields(RayOf rayOf) noexcept {
    Floats field[8];
    loadRecords(field, rayOf);
    return {{field[0], field[1], field[2]}, {field[3], field[4], field[5]}, field[6], field[7]};
}

inline void storeFields(const RayFields& fields, Ray3f* rays) noexcept {
    const auto& [origin, direction, tMin, tMax] = fields;
    const Floats field[8] = {origin[0], origin[1], origin[2], direction[0], direction[1], direction[2], tMin, tMax};
    storeRecords(field, [rays](int lane) { return rays + lane; });
}

/// The bits of the float 2^exponent, or the top 32 of that double.
template <Real T = float>
constexpr std::int32_t bitsOfPower(int exponent) noexcept {
    return (exponent + FloatFormat<T>::bias) << FloatFormat<T>::fractionBits % 32;
}

/// Replaces those rays with a harmless one, which goes nowhere.
inline void dropLanes(const Stream& stream, unsigned lanes, RayFields& ray) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        ray.origin[i] = Floats(selectLanes(lanes, Ints(splat<Floats>(stream.corner[i])), Ints(ray.origin[i])));
        ray.direction[i] = Floats(selectLanes(lanes, Ints{}, Ints(ray.direction[i])));
    }
    ray.tMax = Floats(selectLanes(lanes, Ints{}, Ints(ray.tMax)));
}

/// In the sign bit, whether a coordinate of the origin is so near zero that it might be flushed.
VOXWALK_ALWAYS_INLINE Ints hasTinyOrigin(const RayFields& ray) noexcept {
    // Zero wraps around, and so does not count.
    const auto below = [&](int i) { return Words(magnitudeBits(ray.origin[i]) - 1); };
    const Words least = lower(lower(below(0), below(1)), below(2));
    return Ints((least - bitsOfPower(-100)) & ~least);
}

/// Drops the rays that are outside the lanes' range, and returns their lanes. It tests bits, as
/// arithmetic on such numbers might trap or flush.
inline unsigned dropExtremes(const Stream& stream, RayFields& ray) noexcept {
    Ints fastest{};
    Ints largest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        fastest = higher(fastest, magnitudeBits(ray.direction[i]));
        largest = higher(largest, magnitudeBits(ray.origin[i]));
    }
    const Ints tMax = higher(Ints(ray.tMax), Ints{});
    unsigned lanes =
        laneBits((fastest - bitsOfPower(-30)) | (bitsOfPower(30) - fastest) | (bitsOfPower(24) - largest) |
                 hasTinyOrigin(ray) | -magnitudeBits(ray.tMin) | (tMax - bitsOfPower(-30)) | (bitsOfPower(128) - tMax));
    if (lanes != 0) [[unlikely]] {
        dropLanes(stream, lanes, ray);
    }
    // The offsets of a ray that is too far away would overflow an integer, which may trap.
    Ints farthest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i)
        farthest = higher(farthest, magnitudeBits(optBarrier(ray.origin[i]) - stream.corner[i]));
    if (const unsigned distant = laneBits(bitsOfPower(15) - farthest); distant != 0) [[unlikely]] {
        lanes |= distant;
        dropLanes(stream, lanes, ray);
    }
    return lanes;
}

/// The least that counts as a direction: far below what a ray in the lanes' range can show within the root.
inline constexpr float slowest = 0x1p-80F;

/// Rays in the root's frame.
struct LaneRays {
    Floats origin[3];
    Floats direction[3];
    Floats tMax;
    Floats farthest;  ///< The origin's greatest coordinate, in magnitude, and at least 1.
    Ints isBackward[3];
    Ints firstCell[3];
    Ints coversBothSides;  ///< Whether it lies in a plane under supercover, which the kernels cannot trace.
};

/// The rays are in the lanes' range.
VOXWALK_ALWAYS_INLINE LaneRays inRootFrame(const Stream& stream, const RayFields& given) noexcept {
    LaneRays rays;
    rays.coversBothSides = Ints{};
    rays.tMax = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));
    Ints farthest = splat<Ints>(bitsOfPower(0));
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats floor = floors(given.origin[i]);
        const Ints isAtRest = signMasks(magnitudeBits(given.direction[i]) - 1);
        const Ints isOnPlane = signMasks(magnitudeBits(given.origin[i] - floor) - 1);
        rays.direction[i] = Floats(Ints(given.direction[i]) & ~isAtRest);
        rays.isBackward[i] = signMasks(Ints(rays.direction[i]));
        // An axis at rest is moved to the middle of its cell, which changes no cell and leaves no doubt.
        const Floats cell = floor - stream.corner[i];
        rays.origin[i] = Floats(blend(isAtRest, Ints(cell + 0.5F), Ints(given.origin[i] - stream.corner[i])));
        farthest = higher(farthest, magnitudeBits(rays.origin[i]));
        const Ints startsBelow = stream.areEndsOpen ? rays.isBackward[i] : ~rays.isBackward[i] & ~isAtRest;
        rays.firstCell[i] = roundToInts(cell) + (isOnPlane & startsBelow);
        if (stream.ties == Ties::supercover) rays.coversBothSides |= isOnPlane & isAtRest;
    }
    rays.farthest = Floats(farthest);
    return rays;
}

/// A box in the stream's bounds that holds each ray's cells there. It may be empty.
struct LaneExtent {
    Ints low[3];
    Ints high[3];    ///< Included.
    Floats longest;  ///< The most that the ray travels along an axis before it ends or leaves.

    [[nodiscard]] unsigned emptyLanes() const noexcept {
        return laneBits((high[0] - low[0]) | (high[1] - low[1]) | (high[2] - low[2]));
    }
};

/// A time by which each ray has ended, or has left `bounds`.
inline Floats timesToLeave(const LaneRays& rays, const Box3i& bounds) noexcept {
    Floats time = rays.tMax;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        // The origin is off by 3u * 2^15, and the rest by under 10u of 2^16. So a quarter of a cell covers them all.
        const Floats ahead = rays.isBackward[i] ? rays.origin[i] - static_cast<float>(bounds.min[i])
                                                : static_cast<float>(bounds.max[i]) - rays.origin[i];
        time = lower(time, (ahead + 0.25F) / higher(magnitudes(rays.direction[i]), splat<Floats>(slowest)));
    }
    return higher(time, Floats{});
}

inline LaneExtent extentOf(const LaneRays& rays, const Box3i& bounds) noexcept {
    LaneExtent reach;
    Ints longest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        // With u = 2^-24, the end has 2u for each of the three numbers, and 3u for the frame, product and sum.
        const Floats travel = rays.tMax * rays.direction[i];
        const Floats slack = 0x1p-21F * (rays.farthest + magnitudes(travel));
        const Floats end = rays.origin[i] + travel + negatedWhere(rays.isBackward[i], slack);
        const Floats reached = lower(higher(end, splat<Floats>(static_cast<float>(bounds.min[i] - 1))),
                                     splat<Floats>(static_cast<float>(bounds.max[i])));
        const Ints lastCell = roundToInts(floors(reached));
        reach.low[i] = higher(blend(rays.isBackward[i], lastCell, rays.firstCell[i]), splat<Ints>(bounds.min[i]));
        reach.high[i] = lower(blend(rays.isBackward[i], rays.firstCell[i], lastCell), splat<Ints>(bounds.max[i] - 1));
        longest = higher(longest, magnitudeBits(reached - rays.origin[i]));
    }
    reach.longest = Floats(longest);
    return reach;
}
