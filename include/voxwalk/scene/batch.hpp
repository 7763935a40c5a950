// Closest hit and any hit in a scene, for batches of lines.
//
// Each line first gets a list of the objects whose boxes it meets. The batch then goes in rounds. In each, every line
// that is not yet settled takes its next object, and is converted to that one's cell space. Those lines are sorted by
// the volume that their objects show, and each volume traces its share as one batch, in vector lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "trace.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Converts a line of a batch, given its number, to an object's cell space.
struct ByPlacement {
    template <Line3 L>
    L operator()(std::size_t /*number*/, const L& line, std::size_t /*object*/,
                 const Placement3f& placement) const noexcept {
        return placement.toCells(line);
    }
};

/// `Answer` is a SceneHit or a flag.
template <class V, Line3 L, class Answer, class Filter, class ToCells>
class SceneBatch {
    static constexpr bool areFlags = std::integral<Answer>;
    using CellFilter = decltype(cellFilterOf<V>(std::declval<Filter&>(), 0));
    static constexpr bool isFiltered = !std::same_as<CellFilter, AcceptAll>;
    using LocalAnswer = std::conditional_t<areFlags && !isFiltered, std::uint8_t, Hit<float, V>>;

public:
    SceneBatch(const Scene<V>& scene, std::size_t lineCount, Rules rules, Filter& filter, const ToCells& toCells)
        : scene_(scene),
          hierarchy_(SceneAccess::hierarchyOf(scene)),
          rules_(rules),
          filter_(filter),
          toCells_(toCells),
          capacity_(lesser(lineCount, chunk)),
          lists_(capacity_),
          candidates_(std::make_unique_for_overwrite<Candidate[]>(capacity_ * CandidateList::longest)),
          nearest_(capacity_),
          pending_(capacity_),
          sorted_(capacity_),
          inCells_(capacity_),
          found_(capacity_),
          shares_(hierarchy_.modelCount) {}

    void trace(std::span<const L> lines, Answer* answers) {
        for (first_ = 0; first_ < lines.size(); first_ += capacity_) {
            lines_ = lines.subspan(first_, lesser(capacity_, lines.size() - first_));
            list();
            while (pickNextObjects()) traceRound();
            for (std::uint32_t line = 0; line < lines_.size(); ++line) answers[first_ + line] = finish(line);
        }
    }

private:
    /// Enough to give each of a few volumes a good batch, and few enough to stay in the cache.
    static constexpr std::size_t chunk = 4096;

    /// A line, and the candidate that it is to be traced through.
    struct Pending {
        std::uint32_t line;
        std::uint32_t candidate;
    };

    void list() {
        const Ray3f* rays = nullptr;
        if constexpr (RayLine<L>) {
            rays = lines_.data();
        } else {
            asRays_.clear();
            // One whose length overflows gets an extreme ray, and so its own search.
            for (const L& line : lines_) {
                const bool isModerate =
                    isValid(line) && largestMagnitude(line.to) < 0x1p100F && largestMagnitude(line.from) < 0x1p100F;
                asRays_.push_back(isModerate ? Ray3f{line.from, line.to - line.from, 0, 1}
                                             : Ray3f{Vec3f::all(0x1p100F), {}});
            }
            rays = asRays_.data();
        }
        listCandidates(hierarchy_.view(), rays, static_cast<int>(lines_.size()), lists_.data(), candidates_.get());
        pendingCount_ = lines_.size();
        for (std::uint32_t line = 0; line < lines_.size(); ++line) {
            nearest_[line] = {};
            pending_[line] = {line, lists_[line].first};
        }
    }

    /// The latest time at which an object's box may be entered and still matter. A line at rest enters all at zero.
    [[nodiscard]] float limitOf(std::uint32_t line) const noexcept {
        const auto& hit = nearest_[line].hit;
        return areFlags && hit ? -never : greater(hit.t, 0.0F);
    }

