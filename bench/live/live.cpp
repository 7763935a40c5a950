// Streaming chunks, and keeping a history, in the terrain.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <print>
#include <utility>
#include <vector>

#include "common/random.hpp"
#include "common/report.hpp"
#include "common/scenes.hpp"

namespace bench {
namespace {

using Chunks = std::vector<std::pair<vw::Box3i, Volume>>;

/// Those of 32 cells a side that are neither empty nor full.
Chunks surfaceChunksOf(const Volume& world) {
    constexpr std::int32_t edge = 32;
    Chunks chunks;
    const vw::Box3i bounds = world.bounds();
    for (std::int32_t z = bounds.min.z & -edge; z < bounds.max.z; z += edge) {
        for (std::int32_t x = bounds.min.x & -edge; x < bounds.max.x; x += edge) {
            for (std::int32_t y = bounds.min.y & -edge; y < bounds.max.y; y += edge) {
                const vw::Box3i box{{x, y, z}, {x + edge, y + edge, z + edge}};
                Volume chunk = world.extract(box);
                if (chunk.cellCount() % (edge * edge * edge) != 0) chunks.emplace_back(box, std::move(chunk));
            }
        }
    }
    return chunks;
}

double longestReplace(const Chunks& chunks) {
    Volume world;
    std::chrono::duration<double> longest{};
    for (const auto& [box, chunk] : chunks) {
        const auto start = std::chrono::steady_clock::now();
        world.replace(box, chunk);
        longest = std::max<decltype(longest)>(longest, std::chrono::steady_clock::now() - start);
    }
    return longest.count();
}

void measureStreaming(Report& report, const Volume& terrain) {
    report.section("Chunks of 32 cells a side, into a world that starts empty");
    const Chunks chunks = surfaceChunksOf(terrain);
    const std::vector<std::uint16_t> denseChunk(32 * 32 * 32, 1);
    std::vector<std::vector<std::uint16_t>> dense;
    Volume world;
    const auto streamIn = [&] {
        for (const auto& [box, chunk] : chunks) world.replace(box, chunk);
    };
    report.compare(
        "chunk",
        {"dense copy", [&] { dense.assign(chunks.size(), denseChunk); }, chunks.size(), [&] { dense.clear(); }},
        {{"replace", streamIn, chunks.size(), [&] { world = {}; }}});
    report.addWrong("chunk", std::size_t{world.extract(chunks.back().first) != chunks.back().second});

    double longest = HUGE_VAL;
    for (int round = 0; round < 4; ++round) longest = std::min(longest, longestReplace(chunks));
    std::println("  the longest, on the way to {:.1f} MB: {}", static_cast<double>(world.memoryBytes()) * 1e-6,
                 formatSeconds(longest));
}

void measureHistory(Report& report, const Volume& terrain) {
    report.section("Craters of radius 12, with a snapshot kept after each");
    Random random{report.options.seed};
    std::vector<vw::Sphere> craters(static_cast<std::size_t>(report.options.scaledCount(1000)));
    for (vw::Sphere& crater : craters) {
        const vw::Vec3d above = random.cellIn(terrain.bounds()).as<double>() + vw::Vec3d{0, 1e4, 0};
        crater = {vw::traceCell(terrain, vw::Ray3d{above, {0, -1, 0}}).cell.as<double>(), 12};
    }
    Volume alone;
    Volume world;
    std::vector<vw::Snapshot<>> history;
    const auto dig = [&] {
        for (const vw::Sphere& crater : craters) alone.erase(crater);
    };
    const auto digAndKeep = [&] {
        for (const vw::Sphere& crater : craters) {
            world.erase(crater);
            history.push_back(world.snapshot());
        }
    };
    const auto startAgain = [&] {
        world = terrain;
        history = {world.snapshot()};
    };
    const Contender plain{"no history", dig, craters.size(), [&] { alone = terrain; }};
    report.compare("crater", plain, {{"history", digAndKeep, craters.size(), startAgain}});
    report.addWrong("crater", std::size_t{world != alone || history.front() != terrain});

    const auto compareEach = [&] {
        for (std::size_t i = 1; i < history.size(); ++i)
            vw::forEachChange(history[i - 1], history[i], [](const vw::Box3i& box) { keep(box.min.x); });
    };
    const auto undoEach = [&] {
        for (std::size_t i = history.size(); i-- > 1;) world.restore(history[i - 1]);
    };
    report.compare("step", plain,
                   {{"forEachChange", compareEach, craters.size()}, {"restore", undoEach, craters.size()}});
}

void measure(Report& report) {
    const Volume terrain = buildVolume(makeScene("terrain", report.options.seed, report.options.scale));
    measureStreaming(report, terrain);
    measureHistory(report, terrain);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv, {"Streaming, snapshots and changes.", {}}, bench::measure);
}
