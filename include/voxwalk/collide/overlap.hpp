// The cells that a box at rest overlaps.
#pragma once

#include <cstdint>

#include "../walk/position.hpp"
#include "solids.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Whether `box` is finite and has an interior.
template <Real T>
VOXWALK_INLINE bool isSolidBox(const Box<T, 3>& box) noexcept {
    const auto spans = [&](int i) {
        const std::int64_t endless = rankOf(infinity<T>);
        const std::int64_t low = rankOf(box.min[i]);
        const std::int64_t high = rankOf(box.max[i]);
        return -endless < low && low < high && high < endless;
    };
    return spans(0) && spans(1) && spans(2);
}

/// The least whole number that is not below a position.
VOXWALK_INLINE std::int32_t ceilingOf(const Position& position) noexcept { return position.cell(false) + 1; }

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The cells of the index range that `box` overlaps: those whose interiors meet its own. Touching is not overlapping.
///
/// A box that is empty, flat or not finite overlaps none.
template <detail::Real T>
[[nodiscard]] Box3i overlappedCells(const Box<T, 3>& box) noexcept {
    if (!detail::isSolidBox(box)) return {};
    const auto positionOf = [](const T& face) { return detail::positionOf(detail::widened(face), false); };
    const Box3i cells{Vec3i::from([&](int i) { return positionOf(box.min[i]).floor; }),
                      Vec3i::from([&](int i) { return detail::ceilingOf(positionOf(box.max[i])); })};
    return intersection(cells, indexRange());
}

}  // namespace voxwalk::inline VOXWALK_BUILD
