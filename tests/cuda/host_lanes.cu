// Host code in a .cu file runs its batches in vector lanes, and gets the answers of single rays. It needs no device.
#include <cstdlib>
#include <vector>
#include <voxwalk/octree.hpp>

#include "../support/instruction_sets.hpp"

namespace vw = voxwalk;

int main() {
    vw::OctreeVolume<int> volume;
    volume.fill(vw::Sphere{{0, 0, 0}, 9}, 1);
    std::vector<vw::Ray3f> rays;
    for (int i = 0; i < 1000; ++i) rays.push_back({{-20, 0.3F, 0.1F}, {50, i % 40 - 20.1F, i / 40 - 12.2F}});

    bool isRight = true;
    testing::onEveryInstructionSet([&] {
        std::vector<vw::Hit<float, int>> hits(rays.size());
        vw::traceCells(volume, rays, hits);
        for (std::size_t i = 0; i < rays.size(); ++i) isRight &= hits[i] == vw::traceCell(volume, rays[i]);
    });
    return isRight && vw::instructionSet() != vw::InstructionSet::portable ? EXIT_SUCCESS : EXIT_FAILURE;
}
