// The cells that a moving box overlaps at each instant, and where it comes to rest. It knows nothing of what is solid.
#pragma once

#include <cstdint>

#include "../walk/clip.hpp"
#include "../walk/clock.hpp"
#include "overlap.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A solid box with a finite motion, mirrored to move forward on every axis, as a MirroredLine is.
///
/// Its two corners are then rays. The leading one enters layers of cells, and the trailing one leaves them. Boxes of
/// cells here are mirrored too, and stop just outside the index range.
template <Real T>
class BoxPath {
public:
    VOXWALK_ALWAYS_INLINE BoxPath(const Box<T, 3>& box, const Vec<T, 3>& motion) noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const double faces[2] = {widened(box.min[i]), widened(box.max[i])};
            const double signedSpeed = widened(motion[i]);
            const auto isBackward = static_cast<std::int32_t>(bitsOf(signedSpeed) >> 63);
            flip_[i] = -isBackward;
            trailing_[i] = mirrored(faces[isBackward], i);
            leading_[i] = mirrored(faces[1 - isBackward], i);
            speed_[i] = magnitudeOf(signedSpeed);
            if constexpr (std::same_as<T, double>) {
                isTame_ = isTame_ && isWithinExponent<tameCoordinateExponent>(faces[0]) &&
                          isWithinExponent<tameCoordinateExponent>(faces[1]) &&
                          isWithinExponent<tameCoordinateExponent>(signedSpeed);
            }
        }
    }

    /// The cells of the index range that the mirrored `cells` stand for.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i unmirrored(const Box3i& cells) const noexcept {
        return mirroredBox(cells, flip_);
    }

    /// The outward normal of a cell that is entered on all of `axes` at once: the face that a ray would enter by.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Vec3i normalOf(Axes axes) const noexcept {
        const Axes backward = axisIf(0, flip_.x != 0) | axisIf(1, flip_.y != 0) | axisIf(2, flip_.z != 0);
        const Axes face = (axes & (axes - 1)) == 0 ? axes : lastOfTie(axes, backward);
        return Vec3i::from([&](int i) { return -std::int32_t{hasBit(face, i)} & (~flip_[i] | 1); });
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
        return compare(a, b, isTame());
    }

    /// Those of `axes`, which all move, whose leading faces reach their `planes` first.
    [[nodiscard]] VOXWALK_NOINLINE Axes soonest(Axes axes, Vec3i planes) const noexcept {
        return lineOf(leading_).soonest(axes, planes);
    }

    /// The cells that it overlaps before it moves.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i firstCells() const noexcept {
        return {Vec3i::from([this](int i) { return positionOf(trailing_[i], isTame()).floor; }),
                Vec3i::from([this](int i) { return -positionOf(-leading_[i], isTame()).floor; })};
    }

    /// The cells that it overlaps after the whole motion.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i lastCells() const noexcept {
        if (!isTame()) return cellsAt(instantAt(1));
        // Rounding is monotonic, so a rounded sum has the floor of the exact one, unless it lands on a plane.
        Box3i cells;
        bool isInDoubt = false;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Position low = positionOf(opaque(trailing_[i] + speed_[i]), true);
            const Position high = positionOf(-opaque(leading_[i] + speed_[i]), true);
            cells.min[i] = low.floor;
            cells.max[i] = -high.floor;
            isInDoubt = isInDoubt || (moves(i) && (low.isOnPlane || high.isOnPlane));
        }
        return isInDoubt ? cellsAt(instantAt(1)) : cells;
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

    /// Whether the leading face on `axis` starts on `plane`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool startsOn(int axis, std::int32_t plane) const noexcept {
        return isTame() ? leading_[axis] == plane : rankOf(leading_[axis]) == rankOf(static_cast<double>(plane));
    }

    /// The rounded time of `entering(axis, plane)`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE double timeOf(int axis, std::int32_t plane) const noexcept {
        if (!isTame()) return Clock<Ray3d>(rayOf(leading_)).atPlane(axis, plane);
        return (plane - leading_[axis]) / speed_[axis];
    }

    /// Moves `box`, the one that it was made from, to about the time `t`, where the exact box overlaps `cells` and has
    /// its leading faces on their far side on the axes `flush`. The result overlaps no other cell.
    VOXWALK_ALWAYS_INLINE void place(Box<T, 3>& box, double t, const Box3i& cells, Axes flush) const noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            if (!moves(i)) continue;
            const double travel = opaque(t * speed_[i]);
            const double front = hasBit(flush, i) ? cells.max[i] : opaque(leading_[i] + travel);
            const int exponent = highestBit(static_cast<std::uint32_t>(greater(~cells.min[i], cells.max[i] - 1) | 1));
            const Span span = exponent < lesser(FloatFormat<T>::fractionBits + 1, 30)
                                  ? rigidSpan(front, opaque(leading_[i] - trailing_[i]), cells, i, exponent)
                                  : distantSpan({trailing_[i] + travel, front}, cells.min[i], cells.max[i]);
            // Adding zero turns -0 into 0.
            const T faces[2] = {static_cast<T>(mirrored(span.back, i)) + T{0},
                                static_cast<T>(mirrored(span.front, i)) + T{0}};
            box.min[i] = faces[-flip_[i]];
            box.max[i] = faces[1 + flip_[i]];
        }
    }

