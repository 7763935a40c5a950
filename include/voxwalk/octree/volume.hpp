// The editable volume.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "../support/on_exit.hpp"
#include "borrowed.hpp"
#include "edit/cell_edits.hpp"
#include "edit/copying.hpp"
#include "edit/editor.hpp"
#include "edit/shapes.hpp"
#include "edit/status.hpp"
#include "edit/volume_brushes.hpp"
#include "readable.hpp"
#include "snapshot.hpp"

namespace voxwalk {

/// A sparse volume of voxels that grows in any direction, stored as an octree in a flat pool.
///
/// There is no build step: after each edit the tree is minimal, and the next query sees the change. Any number of
/// threads may read a volume that no one is editing, and a snapshot at any time.
///
/// An edit that fails leaves the contents as they were, and gives back the memory that it took. It throws
/// std::out_of_range if it reaches outside the index range, std::length_error if it would pass the memory limit, and
/// whatever the allocator or a callback throws. tryEdit reports these without an exception.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
class OctreeVolume : public Readable<OctreeVolume<V, Allocator>, V> {
    using Traits = std::allocator_traits<Allocator>;
    static constexpr bool canAlwaysTakeMemory =
        Traits::is_always_equal::value || Traits::propagate_on_container_move_assignment::value;

public:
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
    OctreeVolume(const OctreeVolume& other, const Allocator& allocator) : storage_(allocator) {
        setMemoryLimit(detail::greater(other.memoryLimit(), other.memoryBytes()));
        if (other.storage_.heap().history() == nullptr) {
            storage_.assign(other.storage_);
        } else {
            detail::copyCompactly(detail::treeOf(other), storage_);
        }
        if (storage_.isShort()) refuseForShortage();
        setMemoryLimit(other.memoryLimit());
        stamp_.advance();
    }

    /// Takes the contents of `other`, and leaves it empty. Views of it now show this volume.
    VOXWALK_ALWAYS_INLINE OctreeVolume(OctreeVolume&& other) noexcept
        : storage_(std::move(other.storage_)), stamp_(std::exchange(other.stamp_, {})) {
        other.startEdit();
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
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Allocator get_allocator() const noexcept { return storage_.heap().allocator(); }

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
        editShape<detail::ShapeEdit::fill>(shape, voxel);
    }

    /// Empties every cell of `shape`.
    template <Shape S, class = detail::Build>
    void erase(const S& shape) {
        editShape<detail::ShapeEdit::erase>(shape, V{});
    }

    /// Sets the cells of `shape` that are occupied.
    template <Shape S, class = detail::Build>
    void paint(const S& shape, const V& voxel) {
        editShape<detail::ShapeEdit::paint>(shape, voxel);
    }

    /// Sets each cell of `box` to `source(cell)`, and empties it where that is std::nullopt. `source` is called once
    /// a cell, in no fixed order, and must not use this volume. A box of 2^40 cells or more is refused.
    template <class Source, class = detail::Build>
        requires std::convertible_to<std::invoke_result_t<Source&, Vec3i>, std::optional<V>>
    void generate(const Box3i& box, Source source) {
        if (detail::cellCountOf(box) >= detail::generatedCellLimit) {
            if (admits({box.min, box.max}) && !reports(EditStatus::outOfRange)) detail::failOverGeneratedLimit();
            return;
        }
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
        if (detail::cellCountOf(box) != static_cast<double>(voxels.size()) && reports(EditStatus::invalidArgument))
            return;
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
        const detail::Borrowed<V> from(source);
        if (from.tree.pool.empty()) return;
        if (isItself(from)) return pasteItself(offset);
        const Box3i cells = detail::tightBounds(from.tree.pool);
        const Vec<std::int64_t, 3> by = offset;
        if (admits({by + cells.min, by + cells.max}))
            apply(detail::PasteBrush<V>{from.tree, offset, {cells.min + offset, cells.max + offset}});
    }

    /// Makes `box` hold what `source` holds there, empty cells included. Whole nodes are copied as they are, so it is
    /// fastest where the box's faces lie on multiples of 16. The box may reach outside the index range.
    template <Volume Source, class = detail::Build>
        requires std::same_as<VoxelOf<Source>, V>
    void replace(const Box3i& box, const Source& source) {
        const detail::Borrowed<V> from(source);
        const detail::PoolView pool = storage_.view();
        if (isItself(from)) return;
        const auto partIn = [&](const detail::PoolView& p) {
            return p.empty() ? Box3i{} : intersection(box, p.bounds());
        };
        apply(detail::ReplaceBrush<V>{from.tree, from.sharesPool(pool, storage_.heap().history()), box,
                                      enclosing(partIn(pool), partIn(from.tree.pool))});
    }

