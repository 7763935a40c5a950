// The steps from a hit to a colour. Tiles take them for a thousand rays at a time, and a GPU thread for one.
#pragma once

#include "../octree/voxel.hpp"
#include "../query/hit.hpp"
#include "frame.hpp"
#include "sampling.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A point that the camera sees, and the light that has reached it so far.
struct Surface {
    Quad point;
    Quad normal;  ///< Zero inside a solid, where no light comes.
    Quad light;
};

/// What to add to a plane, or take from it, to move by one ulp and at least 2^-24. The gap from a whole number to its
/// neighbour is from 2^-24 to 2^-23 of its size, so this is over half of the gap and under one and a half.
VOXWALK_INLINE Quad stepInside(const Quad& plane) noexcept {
    const Quad step = plane * 0x1.000002p-24F;
    return greaterLanes(greaterLanes(step, Quad{} - step), hiddenConstant(0x1p-24F));
}

/// Its point is hitPoint's, found on all axes at once.
template <class V>
VOXWALK_INLINE Surface surfaceOf(const Ray3f& ray, const Hit<float, V>& hit, const Quad& ambient) noexcept {
    const Quad low = asFloats(loadQuad<WholeQuad>(&hit.cell));
    const Quad high = low + Quad::all(1);
    const Quad normal = asFloats(loadQuad<WholeQuad>(&hit.normal));
    const Quad reached = loadQuad<Quad>(&ray.origin) + loadQuad<Quad>(&ray.direction) * hit.t;
    const Quad inside = lesserLanes(greaterLanes(reached, low + stepInside(low)), high - stepInside(high));
    const bool hasFace = (hit.normal.x | hit.normal.y | hit.normal.z) != 0;
    return {whereZero(normal, inside, greaterLanes(low, low + normal)), normal,
            hasFace ? ambient : Quad::of(0, 0, 0, 1)};
}

/// Which sample of which lamp is being taken.
struct LampSample {
    Lamp lamp;
    int lampIndex;
    int sample;
    Quad cellSize;

    /// Returns how much of the lamp's colour `surface` gets unless `ray` is blocked. Where that is not above zero, the
    /// face is turned away and there is no ray to cast.
    VOXWALK_INLINE float aim(const Surface& surface, const Vec2i& block, Ray3f& ray) const noexcept {
        Quad toward = lamp.position;
        if (lamp.hasSize) toward = toward + scatter(surface, pointForLight(block, lampIndex, sample)) * lamp.spread;
        if (lamp.kind == Lamp::Kind::point) toward = toward - surface.point;
        // Each store's spare lane is overwritten by the next.
        storeQuad(&ray.origin, surface.point);
        storeQuad(&ray.direction, toward);
        ray.tMin = 0;
        ray.tMax = lamp.reach;

        const Quad inWorld = toward * cellSize;
        const float rise = dot3(inWorld, surface.normal);
        if (lamp.kind == Lamp::Kind::directional || !(rise > 0)) return rise;
        if (lamp.kind == Lamp::Kind::ambient) return 1;
        // Lambert's cosine over the squared distance, kept finite for a light that touches the face.
        const float squared = dot3(inWorld, inWorld);
        return over(rise, greater(times(squared, squareRoot(squared)), 1e-30F));
    }

    VOXWALK_INLINE void shineOn(Surface& surface, float share) const noexcept {
        surface.light = surface.light + lamp.colour * share;
    }

private:
    [[nodiscard]] VOXWALK_INLINE Quad scatter(const Surface& surface, const Vec2f& point) const noexcept {
        return lamp.kind == Lamp::Kind::ambient ? diffuseDirection(point, surface.normal) : evenDirection(point);
    }
};

VOXWALK_INLINE LampSample lampSample(const Frame& frame, int lamp, int sample) noexcept {
    return {frame.lamps[lamp], lamp, sample, frame.cellSize};
}

VOXWALK_INLINE Shade shadeOf(const SrgbTables& srgb, const Voxel& voxel, const Quad& light) noexcept {
    const Quad colour = srgb.decode(voxel.r, voxel.g, voxel.b);
    if (voxel.illumination == 0) return colour * light;
    return colour * (light + Quad::of(Vec3f::all(over(static_cast<float>(voxel.illumination), 255.0F))));
}

/// The mean of `samples` shades, given their sum. Transparent ones thin it and leave its colour alone.
VOXWALK_INLINE Shade meanOf(const Shade& sum, int samples) noexcept {
    const Quad mean = sum * over(1.0F, greater(sum[3], 1.0F));
    return Quad::of(mean[0], mean[1], mean[2], over(sum[3], static_cast<float>(samples)));
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
