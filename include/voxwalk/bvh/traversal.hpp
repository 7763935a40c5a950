// A line's way through a bounding volume hierarchy: its constants for the slab test, and the children still to visit.
//
// The test must pass every box in which a *rounded* copy of the line may hit something. Each such error is a small
// multiple of u (|origin| + |point hit|), in the largest coordinate of each. So the caller widens every box by
// `marginAt` its own distance from zero, and the line is thickened here by that at its origin's.
#pragma once

#include <cstdint>

#include "../geometry/line.hpp"
#include "bvh.hpp"

namespace voxwalk::detail {

template <class T, int N>
struct SlabRay {
    /// Beyond 2 to this power and its inverse, a number may make a time overflow or vanish.
    static constexpr int exponentLimit = sizeof(T) == 4 ? 30 : 300;

    T origin[N];
    T direction[N];
    T inverse[N];
    T nearOffset[N];  ///< A near plane is reached at `plane * inverse - nearOffset`, with the margin taken off.
    T farOffset[N];   ///< The same for a far one, with the margin added.
    int nearSide[N];  ///< 1 where it runs backward, and else 0.
    T margin;
    T leastSpeed;  ///< Slower axes are given this speed, which moves a point by under u of its travel.
    T tMin;
    T tMax;
};

/// Up to `Capacity` numbered boxes, each with the time at which a line enters it. The next to visit is the last.
template <class T, int Capacity>
struct BoxStack {
    int size;
    T t[Capacity];
    std::uint32_t number[Capacity];

    VOXWALK_ALWAYS_INLINE void push(T time, std::uint32_t box) noexcept {
        t[size] = time;
        number[size++] = box;
    }

    /// Puts those from the position `first` on in order, the nearest last.
    VOXWALK_ALWAYS_INLINE void sortFrom(int first) noexcept {
        for (int next = first + 1; next < size; ++next) {
            const T time = t[next];
            const std::uint32_t box = number[next];
            int at = next;
            for (; at > first && t[at - 1] < time; --at) {
                t[at] = t[at - 1];
                number[at] = number[at - 1];
            }
            t[at] = time;
            number[at] = box;
        }
    }

    /// Takes the next that is entered by `limit`. False if there is none.
    VOXWALK_ALWAYS_INLINE bool pop(T limit, std::uint32_t& box) noexcept {
        while (size > 0) {
            box = number[--size];
            if (t[size] <= limit) return true;
        }
        return false;
    }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Real T, int N>
VOXWALK_ALWAYS_INLINE T largestMagnitude(const Vec<T, N>& v) noexcept {
    return greater(greater(magnitudeOf(v.x), magnitudeOf(v.y)), magnitudeOf(v[N - 1]));
}

/// 64u of a distance from zero, for the unit roundoff u of `Given`. scene/placed_boxes.hpp counts the roundings.
template <Real Given, Real T>
VOXWALK_ALWAYS_INLINE T marginAt(T distance) noexcept {
    return distance * powerOfTwo<T>(5 - FloatFormat<Given>::fractionBits);
}

/// Sets `ray` for a valid line, which may have a `radius`. False if its numbers are so extreme that every box must
/// pass.
template <Real T, int N, Line L>
VOXWALK_ALWAYS_INLINE bool precompute(SlabRay<T, N>& ray, const L& line, T radius = 0) noexcept {
    constexpr int limit = SlabRay<T, N>::exponentLimit;
    constexpr T latest = powerOfTwo<T>(FloatFormat<T>::bias);
    const Vec<T, N> origin = originOf(line);
    const Vec<T, N> head = headOf(line);
    if (exponentOf(greater(largestMagnitude(origin), largestMagnitude(head))) >= limit) return false;

    Vec<T, N> direction = RayLine<L> ? head : head - origin;
    ray.tMin = clamped<T>(tMinOf(line), -latest, latest);
    ray.tMax = clamped<T>(tMaxOf(line), -latest, latest);
    if (exponentOf(largestMagnitude(direction)) < -limit) [[unlikely]] {
        for (int i = 0; i < N; ++i) {
            if (rankOf(headOf(line)[i]) != (RayLine<L> ? 0 : rankOf(originOf(line)[i]))) return false;
        }
        // A line at rest is its origin at any time.
        direction = Vec<T, N>::all(1);
        ray.tMin = ray.tMax = 0;
    }
    ray.margin = radius + marginAt<ScalarOf<L>>(largestMagnitude(origin));
    ray.leastSpeed = largestMagnitude(direction) * powerOfTwo<T>(-1 - FloatFormat<T>::fractionBits);
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        const T sign = signOf(direction[i]);
        ray.origin[i] = origin[i];
        ray.direction[i] = direction[i];
        ray.inverse[i] = sign / greater(magnitudeOf(direction[i]), ray.leastSpeed);
        ray.nearOffset[i] = optBarrier(origin[i] + sign * ray.margin) * ray.inverse[i];
        ray.farOffset[i] = optBarrier(origin[i] - sign * ray.margin) * ray.inverse[i];
        ray.nearSide[i] = static_cast<int>(bitsOf(direction[i]) / FloatFormat<T>::sign);
    }
    return true;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
