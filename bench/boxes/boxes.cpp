// Sweeps beside the usual loop over the swept bounds, and binned objects beside tracing every one.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>
#include <voxwalk/scene.hpp>

#include "common/random.hpp"
#include "common/report.hpp"
#include "usual_sweep.hpp"

namespace bench {
namespace {

/// Hills with pillars on them, as a volume and as the array of bytes that a game might keep.
class Terrain {
public:
    static constexpr vw::Box3i bounds{{0, 0, 0}, {384, 384, 384}};

    explicit Terrain(Random& random) : solid_(std::size_t{384} * 384 * 384) {
        for (int z = 0; z < bounds.max.z; ++z) {
            for (int x = 0; x < bounds.max.x; ++x) {
                const double hill = 24 + 9 * std::sin(x / 23.0) * std::cos(z / 31.0) + 2 * std::sin((x + z) / 7.0);
                const int height = static_cast<int>(hill) + (random.whole(0, 40) == 0 ? 5 : 0);
                volume.fillBox({{x, 0, z}, {x + 1, height, z + 1}}, 1);
                for (int y = 0; y < height; ++y) solid_[indexOf({x, y, z})] = 1;
            }
        }
    }

    [[nodiscard]] bool isSolid(const vw::Vec3i& cell) const {
        return bounds.contains(cell) && solid_[indexOf(cell)] != 0;
    }

    vw::OctreeVolume<std::uint32_t> volume;

private:
    static std::size_t indexOf(const vw::Vec3i& cell) {
        return static_cast<unsigned>(cell.x + 384 * (cell.y + 384 * cell.z));
    }

