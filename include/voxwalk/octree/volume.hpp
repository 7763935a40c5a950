// The editable volume.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "edit/cell_edits.hpp"
#include "edit/compaction.hpp"
#include "cursor.hpp"
#include "edit/editor.hpp"
#include "reading.hpp"
#include "edit/shapes.hpp"
#include "volume_view.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {
template <class V>
class Builder;
}

namespace voxwalk {

/// A sparse volume of voxels that grows in any direction, stored as an octree in a flat pool.
///
/// There is no build step: after each edit the tree is minimal, and the next query sees the change. Any number of
/// threads may read a volume that no one is editing.
///
/// An edit that fails leaves the contents as they were, and gives back the memory that it took. It throws
/// std::out_of_range if it reaches outside the index range, std::length_error if it would pass the memory limit, and
/// whatever the allocator or a callback throws.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
class OctreeVolume {
    using Traits = std::allocator_traits<Allocator>;
    static constexpr bool canAlwaysTakeMemory =
        Traits::is_always_equal::value || Traits::propagate_on_container_move_assignment::value;

public:
    using VoxelT = V;  ///< The voxel type.

    /// An empty volume, which holds no memory.
    VOXWALK_TAGGED OctreeVolume() : OctreeVolume(Allocator()) {}

    /// An empty volume that takes all its memory from `allocator`.
    VOXWALK_TAGGED explicit OctreeVolume(const Allocator& allocator) : storage_(allocator) {}

    /// A copy, with the same memory limit.
    VOXWALK_TAGGED OctreeVolume(const OctreeVolume& other) : storage_(other.storage_) {}

    /// Takes the contents of `other`, and leaves it empty.
    VOXWALK_TAGGED OctreeVolume(OctreeVolume&& other) noexcept : storage_(std::move(other.storage_)) { other.clear(); }

    /// Copies the contents and the memory limit of `other`, and keeps its own allocator.
    VOXWALK_TAGGED OctreeVolume& operator=(const OctreeVolume& other) {
        if (this != &other) take({other.storage_, storage_.allocator(), other.storage_.limit});
        return *this;
    }

    /// Takes the contents of `other`, and leaves it empty. Copies them if the two cannot share memory.
    // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape): as for std::vector
    VOXWALK_TAGGED OctreeVolume& operator=(OctreeVolume&& other) noexcept(canAlwaysTakeMemory) {
        if (this == &other) return *this;
        if (canAlwaysTakeMemory || storage_.allocator() == other.storage_.allocator()) {
            take(std::move(other.storage_));
        } else {
            *this = other;
        }
        other.clear();
        return *this;
    }

    VOXWALK_TAGGED ~OctreeVolume() = default;

    /// Whether both hold the same voxels in the same cells.
    [[nodiscard]] VOXWALK_TAGGED bool operator==(const OctreeVolume& other) const noexcept {
        return detail::holdTheSame(view(), other.view());
    }

    /// Sets one cell.
    VOXWALK_ALWAYS_INLINE void putCell(const Vec3i& cell, const V& voxel) {
        if (!cellEdits_.put(storage_, cell, voxel)) editCell<detail::ShapeEdit::fill>(cell, voxel);
    }

    /// Empties one cell.
    VOXWALK_ALWAYS_INLINE void eraseCell(const Vec3i& cell) {
        if (!cellEdits_.erase(storage_, cell)) editCell<detail::ShapeEdit::erase>(cell, V{});
    }

    /// Sets every cell of `box`. Like each edit of a shape, it costs about the shape's surface plus the nodes
    /// that it replaces, and is refused before it starts if it is estimated to pass the memory limit.
    VOXWALK_TAGGED void fillBox(const Box3i& box, const V& voxel) {
        if (box.extent() == Vec<std::int64_t, 3>::all(1)) return putCell(box.min, voxel);
        editBox<detail::ShapeEdit::fill>(box, voxel);
    }

    /// Empties every cell of `box`.
    VOXWALK_TAGGED void eraseBox(const Box3i& box) { editBox<detail::ShapeEdit::erase>(box, V{}); }

    /// Sets the cells of `box` that are occupied.
    VOXWALK_TAGGED void paintBox(const Box3i& box, const V& voxel) { editBox<detail::ShapeEdit::paint>(box, voxel); }

    /// Sets every cell of `shape`: a Sphere, or one of your own.
    template <Shape S>
    VOXWALK_TAGGED void fill(const S& shape, const V& voxel) {
        apply(detail::ShapeBrush<detail::ShapeEdit::fill, V, S>{shape, voxel});
    }

