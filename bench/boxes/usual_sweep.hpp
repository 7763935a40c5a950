// The sweep that people write by hand: a slab test for each solid cell in the bounds of the whole move.
#pragma once

#include <algorithm>
#include <cmath>
#include <voxwalk/octree.hpp>

namespace bench {

namespace vw = voxwalk;

/// Shortens `best` if the box, which moves by 1 / `inverse`, meets `cell` before that.
template <class T>
void clipToCell(const vw::Box<T, 3>& box, const vw::Vec<T, 3>& inverse, const vw::Vec3i& cell,
                vw::SweepResult<T>& best) {
    T enter = -1;
    T exit = best.t;
    int axis = 0;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        if (inverse[i] == 0) continue;
        const T a = (static_cast<T>(cell[i]) - box.max[i]) * inverse[i];
        const T b = (static_cast<T>(cell[i] + 1) - box.min[i]) * inverse[i];
        if (std::min(a, b) > enter) {
            enter = std::min(a, b);
            axis = i;
        }
        exit = std::min(exit, std::max(a, b));
    }
    if (enter < 0 || enter >= exit) return;
    best.t = enter;
    best.cell = cell;
    best.normal = vw::Vec3i::from([&](int i) { return i != axis ? 0 : inverse[i] > 0 ? -1 : 1; });
}

template <class T, class IsSolid>
vw::SweepResult<T> usualSweep(const IsSolid& isSolid, const vw::Box<T, 3>& box, const vw::Vec<T, 3>& motion) {
    const auto low = vw::Vec3i::from([&](int i) { return int(std::floor(box.min[i] + std::min(motion[i], T{0}))); });
    const auto high = vw::Vec3i::from([&](int i) { return int(std::ceil(box.max[i] + std::max(motion[i], T{0}))); });
    const auto inverse = vw::Vec<T, 3>::from([&](int i) { return motion[i] == 0 ? 0 : 1 / motion[i]; });
    vw::SweepResult<T> best{box, {}, {}, 1};
    for (int z = low.z; z < high.z; ++z) {
        for (int y = low.y; y < high.y; ++y) {
            for (int x = low.x; x < high.x; ++x) {
                if (isSolid(vw::Vec3i{x, y, z})) clipToCell(box, inverse, {x, y, z}, best);
            }
        }
    }
    best.box = {box.min + best.t * motion, box.max + best.t * motion};
    return best;
}

}  // namespace bench
