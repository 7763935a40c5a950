// A scene's kernels, in the order in which they build on each other.
// clang-format off
#if VOXWALK_LANES == 16

// A node has only eight children.
inline bool findSomeObjects(const PlacedBoxes& boxes, ObjectSearch& search) noexcept {
    return avx2::findSomeObjects(boxes, search);
}

inline void listAll(const PlacedBoxes& boxes, const Ray3f* rays, int count, CandidateList* lists,
                    Candidate* candidates) noexcept {
    avx2::listAll(boxes, rays, count, lists, candidates);
}

#elif defined(VOXWALK_LANES)

#include "object_search.inl"
#include "candidate_lists.inl"

#endif
// clang-format on
