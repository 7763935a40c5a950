// One line's descent, nearest child first.

#include "precompute.inl"
#include "classify.inl"

/// None is negative.
VOXWALK_INLINE Vec3i nearestWholes(PerAxis a) noexcept { return truncated(a + onEachAxis(0.5)); }

/// On the scale of PackedOffsets.
VOXWALK_INLINE PerAxis packedWeights(const RayConstants& ray) noexcept {
    return perAxis(ray.weight) * double{PackedOffsets::edge};
}

/// Goes through the children of one node at a time.
class Descender {
public:
    /// The descent is prepared.
    VOXWALK_INLINE Descender(const PoolView& pool, Descent& descent) noexcept
        : pool_(pool), descent_(descent), mirror_(descent.childFlip), depth_(descent.depth) {}

    VOXWALK_INLINE void enterRoot() noexcept {
        const SubtreeSize& size = tables().sizeAt[pool_.root.level];
        const PerAxis half = onEachAxis(size.halfEdge);
        const PerAxis centre = mirrored(perAxis(pool_.root.corner) + half, perAxis(descent_.ray.direction));
        enterSubtree(rootIndex, size, centre - half);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        for (;;) {
            if (node_.childrenLeft == 0) {
                if (depth_ == 0) return false;
                resume();
            }
            const std::uint64_t child = static_cast<unsigned>(lowestBit(node_.childrenLeft));
            node_.childrenLeft &= node_.childrenLeft - 1;
            if (node_.shift != 0) {
                enter(child);
            } else if (descent_.subtree.height != 0) [[unlikely]] {
                enterInnerSubtree(child);
            } else if (mayCross(child)) {
                suspend();
                descent_.depth = depth_;
                return true;
            }
        }
    }

private:
    VOXWALK_INLINE static const SubtreeTables& tables() noexcept { return descentTables().subtrees; }

    /// Field by field, as a load that does not match an earlier store stalls.
    VOXWALK_INLINE static void copy(Subtree& to, const Subtree& from) noexcept {
        keep(to.corner, perAxis(from.corner));
        to.depth = optBarrier(from.depth);
        to.last = optBarrier(from.last);
        to.height = optBarrier(from.height);
    }

    /// Keeps the children that are left for later.
    VOXWALK_INLINE void suspend() noexcept { descent_.stack.push(depth_, node_); }

    /// Goes back to the smallest cell that has children left.
    VOXWALK_INLINE void resume() noexcept {
        while (depth_ <= descent_.subtree.depth) [[unlikely]] {
            copy(descent_.subtree, descent_.subtreesAround[descent_.subtree.height]);
        }
        node_ = descent_.stack[--depth_];
    }

    /// Opens a child, and moves into it unless the line misses all that it holds, which is the usual case.
    VOXWALK_INLINE void enter(std::uint64_t child) noexcept {
        const std::uint32_t index = indexOf(child);
        OpenNode inner = placeOf(child);
        open(inner, index);
        if (inner.childrenLeft == 0) return;
        suspend();
        node_ = inner;
        descent_.found.leaf = index;
    }

    /// For a child of a brick.
    VOXWALK_INLINE bool mayCross(std::uint64_t child) noexcept {
        prefetch(pool_.form + descent_.found.leaf);  // the caller branches on it to read the voxel
        const PerAxis corner = perAxis(descent_.subtree.corner) + unpacked(positionOf(child));
        return classifyCell(descent_.ray, corner, descent_.wanted, descent_.found);
    }

    VOXWALK_INLINE void enterInnerSubtree(std::uint64_t child) noexcept {
        const Subtree& outer = descent_.subtree;
        copy(descent_.subtreesAround[outer.height - 1], outer);
        const SubtreeSize& size = tables().sizeAt[Subtree::levels * outer.height - 1];
        suspend();
        enterSubtree(indexOf(child), size, perAxis(outer.corner) + unpacked(positionOf(child)) * (2 * size.halfEdge));
    }

    /// Works out its offsets afresh, and opens it. It has no children left if the line misses it.
    VOXWALK_INLINE void enterSubtree(std::uint32_t index, const SubtreeSize& size, PerAxis corner) noexcept {
        const RayConstants& ray = descent_.ray;
        Subtree& subtree = descent_.subtree;
        subtree.height = size.height;
        subtree.depth = depth_;
        node_.childrenLeft = 0;

        const PerAxis offsets = offsetsOfPoint(ray, corner) * size.offsetsPerCell +
                                (packedWeights(ray) + onEachAxis(PackedOffsets::bias));
        // The walk's first and last unit cells, from the corner. Their floors come first, as a difference may round.
        const PerAxis first = floors(perAxis(ray.start)) - corner;
        const PerAxis last = (onEachAxis(-1) - corner) - floors(-perAxis(ray.end));
        const PerAxis lastCell = onEachAxis(size.lastCell);
        const PerAxis withinRange = lower(offsets, onEachAxis(PackedOffsets::limit - 1) - offsets);
        if (isAnyBelow(lower(withinRange, lower(last, lastCell - first)), 0)) return;

        keep(subtree.corner, corner);
        subtree.last = isAnyBelow(lastCell - last, 0) ? Subtree::beyond : packedTruncated(last * size.positionScale);
        node_ = {.offsets = PackedOffsets::of(nearestWholes(offsets)), .shift = size.shift};
        if (isAnyBelow(first, 0)) {
            openHere(index);
        } else {
            openAround(packedTruncated(first * size.positionScale), index);
        }
    }