    /// A new volume with the cells of `box`, at the same coordinates and with the same allocator.
    VOXWALK_PER_BUILD
    [[nodiscard]] OctreeVolume extract(const Box3i& box) const {
        OctreeVolume chunk(get_allocator());
        chunk.setMemoryLimit(detail::greater(memoryLimit(), defaultMemoryLimit));
        chunk.replace(box, *this);
        return chunk;
    }

    /// Makes it hold what `snapshot` holds. For one of its own snapshots this cannot fail, and costs only freeing
    /// the edits since the last snapshot. Any other is compared and copied, as by `replace`.
    VOXWALK_PER_BUILD
    void restore(const Snapshot<V>& snapshot) {
        const detail::History* const history = detail::SnapshotAccess::historyOf(snapshot);
        if (history == nullptr) return clear();
        if (history != storage_.heap().history()) return replace(indexRange(), snapshot);
        startEdit();
        sharing().restore(detail::SnapshotAccess::versionOf(snapshot));
        sharing().collect();
    }

    /// Empties the volume, and keeps its memory for reuse.
    VOXWALK_PER_BUILD
    void clear() noexcept {
        startEdit();
        sharing().clear();
    }

    /// Calls `edits()`, in which an edit of this volume that is refused does not throw or abort, but only changes
    /// nothing. Returns why the first was refused. It is the way to meet the memory limit without exceptions.
    template <std::invocable Edits, class = detail::Build>
    [[nodiscard]] EditStatus tryEdit(Edits&& edits) {
        EditStatus status = EditStatus::done;
        const detail::OnExit ends([this, outer = std::exchange(status_, &status)] { status_ = outer; });
        edits();
        return status;
    }

    /// A view for queries. An edit invalidates it.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE VolumeView<V> view() const noexcept {
        return detail::Access::viewOf<V>({storage_.view(), storage_.records()}, stamp_);
    }

    /// What it holds now, for reading on any thread while it goes on, or for `restore`. Takes constant time. Later
    /// edits copy the nodes that they change. It counts as reading, and throws only what the allocator throws.
    VOXWALK_PER_BUILD
    [[nodiscard]] Snapshot<V> snapshot() const {
        if (this->empty()) return {};
        detail::History& history = storage_.heap().startHistory(storage_.arrays.buffers());
        detail::Version& version = history.record(storage_.root, [this] { cellEdits_.forget(); });
        return detail::SnapshotAccess::make<V>(history, version);
    }

    /// The heap bytes that it holds, spare capacity and its snapshots included.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t memoryBytes() const noexcept { return storage_.heap().bytes(); }

    /// The most that memoryBytes may grow to, even for a moment within an edit.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t memoryLimit() const noexcept { return storage_.heap().limit; }

    /// Sets that limit. Memory that is held already stays.
    VOXWALK_PER_BUILD
    void setMemoryLimit(std::size_t bytes) noexcept { storage_.heap().limit = bytes; }

    /// The entries of the pool, free ones included: what reserve needs to build this volume again.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t poolCells() const noexcept { return storage_.arrays.used.nodes; }

    /// The bytes of voxels kept outside the pool, free ones included: what reserve needs to build this volume again.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t voxelBytes() const noexcept { return storage_.arrays.used.words * sizeof(detail::Word); }

    /// Makes room, so that the volume does not grow its memory until poolCells or voxelBytes pass these figures.
    VOXWALK_PER_BUILD
    void reserve(std::size_t cells, std::size_t bytes = 0) {
        startEdit();
        const auto before = storage_.extent();
        storage_.arrays.reserve({cells, bytes / sizeof(detail::Word) + std::size_t{bytes % sizeof(detail::Word) != 0}});
        if (!storage_.isShort()) return;
        storage_.shrinkTo(before);
        refuseForShortage();
    }

    /// Gives back spare memory, and puts the pool in depth-first order. That takes a second copy, so where snapshots
    /// share the pool, or the memory limit has no room, it gives back only the spare capacity at the pool's end.
    VOXWALK_PER_BUILD
    void shrinkToFit() noexcept {
        startEdit();
        sharing().collect();
        if (detail::History* const history = storage_.heap().history();
            history == nullptr || !history->hasSnapshots()) {
            detail::Storage<Allocator> compact(get_allocator());
            compact.heap().limit = storage_.heap().room();
            detail::copyCompactly(detail::treeOf(*this), compact);
            compact.heap().limit = memoryLimit();
            if (!compact.isShort()) take(compact);
        }
        storage_.arrays.shrinkToFit();
    }

private:
    friend struct detail::VolumeAccess;

