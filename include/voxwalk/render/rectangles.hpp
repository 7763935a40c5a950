// Loops over rectangles of pixels, and of the blocks of pixels that a magnified camera draws.
#pragma once

#include "../geometry/box.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Calls `visit` with each rectangle of `size` in `area`, row by row, cut off at the area's far sides.
template <class Visit>
void forEachRectangle(const Box2i& area, const Vec2i& size, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; y += size.y) {
        for (int x = area.min.x; x < area.max.x; x += size.x) {
            visit(Box2i{{x, y}, {lesser(x + size.x, area.max.x), lesser(y + size.y, area.max.y)}});
        }
    }
}

template <class Visit>
void forEachPoint(const Box2i area, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; ++y) {
        for (int x = area.min.x; x < area.max.x; ++x) visit(Vec2i{x, y});
    }
}

/// The blocks that hold the pixels of `area`.
inline Box2i blocksOver(const Box2i& area, int magnification) noexcept {
    return {area.min / magnification, (area.max + Vec2i::all(magnification - 1)) / magnification};
}

/// The pixels of `blocks` that are in `area`.
inline Box2i pixelsOf(const Box2i& blocks, int magnification, const Box2i& area) noexcept {
    return intersection(Box2i{blocks.min * magnification, blocks.max * magnification}, area);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
