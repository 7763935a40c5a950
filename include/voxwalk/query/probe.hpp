// One plain line made ready to descend the octree.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "../octree/parts.hpp"
#include "../support/floats.hpp"
#include "../walk/instant.hpp"
#include "../walk/rules.hpp"
#include "crossing_table.hpp"
#include "passage.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The line, mirrored to run in the positive direction, and measured from the master cell's corner.
///
/// A cell's offsets are those of projection.hpp plus half its edge, in units of which it is `cellWidth` wide, modulo
/// 2^64. So the line touches it where all three are from 0 to `cellWidth`. Values pass through `opaque` on their way
/// into the arrays, as g++ would otherwise gather them into vectors, which takes longer.
struct Probe {
    static constexpr std::uint64_t cellWidth = std::uint64_t{1} << 63;

    // With u = 2^-53: positions are within 2^33 cells, so two add up to under 2^34, and two such sums differ by under
    // 2^35. A weight is off by 2u for the directions and 2u for their sum and quotient, which makes 8u * 2^34. The
    // conversion and product at the origin cost 2u * 2^34, and all that is cut off is under 2^-25. That is below 2^-15.
    static constexpr std::uint64_t unitMargin = cellWidth >> 15;

    /// Positions have this many.
    static constexpr int fractionBits = 28;
    static constexpr std::int64_t one = std::int64_t{1} << fractionBits;

    /// What `start` and `end` may be off by: 2u of a travel of up to 2^62, and 1 for each of two roundings.
    static constexpr std::int64_t slack = 1 << 11;

    std::uint64_t weight[projectionCount];        ///< a, in units of `cellWidth`. The other weight is 1 - a.
    std::uint64_t originOffset[projectionCount];  ///< A position.
    const std::uint8_t* patterns[projectionCount];
    std::int64_t start[3];   ///< A position that is not after the line's start.
    std::int64_t end[3];     ///< One that is in no cell before the last.
    std::uint64_t first[3];  ///< No cell of the walk in the master cell is lower on any axis.
    std::uint64_t last[3];   ///< Nor higher.
    std::uint64_t flip[3];   ///< XOR this to mirror a cell.
    bool startsInside;
    bool endsInside;

    /// Returns false if the line misses the master cell.
    template <Line3 L>
    VOXWALK_INLINE bool aim(const L& line, Rules rules, const Place& master) noexcept {
        const std::int64_t edge = std::int64_t{4} << 2 * master.level;
        const Axis axes[3] = {axisOf(line, 0, master, edge), axisOf(line, 1, master, edge),
                              axisOf(line, 2, master, edge)};
        double a[projectionCount];
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            const Axis& along = axes[firstAxis(p)];
            const Axis& across = axes[secondAxis(p)];
            a[p] = opaque(across.speed / (along.speed + across.speed));
            weight[p] = opaque(static_cast<std::uint64_t>(cutOff(a[p] * 0x1p62)) << 1);
            originOffset[p] = opaque(static_cast<std::uint64_t>(
                cutOff(static_cast<double>(along.origin + across.origin) * a[p]) - across.origin));
            patterns[p] = crossings().patternOf[weight[p] >> (63 - CrossingTable::slopeBits)];
            // Every level waits for this row's first half, and the table is too large for the nearest cache.
            VOXWALK_UNROLL
            for (int offset = 0; offset < CrossingTable::offsets / 2; offset += 64) prefetch(patterns[p] + offset);
            if (weight[p] == cellWidth / 2 && rules.ties == Ties::faceConnected) [[unlikely]] {
                originOffset[p] += static_cast<std::uint64_t>(shiftOfDiagonal(line, firstAxis(p), secondAxis(p)));
            }
        }
        findEnds(line, rules, axes, edge);
        return findFirstAndLast(edge) && (startsInside || passesNear(a, edge));
    }

    /// The offset of a cell that is 2^edgeBits wide, with `i` and `j` of its kind before it on the projection's axes.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t offsetOf(int p, std::uint64_t i, std::uint64_t j,
                                                        std::uint64_t edgeBits) const noexcept {
        return (i + j + 1) * weight[p] - opaque(j * cellWidth + (originOffset[p] << (63 - fractionBits - edgeBits)));
    }

    /// The bits in which the first and last cells differ, on any axis.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t differingBits() const noexcept {
        return (first[0] ^ last[0]) | (first[1] ^ last[1]) | (first[2] ^ last[2]);
    }

