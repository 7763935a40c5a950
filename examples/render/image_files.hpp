// Writes pictures and depths.
#pragma once

#include <stb_image_write.h>

#include <bit>
#include <cstddef>
#include <format>
#include <span>
#include <stdexcept>
#include <string>
#include <voxwalk/io.hpp>
#include <voxwalk/render.hpp>

namespace example {

inline void throwIfFailed(const voxwalk::FileResult<void>& result) {
    if (!result) throw std::runtime_error(result.error().message());
}

/// A write that fails leaves the old file as it was.
inline void writeFile(const std::string& path, const std::string& bytes) {
    throwIfFailed(voxwalk::tryWriteFile(path, std::as_bytes(std::span(bytes))));
}

/// `image` is RGB or RGBA.
inline void writePng(const std::string& path, const voxwalk::ImageView& image) {
    std::string bytes;
    const auto append = [](void* to, void* data, int size) {
        static_cast<std::string*>(to)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
    };
    if (stbi_write_png_to_func(append, &bytes, image.width, image.height, static_cast<int>(image.bytesPerPixel()),
                               image.pixels, static_cast<int>(image.pitch)) == 0) {
        throw std::runtime_error(path + ": there is not enough memory to compress it");
    }
    writeFile(path, bytes);
}

/// A Portable Float Map has its bottom row first, and a negative scale if it is little-endian.
inline void writeDepths(const std::string& path, const voxwalk::ImageView& image) {
    const double scale = std::endian::native == std::endian::little ? -1 : 1;
    std::string bytes = std::format("Pf\n{} {}\n{:.1f}\n", image.width, image.height, scale);
    for (std::ptrdiff_t y = image.height - 1; y >= 0; --y) {
        bytes.append(reinterpret_cast<const char*>(image.depths + y * image.width),
                     static_cast<std::size_t>(image.width) * sizeof(float));
    }
    writeFile(path, bytes);
}

}  // namespace example
