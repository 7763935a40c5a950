// How a leaf's voxels are laid out, and how one is read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "pool_view.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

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

VOXWALK_INLINE constexpr int slotCount(Form form) noexcept {
    if (hasOneVoxel(form)) return 1;
    if (form == Form::dense) return partCount;
    return form == Form::packed4 || form == Form::palette4 ? 4 : 16;
}

/// The `index`th `T` from `start`, which need not be aligned for it.
template <class T>
VOXWALK_INLINE T loadAt(const Word* start, int index) noexcept {
    T value;
    memcpy(static_cast<void*>(&value), reinterpret_cast<const char*>(start) + std::size_t(index) * sizeof(T),
           sizeof(T));
    return value;
}

template <class T>
VOXWALK_INLINE void storeAt(Word* start, int index, const T& value) noexcept {
    memcpy(reinterpret_cast<char*>(start) + std::size_t(index) * sizeof(T), &value, sizeof(T));
}

/// The voxels of a record, which come after its bit planes.
template <class WordPointer>
VOXWALK_INLINE WordPointer slotsOf(WordPointer record, Form form) noexcept {
    return record + 2 * planeCount(form);
}

/// Where a packed record keeps the voxel of `part`.
VOXWALK_INLINE int packedSlot(std::uint64_t occupancy, int part) noexcept {
    return countBits(occupancy & (bitAt(part) - 1));
}

/// The voxel of a leaf for which hasOneVoxel holds.
template <class V>
VOXWALK_INLINE V soleVoxel(const Word* records, std::uint32_t link) noexcept {
    return loadAt<V>(fitsInLink<V> ? &link : records + link, 0);
}

/// The voxel of an occupied `part` of a leaf.
template <class V>
VOXWALK_INLINE V voxelOf(const Word* records, const PoolCell& leaf, int part) noexcept {
    if (hasOneVoxel(leaf.form)) return soleVoxel<V>(records, leaf.link);
    const Word* record = records + leaf.link;
    if (leaf.form == Form::dense) return loadAt<V>(record, part);
    if (isPacked(leaf.form)) return loadAt<V>(record, packedSlot(leaf.occupancy, part));
    int slot = 0;
    for (int plane = 0; plane < planeCount(leaf.form); ++plane) {
        slot |= int{hasBit(loadAt<std::uint64_t>(record, plane), part)} << plane;
    }
    return loadAt<V>(slotsOf(record, leaf.form), slot);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