private:
    /// The line on one axis. Its positions are rounded down.
    struct Axis {
        double scale;  ///< `one`, with the sign of the direction; zero at rest.
        double speed;
        std::int64_t corner;  ///< The master cell's.
        std::int64_t origin;
    };

    VOXWALK_INLINE static std::int64_t cutOff(double value) noexcept { return static_cast<std::int64_t>(value); }

    /// floor(coordinate * scale), where `scale` is `one` with a sign.
    template <Real T>
    VOXWALK_INLINE static std::int64_t positionOf(T coordinate, double scale) noexcept {
        // Most floats have no bits below a position's, and the whole descent waits for this.
        const auto leastWhole = bitsOf(powerOfTwo<T>(FloatFormat<T>::fractionBits - fractionBits));
        if (std::same_as<T, double> || magnitudeBits(coordinate) - 1 < leastWhole - 1) [[unlikely]] {
            forgetMemory();  // keeps this a branch
            return floorOf(coordinate * scale);
        }
        return cutOff(coordinate * scale);
    }

    template <Line3 L>
    VOXWALK_INLINE Axis axisOf(const L& line, int i, const Place& master, std::int64_t edge) noexcept {
        const double from = originOf(line)[i];
        const double direction = directionIn<L>(from, headOf(line)[i]);
        const std::int64_t corner = master.corner[i];
        if (magnitudeBits(direction) == 0) [[unlikely]] {
            // The middle of the cell changes no cell and leaves no doubt. This speed is too small to leave it, spares a
            // division by zero, and keeps two axes at rest from tying.
            flip[i] = 0;
            return {0, powerOfTwo<double>(-200 - 100 * i), 0, (floorOf(from) - corner) * one + one / 2};
        }
        const auto backward = static_cast<std::int64_t>(bitsOf(direction)) >> 63;
        flip[i] = opaque(static_cast<std::uint64_t>(backward & (edge - 1)));
        const double scale = signOf(direction) * one;
        const std::int64_t mirroredCorner = ((corner ^ backward) - static_cast<std::int64_t>(flip[i])) * one;
        return {scale, magnitudeOf(direction), mirroredCorner,
                opaque(positionOf(originOf(line)[i], scale) - mirroredCorner)};
    }

    /// A diagonal through the corners of the axes `i` and `j` ties at every step, and its offsets are whole halves. So
    /// shifting them by a few margins settles every tie, and changes nothing else. Any other line gets zero.
    template <Line3 L>
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE static std::int64_t shiftOfDiagonal(const L& line, int i, int j) noexcept {
        const auto mirrored = [&line](int axis, double& origin, double& direction) {
            const double from = onAxis(originOf(line), axis);
            const double head = onAxis(headOf(line), axis);
            direction = directionIn<L>(from, head);
            origin = opaque(from * signOf(direction));
            return RayLine<L> || isExactDifference(head, from, direction);
        };
        double origin[2];
        double direction[2];
        if (!mirrored(i, origin[0], direction[0]) || !mirrored(j, origin[1], direction[1])) return 0;
        const double apart = opaque(origin[0] - origin[1]);
        const bool ties = magnitudeOf(direction[0]) == magnitudeOf(direction[1]) && isWhole(apart) &&
                          isExactDifference(origin[0], origin[1], apart);
        // At a tie, the lower axis goes first if it runs forward, and last if it runs backward.
        constexpr auto shift = static_cast<std::int64_t>(4 * unitMargin >> (63 - fractionBits));
        return ties ? cutOff(signOf(direction[0])) * shift : 0;
    }

    /// Where the origin or a segment's end is the point it is exact, so under `open` a plane there is left out. A
    /// travel is cut off where it has left every cell behind.
    template <Line3 L>
    VOXWALK_INLINE void findEnds(const L& line, Rules rules, const Axis (&axes)[3], std::int64_t edge) noexcept {
        constexpr double longest = 0x1p62;
        const std::int64_t isClosed{rules.ends == Ends::closed};
        const auto set = [&](std::int64_t(&point)[3], auto positionOn) {
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) point[i] = opaque(positionOn(axes[i], i));
        };
        if (magnitudeBits(tMinOf(line)) == 0) [[likely]] {
            set(start, [&](const Axis& axis, int) { return axis.origin - isClosed; });
        } else {
            set(start, [&](const Axis& axis, int) {
                return axis.origin + cutOff(clamped(tMinOf(line) * (one * axis.speed), -longest, longest)) - slack;
            });
        }
        if constexpr (SegmentLine<L>) {
            set(end, [&](const Axis& axis, int i) {
                return axis.scale == 0 ? axis.origin : isClosed - 1 - positionOf(line.to[i], -axis.scale) - axis.corner;
            });
        } else if (exponentOf(line.tMax) < 100) {
            const double most = opaque(longest);  // g++ would branch on a constant
            const double time = double{line.tMax} * one;
            set(end,
                [&](const Axis& axis, int) { return axis.origin + cutOff(lesser(time * axis.speed, most)) + slack; });
        } else {
            set(end, [&](const Axis&, int) { return edge * one; });
        }
    }

    /// False if there is no cell between them.
    VOXWALK_INLINE bool findFirstAndLast(std::int64_t edge) noexcept {
        startsInside = (start[0] | start[1] | start[2]) >= 0;
        endsInside = lesser(lesser(end[0], end[1]), end[2]) < edge * one;
        std::int64_t room = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const std::int64_t lowest = opaque(greater<std::int64_t>(start[i] >> fractionBits, 0));
            const std::int64_t highest = opaque(lesser(end[i] >> fractionBits, edge - 1));
            room |= highest - lowest;
            first[i] = static_cast<std::uint64_t>(lowest);
            last[i] = static_cast<std::uint64_t>(highest);
        }
        return room >= 0;
    }

    /// Whether the line comes within an eighth of the master cell's edge of it. Farther away, offsets would wrap
    /// around.
    [[nodiscard]] VOXWALK_INLINE bool passesNear(const double (&a)[projectionCount], std::int64_t edge) const noexcept {
        const std::int64_t width = edge * one;
        std::uint64_t farthest = 0;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            const auto offset = static_cast<std::uint64_t>(cutOff(a[p] * static_cast<double>(width)) + width / 8);
            farthest = greater(farthest, offset - originOffset[p]);
        }
        return farthest <= static_cast<std::uint64_t>(width + width / 4);
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
