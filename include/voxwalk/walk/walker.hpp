// The Amanatides-Woo walk as an object that you step yourself.
#pragma once

#include <cstdint>

#include "clock.hpp"
#include "traversal.hpp"

namespace voxwalk {

/// One cell of a walk.
template <class T, int N>
struct Visit {
    Vec<std::int32_t, N> cell;    ///< Its index.
    Vec<std::int32_t, N> normal;  ///< The outward normal of the face entered. Zero where the line starts inside.
    T tEnter = 0;                 ///< When the line enters it.
    T tExit = 0;                  ///< When the line leaves it, or ends.

    /// Compares every field.
    VOXWALK_INLINE friend constexpr bool operator==(const Visit& a, const Visit& b) noexcept {
        return a.cell == b.cell && a.normal == b.normal && a.tEnter == b.tEnter && a.tExit == b.tExit;
    }
};

/// The type of the visits of a line.
template <Line L>
using VisitOf = Visit<ScalarOf<L>, L::dimensions>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {
template <Line L>
class TimedWalker;
}

namespace voxwalk::inline VOXWALK_BUILD {

/// Steps through the cells that a line crosses, nearest first. It keeps a copy of the line.
///
/// Once done() is true, no other member may be called. Times are worked out only when they are read,
/// which suits a search. A loop that reads those of every cell is quicker with `walk`.
template <Line L>
class Walker {
    static constexpr int N = L::dimensions;
    using T = ScalarOf<L>;

public:
    /// A walker that is done.
    Walker() = default;

    /// Starts in the first cell of `line` inside `bounds`, in constant time. It is done at once if there is none.
    VOXWALK_INLINE Walker(const L& line, const BoxOf<L>& bounds, Rules rules = {}) noexcept
        : cells_(line, bounds, rules) {
        if (!done()) clock_ = detail::Clock<L>(line);
    }

    /// The same within the index range.
    VOXWALK_INLINE explicit Walker(const L& line, Rules rules = {}) noexcept : Walker(line, indexRange<N>(), rules) {}

    /// Whether it has passed the last cell.
    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return cells_.done(); }

    /// The current cell.
    [[nodiscard]] VOXWALK_INLINE CellOf<L> cell() const noexcept { return cells_.cell(); }

    /// The current cell, with its normal and times.
    [[nodiscard]] VOXWALK_INLINE VisitOf<L> visit() const noexcept {
        const T tEnter = clock_.enter(cells_.reached());
        return {cell(), cells_.normal(), tEnter, clock_.later(tEnter, exitTime())};
    }

    /// Moves to the next cell.
    VOXWALK_INLINE void advance() noexcept { cells_.advance(); }

    /// Moves to the next cell that is not in `box`, a box that holds the current one. Takes constant time, except
    /// under supercover for a line in a face of the box, whose cells lie in it and out of it by turns.
    VOXWALK_INLINE void skip(const BoxOf<L>& box) noexcept {
        do {
            if (box.encloses(cells_.abreast())) {
                cells_.leave(box);
            } else {
                cells_.advance();
            }
        } while (!done() && box.contains(cell()));
    }

    /// Which way the cell index changes on each axis: -1, 0 or 1.
    [[nodiscard]] VOXWALK_INLINE CellOf<L> step() const noexcept {
        return CellOf<L>::from([this](int i) { return moves(i) ? cells_.flip()[i] | 1 : 0; });
    }

    /// When the line reaches the current cell's far plane on each axis; infinity where it never does. These are
    /// rounded. The walker itself orders the crossings exactly.
    [[nodiscard]] VOXWALK_INLINE PointOf<L> tMax() const noexcept {
        const CellOf<L> at = cells_.mirroredCell();
        return PointOf<L>::from([&](int i) { return moves(i) ? clock_.atPlane(i, at[i] + 1) : detail::infinity<T>; });
    }

    /// The time from one plane to the next on each axis; infinity where the line does not move.
    [[nodiscard]] VOXWALK_INLINE PointOf<L> tDelta() const noexcept {
        return PointOf<L>::from([this](int i) { return moves(i) ? clock_.perCell(i) : detail::infinity<T>; });
    }

private:
    friend class detail::TimedWalker<L>;

    [[nodiscard]] VOXWALK_INLINE bool moves(int axis) const noexcept { return detail::hasBit(cells_.moving(), axis); }

    /// The time of the next step. Rounding may put it before the current cell's tEnter, or past tMax.
    [[nodiscard]] VOXWALK_INLINE T exitTime() const noexcept {
        if (cells_.isNextStepFree()) [[likely]] {
            return timeOfStep(cells_.first());
        }
        if (cells_.ties() == Ties::supercover) return clock_.leave(cells_.mirroredCell());
        const detail::StepMask<N> axes = cells_.next();
        if (cells_.endsBefore(axes)) return clock_.tMax();
        const bool isOneAxis = axes.x + axes.y + (N == 3 ? axes[N - 1] : 0) == -1;
        if (cells_.ties() == Ties::diagonal && !isOneAxis)
            return clock_.enter(cells_.reached() - axes.template as<std::int32_t>());
        return timeOfStep(axes);
    }

    /// For a step along one axis.
    [[nodiscard]] VOXWALK_INLINE T timeOfStep(const detail::StepMask<N>& mask) const noexcept {
        const CellOf<L>& at = cells_.reached();
        std::int64_t axis = 1 + mask.x;
        std::int64_t cell = (at.x & mask.x) | (at.y & mask.y);
        if constexpr (N == 3) {
            axis -= mask.z;
            cell |= at.z & mask.z;
        }
        return clock_.atPlane(axis, static_cast<std::int32_t>(cell + 1));
    }

    detail::Traversal<L> cells_;
    detail::Clock<L> clock_;
};

}  // namespace voxwalk::inline VOXWALK_BUILD
