// Edits, reads and memory beside OpenVDB, which also checks them.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <print>
#include <string>
#include <utility>
#include <vector>

#include "common/casting.hpp"
#include "common/rays.hpp"
#include "common/report.hpp"
#include "common/scenes.hpp"
#include "common/vdb.hpp"

namespace bench {
namespace {

using Cells = std::vector<vw::Vec3i>;

template <class Reader>
std::uint32_t sumVoxels(Reader&& reader, const Cells& cells) {
    std::uint32_t sum = 0;
    for (const vw::Vec3i& cell : cells) sum += std::bit_cast<std::uint32_t>(reader.getCell(cell).value_or(vw::Voxel{}));
    return sum;
}

/// The same contents in both libraries.
struct Twins {
    Volume ours;
    VdbVolume theirs;

    /// Races an edit of `items` parts, each time on a copy of these, and returns what it leaves.
    template <class OurEdit, class TheirEdit>
    Twins edited(Report& report, const std::string& row, std::size_t items, OurEdit ourEdit,
                 TheirEdit theirEdit) const {
        Twins after;
        const auto copyOurs = [&] {
            after.ours = ours;
            // A copy has little spare room, unlike a volume in use.
            after.ours.reserve(ours.poolCells() * 3 / 2, ours.voxelBytes() * 3 / 2);
        };
        report.compare(row, {"OpenVDB", [&] { theirEdit(after.theirs); }, items, [&] { after.theirs = theirs; }},
                       {{"voxwalk", [&] { ourEdit(after.ours); }, items, copyOurs}});
        report.addWrong(row, std::size_t{!after.agree(report.options.seed)});
        return after;
    }

