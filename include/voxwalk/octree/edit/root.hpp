// Moving and resizing the root, so that the tree's depth follows the occupied extent.
#pragma once

#include <array>
#include <cstdint>

#include "../storage.hpp"
#include "bounds.hpp"
#include "leaves.hpp"
#include "sharing.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The root of a Storage. Nothing here changes what the volume holds.
template <class V, class Allocator>
class Root {
public:
    explicit Root(Storage<Allocator>& storage) noexcept : storage_(storage), place_(storage.root.place) {}

    /// Gives a root that a snapshot shares a block of its own, as all the calls below need. False if memory is short.
    VOXWALK_NOINLINE bool unshare() noexcept {
        const Node root = sharing_.copyOf(storage_.rootNode());
        if (root.form == Form::empty) return false;
        storage_.storeRoot(root, place_);
        return true;
    }

    /// Makes the root hold `cells`, a box in the index range that is not empty. An empty pool gets a root
    /// node with no occupied child, which fit() takes away again. Returns whether it had to change,
    /// which it cannot if memory is short.
    bool growToHold(const Box3i& cells) {
        const PoolView pool = storage_.view();
        const Vec3i& corner = place_.corner;
        const bool startsBelow = cells.min.x < corner.x || cells.min.y < corner.y || cells.min.z < corner.z;
        if (!startsBelow && pool.reaches(pool.offsetOf(cells.max - Vec3i::all(1)))) return false;
        if (pool.empty()) {
            start(cells);
        } else {
            grow(cells);
        }
        return true;
    }

    /// Whether fit() can have work after cells were only added or painted: a lone solid child may have been broken, or
    /// all the children may have become one solid.
    [[nodiscard]] bool mayChangeWithoutErasing() const noexcept {
        const std::uint64_t children = storage_.rootNode().occupancy;
        return children == allChildren || (children & (children - 1)) == 0;
    }

    /// Gives the root the lowest level that holds everything with no solid node broken. Needs no memory.
    VOXWALK_NOINLINE void fit() noexcept {
        if (storage_.view().empty()) return;
        if (storage_.rootNode().occupancy == 0) return sharing_.clear();
        while (place_.level > 1 && lower()) {}
        if (rootAround(storage_.view().looseBounds(), place_.level + 1).corner == place_.corner &&
            leaves_.hasEqualSolidChildren(storage_.rootNode())) {
            raiseSolid();
        }
    }

private:
    /// Up to 64 cells of one level, taken out of the tree.
    struct Children {
        struct Child {
            Vec3i corner;
            Node node;
        };
        std::array<Child, childCount> children;
        std::size_t count = 0;

        [[nodiscard]] const Child* begin() const noexcept { return children.data(); }
        [[nodiscard]] const Child* end() const noexcept { return children.data() + count; }
        void add(const Vec3i& corner, const Node& node) noexcept { children[count++] = {corner, node}; }
    };

    VOXWALK_NOINLINE void grow(const Box3i& cells) {
        const auto wanted = [&] { return enclosing(cells, storage_.view().looseBounds()); };
        while (!fitsUnderRoot(wanted(), place_.level)) {
            if (!raise()) return;
        }
        install(takeChildren(), rootAround(wanted(), place_.level));
    }

    VOXWALK_NOINLINE void start(const Box3i& cells) {
        int level = 1;
        while (!fitsUnderRoot(cells, level)) ++level;
        const std::uint32_t block = storage_.allocateBlock();
        if (block == noLink) return;
        storage_.storeRoot({0, block, Form::branch}, rootAround(cells, level));
        storage_.setBounds(block, noBounds);
    }

    void addChildren(Children& children, const Node& branch, const Place& place) const noexcept {
        for (const int child : SetBits(branch.occupancy)) {
            children.add(place.child(child).corner, storage_[branch.link + std::uint32_t(child)]);
        }
    }

    [[nodiscard]] Children takeChildren() const noexcept {
        Children children;
        addChildren(children, storage_.rootNode(), place_);
        return children;
    }

    /// Makes `children` all that the root has, and moves it to `place`.
    void install(const Children& children, const Place& place) noexcept {
        Node root{0, storage_.rootNode().link, Form::branch};
        for (std::uint32_t child = 0; child < childCount; ++child) storage_.store(root.link + child, {});
        for (const auto& [corner, node] : children) adopt(root, childAt(corner - place.corner, place.level), node);
        storage_.storeRoot(root, place);
        fitBounds(storage_, root, place);
    }

    void adopt(Node& branch, int child, const Node& node) noexcept {
        branch.occupancy |= bitAt(child);
        storage_.store(branch.link + std::uint32_t(child), node);
    }

    /// Goes up a level. The old root straddled up to eight aligned cells, which become the new one's children.
    bool raise() noexcept {
        const Place higher = rootAround(storage_.view().looseBounds(), place_.level + 1);
        const Children children = takeChildren();
        std::uint64_t parents = 0;
        for (const auto& child : children) parents |= bitAt(childAt(child.corner - higher.corner, higher.level));
        if (!storage_.reserveBlocks(std::size_t(countBits(parents)))) return false;

        Children grouped;
        for (const int parent : SetBits(parents)) {
            Node branch{0, storage_.allocateBlock(), Form::branch};
            for (const auto& [corner, node] : children) {
                if (childAt(corner - higher.corner, higher.level) != parent) continue;
                adopt(branch, childAt(corner, place_.level), node);
            }
            fitBounds(storage_, branch, higher.child(parent));
            grouped.add(higher.child(parent).corner, branch);
        }
        install(grouped, higher);
        return true;
    }

    /// Goes up a level where the root is aligned and its children are one solid cube.
    VOXWALK_NOINLINE void raiseSolid() noexcept {
        // A shared record must keep its place. The child that the edit changed has one of its own.
        Children cube;
        for (const auto& [corner, node] : takeChildren()) {
            if (sharing_.isShared(node, {corner, place_.level - 1})) continue;
            cube.count == 0 ? cube.add(place_.corner, node) : leaves_.release(node);
        }
        install(cube, {place_.corner, place_.level + 1});
    }

    /// Goes down a level, if the children of the children fit in one node.
    bool lower() noexcept {
        const Node root = storage_.rootNode();
        Box3i occupied;
        for (const int child : SetBits(root.occupancy)) {
            const Node node = storage_[root.link + std::uint32_t(child)];
            occupied = enclosing(occupied, place_.child(child).boxOfChildren(rangeOf(node.occupancy)));
            if (node.form != Form::branch || !fitsUnderRoot(occupied, place_.level - 1)) return false;
        }
        Children children;
        for (const auto& [corner, branch] : takeChildren()) {
            addChildren(children, branch, {corner, place_.level - 1});
            if (!sharing_.isShared(branch, {corner, place_.level - 1})) storage_.freeBlock(branch.link);
        }
        install(children, rootAround(occupied, place_.level - 1));
        return true;
    }

    Storage<Allocator>& storage_;
    const Place& place_;
    Leaves<V, Allocator> leaves_{storage_};
    Sharing<V, Allocator> sharing_{storage_};
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
