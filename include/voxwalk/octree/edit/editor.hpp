// The one descent that carries out every edit of a region.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "../../support/on_exit.hpp"
#include "bounds.hpp"
#include "brushes.hpp"
#include "estimate.hpp"
#include "leaves.hpp"
#include "root.hpp"
#include "sharing.hpp"
#include "transaction.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Applies a brush to a Storage, and leaves the tree minimal. If memory is short, or the brush throws, the volume holds
/// what it held.
template <class V, class Allocator, class Brush>
class Editor {
public:
    /// The brush's bounds are in the index range, and not empty.
    static void apply(Storage<Allocator>& storage, const Brush& brush) {
        Sharing<V, Allocator>(storage).collect();
        if (Brush::addsCells || !storage.view().empty()) Editor(storage, brush).run();
    }

private:
    /// Whether a node was in the tree before this edit. Fresh ones need no undoing: they go when their block does.
    enum class Age : std::uint8_t { old, fresh };

    /// Painting moves no bounds, and those of a filled box are known beforehand.
    static constexpr bool needsRefitting = !Brush::fillsBounds && (Brush::addsCells || !Brush::neverErases);

    static constexpr bool copiesSubtrees =
        requires(const Brush& brush, Storage<Allocator>& storage) { brush.subtree(storage, Place{}); };

    Editor(Storage<Allocator>& storage, const Brush& brush) : storage_(storage), brush_(brush) {}

    VOXWALK_FLATTEN void run() {
        if (transaction_.wasRootShared() && !root_.unshare()) return;
        const bool hasGrown = Brush::addsCells && root_.growToHold(brush_.bounds);
        if (storage_.isShort()) return;
        if (Brush::followsSurface && BlockEstimate<V, Allocator, Brush>::isTooLarge(storage_, brush_)) {
            storage_.heap().shortage = Shortage::limit;
            return;
        }
        if (!Brush::followsSurface || !editBelowRoot()) editBranch(storage_.root.index, storage_.root.place);
        if (storage_.isShort()) return;

        transaction_.commit();
        if (transaction_.wasRootShared() && changes_ == 0) {
            sharing_.revert();
        } else if (hasGrown || !Brush::neverErases || root_.mayChangeWithoutErasing()) {
            root_.fit();
        }
        if (storage_.arrays.isMoveDue())
            storage_.arrays.keepMoving(transaction_.usedBefore(), copiesSubtrees ? streamingGrowth : usualGrowth);
    }

    /// Edits the children of a branch that is not shared, and returns it as it then is.
    Node editBranch(std::uint32_t index, const Place& place) {
        const Node branch = storage_[index];
        const std::uint64_t occupancy = editChildren<Age::old>(branch, place);
        if (!storage_.isShort()) update<Age::old>(index, branch, occupancy, place);
        return storage_[index];
    }

    /// Edits the smallest branch that holds all of the brush's bounds, as those above it seldom change. False if they
    /// must: then going over the same cells again from the root changes nothing else.
    bool editBelowRoot() {
        const PoolView pool = storage_.view();
        PoolView::Found around = pool.enclosing(brush_.bounds, lowestBoundedLevel);
        if (pool.form[around.index] != Form::branch) return false;
        const std::uint32_t link = pool.link[around.index];
        const int boundedLevel = around.level;
        if (const Offset offset = pool.offsetOf(brush_.bounds.min);
            around.level == 2 && levelAround(brush_.bounds) < 2 && pool.reaches(offset)) {
            around = {link + std::uint32_t(childAt(offset, 2)), 1, 0};
        }
        if (around.index == pool.rootIndex || pool.form[around.index] != Form::branch) return false;
        const Place place = placeAround(brush_.bounds.min, around.level);
        if (sharing_.isShared(pool[around.index], place)) return false;
        if (Brush::fillsBounds && !pool.boundsOf(link).encloses(brush_.bounds))
            extendBoundsAbove(storage_, brush_.bounds, boundedLevel - 1);

        const Node branch = editBranch(around.index, place);
        if (storage_.isShort()) return true;
        if (branch.occupancy == 0 || leaves_.hasEqualSolidChildren(branch)) return false;

        // Nothing can fail from here on, so the bounds above need no undoing.
        if (needsRefitting) refitBoundsAbove(storage_, {brush_.bounds, Brush::neverErases}, around.level);
        return true;
    }

