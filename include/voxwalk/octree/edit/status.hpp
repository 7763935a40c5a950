// Why an edit is refused.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "../../geometry/box.hpp"
#include "../../support/failure.hpp"
#include "../../support/joined.hpp"

namespace voxwalk {

/// What OctreeVolume::tryEdit reports in place of an exception.
enum class EditStatus : std::uint8_t {
    done,             ///< No edit was refused.
    outOfMemory,      ///< One would have passed the memory limit, or the allocator threw.
    outOfRange,       ///< One reached outside the index range, or `generate` was given 2^40 cells or more.
    invalidArgument,  ///< An array was not the size of its box, or a Sphere was not finite.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

using WideBox = Box<std::int64_t, 3>;

inline bool isInIndexRange(const WideBox& cells) noexcept {
    return WideBox{indexRange().min, indexRange().max}.encloses(cells);
}

/// `cells` is not empty.
[[noreturn]] VOXWALK_NOINLINE inline void failOutsideIndexRange(const WideBox& cells) {
    const bool startsInside = WideBox{indexRange().min, indexRange().max}.contains(cells.min);
    const Vec<std::int64_t, 3> cell = startsInside ? cells.max - Vec<std::int64_t, 3>::all(1) : cells.min;
    fail(std::out_of_range(joined("voxwalk: the edit reaches cell (", cell.x, ", ", cell.y, ", ", cell.z,
                                  "), outside the index range [-2^30, 2^30)")));
}

/// A source that is called for this many cells takes hours, however little it puts in them.
inline constexpr double generatedCellLimit = 0x1p40;

[[noreturn]] VOXWALK_NOINLINE inline void failOverGeneratedLimit() {
    fail(std::length_error("voxwalk: generate takes a box of fewer than 2^40 cells"));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
