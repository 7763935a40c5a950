// Fast reads of neighbouring cells.
#pragma once

#include <cstdint>
#include <optional>

#include "volume_view.hpp"

namespace voxwalk::inline VOXWALK_BUILD {

/// Reads cells as getCell does, but remembers the 16 x 16 x 16 region of the last one, so that a read near it skips
/// the descent. Each thread needs its own. An edit to the volume invalidates it.
template <VoxelType V>
class Cursor {
public:
    /// A cursor on `volume`.
    explicit Cursor(const VolumeView<V>& volume) noexcept
        : volume_(detail::treeOf(volume)), stamp_(detail::Access::stampOf(volume)) {
        moveTo({});
    }

    /// The voxel of `cell`, or nothing if that is empty.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) noexcept {
        stamp_.assertFresh();
        const detail::Offset offset = volume_.pool.offsetOf(cell);
        if (((offset.x ^ region_.x) | (offset.y ^ region_.y) | (offset.z ^ region_.z)) >= 16) moveTo(offset);
        if (first_ == detail::noLink) return std::nullopt;
        const auto brick = static_cast<std::uint32_t>(detail::childAt(offset, 1)) & brickMask_;
        const detail::Node leaf = volume_.pool[first_ + brick];
        const int child = detail::childAt(offset, 0);
        if (!detail::hasBit(leaf.occupancy, child)) return std::nullopt;
        return detail::voxelOf<V>(volume_.records, leaf, child);
    }

private:
    VOXWALK_ALWAYS_INLINE void moveTo(const detail::Offset& offset) noexcept {
        region_ = offset;
        first_ = detail::noLink;
        if (!volume_.pool.reaches(offset)) return;
        const std::uint32_t index = volume_.pool.find(offset, 1).index;
        const bool isBranch = volume_.pool.form[index] == detail::Form::branch;
        first_ = isBranch ? volume_.pool.link[index] : index;
        brickMask_ = isBranch ? detail::childCount - 1 : 0;
    }

    detail::TreeOf<V> volume_;
    detail::EditStamp stamp_;
    detail::Offset region_;
    std::uint32_t first_ = detail::noLink;  // the region's first brick, its one leaf, or noLink for nothing
    std::uint32_t brickMask_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_BUILD
