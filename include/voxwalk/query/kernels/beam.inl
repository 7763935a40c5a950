// Neighbouring rays: one descent for all of them, with only the bricks tested ray by ray.

class Beam {
public:
    static constexpr int mostRays = 64;

    /// Traces the rays of `groups` if they are neighbours. Those that stay live have yet to be traced.
    VOXWALK_INLINE static void tryOn(const PoolView& pool, RayGroup* groups, int count, Candidates& candidates) {
        int liveCount = 0;
        unsigned backward = 0;
        unsigned forward = 0;
        for (int g = 0; g < count; ++g) {
            liveCount += __builtin_popcount(groups[g].live);
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                const unsigned lanes = laneBits(Ints(groups[g].rays.direction[i]));
                backward |= axisIf(i, (lanes & groups[g].live) != 0);
                forward |= axisIf(i, (~lanes & groups[g].live) != 0);
            }
        }
        if ((backward & forward) == 0 && 2 * liveCount > count * width)
            trace(pool, groups, count, backward, candidates);
    }

private:
    // Wider beams lose to the wave. These are the widest spread of origins in cells, the least travel for each cell by
    // which directions part, and the pool cells that a beam may visit for each of its rays.
    static constexpr float breadth = 8;
    static constexpr float spread = 16;
    static constexpr int visitsPerRay = 4;

    /// What a group needs for its brick tests, and the first brick in which each ray has crossed an occupied cell.
    struct Found {
        LaneWeights weights;
        LaneParts parts;
        Ints brick;  ///< The x and y of its corner, a half each.
        Ints depth;  ///< The z.
        Ints leaf;
    };

    VOXWALK_NOINLINE static void trace(const PoolView& pool, RayGroup* groups, int count, unsigned backward,
                                       Candidates& candidates) {
        Beam beam(pool, groups, count, backward);
        if (!beam.shaft_.isNarrow(breadth, spread)) return;
        for (int g = 0; g < count; ++g) beam.found_[g] = Found{weightsOf(groups[g].probes), {}, {}, {}, {}};
        const bool isComplete = beam.search(masterCell, {}, pool.master.level) || beam.liveGroups_ == 0;
        candidates.makeRoom(mostRays);
        for (int g = 0; g < count; ++g) {
            Found& found = beam.found_[g];
            const unsigned lanes = laneBits((found.parts.low | found.parts.high) != 0);
            const Ints part = numberOf(nearestOf(found.parts, groups[g].probes.tag));
            const Ints cell[3] = {(found.brick & 0xffff) + (part & 3), (found.brick >> 16) + (part >> 2 & 3),
                                  found.depth + (part >> 4)};
            candidates.add(lanes, groups[g].probes.tag, cell, found.leaf);
            if (isComplete) groups[g].live = 0;
        }
    }

    VOXWALK_INLINE Beam(const PoolView& pool, RayGroup* groups, int count, unsigned backward) noexcept
        : pool_(pool),
          groups_(groups),
          count_(count),
          sharedCells_(sharedCellsOf(groups, count)),
          flip_(Vec3i::from([&](int i) { return hasBit(backward, i) ? 4 * partEdge(pool.master.level) - 4 : 0; })),
          partFlip_(partAt(flip_, 1)),
          liveGroups_((1U << count) - 1),
          budget_(count * width * visitsPerRay),
          shaft_(groups, count, backward, powerOfTwo<float>(2 * pool.master.level + 2)),
          mirror_(partFlip_) {}

    /// Searches a branch or a solid cell at a mirrored corner. False once every ray has a cell or the budget is spent.
    bool search(std::uint32_t index, Vec3i corner, int level) noexcept {
        const std::uint64_t occupancy = pool_.occupancy[index];
        const bool isSolid = occupancy == 0;
        for (const int part : SetBits(shaft_.crossed(corner, level) & mirror_(isSolid ? allParts : occupancy))) {
            const std::uint32_t child =
                isSolid ? index : pool_.link[index] + static_cast<std::uint32_t>(part ^ partFlip_);
            const Vec3i at = corner + partPosition(part) * partEdge(level);
            if (--budget_ < 0 || !(level == 1 ? searchBrick(child, at) : search(child, at, level - 1))) return false;
        }
        return true;
    }

    VOXWALK_INLINE bool searchBrick(std::uint32_t index, const Vec3i& mirroredCorner) noexcept {
        const std::uint64_t occupancy = pool_.occupancy[index] == 0 ? allParts : pool_.occupancy[index];
        if ((shaft_.crossed(mirroredCorner, 0) & mirror_(occupancy)) == 0) return true;
        const Vec3i at{mirroredCorner.x ^ flip_.x, mirroredCorner.y ^ flip_.y, mirroredCorner.z ^ flip_.z};
        const Ints corner[3] = {splat<Ints>(at.x), splat<Ints>(at.y), splat<Ints>(at.z)};
        const Floats centre[3] = {toFloats(corner[0]) + 2, toFloats(corner[1]) + 2, toFloats(corner[2]) + 2};
        const LaneParts occupied{splat<Ints>(static_cast<std::int32_t>(occupancy)),
                                 splat<Ints>(static_cast<std::int32_t>(occupancy >> 32))};

        // First the rays that pass through the brick. Those of the others would wrap around.
        Floats offsets[mostRays / width][projectionCount];
        unsigned passing[mostRays / width];
        unsigned passingGroups = 0;
        for (int g = 0; g < count_; ++g) {
            offsetsAt(groups_[g].probes, centre, offsets[g]);
            const Floats farthest =
                higher(higher(magnitudes(offsets[g][0]), magnitudes(offsets[g][1])), magnitudes(offsets[g][2]));
            passing[g] = groups_[g].live & laneBits(farthest <= float{2 * window});
            passingGroups |= unsigned{passing[g] != 0} << g;
        }
        const bool isWithinAllBounds = sharedCells_.encloses({at, at + Vec3i::all(4)});
        for (const int g : SetBits(passingGroups)) {
            RayGroup& group = groups_[g];
            Found& found = found_[g];
            Floats ofPartZero[projectionCount];
            VOXWALK_UNROLL
            for (int p = 0; p < projectionCount; ++p) {
                ofPartZero[p] =
                    offsets[g][p] + ((group.probes.weightB[p] - group.probes.weightA[p]) * 1.5F + float{windowBias});
            }
            LaneParts parts = both(crossedParts(found.weights, ofPartZero), occupied);
            if (!isWithinAllBounds) {
                parts = both(parts, partsInBounds(group.probes, corner, Words{}));
                passing[g] &= meetingBounds(group.probes, corner);
            }
            const unsigned lanes = passing[g] & laneBits((parts.low | parts.high) != 0);
            found.parts = {selectLanes(lanes, parts.low, found.parts.low),
                           selectLanes(lanes, parts.high, found.parts.high)};
            found.brick = selectLanes(lanes, corner[0] | corner[1] << 16, found.brick);
            found.depth = selectLanes(lanes, corner[2], found.depth);
            found.leaf = selectLanes(lanes, splat<Ints>(static_cast<std::int32_t>(index)), found.leaf);
            group.live &= ~lanes;
            liveGroups_ &= ~(unsigned{group.live == 0} << g);
            budget_ -= width / 8;
        }
        return liveGroups_ != 0;
    }

    /// The rays whose bounds meet a brick.
    VOXWALK_INLINE static unsigned meetingBounds(const LaneProbes& probes, const Ints (&corner)[3]) noexcept {
        Ints outside{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            outside |= (corner[i] + 3 - Ints(probes.cells[i] & 0xffff)) | (Ints(probes.cells[i] >> 16) - corner[i]);
        }
        return ~laneBits(outside);
    }

    /// The cells within the bounds of every live ray.
    VOXWALK_INLINE static Box3i sharedCellsOf(const RayGroup* groups, int count) noexcept {
        Box3i shared;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            // With the high bounds inverted, the greatest of each half is the tightest.
            Halves tightest{};
            for (int g = 0; g < count; ++g) {
                tightest =
                    higher(tightest,
                           Halves(selectLanes(groups[g].live, Ints(groups[g].probes.cells[i] ^ 0xffff0000), Ints{})));
            }
            tightest = greatestLane(tightest);
            shared.min[i] = tightest[0];
            shared.max[i] = 0x10000 - tightest[1];
        }
        return shared;
    }

    const PoolView& pool_;
    RayGroup* groups_;
    int count_;
    Box3i sharedCells_;
    Vec3i flip_;  // XOR this to mirror a brick's corner
    int partFlip_;
    unsigned liveGroups_;
    int budget_;  // a beam that has frayed costs more than the wave, which then takes the rays that are left
    Shaft shaft_;
    Mirror mirror_;
    Found found_[mostRays / width];
};
