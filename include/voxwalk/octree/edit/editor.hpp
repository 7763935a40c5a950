// The one descent that carries out every edit of a region.
#pragma once

#include <cassert>
#include <cstdint>
#include <string>

#include "../../support/failure.hpp"
#include "../../support/joined.hpp"
#include "bounds.hpp"
#include "brushes.hpp"
#include "leaves.hpp"
#include "root.hpp"
#include "transaction.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

[[noreturn]] VOXWALK_NOINLINE inline void failOutsideIndexRange(const Vec<std::int64_t, 3>& cell) {
    fail(std::out_of_range(joined("voxwalk: the edit reaches cell (", cell.x, ", ", cell.y, ", ", cell.z,
                                  "), outside the index range [-2^30, 2^30)")));
}

/// Throws unless `cells`, which is not empty, lies in the index range.
inline void requireInIndexRange(const Box<std::int64_t, 3>& cells) {
    const Box<std::int64_t, 3> range{indexRange().min, indexRange().max};
    if (!range.contains(cells.min)) failOutsideIndexRange(cells.min);
    if (!range.encloses(cells)) failOutsideIndexRange(cells.max - Vec<std::int64_t, 3>::all(1));
}

/// Applies a brush to a Storage, and leaves the tree minimal. If anything throws, the volume holds what it held.
template <class V, class Allocator, class Brush>
class Editor {
public:
    static void apply(Storage<Allocator>& storage, const Brush& brush) {
        if (brush.bounds.empty()) return;
        requireInIndexRange({brush.bounds.min, brush.bounds.max});
        if (!Brush::addsCells && storage.view().empty()) return;
        Editor(storage, brush).run();
    }

private:
    /// Whether a node was in the tree before this edit. Fresh ones need no undoing: they go when their block does.
    enum class Age : std::uint8_t { old, fresh };

    /// Painting moves no bounds, and those of a filled box are known beforehand.
    static constexpr bool needsRefitting = !Brush::fillsBounds && (Brush::addsCells || !Brush::neverErases);

    Editor(Storage<Allocator>& storage, const Brush& brush) : storage_(storage), brush_(brush) {}

    VOXWALK_FLATTEN void run() {
        const bool hasGrown = Brush::addsCells && root_.growToHold(brush_.bounds);
        if (Brush::followsSurface && isEstimatedTooLarge()) failOverLimit(storage_.limit);
        if (!Brush::followsSurface || !editBelowRoot()) editBranch(rootIndex, storage_.root);
        transaction_.commit();
        if (hasGrown || !Brush::neverErases || root_.mayChangeWithoutErasing()) root_.fit();
    }

    /// Edits the children of a branch, and returns it as it then is.
    Node editBranch(std::uint32_t index, const Place& place) {
        const Node branch = storage_[index];
        setOccupancy<Age::old>(index, branch, editChildren<Age::old>(branch, place));
        updateBounds<Age::old>(storage_[index], place);
        return storage_[index];
    }

    /// Edits the smallest branch that holds all of the brush's bounds, as those above it seldom change. False if they
    /// must: then going over the same cells again from the root changes nothing else.
    bool editBelowRoot() {
        const PoolView pool = storage_.view();
        PoolView::Found around = pool.enclosing(brush_.bounds, lowestBoundedLevel);
        if (pool.form[around.index] != Form::branch) return false;
        const std::uint32_t link = pool.link[around.index];
        if (Brush::fillsBounds && !pool.boundsOf(link).encloses(brush_.bounds))
            extendBoundsAbove(storage_, brush_.bounds, around.level - 1);
        if (const Offset offset = pool.offsetOf(brush_.bounds.min);
            around.level == 2 && levelAround(brush_.bounds) < 2 && pool.reaches(offset)) {
            around = {link + std::uint32_t(childAt(offset, 2)), 1, 0};
        }
        if (around.index == rootIndex || pool.form[around.index] != Form::branch) return false;
        const Node branch = editBranch(around.index, placeAround(brush_.bounds.min, around.level));
        if (branch.occupancy == 0 || leaves_.hasEqualSolidChildren(branch)) return false;

        // Nothing can fail from here on, so the bounds above need no undoing.
        if (needsRefitting) refitBoundsAbove(storage_, {brush_.bounds, Brush::neverErases}, around.level);
        return true;
    }

