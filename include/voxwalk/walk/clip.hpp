// Where a walk starts and ends, and how it jumps to a box in constant time. Cells here are mirrored.
#pragma once

#include <cstdint>

#include "mirrored_line.hpp"
#include "position.hpp"
#include "rules.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Whether `line` is valid and has a time at which it exists.
template <Line L>
VOXWALK_INLINE bool hasPoints(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        const std::int64_t endless = rankOf(infinity<ScalarOf<L>>);
        const std::int64_t tMin = rankOf(line.tMin);
        const std::int64_t tMax = rankOf(line.tMax);
        if (tMin > tMax || tMin == endless || tMax == -endless) return false;
    }
    return isValid(line);
}

template <int N>
VOXWALK_INLINE bool isPoint(const MirroredLine<N>& line) noexcept {
    return line.moving == 0 || rankOf(line.tMin) == rankOf(line.tMax);
}

/// The axes on which a plane that lies exactly at an end of the line is crossed.
struct CrossedAtEnds {
    Axes atStart;
    Axes atEnd;

    template <int N>
    VOXWALK_INLINE CrossedAtEnds(const MirroredLine<N>& line, Rules rules) noexcept {
        const bool isOpen = rules.ends == Ends::open && !isPoint(line);
        const bool isCover = rules.ties == Ties::supercover;
        atStart = isOpen ? ~0U : isCover ? 0 : ~line.backward;
        atEnd = isOpen ? 0 : isCover ? ~0U : ~line.backward;
    }
};

/// The first and last cells of the unbounded walk. Each coordinate stops just outside the index range.
template <int N>
struct Course {
    Vec<std::int32_t, N> first;
    Vec<std::int32_t, N> last;
    Axes startFace = 0;  ///< The axis of the first cell's normal, if it has one.
    Axes inPlane = 0;    ///< The axes that rest on a plane.

    VOXWALK_INLINE Course(const MirroredLine<N>& line, Rules rules) noexcept {
        const CrossedAtEnds crossed(line, rules);
        Axes onPlane = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const Position start = positionAt(line, i, line.tMin);
            const Position end = line.isRay ? positionAt(line, i, line.tMax) : positionOf(line.head[i], line.isTame);
            first[i] = start.cell(hasBit(crossed.atStart | ~line.moving, i));
            last[i] = end.cell(hasBit(crossed.atEnd | ~line.moving, i));
            onPlane |= axisIf(i, start.isOnPlane);
        }
        startFace = lastOfTie(onPlane & line.moving & crossed.atStart, line.backward);
        inPlane = onPlane & ~line.moving;
    }
};

/// `box`, cut to the index range and mirrored.
template <int N>
VOXWALK_INLINE Box<std::int32_t, N> mirroredBox(const Box<std::int32_t, N>& box,
                                                const Vec<std::int32_t, N>& flip) noexcept {
    Box<std::int32_t, N> mirrored;
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        const std::int32_t low = clamped(box.min[i], -indexLimit, indexLimit);
        const std::int32_t high = clamped(box.max[i], -indexLimit, indexLimit);
        // Swaps and negates the two where flip is -1, with no branch on a direction's sign.
        const std::int32_t swap = (low ^ high) & flip[i];
        mirrored.min[i] = (low ^ swap ^ flip[i]) - flip[i];
        mirrored.max[i] = (high ^ swap ^ flip[i]) - flip[i];
    }
    return mirrored;
}

/// The cell that the walk is in just before the `tied` axes reach their `planes`. It is never behind `from`.
template <int N>
VOXWALK_INLINE Vec<std::int32_t, N> cellBefore(const MirroredLine<N>& line, Axes tied,
                                               const Vec<std::int32_t, N>& planes,
                                               const Vec<std::int32_t, N>& from) noexcept {
    const int axis = lowestBit(tied);
    const Instant when = line.crossing(axis, planes[axis]);
    Vec<std::int32_t, N> cell = from;
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        if (!line.moves(i)) continue;
        cell[i] = greater(from[i], hasBit(tied, i) ? planes[i] - 1 : positionAt(line, i, when).cell(false));
    }
    return cell;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
