// What must be true of a volume's pool after every edit, read through its view.
#pragma once

#include <voxwalk/octree.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

#include "support/printing.hpp"

namespace testing {

namespace vw = voxwalk;

template <class V, class Allocator>
class Inspection {
    using Form = vw::detail::Form;
    using Node = vw::detail::Node;
    using Place = vw::detail::Place;

public:
    Fault fault;
    std::size_t cellsInUse = 0;
    std::size_t voxelBytesInUse = 0;
    bool areBoundsTight = true;

    explicit Inspection(const vw::OctreeVolume<V, Allocator>& volume)
        : tree_(vw::detail::treeOf(volume)), isCellTaken_(volume.poolCells()), isWordTaken_(volume.voxelBytes() / 4) {
        if (tree_.pool.empty()) return;
        const Place place = tree_.pool.root;
        const Node root = tree_.pool[tree_.pool.rootIndex];
        cellsInUse = take(isCellTaken_, 0, vw::detail::idleEntries);
        require(root.form == Form::branch && root.occupancy != 0, "the root is not an occupied branch");
        bool isAligned = true;
        for (int i = 0; i < 3; ++i) {
            require(place.corner[i] % edgeOf(place.level) == 0, "the root is not aligned to its children");
            isAligned = isAligned && place.corner[i] % edgeOf(place.level + 1) == 0;
        }
        inspectBranch(root, place, isAligned);
        require(place.level == lowestLevelFor(volume.bounds()), "the root is not at its lowest level");
    }

    /// Whether each block and record is either in the tree or on a free list. It empties those lists. The volume is the
    /// one that was inspected, or a copy, and has no history.
    void accountForTheRest(vw::OctreeVolume<V, Allocator>& volume) {
        auto& storage = vw::detail::VolumeAccess::storageOf(volume);
        for (auto link = storage.allocateBlock(); link < isCellTaken_.size() && fault.empty();
             link = storage.allocateBlock())
            take(isCellTaken_, link - vw::detail::headerEntries, vw::detail::blockEntries);
        for (const Form form :
             {Form::uniform, Form::packed4, Form::packed16, Form::palette4, Form::palette16, Form::dense}) {
            const std::size_t words = vw::detail::recordWords<V>(form);
            for (auto link = storage.allocateRecord(form, words); link < isWordTaken_.size() && fault.empty();
                 link = storage.allocateRecord(form, words))
                take(isWordTaken_, link, words);
        }
        const auto areAllTaken = [](const std::vector<bool>& isTaken, std::ptrdiff_t reserved) {
            return isTaken.empty() || std::all_of(isTaken.begin() + reserved, isTaken.end(), std::identity());
        };
        require(areAllTaken(isCellTaken_, vw::detail::idleEntries), "a block is lost");
        require(areAllTaken(isWordTaken_, 1), "a record is lost");
    }

private:
    static std::int64_t edgeOf(int level) { return std::int64_t{1} << 2 * level; }

    void require(bool condition, const char* otherwise) {
        if (!condition && fault.empty()) fault = otherwise;
    }

    std::size_t take(std::vector<bool>& isTaken, std::size_t first, std::size_t count) {
        require(first + count <= isTaken.size(), "a link points outside its array");
        for (std::size_t i = first; i < first + count && fault.empty(); ++i) {
            require(!isTaken[i], "two cells share a block or a record");
            isTaken[i] = true;
        }
        return count;
    }

    /// The lowest level whose four children a side span the bounds, and can hold the largest leaf.
    [[nodiscard]] int lowestLevelFor(const vw::Box3i& bounds) const {
        int level = highestLeaf_ + 1;
        for (int i = 0; i < 3; ++i) {
            while (((bounds.max[i] - 1) >> 2 * level) - (bounds.min[i] >> 2 * level) >= 4) ++level;
        }
        return level;
    }

