// The public functions on tiny and huge inputs, each beside the obvious alternative or itself at ten times the size.
#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/casting.hpp"
#include "common/rays.hpp"
#include "common/report.hpp"
#include "common/scenes.hpp"

namespace bench {
namespace {

constexpr vw::Voxel stone = colour(0x808080);
constexpr vw::Voxel air{};

vw::Box3i cube(int edge) {
    constexpr vw::Vec3i oddCorner{-7, 3, -5};
    return {oddCorner, oddCorner + vw::Vec3i::all(edge)};
}

template <class Visit>
void forEachIn(const vw::Box3i& box, Visit visit) {
    for (int z = box.min.z; z < box.max.z; ++z) {
        for (int y = box.min.y; y < box.max.y; ++y) {
            for (int x = box.min.x; x < box.max.x; ++x) visit(vw::Vec3i{x, y, z});
        }
    }
}

Volume solid(const vw::Box3i& box) {
    Volume volume;
    volume.fillBox(box, stone);
    return volume;
}

Volume twoCells(int distance) {
    Volume volume;
    volume.putCell(vw::Vec3i::all(-distance / 2), stone);
    volume.putCell(vw::Vec3i::all(distance / 2), stone);
    return volume;
}

std::optional<vw::Voxel> checker(const vw::Vec3i& cell) {
    return (cell.x + cell.y + cell.z) % 2 == 0 ? std::optional(stone) : std::nullopt;
}

Volume checkerboard(int edge) {
    Volume volume;
    volume.generate(cube(edge), checker);
    return volume;
}

/// A volume and its rays, with the volume's size in the unit that its costs should follow.
struct Subject {
    Volume volume;
    std::size_t size;
    std::vector<vw::Ray3f> rays;
};

/// From around the volume, toward the corner cells of its bounds and the points between.
Subject withRays(Volume volume, std::size_t size, const Options& options) {
    const vw::Box3i bounds = volume.bounds();
    const float distance = length(bounds.extent().as<float>());
    Random random{options.seed};
    std::vector<vw::Ray3f> rays(static_cast<std::size_t>(options.scaledCount(20'000)));
    for (vw::Ray3f& ray : rays) {
        const vw::Vec3f targets[] = {centreOf(bounds.min), bounds.max.as<float>(), random.pointIn(bounds)};
        ray.direction = random.direction();
        ray.origin = targets[random.whole(0, 3)] - ray.direction * distance;
    }
    return {std::move(volume), size, rays};
}

/// The calls that take a whole volume, in time for each unit of its size, and the queries, in time a ray.
std::vector<Contender> callsOn(const Subject& subject, Volume& scratch, Casting<>& casting) {
    const Volume& volume = subject.volume;
    const auto countRegions = [&] {
        std::size_t regions = 0;
        volume.forEachRegion([&](const vw::Box3i& region, vw::Voxel) { regions += std::size_t{region.min.x != 0}; });
        keep(regions);
    };
    const auto pasteAtOffset = [&] {
        Volume target;
        target.paste(volume, {1, 2, 3});
        keep(target.depth());
    };
    scratch = volume;
    return {{"bounds", [&] { keep(volume.bounds().max.x); }, subject.size},
            {"cellCount", [&] { keep(volume.cellCount()); }, subject.size},
            {"==", [&] { keep(volume == scratch); }, subject.size},
            {"copy", [&] { keep(vw::detail::treeOf(Volume(volume)).pool.form); }, subject.size},
            {"shrinkToFit", [&] { scratch.shrinkToFit(); }, subject.size},
            {"forEachRegion", countRegions, subject.size},
            {"paste", pasteAtOffset, subject.size},
            casting.singly("traceCell"),
            casting.inOneBatch("traceCells")};
}

/// A ratio near 1 means that the cost follows the size.
void compareSizes(Report& report, const std::string& title, const Subject& lesser, const Subject& greater) {
    report.section(title);
    Volume scratch[2];
    Casting<> castings[] = {{lesser.volume, lesser.rays, false}, {greater.volume, greater.rays, false}};
    std::vector<Contender> onLesser = callsOn(lesser, scratch[0], castings[0]);
    std::vector<Contender> onGreater = callsOn(greater, scratch[1], castings[1]);
    for (std::size_t i = 0; i < onLesser.size(); ++i) {
        const std::string call = std::exchange(onLesser[i].name, "first");
        onGreater[i].name = "second";
        report.compare(call, onLesser[i], {onGreater[i]});
    }
}

void measureSizes(Report& report) {
    const Options& options = report.options;
    const Subject oneCell = withRays(solid(cube(1)), 1, options);
    compareSizes(report, "One cell at the origin, then one at the end of the index range", oneCell,
                 withRays(solid({vw::Vec3i::all(vw::indexLimit - 9), vw::Vec3i::all(vw::indexLimit - 8)}), 1, options));
    compareSizes(report, "Two cells 2^10 apart, then 2^30 apart", withRays(twoCells(1 << 10), 1, options),
                 withRays(twoCells(1 << 30), 1, options));

    const auto block = [&](double fraction) {
        const int edge = scenes::scaled(1000, options.scale * fraction);
        return withRays(solid(cube(edge)), 6 * static_cast<std::size_t>(edge * edge), options);
    };
    const auto board = [&](double fraction) {
        const int edge = scenes::scaled(256, options.scale * fraction);
        return withRays(checkerboard(edge), static_cast<std::size_t>(edge * edge) * static_cast<std::size_t>(edge),
                        options);
    };
    const double tenth = std::cbrt(0.1);
    const Subject billion = block(1);
    compareSizes(report,
                 "A block of a tenth the cells, then of " + std::to_string(billion.volume.cellCount()) +
                     ": time for each cell of its surface",
                 block(tenth), billion);
    compareSizes(report, "A checkerboard, then one of ten times the cells: time a cell", board(tenth), board(1));
}

/// `source` is the function that fills `box`.
template <class Source>
void compareWithLoops(Report& report, const std::string& row, const vw::Box3i& box, Source source) {
    Volume volume;
    volume.generate(box, source);
    std::vector<vw::Voxel> dense;
    forEachIn(box, [&](const vw::Vec3i& cell) { dense.push_back(source(cell).value_or(air)); });
    const std::size_t cells = dense.size();

    // Each must build the same volume.
    std::vector<Volume> built(6);
    auto unused = built.begin();
    const auto building = [&](const char* name, auto build) {
        return Contender{name, [build, target = unused++] { build(*target = Volume()); }, cells};
    };
    const auto putEach = [&](auto voxelAt) {
        return [&box, voxelAt](Volume& target) {
            forEachIn(box, [&, i = std::size_t{0}](const vw::Vec3i& cell) mutable {
                if (const vw::Voxel voxel = voxelAt(cell, i++); voxel != air) target.putCell(cell, voxel);
            });
        };
    };
    const auto putOccupied = [&](Volume& target) {
        volume.forEachCell([&](const vw::Vec3i& cell, vw::Voxel voxel) { target.putCell(cell, voxel); });
    };
    report.compare(row, building("putCell", putEach([&](auto cell, auto) { return source(cell).value_or(air); })),
                   {building("generate", [&](Volume& target) { target.generate(box, source); })});
    report.compare(row, building("putCell", putEach([&](auto, auto i) { return dense[i]; })),
                   {building("copyFrom", [&](Volume& target) { target.copyFrom(box, dense, air); })});
    report.compare(row, building("putCell", putOccupied),
                   {building("paste", [&](Volume& target) { target.paste(volume); })});
    report.addWrong(row, built.size() - static_cast<std::size_t>(std::ranges::count(built, volume)));

    std::vector<vw::Voxel> read(cells);
    std::vector<vw::Voxel> copied(cells);
    const auto readEach = [&] {
        forEachIn(box, [cursor = volume.cursor(), out = read.begin()](const vw::Vec3i& cell) mutable {
            *out++ = cursor.getCell(cell).value_or(air);
        });
    };
    report.compare(row, {"Cursor", readEach, cells}, {{"copyTo", [&] { volume.copyTo(box, copied, air); }, cells}});
    report.addWrong(row, std::size_t{read != dense || copied != dense});
}

void measureBulkCalls(Report& report) {
    report.section("Bulk calls beside a loop over the cells: time a cell", 1);
    const vw::Box3i box = cube(scenes::scaled(160, report.options.scale));
    const auto everywhere = [](const vw::Vec3i&) { return std::optional(stone); };
    compareWithLoops(report, "one cell", cube(1), everywhere);
    compareWithLoops(report, "block", box, everywhere);
    compareWithLoops(report, "checkerboard", box, [](const vw::Vec3i& cell) { return checker(cell); });
}

/// Rays that run the length of a wall, in the layer of cells beside it, and hit a post at its end.
void compareGrazing(Report& report, int wallLength) {
    Volume volume = solid({{0, -16, -3}, {wallLength, 16, 1}});
    volume.fillBox({{wallLength, -16, -3}, {wallLength + 1, 16, 3}}, stone);
    Random random{report.options.seed};
    std::vector<vw::Ray3f> rays(static_cast<std::size_t>(report.options.scaledCount(200)));
    for (vw::Ray3f& ray : rays) {
        ray.origin = random.pointIn({{0, -15, 1}, {1, 15, 2}});
        ray.direction = random.pointIn({{wallLength, -15, 1}, {wallLength + 1, 15, 2}}) - ray.origin;
    }
    std::vector<vw::Vec3i> walked(rays.size());
    const auto walkEach = [&] {
        auto cursor = volume.cursor();
        std::ranges::transform(rays, walked.begin(), [&](const vw::Ray3f& ray) {
            vw::Walker<vw::Ray3f> walker(ray);
            while (!cursor.getCell(walker.cell())) walker.advance();
            return walker.cell();
        });
    };
    Casting casting(volume, rays, false);
    const std::string row = std::to_string(wallLength) + " cells long";
    report.compare(row, {"walk + Cursor", walkEach, rays.size()},
                   {casting.singly("traceCell"), casting.inOneBatch("traceCells")});
    report.addWrong(row, std::size_t{!std::ranges::equal(walked, casting.hits, {}, {}, &Casting<>::Hit::cell)});
}

/// Rays from one corner of a floor, from just above it, that come down near its far edge.
void compareShallow(Report& report, double height) {
    std::vector<Volume> floors;
    std::vector<std::vector<vw::Ray3d>> rays;
    std::vector<Contender> contenders;
    std::size_t misses = 0;
    for (const int bits : {10, 18, 24, 26}) {
        const int width = 1 << bits;
        floors.push_back(solid({{0, -width / 64, 0}, {width, 0, width}}));
        Random random{report.options.seed};
        for (vw::Ray3d& ray : rays.emplace_back(static_cast<std::size_t>(report.options.scaledCount(1000)))) {
            ray = {{0.5, height, 0.5}, {random.real(0.9, 0.99) * width, -height, random.real(0, 0.99) * width}};
        }
        const auto castAll = [&, k = floors.size() - 1] {
            for (const vw::Ray3d& ray : rays[k]) misses += std::size_t{!vw::traceCell(floors[k], ray)};
        };
        contenders.push_back({"2^" + std::to_string(bits), castAll, rays.back().size()});
    }
    const std::string row = std::format("from a height of {}", height);
    report.compare(row, contenders[0], {contenders.begin() + 1, contenders.end()});
    report.addWrong(row, misses);
}

void compareBlockWalk(Report& report, int lineLength, int blockEdge) {
    Random random{report.options.seed};
    std::vector<vw::Ray3f> rays(static_cast<std::size_t>(report.options.scaledCount(500'000 / lineLength)));
    for (vw::Ray3f& ray : rays)
        ray = {random.pointIn(cube(100)), random.direction(), 0, static_cast<float>(lineLength)};
    std::size_t byCells = 0;
    std::size_t byBlocks = 0;
    const auto walkCells = [&] {
        byCells = 0;
        for (const vw::Ray3f& ray : rays) {
            std::optional<vw::Vec3i> last;
            for (const auto& visit : vw::walk(ray)) {
                const auto corner = vw::Vec3i::from([&](int i) { return visit.cell[i] & -blockEdge; });
                byCells += std::size_t{std::exchange(last, corner) != corner};
            }
        }
    };
    const auto walkBlocks = [&] {
        byBlocks = 0;
        for (const vw::Ray3f& ray : rays) {
            for (const auto& visit : vw::walkBlocks(ray, vw::Vec3i::all(blockEdge))) {
                keep(visit.block);
                ++byBlocks;
            }
        }
    };
    const std::string row = "length " + std::to_string(lineLength) + ", blocks of " + std::to_string(blockEdge);
    report.compare(row, {"walk", walkCells, rays.size()}, {{"walkBlocks", walkBlocks, rays.size()}});
    report.addWrong(row, std::size_t{byCells != byBlocks});
}

void measure(Report& report) {
    measureSizes(report);
    measureBulkCalls(report);
    report.section("Rays that graze a wall: time a ray", 1);
    for (const int wallLength : {1'000, 10'000, 100'000}) compareGrazing(report, wallLength);
    report.section("Shallow rays over floors of each width: time a ray", 0.2);
    for (const double height : {1.7, 0.01}) compareShallow(report, height);
    report.section("The blocks on a line: time a line", 1);
    for (const int blockEdge : {16, 256}) {
        for (const int lineLength : {10, 1'000, 10'000}) compareBlockWalk(report, lineLength, blockEdge);
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv, {"The public functions on tiny and huge inputs."}, bench::measure);
}
