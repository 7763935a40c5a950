// Settling ties in the lanes, for rays between cell centres and along diagonals, which tie all the time.
//
// If a ray's origin and direction are multiples of some step, so is its offset from every cell's corner: the offsets
// lie on a lattice. Where that step is larger than the rounding error, two crossings that cannot be told apart are
// exactly equal. So the tie rule can be applied with no exact arithmetic, by a small shift of the offsets that changes
// nothing else.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_rays.inl"
#endif

class Lattice {
public:
    /// Origins may have this many steps to a cell.
    static constexpr float fineness = 256;

    /// A mask of the rays that are exact, and whose origins are on the lattice.
    VOXWALK_ALWAYS_INLINE static Ints holdsOrigins(const RayFields& given) noexcept {
        auto strays = Ints(given.tMin);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats steps = given.origin[i] * fineness;
            strays |= -magnitudeBits(steps - floors(steps));
        }
        return ~signMasks(strays);
    }

    /// A step that divides every offset of a cell's corner, in cells, or zero. The origins are on the lattice.
    ///
    /// If the origin is made of multiples of g, and the direction of the whole numbers n, an offset is a multiple of
    /// g / (|n_i| + |n_j|).
    VOXWALK_ALWAYS_INLINE static Floats stepOf(const LaneRays& rays) noexcept {
        constexpr std::int32_t fractionMask = (1 << 23) - 1;
        const Ints speed[3] = {magnitudeBits(rays.direction[0]), magnitudeBits(rays.direction[1]),
                               magnitudeBits(rays.direction[2])};
        const Ints fastest = higher(higher(speed[0], speed[1]), speed[2]);
        // A fraction that all axes share, as on a normalised diagonal, is a common factor.
        Ints differing{};
        for (const Ints& own : speed) differing |= (own ^ fastest) & fractionMask & signMasks(-own);
        const Ints kept = signMasks(-differing) | ~fractionMask;

        Ints originBits = splat<Ints>(static_cast<std::int32_t>(fineness));
        Ints speedBits = splat<Ints>(128);
        Ints speedSum{};
        Ints isWhole = splat<Ints>(-1);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            // Scaled so that the fastest is from 2^7 to 2^8. What would fall below 1 becomes a half.
            const Ints scaled =
                higher((speed[i] & kept) - (fastest & ~fractionMask) + bitsOfPower(7), splat<Ints>(bitsOfPower(-1)));
            const auto units = Floats(scaled & signMasks(-speed[i]));
            isWhole &= units == floors(units);
            speedBits |= roundToInts(units);
            speedSum += roundToInts(units);
            originBits |= roundToInts(rays.origin[i] * fineness);
        }
        const Floats unit = toFloats(originBits & -originBits) * toFloats(speedBits & -speedBits & isWhole);
        return unit / (toFloats(higher(speedSum, splat<Ints>(1))) * fineness);
    }
};
