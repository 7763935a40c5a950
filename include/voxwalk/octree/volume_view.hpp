// A volume as queries and GPU kernels read it.
#pragma once

#include <optional>

#include "pool_view.hpp"
#include "voxel.hpp"
#include "voxel_records.hpp"

namespace voxwalk {

/// A trivially copyable, read-only view of an OctreeVolume or of its copy on a GPU. Every query takes one in place of
/// the volume. An edit to the volume invalidates it. The default view is empty.
template <VoxelType V = Voxel>
struct VolumeView {
    using VoxelT = V;  ///< The voxel type.

    detail::PoolView pool;                  ///< For the library's use.
    const detail::Word* records = nullptr;  ///< For the library's use.

    /// Itself, so that queries treat volumes and views alike.
    [[nodiscard]] VOXWALK_INLINE const VolumeView& view() const noexcept { return *this; }

    /// The voxel of `cell`, or nothing if that is empty.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        const detail::Offset offset = pool.offsetOf(cell);
        if (!pool.reaches(offset)) return std::nullopt;
        const detail::PoolView::Found found = pool.find(offset);
        const detail::Node leaf{pool.occupancy[found.index], pool.link[found.index], pool.form[found.index]};
        if (!detail::hasBit(leaf.occupancy, found.unitChild) && leaf.form != detail::Form::solid) return std::nullopt;
        return detail::voxelOf<V>(records, leaf, found.unitChild);
    }
};

/// An OctreeVolume or a VolumeView.
template <class T>
concept Volume = requires(const T& volume) {
    { volume.view() } -> std::convertible_to<VolumeView<typename T::VoxelT>>;
};

/// The voxel type of a Volume.
template <Volume T>
using VoxelOf = typename T::VoxelT;

}  // namespace voxwalk
