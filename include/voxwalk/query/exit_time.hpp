// When a line leaves a cell that it is known to cross. A Hit does not say, and a filter that reads visits may ask.
#pragma once

#include "../walk/one_cell.hpp"
#include "interval.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Line3 L>
VOXWALK_PURE VOXWALK_NOINLINE ScalarOf<L> exactExitTime(const L& line, Rules rules, Vec3i cell) noexcept {
    return findVisit(line, rules, cell).visit.tExit;
}

/// The tExit of the visit to `cell`, whose tEnter is given.
///
/// It is the least of the far planes' times, if that is clear. With u = 2^-53, each is off by up to 3u, so a time that
/// is 8u below the others is that of the first crossing. Where two are closer, the exact predicate decides.
template <Line3 L>
VOXWALK_ALWAYS_INLINE ScalarOf<L> exitTime(const L& line, Rules rules, const Vec3i& cell, ScalarOf<L> tEnter) noexcept {
    using T = ScalarOf<L>;
    if (!isInFastRange(line)) return exactExitTime(line, rules, cell);
    double times[3];
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const double origin = originOf(line)[i];
        const double direction = directionIn<L>(origin, headOf(line)[i]);
        const std::int32_t plane = cell[i] + std::int32_t{direction > 0};
        times[i] = direction == 0 ? 0x1p200 : planeTime<double>(plane, origin, direction);
    }
    const double first = lesser(lesser(times[0], times[1]), times[2]);
    const double second = greater(lesser(times[0], times[1]), lesser(greater(times[0], times[1]), times[2]));
    const T leaves = narrowedTime<T>(lesser(first, 0x1p100));
    const bool isClear = first + magnitudeOf(first) * 0x1p-50 < second && tEnter < leaves && first < 0x1p100;
    if (isClear && rankOf(leaves) < rankOf(tMaxOf(line))) [[likely]] {
        return leaves;
    }
    return exactExitTime(line, rules, cell);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
