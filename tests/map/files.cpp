// OctoMap's files, in both directions, against liboctomap.
#include <doctest/doctest.h>
#include <octomap/ColorOcTree.h>
#include <octomap/octomap.h>

#include <cmath>
#include <memory>
#include <sstream>
#include <string>

#include "cells.hpp"
#include "io/helpers.hpp"

namespace {

template <class Tree>
Cells leavesOf(Tree tree) {
    tree.expand();
    Cells cells;
    for (auto leaf = tree.begin_leafs(); leaf != tree.end_leafs(); ++leaf)
        cells[vw::Vec3i{leaf.getKey()[0], leaf.getKey()[1], leaf.getKey()[2]} - vw::Vec3i::all(32768)] =
            leaf->getLogOdds();
    return cells;
}

/// The same cells in the same states, with log-odds that differ by no more than the map's rounding.
bool agree(const Cells& a, const Cells& b) {
    return a.size() == b.size() && std::ranges::all_of(a, [&](const auto& cell) {
               const auto other = b.find(cell.first);
               return other != b.end() && std::abs(other->second - cell.second) <= 0x1p-11F &&
                      (other->second < 0) == (cell.second < 0);
           });
}

template <class Tree>
Tree someTree() {
    testing::Random random(4);
    Tree tree(0.1);
    for (int scan = 0; scan < 7; ++scan) {
        octomap::Pointcloud cloud;
        for (const vw::Vec3d& point : pointsAround({}, {1, 1, 1}, 1500, random)) {
            const vw::Vec3f onSphere = (vw::normalize(point) * 1.5).as<float>();
            cloud.push_back(onSphere.x, onSphere.y, onSphere.z);
        }
        tree.insertPointCloud(cloud, {0.01F, 0.02F, 0.03F});
    }
    tree.setNodeValue(octomap::OcTreeKey(0, 65535, 7), -1e-6F);
    return tree;
}

std::string whyRefused(const std::string& file, const vw::LoadLimits& limits = {}) {
    const auto result = vw::tryLoadMap(std::as_bytes(std::span(file)), limits);
    return result ? "it was accepted" : result.error().message();
}

}  // namespace

TEST_CASE("OctoMap's files load with their free space") {
    auto tree = someTree<octomap::OcTree>();
    std::stringstream full;
    tree.write(full);
    const vw::OccupancyMap map = vw::loadMap(full);
    CHECK(map.grid() == vw::Grid3d({}, 0.1));
    CHECK(agree(cellsOf(map), leavesOf(tree)));

    std::stringstream coloured;
    someTree<octomap::ColorOcTree>().write(coloured);
    CHECK((cellsOf(vw::loadMap(coloured)) == cellsOf(map)));

    std::stringstream binary;
    tree.writeBinary(binary);  // which takes each cell to its limit
    const std::string bytes = binary.str();
    CHECK(agree(cellsOf(vw::loadMap(binary)), leavesOf(tree)));
    CHECK((vw::load(std::as_bytes(std::span(bytes))) == map.occupied()));
}

TEST_CASE("OctoMap reads what a map saves, and would save the same tree") {
    for (const vw::OccupancyMap& map : {someMap(), vw::OccupancyMap(vw::Grid3d({}, 0.25))}) {
        std::stringstream full;
        vw::saveOt(full, map);
        const std::string fullBytes = full.str();
        const std::unique_ptr<octomap::AbstractOcTree> read(octomap::AbstractOcTree::read(full));
        auto& tree = dynamic_cast<octomap::OcTree&>(*read);
        CHECK(tree.getResolution() == 0.25);
        CHECK((leavesOf(tree) == cellsOf(map)));
        CHECK((cellsOf(vw::loadMap(std::as_bytes(std::span(fullBytes)))) == cellsOf(map)));
        const auto bodyOf = [](const std::string& file) { return file.substr(file.find("\nsize ")); };
        std::stringstream again;
        tree.prune();
        tree.updateInnerOccupancy();
        tree.write(again);
        CHECK((bodyOf(again.str()) == bodyOf(fullBytes)));

        std::stringstream binary;
        std::stringstream theirs;
        vw::saveBt(binary, map);
        tree.writeBinary(theirs);
        CHECK((bodyOf(binary.str()) == bodyOf(theirs.str())));
        CHECK(octomap::OcTree(1).readBinary(binary));
    }
}

TEST_CASE("a map that the format cannot hold is refused, and the old file stays") {
    const ScratchFolder folder;
    const fs::path path = folder.path / "map.bt";
    vw::OccupancyMap map(vw::Grid3d({}, 1));
    map.insertScan({32760, 0, 0}, {{32767.5, 0, 0}});
    vw::saveBt(path, map);
    const std::string old = contentsOf(path);
    CHECK(vw::loadMap(path).stateOf({32767, 0, 0}) == vw::Occupancy::occupied);

    map.insertScan({32760, 0, 0}, {{32768, 0, 0}});
    CHECK_THROWS_WITH_AS(vw::saveBt(path, map), doctest::Contains("32767"), vw::FileError);
    CHECK_THROWS_WITH_AS(vw::saveOt(path, vw::OccupancyMap(vw::Grid3d({1, 0, 0}, 1))), doctest::Contains("origin"),
                         vw::FileError);
    CHECK(contentsOf(path) == old);
}

TEST_CASE("a damaged or huge file is refused with its cause") {
    std::stringstream saved;
    vw::saveOt(saved, someMap());
    const std::string file = saved.str();
    CHECK_MENTIONS(whyRefused(file.substr(0, file.size() - 3)), "cut off");
    CHECK_MENTIONS(whyRefused(file, {.cells = 10}), "LoadLimits::cells");
    CHECK_MENTIONS(whyRefused("VOX "), "not an OctoMap");

    const auto header = [](const std::string& id) {
        return "# Octomap OcTree file\nid " + id + "\nsize 1\nres 0.1\ndata\n";
    };
    CHECK_MENTIONS(whyRefused(header("CountingOcTree") + std::string(5, '\0')), "\"id\"");
    CHECK_MENTIONS(whyRefused(header("OcTree") + std::string(5, '\0')), "LoadLimits::memoryBytes");
    CHECK_MENTIONS(whyRefused(header("OcTree") + std::string(4, '\xff') + '\0'), "not a number");
    CHECK_MENTIONS(whyRefused(header("OcTree") + std::string(100, '\1')), "deeper");
}
