// The walk of Amanatides and Woo through one brick, for a vector of a packet's rays.
//
// Each crossing has an earliest and a latest time. A ray steps where those put its next crossing clearly first, and is
// in doubt where they do not.

/// A brick as a packet sees it: mirrored so that the rays run forward, and with its corner at zero.
struct MirroredBrick {
    std::int32_t isBackward[3];  ///< Masks.
    std::int32_t partFlip;       ///< XOR this to mirror a part's number.
    float corner[3];             ///< In the rays' frame, mirrored.
    float ahead[3];              ///< From a cell to its far plane. On an axis at rest it is 2, which is never reached.
    std::int32_t sought[2];      ///< The occupied parts that the rays may cross, not mirrored.
    float firstSought[3];        ///< The box around those.
    std::int32_t lastSought[3];
    float standInError;  ///< What the origins of stand-ins are off by, beyond 2u of their distance.
    bool mayBeOnLattice;

    /// For the shaft with that tag, and a brick at `offset` from the master cell's corner.
    VOXWALK_INLINE void face(const Bundle& bundle, std::int32_t tag, const Vec3i& offset,
                             std::uint64_t parts) noexcept {
        const Box3i range = rangeOf(parts);
        std::int32_t flips = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            // g++ would gather these into vectors, which takes longer.
            const std::int32_t backward = opaque(-(tag >> (LaneCourses::backwardShift + i) & 1));
            const std::int32_t flip = backward & 3;
            const std::int32_t lowCorner = static_cast<std::int32_t>(bundle.corner[i]) + offset[i];
            isBackward[i] = backward;
            corner[i] = static_cast<float>(opaque((lowCorner ^ backward) - flip));
            ahead[i] = static_cast<float>(opaque(1 + (tag >> (ShaftProbes::restShift + i) & 1)));
            firstSought[i] = static_cast<float>(opaque(lesser(range.min[i] ^ flip, (range.max[i] - 1) ^ flip)));
            lastSought[i] = opaque(greater(range.min[i] ^ flip, (range.max[i] - 1) ^ flip));
            flips |= flip << 2 * i;
        }
        partFlip = flips;
        store(sought, parts);
        standInError = static_cast<float>(offset.x | offset.y | offset.z) * 0x1p-23F;
        mayBeOnLattice = (tag & LaneCourses::onLattice) != 0;
    }
};

/// What a step brings, as sets of lanes.
struct Arrivals {
    unsigned hit;
    unsigned inDoubt;
};

/// Call begin, then approach, then step until it is over. Conditions are kept in sign bits.
class BrickWalk {
public:
    [[nodiscard]] VOXWALK_INLINE bool isOver() const noexcept { return walking_ == 0; }

