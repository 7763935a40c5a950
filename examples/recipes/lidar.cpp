// A lidar drives through a room, and maps it in 5 cm cells. It draws the map to lidar.png.
#include <stb_image_write.h>

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <exception>
#include <sstream>
#include <vector>
#include <voxwalk/map.hpp>
#include <voxwalk/render.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

/// One turn of a simulated lidar, in its own frame. The room is 8 x 6 m with z up, and has a pillar, a crate and a
/// door.
std::vector<Eigen::Vector3d> scanRoom(const vw::Vec3d& sensor) {
    vw::OctreeVolume<int> room;
    room.fillBox({{-41, -31, -1}, {41, 31, 15}}, 1);
    room.eraseBox({{-40, -30, 0}, {40, 30, 15}});
    room.eraseBox({{-5, 30, 0}, {5, 31, 15}});
    room.fillBox({{10, 8, 0}, {15, 13, 15}}, 1);
    room.fillBox({{-25, 5, 0}, {-15, 15, 6}}, 1);

    std::vector<Eigen::Vector3d> points;
    for (int k = 0; k < 720 * 128; ++k) {
        const double turn = k % 720 * 0.008727;
        const double tilt = 0.3 - 0.012 * std::floor(k / 720.0);
        const vw::Vec3d along{std::cos(turn) * std::cos(tilt), std::sin(turn) * std::cos(tilt), std::sin(tilt)};
        const auto hit = vw::traceCell(room, vw::Grid3d({0.02, 0.02, 0.02}, 0.1), vw::Ray3d{sensor, along});
        points.push_back(along * (hit ? hit.t : 100));  // a point beyond the range only clears
    }
    return points;
}

bool draw(const vw::OccupancyMap& map, const char* path) {
    vw::RenderSettings settings{.ambient = {0.3F, 0.3F, 0.35F}, .background = {1, 1, 1}};
    settings.camera = vw::Camera::lookAt({-4, -8, 10}, {0, -0.3, 0}, {0, 0, 1});
    settings.lights = {vw::LightSource::directional({-1, -2, 4})};
    std::vector<std::uint8_t> pixels(std::size_t{640} * 480 * 4);
    vw::render(map.occupied(), map.grid(), settings, {pixels.data(), 640, 480});
    return stbi_write_png(path, 640, 480, 4, pixels.data(), 0) != 0;
}

}  // namespace

int main() try {
    vw::OccupancyMap map(vw::Grid3d({0, 0, 0}, 0.05));
    for (const double x : {-3.0, -1.0, 1.0, 3.0}) {
        const vw::Vec3d sensor{x, -1, 1};
        map.insertScan({0, 0, 0}, scanRoom(sensor), {.maxRange = 10, .pose = vw::Placement3d({}, 1, sensor)});
    }

    // A careful cast stops at whatever is not known to be free.
    const auto cast = [&](const vw::Vec3d& direction) {
        return vw::traceCell(map.notFree(), map.grid(), vw::Ray3d{{0.01, -1, 0.9}, direction});
    };
    const auto wall = cast({1, 0, 0});
    expect(wall.point.x == 4 && map.stateOf(wall.local.cell) == vw::Occupancy::occupied, "the wall is 4 m ahead");
    expect(map.stateOf(cast({0, 0, 1}).local.cell) == vw::Occupancy::unknown, "what is overhead is unknown");
    expect(vw::nearestCell(map.occupied(), map.grid(), {0, -1, 0.9}, 5).distance > 0.8, "the robot has room");

    std::stringstream file;  // or a path, for rviz or MoveIt
    vw::saveBt(file, map);
    expect(vw::loadMap(file).occupied() == map.occupied(), "a .bt file holds the map");
    expect(draw(map, "lidar.png"), "lidar.png shows it");
} catch (const std::exception& error) {
    expect(false, error.what());
}
