// Keeping each branch's bounds around its cells.
//
// Real models are floors and walls, which fill little of the nodes that they pass through. A ray that misses a branch's
// bounds skips all that is below it.
#pragma once

#include <cstdint>

#include "../storage.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The bounds of some `children` of a branch, which lie in one layer. Only the two faces along that layer are right.
inline Box3i boundsOfLayer(const PoolView& pool, const Node& branch, const Place& place,
                           std::uint64_t children) noexcept {
    if (place.level == 1) {
        std::uint64_t cells = 0;
        for (const int child : SetBits(children)) cells |= pool[branch.link + std::uint32_t(child)].occupancy;
        return place.child(lowestBit(children)).boxOfChildren(rangeOf(cells));
    }
    Box3i bounds;
    for (const int child : SetBits(children)) {
        bounds = enclosing(bounds, pool.boundsOf(pool[branch.link + std::uint32_t(child)], place.child(child)));
    }
    return bounds;
}

/// The smallest box around the bounds of a branch's children. Only the outermost layers are read.
VOXWALK_NOINLINE inline Box3i fittedBounds(const PoolView& pool, const Node& branch,
                                                           const Place& place) noexcept {
    if (branch.occupancy == 0) return noBounds;
    const Box3i range = rangeOf(branch.occupancy);
    Box3i bounds;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const auto layerAt = [&](int position) {
            Box3i layer{{}, Vec3i::all(4)};
            layer.max[i] = 1;
            return boundsOfLayer(pool, branch, place, branch.occupancy & childrenIn(layer) << (position << 2 * i));
        };
        bounds.min[i] = layerAt(range.min[i]).min[i];
        bounds.max[i] = layerAt(range.max[i] - 1).max[i];
    }
    return bounds;
}

/// Fits the bounds of a branch, and of every branch below it.
template <class Allocator>
void fitAllBounds(Storage<Allocator>& storage, const Node& branch, const Place& place) noexcept {
    for (const int child : SetBits(place.level > 1 ? branch.occupancy : 0)) {
        const Node node = storage[branch.link + std::uint32_t(child)];
        if (node.form == Form::branch) fitAllBounds(storage, node, place.child(child));
    }
    storage.setBounds(branch.link, fittedBounds(storage.view(), branch, place));
}

/// For each level from the root's down to `lowest`, the branch that holds `cell`. All of them must exist.
class Ancestors {
public:
    Ancestors(const PoolView& pool, const Vec3i& cell, int lowest) noexcept {
        const Offset offset = pool.offsetOf(cell);
        index_[pool.root.level] = rootIndex;
        for (int level = pool.root.level; level > lowest; --level) {
            index_[level - 1] = pool.link[index_[level]] + std::uint32_t(childAt(offset, level));
        }
    }

    std::uint32_t operator[](int level) const noexcept { return index_[level]; }

private:
    std::uint32_t index_[topLevel + 1];
};

/// Makes the bounds of each branch above `level` hold `cells`, which lie in one node of that level.
template <class Allocator>
VOXWALK_NOINLINE void growBoundsAbove(Storage<Allocator>& storage, const Box3i& cells, int level) noexcept {
    const PoolView pool = storage.view();
    const Ancestors ancestors(pool, cells.min, level + 1);
    while (++level <= pool.root.level) {
        const std::uint32_t link = pool.link[ancestors[level]];
        if (pool.boundsOf(link).encloses(cells)) return;
        storage.growBounds(link, cells);
    }
}

/// Fits the bounds of each branch above the one of `level` that holds `cell`, whose own have changed.
template <class Allocator>
VOXWALK_NOINLINE void fitBoundsAbove(Storage<Allocator>& storage, const Vec3i& cell, int level) noexcept {
    const PoolView pool = storage.view();
    const Ancestors ancestors(pool, cell, level + 1);
    while (++level <= pool.root.level) {
        const Node branch = pool[ancestors[level]];
        const Box3i bounds =
            fittedBounds(pool, branch, level == pool.root.level ? pool.root : placeAround(cell, level));
        if (bounds == pool.boundsOf(branch.link)) return;
        storage.setBounds(branch.link, bounds);
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
