// Compiles a scene's kernels for each instruction set.
#pragma once

#include "../simd/dispatch.hpp"
#include "placed_boxes.hpp"

#define VOXWALK_KERNELS "../scene/kernels.inl"
#include "../simd/for_each_target.inl"

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else only one source file includes this
VOXWALK_ENTRY bool findObjects(const PlacedBoxes& boxes, ObjectSearch& search) noexcept {
    return VOXWALK_DISPATCH(findSomeObjects(boxes, search));
}

VOXWALK_ENTRY void listCandidates(const PlacedBoxes& boxes, const Ray3f* rays, int count, CandidateList* lists,
                                  Candidate* candidates) noexcept {
    VOXWALK_DISPATCH(listAll(boxes, rays, count, lists, candidates));
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
