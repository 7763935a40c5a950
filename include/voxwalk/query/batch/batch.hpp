// A batch of lines, as its caller sees it.
//
// The kernels behind traceLines know the answers only as bytes, and call nothing back. So they can be compiled once,
// elsewhere, for every voxel type. A filter is applied to their answers afterwards.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>

#include "../single/search.hpp"

namespace voxwalk::detail {

/// An array with an answer for each line. What an answer is depends on `detail`:
///
///     existence   an integer, whose lowest byte is at `valueOffset`
///     cell        the cell, and the voxel at `valueOffset`
///     entry       a Hit, whose voxel is at `valueOffset`
struct Answers {
    Detail detail;
    void* data;
    std::size_t stride;
    std::size_t valueOffset;
    const void* miss;  ///< The answer of a line that hits nothing.
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// Answers each line with its first occupied cell.
template <Line3 L>
void traceLines(const Tree& tree, const L* lines, std::size_t count, Rules rules, const Answers& answers) noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <std::integral Flag>
Answers flagAnswers(Flag* flags) noexcept {
    static constexpr Flag miss{};
    const std::size_t lowestByte = std::endian::native == std::endian::little ? 0 : sizeof(Flag) - 1;
    return {Detail::existence, flags, sizeof(Flag), lowestByte, &miss};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
