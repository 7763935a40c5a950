// Does the ray cross the unit cell that its descent has come to, and through which faces?
//
// It crosses the cell if it passes within half a cell of the centre in all three views, between its two ends. The face
// is told by the side on which it passes the cell's near corner. Each of these distances is known to within
// RayConstants::margin. If all are further than that from where the answer would change, the answer is *clear*. If not,
// it is left to the exact predicate.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "precompute.inl"
#endif

// The order in which the line crosses the three planes through a corner. Each digit is the axis for one set of negative
// offsets, the last digit for none. Two sets cannot occur.
VOXWALK_ALWAYS_INLINE int firstCrossed(PerAxis offsets) noexcept { return 0x01010022 >> 4 * negativeAxes(offsets) & 3; }
VOXWALK_ALWAYS_INLINE int lastCrossed(PerAxis offsets) noexcept { return 0x22001010 >> 4 * negativeAxes(offsets) & 3; }

/// False if the line clearly misses the cell at `corner`, which is mirrored. Otherwise sets all of `found` but `leaf`.
VOXWALK_ALWAYS_INLINE bool classifyCell(const RayConstants& ray, PerAxis corner, Detail wanted,
                                        FoundCell& found) noexcept {
    const PerAxis half = onEachAxis(0.5);
    const PerAxis ofNearCorner = offsetsOfPoint(ray, corner);
    const PerAxis ofCentre = ofNearCorner + (perAxis(ray.weight) - half);

    // The least distance by which anything that matters is decided.
    PerAxis clearance = half - magnitudes(ofCentre);
    if (isAnyBelow(clearance, -RayConstants::margin)) return false;

    const Vec3i cell = truncated(mirrored(corner + half, perAxis(ray.direction)) - half);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) found.cell[i] = cell[i];

    const PerAxis pastStart = corner - perAxis(ray.start);
    clearance = lower(clearance, lower(pastStart + onEachAxis(1), perAxis(ray.end) - corner));
    bool mayStartInside = false;
    if (wanted >= Detail::entry) {
        clearance = lower(clearance, magnitudes(ofNearCorner));
        found.entryAxis = lastCrossed(ofNearCorner);
        mayStartInside = hasBit(negativeAxes(pastStart - onEachAxis(RayConstants::margin)), found.entryAxis);
    }
    if (wanted == Detail::entryAndExit) {
        const PerAxis ofFarCorner = ofCentre + (perAxis(ray.weight) - half);
        clearance = lower(clearance, magnitudes(ofFarCorner));
        found.exitAxis = firstCrossed(ofFarCorner);
    }
    found.isClear = !mayStartInside && !isAnyBelow(clearance, RayConstants::margin);
    return true;
}
