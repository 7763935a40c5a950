#include "nano_grid.hpp"

#include <nanovdb/util/GridBuilder.h>

#include <bit>

namespace bench {

std::vector<std::uint8_t> nanoGridOf(const Scene& scene) {
    nanovdb::GridBuilder<std::int32_t> builder(0);
    builder.setStats(nanovdb::StatsMode::BBox);
    builder.setChecksum(nanovdb::ChecksumMode::Disable);
    auto writer = builder.getAccessor();
    buildVolume(scene).forEachCell([&](const vw::Vec3i& cell, vw::Voxel voxel) {
        writer.setValue({cell.x, cell.y, cell.z}, std::bit_cast<std::int32_t>(voxel));
    });
    const auto handle = builder.getHandle();
    return {handle.data(), handle.data() + handle.size()};
}

}  // namespace bench
