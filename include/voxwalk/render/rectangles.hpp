// Loops over rectangles of pixels, and of the blocks of pixels that a magnified camera draws.
#pragma once

#include "../geometry/box.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Calls `visit` with each square of `edge` in `area`, row by row, cut off at the area's far sides.
template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachSquare(const Box2i& area, int edge, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; y += edge) {
        for (int x = area.min.x; x < area.max.x; x += edge) {
            visit(Box2i{{x, y}, {lesser(x + edge, area.max.x), lesser(y + edge, area.max.y)}});
        }
    }
}

template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachPoint(const Box2i area, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; ++y) {
        for (int x = area.min.x; x < area.max.x; ++x) visit(Vec2i{x, y});
    }
}

/// The blocks that hold the pixels of `area`.
inline Box2i blocksOver(const Box2i& area, int magnification) noexcept {
    return {area.min / magnification, (area.max + Vec2i::all(magnification - 1)) / magnification};
}

/// Calls `visit` with each pixel of `block` that is in `area`.
template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachPixel(const Vec2i& block, int magnification, const Box2i& area, const Visit& visit) {
    const Vec2i first = block * magnification;
    forEachPoint(intersection(Box2i{first, first + Vec2i::all(magnification)}, area), visit);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
