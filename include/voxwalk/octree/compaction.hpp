// Copying a tree into fresh storage with no gaps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "leaves.hpp"
#include "reading.hpp"
#include "storage.hpp"
#include "volume_view.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

template <class V, class Allocator>
PoolCell copyCell(const VolumeView<V>& source, const PoolCell& cell, Storage<Allocator>& target) {
    Leaves<V, Allocator> leaves(target);
    if (cell.form != Form::branch) {
        return hasOneVoxel(cell.form) ? leaves.make(cell.occupancy, soleVoxel<V>(source.records, cell.link))
                                      : leaves.make(leaves.expand(source.records, cell));
    }
    const std::uint32_t block = target.allocateBlock();
    for (const int part : SetBits(cell.occupancy)) {
        const auto number = std::uint32_t(part);
        target.store(block + number, copyCell(source, source.pool[cell.link + number], target));
    }
    return {cell.occupancy, block, Form::branch};
}

template <class V, class Allocator>
std::size_t recordWordsInUse(const PoolView& pool) noexcept {
    std::size_t words = 0;
    forEachLeaf(pool, indexRange(), [&](const PoolCell& leaf, const Place&) {
        if (!fitsInLink<V> || !hasOneVoxel(leaf.form)) words += Leaves<V, Allocator>::recordWords(leaf.form);
    });
    return words;
}

/// The same tree in depth-first order, with each brick in its smallest form and no spare capacity.
template <class V, class Allocator>
Storage<Allocator> compacted(const Storage<Allocator>& storage) {
    Storage<Allocator> packed(storage.allocator());
    packed.limit = ~std::size_t{0};
    if (const VolumeView<V> source{storage.view(), storage.records()}; !source.pool.empty()) {
        packed.reserve(storage.cellsInUse(), recordWordsInUse<V, Allocator>(source.pool));
        packed.store(masterCell, copyCell(source, source.pool[masterCell], packed));
        packed.master = storage.master;
    }
    return Storage<Allocator>(packed, storage.allocator(), storage.limit);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
