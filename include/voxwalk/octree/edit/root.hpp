// Moving and resizing the root, so that the tree's depth follows the occupied extent.
#pragma once

#include <array>
#include <cstdint>

#include "../storage.hpp"
#include "bounds.hpp"
#include "leaves.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The root of a Storage. Nothing here changes what the volume holds.
template <class V, class Allocator>
class Root {
public:
    explicit Root(Storage<Allocator>& storage) noexcept : storage_(storage), place_(storage.root) {}

    /// Makes the root hold `cells`, a box in the index range that is not empty. An empty pool gets a root
    /// node with no occupied child, which fit() takes away again. Returns whether it changed.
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
        const std::uint64_t children = storage_[rootIndex].occupancy;
        return children == allChildren || (children & (children - 1)) == 0;
    }

    /// Gives the root the lowest level that holds everything with no solid node broken. Needs no memory.
    VOXWALK_NOINLINE void fit() noexcept {
        if (storage_.view().empty()) return;
        if (storage_[rootIndex].occupancy == 0) return storage_.clear();
        while (place_.level > 1 && lower()) {}
        if (rootAround(storage_.view().looseBounds(), place_.level + 1).corner == place_.corner &&
            leaves_.hasEqualSolidChildren(storage_[rootIndex])) {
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
        while (!fitsUnderRoot(wanted(), place_.level)) raise();
        install(takeChildren(), rootAround(wanted(), place_.level));
    }

    VOXWALK_NOINLINE void start(const Box3i& cells) {
        int level = 1;
        while (!fitsUnderRoot(cells, level)) ++level;
        const std::uint32_t block = storage_.allocateBlock();
        storage_.store(rootIndex, {0, block, Form::branch});
        storage_.setBounds(block, noBounds);
        place_ = rootAround(cells, level);
    }

    void addChildren(Children& children, const Node& branch, const Place& place) const noexcept {
        for (const int child : SetBits(branch.occupancy)) {
            children.add(place.child(child).corner, storage_[branch.link + std::uint32_t(child)]);
        }
    }

    [[nodiscard]] Children takeChildren() const noexcept {
        Children children;
        addChildren(children, storage_[rootIndex], place_);
        return children;
    }

    /// Makes `children` all that the root has, and moves it to `place`.
    void install(const Children& children, const Place& place) noexcept {
        Node root{0, storage_[rootIndex].link, Form::branch};
        for (std::uint32_t child = 0; child < childCount; ++child) storage_.store(root.link + child, {});
        for (const auto& [corner, node] : children) adopt(root, childAt(corner - place.corner, place.level), node);
        storage_.store(rootIndex, root);
        fitBounds(storage_, root, place);
        place_ = place;
    }

    void adopt(Node& branch, int child, const Node& node) noexcept {
        branch.occupancy |= bitAt(child);
        storage_.store(branch.link + std::uint32_t(child), node);
    }

    /// Goes up a level. The old root straddled up to eight aligned cells, which become the new one's children.
    void raise() {
        const Place higher = rootAround(storage_.view().looseBounds(), place_.level + 1);
        const Children children = takeChildren();
        std::uint64_t parents = 0;
        for (const auto& child : children) parents |= bitAt(childAt(child.corner - higher.corner, higher.level));
        storage_.reserveBlocks(std::size_t(countBits(parents)));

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
    }

    /// Goes up a level where the root is aligned and its children are one solid cube.
    VOXWALK_NOINLINE void raiseSolid() noexcept {
        const std::uint32_t first = storage_[rootIndex].link;
        for (std::uint32_t child = 1; child < childCount; ++child) leaves_.release(storage_[first + child]);
        Children cube;
        cube.add(place_.corner, storage_[first]);
        install(cube, {place_.corner, place_.level + 1});
    }

    /// Goes down a level, if the children of the children fit in one node.
    bool lower() noexcept {
        const Node root = storage_[rootIndex];
        Box3i occupied;
        for (const int child : SetBits(root.occupancy)) {
            const Node node = storage_[root.link + std::uint32_t(child)];
            occupied = enclosing(occupied, place_.child(child).boxOfChildren(rangeOf(node.occupancy)));
            if (node.form != Form::branch || !fitsUnderRoot(occupied, place_.level - 1)) return false;
        }
        Children children;
        for (const auto& [corner, branch] : takeChildren()) {
            addChildren(children, branch, {corner, place_.level - 1});
            storage_.freeBlock(branch.link);
        }
        install(children, rootAround(occupied, place_.level - 1));
        return true;
    }

    Storage<Allocator>& storage_;
    Place& place_;
    Leaves<V, Allocator> leaves_{storage_};
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
