// A rectangle of faces.
#pragma once

#include <array>

#include "../geometry/box.hpp"

namespace voxwalk {

/// The faces on one side of a rectangle of cells that hold equal voxels.
struct Quad {
    Box3i cells;   ///< One cell thick along the normal.
    Vec3i normal;  ///< Which side, pointing out of the cells.

    /// Its corners in cell space, counter-clockwise as seen from outside, in right-handed coordinates.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE constexpr std::array<Vec3i, 4> corners() const noexcept {
        const int axis = normal.x != 0 ? 0 : normal.y != 0 ? 1 : 2;
        const bool isPositive = normal[axis] > 0;
        const int first = (axis + (isPositive ? 1 : 2)) % 3;
        const int second = 3 - axis - first;
        Vec3i a = cells.min;
        a[axis] += int{isPositive};
        Vec3i b = a;
        b[first] = cells.max[first];
        Vec3i c = b;
        Vec3i d = a;
        c[second] = d[second] = cells.max[second];
        return {a, b, c, d};
    }
};

}  // namespace voxwalk
