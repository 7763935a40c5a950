// Draws one pixel with single rays, as a GPU thread does.
#pragma once

#include <cstdint>

#include "../query/trace.hpp"
#include "../shaders/pool_search.hpp"
#include "pixel.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Traces a camera ray, and leaves it as surfacesOf takes it.
template <class V>
VOXWALK_HOST_DEVICE Hit<float, V> look(const VolumeView<V>& volume, const Anchors& anchors, Ray3f& ray) {
    if (anchors.areZero()) return traceFloatRay(Access::treeOf(volume), ray);
    const Ray3d traced = fromAnchor(ray, anchors.eye);
    return toAnchor(traced, traceCell(volume, traced), anchors.surfaces, ray);
}

template <class V>
VOXWALK_HOST_DEVICE bool isInShadow(const VolumeView<V>& volume, const Anchors& anchors, const Ray3f& ray) {
    if (anchors.surfaces == Vec3i{}) return isFloatRayOccluded(Access::treeOf(volume), ray);
    return occluded(volume, fromAnchor(ray, anchors.surfaces));
}

/// Writes the pixel at `x, y`, which is inside `frame.image`, with the same bytes as Renderer::render.
template <class V, class ToVoxel>
VOXWALK_HOST_DEVICE void renderPixel(const VolumeView<V>& volume, const Frame& frame, int x, int y,
                                     const ToVoxel& toVoxel) {
    const Vec2i block = Vec2i{x, y} / frame.lens.magnification;
    const Anchors anchors(frame.lens, Access::treeOf(volume).pool);
    portable::Shades total{};
    for (int sample = 0; sample < frame.samples; ++sample) {
        Ray3f ray = rayThrough(frame.lens, block, sample);
        const Hit<float, V> hit = look(volume, anchors, ray);
        if (sample == 0) writeGeometry(frame.image, {x, y}, hit);
        if (frame.image.pixels == nullptr) return;
        const Hit<float, Voxel> seen = appearanceOf(hit, toVoxel);
        portable::Surfaces surface = portable::surfacesOf(&ray, &seen, frame.ambient, anchors.surfaces);
        for (int lamp = 0; hit && lamp < frame.lampCount; ++lamp) {
            const auto [shadow, share] =
                portable::shadowRays(frame, lamp, surface, anchors.surfaces, {block.x, block.y}, sample);
            shadow.storeFrom(&ray);
            if (!(share > 0)) continue;
            portable::takeLight(surface, frame.lamps[lamp], share, isInShadow(volume, anchors, ray));
        }
        total = total + portable::shadesOf(frame, surface);
    }
    std::uint8_t pixel[pixelStep(PixelFormat::rgbaFloat)];
    portable::encode(portable::meanOf(total, frame.samples), frame.image.format, pixel);
    memcpy(addressOf(frame.image, {x, y}), pixel, static_cast<std::size_t>(frame.image.bytesPerPixel()));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