    /// Empties every cell of `shape`.
    template <Shape S>
    VOXWALK_TAGGED void erase(const S& shape) {
        apply(detail::ShapeBrush<detail::ShapeEdit::erase, V, S>{shape, V{}});
    }

    /// Sets the cells of `shape` that are occupied.
    template <Shape S>
    VOXWALK_TAGGED void paint(const S& shape, const V& voxel) {
        apply(detail::ShapeBrush<detail::ShapeEdit::paint, V, S>{shape, voxel});
    }

    /// Sets each cell of `box` to `source(cell)`, and empties it where that is std::nullopt. `source` is called once
    /// a cell, in no fixed order, and must not use this volume.
    template <class Source>
        requires std::convertible_to<std::invoke_result_t<Source&, Vec3i>, std::optional<V>>
    VOXWALK_TAGGED void generate(const Box3i& box, Source source) {
        apply(detail::FunctionBrush<V, Source>{source, box});
    }

    /// Sets the cells of `box` from a dense array, with x fastest and z slowest. A voxel equal to `background` empties
    /// its cell. Throws std::invalid_argument unless the array is the size of the box.
    VOXWALK_TAGGED void copyFrom(const Box3i& box, std::span<const V> voxels, const std::optional<V>& background) {
        const DenseLayout layout(box, voxels.size());
        generate(box, [&](const Vec3i& cell) {
            const V& voxel = voxels[layout.indexOf(cell)];
            return background == voxel ? std::nullopt : std::optional(voxel);
        });
    }

    /// Sets `cell + offset` for each occupied cell of `source`, which may be this volume. Other cells stay.
    template <Volume Source>
        requires std::same_as<VoxelOf<Source>, V>
    VOXWALK_TAGGED void paste(const Source& source, const Vec3i& offset = {}) {
        const VolumeView<V> from = source.view();
        if (from.pool.empty()) return;
        if (from.pool.form == view().pool.form) {
            OctreeVolume copy(storage_.allocator());
            copy = *this;
            return paste(copy, offset);
        }
        const Box3i cells = detail::tightBounds(from.pool);
        const Vec<std::int64_t, 3> by = offset;
        detail::requireInIndexRange({by + cells.min, by + cells.max});
        apply(detail::PasteBrush<V>{from, offset, {cells.min + offset, cells.max + offset}});
    }

    /// Empties the volume, and keeps its memory for reuse.
    VOXWALK_TAGGED void clear() noexcept {
        storage_.clear();
        cellEdits_.forget();
    }

    /// The voxel of `cell`, or nothing if that is empty or outside the index range. Costs the depth of the tree.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        return view().getCell(cell);
    }

    /// A reader for many neighbouring cells. An edit invalidates it.
    [[nodiscard]] VOXWALK_TAGGED Cursor<V> cursor() const noexcept { return Cursor<V>(view()); }