    VOXWALK_PER_BUILD
    [[nodiscard]] detail::Sharing<V, Allocator> sharing() noexcept { return detail::Sharing<V, Allocator>(storage_); }

    /// Whether an edit would change `source` too, or move its arrays.
    template <class Source, class = detail::Build>
    [[nodiscard]] bool isItself(const Source& source) const noexcept {
        const detail::PoolView& pool = source.tree.pool;
        return !source.isSnapshot() && pool.form == storage_.view().form && pool.rootIndex == storage_.root.index;
    }

    /// The snapshot keeps the source as it is, for the price of the nodes that change.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void pasteItself(const Vec3i& offset) {
        sharing().collect();
        // A failed edit cannot shrink arrays that the snapshot reads. Where it added nothing, this does.
        const detail::OnExit givesBack([this, before = storage_.extent()] {
            sharing().collect();
            if (storage_.arrays.used.bytes() == before.used.bytes()) storage_.shrinkTo(before);
        });
        Snapshot<V> source;
        if (storage_.heap().attempt(detail::historyBytes<Allocator>, [&] { source = snapshot(); }))
            return paste(source, offset);
        refuseForShortage();
    }

    template <detail::ShapeEdit Kind, class = detail::Build>
    VOXWALK_NOINLINE void editCell(Vec3i cell, V voxel) {
        const Vec<std::int64_t, 3> low = cell;
        if (admits({low, low + Vec<std::int64_t, 3>::all(1)})) editBox<Kind>({cell, cell + Vec3i::all(1)}, voxel);
    }

    template <detail::ShapeEdit Kind, class = detail::Build>
    VOXWALK_NOINLINE void editBox(const Box3i& box, const V& voxel) {
        editShape<Kind>(detail::BoxShape{box}, voxel);
    }

    template <detail::ShapeEdit Kind, class S, class = detail::Build>
    void editShape(const S& shape, const V& voxel) {
        if constexpr (std::same_as<S, Sphere>) {
            if (!shape.isFinite() && reports(EditStatus::invalidArgument)) return;
        }
        apply(detail::ShapeBrush<Kind, V, S>{shape, voxel});
    }

    template <class Brush, class = detail::Build>
    void apply(const Brush& brush) {
        startEdit();
        if (brush.bounds.empty() || !admits({brush.bounds.min, brush.bounds.max})) return;
        detail::Editor<V, Allocator, Brush>::apply(storage_, brush);
        if (storage_.isShort()) refuseForShortage();
    }

    /// Within tryEdit, notes a refusal. If it returns false, the caller fails.
    VOXWALK_ALWAYS_INLINE bool reports(EditStatus refusal) noexcept {
        if (status_ != nullptr && *status_ == EditStatus::done) *status_ = refusal;
        return status_ != nullptr;
    }

    /// Refuses an edit of `cells` unless they are in the index range.
    VOXWALK_PER_BUILD
    bool admits(const detail::WideBox& cells) {
        if (detail::isInIndexRange(cells)) return true;
        if (!reports(EditStatus::outOfRange)) detail::failOutsideIndexRange(cells);
        return false;
    }

    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void refuseForShortage() {
        if (!reports(EditStatus::outOfMemory)) storage_.heap().failForShortage();
        storage_.heap().forgive();
    }

    /// Takes the allocator of `storage` too.
    VOXWALK_PER_BUILD
    void take(detail::Storage<Allocator>& storage) noexcept {
        startEdit();
        std::destroy_at(&storage_);
        std::construct_at(&storage_, std::move(storage));
    }

    VOXWALK_PER_BUILD
    void become(OctreeVolume&& other) noexcept {
        take(other.storage_);
        stamp_ = std::exchange(other.stamp_, {});
    }

    VOXWALK_ALWAYS_INLINE void startEdit() noexcept {
        cellEdits_.forget();
        stamp_.advance();
    }

    detail::Storage<Allocator> storage_;
    mutable detail::CellEdits<V, Allocator> cellEdits_;
    detail::EditStamp stamp_;
    EditStatus* status_ = nullptr;  // of the tryEdit that is running
};

}  // namespace voxwalk
