// Does the ray come near a box at all? The descent asks this of the box around a node's cells, before it goes in.
//
// A node gets up to two tests. The quick one compares the box with the box around the ray's own cells. It has no
// margin, so a ray that starts on a wall and leaves it skips the whole wall. The other is the test of projection.hpp,
// for a box in place of a cube. Its margin does not grow with the node, as the table's does, so a ray that passes just
// above a wide floor skips that too. Only such shallow rays stay near a face for long enough to repay it.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "classify.inl"
#endif

/// The box that holds the ray's cells, as far as they are in the index range.
VOXWALK_ALWAYS_INLINE CellRange cellRangeOf(const RayConstants& ray) noexcept {
    const PerAxis start = mirrored(perAxis(ray.start), perAxis(ray.direction));
    const PerAxis end = mirrored(perAxis(ray.end), perAxis(ray.direction));
    const auto cellAt = [](PerAxis point) VOXWALK_INLINE_LAMBDA {
        return floors(higher(lower(point, onEachAxis(indexLimit)), onEachAxis(-indexLimit)));
    };
    return cellRange(cellAt(lower(start, end)), -cellAt(-higher(start, end)));
}

/// Whether it has a slope below 1/63 in some view.
VOXWALK_ALWAYS_INLINE bool isShallow(const RayConstants& ray) noexcept {
    return isAnyBelow(lower(perAxis(ray.weight), onEachAxis(1) - perAxis(ray.weight)), 0x1p-6);
}

/// True only if the line passes by the box with that centre, which is mirrored, and those half extents. The reach is
/// below 2^30, and off by 6u of that, which with the offset's 12u * 2^33 is still within the margin.
VOXWALK_ALWAYS_INLINE bool passesBy(const RayConstants& ray, PerAxis centre, PerAxis half) noexcept {
    const PerAxis reach = (firstOfPairs(half) - secondOfPairs(half)) * perAxis(ray.weight) + secondOfPairs(half);
    const PerAxis offsets = offsetsOfPoint(ray, centre) - perAxis(ray.tieBias);
    return isAnyBelow(reach - magnitudes(offsets), -RayConstants::margin);
}

/// The same for the Box3i whose bytes are there.
VOXWALK_ALWAYS_INLINE bool passesBy(const RayConstants& ray, const char* box) noexcept {
    const PerAxis half = (maxOfBoxAt(box) - minOfBoxAt(box)) * 0.5;
    return passesBy(ray, mirrored(minOfBoxAt(box) + half, perAxis(ray.direction)), half);
}

/// True only if the ray ends, or is past the Box3i whose bytes are there, before it crosses a plane through `corner`,
/// which is mirrored. A cell is given up on each side of the comparison, which is far more than any error.
VOXWALK_ALWAYS_INLINE bool leavesFirst(const RayConstants& ray, const char* box, PerAxis corner) noexcept {
    const PerAxis direction = perAxis(ray.direction);
    const PerAxis last =
        lower(higher(mirrored(minOfBoxAt(box), direction), mirrored(maxOfBoxAt(box), direction)), perAxis(ray.end));
    const PerAxis beyond = higher(last - corner, onEachAxis(0));
    const PerAxis planes = whereZero(beyond, last + onEachAxis(1), corner - onEachAxis(1));
    return hasBit(negativeAxes(last + onEachAxis(0.5) - planes), firstCrossed(offsetsOfPoint(ray, planes)));
}
