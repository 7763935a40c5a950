// The exact cell of a ray, as it leaps from one box of cells to the next.
//
// The ray is mirrored so that it moves toward +x, +y and +z. To leave a box, it estimates in floats when it reaches the
// first of the three far planes, and where it is then. An error bound turns that point into a range of cells on each
// axis. Nearly always there is one cell in each, and one axis has reached its plane. Otherwise order.inc settles which
// plane came first, and bisects the ranges. A ray with extreme numbers takes the whole box as its range.

/// One axis of a mirrored ray. Its cells and planes count from `home`, so that floats are as fine far from zero.
struct VwAxis {
    int flip;  ///< -1 if it is mirrored, or else 0.
    uint origin;
    uint speed;
    int home;        ///< The origin, rounded toward zero.
    float fraction;  ///< The origin less `home`.
    float inverse;   ///< Of the speed.

    int cell;
    int last;  ///< The ray ends before it passes this cell.

    // During a leap.
    int plane;    ///< The far plane of the box.
    int highest;  ///< The range of cells is from `cell` to this.
};

VOXWALK_CONSTANT int vwIndexLimit = 1 << 30;
VOXWALK_CONSTANT int vwNoAxis = 3;

// Crossings that tie take their turns in the order +x, +y, +z, -z, -y, -x, which are 0, 2, ... 10. Planes at tMin are
// already behind, and those at tMax are not reached. A single point lies on the positive side of a plane.
VOXWALK_CONSTANT int vwTurnOfEnd = -1;
VOXWALK_CONSTANT int vwTurnOfPoint = 5;
VOXWALK_CONSTANT int vwTurnOfStart = 11;

struct VwWalk {
    VwAxis x;
    VwAxis y;
    VwAxis z;
    uint tMin;
    uint tMax;
    bool isPoint;

    /// Whether its numbers let the estimates hold: see vwIsInFastRange.
    bool isInFastRange;

    /// Whether it is also like a ray between cell centres or corners, which ties all the time but has short numbers.
    bool isOnLattice;

    /// Whether it has left its first cell.
    bool hasLeapt;
};

VOXWALK_FUNCTION VwAxis vwAxisOf(VwWalk walk, int number) {
    VwAxis axis = walk.z;
    if (number == 0) axis = walk.x;
    if (number == 1) axis = walk.y;
    return axis;
}

VOXWALK_FUNCTION VwCrossing vwCrossingOf(VwAxis axis, int number, int plane) {
    VwCrossing crossing;
    crossing.plane = plane + axis.home;
    crossing.origin = axis.origin;
    crossing.speed = axis.speed;
    crossing.turn = axis.flip == 0 ? 2 * number : 10 - 2 * number;
    return crossing;
}

/// The plane is at most 2^30 from zero, and `home` 64 less, so the difference is an int. It is exact as a float
/// wherever `fraction` can cancel much of it.
VOXWALK_FUNCTION float vwDistanceTo(VwAxis axis, int plane) {
    VOXWALK_PRECISE float cells = float(plane) - axis.fraction;
    return cells;
}

VOXWALK_FUNCTION float vwEstimatedTime(VwAxis axis, int plane) { return vwDistanceTo(axis, plane) * axis.inverse; }

/// The lowest and the highest cell that the ray may be in.
struct VwRange {
    float low;
    float high;
};

/// At a time that vwEstimatedTime gave, or at the least of several, or at an exact one.
VOXWALK_FUNCTION VwRange vwRangeAt(VwAxis axis, float time) {
    // With u = 2^-24, a device may be off by 2u in any operation, and by 5u in a division. The time has a conversion, a
    // subtraction, a division and a product, and `travel` one more product: 13u of it. The two sums below add 4u of
    // |travel| + 1. Fusing removes roundings, and a flushed denormal moves the point by less than 2^-36. So 20u holds.
    float travel = time * vwFloatOf(axis.speed);
    float margin = (abs(travel) + 1.0f) * (20.0f / 16777216.0f);
    float place = travel + axis.fraction;
    VwRange range;
    range.low = floor(place - margin);
    range.high = floor(place + margin);
    return range;
}

/// Brings `cell` and `highest` in to a range. Past 2^21 that is several cells wide, and bisecting all is little slower.
VOXWALK_FUNCTION void vwNarrow(VOXWALK_INOUT(VwAxis) axis, VwRange range) {
    bool isNear = abs(range.low) < float(1 << 21);
    int lowest = axis.cell;
    axis.cell = isNear ? clamp(vwSmallInt(range.low), lowest, min(axis.highest, axis.plane - 1)) : lowest;
    axis.highest = isNear ? clamp(vwSmallInt(range.high), lowest, axis.highest) : axis.highest;
}

