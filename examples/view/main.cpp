// voxwalk-view: explores and edits a voxel file, or the built-in scene, while a RayTracer refines the picture.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <format>
#include <optional>
#include <print>
#include <string>
#include <utility>

#include "../render/failure.hpp"
#include "../render/open_stage.hpp"
#include "../render/whole_numbers.hpp"
#include "document.hpp"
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
  Ctrl+Z, Ctrl+Y   Undo, redo
  Ctrl+S           Save
  Escape           Quit, after asking about unsaved edits)";

constexpr int commandKeys = KMOD_CTRL | KMOD_GUI;

class Viewer {
public:
    Viewer(Document& document, int width, int height)
        : document_(document), orbit_(stage_.settings.camera, stage_.centre()), window_(width, height) {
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
            for (SDL_Event event; isOpen_ && SDL_PollEvent(&event) != 0;) handle(event);
            const std::uint32_t now = SDL_GetTicks();
            fly((now - std::exchange(lastFrame, now)) / 1000.0);
        }
    }

private:
    void show() {
        const vw::RenderProgress progress = picture_.tracer().progress();
        picture_.tracer().show([&](const vw::RenderProgress&) { window_.upload(picture_.image(), isAsking()); });
        const std::string status =
            std::format("{} cells, {}{}", document_.cellCount(), document_.isModified() ? "unsaved, " : "",
                        progress.finished ? "finished" : std::format("{} samples", progress.samples));
        window_.present(std::format("voxwalk-view: {}{}", saveError_, isAsking() ? question_ : status));
    }

    void handle(const SDL_Event& event) {
        const bool isPress = event.type == SDL_KEYDOWN && event.key.repeat == 0;
        if (event.type == SDL_QUIT) {
            close();
        } else if (isPress && isAsking()) {
            answer(event.key.keysym.sym);
        } else if (isPress) {
            press(event.key.keysym);
        } else if (event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_SIZE_CHANGED) {
            hasChanged_ = true;
        } else if (event.type == SDL_MOUSEWHEEL) {
            orbit_.zoom(std::pow(0.88, event.wheel.y));
            hasChanged_ = true;
        } else if (event.type == SDL_MOUSEMOTION) {
            movePointer(event.motion);
        } else if (event.type == SDL_MOUSEBUTTONDOWN) {
            dragged_ = 0;
        } else if (event.type == SDL_MOUSEBUTTONUP && !isDragging() && !isAsking()) {
            click(event.button);
        }
    }

    void press(const SDL_Keysym& key) {
        if (key.sym == SDLK_ESCAPE) close();
        if (key.sym == SDLK_l) moveLamp();
        if ((key.mod & commandKeys) == 0) return;
        if (key.sym == SDLK_s) save();
        if (key.sym == SDLK_z || key.sym == SDLK_y) {
            key.sym == SDLK_z && (key.mod & KMOD_SHIFT) == 0 ? document_.undo() : document_.redo();
            hasChanged_ = true;
        }
    }

    void save() {
        const auto saved = document_.save();
        saveError_ = saved ? "" : saved.error().message() + ". ";
        std::println(saved ? stdout : stderr, "{}", saved ? "Saved " + saved->string() : saveError_);
    }

    /// The question is in the title, over a dimmed picture. SDL's dialogs need fonts or programs that may be missing.
    void close() {
        isOpen_ = document_.isModified();
        if (!isOpen_) return;
        question_ =
            std::format("Save the edits to {}? Y saves, N discards, Escape goes back", document_.path().string());
        std::println("{}", question_);
    }

    [[nodiscard]] bool isAsking() const { return !question_.empty(); }

    void answer(SDL_Keycode key) {
        if (key == SDLK_ESCAPE) question_.clear();
        if (key == SDLK_n) isOpen_ = false;
        if (key == SDLK_y) {
            save();
            isOpen_ = document_.isModified();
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
        if (way == vw::Vec3i{} || (SDL_GetModState() & commandKeys) != 0) return;
        orbit_.fly(way.as<double>() * (seconds / 2));
        hasChanged_ = true;
    }

    [[nodiscard]] vw::Hit<double, vw::Voxel> pick(const vw::Vec2i& pixel) const {
        return vw::traceCell(stage_.volume, vw::Renderer(stage_.settings).pixelRay(picture_.image(), pixel));
    }

    void click(const SDL_MouseButtonEvent& button) {
        const auto hit = pick({button.x, button.y});
        if (!hit) return;
        if (button.button == SDL_BUTTON_LEFT) document_.edit(hit.cell, std::nullopt);
        if (button.button == SDL_BUTTON_RIGHT) document_.edit(hit.cell + hit.normal, vw::Voxel{255, 150, 40, 90});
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

    Document& document_;
    Stage& stage_ = document_.stage;
    Orbit orbit_;
    Window window_;
    LivePicture picture_;
    std::string question_;
    std::string saveError_;
    vw::Vec2i pointer_;
    int dragged_ = 0;  // pixels since a button went down
    bool hasChanged_ = true;
    bool isOpen_ = true;
};

/// Whatever fails, the edits are not lost. By the time that they are saved, the picture's memory is free again.
void view(Document& document, const std::array<int, 2>& size) {
    try {
        const Display display;
        std::println("{}", controls);
        Viewer(document, size[0], size[1]).run();
    } catch (...) {
        if (document.isModified()) {
            const auto saved = document.saveCopy();
            std::println(stderr, "{}", saved ? "The edits are in " + saved->string() : saved.error().message());
        }
        throw;
    }
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
    CLI::App app("Explores and edits a voxel file, or the built-in scene.", "voxwalk-view");
    std::optional<std::string> file;
    std::optional<std::string> output;
    std::array size{1280, 720};
    int samples = 64;
    app.add_option("file", file, "A .vox, .binvox, .bt or .vxw file. Without one, the built-in scene")
        ->option_text(" ");
    app.add_option("-o,--output", output, "Where to save. By default a .vxw file itself, or else a new one beside it")
        ->check([](const std::string& path) {
            return CLI::detail::to_lower(path).ends_with(".vxw") ? "" : "'" + path + "' does not end in .vxw";
        })
        ->option_text("FILE.vxw");
    example::addSizeOption(app, size);
    example::addCountOption(app, "--samples", samples, voxwalk::RenderSettings::sampleLimit,
                            "Rays a pixel in the finished picture");
    app.footer(example::controls);
    CLI11_PARSE(app, argc, argv);

    example::Document document(example::openStage(file, static_cast<double>(size[0]) / size[1]), file, output);
    document.stage.settings.samples = samples;
    if (const auto writable = voxwalk::checkWritable(document.path()); !writable) {
        std::println(stderr, "{}. To save edits, choose another place with --output.", writable.error().message());
    }
    example::view(document, size);
    return 0;
} catch (const std::exception& error) {
    return example::reportFailure("voxwalk-view", error);
}
