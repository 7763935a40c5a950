// The brushes that take their cells from another volume.
#pragma once

#include <cstdint>
#include <optional>

#include "../cursor.hpp"
#include "../differences.hpp"
#include "../volume_view.hpp"
#include "brushes.hpp"
#include "copying.hpp"
#include "leaves.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Copies the occupied cells of another volume, moved by `offset`.
template <class V>
struct PasteBrush {
    static constexpr bool addsCells = true;
    static constexpr bool neverErases = true;
    static constexpr bool fillsBounds = false;
    static constexpr bool followsSurface = true;

    TreeOf<V> source;
    Vec3i offset;
    Box3i bounds;  ///< The source's bounds, moved.

    /// A node draws on up to eight of the source's nodes of its size. Only where they agree is it settled at once.
    template <class Leaves>
    [[nodiscard]] Stroke<V> stroke(const Leaves& leaves, const Node& old, const Place& place) const noexcept {
        const Box3i target = intersection(place.box(), bounds);
        const Box3i drawnOn{target.min - offset, target.max - offset};
        if (old.form == Form::solid && holdsNothingBut(leaves.voxel(old), drawnOn)) return {Action::keep};

        const std::int32_t edge = childEdge(place.level + 1);
        bool isEmpty = true;
        bool isSolid = target == place.box();
        std::optional<V> voxel;
        for (int octant = 0; octant < 8; ++octant) {
            const Vec3i corner = Vec3i::from(
                [&](int i) { return ((octant >> i & 1) != 0 ? drawnOn.max[i] - 1 : drawnOn.min[i]) & -edge; });
            const Node node = source.pool.at({corner, place.level});
            isEmpty = isEmpty && (node.occupancy & Place{corner, place.level}.childrenKnownToMeet(drawnOn)) == 0;
            isSolid = isSolid && node.form == Form::solid;
            if (!isSolid) continue;
            const V here = soleVoxel<V>(source.records, node.link);
            isSolid = voxel.value_or(here) == here;
            voxel = here;
        }
        if (isSolid) return {Action::fill, voxel.value_or(V{})};
        return {isEmpty ? Action::keep : Action::descend};
    }

    template <class Leaves>
    [[nodiscard]] Node brick(Leaves& leaves, const Node& leaf, const Place& place) const {
        const Stroke<V> whole = stroke(leaves, leaf, place);
        if (whole.action == Action::keep) return leaf;
        if (whole.action == Action::fill) return leaves.with(leaf, allChildren, whole.voxel);

        Cursor<V> cursor(Access::viewOf(source));
        BrickEdit<V> edit{leaves.expand(leaf)};
        for (const int child : SetBits(place.childrenKnownToMeet(bounds))) {
            if (const std::optional<V> voxel = cursor.getCell(place.corner + childPosition(child) - offset))
                edit.set(child, voxel);
        }
        return leaves.edited(leaf, edit);
    }

private:
    /// False proves nothing, as a brick of several voxels is not read.
    [[nodiscard]] bool holdsNothingBut(const V& voxel, const Box3i& cells) const noexcept {
        return forEachLeaf(source.pool, cells, [&](const Node& leaf, const Place&) {
            return hasOneVoxel(leaf.form) && soleVoxel<V>(source.records, leaf.link) == voxel;
        });
    }
};

/// Makes a box hold what another volume holds there. Nodes of the two lie in the same places, so whole ones are copied.
template <class V>
struct ReplaceBrush {
    static constexpr bool addsCells = true;
    static constexpr bool neverErases = false;
    static constexpr bool fillsBounds = false;
    static constexpr bool followsSurface = true;

    TreeOf<V> source;
    bool sharesPool;  ///< Whether the source is a version of the volume that is edited.
    Box3i box;
    Box3i bounds;  ///< The part of the box where either volume has cells.

    template <class Leaves>
    [[nodiscard]] Stroke<V> stroke(const Leaves& leaves, const Node& old, const Place& place) const noexcept {
        const Node wanted = source.pool.at(place);
        const bool isInside = box.encloses(place.box());
        if (wanted.form == Form::branch) {
            if (sharesPool && wanted == old) return {Action::keep};
            // A branch that is there already is compared, so that what is equal takes no new memory.
            return {isInside && wanted.link != noLink && old.form != Form::branch ? Action::copy : Action::descend};
        }
        if (wanted.form == Form::empty)
            return {old.form == Form::empty ? Action::keep : isInside ? Action::erase : Action::descend};
        const V voxel = soleVoxel<V>(source.records, wanted.link);
        return {leaves.holdsOnly(old, voxel) ? Action::keep : isInside ? Action::fill : Action::descend, voxel};
    }

    template <class Allocator>
    [[nodiscard]] Node subtree(Storage<Allocator>& storage, const Place& place) const noexcept {
        Leaves<V, Allocator> leaves(storage);
        return copySubtree(source, source.pool.at(place), storage,
                           [&](const Node& leaf) { return leaves.copy(source.records, leaf); });
    }

    template <class Leaves>
    [[nodiscard]] Node brick(Leaves& leaves, const Node& leaf, const Place& place) const {
        const Node wanted = source.pool.at(place);
        const std::uint64_t occupied = leaf.occupancy | wanted.occupancy;
        const std::uint64_t cells = place.childrenKnownToMeet(bounds) & occupied;
        if (cells == 0) return leaf;
        if (cells == occupied) {
            const bool isSame = leaf.occupancy == wanted.occupancy &&
                                haveSameVoxels<V>(cells, leaves.records(), leaf, source.records, wanted);
            return isSame ? leaf : leaves.copy(source.records, wanted);
        }
        BrickEdit<V> edit{leaves.expand(leaf)};
        for (const int child : SetBits(cells)) {
            edit.set(child, hasBit(wanted.occupancy, child) ? std::optional(voxelOf<V>(source.records, wanted, child))
                                                            : std::nullopt);
        }
        return leaves.edited(leaf, edit);
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
