// The shapes that a volume can fill, erase and paint.
#pragma once

#include <concepts>
#include <cstdint>

#include "../../geometry/box.hpp"
#include "../../support/failure.hpp"
#include "../../support/floats.hpp"
#include "../children.hpp"

namespace voxwalk {

/// How a box of cells lies to a shape.
enum class Coverage : std::uint8_t {
    outside,  ///< None of its cells is in the shape.
    across,   ///< Some may be. Always a safe answer for several cells; for one cell it counts as inside.
    inside,   ///< All of them are.
};

/// A set of cells that gives a box around itself and classifies boxes of cells. Cells outside its bounds are not in it.
template <class S>
concept Shape = requires(const S& shape, const Box3i& cells) {
    { shape.bounds() } -> std::convertible_to<Box3i>;
    { shape.classify(cells) } -> std::same_as<Coverage>;
};

/// The cells whose centres lie within `radius` of `centre`.
struct Sphere {
    Vec3d centre;       ///< In cell space: the centre of cell (0, 0, 0) is (0.5, 0.5, 0.5).
    double radius = 0;  ///< A negative one holds no cell.

    /// Whether its centre and its radius are.
    VOXWALK_PER_BUILD
    [[nodiscard]] bool isFinite() const noexcept {
        return detail::isFinite(radius) && detail::isFinite(centre.x) && detail::isFinite(centre.y) &&
               detail::isFinite(centre.z);
    }

    /// A box around its cells, which reaches past the index range if they may. Throws std::invalid_argument for a NaN
    /// or an infinity.
    VOXWALK_PER_BUILD
    [[nodiscard]] Box3i bounds() const {
        if (!isFinite()) detail::fail(std::invalid_argument("voxwalk: a sphere's centre and radius must be finite"));
        if (radius < 0) return {};
        const auto cellAt = [](double at) {
            return static_cast<std::int32_t>(detail::floorOf(detail::clamped(at, -1.5 * indexLimit, 1.5 * indexLimit)));
        };
        // A quarter of a cell is far more than any rounding within the index range.
        return {Vec3i::from([&](int i) { return cellAt(centre[i] - radius + 0.25); }),
                Vec3i::from([&](int i) { return cellAt(centre[i] + radius - 0.25) + 1; })};
    }

    /// How `cells` lie to it.
    VOXWALK_PER_BUILD
    [[nodiscard]] Coverage classify(const Box3i& cells) const noexcept {
        Vec3d nearest;
        Vec3d farthest;
        for (int i = 0; i < 3; ++i) {
            const double low = squaredDistance(i, cells.min[i]);
            const double high = squaredDistance(i, cells.max[i] - 1);
            const bool isBetween = cells.min[i] + 0.5 < centre[i] && centre[i] < cells.max[i] - 0.5;
            nearest[i] = isBetween ? 0 : detail::lesser(low, high);
            farthest[i] = detail::greater(low, high);
        }
        if (!reaches(nearest.x, nearest.y, nearest.z)) return Coverage::outside;
        return reaches(farthest.x, farthest.y, farthest.z) ? Coverage::inside : Coverage::across;
    }

    /// Which of the 4 x 4 x 4 cells from `corner` it holds, as bits x + 4y + 16z. Any Shape may offer this, for speed.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::uint64_t brickMask(const Vec3i& corner) const noexcept {
        double squares[3][4];
        for (int i = 0; i < 3; ++i) {
            for (int k = 0; k < 4; ++k) squares[i][k] = squaredDistance(i, corner[i] + k);
        }
        std::uint64_t mask = 0;
        for (int child = 0; child < detail::childCount; ++child) {
            const Vec3i at = detail::childPosition(child);
            mask |= std::uint64_t{reaches(squares[0][at.x], squares[1][at.y], squares[2][at.z])} << child;
        }
        return mask;
    }

private:
    // Rounding is monotonic, so a box's extreme cells bound the others, provided that all are rounded alike.
    [[nodiscard]] VOXWALK_INLINE double squaredDistance(int axis, std::int32_t cell) const noexcept {
        const double distance = detail::optBarrier(cell + 0.5) - centre[axis];
        return detail::optBarrier(distance * distance);
    }

    [[nodiscard]] VOXWALK_INLINE bool reaches(double x, double y, double z) const noexcept {
        return detail::optBarrier(x + y) + z <= radius * radius;
    }
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A box as a Shape. Edits look only inside the bounds, so nothing is outside it.
struct BoxShape {
    Box3i box;

    [[nodiscard]] Box3i bounds() const noexcept { return box; }
    [[nodiscard]] Coverage classify(const Box3i& cells) const noexcept {
        return box.encloses(cells) ? Coverage::inside : Coverage::across;
    }
};

/// Those of a brick's `candidates` that are in `shape`.
template <Shape S>
std::uint64_t cellsInShape(const S& shape, const Place& brick, std::uint64_t candidates) {
    if constexpr (requires { shape.brickMask(brick.corner); }) {
        return candidates & shape.brickMask(brick.corner);
    } else {
        std::uint64_t inside = 0;
        for (const int child : SetBits(candidates)) {
            inside |= std::uint64_t{shape.classify(brick.child(child).box()) != Coverage::outside} << child;
        }
        return inside;
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
