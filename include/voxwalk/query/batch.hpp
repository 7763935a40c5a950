// A batch of lines: hands them to the vector kernels in bundles, and turns what those find into hits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bundle.hpp"
#include "dispatch.hpp"
#include "first_hit.hpp"
#include "stand_in.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// `Answer` is a Hit, or a flag where `Wanted` is Detail::cell.
template <Detail Wanted, class V, Line3 L, class Filter, class Answer>
class Batch {
public:
    static void trace(const VolumeView<V>& volume, const L* lines, Answer* answers, std::size_t count, Rules rules,
                      Filter& filter) {
        const BundleKernel kernel = suitsBundles(volume) ? bundleKernel() : nullptr;
        Batch batch(volume, lines, answers, rules, filter);
        while (kernel != nullptr && count >= smallestBundle) {
            const std::size_t done = batch.traceBundle(kernel, count);
            batch.lines_ += done;
            batch.answers_ += done;
            count -= done;
        }
        for (std::size_t i = 0; i < count; ++i) batch.traceSingly(i, nullptr);
    }

private:
    using T = ScalarOf<L>;

    /// Fewer rays would leave most lanes idle.
    static constexpr std::size_t smallestBundle = 16;

    Batch(const VolumeView<V>& volume, const L* lines, Answer* answers, Rules rules, Filter& filter) noexcept
        : volume_(volume), lines_(lines), answers_(answers), rules_(rules), filter_(filter) {}

    static bool suitsBundles(const VolumeView<V>& volume) noexcept {
        return !readsVisits<Filter, V> && !volume.pool.empty() && volume.pool.master.level <= deepestBundleLevel;
    }

    /// Traces some of the next `count` lines, and returns how many.
    std::size_t traceBundle(BundleKernel kernel, std::size_t count) {
        const Vec3i corner = volume_.pool.master.corner;
        if constexpr (std::same_as<L, Ray3f>) {
            count = lesser<std::size_t>(count, largestBundle);
            // Rays that start late are right either way, so a sample will do.
            std::uint32_t starts = 0;
            for (std::size_t k = 0; k < 8; ++k) starts |= magnitudeBits(lines_[k * count / 8].tMin);
            constexpr std::int32_t exactInFloat = 1 << 23;
            if (starts == 0 && Box3i{Vec3i::all(-exactInFloat), Vec3i::all(exactInFloat)}.contains(corner)) {
                return run(kernel, lines_, count, corner.as<float>());
            }
        }
        return traceStandIns(kernel, count);
    }

    VOXWALK_NOINLINE std::size_t traceStandIns(BundleKernel kernel, std::size_t count) {
        constexpr std::size_t most = 768;
        union Unset {
            Unset() noexcept {}  // NOLINT(modernize-use-equals-default): each ray is written before it is read
            Ray3f rays[most];
        } standIns;
        count = lesser(count, most);
        for (std::size_t i = 0; i < count; ++i) {
            prefetch(lines_ + lesser(i + 64, count - 1));
            makeStandIn(lines_[i], volume_.pool.master.corner, standIns.rays[i]);
        }
        return run(kernel, standIns.rays, count, {});
    }

    std::size_t run(BundleKernel kernel, const Ray3f* rays, std::size_t count, const Vec3f& corner) {
        kernel(volume_.pool,
               {rays, static_cast<int>(count), corner, 4 * partEdge(volume_.pool.master.level), rules_.ties,
                rules_.ends == Ends::open, Wanted != Detail::cell, answers_, sizeof(Answer), this, clear, read});
        return count;
    }

    static void clear(void* self, int first, int end) noexcept {
        Answer* const answers = static_cast<const Batch*>(self)->answers_;

        for (int i = first; i < end; ++i) answers[i] = Answer{};
    }

    static void read(void* self, const Findings& found) {
        const Batch batch = *static_cast<const Batch*>(self);  // a copy, which writing the answers cannot change
        constexpr std::int32_t firstDoubt = Wanted == Detail::cell ? Findings::inDoubt : Findings::crossed;
        for (int f = 0, count = found.count; f < count; ++f) {
            const auto i = static_cast<std::size_t>(found.ray[f]);
            const int verdict = found.verdict[f];
            if (verdict >= firstDoubt) [[unlikely]] {
                static_cast<const Batch*>(self)->settle(found, f);
                continue;
            }
            const Vec3i cell{found.cell[0][f], found.cell[1][f], found.cell[2][f]};
            const V voxel = voxelAt(batch.volume_, found.leaf[f], cell);
            if (!batch.accepts(cell, voxel)) {
                const Vec3i rejected = cell;
                static_cast<const Batch*>(self)->traceSingly(i, &rejected);
            } else if constexpr (Wanted == Detail::cell) {
                batch.answers_[i] = true;
            } else {
                writeHit(batch.answers_[i], batch.lines_[i], verdict, cell, found.cell[verdict][f], voxel);
            }
        }
    }

    /// The line enters `cell` along `axis`, after its start. So neither number on that axis is denormal. `hit` has
    /// been cleared.
    VOXWALK_ALWAYS_INLINE static void writeHit(Hit<T, V>& hit, const L& line, int axis, const Vec3i& cell,
                                               std::int32_t index, const V& voxel) noexcept {
        const Passage entry(line, axis, index);
        hit.cell = cell;
        hit.t = entry.enters();
        hit.voxel = voxel;
        storeAt(reinterpret_cast<Word*>(&hit.normal), axis, entry.facing());
    }

    [[nodiscard]] bool accepts(const Vec3i& cell, const V& voxel) const {
        if constexpr (readsVisits<Filter, V>) {
            return true;
        } else {
            return filter_(cell, voxel);
        }
    }

    VOXWALK_NOINLINE void settle(const Findings& found, int f) const {
        const auto i = static_cast<std::size_t>(found.ray[f]);
        // The cells of a supercover tie have an order that the kernels do not know.
        if (found.verdict[f] == Findings::unfit || rules_.ties == Ties::supercover) return traceSingly(i, nullptr);
        const Vec3i cell{found.cell[0][f], found.cell[1][f], found.cell[2][f]};
        const FoundVisit<L> exact = findVisit(lines_[i], rules_, cell);
        if (!exact.exists) return traceSingly(i, nullptr);
        const V voxel = voxelAt(volume_, found.leaf[f], cell);
        if (!accepts(cell, voxel)) return traceSingly(i, &cell);
        answer(i, {cell, exact.visit.normal, exact.visit.tEnter, voxel});
    }

    VOXWALK_NOINLINE void traceSingly(std::size_t i, const Vec3i* after) const {
        answer(i, firstHit<Wanted>(volume_, lines_[i], rules_, filter_, after));
    }

    void answer(std::size_t i, const Hit<T, V>& hit) const noexcept {
        if constexpr (Wanted == Detail::cell) {
            answers_[i] = static_cast<bool>(hit);
        } else {
            answers_[i] = hit;
        }
    }

    VolumeView<V> volume_;
    const L* lines_;
    Answer* answers_;
    Rules rules_;
    Filter& filter_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
