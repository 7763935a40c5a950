// Closest hit and any hit, for one line and for batches.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>

#include "batch/batch.hpp"
#include "first_hit.hpp"
#include "hit.hpp"

namespace voxwalk {

/// An array, vector or span of 3D lines of one type.
template <class R>
concept LineRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Line3<std::ranges::range_value_t<R>>;

/// The scalar type of the lines in a LineRange.
template <LineRange R>
using ScalarOfRange = ScalarOf<std::ranges::range_value_t<R>>;

/// An array, vector or span of `T` that can be written to.
template <class R, class T>
concept RangeToFill = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                      std::same_as<std::ranges::range_reference_t<R>, T&>;

/// An array, vector or span of `std::uint8_t`, `bool` or another integer type that can be written to.
template <class R>
concept FlagRange = RangeToFill<R, std::ranges::range_value_t<R>> && std::integral<std::ranges::range_value_t<R>>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Detail Wanted, class V, class Lines, class Answers, class Filter>
std::size_t traceBatch(const VolumeView<V>& volume, const Lines& lines, Answers& answers, Rules rules, Filter& filter) {
    const auto count = lesser<std::size_t>(std::ranges::size(lines), std::ranges::size(answers));
    Batch<Wanted, V, std::ranges::range_value_t<Lines>, Filter, std::ranges::range_value_t<Answers>>::trace(
        volume, std::ranges::data(lines), std::ranges::data(answers), count, rules, filter);
    return count;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The first cell of `walk(line, rules)` that is occupied and that `filter` accepts, with its normal and its tEnter.
///
/// An invalid line misses. The cost does not grow with the number of empty cells crossed. Like every query, it never
/// allocates, locks or starts a thread, and throws only what the filter throws.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, CellFilter<ScalarOf<L>, VoxelOf<Vol>> Filter = AcceptAll>
[[nodiscard]] VOXWALK_INLINE Hit<ScalarOf<L>, VoxelOf<Vol>> traceCell(const Vol& volume, const L& line,
                                                                      Rules rules = {}, Filter filter = {}) {
    return detail::firstHit<detail::Detail::entry>(volume.view(), line, rules, filter);
}

/// Whether traceCell would hit. It is quicker, as it needs no face, time or voxel.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, CellFilter<ScalarOf<L>, VoxelOf<Vol>> Filter = AcceptAll>
[[nodiscard]] VOXWALK_INLINE bool occluded(const Vol& volume, const L& line, Rules rules = {}, Filter filter = {}) {
    return static_cast<bool>(detail::firstHit<detail::Detail::cell>(volume.view(), line, rules, filter));
}

/// Sets each of `hits` to what traceCell returns for that line, bit for bit, and returns how many it set: the size of
/// the shorter range.
///
/// It runs on the calling thread, and takes the lines in no fixed order. It is fastest with a few thousand lines or
/// more, and where runs of 16 to 64 are neighbours, as the pixels of a 4 x 4 or an 8 x 8 square are.
template <Volume Vol, LineRange Lines, RangeToFill<Hit<ScalarOfRange<Lines>, VoxelOf<Vol>>> Hits,
          CellFilter<ScalarOfRange<Lines>, VoxelOf<Vol>> Filter = AcceptAll>
std::size_t traceCells(const Vol& volume, const Lines& lines, Hits&& hits, Rules rules = {}, Filter filter = {}) {
    return detail::traceBatch<detail::Detail::entry>(volume.view(), lines, hits, rules, filter);
}

/// Sets each of `flags` to 1 if that line is occluded and to 0 if not. Otherwise it is like traceCells.
template <Volume Vol, LineRange Lines, FlagRange Flags,
          CellFilter<ScalarOfRange<Lines>, VoxelOf<Vol>> Filter = AcceptAll>
std::size_t occluded(const Vol& volume, const Lines& lines, Flags&& flags, Rules rules = {}, Filter filter = {}) {
    return detail::traceBatch<detail::Detail::cell>(volume.view(), lines, flags, rules, filter);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
