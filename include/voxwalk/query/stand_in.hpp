// Any line as a float ray from t = 0 in the master cell's frame, as Bundle asks.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "../walk/instant.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The stand-in for `line`. Where there is none, a ray with no direction, which the kernels hand back.
template <Line3 L>
VOXWALK_ALWAYS_INLINE Ray3f standInFor(const L& line, const Vec3i& corner) noexcept {
    using T = ScalarOf<L>;
    const T tMin = tMinOf(line);
    const T tMax = tMaxOf(line);
    auto largest = magnitudeBits(tMin);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        largest = greater(largest, greater(magnitudeBits(originOf(line)[i]), magnitudeBits(headOf(line)[i])));
    }
    if (largest > bitsOf(T{0x1p31}) || isNan(tMax)) return {};

    const double start = widened(tMin);
    bool isExact = magnitudeBits(tMin) == 0;
    Ray3f ray{{}, {}, 0, static_cast<float>(lesser(widened(tMax) - start, 0x1p100))};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const T& from = originOf(line)[i];
        const T& head = headOf(line)[i];
        const double direction = opaque(widened(head) - (RayLine<L> ? 0 : widened(from)));
        ray.direction[i] = static_cast<float>(direction);
        const bool moves = magnitudeBits(ray.direction[i]) != 0;
        if (!moves && rankOf(head) != (RayLine<L> ? 0 : rankOf(from))) return {};

        double origin = widened(from);
        if (magnitudeBits(tMin) != 0 && moves) {
            // The start has two roundings of 2^-53. It must be clear of the planes by more, and below 2^-26 in all.
            const double error = 0x1p-52 * (magnitudeOf(origin) + magnitudeOf(start * direction)) + 0x1p-100;
            origin = opaque(origin + opaque(start * direction));
            if (error > 0x1p-26 || floorOf(origin - 2 * error) != floorOf(origin + 2 * error)) return {};
        }
        ray.origin[i] = static_cast<float>(opaque(origin - corner[i]));

        // If two differences undo a sum, all three are exact.
        const double standsFor = widened(opaque(ray.direction[i]));
        isExact = isExact && rankOf(opaque(double{opaque(ray.origin[i])} + corner[i])) == rankOf(origin) &&
                  rankOf(opaque(standsFor + (RayLine<L> ? 0 : origin))) == rankOf(widened(head)) &&
                  (RayLine<L> || rankOf(opaque(widened(head) - standsFor)) == rankOf(origin));

        // Where rounding has put the origin on a plane, one ulp takes it off again.
        const auto whole = static_cast<std::int64_t>(ray.origin[i]);
        if (static_cast<float>(whole) == ray.origin[i]) {
            const std::int64_t side = rankOf(origin);
            const std::int64_t plane = rankOf(static_cast<double>(whole + corner[i]));
            ray.origin[i] = withRank<float>(rankOf(static_cast<float>(whole)) + int{side > plane} - int{side < plane});
        }
    }
    ray.tMin = __builtin_bit_cast(float, isExact ? 0 : FloatFormat<float>::sign);
    return ray;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
