// One line's descent, nearest part first.

/// Goes through the parts of one pool cell at a time.
///
/// Its fields are plain numbers, and some pass through `opaque`, as g++ would otherwise gather them into vectors.
class Descender {
public:
    VOXWALK_INLINE explicit Descender(Descent& descent) noexcept
        : descent_(descent), probe_(descent.probe), mirror_(descent.partFlip) {}

    /// Opens the pool cells around the first cell, down to the smallest. None has to wait for the parts of the last.
    VOXWALK_INLINE void start(int masterLevel, bool skipsFirst) noexcept {
        std::uint32_t index = masterCell;
        shift_ = 2 * static_cast<std::uint64_t>(masterLevel);
        // Where the whole line is in one part, no other can be crossed. One that starts outside may be far from that
        // part.
        const std::uint64_t differing = probe_.differingBits();
        for (; probe_.startsInside && shift_ > 0 && differing >> shift_ == 0; shift_ -= 2) {
            if (!findPart(index, ownPart())) return;
        }
        moveToFirst(shift_ + 2);
        for (;; shift_ -= 2) {
            open(index);
            const int own = ownPart();
            partsLeft_ &= partsFrom(own);
            if (shift_ == 0) partsLeft_ &= ~(std::uint64_t{skipsFirst} << own);
            if (shift_ == 0 || !probe_.startsInside || !findPart(index, own)) return;
            partsLeft_ &= ~bitAt(own);
            suspend();
            moveToFirst(shift_);
        }
    }

    VOXWALK_INLINE void goOnFromCellFound() noexcept {
        moveTo(descent_.found[0] >> 2, descent_.found[1] >> 2, descent_.found[2] >> 2);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        for (;;) {
            if (partsLeft_ == 0) {
                if (descent_.shiftsLeft == 0) return false;
                resume();
            }
            if (shift_ != 0) {
                enter();
            } else if (findCell()) {
                return true;
            }
        }
    }

private:
    VOXWALK_INLINE void moveTo(std::uint64_t x, std::uint64_t y, std::uint64_t z) noexcept {
        x_ = opaque(x);
        y_ = opaque(y);
        z_ = opaque(z);
    }

    /// To the cell around the first one that is 2^edgeBits wide.
    VOXWALK_INLINE void moveToFirst(std::uint64_t edgeBits) noexcept {
        moveTo(probe_.first[0] >> edgeBits, probe_.first[1] >> edgeBits, probe_.first[2] >> edgeBits);
    }

    VOXWALK_INLINE std::uint64_t takeNearestPart() noexcept {
        const auto part = static_cast<unsigned>(lowestBit(partsLeft_));
        partsLeft_ &= partsLeft_ - 1;
        return part;
    }

    /// Keeps the parts that are left for later.
    VOXWALK_INLINE void suspend() const noexcept {
        descent_.partsLeft[shift_] = partsLeft_;
        descent_.link[shift_] = link_;
        descent_.shiftsLeft |= std::uint32_t{partsLeft_ != 0} << shift_;
    }

    /// Goes back to the smallest cell that has parts left.
    VOXWALK_INLINE void resume() noexcept {
        const std::uint64_t shift = static_cast<unsigned>(lowestBit(descent_.shiftsLeft));
        descent_.shiftsLeft &= descent_.shiftsLeft - 1;
        moveTo(x_ >> (shift - shift_), y_ >> (shift - shift_), z_ >> (shift - shift_));
        partsLeft_ = descent_.partsLeft[shift];
        link_ = descent_.link[shift];
        shift_ = shift;
    }

    /// Opens the nearest part.
    VOXWALK_INLINE void enter() noexcept {
        const std::uint64_t part = takeNearestPart();
        suspend();
        moveTo(4 * x_ + (part & 3), 4 * y_ + (part >> 2 & 3), 4 * z_ + (part >> 4));
        shift_ -= 2;
        std::uint32_t index =
            static_cast<std::uint32_t>(link_) + (static_cast<std::uint32_t>(part) ^ descent_.partFlip);
        if (link_ < 0) [[unlikely]] {
            forgetMemory();  // keeps this a branch
            index = static_cast<std::uint32_t>(~link_);
        }
        open(index);
    }

    /// The part that holds the first cell.
    [[nodiscard]] VOXWALK_INLINE int ownPart() const noexcept {
        return partAt(Vec<std::uint64_t, 3>{probe_.first[0], probe_.first[1], probe_.first[2]},
                      static_cast<int>(shift_ / 2));
    }