    /// Returns the bounds that it keeps.
    vw::Box3i inspectBranch(const Node& branch, const Place& place, bool couldBeSolid) {
        require(place.level > 0, "a brick is a branch");
        cellsInUse += take(isCellTaken_, branch.link - vw::detail::headerEntries, vw::detail::blockEntries);
        vw::Box3i below;
        const auto childOf = [&](int child) { return tree_.pool[branch.link + std::uint32_t(child)]; };
        for (int child = 0; child < 64 && fault.empty(); ++child) {
            const Node cell = childOf(child);
            require((cell.form != Form::empty) == (cell.occupancy != 0), "a cell's form and occupancy disagree");
            require((cell.occupancy != 0) == vw::detail::hasBit(branch.occupancy, child),
                    "a branch's occupancy disagrees with its children");
            if (cell.form == Form::branch) {
                below = vw::enclosing(below, inspectBranch(cell, place.child(child), true));
            } else if (cell.form != Form::empty) {
                inspectLeaf(cell, place.level - 1);
                below = vw::enclosing(below, cellsOfLeaf(cell, place.child(child)));
            }
            if (cell.form == Form::solid) {
                require(tree_.pool.occupancy[branch.link + std::uint32_t(child)] == 0, "a solid cell is not marked");
            }
            couldBeSolid = couldBeSolid && cell.form == Form::solid && voxelOf(cell, 0) == voxelOf(childOf(0), 0);
        }
        require(!couldBeSolid, "equal solid siblings are not merged");
        return fault.empty() && place.level > 1 ? inspectBounds(branch.link, below) : below;
    }

    static vw::Box3i cellsOfLeaf(const Node& leaf, const Place& place) {
        if (leaf.form == Form::solid) return place.box();
        vw::Box3i cells;
        for (const int child : vw::detail::SetBits(leaf.occupancy))
            cells = vw::enclosing(cells, place.child(child).box());
        return cells;
    }

    vw::Box3i inspectBounds(std::uint32_t link, const vw::Box3i& below) {
        const vw::Box3i kept = tree_.pool.boundsOf(link);
        require(kept.encloses(below), "a branch's bounds leave something out");
        areBoundsTight = areBoundsTight && kept == below;
        for (int i = 0; i < 3; ++i) {
            const std::uint32_t word = tree_.pool.link[link - 3 + std::uint32_t(i)];
            require(word % 65536 == std::uint16_t(kept.min[i]) && ~word / 65536 == std::uint16_t(kept.max[i] - 1),
                    "the two copies of a branch's bounds differ");
        }
        return kept;
    }

    void inspectLeaf(const Node& leaf, int level) {
        highestLeaf_ = std::max(highestLeaf_, level);
        require(level == 0 || leaf.form == Form::solid, "a leaf above the bricks is not solid");
        require(leaf.form != Form::uniform || leaf.occupancy != vw::detail::allChildren, "a full brick is not solid");
        const bool hasOneVoxel = vw::detail::hasOneVoxel(leaf.form);
        if (!hasOneVoxel || sizeof(V) > 4) {
            const std::size_t words = vw::detail::recordWords<V>(leaf.form);
            voxelBytesInUse += 4 * take(isWordTaken_, leaf.link, words);
        }
        if (hasOneVoxel || !fault.empty()) return;
        require(!vw::detail::isPacked(leaf.form) || std::popcount(leaf.occupancy) <= vw::detail::slotCount(leaf.form),
                "a packed brick is overfull");
        const V first = voxelOf(leaf, std::countr_zero(leaf.occupancy));
        bool isMixed = false;
        for (const int child : vw::detail::SetBits(leaf.occupancy)) isMixed = isMixed || voxelOf(leaf, child) != first;
        require(isMixed || leaf.occupancy != vw::detail::allChildren, "a full brick of equal voxels is not solid");
    }

    [[nodiscard]] V voxelOf(const Node& leaf, int child) const {
        return vw::detail::voxelOf<V>(tree_.records, leaf, child);
    }

    vw::detail::TreeOf<V> tree_;
    std::vector<bool> isCellTaken_;
    std::vector<bool> isWordTaken_;
    int highestLeaf_ = 0;
};

/// The first invariant that `volume` breaks.
template <class V, class Allocator>
Fault faultOfTree(const vw::OctreeVolume<V, Allocator>& volume) {
    return Inspection(volume).fault;
}

/// The same for a volume whose snapshots have all been dropped, which must also have lost none of its memory.
template <class V, class Allocator>
Fault faultOfMemory(vw::OctreeVolume<V, Allocator>& volume) {
    vw::detail::Sharing<V, Allocator>(vw::detail::VolumeAccess::storageOf(volume)).collect();
    Inspection inspection(volume);
    vw::OctreeVolume<V, Allocator> copy = volume;
    copy.setMemoryLimit(SIZE_MAX);
    inspection.accountForTheRest(copy);
    return inspection.fault;
}

}  // namespace testing