    /// Moves each line on to its next candidate that matters, and counts the lines for each volume. False if none is
    /// left.
    bool pickNextObjects() {
        std::size_t kept = 0;
        models_.clear();
        for (std::size_t k = 0; k < pendingCount_; ++k) {
            auto [line, candidate] = pending_[k];
            const float limit = limitOf(line);
            const auto matters = [&](const Candidate& next) { return next.t <= limit && admits(filter_, next.object); };
            while (candidate < lists_[line].end && !matters(candidates_[candidate])) ++candidate;
            if (candidate == lists_[line].end) continue;
            pending_[kept++] = {line, candidate};
            const std::uint32_t model = hierarchy_.models[candidates_[candidate].object];
            if (shares_[model]++ == 0) models_.push_back(model);
        }
        pendingCount_ = kept;
        return kept != 0;
    }

    void traceRound() {
        // A counting sort, which keeps neighbouring lines together.
        std::uint32_t start = 0;
        for (const std::uint32_t model : models_) start += std::exchange(shares_[model], start);
        for (Pending& pending : std::span(pending_).first(pendingCount_)) {
            const std::uint32_t object = candidates_[pending.candidate++].object;
            const std::uint32_t at = shares_[hierarchy_.models[object]]++;
            sorted_[at] = {pending.line, object};
            inCells_[at] = inCells(pending.line, object);
        }

        start = 0;
        for (const std::uint32_t model : models_) {
            const std::uint32_t end = std::exchange(shares_[model], 0);
            const VolumeView<V>& volume = scene_.objects()[sorted_[start].object].volume;
            const auto share = std::span<const L>(inCells_).subspan(start, end - start);
            if constexpr (std::integral<LocalAnswer>) {
                traceLines(Access::treeOf(volume), share.data(), share.size(), rules_, flagAnswers(&found_[start]));
            } else {
                traceInto(volume, share, rules_, &found_[start]);
            }
            for (; start < end; ++start) take(volume, start);
        }
    }

    [[nodiscard]] L inCells(std::uint32_t line, std::size_t object) const noexcept {
        L converted = toCells_(first_ + line, lines_[line], object, scene_.objects()[object].placement);
        nearest_[line].template shorten<CellFilter>(converted);
        return converted;
    }

    /// Notes what the kernels found for a line of the round. If the filter refuses that, the line goes on singly.
    void take(const VolumeView<V>& volume, std::uint32_t at) {
        const auto [line, object] = sorted_[at];
        LocalAnswer& found = found_[at];
        if constexpr (std::integral<LocalAnswer>) {
            nearest_[line].hit.cell.x = found != 0 ? 0 : Hit<float, V>::missed;
        } else {
            if constexpr (isFiltered) {
                CellFilter filter = cellFilterOf<V>(filter_, object);
                if (found && !accepts<V>(filter, inCells_[at], rules_, found))
                    found = answerOf<LocalAnswer>(volume, inCells_[at], rules_, filter, found.cell);
            }
            nearest_[line].offer(found, object);
        }
    }

    /// The answer of a line, whose list may have left out an object that matters.
    Answer finish(std::uint32_t line) {
        const CandidateList& list = lists_[line];
        const bool isListShort = list.tRest != never && list.tRest <= limitOf(line);
        if ((isListShort || !hierarchy_.extremes.empty()) && !(areFlags && nearest_[line].hit)) [[unlikely]] {
            traceUnlisted(line);
        }
        if constexpr (areFlags) {
            return static_cast<bool>(nearest_[line].hit);
        } else {
            return nearest_[line].inWorld(scene_, lines_[line]);
        }
    }

    VOXWALK_NOINLINE void traceUnlisted(std::uint32_t line) {
        const std::span listed(candidates_.get() + lists_[line].first, candidates_.get() + lists_[line].end);
        NearestHit<V>& nearest = nearest_[line];
        forEachObjectAlong(hierarchy_, lines_[line], nearest.hit.t, [&](std::size_t object) {
            if (std::ranges::count(listed, object, &Candidate::object) != 0 || !admits(filter_, object)) return true;
            const VolumeView<V>& volume = scene_.objects()[object].volume;
            nearest.offer(traceCell(volume, inCells(line, object), rules_, cellFilterOf<V>(filter_, object)), object);
            return !(areFlags && nearest.hit);
        });
    }

