// Where the shades of a tile go.
#pragma once

#include <cstddef>

#include "rectangles.hpp"
#include "shading.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Writes shades straight to an image of bytes, where each block is one pixel and has one sample.
template <PixelFormat Format>
class ByteWriter {
public:
    explicit ByteWriter(const Frame& frame) noexcept
        : pixels_(frame.image.pixels),
          pitch_(frame.image.pitch),
          srgb_(frame.srgb),
          background_(srgb_->encode(frame.background)) {}

    void takeBackground(const Vec2i& pixel) const noexcept { writeCodes(image(), pixel, background_); }
    void take(const Vec2i& pixel, const Shade& shade) const noexcept {
        writeCodes(image(), pixel, srgb_->encode(shade));
    }

private:
    [[nodiscard]] ImageView image() const noexcept { return {.pixels = pixels_, .format = Format, .pitch = pitch_}; }

    void* pixels_;
    std::ptrdiff_t pitch_;
    const SrgbTables* srgb_;
    SrgbTables::Codes background_;
};

/// The running sums of the samples of a rectangle of blocks, in memory that it does not own.
struct ShadeSums {
    Shade* sums;
    Vec2i firstBlock;
    int width;
    Shade background;

    void takeBackground(const Vec2i& block) const noexcept { take(block, background); }

    void take(const Vec2i& block, const Shade& shade) const noexcept {
        Shade& sum = sums[indexOf(block - firstBlock, width)];
        sum = sum + shade;
    }

    /// Writes each block of `tile`, which has had so many samples, to its pixels in `area`.
    void writeMeans(const Frame& frame, const Box2i& tile, const Box2i& area, int samples) const noexcept {
        forEachPoint(tile, [&](const Vec2i& block) {
            const Shade mean = meanOf(sums[indexOf(block - firstBlock, width)], samples);
            forEachPixel(block, frame.lens.magnification, area,
                         [&](const Vec2i& pixel) { writeShade(frame.image, *frame.srgb, pixel, mean); });
        });
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
