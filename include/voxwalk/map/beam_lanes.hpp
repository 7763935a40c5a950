// Beams that leave a sensor along one major axis, as the kernel sees them. layer.inl says how they are stepped.
#pragma once

#include <cstdint>
#include <span>

#include "../support/compiler.hpp"

namespace voxwalk::detail {

/// Lengths across the major axis count 2^-29 of a cell.
inline constexpr std::int32_t beamUnit = 1 << 29;

/// The lanes take a beam through this many layers at most, each of four slabs.
inline constexpr int mostBeamLayers = 256;

/// A slope or a start is off by under one unit, and each is added once a slab, or twice to `order`. This covers the
/// sum.
inline constexpr std::int32_t beamGuard = 16 * mostBeamLayers;

/// A column is the four cells of a layer at one place across it, and has a byte for each cell and for the plane after
/// each.
inline constexpr int columnBytes = 8;

/// The two axes across are mirrored, so that the beam runs forward on both.
struct alignas(64) BeamLanes {
    static constexpr int count = 16;

    std::int32_t rest[2][count];   ///< How far it is to the next plane.
    std::int32_t slope[2][count];  ///< How much of that a slab takes.
    std::int32_t step[2][count];   ///< What crossing that plane adds to `column`.
    std::int32_t order[count];     ///< The error term of the two axes: negative if the first is crossed first.
    std::int32_t column[count];    ///< The offset of the column that it is in.
    std::int32_t endColumn[count];
    std::int32_t endSlab[count];  ///< Counted from the start of the first layer. Negative for an unused lane.
};

struct BeamLayer {
    BeamLanes* beams;
    int count;      ///< The first so many beams reach it.
    int passing;    ///< The first so many go on beyond it.
    int firstSlab;  ///< Where they are. Unless they start here, that is a multiple of four.
    bool isFirst;
    std::uint8_t* columns;   ///< The first is spare.
    std::int32_t* doubtful;  ///< Room for `count` numbers.
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// Takes beams through a layer. Each marks its cells, or is listed as doubtful and marks none. Returns how many are.
VOXWALK_ENTRY int crossLayer(const BeamLayer& layer) noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
