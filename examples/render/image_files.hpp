// Writes pictures and depths.
#pragma once

#include <stb_image_write.h>

#include <bit>
#include <cerrno>
#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <voxwalk/render.hpp>

namespace example {

inline void writeFile(const std::string& path, const std::string& bytes) {
    std::ofstream file(path, std::ios::binary);
    file << bytes;
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), path + ": cannot be written");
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
    std::string bytes = "Pf\n" + std::to_string(image.width) + ' ' + std::to_string(image.height) +
                        (std::endian::native == std::endian::little ? "\n-1.0\n" : "\n1.0\n");
    for (std::ptrdiff_t y = image.height - 1; y >= 0; --y) {
        bytes.append(reinterpret_cast<const char*>(image.depths + y * image.width),
                     static_cast<std::size_t>(image.width) * sizeof(float));
    }
    writeFile(path, bytes);
}

}  // namespace example
