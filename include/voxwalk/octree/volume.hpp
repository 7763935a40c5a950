// The editable volume.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "cursor.hpp"
#include "edit/cell_edits.hpp"
#include "edit/compaction.hpp"
#include "edit/editor.hpp"
#include "edit/shapes.hpp"
#include "reading.hpp"
#include "volume_view.hpp"

namespace voxwalk::detail {
struct Adoption;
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
    using VoxelT = V;                  ///< The voxel type.
    using allocator_type = Allocator;  ///< Lets std::pmr containers hand down their memory resource.

    /// An empty volume, which holds no memory.
    VOXWALK_ALWAYS_INLINE OctreeVolume() : OctreeVolume(Allocator()) {}

    /// An empty volume that takes all its memory from `allocator`.
    VOXWALK_ALWAYS_INLINE explicit OctreeVolume(const Allocator& allocator) : storage_(allocator) {}

    /// A copy, with the same memory limit. Its allocator is chosen as a std::vector's would be.
    VOXWALK_ALWAYS_INLINE OctreeVolume(const OctreeVolume& other)
        : OctreeVolume(other, Traits::select_on_container_copy_construction(other.get_allocator())) {}

    /// A copy that takes all its memory from `allocator`.
    VOXWALK_PER_BUILD
    OctreeVolume(const OctreeVolume& other, const Allocator& allocator)
        : storage_(other.storage_, allocator, other.storage_.limit) {
        stamp_.advance();
    }

    /// Takes the contents of `other`, and leaves it empty. Views of it now show this volume.
    VOXWALK_ALWAYS_INLINE OctreeVolume(OctreeVolume&& other) noexcept
        : storage_(std::move(other.storage_)), stamp_(std::exchange(other.stamp_, {})) {
        other.clear();
    }

    /// The same into memory from `allocator`. Copies the contents if that cannot free the memory of `other`.
    VOXWALK_PER_BUILD
    OctreeVolume(OctreeVolume&& other, const Allocator& allocator)
        : OctreeVolume(allocator == other.get_allocator() ? std::move(other) : OctreeVolume(other, allocator)) {
        other.clear();  // NOLINT(bugprone-use-after-move): it may have been copied
    }

    /// Copies the contents and the memory limit of `other`. It keeps its own allocator, unless the allocator's traits
    /// say otherwise.
    VOXWALK_ALWAYS_INLINE OctreeVolume& operator=(const OctreeVolume& other) {
        constexpr bool propagates = Traits::propagate_on_container_copy_assignment::value;
        if (this != &other) become(OctreeVolume(other, (propagates ? other : *this).get_allocator()));
        return *this;
    }

    /// Takes the contents of `other`, and leaves it empty. Copies them if the two cannot share memory.
    // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape): as for std::vector
    VOXWALK_ALWAYS_INLINE OctreeVolume& operator=(OctreeVolume&& other) noexcept(canAlwaysTakeMemory) {
        const Allocator allocator = (canAlwaysTakeMemory ? other : *this).get_allocator();
        if (this != &other) become(OctreeVolume(std::move(other), allocator));
        return *this;
    }

    VOXWALK_ALWAYS_INLINE ~OctreeVolume() { stamp_.advance(); }

    /// Where its memory comes from.
    // NOLINTNEXTLINE(readability-identifier-naming): the standard's name
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Allocator get_allocator() const noexcept { return storage_.allocator(); }

    /// Sets one cell.
    VOXWALK_ALWAYS_INLINE void putCell(const Vec3i& cell, const V& voxel) {
        stamp_.advance();
        if (!cellEdits_.put(storage_, cell, voxel)) editCell<detail::ShapeEdit::fill>(cell, voxel);
    }

    /// Empties one cell.
    VOXWALK_ALWAYS_INLINE void eraseCell(const Vec3i& cell) {
        stamp_.advance();
        if (!cellEdits_.erase(storage_, cell)) editCell<detail::ShapeEdit::erase>(cell, V{});
    }

