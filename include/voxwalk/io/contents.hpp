// What a file holds, and how much of it a reader accepts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "../geometry/axis.hpp"
#include "../geometry/grid.hpp"
#include "../octree/builder.hpp"
#include "../support/joined.hpp"
#include "bytes.hpp"

namespace voxwalk {

/// A volume, and how it stands in the world.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
struct FileContents {
    OctreeVolume<V, Allocator> volume;  ///< The cells, in the file's own axes and coordinates.
    Grid3d grid{};                      ///< The file's origin and scale; unit cells if it has none.
    Axis up = Axis::y;                  ///< The axis that points up.
};

/// A file that passes one of these is refused, with an error that names it.
struct LoadLimits {
    /// Occupied unit cells. There is no limit by default, as a solid region costs the same whatever its size.
    std::uint64_t cells = ~std::uint64_t{0};

    /// Nodes of a .vox scene, each counted once for every path that leads to it. Checked before any is placed.
    std::uint64_t instances = std::uint64_t{1} << 18;

    /// Voxels of a .vox scene, each counted once for every instance of its model. Checked before any is placed.
    std::uint64_t instancedCells = std::uint64_t{1} << 29;

    /// Nodes on one path through a .vox scene. Each takes a few hundred bytes of stack.
    int nesting = 256;

    /// Bytes of the file, and bytes of the volume: 4 GiB each, or 512 MiB where pointers have 32 bits. A .vox scene
    /// is also refused before it is placed if it is estimated to need more.
    std::size_t memoryBytes = defaultMemoryLimit / 4;
};

/// What the cells of a file without colours hold.
inline constexpr Voxel uncolouredVoxel{200, 200, 200, 0};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The cause of a refusal under one field of LoadLimits.
inline std::string pastLimit(const std::string& field, std::uint64_t limit) {
    return joined("it passes the limit LoadLimits::", field, " = ", limit);
}

/// Gives `volume` what `builder` has made, unless that ran out of its budget.
template <class V, class Allocator>
void finishWithin(const LoadLimits& limits, Builder<V, Allocator>& builder, const PendingChildren& children,
                  const Place& place, Input& input, OctreeVolume<V, Allocator>& volume) {
    if (input.ok()) volume = builder.finish(children, place);
    if (builder.isOverBudget()) input.refuse(pastLimit("memoryBytes", limits.memoryBytes));
}

/// Whether Grid3d accepts these, with room to spare. It would throw where a reader has to return an error.
inline bool isUsableGrid(const Vec3d& origin, const Vec3d& cellSize) noexcept {
    const auto isUsable = [&](int i) {
        const std::uint64_t size = magnitudeBits(cellSize[i]);
        return isFinite(origin[i]) && size >= bitsOf(1e-300) && size <= bitsOf(1e300);
    };
    return isUsable(0) && isUsable(1) && isUsable(2);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
