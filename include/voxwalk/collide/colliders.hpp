// The two ways in which a box meets cells, behind the one interface that sliding and pushing out are written for.
//
//     sweep(box, motion)              the box, moved until a solid cell stops it
//     overlaps(box)                   whether it is in one
//     leave(box, axis, sign)          moves it that way until it is out of some solid cell; false if it is in none
//     cellSize()                      the least width of a cell
//
// An AlignedCollider works in cell space, and is exact. A TurnedCollider works in the world, where a Placement has
// turned the cells against the box. A Grid turns nothing, so its queries convert the box and use the first.
#pragma once

#include <cstdint>

#include "../geometry/placement.hpp"
#include "span.hpp"
#include "sweeper.hpp"
#include "turned_collider.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Real T, class Solids>
class AlignedCollider {
public:
    using Normal = Vec3i;

    explicit AlignedCollider(const Solids& solids) noexcept : solids_(solids) {}

    [[nodiscard]] VOXWALK_FLATTEN SweepResult<T> sweep(const Box<T, 3>& box, const Vec<T, 3>& motion) const {
        SweepResult<T> result{box, {}, {}};
        if (!areInFastRange(box, motion)) [[unlikely]] {
            sweepAnyNumbers(solids_, motion, result);
        } else if (!box.empty()) {
            if (hasShallowFace(box)) [[unlikely]] {
                restoreContacts(solids_, result.box);
            }
            Sweeper<T, true, Solids>(solids_, result.box, motion).run(motion, result);
        }
        return result;
    }

    [[nodiscard]] bool overlaps(const Box<T, 3>& box) const {
        Vec3i solid;
        return solids_.find(overlappedCells(box), solid);
    }

    bool leave(Box<T, 3>& box, int axis, int sign) const {
        Vec3i solid;
        if (!solids_.find(overlappedCells(box), solid)) return false;
        // Mirrored to move forward, the back face goes to the far side of the cell.
        const std::int32_t flip = sign < 0 ? -1 : 0;
        const Span span = flipped({widened(box.min[axis]), widened(box.max[axis])}, flip);
        const std::int32_t plane = (solid[axis] ^ flip) + 1;
        const double width = optBarrier(span.front - span.back);
        const std::int32_t high = ceilingOf(positionOf(plane + width, false));
        const Span moved =
            flipped(roundedSpan<T>({static_cast<double>(plane), plane + width}, width, plane, high), flip);
        box.min[axis] = static_cast<T>(moved.back + 0.0);  // never -0
        box.max[axis] = static_cast<T>(moved.front + 0.0);
        return true;
    }

    [[nodiscard]] static T cellSize() noexcept { return 1; }

private:
    Solids solids_;
};

/// Where a query with no transform works: in the caller's own numbers.
template <Real T>
struct CellSpace {
    template <class Solids>
    static AlignedCollider<T, Solids> colliderOf(const Solids& solids) noexcept {
        return AlignedCollider<T, Solids>(solids);
    }
    static Box<T, 3> boxIn(const Box<T, 3>& box) noexcept { return box; }
    static Vec<T, 3> motionIn(const Vec<T, 3>& motion) noexcept { return motion; }
    static Box<T, 3> boxOut(const Box<T, 3>& moved, const Box<T, 3>& /*given*/, const Box<T, 3>& /*start*/) noexcept {
        return moved;
    }
    template <class Normal>
    static Normal normalOut(const Normal& normal) noexcept {
        return normal;
    }
    /// How far the caller's units move for one of the collider's, on each axis.
    static Vec<T, 3> scale() noexcept { return Vec<T, 3>::all(1); }
};

/// So does one with a Placement.
template <Real T>
struct PlacedSpace : CellSpace<T> {
    const Placement<T>& placement;

    template <class Solids>
    [[nodiscard]] TurnedCollider<T, Solids> colliderOf(const Solids& solids) const noexcept {
        return {solids, placement};
    }
};

