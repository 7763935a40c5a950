// voxwalk-render: ray-traces a voxel file, or the built-in scene, to a PNG.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <format>
#include <future>
#include <print>
#include <string>
#include <vector>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "failure.hpp"
#include "gpu.hpp"
#include "image_files.hpp"
#include "open_stage.hpp"
#include "options.hpp"

namespace example {
namespace {

/// A bar on standard error if that is a terminal, which is wiped at the end.
class ProgressBar {
public:
    ~ProgressBar() {
        if (isShown_) std::fputs("\r\033[K", stderr);
    }

    void show(int done, int total) const {
        const auto filled = static_cast<std::size_t>(length * done / total);
        if (isShown_) std::print(stderr, "\r[{:.<{}}]", std::string(filled, '#'), length);
    }

private:
    static constexpr int length = 50;
    bool isShown_ = isatty(fileno(stderr)) != 0;
};

/// Draws the picture, and returns how many rays that took. Each thread takes the next band of rows until none is left.
std::uint64_t draw(const vw::OctreeVolume<>& volume, const vw::Renderer& renderer, const vw::ImageView& image,
                   const Options& options) {
    const int bandHeight = 32 * options.magnification;
    const int bands = (image.height + bandHeight - 1) / bandHeight;
    std::atomic<int> taken = 0;
    std::atomic<int> done = 0;
    const auto work = [&] {
        std::uint64_t rays = 0;
        for (int band = taken++; band < bands; band = taken++, ++done) {
            rays += renderer.render(volume, image, {{0, band * bandHeight}, {image.width, (band + 1) * bandHeight}});
        }
        return rays;
    };
    std::vector<std::future<std::uint64_t>> workers(static_cast<std::size_t>(std::min(options.threads, bands)));
    try {
        for (auto& worker : workers) worker = onNewThread(work);

        const ProgressBar bar;
        std::uint64_t rays = 0;
        for (auto& worker : workers) {
            while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) bar.show(done, bands);
            rays += worker.get();
        }
        return rays;
    } catch (...) {
        taken = bands;  // or the other workers would draw the rest before the failure is told
        throw;
    }
}

void run(const Options& options) {
    throwIfFailed(vw::checkWritable(options.output));
    if (!options.depthOutput.empty()) throwIfFailed(vw::checkWritable(options.depthOutput));

    const Stage stage = openStage(options.file, options.aspect(), options.up);
    const vw::RenderSettings settings = chosenSettings(options, stage);
    const vw::Renderer renderer(settings);
    const auto extent = stage.volume.bounds().extent();
    std::println("{}: {}x{}x{}, {} cells{}", options.file.value_or("built-in scene"), extent.x, extent.y, extent.z,
                 stage.volume.cellCount(),
                 stage.volume.empty() ? ": it is empty, so the picture is only the background" : "");
    std::fflush(stdout);

    vw::ImageView image{.width = options.size[0],
                        .height = options.size[1],
                        .format = options.transparent ? vw::PixelFormat::rgba : vw::PixelFormat::rgb};
    const auto pixelCount = static_cast<std::size_t>(image.width) * static_cast<std::size_t>(image.height);
    std::vector<std::uint8_t> pixels(pixelCount * static_cast<std::size_t>(image.bytesPerPixel()));
    std::vector<float> depths;
    image.pixels = pixels.data();
    if (!options.depthOutput.empty()) {
        depths.resize(pixelCount);
        image.depths = depths.data();
    }

    const auto start = std::chrono::steady_clock::now();
    if (options.gpu) drawOnGpu(stage.volume, settings, image);
    const auto rays = static_cast<double>(options.gpu ? 0 : draw(stage.volume, renderer, image, options));
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

    writePng(options.output, image);
    if (image.depths != nullptr) writeDepths(options.depthOutput, image);
    std::println("{}: {}x{}, {} {} a pixel, {:.3f} s, {}", options.output, image.width, image.height, options.samples,
                 options.samples == 1 ? "sample" : "samples", time.count(),
                 options.gpu ? "on the GPU, with its start-up"
                             : std::format("{:.1f} million rays a second", rays / time.count() / 1e6));
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
    CLI::App app("Ray-traces a voxel file, or the built-in scene, to a PNG.", "voxwalk-render");
    example::Options options;
    example::addOptions(app, options);
    CLI11_PARSE(app, argc, argv);
    example::run(options);
    return 0;
} catch (const std::exception& error) {
    return example::reportFailure("voxwalk-render", error);
}
