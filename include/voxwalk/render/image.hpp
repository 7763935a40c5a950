// The caller's pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "../geometry/box.hpp"
#include "../query/hit.hpp"
#include "checks.hpp"
#include "colour.hpp"

namespace voxwalk {

/// The channels of a pixel, in the order of their addresses. Alpha is not premultiplied.
enum class PixelFormat : std::uint8_t {
    rgba,       ///< Four bytes, in sRGB.
    bgra,       ///< Four bytes, in sRGB.
    rgb,        ///< Three bytes, in sRGB.
    rgbaFloat,  ///< Four floats, in linear light, which may pass 1.
};

/// An image in memory that the caller owns. Row 0 is the top one.
///
/// Every buffer is optional. `depths`, `normals` and `cells` have `width * height` elements with no padding, and
/// describe what the ray through the middle of each pixel hits.
struct ImageView {
    /// The most that `width` and `height` may be.
    static constexpr int sizeLimit = 1 << 20;

    void* pixels = nullptr;                  ///< The first pixel of row 0. It needs no alignment.
    int width = 0;                           ///< Pixels a row.
    int height = 0;                          ///< Rows.
    PixelFormat format = PixelFormat::rgba;  ///< What a pixel holds.
    std::ptrdiff_t pitch = 0;  ///< Bytes from a row to the one below: negative if stored upward, 0 if unpadded.
    float* depths = nullptr;   ///< The distance along the camera's forward axis, in world units. Infinite for a miss.
    Vec3i* normals = nullptr;  ///< Hit::normal, which is zero for a miss.
    Vec3i* cells = nullptr;    ///< Hit::cell, whose x is Hit::missed for a miss.

    /// The rectangle of all its pixels.
    [[nodiscard]] VOXWALK_INLINE constexpr Box2i bounds() const noexcept { return {{0, 0}, {width, height}}; }

    /// The size of one pixel.
    [[nodiscard]] VOXWALK_INLINE constexpr std::ptrdiff_t bytesPerPixel() const noexcept {
        return format == PixelFormat::rgbaFloat ? 16 : format == PixelFormat::rgb ? 3 : 4;
    }
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// `image`, checked, and with its pitch filled in.
inline ImageView checkedImage(ImageView image) {
    requireSetting(lesser(image.width, image.height) >= 0 && greater(image.width, image.height) <= ImageView::sizeLimit,
                   "voxwalk: an image's width and height must be from 0 to 2^20");
    const std::ptrdiff_t rowBytes = image.width * image.bytesPerPixel();
    if (image.pitch == 0) image.pitch = rowBytes;
    requireSetting(image.pitch >= rowBytes || image.pitch <= -rowBytes,
                   "voxwalk: an image's pitch is in bytes, and must hold a whole row");
    return image;
}

/// The bytes from one pixel to the next before they reach an image. Those of `rgb` have a spare one.
VOXWALK_HOST_DEVICE constexpr int pixelStep(PixelFormat format) noexcept {
    return format == PixelFormat::rgbaFloat ? 16 : 4;
}

VOXWALK_HOST_DEVICE inline std::uint8_t* addressOf(const ImageView& image, const Vec2i& pixel) noexcept {
    return static_cast<std::uint8_t*>(image.pixels) + pixel.y * image.pitch + pixel.x * image.bytesPerPixel();
}

/// Copies one pixel to all of `area`, which is not empty.
inline void fill(const ImageView& image, const Box2i& area, const std::uint8_t* pixel) noexcept {
    const auto pixelBytes = static_cast<std::size_t>(image.bytesPerPixel());
    const std::size_t rowBytes = pixelBytes * static_cast<std::size_t>(area.extent().x);
    std::uint8_t* const row = addressOf(image, area.min);
    std::memcpy(row, pixel, pixelBytes);
    for (std::size_t done = pixelBytes; done < rowBytes; done *= 2) {
        std::memcpy(row + done, row, lesser(done, rowBytes - done));
    }
    for (int y = area.min.y + 1; y < area.max.y; ++y) std::memcpy(addressOf(image, {area.min.x, y}), row, rowBytes);
}

VOXWALK_HOST_DEVICE inline bool wantsGeometry(const ImageView& image) noexcept {
    return image.depths != nullptr || image.normals != nullptr || image.cells != nullptr;
}

VOXWALK_HOST_DEVICE inline std::size_t indexOf(const Vec2i& pixel, int width) noexcept {
    return static_cast<std::size_t>(std::ptrdiff_t{pixel.y} * width + pixel.x);
}

template <class V>
VOXWALK_HOST_DEVICE void writeGeometry(const ImageView& image, const Vec2i& pixel, const Hit<float, V>& hit) noexcept {
    constexpr float unlimited = infinity<float>;
    const std::size_t index = indexOf(pixel, image.width);
    if (image.depths != nullptr) image.depths[index] = hit ? hit.t : unlimited;
    if (image.normals != nullptr) image.normals[index] = hit.normal;
    if (image.cells != nullptr) image.cells[index] = hit.cell;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
