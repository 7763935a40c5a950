// The occupied cell that is nearest to a point.
//
// Branch and bound: no cell of a node is nearer than the node's own box. So the children of a node are searched nearest
// first, and those that are no nearer than the best cell so far are dropped.
#pragma once

#include <cstdint>

#include "../geometry/placement.hpp"
#include "../query/filter.hpp"

namespace voxwalk {

/// What nearestCell finds. It is false if no cell is near enough, as the default one is.
template <class T, class V>
struct NearestCell {
    Vec3i cell{Hit<T, V>::missed, 0, 0};  ///< The cell.
    Vec<T, 3> point;                      ///< The point of its closed cube that is nearest.
    T distance = detail::infinity<T>;     ///< How far away that is: zero inside the cell.
    V voxel{};                            ///< What the cell holds.

    /// Whether there is a cell.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return cell.x != Hit<T, V>::missed; }
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class V, class Filter>
class NearestSearch {
public:
    /// `point` is in cell space, where a cell is `size` wide. A cell must be nearer than the root of `limit`.
    NearestSearch(const TreeOf<V>& tree, const Vec3d& point, const Vec3d& size, double limit, Filter& filter) noexcept
        : tree_(tree), point_(point), size_(size), filter_(filter), squared_(limit) {}

    NearestCell<double, V> run() {
        if (!tree_.pool.empty()) search(tree_.pool[tree_.pool.rootIndex], tree_.pool.root);
        return best_;
    }

private:
    /// A distance on one axis, squared. The gap is exact or rounded once, so a node is never further than its cells.
    [[nodiscard]] double squaredGap(int axis, double low, double high) const noexcept {
        const double gap = times(greater(greater(low - point_[axis], point_[axis] - high), 0.0), size_[axis]);
        return times(gap, gap);
    }

    void search(const Node& node, const Place& place) {
        double gaps[3][4];
        const double edge = childEdge(place.level);
        Box3i inReach{Vec3i::all(4), {}};
        for (int i = 0; i < 3; ++i) {
            for (int k = 0; k < 4; ++k) {
                gaps[i][k] = squaredGap(i, place.corner[i] + k * edge, place.corner[i] + (k + 1) * edge);
                if (gaps[i][k] >= squared_) continue;
                inReach.min[i] = lesser(inReach.min[i], k);
                inReach.max[i] = k + 1;
            }
        }
        if (inReach.empty()) return;

        for (std::uint64_t left = node.occupancy & childrenIn(inReach); left != 0;) {
            int nearest = -1;
            double least = squared_;
            for (const int child : SetBits(left)) {
                const Vec3i at = childPosition(child);
                const double squared = plus(plus(gaps[0][at.x], gaps[1][at.y]), gaps[2][at.z]);
                left &= ~(std::uint64_t{squared >= squared_} << child);
                nearest = squared < least ? child : nearest;
                least = lesser(squared, least);
            }
            if (nearest < 0) return;
            left &= ~bitAt(nearest);
            if (place.level > 0) {
                search(childOf(tree_.pool, node, place, nearest), place.child(nearest));
            } else {
                offer(place.corner + childPosition(nearest), voxelOf<V>(tree_.records, node, nearest), least);
            }
        }
    }

    void offer(const Vec3i& cell, const V& voxel, double squared) {
        if (!filter_(Vec3i(cell), voxel)) return;
        squared_ = squared;
        best_ = {cell, Vec3d::from([&](int i) { return clamped<double>(point_[i], cell[i], cell[i] + 1); }),
                 squareRoot(squared), voxel};
    }

    const TreeOf<V>& tree_;
    Vec3d point_;
    Vec3d size_;
    Filter& filter_;
    double squared_;
    NearestCell<double, V> best_;
};

/// The result's point is in cell space, and its distance in the units of `cellSize`.
template <Volume Vol, Real T, class Filter>
NearestCell<T, VoxelOf<Vol>> findNearest(const Vol& volume, const Vec<T, 3>& point, const Vec<T, 3>& cellSize,
                                         const T& maxDistance, Filter& filter) {
    static_assert(std::predicate<Filter&, Vec3i, const VoxelOf<Vol>&>,
                  "voxwalk: the filter must be callable as bool(Vec3i, voxel)");
    if (!isValid(Ray<T, 3>{point, {}}) || isNan(maxDistance) || rankOf(maxDistance) < 0) return {};
    // Lengths are scaled by a power of two so that their squares neither overflow nor vanish.
    const Vec3d size = sizes(cellSize);
    const double scale = safeScaleFor(size) * lesser(safeScaleFor(Vec3d(point)), 1.0);
    // The search's limit is a little wide, and the distance that is returned is then held to the caller's.
    const double reach = isFinite(maxDistance) ? lesser(maxDistance * scale, 0x1p500) * (1 + 0x1p-20) : 0x1p500;
    const auto tree = treeOf(volume);
    const auto found = NearestSearch(tree, Vec3d(point), size * scale, reach * reach + 0x1p-1000, filter).run();
    if (!found) return {};
    const auto distance = static_cast<T>(found.distance / scale);
    if (rankOf(distance) > rankOf(maxDistance)) return {};
    return {found.cell, found.point.template as<T>(), distance, found.voxel};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The occupied cell whose cube is nearest to `point`, if one is within `maxDistance` and `filter(cell, voxel)` is
/// true.
///
/// Distances are worked out in doubles. Of equally near cells it gives any one. A point that is not finite has none.
/// Empty space costs nothing, so `maxDistance` may be infinite.
template <Volume Vol, class Filter = AcceptAll>
[[nodiscard]] NearestCell<double, VoxelOf<Vol>> nearestCell(const Vol& volume, const Vec3d& point, double maxDistance,
                                                            Filter filter = {}) {
    return detail::findNearest(volume, point, Vec3d::all(1), maxDistance, filter);
}

/// The same in the world, where the cells lie at `transform`.
template <Volume Vol, Transform X, class Filter = AcceptAll>
[[nodiscard]] NearestCell<typename X::Scalar, VoxelOf<Vol>> nearestCell(const Vol& volume, const X& transform,
                                                                        const Vec<typename X::Scalar, 3>& point,
                                                                        typename X::Scalar maxDistance,
                                                                        Filter filter = {}) {
    if (!isValid(Ray<typename X::Scalar, 3>{point, {}})) return {};
    auto found = detail::findNearest(volume, transform.toCells(point), transform.cellSize(), maxDistance, filter);
    if (found) found.point = transform.toWorld(found.point);
    return found;
}

}  // namespace voxwalk::inline VOXWALK_BUILD
