// A volume's copy on a GPU.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "../octree/volume.hpp"
#include "device_pool.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// An OctreeVolume or a Snapshot of voxels `V`.
template <class T, class V>
concept HasVersions =
    std::same_as<T, Snapshot<V>> || std::same_as<decltype(std::declval<const T&>().snapshot()), Snapshot<V>>;

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::cuda {

/// Owns a copy of an OctreeVolume or a Snapshot on the current device. Its members throw Error.
///
/// It holds a snapshot of what it sent last, so the volume's allocator must outlive it.
template <VoxelType V = Voxel>
class DeviceVolume {
public:
    /// An empty volume, which needs no device.
    DeviceVolume() = default;

    /// A copy of `volume`, ready for work that follows on `stream`.
    template <detail::HasVersions<V> Vol>
    explicit DeviceVolume(const Vol& volume, cudaStream_t stream = nullptr) {
        check(cudaFree(nullptr), "starting CUDA");
        update(volume, stream);
    }

    /// Makes it equal to `volume` for work that follows on `stream`, and returns how many bytes it sent. For the same
    /// volume or one of its snapshots, those and its time follow the edits in between. `volume` may be edited as soon
    /// as this returns.
    ///
    /// It invalidates every view, and no other stream may be using one. If it throws, the copy is empty until an update
    /// succeeds.
    template <detail::HasVersions<V> Vol>
    std::size_t update(const Vol& volume, cudaStream_t stream = nullptr) {
        root_ = {};
        const detail::Borrowed<V> before(std::exchange(sent_, {}));
        Snapshot<V> next = detail::snapshotOf(volume);
        const detail::Borrowed<V> after(next);
        detail::Patch patch = detail::PatchMaker<V>::between(
            {before.tree, after.tree, before.sharesPool(after.tree.pool, after.history)});
        const std::size_t bytes = patch.words.size() * sizeof(detail::Word);
        pool_.apply(std::move(patch), stream);
        pool_.dropLargePatch();
        sent_ = std::move(next);
        root_ = {after.tree.pool.root, after.tree.pool.rootIndex};
        return bytes;
    }

    /// The view to pass to kernels, by value. It points to device memory, so host code cannot query it.
    [[nodiscard]] VolumeView<V> view() const noexcept {
        const detail::PoolTarget arrays = pool_.arrays();
        if (arrays.occupancy == nullptr) return {};
        return detail::Access::viewOf<V>(
            {{arrays.occupancy, arrays.link, arrays.form, root_.place, root_.index}, arrays.records});
    }

    /// The device memory that it holds.
    [[nodiscard]] std::size_t memoryBytes() const noexcept { return pool_.deviceBytes(); }

private:
    detail::DevicePool pool_;
    detail::PoolRoot root_;
    Snapshot<V> sent_;
};

/// Takes the voxel type from the volume.
template <Volume Vol>
DeviceVolume(const Vol&, cudaStream_t = nullptr) -> DeviceVolume<VoxelOf<Vol>>;

}  // namespace voxwalk::cuda
