// The contract in exact rational arithmetic. It shares no code and no method with the library: it tests each cell of
// the bounds for itself, as the meeting of three slabs.
#pragma once

#include <voxwalk/walk.hpp>

#include <type_traits>
#include <vector>

#include "printing.hpp"

namespace testing {

namespace vw = voxwalk;

/// Any line, in doubles and in three dimensions.
struct WideLine {
    vw::Vec3d origin;
    vw::Vec3d head;  ///< A ray's direction, or a segment's far end.
    double tMin = 0;
    double tMax = 1;
    bool isRay = false;
    bool isFloat = false;
};

using WideVisit = vw::Visit<double, 3>;

/// How `visits` differ from the cells, normals and times that the contract gives. The cost grows with the width of
/// `bounds`, which lie in the index range.
Fault faultOfWideWalk(const WideLine& line, const vw::Box3i& bounds, vw::Rules rules,
                      const std::vector<WideVisit>& visits);

template <class Wide, class T, int N>
vw::Vec<Wide, 3> inSpace(const vw::Vec<T, N>& v, Wide z) {
    return {v.x, v.y, N == 3 ? v[N - 1] : z};
}

/// The same for `vw::walk` of any line. One in 2D is taken to lie in the plane z = 1/2.
template <vw::Line L>
Fault faultOfWalk(const L& line, const vw::BoxOf<L>& bounds, vw::Rules rules) {
    WideLine wide;
    if constexpr (vw::RayLine<L>) {
        wide = {inSpace(line.origin, 0.5), inSpace(line.direction, 0.0), line.tMin, line.tMax, true};
    } else {
        wide = {inSpace(line.from, 0.5), inSpace(line.to, 0.5)};
    }
    wide.isFloat = std::is_same_v<vw::ScalarOf<L>, float>;

    std::vector<WideVisit> visits;
    for (const auto& visit : vw::walk(line, bounds, rules)) {
        visits.push_back({inSpace(visit.cell, 0), inSpace(visit.normal, 0), visit.tEnter, visit.tExit});
    }
    const vw::Box3i box = vw::intersection({inSpace(bounds.min, 0), inSpace(bounds.max, 1)}, vw::indexRange());
    const Fault fault = faultOfWideWalk(wide, box, rules, visits);
    return fault.empty() ? fault : text("walk(", line, ", ", bounds, ", ", rules, "): ", fault);
}

}  // namespace testing
