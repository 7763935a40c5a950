// The pieces of a region that nothing holds.
//
// A *part* is a solid node, whatever its size, or some connected cells of one brick, found by flooding its mask. Parts
// that touch are united. Two nodes side by side touch only through the children on their common face, so the search for
// those goes down both together, and stops at a pair of leaves.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <vector>

#include "../octree/brick_masks.hpp"
#include "../octree/volume.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The parts in and beside a box, in sets of those that are connected.
class ConnectedParts {
public:
    struct Part {
        std::uint64_t cells;
        std::uint32_t leaf;    ///< Its index in the pool.
        std::uint32_t parent;  ///< In its set. The root of a set is its lowest part.
        Place place;
    };

    /// Part 0 stands for all that lies outside the box.
    static constexpr std::uint32_t outside = 0;

    /// `box` is in the index range, and neither it nor the pool is empty.
    ConnectedParts(const PoolView& pool, const Box3i& box)
        : pool_(pool),
          box_(box),
          around_(intersection(Box3i{box.min - Vec3i::all(1), box.max + Vec3i::all(1)}, indexRange())) {
        parts_.reserve(1024);
        parts_.push_back({});
        addBranch(pool.rootIndex, pool.root);
    }

    [[nodiscard]] const std::vector<Part>& parts() const noexcept { return parts_; }

    std::uint32_t rootOf(std::uint32_t part) noexcept {
        while (parts_[part].parent != part) part = parts_[part].parent = parts_[parts_[part].parent].parent;
        return part;
    }

private:
    /// A leaf's parts, or with no parts the number of a branch.
    struct Entry {
        std::uint32_t first;
        std::uint32_t count;
    };

    struct Branch {
        std::uint64_t occupancy;
        std::array<Entry, childCount> children;
    };

    void unite(std::uint32_t a, std::uint32_t b) noexcept {
        a = rootOf(a);
        b = rootOf(b);
        parts_[greater(a, b)].parent = lesser(a, b);
    }

    static std::uint64_t flooded(std::uint64_t reached, std::uint64_t cells) noexcept {
        for (std::uint64_t before = 0; reached != before && reached != cells;) {
            before = reached;
            VOXWALK_UNROLL
            for (int axis = 0; axis < 3; ++axis)
                reached |= (beforeAny(axis, reached, 0) | afterAny(axis, reached, 0)) & cells;
        }
        return reached;
    }

    Entry addLeaf(std::uint32_t index, const Place& place) {
        const Node leaf = pool_[index];
        const bool isSolid = leaf.form == Form::solid;
        const std::uint64_t inside = box_.encloses(place.box()) ? allChildren
                                     : isSolid                  ? 0
                                                                : place.childrenMeeting(box_);
        const auto first = static_cast<std::uint32_t>(parts_.size());
        for (std::uint64_t left = leaf.occupancy; left != 0;) {
            const std::uint64_t cells = left == allChildren ? left : flooded(left & (0 - left), left);
            parts_.push_back(
                {cells, index, (cells & ~inside) != 0 ? outside : static_cast<std::uint32_t>(parts_.size()), place});
            left ^= cells;
        }
        return {first, static_cast<std::uint32_t>(parts_.size()) - first};
    }

    Entry addBranch(std::uint32_t index, const Place& place) {
        const auto number = static_cast<std::uint32_t>(branches_.size());
        const std::uint64_t occupancy = pool_.occupancy[index] & place.childrenMeeting(around_);
        branches_.emplace_back().occupancy = occupancy;
        for (const int child : SetBits(occupancy)) {
            const std::uint32_t below = pool_.link[index] + std::uint32_t(child);
            const Entry entry = pool_.form[below] == Form::branch ? addBranch(below, place.child(child))
                                                                  : addLeaf(below, place.child(child));
            branches_[number].children[std::size_t(child)] = entry;
        }
        const Entry own{number, 0};
        for (int axis = 0; axis < 3; ++axis) {
            for (const int child : SetBits(occupancy & beforeAny(axis, occupancy, 0)))
                join(childOf(own, child), childOf(own, child + childStride(axis)), axis);
        }
        return own;
    }

