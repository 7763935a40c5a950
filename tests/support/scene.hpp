// A volume together with a slow, plain way to find what a line meets in it.
#pragma once

#include <voxwalk/voxwalk.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "instruction_sets.hpp"
#include "lines.hpp"
#include "printing.hpp"

namespace testing {

inline vw::Box3i cubeAt(const vw::Vec3i& corner, std::int32_t edge) { return {corner, corner + vw::Vec3i::all(edge)}; }

struct Scene {
    vw::OctreeVolume<std::uint32_t> volume;

    /// Boxes that hold every occupied cell. They lie far apart, and each is small or solid, so that a plain walk
    /// through them is quick however large the volume is.
    std::vector<vw::Box3i> islands;

    /// Adds an island where about one cell in `sparseness` holds a voxel from 1 to `kinds`.
    void addNoise(Random& random, const vw::Box3i& box, int sparseness, int kinds = 3) {
        volume.generate(box, [&](const vw::Vec3i&) {
            return random.oneIn(sparseness) ? std::optional(std::uint32_t(random.whole(1, kinds))) : std::nullopt;
        });
        islands.push_back(box);
    }

    void addSolid(const vw::Box3i& box, std::uint32_t voxel) {
        volume.fillBox(box, voxel);
        islands.push_back(box);
    }
};

/// The first way in which a query on `lines`, singly or as a batch, with or without a filter, on any supported
/// instruction set, differs from a plain walk with getCell. Times are compared bit for bit.
template <vw::Line3 L>
Fault faultOfQueries(const Scene& scene, const std::vector<L>& lines, vw::Rules rules);

}  // namespace testing
