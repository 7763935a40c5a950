// A volume's copy on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../octree/volume.hpp"
#include "mirrored_array.hpp"

namespace voxwalk::cuda {

/// Owns a copy of an OctreeVolume on the current device, and one on the host to compare with. Its members throw Error.
template <VoxelType V = Voxel>
class DeviceVolume {
public:
    /// An empty volume, which needs no device.
    DeviceVolume() = default;

    /// A copy of `volume`, ready for work that follows on `stream`.
    template <class Allocator>
    explicit DeviceVolume(const OctreeVolume<V, Allocator>& volume, cudaStream_t stream = nullptr) {
        check(cudaFree(nullptr), "starting CUDA");
        update(volume, stream);
    }

    /// The same for a snapshot.
    explicit DeviceVolume(const Snapshot<V>& snapshot, cudaStream_t stream = nullptr) {
        check(cudaFree(nullptr), "starting CUDA");
        update(snapshot, stream);
    }

    /// Makes it equal to `volume` for work that follows on `stream`, and returns how many bytes it sent: only the pages
    /// of 2 KB that changed. Finding them reads the whole pool. `volume` may be edited as soon as this returns.
    ///
    /// It invalidates every view, and no other stream may be using one. If it throws, the copy is empty until an update
    /// succeeds.
    template <class Allocator>
    std::size_t update(const OctreeVolume<V, Allocator>& volume, cudaStream_t stream = nullptr) {
        const detail::TreeOf<V> source = detail::treeOf(volume);
        const std::size_t cells = volume.poolCells();
        root_ = {};
        std::size_t bytes = occupancy_.update(source.pool.occupancy, cells, stream);
        bytes += link_.update(source.pool.link, cells, stream);
        bytes += form_.update(source.pool.form, cells, stream);
        bytes += records_.update(source.records, volume.voxelBytes() / sizeof(detail::Word), stream);
        root_ = {source.pool.root, source.pool.rootIndex};
        return bytes;
    }

    /// The same for a snapshot. The rest of its pool may be changing, so its cells go by way of one more host copy.
    std::size_t update(const Snapshot<V>& snapshot, cudaStream_t stream = nullptr) {
        root_ = {};
        staged_.setMemoryLimit(SIZE_MAX);
        staged_.restore(snapshot);
        return update(staged_, stream);
    }

    /// The view to pass to kernels, by value. It points to device memory, so host code cannot query it.
    [[nodiscard]] VolumeView<V> view() const noexcept {
        if (occupancy_.data() == nullptr) return {};
        const detail::PoolView pool{occupancy_.data(), link_.data(), form_.data(), root_.place, root_.index};
        return detail::Access::viewOf<V>({pool, records_.data()});
    }

    /// The device memory that it holds.
    [[nodiscard]] std::size_t memoryBytes() const noexcept {
        return occupancy_.deviceBytes() + link_.deviceBytes() + form_.deviceBytes() + records_.deviceBytes();
    }

private:
    detail::MirroredArray<std::uint64_t> occupancy_;
    detail::MirroredArray<std::uint32_t> link_;
    detail::MirroredArray<detail::Form> form_;
    detail::MirroredArray<detail::Word> records_;
    detail::PoolRoot root_;
    OctreeVolume<V> staged_;
};

}  // namespace voxwalk::cuda
