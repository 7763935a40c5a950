// Comparing two volumes.
#pragma once

#include <concepts>

#include "differences.hpp"
#include "volume.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class A, class B>
concept SameVoxels = std::same_as<VoxelOf<A>, VoxelOf<B>>;

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Calls `visit(box)` with disjoint boxes that cover every cell in which `before` and `after` differ, in no fixed
/// order. Each box has a cell that differs, and one that is wider than 4 cells has no other kind.
///
/// `visit` may return false to stop, and must edit neither volume. For a volume and its snapshots it takes time in
/// proportion to the edits between the two. Unrelated volumes are read whole.
template <Volume Before, Volume After, std::invocable<const Box3i&> Visit>
    requires detail::SameVoxels<Before, After>
void forEachChange(const Before& before, const After& after, Visit&& visit) {
    const detail::Borrowed<VoxelOf<Before>> a(before);
    const detail::Borrowed<VoxelOf<After>> b(after);
    detail::ReadOnly<Visit> checked{visit, a.stamp};
    detail::forEachDifference(detail::TreePair{a.tree, b.tree, a.sharesPool(b.tree.pool, b.history)},
                              detail::ReadOnly<decltype(checked)>{checked, b.stamp});
}

}  // namespace voxwalk::inline VOXWALK_BUILD

namespace voxwalk {

/// Whether two volumes, snapshots or views hold the same voxels in the same cells. Costs no more than forEachChange.
template <Volume A, Volume B>
    requires detail::SameVoxels<A, B>
[[nodiscard]] VOXWALK_ALWAYS_INLINE bool operator==(const A& a, const B& b) noexcept {
    bool areEqual = true;
    forEachChange(a, b, [&](const Box3i&) { return areEqual = false; });
    return areEqual;
}

}  // namespace voxwalk
