// Draws volumes, lines and rules together. Holds each walk to the exact oracle, and then every query on every
// instruction set to that walk.
//
//     fuzz-queries SECONDS SEED
//
// Round n uses the seed SEED + n, so a fault is found again at once from the seed that it prints.
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

#include "support/oracle.hpp"
#include "support/scene.hpp"

using namespace testing;

namespace {

/// A corner near zero, near a plane where large nodes meet, at an end of the index range, or anywhere.
std::int32_t anyCorner(Random& random, std::int32_t reach) {
    const std::int32_t power = random.among({-1, 1}) * (1 << random.whole(2, 30));
    const std::int32_t base = random.among({0, power, random.whole(-vw::indexLimit, vw::indexLimit)});
    return std::clamp(base, -reach, reach) - random.whole(0, 12);
}

void addIsland(Random& random, Scene& scene) {
    const std::int32_t reach = random.among({0, 0, 100, 5000, 1 << 20, 1 << 24, vw::indexLimit});
    const vw::Vec3i corner = vw::Vec3i::from([&](int) { return anyCorner(random, reach); });
    const vw::Vec3i size = vw::Vec3i::from([&](int) { return random.among({1, 4, 7, 13, 18, 36}); });
    const vw::Box3i box = vw::intersection({corner, corner + size}, vw::indexRange());
    if (box.empty()) return;
    for (const vw::Box3i& other : scene.islands) {
        if (!vw::intersection(grown(box, 4), other).empty()) return;
    }
    if (random.oneIn(4)) {
        scene.addSolid(box, 1);
    } else {
        const int sparseness = random.among({2, 6, 30, 200});
        scene.addNoise(random, box, sparseness, random.among({1, 3, 12, 1000}));
    }
    for (int edits = random.whole(0, 4); edits > 0; --edits) {
        const vw::Box3i part = random.boxIn(box, 20);
        random.oneIn(2) ? scene.volume.eraseBox(part) : scene.volume.fillBox(part, std::uint32_t(random.whole(1, 2)));
    }
}

/// A neighbour of `line`, as a camera or a light makes them: one end or the direction is shared, or neither.
template <vw::Line3 L>
L neighbourOf(Random& random, L line, int movedParts, vw::ScalarOf<L> spread) {
    const auto move = [&](vw::PointOf<L>& point) {
        for (int i = 0; i < 3; ++i) point[i] += spread * static_cast<vw::ScalarOf<L>>(random.whole(-4, 4));
    };
    if constexpr (vw::RayLine<L>) {
        if ((movedParts & 1) != 0) move(line.origin);
        if ((movedParts & 2) != 0) move(line.direction);
    } else {
        if ((movedParts & 1) != 0) move(line.from);
        if ((movedParts & 2) != 0) move(line.to);
    }
    return line;
}

template <vw::Line3 L>
Fault faultOfBatch(Random& random, const Scene& scene, std::uint64_t& lineCount) {
    const auto anyLine = [&] { return HardLines<L>(random, scene.islands[random.bits() % scene.islands.size()])(); };
    const L leader = anyLine();
    const int strayOneIn = random.among({1, 8, 1000, 1000});
    const int movedParts = random.whole(1, 3);
    const auto spread = std::ldexp(vw::ScalarOf<L>{1}, -random.among({1, 2, 4, 7, 12, 22}));
    std::vector<L> lines(random.among<std::size_t>({1, 9, 32, 41, 64, 70, 130, 400}));
    for (L& line : lines) line = random.oneIn(strayOneIn) ? anyLine() : neighbourOf(random, leader, movedParts, spread);
    lineCount += lines.size();

    const vw::Rules rules = random.oneIn(3) ? vw::Rules{} : allRules[random.bits() % allRules.size()];
    for (const L& line : lines) {
        for (const vw::Box3i& island : scene.islands) {
            if (Fault fault = faultOfWalk(line, island, rules); !fault.empty()) return fault;
        }
    }
    return faultOfQueries(scene, lines, rules);
}

Fault faultOfRound(std::uint64_t seed, std::uint64_t& lineCount) {
    Random random(seed);
    Scene scene;
    for (const auto count = random.among<std::size_t>({1, 1, 2, 3}); scene.islands.size() < count;) {
        addIsland(random, scene);
    }
    for (const auto batch :
         {faultOfBatch<vw::Ray3f>, faultOfBatch<vw::Ray3d>, faultOfBatch<vw::Segment3f>, faultOfBatch<vw::Segment3d>}) {
        if (Fault fault = batch(random, scene, lineCount); !fault.empty()) return fault;
    }
    return {};
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) throw std::invalid_argument("wrong number of arguments");
    const std::chrono::duration<double> duration(std::stod(argv[1]));
    const std::uint64_t firstSeed = std::stoull(argv[2]);

    const auto start = std::chrono::steady_clock::now();
    std::uint64_t rounds = 0;
    std::uint64_t lines = 0;
    do {
        if (const Fault fault = faultOfRound(firstSeed + rounds, lines); !fault.empty()) {
            std::cout << "seed " << firstSeed + rounds << ": " << fault << '\n';
            return EXIT_FAILURE;
        }
        ++rounds;
    } while (std::chrono::steady_clock::now() - start < duration);
    std::cout << "rounds=" << rounds << " lines=" << lines << " wrong=0\n";
} catch (const std::exception& error) {
    std::cerr << "usage: fuzz-queries SECONDS SEED (" << error.what() << ")\n";
    return EXIT_FAILURE;
}
