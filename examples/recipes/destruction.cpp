// A blast takes out a tower's foot. What came loose falls as a scene's objects, and only the chunks that changed are
// meshed again.
#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <unordered_map>
#include <unordered_set>
#include <vector>
#include <voxwalk/regions.hpp>
#include <voxwalk/scene.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

using Volume = vw::OctreeVolume<int>;
using Mesh = std::vector<std::array<vw::Vec3i, 4>>;

constexpr int chunkShift = 5;

Mesh meshOf(const Volume& volume, const vw::Box3i& box) {
    Mesh mesh;
    vw::forEachQuad(volume, box, [&](const vw::Quad& quad, int /*material*/) { mesh.push_back(quad.corners()); });
    return mesh;
}

vw::Box3i cellsOf(const vw::Vec3i& chunk) {
    return {chunk * (1 << chunkShift), (chunk + vw::Vec3i::all(1)) * (1 << chunkShift)};
}

/// A cell shows or hides its neighbours' faces too, so a change reaches one cell further.
std::unordered_set<vw::Vec3i> chunksToMesh(const vw::Snapshot<int>& before, const Volume& after) {
    std::unordered_set<vw::Vec3i> chunks;
    vw::forEachChange(before, after, [&](const vw::Box3i& changed) {
        for (int z = (changed.min.z - 1) >> chunkShift; z <= changed.max.z >> chunkShift; ++z) {
            for (int y = (changed.min.y - 1) >> chunkShift; y <= changed.max.y >> chunkShift; ++y) {
                for (int x = (changed.min.x - 1) >> chunkShift; x <= changed.max.x >> chunkShift; ++x)
                    chunks.insert({x, y, z});
            }
        }
    });
    return chunks;
}

}  // namespace

int main() try {
    Volume world;
    world.fillBox({{-128, -8, -128}, {128, 0, 128}}, 1);
    world.fillBox({{4, 0, 4}, {12, 40, 12}}, 2);
    std::unordered_map<vw::Vec3i, Mesh> meshes;
    for (const vw::Vec3i& chunk : chunksToMesh({}, world)) meshes[chunk] = meshOf(world, cellsOf(chunk));

    // The ground runs out of the box, so it is held.
    const vw::Snapshot<int> before = world.snapshot();
    world.erase(vw::Sphere{{8, 10, 8}, 8});
    const std::vector<Volume> pieces = vw::islands(world, {{-24, -4, -24}, {40, 60, 40}});
    expect(pieces.size() == 1, "the top of the tower comes loose");
    for (const Volume& piece : pieces) piece.forEachRegion([&](const vw::Box3i& cells, int) { world.eraseBox(cells); });

    const std::unordered_set<vw::Vec3i> stale = chunksToMesh(before, world);
    for (const vw::Vec3i& chunk : stale) meshes[chunk] = meshOf(world, cellsOf(chunk));
    expect(stale.size() == 2, "two chunks change");
    const auto isCurrent = [&](const auto& entry) { return entry.second == meshOf(world, cellsOf(entry.first)); };
    expect(std::ranges::all_of(meshes, isCurrent), "no other mesh is stale");

    // A piece keeps its cells, and so its mesh. Only its placement moves, until its bounds meet the world.
    std::vector<vw::Box3f> bodies;
    bodies.reserve(pieces.size());
    for (const Volume& piece : pieces)
        bodies.push_back({piece.bounds().min.as<float>(), piece.bounds().max.as<float>()});
    float height = 0;
    for (int frame = 0; frame < 30; ++frame) {
        std::vector<vw::Object<int>> objects{{world.view(), {}}};
        for (std::size_t k = 0; k < pieces.size(); ++k) {
            bodies[k] = vw::sweep(world, bodies[k], vw::Vec3f{0, -0.125F * float(frame), 0}).box;
            objects.push_back(
                {pieces[k].view(), {vw::Rotation3f(), 1.0F, bodies[k].min - pieces[k].bounds().min.as<float>()}});
        }
        height = vw::traceCell(vw::Scene(objects), vw::Ray3f{{8.5F, 100, 8.5F}, {0, -1, 0}}).point.y;
    }
    expect(height < 40 && height > 25, "the top has dropped onto the stump");
} catch (const std::exception& error) {
    expect(false, error.what());
}
