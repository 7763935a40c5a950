// One line made ready to descend the octree, and the check of the unit cells that it finds.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"
#include "../walk/clip.hpp"
#include "projection.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// What floating point can tell about a unit cell. An axis is `inDoubt` where crossings are too close to order.
struct Verdict {
    static constexpr int inDoubt = -1;

    bool isCrossed;  ///< False proves nothing.
    int entryAxis;
    int exitAxis;
};

/// A line in the master cell's frame, mirrored to run in the positive direction.
struct Probe {
    // In 16-bit units, a part's offset is off by under 1 for dropping the low bits, 3 for up to six weights rounded to
    // the nearest, and 1/8 for the double arithmetic (see `tolerance`). In 32-bit units, a level adds under 1 for each
    // of six weights and 3 for the child's term, and multiplies what came before by 4. Offsets are worked out afresh
    // at `refreshLevel`, so that at most seven levels do: under 4^7 (3 + 9) / 2^16 = 3 more. That is below 8 in all.
    static constexpr int margin = 8;
    static constexpr int refreshLevel = 7;
    static constexpr double scale = (window - 2 * margin) * 0x1p16;

    // Cells and the origin are within 2^33 of each other, and the weights add up to 1. A weight has two roundings that
    // the other does not share, a distance two, and the product and difference two more: 2^33 * 6 * 2^-53 < 2^-17.
    static constexpr double farthestOrigin = 0x1p31;
    static constexpr double tolerance = 0x1p-16 * scale;

    enum class State : std::uint8_t { ready, misses, unsuitable };

    double origin[3];
    double weightA[projectionCount];
    double weightB[projectionCount];
    Offset first;  ///< No cell of the walk is lower on any axis.
    Offset last;   ///< Nor higher.
    Offset flip;   ///< XOR this to mirror an offset.
    bool startsInside;

    /// `line` has points. It is unsuitable if it is one point, its numbers are extreme, or its cells do not form one
    /// chain.
    VOXWALK_INLINE State aim(const MirroredLine<3>& line, Rules rules, const Place& master) noexcept {
        if (!line.isTame || isPoint(line)) return State::unsuitable;
        const Course<3> course(line, rules);
        const std::int64_t top = (std::int64_t{4} << 2 * master.level) - 1;
        std::int64_t before = 0;  // negative if the line starts before the master cell on some axis
        std::int64_t past = 0;    // negative if it is over before the master cell, or starts after it
        double farthest = 0;
        double direction[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const std::int64_t corner = (master.corner[i] + (top & line.flip[i])) ^ line.flip[i];
            const std::int64_t from = course.first[i] - corner;
            const std::int64_t to = course.last[i] - corner;
            before |= from;
            past |= (top - from) | to;
            first[i] = static_cast<std::uint32_t>(greater<std::int64_t>(from, 0));
            last[i] = static_cast<std::uint32_t>(lesser(to, top));
            flip[i] = static_cast<std::uint32_t>(top & line.flip[i]);
            // An axis at rest is moved to the middle of its cell, which changes no cell and leaves no doubt.
            origin[i] = (line.moves(i) ? line.origin[i] : course.first[i] + 0.5) - static_cast<double>(corner);
            farthest = greater(farthest, magnitudeOf(line.origin[i]));
            // The addend changes no tame direction, and spares two axes at rest a division by zero.
            direction[i] = opaque(line.head[i] - line.tail[i]) + 0x1p-400;
        }
        if (farthest > farthestOrigin || (rules.ties == Ties::supercover && course.inPlane != 0)) {
            return State::unsuitable;
        }
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            const double perUnit = scale / (direction[firstAxis(p)] + direction[secondAxis(p)]);
            weightA[p] = direction[secondAxis(p)] * perUnit;
            weightB[p] = direction[firstAxis(p)] * perUnit;
        }
        startsInside = before >= 0;
        return past < 0 ? State::misses : State::ready;
    }

    /// The scaled offset of a point.
    [[nodiscard]] VOXWALK_INLINE double offsetAt(const Offset& point, int p) const noexcept {
        const double along = opaque(point[firstAxis(p)] - origin[firstAxis(p)]);
        const double across = opaque(point[secondAxis(p)] - origin[secondAxis(p)]);
        return along * weightA[p] - across * weightB[p];
    }

    /// Judges a cell that the descent found. One that the line clearly crosses is on the walk: its forebears were cut
    /// to `first` and `last`, which are exact.
    [[nodiscard]] VOXWALK_INLINE Verdict judge(const Offset& cell) const noexcept {
        double atNearCorner[projectionCount];
        double atFarCorner[projectionCount];
        double clearance = scale;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            atNearCorner[p] = offsetAt(cell, p);
            atFarCorner[p] = weightB[p] - weightA[p] - atNearCorner[p];
            clearance = lesser(clearance, lesser(atNearCorner[p] + weightA[p], weightB[p] - atNearCorner[p]));
        }
        return {clearance > tolerance, clearWinner(atNearCorner), clearWinner(atFarCorner)};
    }

private:
    /// The axis that clearly beats both others, where a positive lead favours a projection's first axis.
    VOXWALK_INLINE static int clearWinner(const double (&lead)[projectionCount]) noexcept {
        return int{lesser(lead[0], lead[1]) > tolerance} + 2 * int{lesser(-lead[0], lead[2]) > tolerance} +
               3 * int{greater(lead[1], lead[2]) < -tolerance} + Verdict::inDoubt;
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
