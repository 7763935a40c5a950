// The command line of voxwalk-render.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "stage.hpp"
#include "whole_numbers.hpp"

namespace example {

struct Options {
    std::optional<std::string> file;
    std::string output = "demo.png";
    std::string depthOutput;
    std::array<int, 2> size{1280, 720};
    int threads = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    int samples = 16;

    std::optional<vw::Axis> up;
    std::optional<vw::Vec3d> from, eye, target;
    std::optional<double> fieldOfView;
    bool orthographic = false;
    int magnification = 1;

    std::vector<vw::LightSource> lights;
    std::optional<vw::Colour> ambient, background;
    bool transparent = false;
    bool gpu = false;

    [[nodiscard]] double aspect() const { return static_cast<double>(size[0]) / size[1]; }
};

namespace parse {

// These throw std::invalid_argument, and addParsed puts the option's name in front.

inline double number(const std::string& text) {
    double value = 0;
    if (CLI::detail::lexical_cast(text, value) && std::isfinite(static_cast<float>(value))) return value;
    throw std::invalid_argument("'" + text + "' is not a finite number");
}

inline float amount(const std::string& text) {
    const double value = number(text);
    if (value < 0) throw std::invalid_argument("'" + text + "' is negative");
    return static_cast<float>(value);
}

inline double angle(const std::string& text) {
    const double degrees = number(text);
    if (degrees <= 0 || degrees >= 180) throw std::invalid_argument("'" + text + "' is not between 0 and 180");
    return degrees;
}

inline vw::Vec3d point(const std::string& text) {
    const std::vector<std::string> parts = CLI::detail::split(text, ',');
    if (parts.size() != 3) throw std::invalid_argument("'" + text + "' is not X,Y,Z");
    return {number(parts[0]), number(parts[1]), number(parts[2])};
}

inline vw::Vec3d direction(const std::string& text) {
    const vw::Vec3d toward = point(text);
    if (dot(toward, toward) == 0) throw std::invalid_argument("'" + text + "' has no direction");
    return toward;
}

inline vw::Axis axis(const std::string& text) {
    if (text != "x" && text != "y" && text != "z") throw std::invalid_argument("'" + text + "' is not x, y or z");
    return static_cast<vw::Axis>(text[0] - 'x');
}

inline vw::Colour colour(const std::string& text) {
    const std::string digits = text.substr(text.starts_with('#') ? 1 : 0);
    if (digits.size() != 6 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
        throw std::invalid_argument("'" + text + "' is not a colour such as ffa040");
    }
    const auto channel = [rgb = std::stoi(digits, nullptr, 16)](int shift) {
        return static_cast<std::uint8_t>(rgb >> shift);
    };
    return vw::fromSrgb(channel(16), channel(8), channel(0));
}

/// A point light with no brightness is left at this, until the distance to its subject is known.
inline constexpr float fittingBrightness = -1;

inline vw::LightSource light(const std::string& text, vw::LightSource::Kind kind) {
    const bool isPoint = kind == vw::LightSource::Kind::point;
    const std::vector<std::string> parts = CLI::detail::split(text, ':');
    if (parts.size() > 4) throw std::invalid_argument("'" + text + "' has more than four parts");
    return {.kind = kind,
            .position = isPoint ? point(parts[0]) : direction(parts[0]),
            .colour = parts.size() > 1 ? colour(parts[1]) : vw::Colour{1, 1, 1},
            .brightness = parts.size() > 2 ? amount(parts[2])
                          : isPoint        ? fittingBrightness
                                           : 1,
            .radius = parts.size() > 3 ? amount(parts[3]) : 0};
}

inline auto pathEndingIn(const std::string& extension) {
    return [extension](const std::string& path) {
        if (CLI::detail::to_lower(path).ends_with(extension)) return path;
        throw std::invalid_argument("'" + path + "' does not end in " + extension);
    };
}

}  // namespace parse

inline void addOptions(CLI::App& app, Options& options) {
    const auto addParsed = [&](const char* name, const char* form, const char* help, const auto& take) {
        // CLI11 puts the option's name in front of a ValidationError.
        return app.add_option(name, CLI::callback_t{}, help)->option_text(form)->each([take](const std::string& text) {
            try {
                take(text);
            } catch (const std::invalid_argument& error) {
                throw CLI::ValidationError(error.what());
            }
        });
    };
    const auto into = [](auto& field, const auto& parser) {
        return [&field, parser](const auto& s) { field = parser(s); };
    };
    const auto addLight = [&](const char* name, vw::LightSource::Kind kind, const char* help) {
        addParsed(name, "X,Y,Z[:RRGGBB[:BRIGHTNESS[:RADIUS]]]", help, [&options, kind](const std::string& text) {
            options.lights.push_back(parse::light(text, kind));
        })->take_all();
    };

    app.get_formatter()->column_width(34);
    app.footer(
        "Positions are in the file's own axes and units. --sun and --light may be repeated, and replace the\n"
        "default lights.");
    app.add_option("file", options.file, "A .vox, .binvox, .bt or .vxw file. Without one, the built-in scene")
        ->option_text(" ");
    addParsed("-o,--output", "FILE.png [demo.png]", "The picture", into(options.output, parse::pathEndingIn(".png")));
    addParsed("--depth", "FILE.pfm", "Also write each pixel's depth, as floats",
              into(options.depthOutput, parse::pathEndingIn(".pfm")));
    addSizeOption(app, options.size);
    addCountOption(app, "--samples", options.samples, vw::RenderSettings::sampleLimit,
                   "Rays a pixel. More make edges and shadows smoother");
    addCountOption(app, "--threads", options.threads, 4096, "Threads to draw on. The picture is the same");

    app.option_defaults()->group("Camera");
    auto* const from =
        addParsed("--from", "X,Y,Z", "Frame the model from this direction", into(options.from, parse::direction));
    auto* const eye = addParsed("--eye", "X,Y,Z", "Or stand here", into(options.eye, parse::point))->excludes(from);
    addParsed("--target", "X,Y,Z", "and look at this point, not at the model's centre",
              into(options.target, parse::point))
        ->needs(eye);
    addParsed("--up", "x|y|z", "The axis that is up, if not the format's usual one", into(options.up, parse::axis))
        ->needs("file");
    auto* const fov =
        addParsed("--fov", "DEGREES", "The vertical field of view", into(options.fieldOfView, parse::angle));
    app.add_flag("--orthographic", options.orthographic, "Use parallel rays")->excludes(fov)->option_text(" ");
    addCountOption(app, "--magnification", options.magnification, 1024, "Draw in blocks of N x N pixels");

    app.option_defaults()->group("Light");
    addLight("--sun", vw::LightSource::Kind::directional, "A light infinitely far in this direction");
    addLight("--light", vw::LightSource::Kind::point,
             "A point light. By default, bright enough for the model's centre");
    addParsed("--ambient", "RRGGBB", "The light from all around", into(options.ambient, parse::colour));
    auto* const background =
        addParsed("--background", "RRGGBB", "The colour behind the model", into(options.background, parse::colour));
    app.add_flag("--transparent", options.transparent, "Leave the background out")
        ->excludes(background)
        ->option_text(" ");
    app.add_flag("--gpu", options.gpu, "Draw on a CUDA device. The picture is the same");
}

inline vw::Camera chosenCamera(const Options& options, const Stage& stage) {
    vw::Camera camera = stage.settings.camera;
    camera.fieldOfView = options.fieldOfView.value_or(camera.fieldOfView);
    camera.magnification = options.magnification;
    if (options.orthographic) camera.projection = vw::Projection::orthographic;
    if (options.from) camera.forward = -*options.from;
    if (options.eye) camera.forward = options.target.value_or(stage.centre()) - *options.eye;
    if (camera.forward == vw::Vec3d{}) throw std::invalid_argument("--eye: it is at the point that it looks at");
    camera = camera.framing(stage.subject, options.aspect());
    camera.position = options.eye.value_or(camera.position);
    return camera;
}

/// The stage's settings, changed as the options ask.
inline vw::RenderSettings chosenSettings(const Options& options, const Stage& stage) {
    vw::RenderSettings settings = stage.settings;
    settings.camera = chosenCamera(options, stage);
    if (!options.lights.empty()) settings.lights = options.lights;
    for (vw::LightSource& light : settings.lights) {
        const vw::Vec3d away = light.position - stage.centre();
        const double squared = std::max(dot(away, away), dot(stage.subject.extent(), stage.subject.extent()) / 64);
        if (light.brightness == parse::fittingBrightness) light.brightness = static_cast<float>(squared);
    }
    settings.ambient = options.ambient.value_or(settings.ambient);
    settings.background = options.background.value_or(settings.background);
    settings.transparent = options.transparent;
    settings.samples = options.samples;
    return settings;
}

}  // namespace example
