// Does each ray cross the unit cell that it has come to, and through which face?
//
// The descent only finds cells that a ray may cross. They are gathered here, so that they can be classified a full
// vector at a time. It is the slab test with error bounds: each of the cell's planes gets an earliest and a latest
// time. The hit is clear if the latest entry comes before the earliest exit, and the face is clear if one axis is
// entered last whatever the errors. Anything else is reported as in doubt.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_hits.inl"
#include "wavefront.inl"
#endif

/// Classifies the unit cell that each ray found, as RayResults::result.
inline Ints classify(const LaneRays& rays, const Ints (&cell)[3], Ints isOnLattice) noexcept {
    Floats earliest[3];
    Floats latest[3];
    auto leaves = splat<Floats>(0x1p120F);
    Floats mayLeave = leaves;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats distance =
            negatedWhere(rays.isBackward[i], toFloats(cell[i] - rays.isBackward[i]) - rays.origin[i]);
        const Floats perCell = 1 / higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
        // With u = 2^-24, the origin is off by 3u of itself. The distance has 3u for up to three sums, 2u for the
        // direction, 1u for the product, and up to 4u for a reciprocal under -ffast-math. We take 4u and 16u.
        const Floats slack = 0x1p-22F * rays.farthest + 0x1p-20F * (magnitudes(distance) + 1);
        earliest[i] = (distance - slack) * perCell;
        latest[i] = (distance + slack) * perCell;
        leaves = lower(leaves, (distance + 1 - slack) * perCell);
        mayLeave = lower(mayLeave, (distance + 1 + slack) * perCell);
    }
    // On the lattice, a cell that may be touched is touched, and of those the descent finds only the ones on the walk.
    const Floats enters = higher(higher(latest[0], latest[1]), higher(latest[2], Floats{}));
    const Floats mayEnter = higher(higher(earliest[0], earliest[1]), earliest[2]);
    const Ints isOnLine = isOnLattice ? (mayEnter <= mayLeave) & (leaves > 0) : enters < leaves;
    const Ints isCrossed = isOnLine & (enters < rays.tMax * (1 - 0x1p-22F));

    // In the sign bit, whether each axis is known to be entered last, and after the start.
    Ints isLast[3] = {Ints(earliest[0] > 0), Ints(earliest[1] > 0), Ints(earliest[2] > 0)};
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const auto firstIsLater = Ints(latest[j] - earliest[i]);
        const auto secondIsLater = Ints(latest[i] - earliest[j]);
        const Ints isTie = isOnLattice & ~firstIsLater & ~secondIsLater;
        const Ints firstIsSooner = goesBeforeHigherAxes(rays.isBackward[i]);
        isLast[i] &= firstIsLater | (isTie & ~firstIsSooner);
        isLast[j] &= secondIsLater | (isTie & firstIsSooner);
    }
    const Ints face =
        RayResults::crossed - (signMasks(isLast[0]) & 3) - (signMasks(isLast[1]) & 2) + signMasks(isLast[2]);
    return isCrossed ? face : splat<Ints>(RayResults::inDoubt);
}

class Candidates {
public:
    Candidates(const PoolView& pool, const Stream& stream) noexcept : pool_(pool), stream_(stream) {}

    /// Adds the brick of each of `lanes`. Its candidate is the nearest of its children.
    void add(unsigned lanes, Ints tag, const LaneBricks& bricks) {
        const Ints order = packingOrder(lanes);
        const int count = found_.count;
        // A corner is a multiple of 4 below 2^14, so it fits between the tag's number and its three directions.
        store(found_.ray + count, permute(tag | bricks.corner[2] << 14, order));
        store(found_.result + count, permute(paired(bricks.corner[0], bricks.corner[1]), order));
        store(found_.leaf + count, permute(bricks.leaf, order));
        store(found_.cell[0] + count, permute(bricks.children.low, order));
        store(found_.cell[1] + count, permute(bricks.children.high, order));
        found_.count = count + __builtin_popcount(lanes);
        if (found_.count > RayResults::capacity - width) [[unlikely]] {
            report();
        }
    }

    VOXWALK_FLATTEN VOXWALK_NOINLINE void report() {
        if (found_.count == 0) return;
        // Short loops let the processor work on several vectors at once.
        for (int at = 0; at < found_.count; at += width) unpack(at);
        for (int at = 0; at < found_.count; at += width) classifyFrom(at);
        stream_.writer->write(found_);
        found_.count = 0;
    }

private:
    /// Gives each field its own array, and leaves a mask of the rays on the lattice as the result.
    void unpack(int at) noexcept {
        // Spare lanes repeat the last entry.
        const Ints order = lower(laneNumbers(), splat<Ints>(found_.count - 1 - at));
        const auto entries = [&](const auto* field) { return permute(load<Ints>(field + at), order); };
        const Ints tagAndZ = entries(found_.ray);
        const Ints xAndY = entries(found_.result);
        const Ints child = numberOf(nearestOf({entries(found_.cell[0]), entries(found_.cell[1])}, tagAndZ));
        const Vec3i& corner = pool_.root.corner;
        store(found_.leaf + at, entries(found_.leaf));
        store(found_.ray + at, tagAndZ & (largestStream - 1));
        store(found_.result + at, (tagAndZ & LaneBounds::onLattice) != 0);
        store(found_.cell[0] + at, (xAndY & 0xffff) + (child & 3) + corner.x);
        store(found_.cell[1] + at, (xAndY >> 16) + (child >> 2 & 3) + corner.y);
        store(found_.cell[2] + at, (tagAndZ >> 14 & 0x3ffc) + (child >> 4) + corner.z);
    }

    void classifyFrom(int at) noexcept {
        const std::int32_t* const numbers = found_.ray + at;
        const RayFields given = loadFields([&](int lane) { return stream_.rays + numbers[lane]; });
        if (stream_.readsVoxels) {
            VOXWALK_UNROLL
            for (int lane = 0; lane < width; ++lane) prefetch(pool_.form + found_.leaf[at + lane]);
        }
        const LaneRays rays = inRootFrame(stream_, given);
        LaneEntries entries;
        Ints offset[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = load<Ints>(found_.cell[i] + at);
            entries.isBackward[i] = rays.isBackward[i];
            entries.origin[i] = given.origin[i];
            entries.speed[i] = higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
            offset[i] = entries.cell[i] - pool_.root.corner[i];
        }
        entries.axis = classify(rays, offset, load<Ints>(found_.result + at));
        store(found_.result + at, entries.axis);
        if (HitRecord* const hits = stream_.hits)
            writeHits(entries, Words{}, [&](int lane) { return hits + numbers[lane]; });
    }

    const PoolView& pool_;
    const Stream& stream_;
    RayResults found_;  // until they are classified, its fields hold what `add` packs into them
};