    /// The part of the brush's bounds that is in a node. The root holds all, and may be too large for a box.
    [[nodiscard]] Box3i editedIn(const Place& place) const noexcept {
        return place.level < storage_.root.place.level ? intersection(brush_.bounds, place.box()) : brush_.bounds;
    }

    /// Returns the branch's new occupancy, which means nothing if memory is short.
    template <Age ChildrenAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE std::uint64_t editChildren(const Node branch, const Place& place) {
        // Bounds that are too large do no harm, so these need no undoing.
        if (Brush::fillsBounds && place.level >= lowestBoundedLevel)
            extendBounds(storage_, branch.link, editedIn(place));
        std::uint64_t occupancy = branch.occupancy;
        const SetBits children(childrenToEdit(brush_, branch, place));
        const auto note = [&](int child, bool isOccupied) {
            occupancy = (occupancy & ~bitAt(child)) | std::uint64_t{isOccupied} << child;
        };
        if (place.level > 1) {
            for (const int child : children) {
                note(child, editNode<ChildrenAge>(branch.link + std::uint32_t(child), place.child(child)));
                if (storage_.isShort()) break;
            }
        } else {
            const Place parent{place.corner, 1};
            const Brush brush = brush_;  // a copy, which the pool's stores cannot change
            for (const int child : children)
                note(child, editBrick<ChildrenAge>(brush, branch.link + std::uint32_t(child), parent.child(child)));
        }
        assert((storage_.isShort() || matchesChildren(storage_.view(), occupancy, branch.link)) &&
               "voxwalk: a branch's occupancy disagrees with its children");
        return occupancy;
    }

    /// Returns whether the brick now holds anything.
    template <Age NodeAge>
    bool editBrick(const Brush& brush, std::uint32_t index, const Place& place) {
        const Node old = storage_[index];
        return change<NodeAge>(index, place, old, [&] { return brush.brick(leaves_, old, place); });
    }

    /// Returns whether the node now holds anything.
    template <Age NodeAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool editNode(std::uint32_t index, const Place& place) {
        Node node = storage_[index];
        Stroke<V> stroke = brush_.stroke(leaves_, node, place);
        if (stroke.action == Action::keep) return node.form != Form::empty;
        if constexpr (copiesSubtrees) {
            if (stroke.action == Action::copy)
                return change<NodeAge>(index, place, node, [&] { return brush_.subtree(storage_, place); });
        }

        if (stroke.action == Action::descend) {
            std::uint64_t occupancy = 0;
            if (node.form == Form::branch && !sharing_.isShared(node, place)) {
                occupancy = editChildren<NodeAge>(node, place);
            } else if (const std::optional<std::uint64_t> children = editInNewBlock<NodeAge>(index, node, place)) {
                occupancy = *children;
            } else {
                return node.form != Form::empty;
            }
            if (storage_.isShort()) return true;
            if (occupancy == 0) {
                stroke = {Action::erase};
            } else if (leaves_.hasEqualSolidChildren({occupancy, node.link, Form::branch})) {
                stroke = {Action::fill, leaves_.voxel(storage_[node.link])};
            } else {
                update<NodeAge>(index, node, occupancy, place);
                return true;
            }
        }
        const std::uint64_t filled = stroke.action == Action::fill ? allChildren : 0;
        return change<NodeAge>(index, place, node, [&] { return leaves_.make(filled, stroke.voxel); });
    }

