// The exact cell of a ray, as it leaps from one box of cells to the next.
//
// The ray is mirrored so that it moves toward +x, +y and +z. To leave a box, it estimates in floats when it reaches the
// first of the three far planes, and where it is then. An error bound turns that point into a range of cells on each
// axis. Nearly always there is one cell in each, and one axis has reached its plane. Otherwise order.inc settles which
// plane came first, and bisects the ranges. A ray with extreme numbers takes the whole box as its range.

struct VwRay {
    VOXWALK_FLOAT3 origin;
    VOXWALK_FLOAT3 direction;
    float tMin;
    float tMax;
};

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

    /// The axis of the last plane crossed, or vwNoAxis in the first cell.
    int face;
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

/// Then times are below 2^91, distances travelled stay finite, and `fraction` is below 1.
VOXWALK_FUNCTION bool vwIsInFastRange(VwAxis axis) {
    return vwMagnitudeOf(axis.origin) < vwPowerOfTwo(30) &&
           (axis.speed == 0u || (axis.speed >= vwPowerOfTwo(-60) && axis.speed <= vwPowerOfTwo(30)));
}

/// The origin is a whole number of half cells, and the speed has 11 bits.
VOXWALK_FUNCTION bool vwIsOnLattice(VwAxis axis) {
    bool isWhole = vwRankOf(axis.origin) == vwRankOf(vwBitsOf(float(axis.home)));
    return (axis.speed & 0x1fffu) == 0u && (isWhole || abs(axis.fraction) == 0.5f);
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

/// Makes `highest` the exact cell at tMin if there is no `walk.face`, and otherwise at the first of the far planes.
VOXWALK_FUNCTION void vwResolve(VOXWALK_INOUT(VwWalk) walk) {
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
        if (number != walk.face && (isBisecting ? axis.cell < axis.highest : axis.highest == axis.plane)) {
            int plane = isBisecting ? axis.highest - int((uint(axis.highest) - uint(axis.cell)) >> 1) : axis.plane;
            VwCrossing now = vwCrossingAt(walk.tMin, walk.isPoint ? vwTurnOfPoint : vwTurnOfStart);
            if (walk.face != vwNoAxis) now = vwCrossingOf(axes[walk.face], walk.face, axes[walk.face].plane);
            if (!vwIsBefore(vwCrossingOf(axis, number, plane), now)) {
                axes[number].highest = plane - 1;
            } else if (isBisecting) {
                axes[number].cell = plane;
            } else {
                axes[walk.face].highest -= 1;
                walk.face = number;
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

    // The range on the axis that has reached its plane has the cells on both sides. Any more is a doubt, as every range
    // is that vwSmallInt cannot hold.
    float spare = (x.high - x.low) + (y.high - y.low) + (z.high - z.low);
    bool isInDoubt = !walk.isInFastRange || spare > 1.0f;
    if (isInDoubt && walk.isOnLattice && max(max(abs(x.high), abs(y.high)), abs(z.high)) < 4095.0f) {
        vwResolveOnLattice(walk);
    } else if (isInDoubt) {
        vwOpenRange(walk.x, x, walk.isInFastRange);
        vwOpenRange(walk.y, y, walk.isInFastRange);
        vwOpenRange(walk.z, z, walk.isInFastRange);
        walk.face = vwAxisAtPlane(walk);
        vwResolve(walk);
    }
    walk.face = vwAxisAtPlane(walk);
    vwSettle(walk);
}

VOXWALK_FUNCTION bool vwHasEnded(VwWalk walk) {
    return walk.x.cell > walk.x.last || walk.y.cell > walk.y.last || walk.z.cell > walk.z.last;
}

// Starting.

VOXWALK_FUNCTION VwAxis vwMirrored(float origin, float direction) {
    VwAxis axis;
    axis.speed = vwMagnitudeOf(vwBitsOf(direction));
    axis.flip = vwBitsOf(direction) > vwSignBit ? -1 : 0;
    axis.origin = vwBitsOf(origin) ^ (uint(axis.flip) & vwSignBit);
    uint size = min(vwMagnitudeOf(axis.origin), vwBitsOf(float(vwIndexLimit - 64)));
    int whole = int(vwMantissaOf(size) << 7 >> min(7 - vwExponentOf(size), 31));
    axis.home = axis.origin >= vwSignBit ? -whole : whole;
    VOXWALK_PRECISE float fraction = vwFloatOf(axis.origin) - float(axis.home);
    axis.fraction = fraction;
    axis.inverse = 1.0f / vwFloatOf(clamp(axis.speed, vwPowerOfTwo(-94), vwPowerOfTwo(94)));

    // The cell at time 0. An origin past the index range only has to stay outside it.
    int beyond = vwRankOf(axis.origin) - vwRankOf(vwBitsOf(float(axis.home)));
    axis.cell = size == vwMagnitudeOf(axis.origin) ? (beyond < 0 ? -1 : 0) : vwSmallInt(clamp(fraction, -65.0f, 65.0f));

    // An axis that does not move then reaches no plane before time 2^93.
    if (axis.speed == 0u) axis.fraction = float(axis.cell) + 0.5f;
    axis.last = axis.plane = axis.highest = 0;
    return axis;
}

/// The lowest of the cells from `low` to before `high`, in the ray's own terms.
VOXWALK_FUNCTION int vwFirstOf(VwAxis axis, int low, int high) { return (axis.flip != 0 ? -high : low) - axis.home; }

/// Limits an axis to the cells from `low` to before `high`, and puts the ray where it is at time 0. All cells before
/// those count as the one just before, and all after as the one just after.
VOXWALK_FUNCTION void vwClip(VOXWALK_INOUT(VwAxis) axis, int low, int high) {
    axis.last = (axis.flip != 0 ? -low : high) - 1 - axis.home;
    axis.cell = axis.highest = clamp(axis.cell, vwFirstOf(axis, low, high) - 1, axis.last + 1);
    axis.plane = axis.last + 2;
}

/// The axis with the range of those cells that holds the ray at `time`, which is exact. `first` is the lowest.
VOXWALK_FUNCTION VwAxis vwAxisAt(VwAxis axis, int first, uint time, bool isInFastRange) {
    // Beyond 2^95, a ray in the fast range is too far out for vwNarrow.
    float bounded = vwFloatOf(min(vwMagnitudeOf(time), vwPowerOfTwo(95)) | (time & vwSignBit));
    if (axis.speed != 0u) {
        axis.cell = first - 1;
        axis.highest = time == (vwInfinity | vwSignBit) ? axis.cell : axis.last + 1;
    }
    if (isInFastRange) vwNarrow(axis, vwRangeAt(axis, bounded));
    return axis;
}

/// When the ray reaches `first` on an axis where it is still before that, as a number in the same order.
VOXWALK_FUNCTION int vwWaitFor(VwAxis axis, int first) {
    return axis.cell < first ? vwRankOf(vwBitsOf(vwEstimatedTime(axis, first))) : -0x7fffffff - 1;
}

/// Puts `walk` in the ray's first cell from `low` to before `high`, a box in the index range. False if there is none,
/// though that cell may yet prove to be past the ray's end.
VOXWALK_FUNCTION bool vwStart(VOXWALK_INOUT(VwWalk) walk, VwRay ray, VOXWALK_INT3 low, VOXWALK_INT3 high) {
    walk.x = vwMirrored(ray.origin.x, ray.direction.x);
    walk.y = vwMirrored(ray.origin.y, ray.direction.y);
    walk.z = vwMirrored(ray.origin.z, ray.direction.z);
    walk.tMin = vwBitsOf(ray.tMin);
    walk.tMax = vwBitsOf(ray.tMax);
    walk.face = vwNoAxis;
    uint fastest = max(max(walk.x.speed, walk.y.speed), walk.z.speed);
    uint farthest = max(max(vwMagnitudeOf(walk.x.origin), vwMagnitudeOf(walk.y.origin)), vwMagnitudeOf(walk.z.origin));
    int from = vwRankOf(walk.tMin);
    int to = vwRankOf(walk.tMax);
    walk.isPoint = fastest == 0u || from == to;
    walk.isInFastRange = vwIsInFastRange(walk.x) && vwIsInFastRange(walk.y) && vwIsInFastRange(walk.z);
    walk.isOnLattice =
        walk.isInFastRange && !walk.isPoint && vwIsOnLattice(walk.x) && vwIsOnLattice(walk.y) && vwIsOnLattice(walk.z);
    int infinity = int(vwInfinity);
    bool isValid = max(fastest, farthest) < vwInfinity && from <= to && from >= -infinity && from < infinity &&
                   to > -infinity && to <= infinity && low.x < high.x && low.y < high.y && low.z < high.z;
    if (!isValid) return false;

    vwClip(walk.x, low.x, high.x);
    vwClip(walk.y, low.y, high.y);
    vwClip(walk.z, low.z, high.z);
    int firstX = vwFirstOf(walk.x, low.x, high.x);
    int firstY = vwFirstOf(walk.y, low.y, high.y);
    int firstZ = vwFirstOf(walk.z, low.z, high.z);
    if (from != 0 || walk.isPoint) {
        walk.x = vwAxisAt(walk.x, firstX, walk.tMin, walk.isInFastRange);
        walk.y = vwAxisAt(walk.y, firstY, walk.tMin, walk.isInFastRange);
        walk.z = vwAxisAt(walk.z, firstZ, walk.tMin, walk.isInFastRange);
        vwResolve(walk);
        vwSettle(walk);
    }
    if (to != infinity) {
        walk.x.last = min(walk.x.last, vwAxisAt(walk.x, firstX, walk.tMax, walk.isInFastRange).highest);
        walk.y.last = min(walk.y.last, vwAxisAt(walk.y, firstY, walk.tMax, walk.isInFastRange).highest);
        walk.z.last = min(walk.z.last, vwAxisAt(walk.z, firstZ, walk.tMax, walk.isInFastRange).highest);
    }

    if (walk.isPoint) {
        // As a ray along x that ends in its first cell, it needs no case of its own in a leap.
        walk.x.last = min(walk.x.last, walk.x.cell);
        walk.x.speed = vwPowerOfTwo(0);
        walk.y.speed = walk.z.speed = 0u;
        walk.isInFastRange = false;
    }

    // All that lies before the box on one axis is empty. The axis that takes longest is nearly always the last to wait
    // for.
    while (!vwHasEnded(walk) && (walk.x.cell < firstX || walk.y.cell < firstY || walk.z.cell < firstZ)) {
        int waitX = vwWaitFor(walk.x, firstX);
        int waitY = vwWaitFor(walk.y, firstY);
        int waitZ = vwWaitFor(walk.z, firstZ);
        int longest = max(max(waitX, waitY), waitZ);
        walk.x.plane = waitX == longest ? firstX : walk.x.last + 1;
        walk.y.plane = waitY == longest ? firstY : walk.y.last + 1;
        walk.z.plane = waitZ == longest ? firstZ : walk.z.last + 1;
        vwLeaveBox(walk);
    }
    return !vwHasEnded(walk);
}

// The cell that it has reached.

VOXWALK_FUNCTION int vwIndexOf(VwAxis axis) { return (axis.cell + axis.home) ^ axis.flip; }

VOXWALK_FUNCTION VOXWALK_INT3 vwCellOf(VwWalk walk) {
    return VOXWALK_INT3(vwIndexOf(walk.x), vwIndexOf(walk.y), vwIndexOf(walk.z));
}

/// Whether the ray enters its cell before tMax.
VOXWALK_FUNCTION bool vwIsReached(VwWalk walk) {
    bool isReached = walk.face == vwNoAxis || walk.tMax == vwInfinity;
    if (!isReached) {
        // The estimate is off by 11u of itself, and by less than 2^-66 where a denormal is flushed.
        VwAxis axis = vwAxisOf(walk, walk.face);
        float time = vwEstimatedTime(axis, axis.cell);
        float latest = time + (abs(time) * (16.0f / 16777216.0f) + vwFloatOf(vwPowerOfTwo(-64)));
        isReached = walk.isInFastRange && latest < vwFloatOf(walk.tMax);
        if (!isReached)
            isReached = vwIsBefore(vwCrossingOf(axis, walk.face, axis.cell), vwCrossingAt(walk.tMax, vwTurnOfEnd));
    }
    return isReached;
}

/// The first cell has the normal of the last plane that is crossed exactly at tMin, if there is one.
VOXWALK_FUNCTION VOXWALK_INT3 vwNormalOf(VwWalk walk) {
    int face = walk.face;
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

/// When the ray enters its cell, to a relative 9u: a conversion, a subtraction and a division. A denormal time is zero.
VOXWALK_FUNCTION float vwEntryTimeOf(VwWalk walk) {
    int rank = vwRankOf(walk.tMin);
    if (walk.face != vwNoAxis) {
        // The exponents are kept apart, so that nothing overflows or is flushed on the way.
        VwAxis axis = vwAxisOf(walk, walk.face);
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
