// The way of a batch: streams of float rays go through the vector kernels, and what those cannot answer goes singly.
//
//     traceLines -> a wide volume is traced one part at a time     (local_root.hpp)
//                -> lines that are not float rays from t = 0 are rounded to such rays     (rounding/)
//                -> traceStream: up to 32,768 rays     (stream_tracer.inl)
//                     |- neighbours     a packet of up to 64 descends as one widened ray, its shaft     (packet/)
//                     '- the others     one ray descends in each lane     (incoherent_rays.inl)
//                -> the lanes and the AnswerWriter write each clear hit
//                -> each ray left in doubt is traced by itself, with findNext
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>

#include "../../simd/dispatch.hpp"
#include "../../support/uninitialised.hpp"
#include "../projection.hpp"
#include "answer_writer.hpp"
#include "batch.hpp"
#include "lookahead.hpp"
#include "samples.hpp"
#include "stream.hpp"
#include "workspace.hpp"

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
        if (count_ >= smallestStream && VOXWALK_DISPATCH(width) > 1 && !tree_.pool.empty()) traceStreams();
        for (std::size_t i = 0; i < count_; ++i) traceSingly(i);
    }

private:
    /// Fewer are quicker one by one, as lanes would wait for the longest ray.
    static constexpr int smallestStream = 32;

    /// How many lines are rounded, or sorted among local roots, at a time.
    static constexpr int chunk = 2048;

    struct Room {
        alignas(64) std::byte forKernels[streamRoom];
        Uninitialised<Ray3f, chunk> rays;
        std::uint16_t numbers[chunk];  ///< Of the lines that have no answer yet.
        Obstruction obstructions[chunk];
    };

    VOXWALK_NOINLINE void traceStreams() noexcept {
        static_assert(sizeof(Room) <= Workspace::size);
        const Workspace workspace;
        if (workspace.data() == nullptr) return;
        room_ = ::new (workspace.data()) Room;
        while (count_ >= smallestStream) {
            const int done = tree_.pool.root.level <= deepestStreamLevel ? traceUnderOwnRoot() : traceUnderLocalRoots();
            lines_ += done;
            answers_.data = answerAt(answers_, std::size_t(done));
            count_ -= std::size_t(done);
        }
    }

    [[nodiscard]] int upTo(int most) const noexcept { return static_cast<int>(lesser(count_, std::size_t(most))); }

    PickedLines<L> pickNext() noexcept {
        const int count = upTo(chunk);
        for (int k = 0; k < count; ++k) room_->numbers[k] = static_cast<std::uint16_t>(k);
        return {lines_, room_->numbers, count};
    }

    // These two trace some of the next lines, and return how many.

    int traceUnderOwnRoot() noexcept {
        const LocalRoot root(tree_.pool);
        const bool areRays = needNoRounding(lines_, upTo(largestStream), root.place.corner);
        PickedLines<L> lines = areRays ? PickedLines<L>{lines_, nullptr, upTo(largestStream)} : pickNext();
        const int count = lines.count;
        traceUnder(root, lines, areRays);
        return count;
    }

    /// Each local root is put where one of the lines that are left starts, or in turn where one hits.
    int traceUnderLocalRoots() noexcept {
        // A root pays if it answers one line in this many. After two that do not, the rest go singly.
        constexpr int linesPerAnswer = 12;
        PickedLines<L> left = pickNext();
        const int count = left.count;
        for (int turn = 0, failures = 0; left.count >= smallestStream && failures < 2; ++turn) {
            const int before = left.count;
            const LocalRoot root(tree_.pool, turn % 2 == 0 ? startOfSome(left) : hitOfSome(tree_, left, rules_));
            traceUnder(root, left, before == count && needNoRounding(lines_, count, root.place.corner));
            failures = (before - left.count) * linesPerAnswer < before ? failures + 1 : 0;
        }
        for (int k = 0; k < left.count; ++k) traceSingly(left.numbers[k]);
        return count;
    }

    /// Answers what it can of `lines`, and leaves the others in it.
    VOXWALK_NOINLINE void traceUnder(const LocalRoot& root, PickedLines<L>& lines, bool areRays) noexcept {
        const Ray3f* rays = room_->rays.values;
        if constexpr (std::same_as<L, Ray3f>) rays = areRays ? lines_ : rays;
        if (!areRays) VOXWALK_DISPATCH_LANES(roundToRays(lines, root, room_->rays.values, room_->obstructions));

        const bool areInARow = areRays || lines.numbers[lines.count - 1] == lines.count - 1;
        AnswerWriter writer(tree_, lines_, areInARow ? nullptr : lines.numbers, lines.count, answers_, rays);
        PoolView pool = tree_.pool;
        pool.root = root.place;
        const Vec3i corner = root.place.corner;
        const Box3i bounds = root.bounds.empty() ? Box3i{} : Box3i{root.bounds.min - corner, root.bounds.max - corner};
        [[maybe_unused]] const Stream stream{.rays = rays,
                                             .count = lines.count,
                                             .corner = areRays ? corner.as<float>() : Vec3f{},
                                             .bounds = bounds,
                                             .root = &root,
                                             .ties = rules_.ties,
                                             .areEndsOpen = rules_.ends == Ends::open,
                                             .readsVoxels = answers_.detail != Detail::existence,
                                             .hits = writer.hitRecords(),
                                             .wordRecords = tree_.voxelSize == sizeof(Word) ? tree_.records : nullptr,
                                             .writer = &writer,
                                             .room = room_->forKernels};
        [[maybe_unused]] Lookahead lookahead(lines_, sizeof(L), count_, answers_);
        if (areRays && root.isGathered) VOXWALK_DISPATCH_LANES(findObstructions(stream, room_->obstructions));
        VOXWALK_DISPATCH_LANES(traceStream(pool, stream, lookahead));
        writer.forEachInDoubt([&](int ray) { traceSingly(areInARow ? std::size_t(ray) : lines.numbers[ray]); });
        lines.count = root.isGathered ? keepObstructed(lines, writer) : 0;
    }

    /// Keeps the numbers of the lines whose answers an obstacle may change, and returns how many those are.
    int keepObstructed(const PickedLines<L>& lines, const AnswerWriter& writer) noexcept {
        int kept = 0;
        for (int k = 0; k < lines.count; ++k) {
            const Obstruction obstruction = room_->obstructions[k];
            if (obstruction == Obstruction::none || writer.isInDoubt(k)) continue;
            if (obstruction == Obstruction::before || isMiss(answers_, lines.numbers[k]))
                room_->numbers[kept++] = lines.numbers[k];
        }
        return kept;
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
    Room* room_ = nullptr;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

template <Line3 L>
void traceLines(const Tree& tree, const L* lines, std::size_t count, Rules rules, const Answers& answers) noexcept {
    Batch<L>(tree, lines, count, rules, answers).trace();
}

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
