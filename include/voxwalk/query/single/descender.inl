// One ray's way down the tree, nearest child first.
//
// The ray is mirrored to run forward on every axis. A node's children are numbered x + 4y + 16z, so the ray then meets
// them in rising order, and the nearest one left is the lowest bit of a 64-bit mask. A node is *opened* by working out
// that mask:
//
//     children left = occupied & may be crossed in xy & in xz & in yz & not past the ray's end
//
// The three masks in the middle come from a table, by the ray's slope and its offset from the node in that view. The
// loop takes the lowest child, opens it, and moves into it if its own mask is not empty. What is left of the parent
// goes on a stack. The masks may hold a child that the ray misses, but never lack one that it meets. So only the unit
// cell at the bottom needs a closer look, in classify.inl. If that or a filter refuses it, the loop goes on from the
// stack. A node is also skipped if the ray misses the box around its cells: see box_test.inl.
//
// Nodes lie in an array, the pool, and a branch's link is the index of its first child there. Levels count up from the
// bricks, whose children are unit cells. A solid node is full, and has no children in the pool. It is treated as if all
// 64 were itself again.
//
// A wide volume is subtrees within subtrees (subtree.hpp), and mostly chains of nodes with one child. Two short cuts
// keep those from costing much. The ray first searches only the lowest subtree that holds its start, here called its
// home, where most rays end. And from any other node whose cells all lie in one such subtree, it goes straight to
// those.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "box_test.inl"
#include "mirror.inl"
#endif

/// Rounds to the nearest whole numbers. None is negative.
VOXWALK_ALWAYS_INLINE Vec3i nearestWholes(PerAxis a) noexcept { return truncated(a + onEachAxis(0.5)); }

/// The ray's weights, on the scale of PackedOffsets.
VOXWALK_ALWAYS_INLINE PerAxis packedWeights(const RayConstants& ray) noexcept {
    return perAxis(ray.weight) * double{PackedOffsets::edge};
}

/// Goes through the children of one node at a time. Its state stays in registers only if every member is inlined.
///
/// `IsWide` says whether the volume has more than one subtree. Most have not, and are spared the checks.
template <bool IsWide>
class Descender {
public:
    /// `descent` has been through `prepare`.
    VOXWALK_ALWAYS_INLINE Descender(const PoolView& pool, Descent& descent) noexcept
        : pool_(pool), descent_(descent), mirror_(descent.childFlip), depth_(descent.depth) {}

