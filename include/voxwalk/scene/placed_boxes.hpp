// The boxes around a scene's objects, as its kernels read them. They know no voxel type.
//
// The hierarchy has upright boxes. Those are loose around a turned object, so a leaf keeps each of its objects' own
// boxes: three slabs, along the axes of its rotation. A line is tested against a whole leaf at once, one object a lane.
//
// An object is traced with the line rounded to its cell space, and no box may lose a hit of that line. With u = 2^-24,
// let m be the sum of the largest coordinates of the origin, the point hit and the translation. A dot product with an
// axis is at most sqrt(3) times a largest coordinate. Converting the origin rounds six times, and the direction five,
// so the point is off by 19u m across a slab, or 21u m for a segment, and by under 37u m along an axis of the world.
// The test of a slab adds 11u m for its own dot products and 11u m for the times, and its planes are rounded once. The
// margin of 64u m covers each sum.
#pragma once

#include <cstdint>

#include "../bvh/traversal.hpp"

namespace voxwalk::detail {

inline constexpr int sceneWidth = 8;

using SceneNode = BvhNode<float, 3, sceneWidth>;

struct alignas(32) SceneLeaf {
    float axes[3][3][sceneWidth];    ///< By slab, the components of its normal.
    float planes[3][2][sceneWidth];  ///< By slab, its two ends along that.
    std::uint32_t object[sceneWidth];
    unsigned lanes;  ///< A bit for each object that there is.
};

struct PlacedBoxes {
    const SceneNode* nodes;
    const SceneLeaf* leaves;
    Box3f bounds;
    float typicalSize;  ///< Of an object.

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint32_t objectOf(std::uint32_t found) const noexcept {
        return leaves[found / sceneWidth].object[found % sceneWidth];
    }
};

/// One line's way through the boxes. See object_search.inl.
struct ObjectSearch {
    /// How many nodes are opened in a round.
    static constexpr int beam = 4;
    /// The most objects that a caller may ask for.
    static constexpr int mostWanted = 24;

    SlabRay<float, 3> ray;
    /// What is left of each round's nodes lies deeper than the round before, so there are no more rounds than levels.
    BoxStack<float, beam * sceneWidth * bvhDepthLimit + sceneWidth> nodes;
    /// Objects, by their leaf's number times sceneWidth plus their lane.
    BoxStack<float, mostWanted + beam * sceneWidth * sceneWidth + sceneWidth> found;

    /// After `ray` is set.
    VOXWALK_ALWAYS_INLINE void start() noexcept {
        found.size = nodes.size = 0;
        nodes.push(ray.tMin, 0);
    }
};

/// An object whose box a ray meets.
struct Candidate {
    float t;  ///< It has no hit before this.
    std::uint32_t object;
};

/// The objects to trace for one ray of a batch, roughly nearest first: a range of an array of Candidates.
struct CandidateList {
    /// The most that a list has.
    static constexpr int longest = ObjectSearch::mostWanted;

    std::uint32_t first;
    std::uint32_t end;
    float tRest;  ///< No object that is left out has a hit before this.
};

/// A time after every other. Code that is built with -ffast-math cannot compare with infinity.
inline constexpr float never = 0x1p127F;

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// Fills `search.found` with some more of the objects whose boxes are entered by the ray's tMax, which may have been
/// lowered. False if there are none.
VOXWALK_ENTRY bool findObjects(const PlacedBoxes& boxes, ObjectSearch& search) noexcept;

/// Sets a list for each ray. `candidates` has room for the longest lists.
VOXWALK_ENTRY void listCandidates(const PlacedBoxes& boxes, const Ray3f* rays, int count, CandidateList* lists,
                                  Candidate* candidates) noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
