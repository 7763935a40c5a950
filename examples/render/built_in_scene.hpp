// The built-in scene: a spiral and Menger sponges on a tiled floor, at dusk, under coloured lights. y is up.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "stage.hpp"

namespace example {
namespace scene {

/// The colour `step / steps` of the way from `a` to `b`.
inline vw::Voxel blend(vw::Voxel a, vw::Voxel b, int step, int steps) {
    const auto mix = [&](int from, int to) { return static_cast<std::uint8_t>(from + (to - from) * step / steps); };
    return {mix(a.r, b.r), mix(a.g, b.g), mix(a.b, b.b), mix(a.illumination, b.illumination)};
}

inline void addFloor(vw::OctreeVolume<>& volume) {
    constexpr int tile = 24;
    constexpr int reach = 28;
    volume.fillBox({{-reach * tile, -4, -reach * tile}, {reach * tile, -1, reach * tile}}, {52, 50, 66});
    for (int row = -reach; row < reach; ++row) {
        for (int column = -reach; column < reach; ++column) {
            const vw::Voxel glaze = (row + column) % 2 == 0 ? vw::Voxel{176, 172, 172} : vw::Voxel{132, 134, 152};
            const int wear = (row * row * 5 + column * column * 3 + row * column * 2 + row) % 7;
            const int gloom = std::clamp(row * row + column * column - 30, 0, 330);  // darker far from the middle
            const vw::Vec3i corner{column * tile, -1, row * tile};
            volume.fillBox({corner, corner + vw::Vec3i{tile - 1, 1, tile - 1}},
                           blend(glaze, {20, 22, 44}, 5 * wear + gloom, 450));
        }
    }
}

/// `edge` is a power of three.
inline void addSponge(vw::OctreeVolume<>& volume, const vw::Vec3i& corner, int edge, vw::Voxel voxel) {
    if (edge == 1) return volume.putCell(corner, voxel);
    for (int i = 0; i < 27; ++i) {
        const std::array part{i % 3, i / 3 % 3, i / 9};
        if (std::ranges::count(part, 1) < 2) addSponge(volume, corner + vw::Vec3i(part) * (edge / 3), edge / 3, voxel);
    }
}

/// A pale sponge with a glowing lining, and a light of that colour inside it.
inline void addLantern(Stage& stage, const vw::Vec3i& corner, int edge, vw::Voxel lining, const vw::Colour& light) {
    addSponge(stage.volume, corner, edge, {240, 234, 224});
    stage.volume.paintBox({corner + vw::Vec3i::all(1), corner + vw::Vec3i::all(edge - 1)}, lining);
    // Above the middle, so that it shines through the holes and down on the floor.
    const vw::Vec3d place = corner.as<double>() + vw::Vec3d{0.5, 0.625, 0.5} * edge;
    const auto size = static_cast<float>(edge);
    stage.settings.lights.push_back(vw::LightSource::point(place, light, 13 * size * size, size / 128));
}

/// A coil that narrows as it climbs through the colours of the rainbow, to a glowing tip.
inline void addSpiral(vw::OctreeVolume<>& volume, const vw::Vec3d& foot) {
    constexpr std::array<vw::Voxel, 7> rainbow{{{120, 70, 235, 10},
                                                {40, 130, 255, 10},
                                                {20, 215, 200, 10},
                                                {130, 230, 70, 15},
                                                {255, 205, 40, 30},
                                                {255, 110, 50, 60},
                                                {255, 70, 120, 160}}};
    constexpr int stepsAColour = 200;
    constexpr int steps = stepsAColour * (int{rainbow.size()} - 1);
    // Maths libraries differ in their last bits, and no cell may depend on those.
    const auto rounded = [](double value) { return std::round(value * 16) / 16; };
    for (int step = 0; step < steps; ++step) {
        const double along = (step + 0.3) / steps;
        const double angle = 2 * std::numbers::pi * (5.25 * along + 0.45);
        const double radius = 4 + 46 * std::pow(1 - along, 1.25);
        const vw::Vec3d offset{rounded(radius * std::cos(angle)), rounded(3 + along * (150 - 36 * along)),
                               rounded(radius * std::sin(angle))};
        const auto band = static_cast<std::size_t>(step / stepsAColour);
        volume.fill(vw::Sphere{foot + offset, rounded(6.8 - 4.2 * along)},
                    blend(rainbow[band], rainbow[band + 1], step % stepsAColour, stepsAColour));
    }
}

}  // namespace scene

/// The same cells on every machine, framed for an image whose width over height is `aspect`.
inline Stage builtInScene(double aspect) {
    using vw::LightSource;
    Stage stage;
    stage.subject = {{-98, 0, -40}, {132, 104, 76}};
    stage.settings = {
        .camera = vw::Camera{.forward = {-0.4, -0.5, -1}, .fieldOfView = 24}.framing(stage.subject, aspect),
        .lights = {LightSource::directional({0.9, 0.55, -0.5}, {0.25F, 0.42F, 1}, 0.38F, 0.03F),
                   LightSource::point({-250, 210, 330}, {1, 0.84F, 0.72F}, 135000, 12),
                   LightSource::point({-70, 42, 24}, {0.3F, 0.75F, 1}, 2800, 2)},
        .ambient = {0.035F, 0.04F, 0.085F},
        .background = vw::fromSrgb(14, 16, 34),
        .occlusionDistance = 40};

    scene::addFloor(stage.volume);
    scene::addSpiral(stage.volume, {-70, 0, 24});
    scene::addLantern(stage, {24, 0, -68}, 81, {88, 42, 22, 70}, {1, 0.36F, 0.07F});
    scene::addLantern(stage, {26, 0, 78}, 27, {110, 36, 60, 70}, {1, 0.08F, 0.36F});
    scene::addLantern(stage, {128, 0, 26}, 27, {32, 84, 74, 70}, {0.05F, 0.8F, 0.5F});
    return stage;
}

}  // namespace example
