// The order in which a tile takes its blocks, and the way back from that order to the image.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "image.hpp"
#include "rectangles.hpp"
#include "tile_work.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Blocks along a square tile's side: enough rays to keep the lanes full, and few enough to stay in the cache.
inline constexpr int tileEdge = 64;

/// The size of the tiles of `area`, which is not empty. A low band gets wide ones.
inline Vec2i tileSizeFor(const Box2i& area) noexcept {
    const Vec2i size = area.max - area.min;
    const int height = lesser(size.y, tileEdge);
    return {lesser(size.x, tileEdge * (tileEdge / height)), height};
}

/// So many blocks, padded for the widest lanes.
inline std::size_t paddedCount(const Vec2i& size) noexcept {
    return (indexOf({0, size.y}, size.x) + widestLanes - 1) / widestLanes * widestLanes;
}

/// Batches are fastest when each run of 16 rays is a square of neighbours, and each run of 64 too.
class TileOrder {
public:
    explicit TileOrder(std::size_t capacity) : x_(capacity), y_(capacity) {}

    void moveTo(const Box2i& tile) noexcept {
        const bool isLikeLast = tile.extent() == tile_.extent();
        tile_ = tile;
        if (isLikeLast) return;
        count_ = 0;
        const auto add = [&](const Vec2i& offset) {
            x_[count_] = offset.x;
            y_[count_++] = offset.y;
        };
        forEachRectangle({{}, tile.max - tile.min}, {8, 8}, [&](const Box2i& packet) {
            forEachRectangle(packet, {rowLength, rowLength}, [&](const Box2i& run) { forEachPoint(run, add); });
        });
    }

    [[nodiscard]] const Box2i& tile() const noexcept { return tile_; }
    [[nodiscard]] std::size_t count() const noexcept { return count_; }
    [[nodiscard]] const std::int32_t* x() const noexcept { return x_.data(); }
    [[nodiscard]] const std::int32_t* y() const noexcept { return y_.data(); }
    [[nodiscard]] Vec2i block(std::size_t i) const noexcept { return tile_.min + Vec2i{x_[i], y_[i]}; }

    /// Copies a pixel of `Format` for each block to those of its pixels that are in `area`.
    template <PixelFormat Format>
    void place(const std::uint8_t* pixels, const Frame& frame, const Box2i area) const noexcept {
        const ImageView image{.pixels = frame.image.pixels, .format = Format, .pitch = frame.image.pitch};
        constexpr std::size_t step = pixelStep(Format);
        constexpr auto bytes = static_cast<std::size_t>(ImageView{.format = Format}.bytesPerPixel());
        const std::size_t count = count_;
        if (frame.lens.magnification == 1 && tile_.extent().x % rowLength == 0) {
            // Few, wide stores let many rows miss the cache at once.
            constexpr std::size_t together = bytes == step ? rowLength : 1;
            for (std::size_t i = 0; i < count; i += rowLength) {
                std::uint8_t* const row = addressOf(image, block(i));
                VOXWALK_UNROLL
                for (std::size_t k = 0; k < rowLength; k += together)
                    std::memcpy(row + k * bytes, pixels + (i + k) * step, together * bytes);
            }
            return;
        }
        for (std::size_t i = 0; i < count; ++i) {
            forEachPoint(pixelsOf({block(i), block(i) + Vec2i{1, 1}}, frame.lens.magnification, area),
                         [&](const Vec2i& at) { std::memcpy(addressOf(image, at), pixels + i * step, bytes); });
        }
    }

private:
    /// Of a square of 16 blocks.
    static constexpr int rowLength = 4;

    Box2i tile_;
    std::size_t count_ = 0;
    std::vector<std::int32_t> x_;
    std::vector<std::int32_t> y_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
