// Colours in linear light.
#pragma once

#include <cmath>
#include <cstdint>

#include "../geometry/vec.hpp"

namespace voxwalk {

/// Red, green and blue in linear light, as `x`, `y` and `z`. White on the screen is 1.
using Colour = Vec3f;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_BUILD {

/// The linear light of an sRGB colour, such as one from a colour picker.
[[nodiscard]] inline Colour fromSrgb(std::uint8_t r, std::uint8_t g, std::uint8_t b) noexcept {
    // Libraries differ in the last bits of a double's pow. Narrowing to a float leaves none of those.
    const auto lightOf = [](double value) {
        return static_cast<float>(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
    };
    return {lightOf(r / 255.0), lightOf(g / 255.0), lightOf(b / 255.0)};
}

}  // namespace voxwalk::inline VOXWALK_BUILD
