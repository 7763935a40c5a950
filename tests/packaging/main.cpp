// A user's first program, which every route of docs/install.md must build: a volume and a ray.
#include <cstdio>
#include <cstdlib>
#include <voxwalk/voxwalk.hpp>

namespace vw = voxwalk;

int main() {
    vw::OctreeVolume<> volume;
    volume.putCell({0, 0, 1}, {255, 0, 0});

    const auto hit = vw::traceCell(volume, vw::Ray3f{{0.5f, 0.5f, 10}, {0, 0, -1}});
    std::printf("The ray hits z = %d at t = %g.\n", hit.cell.z, double{hit.t});
    return hit.cell == vw::Vec3i{0, 0, 1} && hit.t == 8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
