// voxwalk-shader: draws a voxel file with a compute shader, blasts a hole in it, uploads the change and draws it again.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <print>
#include <span>
#include <string>
#include <vector>
#include <voxwalk/shader.hpp>

#include "../render/failure.hpp"
#include "../render/image_files.hpp"
#include "../render/open_stage.hpp"
#include "../render/whole_numbers.hpp"
#include "vulkan.hpp"

namespace example {
namespace {

/// As in draw.comp.
struct View {
    vw::Vec3f eye;
    std::uint32_t width;
    vw::Vec3f firstRay;
    std::uint32_t height;
    alignas(16) vw::Vec3f stepAcross;
    alignas(16) vw::Vec3f stepDown;
    alignas(16) vw::Vec3f toSun;
};

View viewOf(const Stage& stage, const vw::ImageView& image) {
    const vw::Renderer renderer(stage.settings);
    const vw::Ray3d first = renderer.pixelRay(image, {0, 0});

    // Scaled to reach a plane that faces the camera, the rays change evenly from pixel to pixel.
    const vw::Vec3d forward = stage.settings.camera.forward;
    const auto rayAt = [&](const vw::Vec2i& pixel) {
        const vw::Vec3d direction = renderer.pixelRay(image, pixel).direction;
        return direction / vw::dot(direction * stage.settings.grid.cellSize(), forward);
    };
    const vw::Vec2i last{std::max(image.width - 1, 1), std::max(image.height - 1, 1)};
    return {.eye = first.origin.as<float>(),
            .width = static_cast<std::uint32_t>(image.width),
            .firstRay = rayAt({0, 0}).as<float>(),
            .height = static_cast<std::uint32_t>(image.height),
            .stepAcross = ((rayAt({last.x, 0}) - rayAt({0, 0})) / last.x).as<float>(),
            .stepDown = ((rayAt({0, last.y}) - rayAt({0, 0})) / last.y).as<float>(),
            .toSun = vw::normalize(upright({1, 1.1, 0.36}, stage.up)).as<float>()};
}

/// A volume's words on the device.
class DeviceCopy {
public:
    DeviceCopy(const Device& device, const vw::OctreeVolume<>& volume)
        : device_(device), packed_(volume, device.largestBuffer()) {
        uploadAll();
    }

    [[nodiscard]] const Buffer& buffer() const { return buffer_; }
    [[nodiscard]] std::size_t bytes() const { return packed_.words().size_bytes(); }

    /// Returns how many bytes it sent.
    std::size_t update(const vw::OctreeVolume<>& volume) {
        const std::vector<vw::WordRange> ranges = packed_.update(volume);
        if (bytes() > buffer_.bytes.size()) return uploadAll();
        std::size_t sent = 0;
        for (const auto& [first, count] : ranges) {
            buffer_.write(packed_.words().subspan(first, count), first);
            sent += count * sizeof(std::uint32_t);
        }
        return sent;
    }

private:
    /// With room to grow.
    std::size_t uploadAll() {
        buffer_ = {};
        buffer_ = device_.makeBuffer(std::min(bytes() * 3 / 2, device_.largestBuffer()));
        buffer_.write(packed_.words());
        return bytes();
    }

    const Device& device_;
    vw::ShaderVolume<> packed_;
    Buffer buffer_;
};

/// Around what the middle of the picture shows, or else in the middle of the model.
vw::Sphere holeIn(const Stage& stage, const vw::ImageView& image) {
    const auto hit =
        vw::traceCell(stage.volume, vw::Renderer(stage.settings).pixelRay(image, {image.width / 2, image.height / 2}));
    const vw::Vec3d size = stage.settings.grid.directionToCells(stage.subject.extent());
    return {hit ? hit.cell.as<double>() : stage.settings.grid.toCells(stage.centre()), vw::length(size) / 16};
}

void drawBeforeAndAfter(Stage stage, const std::array<int, 2>& size, const std::string& prefix) {
    const Device device;
    const Owned<VkPipeline> shader = device.loadShader(SHADER_FOLDER "/draw.spv");
    const Buffer pixels =
        device.makeBuffer(std::size_t{4} * static_cast<std::size_t>(size[0]) * static_cast<std::size_t>(size[1]));
    const vw::ImageView image{pixels.as<std::uint32_t>().data(), size[0], size[1]};
    const View view = viewOf(stage, image);
    const Buffer viewOnDevice = device.upload(std::span(&view, 1));
    DeviceCopy copy(device, stage.volume);
    const auto draw = [&](const std::string& path) {
        device.run(shader, {&copy.buffer(), &viewOnDevice, &pixels}, (view.width + 7) / 8, (view.height + 7) / 8);
        writePng(path, image);
        std::println("Drew {} on {}", path, device.name());
    };

    draw(prefix + "-before.png");
    stage.volume.erase(holeIn(stage, image));
    const std::size_t sent = copy.update(stage.volume);
    std::println("Uploaded {} of {} bytes", sent, copy.bytes());
    draw(prefix + "-after.png");
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
    CLI::App app("Draws a voxel file with a compute shader, before and after an edit.", "voxwalk-shader");
    std::optional<std::string> file;
    std::string prefix = "shader";
    std::array size{1280, 720};
    app.add_option("file", file, "A .vox, .binvox, .bt or .vxw file. Without one, the built-in scene")
        ->option_text(" ");
    app.add_option("-o,--output", prefix, "Writes NAME-before.png and NAME-after.png")->option_text("NAME [shader]");
    example::addSizeOption(app, size);
    CLI11_PARSE(app, argc, argv);
    example::drawBeforeAndAfter(example::openStage(file, static_cast<double>(size[0]) / size[1]), size, prefix);
    return 0;
} catch (const std::exception& error) {
    return example::reportFailure("voxwalk-shader", error);
}
