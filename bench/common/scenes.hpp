// The five scenes, as lists of boxes to fill. y is up.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include <voxwalk/octree.hpp>

#include "random.hpp"

namespace bench {

using Volume = vw::OctreeVolume<vw::Voxel>;

/// The voxel of colour 0xRRGGBB.
constexpr vw::Voxel colour(std::uint64_t rgb) {
    return {static_cast<std::uint8_t>(rgb >> 16), static_cast<std::uint8_t>(rgb >> 8), static_cast<std::uint8_t>(rgb)};
}

struct FilledBox {
    vw::Box3i cells;
    vw::Voxel voxel;
};

struct Scene {
    std::string name;
    vw::Box3i bounds;
    std::vector<FilledBox> boxes{};  // later boxes overwrite earlier ones

    void fill(const vw::Vec3i& low, const vw::Vec3i& high, vw::Voxel voxel) {
        const vw::Box3i cells = vw::intersection({low, high}, bounds);
        if (!cells.empty()) boxes.push_back({cells, voxel});
    }

    void fillBall(const vw::Vec3i& centre, int radius, vw::Voxel voxel) {
        for (int z = -radius; z <= radius; ++z) {
            for (int x = -radius; x <= radius; ++x) {
                const int rest = radius * radius - x * x - z * z;
                if (rest < 0) continue;
                const int half = static_cast<int>(std::sqrt(rest));
                fill(centre + vw::Vec3i{x, -half, z}, centre + vw::Vec3i{x + 1, half + 1, z + 1}, voxel);
            }
        }
    }

