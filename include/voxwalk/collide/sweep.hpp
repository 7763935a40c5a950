// Whether a box meets anything solid, where it is or on its way.
#pragma once

#include <type_traits>

#include "colliders.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class Space, class Solids, Real T>
VOXWALK_ALWAYS_INLINE auto sweepIn(const Space& space, const Solids& solids, const Box<T, 3>& box,
                                   const Vec<T, 3>& motion) {
    const Box<T, 3> start = space.boxIn(box);
    auto result = space.colliderOf(solids).sweep(start, space.motionIn(motion));
    result.box = space.boxOut(result.box, box, start);
    result.normal = space.normalOut(result.normal);
    return result;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Whether `box` overlaps a solid cell of `world`. In a volume, empty space costs nothing.
///
/// Here and in the other queries on boxes, a volume may have a `filter(cell, voxel)`, which is true for what is solid.
template <World W, detail::Real T, class Filter = AcceptAll>
[[nodiscard]] bool overlaps(const W& world, const Box<T, 3>& box, Filter filter = {}) {
    return detail::CellSpace<T>::colliderOf(detail::solidsOf(world, filter)).overlaps(box);
}

/// The same for a box in the world, where the cells lie at `transform`.
template <World W, Transform X, class Filter = AcceptAll>
[[nodiscard]] bool overlaps(const W& world, const X& transform, const Box<typename X::Scalar, 3>& box,
                            Filter filter = {}) {
    const auto space = detail::spaceOf(transform);
    return space.colliderOf(detail::solidsOf(world, filter)).overlaps(space.boxIn(box));
}

/// Moves `box` along `motion`, and stops it at the first solid cell of `world` that it would newly overlap.
///
/// A stopped box lies exactly on that cell's face. Stopped or not, the box returned overlaps nothing new and keeps its
/// size, but for one rounding down to the precision of its coordinates.
///
/// First, a face that is inside a solid by less than 1/256 of a cell, or by a few ulps if that is more, is put back on
/// the solid's face. So a box may be stored in any form. Other cells that it overlaps at the start do not stop it.
///
/// A box that is empty, flat or not finite stays where it is, with `t == 0`; so does one whose motion is not finite.
/// In a volume it skips empty space. A SolidTest is asked only about cells that the box overlaps on its way.
template <World W, detail::Real T, class Filter = AcceptAll>
[[nodiscard]] VOXWALK_FLATTEN SweepResult<T> sweep(const W& world, const Box<T, 3>& box,
                                                   const std::type_identity_t<Vec<T, 3>>& motion, Filter filter = {}) {
    return detail::CellSpace<T>::colliderOf(detail::solidsOf(world, filter)).sweep(box, motion);
}

/// The same for a box and a motion in the world, where the cells lie at `transform`. Returns a SweepResult.
template <World W, Transform X, class Filter = AcceptAll>
[[nodiscard]] auto sweep(const W& world, const X& transform, const Box<typename X::Scalar, 3>& box,
                         const Vec<typename X::Scalar, 3>& motion, Filter filter = {}) {
    return detail::sweepIn(detail::spaceOf(transform), detail::solidsOf(world, filter), box, motion);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
