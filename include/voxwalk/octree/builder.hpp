// Building a whole tree from its leaves up, with no descent and nothing to undo.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "volume.hpp"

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

/// A memory limit under which a volume can come to use `budget` bytes, though an array that grows is held twice.
constexpr std::size_t limitAbove(std::size_t budget) noexcept { return 2 * lesser(budget, SIZE_MAX / 4) + (1 << 16); }

/// Makes cells, each of which must become a child of exactly one later node, and leaves the tree minimal.
/// Once it is over its budget of bytes, every node that it makes is empty.
template <class V, class Allocator>
class Builder {
public:
    Builder(std::size_t budget, const Allocator& allocator)
        : budget_(lesser(budget, defaultMemoryLimit)), storage_(allocator) {
        storage_.heap().limit = limitAbove(budget_);
    }

    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder() = default;

    /// Throws what the allocator threw, if it did.
    [[nodiscard]] bool isOverBudget() {
        if (storage_.heap().shortage == Shortage::allocator) storage_.heap().failForShortage();
        return storage_.isShort() || storage_.arrays.used.bytes() > budget_;
    }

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

    /// The volume whose root has `children` and lies at `place`, which is aligned to those children. It is empty
    /// if the builder is then over its budget.
    [[nodiscard]] OctreeVolume<V, Allocator> finish(const PendingChildren& children, const Place& place) {
        OctreeVolume<V, Allocator> volume(storage_.heap().allocator());
        const Node top = branch(children);
        if (isOverBudget() || top.form == Form::empty) return volume;
        storage_.storeRoot(top, place);
        fitAllBounds(storage_, top, place);
        root_.fit();
        storage_.heap().limit = defaultMemoryLimit;
        storage_.arrays.keepMoving({});
        VolumeAccess::give(volume, storage_);
        // The levels that fit() took away left free blocks, which only a small volume notices.
        if (volume.poolCells() < 256 * childCount || volume.memoryBytes() > budget_) volume.shrinkToFit();
        return volume;
    }

private:
    [[nodiscard]] Node branch(const PendingChildren& children) {
        if (children.occupancy == 0 || isOverBudget()) return {};
        const std::uint32_t block = storage_.allocateBlock();
        if (block == noLink) return {};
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
