// One line's way through a scene's hierarchy. The slab test takes a node's children, or a leaf's objects, one a lane.
//
// Going from node to node would wait for each test, and branch on its result. So the search goes in rounds. Each takes
// the few nearest nodes off the stack, tests them all, and then all the leaves that those gave. Nothing in a round
// waits for anything else, and what passes is packed onto its stack with no branch.
#ifndef VOXWALK_LANES  // opened by itself
#include "../simd/derived.inl"
#include "placed_boxes.hpp"
#endif

/// The times between which lines are in boxes, one pair a lane.
struct LaneSpans {
    Floats enter;
    Floats leave;

    [[nodiscard]] unsigned met() const noexcept { return laneBits(enter <= leave); }
};

/// What the test of a turned slab needs of a SlabRay, in each lane.
struct SlabRays {
    Floats origin[3];
    Floats direction[3];
    Floats margin;
    Floats leastSpeed;
    LaneSpans times;
};

/// Tests lines against objects of `leaf`. `read(row)` gives, in each lane, its object's number from a row of the leaf.
template <class Read>
VOXWALK_ALWAYS_INLINE LaneSpans spansInObjects(const SceneLeaf& leaf, const SlabRays& rays, Read read) noexcept {
    LaneSpans spans = rays.times;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats normal[] = {read(leaf.axes[i][0]), read(leaf.axes[i][1]), read(leaf.axes[i][2])};
        const Floats origin = normal[0] * rays.origin[0] + normal[1] * rays.origin[1] + normal[2] * rays.origin[2];
        const Floats speed =
            normal[0] * rays.direction[0] + normal[1] * rays.direction[1] + normal[2] * rays.direction[2];
        const Floats inverse = 1 / where(magnitudes(speed) < rays.leastSpeed, rays.leastSpeed, speed);
        const Floats a = (read(leaf.planes[i][0]) - (origin + rays.margin)) * inverse;
        const Floats b = (read(leaf.planes[i][1]) - (origin - rays.margin)) * inverse;
        spans = {higher(spans.enter, lower(a, b)), lower(spans.leave, higher(a, b))};
    }
    return spans;
}

/// Pushes those `lanes` onto a BoxStack, whose size the caller keeps in a register.
template <class Stack>
VOXWALK_ALWAYS_INLINE void pushLanes(Stack& stack, int& size, unsigned lanes, Floats times, Words numbers) noexcept {
    store(stack.t + size, packed(lanes, times));
    store(stack.number + size, packed(lanes, load<Floats>(&numbers)));
    size += countBits(lanes);
}

using LeafStack = BoxStack<float, ObjectSearch::beam * sceneWidth + sceneWidth>;

/// Opens the nearest nodes, and leaves their children on the search's stack or in `leaves`.
VOXWALK_ALWAYS_INLINE void openNodes(const SceneNode* nodes, ObjectSearch& search, LeafStack& leaves) noexcept {
    const SlabRay<float, 3> ray = search.ray;  // a copy, which no vector store can change
    auto& stack = search.nodes;
    const SceneNode* opened[ObjectSearch::beam];
    int count = 0;
    int size = stack.size;
    while (count < ObjectSearch::beam && size > 0) {
        opened[count] = nodes + stack.number[--size];
        count += int{stack.t[size] <= ray.tMax};
    }

    const int first = size;
    int leafCount = 0;
    while (count > 0) {
        const SceneNode& node = *opened[--count];
        for (int k = 0; k < sceneWidth; k += width) {
            LaneSpans spans{splat<Floats>(ray.tMin), splat<Floats>(ray.tMax)};
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                const auto nearPlanes = load<Floats>(node.planes[i][ray.nearSide[i]] + k);
                const auto farPlanes = load<Floats>(node.planes[i][ray.nearSide[i] ^ 1] + k);
                spans = {higher(spans.enter, nearPlanes * ray.inverse[i] - ray.nearOffset[i]),
                         lower(spans.leave, farPlanes * ray.inverse[i] - ray.farOffset[i])};
            }
            const auto children = load<Words>(node.child + k);
            const unsigned met = spans.met();
            const unsigned areLeaves = laneBits(Ints(children) < 0);
            pushLanes(stack, size, met & ~areLeaves, spans.enter, children);
            store(leaves.number + leafCount, packed(met & areLeaves, load<Floats>(&children)));
            leafCount += countBits(met & areLeaves);
        }
    }
    leaves.size = leafCount;
    stack.size = size;
    if (size - first > ObjectSearch::beam) stack.sortFrom(first);
}

VOXWALK_ALWAYS_INLINE void openLeaves(const SceneLeaf* all, const LeafStack& leaves, ObjectSearch& search) noexcept {
    const SlabRay<float, 3>& ray = search.ray;
    const auto inLanes = [](float value) VOXWALK_INLINE_LAMBDA { return splat<Floats>(value); };
    const SlabRays rays{{inLanes(ray.origin[0]), inLanes(ray.origin[1]), inLanes(ray.origin[2])},
                        {inLanes(ray.direction[0]), inLanes(ray.direction[1]), inLanes(ray.direction[2])},
                        inLanes(ray.margin),
                        inLanes(ray.leastSpeed),
                        {inLanes(ray.tMin), inLanes(ray.tMax)}};
    int size = search.found.size;
    for (int n = 0; n < leaves.size; ++n) {
        const std::uint32_t number = leaves.number[n] ^ bvhLeafBit;
        const SceneLeaf& leaf = all[number];
        for (int k = 0; k < sceneWidth; k += width) {
            const LaneSpans spans = spansInObjects(
                leaf, rays, [k](const float* row) VOXWALK_INLINE_LAMBDA { return load<Floats>(row + k); });
            pushLanes(search.found, size, spans.met() & leaf.lanes >> k, spans.enter,
                      Words(laneNumbers() + k) + number * sceneWidth);
        }
    }
    search.found.size = size;
}

/// Goes on until it has found `wanted` objects or more, or has no nodes left.
VOXWALK_FLATTEN VOXWALK_NOINLINE inline void searchFor(int wanted, const PlacedBoxes& boxes,
                                                       ObjectSearch& search) noexcept {
    while (search.nodes.size != 0 && search.found.size < wanted) {
        LeafStack leaves;
        openNodes(boxes.nodes, search, leaves);
        if (leaves.size != 0) openLeaves(boxes.leaves, leaves, search);
    }
    search.found.sortFrom(0);
}

/// The first object found is often not the nearest, and tracing one in vain costs more than a round.
inline bool findSomeObjects(const PlacedBoxes& boxes, ObjectSearch& search) noexcept {
    searchFor(3, boxes, search);
    return search.found.size != 0;
}
