// Edits of one cell that stay within a brick and its parent. Nearly all do, and they need no transaction.
#pragma once

#include <cstdint>

#include "../storage.hpp"
#include "bounds.hpp"
#include "leaves.hpp"
#include "sharing.hpp"

namespace voxwalk::detail {

/// Each edit returns false, having changed nothing, if it may change the tree above the brick's parent, or what a
/// snapshot shares. It also leaves to the Editor the moving of arrays, dropped snapshots, and a shortage of memory.
template <class V, class Allocator>
class CellEdits {
public:
    /// Call after any other change to the storage, and when a snapshot is taken.
    VOXWALK_ALWAYS_INLINE void forget() noexcept { parentEdge_ = 0; }

    /// The commonest edits are inlined: those that only set a bit, or a bit and a dense slot.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool put(Storage<Allocator>& storage, const Vec3i& cell, const V& voxel) {
        const Offset within = withinParent(cell);
        if ((within.x | within.y | within.z) >= parentEdge_) return putElsewhere(storage, cell, voxel);
        if (!isInBounds(storage, cell)) extendBoundsTo(storage, cell);
        const Spot spot = spotAt(within);
        const Node brick = storage.unlessSolid(spot.index);
        const std::uint64_t children = brick.occupancy | bitAt(spot.child);
        if (children != allChildren && brick.form == formInPlace_) {
            storeAt(storage.records() + brick.link, spot.child, voxel);
        } else if (children == allChildren || brick.form != Form::uniform ||
                   !(soleVoxel<V>(storage.records(), brick.link) == voxel)) {
            return putInBrick(storage, spot, voxel);
        }
        storage.occupancy(spot.index) = children;
        return true;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool erase(Storage<Allocator>& storage, const Vec3i& cell) {
        const Offset within = withinParent(cell);
        if ((within.x | within.y | within.z) >= parentEdge_) return eraseElsewhere(storage, cell);
        return eraseAt(storage, spotAt(within));
    }

private:
    struct Spot {
        std::uint32_t index;  ///< Of the brick.
        int child;
    };

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Offset withinParent(const Vec3i& cell) const noexcept {
        // Axis by axis: a wide load of what narrow stores wrote would wait for every cache miss before it.
        return Offset::from([&](int i) { return optBarrier(static_cast<std::uint32_t>(cell[i]) - parentCorner_[i]); });
    }

