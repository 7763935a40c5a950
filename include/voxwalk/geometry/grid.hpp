// The conversion between world units and cells.
#pragma once

#include <cstdint>
#include <optional>

#include "../support/failure.hpp"
#include "../support/floats.hpp"
#include "../support/integers.hpp"
#include "line.hpp"
#include "transform.hpp"

namespace voxwalk {

/// Places the cells in the world: cell 0 starts at an origin, and cells have a size on each axis. Where
/// that is negative, indices rise as the world's coordinate falls.
///
/// Conversions keep `t`. Each operation in them is rounded in `T` and never fused, so they give the same numbers
/// everywhere, and queries are exact for those numbers.
template <class T, int N>
class Grid {
public:
    using Scalar = T;                   ///< `float` or `double`.
    using Point = Vec<T, N>;            ///< A point or direction, in either space.
    using Cell = Vec<std::int32_t, N>;  ///< A cell index.

    /// Unit cells from the world's origin.
    constexpr Grid() = default;

    /// Throws std::invalid_argument unless the origin is finite and each size and its inverse are normal numbers.
    VOXWALK_PER_BUILD
    Grid(const Point& origin, const Point& cellSize) : origin_(origin), cellSize_(cellSize) {
        for (int i = 0; i < N; ++i) {
            if (!detail::isFinite(origin[i])) {
                detail::fail(std::invalid_argument("voxwalk: a grid's origin must be finite"));
            }
            const int exponent = detail::exponentOf(cellSize[i]);
            constexpr int bias = detail::FloatFormat<T>::bias;
            if (exponent <= -bias || exponent >= bias - 1) {
                detail::fail(std::invalid_argument("voxwalk: a grid's cell size must be finite and not zero"));
            }
            cellsPerUnit_[i] = detail::optBarrier(1 / detail::optBarrier(cellSize[i]));
            leastClearance_[i] = clearancePerCell * (1 + detail::magnitudeOf(origin[i] * cellsPerUnit_[i]));
        }
    }

    /// Cells of the same size on every axis.
    VOXWALK_PER_BUILD
    Grid(const Point& origin, T cellSize) : Grid(origin, Point::all(cellSize)) {}

    /// Where cell space's origin, a corner of cell 0, is in the world.
    [[nodiscard]] VOXWALK_INLINE const Point& origin() const noexcept { return origin_; }

    /// The size of a cell, in the world.
    [[nodiscard]] VOXWALK_INLINE const Point& cellSize() const noexcept { return cellSize_; }

    /// A world point in cell space: `(point - origin) * (1 / cellSize)`, but never across a plane as toWorld places it.
    ///
    /// So a corner that went through toWorld comes back exactly, wherever a cell is wider than two ulps of the corner
    /// and of its distance from the origin. The result is monotonic in the point.
    [[nodiscard]] VOXWALK_INLINE Point toCells(const Point& point) const noexcept {
        const Point rounded =
            directionToCells(Point::from([&](int i) { return detail::optBarrier(point[i] - origin_[i]); }));
        return Point::from([&](int i) VOXWALK_INLINE_LAMBDA {
            return isClearOfPlanes(i, rounded[i]) ? rounded[i] : keptBetweenPlanes(i, point[i], rounded[i]);
        });
    }

    /// A world direction in cell space: `direction * (1 / cellSize)`.
    [[nodiscard]] VOXWALK_INLINE Point directionToCells(const Point& direction) const noexcept {
        return Point::from([&](int i) { return detail::optBarrier(direction[i] * cellsPerUnit_[i]); });
    }

    /// A world ray or segment in cell space, with the same times.
    template <Line L>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] VOXWALK_INLINE L toCells(const L& line) const noexcept {
        if constexpr (RayLine<L>) {
            return {toCells(line.origin), directionToCells(line.direction), line.tMin, line.tMax};
        } else {
            return {toCells(line.from), toCells(line.to)};
        }
    }

    /// A point of cell space in the world.
    [[nodiscard]] VOXWALK_INLINE Point toWorld(const Point& point) const noexcept {
        return Point::from([&](int i) { return toWorld(i, point[i]); });
    }

