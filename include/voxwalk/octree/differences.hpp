// Where two trees differ.
//
// Both are descended together, place by place. In one pool, equal links mean the same subtree, which is skipped. So
// between two versions of a volume the descent reaches only what the edits between them reached.
#pragma once

#include <cstdint>
#include <cstring>

#include "reading.hpp"
#include "tree.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Whether two leaves hold the same voxels in `children`, which both have.
template <class V>
bool haveSameVoxels(std::uint64_t children, const Word* recordsOfA, const Node& a, const Word* recordsOfB,
                    const Node& b) noexcept {
    if (children == 0) return true;
    if (hasOneVoxel(a.form) && hasOneVoxel(b.form))
        return soleVoxel<V>(recordsOfA, a.link) == soleVoxel<V>(recordsOfB, b.link);
    if (a.form == b.form &&
        std::memcmp(recordsOfA + a.link, recordsOfB + b.link, recordWords<V>(a.form) * sizeof(Word)) == 0) {
        return true;
    }
    for (const int child : SetBits(children)) {
        if (!(voxelOf<V>(recordsOfA, a, child) == voxelOf<V>(recordsOfB, b, child))) return false;
    }
    return true;
}

/// Two trees, and whether their links are into the same pool, though its arrays may have moved in between.
template <class V>
struct TreePair {
    TreeOf<V> a;
    TreeOf<V> b;
    bool sharePool = a.pool.form == b.pool.form;
};

template <class V, class Visit>
class Differences {
public:
    Differences(const TreePair<V>& trees, Visit& visit) noexcept : trees_(trees), visit_(visit) {}

    /// The roots may lie anywhere, so the descents start at aligned nodes: the children of the higher one, and
    /// whichever others of their size the lower one reaches.
    bool visitAll() {
        const bool isAHigher = trees_.a.pool.root.level >= trees_.b.pool.root.level;
        const PoolView& higher = isAHigher ? trees_.a.pool : trees_.b.pool;
        const PoolView& lower = isAHigher ? trees_.b.pool : trees_.a.pool;
        if (higher.empty()) return true;
        for (const int child : SetBits(higher.occupancy[higher.rootIndex])) {
            if (!visitAt(higher.root.child(child))) return false;
        }
        if (lower.empty()) return true;
        const Place around = rootAround(lower.looseBounds(), higher.root.level);
        for (const int child : SetBits(around.childrenKnownToMeet(lower.looseBounds()))) {
            if (higher.at(around.child(child)).form == Form::empty && !visitAt(around.child(child))) return false;
        }
        return true;
    }

private:
    bool visitAt(const Place& place) {
        const Node a = trees_.a.pool.at(place);
        const Node b = trees_.b.pool.at(place);
        return areIdentical(a, b) || visitNodes(a, b, place);
    }

    [[nodiscard]] bool areIdentical(const Node& a, const Node& b) const noexcept {
        return a == b && (!ownsMemory<V>(a) || (trees_.sharePool && a.link != noLink));
    }

    bool visitNodes(const Node& a, const Node& b, const Place& place) {
        if (a.form != Form::branch && b.form != Form::branch) {
            const std::uint64_t children = childrenThatMayDiffer(a, b);
            return children == 0 || goesOn(visit_, place.boxOfChildren(rangeOf(children)));
        }
        for (const int child : SetBits(childrenToCompare(a, b))) {
            const Node inA = childOf(trees_.a.pool, a, place, child);
            const Node inB = childOf(trees_.b.pool, b, place, child);
            if (!areIdentical(inA, inB) && !visitNodes(inA, inB, place.child(child))) return false;
        }
        return true;
    }

    /// In two copies of a block most entries are still the same.
    [[nodiscard]] std::uint64_t childrenToCompare(const Node& a, const Node& b) const noexcept {
        const bool areBlocks = a.form == b.form && a.link != noLink && b.link != noLink;
        if (!areBlocks || !trees_.sharePool) return a.occupancy | b.occupancy;
        const PoolView& inA = trees_.a.pool;
        const PoolView& inB = trees_.b.pool;
        return childrenWhere([&](int child) {
            const std::size_t i = std::size_t{a.link} + std::size_t(child);
            const std::size_t k = std::size_t{b.link} + std::size_t(child);
            const std::uint64_t bits = inA.occupancy[i] ^ inB.occupancy[k];
            return (std::uint32_t(bits) | std::uint32_t(bits >> 32) | (inA.link[i] ^ inB.link[k]) |
                    std::uint32_t(inA.form[i] != inB.form[k])) != 0;
        });
    }

    /// None if the leaves are equal. Finding just which cells of mixed bricks differ would cost as much as the edit
    /// did.
    [[nodiscard]] std::uint64_t childrenThatMayDiffer(const Node& a, const Node& b) const noexcept {
        const std::uint64_t inBoth = a.occupancy & b.occupancy;
        const bool isCheap = a.occupancy == b.occupancy || (hasOneVoxel(a.form) && hasOneVoxel(b.form));
        const bool agree = isCheap && haveSameVoxels<V>(inBoth, trees_.a.records, a, trees_.b.records, b);
        return agree ? a.occupancy ^ b.occupancy : a.occupancy | b.occupancy;
    }

    const TreePair<V>& trees_;
    Visit& visit_;
};

/// Calls `visit(box)` with disjoint boxes that cover the cells that differ. Returns false if it stopped the visit.
template <class V, class Visit>
bool forEachDifference(const TreePair<V>& trees, Visit visit) {
    return Differences<V, Visit>(trees, visit).visitAll();
}

template <class V>
bool holdTheSame(const TreePair<V>& trees) noexcept {
    return forEachDifference(trees, [](const Box3i&) { return false; });
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