    VOXWALK_PER_BUILD
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool putElsewhere(Storage<Allocator>& storage, const Vec3i& cell, const V& voxel) {
        Offset within;
        if (!findParent(storage, cell, within)) return false;
        if (!isInBounds(storage, cell)) extendBoundsTo(storage, cell);
        return putInBrick(storage, spotAt(within), voxel);
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isInBounds(const Storage<Allocator>& storage,
                                                        const Vec3i& cell) const noexcept {
        const std::uint64_t* const bounds = storage.view().occupancy + boundsLink_ - boundsEntries;
        const auto holds = [&](int i) VOXWALK_INLINE_LAMBDA {
            return loadAt<std::int32_t>(bounds, i) <= cell[i] && cell[i] < loadAt<std::int32_t>(bounds, 3 + i);
        };
        return holds(0) && holds(1) && holds(2);
    }

    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE static void extendBoundsTo(Storage<Allocator>& storage, Vec3i cell) noexcept {
        extendBoundsAbove(storage, {cell, cell + Vec3i::all(1)}, 0);
    }

    VOXWALK_PER_BUILD
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool eraseElsewhere(Storage<Allocator>& storage, const Vec3i& cell) {
        Offset within;
        if (!findParent(storage, cell, within)) return false;
        // If this is the brick's last cell, the other arrays are wanted too, and their misses can overlap.
        const Spot spot = spotAt(within);
        prefetch(storage.view().link + spot.index);
        prefetch(storage.view().form + spot.index);
        return eraseAt(storage, spot);
    }

    /// A brick keeps its form and its record until its last cell goes.
    VOXWALK_ALWAYS_INLINE bool eraseAt(Storage<Allocator>& storage, Spot spot) {
        const std::uint64_t kept = storage.occupancy(spot.index) & ~bitAt(spot.child);
        if (kept == 0) return eraseFromBrick(storage, spot);
        storage.occupancy(spot.index) = kept;
        return true;
    }

    /// Finds the parent of the cell's brick, if that is a branch. Edits come in runs, so it is remembered.
    VOXWALK_PER_BUILD
    bool findParent(Storage<Allocator>& storage, const Vec3i& cell, Offset& within) noexcept {
        const PoolView pool = storage.view();
        const Offset offset = pool.offsetOf(cell);
        if (!pool.reaches(offset) || storage.arrays.isMoveDue()) return false;
        std::uint32_t index = pool.find(offset, 2).index;
        if (pool.form[index] != Form::branch) return false;
        const std::uint32_t linkAbove = pool.link[index];
        if (pool.root.level > 1) index = linkAbove + std::uint32_t(childAt(offset, 2));
        if (pool.form[index] != Form::branch) return false;
        // Of all such branches only the root can reach past the index range, where an edit must be refused.
        if (index == pool.rootIndex && !indexRange().encloses(pool.root.box())) return false;
        within = {offset.x % 16, offset.y % 16, offset.z % 16};
        parentCorner_ = cell.as<std::uint32_t>() - within;
        parentEdge_ = 16;
        parent_ = index;
        boundsLink_ = linkAbove;
        firstBrick_ = pool.link[index];
        formInPlace_ = Form::dense;
        return storage.heap().history() == nullptr || isParentOwned(storage);
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Place parentPlace() const noexcept {
        return {parentCorner_.as<std::int32_t>(), 1};
    }

    /// Whether the parent's block may be written although there are snapshots. Its bricks' records may still be shared.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE bool isParentOwned(Storage<Allocator>& storage) noexcept {
        const Sharing<V, Allocator> sharing(storage);
        const bool isShared =
            parent_ == storage.root.index ? storage.isRootShared() : sharing.isShared(storage[parent_], parentPlace());
        if (isShared || storage.heap().history()->hasDropped()) forget();
        formInPlace_ = Form::branch;
        ownedRecords_ = 0;
        return parentEdge_ != 0;
    }

    /// Whether the brick's record, if it has one, may be written or freed.
    VOXWALK_PER_BUILD
    bool isOwned(Storage<Allocator>& storage, Spot spot, const Node& brick) noexcept {
        if (formInPlace_ == Form::dense || (ownedRecords_ & bitInParent(spot)) != 0) return true;
        const Place place = parentPlace().child(static_cast<int>(spot.index - firstBrick_));
        if (Sharing<V, Allocator>(storage).isShared(brick, place)) return false;
        ownedRecords_ |= bitInParent(spot);
        return true;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Spot spotAt(const Offset& within) const noexcept {
        // The low digits of x, y and z land in bits 0 to 5, and the high digits in bits 6 to 11.
        const std::uint32_t digits =
            spreadDigits[within.x] + 4U * spreadDigits[within.y] + 16U * spreadDigits[within.z];
        return {firstBrick_ + (digits >> 6), static_cast<int>(digits & 63)};
    }

    static constexpr std::uint8_t spreadDigits[16] = {0,   1,   2,   3,   64,  65,  66,  67,
                                                      128, 129, 130, 131, 192, 193, 194, 195};

    VOXWALK_PER_BUILD
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool putInBrick(Storage<Allocator>& storage, Spot spot, const V voxel) {
        const Node brick = storage[spot.index];
        if (!isOwned(storage, spot, brick)) return false;
        Leaves<V, Allocator> leaves(storage);
        if (!hasOneVoxel(brick.form) && leaves.putInPlace(brick, spot.child, voxel)) {
            storage.occupancy(spot.index) = brick.occupancy | bitAt(spot.child);
            return true;
        }
        const bool isFilled = (brick.occupancy | bitAt(spot.child)) == allChildren;
        if (!isFilled && leaves.holdsOnly(brick, voxel)) {
            storage.occupancy(spot.index) = brick.occupancy | bitAt(spot.child);
            return true;
        }
        if (isFilled && areOthersSolid(storage.view(), spot.index)) return false;
        const auto formForPair = [&] { return hasDenseNeighbours(storage.view()) ? Form::dense : Form::packed4; };
        if (!replace(storage, spot.index, brick, leaves.withOne(brick, spot.child, voxel, formForPair))) return false;
        storage.occupancy(parent_) |= bitInParent(spot);
        return true;
    }

    /// For a brick that is empty or solid, or has one cell.
    VOXWALK_PER_BUILD
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool eraseFromBrick(Storage<Allocator>& storage, Spot spot) {
        const Node brick = storage[spot.index];
        if (!hasBit(brick.occupancy, spot.child)) return true;
        if (!isOwned(storage, spot, brick)) return false;
        if (brick.occupancy == bitAt(spot.child)) {
            // The parent goes with its last brick, and a root of level 2 may shrink with any.
            if (storage.occupancy(parent_) == bitInParent(spot) || storage.root.place.level == 2) return false;
            storage.occupancy(parent_) &= ~bitInParent(spot);
        }
        return replace(storage, spot.index, brick, Leaves<V, Allocator>(storage).without(brick, bitAt(spot.child)));
    }

    VOXWALK_PER_BUILD
    [[nodiscard]] std::uint64_t bitInParent(Spot spot) const noexcept {
        return bitAt(static_cast<int>(spot.index - firstBrick_));
    }

    /// Whether a quarter of the parent's bricks are dense. The others are then likely to follow, as when a region is
    /// filled cell by cell, and are spared the smaller forms on the way.
    VOXWALK_PER_BUILD
    [[nodiscard]] bool hasDenseNeighbours(const PoolView& pool) const noexcept {
        const Form* const forms = pool.form + firstBrick_;
        std::uint8_t dense = 0;
        for (int child = 0; child < childCount; ++child)
            dense = static_cast<std::uint8_t>(dense + (forms[child] == Form::dense ? 1 : 0));
        return dense >= childCount / 4;
    }

    VOXWALK_PER_BUILD
    [[nodiscard]] bool areOthersSolid(const PoolView& pool, std::uint32_t brick) const noexcept {
        for (std::uint32_t index = firstBrick_; index < firstBrick_ + childCount; ++index) {
            if (index != brick && pool.form[index] != Form::solid) return false;
        }
        return true;
    }

    VOXWALK_PER_BUILD
    bool replace(Storage<Allocator>& storage, std::uint32_t index, const Node& old, const Node& leaf) noexcept {
        if (storage.isShort()) {
            storage.heap().forgive();
            return false;
        }
        if (storage.arrays.isMoveDue()) forget();
        if (leaf == old) return true;
        Leaves<V, Allocator>(storage).release(old);
        storage.store(index, leaf);
        return true;
    }

    Offset parentCorner_;
    std::uint32_t parentEdge_ = 0;  // or zero if no parent is remembered
    std::uint32_t parent_ = 0;
    std::uint32_t firstBrick_ = 0;
    std::uint32_t boundsLink_ = 0;  // of the branch above the parent, or of the parent if that is the root

    // With snapshots, each record is looked up in the base before it is written. The inlined edit then matches no
    // brick.
    Form formInPlace_ = Form::dense;
    std::uint64_t ownedRecords_ = 0;
};

}  // namespace voxwalk::detail
