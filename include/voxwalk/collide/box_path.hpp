// The cells that a moving box overlaps at each instant, and where it comes to rest. It knows nothing of what is solid.
#pragma once

#include <cstdint>

#include "../walk/clip.hpp"
#include "../walk/clock.hpp"
#include "overlap.hpp"
#include "span.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Whether each number is in the fast range, which for boxes ends at 2^22 in floats and 2^28 in doubles. So sums stay
/// within the index range and where T holds every plane.
template <Real T>
VOXWALK_ALWAYS_INLINE bool areInFastRange(const Box<T, 3>& box, const Vec<T, 3>& motion) noexcept {
    constexpr int limit = std::same_as<T, float> ? 22 : 28;
    const auto isAxisInRange = [&](int i) {
        return isInFastRange<limit>(box.min[i]) && isInFastRange<limit>(box.max[i]) && isInFastRange<limit>(motion[i]);
    };
    return isAxisInRange(0) && isAxisInRange(1) && isAxisInRange(2);
}

/// A solid box with a finite motion, mirrored to move forward on every axis, as a MirroredLine is.
///
/// Its two corners are then rays. The leading one enters layers of cells, and the trailing one leaves them. Boxes of
/// cells here are mirrored too, and stop just outside the index range. `IsInFastRange` promises areInFastRange.
template <Real T, bool IsInFastRange>
class BoxPath {
public:
    VOXWALK_ALWAYS_INLINE BoxPath(const Box<T, 3>& box, const Vec<T, 3>& motion) noexcept {
        const auto wide = [](const T& value) { return IsInFastRange ? static_cast<double>(value) : widened(value); };
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const double low = wide(box.min[i]);
            const double high = wide(box.max[i]);
            flip_[i] = -static_cast<std::int32_t>(bitsOf(motion[i]) / FloatFormat<T>::sign);
            sign_[i] = signOf(wide(motion[i]));
            const Span span = mirrored({low, high}, i);
            trailing_[i] = span.back;
            leading_[i] = span.front;
            speed_[i] = magnitudeOf(wide(motion[i]));
        }
        if constexpr (!IsInFastRange) {
            isInSafeRange_ =
                MirroredLine<3>(rayOf(trailing_)).isInSafeRange && MirroredLine<3>(rayOf(leading_)).isInSafeRange;
        }
    }

    /// The cells of the index range that the mirrored `cells` stand for.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i unmirrored(const Box3i& cells) const noexcept {
        return IsInFastRange ? flipped(cells, flip_) : mirroredBox(cells, flip_);
    }

    /// The outward normal of a cell that is entered on all of `axes` at once: the face that a ray would enter by.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Vec3i normalOf(Axes axes) const noexcept {
        if ((axes & (axes - 1)) != 0) [[unlikely]] {
            axes = lastOfTie(axes, axisIf(0, flip_.x != 0) | axisIf(1, flip_.y != 0) | axisIf(2, flip_.z != 0));
        }
        return detail::normalOf(axes, flip_);
    }

    /// When the leading face of a moving axis reaches `plane`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Instant entering(int axis, std::int32_t plane) const noexcept {
        return {static_cast<double>(plane), leading_[axis], speed_[axis], 0};
    }

    /// When the trailing face does.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Instant leaving(int axis, std::int32_t plane) const noexcept {
        return {static_cast<double>(plane), trailing_[axis], speed_[axis], 0};
    }

    /// The sign of a - b.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE int order(const Instant& a, const Instant& b) const noexcept {
        return compare(a, b, isInSafeRange());
    }

    /// Those of `axes`, which all move, whose leading faces reach their `planes` first.
    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE Axes soonest(Axes axes, Vec3i planes) const noexcept {
        return lineOf(leading_).soonest(axes, planes);
    }

    /// The cells that it overlaps before it moves.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i firstCells() const noexcept {
        return {Vec3i::from([this](int i) { return cellOf(trailing_[i]); }),
                Vec3i::from([this](int i) { return -cellOf(-leading_[i]); })};
    }

    /// The cells that it overlaps after the whole motion.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i lastCells() const noexcept {
        if constexpr (IsInFastRange) {
            // Rounding is monotonic, so a rounded sum has the floor of the exact one, unless it lands on a plane.
            Box3i cells;
            double clearance = 0;  // negative if in doubt
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                const double back = optBarrier(trailing_[i] + speed_[i]);
                const double front = optBarrier(leading_[i] + speed_[i]);
                cells.min[i] = cellOf(back);
                cells.max[i] = -cellOf(-front);
                const double room = lesser(back - cells.min[i], cells.max[i] - front);
                // Any room or speed but zero is more than 2^-200.
                clearance = lesser(optBarrier(room) - optBarrier(lesser(speed_[i], optBarrier(0x1p-200))), clearance);
            }
            if (clearance >= 0) return cells;
        }
        return cellsAt(instantAt(1));
    }

    /// The cells that it overlaps at `when`.
    [[nodiscard]] VOXWALK_NOINLINE Box3i cellsAt(const Instant& when) const noexcept {
        const MirroredLine<3> back = lineOf(trailing_);
        const MirroredLine<3> front = lineOf(leading_);
        Box3i cells = firstCells();
        for (const int axis : SetBits(front.moving)) {
            cells.min[axis] = positionAt(back, axis, when).floor;
            cells.max[axis] = ceilingOf(positionAt(front, axis, when));
        }
        return cells;
    }

    /// The moving axes on which it starts with its leading face on the far side of `first`, its firstCells.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Axes touching(const Box3i& first) const noexcept {
        const auto touches = [&](int i) {
            // In the fast range, the test need not wait for `first`.
            const bool isOnPlane = IsInFastRange ? isWhole(-leading_[i])
                                                 : rankOf(leading_[i]) == rankOf(static_cast<double>(first.max[i]));
            return axisIf(i, isOnPlane) & axisIf(i, moves(i));
        };
        return touches(0) | touches(1) | touches(2);
    }

    /// The rounded time of `entering(axis, plane)`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE double timeOf(int axis, std::int32_t plane) const noexcept {
        if (!isInSafeRange()) return Clock<Ray3d>(rayOf(leading_)).atPlane(axis, plane);
        return (plane - leading_[axis]) / speed_[axis];
    }

    /// Moves `box`, the one that it was made from, to about the time `t`, where the exact box overlaps `cells` and has
    /// its leading faces on their far side on the axes `flush`. The result overlaps no other cell.
    VOXWALK_ALWAYS_INLINE void place(Box<T, 3>& box, double t, const Box3i& cells, Axes flush) const noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            if (!IsInFastRange && !moves(i)) continue;  // in the fast range, such an axis comes out as it was
            const double travel = optBarrier(t * speed_[i]);
            const double width = optBarrier(leading_[i] - trailing_[i]);
            const Span wanted = hasBit(flush, i) ? Span{cells.max[i] - width, static_cast<double>(cells.max[i])}
                                                 : Span{trailing_[i] + travel, leading_[i] + travel};
            const Span span = mirrored(roundedSpan<T>(wanted, width, cells.min[i], cells.max[i]), i);
            box.min[i] = static_cast<T>(span.back + 0.0);  // never -0
            box.max[i] = static_cast<T>(span.front + 0.0);
        }
    }

