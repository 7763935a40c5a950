// The ray queries on each instruction set beside other libraries, with each one's wrong answers.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>
#include <voxwalk/io.hpp>

#include "common/casting.hpp"
#include "common/report.hpp"
#include "standings.hpp"
#include "tracers.hpp"

namespace bench {
namespace {

/// The walker is exact, and shares no code with the queries' fast paths.
FoundCells exactAnswers(const Volume& volume, const RaySet& set) {
    const vw::Box3i bounds = volume.bounds();
    auto cursor = volume.cursor();
    FoundCells cells(set.rays.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
        for (const auto& visit : vw::walk(set.rays[i], bounds)) {
            if (!cursor.getCell(visit.cell)) continue;
            cells[i] = visit.cell;
            break;
        }
    }
    return cells;
}

/// One ray in thirteen, in stretches that keep neighbours together.
RaySet sampleOf(const RaySet& set) {
    RaySet sample{set.name, set.anyHit};
    for (std::size_t i = 0; i < set.rays.size(); ++i) {
        if (i / 64 % 13 == 0) sample.rays.push_back(set.rays[i]);
    }
    return sample;
}

std::size_t countWrong(const FoundCells& found, const FoundCells& exact, bool anyHit) {
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < exact.size(); ++i) {
        wrong += std::size_t{anyHit ? found[i].has_value() != exact[i].has_value() : found[i] != exact[i]};
    }
    return wrong;
}

Tracer voxwalkTracer(const Volume& volume, const std::string& name, vw::InstructionSet path, bool inBatch) {
    const auto cast = [path, inBatch](Casting<>& casting) {
        vw::useInstructionSet(path);
        return inBatch ? casting.castInBatches(casting.size()) : casting.castSingly();
    };
    const auto makeRun = [&volume, cast](const RaySet& set) {
        return [cast, casting = std::make_shared<Casting<>>(volume, set.rays, set.anyHit)] { cast(*casting); };
    };
    const auto answer = [&volume, cast](const RaySet& set) {
        Casting casting(volume, set.rays, set.anyHit);
        cast(casting);
        FoundCells cells(casting.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (set.anyHit && casting.blocked[i] != 0) cells[i] = vw::Vec3i{};
            if (!set.anyHit && casting.hits[i]) cells[i] = casting.hits[i].cell;
        }
        return cells;
    };
    return {name, makeRun, answer};
}

std::string ourName(bool inBatch, const char* path) {
    return std::string(inBatch ? "voxwalk batch, " : "voxwalk single, ") + path;
}

/// The paths that this processor has, fastest first.
std::vector<std::pair<vw::InstructionSet, const char*>> supportedPaths() {
    using enum vw::InstructionSet;
    std::vector<std::pair<vw::InstructionSet, const char*>> paths{
        {avx512, "AVX-512"}, {avx2, "AVX2"}, {neon, "NEON"}, {sse4, "SSE4"}, {portable, "portable"}};
    std::erase_if(paths, [](const auto& path) { return !vw::isSupported(path.first); });
    return paths;
}

/// Gives each library its best way's speed and its fewest wrong answers, even if these come from different ways.
void addBest(std::vector<Result>& results, const Result& result) {
    const auto known = std::ranges::find(results, result.library, &Result::library);
    if (known == results.end()) return results.push_back(result);
    known->raysPerSecond = std::max(known->raysPerSecond, result.raysPerSecond);
    known->wrong = std::min(known->wrong, result.wrong);
}

std::vector<Result> raceRays(Report& report, const std::string& scene, const Volume& volume,
                             const std::vector<Tracer>& tracers, const RaySet& set) {
    const RaySet sample = sampleOf(set);
    std::vector<Contender> contenders;
    for (const Tracer& tracer : tracers) {
        const RaySet& timed = tracer.isSlow ? sample : set;
        contenders.push_back({tracer.name, tracer.makeRun(timed), timed.rays.size()});
    }
    const std::string row = scene + " " + set.name;
    const std::vector<double> seconds = race(row, contenders, report.options);
    const FoundCells exact = exactAnswers(volume, sample);
    std::vector<Result> results;
    for (std::size_t i = 0; i < tracers.size(); ++i) {
        const std::size_t wrong = countWrong(tracers[i].answer(sample), exact, set.anyHit);
        if (tracers[i].name.starts_with("voxwalk")) report.addWrong(row + ", " + tracers[i].name, wrong);
        Result result{tracers[i].name, scene, set.name, 1 / seconds[i], wrong, exact.size()};
        addBest(results, result);
        if (result.library != embreeSingle) continue;
        result.library = embreeBest;
        addBest(results, result);
    }
    return results;
}

std::vector<Result> raceScene(Report& report, const std::string& scene, const Volume& volume) {
    if (volume.empty()) throw std::runtime_error(scene + " has no occupied cells to trace");
    std::cout << '\n' << scene << ": " << volume.cellCount() << " cells\n" << std::flush;
    std::vector<Tracer> tracers;
    for (const bool inBatch : {true, false}) {
        for (const auto& [path, name] : supportedPaths()) {
            tracers.push_back(voxwalkTracer(volume, ourName(inBatch, name), path, inBatch));
        }
    }
    std::ranges::move(peerTracers(volume), std::back_inserter(tracers));

    std::vector<Result> results;
    for (const RaySet& set : makeRays(volume, report.options.seed, report.options.scale)) {
        if (set.rays.empty()) continue;
        std::ranges::move(raceRays(report, scene, volume, tracers, set), std::back_inserter(results));
    }
    Standings(results).writeTable(std::cout);
    return results;
}

void recordRatios(Report& report, const std::vector<Result>& results, const std::string& ours, const char* theirs) {
    for (const Result& a : results) {
        for (const Result& b : results) {
            if (a.library != ours || b.library != theirs || a.scene != b.scene || a.rays != b.rays) continue;
            report.record(ours + " / " + theirs, a.scene + " " + a.rays, a.raysPerSecond / b.raysPerSecond);
        }
    }
}

void recordSummary(Report& report, const std::vector<Result>& results) {
    auto paths = supportedPaths();
    for (const char* peer : {"textbook loop", "OctoMap", "OpenVDB", "NanoVDB"}) {
        recordRatios(report, results, ourName(false, paths.front().second), peer);
    }
    if (paths.size() > 1) recordRatios(report, results, ourName(false, paths.back().second), "NanoVDB");
    std::ranges::reverse(paths);  // so that the headline comes last
    for (const auto& path : paths) recordRatios(report, results, ourName(false, path.second), embreeSingle);
    for (const auto& path : paths) recordRatios(report, results, ourName(true, path.second), embreeBest);
}

void writeFile(const std::string& path, const Standings& standings, void (Standings::*write)(std::ostream&) const) {
    if (path.empty()) return;
    std::ofstream file(path);
    (standings.*write)(file);
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void measure(Report& report) {
    const Options& options = report.options;
    const bool hasFiles = !options.files.empty();
    std::vector<Result> results;
    for (const std::string& source : hasFiles ? options.files : options.scenes) {
        const std::filesystem::path path = source;
        const Volume volume = hasFiles ? vw::load(path) : buildVolume(makeScene(source, options.seed, options.scale));
        std::ranges::move(raceScene(report, path.filename().string(), volume), std::back_inserter(results));
    }
    report.section("All scenes");
    const Standings standings(results);
    standings.writeTable(std::cout);
    recordSummary(report, results);
    writeFile(options.markdown, standings, &Standings::writeTable);
    writeFile(options.chart, standings, &Standings::writeChart);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(
        argc, argv,
        {.description = "Ray queries beside Embree, NanoVDB, OpenVDB, OctoMap and the textbook loop.",
         .scenes = {bench::sceneNames.begin(), bench::sceneNames.end()},
         .isHeadline = true},
        bench::measure);
}
