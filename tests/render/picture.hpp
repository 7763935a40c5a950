// An image that owns its buffers, for the renderer's tests.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>
#include <voxwalk/render.hpp>

namespace vw = voxwalk;

using Rgba = std::array<std::uint8_t, 4>;
using LinearRgba = std::array<float, 4>;

template <class Pixel = Rgba>
struct Picture {
    int width;
    int height;
    std::vector<Pixel> pixels = std::vector<Pixel>(static_cast<std::size_t>(width * height));
    std::vector<float> depths = std::vector<float>(pixels.size());
    std::vector<vw::Vec3i> normals = std::vector<vw::Vec3i>(pixels.size());
    std::vector<vw::Vec3i> cells = std::vector<vw::Vec3i>(pixels.size());

    vw::ImageView view() {
        const auto format = std::same_as<Pixel, Rgba> ? vw::PixelFormat::rgba : vw::PixelFormat::rgbaFloat;
        return {pixels.data(), width, height, format, 0, depths.data(), normals.data(), cells.data()};
    }

    [[nodiscard]] std::size_t index(int x, int y) const {
        return static_cast<std::size_t>(std::ptrdiff_t{y} * width + x);
    }
    [[nodiscard]] const Pixel& at(int x, int y) const { return pixels[index(x, y)]; }
    bool operator==(const Picture&) const = default;
};

template <class Pixel = Rgba>
Picture<Pixel> drawn(const vw::OctreeVolume<>& volume, const vw::RenderSettings& settings, int width, int height) {
    Picture<Pixel> picture{width, height};
    vw::render(volume, settings, picture.view());
    return picture;
}
