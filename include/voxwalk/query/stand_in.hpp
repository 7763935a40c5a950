// Any line as a float ray from t = 0 in the master cell's frame, as Bundle asks.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "../walk/instant.hpp"
#include "../walk/plain_line.hpp"
#include "passage.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// `origin - corner` as a float with the same floor, which is whole only if `origin` is.
VOXWALK_ALWAYS_INLINE float standInOrigin(double origin, std::int32_t corner) noexcept {
    const float rounded = opaque(static_cast<float>(opaque(origin - corner)));
    if (!isWhole(rounded)) [[likely]] {
        return rounded;
    }
    // Where rounding has put it on a plane, one ulp takes it off again.
    const auto plane = static_cast<double>(static_cast<std::int64_t>(rounded) + corner);
    return withRank<float>(rankOf(rounded) + int{origin > plane} - int{origin < plane});
}

/// Whether `ray` has exactly the numbers of a line from t = 0.
template <Line3 L>
VOXWALK_ALWAYS_INLINE bool isExactStandIn(const Ray3f& ray, const L& line, const Vec3i& corner) noexcept {
    for (int i = 0; i < 3; ++i) {
        const double from = originOf(line)[i];
        const double head = headOf(line)[i];
        const double direction = opaque(ray.direction[i]);
        const bool hasDirection = RayLine<L> ? direction == head : isExactDifference(head, from, direction);
        if (!hasDirection || opaque(double{opaque(ray.origin[i])} + corner[i]) != from) return false;
    }
    return true;
}

/// Sets `ray` to the stand-in for `line`. Where there is none, it gets no direction, and the kernels hand it back.
template <Line3 L>
VOXWALK_ALWAYS_INLINE void makeStandIn(const L& line, const Vec3i& corner, Ray3f& ray) noexcept {
    if (!isPlain(line)) [[unlikely]] {
        ray = {};
        return;
    }
    const double tMin = tMinOf(line);
    const bool startsLate = magnitudeBits(tMinOf(line)) != 0;
    std::uint32_t fineBits = 0;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        double origin = originOf(line)[i];
        const double direction = directionIn<L>(origin, headOf(line)[i]);
        if (startsLate && direction != 0) [[unlikely]] {
            // The start has two roundings of 2^-53. It must be clear of the planes by more, and below 2^-26 in all.
            const double error = 0x1p-52 * (magnitudeOf(origin) + magnitudeOf(tMin * direction)) + 0x1p-100;
            origin = opaque(origin + opaque(tMin * direction));
            if (error > 0x1p-26 || floorOf(origin - 2 * error) != floorOf(origin + 2 * error)) {
                ray = {};
                return;
            }
        }
        ray.origin[i] = standInOrigin(origin, corner[i]);
        ray.direction[i] = static_cast<float>(direction);
        fineBits |= bitsOf(ray.origin[i]);
    }
    ray.tMax = exponentOf(tMaxOf(line)) < 100 ? static_cast<float>(tMaxOf(line) - tMin) : 0x1p100F;

    // Exactness is of use only on a lattice, where origins are short numbers.
    const bool isExact = fineBits % 64 == 0 && !startsLate && isExactStandIn(ray, line, corner);
    ray.tMin = __builtin_bit_cast(float, opaque(isExact ? 0 : FloatFormat<float>::sign));
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
