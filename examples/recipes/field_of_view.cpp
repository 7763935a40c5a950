// A symmetric field of view on a 2D tile map.
#include <array>
#include <cstddef>
#include <cstdio>
#include <string_view>
#include <unordered_set>
#include <voxwalk/walk.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

// clang-format off
constexpr std::array<std::string_view, 9> tiles{
    "#####################",
    "#..........#........#",
    "#...#......#........#",
    "#..........#....#...#",
    "#...................#",
    "#..........#...#....#",
    "#.....##...#........#",
    "#..........#........#",
    "#####################",
};
// clang-format on
constexpr vw::Box2i map{{0, 0}, {static_cast<int>(tiles[0].size()), static_cast<int>(tiles.size())}};

char tileAt(const vw::Vec2i& cell) { return tiles[static_cast<std::size_t>(cell.y)][static_cast<std::size_t>(cell.x)]; }

bool isWall(const vw::Vec2i& cell) { return tileAt(cell) == '#'; }

/// Whether the line between two tiles' centres reaches `target` with no wall before it.
bool canSee(const vw::Vec2i& viewer, const vw::Vec2i& target) {
    const vw::Grid2f grid;
    // Ties::diagonal lets sight graze a wall's corner. The default rule would also seal diagonal walls.
    const vw::Segment2f line{grid.centreOf(viewer), grid.centreOf(target)};
    for (const auto& visit : vw::walk(line, map, {.ties = vw::Ties::diagonal})) {
        if (isWall(visit.cell)) return visit.cell == target;
    }
    return true;
}

std::unordered_set<vw::Vec2i> fieldOfView(const vw::Vec2i& viewer, int radius) {
    std::unordered_set<vw::Vec2i> seen;
    for (int y = -radius; y <= radius; ++y) {
        for (int x = -radius; x <= radius; ++x) {
            const vw::Vec2i target = viewer + vw::Vec2i{x, y};
            if (x * x + y * y <= radius * radius && map.contains(target) && canSee(viewer, target)) seen.insert(target);
        }
    }
    return seen;
}

}  // namespace

int main() {
    constexpr vw::Vec2i viewer{7, 4};
    constexpr int radius = 11;
    const auto seen = fieldOfView(viewer, radius);

    bool isSymmetric = true;
    for (vw::Vec2i cell; cell.y < map.max.y; ++cell.y) {
        for (cell.x = 0; cell.x < map.max.x; ++cell.x) {
            std::putchar(cell == viewer ? '@' : seen.contains(cell) ? tileAt(cell) : ' ');
            if (!isWall(cell)) isSymmetric &= seen.contains(cell) == fieldOfView(cell, radius).contains(viewer);
        }
        std::putchar('\n');
    }
    expect(seen.contains({18, 4}) && !seen.contains({19, 4}), "sight goes through the door, as far as the radius");
    expect(seen.contains({7, 6}) && !seen.contains({7, 7}), "a wall is seen, and the floor behind it is not");
    expect(isSymmetric, "a monster sees the viewer exactly when the viewer sees it");
}
