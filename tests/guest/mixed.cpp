#include "mixed.hpp"

#ifndef COPY
#define COPY ours
#endif

namespace vw = voxwalk;

namespace {

bool works(vw::OctreeVolume<int>& volume, const vw::VolumeView<int>& other) {
    volume.fill(vw::Sphere{{0, 0, 0}, 9}, 1);
    volume.putCell({0, 20, 0}, 2);
    const vw::Ray3f down{{0.5F, 30, 0.5F}, {0, -1, 0}};
    return vw::traceCell(volume, down).t == 9 && !vw::occluded(other, down);
}

void editOutOfRange(vw::OctreeVolume<int>& volume) { volume.putCell({vw::indexLimit, 0, 0}, 1); }

}  // namespace

const Copy COPY{works, editOutOfRange, vw::instructionSet};  // NOLINT(readability-identifier-naming)
