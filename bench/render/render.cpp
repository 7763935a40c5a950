// Whole frames with one light, shading included, beside Embree tracing the same rays and doing nothing else.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <optional>
#include <print>
#include <string>
#include <vector>

#include "../../examples/render/open_stage.hpp"
#include "../../examples/render/whole_numbers.hpp"
#include "common/report.hpp"
#ifdef BENCH_HAS_EMBREE
#include "common/embree.hpp"
#endif

namespace bench {
namespace {

namespace vw = voxwalk;

#ifdef BENCH_HAS_EMBREE
/// Rays, and whether voxwalk found a cell on each.
struct Answered {
    std::vector<vw::Ray3f> rays;
    std::vector<bool> isHit;
};

struct FrameRays {
    Answered camera;
    Answered shadow;
};

/// The rays of a frame in the renderer's own order, so that each of Embree's packets is a square of pixels.
FrameRays raysOf(const vw::OctreeVolume<>& volume, const vw::Renderer& renderer, const vw::ImageView& image) {
    namespace detail = vw::detail;
    const detail::Frame frame = detail::RendererAccess::frameOf(renderer, image);
    FrameRays all;
    const auto addPixel = [&](const vw::Vec2i& pixel) {
        const vw::Ray3f ray = detail::rayThrough(frame.lens, pixel, 0);
        const auto hit = vw::traceCell(volume, ray);
        all.camera.rays.push_back(ray);
        all.camera.isHit.push_back(static_cast<bool>(hit));
        const auto [record, share] = detail::portable::shadowRays(
            frame, 0, detail::portable::surfacesOf(&ray, &hit, {}, {}), {}, {pixel.x, pixel.y}, 0);
        if (share <= 0) return;
        vw::Ray3f shadow;
        record.storeFrom(&shadow);
        all.shadow.isHit.push_back(vw::occluded(volume, shadow));
        shadow.origin += hit.normal.as<float>() / 256;  // a mesh needs a bias
        all.shadow.rays.push_back(shadow);
    };
    detail::TileOrder order(detail::paddedCount(vw::Vec2i::all(detail::tileEdge)));
    detail::forEachRectangle(image.bounds(), vw::Vec2i::all(detail::tileEdge), [&](const vw::Box2i& tile) {
        order.moveTo(tile);
        for (std::size_t i = 0; i < order.count(); ++i) addPixel(order.block(i));
    });
    return all;
}

/// Embree's three modes on one set of rays.
std::vector<Contender> modesOf(const Embree& embree, const Answered& set, bool anyHit, std::vector<float>& ends) {
    const auto contender = [&](const char* name, Embree::Mode mode) {
        return Contender{name, [&embree, &set, &ends, anyHit, mode] { embree.trace(set.rays, anyHit, mode, ends); }};
    };
    return {contender("single", Embree::Mode::single), contender("coherent", Embree::Mode::coherentPackets),
            contender("incoherent", Embree::Mode::incoherentPackets)};
}

std::size_t disagreements(const Embree& embree, const Answered& set, bool anyHit, std::vector<float>& ends) {
    embree.trace(set.rays, anyHit, Embree::Mode::coherentPackets, ends);
    std::size_t count = 0;
    for (std::size_t i = 0; i < set.rays.size(); ++i)
        count += std::size_t{(ends[i] < set.rays[i].tMax) != set.isHit[i]};
    return count;
}

void compare(Report& report, const std::string& name, const Contender& ours, const vw::OctreeVolume<>& volume,
             const FrameRays& rays) {
    const Embree embree(volume);
    std::vector<float> ends(rays.camera.rays.size());
    std::vector<Contender> contenders = modesOf(embree, rays.camera, false, ends);
    std::ranges::copy(modesOf(embree, rays.shadow, true, ends), std::back_inserter(contenders));
    contenders.push_back(ours);

    const std::vector<double> seconds = race(name, contenders, report.options);
    const double camera = std::min({seconds[0], seconds[1], seconds[2]});
    const double shadow = std::min({seconds[3], seconds[4], seconds[5]});
    const double ratio = (camera + shadow) / seconds.back();
    std::println("  {:<22} voxwalk {:>8} | Embree {:>8} + {:>8} | {:5.2f}x | {} of {} rays answered otherwise", name,
                 formatSeconds(seconds.back()), formatSeconds(camera), formatSeconds(shadow), ratio,
                 disagreements(embree, rays.camera, false, ends) + disagreements(embree, rays.shadow, true, ends),
                 rays.camera.rays.size() + rays.shadow.rays.size());
    report.record("frame / Embree's rays", name, ratio);
}
#endif

/// Draws the view that voxwalk-render would, with hard shadows from the first of its lights.
void measure(Report& report, const std::optional<std::string>& file) {
    const int width = static_cast<int>(1920 * report.options.scale);
    const int height = static_cast<int>(1080 * report.options.scale);
    example::Stage stage = example::openStage(file, 16.0 / 9);
    stage.settings.lights.resize(1);
    stage.settings.lights[0].radius = 0;
    stage.settings.occlusionDistance = 0;
    const vw::Renderer renderer(stage.settings);
    std::vector<std::uint32_t> pixels(static_cast<std::size_t>(width) * static_cast<std::size_t>(height));
    const vw::ImageView image{pixels.data(), width, height};
    const Contender ours{"voxwalk", [&] { keep(renderer.render(stage.volume, image, image.bounds())); }};
    const std::string name = std::filesystem::path(file.value_or("built-in")).filename().string();
#ifdef BENCH_HAS_EMBREE
    compare(report, name, ours, stage.volume, raysOf(stage.volume, renderer, image));
#else
    std::println("  {:<22} voxwalk {:>8}", name, formatSeconds(race(name, {ours}, report.options)[0]));
#endif
    std::fflush(stdout);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
    bench::Options options{.description =
                               "Frames of 1920x1080 with one light, beside Embree's best mode, on one thread."};
    CLI::App app(options.description);
    app.add_option("FILE", options.files, "Models to draw after the built-in scene")->check(CLI::ExistingFile);
    app.add_option("--scale", options.scale, "Multiplies the frame's width and height")->check(CLI::Range(0.05, 4.));
    app.add_option("--rounds", options.rounds, "Timed runs, of which the best counts")
        ->transform(example::decimal)
        ->check(CLI::PositiveNumber);
    CLI11_PARSE(app, argc, argv);

    bench::Report report(options);
    report.section("A shaded frame, and Embree's camera + shadow rays, each in its best mode", 2);
    bench::measure(report, std::nullopt);
    for (const std::string& file : options.files) bench::measure(report, file);
    return report.finish() ? 0 : 1;
} catch (const std::exception& error) {
    std::println(stderr, "{}", error.what());
    return 1;
}
