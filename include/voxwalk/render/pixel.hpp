// Draws one pixel with single rays, as a GPU thread does.
#pragma once

#include <cstdint>

#include "../octree/volume_view.hpp"
#include "../query/trace.hpp"
#include "../simd/scalar.hpp"
#include "tile_work.hpp"

#define VOXWALK_LANES 1
namespace voxwalk::detail::inline VOXWALK_BUILD::portable {
#include "kernels/pixel_steps.inl"
}
#undef VOXWALK_LANES

namespace voxwalk::detail::inline VOXWALK_BUILD {

VOXWALK_HOST_DEVICE inline Ray3f rayThrough(const Lens& lens, const Vec2i& block, int sample) noexcept {
    Ray3f ray;
    portable::cameraRays(lens, {block.x, block.y}, sample).storeFrom(&ray);
    return ray;
}

/// `hit`, with the Voxel that shows it.
template <class V, class ToVoxel>
VOXWALK_HOST_DEVICE Hit<float, Voxel> appearanceOf(const Hit<float, V>& hit, const ToVoxel& toVoxel) {
    return {hit.cell, hit.normal, hit.t, hit ? Voxel(toVoxel(hit.voxel)) : Voxel{}};
}

/// Traces a camera ray, and leaves it as surfacesOf takes it.
template <class V>
VOXWALK_HOST_DEVICE Hit<float, V> look(const VolumeView<V>& volume, const Anchors& anchors, Ray3f& ray) {
    const Ray3d traced = fromAnchor(ray, anchors.eye);
    Ray3f atHit = ray;
    const Hit<float, V> hit = toAnchor(traced, traceCell(volume, traced), anchors.surfaces, atHit);
    if (!anchors.areZero()) ray = atHit;
    return hit;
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
            portable::takeLight(surface, frame.lamps[lamp], share, occluded(volume, fromAnchor(ray, anchors.surfaces)));
        }
        total = total + portable::shadesOf(frame, surface);
    }
    std::uint8_t pixel[pixelStep(PixelFormat::rgbaFloat)];
    portable::encode(portable::meanOf(total, frame.samples), frame.image.format, pixel);
    memcpy(addressOf(frame.image, {x, y}), pixel, static_cast<std::size_t>(frame.image.bytesPerPixel()));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
