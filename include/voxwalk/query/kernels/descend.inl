// One line's descent, nearest part first. It needs a PartFinder and a Mirror, and is compiled for each instruction set.

class Descender {
public:
    VOXWALK_INLINE Descender(const PoolView& pool, Descent& descent) noexcept
        : pool_(pool),
          descent_(descent),
          probe_(descent.probe),
          weights_(weightsOf(descent.probe)),
          partFlip_(descent.partFlip()),
          finder_(weights_),
          mirror_(partFlip_) {}

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        int count = descent_.stackSize;
        OpenCell at{};
        for (;;) {
            if (at.partsLeft == 0) {
                if (count > 0) {
                    at = descent_.stack[--count];
                } else if (descent_.climbShift >= 0) {
                    at = climb();
                    continue;
                } else {
                    return false;
                }
            }
            const int part = lowestBit(at.partsLeft);
            at.partsLeft &= at.partsLeft - 1;
            if (at.shift == 0) {
                descent_.stack[count] = at;
                descent_.stackSize = count + int{at.partsLeft != 0};
                descent_.cell = cornerOfPart(at, part);
                descent_.leaf = at.link;
                return true;
            }
            if (const OpenCell child = enter(at, part); child.partsLeft != 0) {
                descent_.stack[count] = at;
                count += int{at.partsLeft != 0};
                at = child;
            }
        }
    }

private:
    static constexpr std::uint32_t bias = static_cast<std::uint32_t>(windowBias) << 16;

    VOXWALK_INLINE static std::uint32_t wrapped(double value) noexcept {
        return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
    }

    VOXWALK_INLINE static Weights weightsOf(const Probe& probe) noexcept {
        Weights weights;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            weights.a[p] = wrapped(probe.weightA[p]);
            weights.b[p] = wrapped(probe.weightB[p]);
        }
        return weights;
    }

    VOXWALK_INLINE static Offset cornerOfPart(const OpenCell& cell, int part) noexcept {
        const Offset position = partPosition(part).as<std::uint32_t>();
        return {cell.corner[0] + (position.x << cell.shift), cell.corner[1] + (position.y << cell.shift),
                cell.corner[2] + (position.z << cell.shift)};
    }

    VOXWALK_INLINE OpenCell enter(const OpenCell& parent, int part) const noexcept {
        const Offset corner = cornerOfPart(parent, part);
        const Offset position = partPosition(part).as<std::uint32_t>();
        OpenCell cell{allParts, 0, 0, {corner.x, corner.y, corner.z}, parent.shift - 2, {}};
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            // Parts are a quarter of the size, and the centre of part 0 is one and a half of them before the cell's.
            const auto halfWay = static_cast<std::int32_t>(weights_.a[p] - weights_.b[p]) >> 1;
            const std::uint32_t toPartZero = 0 - 3 * (static_cast<std::uint32_t>(halfWay) + bias);
            cell.offset[p] = 4 * (parent.offset[p] + position[firstAxis(p)] * weights_.a[p] -
                                  position[secondAxis(p)] * weights_.b[p]) +
                             toPartZero;
        }
        if (cell.shift == 2 * Probe::refreshLevel) [[unlikely]] {
            workOutOffsets(cell);
        }
        open(cell, parent.link + (static_cast<std::uint32_t>(part ^ partFlip_) & parent.partMask));
        return cell;
    }

    /// The next larger cell around the first one, less the part that has been searched.
    VOXWALK_INLINE OpenCell climb() const noexcept {
        const int shift = descent_.climbShift;
        const Offset& first = probe_.first;
        const std::uint32_t alignment = ~std::uint32_t{3} << shift;
        const int own = partAt(first, shift / 2);
        const std::uint64_t ahead = partsFrom(own) ^ std::uint64_t{descent_.hasClimbed} << own;
        OpenCell cell{ahead, 0, 0, {first.x & alignment, first.y & alignment, first.z & alignment}, shift, {}};
        workOutOffsets(cell);
        open(cell, descent_.path[shift / 2]);

        const Offset& last = probe_.last;
        const bool holdsLast = (((first.x ^ last.x) | (first.y ^ last.y) | (first.z ^ last.z)) & alignment) == 0;
        descent_.climbShift = holdsLast ? -1 : shift + 2;
        descent_.hasClimbed = true;
        return cell;
    }

    /// Sets the cell's offsets from its corner. Where the line is far from it they would wrap, so it loses its parts.
    VOXWALK_INLINE void workOutOffsets(OpenCell& cell) const noexcept {
        const Offset corner{cell.corner[0], cell.corner[1], cell.corner[2]};
        const double perEdge = powerOfTwo<double>(-cell.shift);
        double farthest = 0;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            const double diagonal = probe_.weightA[p] - probe_.weightB[p];
            const double offset = probe_.offsetAt(corner, p) * perEdge + 0.5 * diagonal;
            farthest = greater(farthest, magnitudeOf(offset + 1.5 * diagonal));
            cell.offset[p] = wrapped(offset) + bias;
        }
        if (farthest > 2 * window * 0x1p16) cell.partsLeft = 0;
    }

    /// Keeps those of the cell's parts that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_INLINE void open(OpenCell& cell, std::uint32_t index) const noexcept {
        const std::uint64_t occupancy = pool_.occupancy[index];
        const std::uint32_t isSolid = 0 - std::uint32_t{occupancy == 0};
        const std::uint32_t isLeaf = isSolid | (0 - std::uint32_t{cell.shift == 0});
        cell.link = (index & isLeaf) | (pool_.link[index & ~isLeaf] & ~isLeaf);
        cell.partMask = (partCount - 1) & ~isLeaf;

        const auto reach = [&](int i) { return lesser((probe_.last[i] - cell.corner[i]) >> cell.shift, 3U); };
        cell.partsLeft &= partsUpTo(static_cast<int>(reach(0) + 4 * reach(1) + 16 * reach(2)));
        cell.partsLeft &= mirror_(occupancy) | (0 - std::uint64_t{occupancy == 0});
        cell.partsLeft &= finder_.crossed(cell.offset);
    }

    const PoolView& pool_;
    Descent& descent_;
    const Probe& probe_;
    Weights weights_;
    int partFlip_;
    PartFinder finder_;
    Mirror mirror_;
};

VOXWALK_HOST_DEVICE inline bool descend(const PoolView& pool, Descent& descent) noexcept {
    return Descender(pool, descent).next();
}