private:
    /// The two faces on one axis.
    struct Span {
        double back;
        double front;
    };

    /// Faces near `front` and `width` apart, within `cells`, whose planes lie within 2^(exponent + 1) of zero.
    ///
    /// Rounding each face by itself would let the width wander, until the box no longer fitted a gap of its own size.
    /// So we count in the spacing of T at that distance, every multiple of which is a T. The width is rounded down to
    /// it, and is then a multiple of every finer spacing too: it changes only on reaching a new greatest distance.
    VOXWALK_ALWAYS_INLINE static Span rigidSpan(double front, double width, const Box3i& cells, int axis,
                                                int exponent) noexcept {
        const int bits = FloatFormat<T>::fractionBits - exponent;
        const auto perCell = powerOfTwo<double>(bits);
        const auto spacing = powerOfTwo<double>(-bits);
        const std::int64_t steps = greater<std::int64_t>(static_cast<std::int64_t>(width * perCell), 1);
        const double wanted = clamped<double>(front, cells.min[axis], cells.max[axis]) * perCell;
        const auto whole = static_cast<std::int64_t>(wanted);
        const std::int64_t nearest = whole + static_cast<std::int64_t>(2 * (wanted - static_cast<double>(whole)));
        const std::int64_t at = greater(nearest, (std::int64_t{cells.min[axis]} << bits) + steps);
        return {static_cast<double>(at - steps) * spacing, static_cast<double>(at) * spacing};
    }

    /// `span` rounded to T and inward of the planes `low` and `high`, where T is too coarse to hold every plane or the
    /// box reaches outside the index range.
    VOXWALK_NOINLINE static Span distantSpan(Span span, std::int32_t low, std::int32_t high) noexcept {
        const auto notPast = [](double face, std::int32_t plane) -> double {
            const double largest = withRank<T>(rankOf(infinity<T>) - 1);
            const double limit = plane > indexLimit ? largest : plane;
            const auto rounded = static_cast<T>(clamped(face, -largest, limit));
            return rounded > limit ? withRank<T>(rankOf(rounded) - 1) : rounded;
        };
        return {-notPast(-span.back, -low), notPast(span.front, high)};
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isTame() const noexcept { return std::same_as<T, float> || isTame_; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool moves(int axis) const noexcept { return bitsOf(speed_[axis]) != 0; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE double mirrored(double value, int axis) const noexcept {
        return __builtin_bit_cast(double, bitsOf(value) ^ static_cast<std::uint64_t>(flip_[axis]) << 63);
    }

    [[nodiscard]] Ray3d rayOf(const double (&corner)[3]) const noexcept { return {corner, speed_}; }

    /// A corner's line. It is asked about the other corner's instants, so it is tame only if both are.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE MirroredLine<3> lineOf(const double (&corner)[3]) const noexcept {
        MirroredLine<3> line(rayOf(corner));
        line.isTame = isTame();
        return line;
    }

    double trailing_[3];
    double leading_[3];
    double speed_[3];
    Vec3i flip_;
    bool isTame_ = true;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
