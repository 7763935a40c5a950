// Shots among a thousand tumbling asteroids, in metres.
#include <cstddef>
#include <exception>
#include <random>
#include <vector>
#include <voxwalk/scene.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

int main() try {
    vw::OctreeVolume<int> rock;
    rock.fill(vw::Sphere{{0, 0, 0}, 12}, 1);

    struct Asteroid {
        vw::Vec3f start;
        vw::Vec3f velocity;
        vw::Vec3f spinAxis;
    };
    std::mt19937 random(1);
    std::uniform_real_distribution<float> unit(-1, 1);
    const auto within = [&](float reach) { return reach * vw::Vec3f{unit(random), unit(random), unit(random)}; };
    std::vector<Asteroid> asteroids(1000);
    for (Asteroid& asteroid : asteroids) asteroid = {within(100), within(5), within(1)};

    for (const float time : {0.0F, 1.0F, 2.0F}) {
        // The volume never changes. Each frame places its copies, with cells of 25 cm, and makes a new scene.
        std::vector<vw::Object<int>> objects;
        objects.reserve(asteroids.size());
        for (const auto& [start, velocity, spinAxis] : asteroids)
            objects.push_back({rock.view(), {vw::Rotation3f::about(spinAxis, time), 0.25F, start + time * velocity}});
        const vw::Scene scene(objects);

        // A turret in asteroid 0 shoots at asteroid 1. The filter lets the shot out of its own rock.
        const vw::Segment3f shot{objects[0].placement.translation(), objects[1].placement.translation()};
        const auto hit = vw::traceCell(scene, shot, [](std::size_t object) { return object != 0; });
        expect(hit && hit.object != 0, "the shot hits its target, or something in the way");
        const float fromCentre = vw::length(hit.point - objects[hit.object].placement.translation());
        expect(fromCentre < 3.25F && fromCentre > 2.75F, "on its surface, 3 m from its centre");
    }
} catch (const std::exception& error) {
    expect(false, error.what());
}
