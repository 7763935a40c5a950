// The cells of a walk, in order, under every rule. It knows nothing of times.
#pragma once

#include <cstdint>

#include "clip.hpp"
#include "leads.hpp"
#include "rules.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Steps from crossing to crossing, taking tied axes together unless the rule is faceConnected.
///
/// Under supercover each step gives a group of cells: the one reached, and those that lie one back from it on some of
/// the tied axes, or across a plane that the line rests in.
///
/// Calls that are not inlined work on copies. Otherwise the address of the state would escape, and keep it in memory.
template <Line L>
class Traversal {
    static constexpr int N = L::dimensions;
    using Cell = CellOf<L>;

public:
    Traversal() = default;

    VOXWALK_INLINE Traversal(const L& line, const BoxOf<L>& bounds, Rules rules) noexcept {
        const Traversal started = start(line, bounds, rules);
        *this = started;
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
    [[nodiscard]] VOXWALK_INLINE const StepMask<N>& next() const noexcept { return next_; }

    /// Whether the line ends before the next step.
    [[nodiscard]] VOXWALK_INLINE bool endsHere() const noexcept { return (axesOf(next_) & axesAtEnd()) != 0; }

    [[nodiscard]] VOXWALK_INLINE Cell normal() const noexcept {
        Axes face = axesOf(entered_) & facing_;
        if (ties_ == Ties::supercover) face &= ~behind();
        if (ties_ != Ties::faceConnected) face = lastOfTie(face, backward_);
        return Cell::from([&](int i) { return -std::int32_t{hasBit(face, i)} & (~flip_[i] | 1); });
    }

    VOXWALK_INLINE void advance() noexcept {
        if (ties_ == Ties::supercover) {
            group_ &= ~(1U << behind());
            while (group_ == 0 && !isDone_) stepToGroup();
        } else {
            step();
            isDone_ = isAtLimit();
            if (!isDone_) chooseNext();
        }
    }

    /// Whether every cell that is left lies further on.
    [[nodiscard]] VOXWALK_INLINE bool isLastOfGroup() const noexcept { return (group_ & (group_ - 1)) == 0; }

    /// The current cell, with those that the walk visits beside it across planes that the line rests in.
    [[nodiscard]] VOXWALK_INLINE BoxOf<L> abreast() const noexcept {
        const Cell last = unmirrored(reached_);
        return {last - cellOf(inPlane_), last + Cell::all(1)};
    }

    /// Jumps to where the line leaves `box`, judged on the moving axes alone. Needs isLastOfGroup.
    VOXWALK_INLINE void leap(const BoxOf<L>& box) noexcept {
        const Traversal landed = leapt(*this, box);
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

    [[nodiscard]] VOXWALK_INLINE Cell unmirrored(const Cell& cell) const noexcept {
        return Cell::from([&](int i) { return cell[i] ^ flip_[i]; });
    }

    [[nodiscard]] VOXWALK_INLINE Axes behind() const noexcept { return static_cast<Axes>(highestBit(group_ | 1)); }

    [[nodiscard]] VOXWALK_INLINE Axes axesAtEnd() const noexcept {
        return axesWhere([this](int i) { return reached_[i] == last_[i]; });
    }

    [[nodiscard]] VOXWALK_INLINE bool isAtLimit() const noexcept {
        return reached_.x >= limit_.x || reached_.y >= limit_.y || reached_[N - 1] >= limit_[N - 1];
    }

    VOXWALK_INLINE void step() noexcept {
        reached_ -= next_.template as<std::int32_t>();
        leads_.step(next_);
        entered_ = next_;
    }

    VOXWALK_INLINE void chooseNext() noexcept {
        next_ = leads_.first();
        if (!leads_.mayTie()) [[likely]] {
            return;
        }
        Axes tied = leads_.contenders();
        if (!leads_.isExact() && (tied & (tied - 1)) != 0) tied = soonest(line_, tied, reached_ + Cell::all(1));
        if (ties_ == Ties::faceConnected) {
            tied = firstOfTie(tied, backward_);
        } else if (const Axes beforeEnd = tied & ~axesAtEnd(); beforeEnd != 0) {
            tied = beforeEnd;  // a closed end comes after the forward crossings of a tie, and before the others
        }
        next_ = stepMaskOf<N>(tied);
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE VOXWALK_PURE static Axes soonest(L line, Axes axes, Cell planes) noexcept {
        return MirroredLine<N>(line).soonest(axes, planes);
    }

    /// Under supercover, takes a step and gathers its cells. Some may be in bounds where the one reached is not.
    VOXWALK_INLINE void stepToGroup() noexcept {
        isDone_ = isAtLimit() || endsHere();
        if (isDone_) return;
        step();
        gatherGroup(axesOf(entered_));
        chooseNext();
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
        leads_ = Leads<N>(line, cell, ties_ == Ties::faceConnected);
        chooseNext();
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE static Traversal start(const L& given, const BoxOf<L>& bounds,
                                                                Rules rules) noexcept {
        Traversal walk;
        if (!hasPoints(given)) return walk;
        const MirroredLine<N> line(given);
        const Course<N> course(line, rules);
        walk.line_ = given;
        walk.ties_ = rules.ties;
        walk.flip_ = line.flip;
        walk.moving_ = line.moving;
        walk.backward_ = line.backward;
        walk.facing_ = isPoint(line) ? 0 : ~0U;
        walk.inPlane_ = rules.ties == Ties::supercover ? course.inPlane : 0;
        walk.entered_ = stepMaskOf<N>(course.startFace);
        walk.bounds_ = mirroredBox(bounds, line.flip);
        walk.last_ = course.last;
        const Cell farSide = walk.bounds_.max + cellOf(walk.inPlane_);
        walk.limit_ = Cell::from([&](int i) { return lesser(farSide[i], course.last[i] + 1); });

        if (axesWhere([&](int i) { return course.first[i] < walk.bounds_.min[i]; }) != 0) {
            walk.enterBounds(course.first);
        } else {
            walk.resumeAt(line, course.first);
            if (rules.ties == Ties::supercover && !walk.isDone_) walk.gatherGroup(0);
            if (rules.ties == Ties::supercover && walk.group_ == 0) walk.isDone_ = true;
        }
        return walk;
    }

    /// Jumps to just before the last of the near sides is crossed, and steps through any tie there.
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void enterBounds(Cell first) noexcept {
        if (axesWhere([&](int i) { return bounds_.min[i] >= limit_[i]; }) != 0 || bounds_.empty()) return;
        const MirroredLine<N> line(line_);
        const Axes outside = axesWhere([&](int i) { return first[i] < bounds_.min[i]; });
        resumeAt(line, cellBefore(line, line.soonest(outside, bounds_.min, -1), bounds_.min, first));
        while (!isDone_ && (ties_ == Ties::supercover ? group_ == 0 : !bounds_.contains(reached_))) advance();
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE static Traversal leapt(Traversal walk, BoxOf<L> box) noexcept {
        const MirroredLine<N> line(walk.line_);
        const Cell planes = mirroredBox(box, line.flip).max;
        if (line.moving != 0)
            walk.resumeAt(line, cellBefore(line, line.soonest(line.moving, planes), planes, walk.reached_));
        if (!walk.isDone_) walk.advance();
        return walk;
    }

    L line_{};
    Leads<N> leads_;
    StepMask<N> next_;
    StepMask<N> entered_;
    Cell flip_;
    Cell reached_;
    Cell last_;   // the line's last cell
    Cell limit_;  // on each axis, the first cell past that one or past the bounds
    BoxOf<L> bounds_;
    Axes moving_ = 0;
    Axes backward_ = 0;
    Axes facing_ = 0;  // none for a point, which has no normal
    Axes inPlane_ = 0;
    unsigned group_ = 0;
    Ties ties_ = Ties::faceConnected;
    bool isDone_ = true;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
