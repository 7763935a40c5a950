// The renderer on a GPU: one pixel a thread, with the same per-pixel code as on the host.
#pragma once

#include <cstddef>
#include <span>

#include "../render/renderer.hpp"
#include "../render/whole_pixel.hpp"
#include "launches.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Makes each warp a tile of 8 x 4 pixels.
inline constexpr unsigned blockWidth = 8;
inline constexpr unsigned blockHeight = threadsPerBlock / blockWidth;

template <class V, class ToVoxel>
__global__ void __launch_bounds__(threadsPerBlock, blocksPerProcessor)
    renderEach(VolumeView<V> volume, Frame frame, unsigned blocksAcross, ToVoxel toVoxel) {
    const auto x = static_cast<int>(blockIdx.x % blocksAcross * blockWidth + threadIdx.x);
    const auto y = static_cast<int>(blockIdx.x / blocksAcross * blockHeight + threadIdx.y);
    if (x < frame.image.width && y < frame.image.height) renderPixel(volume, frame, x, y, toVoxel);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::cuda {

/// Settings that are checked and copied to the current device. It draws the same bytes as Renderer.
class DeviceRenderer {
public:
    /// Throws std::invalid_argument as Renderer does, and Error.
    explicit DeviceRenderer(const RenderSettings& settings)
        : renderer_(settings), lamps_(lampsOf(detail::RendererAccess::frameOf(renderer_, {}))) {}

    /// Queues on `stream` the drawing of all of `image`, whose buffers are in device memory, and returns at once.
    /// `toVoxel` must be callable on the device. Throws std::invalid_argument as Renderer::render does, and Error.
    template <class V, VoxelAppearance<V> ToVoxel = OwnAppearance>
    void render(const DeviceVolume<V>& volume, const ImageView& image, cudaStream_t stream = nullptr,
                ToVoxel toVoxel = {}) const {
        using detail::blockHeight, detail::blockWidth;
        detail::Frame frame = detail::RendererAccess::frameOf(renderer_, image);
        if (image.bounds().empty()) return;
        frame.lamps = lamps_.data();
        const unsigned across = (static_cast<unsigned>(image.width) - 1) / blockWidth + 1;
        const std::size_t blocks = std::size_t{across} * ((static_cast<unsigned>(image.height) - 1) / blockHeight + 1);
        detail::launch("launching the renderer", detail::renderEach<V, ToVoxel>, detail::blocksFor(blocks, 1),
                       dim3(blockWidth, blockHeight), stream, volume.view(), frame, across, toVoxel);
    }

private:
    static std::span<const detail::Lamp> lampsOf(const detail::Frame& frame) noexcept {
        return {frame.lamps, static_cast<std::size_t>(frame.lampCount)};
    }

    Renderer renderer_;
    DeviceArray<detail::Lamp> lamps_;
};

}  // namespace voxwalk::cuda
