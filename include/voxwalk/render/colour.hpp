// Linear light, and its conversion from and to sRGB.
#pragma once

#include <cmath>
#include <cstdint>

#include "../geometry/vec.hpp"
#include "quad.hpp"

namespace voxwalk {

/// Red, green and blue in linear light, as `x`, `y` and `z`. White on the screen is 1.
using Colour = Vec3f;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// The sRGB curve in both directions.
class SrgbTables {
public:
    // Libraries differ in the last bits of a double's pow. Narrowing to a float or a byte leaves none of those.
    SrgbTables() noexcept {
        for (int code = 0; code < 256; ++code) {
            const double value = code / 255.0;
            const double light = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
            lightOfCode_[code] = static_cast<float>(light);
        }
        for (int bin = 0; bin <= bins; ++bin) {
            const double light = (bin + 0.5) / bins;
            const double value = light <= 0.0031308 ? light * 12.92 : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
            codeOfBin_[bin] = static_cast<std::uint8_t>(std::lround(255 * value));
        }
    }

    /// The linear colour, with an alpha of 1.
    [[nodiscard]] VOXWALK_INLINE Quad decode(std::uint8_t r, std::uint8_t g, std::uint8_t b) const noexcept {
        return Quad::of(lightOfCode_[r], lightOfCode_[g], lightOfCode_[b], 1);
    }

    struct Codes {
        std::uint8_t r, g, b, alpha;
    };

    /// No lane of `shade` is negative. Above 1, and for a NaN, the code is 255.
    [[nodiscard]] VOXWALK_INLINE Codes encode(const Quad& shade) const noexcept {
        const WholeQuad bin = truncated(lesserLanes(shade, hiddenConstant(1)) * Quad::of(bins, bins, bins, 255.5F));
        return {codeOfBin_[bin.lanes[0]], codeOfBin_[bin.lanes[1]], codeOfBin_[bin.lanes[2]],
                static_cast<std::uint8_t>(bin.lanes[3])};
    }

private:
    // The curve is steepest at black, with 255 * 12.92 = 3295 codes a unit. So a bin's centre is within
    // 3295 / (2 * 4096) = 0.41 codes of all of the bin, and decoding and then encoding returns every code.
    static constexpr int bins = 4096;

    float lightOfCode_[256];
    std::uint8_t codeOfBin_[bins + 1];
};

inline const SrgbTables& srgbTables() noexcept {
    static const SrgbTables tables;
    return tables;
}

}  // namespace detail

/// The linear light of an sRGB colour, such as one from a colour picker.
[[nodiscard]] inline Colour fromSrgb(std::uint8_t r, std::uint8_t g, std::uint8_t b) noexcept {
    const detail::Quad light = detail::srgbTables().decode(r, g, b);
    return {light[0], light[1], light[2]};
}

}  // namespace voxwalk::inline VOXWALK_ISA
