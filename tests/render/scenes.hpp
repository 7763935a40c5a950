// The scenes and settings that the render tests share.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <thread>

#include "picture.hpp"

using vw::Camera;
using vw::LightSource;

inline constexpr vw::Voxel white{255, 255, 255};
inline constexpr Rgba black{0, 0, 0, 255};

/// A floor with seeded blocks above it, some of which glow.
inline vw::OctreeVolume<> blocks() {
    vw::OctreeVolume<> volume;
    volume.fillBox({{-6, -1, -6}, {6, 0, 6}}, {200, 190, 170});
    std::mt19937 random(7);
    const auto below = [&](unsigned limit) { return static_cast<std::uint8_t>(random() % limit); };
    for (int i = 0; i < 50; ++i) {
        const vw::Vec3i cell{below(10) - 5, below(5), below(10) - 5};
        volume.putCell(cell, {below(256), below(256), below(256), i % 5 == 0 ? below(256) : std::uint8_t{0}});
    }
    return volume;
}

inline vw::RenderSettings blockSettings() {
    return {.camera = Camera::lookAt({9.3, 8.1, 13.7}, {0.2, 0.9, 0.1}),
            .lights = {LightSource::directional({-0.53, 1, 0.31}, {1, 0.9F, 0.8F}, 0.7F, 0.1F),
                       LightSource::point({2.3, 6.4, 3.1}, {0.2F, 0.4F, 1}, 20, 0.5F),
                       LightSource::point({-6.7, 1.3, 5.9}, {1, 0.2F, 0.1F}, 15)},
            .ambient = {0.05F, 0.06F, 0.07F},
            .background = {0.1F, 0.2F, 0.3F},
            .occlusionDistance = 6};
}

/// `settings` with nothing that is sampled at random.
inline vw::RenderSettings withHardShadows(vw::RenderSettings settings) {
    for (LightSource& light : settings.lights) light.radius = 0;
    settings.occlusionDistance = 0;
    return settings;
}

/// Calls `check` with blockSettings in each mode that takes a path of its own.
template <class Check>
void forEachMode(Check check) {
    for (int mode = 0; mode < 8; ++mode) {
        CAPTURE(mode);
        vw::RenderSettings settings = blockSettings();
        settings.samples = (mode & 1) != 0 ? 3 : 1;
        settings.camera.magnification = (mode & 2) != 0 ? 3 : 1;
        settings.transparent = (mode & 4) != 0;
        check(settings);
    }
}

inline vw::OctreeVolume<> whiteFloor() {
    vw::OctreeVolume<> volume;
    volume.fillBox({{-4096, -4096, -4096}, {4096, 0, 4096}}, white);
    return volume;
}

inline bool isAll(const Picture<>& picture, const Rgba& colour) {
    return std::ranges::count(picture.pixels, colour) == std::ssize(picture.pixels);
}

/// Asks for a stop once it has been consulted so many times.
struct StopAfter {
    mutable std::atomic<int> looks;
    bool stop_requested() const { return looks-- <= 0; }  // NOLINT(readability-identifier-naming)
};

inline constexpr int never = std::numeric_limits<int>::max();