    [[nodiscard]] bool agree(std::uint64_t seed) const {
        Random random{seed};
        Cells probes(100'000);
        std::ranges::generate(probes, [&, bounds = ours.bounds()] { return random.cellIn(bounds); });
        return ours.cellCount() == theirs.cellCount() && sumVoxels(ours, probes) == theirs.sumCached(probes);
    }

    void compareMemory(Report& report, const std::string& row) const {
        const auto ourBytes = static_cast<double>(ours.memoryBytes());
        const auto theirBytes = static_cast<double>(theirs.memoryBytes());
        std::println("  {:<42} {:>16} {:5.1f} MB | voxwalk {:5.1f} MB {:5.2f}x", (row + " memory"), "OpenVDB",
                     theirBytes * 1e-6, ourBytes * 1e-6, theirBytes / ourBytes);
        report.record("memory: OpenVDB's bytes / voxwalk's", row, theirBytes / ourBytes);
    }
};

Twins buildScene(Report& report, const Scene& scene) {
    Twins built = Twins{}.edited(
        report, scene.name + " build", 1, [&](Volume& volume) { volume = buildVolume(scene); },
        [&](VdbVolume& volume) { volume.build(scene.boxes); });
    built.compareMemory(report, scene.name);
    return built;
}

/// Every cell gets a voxel of its own, so that nothing merges.
void measureCells(Report& report, const std::string& name, const Cells& cells) {
    const std::size_t count = cells.size();
    const auto put = [&](Volume& volume) {
        for (std::size_t i = 0; i < count; ++i) volume.putCell(cells[i], colour(i));
    };
    const auto erase = [&](Volume& volume) {
        for (const vw::Vec3i& cell : cells) volume.eraseCell(cell);
    };
    const Twins full = Twins{}.edited(report, name + " put", count, put, [&](VdbVolume& vdb) { vdb.putCells(cells); });
    full.compareMemory(report, name);
    full.edited(report, name + " erase", count, erase, [&](VdbVolume& vdb) { vdb.eraseCells(cells); });

    const Contender getCell{"getCell", [&] { keep(sumVoxels(full.ours, cells)); }, count};
    report.compare(name + " read", {"accessor", [&] { keep(full.theirs.sumCached(cells)); }, count},
                   {{"Cursor", [&] { keep(sumVoxels(full.ours.cursor(), cells)); }, count}, getCell});
    report.compare(name + " read", {"Tree::getValue", [&] { keep(full.theirs.sumUncached(cells)); }, count}, {getCell});
    report.addWrong(name + " read", std::size_t{sumVoxels(full.ours.cursor(), cells) != full.theirs.sumCached(cells)});
}

void measureCellEdits(Report& report) {
    report.section("One cell at a time");
    constexpr vw::Box3i room{vw::Vec3i::all(-256), vw::Vec3i::all(256)};
    Random random{report.options.seed};
    Cells rows;
    Cells wander;
    Cells scattered;
    vw::Vec3i at;
    for (int i = 0; i < report.options.scaledCount(4'000'000); ++i) {
        rows.push_back(vw::Vec3i{i / (160 * 160), i / 160 % 160, i % 160} - vw::Vec3i::all(80));
        const int axis = random.whole(0, 3);
        at[axis] = std::clamp(at[axis] + 2 * random.whole(0, 2) - 1, room.min[axis], room.max[axis] - 1);
        wander.push_back(at);
        if (i % 2 == 0) scattered.push_back(random.cellIn(room));
    }
    measureCells(report, "rows", rows);
    measureCells(report, "wander", wander);
    measureCells(report, "scattered", scattered);
}

void measureAgainstBudget(Report& report, const Contender& job, double budgetSeconds) {
    const double seconds = race("budget", {job}, report.options)[0];
    std::println("  {:<42} {}", job.name, formatSeconds(seconds));
    report.record(formatSeconds(budgetSeconds) + " / " + job.name, job.name, budgetSeconds / seconds);
}

void measureLargeBox(Report& report) {
    const int edge = scenes::scaled(1000, report.options.scale);
    report.section("A box " + std::to_string(edge) + " wide at an odd offset", 2);
    const vw::Vec3i corner{-333, 7, -501};
    const vw::Box3i box{corner, corner + vw::Vec3i::all(edge)};
    const auto fill = [&](auto& volume) { volume.fillBox(box, colour(1)); };
    const auto erase = [&](auto& volume) { volume.eraseBox(box); };
    Twins{}.edited(report, "fill", 1, fill, fill).edited(report, "erase", 1, erase, erase);
}

/// The top cells of columns chosen at random.
Cells groundCells(const Volume& terrain, Random& random, int count) {
    const vw::Box3i bounds = terrain.bounds();
    Cells ground(static_cast<std::size_t>(count));
    for (vw::Vec3i& cell : ground) {
        const vw::Vec3i column = random.cellIn(bounds);
        cell = vw::traceCell(terrain, vw::Ray3f{centreOf({column.x, bounds.max.y, column.z}), {0, -1, 0}}).cell;
    }
    return ground;
}

void measureFrameEdits(Report& report, const Twins& terrain) {
    report.section("Edits within a frame", 1);
    Random random{report.options.seed};
    std::vector<vw::Sphere> craters;
    for (const vw::Vec3i& cell : groundCells(terrain.ours, random, report.options.scaledCount(300))) {
        craters.push_back({centreOf(cell).as<double>(), 16});
    }
    const auto dig = [&](Volume& volume) {
        for (const vw::Sphere& crater : craters) volume.erase(crater);
    };
    terrain.edited(report, "radius-16 crater", craters.size(), dig, [&](VdbVolume& vdb) { vdb.erase(craters); });

    Volume volume;
    const auto restore = [&] { volume = terrain.ours; };
    measureAgainstBudget(report, {"radius-16 crater", [&] { dig(volume); }, craters.size(), restore}, 0.01 / 60);
    const auto fillCube = [] {
        Volume cube;
        cube.fillBox({{}, vw::Vec3i::all(1 << 20)}, colour(1));
        keep(cube.depth());
    };
    measureAgainstBudget(report, {"aligned 2^20 cube", fillCube}, 10e-6);
}

void measureWear(Report& report, Volume worn) {
    const int edits = report.options.scaledCount(1'000'000);
    report.section("Time a ray after " + std::to_string(edits) + " random edits", 1 / 1.15);
    Random random{report.options.seed};
    for (const vw::Vec3i& ground : groundCells(worn, random, edits)) {
        const vw::Vec3i corner = ground + random.cellIn({vw::Vec3i::all(-4), vw::Vec3i::all(4)});
        const vw::Box3i box{corner, corner + vw::Vec3i::all(random.whole(1, 4))};
        if (random.whole(0, 2) == 0) {
            worn.eraseBox(box);
        } else {
            worn.fillBox(box, colour(random.next() % 4));
        }
    }
    Volume fresh;
    fresh.paste(worn);
    for (const RaySet& set : makeRays(fresh, report.options.seed, report.options.scale / 2)) {
        Casting inFresh(fresh, set.rays, set.anyHit);
        Casting inWorn(worn, set.rays, set.anyHit);
        report.compare(set.name, inFresh.singly("fresh"), {inWorn.singly("edited")});
        report.compare(set.name, inFresh.inOneBatch("fresh batch"), {inWorn.inOneBatch("edited batch")});
        report.addWrong(set.name, std::size_t{inFresh.hits != inWorn.hits || inFresh.blocked != inWorn.blocked});
    }
}

void measure(Report& report) {
    const Options& options = report.options;
    report.section("Building the scenes from boxes, with OpenVDB's prune");
    for (const std::string& name : options.scenes) buildScene(report, makeScene(name, options.seed, options.scale));
    measureCellEdits(report);
    measureLargeBox(report);

    const Scene scene = makeScene("terrain", options.seed, options.scale);
    Twins terrain{buildVolume(scene), {}};
    terrain.theirs.build(scene.boxes);
    measureFrameEdits(report, terrain);
    measureWear(report, std::move(terrain.ours));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(
        argc, argv, {"Edits, reads and memory beside OpenVDB.", {bench::sceneNames.begin(), bench::sceneNames.end()}},
        bench::measure);
}
