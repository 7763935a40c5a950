// Turns what the vector kernels find into the answers of a batch.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "stream.hpp"
#include "../first_hit.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Lines and their answers. `Answer` is a Hit, or a flag where `Wanted` is Detail::cell.
///
/// The static functions are those of a Stream. `IsWritten` says whether that has `hits`. Each works on a copy of its
/// reader, which writing the answers cannot change.
template <Detail Wanted, class V, Line3 L, class Filter, class Answer>
struct Answers {
    VolumeView<V> volume;
    const L* lines;
    Answer* answers;
    Rules rules;
    Filter& filter;

    static void clear(const void* reader, int first, int end) noexcept {
        Answer* const answers = from(reader).answers;
        if constexpr (Wanted == Detail::cell) {
            for (int i = first; i < end; ++i) answers[i] = Answer{};
        } else if (first < end) {
            // A miss that the compiler can see into is stored field by field, and a copy in whole vectors.
            answers[first] = Answer{};
            memoryOptBarrier();
            unsigned char miss[sizeof(Answer)];
            memcpy(miss, answers + first, sizeof miss);
            for (int i = first + 1; i < end; ++i) memcpy(static_cast<void*>(answers + i), miss, sizeof miss);
        }
    }

    template <bool IsWritten>
    static void read(const void* reader, const Findings& found) {
        constexpr std::int32_t firstDoubt = Wanted == Detail::cell ? Findings::inDoubt : Findings::crossed;
        const Answers copy = from(reader);
        for (int f = 0, count = found.count; f < count; ++f) {
            const int axis = found.result[f];
            if (axis >= firstDoubt) [[unlikely]] {
                from(reader).settle(found, f);
                continue;
            }
            const Vec3i cell{found.cell[0][f], found.cell[1][f], found.cell[2][f]};
            const V voxel = voxelAt(copy.volume, found.leaf[f], cell);
            if (!copy.accepts(cell, voxel)) {
                from(reader).traceOn(found.ray[f], cell.x, cell.y, cell.z);
            } else {
                copy.template write<IsWritten>(found.ray[f], cell, voxel, axis, [&] { return found.cell[axis][f]; });
            }
        }
    }

    template <bool IsWritten>
    static void readBrick(const void* reader, const BrickFindings& found) {
        if (IsWritten && std::same_as<Filter, AcceptAll> && found.hasVoxels) return;
        const Answers copy = from(reader);
        const Node leaf = copy.volume.pool[found.leaf];
        const int first = found.first;
        for (const int k : SetBits(found.rays)) {
            const int child = found.entry[k] & (childCount - 1);
            const int axis = found.entry[k] >> 6;
            const auto indexOn = [&](int i) { return found.corner[i] + (child >> 2 * i & 3); };
            const Vec3i cell = Vec3i::from(indexOn);
            const V voxel = voxelOf<V>(copy.volume.records, leaf, child);
            if (!copy.accepts(cell, voxel)) {
                from(reader).traceOn(first + k, cell.x, cell.y, cell.z);
            } else {
                copy.template write<IsWritten>(first + k, cell, voxel, axis, [&] { return indexOn(axis); });
            }
        }
    }

    VOXWALK_NOINLINE void traceSingly(std::size_t i, const Vec3i* after = nullptr) const {
        answer(i, firstHit<Wanted>(volume, lines[i], rules, filter, after));
    }

private:
    static const Answers& from(const void* reader) noexcept { return *static_cast<const Answers*>(reader); }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool accepts(const Vec3i& cell, const V& voxel) const {
        if constexpr (readsVisits<Filter, V>) {
            return true;  // such filters never get as far as the kernels
        } else {
            return filter(cell, voxel);
        }
    }

    /// Line `i` enters `cell` along `axis`, after its start. So neither of its numbers on that axis is denormal.
    /// `indexOnAxis()` reads that component of the cell with no branch.
    template <bool IsWritten, class IndexOnAxis>
    VOXWALK_ALWAYS_INLINE void write(int i, const Vec3i& cell, const V& voxel, int axis,
                                     IndexOnAxis indexOnAxis) const noexcept {
        Answer& hit = answers[i];
        if constexpr (Wanted == Detail::cell) {
            hit = true;
        } else {
            if constexpr (!IsWritten) {
                const Interval entry(lines[i], axis, indexOnAxis());
                // g++ would copy the cell through the stack, in pieces that cannot be forwarded.
                hit.cell.x = optBarrier(cell.x);
                hit.cell.y = optBarrier(cell.y);
                hit.cell.z = optBarrier(cell.z);
                storeAt(reinterpret_cast<Word*>(&hit.normal), axis, entry.facing());
                hit.t = entry.enters();
            }
            hit.voxel = voxel;
        }
    }

    /// Goes on after a cell that the filter has rejected. A Vec3i would have to be stored for every cell.
    VOXWALK_NOINLINE void traceOn(int i, std::int32_t x, std::int32_t y, std::int32_t z) const {
        const Vec3i rejected{x, y, z};
        traceSingly(static_cast<std::size_t>(i), &rejected);
    }

    VOXWALK_NOINLINE void settle(const Findings& found, int f) const {
        const auto i = static_cast<std::size_t>(found.ray[f]);
        // The cells of a supercover tie have an order that the kernels do not know.
        if (found.result[f] == Findings::outOfRange || rules.ties == Ties::supercover) return traceSingly(i);
        const Vec3i cell{found.cell[0][f], found.cell[1][f], found.cell[2][f]};
        const FoundVisit<L> exact = findVisit(lines[i], rules, cell);
        if (!exact.exists) return traceSingly(i);
        const V voxel = voxelAt(volume, found.leaf[f], cell);
        if (!accepts(cell, voxel)) return traceSingly(i, &cell);
        answer(i, {cell, exact.visit.normal, exact.visit.tEnter, voxel});
    }

    void answer(std::size_t i, const Hit<ScalarOf<L>, V>& hit) const noexcept {
        if constexpr (Wanted == Detail::cell) {
            answers[i] = static_cast<bool>(hit);
        } else {
            answers[i] = hit;
        }
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
