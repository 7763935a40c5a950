// Copying a tree into fresh storage with no gaps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../reading.hpp"
#include "../storage.hpp"
#include "../tree.hpp"
#include "bounds.hpp"
#include "leaves.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class V, class Allocator>
Node copyNode(const TreeOf<V>& source, const Node& node, Storage<Allocator>& target) {
    Leaves<V, Allocator> leaves(target);
    if (node.form != Form::branch) {
        return hasOneVoxel(node.form) ? leaves.make(node.occupancy, soleVoxel<V>(source.records, node.link))
                                      : leaves.make(leaves.expand(source.records, node));
    }
    const std::uint32_t block = target.allocateBlock();
    for (const int child : SetBits(node.occupancy)) {
        const auto number = std::uint32_t(child);
        target.store(block + number, copyNode(source, source.pool[node.link + number], target));
    }
    return {node.occupancy, block, Form::branch};
}

template <class V, class Allocator>
std::size_t recordWordsInUse(const PoolView& pool) noexcept {
    std::size_t words = 0;
    forEachLeaf(pool, indexRange(), [&](const Node& leaf, const Place&) {
        if (!fitsInLink<V> || !hasOneVoxel(leaf.form)) words += Leaves<V, Allocator>::recordWords(leaf.form);
    });
    return words;
}

/// The same tree in depth-first order, with each brick in its smallest form and no spare capacity.
template <class V, class Allocator>
Storage<Allocator> compacted(const Storage<Allocator>& storage) {
    Storage<Allocator> packed(storage.allocator());
    packed.limit = ~std::size_t{0};
    if (const TreeOf<V> source{storage.view(), storage.records()}; !source.pool.empty()) {
        packed.reserve(storage.nodesInUse(), recordWordsInUse<V, Allocator>(source.pool));
        packed.store(rootIndex, copyNode(source, source.pool[rootIndex], packed));
        packed.root = storage.root;
        fitAllBounds(packed, packed[rootIndex], packed.root);
    }
    return Storage<Allocator>(packed, storage.allocator(), storage.limit);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
