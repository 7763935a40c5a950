// The cells of a walk, in order, under every rule. It knows nothing of times.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bulk.hpp"
#include "clip.hpp"
#include "error_terms.hpp"
#include "rules.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Steps from crossing to crossing, taking tied axes together unless the rule is faceConnected.
///
/// Under supercover each step gives a group of cells: the one reached, and those that lie one back from it on some of
/// the tied axes, or across a plane that the line rests in.
///
/// What every step does is written field by field, as an unoptimised build would make a call for each axis.
///
/// Calls that are not inlined work on copies. Otherwise the address of the state would escape, and keep it in memory.
template <Line L>
class Traversal {
    static constexpr int N = L::dimensions;
    using Cell = CellOf<L>;

public:
    Traversal() = default;

    VOXWALK_INLINE Traversal(const L& line, const BoxOf<L>& bounds, Rules rules) noexcept {
        if (!isInFastRange(line) || !startInside(line, MirroredLine<N>(line, FastRange{}), bounds, rules))
            [[unlikely]] {
            const Traversal started = start(line, bounds, rules);
            *this = started;
        }
        ties_ = rules.ties;  // again, where the optimiser can see it
    }

    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return isDone_; }
    [[nodiscard]] VOXWALK_INLINE const L& line() const noexcept { return line_; }
    [[nodiscard]] VOXWALK_INLINE Ties ties() const noexcept { return ties_; }
    [[nodiscard]] VOXWALK_INLINE Axes moving() const noexcept { return moving_; }
    [[nodiscard]] VOXWALK_INLINE const Cell& flip() const noexcept { return flip_; }

    [[nodiscard]] VOXWALK_INLINE Cell cell() const noexcept { return unmirrored(mirroredCell()); }

    [[nodiscard]] VOXWALK_INLINE Cell mirroredCell() const noexcept {
        return ties_ == Ties::supercover ? reached_ - cellOf(behind()) : reached_;
    }

    /// The mirrored cell that the last step reached. Under supercover, the last of the current group.
    [[nodiscard]] VOXWALK_INLINE const Cell& reached() const noexcept { return reached_; }

    /// The axes of the next step.
    [[nodiscard]] VOXWALK_INLINE StepMask<N> next() const noexcept {
        return freeSteps_ > 0 || !errors_.mayTie() ? errors_.first() : stepMaskOf<N>(settledTie());
    }

    /// Whether the next step is known to be along the one axis that `first` gives, and to stay in the walk.
    [[nodiscard]] VOXWALK_INLINE bool isNextStepFree() const noexcept { return isNextStepExact() || isNextStepClear(); }

    /// The same, for a line whose numbers are so short that its planes' rounded times are in their exact order.
    [[nodiscard]] VOXWALK_INLINE bool isNextStepExact() const noexcept {
        return ties_ == Ties::faceConnected && freeSteps_ > 0;
    }

    [[nodiscard]] VOXWALK_INLINE StepMask<N> first() const noexcept { return errors_.first(); }

    /// Whether the line ends before `next`, the next step.
    [[nodiscard]] VOXWALK_INLINE bool endsBefore(const StepMask<N>& next) const noexcept {
        return freeSteps_ == 0 && (axesOf(next) & axesAtEnd()) != 0;
    }

    [[nodiscard]] VOXWALK_INLINE Cell normal() const noexcept {
        Axes face = axesOf(entered_) & facing_;
        if (ties_ == Ties::supercover) face &= ~behind();
        if (ties_ != Ties::faceConnected) face = lastOfTie(face, backward_);
        return normalOf(face, flip_);
    }

    /// Returns whether isNextStepFree was true.
    VOXWALK_INLINE bool advance() noexcept {
        // Only faceConnected has steps that are never in doubt. Saying so drops their code under the other rules.
        if (ties_ == Ties::faceConnected && freeSteps_ > 0) [[likely]] {
            --freeSteps_;
            move(errors_.stepFirst());
            isDone_ = false;  // it was, but this lets the caller's test of it fold away
            return true;
        }
        if (isNextStepClear()) {
            ++freeSteps_;
            move(errors_.stepFirst());
            isDone_ = false;
            return true;
        }
        if (ties_ == Ties::supercover) {
            group_ &= ~(1U << behind());
            while (group_ == 0 && !isDone_) stepToGroup();
        } else {
            step(next());
            isDone_ = isAtLimit();
        }
        return false;
    }

    /// Writes some of the next cells, the current one first, and moves past them. Returns how many: none unless a
    /// stretch is known to lie ahead. It stays within `room`, and changes nothing past the walk's last cell.
    VOXWALK_INLINE std::size_t writeAhead(Cell* cells, std::size_t room) noexcept
        requires(N == 3)
    {
        const auto steps = static_cast<std::uint64_t>(greater<std::int64_t>(freeSteps_, 0));
        if (steps > 0 && isFreeToEnd_ && steps + bulkOverrun < room) [[likely]] {
            // Putting back what it overruns costs less than stepping through the last few cells.
            char overrun[bulkOverrun * sizeof(Cell)];
            memcpy(overrun, cells + steps + 1, sizeof overrun);
            writeByMajorAxis(errors_, cell(), flip_, cells, cells + steps);
            memcpy(static_cast<void*>(cells + steps + 1), overrun, sizeof overrun);
            isDone_ = true;
            return static_cast<std::size_t>(steps + 1);
        }
        constexpr std::uint64_t worthwhile = 16;
        const auto known = lesser<std::uint64_t>(steps, room);
        if (known < worthwhile) return 0;
        const Cell* const last = writeByMajorAxis(errors_, cell(), flip_, cells, cells + (known - bulkOverrun - 1));
        const Cell landed = unmirrored(*last);
        errors_.jump(landed.template as<std::uint64_t>() - reached_.template as<std::uint64_t>());
        reached_ = landed;
        countFreeSteps();
        return static_cast<std::size_t>(last - cells);
    }

    /// Whether every cell that is left lies further on.
    [[nodiscard]] VOXWALK_INLINE bool isLastOfGroup() const noexcept { return (group_ & (group_ - 1)) == 0; }

    /// The current cell, with those that the walk visits beside it across planes that the line rests in.
    [[nodiscard]] VOXWALK_INLINE BoxOf<L> abreast() const noexcept {
        const Cell last = unmirrored(reached_);
        return {last - cellOf(inPlane_), last + Cell::all(1)};
    }

    /// Moves to the next cell that is not in `box`, which holds the current one, in constant time. Cells abreast of
    /// those in the box may be passed over too.
    VOXWALK_INLINE void leave(const BoxOf<L>& box) noexcept {
        const Traversal landed = pastBox(*this, box);
        const Ties ties = ties_;
        *this = landed;
        ties_ = ties;
    }

