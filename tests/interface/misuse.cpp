// Makes the mistake that is named, on which a debug build must assert. "none" does only what is allowed.
#include <csignal>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <utility>
#include <voxwalk/octree.hpp>

namespace vw = voxwalk;

int main(int argc, char** argv) {
    // ctest reads the output only of a program that exits by itself.
    std::signal(SIGABRT, [](int) { std::_Exit(EXIT_FAILURE); });
    const std::string_view misuse = argc == 2 ? argv[1] : "";

    std::optional<vw::OctreeVolume<int>> panes(std::in_place);
    for (int x = 0; x < 8; x += 2) panes->putCell({x, 0, 0}, 1);
    const vw::VolumeView<int> view = panes->view();
    const vw::Ray3f bullet{{-1, 0.5F, 0.5F}, {1, 0, 0}};
    const auto breakPane = [&](const auto&...) { panes->eraseCell({0, 0, 0}); };

    if (misuse == "view") {
        breakPane();
        return int{vw::occluded(view, bullet)};
    }
    if (misuse == "view-of-destroyed") {
        panes.reset();
        return int{view.empty()};
    }
    if (misuse == "cursor") {
        auto cursor = panes->cursor();
        panes->clear();
        return cursor.getCell({}).value_or(0);
    }
    if (misuse == "for-each-cell") panes->forEachCell(breakPane);
    if (misuse == "for-each-hit") vw::forEachHit(*panes, bullet, breakPane);
    if (misuse == "for-each-run") vw::forEachRun(*panes, bullet, breakPane);
    if (misuse == "filter")
        return int{vw::occluded(*panes, bullet, [&](vw::Vec3i, int) { return breakPane(), false; })};
    if (misuse == "generate") panes->generate({{}, {2, 2, 2}}, [&](vw::Vec3i) { return breakPane(), 1; });

    // A view outlives a move of its volume and edits to a copy, and a visitor may edit if it then stops.
    vw::OctreeVolume<int> moved = std::move(*panes);
    vw::OctreeVolume<int>(moved).eraseCell({0, 0, 0});
    vw::forEachHit(view, bullet, [&](const auto& visit, int) { return moved.eraseCell(visit.cell), false; });
    return misuse == "none" && moved.cellCount() == 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
