// The shaders' traversal as C++, reading the pool itself. It is what a CUDA thread runs for a float ray.
#pragma once

#include <cmath>
#include <cstdint>

#include "../octree/tree.hpp"
#include "../query/filter.hpp"
#include "../query/hit.hpp"
#include "../walk/clock.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The shared source becomes the members of this class.
template <class V>
class PoolSearch {
public:
    VOXWALK_INLINE explicit PoolSearch(const TreeOf<V>& tree) noexcept : tree_(tree) {}

    /// Finds the first occupied cell, under the default rules, that `filter(cell, voxel)` accepts.
    VOXWALK_MAY_CALL_HOST
    template <class Filter>
    VOXWALK_INLINE bool find(const Ray3f& ray, Filter& filter) {
        bool goesOn = !tree_.pool.empty() && vwStartSearch(search_, {ray.origin, ray.direction, ray.tMin, ray.tMax});
        while (goesOn && vwFindOccupied(search_)) {
            if (filter(vwCellOf(search_.walk), voxel())) return true;
            goesOn = vwPassCell(search_);
        }
        return false;
    }

    /// What `find` has found, with the contract's time.
    VOXWALK_INLINE Hit<float, V> hit() noexcept {
        const VwWalk& walk = search_.walk;
        float t = vwFloatOf(walk.tMin) + 0.0F;
        if (walk.hasLeapt) {
            t = greater(greater(t, entryTimeOn(walk.x, t)), greater(entryTimeOn(walk.y, t), entryTimeOn(walk.z, t)));
            t = lesser(t, vwFloatOf(walk.tMax) + 0.0F);
        }
        return {vwCellOf(walk), vwNormalOf(walk), t, voxel()};
    }

private:
    // What the source takes from a shading language.
    using uint = std::uint32_t;  // NOLINT(readability-identifier-naming)

    template <class T>
    VOXWALK_INLINE static T min(T a, T b) noexcept {
        return lesser(a, b);
    }
    template <class T>
    VOXWALK_INLINE static T max(T a, T b) noexcept {
        return greater(a, b);
    }
    template <class T>
    VOXWALK_INLINE static T clamp(T value, T low, T high) noexcept {
        return min(max(value, low), high);
    }
    VOXWALK_INLINE static int abs(int value) noexcept { return value < 0 ? -value : value; }
    VOXWALK_INLINE static float abs(float value) noexcept { return ::fabsf(value); }
    VOXWALK_INLINE static float floor(float value) noexcept { return ::floorf(value); }
    VOXWALK_INLINE static uint vwBitsOf(float value) noexcept { return __builtin_bit_cast(uint, value); }
    VOXWALK_INLINE static float vwFloatOf(uint bits) noexcept { return __builtin_bit_cast(float, bits); }

#define VOXWALK_FUNCTION VOXWALK_INLINE
#define VOXWALK_CONSTANT static constexpr
#define VOXWALK_INOUT(Type) Type&
#define VOXWALK_PRECISE  // nvcc never regroups a sum
#ifdef __CUDA_ARCH__
#define VOXWALK_KEEP_IN_MEMORY(array) asm volatile("" : : "l"(array) : "memory")  // or it keeps copies in registers too
#else
#define VOXWALK_KEEP_IN_MEMORY(array)
#endif
#define VOXWALK_FLOAT3 Vec3f
#define VOXWALK_INT3 Vec3i
#define VOXWALK_ROUND_LIMIT 0  // a pool is never damaged

    // clang-format off
#include "order.inc"
#include "walk.inc"
#include "start.inc"
#include "visit.inc"
#include "node.inc"
#include "search.inc"
    // clang-format on

#undef VOXWALK_FUNCTION
#undef VOXWALK_CONSTANT
#undef VOXWALK_INOUT
#undef VOXWALK_PRECISE
#undef VOXWALK_KEEP_IN_MEMORY
#undef VOXWALK_FLOAT3
#undef VOXWALK_INT3
#undef VOXWALK_ROUND_LIMIT

    // In place of packed.inc. An address is an index into the pool.

    [[nodiscard]] VOXWALK_INLINE VwTree vwTree() const noexcept {
        const PoolView& pool = tree_.pool;
        const Box3i bounds = pool.bounds();
        return {pool.root.corner, pool.root.level, pool.rootIndex, bounds.min, bounds.max};
    }

    [[nodiscard]] VOXWALK_INLINE VwNode vwNodeAt(uint index) const noexcept {
        const std::uint64_t children = tree_.pool.occupancy[index];
        return {static_cast<uint>(children), static_cast<uint>(children >> 32), tree_.pool.link[index]};
    }

    VOXWALK_INLINE static uint vwAddressOfChild(VwNode node, uint child) noexcept { return node.link + child; }

    [[nodiscard]] VOXWALK_INLINE V voxel() const noexcept {
        const Node leaf{0, search_.node.link, tree_.pool.form[search_.address]};
        return voxelOf<V>(tree_.records, leaf, static_cast<int>(search_.child));
    }

    /// The time of the cell's near plane, or `otherwise` on an axis that has none.
    VOXWALK_INLINE static float entryTimeOn(const VwAxis& axis, float otherwise) noexcept {
        if (axis.speed == 0) return otherwise;
        return planeTime<float>(axis.cell + axis.home, vwFloatOf(axis.origin), vwFloatOf(axis.speed));
    }

    const TreeOf<V>& tree_;
    VwSearch search_;
};

/// As traceCell under the default rules. The filter takes a cell.
template <class V, class Filter = AcceptAll>
VOXWALK_INLINE Hit<float, V> traceFloatRay(const TreeOf<V>& tree, const Ray3f& ray, Filter filter = {}) {
    PoolSearch<V> search(tree);
    return search.find(ray, filter) ? search.hit() : Hit<float, V>{};
}

/// As occluded under the default rules.
template <class V, class Filter = AcceptAll>
VOXWALK_INLINE bool isFloatRayOccluded(const TreeOf<V>& tree, const Ray3f& ray, Filter filter = {}) {
    return PoolSearch<V>(tree).find(ray, filter);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
