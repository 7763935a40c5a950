// Instantiates each part of the library once, since templates show their warnings and their clashes only then.
#include "tour.hpp"

#include <array>
#include <cstdint>
#include <iterator>
#include <span>
#include <sstream>
#include <stop_token>
#include <voxwalk/integrate.hpp>
#include <voxwalk/io.hpp>
#include <voxwalk/map.hpp>
#include <voxwalk/regions.hpp>
#include <voxwalk/scene.hpp>
#include <voxwalk/shader.hpp>
#include <voxwalk/voxwalk.hpp>

#if __has_include(<mdspan>)  // MinGW's GCC 15 has none
#include <mdspan>
#endif

#ifndef TOUR
#define TOUR tour
#endif

namespace vw = voxwalk;

namespace {

constexpr vw::Voxel red{255, 0, 0};
constexpr vw::Ray3f down{{0.5f, 9.5f, 0.5f}, {0, -1, 0}};

bool edits(vw::OctreeVolume<>& volume) {
    volume.clear();
    volume.fillBox({{-8, -2, -8}, {8, 0, 8}}, red);
    volume.putCell({0, 5, 0}, red);
    volume.eraseCell({0, 5, 0});
    volume.shrinkToFit();
    return volume.cellCount() == 512 && volume.getCell({7, -1, 7}) == red;
}

/// In the build without exceptions too.
bool undoesAndRefuses(vw::OctreeVolume<> volume) {
    const vw::Snapshot<> before = volume.snapshot();
    volume.replace({{0, -9, 0}, {9, 9, 9}}, volume.extract({{0, -1, 0}, {1, 0, 1}}));
    const bool hasChanged = volume != before;
    volume.restore(before);
    volume.setMemoryLimit(volume.memoryBytes());
    const vw::EditStatus status = volume.tryEdit([&] { volume.fillBox({{1, 1, 1}, {99, 99, 99}}, red); });
    return hasChanged && status == vw::EditStatus::outOfMemory && volume == before;
}

bool walks() {
    const vw::Grid3d grid{{0, 0, 0}, 0.5};
    std::array<vw::Vec3i, 4> cells;
    return vw::walkInto(std::span<vw::Vec3i>(cells), grid.toCells(vw::Segment3d{{0, 0, 0}, {5, 0, 0}})) == 10 &&
           std::ranges::distance(vw::walk(vw::Ray2f{{0.5f, 0.5f}, {1, 0}}, {{0, 0}, {3, 3}})) == 3;
}

bool queries(const vw::OctreeVolume<>& volume) {
    const auto hit = vw::traceCell(volume, down);
    std::array<vw::Ray3f, 100> rays;
    rays.fill(down);
    std::array<vw::Hit<float, vw::Voxel>, rays.size()> hits;
    vw::traceCells(volume, rays, hits);
    return hit.cell == vw::Vec3i{0, -1, 0} && hits.back() == hit && vw::hitPoint(down, hit).y == 0 &&
           vw::occluded(volume, vw::Segment3d{{1, 1, 1}, {2, -5, 3}});
}

/// The deepest tree, and the calls that take the most stack.
bool reachesFar(vw::OctreeVolume<> volume) {
    volume.putCell(vw::Vec3i::all(-vw::indexLimit), red);
    volume.putCell({9, 9, 9}, red);
    volume.shrinkToFit();
    vw::ShaderVolume packed(volume);
    const vw::Snapshot<> before = volume.snapshot();
    volume.replace(vw::indexRange(), volume.extract({{0, 0, 0}, {10, 10, 10}}));
    const bool hasChanged = !packed.update(volume).empty();
    volume.restore(before);
    std::array<vw::Ray3f, 100> rays;
    rays.fill(down);
    rays[0].origin.y = 1e6f;
    std::array<bool, rays.size()> flags{};
    vw::occluded(volume, rays, flags, [](const vw::Visit<float, 3>& visit, vw::Voxel) { return visit.cell.y < -1; });
    std::stringstream native;
    vw::save(native, volume);
    return hasChanged && flags.front() && flags.back() && vw::load(native) == volume;
}

bool renders(const vw::OctreeVolume<>& volume) {
    std::array<std::uint8_t, 4> direct{};
    std::array<std::uint8_t, 4> progressive{};
    vw::RenderSettings settings;
    settings.camera = vw::Camera::lookAt({0, 9, 9}, {0, 0, 0});
    settings.lights = {vw::LightSource::directional({0, 1, 0})};
    vw::render(volume, settings, {direct.data(), 1, 1});
    vw::RayTracer(volume, settings, {progressive.data(), 1, 1}).run(std::stop_token());
    return direct[0] == 255 && progressive == direct;
}

bool sweeps(const vw::OctreeVolume<>& volume) {
    return vw::sweep(volume, vw::Box3f{{0, 4, 0}, {1, 6, 1}}, vw::Vec3f{0, -8, 0}).box.min.y == 0;
}

bool worksInMetres(const vw::OctreeVolume<>& volume) {
    const vw::Placement3f turned(vw::Rotation3f::about({0, 1, 0}, 1), 0.5f, {0, 1, 0});
    const std::array<vw::Object<>, 1> objects{{{volume.view(), turned}}};
    const vw::Scene<> scene(objects);
    std::array<vw::Ray3f, 40> rays;
    rays.fill(down);
    std::array<vw::SceneHit<vw::Voxel>, rays.size()> hits;
    vw::traceCells(scene, rays, hits);
    const vw::Box3f body{{0, 4, 0}, {1, 6, 1}};
    return hits.back() == vw::traceCell(scene, down) && hits.back().t == 8.5f &&
           vw::moveAndSlide(volume, turned, body, {0, -8, 0}).box.min.y == 1 &&
           vw::nearestCell(volume, vw::Grid3f({}, 0.5f), down.origin, 99).distance == 9.5f;
}

#ifdef __cpp_lib_mdspan
bool integrates() {
    std::array<float, 4> cells{};
    const std::mdspan<float, std::extents<int, 2, 2>> image(cells.data());
    const std::array<vw::Segment2f, 1> beams{{{{-1, 0}, {9, 0}}}};
    std::array<float, 1> sums{3};
    vw::backProject(image, beams, sums);
    vw::integrate(image, beams, sums);
    return sums[0] > 5.99f && sums[0] < 6.01f;
}
#endif

bool breaksApart() {
    vw::OctreeVolume<> volume;
    volume.fillBox({{0, 0, 0}, {3, 5, 7}}, {});
    int count = 0;
    vw::forEachQuad(volume, vw::indexRange(),
                    [&](const vw::Quad& quad, vw::Voxel) { count += int{quad.corners()[0] == vw::Vec3i{}}; });
    return count == 3 && vw::islands(volume, vw::indexRange()).size() == 1;
}

bool maps() {
    vw::OccupancyMap map{vw::Grid3d()};
    std::array<vw::Vec3f, 20> points;
    points.fill({9.5f, 2.5f, 0.5f});
    map.insertScan({0.1, 0.2, 0.3}, points);
    std::stringstream file;
    vw::saveOt(file, map);
    return vw::loadMap(file).stateOf({9, 2, 0}) == vw::Occupancy::occupied;
}

bool savesAndLoads(const vw::OctreeVolume<>& volume) {
    std::stringstream native;
    std::stringstream vox;
    std::stringstream bad("not a voxel file");
    vw::save(native, volume);
    return vw::saveVox(vox, volume).models == 1 && vw::load(native) == volume &&
           vw::load(vox).cellCount() == volume.cellCount() && !vw::tryLoad(bad);
}

}  // namespace

bool TOUR(vw::OctreeVolume<>& volume) {
#ifdef __cpp_lib_mdspan
    if (!integrates()) return false;
#endif
    return edits(volume) && undoesAndRefuses(volume) && walks() && queries(volume) && reachesFar(volume) &&
           sweeps(volume) && worksInMetres(volume) && breaksApart() && maps() && renders(volume) &&
           savesAndLoads(volume);
}