    /// The part of the brush's bounds that is in a node. The root holds all, and may be too large for a box.
    [[nodiscard]] Box3i editedIn(const Place& place) const noexcept {
        return place.level < storage_.root.level ? intersection(brush_.bounds, place.box()) : brush_.bounds;
    }

    [[nodiscard]] std::uint64_t childrenToEdit(const Node& node, const Place& place) const noexcept {
        return place.childrenMeeting(brush_.bounds) & (Brush::addsCells ? allChildren : node.occupancy);
    }

    /// Returns the branch's new occupancy.
    template <Age ChildrenAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE std::uint64_t editChildren(const Node branch, const Place& place) {
        // Bounds that are too large do no harm, so these need no undoing.
        if (Brush::fillsBounds && place.level >= lowestBoundedLevel)
            extendBounds(storage_, branch.link, editedIn(place));
        std::uint64_t occupancy = branch.occupancy;
        const SetBits children(childrenToEdit(branch, place));
        const auto note = [&](int child, bool isOccupied) {
            occupancy = (occupancy & ~bitAt(child)) | std::uint64_t{isOccupied} << child;
        };
        if (place.level > 1) {
            for (const int child : children)
                note(child, editNode<ChildrenAge>(branch.link + std::uint32_t(child), place.child(child)));
        } else {
            const Place parent{place.corner, 1};
            const Brush brush = brush_;  // a copy, which the pool's stores cannot change
            for (const int child : children)
                note(child, editBrick<ChildrenAge>(brush, branch.link + std::uint32_t(child), parent.child(child)));
        }
        assert(matchesChildren(storage_.view(), occupancy, branch.link) &&
               "voxwalk: a branch's occupancy disagrees with its children");
        return occupancy;
    }

    /// Returns whether the brick now holds anything.
    template <Age NodeAge>
    bool editBrick(const Brush& brush, std::uint32_t index, const Place& place) {
        const Node old = storage_[index];
        return replace<NodeAge>(index, old, [&] { return brush.brick(leaves_, old, place); }).occupancy != 0;
    }

    /// Returns whether the node now holds anything.
    template <Age NodeAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool editNode(std::uint32_t index, const Place& place) {
        Node node = storage_[index];
        Stroke<V> stroke = brush_.stroke(leaves_, node, place);
        if (stroke.action == Action::keep) return node.form != Form::empty;

        if (stroke.action == Action::descend) {
            std::uint64_t occupancy = 0;
            if (node.form == Form::branch) {
                occupancy = editChildren<NodeAge>(node, place);
            } else {
                node = splitLeaf<NodeAge>(index, node, place);
                occupancy = editChildren<Age::fresh>(node, place);
            }
            if (occupancy == 0) {
                stroke = {Action::erase};
            } else if (leaves_.hasEqualSolidChildren({occupancy, node.link, Form::branch})) {
                stroke = {Action::fill, leaves_.voxel(storage_[node.link])};
            } else {
                setOccupancy<NodeAge>(index, node, occupancy);
                updateBounds<NodeAge>({occupancy, node.link, Form::branch}, place);
                return true;
            }
        }
        const bool isFilled = stroke.action == Action::fill;
        replace<NodeAge>(index, node, [&] { return leaves_.make(isFilled ? allChildren : 0, stroke.voxel); });
        return isFilled;
    }

    /// Turns a solid or empty node into a branch whose children are all like it.
    template <Age NodeAge>
    VOXWALK_NOINLINE Node splitLeaf(std::uint32_t index, const Node& leaf, const Place& place) {
        const V voxel = leaf.form == Form::solid ? leaves_.voxel(leaf) : V{};
        const Node branch =
            replace<NodeAge>(index, leaf, [&] { return Node{leaf.occupancy, storage_.allocateBlock(), Form::branch}; });
        for (const int child : SetBits(leaf.occupancy)) {
            storage_.store(branch.link + std::uint32_t(child), leaves_.make(allChildren, voxel));
        }
        if (place.level >= lowestBoundedLevel)
            storage_.setBounds(branch.link, leaf.form == Form::solid ? place.box() : noBounds);
        return branch;
    }

