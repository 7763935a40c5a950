// The Amanatides-Woo loop as people write it. It accumulates rounding error, and has no rule for ties.
#pragma once

#include <cmath>
#include <limits>
#include <utility>
#include <voxwalk/geometry/line.hpp>

namespace bench {

namespace vw = voxwalk;

/// Calls `visit(cell, tEnter)` for each cell from the ray's tMin to its tMax, until that returns false.
template <class T, int N, class Visit>
void textbookWalk(const vw::Ray<T, N>& ray, Visit visit) {
    vw::Vec<int, N> cell;
    vw::Vec<int, N> step;
    vw::Vec<T, N> tMax;
    vw::Vec<T, N> tDelta;
    const auto setUp = [&](int i) {
        const T direction = ray.direction[i];
        const T start = ray.origin[i] + direction * ray.tMin;
        cell[i] = static_cast<int>(start) - int{start < static_cast<T>(static_cast<int>(start))};
        step[i] = direction > 0 ? 1 : -1;
        tDelta[i] = std::abs(1 / direction);
        tMax[i] = direction == 0 ? std::numeric_limits<T>::infinity()
                                 : (static_cast<T>(cell[i] + int{direction > 0}) - ray.origin[i]) / direction;
    };
    setUp(0);
    setUp(1);
    if constexpr (N == 3) setUp(2);

    const auto cross = [&](int i) {
        cell[i] += step[i];
        return std::exchange(tMax[i], tMax[i] + tDelta[i]);
    };
    for (T t = ray.tMin; t < ray.tMax && visit(std::as_const(cell), t);) {
        if constexpr (N == 2) {
            t = tMax.x < tMax.y ? cross(0) : cross(1);
        } else {
            t = tMax.x < tMax.y && tMax.x < tMax.z ? cross(0) : tMax.y < tMax.z ? cross(1) : cross(2);
        }
    }
}

}  // namespace bench
