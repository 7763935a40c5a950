// Where a walk starts and ends, and how it jumps to a box in constant time. Cells here are mirrored.
#pragma once

#include <cstdint>

#include "mirrored_line.hpp"
#include "position.hpp"
#include "rules.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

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
    return !line.isFast && (line.moving == 0 || rankOf(line.tMin) == rankOf(line.tMax));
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
struct EndCells {
    Vec<std::int32_t, N> first;
    Vec<std::int32_t, N> last;
    Axes startFace = 0;  ///< The axis of the first cell's normal, if it has one.
    Axes inPlane = 0;    ///< The axes that rest on a plane.

    VOXWALK_INLINE EndCells(const MirroredLine<N>& line, Rules rules) noexcept {
        Position start[N];
        Position end[N];
        if (line.isFast) {
            fastPositions(line, End::start, start);
            fastPositions(line, End::finish, end);
        } else {
            findPositions(line, End::start, start);
            findPositions(line, End::finish, end);
        }
        const CrossedAtEnds crossed(line, rules);
        Axes onPlane = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            first[i] = start[i].cell(hasBit(crossed.atStart | ~line.moving, i));
            last[i] = end[i].cell(hasBit(crossed.atEnd | ~line.moving, i));
            onPlane |= axisIf(i, start[i].isOnPlane);
        }
        startFace = lastOfTie(onPlane & line.moving & crossed.atStart, line.backward);
        inPlane = onPlane & ~line.moving;
    }

private:
    enum class End : std::uint8_t { start, finish };

    struct Positions {
        Position at[N];
    };

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE VOXWALK_PURE static Positions positionsAt(MirroredLine<N> line,
                                                                                   End end) noexcept {
        const bool isSegmentEnd = !line.isRay && end == End::finish;
        const double& t = end == End::finish ? line.tMax : line.tMin;
        Positions found;
        for (int i = 0; i < N; ++i) {
            found.at[i] = isSegmentEnd ? positionOf(line.head[i], line.isInSafeRange) : positionAt(line, i, t);
        }
        return found;
    }

    VOXWALK_INLINE static void findPositions(const MirroredLine<N>& line, End end, Position (&at)[N]) noexcept {
        const Positions found = positionsAt(line, end);
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) at[i] = found.at[i];
    }

    VOXWALK_INLINE static void fastPositions(const MirroredLine<N>& line, End end, Position (&at)[N]) noexcept {
        const double& t = end == End::finish ? line.tMax : line.tMin;
        const bool isOrigin = end == End::start && magnitudeBits(t) == 0;
        if (isOrigin || !line.isRay) {
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) at[i] = FixedPoint(isOrigin ? line.origin[i] : line.head[i]).position();
            return;
        }
        // No direction is below 2^-60, so by 2^100 every moving axis is out of reach.
        const double capped = exponentOf(t) < 100 ? t : 0x1p100;
        std::int64_t doubt = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) at[i] = {fastFloorAt(line, i, capped, doubt), false};
        if (doubt < 0) [[unlikely]] {
            findPositions(line, end, at);
        }
    }
};

/// `box`, mirrored on the axes where `flip` is -1. It lies within 2^31 of zero.
template <int N>
VOXWALK_INLINE Box<std::int32_t, N> flipped(const Box<std::int32_t, N>& box,
                                            const Vec<std::int32_t, N>& flip) noexcept {
    Box<std::int32_t, N> mirrored;
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        // Swaps and negates the two with no branch on a direction's sign.
        const std::int32_t swap = (box.min[i] ^ box.max[i]) & flip[i];
        mirrored.min[i] = (box.min[i] ^ swap ^ flip[i]) - flip[i];
        mirrored.max[i] = (box.max[i] ^ swap ^ flip[i]) - flip[i];
    }
    return mirrored;
}

/// `box`, cut to the index range and mirrored.
template <int N>
VOXWALK_INLINE Box<std::int32_t, N> mirroredBox(const Box<std::int32_t, N>& box,
                                                const Vec<std::int32_t, N>& flip) noexcept {
    const auto cut = [](const Vec<std::int32_t, N>& corner) {
        return Vec<std::int32_t, N>::from([&](int i) { return clamped(corner[i], -indexLimit, indexLimit); });
    };
    return flipped<N>({cut(box.min), cut(box.max)}, flip);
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

/// The cell that a moving line is in just before it reaches a far side of `box`, which is not mirrored.
template <int N>
VOXWALK_INLINE Vec<std::int32_t, N> cellBeforeExit(const MirroredLine<N>& line, const Box<std::int32_t, N>& box,
                                                   const Vec<std::int32_t, N>& from) noexcept {
    const Vec<std::int32_t, N> planes = mirroredBox(box, line.flip).max;
    return cellBefore(line, line.soonest(line.moving, planes), planes, from);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