/// One with a Grid works in cell space. Grid::toCells takes no face across a plane, so contacts survive both ways.
template <Real T>
struct GridSpace : CellSpace<T> {
    const Grid<T, 3>& grid;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box<T, 3> boxIn(const Box<T, 3>& box) const noexcept {
        if (!isSolidBox(box)) return {};
        const Vec<T, 3> a = grid.toCells(box.min);
        const Vec<T, 3> b = grid.toCells(box.max);
        Box<T, 3> cells;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            cells.min[i] = lesser(a[i], b[i]);
            cells.max[i] = greater(a[i], b[i]);
            fitToPlanes(i, cells.min[i], cells.max[i]);
        }
        return cells;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Vec<T, 3> motionIn(const Vec<T, 3>& motion) const noexcept {
        return grid.directionToCells(motion);
    }

    /// The box that was `given`, and so at `start` in cell space, where it has been `moved` to.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box<T, 3> boxOut(const Box<T, 3>& moved, Box<T, 3> given,
                                                         const Box<T, 3>& start) const noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            if (bitsOf(moved.min[i]) != bitsOf(start.min[i]) || bitsOf(moved.max[i]) != bitsOf(start.max[i]))
                place(given, i, moved.min[i], moved.max[i]);
        }
        return given;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Vec3i normalOut(const Vec3i& normal) const noexcept {
        return Vec3i::from([&](int i) { return grid.cellSize()[i] < 0 ? -normal[i] : normal[i]; });
    }

    [[nodiscard]] Vec<T, 3> scale() const noexcept { return grid.cellSize(); }

private:
    [[nodiscard]] VOXWALK_ALWAYS_INLINE T toWorld(int axis, T inCells) const noexcept {
        return grid.toWorld(Vec<T, 3>::all(inCells))[axis];
    }

    /// The planes are rounded in the world, so a box that stands on one and is a whole number of cells wide may reach a
    /// few ulps past another. Putting that face back lets it through a gap of its own size.
    VOXWALK_ALWAYS_INLINE void fitToPlanes(int axis, T& low, T& high) const noexcept {
        if (greater(exponentOf(low), exponentOf(high)) >= 30) return;
        const double width = double{high} - low;
        const auto whole = static_cast<double>(static_cast<std::int64_t>(width));
        if (width - whole >= 0x1p-8 || whole == 0) [[likely]] {
            return;
        }
        const double farthest = greater(-low, high) + magnitudeOf(grid.origin()[axis] / grid.cellSize()[axis]);
        if (width - whole > farthest * powerOfTwo<double>(2 - FloatFormat<T>::fractionBits)) return;
        if (isWhole(low)) {
            high = static_cast<T>(low + whole);
        } else if (isWhole(high)) {
            low = static_cast<T>(high - whole);
        }
    }

    /// Moves `box` on one axis to where `low` and `high` are in cell space, and into no cell that those do not reach.
    VOXWALK_ALWAYS_INLINE void place(Box<T, 3>& box, int axis, T low, T high) const noexcept {
        const auto planeBelow = [](T face) { return static_cast<T>(floorOf(withinReach(face))); };
        const bool isMirrored = grid.cellSize()[axis] < 0;
        const T first = toWorld(axis, isMirrored ? high : low);
        const T last = toWorld(axis, isMirrored ? low : high);
        const T firstLimit = lesser(toWorld(axis, isMirrored ? -planeBelow(-high) : planeBelow(low)), first);
        const T lastLimit = greater(toWorld(axis, isMirrored ? planeBelow(low) : -planeBelow(-high)), last);
        const T width = optBarrier(box.max[axis] - box.min[axis]);
        moveRigidly(box, axis, first, last);
        // A face on a plane stays there. The box shrinks only if its cells are too narrow for it, by rounding.
        if (last == lastLimit || box.max[axis] > lastLimit) {
            box.max[axis] = lastLimit;
            box.min[axis] = greater<T>(lastLimit - width, firstLimit);
        }
        if (first == firstLimit || box.min[axis] < firstLimit) {
            box.min[axis] = firstLimit;
            box.max[axis] = last == lastLimit ? last : lesser<T>(firstLimit + width, lastLimit);
        }
    }
};

template <Real T>
GridSpace<T> spaceOf(const Grid<T, 3>& grid) noexcept {
    return {{}, grid};
}

template <Real T>
PlacedSpace<T> spaceOf(const Placement<T>& placement) noexcept {
    return {{}, placement};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