    /// Sets every cell of `box`. Like each edit of a shape, it costs about the shape's surface plus the nodes
    /// that it replaces, and is refused before it starts if it is estimated to pass the memory limit.
    VOXWALK_PER_BUILD
    void fillBox(const Box3i& box, const V& voxel) {
        if (box.extent() == Vec<std::int64_t, 3>::all(1)) return putCell(box.min, voxel);
        editBox<detail::ShapeEdit::fill>(box, voxel);
    }

    /// Empties every cell of `box`.
    VOXWALK_PER_BUILD
    void eraseBox(const Box3i& box) { editBox<detail::ShapeEdit::erase>(box, V{}); }

    /// Sets the cells of `box` that are occupied.
    VOXWALK_PER_BUILD
    void paintBox(const Box3i& box, const V& voxel) { editBox<detail::ShapeEdit::paint>(box, voxel); }

    /// Sets every cell of `shape`: a Sphere, or one of your own.
    template <Shape S, class = detail::Build>
    void fill(const S& shape, const V& voxel) {
        apply(detail::ShapeBrush<detail::ShapeEdit::fill, V, S>{shape, voxel});
    }

    /// Empties every cell of `shape`.
    template <Shape S, class = detail::Build>
    void erase(const S& shape) {
        apply(detail::ShapeBrush<detail::ShapeEdit::erase, V, S>{shape, V{}});
    }

    /// Sets the cells of `shape` that are occupied.
    template <Shape S, class = detail::Build>
    void paint(const S& shape, const V& voxel) {
        apply(detail::ShapeBrush<detail::ShapeEdit::paint, V, S>{shape, voxel});
    }

    /// Sets each cell of `box` to `source(cell)`, and empties it where that is std::nullopt. `source` is called once
    /// a cell, in no fixed order, and must not use this volume.
    template <class Source, class = detail::Build>
        requires std::convertible_to<std::invoke_result_t<Source&, Vec3i>, std::optional<V>>
    void generate(const Box3i& box, Source source) {
        auto checked = [&](const Vec3i& cell) {
            const detail::EditStamp before = stamp_;
            const std::optional<V> voxel = source(cell);
            before.assertFresh();
            return voxel;
        };
        apply(detail::FunctionBrush<V, decltype(checked)>{checked, box});
    }

    /// Sets the cells of `box` from a dense array, with x fastest and z slowest. A voxel equal to `background` empties
    /// its cell. Throws std::invalid_argument unless the array is the size of the box.
    VOXWALK_PER_BUILD
    void copyFrom(const Box3i& box, std::span<const V> voxels, const std::optional<V>& background) {
        const detail::DenseLayout layout(box, voxels.size());
        generate(box, [&](const Vec3i& cell) {
            const V& voxel = voxels[layout.indexOf(cell)];
            return background == voxel ? std::nullopt : std::optional(voxel);
        });
    }

    /// Sets `cell + offset` for each occupied cell of `source`, which may be this volume. Other cells stay.
    template <Volume Source, class = detail::Build>
        requires std::same_as<VoxelOf<Source>, V>
    void paste(const Source& source, const Vec3i& offset = {}) {
        const detail::TreeOf<V> from = detail::treeOf(source);
        if (from.pool.empty()) return;
        if (from.pool.form == storage_.view().form) return paste(OctreeVolume(*this, get_allocator()), offset);
        const Box3i cells = detail::tightBounds(from.pool);
        const Vec<std::int64_t, 3> by = offset;
        detail::requireInIndexRange({by + cells.min, by + cells.max});
        apply(detail::PasteBrush<V>{from, offset, {cells.min + offset, cells.max + offset}});
    }

    /// Empties the volume, and keeps its memory for reuse.
    VOXWALK_PER_BUILD
    void clear() noexcept {
        storage_.clear();
        startEdit();
    }

