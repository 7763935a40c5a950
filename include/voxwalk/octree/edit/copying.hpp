// Copying subtrees from one pool to another.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../reading.hpp"
#include "../storage.hpp"
#include "../tree.hpp"
#include "bounds.hpp"
#include "leaves.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A copy of `node` and all below it, in depth-first order. `copyLeaf` copies a leaf that has a record.
/// If memory is short, the copy lacks some of its nodes, and is good only for releasing.
template <class V, class Allocator, class CopyLeaf>
Node copySubtree(const TreeOf<V>& source, const Node& node, Storage<Allocator>& target, CopyLeaf copyLeaf) noexcept {
    if (node.form != Form::branch) return copyLeaf(node);
    const std::uint32_t block = target.isShort() ? noLink : target.copyBlock(source.pool, node.link);
    if (block == noLink) return {};
    for (const int child : SetBits(childrenOwningMemory<V>(source.pool, node.link))) {
        const Node original = source.pool[node.link + std::uint32_t(child)];
        target.store(block + std::uint32_t(child), original.form == Form::branch
                                                       ? copySubtree(source, original, target, copyLeaf)
                                                       : copyLeaf(original));
    }
    return {node.occupancy, block, Form::branch};
}

/// The most that a copy of a branch takes.
template <class V>
void addSizeOf(const PoolView& pool, std::uint32_t link, PoolSize& size) noexcept {
    size.nodes += blockEntries;
    for (const int child : SetBits(childrenOwningMemory<V>(pool, link))) {
        const Node node = pool[link + std::uint32_t(child)];
        if (node.form == Form::branch) {
            addSizeOf<V>(pool, node.link, size);
        } else {
            size.words += recordWords<V>(node.form);
        }
    }
}

/// Gives `target`, which is empty, the tree of `source` with no gaps, each brick in its smallest form and all bounds
/// tight. If memory is short, `target` is good only for destroying.
template <class V, class Allocator>
void copyCompactly(const TreeOf<V>& source, Storage<Allocator>& target) noexcept {
    if (source.pool.empty()) return;
    const Node root = source.pool[source.pool.rootIndex];
    PoolSize size{idleEntries, 0};
    addSizeOf<V>(source.pool, root.link, size);
    target.arrays.reserve({size.nodes, size.words > 0 ? size.words + noLink + 1 : 0});

    Leaves<V, Allocator> leaves(target);
    const Node copy = copySubtree(source, root, target, [&](const Node& leaf) {
        return hasOneVoxel(leaf.form) ? leaves.copy(source.records, leaf)
                                      : leaves.make(leaves.expand(source.records, leaf));
    });
    if (target.isShort()) return;
    target.storeRoot(copy, source.pool.root);
    fitAllBounds(target, copy, source.pool.root);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
