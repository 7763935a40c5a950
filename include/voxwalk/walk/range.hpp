// A walk as a range, or into a buffer.
#pragma once

#include <cstddef>
#include <iterator>
#include <ranges>
#include <span>

#include "walker.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A lazy view over a `Stepper`, which has done(), visit() and advance(), and is made from a `Plan` by start().
template <class Stepper, class Plan>
class SteppedRange : public std::ranges::view_base {
public:
    class Iterator {
    public:
        using iterator_concept = std::input_iterator_tag;
        using value_type = decltype(std::declval<const Stepper&>().visit());
        using difference_type = std::ptrdiff_t;

        Iterator() = default;
        VOXWALK_INLINE explicit Iterator(const Plan& plan) noexcept : stepper_(plan.start()) {}

        VOXWALK_INLINE value_type operator*() const noexcept { return stepper_.visit(); }
        VOXWALK_INLINE Iterator& operator++() noexcept {
            stepper_.advance();
            return *this;
        }
        VOXWALK_INLINE void operator++(int) noexcept { stepper_.advance(); }
        VOXWALK_INLINE bool operator==(std::default_sentinel_t) const noexcept { return stepper_.done(); }

    private:
        Stepper stepper_;
    };

    VOXWALK_INLINE explicit SteppedRange(const Plan& plan) noexcept : plan_(plan) {}

    [[nodiscard]] VOXWALK_INLINE Iterator begin() const noexcept { return Iterator(plan_); }
    [[nodiscard]] VOXWALK_INLINE std::default_sentinel_t end() const noexcept { return {}; }
    [[nodiscard]] VOXWALK_INLINE bool empty() const noexcept { return begin() == end(); }
    VOXWALK_INLINE explicit operator bool() const noexcept { return !empty(); }

private:
    Plan plan_;
};

/// A Walker that keeps its times from cell to cell. One cell's tExit is the next one's tEnter, so a step takes one
/// division. Compilers drop all of that from a loop that reads no time.
template <Line L>
class TimedWalker {
    using T = ScalarOf<L>;

public:
    TimedWalker() = default;

    VOXWALK_INLINE TimedWalker(const L& line, const BoxOf<L>& bounds, Rules rules) noexcept
        : walker_(line, bounds, rules) {
        if (!done()) enterAt(walker_.clock_.enter(walker_.cells_.reached()));
    }

    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return walker_.cells_.done(); }

    [[nodiscard]] VOXWALK_INLINE VisitOf<L> visit() const noexcept {
        return {walker_.cells_.cell(), walker_.cells_.normal(), tEnter_, tExit_};
    }

    VOXWALK_INLINE void advance() noexcept {
        Traversal<L>& cells = walker_.cells_;
        const bool wasFree = cells.advance();
        if (cells.done()) return;
        // The cells of a supercover tie overlap in time.
        enterAt(wasFree || cells.ties() != Ties::supercover ? tExit_ : walker_.clock_.enter(cells.reached()));
    }

private:
    VOXWALK_INLINE void enterAt(T t) noexcept {
        tEnter_ = t;
        if (walker_.cells_.isNextStepExact()) [[likely]] {
            tExit_ = walker_.timeOfStep(walker_.cells_.first());
        } else {
            tExit_ = walker_.clock_.later(t, walker_.exitTime());
        }
    }

    Walker<L> walker_;
    T tEnter_ = 0;
    T tExit_ = 0;
};

template <Line L>
struct WalkPlan {
    L line;
    BoxOf<L> bounds;
    Rules rules;

    [[nodiscard]] VOXWALK_INLINE TimedWalker<L> start() const noexcept { return {line, bounds, rules}; }
};

/// Writes the rest of a walk from `cells[count]` on, and returns the length of all of it.
template <Line L>
VOXWALK_INLINE std::size_t writeRest(Traversal<L>& walk, std::span<CellOf<L>> cells, std::size_t count) noexcept {
    for (; !walk.done(); walk.advance(), ++count) {
        if (count < cells.size()) cells[count] = walk.cell();
    }
    return count;
}

template <Line L>
VOXWALK_NOINLINE std::size_t writeCellByCell(std::span<CellOf<L>> cells, L line, BoxOf<L> bounds,
                                             Rules rules) noexcept {
    Traversal<L> walk(line, bounds, rules);
    return writeRest(walk, cells, 0);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// What walk returns: a view of Visit values that can be iterated any number of times. It keeps a copy of the line.
template <Line L>
using Walk = detail::SteppedRange<detail::TimedWalker<L>, detail::WalkPlan<L>>;

/// The cells that `line` crosses inside `bounds`, nearest first, as a lazy range of Visit values.
///
/// An invalid line crosses none. Reaching the bounds takes constant time, however far away the line starts.
template <Line L>
[[nodiscard]] VOXWALK_INLINE Walk<L> walk(const L& line, const BoxOf<L>& bounds, Rules rules = {}) noexcept {
    return Walk<L>({line, bounds, rules});
}

/// The same within the index range. A ray with no tMax has some 2^30 cells there, so leave the loop with `break`.
template <Line L>
[[nodiscard]] VOXWALK_INLINE Walk<L> walk(const L& line, Rules rules = {}) noexcept {
    return walk(line, indexRange<L::dimensions>(), rules);
}

/// Writes the cells that `line` crosses inside `bounds` to `cells`, nearest first, and returns how many it crosses.
///
/// A result above `cells.size()` means that only the nearest were written: call again with that much room.
/// An invalid line crosses none. Takes time in proportion to the result, however far away the line starts.
template <Line L>
[[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t walkInto(std::span<CellOf<L>> cells, const L& line,
                                                         const BoxOf<L>& bounds, Rules rules = {}) noexcept {
    if (rules.ties != Ties::faceConnected) return detail::writeCellByCell(cells, line, bounds, rules);
    detail::Traversal<L> walk(line, bounds, {Ties::faceConnected, rules.ends});
    std::size_t count = 0;
    if constexpr (L::dimensions == 3) {
        for (std::size_t written = 1; written > 0 && !walk.done(); count += written) {
            written = walk.writeAhead(cells.data() + count, cells.size() - count);
        }
    }
    return detail::writeRest(walk, cells, count);
}

/// The same within the index range.
template <Line L>
[[nodiscard]] std::size_t walkInto(std::span<CellOf<L>> cells, const L& line, Rules rules = {}) noexcept {
    return walkInto(cells, line, indexRange<L::dimensions>(), rules);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