    /// Opens the nodes around the first grain, down to the smallest. None has to wait for the children of the last.
    VOXWALK_INLINE void openAround(PackedCell first, std::uint32_t index) noexcept {
        // Where the whole line is in one child, no other can be crossed.
        if (descent_.subtree.endsInside()) {
            const std::uint64_t differing = differingBits(first, descent_.subtree.last);
            while (node_.shift != 0 && differing >> node_.shift == 0) {
                const std::uint64_t own = childHolding(first, node_.shift);
                if (!findChild(index, own)) return;
                node_ = placeOf(own);
            }
        }
        for (;;) {
            openHere(index);
            const std::uint64_t own = childHolding(first, node_.shift);
            const std::uint64_t ownBit = bitAt(static_cast<int>(own));
            node_.childrenLeft &= childrenFrom(static_cast<int>(own));
            if (node_.shift == 0) {
                if (descent_.after != nullptr && descent_.subtree.height == 0) node_.childrenLeft &= ~ownBit;
                return;
            }
            if (!findChild(index, own)) return;
            node_.childrenLeft &= ~ownBit;
            suspend();
            node_ = placeOf(own);
        }
    }

    VOXWALK_INLINE void openHere(std::uint32_t index) noexcept {
        descent_.found.leaf = index;
        open(node_, index);
    }

    /// Moves `index` on to a child of that node. False if the child is empty.
    VOXWALK_INLINE bool findChild(std::uint32_t& index, std::uint64_t mirroredChild) const noexcept {
        const std::uint32_t child = static_cast<std::uint32_t>(mirroredChild) ^ descent_.childFlip;
        const std::uint64_t occupancy = descent_.occupancy[index];
        if (!hasBit(occupancy, static_cast<int>(child))) return occupancy == 0;
        index = descent_.links[index] + child;
        return true;
    }

    /// The node that is or holds an occupied child.
    [[nodiscard]] VOXWALK_INLINE std::uint32_t indexOf(std::uint64_t child) const noexcept {
        if (node_.link < 0) [[unlikely]] {
            memoryOptBarrier();  // keeps this a branch
            return static_cast<std::uint32_t>(~node_.link);
        }
        return static_cast<std::uint32_t>(node_.link) + (static_cast<std::uint32_t>(child) ^ descent_.childFlip);
    }

    [[nodiscard]] VOXWALK_INLINE PackedCell positionOf(std::uint64_t child) const noexcept {
        return 4 * node_.position + tables().positionOf[child];
    }

    /// A child that is not yet opened.
    [[nodiscard]] VOXWALK_INLINE OpenNode placeOf(std::uint64_t child) const noexcept {
        memoryOptBarrier();  // the line's numbers would take the cells' registers
        return {.offsets = descent_.strides.ofChild(child, node_.offsets),
                .position = positionOf(child),
                .shift = node_.shift - 2};
    }

    /// Reads a node, and keeps the children that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_INLINE void open(OpenNode& node, std::uint32_t index) const noexcept {
        node.childrenLeft = crossed(node, 0) & crossed(node, 1) & crossed(node, 2);
        if (descent_.subtree.endsInside()) {
            // Along the line, x + y + z only grows. A node that is past the end on some axis may get any children.
            const PackedCell lastChild = descent_.subtree.last >> node.shift & tables().bitsAtShift[node.shift];
            node.childrenLeft &= tables().childrenUpToSum[lesser<std::uint64_t>(sumOfAxes(lastChild - 4 * node.position), 9)];
        }
        const std::uint64_t occupied = mirror_(descent_.occupancy[index]);
        if (occupied != 0) [[likely]] {  // see PoolView::occupancy
            node.childrenLeft = optBarrier(node.childrenLeft) & occupied;
            // A brick's link is of no use here, but the caller will soon want it for the voxel.
            node.link = static_cast<std::int32_t>(descent_.links[index]);
        } else {
            node.link = ~static_cast<std::int32_t>(index);
        }
    }

    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(const OpenNode& node, int p) const noexcept {
        return descentTables().crossings.childrenOf[p][descent_.patterns[p][PackedOffsets::stepOf(node.offsets, p)]];
    }

    const PoolView& pool_;
    Descent& descent_;
    Mirror mirror_;
    std::uint64_t depth_;
    OpenNode node_;
};

template <Line3 L>
VOXWALK_INLINE void prepare(Descent& descent, const PoolView& pool, const L& line) noexcept {
    precompute(descent.ray, line, descent.rules);
    if (descent.after != nullptr) [[unlikely]] {
        startIn(descent.ray, *descent.after);
    }
    const Vec3i weights = nearestWholes(packedWeights(descent.ray));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) descent.patterns[p] = descentTables().crossings.rowOf(weights[p]);
    descent.strides.set(weights);
    descent.occupancy = pool.occupancy;
    memoryOptBarrier();  // one wide load of both pointers would stall on the two stores that the caller has just made
    descent.links = pool.link;
    descent.childFlip = childFlipOf(negativeAxes(perAxis(descent.ray.direction)));
    descent.depth = 0;
    descent.hasStarted = true;
}

/// `line` is plain, and the pool is not empty.
template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE bool descend(const PoolView& pool, const L& line, Descent& descent) noexcept {
    const bool isFirst = !descent.hasStarted;
    if (isFirst) prepare(descent, pool, line);
    Descender descender(pool, descent);
    if (isFirst) descender.enterRoot();
    return descender.next();
}
