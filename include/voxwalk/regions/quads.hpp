// A region's surface, for a rasteriser.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <utility>

#include "../octree/volume_view.hpp"
#include "mesher.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Whether `cells` are all empty, or are with those around them all in solid nodes of one voxel.
template <class V>
bool hasNoFaces(const TreeOf<V>& tree, const Box3i& cells) {
    if (forEachLeaf(tree.pool, cells, [](const Node&, const Place&) { return false; })) return true;
    const Box3i around{cells.min - Vec3i::all(1), cells.max + Vec3i::all(1)};
    if (!indexRange().encloses(around)) return false;
    std::optional<V> voxel;
    const auto isFilled = [&](const auto& self, const Node& node, const Place& place) -> bool {
        if (node.form == Form::solid) {
            const V own = soleVoxel<V>(tree.records, node.link);
            return std::exchange(voxel, own).value_or(own) == own;
        }
        const std::uint64_t children = place.childrenMeeting(around);
        if (node.form != Form::branch || (children & ~node.occupancy) != 0) return false;
        for (const int child : SetBits(children)) {
            if (!self(self, childOf(tree.pool, node, place, child), place.child(child))) return false;
        }
        return true;
    };
    return tree.pool.bounds().encloses(around) && isFilled(isFilled, tree.pool[tree.pool.rootIndex], tree.pool.root);
}

/// Halves `cells` until the mesher can take them, and leaves out the parts that have no faces.
template <class V, class Mesher>
bool meshInParts(const TreeOf<V>& tree, const Box3i& cells, Mesher& mesher) {
    if (hasNoFaces(tree, cells)) return true;
    const Vec3i corner = placeAround(cells.min, 0).corner;
    const auto parts = (Box3i{corner, cells.max}.extent() - Vec<std::int64_t, 3>::all(1)) / Mesher::edge +
                       Vec<std::int64_t, 3>::all(1);
    const int axis = parts.x >= greater(parts.y, parts.z) ? 0 : parts.y >= parts.z ? 1 : 2;
    if (parts[axis] == 1) return mesher.mesh(cells);
    Box3i halves[] = {cells, cells};
    halves[0].max[axis] = halves[1].min[axis] =
        static_cast<std::int32_t>(corner[axis] + parts[axis] / 2 * Mesher::edge);
    return meshInParts(tree, halves[0], mesher) && meshInParts(tree, halves[1], mesher);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Calls `visit(quad, voxel)` with disjoint Quads that make up the exposed faces of the occupied cells of `box`.
///
/// A face is exposed if the cell across it is empty, even outside the box, or holds another voxel for which
/// `hides(thatVoxel, ownVoxel)` is false. By default all voxels hide each other, and equal ones always do. No quad is
/// over 64 cells wide. `visit` may return false to stop, and must not edit the volume. Allocates 120 KB for the call.
template <Volume Vol, class Visit, class Hides = detail::AllOpaque>
void forEachQuad(const Vol& volume, const Box3i& box, Visit&& visit, Hides hides = {}) {
    using V = VoxelOf<Vol>;
    static_assert(std::invocable<Visit&, const Quad&, const V&>, "voxwalk: the visitor must take (Quad, voxel)");
    const VolumeView<V> view = volume.view();
    const detail::TreeOf<V>& tree = detail::Access::treeOf(view);
    if (tree.pool.empty()) return;
    const Box3i cells = intersection(box, tree.pool.bounds());
    if (cells.empty()) return;
    detail::ReadOnly<Visit> checked{visit, detail::Access::stampOf(view)};
    const auto mesher = std::make_unique<detail::Mesher<V, Hides, detail::ReadOnly<Visit>>>(tree, hides, checked);
    detail::meshInParts(tree, cells, *mesher);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
