// What a character controller needs: sliding along walls, climbing steps, and getting out of a block.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>

#include "../geometry/axis.hpp"
#include "colliders.hpp"

namespace voxwalk {

/// How moveAndSlide climbs.
struct SlideOptions {
    /// The highest step that a box on the ground goes up by itself, in the box's units. None unless it is positive.
    double stepHeight = 0;
    Axis up = Axis::y;  ///< The axis whose positive direction is up.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// `motion`, less its part along a unit `normal`.
template <Real T>
Vec<T, 3> alongPlane(const Vec<T, 3>& motion, const Vec<T, 3>& normal) noexcept {
    return minus(motion, times(normal, unfusedDot(motion, normal)));
}

/// Sweeps on along each face met. Two faces leave only the crease between them, and three nothing.
template <class Collider, Real T>
SlideResult<T, typename Collider::Normal> slide(const Collider& collider, const Box<T, 3>& box, Vec<T, 3> motion) {
    SlideResult<T, typename Collider::Normal> result{box, {}};
    Vec<T, 3> lastNormal;
    for (int faces = 0; faces < 3; ++faces) {
        const auto moved = collider.sweep(result.box, motion);
        result = {moved.box, result.normal + moved.normal};
        if (!moved) break;
        const Vec<T, 3> normal = moved.normal.template as<T>();
        motion = alongPlane(times(motion, 1 - moved.t), normal);
        if (unfusedDot(motion, lastNormal) < 0) motion = alongPlane(motion, normalize(alongPlane(lastNormal, normal)));
        lastNormal = normal;
    }
    return result;
}

/// The same, but a box on the ground that meets a wall also tries going up by at most `height`, across and down again.
/// `up` is a unit vector along an axis.
template <class Collider, Real T>
SlideResult<T, typename Collider::Normal> slideOrStep(const Collider& collider, const Box<T, 3>& box,
                                                      const Vec<T, 3>& motion, const Vec<T, 3>& up, T height) {
    auto best = slide(collider, box, motion);
    const auto isLevel = [&](const auto& normal) { return alongPlane(normal.template as<T>(), up) == Vec<T, 3>{}; };
    if (rankOf(height) <= 0 || isNan(height) || isLevel(best.normal) || unfusedDot(motion, up) > 0) return best;

    // Both the ground and a step's top may be off by the tolerance of a contact.
    const T cell = collider.cellSize();
    constexpr T tolerance = 0x1p-8;
    const auto ground = collider.sweep(box, up * -cell);
    if (!ground || ground.t > tolerance) return best;

    const auto progressOf = [&](const Box<T, 3>& moved) {
        const Vec<T, 3> across = alongPlane(minus(moved.min, box.min), up);
        return unfusedDot(across, across);
    };
    // A lintel may stop a box that is lifted by more than the step needs. So lower lifts are tried too, of whole cells.
    constexpr T mostLowerLifts = 64;
    for (T lift = lesser(over(height, cell), T{indexLimit}) + tolerance; lift > tolerance;) {
        const auto raised = collider.sweep(ground.box, up * times(lift, cell));
        lift = times(lift, raised.t);
        const auto across = slide(collider, raised.box, alongPlane(motion, up));
        const T drop = plus(times(lift + tolerance, cell), -unfusedDot(motion, up));
        const auto landed = collider.sweep(across.box, up * -drop);
        if (progressOf(landed.box) > progressOf(best.box)) best = {landed.box, across.normal + landed.normal};
        if (isLevel(across.normal)) break;
        lift = lesser(static_cast<T>(-floorOf(-lift) - 1), mostLowerLifts);
    }
    return best;
}

template <class Space, class Solids, Real T>
auto slideIn(const Space& space, const Solids& solids, const Box<T, 3>& box, const Vec<T, 3>& motion,
             const SlideOptions& options) {
    const int axis = static_cast<int>(options.up);
    const double scale = space.scale()[axis];
    const auto up = Vec<T, 3>::from([&](int i) { return static_cast<T>(i == axis ? signOf(scale) : 0); });
    const Box<T, 3> start = space.boxIn(box);
    auto result = slideOrStep(space.colliderOf(solids), start, space.motionIn(motion), up,
                              static_cast<T>(over(options.stepHeight, magnitudeOf(scale))));
    result.box = space.boxOut(result.box, box, start);
    result.normal = space.normalOut(result.normal);
    return result;
}

/// Follows all six ways out at once, always the one that is shortest so far.
template <class Space, class Solids, Real T>
std::optional<Box<T, 3>> pushOutIn(const Space& space, const Solids& solids, const Box<T, 3>& box,
                                   const T& maxDistance) {
    struct Way {
        int axis;
        int sign;
        Box<T, 3> box{};
        double distance = 0;
    };
    const auto collider = space.colliderOf(solids);
    const Box<T, 3> start = space.boxIn(box);
    if (!collider.overlaps(start)) return box;
    if (isNan(maxDistance)) return std::nullopt;

    Way ways[] = {{1, 1}, {0, 1}, {0, -1}, {2, 1}, {2, -1}, {1, -1}};
    for (Way& way : ways) way.box = start;
    for (;;) {
        Way* shortest = ways;
        for (Way& way : ways) shortest = way.distance < shortest->distance ? &way : shortest;
        if (shortest->distance > maxDistance) return std::nullopt;
        const int axis = shortest->axis;
        const double scale = space.scale()[axis];
        if (!collider.leave(shortest->box, axis, scale < 0 ? -shortest->sign : shortest->sign))
            return space.boxOut(shortest->box, box, start);
        const double distance = magnitudeOf(times(double{shortest->box.min[axis]} - start.min[axis], scale));
        if (distance <= shortest->distance) return std::nullopt;  // its numbers are too coarse to move by a cell
        shortest->distance = distance;
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Moves `box` along `motion`. Where a face stops it, the rest of the motion goes on along that face.
///
/// It is made of sweeps, and keeps their promises. With a step height, a box that starts on the ground and is not
/// moving up climbs any step that gets it further, and is set down on it.
template <World W, detail::Real T, class Filter = AcceptAll>
[[nodiscard]] SlideResult<T> moveAndSlide(const W& world, const Box<T, 3>& box,
                                          const std::type_identity_t<Vec<T, 3>>& motion,
                                          const SlideOptions& options = {}, Filter filter = {}) {
    return detail::slideIn(detail::CellSpace<T>{}, detail::solidsOf(world, filter), box, motion, options);
}

/// The same with no steps.
template <Volume Vol, detail::Real T, std::predicate<Vec3i, const VoxelOf<Vol>&> Filter>
[[nodiscard]] SlideResult<T> moveAndSlide(const Vol& world, const Box<T, 3>& box,
                                          const std::type_identity_t<Vec<T, 3>>& motion, Filter filter) {
    return moveAndSlide(world, box, motion, {}, filter);
}

/// The same for a box and a motion in the world, where the cells lie at `transform`. Returns a SlideResult.
template <World W, Transform X, class Filter = AcceptAll>
[[nodiscard]] auto moveAndSlide(const W& world, const X& transform, const Box<typename X::Scalar, 3>& box,
                                const Vec<typename X::Scalar, 3>& motion, const SlideOptions& options = {},
                                Filter filter = {}) {
    return detail::slideIn(detail::spaceOf(transform), detail::solidsOf(world, filter), box, motion, options);
}

/// The same with no steps.
template <Volume Vol, Transform X, std::predicate<Vec3i, const VoxelOf<Vol>&> Filter>
[[nodiscard]] auto moveAndSlide(const Vol& world, const X& transform, const Box<typename X::Scalar, 3>& box,
                                const Vec<typename X::Scalar, 3>& motion, Filter filter) {
    return moveAndSlide(world, transform, box, motion, {}, filter);
}

/// `box`, moved along one axis by the least distance at which it overlaps nothing solid; or nothing, if that is more
/// than `maxDistance`. Of equal ways it takes the first of +y, +x, -x, +z, -z and -y.
///
/// A box that is free comes back as it is. Takes time in proportion to the distance, in cells.
template <World W, detail::Real T, class Filter = AcceptAll>
[[nodiscard]] std::optional<Box<T, 3>> pushOut(const W& world, const Box<T, 3>& box,
                                               std::type_identity_t<T> maxDistance, Filter filter = {}) {
    return detail::pushOutIn(detail::CellSpace<T>{}, detail::solidsOf(world, filter), box, maxDistance);
}

/// The same for a box and a distance in the world, where the cells lie at `transform`.
template <World W, Transform X, class Filter = AcceptAll>
[[nodiscard]] std::optional<Box<typename X::Scalar, 3>> pushOut(const W& world, const X& transform,
                                                                const Box<typename X::Scalar, 3>& box,
                                                                typename X::Scalar maxDistance, Filter filter = {}) {
    return detail::pushOutIn(detail::spaceOf(transform), detail::solidsOf(world, filter), box, maxDistance);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
