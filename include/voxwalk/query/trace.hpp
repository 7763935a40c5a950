#pragma once
// The queries, over the skipping walker.
#include <ranges>
#include "../octree/reading.hpp"
#include "../walk/walker.hpp"
#include "../simd/instruction_set.hpp"
#include "hit.hpp"

namespace voxwalk::inline VOXWALK_ISA {
struct AcceptAll {
    template <class V>
    VOXWALK_INLINE constexpr bool operator()(const Vec3i&, const V&) const noexcept { return true; }
};
template <class F, class T, class V>
concept CellFilter = std::predicate<F&, Vec3i, const V&> || std::predicate<F&, const Visit<T, 3>&, const V&>;

template <Volume Vol, Line3 L, class Visitor>
void forEachHit(const Vol& volume, const L& line, Rules rules, Visitor visitor) {
    const auto view = volume.view();
    if (view.pool.empty()) return;
    for (Walker<L> w(line, view.pool.looseBounds(), rules); !w.done();) {
        const Vec3i cell = w.cell();
        const auto found = view.pool.find(view.pool.offsetOf(cell));
        if (view.pool.form[found.index] == detail::Form::empty) {
            const int edge = detail::partEdge(found.level + 1);
            w.skip(detail::Place{{cell.x & -edge, cell.y & -edge, cell.z & -edge}, found.level}.box());
            continue;
        }
        if (const auto voxel = view.getCell(cell); voxel && !detail::goesOn(visitor, w.visit(), *voxel)) return;
        w.advance();
    }
}
template <Volume Vol, Line3 L, CellFilter<ScalarOf<L>, VoxelOf<Vol>> Filter = AcceptAll>
Hit<ScalarOf<L>, VoxelOf<Vol>> traceCell(const Vol& volume, const L& line, Rules rules = {}, Filter filter = {}) {
    Hit<ScalarOf<L>, VoxelOf<Vol>> hit;
    forEachHit(volume, line, rules, [&](const VisitOf<L>& visit, const VoxelOf<Vol>& voxel) {
        if constexpr (std::predicate<Filter&, Vec3i, const VoxelOf<Vol>&>) { if (!filter(visit.cell, voxel)) return true; }
        else if (!filter(visit, voxel)) return true;
        hit = {visit.cell, visit.normal, visit.tEnter, voxel};
        return false;
    });
    return hit;
}
template <Volume Vol, Line3 L, CellFilter<ScalarOf<L>, VoxelOf<Vol>> Filter = AcceptAll>
bool occluded(const Vol& volume, const L& line, Rules rules = {}, Filter filter = {}) { return bool(traceCell(volume, line, rules, filter)); }
template <Volume Vol, std::ranges::contiguous_range Lines, std::ranges::contiguous_range Hits, class Filter = AcceptAll>
void traceCells(const Vol& volume, const Lines& lines, Hits&& hits, Rules rules = {}, Filter filter = {}) {
    for (std::size_t i = 0; i < std::size(lines); ++i) hits[i] = traceCell(volume, lines[i], rules, filter);
}
template <Volume Vol, std::ranges::contiguous_range Lines, std::ranges::contiguous_range Flags, class Filter = AcceptAll>
void occluded(const Vol& volume, const Lines& lines, Flags&& flags, Rules rules = {}, Filter filter = {}) {
    for (std::size_t i = 0; i < std::size(lines); ++i) flags[i] = occluded(volume, lines[i], rules, filter);
}
}