    /// Takes those `lanes` of the rays from `first` on, and returns the ones in doubt.
    VOXWALK_INLINE unsigned begin(const Bundle& bundle, const MirroredBrick& brick, int first,
                                  unsigned lanes) noexcept {
        // Lying between a shaft's extremes, the rays are fit, unless an origin is tiny.
        RayFields given = loadFields([rays = bundle.rays + first](int lane) { return rays + lane; });
        dropLanes(bundle, ~lanes, given);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats origin = negatedWhere(splat<Ints>(brick.isBackward[i]), given.origin[i]);
            const bool startsBehindPlanes = !bundle.areEndsOpen && brick.ahead[i] == 1;
            const Floats firstCell = startsBehindPlanes ? -floors(-origin) - 1 : floors(origin);
            firstCell_[i] = settled(firstCell) - brick.corner[i];
            position_[i] = settled(origin) - brick.corner[i];
            origin_[i] = given.origin[i];
            speed_[i] = higher(magnitudes(given.direction[i]), splat<Floats>(slowest));
            perCell_[i] = 1 / speed_[i];
        }
        tMax_ = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));
        slack_ = Floats(signMasks(Ints(given.tMin)) & Ints(splat<Floats>(brick.standInError)));
        if (brick.mayBeOnLattice) [[unlikely]] {
            latticeStep_ = Floats(Ints(Lattice::stepOf(inMasterFrame(bundle, given))) & Lattice::holdsOrigins(given));
        }
        const unsigned inDoubt = lanes & laneBits(hasTinyOrigin(given));
        walking_ = lanes & ~inDoubt;
        return inDoubt;
    }

    /// Moves each ray on to just before the box of the parts sought. Returns those that may start in such a part.
    VOXWALK_INLINE unsigned approach(const MirroredBrick& brick) noexcept {
        // With u = 2^-24, a plane that matters is within D + 6 cells, if the origin is at most D before the corner. Of
        // that, a stand-in's origin and direction cost 2u each, four sums 4u, the product 1u, and a reciprocal up to 4u
        // under -ffast-math. We take 16u (D + 16), which leaves 3u for tMax. A ray with D below -4 is past the brick.
        const Floats slack = slack_ + 0x1p-20F * (16 - lower(lower(position_[0], position_[1]), position_[2]));
        Floats time{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) time = higher(time, (brick.firstSought[i] - position_[i] - slack) * perCell_[i]);

        // A cell may lag behind the ray. It is then outside the box, and catches up in the steps before it enters.
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats reached = higher(floors(position_[i] - slack + time * speed_[i]), firstCell_[i]);
            cell[i] = cell_[i] = roundToInts(lower(reached, splat<Floats>(4.0F)));
            position_[i] += slack - brick.ahead[i];
        }
        slack_ = slack;
        entries_ = Ints{};
        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - time);
        const unsigned inDoubt = walking_ & laneBits(isSought(brick, cell) & ~isOut);
        walking_ &= ~(inDoubt | laneBits(isOut));
        return inDoubt;
    }

    VOXWALK_INLINE Arrivals step(const MirroredBrick& brick) noexcept {
        Floats earliest[3];
        Floats latest[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            earliest[i] = (toFloats(cell_[i]) - position_[i]) * perCell_[i];
            latest[i] = earliest[i] + 2 * slack_ * perCell_[i];
        }
        const Floats mayCross = lower(lower(earliest[0], earliest[1]), earliest[2]);
        const Floats hasCrossed = lower(lower(latest[0], latest[1]), latest[2]);
        Ints steps[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) steps[i] = signMasks(Ints(earliest[i] - hasCrossed));
        Ints isUnordered = (steps[0] & steps[1]) | (steps[2] & (steps[0] | steps[1]));
        if (brick.mayBeOnLattice) [[unlikely]] {
            // Times that cannot be told apart differ by an offset of up to twice the slack. Under a step, that is a
            // tie.
            isUnordered &= ~Ints(4 * slack_ - latticeStep_);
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
            selectLanes(hit, partOf(brick, cell) | (steps[1] & partCount) | (steps[2] & 2 * partCount), entries_);
        return {hit, stopped & ~hit};
    }

    /// As BrickFindings::entry, for the rays that have hit.
    [[nodiscard]] VOXWALK_INLINE Ints entries() const noexcept { return entries_; }

    /// The same in full, for a brick whose corner is the cell `corner`.
    [[nodiscard]] VOXWALK_INLINE LaneEntries entriesAt(const MirroredBrick& brick,
                                                       const std::int32_t (&corner)[3]) const noexcept {
        LaneEntries entries;
        entries.axis = entries_ >> 6;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = (entries_ >> 2 * i & 3) + corner[i];
            entries.isBackward[i] = splat<Ints>(brick.isBackward[i]);
            entries.origin[i] = origin_[i];
            entries.speed[i] = speed_[i];
        }
        return entries;
    }

private:
    /// In the order +x, +y, +z, -z, -y, -x.
    VOXWALK_INLINE static void keepFirstOfTie(const MirroredBrick& brick, Ints (&steps)[3]) noexcept {
        steps[0] &= ~(brick.isBackward[0] & (steps[1] | steps[2]));
        steps[1] &= ~(steps[0] | (brick.isBackward[1] & steps[2]));
        steps[2] &= ~(steps[0] | steps[1]);
    }

    VOXWALK_INLINE static Ints partOf(const MirroredBrick& brick, const Ints (&cell)[3]) noexcept {
        return (cell[0] + 4 * cell[1] + 16 * cell[2]) ^ brick.partFlip;
    }

    VOXWALK_INLINE static Ints isPast(const MirroredBrick& brick, const Ints (&cell)[3]) noexcept {
        return (brick.lastSought[0] - cell[0]) | (brick.lastSought[1] - cell[1]) | (brick.lastSought[2] - cell[2]);
    }

    /// For cells that are not past the box.
    VOXWALK_INLINE static Ints isSought(const MirroredBrick& brick, const Ints (&cell)[3]) noexcept {
        const Ints part = partOf(brick, cell);
        const Ints layers = blend(signMasks(31 - part), splat<Ints>(brick.sought[1]), splat<Ints>(brick.sought[0]));
        return Ints(Words(layers) << Words(~part & 31)) & ~(cell[0] | cell[1] | cell[2]);
    }

    Floats origin_[3];  // as given
    Floats speed_[3];
    Floats perCell_[3];
    Floats position_[3];  // of the origin; after the approach, of the cell whose far plane may be crossed at once
    Floats firstCell_[3];
    Ints cell_[3];
    Floats tMax_;
    Floats slack_;  // in cells
    Floats latticeStep_;
    Ints entries_;
    unsigned walking_;
};