    struct Sorted {
        std::uint32_t line;
        std::uint32_t object;
    };

    const Scene<V>& scene_;
    const Hierarchy& hierarchy_;
    Rules rules_;
    Filter& filter_;
    const ToCells& toCells_;
    std::size_t capacity_;

    std::size_t first_ = 0;
    std::span<const L> lines_;  // of the chunk
    std::vector<Ray3f> asRays_;
    std::vector<CandidateList> lists_;
    std::unique_ptr<Candidate[]> candidates_;
    std::vector<NearestHit<V>> nearest_;

    std::vector<Pending> pending_;
    std::size_t pendingCount_ = 0;
    std::vector<Sorted> sorted_;
    std::vector<L> inCells_;
    std::vector<LocalAnswer> found_;
    std::vector<std::uint32_t> models_;  // those of the round
    std::vector<std::uint32_t> shares_;  // by model: how many lines it has, and then where its next one goes
};

template <class V, class Lines, class Output, class Filter, class ToCells>
std::size_t traceSceneBatch(const Scene<V>& scene, const Lines& given, Output& output, Rules rules, Filter& filter,
                            const ToCells& toCells) {
    static_assert(LineRange<Lines>, "voxwalk: the lines must be an array, vector or span of Ray3f or Segment3f");
    using L = std::ranges::range_value_t<Lines>;
    using Answer = std::ranges::range_value_t<Output>;
    const auto lines = checkedLines(given, output);
    if constexpr (areSceneArguments<V, L, Filter>()) {
        if (SceneAccess::hierarchyOf(scene).modelCount == 0) {
            std::ranges::fill(std::span(std::ranges::data(output), lines.size()), Answer{});
        } else {
            SceneBatch<V, L, Answer, Filter, ToCells>(scene, lines.size(), rules, filter, toCells)
                .trace(lines, std::ranges::data(output));
        }
    }
    return lines.size();
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Sets one of `hits`, which are SceneHits, for each of `lines` to what traceCell returns for it in `scene`, bit for
/// bit.
///
/// Otherwise it is like traceCells in a volume, but that it allocates up to 1.4 MB for the call.
template <class V, class Lines, class Hits, class Filter = AcceptAll>
std::size_t traceCells(const Scene<V>& scene, const Lines& lines, Hits&& hits, Rules rules = {}, Filter filter = {}) {
    static_assert(RangeToFill<Hits&, SceneHit<V>>,
                  "voxwalk: the hits must be a writable array, vector or span of SceneHit");
    return detail::traceSceneBatch(scene, lines, hits, rules, filter, detail::ByPlacement{});
}

/// The same under the default rules.
template <class V, class Lines, class Hits, detail::NotRules Filter>
    requires(!Transform<Lines>)
std::size_t traceCells(const Scene<V>& scene, const Lines& lines, Hits&& hits, Filter filter) {
    return traceCells(scene, lines, hits, Rules{}, std::move(filter));
}

/// Sets each of `flags`, a FlagRange, to 1 if that line is occluded in `scene` and to 0 if not.
template <class V, std::ranges::range Lines, class Flags, class Filter = AcceptAll>
std::size_t occluded(const Scene<V>& scene, const Lines& lines, Flags&& flags, Rules rules = {}, Filter filter = {}) {
    static_assert(FlagRange<Flags&>,
                  "voxwalk: the flags must be a writable array, vector or span of integers, and not vector<bool>");
    return detail::traceSceneBatch(scene, lines, flags, rules, filter, detail::ByPlacement{});
}

/// The same under the default rules.
template <class V, std::ranges::range Lines, class Flags, detail::NotRules Filter>
std::size_t occluded(const Scene<V>& scene, const Lines& lines, Flags&& flags, Filter filter) {
    return occluded(scene, lines, flags, Rules{}, std::move(filter));
}

}  // namespace voxwalk::inline VOXWALK_BUILD
