// Mirroring a ray, and finding its first cell in a box.

struct VwRay {
    VOXWALK_FLOAT3 origin;
    VOXWALK_FLOAT3 direction;
    float tMin;
    float tMax;
};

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
    walk.hasLeapt = false;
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
        vwResolve(walk, vwNoAxis);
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
