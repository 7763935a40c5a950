// Getting a brick ready for the rays of the packet that has come to it.
//
// All the rays of a packet run the same way on each axis. So the brick is mirrored once for them all, to where they run
// forward and its corner is at zero. Its cells that are occupied and within the shaft are the ones *sought*. The box
// around those lets each ray skip to where it enters that box, and stop where it leaves.
//
// This is worked out for a vector of shafts at once, one brick in each lane. The walk then takes one brick, and has its
// rays in the lanes. So MirroredBrick reads one lane of each field, and repeats it in all lanes.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../wavefront.inl"
#include "shafts.inl"
#endif

/// A brick for the shaft in each lane.
struct MirroredBricks {
    Ints isBackward[3];
    Ints childFlip;         ///< XOR this to mirror a child's number.
    Floats corner[3];       ///< In the rays' frame, mirrored.
    LaneChildren sought;    ///< The occupied children that the rays may cross, not mirrored.
    Floats firstSought[3];  ///< The box around those.
    Ints lastSought[3];
    Floats slackPerCell;  ///< A position may be off by this for each cell of its distance,
    Floats leastSlack;    ///< and by this.
};

/// For each axis, a bit for each of the four positions at which the set has a child.
inline void findPositions(const LaneChildren& children, Words (&positions)[3]) noexcept {
    const auto layers = Words(children.low | children.high);
    const Words rows = (layers | layers >> 16) & 0xffff;
    const Words columns = rows | rows >> 8;
    positions[0] = (columns | columns >> 4) & 15;
    const Words pairs = (rows | rows >> 2) & 0x3333;
    const Words spaced = (pairs | pairs >> 1) & 0x1111;
    const Words paired = spaced | spaced >> 3;
    positions[1] = (paired | paired >> 6) & 15;
    const auto one = splat<Halves>(std::uint16_t{1});
    const Words taken = Words(lower(Halves(children.low), one)) | Words(lower(Halves(children.high), one)) << 2;
    positions[2] = (taken | taken >> 15) & 15;
}

inline void mirrorBricks(const Stream& stream, Ints tag, const LaneBricks& bricks, MirroredBricks& mirrored) noexcept {
    Words positions[3];
    findPositions(bricks.children, positions);
    Ints childFlip{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Ints isBackward = runsBackward(tag, i);
        const Ints flip = isBackward & 3;
        const Ints lowest = bitPositions(Ints(positions[i] & -positions[i])) ^ flip;
        const Ints highest = bitPositions(Ints(positions[i])) ^ flip;
        mirrored.isBackward[i] = isBackward;
        mirrored.corner[i] = negatedWhere(isBackward, toFloats(bricks.corner[i] + (isBackward & 4)) + stream.corner[i]);
        mirrored.firstSought[i] = toFloats(lower(lowest, highest));
        mirrored.lastSought[i] = higher(lowest, highest);
        childFlip |= flip << 2 * i;
    }
    mirrored.childFlip = childFlip;
    mirrored.sought = bricks.children;

    // With u = 2^-24, a plane that matters is within D + 6 cells, if the origin is D before the corner. Of that, four
    // sums cost 4u, the product 1u, tMax 1u, and a reciprocal up to 4u under -ffast-math. We take 10u (D + 16); a ray
    // with D below -4 is past the brick. A rounded ray has 2u more for each of its origin, direction and tMax, and its
    // origin 2u of the brick's offset too.
    const Ints isRounded = (tag & ShaftConstants::isRounded) != 0;
    const Ints offset = bricks.corner[0] | bricks.corner[1] | bricks.corner[2];
    mirrored.slackPerCell = toFloats(10 + (isRounded & 6)) * 0x1p-24F;
    mirrored.leastSlack = 16 * mirrored.slackPerCell + toFloats(isRounded & offset) * 0x1p-23F;
}

/// One lane of MirroredBricks. Read a field as `brick[brick->field]`.
struct MirroredBrick {
    const MirroredBricks* all;
    int lane;
    std::int32_t tag;  ///< Its shaft's.

    /// Its value of a field of `all`, in every lane.
    template <class Vector>
    Vector operator[](const Vector& field) const noexcept {
        return Vector(splat<Ints>(load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&field) + lane)));
    }

    const MirroredBricks* operator->() const noexcept { return all; }

    [[nodiscard]] bool movesOn(int axis) const noexcept {
        return !hasBit(static_cast<std::uint32_t>(tag), ShaftConstants::restShift + axis);
    }
    [[nodiscard]] bool needsScreening() const noexcept { return (tag & ShaftConstants::needsScreening) != 0; }
    [[nodiscard]] bool mayBeOnLattice() const noexcept { return (tag & LaneBounds::onLattice) != 0; }
};
