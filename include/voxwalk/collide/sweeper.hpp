// Moving a box in cell space until it meets something solid.
#pragma once

#include <cstdint>

#include "../geometry/unfused.hpp"
#include "box_path.hpp"
#include "contact.hpp"
#include "results.hpp"
#include "solids.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Looks for the first solid cell on a BoxPath. A stretch of the path is given by the cells overlapped at its two ends.
template <Real T, bool IsInFastRange, class Solids>
class Sweeper {
public:
    VOXWALK_ALWAYS_INLINE Sweeper(const Solids& solids, const Box<T, 3>& box, const Vec<T, 3>& motion) noexcept
        : solids_(solids), path_(box, motion) {}

    /// Takes a result that holds the box at the start.
    VOXWALK_ALWAYS_INLINE void run(const Vec<T, 3>& motion, SweepResult<T>& result) const {
        Box3i first = path_.firstCells();
        // A box that rests on something is stopped here, before any time has to be compared.
        if (const Axes touching = path_.touching(first); touching != 0 && !enter(first, touching, result)) return;
        const Box3i last = path_.lastCells();
        // One branch where == would take three. The copies for `search` let the originals stay in registers.
        const bool entersNothing =
            ((first.max.x ^ last.max.x) | (first.max.y ^ last.max.y) | (first.max.z ^ last.max.z)) == 0;
        if (!entersNothing &&
            (isShort(first, last) ? stepThrough(first, last, result) : search(Box3i(first), Box3i(last), result)))
            return;
        result.t = 1;
        if (!IsInFastRange || !movesRigidly(result.box, motion)) path_.place(result.box, 1, last, 0);
    }

private:
    /// Up to this many layers on each axis, stepping through them costs less than trying to skip them.
    static constexpr std::int64_t shortStretch = 4;

    VOXWALK_ALWAYS_INLINE static bool isShort(const Box3i& from, const Box3i& to) noexcept {
        const auto isNear = [&](int i) {
            return to.min[i] <= from.min[i] + shortStretch && to.max[i] <= from.max[i] + shortStretch;
        };
        return isNear(0) && isNear(1) && isNear(2);
    }

    /// Halves a stretch until it is clear or short. Returns whether the box stops in it.
    VOXWALK_NOINLINE bool search(const Box3i& from, const Box3i& to, SweepResult<T>& result) const {
        if (!mayStop(from, to)) return false;
        if (isShort(from, to)) return stepThrough(from, to, result);
        const Box3i middle = path_.cellsAt(halfway(from, to));
        return search(from, middle, result) || search(middle, to, result);
    }

    /// Whether anything may be solid in the bounds of a stretch, leaving out the cells overlapped at its start.
    [[nodiscard]] bool mayStop(const Box3i& from, const Box3i& to) const {
        for (int i = 0; i < 3; ++i) {
            Box3i ahead{from.min, to.max};
            ahead.min[i] = from.max[i];
            if (solids_.mayHold(path_.unmirrored(ahead))) return true;
        }
        return false;
    }

    /// When the face with the most planes to cross has crossed half of them. One that is outside the index range has
    /// none, so it is not always a leading one.
    [[nodiscard]] Instant halfway(const Box3i& from, const Box3i& to) const noexcept {
        const auto entered = Box3i{from.max, to.max}.extent();
        const auto left = Box3i{from.min, to.min}.extent();
        int axis = 0;
        for (int i = 1; i < 3; ++i) {
            if (greater(entered[i], left[i]) > greater(entered[axis], left[axis])) axis = i;
        }
        return entered[axis] >= left[axis]
                   ? path_.entering(axis, from.max[axis] + static_cast<std::int32_t>(entered[axis] / 2))
                   : path_.leaving(axis, from.min[axis] + static_cast<std::int32_t>(left[axis] / 2));
    }

    /// Enters the layers of a short stretch in their exact order. Returns whether the box stops in it.
    VOXWALK_ALWAYS_INLINE bool stepThrough(Box3i cells, const Box3i& to, SweepResult<T>& result) const {
        for (Axes tied = nextAxes(cells, to); tied != 0; tied = nextAxes(cells, to)) {
            const int axis = lowestBit(tied);
            const std::int32_t plane = cells.max[axis];
            leaveLayers(cells, to, path_.entering(axis, plane));
            if (enter(cells, tied, result)) continue;
            const double t = path_.timeOf(axis, plane);
            result.t = static_cast<T>(t);
            path_.place(result.box, t, cells, tied);
            return true;
        }
        return false;
    }

    /// The axes on which the next layer is entered, or none at the end of the stretch.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Axes nextAxes(const Box3i& cells, const Box3i& to) const noexcept {
        const auto isAhead = [&](int i) { return axisIf(i, cells.max[i] < to.max[i]); };
        const Axes ahead = isAhead(0) | isAhead(1) | isAhead(2);
        return (ahead & (ahead - 1)) == 0 ? ahead : path_.soonest(ahead, cells.max);
    }

    /// Drops the layers that the trailing faces have left by `when`.
    VOXWALK_ALWAYS_INLINE void leaveLayers(Box3i& cells, const Box3i& to, const Instant& when) const noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            std::int32_t& low = cells.min[i];
            while (low < to.min[i] && path_.order(path_.leaving(i, low + 1), when) <= 0) ++low;
        }
    }

    /// Adds a layer to `cells` on each of the `tied` axes. If a solid cell is in the way, notes it and returns false.
    ///
    /// Subsets of the axes come in rising order, and so a face before its edges: a box that slides is stopped by the
    /// floor under it, never by the joint ahead.
    VOXWALK_ALWAYS_INLINE bool enter(Box3i& cells, Axes tied, SweepResult<T>& result) const {
        const auto grown = [&](Axes axes) {
            return Vec3i::from([&](int i) { return cells.max[i] + std::int32_t{hasBit(axes, i)}; });
        };
        for (Axes axes = tied & (0 - tied); axes != 0; axes = (axes - tied) & tied) {
            const Vec3i low = Vec3i::from([&](int i) { return hasBit(axes, i) ? cells.max[i] : cells.min[i]; });
            if (solids_.find(path_.unmirrored({low, grown(axes)}), result.cell)) {
                result.normal = path_.normalOf(axes);
                return false;
            }
        }
        cells.max = grown(tied);
        return true;
    }

    const Solids& solids_;
    BoxPath<T, IsInFastRange> path_;
};

template <Real T, class Solids>
VOXWALK_NOINLINE void sweepAnyNumbers(const Solids& solids, const Vec<T, 3>& motion, SweepResult<T>& result) {
    if (!isSolidBox(result.box) || !isValid(Ray<T, 3>{{}, motion})) return;
    restoreContacts(solids, result.box);
    Sweeper<T, false, Solids>(solids, result.box, motion).run(motion, result);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
