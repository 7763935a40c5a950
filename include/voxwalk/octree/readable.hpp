// The reading calls of the types that own their cells.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>

#include "cursor.hpp"
#include "volume_view.hpp"

namespace voxwalk {

/// Gives `Owner`, an OctreeVolume or a Snapshot, all the calls of its view.
template <class Owner, VoxelType V>
class Readable {
public:
    using VoxelT = V;  ///< The voxel type.

    /// See VolumeView::getCell.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        return shown().getCell(cell);
    }

    /// See VolumeView::cursor.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Cursor<V> cursor() const noexcept { return shown().cursor(); }

    /// See VolumeView::empty.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool empty() const noexcept { return shown().empty(); }

    /// See VolumeView::cellCount.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t cellCount() const noexcept { return shown().cellCount(); }

    /// See VolumeView::bounds.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i bounds() const noexcept { return shown().bounds(); }

    /// See VolumeView::depth.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE int depth() const noexcept { return shown().depth(); }

    /// See VolumeView::forEachCell.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(const Box3i& box, Visit&& visit) const {
        shown().forEachCell(box, visit);
    }

    /// See VolumeView::forEachCell.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(Visit&& visit) const {
        shown().forEachCell(visit);
    }

    /// See VolumeView::forEachRegion.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(const Box3i& box, Visit&& visit) const {
        shown().forEachRegion(box, visit);
    }

    /// See VolumeView::forEachRegion.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(Visit&& visit) const {
        shown().forEachRegion(visit);
    }

    /// See VolumeView::copyTo.
    VOXWALK_ALWAYS_INLINE void copyTo(const Box3i& box, std::span<V> voxels, const V& background) const {
        shown().copyTo(box, voxels, background);
    }

private:
    friend Owner;
    Readable() = default;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE VolumeView<V> shown() const noexcept {
        return static_cast<const Owner&>(*this).view();
    }
};

}  // namespace voxwalk
