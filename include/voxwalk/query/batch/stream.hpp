// What passes between a batch and the vector kernels, which know neither its line type nor its voxel type.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../geometry/box.hpp"
#include "../../geometry/line.hpp"
#include "../../octree/pool_view.hpp"
#include "../../octree/voxel_records.hpp"
#include "../../walk/rules.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Coordinates have 14 bits in the kernels, and floats would blur the cells of a wider root.
inline constexpr int deepestStreamLevel = 6;

/// A ray's number has 15 bits there.
inline constexpr int largestStream = 1 << 15;

/// Rays that have found their first occupied cell, in no fixed order. A ray that is never reported hits nothing.
struct Findings {
    static constexpr int capacity = 128;

    /// Beside the entry axes 0, 1 and 2:
    static constexpr std::int32_t crossed = 3;  ///< The ray hits the cell, but the face is in doubt.
    static constexpr std::int32_t inDoubt = 4;  ///< The ray hits nothing before the cell, and perhaps not that.
    static constexpr std::int32_t outOfRange = 5;    ///< The ray was not traced. Only `ray` is set.

    int count = 0;
    std::int32_t ray[capacity];
    std::int32_t result[capacity];
    std::int32_t cell[3][capacity];
    std::uint32_t leaf[capacity];
};

/// A set of a packet's rays has 64 bits.
inline constexpr int largestPacket = 64;

/// Neighbouring rays whose first occupied cells are in one brick, and are entered through a face that is not in doubt.
struct BrickFindings {
    int first;  ///< The ray that bit 0 of `rays` stands for.
    std::uint64_t rays;
    std::uint32_t leaf;
    std::int32_t corner[3];
    bool hasVoxels;                     ///< Whether the kernels, if they have written the Hits, have put the voxels in.
    std::int32_t entry[largestPacket];  ///< For each of those rays, its child plus 64 times its entry axis.
};

/// The bytes of a Hit<float, V> whose voxel fits in a link.
struct HitRecord {
    std::int32_t cell[3];
    std::int32_t normal[3];
    float t;
    std::uint32_t voxel;
};

/// Rays for the kernels. Rays with any tMin but zero come back outOfRange.
///
/// One whose tMin is -0 may stand for a line from which it differs by two roundings in each number, so long as its
/// origin has the same floor and is whole only if the line's is. Any other may differ by one rounding of tMax.
struct Stream {
    const Ray3f* rays;
    int count;
    Vec3f corner;  ///< The root's corner, in the rays' frame.
    Box3i bounds;  ///< Whole children of the root that hold every occupied cell, from its corner.
    Ties ties;
    bool areEndsOpen;
    bool readsVoxels;

    /// If set, the rays are the lines themselves, and the kernels write each one's Hit before they report it with an
    /// entry axis. Its voxel may be left to the reader.
    HitRecord* hits;
    const Word* wordRecords;  ///< The records of the volume, if a voxel is exactly a word.

    // These are only to be prefetched, and go on past the stream.
    const void* lines;
    std::size_t lineSize;
    const void* answers;
    std::size_t answerSize;

    const void* reader;
    void (*clear)(const void* reader, int first, int end);  ///< Called for each ray before it can be found.
    void (*read)(const void* reader, const Findings&);
    void (*readBrick)(const void* reader, const BrickFindings&);
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
