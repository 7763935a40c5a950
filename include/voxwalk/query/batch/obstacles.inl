// Which lines may meet the cells that lie outside a local root?
//
// It is the slab test, against each of the root's obstacles. No time has to be compared with a hit's. A line's
// coordinates only rise or only fall, so it meets an obstacle before the root's region if it moves from that obstacle's
// side toward the region, and otherwise after.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_rays.inl"
#endif

/// With u = 2^-24, a plane and an origin are each off by 2u of themselves. Their distance is at most the sum of the
/// two, and costs 1u, the direction 2u, its reciprocal up to 4u, the product 1u and a line's end 1u. That is 11u of
/// each, and we take 16u. One more cell covers a direction that was raised to `slowest`.
inline constexpr float obstacleSlack = 0x1p-20F;

/// Tests lines against the obstacles of a local root.
class Obstacles {
public:
    explicit Obstacles(const LocalRoot& root) noexcept {
        for (int side = 0; side < 6; ++side) {
            const ObstacleSide& beyond = root.obstacles[side / 2][side % 2];
            for (int k = 0; k < beyond.count; ++k) {
                Obstacle& obstacle = obstacles_[count_++];
                obstacle.axis = side / 2;
                obstacle.isBelow = side % 2 - 1;
                for (int i = 0; i < 3; ++i) {
                    const std::int64_t corner = root.place.corner[i];
                    obstacle.min[i] = widened(beyond.boxes[k].min[i] - corner, -1);
                    obstacle.max[i] = widened(beyond.boxes[k].max[i] - corner, 1);
                }
            }
        }
    }

    /// Sets one of `obstructions` for each lane. The `lines` are measured from the root's corner, and may have any
    /// tMin. An extreme one has been replaced by a harmless one, and is left in doubt whatever this says.
    void test(const RayFields& lines, Obstruction* obstructions) const noexcept {
        Floats originForMin[3];
        Floats originForMax[3];
        Floats inverse[3];
        Ints isBackward[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            isBackward[i] = signMasks(Ints(lines.direction[i]));
            inverse[i] =
                negatedWhere(isBackward[i], 1 / higher(magnitudes(lines.direction[i]), splat<Floats>(slowest)));
            originForMin[i] = lines.origin[i] + obstacleSlack * magnitudes(lines.origin[i]);
            originForMax[i] = lines.origin[i] - obstacleSlack * magnitudes(lines.origin[i]);
        }
        Ints meets{};
        Ints meetsBefore{};
        for (const Obstacle& obstacle : std::span(obstacles_, count_)) {
            Floats enters = lines.tMin;
            Floats leaves = lines.tMax;
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                const Floats atMin = (obstacle.min[i] - originForMin[i]) * inverse[i];
                const Floats atMax = (obstacle.max[i] - originForMax[i]) * inverse[i];
                enters = higher(enters, lower(atMin, atMax));
                leaves = lower(leaves, higher(atMin, atMax));
            }
            const Ints isMet = enters <= leaves;
            meets |= isMet;
            meetsBefore |= isMet & (isBackward[obstacle.axis] ^ obstacle.isBelow);
        }
        std::memset(obstructions, 0, width);
        for (const int lane : SetBits(laneBits(meets))) {
            obstructions[lane] = meetsBefore[lane] != 0 ? Obstruction::before : Obstruction::after;
        }
    }

private:
    struct Obstacle {
        float min[3];
        float max[3];
        int axis;
        std::int32_t isBelow;  ///< A mask.
    };

    static float widened(std::int64_t plane, float outward) noexcept {
        const auto rounded = static_cast<float>(plane);
        return rounded + outward * (1 + obstacleSlack * __builtin_fabsf(rounded));
    }

    Obstacle obstacles_[6 * ObstacleSide::capacity];
    std::size_t count_ = 0;
};

/// Sets one of `obstructions` for each ray of a stream that needs no rounding. It has at least `width` rays.
VOXWALK_FLATTEN inline void findObstructions(const Stream& stream, Obstruction* obstructions) noexcept {
    const Obstacles obstacles(*stream.root);
    for (int done = 0; done < stream.count; done += width) {
        const int first = lesser(done, stream.count - width);
        RayFields rays = loadFields([&](int lane) { return stream.rays + first + lane; });
        dropExtremes(stream, rays);
        rays.tMin = Floats{};
        rays.tMax = Floats(lower(Ints(rays.tMax), splat<Ints>(bitsOfPower(100))));
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) rays.origin[i] -= stream.corner[i];
        obstacles.test(rays, obstructions + first);
    }
}