/// Makes `highest` the exact cell at the first of the far planes, which may be that of `face`. With no face, at tMin.
VOXWALK_FUNCTION void vwResolve(VOXWALK_INOUT(VwWalk) walk, int face) {
    // An array that is indexed lies in memory, which leaves this rare path the registers that it needs.
    VwAxis axes[3];
    axes[0] = walk.x;
    axes[1] = walk.y;
    axes[2] = walk.z;

    // Each axis in turn may prove to reach its far plane first. Then each is bisected.
    for (int stage = 0; stage < 6;) {
        bool isBisecting = stage >= 3;
        int number = isBisecting ? stage - 3 : stage;
        VwAxis axis = axes[number];
        if (number != face && (isBisecting ? axis.cell < axis.highest : axis.highest == axis.plane)) {
            int plane = isBisecting ? axis.highest - int((uint(axis.highest) - uint(axis.cell)) >> 1) : axis.plane;
            VwCrossing now = vwCrossingAt(walk.tMin, walk.isPoint ? vwTurnOfPoint : vwTurnOfStart);
            if (face != vwNoAxis) now = vwCrossingOf(axes[face], face, axes[face].plane);
            if (!vwIsBefore(vwCrossingOf(axis, number, plane), now)) {
                axes[number].highest = plane - 1;
            } else if (isBisecting) {
                axes[number].cell = plane;
            } else {
                axes[face].highest -= 1;
                face = number;
            }
        } else {
            ++stage;
        }
    }
    VOXWALK_KEEP_IN_MEMORY(axes);
    walk.x = axes[0];
    walk.y = axes[1];
    walk.z = axes[2];
}

/// Whether `a` crosses the near plane of its `highest` cell before `b`, a later axis, does. The ray is on the lattice.
VOXWALK_FUNCTION bool vwIsFirstOnLattice(VwAxis a, VwAxis b) {
    // A distance of 13 bits times a speed of 11 is exact.
    float left = vwDistanceTo(a, a.highest) * vwFloatOf(b.speed);
    float right = vwDistanceTo(b, b.highest) * vwFloatOf(a.speed);
    return a.flip == 0 ? left <= right : left < right;
}

/// As vwResolve, where each range is `highest` and at most the cell before, and no plane is 2^12 away.
VOXWALK_FUNCTION void vwResolveOnLattice(VOXWALK_INOUT(VwWalk) walk) {
    bool xBeforeY = vwIsFirstOnLattice(walk.x, walk.y);
    bool xBeforeZ = vwIsFirstOnLattice(walk.x, walk.z);
    bool yBeforeZ = vwIsFirstOnLattice(walk.y, walk.z);
    bool xIsFar = walk.x.highest == walk.x.plane;
    bool yIsFar = walk.y.highest == walk.y.plane;
    bool zIsFar = walk.z.highest == walk.z.plane;

    // A plane is not crossed yet if a far one comes before it.
    walk.x.highest -= (yIsFar && !xBeforeY) || (zIsFar && !xBeforeZ) ? 1 : 0;
    walk.y.highest -= (xIsFar && xBeforeY) || (zIsFar && !yBeforeZ) ? 1 : 0;
    walk.z.highest -= (xIsFar && xBeforeZ) || (yIsFar && yBeforeZ) ? 1 : 0;
}

VOXWALK_FUNCTION void vwSettle(VOXWALK_INOUT(VwWalk) walk) {
    walk.x.cell = walk.x.highest;
    walk.y.cell = walk.y.highest;
    walk.z.cell = walk.z.highest;
}

VOXWALK_FUNCTION void vwOpenRange(VOXWALK_INOUT(VwAxis) axis, VwRange range, bool isInFastRange) {
    axis.highest = axis.speed != 0u ? axis.plane : axis.cell;
    if (isInFastRange) vwNarrow(axis, range);
}

VOXWALK_FUNCTION int vwAxisAtPlane(VwWalk walk) {
    return walk.x.highest == walk.x.plane ? 0 : walk.y.highest == walk.y.plane ? 1 : 2;
}

/// Moves the ray to the first cell beyond a box. Each `plane` is above `cell`, and at most `last` + 1.
VOXWALK_FUNCTION void vwLeaveBox(VOXWALK_INOUT(VwWalk) walk) {
    float time = min(min(vwEstimatedTime(walk.x, walk.x.plane), vwEstimatedTime(walk.y, walk.y.plane)),
                     vwEstimatedTime(walk.z, walk.z.plane));
    VwRange x = vwRangeAt(walk.x, time);
    VwRange y = vwRangeAt(walk.y, time);
    VwRange z = vwRangeAt(walk.z, time);
    walk.x.highest = vwSmallInt(x.high);
    walk.y.highest = vwSmallInt(y.high);
    walk.z.highest = vwSmallInt(z.high);

    // The range on the axis that has reached its plane has the cells on both sides. Any more is a doubt. So is
    // every range that vwSmallInt cannot hold, as its margin is several cells.
    float spare = (x.high - x.low) + (y.high - y.low) + (z.high - z.low);
    bool isInDoubt = !walk.isInFastRange || spare > 1.0f;
    if (isInDoubt && walk.isOnLattice && max(max(abs(x.high), abs(y.high)), abs(z.high)) < 4095.0f) {
        vwResolveOnLattice(walk);
    } else if (isInDoubt) {
        vwOpenRange(walk.x, x, walk.isInFastRange);
        vwOpenRange(walk.y, y, walk.isInFastRange);
        vwOpenRange(walk.z, z, walk.isInFastRange);
        vwResolve(walk, vwAxisAtPlane(walk));
    }
    walk.hasLeapt = true;
    vwSettle(walk);
}

VOXWALK_FUNCTION bool vwHasEnded(VwWalk walk) {
    return walk.x.cell > walk.x.last || walk.y.cell > walk.y.last || walk.z.cell > walk.z.last;
}
