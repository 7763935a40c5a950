// The ray queries beside themselves: small batches, awkward lines, filters, threads and larger scenes.
#include <algorithm>
#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "common/casting.hpp"
#include "common/rays.hpp"
#include "common/report.hpp"
#include "common/scenes.hpp"

namespace bench {
namespace {

/// A quarter of the usual rays, as there are many races.
std::vector<RaySet> raysFor(const Volume& volume, const Options& options) {
    return makeRays(volume, options.seed, options.scale / 2);
}

struct World {
    Scene scene;
    Volume volume = buildVolume(scene);
    std::vector<RaySet> sets{};

    [[nodiscard]] const RaySet& rays(const std::string& name) const {
        return *std::ranges::find(sets, name, &RaySet::name);
    }
    [[nodiscard]] Casting<> casting(const RaySet& set, vw::Rules rules = {}) const {
        return {volume, set.rays, set.anyHit, rules};
    }

    /// Coherent and long, incoherent and long, and short.
    [[nodiscard]] std::vector<RaySet> typicalSets() const { return {rays("camera"), rays("diffuse"), rays("short")}; }
};

World makeWorld(const std::string& name, const Options& options, double scale) {
    World world{makeScene(name, options.seed, scale)};
    world.sets = raysFor(world.volume, options);
    return world;
}

template <class Change>
auto changed(const RaySet& set, Change change) {
    std::vector<decltype(change(vw::Ray3f{}))> lines(set.rays.size());
    std::ranges::transform(set.rays, lines.begin(), change);
    return lines;
}

/// Races single calls with single calls, and a batch with a batch.
template <class L>
void compareBothWays(Report& report, const std::string& name, const std::string& row, Casting<> plain,
                     Casting<L> other) {
    report.compare(row, plain.singly("single"), {other.singly(name)});
    report.compare(row, plain.inOneBatch("batch"), {other.inOneBatch(name)});
}

void measureBatchSizes(Report& report, const World& world) {
    report.section(world.scene.name + ": small batches beside single calls", 1 / 1.1);
    for (const RaySet& set : world.sets) {
        Casting casting = world.casting(set);
        std::vector<Contender> batches;
        for (const std::size_t size : {1U, 8U, 32U, 64U, 256U}) {
            batches.push_back(
                {"batches of " + std::to_string(size), [&, size] { casting.castInBatches(size); }, casting.size()});
        }
        report.compare(set.name, casting.singly("single"), batches);
    }
}

/// Beside the same rays, moved and tilted a little so that they meet no ties.
void compareTied(Report& report, const World& world, const RaySet& tied) {
    const auto untied = changed(tied, [](vw::Ray3f ray) {
        ray.origin += {0.137F, 0.291F, 0.073F};
        ray.direction += vw::Vec3f{0.0031F, 0.0053F, 0.0079F} * length(ray.direction);
        return ray;
    });
    compareBothWays(report, tied.name, "beside the same without ties", {world.volume, untied, tied.anyHit},
                    world.casting(tied));
}

/// From the centres of the cells where `starts` begin, in directions with `axes` components of 1 or -1.
RaySet latticeRays(const std::string& name, const RaySet& starts, int axes, Random random) {
    return {name, false, changed(starts, [&](const vw::Ray3f& start) {
                vw::Vec3i step;
                while (dot(step, step) != axes) step = random.cellIn({vw::Vec3i::all(-1), vw::Vec3i::all(2)});
                return vw::Ray3f{centreOf(cellOf(start.origin)), step.as<float>()};
            })};
}

/// Parallel rays from a level plane above the scene, two to a cell each way, in tiles of 4 x 4.
RaySet parallelRays(const std::string& name, const World& world, const vw::Vec3f& direction) {
    const vw::Box3i& bounds = world.scene.bounds;
    const vw::Vec3f corner = pointAcross(bounds, {0.25F, 0.25F, 0.25F}).as<int>().as<float>();
    const vw::Vec3f start = corner - direction * static_cast<float>(bounds.extent().y);
    const int tiles = static_cast<int>(std::sqrt(world.rays("camera").rays.size()) / 4);
    RaySet set{name};
    for (int tile = 0; tile < tiles * tiles; ++tile) {
        for (int pixel = 0; pixel < 16; ++pixel) {
            const vw::Vec3i at{tile % tiles * 4 + pixel % 4, 0, tile / tiles * 4 + pixel / 4};
            set.rays.push_back({start + at.as<float>() / 2, direction});
        }
    }
    return set;
}

void measureTies(Report& report, const World& world) {
    report.section(world.scene.name + ": rays full of ties beside like rays", 0.5);
    const Random random{report.options.seed};
    compareTied(report, world, {"centre to centre", true, world.rays("sight").rays});
    compareTied(report, world, latticeRays("along axes", world.rays("short"), 1, random));
    compareTied(report, world, latticeRays("face diagonals", world.rays("short"), 2, random));
    compareTied(report, world, latticeRays("space diagonals", world.rays("short"), 3, random));
    compareTied(report, world, parallelRays("orthographic", world, {0, -1, 0}));
    compareTied(report, world, parallelRays("isometric", world, {-1, -1, -1}));

    const auto bounces = [&](float lift) {
        Random directions = random;
        return world.casting(diffuseRays(surfacePoints(world.volume, world.rays("camera"), lift), directions));
    };
    compareBothWays(report, "on a surface", "beside rays just off it", bounces(1.0F / 64), bounces(0));
}

void measureLinesAndRules(Report& report, const World& world) {
    report.section(world.scene.name + ": other lines and rules beside float rays", 0.5);
    constexpr vw::Vec3i farAway{1'000'000, 0, 1'000'000};
    Volume distant;
    distant.paste(world.volume, farAway);
    const float across = 2 * length(world.scene.bounds.extent().as<float>());
    const auto toSegment = [&](const vw::Ray3f& ray) {
        return vw::Segment3f{ray.origin, ray.origin + ray.direction * std::min(ray.tMax, across)};
    };
    // With all 53 bits in use, so that no path can treat them as floats.
    const auto toDouble = [](const vw::Ray3f& ray) {
        return vw::Ray3d{ray.origin.as<double>() * (1 + 1e-10), ray.direction.as<double>() * (1 + 1e-10), 0, ray.tMax};
    };
    const auto toLate = [](const vw::Ray3f& ray) { return vw::Ray3f{ray.origin, ray.direction, 1e-4F, ray.tMax}; };
    // Floats are 1/16 apart out there, so rounding could put an origin behind the face that it starts near.
    const auto toDistant = [&](vw::Ray3f ray) {
        ray.origin = (cellOf(ray.origin) + farAway).as<float>() + vw::Vec3f::from([&](int i) {
                         return std::clamp(ray.origin[i] - std::floor(ray.origin[i]), 0.07F, 0.93F);
                     });
        return ray;
    };
    for (const RaySet& set : world.typicalSets()) {
        const auto compare = [&](const char* name, const auto& other) {
            compareBothWays(report, name, set.name, world.casting(set), other);
        };
        compare("segments", Casting(world.volume, changed(set, toSegment), set.anyHit));
        compare("double rays", Casting(world.volume, changed(set, toDouble), set.anyHit));
        compare("tMin above zero", Casting(world.volume, changed(set, toLate), set.anyHit));
        compare("closed ends", world.casting(set, {.ends = vw::Ends::closed}));
        compare("diagonal", world.casting(set, {.ties = vw::Ties::diagonal}));
        compare("supercover", world.casting(set, {.ties = vw::Ties::supercover}));
        compare("a million cells out", Casting(distant, changed(set, toDistant), set.anyHit));
    }
}

void measureWideWorlds(Report& report, const World& world) {
    report.section(world.scene.name + ": a wide world beside the scene alone", 0.7);
    Random random{report.options.seed};
    Volume withStrays = world.volume;
    const vw::Box3i plain{{-3'000'000, 0, -3'000'000}, {3'000'000, 200, 3'000'000}};
    for (int i = 0; i < 8; ++i) withStrays.putCell(cellOf(random.pointIn(plain)), {});

    constexpr int islandCount = 4;
    const auto islandAt = [](int k) { return vw::Vec3i{k % 2, 0, k / 2} * 100'000; };
    Volume islands;
    for (int k = 0; k < islandCount; ++k) islands.paste(world.volume, islandAt(k));
    const auto toAnyIsland = [&](const vw::Ray3f& ray) {
        const vw::Vec3d offset = islandAt(random.whole(0, islandCount)).as<double>();
        return vw::Ray3d{ray.origin.as<double>() + offset, ray.direction.as<double>(), 0, ray.tMax};
    };
    const auto fromAfar = [](const vw::Ray3f& ray) {
        const vw::Vec3d direction = normalize(ray.direction.as<double>());
        return vw::Ray3d{ray.origin.as<double>() - direction * 1e5, direction, 1e5,
                         1e5 + ray.tMax * length(ray.direction)};
    };
    for (const RaySet& set : world.typicalSets()) {
        const auto compare = [&](const char* name, const auto& other) {
            compareBothWays(report, name, set.name, world.casting(set), other);
        };
        compare("stray cells", Casting(withStrays, set.rays, set.anyHit));
        compare("from afar", Casting(world.volume, changed(set, fromAfar), set.anyHit));
        compare("shuffled islands", Casting(islands, changed(set, toAnyIsland), set.anyHit));
    }
}

void measureQuestions(Report& report, const World& world) {
    report.section(world.scene.name + ": any hit beside the closest hit", 1);
    for (const char* name : {"shadow", "sight"}) {
        const RaySet& set = world.rays(name);
        compareBothWays(report, "any hit", name, {world.volume, set.rays, false}, world.casting(set));
    }

    report.section(world.scene.name + ": a filter that accepts everything beside none", 1 / 1.25);
    // No scene glows, but the compiler cannot know that.
    const auto isDark = [](const vw::Vec3i&, const vw::Voxel& voxel) { return voxel.illumination == 0; };
    for (const RaySet& set : world.sets) {
        Casting plain = world.casting(set);
        Casting filtered = world.casting(set);
        report.compare(set.name, plain.singly("single"), {filtered.singly("filter", isDark)});
        report.compare(set.name, plain.inOneBatch("batch"), {filtered.inOneBatch("filter", isDark)});
        report.addWrong(set.name, std::size_t{plain.hits != filtered.hits || plain.blocked != filtered.blocked});
    }
}

void measureAllHits(Report& report, const World& world) {
    report.section(world.scene.name + ": the length of a ray inside solid cells", 1);
    const vw::Box3i bounds = world.volume.bounds();
    const auto byWalk = [&](const vw::Ray3f& ray, auto add) {
        auto cursor = world.volume.cursor();
        for (const auto& visit : vw::walk(ray, bounds)) {
            if (const auto voxel = cursor.getCell(visit.cell)) add(visit, *voxel);
        }
    };
    const auto byHits = [&](const vw::Ray3f& ray, auto add) { vw::forEachHit(world.volume, ray, {}, add); };
    const auto byRuns = [&](const vw::Ray3f& ray, auto add) { vw::forEachRun(world.volume, ray, {}, add); };
    for (const RaySet& set : world.typicalSets()) {
        const auto contender = [&](const char* name, auto method, double& total) {
            constexpr std::size_t stride = 16;
            const auto run = [&set, &total, method] {
                total = 0;
                for (std::size_t i = 0; i < set.rays.size(); i += stride) {
                    method(set.rays[i],
                           [&](const auto& part, vw::Voxel) { total += double{part.tExit} - part.tEnter; });
                }
            };
            return Contender{name, run, (set.rays.size() + stride - 1) / stride};
        };
        double walked = 0;
        double inHits = 0;
        double inRuns = 0;
        report.compare(set.name, contender("walk + Cursor", byWalk, walked),
                       {contender("forEachHit", byHits, inHits), contender("forEachRun", byRuns, inRuns)});
        report.addWrong(set.name, std::size_t{inHits != walked || std::abs(inRuns - walked) > 1e-9 * walked});
    }
}

void measureThreads(Report& report, const World& world) {
    report.section(world.scene.name + ": two threads on one volume", 1.8);
    for (const RaySet& set : world.typicalSets()) {
        const auto onThreads = [&](const char* name, std::size_t count) {
            constexpr std::size_t passes = 32;  // enough to hide the start of a thread
            auto run = [castings = std::vector(count, world.casting(set))]() mutable {
                std::vector<std::jthread> threads;
                threads.reserve(castings.size());
                for (Casting<>& casting : castings) {
                    threads.emplace_back([&casting] {
                        for (std::size_t pass = 0; pass < passes; ++pass) casting.castInBatches(casting.size());
                    });
                }
            };
            return Contender{.name = name, .run = run, .items = set.rays.size() * count * passes, .usesThreads = true};
        };
        report.compare(set.name, onThreads("one thread", 1), {onThreads("two threads", 2)});
    }
}

void measureGrowth(Report& report, const World& world) {
    const World tenth = makeWorld(world.scene.name, report.options, report.options.scale / std::sqrt(10));
    const auto describe = [](const Volume& volume) {
        return std::to_string(volume.cellCount()) + " cells at depth " + std::to_string(volume.depth());
    };
    report.section(world.scene.name + ": " + describe(world.volume) + " beside " + describe(tenth.volume));
    for (const RaySet& set : world.typicalSets()) {
        compareBothWays(report, "larger scene", set.name, tenth.casting(tenth.rays(set.name)), world.casting(set));
    }
}

void measure(Report& report) {
    for (const std::string& name : report.options.scenes) {
        const World world = makeWorld(name, report.options, report.options.scale);
        for (const auto part : {measureBatchSizes, measureTies, measureLinesAndRules, measureWideWorlds,
                                measureQuestions, measureAllHits, measureThreads, measureGrowth}) {
            part(report, world);
        }
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(
        argc, argv,
        {"The time a ray with small batches, ties, other lines, filters, threads and more cells.", {"terrain"}},
        bench::measure);
}
