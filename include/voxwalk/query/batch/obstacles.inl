// Which lines may meet the cells that lie outside a local root?
//
// It is the slab test, against each of the root's obstacles. No time has to be compared with a hit's. A line's
// coordinates only rise or only fall, so it meets an obstacle before the root's region if it moves from that obstacle's
// side toward the region, and otherwise after.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../support/uninitialised.hpp"
#include "rounding/given_lines.inl"
#endif

/// Lines in floats, from the root's corner.
class SlabLines {
public:
    /// An extreme line may get any answer, as the kernels leave it in doubt.
    template <Line3 L>
    SlabLines(GivenLines<L> lines, const Vec3i& corner) noexcept {
        lines.dropExtremes();
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats origin = narrowed(lines.origin(i) - inEveryLane(corner[i]));
            const Floats direction = narrowed(lines.direction(i));
            isBackward_[i] = signMasks(Ints(direction));
            inverse_[i] = negatedWhere(isBackward_[i], 1 / higher(magnitudes(direction), splat<Floats>(slowest)));
            originForMin_[i] = origin + slack * magnitudes(origin);
            originForMax_[i] = origin - slack * magnitudes(origin);
        }
        start_ = narrowed(lines.start());
        end_ = narrowed(lines.end());
    }

    /// A face, moved out by its share of the slack.
    static float widened(std::int64_t plane, float outward) noexcept {
        const auto rounded = static_cast<float>(plane);
        return rounded + outward * (1 + slack * __builtin_fabsf(rounded));
    }

    [[nodiscard]] Ints mayMeet(const Box3f& box) const noexcept {
        Floats enters = start_;
        Floats leaves = end_;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats atMin = (box.min[i] - originForMin_[i]) * inverse_[i];
            const Floats atMax = (box.max[i] - originForMax_[i]) * inverse_[i];
            enters = higher(enters, lower(atMin, atMax));
            leaves = lower(leaves, higher(atMin, atMax));
        }
        return enters <= leaves;
    }

    [[nodiscard]] Ints isBackward(int axis) const noexcept { return isBackward_[axis]; }

private:
    // With u = 2^-24, a plane and an origin are each off by 2u of themselves. Their distance is at most the sum of the
    // two, and costs 1u, the direction 2u, its reciprocal up to 4u, the product 1u and a line's end 1u. That is 11u of
    // each, and we take 16u. One more cell covers a direction that was raised to `slowest`.
    static constexpr float slack = 0x1p-20F;

    Floats originForMin_[3];
    Floats originForMax_[3];
    Floats inverse_[3];
    Ints isBackward_[3];
    Floats start_;
    Floats end_;
};

/// Sets one of `obstructions` for each line. There are at least `width` lines.
template <Line3 L>
VOXWALK_FLATTEN void findObstructions(const PickedLines<L> lines, const LocalRoot& root,
                                      Obstruction* obstructions) noexcept {
    struct Obstacle {
        Box3f box;
        int axis;
        std::int32_t isBelow;
    };
    Uninitialised<Obstacle, 6 * ObstacleSide::capacity> obstacles;
    int count = 0;
    for (int side = 0; side < 6; ++side) {
        const ObstacleSide& beyond = root.obstacles[side / 2][side % 2];
        for (int k = 0; k < beyond.count; ++k, ++count) {
            Obstacle& obstacle = obstacles.values[count];
            obstacle.axis = side / 2;
            obstacle.isBelow = side % 2 - 1;
            for (int i = 0; i < 3; ++i) {
                const std::int64_t corner = root.place.corner[i];
                obstacle.box.min[i] = SlabLines::widened(beyond.boxes[k].min[i] - corner, -1);
                obstacle.box.max[i] = SlabLines::widened(beyond.boxes[k].max[i] - corner, 1);
            }
        }
    }
    for (int done = 0; done < lines.count; done += width) {
        const int first = lesser(done, lines.count - width);
        const SlabLines slabs(GivenLines<L>(lines, first), root.place.corner);
        Ints meets{};
        Ints meetsBefore{};
        for (int k = 0; k < count; ++k) {
            const Obstacle& obstacle = obstacles.values[k];
            const Ints isMet = slabs.mayMeet(obstacle.box);
            meets |= isMet;
            meetsBefore |= isMet & (slabs.isBackward(obstacle.axis) ^ obstacle.isBelow);
        }
        std::memset(obstructions + first, 0, width);
        for (const int lane : SetBits(laneBits(meets))) {
            obstructions[first + lane] = meetsBefore[lane] != 0 ? Obstruction::before : Obstruction::after;
        }
    }
}