    /// Moves `index` on to a part of that pool cell. False if the part is empty.
    VOXWALK_INLINE bool findPart(std::uint32_t& index, int mirroredPart) const noexcept {
        const std::uint32_t part = static_cast<std::uint32_t>(mirroredPart) ^ descent_.partFlip;
        const std::uint64_t occupancy = descent_.occupancy[index];
        if (!hasBit(occupancy, static_cast<int>(part))) return occupancy == 0;
        index = descent_.links[index] + part;
        return true;
    }

    /// Reads a pool cell, and keeps the parts that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_INLINE void open(std::uint32_t index) noexcept {
        forgetMemory();
        partsLeft_ = crossed(0, x_, y_) & crossed(1, x_, z_) & crossed(2, y_, z_);
        if (probe_.endsInside) {
            // Along the line, x + y + z only grows.
            const std::uint64_t lastSum =
                (probe_.last[0] >> shift_) + (probe_.last[1] >> shift_) + (probe_.last[2] >> shift_);
            partsLeft_ &= crossings().partsUpToSum[lesser<std::uint64_t>(lastSum - 4 * (x_ + y_ + z_), 9)];
        }
        descent_.leaf = index;
        if (descent_.occupancy[index] != 0) [[likely]] {
            partsLeft_ = opaque(partsLeft_) & opaque(mirror_(descent_.occupancy[index]));
            // A brick's link is of no use here, but the caller will soon want it for the voxel.
            link_ = static_cast<std::int32_t>(descent_.links[index]);
        } else {
            link_ = ~static_cast<std::int32_t>(index);
        }
    }

    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(int p, std::uint64_t i, std::uint64_t j) const noexcept {
        const std::uint64_t offset = probe_.offsetOf(p, i, j, shift_ + 2);
        return crossings().partsOf[p][probe_.patterns[p][offset >> (64 - CrossingTable::offsetBits)]];
    }

    /// Notes an offset of the unit cell found, and returns it with the margin added.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t noteOffset(int p, std::uint64_t i, std::uint64_t j) const noexcept {
        descent_.offset[p] = opaque(probe_.offsetOf(p, i, j, 0));
        return descent_.offset[p] + Probe::unitMargin;
    }

    /// Takes the nearest unit cell that the line does not clearly miss. False if there is none.
    VOXWALK_INLINE bool findCell() noexcept {
        prefetch(descent_.forms + descent_.leaf);  // the caller branches on it to read the voxel
        do {
            forgetMemory();
            const std::uint64_t part = takeNearestPart();
            const std::uint64_t x = descent_.found[0] = opaque(4 * x_ + (part & 3));
            const std::uint64_t y = descent_.found[1] = opaque(4 * y_ + (part >> 2 & 3));
            const std::uint64_t z = descent_.found[2] = opaque(4 * z_ + (part >> 4));
            const std::uint64_t farthest =
                greater(greater(noteOffset(0, x, y), noteOffset(1, x, z)), noteOffset(2, y, z));
            if (farthest <= Probe::cellWidth + 2 * Probe::unitMargin) {
                suspend();
                return true;
            }
        } while (partsLeft_ != 0);
        return false;
    }

    Descent& descent_;

#ifdef __CUDA_ARCH__
    const Probe probe_;  // a GPU has registers enough
#else
    const Probe& probe_;
#endif
    Mirror mirror_;

    // How many cells of its size lie between the cell and the master cell's corner, mirrored.
    std::uint64_t x_ = 0;
    std::uint64_t y_ = 0;
    std::uint64_t z_ = 0;

    // As in the Descent.
    std::uint64_t shift_ = 0;
    std::uint64_t partsLeft_ = 0;
    std::int32_t link_ = 0;
};

/// `line` is plain, and the pool is not empty. If `after` is set, only cells after that one are found.
template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE bool descend(const PoolView& pool, const L& line, Rules rules, const Vec3i* after,
                                                  Descent& descent) noexcept {
    const bool isFirst = !descent.hasStarted;
    if (isFirst) {
        if (!descent.probe.aim(line, rules, pool.master)) return false;
        descent.prepare(pool, after);
    }
    Descender descender(descent);
    if (isFirst) {
        descender.start(pool.master.level, after != nullptr);
    } else {
        descender.goOnFromCellFound();
    }
    return descender.next();
}
