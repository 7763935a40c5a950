// Edits of one cell that stay within a brick and its parent. Nearly all do, and they need no transaction.
#pragma once

#include <cstdint>

#include "leaves.hpp"
#include "storage.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Each edit returns false, having changed nothing, if it may change the tree above the brick's parent.
template <class V, class Allocator>
class CellEdits {
public:
    /// Call after any other change to the storage.
    void forget() noexcept { parent_ = none; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool put(Storage<Allocator>& storage, const Vec3i& cell, const V& voxel) {
        const Offset offset = storage.view().offsetOf(cell);
        if (!findParent(storage.view(), offset)) return false;
        const int brickPart = partAt(offset, 1);
        const std::uint32_t index = firstBrick_ + std::uint32_t(brickPart);
        const PoolCell brick = storage[index];
        const int part = partAt(offset, 0);

        Leaves<V, Allocator> leaves(storage);
        if (leaves.putInPlace(brick, part, voxel)) {
            storage.occupancy(index) |= bitAt(part);
            return true;
        }
        if ((brick.occupancy | bitAt(part)) == allParts && areOthersSolid(storage.view(), index)) return false;
        replace(storage, index, brick, leaves.with(brick, bitAt(part), voxel));
        storage.occupancy(parent_) |= bitAt(brickPart);
        return true;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool erase(Storage<Allocator>& storage, const Vec3i& cell) {
        const Offset offset = storage.view().offsetOf(cell);
        if (!findParent(storage.view(), offset)) return false;
        const int brickPart = partAt(offset, 1);
        const std::uint32_t index = firstBrick_ + std::uint32_t(brickPart);
        const PoolCell brick = storage[index];
        const int part = partAt(offset, 0);
        if (!hasBit(brick.occupancy, part)) return true;

        Leaves<V, Allocator> leaves(storage);
        if (leaves.eraseInPlace(brick, part)) {
            storage.occupancy(index) &= ~bitAt(part);
            return true;
        }
        if (brick.occupancy == bitAt(part)) {
            // The parent goes with its last brick, and a master cell of level 2 may shrink with any.
            if (storage.occupancy(parent_) == bitAt(brickPart) || storage.master.level == 2) return false;
            storage.occupancy(parent_) &= ~bitAt(brickPart);
        }
        replace(storage, index, brick, leaves.without(brick, bitAt(part)));
        return true;
    }

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    /// Finds the branch of level 1 that holds `offset`, if there is one. Edits come in runs, so it is often the last.
    VOXWALK_ALWAYS_INLINE bool findParent(const PoolView& pool, const Offset& offset) noexcept {
        const std::uint32_t moved = (offset.x ^ region_.x) | (offset.y ^ region_.y) | (offset.z ^ region_.z);
        if (moved < 16 && parent_ != none) return true;
        if (!pool.reaches(offset)) return false;
        const std::uint32_t index = pool.find(offset, 1).index;
        if (pool.form[index] != Form::branch) return false;
        // Of all such branches only the master cell can reach past the index range, where an edit must be refused.
        if (index == masterCell && !indexRange().encloses(pool.master.box())) return false;
        region_ = offset;
        parent_ = index;
        firstBrick_ = pool.link[index];
        return true;
    }

    [[nodiscard]] bool areOthersSolid(const PoolView& pool, std::uint32_t brick) const noexcept {
        for (std::uint32_t index = firstBrick_; index < firstBrick_ + partCount; ++index) {
            if (index != brick && pool.form[index] != Form::solid) return false;
        }
        return true;
    }

    VOXWALK_ALWAYS_INLINE static void replace(Storage<Allocator>& storage, std::uint32_t index, const PoolCell& old,
                                              const PoolCell& leaf) noexcept {
        if (leaf == old) return;
        Leaves<V, Allocator>(storage).release(old);
        storage.store(index, leaf);
    }

    Offset region_;
    std::uint32_t parent_ = none;
    std::uint32_t firstBrick_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
