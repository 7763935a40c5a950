// The walk of Amanatides and Woo through one brick, for a vector of a packet's rays.
//
// Each crossing has an earliest and a latest time. A ray steps where those put its next crossing clearly first, and is
// in doubt where they do not.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../lane_hits.inl"
#include "mirrored_bricks.inl"
#endif

/// What a step brings, as sets of lanes.
struct Arrivals {
    unsigned hit;
    unsigned inDoubt;
};

/// Call begin, and then step until it is over. Conditions are kept in sign bits.
class BrickWalk {
public:
    [[nodiscard]] bool isOver() const noexcept { return walking_ == 0; }

    /// Takes those `lanes` of the rays from `first` on to just before the box of the children sought. Returns the ones
    /// in doubt, among them those that may start in such a child.
    unsigned begin(const Stream& stream, MirroredBrick brick, int first, unsigned lanes) noexcept {
        RayFields given = loadFields([rays = stream.rays + first](int lane) { return rays + lane; });
        unsigned inDoubt = 0;
        if (brick.needsScreening()) [[unlikely]] {
            dropLanes(stream, ~lanes, given);
            inDoubt = lanes & laneBits(hasTinyOrigin(given));
        }
        tMax_ = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));

        Floats position[3];
        Floats slack[3];
        Floats firstCell[3];
        Floats time{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats origin = negatedWhere(brick[brick->isBackward[i]], given.origin[i]);
            Floats cell = floors(origin);
            if (!stream.areEndsOpen && brick.movesOn(i)) [[unlikely]] {
                cell = -floors(-origin) - 1;  // a plane at the origin may still be ahead
            }
            firstCell[i] = optBarrier(cell) - brick[brick->corner[i]];
            position[i] = optBarrier(origin) - brick[brick->corner[i]];
            slack[i] = brick[brick->leastSlack] - brick[brick->slackPerCell] * position[i];
            origin_[i] = given.origin[i];
            speed_[i] = higher(magnitudes(given.direction[i]), splat<Floats>(slowest));
            perCell_[i] = 1 / speed_[i];
            doubt_[i] = 2 * slack[i] * perCell_[i];
            base_[i] = position[i] + (slack[i] - 1);
            time = higher(time, (brick[brick->firstSought[i]] - position[i] - slack[i]) * perCell_[i]);
        }
        if (brick.mayBeOnLattice()) [[unlikely]] {
            // Times that cannot be told apart differ by an offset of up to twice the slack. Under a step, that is a
            // tie.
            const Floats step = Lattice::stepOf(inRootFrame(stream, given));
            isOnLattice_ = Lattice::holdsOrigins(given) & (step > 4 * higher(higher(slack[0], slack[1]), slack[2]));
        }

        // A cell may lag behind its ray. It is then outside the box, and catches up in the steps before it enters.
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats reached = higher(floors(position[i] - slack[i] + time * speed_[i]), firstCell[i]);
            cell[i] = cell_[i] = roundToInts(lower(reached, splat<Floats>(4.0F)));
        }
        entries_ = Ints{};
        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - time);
        inDoubt |= lanes & laneBits(isSought(brick, cell) & ~isOut);
        walking_ = lanes & ~(inDoubt | laneBits(isOut));
        return inDoubt;
    }

    Arrivals step(MirroredBrick brick) noexcept {
        Floats earliest[3];
        Floats latest[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            earliest[i] = (toFloats(cell_[i]) - base_[i]) * perCell_[i];
            latest[i] = earliest[i] + doubt_[i];
        }
        const Floats mayCross = lower(lower(earliest[0], earliest[1]), earliest[2]);
        const Floats hasCrossed = lower(lower(latest[0], latest[1]), latest[2]);
        Ints steps[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) steps[i] = signMasks(Ints(earliest[i] - hasCrossed));
        Ints isUnordered = (steps[0] & steps[1]) | (steps[2] & (steps[0] | steps[1]));
        if (brick.mayBeOnLattice()) [[unlikely]] {
            isUnordered &= ~isOnLattice_;
            keepFirstOfTie(brick, steps);
        }
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) cell[i] = cell_[i] -= steps[i];

        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - mayCross);
        const Ints isFound = isSought(brick, cell) & ~isOut;
        const Ints isBetweenEnds = ~Ints(mayCross) & Ints(hasCrossed - tMax_);
        const unsigned hit = walking_ & laneBits(isFound & isBetweenEnds & ~isUnordered);
        const unsigned stopped = walking_ & laneBits(isFound | isUnordered);
        walking_ &= ~(stopped | laneBits(isOut));
        entries_ =
            selectLanes(hit, childOf(brick, cell) | (steps[1] & childCount) | (steps[2] & 2 * childCount), entries_);
        return {hit, stopped & ~hit};
    }

    /// As BrickResults::entry, for the rays that have hit.
    [[nodiscard]] Ints entries() const noexcept { return entries_; }

    /// The same in full, for a brick whose corner is the cell `corner`.
    [[nodiscard]] LaneEntries entriesAt(MirroredBrick brick, const std::int32_t (&corner)[3]) const noexcept {
        LaneEntries entries;
        entries.axis = entries_ >> 6;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = (entries_ >> 2 * i & 3) + corner[i];
            entries.isBackward[i] = brick[brick->isBackward[i]];
            entries.origin[i] = origin_[i];
            entries.speed[i] = speed_[i];
        }
        return entries;
    }

private:
    static void keepFirstOfTie(MirroredBrick brick, Ints (&steps)[3]) noexcept {
        steps[0] &= goesBeforeHigherAxes(brick[brick->isBackward[0]]) | ~(steps[1] | steps[2]);
        steps[1] &= ~steps[0] & (goesBeforeHigherAxes(brick[brick->isBackward[1]]) | ~steps[2]);
        steps[2] &= ~(steps[0] | steps[1]);
    }

    static Ints childOf(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (cell[0] + 4 * cell[1] + 16 * cell[2]) ^ brick[brick->childFlip];
    }

    static Ints isPast(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (brick[brick->lastSought[0]] - cell[0]) | (brick[brick->lastSought[1]] - cell[1]) |
               (brick[brick->lastSought[2]] - cell[2]);
    }

    /// For cells that are not past the box.
    static Ints isSought(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return isAmong({brick[brick->sought.low], brick[brick->sought.high]}, childOf(brick, cell)) &
               ~(cell[0] | cell[1] | cell[2]);
    }

    Floats origin_[3];  // as given
    Floats speed_[3];
    Floats perCell_[3];
    Floats base_[3];   // the far plane of a cell may be crossed at (cell - base) * perCell,
    Floats doubt_[3];  // and has been crossed this much later
    Ints cell_[3];
    Floats tMax_;
    Ints isOnLattice_;
    Ints entries_;
    unsigned walking_;
};