    /// The normal of a cell's face in the world: turned round on an axis whose cell size is negative.
    [[nodiscard]] VOXWALK_INLINE Point normalToWorld(const Cell& normal) const noexcept {
        return Point::from([&](int i) { return static_cast<T>(cellSize_[i] < 0 ? -normal[i] : normal[i]); });
    }

    /// The centre of `cell` in the world.
    [[nodiscard]] VOXWALK_INLINE Point centreOf(const Cell& cell) const noexcept {
        return toWorld(cell.template as<T>() + Point::all(T{0.5}));
    }

    /// The cell that holds a world point. Empty for a NaN, and outside the index range.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::optional<Cell> cellOf(const Point& point) const noexcept {
        const Point inCells = toCells(point);
        const std::int64_t limit = detail::rankOf(T{indexLimit});
        Cell cell;
        for (int i = 0; i < N; ++i) {
            const std::int64_t rank = detail::rankOf(inCells[i]);
            if (rank < -limit || rank >= limit) return std::nullopt;
            cell[i] = static_cast<std::int32_t>(detail::exactFloorOf(detail::widened(inCells[i])));
        }
        return cell;
    }

    /// Compares origins and cell sizes.
    VOXWALK_INLINE friend bool operator==(const Grid& a, const Grid& b) noexcept {
        return a.origin_ == b.origin_ && a.cellSize_ == b.cellSize_;
    }

private:
    [[nodiscard]] VOXWALK_INLINE T toWorld(int axis, T inCells) const noexcept {
        return detail::optBarrier(origin_[axis] + detail::optBarrier(inCells * cellSize_[axis]));
    }

    // With u the unit roundoff of T, the rounded conversion c of a point is off by 3u |c|. The plane k is placed to
    // within u (2 |k| + |origin / cellSize|) cells, and for the two planes beside the point |k| <= |c| + 1. So where c
    // is further from a whole number than 8u (|c| + |origin / cellSize| + 1), it lies between the same planes as the
    // point.
    static constexpr T clearancePerCell = detail::powerOfTwo<T>(2 - detail::FloatFormat<T>::fractionBits);

    [[nodiscard]] VOXWALK_INLINE bool isClearOfPlanes(int axis, const T& inCells) const noexcept {
        constexpr T rounder = 3 * detail::powerOfTwo<T>(detail::FloatFormat<T>::fractionBits - 1);
        if (detail::exponentOf(inCells) >= detail::FloatFormat<T>::fractionBits - 1) return false;
        const T nearest = detail::optBarrier(detail::optBarrier(inCells + rounder) - rounder);
        return detail::magnitudeOf(inCells - nearest) >
               clearancePerCell * detail::magnitudeOf(inCells) + leastClearance_[axis];
    }

    /// `inCells`, the rounded conversion of `inWorld`, clamped to the planes that `inWorld` lies between in the world.
    /// Both it and those planes are monotonic in `inWorld`, so the result is too.
    [[nodiscard]] VOXWALK_INLINE T keptBetweenPlanes(int axis, const T& inWorld, T inCells) const noexcept {
        // In doubles, as a float's own roundings may add up to half a cell.
        const double estimate = detail::optBarrier(double{inWorld} - origin_[axis]) / cellSize_[axis];
        if (detail::exponentOf(estimate) > 30) return inCells;  // outside the index range, or not a number

        const auto nearest = static_cast<T>(detail::floorOf(detail::optBarrier(estimate) + 0.5));
        const T plane = toWorld(axis, nearest);
        const bool isMirrored = cellSize_[axis] < 0;
        return detail::clamped(inCells, (isMirrored ? inWorld > plane : inWorld < plane) ? nearest - 1 : nearest,
                               (isMirrored ? inWorld < plane : inWorld > plane) ? nearest + 1 : nearest);
    }

    Point origin_;
    Point cellSize_ = Point::all(1);
    Point cellsPerUnit_ = Point::all(1);
    Point leastClearance_ = Point::all(clearancePerCell);
};

using Grid2f = Grid<float, 2>;   ///< A `float` grid in 2D.
using Grid3f = Grid<float, 3>;   ///< A `float` grid in 3D.
using Grid2d = Grid<double, 2>;  ///< A `double` grid in 2D.
using Grid3d = Grid<double, 3>;  ///< A `double` grid in 3D.

}  // namespace voxwalk
