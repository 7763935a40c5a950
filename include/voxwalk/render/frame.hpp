// One picture as the per-pixel code reads it: in cell space, in floats, and trivially copyable, so a GPU can take it.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "image.hpp"
#include "quad.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The eight floats of a Ray3f, or a change to them.
struct RayQuads {
    Quad front;
    Quad back;

    [[nodiscard]] VOXWALK_INLINE static RayQuads of(const Ray3f& ray) noexcept {
        return {Quad::of(ray.origin, ray.direction.x), Quad::of(ray.direction.y, ray.direction.z, ray.tMin, ray.tMax)};
    }

    [[nodiscard]] VOXWALK_INLINE Vec3f origin() const noexcept { return {front[0], front[1], front[2]}; }
    [[nodiscard]] VOXWALK_INLINE Vec3f direction() const noexcept { return {front[3], back[0], back[1]}; }

    VOXWALK_INLINE RayQuads operator+(const RayQuads& other) const noexcept {
        return {front + other.front, back + other.back};
    }

    VOXWALK_INLINE RayQuads operator*(float scale) const noexcept { return {front * scale, back * scale}; }

    VOXWALK_INLINE void storeIn(Ray3f& ray) const noexcept {
        static_assert(sizeof ray == 2 * sizeof(Quad));
        storeQuad(&ray, front);
        storeQuad(reinterpret_cast<char*>(&ray) + sizeof(Quad), back);
    }
};

/// Turns places in the image into rays. In either projection a ray is a column's part plus a row's, so a tile computes
/// each part once.
struct Lens {
    RayQuads centre;  ///< The ray through the middle of the image.
    RayQuads right;   ///< What one pixel to the right adds to it.
    RayQuads down;    ///< What one pixel down adds.
    Vec2f middle;     ///< Half of the image's size.
    int magnification = 1;

    [[nodiscard]] VOXWALK_INLINE RayQuads columnPart(int block, float within) const noexcept {
        return right * pixelsFrom(middle.x, block, within);
    }

    [[nodiscard]] VOXWALK_INLINE RayQuads rowPart(int block, float within) const noexcept {
        return centre + down * pixelsFrom(middle.y, block, within);
    }

    /// The ray through a point of a block. A block is a pixel, unless magnified.
    [[nodiscard]] VOXWALK_INLINE Ray3f rayThrough(const Vec2i& block, const Vec2f& within) const noexcept {
        Ray3f ray;
        (columnPart(block.x, within.x) + rowPart(block.y, within.y)).storeIn(ray);
        return ray;
    }

private:
    [[nodiscard]] VOXWALK_INLINE float pixelsFrom(float zero, int block, float within) const noexcept {
        return plus(plus(static_cast<float>(block * magnification), -zero),
                    times(within, static_cast<float>(magnification)));
    }
};

/// Whatever lights a face through a shadow ray. Occluded ambient light is one too.
struct Lamp {
    enum class Kind : std::uint8_t { directional, point, ambient };

    Kind kind = Kind::directional;
    bool hasSize = false;
    Quad position;    ///< Or the direction toward it, one world unit long.
    Quad spread;      ///< What scales a unit direction in the world to an offset of `position`.
    Quad colour;      ///< With its brightness, and an alpha of 0.
    float reach = 0;  ///< The `tMax` of its shadow rays.
};

struct Frame {
    ImageView image;
    Lens lens;
    const Lamp* lamps = nullptr;
    int lampCount = 0;
    int samples = 1;
    Quad ambient;  ///< The part that nothing blocks, with an alpha of 1.
    Shade background;
    Quad cellSize;
    const SrgbTables* srgb = nullptr;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
