// The part of a volume that the vector kernels trace at one time.
//
// The kernels keep cells in 14 bits. A volume that is no wider has its own root as the local root. In a wider one, the
// nodes within some thousands of cells of a chosen point are gathered under a root that exists only here. All else is
// summed up as a few boxes, the obstacles. A line's answer under the local root stands unless it may meet an obstacle
// first, which obstacles.inl decides.
#pragma once

#include <cstdint>

#include "../../octree/pool_view.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Coordinates have 14 bits in the kernels, and floats would blur the cells of a wider root.
inline constexpr int deepestStreamLevel = 6;

/// Boxes around the cells that lie beyond one face of the gathered region.
struct ObstacleSide {
    static constexpr int capacity = 4;

    Box3i boxes[capacity];
    int count = 0;

    /// When there is no room, the box that grows least takes it in.
    void add(const Box3i& box) noexcept {
        if (count < capacity) {
            boxes[count++] = box;
            return;
        }
        const auto growth = [&](const Box3i& old) { return halfArea(enclosing(old, box)) - halfArea(old); };
        Box3i* best = boxes;
        for (Box3i& other : boxes) best = growth(other) < growth(*best) ? &other : best;
        *best = enclosing(*best, box);
    }

private:
    static double halfArea(const Box3i& box) noexcept {
        const Vec3d size = box.extent().as<double>();
        return size.x * size.y + size.y * size.z + size.z * size.x;
    }
};

class LocalRoot {
public:
    Place place;
    Box3i bounds;  ///< Of the cells under it. Empty if there are none.
    std::uint64_t occupancy = 0;

    bool isGathered = false;
    std::uint32_t children[childCount];  ///< If it is gathered: the node that is or holds each child.
    ObstacleSide obstacles[3][2];        ///< Below and above the region, on each axis.

    /// The root of a pool that is not empty, and no deeper than deepestStreamLevel.
    explicit LocalRoot(const PoolView& pool) noexcept
        : place(pool.root), bounds(pool.bounds()), occupancy(pool.occupancy[pool.rootIndex]) {}

    /// The nodes of a deeper pool that are around `cell`, which is in the index range.
    LocalRoot(const PoolView& pool, const Vec3i& cell) noexcept : isGathered(true), children{} {
        constexpr std::int32_t edge = childEdge(deepestStreamLevel);
        const Box3i middle = placeAround(cell, deepestStreamLevel - 1).box();
        survey(pool, pool[pool.rootIndex], pool.root, {middle.min - Vec3i::all(edge), middle.max + Vec3i::all(edge)});

        const Box3i held = bounds.empty() ? Box3i{cell, cell + Vec3i::all(1)} : bounds;
        int level = 1;
        while (!fitsUnderRoot(held, level)) ++level;
        place = rootAround(held, level);
        if (bounds.empty()) return;
        for (const int child : SetBits(place.childrenKnownToMeet(bounds))) {
            const Offset offset = pool.offsetOf(place.child(child).corner);
            if (!pool.reaches(offset)) continue;
            children[child] = pool.find(offset, level - 1).index;
            occupancy |= std::uint64_t{pool.form[children[child]] != Form::empty} << child;
        }
    }

private:
    /// Adds the cells of each child to `bounds` where they are in `region`, and to the obstacles where they are not.
    void survey(const PoolView& pool, const Node& branch, const Place& at, const Box3i& region) noexcept {
        for (const int child : SetBits(branch.occupancy)) {
            const Node node = pool[branch.link + std::uint32_t(child)];
            const Box3i cells = pool.boundsOf(node, at.child(child));
            if (node.form == Form::branch && !region.encloses(cells) && !intersection(region, cells).empty()) {
                survey(pool, node, at.child(child), region);
            } else {
                divide(cells, region);
            }
        }
    }

    /// Cuts off what lies beyond each face in turn.
    void divide(Box3i cells, const Box3i& region) noexcept {
        for (int i = 0; i < 3; ++i) {
            if (cells.max[i] <= region.min[i]) return obstacles[i][0].add(cells);
            if (cells.min[i] >= region.max[i]) return obstacles[i][1].add(cells);
        }
        for (int i = 0; i < 3; ++i) {
            Box3i below = cells;
            Box3i above = cells;
            below.max[i] = cells.min[i] = greater(cells.min[i], region.min[i]);
            above.min[i] = cells.max[i] = lesser(cells.max[i], region.max[i]);
            if (!below.empty()) obstacles[i][0].add(below);
            if (!above.empty()) obstacles[i][1].add(above);
        }
        bounds = enclosing(bounds, cells);
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
