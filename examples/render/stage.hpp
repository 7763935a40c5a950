// A volume with a camera and lights that suit it.
#pragma once

#include <utility>
#include <voxwalk/render.hpp>

namespace example {

namespace vw = voxwalk;

struct Stage {
    vw::OctreeVolume<> volume;
    vw::RenderSettings settings;
    vw::Box3d subject;  // what the camera is meant to show, in the world
    vw::Axis up = vw::Axis::y;

    [[nodiscard]] vw::Vec3d centre() const { return (subject.min + subject.max) / 2; }
};

/// A direction given as right, up and toward the viewer, in a world whose up axis is `up`.
inline vw::Vec3d upright(const vw::Vec3d& v, vw::Axis up) {
    if (up == vw::Axis::z) return {v.x, -v.z, v.y};
    if (up == vw::Axis::x) return {v.y, -v.x, v.z};
    return v;
}

/// Shows any model from the front, the right and above. A warm sun farther to the right reaches all three sides and
/// throws its shadows across the view, and a cool fill comes from the left.
inline Stage studio(vw::OctreeVolume<> volume, const vw::Grid3d& grid, vw::Axis up, double aspect) {
    const vw::Box3i cells = volume.bounds();
    const vw::Box3d subject{grid.toWorld(cells.min.as<double>()), grid.toWorld(cells.max.as<double>())};
    const vw::Camera camera{.forward = upright({-0.62, -0.6, -1}, up), .up = upright({0, 1, 0}, up), .fieldOfView = 30};
    const vw::Vec3d extent = subject.extent();
    return {std::move(volume),
            {.camera = camera.framing(subject, aspect),
             .lights = {vw::LightSource::directional(upright({1, 1.1, 0.36}, up), {1, 0.93F, 0.82F}, 1.1F, 0.03F),
                        vw::LightSource::directional(upright({-0.5, 0.4, 1}, up), {0.8F, 0.88F, 1}, 0.3F, 0.2F)},
             .ambient = {0.2F, 0.22F, 0.27F},
             .background = vw::fromSrgb(0x4a, 0x52, 0x63),
             .occlusionDistance = static_cast<float>(extent.x + extent.y + extent.z) / 16,
             .grid = grid},
            subject,
            up};
}

}  // namespace example
