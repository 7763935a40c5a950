// All of a volume as the library reads it: the pool and the voxel records.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pool_view.hpp"
#include "voxel_records.hpp"

namespace voxwalk::detail {

/// The kernels know a voxel only by its size, so that they are compiled once for every voxel type.
struct Tree {
    PoolView pool;
    const Word* records = nullptr;
    std::size_t voxelSize = 0;

    /// The voxels of one leaf.
    struct Voxels {
        const Word* start;
        Form form;
        std::size_t size;

        /// The bytes of that of an occupied child.
        VOXWALK_INLINE const void* operator[](int child) const noexcept {
            return hasOneVoxel(form) ? static_cast<const void*>(start) : slotOf(start, form, child, size);
        }
    };

    [[nodiscard]] VOXWALK_INLINE Voxels voxelsOf(std::uint32_t leaf) const noexcept {
        const Form form = pool.form[leaf];
        const bool isInLink = hasOneVoxel(form) && voxelSize <= sizeof(Word);
        return {isInLink ? pool.link + leaf : records + pool.link[leaf], form, voxelSize};
    }
};

template <class V>
struct TreeOf : Tree {
    TreeOf() = default;
    VOXWALK_INLINE TreeOf(const PoolView& nodes, const Word* voxels) noexcept : Tree{nodes, voxels, sizeof(V)} {}
};

}  // namespace voxwalk::detail
