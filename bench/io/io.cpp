// Loading and saving beside OctoMap and OpenVDB, through files that the system has cached.
#include <octomap/OcTree.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <functional>
#include <iostream>
#include <print>
#include <random>
#include <string>
#include <tuple>
#include <voxwalk/io.hpp>

#include "common/openvdb.hpp"
#include "common/report.hpp"
#include "common/scenes.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

/// A path in the folder for temporary files, which is free again afterwards.
struct ScratchFile {
    std::string path;

    explicit ScratchFile(const std::string& extension)
        : path((fs::temp_directory_path() / ("voxwalk-bench-" + std::to_string(std::random_device()()) + extension))
                   .string()) {}
    ~ScratchFile() { std::remove(path.c_str()); }

    [[nodiscard]] double bytes() const { return static_cast<double>(fs::file_size(path)); }
};

/// By the wall clock, which sees OpenVDB's threads and any wait for the disk.
Contender timed(std::string name, std::function<void()> run) {
    return {.name = std::move(name), .run = std::move(run), .usesThreads = true};
}

Contender loading(std::string name, const ScratchFile& file) {
    return timed(std::move(name), [&] { keep(vw::load(file.path).depth()); });
}

void writeWithOctoMap(const ScratchFile& file, const Volume& volume) {
    octomap::OcTree tree(1);
    volume.forEachCell([&](const vw::Vec3i& cell, vw::Voxel) {
        const vw::Vec3f centre = cell.as<float>() + vw::Vec3f::all(0.5F);
        tree.updateNode(octomap::point3d(centre.x, centre.y, centre.z), /*occupied=*/true, /*lazy_eval=*/true);
    });
    tree.updateInnerOccupancy();
    tree.writeBinary(file.path);
}

void measureBt(Report& report) {
    report.section("Loading a .bt file that OctoMap wrote", 2);
    for (const char* name : {"town", "shells", "scatter"}) {
        const Volume volume = buildVolume(makeScene(name, report.options.seed, report.options.scale / 2));
        const ScratchFile file(".bt");
        writeWithOctoMap(file, volume);
        const auto loadWithOctoMap = [&] {
            octomap::OcTree tree(1);
            std::cerr.setstate(std::ios::failbit);  // it announces each file
            keep(tree.readBinary(file.path));
            std::cerr.clear();
        };
        report.compare(name, timed("OctoMap", loadWithOctoMap), {loading("voxwalk", file)});

        Volume uncoloured = volume;
        uncoloured.paintBox(volume.bounds(), vw::uncolouredVoxel);
        report.addWrong(name, std::size_t{vw::load(file.path) != uncoloured});
    }
}

/// Pruned, as that gives OpenVDB its smallest file.
openvdb::Int32Grid::Ptr toVdb(const Volume& volume) {
    auto grid = openvdb::Int32Grid::create();
    auto accessor = grid->getAccessor();
    volume.forEachRegion([&](const vw::Box3i& cube, vw::Voxel voxel) {
        const auto cells =
            openvdb::CoordBBox::createCube({cube.min.x, cube.min.y, cube.min.z}, cube.max.x - cube.min.x);
        if (cells.volume() == 1) return accessor.setValue(cells.min(), std::bit_cast<std::int32_t>(voxel));
        grid->fill(cells, std::bit_cast<std::int32_t>(voxel));
    });
    openvdb::tools::prune(grid->tree());
    return grid;
}

openvdb::GridBase::Ptr readWithVdb(const ScratchFile& file) {
    openvdb::io::File reader(file.path);
    reader.open(/*delayLoad=*/false);
    return reader.getGrids()->front();
}

void measureNative(Report& report) {
    const Volume terrain = buildVolume(makeScene("terrain", report.options.seed, report.options.scale));
    openvdb::initialize();
    const openvdb::GridCPtrVec grids{toVdb(terrain)};
    const ScratchFile ours(".vxw");
    const ScratchFile theirs(".vdb");

    report.section("Saving the terrain", 2);
    report.compare("terrain", timed("OpenVDB", [&] { openvdb::io::File(theirs.path).write(grids); }),
                   {timed("voxwalk", [&] { vw::save(ours.path, terrain); })});
    report.section("Loading the terrain", 2);
    report.compare("terrain", timed("OpenVDB", [&] { keep(readWithVdb(theirs).get()); }), {loading("voxwalk", ours)});
    report.addWrong("terrain", std::size_t{vw::load(ours.path) != terrain});
    report.addWrong("OpenVDB's terrain", std::size_t{readWithVdb(theirs)->activeVoxelCount() != terrain.cellCount()});

    report.section("The terrain's file", 1);
    std::println("  OpenVDB {:.0f} bytes | voxwalk {:.0f} bytes", theirs.bytes(), ours.bytes());
    report.record("OpenVDB's bytes / voxwalk's", "terrain", theirs.bytes() / ours.bytes());
}

void measureGrowth(Report& report) {
    report.section("Bytes loaded a second, from a file ten times the size; 1 is in proportion", 0.5);
    const auto shells = [&](double scale) {
        return buildVolume(makeScene("shells", report.options.seed, report.options.scale * scale));
    };
    const Volume smaller = shells(0.4);
    const Volume larger = shells(0.4 * std::sqrt(10));
    const auto measureFormat = [&](const std::string& extension, auto write) {
        const auto loadingBytes = [&](const char* name, const ScratchFile& file, const Volume& volume) {
            write(file, volume);
            Contender contender = loading(name, file);
            contender.items = fs::file_size(file.path);
            return contender;
        };
        const ScratchFile once(extension);
        const ScratchFile tenfold(extension);
        const Contender baseline = loadingBytes("smaller", once, smaller);
        const Contender grown = loadingBytes("larger", tenfold, larger);
        report.compare(
            extension + ", " + std::to_string(baseline.items) + " and " + std::to_string(grown.items) + " bytes",
            baseline, {grown});
    };
    measureFormat(".vxw", [](const ScratchFile& file, const Volume& volume) { vw::save(file.path, volume); });
    measureFormat(".vox",
                  [](const ScratchFile& file, const Volume& volume) { std::ignore = vw::saveVox(file.path, volume); });
    measureFormat(".bt", writeWithOctoMap);
}

void measure(Report& report) {
    measureBt(report);
    measureNative(report);
    measureGrowth(report);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv, {"Loading and saving beside OctoMap and OpenVDB."}, bench::measure);
}
