// What goes into the vector kernels: a stream of float rays. They know neither the line type nor the voxel type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <type_traits>

#include "../../geometry/box.hpp"
#include "../../geometry/line.hpp"
#include "../../octree/pool_view.hpp"
#include "../../octree/voxel_records.hpp"
#include "../../walk/rules.hpp"
#include "answer_writer.hpp"
#include "local_root.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The bytes that the kernels work in.
inline constexpr std::size_t streamRoom = std::size_t{96} << 10;

/// Some lines of an array, by their numbers.
template <Line3 L>
struct PickedLines {
    const L* lines;
    const std::uint16_t* numbers;
    int count;

    VOXWALK_ALWAYS_INLINE const L* operator[](int k) const noexcept { return lines + numbers[k]; }
};

/// What the obstacles of a local root may do to a line.
enum class Obstruction : std::uint8_t {
    none,
    after,   ///< It may meet one once it has left the root.
    before,  ///< It may meet one sooner.
};

/// Rays for the kernels. Rays with any tMin but zero are left in doubt.
///
/// One whose tMin is -0 may stand for a line from which it differs by two roundings in each number, so long as its
/// origin has the same floor and is whole only if the line's is. One that starts 256 cells or more from
/// the corner may also be 2^-20 of a cell off. Any other may differ by one rounding of tMax.
struct Stream {
    const Ray3f* rays;
    int count;
    Vec3f corner;  ///< The root's corner, in the rays' frame.
    Box3i bounds;  ///< The root's bounds, from its corner.
    const LocalRoot* root;
    Ties ties;
    bool areEndsOpen;
    bool readsVoxels;

    /// If set, the rays are the lines themselves, and the kernels write each one's Hit before they report it with an
    /// entry axis. Its voxel may be left to the writer.
    HitRecord* hits;
    const Word* wordRecords;  ///< The records of the volume, if a voxel is exactly a word.

    AnswerWriter* writer;
    void* room;  ///< streamRoom bytes.
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
