// When and through which face a line enters a cell, once the axis is known.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "../octree/voxel_records.hpp"
#include "../walk/clock.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// One component of a line's direction, as the contract has it for times.
template <Line L>
VOXWALK_ALWAYS_INLINE double directionIn(double origin, double head) noexcept {
    return RayLine<L> ? head : optBarrier(head - origin);
}

/// A component of `v`, read by its address, as operator[] would branch on the axis.
template <class T>
VOXWALK_ALWAYS_INLINE T onAxis(const Vec<T, 3>& v, int axis) noexcept {
    return loadAt<T>(&v, axis);
}

/// The interval that a line spends in the layer of cells `index` on an axis along which it moves, with no denormal
/// number there.
template <Line3 L>
class Interval {
public:
    VOXWALK_ALWAYS_INLINE Interval(const L& line, int axis, std::int32_t index) noexcept
        : origin_(onAxis(originOf(line), axis)),
          direction_(directionIn<L>(origin_, onAxis(headOf(line), axis))),
          isBackward_(static_cast<std::int32_t>(bitsOf(direction_) >> 63)),
          index_(index) {}

    [[nodiscard]] VOXWALK_ALWAYS_INLINE ScalarOf<L> enters() const noexcept { return timeAt(index_ + isBackward_); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE ScalarOf<L> leaves() const noexcept { return timeAt(index_ + 1 - isBackward_); }

    /// The component on that axis of the normal of the face entered.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::int32_t facing() const noexcept { return 2 * isBackward_ - 1; }

private:
    [[nodiscard]] VOXWALK_ALWAYS_INLINE ScalarOf<L> timeAt(std::int32_t plane) const noexcept {
        return planeTime<ScalarOf<L>>(plane, origin_, direction_);
    }

    double origin_;
    double direction_;
    std::int32_t isBackward_;
    std::int32_t index_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
