// Where the samples of a pixel go. Each is a function of the pixel and its own number, so no order of work shows.
#pragma once

#include <cstdint>

#include "../support/integers.hpp"
#include "quad.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Point `sample` of the R2 sequence in the unit square, which is even at every length. Its steps are 1 / p and
/// 1 / p^2 for the plastic number p, in 32-bit fixed point. The halves of `start` are where it begins.
VOXWALK_INLINE Vec2f pointInSquare(std::uint64_t start, int sample) noexcept {
    const auto coordinate = [sample](std::uint64_t first, std::uint32_t step) {
        const std::uint32_t fixed = static_cast<std::uint32_t>(first) + static_cast<std::uint32_t>(sample) * step;
        return times(static_cast<float>(fixed >> 8), 0x1p-24F);
    };
    return {coordinate(start, 0xc13fa9a9), coordinate(start >> 32, 0x91e10da6)};
}

/// Sample 0 is at the centre. All pixels share one pattern, which keeps neighbouring camera rays together.
VOXWALK_INLINE Vec2f pointInPixel(int sample) noexcept { return pointInSquare(0x8000000080000000, sample); }

/// Each pixel and light starts the sequence somewhere else, which turns bands into fine noise.
VOXWALK_INLINE Vec2f pointForLight(const Vec2i& pixel, int light, int sample) noexcept {
    std::uint64_t mixed = static_cast<std::uint64_t>(light) << 40 ^ static_cast<std::uint64_t>(pixel.y) << 20 ^
                          static_cast<std::uint64_t>(pixel.x);
    for (int round = 0; round < 2; ++round) {
        mixed *= 0x9e3779b97f4a7c15;
        mixed ^= mixed >> 29;
    }
    return pointInSquare(mixed, sample);
}

/// The point of the unit sphere at the height `z`, and `turn` of the way round.
VOXWALK_INLINE Quad pointOnSphere(float z, float turn) noexcept {
    // Each half of the circle is swept by s = sin(pi a / 2) for a in [-1, 1]. The cubic is within 0.02 of that, which
    // only spaces the points a little unevenly: the other coordinate puts them on the circle.
    const auto half = static_cast<float>(static_cast<int>(times(turn, 2.0F)));  // 0 or 1, with no branch to mispredict
    const float a = plus(times(turn, 4.0F), plus(-1.0F, times(half, -2.0F)));
    const float s = times(a, plus(1.5F, times(times(a, a), -0.5F)));
    const auto complement = [](float leg) { return squareRoot(greater(plus(1.0F, -times(leg, leg)), 0.0F)); };
    const float radius = times(complement(z), plus(1.0F, times(half, -2.0F)));
    return Quad::of(times(radius, complement(s)), times(radius, s), z, 0);
}

/// Maps the unit square evenly to the unit sphere.
VOXWALK_INLINE Quad evenDirection(const Vec2f& point) noexcept {
    return pointOnSphere(plus(1.0F, times(point.x, -2.0F)), point.y);
}

/// Maps the unit square to the directions that leave a face, as densely as light from there counts.
VOXWALK_INLINE Quad diffuseDirection(const Vec2f& point, const Quad& normal) noexcept {
    const Quad v = pointOnSphere(squareRoot(plus(1.0F, -point.x)), point.y);
    const Quad tangent = Quad::of(normal[2], normal[0], normal[1], 0);
    const Quad bitangent = Quad::of(normal[1], normal[2], normal[0], 0);
    return tangent * v[0] + bitangent * v[1] + normal * v[2];
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