    /// A view for queries. An edit invalidates it.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE VolumeView<V> view() const noexcept {
        return {storage_.view(), storage_.records()};
    }

    /// Whether no cell is occupied. Takes constant time.
    [[nodiscard]] VOXWALK_TAGGED bool empty() const noexcept { return storage_.view().empty(); }

    /// The number of occupied unit cells, or 2^64 - 1 if there are more. Reads the whole pool.
    [[nodiscard]] VOXWALK_TAGGED std::uint64_t cellCount() const noexcept {
        return detail::countCells(storage_.view());
    }

    /// The smallest box that holds every occupied cell; all zeros if there is none. Reads the pool near its faces.
    [[nodiscard]] VOXWALK_TAGGED Box3i bounds() const noexcept { return detail::tightBounds(storage_.view()); }

    /// The number of nodes on the way from the root to a unit cell. Each spans two octree levels.
    [[nodiscard]] VOXWALK_TAGGED int depth() const noexcept { return empty() ? 0 : storage_.root.level + 1; }

    /// Calls `visit(cell, voxel)` for each occupied cell of `box`, in no fixed order. It may return false to stop, and
    /// must not edit the volume.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_TAGGED void forEachCell(const Box3i& box, Visit&& visit) const {
        detail::forEachCell<V, Visit&>(view(), box, visit);
    }

    /// The same for the whole volume.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_TAGGED void forEachCell(Visit&& visit) const {
        forEachCell(indexRange(), visit);
    }

    /// Calls `visit(region, voxel)` with disjoint boxes that make up the occupied cells of `box`. A solid node is
    /// one box, whatever its size. `visit` may return false to stop, and must not edit the volume.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_TAGGED void forEachRegion(const Box3i& box, Visit&& visit) const {
        detail::forEachRegion<V, Visit&>(view(), box, visit);
    }

    /// The same for the whole volume.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_TAGGED void forEachRegion(Visit&& visit) const {
        forEachRegion(indexRange(), visit);
    }

    /// Writes the cells of `box` to a dense array, with x fastest and z slowest, and `background` for empty ones.
    /// Throws std::invalid_argument unless the array is the size of the box.
    VOXWALK_TAGGED void copyTo(const Box3i& box, std::span<V> voxels, const V& background) const {
        const DenseLayout layout(box, voxels.size());
        std::ranges::fill(voxels, background);
        forEachCell(box, [&](const Vec3i& cell, const V& voxel) { voxels[layout.indexOf(cell)] = voxel; });
    }

    /// The heap bytes that it holds, spare capacity included.
    [[nodiscard]] VOXWALK_TAGGED std::size_t memoryBytes() const noexcept { return storage_.memoryBytes(); }

    /// The most that memoryBytes may grow to.
    [[nodiscard]] VOXWALK_TAGGED std::size_t memoryLimit() const noexcept { return storage_.limit; }

    /// Sets that limit. Memory that is held already stays.
    VOXWALK_TAGGED void setMemoryLimit(std::size_t bytes) noexcept { storage_.limit = bytes; }

    /// The entries of the pool, free ones included: what reserve needs to build this volume again.
    [[nodiscard]] VOXWALK_TAGGED std::size_t poolCells() const noexcept { return storage_.nodeCount(); }

    /// The bytes of voxels kept outside the pool, free ones included: what reserve needs to build this volume again.
    [[nodiscard]] VOXWALK_TAGGED std::size_t voxelBytes() const noexcept {
        return storage_.recordWords() * sizeof(detail::Word);
    }

    /// Makes room, so that the volume does not grow its memory until poolCells or voxelBytes pass these figures.
    VOXWALK_TAGGED void reserve(std::size_t cells, std::size_t bytes = 0) {
        detail::Transaction<V, Allocator> allOrNothing(storage_);
        cellEdits_.forget();
        storage_.reserve(cells, bytes / sizeof(detail::Word) + std::size_t{bytes % sizeof(detail::Word) != 0});
        allOrNothing.commit();
    }

    /// Gives back all spare memory, and puts the pool in depth-first order. Makes two copies while it works.
    VOXWALK_TAGGED void shrinkToFit() { take(detail::compacted<V>(storage_)); }

private:
    friend class detail::Builder<V>;

    /// Where the cells of a box lie in a dense array.
    class DenseLayout {
    public:
        VOXWALK_TAGGED DenseLayout(const Box3i& box, std::size_t size) : first_(box.min), extent_(box.extent()) {
            const Vec3d edges = extent_.as<double>();
            if ((box.empty() ? 0 : edges.x * edges.y * edges.z) != static_cast<double>(size)) {
                detail::fail(std::invalid_argument("voxwalk: an array of " + std::to_string(size) +
                                                   " voxels is not the size of its box"));
            }
        }

        [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t indexOf(const Vec3i& cell) const noexcept {
            const Vec<std::int64_t, 3> at = cell.as<std::int64_t>() - first_;
            return static_cast<std::size_t>(at.x + extent_.x * (at.y + extent_.y * at.z));
        }

    private:
        Vec<std::int64_t, 3> first_;
        Vec<std::int64_t, 3> extent_;
    };

    template <detail::ShapeEdit Kind>
    VOXWALK_TAGGED VOXWALK_NOINLINE void editCell(Vec3i cell, V voxel) {
        if (!indexRange().contains(cell)) detail::failOutsideIndexRange(cell);
        editBox<Kind>({cell, cell + Vec3i::all(1)}, voxel);
    }

    template <detail::ShapeEdit Kind>
    VOXWALK_TAGGED VOXWALK_NOINLINE void editBox(const Box3i& box, const V& voxel) {
        apply(detail::ShapeBrush<Kind, V, detail::BoxShape>{detail::BoxShape{box}, voxel});
    }

    template <class Brush>
    VOXWALK_TAGGED void apply(const Brush& brush) {
        cellEdits_.forget();
        detail::Editor<V, Allocator, Brush>::apply(storage_, brush);
    }

    VOXWALK_TAGGED void take(detail::Storage<Allocator>&& storage) {
        storage_ = std::move(storage);
        cellEdits_.forget();
    }

    detail::Storage<Allocator> storage_;
    detail::CellEdits<V, Allocator> cellEdits_;
};

}  // namespace voxwalk