    void moveBy(const vw::Vec3i& offset) {
        bounds = {bounds.min + offset, bounds.max + offset};
        for (FilledBox& box : boxes) box.cells = {box.cells.min + offset, box.cells.max + offset};
    }
};

namespace scenes {

inline int scaled(int size, double scale) { return std::max(1, static_cast<int>(size * scale)); }

inline double valueNoise(std::uint64_t seed, double x, double z) {
    const auto i = static_cast<std::uint64_t>(x);
    const auto j = static_cast<std::uint64_t>(z);
    const auto ease = [](double at) {
        const double fraction = at - std::floor(at);
        return fraction * fraction * (3 - 2 * fraction);
    };
    const auto alongRow = [&](std::uint64_t row) {
        const std::uint64_t rowSeed = seed ^ row << 40;
        return std::lerp(Random{rowSeed ^ i << 20}.real(), Random{rowSeed ^ (i + 1) << 20}.real(), ease(x));
    };
    return std::lerp(alongRow(j), alongRow(j + 1), ease(z));
}

/// Solid hills with trees: a block game's world.
inline Scene terrain(Random random, double scale) {
    const int side = scaled(1024, scale);
    Scene scene{"terrain", {{}, {side, 256, side}}};
    const auto height = [seed = random.next()](int x, int z) {
        double sum = 8;
        for (unsigned octave = 0; octave < 6; ++octave) {
            const double frequency = 1 << octave;
            sum += valueNoise(seed + octave, x * frequency / 256, z * frequency / 256) * 90 / frequency;
        }
        return static_cast<int>(sum);
    };
    for (int z = 0; z < side; ++z) {
        for (int x = 0; x < side; ++x) scene.fill({x, 0, z}, {x + 1, height(x, z), z + 1}, colour(0x4c8a3a));
    }
    for (int tree = 0; tree < scaled(2500, scale * scale); ++tree) {
        const int x = random.whole(0, side);
        const int z = random.whole(0, side);
        const int top = height(x, z) + random.whole(6, 13);
        scene.fill({x, height(x, z), z}, {x + 1, top, z + 1}, colour(0x6b4a2b));
        scene.fillBall({x, top, z}, random.whole(2, 6), colour(0x2f6b2a));
    }
    return scene;
}

inline void addBuilding(Scene& scene, Random& random, int lotX, int lotZ) {
    const int west = lotX + random.whole(5, 14);
    const int east = lotX + random.whole(48, 59);
    const int north = lotZ + random.whole(5, 14);
    const int south = lotZ + random.whole(48, 59);
    const int top = 2 + 9 * random.whole(1, 16);
    const int bay = random.whole(4, 9);
    const vw::Voxel paint = colour(random.next());
    for (int y = 2; y <= top; y += 9) {
        scene.fill({west, y, north}, {east, y + 1, south}, paint);
        for (const int z : {north, south - 1}) scene.fill({west, y, z}, {east, y + 3, z + 1}, paint);
        for (const int x : {west, east - 1}) scene.fill({x, y, north}, {x + 1, y + 3, south}, paint);
    }
    for (int x = west; x < east - 1; x += bay) {
        for (const int z : {north, south - 1}) scene.fill({x, 2, z}, {x + 2, top, z + 1}, paint);
    }
    for (int z = north; z < south - 1; z += bay) {
        for (const int x : {west, east - 1}) scene.fill({x, 2, z}, {x + 1, top, z + 2}, paint);
    }
}

/// Thin floors, piers and window bands: few large faces, the best case for a mesh.
inline Scene town(Random random, double scale) {
    constexpr int lot = 64;
    const int side = lot * scaled(12, scale);
    Scene scene{"town", {{}, {side, 192, side}}};
    scene.fill({}, {side, 2, side}, colour(0x777777));
    for (int z = 0; z < side; z += lot) {
        for (int x = 0; x < side; x += lot) addBuilding(scene, random, x, z);
    }
    return scene;
}

/// Curved shells one cell thick, as a scan or a voxelised mesh gives them: the surface of a gyroid.
inline Scene shells(Random random, double scale) {
    constexpr int height = 384;
    const int side = scaled(384, scale);
    Scene scene{"shells", {{}, {side, height, side}}};
    struct Wave {
        double sine, cosine;
    };
    std::array<std::vector<Wave>, 3> waves;
    for (std::vector<Wave>& wave : waves) {
        const double phase = random.angle();
        const double rate = random.real(0.03, 0.04);
        for (int i = 0; i <= std::max(side, height); ++i) {
            wave.push_back({std::sin(phase + rate * i), std::cos(phase + rate * i)});
        }
    }
    const auto isInside = [&](int x, int y, int z) {
        const Wave& a = waves[0][static_cast<std::size_t>(x)];
        const Wave& b = waves[1][static_cast<std::size_t>(y)];
        const Wave& c = waves[2][static_cast<std::size_t>(z)];
        return a.sine * b.cosine + b.sine * c.cosine + c.sine * a.cosine > 0.9;
    };
    for (int z = 0; z < side; ++z) {
        for (int x = 0; x < side; ++x) {
            for (int y = 0; y < height; ++y) {
                const bool here = isInside(x, y, z);
                if (here != isInside(x + 1, y, z) || here != isInside(x, y + 1, z) || here != isInside(x, y, z + 1)) {
                    scene.fill({x, y, z}, {x + 1, y + 1, z + 1}, colour(0xc0a080));
                }
            }
        }
    }
    return scene;
}

inline void addSponge(Scene& scene, const vw::Vec3i& corner, int edge) {
    if (edge == 1) return scene.fill(corner, corner + vw::Vec3i::all(1), colour(0xd0d0d0));
    for (int i = 0; i < 27; ++i) {
        const std::array part{i % 3, i / 3 % 3, i / 9};
        if (std::ranges::count(part, 1) < 2) addSponge(scene, corner + vw::Vec3i(part) * (edge / 3), edge / 3);
    }
}

/// A Menger sponge: detail at every scale.
inline Scene sponge(double scale) {
    int edge = 3;
    while (edge * 3 <= scaled(243, scale)) edge *= 3;
    Scene scene{"sponge", {{}, vw::Vec3i::all(edge)}};
    addSponge(scene, {}, edge);
    return scene;
}

/// Small objects in a large void: long rays that mostly miss.
inline Scene scatter(Random random, double scale) {
    const int side = scaled(2048, scale);
    Scene scene{"scatter", {{}, {side, 256, side}}};
    for (int ball = 0; ball < scaled(6000, scale * scale); ++ball) {
        const int radius = random.whole(1, 10);
        scene.fillBall(random.cellIn(scene.bounds), radius, colour(0x8090c0));
    }
    return scene;
}

inline Scene named(std::string_view name, Random random, double scale) {
    if (name == "terrain") return terrain(random, scale);
    if (name == "town") return town(random, scale);
    if (name == "shells") return shells(random, scale);
    if (name == "sponge") return sponge(scale);
    if (name == "scatter") return scatter(random, scale);
    throw std::invalid_argument("no scene is called " + std::string(name));
}

}  // namespace scenes

inline constexpr std::array sceneNames{"terrain", "town", "shells", "sponge", "scatter"};

/// One of sceneNames, around the origin. `scale` multiplies its width and depth, and keeps the size of its details.
inline Scene makeScene(std::string_view name, std::uint64_t seed = 1, double scale = 1) {
    Scene scene = scenes::named(name, Random{seed}, scale);
    scene.moveBy(-scene.bounds.max / 2);
    return scene;
}

inline Volume buildVolume(const Scene& scene) {
    Volume volume;
    for (const auto& [cells, voxel] : scene.boxes) volume.fillBox(cells, voxel);
    return volume;
}

}  // namespace bench