    /// Enters the root, or the home if it has one that it has not searched.
    VOXWALK_ALWAYS_INLINE void enterTop() noexcept {
        std::uint32_t index = pool_.rootIndex;
        int level = pool_.root.level;
        PerAxis corner{};
        if constexpr (IsWide) {
            const bool hasSearchedHome = descent_.owesRoot;
            descent_.owesRoot = !hasSearchedHome && findHome(index, corner);
            if (hasSearchedHome && leavesFirst(descent_.ray, boundsOf(descent_.links[pool_.rootIndex]),
                                               homeCorner() + onEachAxis(Subtree::edge)))
                return;
        }
        if (IsWide && descent_.owesRoot) {
            level = Subtree::levels - 1;
        } else {
            corner = cornerOf(pool_.root);
        }
        enterSubtree(index, tables().sizeAt[level], corner);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_ALWAYS_INLINE bool next() noexcept {
        for (;;) {
            if (node_.childrenLeft == 0) {
                if (depth_ == 0) return false;
                resume();
            }
            const std::uint64_t child = static_cast<unsigned>(lowestBit(node_.childrenLeft));
            node_.childrenLeft &= node_.childrenLeft - 1;
            if (isInOuterSubtree() && (node_.shift == 0 || isNarrow(indexOf(child)))) {
                enterInnerSubtree(child);
            } else if (node_.shift != 0) {
                enter(child);
            } else if (mayCross(child)) {
                suspend();
                descent_.depth = depth_;
                return true;
            }
        }
    }

private:
    VOXWALK_ALWAYS_INLINE static const SubtreeTables& tables() noexcept { return descentTables.subtrees; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isInOuterSubtree() const noexcept {
        return IsWide && descent_.subtree.height != 0;
    }

    /// Field by field, as a load that does not match an earlier store stalls.
    VOXWALK_ALWAYS_INLINE static void copy(Subtree& to, const Subtree& from) noexcept {
        keep(to.corner, perAxis(from.corner));
        to.depth = optBarrier(from.depth);
        to.last = optBarrier(from.last);
        to.height = optBarrier(from.height);
    }

    /// Keeps the children that are left for later.
    VOXWALK_ALWAYS_INLINE void suspend() noexcept { descent_.stack.push(depth_, node_); }

    /// Goes back to the smallest node that has children left.
    VOXWALK_ALWAYS_INLINE void resume() noexcept {
        while (IsWide && depth_ <= descent_.subtree.depth) {
            copy(descent_.subtree, descent_.subtreesAround[descent_.subtree.height]);
        }
        node_ = descent_.stack[--depth_];
    }

    /// Opens a child, and moves into it unless the line misses all that it holds, which is the usual case.
    VOXWALK_ALWAYS_INLINE void enter(std::uint64_t child) noexcept {
        const std::uint32_t index = indexOf(child);
        OpenNode inner = placeOf(child);
        open(inner, index);
        if (inner.childrenLeft == 0) return;
        if (isLarge(inner) && (liesApart(inner) || (descent_.isShallow && isPassedBy(inner)))) return;
        suspend();
        node_ = inner;
        descent_.found.leaf = index;
    }

    /// Classifies a child of a brick, which is a unit cell. False if the line clearly misses it.
    VOXWALK_ALWAYS_INLINE bool mayCross(std::uint64_t child) noexcept {
        prefetch(pool_.form + descent_.found.leaf);  // the caller branches on it to read the voxel
        const PerAxis corner = perAxis(descent_.subtree.corner) + unpacked(positionOf(child));
        return classifyCell(descent_.ray, corner, descent_.wanted, descent_.found);
    }

    /// Whether a node of an outer subtree has all its cells in one subtree of the lowest height.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isNarrow(std::uint32_t index) const noexcept {
        return descent_.occupancy[index] != 0 && levelAround(pool_.boundsOf(descent_.links[index])) < Subtree::levels;
    }

    /// Goes down from a narrow node to the smallest that holds its `bounds`. Each on the way has one child.
    VOXWALK_ALWAYS_INLINE Place sink(std::uint32_t& index, int level, const Box3i& bounds) const noexcept {
        const Place place = placeAround(bounds.min, greater(levelAround(bounds), 1));
        for (; level > place.level; --level) {
            index = descent_.links[index] + std::uint32_t(lowestBit(descent_.occupancy[index]));
        }
        return place;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE PerAxis homeCorner() const noexcept {
        return floors(perAxis(descent_.ray.start) * (1 / Subtree::edge)) * Subtree::edge;
    }

    /// Finds the home's node. False if that is not a branch.
    VOXWALK_ALWAYS_INLINE bool findHome(std::uint32_t& index, PerAxis& corner) noexcept {
        corner = homeCorner();
        if (isAnyBelow(onEachAxis(indexLimit) - magnitudes(corner + onEachAxis(1)), 0)) return false;
        const Vec3i cell = truncated(mirrored(corner + onEachAxis(1), perAxis(descent_.ray.direction)));
        const Offset offset = pool_.offsetOf(cell);
        if (!pool_.reaches(offset)) return false;
        const std::uint32_t home = pool_.find(offset, Subtree::levels - 1).index;
        if (pool_.form[home] != Form::branch) return false;
        descent_.home = subtreeNumberOf(cell);
        index = home;
        return true;
    }

    VOXWALK_ALWAYS_INLINE void enterInnerSubtree(std::uint64_t child) noexcept {
        const Subtree& outer = descent_.subtree;
        std::uint32_t index = indexOf(child);
        int level = levelOf(node_) - 1;
        PerAxis corner = perAxis(outer.corner) + unpacked(positionOf(child)) * (2 * tables().sizeAt[level].halfEdge);
        if (isNarrow(index)) {
            const char* const bytes = boundsOf(descent_.links[index]);
            const Box3i bounds = pool_.boundsOf(descent_.links[index]);
            if (subtreeNumberOf(bounds.min) == descent_.home) return;
            if (areApart(descent_.cells, bytes) || passesBy(descent_.ray, bytes)) return;
            const Place place = sink(index, level, bounds);
            level = place.level;
            corner = cornerOf(place);
        }
        const SubtreeSize& size = tables().sizeAt[level];
        copy(descent_.subtreesAround[size.height], outer);
        suspend();
        enterSubtree(index, size, corner);
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE int levelOf(const OpenNode& node) const noexcept {
        return static_cast<int>(node.shift / 2) + Subtree::levels * descent_.subtree.height;
    }

    /// The corner that is lowest once it is mirrored.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE PerAxis cornerOf(const Place& place) const noexcept {
        const PerAxis half = onEachAxis(tables().sizeAt[place.level].halfEdge);
        return mirrored(perAxis(place.corner) + half, perAxis(descent_.ray.direction)) - half;
    }

    /// Works out the offsets of a subtree's top node, and opens it. It has no children left if the line misses it.
    VOXWALK_ALWAYS_INLINE void enterSubtree(std::uint32_t index, const SubtreeSize& size, PerAxis corner) noexcept {
        const RayConstants& ray = descent_.ray;
        Subtree& subtree = descent_.subtree;
        subtree.height = size.height;
        subtree.depth = depth_;
        node_.childrenLeft = 0;

        const PerAxis offsets =
            offsetsOfPoint(ray, corner) * size.offsetsPerCell + (packedWeights(ray) + onEachAxis(PackedOffsets::bias));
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

    /// For a ray that starts inside the subtree, at `first`. Opens each node that holds that position, from the top
    /// down. The position alone says which child is next, so the loads of all levels can be under way at once.
    VOXWALK_ALWAYS_INLINE void openAround(PackedCell first, std::uint32_t index) noexcept {
        // While both ends are in the same child no other can be crossed, so those nodes need no mask.
        if (descent_.subtree.endsInside()) {
            const std::uint64_t differing = differingBits(first, descent_.subtree.last);
            while (node_.shift != 0 && differing >> node_.shift == 0) {
                const std::uint64_t own = childHolding(first, node_.shift);
                if (!findChild(index, own)) return;
                node_ = placeOf(own);
            }
        }
        // Nor do those whose only child holds the start.
        while (IsWide && node_.shift >= 2 * lowestBoundedLevel) {
            const std::uint64_t own = childHolding(first, node_.shift);
            if (descent_.occupancy[index] != bitAt(static_cast<int>(own ^ descent_.childFlip))) break;
            findChild(index, own);
            node_ = placeOf(own);
        }
        for (;;) {
            openHere(index);
            const std::uint64_t own = childHolding(first, node_.shift);
            const std::uint64_t ownBit = bitAt(static_cast<int>(own));
            node_.childrenLeft &= childrenFrom(static_cast<int>(own));
            if (node_.shift == 0) {
                if (descent_.skipsStart && !isInOuterSubtree()) node_.childrenLeft &= ~ownBit;
                return;
            }
            if (isLarge(node_) && liesApart(node_)) {
                node_.childrenLeft = 0;
                return;
            }
            if (!findChild(index, own) || (isInOuterSubtree() && isNarrow(index))) return;
            node_.childrenLeft &= ~ownBit;
            suspend();
            node_ = placeOf(own);
        }
    }

    VOXWALK_ALWAYS_INLINE void openHere(std::uint32_t index) noexcept {
        descent_.found.leaf = index;
        open(node_, index);
    }

    /// Moves `index` on to a child of that node, or leaves it at a solid one. False if the child is empty.
    VOXWALK_ALWAYS_INLINE bool findChild(std::uint32_t& index, std::uint64_t mirroredChild) const noexcept {
        const std::uint32_t child = static_cast<std::uint32_t>(mirroredChild) ^ descent_.childFlip;
        const std::uint64_t occupancy = descent_.occupancy[index];
        if (!hasBit(occupancy, static_cast<int>(child))) return occupancy == 0;
        index = descent_.links[index] + child;
        return true;
    }

    /// The node that is or holds an occupied child.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint32_t indexOf(std::uint64_t child) const noexcept {
        if (node_.link < 0) [[unlikely]] {
            memoryOptBarrier();  // keeps this a branch
            return static_cast<std::uint32_t>(~node_.link);
        }
        return static_cast<std::uint32_t>(node_.link) + (static_cast<std::uint32_t>(child) ^ descent_.childFlip);
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE PackedCell positionOf(std::uint64_t child) const noexcept {
        return 4 * node_.position + tables().positionOf[child];
    }

    /// Where a child lies, and the line's offsets from it. It is not yet opened.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE OpenNode placeOf(std::uint64_t child) const noexcept {
        memoryOptBarrier();  // the line's numbers would take the nodes' registers
        return {.offsets = descent_.strides.ofChild(child, node_.offsets),
                .position = positionOf(child),
                .shift = node_.shift - 2};
    }

    /// Reads a node, and keeps the children that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_ALWAYS_INLINE void open(OpenNode& node, std::uint32_t index) const noexcept {
        node.childrenLeft = crossed(node, 0) & crossed(node, 1) & crossed(node, 2);
        if (descent_.subtree.endsInside()) {
            // Along the line, x + y + z only grows. A node that is past the end on some axis may get any children.
            const PackedCell lastChild = descent_.subtree.last >> node.shift & tables().bitsAtShift[node.shift];
            node.childrenLeft &=
                tables().childrenUpToSum[lesser<std::uint64_t>(sumOfAxes(lastChild - 4 * node.position), 9)];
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

    /// The bytes of the bounds of the branch with that link.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE const char* boundsOf(std::uint32_t link) const noexcept {
        return reinterpret_cast<const char*>(descent_.occupancy + link) - sizeof(Box3i);
    }

    /// Whether a branch of its size keeps bounds.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isLarge(const OpenNode& node) const noexcept {
        return node.shift >= 2 * lowestBoundedLevel || isInOuterSubtree();
    }

    // These two take a large node that is open. Each is true only if the line meets none of its cells.

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool liesApart(const OpenNode& node) const noexcept {
        return node.link >= 0 && areApart(descent_.cells, boundsOf(std::uint32_t(node.link)));
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isPassedBy(const OpenNode& node) const noexcept {
        if (node.link >= 0) return passesBy(descent_.ray, boundsOf(std::uint32_t(node.link)));
        const double half = tables().sizeAt[levelOf(node)].halfEdge;
        const PerAxis corner = perAxis(descent_.subtree.corner) + unpacked(node.position) * (2 * half);
        return passesBy(descent_.ray, corner + onEachAxis(half), onEachAxis(half));
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t crossed(const OpenNode& node, int p) const noexcept {
        return descentTables.crossings.childrenOf[p][descent_.patterns[p][PackedOffsets::stepOf(node.offsets, p)]];
    }

    const PoolView& pool_;
    Descent& descent_;
    Mirror mirror_;
    std::uint64_t depth_;
    OpenNode node_;
};

/// Starts or resumes the descent, up to the next occupied unit cell that the line may cross. False if there is none.
template <bool IsWide>
VOXWALK_FLATTEN VOXWALK_NOINLINE bool findCell(const PoolView& pool, Descent& descent, bool isFirst) noexcept {
    Descender<IsWide> descender(pool, descent);
    for (bool isAtTop = isFirst;; isAtTop = true) {
        if (isAtTop) descender.enterTop();
        if (descender.next()) return true;
        if (!IsWide || !descent.owesRoot) return false;
    }
}
