// The cell that a walk has reached: its index, its normal and its time. u is 2^-24, as in walk.inc.

VOXWALK_FUNCTION int vwIndexOf(VwAxis axis) { return (axis.cell + axis.home) ^ axis.flip; }

VOXWALK_FUNCTION VOXWALK_INT3 vwCellOf(VwWalk walk) {
    return VOXWALK_INT3(vwIndexOf(walk.x), vwIndexOf(walk.y), vwIndexOf(walk.z));
}

/// The axis of the last plane crossed, or vwNoAxis in the first cell.
VOXWALK_FUNCTION int vwFaceOf(VwWalk walk) { return walk.hasLeapt ? vwAxisAtPlane(walk) : vwNoAxis; }

/// Whether the ray enters its cell before tMax.
VOXWALK_FUNCTION bool vwIsReached(VwWalk walk) {
    bool isReached = !walk.hasLeapt || walk.tMax == vwInfinity;
    if (!isReached) {
        // The estimate is off by 11u of itself, and by less than 2^-66 where a denormal is flushed.
        VwAxis axis = vwAxisOf(walk, vwFaceOf(walk));
        float time = vwEstimatedTime(axis, axis.cell);
        float latest = time + (abs(time) * (16.0f / 16777216.0f) + vwFloatOf(vwPowerOfTwo(-64)));
        isReached = walk.isInFastRange && latest < vwFloatOf(walk.tMax);
        if (!isReached)
            isReached = vwIsBefore(vwCrossingOf(axis, vwFaceOf(walk), axis.cell), vwCrossingAt(walk.tMax, vwTurnOfEnd));
    }
    return isReached;
}

/// The first cell has the normal of the last plane that is crossed exactly at tMin, if there is one.
VOXWALK_FUNCTION VOXWALK_INT3 vwNormalOf(VwWalk walk) {
    int face = vwFaceOf(walk);
    if (face == vwNoAxis && !walk.isPoint) {
        int lastTurn = -1;
        for (int number = 0; number < 3; ++number) {
            VwAxis axis = vwAxisOf(walk, number);
            VwCrossing crossing = vwCrossingOf(axis, number, axis.cell);
            if (axis.speed != 0u && crossing.turn > lastTurn &&
                vwCompareTimes(crossing, vwCrossingAt(walk.tMin, 0)) == 0) {
                lastTurn = crossing.turn;
                face = number;
            }
        }
    }
    return VOXWALK_INT3(face == 0 ? -(walk.x.flip | 1) : 0, face == 1 ? -(walk.y.flip | 1) : 0,
                        face == 2 ? -(walk.z.flip | 1) : 0);
}

/// When the ray enters its cell, to a relative 11u: two subtractions, a conversion and a division. A denormal time is
/// zero.
VOXWALK_FUNCTION float vwEntryTimeOf(VwWalk walk) {
    int rank = vwRankOf(walk.tMin);
    if (walk.hasLeapt) {
        // The exponents are kept apart, so that nothing overflows or is flushed on the way.
        VwAxis axis = vwAxisOf(walk, vwFaceOf(walk));
        uint cells = axis.cell + axis.home == 0 ? axis.origin ^ vwSignBit : vwBitsOf(vwDistanceTo(axis, axis.cell));
        uint ratio = vwBitsOf(float(vwMantissaOf(cells)) / float(vwMantissaOf(axis.speed)));
        int exponent = int(ratio >> 23) + vwExponentOf(cells) - vwExponentOf(axis.speed);
        uint size = ratio == 0u || exponent < 1 ? 0u
                    : exponent > 254            ? vwInfinity
                                                : uint(exponent) << 23 | (ratio & 0x7fffffu);
        rank = clamp(vwRankOf(size | (cells & vwSignBit)), rank, vwRankOf(walk.tMax));
    }
    return vwFloatOf(rank < 0 ? uint(-rank) | vwSignBit : uint(rank));
}
