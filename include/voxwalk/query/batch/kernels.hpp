// The way of a batch: streams of float rays go through the vector kernels, and what those cannot answer goes singly.
//
//     traceLines -> lines that are not float rays from t = 0 are rounded to such rays     (rounding/)
//                -> traceStream: up to 32,768 rays     (stream_tracer.inl)
//                     |- neighbours     a packet of up to 64 descends as one widened ray, its shaft     (packet/)
//                     '- the others     one ray descends in each lane     (incoherent_rays.inl)
//                -> the lanes and the AnswerWriter write each clear hit
//                -> each ray left in doubt is traced by itself, with findNext
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "../../simd/dispatch.hpp"
#include "../../support/uninitialised.hpp"
#include "../projection.hpp"
#include "answer_writer.hpp"
#include "batch.hpp"
#include "lookahead.hpp"
#include "stream.hpp"

#define VOXWALK_KERNELS "../query/batch/kernels.inl"
#include "../../simd/for_each_target.inl"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The lines of a batch that have yet to be traced.
template <Line3 L>
class Batch {
public:
    Batch(const Tree& tree, const L* lines, std::size_t count, Rules rules, const Answers& answers) noexcept
        : tree_(tree), lines_(lines), count_(count), rules_(rules), answers_(answers) {}

    void trace() noexcept {
        const bool suitsStreams =
            VOXWALK_DISPATCH(width) > 1 && !tree_.pool.empty() && tree_.pool.root.level <= deepestStreamLevel;
        while (suitsStreams && count_ >= smallestStream) {
            const std::size_t done = traceSome();
            lines_ += done;
            answers_.data = answerAt(answers_, done);
            count_ -= done;
        }
        for (std::size_t i = 0; i < count_; ++i) traceSingly(i);
    }

private:
    /// Fewer are quicker one by one, as lanes would wait for the longest ray.
    static constexpr std::size_t smallestStream = 32;

    /// Traces some of the next lines as one stream, and returns how many.
    std::size_t traceSome() noexcept {
        if constexpr (std::same_as<L, Ray3f>) {
            const Vec3i corner = tree_.pool.root.corner;
            const auto count = lesser<std::size_t>(count_, largestStream);
            // Rays that start late are right either way, so a sample will do.
            std::uint32_t starts = 0;
            for (std::size_t k = 0; k < 8; ++k) starts |= magnitudeBits(lines_[k * count / 8].tMin);
            constexpr std::int32_t exactInFloat = 1 << 23;
            if (starts == 0 && Box3i{Vec3i::all(-exactInFloat), Vec3i::all(exactInFloat)}.contains(corner)) {
                return traceRays(lines_, count, corner.as<float>());
            }
        }
        return traceRounded();
    }

    VOXWALK_NOINLINE std::size_t traceRounded() noexcept {
        constexpr std::size_t most = 768;
        Uninitialised<Ray3f, most> rays;
        const std::size_t count = lesser(count_, most);
        VOXWALK_DISPATCH(roundToRays(lines_, static_cast<int>(count), tree_.pool.root.corner, rays.values));
        return traceRays(rays.values, count, {});
    }

    /// `rays` are the next lines, or stand for them, in a frame where the root's corner is `corner`.
    std::size_t traceRays(const Ray3f* rays, std::size_t count, const Vec3f& corner) noexcept {
        const PoolView& pool = tree_.pool;
        AnswerWriter writer(tree_, lines_, static_cast<int>(count), answers_, rays);
        const Stream stream{.rays = rays,
                            .count = static_cast<int>(count),
                            .corner = corner,
                            .bounds = Place{{}, pool.root.level}.boxOfChildren(rangeOf(pool.occupancy[rootIndex])),
                            .ties = rules_.ties,
                            .areEndsOpen = rules_.ends == Ends::open,
                            .readsVoxels = answers_.detail != Detail::existence,
                            .hits = writer.hitRecords(),
                            .wordRecords = tree_.voxelSize == sizeof(Word) ? tree_.records : nullptr,
                            .writer = &writer};
        Lookahead lookahead(lines_, sizeof(L), answers_);
        VOXWALK_DISPATCH(traceStream(pool, stream, lookahead));
        writer.forEachInDoubt([this](int ray) { traceSingly(static_cast<std::size_t>(ray)); });
        return count;
    }

    VOXWALK_NOINLINE void traceSingly(std::size_t i) const noexcept {
        Search<L> search(tree_, lines_[i], rules_, answers_.detail);
        writeAnswer(answers_, i, findNext(search) ? &search : nullptr);
    }

    const Tree& tree_;
    const L* lines_;
    std::size_t count_;
    Rules rules_;
    Answers answers_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

template <Line3 L>
void traceLines(const Tree& tree, const L* lines, std::size_t count, Rules rules, const Answers& answers) noexcept {
    Batch<L>(tree, lines, count, rules, answers).trace();
}

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
