// Everything that reads a volume.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>

#include "dense_layout.hpp"
#include "differences.hpp"
#include "edit_stamp.hpp"
#include "reading.hpp"
#include "tree.hpp"
#include "voxel.hpp"

namespace voxwalk::detail {
struct Access;
}

namespace voxwalk::inline VOXWALK_BUILD {
template <VoxelType V = Voxel>
class Cursor;
}

namespace voxwalk {

/// A trivially copyable, read-only view of an OctreeVolume, a Snapshot or a copy on a GPU. It does all that a const
/// volume does, and every query takes one in place of the volume. The default view is empty.
///
/// An edit to the volume invalidates it. Debug builds assert on using it then.
template <VoxelType V = Voxel>
class VolumeView {
public:
    using VoxelT = V;  ///< The voxel type.

    /// Itself, so that queries treat volumes and views alike.
    [[nodiscard]] VOXWALK_INLINE const VolumeView& view() const noexcept { return *this; }

    /// The voxel of `cell`, or nothing if that is empty or outside the index range. Costs the depth of the tree.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        const detail::PoolView& pool = tree().pool;
        const detail::Offset offset = pool.offsetOf(cell);
        if (!pool.reaches(offset)) return std::nullopt;
        const detail::PoolView::Found found = pool.find(offset);
        const detail::Node leaf{pool.occupancy[found.index], pool.link[found.index], pool.form[found.index]};
        if (!detail::hasBit(leaf.occupancy, found.unitChild) && leaf.form != detail::Form::solid) return std::nullopt;
        return detail::voxelOf<V>(tree_.records, leaf, found.unitChild);
    }

    /// A reader for many neighbouring cells. An edit invalidates it.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Cursor<V> cursor() const noexcept { return Cursor<V>(*this); }

    /// Whether no cell is occupied. Takes constant time.
    [[nodiscard]] VOXWALK_INLINE bool empty() const noexcept { return tree().pool.empty(); }

    /// The number of occupied unit cells, or 2^64 - 1 if there are more. Reads the whole pool.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t cellCount() const noexcept {
        return detail::countCells(tree().pool);
    }

    /// The smallest box that holds every occupied cell; all zeros if there is none. Reads the pool near its faces.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i bounds() const noexcept { return detail::tightBounds(tree().pool); }

    /// The number of nodes on the way from the root to a unit cell. Each spans two octree levels.
    [[nodiscard]] VOXWALK_INLINE int depth() const noexcept { return empty() ? 0 : tree_.pool.root.level + 1; }

    /// Calls `visit(cell, voxel)` for each occupied cell of `box`, in no fixed order. It may return false to stop, and
    /// must not edit the volume.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(const Box3i& box, Visit&& visit) const {
        detail::forEachCell(tree(), box, detail::ReadOnly<Visit>{visit, stamp_});
    }

    /// The same for the whole volume.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(Visit&& visit) const {
        forEachCell(indexRange(), visit);
    }

    /// Calls `visit(region, voxel)` with disjoint boxes that make up the occupied cells of `box`. A solid node is one
    /// box, whatever its size. `visit` may return false to stop, and must not edit the volume.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(const Box3i& box, Visit&& visit) const {
        detail::forEachRegion(tree(), box, detail::ReadOnly<Visit>{visit, stamp_});
    }

    /// The same for the whole volume.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(Visit&& visit) const {
        forEachRegion(indexRange(), visit);
    }

    /// Writes the cells of `box` to a dense array, with x fastest and z slowest, and `background` for empty ones.
    /// Throws std::invalid_argument unless the array is the size of the box.
    VOXWALK_PER_BUILD
    void copyTo(const Box3i& box, std::span<V> voxels, const V& background) const {
        const detail::DenseLayout layout(box, voxels.size());
        std::ranges::fill(voxels, background);
        forEachCell(box, [&](const Vec3i& cell, const V& voxel) { voxels[layout.indexOf(cell)] = voxel; });
    }

    /// Whether both hold the same voxels in the same cells.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool operator==(const VolumeView& other) const noexcept {
        return detail::holdTheSame<V>({tree(), other.tree()});
    }

private:
    friend struct detail::Access;

    [[nodiscard]] VOXWALK_INLINE const detail::TreeOf<V>& tree() const noexcept {
        stamp_.assertFresh();
        return tree_;
    }

    detail::TreeOf<V> tree_;
    detail::EditStamp stamp_;
};

/// An OctreeVolume, a Snapshot or a VolumeView.
template <class T>
concept Volume = requires(const T& volume) {
    { volume.view() } -> std::convertible_to<VolumeView<typename T::VoxelT>>;
};

/// The voxel type of a Volume.
template <Volume T>
using VoxelOf = T::VoxelT;

}  // namespace voxwalk

namespace voxwalk::detail {

/// The library's way into a view.
struct Access {
    template <class V>
    VOXWALK_INLINE static const TreeOf<V>& treeOf(const VolumeView<V>& view) noexcept {
        return view.tree();
    }

    template <class V>
    VOXWALK_INLINE static EditStamp stampOf(const VolumeView<V>& view) noexcept {
        return view.stamp_;
    }

    template <class V>
    VOXWALK_INLINE static VolumeView<V> viewOf(const TreeOf<V>& tree, EditStamp stamp = {}) noexcept {
        VolumeView<V> view;
        view.tree_ = tree;
        view.stamp_ = stamp;
        return view;
    }
};

VOXWALK_MAY_CALL_HOST
template <Volume Vol>
VOXWALK_INLINE TreeOf<VoxelOf<Vol>> treeOf(const Vol& volume) noexcept {
    return Access::treeOf<VoxelOf<Vol>>(volume.view());
}

}  // namespace voxwalk::detail
