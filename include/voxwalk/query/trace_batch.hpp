// Closest hit and any hit, for batches of lines.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "../support/failure.hpp"
#include "../support/joined.hpp"
#include "../support/uninitialised.hpp"
#include "batch/batch.hpp"
#include "exit_time.hpp"
#include "trace.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#include "batch/kernels.hpp"
#endif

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

template <Detail Wanted, class Vol, class Lines, class Output, class Filter>
consteval bool areBatchArguments() {
    constexpr bool areLines = LineRange<Lines>;
    static_assert(areLines,
                  "voxwalk: the lines must be an array, vector or span of Ray3f, Ray3d, Segment3f or Segment3d");
    if constexpr (areLines) {
        using L = std::ranges::range_value_t<Lines>;
        constexpr bool areHits = Wanted != Detail::entry || RangeToFill<Output, HitOf<Vol, L>>;
        constexpr bool areFlags = Wanted != Detail::existence || FlagRange<Output>;
        constexpr bool areOthersRight = areQueryArguments<Vol, L, Filter>();
        static_assert(
            areHits || !areOthersRight,
            "voxwalk: the hits must be a writable array, vector or span of Hit<the lines' scalar, the volume's voxel>");
        static_assert(areFlags,
                      "voxwalk: the flags must be a writable array, vector or span of integers, and not vector<bool>");
        return areOthersRight && areHits && areFlags;
    }
    return false;
}

[[noreturn]] VOXWALK_NOINLINE inline void failTooFewAnswers(std::size_t lines, std::size_t answers) {
    fail(
        std::invalid_argument(joined("voxwalk: a batch of ", lines, " lines has room for only ", answers, " answers")));
}

/// `lines` as a span. Throws unless `output` has an answer for each.
template <LineRange Lines, class Output>
std::span<const std::ranges::range_value_t<Lines>> checkedLines(const Lines& lines, Output& output) {
    const std::size_t count = std::ranges::size(lines);
    if (const std::size_t room = std::ranges::size(output); room < count) failTooFewAnswers(count, room);
    return {std::ranges::data(lines), count};
}

/// What a filter needs of a hit.
template <class V>
struct CellAndVoxel {
    Vec3i cell{Hit<float, V>::missed, 0, 0};
    V voxel{};
};

/// Traces `lines` into an array of Hit or of CellAndVoxel.
template <class V, Line3 L, class Answer>
void traceInto(const VolumeView<V>& volume, std::span<const L> lines, Rules rules, Answer* answers) {
    const Answer miss;
    const auto voxelOffset = reinterpret_cast<const char*>(&miss.voxel) - reinterpret_cast<const char*>(&miss);
    const Detail detail = std::same_as<Answer, CellAndVoxel<V>> ? Detail::cell : Detail::entry;
    traceLines(Access::treeOf(volume), lines.data(), lines.size(), rules,
               {detail, answers, sizeof(Answer), static_cast<std::size_t>(voxelOffset), &miss});
}

/// The answer of one line, traced by itself. `refused` is its first occupied cell, which the filter has seen.
template <class Answer, class V, Line3 L, class Filter>
VOXWALK_NOINLINE Answer answerOf(const VolumeView<V>& volume, const L& line, Rules rules, Filter& filter,
                                 const Vec3i& refused) {
    constexpr Detail wanted = std::integral<Answer> ? Detail::existence : Detail::entry;
    Search<L> search(Access::treeOf(volume), line, rules, detailFor<wanted, Filter, V>);
    if (rules.ties == Ties::supercover) {
        findNext(search);  // a cell alone does not say which others of its tie come after it
    } else {
        search.startAfter(refused);
    }
    const bool isHit = findAccepted(volume, search, filter);
    if constexpr (std::integral<Answer>) {
        return Answer{isHit};
    } else {
        return isHit ? hitOf<V>(search) : Answer{};
    }
}

/// Whether `filter` accepts the cell that was `found` for `line`.
template <class V, Line3 L, class Found, class Filter>
bool accepts(Filter& filter, const L& line, Rules rules, const Found& found) {
    if constexpr (readsVisits<Filter, V>) {
        const VisitOf<L> visit{found.cell, found.normal, found.t, exitTime(line, rules, found.cell, found.t)};
        return filter(visit, found.voxel);
    } else {
        return filter(Vec3i(found.cell), found.voxel);
    }
}