    /// Overwrites `old`, the node at `index`, with what `make` returns.
    template <Age NodeAge, class Make>
    Node replace(std::uint32_t index, const Node& old, Make make) {
        if (NodeAge == Age::old) transaction_.prepare();
        const Node node = make();
        if (node == old) return node;
        if (NodeAge == Age::old) {
            transaction_.replace(index, old, node);
        } else {
            transaction_.release(old);
            storage_.store(index, node);
        }
        return node;
    }

    template <Age NodeAge>
    void setOccupancy(std::uint32_t index, const Node& branch, std::uint64_t occupancy) {
        if (occupancy == branch.occupancy) return;
        if (NodeAge == Age::old) {
            transaction_.prepare();
            transaction_.setOccupancy(index, branch, occupancy);
        } else {
            storage_.occupancy(index) = occupancy;
        }
    }

    /// Follows the edit of a branch's children.
    template <Age NodeAge>
    void updateBounds(const Node& branch, const Place& place) {
        if (!needsRefitting || place.level < lowestBoundedLevel) return;
        const Box3i old = storage_.view().boundsOf(branch.link);
        const Box3i bounds = refitted(storage_.view(), branch, place, old, {editedIn(place), Brush::neverErases});
        if (NodeAge == Age::fresh) return storage_.setBounds(branch.link, bounds);
        if (bounds == old) return;
        transaction_.prepare();
        transaction_.setBounds(branch.link, bounds);
    }

    [[nodiscard]] bool isEstimatedTooLarge() const {
        // No block is under 16 cells wide, and those above the lowest are fewer than the lowest.
        const Vec3d span = brush_.bounds.extent().template as<double>() * (1.0 / 16) + Vec3d::all(2);
        const auto blocksLeft = static_cast<double>(storage_.blocksLeft());
        if (2 * span.x * span.y * span.z <= blocksLeft) return false;
        constexpr int paths = 64;
        std::uint64_t random = 1;
        return estimatedBlocks(storage_[rootIndex], storage_.root, paths, random) > blocksLeft;
    }

    /// Knuth's estimate of the blocks that the edit needs below `node`. It shares some paths out among the children
    /// that it would descend into. Where those are too many, a random few stand for all.
    [[nodiscard]] VOXWALK_NOINLINE double estimatedBlocks(const Node& node, const Place& place, int paths,
                                                          std::uint64_t& random) const {
        std::uint64_t open = place.level > 1 ? childrenToDescend(node, place) : 0;
        const int openCount = countBits(open);
        const int followed = lesser(openCount, paths);
        double blocks = 0;
        for (int left = openCount; left > openCount - followed; --left) {
            random = random * 6364136223846793005 + 1442695040888963407;
            std::uint64_t rest = open;
            for (auto skip = (random >> 32) % std::uint64_t(left); skip > 0; --skip) rest &= rest - 1;
            const int child = lowestBit(rest);
            open &= ~bitAt(child);
            const Node below = childOf(node, child);
            const double own = below.form == Form::branch ? 0 : 1;
            blocks +=
                (own + estimatedBlocks(below, place.child(child), paths / followed, random)) * openCount / followed;
        }
        return blocks;
    }

    [[nodiscard]] Node childOf(const Node& node, int child) const noexcept {
        return node.form == Form::branch ? storage_[node.link + std::uint32_t(child)] : node;
    }

    [[nodiscard]] std::uint64_t childrenToDescend(const Node& node, const Place& place) const {
        std::uint64_t children = 0;
        for (const int child : SetBits(childrenToEdit(node, place))) {
            const Action action = brush_.stroke(leaves_, childOf(node, child), place.child(child)).action;
            children |= std::uint64_t{action == Action::descend} << child;
        }
        return children;
    }

    Storage<Allocator>& storage_;
    const Brush& brush_;
    Leaves<V, Allocator> leaves_{storage_};
    Root<V, Allocator> root_{storage_};
    Transaction<V, Allocator> transaction_{storage_};
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
