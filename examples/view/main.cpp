// voxwalk-view: explores and edits a voxel file, or the built-in scene, while a RayTracer refines the picture.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "../render/open_stage.hpp"
#include "../render/size_option.hpp"
#include "live_picture.hpp"
#include "orbit.hpp"
#include "window.hpp"

namespace example {
namespace {

constexpr const char* controls = R"(Controls:
  Drag, wheel      Orbit, zoom
  W A S D, Q E     Fly; down and up
  Left click       Remove a block
  Right click      Place a block
  L                Move a lamp to what is under the pointer
  Escape           Quit. Edits are not saved)";

class Viewer {
public:
    Viewer(Stage stage, int width, int height)
        : stage_(std::move(stage)), orbit_(stage_.settings.camera, stage_.centre()), window_(width, height) {
        stage_.settings.lights.push_back({.brightness = 0});  // the lamp, which is off until it is placed
    }

    void run() {
        for (std::uint32_t lastFrame = SDL_GetTicks(); isOpen_;) {
            if (std::exchange(hasChanged_, false)) {
                stage_.settings.camera = orbit_.camera();
                picture_.start(stage_, window_.size());
            }
            SDL_Delay(16);
            show();
            for (SDL_Event event; SDL_PollEvent(&event) != 0;) handle(event);
            const std::uint32_t now = SDL_GetTicks();
            fly((now - std::exchange(lastFrame, now)) / 1000.0);
        }
    }

private:
    void show() {
        const vw::RenderProgress progress = picture_.tracer().progress();
        picture_.tracer().show([&](const vw::RenderProgress&) { window_.upload(picture_.image()); });
        window_.present("voxwalk-view: " + std::to_string(cellCount_) + " cells, " +
                        (progress.finished ? "finished" : std::to_string(progress.samples) + " samples"));
    }

    void handle(const SDL_Event& event) {
        if (event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE)) {
            isOpen_ = false;
        } else if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_l) {
            moveLamp();
        } else if (event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_SIZE_CHANGED) {
            hasChanged_ = true;
        } else if (event.type == SDL_MOUSEWHEEL) {
            orbit_.zoom(std::pow(0.88, event.wheel.y));
            hasChanged_ = true;
        } else if (event.type == SDL_MOUSEMOTION) {
            movePointer(event.motion);
        } else if (event.type == SDL_MOUSEBUTTONDOWN) {
            dragged_ = 0;
        } else if (event.type == SDL_MOUSEBUTTONUP && !isDragging()) {
            click(event.button);
        }
    }

    /// A hand shakes a little in a click.
    [[nodiscard]] bool isDragging() const { return dragged_ > 4; }

    void movePointer(const SDL_MouseMotionEvent& motion) {
        pointer_ = {motion.x, motion.y};
        if (motion.state == 0) return;
        dragged_ += std::abs(motion.xrel) + std::abs(motion.yrel);
        if (!isDragging()) return;
        constexpr double radiansAPixel = 0.005;
        orbit_.turn(motion.xrel * radiansAPixel, motion.yrel * radiansAPixel);
        hasChanged_ = true;
    }

    void fly(double seconds) {
        const std::uint8_t* const isDown = SDL_GetKeyboardState(nullptr);
        const vw::Vec3i way{isDown[SDL_SCANCODE_D] - isDown[SDL_SCANCODE_A],
                            isDown[SDL_SCANCODE_E] - isDown[SDL_SCANCODE_Q],
                            isDown[SDL_SCANCODE_W] - isDown[SDL_SCANCODE_S]};
        if (way == vw::Vec3i{}) return;
        orbit_.fly(way.as<double>() * (seconds / 2));
        hasChanged_ = true;
    }

    [[nodiscard]] vw::Hit<float, vw::Voxel> pick(const vw::Vec2i& pixel) const {
        return vw::traceCell(stage_.volume, vw::Renderer(stage_.settings).pixelRay(picture_.image(), pixel));
    }

    void click(const SDL_MouseButtonEvent& button) {
        const auto hit = pick({button.x, button.y});
        if (!hit) return;
        picture_.stop();
        if (button.button == SDL_BUTTON_LEFT) stage_.volume.eraseCell(hit.cell);
        if (button.button == SDL_BUTTON_RIGHT) stage_.volume.putCell(hit.cell + hit.normal, {255, 150, 40, 90});
        cellCount_ = stage_.volume.cellCount();
        hasChanged_ = true;
    }

    /// Holds the lamp off the face, by a distance in proportion to the model.
    void moveLamp() {
        const auto hit = pick(pointer_);
        if (!hit) return;
        const vw::Vec3d extent = stage_.subject.extent();
        const double lift = std::max({extent.x, extent.y, extent.z}) / 12;
        stage_.settings.lights.back() = vw::LightSource::point(
            stage_.settings.grid.centreOf(hit.cell + hit.normal) + hit.normal.as<double>() * lift, {1, 0.8F, 0.5F},
            static_cast<float>(2 * lift * lift), static_cast<float>(lift / 16));
        hasChanged_ = true;
    }

    Stage stage_;
    Orbit orbit_;
    Window window_;
    LivePicture picture_;
    std::uint64_t cellCount_ = stage_.volume.cellCount();
    vw::Vec2i pointer_;
    int dragged_ = 0;  // pixels since a button went down
    bool hasChanged_ = true;
    bool isOpen_ = true;
};

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
    CLI::App app("Explores and edits a voxel file, or the built-in scene.", "voxwalk-view");
    std::optional<std::string> file;
    std::array size{1280, 720};
    int samples = 64;
    app.add_option("file", file, "A .vox, .binvox, .bt or .vxw file. Without one, the built-in scene")
        ->option_text(" ");
    example::addSizeOption(app, size);
    app.add_option("--samples", samples, "Rays a pixel in the finished picture")
        ->check(CLI::Range(1, voxwalk::RenderSettings::sampleLimit))
        ->option_text("N [64]");
    app.footer(example::controls);
    CLI11_PARSE(app, argc, argv);

    example::Stage stage = example::openStage(file, static_cast<double>(size[0]) / size[1]);
    stage.settings.samples = samples;
    std::puts(example::controls);
    example::Viewer(std::move(stage), size[0], size[1]).run();
    SDL_Quit();
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "voxwalk-view: %s\n", error.what());
    return 1;
}
