// One picture as the per-pixel code reads it: in cell space, in floats, and trivially copyable, so a GPU can take it.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "../geometry/unfused.hpp"
#include "image.hpp"

namespace voxwalk::detail {

/// Turns blocks of the image into rays. A block is a pixel, unless magnified.
struct Lens {
    Vec3i anchor;  ///< The cell that its rays' origins are measured from. See anchors.hpp.
    Ray3f centre;  ///< The ray through the middle of the image.
    Vec3f right;   ///< What one pixel to the right adds to its direction, or without perspective to its origin.
    Vec3f down;    ///< What one pixel down adds.
    Vec2f middle;  ///< Half of the image's size.
    int magnification = 1;
    bool hasPerspective = true;
};

/// Whatever lights a face through a shadow ray. Occluded ambient light is one too.
struct Lamp {
    enum class Kind : std::uint8_t { directional, point, ambient };

    Kind kind = Kind::directional;
    bool hasSize = false;
    Vec3d position;   ///< Or the direction toward it, one world unit long.
    Vec3f spread;     ///< What scales a unit direction in the world to an offset of `position`.
    Colour colour;    ///< With its brightness.
    float reach = 0;  ///< The `tMax` of its shadow rays.

    [[nodiscard]] VOXWALK_INLINE Vec3f positionFrom(const Vec3i& anchor) const noexcept {
        return (kind == Kind::point ? position - anchor.as<double>() : position).as<float>();
    }
};

struct Frame {
    ImageView image;
    Lens lens;
    const Lamp* lamps = nullptr;
    int lampCount = 0;
    int samples = 1;
    Colour ambient;  ///< The part that nothing blocks.
    Colour background;
    float backgroundAlpha = 1;
    Vec3f cellSize;  ///< Without its signs.
};

}  // namespace voxwalk::detail
