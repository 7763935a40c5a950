// Keeping the words of a ShaderVolume equal to a tree that changes. docs/shaders.md has the layout.
//
// The tree is compared with the one that was packed last, place by place, as in octree/differences.hpp. A node whose
// children are the same set keeps its array of them, so an edit seldom rewrites more than its bricks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "../octree/differences.hpp"
#include "word_heap.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class V>
class Packer {
public:
    static constexpr std::uint32_t voxelWords = (sizeof(V) + sizeof(Word) - 1) / sizeof(Word);
    static constexpr std::uint32_t headerWords = 14;

    /// `heap` holds the first of `trees`, and is to hold the second.
    Packer(WordHeap& heap, const TreePair<V>& trees) noexcept : heap_(heap), trees_(trees) {}

    void run() {
        const PoolView& before = trees_.a.pool;
        const PoolView& after = trees_.b.pool;
        if (!before.empty()) {
            keptLevel_ = lesser(before.root.level, after.root.level) - 1;
            takeApart(read(rootAddress), before.root);
        }
        const Packed root = after.empty() ? Packed{} : assemble(after[after.rootIndex], after.root);
        for (const Part& part : parts_) release(part.packed, part.place.level);

        const Box3i bounds = after.empty() ? Box3i{} : after.bounds();
        const std::array<Word, 2> sizes{voxelWords, static_cast<Word>(after.root.level)};
        heap_.write(0, sizes);
        heap_.write(2, after.root.corner);
        heap_.write(5, bounds);
        heap_.write(rootAddress, root);
    }

private:
    static constexpr std::uint32_t nodeWords = 3;
    static constexpr std::uint32_t rootAddress = headerWords - nodeWords;
    static constexpr Word oneVoxelMark = 0x80000000;

    struct Packed {
        Word low = 0;
        Word high = 0;
        Word link = 0;

        Packed() = default;
        Packed(std::uint64_t children, Word address) noexcept
            : low(static_cast<Word>(children)), high(static_cast<Word>(children >> 32)), link(address) {}

        /// None for a solid node.
        [[nodiscard]] std::uint64_t children() const noexcept { return std::uint64_t{high} << 32 | low; }
        [[nodiscard]] std::uint32_t count() const noexcept { return static_cast<std::uint32_t>(countBits(children())); }
        [[nodiscard]] std::uint32_t addressOf(int child) const noexcept {
            return link + nodeWords * static_cast<std::uint32_t>(packedSlot(children(), child));
        }
    };

    /// A subtree of the old tree that the new one may have too.
    struct Part {
        Place place;
        Packed packed;
    };

    [[nodiscard]] Packed read(std::uint32_t address) const noexcept {
        return loadAt<Packed>(heap_.words().data() + address, 0);
    }

    static Node nodeAt(const Tree& tree, const Place& place) noexcept { return tree.pool.at(place); }

    /// The root may have moved or changed its size, so all above the nodes of `keptLevel_` is made anew.
    void takeApart(const Packed& node, const Place& place) {
        for (const int child : SetBits(node.children())) {
            const Part part{place.child(child), read(node.addressOf(child))};
            if (nodeAt(trees_.b, part.place).form == Form::empty ||
                (part.place.level > keptLevel_ && part.packed.count() == 0)) {
                release(part.packed, part.place.level);
            } else if (part.place.level > keptLevel_) {
                takeApart(part.packed, part.place);
            } else {
                parts_.push_back(part);
            }
        }
        heap_.deallocate(node.link, nodeWords * node.count());
    }

    Packed assemble(const Node& node, const Place& place) {
        if (place.level > keptLevel_ && node.form == Form::branch) {
            return branchOf(node, [&](int child, const Node& below) { return assemble(below, place.child(child)); });
        }
        const auto part = std::ranges::find_if(parts_, [&](const Part& old) {
            return old.place.level == place.level && old.place.corner == place.corner;
        });
        if (part == parts_.end()) return pack(node);
        const Packed old = part->packed;
        parts_.erase(part);
        return update(old, nodeAt(trees_.a, place), node, place.level);
    }

    /// What `packed`, which stands for `before`, becomes to stand for `after`. Neither is empty.
    Packed update(const Packed& packed, const Node& before, const Node& after, int level) {
        if (trees_.sharePool && before == after) return packed;
        if (before.form != Form::branch || after.form != Form::branch) {
            const bool areLeavesAlike =
                before.form != Form::branch && after.form != Form::branch && before.occupancy == after.occupancy;
            if (areLeavesAlike && haveSameVoxels<V>(after.occupancy, trees_.a.records, before, trees_.b.records, after))
                return packed;
            release(packed, level);
            return pack(after);
        }
        const auto updated = [&](int child, const Node& below) {
            if (!hasBit(before.occupancy, child)) return pack(below);
            return update(read(packed.addressOf(child)), trees_.a.pool[before.link + std::uint32_t(child)], below,
                          level - 1);
        };
        if (before.occupancy == after.occupancy) {
            for (const int child : SetBits(after.occupancy))
                heap_.write(packed.addressOf(child), updated(child, trees_.b.pool[after.link + std::uint32_t(child)]));
            return packed;
        }
        for (const int child : SetBits(before.occupancy & ~after.occupancy))
            release(read(packed.addressOf(child)), level - 1);
        const Packed branch = branchOf(after, updated);
        heap_.deallocate(packed.link, nodeWords * packed.count());
        return branch;
    }

    /// A branch with a new array, which `packChild(number, node)` fills.
    template <class PackChild>
    Packed branchOf(const Node& node, PackChild packChild) {
        const Packed branch(node.occupancy,
                            heap_.allocate(nodeWords * static_cast<std::uint32_t>(countBits(node.occupancy))));
        for (const int child : SetBits(node.occupancy))
            heap_.write(branch.addressOf(child), packChild(child, trees_.b.pool[node.link + std::uint32_t(child)]));
        return branch;
    }

    Packed pack(const Node& node) {
        if (node.form == Form::branch) return branchOf(node, [&](int, const Node& below) { return pack(below); });
        if (node.form == Form::solid && voxelWords == 1) return {0, wordsOf(node, 0)[0]};

        const std::uint64_t stored = hasOneVoxel(node.form) ? bitAt(lowestBit(node.occupancy)) : node.occupancy;
        const std::uint32_t first = heap_.allocate(voxelWords * static_cast<std::uint32_t>(countBits(stored)));
        std::uint32_t address = first;
        for (const int child : SetBits(stored))
            heap_.write(std::exchange(address, address + voxelWords), wordsOf(node, child));
        if (node.form == Form::solid) return {0, first};
        return {node.occupancy, node.form == Form::uniform ? first | oneVoxelMark : first};
    }

    [[nodiscard]] std::array<Word, voxelWords> wordsOf(const Node& leaf, int child) const noexcept {
        std::array<Word, voxelWords> words{};
        storeAt(words.data(), 0, voxelOf<V>(trees_.b.records, leaf, child));
        return words;
    }

    void release(const Packed& node, int level) {
        if (node.count() == 0) {
            if (voxelWords > 1) heap_.deallocate(node.link, voxelWords);
        } else if (level == 0) {
            heap_.deallocate(node.link & ~oneVoxelMark,
                             node.link >= oneVoxelMark ? voxelWords : voxelWords * node.count());
        } else {
            for (const int child : SetBits(node.children())) release(read(node.addressOf(child)), level - 1);
            heap_.deallocate(node.link, nodeWords * node.count());
        }
    }

    WordHeap& heap_;
    const TreePair<V>& trees_;
    int keptLevel_ = topLevel;
    std::vector<Part> parts_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
