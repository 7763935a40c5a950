// Keeping each branch's bounds around its cells.
//
// Real models are floors and walls, which fill little of the nodes that they pass through. A ray that misses a branch's
// bounds skips all that is below it.
#pragma once

#include <cstdint>

#include "../storage.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Those of a branch with no cells.
inline constexpr Box3i noBounds{Vec3i::all(indexLimit), Vec3i::all(-indexLimit)};

/// One of the six faces of a box.
struct Face {
    int axis;
    bool isHigh;

    [[nodiscard]] std::int32_t of(const Box3i& box) const noexcept { return (isHigh ? box.max : box.min)[axis]; }
    void set(Box3i& box, std::int32_t plane) const noexcept { (isHigh ? box.max : box.min)[axis] = plane; }

    /// How far the plane `a` lies outside `b`.
    [[nodiscard]] std::int64_t outward(std::int64_t a, std::int64_t b) const noexcept { return isHigh ? a - b : b - a; }

    /// Those of `children`, which has some, that are in the layer nearest to it.
    [[nodiscard]] std::uint64_t layerOf(std::uint64_t children) const noexcept {
        constexpr std::uint64_t firstLayers[] = {0x1111111111111111, 0x000f000f000f000f, 0xffff};
        return children & firstLayers[axis] << ((of(rangeOf(children)) - int{isHigh}) << 2 * axis);
    }
};

/// Where that face of a branch's bounds must lie. Only its outermost layer of children is read.
inline std::int32_t fittedPlane(const PoolView& pool, const Node& branch, const Place& place, Face face) noexcept {
    const std::uint64_t layer = face.layerOf(branch.occupancy);
    if (place.level == 1) {
        std::uint64_t cells = 0;
        for (const int child : SetBits(layer)) cells |= pool[branch.link + std::uint32_t(child)].occupancy;
        return face.of(place.child(lowestBit(layer)).boxOfChildren(rangeOf(cells)));
    }
    const std::int32_t limit = face.of(place.child(lowestBit(layer)).box());
    std::int32_t plane = face.of(noBounds);
    for (const int child : SetBits(layer)) {
        const Node node = pool[branch.link + std::uint32_t(child)];
        const bool hasNoBounds = node.form == Form::branch && place.level <= lowestBoundedLevel;
        const std::int32_t own = hasNoBounds ? fittedPlane(pool, node, place.child(child), face)
                                             : face.of(pool.boundsOf(node, place.child(child)));
        if (face.outward(own, plane) > 0) plane = own;
        if (plane == limit) break;
    }
    return plane;
}

/// Where cells may have changed.
struct EditedCells {
    Box3i box = indexRange();
    bool wereOnlyAdded = false;
};

/// The `bounds` of a branch, with each face that an edit may have moved put where it now belongs.
VOXWALK_NOINLINE inline Box3i refitted(const PoolView& pool, const Node& branch, const Place& place, Box3i bounds,
                                       const EditedCells& edited) noexcept {
    if (branch.occupancy == 0) return noBounds;
    VOXWALK_UNROLL
    for (int number = 0; number < 6; ++number) {
        const Face face{number / 2, number % 2 != 0};
        if (face.outward(face.of(edited.box), face.of(bounds)) >= int{edited.wereOnlyAdded})
            face.set(bounds, fittedPlane(pool, branch, place, face));
    }
    return bounds;
}

/// Gives a branch its bounds. Those below it have theirs.
template <class Allocator>
void fitBounds(Storage<Allocator>& storage, const Node& branch, const Place& place) noexcept {
    storage.setBounds(branch.link, refitted(storage.view(), branch, place, noBounds, {}));
}

/// The same for a branch and all below it.
template <class Allocator>
void fitAllBounds(Storage<Allocator>& storage, const Node& branch, const Place& place) noexcept {
    for (const int child : SetBits(place.level > lowestBoundedLevel ? branch.occupancy : 0)) {
        const Node node = storage[branch.link + std::uint32_t(child)];
        if (node.form == Form::branch) fitAllBounds(storage, node, place.child(child));
    }
    fitBounds(storage, branch, place);
}

/// Makes the bounds of the branch with that link hold `cells`. False if they did already.
template <class Allocator>
bool extendBounds(Storage<Allocator>& storage, std::uint32_t link, const Box3i& cells) noexcept {
    const Box3i bounds = storage.view().boundsOf(link);
    if (bounds.encloses(cells)) return false;
    storage.setBounds(link, enclosing(bounds, cells));
    return true;
}

/// For each level from the root's down to `lowest`, the branch that holds `cell`. All of them must exist.
class Ancestors {
public:
    Ancestors(const PoolView& pool, const Vec3i& cell, int lowest) noexcept {
        const Offset offset = pool.offsetOf(cell);
        std::uint32_t index = index_[pool.root.level] = pool.rootIndex;
        for (int level = pool.root.level; level > lowest; --level) {
            index = index_[level - 1] = pool.link[index] + std::uint32_t(childAt(offset, level));
        }
    }

    std::uint32_t operator[](int level) const noexcept { return index_[level]; }

private:
    std::uint32_t index_[topLevel + 1];
};

/// Makes the bounds of each branch above `level` hold `cells`, which lie in one node of that level.
template <class Allocator>
VOXWALK_NOINLINE void extendBoundsAbove(Storage<Allocator>& storage, const Box3i& cells, int level) noexcept {
    const PoolView pool = storage.view();
    level = greater(level, lesser(lowestBoundedLevel, pool.root.level) - 1);
    const Ancestors ancestors(pool, cells.min, level + 1);
    while (++level <= pool.root.level) {
        if (!extendBounds(storage, pool.link[ancestors[level]], cells)) return;
    }
}

/// Refits the bounds of each branch above `level`, after an edit within one node of that level.
template <class Allocator>
void refitBoundsAbove(Storage<Allocator>& storage, const EditedCells& edited, int level) noexcept {
    const PoolView pool = storage.view();
    const Ancestors ancestors(pool, edited.box.min, level + 1);
    while (++level <= pool.root.level) {
        const Node branch = pool[ancestors[level]];
        const Place place = level == pool.root.level ? pool.root : placeAround(edited.box.min, level);
        const Box3i bounds = refitted(pool, branch, place, pool.boundsOf(branch.link), edited);
        if (bounds == pool.boundsOf(branch.link)) return;
        storage.setBounds(branch.link, bounds);
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
