// vwTraceCell beside NanoVDB's shader header on the first Vulkan device, with wrong cells counted against the host's.
#include <cstddef>
#include <cstdint>
#include <print>
#include <string>
#include <vector>
#include <voxwalk/shader.hpp>

#include "common/nano_grid.hpp"
#include "common/rays.hpp"
#include "common/report.hpp"
#include "vulkan.hpp"

namespace bench {
namespace {

constexpr std::size_t groupSize = 64;

struct Ray {
    vw::Vec3f origin;
    float tMin;
    vw::Vec3f direction;
    float tMax;
};

struct Answer {
    vw::Vec3i cell;
    std::uint32_t found;
};

/// Whole workgroups only.
std::vector<Ray> raysOf(const RaySet& set) {
    std::vector<Ray> rays;
    rays.reserve(set.rays.size());
    for (const vw::Ray3f& ray : set.rays) rays.push_back({ray.origin, ray.tMin, ray.direction, ray.tMax});
    rays.resize(rays.size() / groupSize * groupSize);
    return rays;
}

std::size_t countWrong(const Volume& volume, const RaySet& set, const example::Buffer& answers) {
    std::size_t wrong = 0;
    for (std::size_t i = 0; const Answer& answer : answers.as<Answer>()) {
        const auto hit = vw::traceCell(volume, set.rays[i++]);
        wrong += std::size_t{hit ? answer.found == 0 || answer.cell != hit.cell : answer.found != 0};
    }
    return wrong;
}

void measure(Report& report) {
    const Options& options = report.options;
    const example::Device device;
    const auto ours = device.loadShader(SHADER_FOLDER "/voxwalk.spv");
    const auto theirs = device.loadShader(SHADER_FOLDER "/nano.spv");
    report.section("The first cell, on " + device.name(), 2);
    for (const std::string& name : options.scenes) {
        const Scene scene = makeScene(name, options.seed, options.scale);
        const Volume volume = buildVolume(scene);
        const example::Buffer words = device.upload(vw::ShaderVolume(volume, device.largestBuffer()).words());
        const example::Buffer grid = device.upload<std::uint8_t>(nanoGridOf(scene));
        std::println("  {}: {} bytes, and {} for NanoVDB", name, words.bytes.size(), grid.bytes.size());
        for (const RaySet& set : makeRays(volume, options.seed, options.scale / 4)) {
            const std::vector<Ray> rays = raysOf(set);
            if (rays.empty()) continue;
            const std::string row = name + " " + set.name;
            const example::Buffer given = device.upload<Ray>(rays);
            const example::Buffer ourAnswers = device.makeBuffer(rays.size() * sizeof(Answer));
            const example::Buffer theirAnswers = device.makeBuffer(rays.size() * sizeof(Answer));
            const auto groups = static_cast<std::uint32_t>(rays.size() / groupSize);
            const auto runOurs = [&] { device.run(ours, {&words, &given, &ourAnswers}, groups); };
            const auto runTheirs = [&] { device.run(theirs, {&grid, &given, &theirAnswers}, groups); };
            report.compare(row, {"NanoVDB", runTheirs, rays.size(), {}, true},
                           {{"voxwalk", runOurs, rays.size(), {}, true}});
            report.addWrong(row, countWrong(volume, set, ourAnswers));
            std::println("    NanoVDB has {} of {} wrong", countWrong(volume, set, theirAnswers), rays.size());
        }
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv,
                             {.description = "Times the shaders beside NanoVDB's.",
                              .scenes = {bench::sceneNames.begin(), bench::sceneNames.end()}},
                             bench::measure);
}
