// Building a whole tree from its leaves up, with no descent and nothing to undo.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "volume.hpp"

namespace voxwalk::detail {

/// The library's way to give a volume a finished tree.
struct Adoption {
    template <class V, class Allocator>
    VOXWALK_ALWAYS_INLINE static void give(OctreeVolume<V, Allocator>& volume, Storage<Allocator>&& storage) {
        volume.take(std::move(storage));
    }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The children of a branch that is still to be made.
struct PendingChildren {
    std::uint64_t occupancy = 0;
    Node cells[childCount];

    void set(int child, const Node& node) noexcept {
        cells[child] = node;
        occupancy |= std::uint64_t{node.form != Form::empty} << child;
    }
};

/// A memory limit under which a volume that holds no more than `budget` can always take one more cell, even one that
/// needs a block on every level. So a caller who watches the budget never meets an exception.
template <class V>
constexpr std::size_t limitAbove(std::size_t budget) noexcept {
    return budget + 256 * bytesPerBlock + 2 * childCount * sizeof(V);
}

/// Makes cells, each of which must become a child of exactly one later node, and leaves the tree minimal.
/// Once it is over its budget of bytes, every node that it makes is empty.
template <class V, class Allocator>
class Builder {
public:
    Builder(std::size_t budget, const Allocator& allocator)
        : budget_(lesser(budget, defaultMemoryLimit)), storage_(allocator) {
        storage_.limit = limitAbove<V>(budget_);
    }

    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder() = default;

    [[nodiscard]] bool isOverBudget() const noexcept { return storage_.memoryBytes() > budget_; }

    /// A brick with `voxel` in each of `children`. With all children, it is a solid node of any level.
    [[nodiscard]] Node leaf(std::uint64_t children, const V& voxel) {
        return !fitsInLink<V> && isOverBudget() ? Node{} : leaves_.make(children, voxel);
    }

    [[nodiscard]] Node leaf(const Brick<V>& brick) { return isOverBudget() ? Node{} : leaves_.make(brick); }

    /// The node made of `children`: empty, solid or a branch.
    [[nodiscard]] Node join(const PendingChildren& children) {
        const Node node = branch(children);
        if (!leaves_.hasEqualSolidChildren(node)) return node;
        for (int child = 1; child < childCount; ++child) leaves_.release(children.cells[child]);
        storage_.freeBlock(node.link);
        return children.cells[0];
    }

    /// The volume whose root has `children` and lies at `place`, which is aligned to those children.
    [[nodiscard]] OctreeVolume<V, Allocator> finish(const PendingChildren& children, const Place& place) {
        OctreeVolume<V, Allocator> volume(storage_.allocator());
        const Node top = branch(children);
        if (top.form == Form::empty) return volume;
        storage_.store(rootIndex, top);
        storage_.root = place;
        fitAllBounds(storage_, top, place);
        root_.fit();
        storage_.limit = defaultMemoryLimit;
        Adoption::give(volume, std::move(storage_));
        // The levels that fit() took away left free blocks, which only a small volume notices.
        if (volume.poolCells() < 256 * childCount) volume.shrinkToFit();
        return volume;
    }

private:
    [[nodiscard]] Node branch(const PendingChildren& children) {
        if (children.occupancy == 0 || isOverBudget()) return {};
        const std::uint32_t block = storage_.allocateBlock();
        for (const int child : SetBits(children.occupancy))
            storage_.store(block + std::uint32_t(child), children.cells[child]);
        return {children.occupancy, block, Form::branch};
    }

    std::size_t budget_;
    Storage<Allocator> storage_;
    Leaves<V, Allocator> leaves_{storage_};
    Root<V, Allocator> root_{storage_};
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
