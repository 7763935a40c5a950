// One line's descent, nearest part first.

/// A pool cell whose parts are being gone through. Parts and the corner are mirrored.
struct OpenCell {
    Wholes corner;
    Wholes offset;  ///< The biased offsets of part 0.
    std::uint64_t partsLeft;
    std::uint32_t link;      ///< Its first part in the pool; for a leaf, the cell itself.
    std::uint32_t partMask;  ///< 63, or 0 for a leaf: the parts of a solid cell are that cell again.
    int shift;               ///< log2 of a part's edge.

    VOXWALK_INLINE static OpenCell from(const StackedCell& cell) noexcept {
        return {loadWholes(cell.corner), loadWholes(cell.offset), cell.partsLeft, cell.link, cell.partMask, cell.shift};
    }

    VOXWALK_INLINE void storeIn(StackedCell& cell) const noexcept {
        storeWholes(cell.corner, corner);
        storeWholes(cell.offset, offset);
        cell.partsLeft = partsLeft;
        cell.link = link;
        cell.partMask = static_cast<std::uint8_t>(partMask);
        cell.shift = static_cast<std::uint8_t>(shift);
    }
};

class Descender {
public:
    VOXWALK_INLINE Descender(const PoolView& pool, const Probe& probe, Descent& descent) noexcept
        : first_(probe.first),
          weightA_(wrapped(probe.weightA)),
          weightB_(wrapped(probe.weightB)),
          // Parts are a quarter of the size, and the centre of part 0 is one and a half of them before the cell's.
          toPartZero_(0U - 3U * (halved(weightA_ - weightB_) + bias)),
          finder_(weightA_, weightB_),
          mirror_(partWithPosition(probe.flip & 3U)),
          occupancy_(pool.occupancy),
          link_(pool.link),
          descent_(descent),
          probe_(probe),
          partFlip_(partWithPosition(probe.flip & 3U)) {
        if (descent.after != nullptr)
            first_ = wrapped(realsOf(*descent.after) - realsOf(pool.master.corner)) ^ probe.flip;
        if (!descent.hasStarted) start(pool.master.level);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        StackedCell* const bottom = descent_.arrays.stack;
        StackedCell* top = bottom + descent_.stackSize;
        OpenCell at{first_, first_, 0, 0, 0, 0};
        for (;;) {
            if (at.partsLeft == 0 && top != bottom) at = OpenCell::from(*--top);
            OpenCell next;
            if (at.partsLeft != 0) {
                const int part = lowestBit(at.partsLeft);
                at.partsLeft &= at.partsLeft - 1;
                if (at.shift == 0) {
                    at.storeIn(*top);
                    descent_.stackSize = static_cast<int>(top - bottom) + int{at.partsLeft != 0};
                    descent_.found.leaf = at.link;
                    probe_.judge(at.corner + positionOfPart(part), descent_.found);
                    return true;
                }
                next = enter(at, part);
            } else {
                if (descent_.climbShift < 0) return false;
                next = climb();
            }
            open(next);
            if (next.partsLeft != 0) {
                at.storeIn(*top);
                top += int{at.partsLeft != 0};
                at = next;
            }
        }
    }

private:
    static constexpr auto bias = static_cast<std::uint32_t>(windowBias) << 16;

    /// Notes the pool cells around the first cell, down to the smallest.
    VOXWALK_INLINE void start(int level) noexcept {
        std::uint32_t* const path = descent_.arrays.path;
        const Wholes offset = first_ ^ probe_.flip;
        std::uint32_t index = masterCell;
        path[level] = index;
        while (level > 0 && (probe_.startsInside || descent_.after != nullptr)) {
            const int part = partWithPosition(offset >> 2 * level & 3U);
            if (const std::uint64_t occupancy = occupancy_[index]; occupancy != 0) {
                if (!hasBit(occupancy, part)) break;
                index = link_[index] + static_cast<std::uint32_t>(part);
            }
            path[--level] = index;
        }
        descent_.climbShift = 2 * level;
        descent_.hasClimbed = descent_.after != nullptr;
        descent_.hasStarted = true;
    }