    // A leaf beside a branch is solid, and is its own child.
    [[nodiscard]] Entry childOf(const Entry& entry, int child) const noexcept {
        return entry.count != 0 ? entry : branches_[entry.first].children[std::size_t(child)];
    }
    [[nodiscard]] std::uint64_t childrenOf(const Entry& entry) const noexcept {
        return entry.count != 0 ? allChildren : branches_[entry.first].occupancy;
    }

    /// Unites the parts that touch across the face between a node and the next on `axis`.
    void join(const Entry& low, const Entry& high, int axis) noexcept {
        if (low.count == 0 || high.count == 0) {
            for (const int child : SetBits(childrenOf(low) & beforeAny(axis, 0, childrenOf(high))))
                join(childOf(low, child), childOf(high, child - 3 * childStride(axis)), axis);
            return;
        }
        for (std::uint32_t a = low.first; a < low.first + low.count; ++a) {
            for (std::uint32_t b = high.first; b < high.first + high.count; ++b) {
                if ((parts_[a].cells & beforeAny(axis, 0, parts_[b].cells)) != 0 &&
                    parts_[a].parent != parts_[b].parent)
                    unite(a, b);
            }
        }
    }

    const PoolView& pool_;
    Box3i box_;
    Box3i around_;
    std::vector<Part> parts_;
    std::vector<Branch> branches_;
};

struct NoAnchors {};

template <class V, class IsAnchored>
bool hasAnchor(const OctreeVolume<V>& piece, IsAnchored& isAnchored) {
    const auto isLoose = [&](const auto& place, const V& voxel) -> bool { return !isAnchored(place, voxel); };
    if constexpr (std::predicate<IsAnchored&, const Vec3i&, const V&>) {
        return !forEachCell(treeOf(piece), indexRange(), isLoose);
    } else {
        static_assert(std::predicate<IsAnchored&, const Box3i&, const V&>,
                      "voxwalk: the anchor test must be callable as bool(Vec3i, voxel) or bool(Box3i, voxel)");
        return !forEachRegion(treeOf(piece), indexRange(), isLoose);
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The face-connected pieces of `volume` that lie wholly inside `box` and have no anchored cell, each as a volume whose
/// cells keep their coordinates. The same volume gives them in the same order.
///
/// `isAnchored` takes a cell and its voxel; or a box of cells and their voxel, so that a solid node is one call. It is
/// asked only about pieces inside the box. Otherwise the time follows the nodes in the box, not their cells.
template <Volume Vol, class IsAnchored = detail::NoAnchors>
[[nodiscard]] std::vector<OctreeVolume<VoxelOf<Vol>>> islands(const Vol& volume, const Box3i& box,
                                                              IsAnchored isAnchored = {}) {
    using V = VoxelOf<Vol>;
    const detail::TreeOf<V> tree = detail::treeOf(volume);
    const Box3i cells = intersection(box, indexRange());
    if (tree.pool.empty() || cells.empty()) return {};

    detail::ConnectedParts connected(tree.pool, cells);
    std::vector<std::uint32_t> pieceOf(connected.parts().size());
    std::uint32_t count = 0;
    for (std::uint32_t number = 1; number < pieceOf.size(); ++number) {
        if (connected.rootOf(number) == number) pieceOf[number] = count++;
    }

    std::vector<OctreeVolume<V>> pieces(count);
    for (std::uint32_t number = 1; number < pieceOf.size(); ++number) {
        const std::uint32_t root = connected.rootOf(number);
        if (root == detail::ConnectedParts::outside) continue;
        OctreeVolume<V>& piece = pieces[pieceOf[root]];
        const detail::ConnectedParts::Part& part = connected.parts()[number];
        const detail::Node leaf = tree.pool[part.leaf];
        if (leaf.form == detail::Form::solid) {
            piece.fillBox(part.place.box(), detail::soleVoxel<V>(tree.records, leaf.link));
            continue;
        }
        for (const int child : detail::SetBits(part.cells))
            piece.putCell(part.place.corner + detail::childPosition(child),
                          detail::voxelOf<V>(tree.records, leaf, child));
    }
    if constexpr (!std::same_as<IsAnchored, detail::NoAnchors>)
        std::erase_if(pieces, [&](const OctreeVolume<V>& piece) { return detail::hasAnchor(piece, isAnchored); });
    return pieces;
}

}  // namespace voxwalk::inline VOXWALK_BUILD