    /// Edits the children of a leaf, or of a branch that a snapshot shares, and returns its new occupancy. `node`
    /// becomes the branch that holds them. Where none changes, it stays as it was, and there is no result.
    template <Age NodeAge>
    VOXWALK_NOINLINE std::optional<std::uint64_t> editInNewBlock(std::uint32_t index, Node& node, const Place& place) {
        if (NodeAge == Age::old && !transaction_.prepare()) return std::nullopt;
        const Node branch = node.form == Form::branch ? sharing_.copyOf(node) : split(node, place);
        if (branch.form == Form::empty) return std::nullopt;
        NodeAge == Age::old ? transaction_.replace(index, place, node, branch) : storage_.store(index, branch);

        // No transaction holds on to a fresh node, so it is released here, even if the brush throws.
        Node replaced = NodeAge == Age::fresh ? node : Node{};
        const OnExit releases([&] { sharing_.release(replaced, place); });
        const std::size_t changesBefore = changes_;
        const std::uint64_t occupancy = storage_.isShort() ? 0 : editChildren<Age::fresh>(branch, place);
        if (changes_ != changesBefore) {
            node = branch;
            return occupancy;
        }
        if (NodeAge == Age::old) {
            transaction_.takeBack();
        } else {
            storage_.store(index, std::exchange(replaced, branch));
        }
        return std::nullopt;
    }

    /// A branch whose children are all like `leaf`, which is solid or empty. Empty if there is no block for it.
    Node split(const Node& leaf, const Place& place) noexcept {
        const std::uint32_t block = storage_.allocateBlock();
        if (block == noLink) return {};
        const V voxel = leaf.form == Form::solid ? leaves_.voxel(leaf) : V{};
        for (const int child : SetBits(leaf.occupancy))
            storage_.store(block + std::uint32_t(child), leaves_.make(allChildren, voxel));
        if (place.level >= lowestBoundedLevel)
            storage_.setBounds(block, leaf.form == Form::solid ? place.box() : noBounds);
        return {leaf.occupancy, block, Form::branch};
    }

    /// Overwrites `old`, the node at `index`, with what `make` returns. Returns whether that holds anything.
    template <Age NodeAge, class Make>
    bool change(std::uint32_t index, const Place& place, const Node& old, Make make) {
        if (NodeAge == Age::old && !transaction_.prepare()) return false;
        const Node node = make();
        if (node == old) return node.occupancy != 0;
        ++changes_;
        if (NodeAge == Age::old) {
            transaction_.replace(index, place, old, node);
        } else {
            sharing_.release(old, place);
            storage_.store(index, node);
        }
        return node.occupancy != 0;
    }

    /// Gives a branch the occupancy and the bounds that follow from the edit of its children.
    template <Age NodeAge>
    void update(std::uint32_t index, const Node& branch, std::uint64_t occupancy, const Place& place) {
        if (NodeAge == Age::fresh) {
            storage_.setOccupancy(index, occupancy);
        } else if (occupancy != branch.occupancy && transaction_.prepare()) {
            transaction_.setOccupancy(index, branch, occupancy);
        }
        if (!needsRefitting || place.level < lowestBoundedLevel) return;
        const Box3i old = storage_.view().boundsOf(branch.link);
        const Box3i bounds = refitted(storage_.view(), {occupancy, branch.link, Form::branch}, place, old,
                                      {editedIn(place), Brush::neverErases});
        if (NodeAge == Age::fresh) {
            storage_.setBounds(branch.link, bounds);
        } else if (bounds != old && transaction_.prepare()) {
            transaction_.setBounds(branch.link, bounds);
        }
    }

    Storage<Allocator>& storage_;
    const Brush& brush_;
    std::size_t changes_ = 0;
    Leaves<V, Allocator> leaves_{storage_};
    Sharing<V, Allocator> sharing_{storage_};
    Root<V, Allocator> root_{storage_};
    Transaction<V, Allocator> transaction_{storage_};
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
