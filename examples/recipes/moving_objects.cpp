// The nearest hit among hundreds of moving copies of a model, through a grid of bins.
#include <cstddef>
#include <print>
#include <random>
#include <vector>
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

struct Asteroid {
    vw::Vec3f start;
    vw::Vec3f velocity;
    vw::Vec3f spinAxis;
    float scale;

    [[nodiscard]] vw::Placement3f placementAt(float time) const {
        return {vw::Rotation3f::about(spinAxis, time), scale, start + time * velocity};
    }
};

}  // namespace

int main() try {
    vw::OctreeVolume<int> model;
    model.fill(vw::Sphere{{0, 0, 0}, 12}, 1);
    model.erase(vw::Sphere{{8, 4, 0}, 8});
    const vw::Box3i modelBounds = model.bounds();

    std::mt19937 random(1);
    std::uniform_real_distribution<float> unit(-1, 1);
    const auto within = [&](float reach) { return reach * vw::Vec3f{unit(random), unit(random), unit(random)}; };
    std::vector<Asteroid> asteroids(400);
    for (Asteroid& asteroid : asteroids) asteroid = {within(100), within(5), within(1), 0.4F + 0.2F * unit(random)};

    int rays = 0;
    int hits = 0;
    int wrong = 0;
    int traced = 0;
    for (int frame = 0; frame < 4; ++frame) {
        // The model never changes. Each frame places the copies, and bins them afresh.
        std::vector<vw::Placement3f> placements;
        std::vector<vw::Box3f> boxes;
        for (const Asteroid& asteroid : asteroids) {
            placements.push_back(asteroid.placementAt(static_cast<float>(frame)));
            boxes.push_back(placements.back().boundsInWorld(modelBounds));
        }
        const vw::BinnedObjects3f binned(boxes);

        for (int shot = 0; shot < 250; ++shot, ++rays) {
            const vw::Ray3f ray{within(100), within(1)};
            const auto found = binned.nearest(ray, [&](std::size_t object) {
                ++traced;
                return vw::traceCell(model, placements[object], ray);
            });
            // found.object is the asteroid, and found.hit has the point and the normal in the world.
            hits += int{static_cast<bool>(found)};

            vw::PlacedHit<float, int> nearestOfAll;
            for (const vw::Placement3f& placement : placements) {
                const auto hit = vw::traceCell(model, placement, ray);
                if (hit && (!nearestOfAll || hit.t < nearestOfAll.t)) nearestOfAll = hit;
            }
            wrong += int{found.hit.local != nearestOfAll.local};
        }
    }
    std::println("{} of {} rays hit, and each traced {:.1f} of {} objects", hits, rays, 1.0 * traced / rays,
                 asteroids.size());
    expect(hits > 0 && wrong == 0, "the bins find the same hits as tracing every object");
} catch (const std::exception& error) {
    expect(false, error.what());
}
