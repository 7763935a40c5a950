// A batch of lines: hands them to the vector kernels in streams.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "answer_writer.hpp"
#include "stream.hpp"
#include "../dispatch.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// `Answer` is a Hit, or a flag where `Wanted` is Detail::cell.
template <Detail Wanted, class V, Line3 L, class Filter, class Answer>
class Batch {
public:
    static void trace(const VolumeView<V>& volume, const L* lines, Answer* answers, std::size_t count, Rules rules,
                      Filter& filter) {
        const Kernels kernels = count >= smallestStream && suitsStreams(volume) ? streamKernels<L>() : Kernels{};
        Rest rest{volume, lines, answers, rules, filter};
        while (kernels.trace != nullptr && count >= smallestStream) {
            const std::size_t done = traceStream(kernels, rest, count);
            rest.lines += done;
            rest.answers += done;
            count -= done;
        }
        for (std::size_t i = 0; i < count; ++i) rest.traceSingly(i);
    }

private:
    using Rest = Answers<Wanted, V, L, Filter, Answer>;
    using Kernels = StreamKernels<L>;

    /// Fewer are quicker one by one, as lanes would wait for the longest ray.
    static constexpr std::size_t smallestStream = 32;

    static bool suitsStreams(const VolumeView<V>& volume) noexcept {
        return !readsVisits<Filter, V> && !volume.pool.empty() && volume.pool.root.level <= deepestStreamLevel;
    }

    /// Traces some of the next `count` lines, and returns how many.
    static std::size_t traceStream(Kernels kernels, const Rest& rest, std::size_t count) {
        if constexpr (std::same_as<L, Ray3f>) {
            const Vec3i corner = rest.volume.pool.root.corner;
            count = lesser<std::size_t>(count, largestStream);
            // Rays that start late are right either way, so a sample will do.
            std::uint32_t starts = 0;
            for (std::size_t k = 0; k < 8; ++k) starts |= magnitudeBits(rest.lines[k * count / 8].tMin);
            constexpr std::int32_t exactInFloat = 1 << 23;
            if (starts == 0 && Box3i{Vec3i::all(-exactInFloat), Vec3i::all(exactInFloat)}.contains(corner)) {
                constexpr bool areRecords = Wanted != Detail::cell && fitsInLink<V>;
                static_assert(!areRecords || sizeof(Answer) == sizeof(HitRecord));
                return run<areRecords>(kernels, rest, rest.lines, count, corner.as<float>());
            }
        }
        return traceStandIns(kernels, rest, count);
    }

    VOXWALK_NOINLINE static std::size_t traceStandIns(Kernels kernels, const Rest& rest, std::size_t count) {
        constexpr std::size_t most = 768;
        union Unset {
            Unset() noexcept {}  // NOLINT(modernize-use-equals-default): each ray is written before it is read
            Ray3f rays[most];
        } standIns;
        count = lesser(count, most);
        kernels.roundToRays(rest.lines, static_cast<int>(count), rest.volume.pool.root.corner, standIns.rays);
        return run<false>(kernels, rest, standIns.rays, count, {});
    }

    template <bool IsWritten>
    static std::size_t run(Kernels kernels, const Rest& rest, const Ray3f* rays, std::size_t count,
                           const Vec3f& corner) {
        const PoolView& pool = rest.volume.pool;
        kernels.trace(pool, {.rays = rays,
                             .count = static_cast<int>(count),
                             .corner = corner,
                             .bounds = Place{{}, pool.root.level}.boxOfChildren(rangeOf(pool.occupancy[rootIndex])),
                             .ties = rest.rules.ties,
                             .areEndsOpen = rest.rules.ends == Ends::open,
                             .readsVoxels = Wanted != Detail::cell,
                             .hits = IsWritten ? reinterpret_cast<HitRecord*>(rest.answers) : nullptr,
                             .wordRecords = sizeof(V) == sizeof(Word) ? rest.volume.records : nullptr,
                             .lines = rest.lines,
                             .lineSize = sizeof(L),
                             .answers = rest.answers,
                             .answerSize = sizeof(Answer),
                             .reader = &rest,
                             .clear = Rest::clear,
                             .read = Rest::template read<IsWritten>,
                             .readBrick = Rest::template readBrick<IsWritten>});
        return count;
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
