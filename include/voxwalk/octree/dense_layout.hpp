// Dense arrays of voxels, with x fastest and z slowest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "../geometry/box.hpp"
#include "../support/failure.hpp"
#include "../support/joined.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Rounded, as it may pass 2^64.
inline double cellCountOf(const Box3i& box) noexcept {
    const Vec3d edges = box.extent().as<double>();
    return box.empty() ? 0 : edges.x * edges.y * edges.z;
}

/// Where the cells of a box lie in a dense array.
class DenseLayout {
public:
    DenseLayout(const Box3i& box, std::size_t size) : first_(box.min), extent_(box.extent()) {
        if (cellCountOf(box) != static_cast<double>(size)) {
            fail(std::invalid_argument(joined("voxwalk: an array of ", size, " voxels is not the size of its box")));
        }
    }

    [[nodiscard]] std::size_t indexOf(const Vec3i& cell) const noexcept {
        const Vec<std::int64_t, 3> at = cell.as<std::int64_t>() - first_;
        return static_cast<std::size_t>(at.x + extent_.x * (at.y + extent_.y * at.z));
    }

private:
    Vec<std::int64_t, 3> first_;
    Vec<std::int64_t, 3> extent_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
