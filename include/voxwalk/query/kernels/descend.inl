// One line's descent, nearest part first.

#include "aim.inl"
#include "judge.inl"

/// None is negative.
VOXWALK_INLINE Vec3i nearestWholes(PerAxis a) noexcept { return wholeParts(a + onEachAxis(0.5)); }

/// On the scale of PackedOffsets.
VOXWALK_INLINE PerAxis packedWeights(const Probe& probe) noexcept {
    return perAxis(probe.weight) * double{PackedOffsets::edge};
}

/// Goes through the parts of one pool cell at a time.
class Descender {
public:
    /// The descent is prepared.
    VOXWALK_INLINE Descender(const PoolView& pool, Descent& descent) noexcept
        : pool_(pool), descent_(descent), mirror_(descent.partFlip), depth_(descent.depth) {}

    VOXWALK_INLINE void enterMasterCell() noexcept {
        const ZoneSize& size = tables().sizeAt[pool_.master.level];
        const PerAxis half = onEachAxis(size.halfEdge);
        const PerAxis centre = mirrored(perAxis(pool_.master.corner) + half, perAxis(descent_.probe.direction));
        enterZone(masterCell, size, centre - half);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        for (;;) {
            if (cell_.partsLeft == 0) {
                if (depth_ == 0) return false;
                resume();
            }
            const std::uint64_t part = static_cast<unsigned>(lowestBit(cell_.partsLeft));
            cell_.partsLeft &= cell_.partsLeft - 1;
            if (cell_.shift != 0) {
                enter(part);
            } else if (descent_.zone.tier != 0) [[unlikely]] {
                enterInnerZone(part);
            } else if (mayCross(part)) {
                suspend();
                descent_.depth = depth_;
                return true;
            }
        }
    }

private:
    VOXWALK_INLINE static const ZoneTables& tables() noexcept { return descentTables().zones; }

    /// Field by field, as a load that does not match an earlier store stalls.
    VOXWALK_INLINE static void copy(Zone& to, const Zone& from) noexcept {
        keep(to.corner, perAxis(from.corner));
        to.depth = opaque(from.depth);
        to.last = opaque(from.last);
        to.tier = opaque(from.tier);
    }

    /// Keeps the parts that are left for later.
    VOXWALK_INLINE void suspend() noexcept { descent_.stack.push(depth_, cell_); }

    /// Goes back to the smallest cell that has parts left.
    VOXWALK_INLINE void resume() noexcept {
        while (depth_ <= descent_.zone.depth) [[unlikely]] {
            copy(descent_.zone, descent_.zonesAround[descent_.zone.tier]);
        }
        cell_ = descent_.stack[--depth_];
    }

    /// Opens a part, and moves into it unless the line misses all that it holds, which is the usual case.
    VOXWALK_INLINE void enter(std::uint64_t part) noexcept {
        const std::uint32_t index = indexOf(part);
        OpenCell inner = placeOf(part);
        open(inner, index);
        if (inner.partsLeft == 0) return;
        suspend();
        cell_ = inner;
        descent_.found.leaf = index;
    }

    /// For a part of a brick.
    VOXWALK_INLINE bool mayCross(std::uint64_t part) noexcept {
        prefetch(pool_.form + descent_.found.leaf);  // the caller branches on it to read the voxel
        const PerAxis corner = perAxis(descent_.zone.corner) + unpacked(positionOf(part));
        return judgeCell(descent_.probe, corner, descent_.wanted, descent_.found);
    }

    VOXWALK_INLINE void enterInnerZone(std::uint64_t part) noexcept {
        const Zone& outer = descent_.zone;
        copy(descent_.zonesAround[outer.tier - 1], outer);
        const ZoneSize& size = tables().sizeAt[Zone::levels * outer.tier - 1];
        suspend();
        enterZone(indexOf(part), size, perAxis(outer.corner) + unpacked(positionOf(part)) * (2 * size.halfEdge));
    }

    /// Works out its offsets afresh, and opens it. It has no parts left if the line misses it.
    VOXWALK_INLINE void enterZone(std::uint32_t index, const ZoneSize& size, PerAxis corner) noexcept {
        const Probe& probe = descent_.probe;
        Zone& zone = descent_.zone;
        zone.tier = size.tier;
        zone.depth = depth_;
        cell_.partsLeft = 0;

        const PerAxis offsets = offsetsOfPoint(probe, corner) * size.offsetsPerCell +
                                (packedWeights(probe) + onEachAxis(PackedOffsets::bias));
        // The walk's first and last unit cells, from the corner. Their floors come first, as a difference may round.
        const PerAxis first = floors(perAxis(probe.start)) - corner;
        const PerAxis last = (onEachAxis(-1) - corner) - floors(-perAxis(probe.end));
        const PerAxis lastCell = onEachAxis(size.lastCell);
        const PerAxis withinRange = lower(offsets, onEachAxis(PackedOffsets::limit - 1) - offsets);
        if (isAnyBelow(lower(withinRange, lower(last, lastCell - first)), 0)) return;

        keep(zone.corner, corner);
        zone.last = isAnyBelow(lastCell - last, 0) ? Zone::beyond : packedWholeParts(last * size.grainsPerCell);
        cell_ = {.offsets = PackedOffsets::of(nearestWholes(offsets)), .shift = size.shift};
        if (isAnyBelow(first, 0)) {
            openHere(index);
        } else {
            openAround(packedWholeParts(first * size.grainsPerCell), index);
        }
    }