    std::vector<std::uint8_t> solid_;
};

template <class T>
struct Move {
    vw::Box<T, 3> box;
    vw::Vec<T, 3> motion;
};

template <class T>
vw::Box<T, 3> playerAt(const vw::Vec3d& feet) {
    return {feet.as<T>(), (feet + vw::Vec3d{0.6, 1.8, 0.6}).as<T>()};
}

/// Every sweep that players make in 100 ticks of running and jumping, at 20 ticks a second.
template <class T>
std::vector<Move<T>> playerMoves(const Terrain& terrain, Random& random, int players) {
    std::vector<Move<T>> moves;
    for (int player = 0; player < players; ++player) {
        const auto inTheAir = playerAt<T>({random.real(32, 352), 64, random.real(32, 352)});
        vw::Box<T, 3> box = vw::sweep(terrain.volume, inTheAir, {0, -64, 0}).box;
        const double heading = random.angle();
        vw::Vec<T, 3> velocity = vw::Vec3d{0.28 * std::cos(heading), 0, 0.28 * std::sin(heading)}.as<T>();
        for (int tick = 0; tick < 100; ++tick) {
            velocity.y -= T(0.08);
            for (vw::Vec<T, 3> motion = velocity;;) {
                moves.push_back({box, motion});
                const auto moved = vw::sweep(terrain.volume, box, motion);
                box = moved.box;
                if (!moved) break;
                if (moved.normal.y != 0) velocity.y = random.whole(0, 10) == 0 ? T(0.55) : 0;
                motion =
                    vw::Vec<T, 3>::from([&](int i) { return moved.normal[i] != 0 ? 0 : motion[i] * (1 - moved.t); });
            }
        }
    }
    // A server moves each of its players in turn, so one sweep says little about the next.
    for (std::size_t i = moves.size(); i > 1; --i) std::swap(moves[i - 1], moves[random.next() % i]);
    return moves;
}

/// A dive of 500 cells along a diagonal, which ends in the ground.
template <class T>
std::vector<Move<T>> diagonalMoves(Random& random) {
    return {{playerAt<T>({random.real(8, 64), random.real(296, 300), random.real(8, 64)}), {289, -288, 289}}};
}

template <class T, class Sweep>
Contender sweeping(const std::string& name, const std::vector<Move<T>>& moves, Sweep sweep) {
    const auto run = [&moves, sweep] {
        for (const Move<T>& move : moves) keep(sweep(move.box, move.motion));
    };
    return {name, run, moves.size()};
}

/// Both sides of each row read the same storage.
template <class T>
void compareSweeps(Report& report, const std::string& type, const Terrain& terrain, const std::vector<Move<T>>& moves) {
    const auto inArray = [&](const vw::Vec3i& cell) { return terrain.isSolid(cell); };
    const auto inVolume = [view = terrain.volume.view()](const vw::Vec3i& cell) {
        return view.getCell(cell).has_value();
    };
    const auto compare = [&](const std::string& row, const auto& isSolid, const auto& world) {
        const auto usual = [&](const auto& box, const auto& motion) { return usualSweep(isSolid, box, motion); };
        const auto exact = [&](const auto& box, const auto& motion) { return vw::sweep(world, box, motion); };
        report.compare(row, sweeping("usual loop", moves, usual), {sweeping("sweep", moves, exact)});
        std::size_t wrong = 0;
        for (const auto& [box, motion] : moves)
            wrong += std::size_t{std::abs(usual(box, motion).t - exact(box, motion).t) > 1e-3};
        report.addWrong(row, wrong);
    };
    compare(type + ", volume", inVolume, terrain.volume);
    compare(type + ", isSolid on an array", inArray, inArray);
}

/// A filter that accepts everything stops the same sweeps, and the compiler cannot see that it does.
void compareWithPlainSweeps(Report& report, const std::string& row, const Terrain& terrain,
                            const std::vector<Move<float>>& moves) {
    const vw::OctreeVolume<std::uint32_t>& volume = terrain.volume;
    const vw::Grid3f grid({3, 0, -7}, 0.1F);
    std::vector<Move<float>> inMetres;
    inMetres.reserve(moves.size());
    for (const auto& [box, motion] : moves)
        inMetres.push_back({{grid.toWorld(box.min), grid.toWorld(box.max)}, motion * 0.1F});
    const auto isSolid = [](vw::Vec3i, std::uint32_t voxel) { return voxel != 2; };
    report.compare(
        row,
        sweeping("plain", moves, [&](const auto& box, const auto& motion) { return vw::sweep(volume, box, motion); }),
        {sweeping("filtered", moves,
                  [&](const auto& box, const auto& motion) { return vw::sweep(volume, box, motion, isSolid); }),
         sweeping("through a Grid", inMetres,
                  [&](const auto& box, const auto& motion) { return vw::sweep(volume, grid, box, motion); })});
}

/// The same rays in cells and in metres.
void compareWithPlainRays(Report& report, const std::string& row, const Terrain& terrain,
                          const std::vector<vw::Ray3f>& rays) {
    const vw::OctreeVolume<std::uint32_t>& volume = terrain.volume;
    const vw::Grid3f grid({3, 0, -7}, 0.1F);
    std::vector<vw::Ray3f> inMetres;
    inMetres.reserve(rays.size());
    for (const vw::Ray3f& ray : rays) inMetres.push_back({grid.toWorld(ray.origin), ray.direction * 0.1F});
    std::vector<vw::Hit<float, std::uint32_t>> hits(rays.size());
    std::vector<vw::PlacedHit<float, std::uint32_t>> placedHits(rays.size());

    const auto singly = [&] {
        for (const vw::Ray3f& ray : rays) keep(vw::traceCell(volume, ray));
    };
    const auto singlyInMetres = [&] {
        for (const vw::Ray3f& ray : inMetres) keep(vw::traceCell(volume, grid, ray));
    };
    report.compare(row + ", single", {"plain", singly, rays.size()}, {{"through a Grid", singlyInMetres, rays.size()}});
    report.compare(row + ", batch", {"plain", [&] { vw::traceCells(volume, rays, hits); }, rays.size()},
                   {{"batch of Hits", [&] { vw::traceCells(volume, grid, inMetres, hits); }, rays.size()},
                    {"batch of PlacedHits", [&] { vw::traceCells(volume, grid, inMetres, placedHits); }, rays.size()}});
}

void compareWithPlainRays(Report& report, const Terrain& terrain, Random& random) {
    std::vector<vw::Ray3f> scattered(static_cast<std::size_t>(report.options.scaledCount(1 << 16)));
    for (vw::Ray3f& ray : scattered) ray = {random.pointIn({{0, 24, 0}, {384, 48, 384}}), random.direction()};
    compareWithPlainRays(report, "random", terrain, scattered);

    std::vector<vw::Ray3f> camera(scattered.size());
    for (int k = 0; vw::Ray3f& ray : camera) {  // in squares of 4 x 4
        const vw::Vec2f pixel = vw::Vec2i{k / 16 % 64 * 4 + k % 4, k / 1024 * 4 + k / 4 % 4}.as<float>() / 512;
        ray = {{20.3F, 90.7F, 150.1F}, {1, -0.2F - pixel.y, pixel.x}};
        ++k;
    }
    compareWithPlainRays(report, "camera", terrain, camera);
}

void compareObjects(Report& report, Random& random) {
    vw::OctreeVolume<std::uint32_t> model;
    model.fill(vw::Sphere{{0, 0, 0}, 12}, 1);
    const vw::Box3i space{{-100, -100, -100}, {100, 100, 100}};
    std::vector<vw::Placement3f> placements(400);
    for (auto& placement : placements) {
        placement = {vw::Rotation3f::about(random.direction(), random.angle()), 0.4F, random.pointIn(space)};
    }
    std::vector<vw::Ray3f> rays(static_cast<std::size_t>(report.options.scaledCount(1000)));
    for (auto& ray : rays) ray = {random.pointIn(space), random.direction()};

    const auto traceEvery = [&] {
        for (vw::Ray3f ray : rays) {
            for (const auto& placement : placements) {
                if (const auto hit = vw::traceCell(model, placement, ray)) ray.tMax = hit.t;
            }
            keep(ray.tMax);
        }
    };
    const auto binAndTrace = [&] {
        const vw::Box3i bounds = model.bounds();
        std::vector<vw::Box3f> boxes;
        boxes.reserve(placements.size());
        for (const auto& placement : placements) boxes.push_back(placement.boundsInWorld(bounds));
        const vw::BinnedObjects3f binned(boxes);
        for (const vw::Ray3f& ray : rays) {
            keep(binned.nearest(ray, [&](std::size_t i) { return vw::traceCell(model, placements[i], ray); }));
        }
    };
    const auto traceScene = [&] {
        std::vector<vw::Object<std::uint32_t>> objects;
        objects.reserve(placements.size());
        for (const auto& placement : placements) objects.push_back({model.view(), placement});
        const vw::Scene scene(objects);
        for (const vw::Ray3f& ray : rays) keep(vw::traceCell(scene, ray));
    };
    report.compare("400 placed volumes, building included", {"every object", traceEvery, rays.size()},
                   {{"binned", binAndTrace, rays.size()}, {"Scene", traceScene, rays.size()}});
}

void measure(Report& report) {
    Random random{report.options.seed};
    const Terrain terrain(random);
    const int players = report.options.scaledCount(200);

    report.section("Time a sweep: a player's tick", 1);
    compareSweeps(report, "float", terrain, playerMoves<float>(terrain, random, players));
    compareSweeps(report, "double", terrain, playerMoves<double>(terrain, random, players));
    report.section("Time a sweep: 500 cells along a diagonal", 10);
    compareSweeps(report, "float", terrain, diagonalMoves<float>(random));
    compareSweeps(report, "double", terrain, diagonalMoves<double>(random));
    report.section("Time a sweep: with a filter, and in metres");
    compareWithPlainSweeps(report, "a player's tick", terrain, playerMoves<float>(terrain, random, players));
    compareWithPlainSweeps(report, "500 cells", terrain, diagonalMoves<float>(random));
    report.section("Time a ray: in metres", 0.9);
    compareWithPlainRays(report, terrain, random);
    report.section("Time a ray: the nearest of many objects");
    compareObjects(report, random);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv, {"Box sweeps and moving objects, beside the usual loops."}, bench::measure);
}
