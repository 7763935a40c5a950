// What the queries on moving boxes return.
#pragma once

#include "../geometry/box.hpp"

namespace voxwalk {

/// Where a sweep ended. It is true if a cell stopped the box. Through a Placement, `Normal` is a unit vector of `T`.
template <class T, class Normal = Vec3i>
struct SweepResult {
    Box<T, 3> box;  ///< The box after the move, whether it was stopped or not.
    Vec3i cell;     ///< The cell that stopped it; any one of them, if several did at once.
    Normal
        normal;  ///< The outward normal of the face that it rests on, in the box's space. Zero if nothing stopped it.
    T t = 0;     ///< The fraction of the motion that it moved.

    /// Whether a cell stopped it.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return normal != Normal{}; }
};

/// Where a move-and-slide ended.
template <class T, class Normal = Vec3i>
struct SlideResult {
    Box<T, 3> box;  ///< The box after the move.
    Normal normal;  ///< The sum of the normals that stopped it, at most three. With y up, `y == 1` is a level floor.
};

}  // namespace voxwalk