private:
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isInSafeRange() const noexcept { return IsInFastRange || isInSafeRange_; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool moves(int axis) const noexcept { return bitsOf(speed_[axis]) != 0; }

    /// Products are quickest, but would flush a denormal.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Span mirrored(const Span& span, int axis) const noexcept {
        if constexpr (!IsInFastRange) return flipped(span, flip_[axis]);
        const double a = optBarrier(span.back * sign_[axis]);
        const double b = optBarrier(span.front * sign_[axis]);
        return {optBarrier(lesser(a, b)), optBarrier(greater(a, b))};
    }

    VOXWALK_ALWAYS_INLINE static std::int32_t cellOf(double coordinate) noexcept {
        return IsInFastRange ? static_cast<std::int32_t>(floorOf(coordinate)) : positionOf(coordinate, false).floor;
    }

    [[nodiscard]] Ray3d rayOf(const double (&corner)[3]) const noexcept { return {corner, speed_}; }

    /// A corner's line. It is asked about the other corner's instants, so it is in the safe range only if both are.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE MirroredLine<3> lineOf(const double (&corner)[3]) const noexcept {
        if constexpr (IsInFastRange) return {rayOf(corner), FastRange{}};
        MirroredLine<3> line(rayOf(corner));
        line.isInSafeRange = isInSafeRange();
        return line;
    }

    double trailing_[3];
    double leading_[3];
    double speed_[3];
    double sign_[3];
    Vec3i flip_;
    bool isInSafeRange_ = true;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
