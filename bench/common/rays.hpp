// The kinds of rays that users cast. All start in empty space, so that a mesh gives the same answers.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#include <voxwalk/voxwalk.hpp>

#include "random.hpp"

namespace bench {

struct RaySet {
    std::string name;
    bool anyHit = false;  // the question is only whether something is in the way
    std::vector<vw::Ray3f> rays{};
};

inline float length(const vw::Vec3f& v) { return std::sqrt(dot(v, v)); }
inline vw::Vec3f unit(const vw::Vec3f& v) { return v / length(v); }

inline vw::Vec3i cellOf(const vw::Vec3f& point) {
    return vw::Vec3i::from([&](int i) { return static_cast<int>(std::floor(point[i])); });
}

inline vw::Vec3f centreOf(const vw::Vec3i& cell) { return cell.as<float>() + vw::Vec3f::all(0.5F); }

/// The point at those fractions of the way across `box`.
inline vw::Vec3f pointAcross(const vw::Box3i& box, const vw::Vec3f& fractions) {
    return box.min.as<float>() + box.extent().as<float>() * fractions;
}

/// The bounds of `volume` with room above, so that even a solid block has some empty space.
template <class Vol>
vw::Box3i playingField(const Vol& volume) {
    vw::Box3i field = volume.bounds();
    field.max.y += static_cast<int>(field.extent().y / 4) + 1;
    return field;
}

template <class Vol>
vw::Vec3f emptyPoint(const Vol& volume, const vw::Box3i& field, Random& random) {
    for (;;) {
        const vw::Vec3f point = random.pointIn(field);
        if (!volume.getCell(cellOf(point))) return point;
    }
}

/// Calls `shoot(offset)` for points of a picture one unit wide that faces along `forward`, in tiles of 4 x 4 pixels.
///
/// The picture has 128 x `blocks` pixels a side. One block of 32 x 32 in sixteen is kept, so that neighbouring rays are
/// as close as in the full picture.
template <class Shoot>
void forEachPixel(const vw::Vec3f& forward, int blocks, Shoot shoot) {
    const vw::Vec3f right = unit(cross(forward, {0, 1, 0}));
    const vw::Vec3f down = cross(forward, right);
    const auto across = [&](int block, int tile, int pixel) {
        return (static_cast<float>(block * 128 + 48 + tile * 4 + pixel) + 0.5F) / static_cast<float>(128 * blocks) -
               0.5F;
    };
    for (int block = 0; block < blocks * blocks; ++block) {
        for (int tile = 0; tile < 64; ++tile) {
            for (int pixel = 0; pixel < 16; ++pixel) {
                shoot(right * across(block % blocks, tile % 8, pixel % 4) +
                      down * across(block / blocks, tile / 8, pixel / 4));
            }
        }
    }
}

/// Four views, of 1024 x `blocks`^2 rays each: two of the whole volume, and two from inside it.
template <class Vol>
RaySet cameraRays(const Vol& volume, Random& random, int blocks) {
    const vw::Box3i field = playingField(volume);
    const vw::Vec3f target = pointAcross(field, {0.5F, 0.35F, 0.5F});
    const float distance = length(field.extent().as<float>()) / 2;
    RaySet camera{"camera"};
    for (int view = 0; view < 4; ++view) {
        const auto angle = static_cast<float>(random.angle());
        const vw::Vec3f eye = view < 2 ? target + vw::Vec3f{std::cos(angle), 0.55F, std::sin(angle)} * distance
                                       : emptyPoint(volume, field, random);
        const vw::Vec3f forward = unit(target - eye);
        forEachPixel(forward, blocks, [&](const vw::Vec3f& at) { camera.rays.push_back({eye, unit(forward + at)}); });
    }
    return camera;
}

struct SurfacePoint {
    vw::Vec3f point;
    vw::Vec3f normal;
};

/// Where the rays of `camera` land, lifted off the face by `lift`.
template <class Vol>
std::vector<SurfacePoint> surfacePoints(const Vol& volume, const RaySet& camera, float lift = 1.0F / 64) {
    std::vector<SurfacePoint> points;
    for (const vw::Ray3f& ray : camera.rays) {
        const auto hit = vw::traceCell(volume, ray);
        if (!hit || hit.startedInside()) continue;
        const vw::Vec3f normal = hit.normal.template as<float>();
        points.push_back({vw::hitPoint(ray, hit) + normal * lift, normal});
    }
    return points;
}

/// Toward a light above `field`, from the points that face it.
inline RaySet shadowRays(const std::vector<SurfacePoint>& surface, const vw::Box3i& field) {
    const vw::Vec3f light = pointAcross(field, {0.23F, 1.9F, 0.71F});
    RaySet shadow{"shadow", true};
    for (const auto& [point, normal] : surface) {
        if (dot(light - point, normal) > 0) shadow.rays.push_back({point, light - point, 0, 1});
    }
    return shadow;
}

/// Bounces with a cosine distribution.
inline RaySet diffuseRays(const std::vector<SurfacePoint>& surface, Random& random) {
    RaySet diffuse{"diffuse"};
    for (const auto& [point, normal] : surface) {
        diffuse.rays.push_back({point, unit(normal + random.direction() * 0.999F)});
    }
    return diffuse;
}

/// From anywhere, in any direction.
template <class Vol>
RaySet randomRays(const Vol& volume, Random& random, std::size_t count) {
    const vw::Box3i field = playingField(volume);
    RaySet set{"random"};
    while (set.rays.size() < count) set.rays.push_back({emptyPoint(volume, field, random), random.direction()});
    return set;
}

/// Picks 24 cells long, from within reach of a surface.
template <class Vol>
RaySet shortRays(const Vol& volume, const std::vector<SurfacePoint>& surface, Random& random) {
    RaySet picks{"short"};
    for (const auto& [point, normal] : surface) {
        const vw::Vec3f hand = point + normal * static_cast<float>(random.real(0.5, 3));
        if (!volume.getCell(cellOf(hand))) picks.rays.push_back({hand, random.direction(), 0, 24});
    }
    return picks;
}

/// From cell centre to cell centre, as games test visibility: full of exact ties and zero components.
inline RaySet sightLines(const RaySet& picks, Random& random) {
    RaySet sight{"sight", true};
    for (const vw::Ray3f& pick : picks.rays) {
        const vw::Vec3i reach = random.cellIn({{-24, -2, -24}, {25, 3, 25}});
        if (reach != vw::Vec3i{}) sight.rays.push_back({centreOf(cellOf(pick.origin)), reach.as<float>(), 0, 1});
    }
    return sight;
}

/// The camera, shadow, diffuse, random, short and sight rays of a volume that is not empty, in that order.
///
/// There are about 590,000 camera rays at `scale` 1, and the number goes with its square.
template <class Vol>
std::vector<RaySet> makeRays(const Vol& volume, std::uint64_t seed = 1, double scale = 1) {
    Random random{seed ^ 0x5eed};
    const RaySet camera = cameraRays(volume, random, std::max(1, static_cast<int>(12 * scale)));
    const std::vector<SurfacePoint> surface = surfacePoints(volume, camera);
    const RaySet picks = shortRays(volume, surface, random);
    return {camera,
            shadowRays(surface, playingField(volume)),
            diffuseRays(surface, random),
            randomRays(volume, random, camera.rays.size() / 2),
            picks,
            sightLines(picks, random)};
}

}  // namespace bench
