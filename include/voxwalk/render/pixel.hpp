// Draws one pixel with single rays, as a GPU thread does.
#pragma once

#include "../octree/volume_view.hpp"
#include "../query/trace.hpp"
#include "shading.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Writes the pixel at `x, y`, which is inside `frame.image`, with the same bytes as Renderer::render.
template <class V, class ToVoxel>
VOXWALK_HOST_DEVICE void renderPixel(const VolumeView<V>& volume, const Frame& frame, int x, int y,
                                     const ToVoxel& toVoxel) {
    const Vec2i block = Vec2i{x, y} / frame.lens.magnification;
    Shade sum;
    for (int sample = 0; sample < frame.samples; ++sample) {
        const Ray3f ray = frame.lens.rayThrough(block, pointInPixel(sample));
        const Hit<float, V> hit = traceCell(volume, ray);
        if (sample == 0) writeGeometry(frame.image, {x, y}, hit);
        if (frame.image.pixels == nullptr) return;
        if (!hit) {
            sum = sum + frame.background;
            continue;
        }
        Surface surface = surfaceOf(ray, hit, frame.ambient);
        for (int i = 0; i < frame.lampCount; ++i) {
            const LampSample lamp = lampSample(frame, i, sample);
            Ray3f shadowRay;
            const float share = lamp.aim(surface, block, shadowRay);
            if (share > 0 && !occluded(volume, shadowRay)) lamp.shineOn(surface, share);
        }
        sum = sum + shadeOf(*frame.srgb, toVoxel(hit.voxel), surface.light);
    }
    writeShade(frame.image, *frame.srgb, {x, y}, meanOf(sum, frame.samples));
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