    [[nodiscard]] VOXWALK_INLINE OpenCell enter(const OpenCell& parent, int part) const noexcept {
        OpenCell cell{parent.corner + (positionOfPart(part) << parent.shift),
                      (settled((parent.offset << 2) + toPartZero_) + onFirstAxes(part) * childWeightA_) -
                          onSecondAxes(part) * childWeightB_,
                      allParts,
                      parent.link + (static_cast<std::uint32_t>(part ^ partFlip_) & parent.partMask),
                      0,
                      parent.shift - 2};
        if (cell.shift == 2 * Probe::refreshLevel) [[unlikely]] {
            workOutOffsets(cell);
        }
        return cell;
    }

    /// The next larger cell around the first one, less the part that has been searched.
    [[nodiscard]] VOXWALK_INLINE OpenCell climb() noexcept {
        const int shift = descent_.climbShift;
        const std::uint32_t alignment = ~std::uint32_t{3} << shift;
        const int own = partWithPosition(first_ >> shift & 3U);
        const std::uint64_t ahead = partsFrom(own) ^ std::uint64_t{descent_.hasClimbed} << own;
        OpenCell cell{first_ & alignment, first_, ahead, descent_.arrays.path[shift / 2], 0, shift};
        workOutOffsets(cell);
        const bool holdsLast = isZero((first_ ^ probe_.last) & alignment);
        descent_.climbShift = (shift + 2) | -int{holdsLast};
        descent_.hasClimbed = true;
        return cell;
    }

    /// Sets the offsets from the corner. Where the line is far from the cell they would wrap, so it loses its parts.
    VOXWALK_INLINE void workOutOffsets(OpenCell& cell) const noexcept {
        const Reals diagonal = probe_.weightA - probe_.weightB;
        const Reals offset = probe_.offsetsAt(cell.corner) * powerOfTwo<double>(-cell.shift) + 0.5 * diagonal;
        cell.offset = wrapped(settled(offset)) + bias;
        const bool isFar = axesBelow(allReals(2 * window * 0x1p16), magnitudes(offset + 1.5 * diagonal)) != 0;
        cell.partsLeft &= std::uint64_t{isFar} - 1;
    }

    /// Reads the pool cell that `link` names so far, and keeps the parts that are occupied, may be crossed, and are not
    /// past the line's end.
    VOXWALK_INLINE void open(OpenCell& cell) const noexcept {
        const std::uint32_t index = cell.link;
        const std::uint64_t occupancy = occupancy_[index];
        // The three masks come at different times, so each stays in an ordinary register until the last is there.
        if (probe_.endsInside)
            cell.partsLeft &= partsUpTo(partWithPosition(atMost((probe_.last - cell.corner) >> cell.shift, 3)));
        if (occupancy != 0) [[likely]] {
            cell.partsLeft &= opaque(mirror_(occupancy_[index]));
            // A brick's link is of no use here, but the caller will soon want it for the voxel.
            const std::uint32_t link = opaque(link_[index]);
            cell.link = cell.shift == 0 ? index : link;
            cell.partMask = cell.shift == 0 ? 0 : partCount - 1;
        }
        cell.partsLeft = opaque(cell.partsLeft) & opaque(finder_.crossed(cell.offset));
    }

    Wholes first_;
    Wholes weightA_;
    Wholes weightB_;
    Wholes childWeightA_ = settled(weightA_ << 2);
    Wholes childWeightB_ = settled(weightB_ << 2);
    Wholes toPartZero_;
    PartFinder finder_;
    Mirror mirror_;
    const std::uint64_t* occupancy_;
    const std::uint32_t* link_;
    Descent& descent_;
    const Probe& probe_;
    int partFlip_;
};

/// `line` is plain, and the pool is not empty. Setting out again on each call costs less than saving the Probe would.
template <Line3 L>
VOXWALK_HOST_DEVICE bool descend(const PoolView& pool, const L& line, Rules rules, Descent& descent) noexcept {
    const Probe probe(line, rules, pool.master);
    if (rules.ties == Ties::supercover && probe.restsOnPlane) descent.isSuitable = false;
    return descent.isSuitable && !probe.misses && Descender(pool, probe, descent).next();
}