private:
    VOXWALK_INLINE static Cell cellOf(Axes axes) noexcept {
        return Cell::from([axes](int i) { return std::int32_t{hasBit(axes, i)}; });
    }

    template <class Test>
    VOXWALK_INLINE static Axes axesWhere(Test test) noexcept {
        return axisIf(0, test(0)) | axisIf(1, test(1)) | axisIf(N - 1, test(N - 1));
    }

    [[nodiscard]] VOXWALK_INLINE Cell unmirrored(Cell cell) const noexcept {
        cell.x ^= flip_.x;
        cell.y ^= flip_.y;
        if constexpr (N == 3) cell.z ^= flip_.z;
        return cell;
    }

    /// Whether the next step is one of those that may be in doubt, but is not.
    [[nodiscard]] VOXWALK_INLINE bool isNextStepClear() const noexcept {
        return freeSteps_ < 0 && (ties_ != Ties::supercover || group_ == 1) && !errors_.isNearTie();
    }

    [[nodiscard]] VOXWALK_INLINE Axes behind() const noexcept { return static_cast<Axes>(highestBit(group_ | 1)); }

    [[nodiscard]] VOXWALK_INLINE Axes axesAtEnd() const noexcept {
        return axesWhere([this](int i) { return reached_[i] == last_[i]; });
    }

    [[nodiscard]] VOXWALK_INLINE bool isAtLimit() const noexcept {
        // One branch, as it cannot be foreseen which axis will end the walk.
        const auto past = [this](int i) { return std::int64_t{reached_[i]} - limit_[i]; };
        return (past(0) & past(1) & past(N - 1)) >= 0;
    }

    /// All the steps that are left if the line ends in bounds, and otherwise nearly all. None if each step brings a
    /// group of cells.
    VOXWALK_INLINE void countFreeSteps() noexcept {
        Vec<std::int64_t, N> room;
        std::int64_t steps = 0;
        std::int64_t endsInBounds = -1;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            room[i] = std::int64_t{limit_[i]} - 1 - reached_[i];
            steps += room[i];
            endsInBounds &= std::int64_t{last_[i]} - limit_[i];
        }
        isFreeToEnd_ = endsInBounds < 0;
        constexpr std::int64_t worthCounting = 24;
        if (!isFreeToEnd_) steps = steps < worthCounting ? 0 : ErrorTerms<N>::stepsWithin(errors_, moving_, room);
        freeSteps_ = errors_.isDecisive() ? steps : inPlane_ != 0 ? 0 : -steps;
    }

    VOXWALK_INLINE void step(const StepMask<N>& mask) noexcept {
        errors_.step(mask);
        move(mask);
        freeSteps_ = lesser<std::int64_t>(freeSteps_ + N, 0);  // a tie may take a step on every axis
    }

    VOXWALK_INLINE void move(const StepMask<N>& mask) noexcept {
        reached_.x -= static_cast<std::int32_t>(mask.x);
        reached_.y -= static_cast<std::int32_t>(mask.y);
        if constexpr (N == 3) reached_.z -= static_cast<std::int32_t>(mask.z);
        entered_ = mask;
    }

    /// The axes of the next step, where the error terms may tie.
    [[nodiscard]] VOXWALK_INLINE Axes settledTie() const noexcept {
        Axes tied = errors_.contenders();
        if (!errors_.isExact() && (tied & (tied - 1)) != 0) tied = soonest(line_, tied, reached_ + Cell::all(1));
        if (ties_ == Ties::faceConnected) {
            tied = firstOfTie(tied, backward_);
        } else if (const Axes beforeEnd = tied & ~axesAtEnd(); beforeEnd != 0) {
            tied = beforeEnd;  // a closed end comes after the forward crossings of a tie, and before the others
        }
        return tied;
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE VOXWALK_PURE static Axes soonest(L line, Axes axes, Cell planes) noexcept {
        return mirroredLine(line).soonest(axes, planes);
    }

    /// Under supercover, takes a step and gathers its cells. Some may be in bounds where the one reached is not.
    VOXWALK_INLINE void stepToGroup() noexcept {
        isDone_ = isAtLimit();
        if (isDone_) return;
        const StepMask<N> mask = next();
        isDone_ = endsBefore(mask);
        if (isDone_) return;
        step(mask);
        gatherGroup(axesOf(mask));
    }

    /// Bit k of a group stands for the cell that is one back on the axes k.
    VOXWALK_INLINE void gatherGroup(Axes tied) noexcept {
        const Axes free = tied | inPlane_;
        for (Axes back = free;; back = (back - 1) & free) {
            const bool isNew = tied == 0 || (back & tied) != tied;
            group_ |= unsigned{isNew && bounds_.contains(reached_ - cellOf(back))} << back;
            if (back == 0) break;
        }
    }

    /// Carries on from `cell`, unless that is past the end.
    VOXWALK_INLINE void resumeAt(const MirroredLine<N>& line, const Cell& cell) noexcept {
        reached_ = cell;
        group_ = 0;
        isDone_ = isAtLimit();
        if (isDone_) return;
        errors_ = ErrorTerms<N>(line, cell, ties_ == Ties::faceConnected);
        countFreeSteps();
    }

    /// Sets out the walk, and starts it unless its first cell is before the bounds. Then it returns false.
    VOXWALK_INLINE bool startInside(const L& given, const MirroredLine<N>& line, const BoxOf<L>& bounds,
                                    Rules rules) noexcept {
        const EndCells<N> ends(line, rules);
        line_ = given;
        ties_ = rules.ties;
        flip_ = line.flip;
        moving_ = line.moving;
        backward_ = line.backward;
        facing_ = isPoint(line) ? 0 : ~0U;
        inPlane_ = ties_ == Ties::supercover ? ends.inPlane : 0;
        entered_ = stepMaskOf<N>(ends.startFace);
        bounds_ = mirroredBox(bounds, line.flip);
        reached_ = ends.first;
        last_ = ends.last;
        const Cell farSide = bounds_.max + cellOf(inPlane_);
        limit_ = Cell::from([&](int i) { return lesser(farSide[i], ends.last[i] + 1); });
        if (reached_.x < bounds_.min.x || reached_.y < bounds_.min.y || reached_[N - 1] < bounds_.min[N - 1])
            return false;

        resumeAt(line, ends.first);
        if (ties_ == Ties::supercover && !isDone_) {
            gatherGroup(0);
            isDone_ = group_ == 0;
        }
        return true;
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE static Traversal start(L given, BoxOf<L> bounds, Rules rules) noexcept {
        Traversal walk;
        if (!isInFastRange(given) && !hasPoints(given)) return walk;
        const MirroredLine<N> line = mirroredLine(given);
        if (!walk.startInside(given, line, bounds, rules)) walk.enterBounds(line);
        return walk;
    }

    /// Jumps to just before the last of the near sides is crossed, and steps through any tie there.
    VOXWALK_INLINE void enterBounds(const MirroredLine<N>& line) noexcept {
        const Cell first = reached_;
        if (axesWhere([&](int i) { return bounds_.min[i] >= limit_[i]; }) != 0 || bounds_.empty()) return;
        const Axes outside = axesWhere([&](int i) { return first[i] < bounds_.min[i]; });
        resumeAt(line, cellBefore(line, line.soonest(outside, bounds_.min, -1), bounds_.min, first));
        while (!isDone_ && (ties_ == Ties::supercover ? group_ == 0 : !bounds_.contains(reached_))) advance();
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE static Traversal pastBox(Traversal walk, BoxOf<L> box) noexcept {
        const MirroredLine<N> line = mirroredLine(walk.line_);
        // A leap stops short of a tie, whose first steps may stay in the box.
        do {
            if (walk.isLastOfGroup() && line.moving != 0) walk.resumeAt(line, cellBeforeExit(line, box, walk.reached_));
            if (!walk.isDone_) walk.advance();
        } while (!walk.isDone_ && box.contains(walk.cell()));
        return walk;
    }

    L line_{};
    ErrorTerms<N> errors_;
    StepMask<N> entered_;
    Cell flip_;
    Cell reached_;
    Cell last_;   // the line's last cell
    Cell limit_;  // on each axis, the first cell past that one or past the bounds
    BoxOf<L> bounds_;
    std::int64_t freeSteps_ = 0;  // this many steps along one axis cannot end the walk; negated if they may be in doubt
    Axes moving_ = 0;
    Axes backward_ = 0;
    Axes facing_ = 0;  // none for a point, which has no normal
    Axes inPlane_ = 0;
    unsigned group_ = 0;
    Ties ties_ = Ties::faceConnected;
    bool isFreeToEnd_ = false;
    bool isDone_ = true;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