    /// A view for queries. An edit invalidates it.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE VolumeView<V> view() const noexcept {
        return detail::Access::viewOf<V>({storage_.view(), storage_.records()}, stamp_);
    }

    /// @name Reading
    /// @{

    /// As in VolumeView.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        return view().getCell(cell);
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Cursor<V> cursor() const noexcept { return view().cursor(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool empty() const noexcept { return view().empty(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t cellCount() const noexcept { return view().cellCount(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i bounds() const noexcept { return view().bounds(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE int depth() const noexcept { return view().depth(); }
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(const Box3i& box, Visit&& visit) const {
        view().forEachCell(box, visit);
    }
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(Visit&& visit) const {
        view().forEachCell(visit);
    }
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(const Box3i& box, Visit&& visit) const {
        view().forEachRegion(box, visit);
    }
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(Visit&& visit) const {
        view().forEachRegion(visit);
    }
    VOXWALK_ALWAYS_INLINE void copyTo(const Box3i& box, std::span<V> voxels, const V& background) const {
        view().copyTo(box, voxels, background);
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool operator==(const OctreeVolume& other) const noexcept {
        return view() == other.view();
    }
    /// @}

    /// The heap bytes that it holds, spare capacity included.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t memoryBytes() const noexcept { return storage_.memoryBytes(); }

    /// The most that memoryBytes may grow to.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t memoryLimit() const noexcept { return storage_.limit; }

    /// Sets that limit. Memory that is held already stays.
    VOXWALK_PER_BUILD
    void setMemoryLimit(std::size_t bytes) noexcept { storage_.limit = bytes; }

    /// The entries of the pool, free ones included: what reserve needs to build this volume again.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t poolCells() const noexcept { return storage_.nodeCount(); }

    /// The bytes of voxels kept outside the pool, free ones included: what reserve needs to build this volume again.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t voxelBytes() const noexcept { return storage_.recordWords() * sizeof(detail::Word); }

    /// Makes room, so that the volume does not grow its memory until poolCells or voxelBytes pass these figures.
    VOXWALK_PER_BUILD
    void reserve(std::size_t cells, std::size_t bytes = 0) {
        detail::Transaction<V, Allocator> allOrNothing(storage_);
        startEdit();
        storage_.reserve(cells, bytes / sizeof(detail::Word) + std::size_t{bytes % sizeof(detail::Word) != 0});
        allOrNothing.commit();
    }

    /// Gives back all spare memory, and puts the pool in depth-first order. Makes two copies while it works.
    VOXWALK_PER_BUILD
    void shrinkToFit() { take(detail::compacted<V>(storage_)); }

private:
    friend struct detail::Adoption;

    template <detail::ShapeEdit Kind, class = detail::Build>
    VOXWALK_NOINLINE void editCell(Vec3i cell, V voxel) {
        if (!indexRange().contains(cell)) detail::failOutsideIndexRange(cell);
        editBox<Kind>({cell, cell + Vec3i::all(1)}, voxel);
    }

    template <detail::ShapeEdit Kind, class = detail::Build>
    VOXWALK_NOINLINE void editBox(const Box3i& box, const V& voxel) {
        apply(detail::ShapeBrush<Kind, V, detail::BoxShape>{detail::BoxShape{box}, voxel});
    }

    template <class Brush, class = detail::Build>
    void apply(const Brush& brush) {
        startEdit();
        detail::Editor<V, Allocator, Brush>::apply(storage_, brush);
    }

    VOXWALK_PER_BUILD
    void take(detail::Storage<Allocator>&& storage) {
        storage_ = std::move(storage);
        startEdit();
    }

    /// Takes the allocator of `other` too, which assigning the arrays might not.
    VOXWALK_PER_BUILD
    void become(OctreeVolume&& other) noexcept {
        std::destroy_at(this);
        std::construct_at(this, std::move(other));
    }

    VOXWALK_ALWAYS_INLINE void startEdit() noexcept {
        cellEdits_.forget();
        stamp_.advance();
    }

    detail::Storage<Allocator> storage_;
    detail::CellEdits<V, Allocator> cellEdits_;
    detail::EditStamp stamp_;
};

}  // namespace voxwalk
