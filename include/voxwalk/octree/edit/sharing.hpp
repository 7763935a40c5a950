// Copying what a snapshot still sees, and freeing only what none does. memory/versions.hpp has the idea.
#pragma once

#include <cstdint>

#include "../storage.hpp"
#include "leaves.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Whether two nodes at the same place in one pool have the same block or record.
template <class V>
bool shareMemory(const Node& a, const Node& b) noexcept {
    return a.link == b.link && ownsMemory<V>(a) && ownsMemory<V>(b) &&
           (a.form == Form::branch) == (b.form == Form::branch);
}

/// What the tree of a Storage shares with its base: the version that it was edited from.
template <class V, class Allocator>
class Sharing {
public:
    explicit Sharing(Storage<Allocator>& storage) noexcept : storage_(storage) {}

    /// Whether the block or record of `node`, which is not the root, must stay as it is.
    [[nodiscard]] bool isShared(const Node& node, const Place& place) const noexcept {
        return storage_.heap().history() != nullptr && baseHas(node, place);
    }

    /// A branch like `branch` with a block of its own, and the same children. Empty if memory is short.
    [[nodiscard]] Node copyOf(const Node& branch) noexcept {
        const std::uint32_t block = storage_.copyBlock(branch.link);
        return block != noLink ? Node{branch.occupancy, block, Form::branch} : Node{};
    }

    /// Frees all that `node` alone owns. It is not the root.
    void release(const Node& node, const Place& place) noexcept {
        if (!ownsMemory<V>(node)) return;
        if (storage_.heap().history() == nullptr) return releaseAll(node);
        releaseUnlessInBase(node, place);
    }

    /// Frees all that `node` owns, none of which is shared.
    void releaseAll(const Node& node) noexcept {
        if (node.form == Form::branch) return releaseBlock(node.link);
        Leaves<V, Allocator>(storage_).release(node);
    }

    /// Frees what the tree has alone, and makes it the tree under `root`. There must be a history.
    VOXWALK_NOINLINE void changeRoot(const PoolRoot& root) noexcept {
        releaseTree(storage_.root, base().root, {});
        storage_.root = root;
    }

    /// Drops every change since the base.
    void revert() noexcept { changeRoot(base().root); }

    /// Makes the tree that of a version in its history.
    void restore(Version& version) noexcept {
        changeRoot(version.root);
        storage_.heap().history()->rebase(version, treeReleaser());
    }

    void clear() noexcept {
        History* const history = storage_.heap().history();
        if (history != nullptr && history->hasSnapshots()) return changeRoot({});
        storage_.heap().leaveHistory();
        storage_.clear();
    }

    /// Frees what only dropped snapshots had. Not during an edit, which may have to put old nodes back.
    void collect() noexcept {
        if (storage_.heap().history() != nullptr) collectDropped();
    }

private:
    /// What another tree has at the same place as a node.
    struct Counterpart {
        const PoolView& pool;
        Node node;

        /// For the root of a tree, which may lie anywhere.
        static Counterpart atRoot(const PoolView& pool, const Place& place) noexcept {
            if (pool.empty()) return {pool, {}};
            const bool isInSamePlace = pool.root.level == place.level && pool.root.corner == place.corner;
            return {pool, isInSamePlace ? pool[pool.rootIndex] : Node{allChildren, noLink, Form::branch}};
        }

        [[nodiscard]] Counterpart child(const Place& place, int number) const noexcept {
            return {pool, childOf(pool, node, place, number)};
        }
    };

    [[nodiscard]] Version& base() const noexcept { return storage_.heap().history()->base(); }

    [[nodiscard]] VOXWALK_NOINLINE bool baseHas(const Node& node, const Place& place) const noexcept {
        return shareMemory<V>(node, storage_.view(base().root).at(place));
    }

    [[nodiscard]] auto treeReleaser() noexcept {
        return [this](const PoolRoot& own, const PoolRoot& a, const PoolRoot& b) { releaseTree(own, a, b); };
    }

    VOXWALK_NOINLINE void collectDropped() noexcept {
        History& history = *storage_.heap().history();
        const bool areAllDropped = !history.hasSnapshots();  // asked first, as more may be dropped meanwhile
        history.collect(storage_.root, treeReleaser());
        if (areAllDropped) storage_.heap().leaveHistory();
    }

    /// Frees what the tree under `own` has, and neither of two others.
    VOXWALK_NOINLINE void releaseTree(const PoolRoot& own, const PoolRoot& a, const PoolRoot& b) noexcept {
        if (own.place.level == 0 || own.index == a.index || own.index == b.index) return;
        const PoolView first = storage_.view(a);
        const PoolView second = storage_.view(b);
        releaseUnlessIn(storage_[own.index], own.place, Counterpart::atRoot(first, own.place),
                        Counterpart::atRoot(second, own.place));
    }

    VOXWALK_NOINLINE void releaseUnlessInBase(const Node& node, const Place& place) noexcept {
        const PoolView pool = storage_.view(base().root);
        const Counterpart inBase{pool, pool.at(place)};
        if (!shareMemory<V>(node, inBase.node)) releaseUnlessIn(node, place, inBase, {pool, {}});
    }

    /// `node` itself is not shared, but what lies below it may be.
    VOXWALK_NOINLINE void releaseUnlessIn(const Node& node, const Place& place, const Counterpart& a,
                                          const Counterpart& b) noexcept {
        if (node.form != Form::branch || (a.node.form != Form::branch && b.node.form != Form::branch))
            return releaseAll(node);
        for (const int number : SetBits(childrenOwningMemory<V>(storage_.view(), node.link))) {
            const Node child = storage_[node.link + std::uint32_t(number)];
            const Counterpart inA = a.child(place, number);
            if (shareMemory<V>(child, inA.node)) continue;
            const Counterpart inB = b.child(place, number);
            if (!shareMemory<V>(child, inB.node)) releaseUnlessIn(child, place.child(number), inA, inB);
        }
        storage_.freeBlock(node.link);
    }

    VOXWALK_NOINLINE void releaseBlock(std::uint32_t first) noexcept {
        for (const int child : SetBits(childrenOwningMemory<V>(storage_.view(), first)))
            releaseAll(storage_[first + std::uint32_t(child)]);
        storage_.freeBlock(first);
    }

    Storage<Allocator>& storage_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
