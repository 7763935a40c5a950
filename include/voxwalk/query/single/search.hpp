// The occupied cells of one line's walk, nearest first, one call at a time.
//
// Closest hit, any hit, filters and all hits are each a loop over findNext. This file is all that those loops need to
// see: the kernels behind it know no voxel type and call nothing back, so they can be compiled once, elsewhere.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../octree/tree.hpp"
#include "../../walk/rules.hpp"
#include "../../walk/walker.hpp"

namespace voxwalk::detail {

/// How much the caller reads of each cell found. Less is quicker, and is less often in doubt.
enum class Detail : std::uint8_t {
    existence,     ///< Nothing.
    cell,          ///< The cell and its voxel.
    entry,         ///< Those, the normal and tEnter.
    entryAndExit,  ///< Those and tExit.
};

template <Line3 L>
struct Search {
    VOXWALK_HOST_DEVICE Search(const Tree& searched, const L& along, Rules givenRules, Detail wantedDetail) noexcept
        : tree(searched), line(along), rules(givenRules), wanted(wantedDetail) {}

    /// Makes it begin after `cell`, an occupied cell of the walk. Not under supercover.
    VOXWALK_INLINE void startAfter(const Vec3i& cell) noexcept {
        visit.cell = cell;
        hasFound = true;
    }

    /// Makes it find no more cells in the current leaf, which is solid and ends at `last`. Not under supercover.
    VOXWALK_INLINE void leaveLeafAt(const Vec3i& last) noexcept {
        visit.cell = last;
        leavesLeaf = true;
    }

    const Tree& tree;
    const L& line;
    Rules rules;
    Detail wanted;

    /// Which kernel has its state in `state`.
    enum class Stage : std::uint8_t { notStarted, descending, walking } stage = Stage::notStarted;
    bool hasFound = false;
    bool leavesLeaf = false;

    // The cell that was found last.
    VisitOf<L> visit;
    std::uint32_t leaf;
    const void* voxel;

    alignas(16) std::byte state[1168];
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// What the kernel of the search's stage has put in its `state`.
template <class State, Line3 L>
VOXWALK_HOST_DEVICE State& stateOf(Search<L>& search) noexcept {
    static_assert(sizeof(State) <= sizeof search.state && alignof(State) <= 16);
    return *__builtin_launder(reinterpret_cast<State*>(search.state));
}

/// Completes the search's result, whose `visit` is set.
template <Line3 L>
VOXWALK_HOST_DEVICE void noteFound(Search<L>& search, std::uint32_t leaf) noexcept {
    search.hasFound = true;
    search.leavesLeaf = false;
    search.leaf = leaf;
    if (search.wanted != Detail::existence) search.voxel = search.tree.voxelsOf(leaf)[childAt(search.visit.cell, 0)];
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// Finds the next occupied cell. Once it has returned false, it must not be called again.
template <Line3 L>
VOXWALK_HOST_DEVICE bool findNext(Search<L>& search) noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
