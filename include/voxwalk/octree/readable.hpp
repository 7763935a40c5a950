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

    /// @name Reading
    /// @{

    /// As in VolumeView.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        return shown().getCell(cell);
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Cursor<V> cursor() const noexcept { return shown().cursor(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool empty() const noexcept { return shown().empty(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t cellCount() const noexcept { return shown().cellCount(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i bounds() const noexcept { return shown().bounds(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE int depth() const noexcept { return shown().depth(); }
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(const Box3i& box, Visit&& visit) const {
        shown().forEachCell(box, visit);
    }
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachCell(Visit&& visit) const {
        shown().forEachCell(visit);
    }
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(const Box3i& box, Visit&& visit) const {
        shown().forEachRegion(box, visit);
    }
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_ALWAYS_INLINE void forEachRegion(Visit&& visit) const {
        shown().forEachRegion(visit);
    }
    VOXWALK_ALWAYS_INLINE void copyTo(const Box3i& box, std::span<V> voxels, const V& background) const {
        shown().copyTo(box, voxels, background);
    }
    /// @}

private:
    friend Owner;
    Readable() = default;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE VolumeView<V> shown() const noexcept {
        return static_cast<const Owner&>(*this).view();
    }
};

}  // namespace voxwalk