    /// Opens the pool cells around the first grain, down to the smallest. None has to wait for the parts of the last.
    VOXWALK_INLINE void openAround(PackedCell first, std::uint32_t index) noexcept {
        // Where the whole line is in one part, no other can be crossed.
        if (descent_.zone.endsInside()) {
            const std::uint64_t differing = differingBits(first, descent_.zone.last);
            while (cell_.shift != 0 && differing >> cell_.shift == 0) {
                const std::uint64_t own = partHolding(first, cell_.shift);
                if (!findPart(index, own)) return;
                cell_ = placeOf(own);
            }
        }
        for (;;) {
            openHere(index);
            const std::uint64_t own = partHolding(first, cell_.shift);
            const std::uint64_t ownBit = bitAt(static_cast<int>(own));
            cell_.partsLeft &= partsFrom(static_cast<int>(own));
            if (cell_.shift == 0) {
                if (descent_.after != nullptr && descent_.zone.tier == 0) cell_.partsLeft &= ~ownBit;
                return;
            }
            if (!findPart(index, own)) return;
            cell_.partsLeft &= ~ownBit;
            suspend();
            cell_ = placeOf(own);
        }
    }

    VOXWALK_INLINE void openHere(std::uint32_t index) noexcept {
        descent_.found.leaf = index;
        open(cell_, index);
    }

    /// Moves `index` on to a part of that pool cell. False if the part is empty.
    VOXWALK_INLINE bool findPart(std::uint32_t& index, std::uint64_t mirroredPart) const noexcept {
        const std::uint32_t part = static_cast<std::uint32_t>(mirroredPart) ^ descent_.partFlip;
        const std::uint64_t occupancy = descent_.occupancy[index];
        if (!hasBit(occupancy, static_cast<int>(part))) return occupancy == 0;
        index = descent_.links[index] + part;
        return true;
    }

    /// The pool cell that is or holds an occupied part.
    [[nodiscard]] VOXWALK_INLINE std::uint32_t indexOf(std::uint64_t part) const noexcept {
        if (cell_.link < 0) [[unlikely]] {
            forgetMemory();  // keeps this a branch
            return static_cast<std::uint32_t>(~cell_.link);
        }
        return static_cast<std::uint32_t>(cell_.link) + (static_cast<std::uint32_t>(part) ^ descent_.partFlip);
    }

    [[nodiscard]] VOXWALK_INLINE PackedCell positionOf(std::uint64_t part) const noexcept {
        return 4 * cell_.position + tables().positionOf[part];
    }

    /// A part that is not yet opened.
    [[nodiscard]] VOXWALK_INLINE OpenCell placeOf(std::uint64_t part) const noexcept {
        forgetMemory();  // the line's numbers would take the cells' registers
        return {.offsets = descent_.strides.ofPart(part, cell_.offsets),
                .position = positionOf(part),
                .shift = cell_.shift - 2};
    }

    /// Reads a pool cell, and keeps the parts that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_INLINE void open(OpenCell& cell, std::uint32_t index) const noexcept {
        cell.partsLeft = crossed(cell, 0) & crossed(cell, 1) & crossed(cell, 2);
        if (descent_.zone.endsInside()) {
            // Along the line, x + y + z only grows. A cell that is past the end on some axis may get any parts.
            const PackedCell lastPart = descent_.zone.last >> cell.shift & tables().bitsAtShift[cell.shift];
            cell.partsLeft &= tables().partsUpToSum[lesser<std::uint64_t>(sumOfAxes(lastPart - 4 * cell.position), 9)];
        }
        const std::uint64_t occupied = mirror_(descent_.occupancy[index]);
        if (occupied != 0) [[likely]] {  // see PoolView::occupancy
            cell.partsLeft = opaque(cell.partsLeft) & occupied;
            // A brick's link is of no use here, but the caller will soon want it for the voxel.
            cell.link = static_cast<std::int32_t>(descent_.links[index]);
        } else {
            cell.link = ~static_cast<std::int32_t>(index);
        }
    }

    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(const OpenCell& cell, int p) const noexcept {
        return descentTables().crossings.partsOf[p][descent_.patterns[p][PackedOffsets::stepOf(cell.offsets, p)]];
    }

    const PoolView& pool_;
    Descent& descent_;
    Mirror mirror_;
    std::uint64_t depth_;
    OpenCell cell_;
};

template <Line3 L>
VOXWALK_INLINE void prepare(Descent& descent, const PoolView& pool, const L& line) noexcept {
    aimProbe(descent.probe, line, descent.rules);
    if (descent.after != nullptr) [[unlikely]] {
        startIn(descent.probe, *descent.after);
    }
    const Vec3i weights = nearestWholes(packedWeights(descent.probe));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) descent.patterns[p] = descentTables().crossings.rowOf(weights[p]);
    descent.strides.set(weights);
    descent.occupancy = pool.occupancy;
    forgetMemory();  // one wide load of both pointers would stall on the two stores that the caller has just made
    descent.links = pool.link;
    descent.partFlip = partFlipOf(negativeAxes(perAxis(descent.probe.direction)));
    descent.depth = 0;
    descent.hasStarted = true;
}

/// `line` is plain, and the pool is not empty.
template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE bool descend(const PoolView& pool, const L& line, Descent& descent) noexcept {
    const bool isFirst = !descent.hasStarted;
    if (isFirst) prepare(descent, pool, line);
    Descender descender(pool, descent);
    if (isFirst) descender.enterMasterCell();
    return descender.next();
}
