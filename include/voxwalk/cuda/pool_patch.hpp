// What a copy of a pool lacks: the blocks and records of one version that an earlier one did not have.
//
// The copy keeps each at the same index as the pool does. The descent is that of forEachChange, but it notes memory and
// not cells, as a block can be new though its cells are the same. Nothing here needs CUDA, so the host's tests cover
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "../octree/differences.hpp"
#include "../octree/edit/sharing.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The arrays of the copy.
struct PoolTarget {
    std::uint64_t* occupancy;
    std::uint32_t* link;
    Form* form;
    Word* records;
};

/// A patch is an array of words: its pieces, and then where each of them starts. A piece is its first index, its number
/// of record words or else zero, and then those words or the entries of a block.
struct Patch {
    std::vector<Word> words;
    std::size_t pieces = 0;
    PoolSize needed;  ///< How large the copy's arrays must be.
};

inline constexpr std::uint32_t pieceHeaderWords = 2;

/// Writes the share of one piece that falls to `worker` of `workers`. `starts` follows the pieces in `patch`.
VOXWALK_INLINE void applyPiece(const Word* patch, const Word* starts, std::size_t piece, const PoolTarget& target,
                               std::uint32_t worker, std::uint32_t workers) noexcept {
    const Word* const header = patch + loadAt<std::uint64_t>(starts + 2 * piece, 0);
    const Word* const contents = header + pieceHeaderWords;
    const std::uint32_t first = header[0];
    for (std::uint32_t i = worker; i < header[1]; i += workers) target.records[first + i] = contents[i];
    for (std::uint32_t i = worker; header[1] == 0 && i < blockEntries; i += workers) {
        target.occupancy[first + i] = loadAt<std::uint64_t>(contents, static_cast<int>(i));
        target.link[first + i] = contents[2 * blockEntries + i];
        target.form[first + i] = loadAt<Form>(contents + 3 * blockEntries, static_cast<int>(i));
    }
}

template <class V>
class PatchMaker {
public:
    /// From the first of `trees` to the second. It reads only the nodes of those, so their pool may be changing.
    static Patch between(const TreePair<V>& trees) {
        PatchMaker maker(trees);
        const PoolView& pool = trees.b.pool;
        if (!pool.empty() && !(trees.sharePool && trees.a.pool.rootIndex == pool.rootIndex)) {
            const Node anywhere{allChildren, noLink, Form::branch};
            maker.addBranch(pool[pool.rootIndex], pool.root, trees.sharePool ? anywhere : Node{});
        }
        maker.patch_.pieces = maker.starts_.size();
        maker.append(maker.starts_.data(), maker.starts_.size());
        return std::move(maker.patch_);
    }

private:
    static_assert(blockEntries % sizeof(Word) == 0, "a block's forms are whole words");

    explicit PatchMaker(const TreePair<V>& trees) noexcept : trees_(trees) {}

    /// `before` is what the first tree has at the same place.
    void addBranch(const Node& branch, const Place& place, const Node& before) {
        const PoolView& pool = trees_.b.pool;
        const std::uint32_t first = branch.link - headerEntries;
        startPiece(first, 0);
        append(pool.occupancy + first, blockEntries);
        append(pool.link + first, blockEntries);
        append(pool.form + first, blockEntries);
        patch_.needed.nodes = greater<std::size_t>(patch_.needed.nodes, first + blockEntries);

        for (const int number : SetBits(childrenOwningMemory<V>(pool, branch.link))) {
            const Node child = pool[branch.link + std::uint32_t(number)];
            const Node old = childOf(trees_.a.pool, before, place, number);
            if (shareMemory<V>(child, old)) continue;
            child.form == Form::branch ? addBranch(child, place.child(number), old) : addRecord(child);
        }
    }

    void addRecord(const Node& leaf) {
        const std::size_t words = recordWords<V>(leaf.form);
        startPiece(leaf.link, static_cast<Word>(words));
        append(trees_.b.records + leaf.link, words);
        patch_.needed.words = greater(patch_.needed.words, leaf.link + words);
    }

    void startPiece(Word first, Word words) {
        starts_.push_back(patch_.words.size());
        patch_.words.insert(patch_.words.end(), {first, words});
    }

    template <class T>
    void append(const T* values, std::size_t count) {
        const std::size_t end = patch_.words.size();
        patch_.words.resize(end + count * sizeof(T) / sizeof(Word));
        if (count > 0) std::memcpy(&patch_.words[end], values, count * sizeof(T));
    }

    const TreePair<V>& trees_;
    Patch patch_;
    std::vector<std::uint64_t> starts_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
