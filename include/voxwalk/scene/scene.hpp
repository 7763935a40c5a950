// A scene: placed volumes under a bounding volume hierarchy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../geometry/placement.hpp"
#include "../octree/volume_view.hpp"
#include "../support/joined.hpp"
#include "declaration.hpp"
#include "hierarchy.hpp"

namespace voxwalk::detail {
struct SceneAccess;
}

namespace voxwalk {

/// A volume at a place in the world. Any number of objects may show one volume.
template <VoxelType V = Voxel>
struct Object {
    VolumeView<V> volume{};   ///< Its cells. The caller keeps the volume alive, and unedited.
    Placement3f placement{};  ///< Where they lie.
};

/// Thousands of objects, which queries take as one. It does not change: when objects move, make another.
///
/// Any number of threads may query it.
template <VoxelType V>
class Scene {
public:
    using VoxelT = V;  ///< The voxel type.

    /// The most objects that it takes.
    static constexpr std::size_t objectLimit = detail::bvhBoxLimit;

    /// No objects.
    Scene() = default;

    /// Copies the objects, but not their volumes. Takes time in proportion to n log n for n objects.
    ///
    /// Throws std::invalid_argument, with the object's index, if its placement is not finite or puts a cell beyond the
    /// range of `float`. Throws std::length_error for more than objectLimit of them.
    VOXWALK_PER_BUILD
    explicit Scene(std::span<const Object<V>> objects) {
        if (objects.size() > objectLimit)
            detail::fail(std::length_error("voxwalk: a scene has more than 2^26 objects"));
        objects_.assign(objects.begin(), objects.end());
        detail::HierarchyBuilder builder(hierarchy_, objects.size());
        for (const Object<V>& object : objects)
            builder.add(detail::Access::treeOf(object.volume).pool, object.placement);
        builder.finish();
    }

    /// The objects, in the order given.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::span<const Object<V>> objects() const noexcept { return objects_; }

    /// A box in the world around all the objects; all zeros if they have no cells.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE const Box3f& bounds() const noexcept { return hierarchy_.bounds; }

    /// Calls `visit(index)` once for each object whose upright bounds touch the closed `box`, in no fixed order.
    /// It may return false to stop.
    ///
    /// This is a broad phase. Ask `overlaps(object.volume, object.placement, box)` whether the box is in a cell.
    template <std::invocable<std::size_t> Visit, class = detail::Build>
    void forEachObjectNear(const Box3f& box, Visit&& visit) const {
        detail::forEachObjectNear(hierarchy_, box, visit);
    }

private:
    friend struct detail::SceneAccess;

    std::vector<Object<V>> objects_;
    detail::Hierarchy hierarchy_;
};

/// Takes the voxel type from an array, vector or span of objects.
template <std::ranges::contiguous_range Objects>
Scene(const Objects&) -> Scene<typename decltype(std::ranges::range_value_t<Objects>::volume)::VoxelT>;

}  // namespace voxwalk

namespace voxwalk::detail {

/// The library's way into a scene.
struct SceneAccess {
    template <class V>
    VOXWALK_ALWAYS_INLINE static const Hierarchy& hierarchyOf(const Scene<V>& scene) noexcept {
        return scene.hierarchy_;
    }
};

}  // namespace voxwalk::detail