/// The kernels find each line's first occupied cell. Only the lines whose cell the filter refuses go on, singly.
template <class V, Line3 L, class Answer, class Filter>
void traceFiltered(const VolumeView<V>& volume, std::span<const L> lines, Answer* answers, Rules rules,
                   Filter& filter) {
    // Flags have no room for what the filter reads, so that goes to the stack. Either way it stays in the cache.
    constexpr bool areFlags = std::integral<Answer>;
    using Found = std::conditional_t<readsVisits<Filter, V>, Hit<ScalarOf<L>, V>, CellAndVoxel<V>>;
    constexpr std::size_t most = areFlags ? greater<std::size_t>((1 << 14) / sizeof(Found), 1) : 1 << 12;
    Uninitialised<Found, areFlags ? most : 1> room;
    for (std::size_t first = 0; first < lines.size(); first += most) {
        const std::span<const L> some = lines.subspan(first, lesser(most, lines.size() - first));
        auto* const found = [&] {
            if constexpr (areFlags) {
                return room.values;
            } else {
                return answers + first;
            }
        }();
        traceInto(volume, some, rules, found);
        for (std::size_t i = 0; i < some.size(); ++i) {
            const bool isHit = found[i].cell.x != Hit<float, V>::missed;
            if (isHit && !accepts<V>(filter, some[i], rules, found[i])) {
                answers[first + i] = answerOf<Answer>(volume, some[i], rules, filter, found[i].cell);
            } else if constexpr (areFlags) {
                answers[first + i] = isHit;
            }
        }
    }
}

template <Detail Wanted, class Vol, class Lines, class Output, class Filter>
std::size_t traceBatch(const Vol& volume, const Lines& given, Output& output, Rules rules, Filter& filter) {
    if constexpr (areBatchArguments<Wanted, Vol, Lines, Output&, Filter>()) {
        using V = VoxelOf<Vol>;
        using Answer = std::ranges::range_value_t<Output>;
        const VolumeView<V> view = volume.view();
        const auto lines = checkedLines(given, output);
        Answer* const answers = std::ranges::data(output);

        if constexpr (!std::same_as<Filter, AcceptAll>) {
            traceFiltered(view, lines, answers, rules, filter);
        } else if constexpr (std::integral<Answer>) {
            traceLines(Access::treeOf(view), lines.data(), lines.size(), rules, flagAnswers(answers));
        } else {
            traceInto(view, lines, rules, answers);
        }
        return lines.size();
    } else {
        return 0;
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Sets one of `hits` for each of `lines` to what traceCell returns for it, bit for bit, and returns how many it set.
///
/// `lines` is a LineRange, and `hits` an array, vector or span of Hit. Throws std::invalid_argument, and sets none, if
/// there are fewer hits than lines. It runs on the calling thread, and takes the lines in no fixed order. It is fastest
/// with a few thousand lines or more, and where runs of 16 to 64 are neighbours, as the pixels of a 4 x 4 or an 8 x 8
/// square are. It allocates only while more batches run at once than ever before.
template <class Vol, class Lines, class Hits, class Filter = AcceptAll>
std::size_t traceCells(const Vol& volume, const Lines& lines, Hits&& hits, Rules rules = {}, Filter filter = {}) {
    return detail::traceBatch<detail::Detail::entry>(volume, lines, hits, rules, filter);
}

/// The same under the default rules.
template <class Vol, class Lines, class Hits, detail::NotRules Filter>
    requires(!Transform<Lines>)
std::size_t traceCells(const Vol& volume, const Lines& lines, Hits&& hits, Filter filter) {
    return detail::traceBatch<detail::Detail::entry>(volume, lines, hits, {}, filter);
}

/// Sets each of `flags`, a FlagRange, to 1 if that line is occluded and to 0 if not. Otherwise it is like traceCells.
template <class Vol, std::ranges::range Lines, class Flags, class Filter = AcceptAll>
std::size_t occluded(const Vol& volume, const Lines& lines, Flags&& flags, Rules rules = {}, Filter filter = {}) {
    return detail::traceBatch<detail::Detail::existence>(volume, lines, flags, rules, filter);
}

/// The same under the default rules.
template <class Vol, std::ranges::range Lines, class Flags, detail::NotRules Filter>
std::size_t occluded(const Vol& volume, const Lines& lines, Flags&& flags, Filter filter) {
    return detail::traceBatch<detail::Detail::existence>(volume, lines, flags, {}, filter);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
