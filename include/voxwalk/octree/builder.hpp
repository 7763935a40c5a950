// Building a whole tree from its leaves up, with no descent and nothing to undo.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "volume.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The parts of a branch that is still to be made.
struct PendingParts {
    std::uint64_t occupancy = 0;
    PoolCell cells[partCount];

    void set(int part, const PoolCell& cell) noexcept {
        cells[part] = cell;
        occupancy |= std::uint64_t{cell.form != Form::empty} << part;
    }
};

/// A memory limit under which a volume that holds no more than `budget` can always take one more cell, even one that
/// needs a block on every level. So a caller who watches the budget never meets an exception.
template <class V>
constexpr std::size_t limitAbove(std::size_t budget) noexcept {
    return budget + 256 * bytesPerBlock + 2 * partCount * sizeof(V);
}

/// Makes cells, each of which must become a part of exactly one later cell, and leaves the tree minimal.
/// Once it is over its budget of bytes, every cell that it makes is empty.
template <class V>
class Builder {
public:
    explicit Builder(std::size_t budget) : budget_(lesser(budget, defaultMemoryLimit)) {
        storage_.limit = limitAbove<V>(budget_);
    }

    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder() = default;

    [[nodiscard]] bool isOverBudget() const noexcept { return storage_.memoryBytes() > budget_; }

    /// A brick with `voxel` in each of `parts`. With all parts, it is a solid cell of any level.
    [[nodiscard]] PoolCell leaf(std::uint64_t parts, const V& voxel) {
        return !fitsInLink<V> && isOverBudget() ? PoolCell{} : leaves_.make(parts, voxel);
    }

    [[nodiscard]] PoolCell leaf(const Brick<V>& brick) { return isOverBudget() ? PoolCell{} : leaves_.make(brick); }

    /// The cell made of `parts`: empty, solid or a branch.
    [[nodiscard]] PoolCell join(const PendingParts& parts) {
        const PoolCell cell = branch(parts);
        if (!leaves_.hasEqualSolidParts(cell)) return cell;
        for (int part = 1; part < partCount; ++part) leaves_.release(parts.cells[part]);
        storage_.freeBlock(cell.link);
        return parts.cells[0];
    }

    /// The volume whose master cell has `parts` and lies at `place`, which is aligned to those parts.
    [[nodiscard]] OctreeVolume<V> finish(const PendingParts& parts, const Place& place) {
        OctreeVolume<V> volume;
        const PoolCell top = branch(parts);
        if (top.form == Form::empty) return volume;
        storage_.store(masterCell, top);
        storage_.master = place;
        master_.fit();
        storage_.limit = defaultMemoryLimit;
        volume.take(std::move(storage_));
        // The levels that fit() took away left free blocks, which only a small volume notices.
        if (volume.poolCells() < 256 * partCount) volume.shrinkToFit();
        return volume;
    }

private:
    using Allocator = std::allocator<std::byte>;

    [[nodiscard]] PoolCell branch(const PendingParts& parts) {
        if (parts.occupancy == 0 || isOverBudget()) return {};
        const std::uint32_t block = storage_.allocateBlock();
        for (const int part : SetBits(parts.occupancy)) storage_.store(block + std::uint32_t(part), parts.cells[part]);
        return {parts.occupancy, block, Form::branch};
    }

    std::size_t budget_;
    Storage<Allocator> storage_{Allocator()};
    Leaves<V, Allocator> leaves_{storage_};
    Master<V, Allocator> master_{storage_};
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
