// The part of a line that lies in an image, set up for Siddon's walk in fixed point.
//
// The chord's length is cut into 2^30 or 2^52 *ticks*. On each axis the planes are then crossed at first, first +
// delta, and so on, all whole numbers. Adding those is exact, so every instruction set gives the same lengths.
//
// The error bound. A plane's time is worked out in doubles with two roundings, and a segment's direction has a third.
// With the two of its conversion to ticks, it is off by under 2^-50 of D, the distance from the line's origin to the
// chord's far end. `first` is rounded by up to one tick, and `delta` by half of one, or three with 2^52 ticks. So of n
// crossings, each is off by under e = (n + 4) 2^-31 L + 2^-50 D, for the chord's length L, or (n + 4) 2^-50 L + 2^-50
// D. A crossing that is off by e puts that much length in another cell, which changes a sum by up to 2 M e, where no
// value is larger than M. With the two ends, that makes 2 M (n + 2) e. Adding up the n + 1 terms, of two roundings
// each, and scaling the total costs (n + 5) u M L more, for the unit roundoff u.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../geometry/length.hpp"
#include "../geometry/line.hpp"

namespace voxwalk::detail {

/// `Tick` is std::int32_t or double. A time up to the chord's length, plus a delta of as much, is exact in either.
template <class Tick>
inline constexpr Tick ticksInChord = static_cast<Tick>(std::is_integral_v<Tick> ? 0x1p30 - 1 : 0x1p52);

/// Offsets and strides count the image's elements.
template <class Tick, int N>
struct Chord {
    Tick first[N];
    Tick delta[N];
    Tick stride[N];  ///< What a crossing adds to the offset.
    Tick offset;     ///< That of the first cell.
    Tick end;        ///< Before any crossing that would leave the image.
    double share;    ///< How much of the line's direction it spans.
};

/// The extents and strides of an image.
template <int N>
struct ImageShape {
    Vec<std::int32_t, N> size;
    Vec<std::int64_t, N> stride;
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A valid line in doubles. Its direction is scaled by a power of two, so that its times neither overflow nor vanish.
template <int N>
struct ScaledLine {
    Vec<double, N> origin;
    Vec<double, N> direction;
    double tMin;
    double tMax;
    double scale = 1;

    template <Line L>
    VOXWALK_ALWAYS_INLINE explicit ScaledLine(const L& line) noexcept {
        const auto wide = [](const PointOf<L>& point) {
            return Vec<double, N>::from([&](int i) { return widened(point[i]); });
        };
        origin = wide(originOf(line));
        const Vec<double, N> head = wide(headOf(line));
        // Floats are never that large or small.
        if constexpr (std::same_as<ScalarOf<L>, double>)
            scale = RayLine<L> ? safeScaleFor(head) : lesser(safeScaleFor(head), safeScaleFor(origin));
        direction = Vec<double, N>::from([&](int i) {
            return RayLine<L> ? optBarrier(head[i] * scale) : optBarrier(head[i] * scale - origin[i] * scale);
        });
        const auto scaled = [&](const double& t) {
            return isFinite(t) ? clamped(t / scale, -0x1p1022, 0x1p1022) : signOf(t) * 0x1p1022;
        };
        tMin = scaled(widened(tMinOf(line)));
        tMax = scaled(widened(tMaxOf(line)));
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE double timeOf(int axis, std::int32_t plane) const noexcept {
        return over(plus<double>(plane, -origin[axis]), direction[axis]);
    }
};

/// The cell of a moving axis that the line is in just after the time `t`.
template <int N>
VOXWALK_ALWAYS_INLINE std::int32_t cellAfter(const ScaledLine<N>& line, int axis, double t,
                                             std::int32_t size) noexcept {
    const double estimate = plus(line.origin[axis], times(t, line.direction[axis]));
    const auto nearest = static_cast<std::int32_t>(clamped<double>(estimate + 0.5, 0, size));
    // The estimate is off by under 2^-50 of its terms. Nearer to a plane than that, the plane's own time tells the
    // side.
    const bool isClear = magnitudeOf(estimate - nearest) > 0x1p-48 * (magnitudeOf(line.origin[axis]) + size);
    if (isClear || nearest == 0 || nearest == size)
        return static_cast<std::int32_t>(clamped<double>(estimate, 0, size - 1));
    const bool isPast = line.timeOf(axis, nearest) <= t;
    return nearest - std::int32_t{isPast == (line.direction[axis] < 0)};
}

/// Sets `chord` for a valid line in cell space. False if it has no length in the image.
template <class Tick, int N>
VOXWALK_ALWAYS_INLINE bool findChord(const ScaledLine<N>& line, const ImageShape<N>& image,
                                     Chord<Tick, N>& chord) noexcept {
    double enter = line.tMin;
    double leave = line.tMax;
    bool moves = false;
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        if (line.direction[i] == 0) {
            if (rankOf(line.origin[i]) < 0 || line.origin[i] >= image.size[i]) return false;
            continue;
        }
        const double low = line.timeOf(i, 0);
        const double high = line.timeOf(i, image.size[i]);
        enter = greater(enter, lesser(low, high));
        leave = lesser(leave, greater(low, high));
        moves = true;
    }
    if (!moves || enter >= leave || leave - enter < 0x1p-960) return false;

    constexpr auto full = static_cast<double>(ticksInChord<Tick>);
    const double ticksPerTime = over(full, optBarrier(leave - enter));
    const auto wholeTicks = [](double ticks) {
        return static_cast<std::int64_t>(plus(clamped(ticks, 1.0, double{full}), 0.5));
    };
    std::int64_t offset = 0;
    double end = full;
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        if (line.direction[i] == 0) {
            offset += static_cast<std::int64_t>(line.origin[i]) * image.stride[i];
            chord.first[i] = ticksInChord<Tick>;
            chord.delta[i] = 1;
            chord.stride[i] = 0;
            continue;
        }
        const std::int32_t cell = cellAfter(line, i, enter, image.size[i]);
        const std::int32_t flip = -std::int32_t{line.direction[i] < 0};
        offset += cell * image.stride[i];
        chord.first[i] =
            static_cast<Tick>(wholeTicks(times(plus(line.timeOf(i, cell + 1 + flip), -enter), ticksPerTime)));
        chord.delta[i] = static_cast<Tick>(wholeTicks(over(ticksPerTime, magnitudeOf(line.direction[i]))));
        chord.stride[i] = static_cast<Tick>(image.stride[i] * (flip | 1));
        // Whatever the rounding, the walk ends before it would leave. This sum is exact wherever it is the least.
        const std::int32_t cellsAhead = (cell ^ ~flip) + (image.size[i] & ~flip);
        end = lesser(end, plus<double>(chord.first[i], times<double>(cellsAhead, chord.delta[i])) - 1);
    }
    chord.offset = static_cast<Tick>(offset);
    chord.end = static_cast<Tick>(end);
    chord.share = optBarrier(leave - enter);
    return true;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
