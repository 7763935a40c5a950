// The steps from a hit to a colour. Tiles take them for a thousand rays at a time, and a GPU thread for one.
#pragma once

#include "../octree/voxel.hpp"
#include "../query/hit.hpp"
#include "frame.hpp"
#include "sampling.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A point that the camera sees, and the light that has reached it so far.
struct Surface {
    Vec3f point;
    int axis = 0;    ///< Of the face's normal.
    float side = 0;  ///< The normal on that axis. Zero inside a solid, where no light comes.
    Colour light;
};

template <class V>
VOXWALK_INLINE Surface surfaceOf(const Ray3f& ray, const Hit<float, V>& hit, const Colour& ambient) noexcept {
    const int side = hit.normal.x + hit.normal.y + hit.normal.z;
    const int axis = (hit.normal.y & 1) + 2 * (hit.normal.z & 1);
    return {hitPoint(ray, hit), axis, static_cast<float>(side), side != 0 ? ambient : Colour{}};
}

/// Which sample of which lamp is being taken.
struct LampSample {
    Lamp lamp;
    int lampIndex;
    int sample;
    Vec3f cellSize;

    /// Returns how much of the lamp's colour `surface` gets unless `ray` is blocked. Where that is not above zero, the
    /// face is turned away and there is no ray to cast.
    VOXWALK_INLINE float aim(const Surface& surface, const Vec2i& block, Ray3f& ray) const noexcept {
        ray = {surface.point, lamp.position, 0, lamp.reach};
        if (lamp.hasSize) {
            const Vec2f point = pointForLight(block, lampIndex, sample);
            if (lamp.kind == Lamp::Kind::ambient) {
                ray.direction = times(diffuseDirection(point, surface.axis, surface.side), lamp.spread);
                return surface.side * surface.side;
            }
            ray.direction = plus(lamp.position, times(evenDirection(point), lamp.spread));
        }
        if (lamp.kind == Lamp::Kind::point) ray.direction = minus(ray.direction, surface.point);

        const float rise = times(times(ray.direction[surface.axis], cellSize[surface.axis]), surface.side);
        if (lamp.kind == Lamp::Kind::directional || !(rise > 0)) return rise;
        const Vec3f inWorld = times(ray.direction, cellSize);
        const float squared = unfusedDot(inWorld, inWorld);
        // Lambert's cosine over the squared distance, kept finite for a light that touches the face.
        return over(rise, greater(times(squared, squareRoot(squared)), 1e-30F));
    }

    VOXWALK_INLINE void shineOn(Surface& surface, float share) const noexcept {
        surface.light = plus(surface.light, times(lamp.colour, share));
    }
};

VOXWALK_INLINE LampSample lampSample(const Frame& frame, int lamp, int sample) noexcept {
    return {frame.lamps[lamp], lamp, sample, frame.cellSize};
}

VOXWALK_INLINE Shade shadeOf(const SrgbTables& srgb, const Voxel& voxel, Colour light) noexcept {
    if (voxel.illumination != 0) light = plus(light, Colour::all(over(static_cast<float>(voxel.illumination), 255.0F)));
    return {times(srgb.decode(voxel.r, voxel.g, voxel.b), light), 1};
}

VOXWALK_INLINE Shade plus(const Shade& a, const Shade& b) noexcept {
    return {plus(a.colour, b.colour), plus(a.alpha, b.alpha)};
}

/// The mean of `samples` shades, given their sum. Transparent ones thin it and leave its colour alone.
VOXWALK_INLINE Shade meanOf(const Shade& sum, int samples) noexcept {
    return {times(sum.colour, over(1.0F, greater(sum.alpha, 1.0F))), over(sum.alpha, static_cast<float>(samples))};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
