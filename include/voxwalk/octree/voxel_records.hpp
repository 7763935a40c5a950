// How a leaf's voxels are laid out, and how one is read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "pool_view.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Records lie in an array of words, and a link counts words.
using Word = std::uint32_t;

template <class V>
inline constexpr bool fitsInLink = sizeof(V) <= sizeof(Word);

VOXWALK_INLINE constexpr bool isPacked(Form form) noexcept { return form == Form::packed4 || form == Form::packed16; }

/// Whether all the voxels of a leaf that is not empty are the same.
VOXWALK_INLINE constexpr bool hasOneVoxel(Form form) noexcept { return form <= Form::uniform; }

VOXWALK_INLINE constexpr int planeCount(Form form) noexcept {
    return form == Form::palette4 ? 2 : form == Form::palette16 ? 4 : 0;
}

/// The 64-bit masks that a record starts with.
VOXWALK_INLINE constexpr int maskCount(Form form) noexcept { return isPacked(form) ? 1 : planeCount(form); }

VOXWALK_INLINE constexpr int slotCount(Form form) noexcept {
    if (hasOneVoxel(form)) return 1;
    if (form == Form::dense) return childCount;
    return form == Form::packed4 || form == Form::palette4 ? 4 : 16;
}

template <class V>
VOXWALK_INLINE constexpr std::size_t recordWords(Form form) noexcept {
    const std::size_t bytes = 8 * std::size_t(maskCount(form)) + std::size_t(slotCount(form)) * sizeof(V);
    return (bytes + sizeof(Word) - 1) / sizeof(Word);
}

/// Whether a node of that form links to a block or a record.
template <class V>
VOXWALK_INLINE constexpr bool ownsMemory(Form form) noexcept {
    return fitsInLink<V> ? form == Form::branch || !hasOneVoxel(form) : form != Form::empty;
}

template <class V>
VOXWALK_INLINE constexpr bool ownsMemory(const Node& node) noexcept {
    return ownsMemory<V>(node.form);
}

/// The `index`th `T` from `start`, which need not be aligned for it.
template <class T>
VOXWALK_INLINE T loadAt(const void* start, int index) noexcept {
    T value;
    memcpy(static_cast<void*>(&value), static_cast<const char*>(start) + std::size_t(index) * sizeof(T), sizeof(T));
    return value;
}

template <class T>
VOXWALK_INLINE void storeAt(void* start, int index, const T& value) noexcept {
    memcpy(static_cast<char*>(start) + std::size_t(index) * sizeof(T), &value, sizeof(T));
}

/// Those of the block at `link`. It reads every form, as a branch's occupancy is stale while it is being edited.
template <class V>
std::uint64_t childrenOwningMemory(const PoolView& pool, std::uint32_t link) noexcept {
    const Form* const forms = pool.form + link;
    return childrenWhere([&](int child) { return ownsMemory<V>(forms[child]); });
}

/// The voxels of a record, which come after its masks.
template <class WordPointer>
VOXWALK_INLINE WordPointer slotsOf(WordPointer record, Form form) noexcept {
    return record + 2 * maskCount(form);
}

/// The children that have a slot in a packed record. Erasing a cell leaves its slot, so that it need not touch the
/// record.
VOXWALK_INLINE std::uint64_t packedChildren(const Word* record) noexcept { return loadAt<std::uint64_t>(record, 0); }

/// Where a packed record with slots for `children` keeps the voxel of `child`.
VOXWALK_INLINE int packedSlot(std::uint64_t children, int child) noexcept {
    return countBits(children & (bitAt(child) - 1));
}

/// Puts `value` in a slot of a packed record. If the slot `isNew`, later voxels move up by one, and the last is lost.
template <class V, int Count>
VOXWALK_ALWAYS_INLINE void putInSlot(Word* slots, int slot, bool isNew, const V& value) noexcept {
#if defined(VOXWALK_GNU_EXTENSIONS) && !defined(__CUDACC__)
    // Rewriting the whole record needs no branch, and no address that waits for the record to be read.
    if constexpr (sizeof(V) == sizeof(Word)) {
        using Four = std::int32_t __attribute__((vector_size(16)));
        const Four given = Four{} + __builtin_bit_cast(std::int32_t, value);
        const int lastInPlace = slot + Count * int{!isNew};
        Four carried{};
        VOXWALK_UNROLL
        for (int i = 0; i < Count / 4; ++i) {
            const Four position = Four{0, 1, 2, 3} + 4 * i;
            const auto old = loadAt<Four>(slots, i);
            const Four moved = carried | __builtin_shufflevector(Four{}, old, 3, 4, 5, 6);
            storeAt(slots, i, position == slot ? given : position > lastInPlace ? moved : old);
            carried = __builtin_shufflevector(old, Four{}, 3, 4, 5, 6);
        }
        return;
    }
#endif
    for (int i = Count - 1; isNew && i > slot; --i) storeAt(slots, i, loadAt<V>(slots, i - 1));
    storeAt(slots, slot, value);
}

/// The voxel of a leaf for which hasOneVoxel holds.
template <class V>
VOXWALK_INLINE V soleVoxel(const Word* records, std::uint32_t link) noexcept {
    return loadAt<V>(fitsInLink<V> ? &link : records + link, 0);
}

/// Where the voxel of an occupied `child` lies, in the record of a leaf that has several of `size` bytes each.
VOXWALK_INLINE const char* slotOf(const Word* record, Form form, int child, std::size_t size) noexcept {
    const auto at = [size](const Word* slots, int slot) VOXWALK_INLINE_LAMBDA {
        return reinterpret_cast<const char*>(slots) + std::size_t(slot) * size;
    };
    if (form == Form::dense) return at(record, child);
    if (isPacked(form)) return at(slotsOf(record, Form::packed4), packedSlot(packedChildren(record), child));
    const auto bitOf = [&](int plane) { return int{hasBit(loadAt<std::uint64_t>(record, plane), child)}; };
    int slot = bitOf(0) + 2 * bitOf(1);
    if (form == Form::palette16) slot += 4 * bitOf(2) + 8 * bitOf(3);
    return at(slotsOf(record, form), slot);
}

/// The voxel of an occupied `child` of a leaf.
template <class V>
VOXWALK_INLINE V voxelOf(const Word* records, const Node& leaf, int child) noexcept {
    if (hasOneVoxel(leaf.form)) return soleVoxel<V>(records, leaf.link);
    return loadAt<V>(slotOf(records + leaf.link, leaf.form, child, sizeof(V)), 0);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
