// One picture as the per-pixel code reads it: in cell space, in floats, and trivially copyable, so a GPU can take it.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "image.hpp"
#include "unfused.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Turns places in the image into rays. A place's point on the film is a column's part plus a row's, so that a tile
/// computes each part once.
struct Lens {
    Vec3f shared;  ///< What all rays have in common: the origin in perspective, and otherwise the direction.
    Vec3f centre;  ///< The other half of the ray through the middle of the image.
    Vec3f right;   ///< What one pixel to the right adds to that.
    Vec3f down;    ///< What one pixel down adds.
    Vec2f middle;  ///< Half of the image's size.
    int magnification = 1;
    bool isPerspective = true;

    [[nodiscard]] VOXWALK_INLINE Vec3f columnPart(int block, float within) const noexcept {
        return times(right, pixelsFrom(middle.x, block, within));
    }

    [[nodiscard]] VOXWALK_INLINE Vec3f rowPart(int block, float within) const noexcept {
        return plus(centre, times(down, pixelsFrom(middle.y, block, within)));
    }

    [[nodiscard]] VOXWALK_INLINE Ray3f rayOf(const Vec3f& column, const Vec3f& row) const noexcept {
        const Vec3f onFilm = plus(column, row);
        return isPerspective ? Ray3f{shared, onFilm} : Ray3f{onFilm, shared};
    }

    /// The ray through a point of a block. A block is a pixel, unless magnified.
    [[nodiscard]] VOXWALK_INLINE Ray3f rayThrough(const Vec2i& block, const Vec2f& within) const noexcept {
        return rayOf(columnPart(block.x, within.x), rowPart(block.y, within.y));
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
    Vec3f position;   ///< Or the direction toward it, one world unit long.
    Vec3f spread;     ///< What scales a unit direction in the world to an offset of `position`.
    Colour colour;    ///< With its brightness.
    float reach = 0;  ///< The `tMax` of its shadow rays.
};

struct Frame {
    ImageView image;
    Lens lens;
    const Lamp* lamps = nullptr;
    int lampCount = 0;
    int samples = 1;
    Colour ambient;  ///< The part that nothing blocks.
    Shade background;
    Vec3f cellSize;
    const SrgbTables* srgb = nullptr;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
