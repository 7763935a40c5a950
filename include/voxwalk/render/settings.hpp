// Everything about a picture but the voxels: the lights, the camera and the quality.
#pragma once

#include <cstdint>
#include <vector>

#include "../geometry/placement.hpp"
#include "camera.hpp"
#include "colour.hpp"

namespace voxwalk {

/// A light, in world units. Each costs one shadow ray for every sample that faces it.
struct LightSource {
    /// Where light comes from.
    enum class Kind : std::uint8_t {
        directional,  ///< From infinitely far, like the sun.
        point,        ///< From one place, fading with the square of the distance. Inside a solid it lights nothing.
    };

    Kind kind = Kind::directional;  ///< Where light comes from.
    Vec3d position{0, 1, 0};        ///< A point light's place, or the direction toward a directional one.
    Colour colour{1, 1, 1};         ///< Its colour.
    /// At 1, a face turned to a white light shows its own colour. For a point light, that is from one world unit away.
    float brightness = 1;
    /// Its size, which softens shadows. They are grainy until there are several samples. A directional light's is at a
    /// distance of 1: the sun's is 0.005.
    float radius = 0;

    /// A light that lies infinitely far in the direction `toward`.
    [[nodiscard]] VOXWALK_INLINE static LightSource directional(const Vec3d& toward, const Colour& tint = {1, 1, 1},
                                                                float strength = 1, float size = 0) noexcept {
        return {Kind::directional, toward, tint, strength, size};
    }

    /// A light at `place`. To show a face in its own colour from a distance d, `strength` is d * d.
    [[nodiscard]] VOXWALK_INLINE static LightSource point(const Vec3d& place, const Colour& tint, float strength,
                                                          float size = 0) noexcept {
        return {Kind::point, place, tint, strength, size};
    }
};

/// How a volume is to be drawn.
struct RenderSettings {
    /// The most that `samples` may be.
    static constexpr int sampleLimit = 1 << 16;

    Camera camera{};                    ///< Where it is seen from.
    std::vector<LightSource> lights{};  ///< Any number of lights.
    Colour ambient{0.1F, 0.1F, 0.1F};   ///< Light that comes from all around.
    Colour background{};                ///< What a ray that hits nothing shows.
    bool transparent = false;           ///< Leaves the background out, where the image has alpha.
    /// Camera rays a pixel. More bring antialiasing, and smooth the grain of soft shadows and ambient occlusion. They
    /// only refine the picture: each sample is the same, however many follow it.
    int samples = 1;
    /// How far away a cell still blocks ambient light, in world units. Zero turns ambient occlusion off. A closed room
    /// that is smaller than this gets no ambient light.
    float occlusionDistance = 0;
    Grid3d grid{};  ///< Where the cells lie in the world. By default, world units are cells.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_BUILD {

/// `settings` for a volume that lies at `grid`.
template <class T>
[[nodiscard]] RenderSettings settingsFor(const Grid<T, 3>& grid, RenderSettings settings) {
    settings.grid = {grid.origin(), Vec3d(grid.cellSize())};
    return settings;
}

/// `settings` for a volume that lies at `placement`. The camera and the lights are moved and turned the opposite way.
template <class T>
[[nodiscard]] RenderSettings settingsFor(const Placement<T>& placement, RenderSettings settings) {
    const auto turnedBack = [&](const Vec3d& v) {
        return Vec3d::from([&](int i) { return detail::unfusedDot(Vec3d(placement.rotation().axis(i)), v); });
    };
    const Vec3d translation = placement.translation();
    settings.camera.position = turnedBack(settings.camera.position - translation);
    settings.camera.forward = turnedBack(settings.camera.forward);
    settings.camera.up = turnedBack(settings.camera.up);
    for (LightSource& light : settings.lights) {
        light.position =
            turnedBack(light.kind == LightSource::Kind::point ? light.position - translation : light.position);
    }
    settings.grid = {{}, Vec3d(placement.cellSize())};
    return settings;
}

}  // namespace voxwalk::inline VOXWALK_BUILD
