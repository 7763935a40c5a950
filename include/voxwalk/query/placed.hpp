// The ray queries in world units. Each converts its lines to cell space, and its answers back.
#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <utility>

#include "../geometry/placement.hpp"
#include "all_hits.hpp"
#include "batch/workspace.hpp"
#include "trace_batch.hpp"

namespace voxwalk {

/// The first occupied cell of a volume at a Grid or a Placement. It is false for a miss, as the default one is.
template <class T, class V>
struct PlacedHit {
    Hit<T, V> local;   ///< The cell, its face and its voxel, in the volume's own space.
    Vec<T, 3> point;   ///< Where the line enters the cell, in the world.
    Vec<T, 3> normal;  ///< That face's unit normal in the world. Zero if the line starts inside.
    T t = 0;           ///< When the world line enters the cell.

    /// Whether anything was hit.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return static_cast<bool>(local); }

    /// Compares every field. All misses are equal.
    VOXWALK_INLINE friend constexpr bool operator==(const PlacedHit& a, const PlacedHit& b) {
        return a.local == b.local && a.point == b.point && a.normal == b.normal && a.t == b.t;
    }
};

/// A Visit, or a Run, in a volume at a Grid or a Placement.
template <class T, class Local = Visit<T, 3>>
struct PlacedVisit {
    Local local;       ///< The same in the volume's own space.
    Vec<T, 3> point;   ///< Where the line enters it, in the world.
    Vec<T, 3> normal;  ///< That face's unit normal in the world. Zero if the line starts inside.
    T tEnter = 0;      ///< When the world line enters it.
    T tExit = 0;       ///< When the world line leaves it, or ends.
};

/// What forEachRun gives in world units.
template <class T>
using PlacedRun = PlacedVisit<T, Run<T>>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Transform X, class L>
VOXWALK_INLINE L lineInCells(const X& transform, const L& line) noexcept {
    static_assert(Line3<L>, "voxwalk: the line must be a Ray3f, Ray3d, Segment3f or Segment3d");
    static_assert(std::same_as<typename X::Scalar, ScalarOf<L>>,
                  "voxwalk: the grid or placement and the line must both be float or both double");
    return transform.toCells(line);
}

/// The hit of a line that is already `inCells`, in the world.
template <Transform X, Line3 L, class V>
VOXWALK_INLINE PlacedHit<ScalarOf<L>, V> hitInWorld(const X& transform, const L& inCells,
                                                    const Hit<ScalarOf<L>, V>& hit) noexcept {
    if (!hit) return {};
    return {hit, transform.toWorld(hitPoint(inCells, hit)), transform.normalToWorld(hit.normal), hit.t};
}

/// The same for a Visit or a Run that starts in `cell`.
template <Transform X, Line3 L, class Local>
PlacedVisit<ScalarOf<L>, Local> visitInWorld(const X& transform, const L& inCells, const Vec3i& cell,
                                             const Local& local) noexcept {
    const auto entry = hitInWorld(transform, inCells, Hit<ScalarOf<L>, bool>{cell, local.normal, local.tEnter});
    return {local, entry.point, entry.normal, local.tEnter, local.tExit};
}

/// Converts `lines` to cell space as many at a time as a workspace holds, and traces those as a batch.
template <Detail Wanted, class V, Transform X, Line3 L, class Answer, class Filter>
void tracePlaced(const VolumeView<V>& volume, const X& givenTransform, std::span<const L> lines, Answer* answers,
                 Rules rules, Filter& filter) {
    using LocalHit = Hit<ScalarOf<L>, V>;
    constexpr bool convertsHits = std::same_as<Answer, PlacedHit<ScalarOf<L>, V>>;
    constexpr std::size_t most = Workspace::size / (sizeof(L) + (convertsHits ? sizeof(LocalHit) : 0)) / 64 * 64;
    const X transform = givenTransform;  // a copy, which no store to a line can change

    const auto traceSome = [&](std::size_t first, std::span<L> inCells, LocalHit* hits) {
        for (std::size_t i = 0; i < inCells.size(); ++i) inCells[i] = lineInCells(transform, lines[first + i]);
        if constexpr (convertsHits) {
            std::span<LocalHit> found(hits, inCells.size());
            traceBatch<Wanted>(volume, inCells, found, rules, filter);
            for (std::size_t i = 0; i < inCells.size(); ++i)
                answers[first + i] = hitInWorld(transform, inCells[i], hits[i]);
        } else {
            std::span<Answer> found(answers + first, inCells.size());
            traceBatch<Wanted>(volume, inCells, found, rules, filter);
        }
    };

    const Workspace workspace;
    L* room = static_cast<L*>(workspace.data());
    L oneLine;
    LocalHit oneHit;
    const bool hasRoom = room != nullptr && most != 0;
    const std::size_t step = hasRoom ? most : 1;
    for (std::size_t first = 0; first < lines.size(); first += step) {
        traceSome(first, {hasRoom ? room : &oneLine, lesser(step, lines.size() - first)},
                  hasRoom ? reinterpret_cast<LocalHit*>(room + most) : &oneHit);
    }
}

template <Detail Wanted, class Vol, Transform X, class Lines, class Output, class Filter>
std::size_t tracePlacedBatch(const Vol& volume, const X& transform, const Lines& lines, Output& output, Rules rules,
                             Filter& filter) {
    using Local = HitOf<Vol, std::ranges::range_value_t<Lines>>;
    constexpr bool takesPlacedHits = RangeToFill<Output&, PlacedHit<decltype(Local::t), decltype(Local::voxel)>>;
    if constexpr (areBatchArguments<Wanted, Vol, Lines, std::conditional_t<takesPlacedHits, std::span<Local>, Output&>,
                                    Filter>()) {
        tracePlaced<Wanted, VoxelOf<Vol>>(volume.view(), transform, checkedLines(lines, output),
                                          std::ranges::data(output), rules, filter);
    }
    return std::ranges::size(lines);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The first occupied cell that the world line `line` meets in `volume`, which lies at `transform`.
///
/// Rules and the filter are those of traceCell, and apply in cell space. The world point is rounded, so start a
/// secondary ray into the same volume from `hitPoint(transform.toCells(line), hit.local)`.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Transform X, class L, class Filter = AcceptAll>
[[nodiscard]] VOXWALK_INLINE PlacedHit<typename X::Scalar, VoxelOf<Vol>> traceCell(const Vol& volume,
                                                                                   const X& transform, const L& line,
                                                                                   Rules rules = {},
                                                                                   Filter filter = {}) {
    const L inCells = detail::lineInCells(transform, line);
    return detail::hitInWorld(transform, inCells, traceCell(volume, inCells, rules, static_cast<Filter&&>(filter)));
}

/// The same under the default rules.
template <Volume Vol, Transform X, class L, detail::NotRules Filter>
[[nodiscard]] auto traceCell(const Vol& volume, const X& transform, const L& line, Filter filter) {
    return traceCell(volume, transform, line, Rules{}, std::move(filter));
}

/// Whether that would hit.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Transform X, class L, class Filter = AcceptAll>
    requires(!std::ranges::range<const L>)
[[nodiscard]] VOXWALK_INLINE bool occluded(const Vol& volume, const X& transform, const L& line, Rules rules = {},
                                           Filter filter = {}) {
    return occluded(volume, detail::lineInCells(transform, line), rules, static_cast<Filter&&>(filter));
}

/// The same under the default rules.
template <Volume Vol, Transform X, class L, detail::NotRules Filter>
    requires(!std::ranges::range<const L>)
[[nodiscard]] bool occluded(const Vol& volume, const X& transform, const L& line, Filter filter) {
    return occluded(volume, transform, line, Rules{}, std::move(filter));
}

/// traceCells for lines in the world. `hits` are PlacedHits, or plain Hits, which are quicker and have the same `t`.
///
/// It borrows a second block of memory beside the batch's own.
template <Volume Vol, Transform X, std::ranges::range Lines, class Hits, class Filter = AcceptAll>
std::size_t traceCells(const Vol& volume, const X& transform, const Lines& lines, Hits&& hits, Rules rules = {},
                       Filter filter = {}) {
    return detail::tracePlacedBatch<detail::Detail::entry>(volume, transform, lines, hits, rules, filter);
}

/// The same under the default rules.
template <Volume Vol, Transform X, std::ranges::range Lines, class Hits, detail::NotRules Filter>
std::size_t traceCells(const Vol& volume, const X& transform, const Lines& lines, Hits&& hits, Filter filter) {
    return detail::tracePlacedBatch<detail::Detail::entry>(volume, transform, lines, hits, {}, filter);
}

/// Sets each of `flags` to whether that line in the world is occluded.
template <Volume Vol, Transform X, std::ranges::range Lines, class Flags, class Filter = AcceptAll>
std::size_t occluded(const Vol& volume, const X& transform, const Lines& lines, Flags&& flags, Rules rules = {},
                     Filter filter = {}) {
    return detail::tracePlacedBatch<detail::Detail::existence>(volume, transform, lines, flags, rules, filter);
}

/// The same under the default rules.
template <Volume Vol, Transform X, std::ranges::range Lines, class Flags, detail::NotRules Filter>
std::size_t occluded(const Vol& volume, const X& transform, const Lines& lines, Flags&& flags, Filter filter) {
    return detail::tracePlacedBatch<detail::Detail::existence>(volume, transform, lines, flags, {}, filter);
}

/// forEachHit for a line in the world. The visitor takes a PlacedVisit and the voxel.
template <Volume Vol, Transform X, class L, class Visitor>
void forEachHit(const Vol& volume, const X& transform, const L& line, Rules rules, Visitor&& visitor) {
    const L inCells = detail::lineInCells(transform, line);
    forEachHit(volume, inCells, rules, [&](const VisitOf<L>& visit, const VoxelOf<Vol>& voxel) {
        return visitor(detail::visitInWorld(transform, inCells, visit.cell, visit), voxel);
    });
}

/// The same under the default rules.
template <Volume Vol, Transform X, Line3 L, class Visitor>
void forEachHit(const Vol& volume, const X& transform, const L& line, Visitor&& visitor) {
    forEachHit(volume, transform, line, Rules{}, visitor);
}

/// forEachRun for a line in the world. The visitor takes a PlacedRun and the voxel.
template <Volume Vol, Transform X, class L, class Visitor>
void forEachRun(const Vol& volume, const X& transform, const L& line, Rules rules, Visitor&& visitor) {
    const L inCells = detail::lineInCells(transform, line);
    forEachRun(volume, inCells, rules, [&](const Run<ScalarOf<L>>& run, const VoxelOf<Vol>& voxel) {
        return visitor(detail::visitInWorld(transform, inCells, run.first, run), voxel);
    });
}

/// The same under the default rules.
template <Volume Vol, Transform X, Line3 L, class Visitor>
void forEachRun(const Vol& volume, const X& transform, const L& line, Visitor&& visitor) {
    forEachRun(volume, transform, line, Rules{}, visitor);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
