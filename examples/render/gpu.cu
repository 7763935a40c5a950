#include <cstddef>
#include <cstdint>
#include <voxwalk/cuda.hpp>

#include "gpu.hpp"

namespace vw = voxwalk;

void example::drawOnGpu(const vw::OctreeVolume<>& volume, const vw::RenderSettings& settings,
                        const vw::ImageView& image) {
    const vw::cuda::DeviceVolume copy(volume);
    const vw::cuda::DeviceRenderer renderer(settings);
    const std::size_t count = static_cast<std::size_t>(image.width) * static_cast<std::size_t>(image.height);
    const vw::cuda::DeviceArray<std::uint8_t> pixels(count * static_cast<std::size_t>(image.bytesPerPixel()));
    const vw::cuda::DeviceArray<float> depths(image.depths != nullptr ? count : 0);

    vw::ImageView onDevice = image;
    onDevice.pixels = pixels.data();
    onDevice.depths = image.depths != nullptr ? depths.data() : nullptr;
    renderer.render(copy, onDevice);
    vw::cuda::check(cudaMemcpy(image.pixels, pixels.data(), pixels.size(), cudaMemcpyDeviceToHost), "drawing");
    vw::cuda::check(cudaMemcpy(image.depths, depths.data(), depths.size() * sizeof(float), cudaMemcpyDeviceToHost),
                    "copying the depths");
}
