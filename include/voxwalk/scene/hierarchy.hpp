// Making the boxes of placed_boxes.hpp from a scene's objects, and finding those near a box.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../geometry/placement.hpp"
#include "../octree/reading.hpp"
#include "../support/joined.hpp"
#include "placed_boxes.hpp"

namespace voxwalk::detail {

struct Hierarchy {
    std::vector<SceneNode> nodes;
    std::vector<SceneLeaf> leaves;
    /// Objects so far, large or small that the slab test could overflow. Every line is traced through them.
    std::vector<std::uint32_t> extremes;
    std::vector<Box3f> boxes;  ///< Each object's upright box, which is inverted if it has no cells.
    /// For each object, a number below `modelCount` that it shares with those that show the same volume.
    std::vector<std::uint32_t> models;
    std::uint32_t modelCount = 0;
    Box3f bounds;
    float typicalSize = 0;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE PlacedBoxes view() const noexcept {
        return {nodes.data(), leaves.data(), bounds, typicalSize};
    }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

class HierarchyBuilder {
public:
    HierarchyBuilder(Hierarchy& hierarchy, std::size_t count)
        : hierarchy_(hierarchy), known_(std::size_t{4} << highestBit(count | 1)) {
        hierarchy.boxes.reserve(count);
        hierarchy.models.reserve(count);
        slabs_.reserve(count);
        items_.reserve(count);
    }

    void add(const PoolView& pool, const Placement3f& placement) {
        const auto index = static_cast<std::uint32_t>(slabs_.size());
        requireFinite(index, placement);
        const Model model = modelOf(pool);
        hierarchy_.models.push_back(model.number);
        Slabs& slabs = slabs_.emplace_back();
        Box3f& box = hierarchy_.boxes.emplace_back(Vec3f::all(1), Vec3f{});
        if (pool.empty()) return;

        const Box3i cells = model.cells;
        const Vec3d scale = placement.cellSize();
        const Vec3d translation = placement.translation();
        Vec3d axes[3];
        for (int i = 0; i < 3; ++i) {
            slabs.axes[i] = placement.rotation().axis(i);
            axes[i] = slabs.axes[i];
        }
        const Vec3d middle = (cells.min.as<double>() + cells.max.as<double>()) / 2 * scale;
        const Vec3d half = cells.extent().as<double>() / 2 * sizes(scale);

        // A rotation that came from a matrix may be a little skew, so the edges are those of the slabs' own box.
        Vec3d centre = translation;
        Vec3d reach;
        const double perVolume = 1 / dot(axes[0], cross(axes[1], axes[2]));
        for (int i = 0; i < 3; ++i) {
            const Vec3d edge = cross(axes[(i + 1) % 3], axes[(i + 2) % 3]) * perVolume;
            centre += edge * middle[i];
            reach += sizes(edge) * half[i];
        }
        const double distance = largestMagnitude(sizes(centre) + reach) + largestMagnitude(translation);
        if (exponentOf(distance) >= FloatFormat<float>::bias) refuse(index, "puts cells beyond the range of float");
        const double margin = marginAt<float>(distance);
        box = {(centre - reach - Vec3d::all(margin)).as<float>(), (centre + reach + Vec3d::all(margin)).as<float>()};
        hierarchy_.bounds = enclosing(hierarchy_.bounds, box);

        constexpr int limit = SlabRay<float, 3>::exponentLimit;
        const auto isModerate = [](double size) { return -limit <= exponentOf(size) && exponentOf(size) < limit; };
        if (exponentOf(distance) >= 2 * limit || !isModerate(scale.x) || !isModerate(scale.y) || !isModerate(scale.z))
            return hierarchy_.extremes.push_back(index);
        for (int i = 0; i < 3; ++i) {
            const double along = dot(axes[i], translation) + middle[i];
            slabs.low[i] = static_cast<float>(along - (half[i] + margin));
            slabs.high[i] = static_cast<float>(along + (half[i] + margin));
        }
        items_.push_back({box, index});
        sizeExponents_ += exponentOf(largestMagnitude(half)) + 1;
    }

    void finish() {
        if (!items_.empty())
            hierarchy_.typicalSize = powerOfTwo<float>(static_cast<int>(sizeExponents_ / std::ssize(items_)));
        hierarchy_.leaves.reserve(items_.size() / 4);
        buildBvh<sceneWidth>(hierarchy_.nodes, items_,
                             [this](std::span<const BvhItem<float, 3>> items) { return addLeaf(items); });
    }

private:
    struct Slabs {
        Vec3f axes[3];
        Vec3f low;
        Vec3f high;
    };

    struct Model {
        const std::uint64_t* root = nullptr;
        std::uint32_t number = 0;
        Box3i cells;
    };

    [[noreturn]] static void refuse(std::uint32_t index, const char* reason) {
        fail(std::invalid_argument(joined("voxwalk: the placement of object ", index, " ", reason)));
    }

    /// A Placement checks itself when it is made, but one may have come as bytes from a file or a network.
    static void requireFinite(std::uint32_t index, const Placement3f& placement) {
        float numbers[sizeof placement / sizeof(float)];
        std::memcpy(numbers, static_cast<const void*>(&placement), sizeof numbers);
        bool areFinite = true;
        for (const float& number : numbers) areFinite &= isFinite(number);
        if (!areFinite) refuse(index, "is not finite");
    }

    /// Volumes are the same if their roots are, which an open hash table finds out.
    Model modelOf(const PoolView& pool) noexcept {
        if (pool.empty()) return {};
        const std::uint64_t* const root = pool.occupancy + pool.rootIndex;
        for (std::uint64_t slot = reinterpret_cast<std::uintptr_t>(root) * 0x9e3779b97f4a7c15 >> 32;; ++slot) {
            Model& known = known_[slot & (known_.size() - 1)];
            if (known.root == nullptr) {
                // A small root keeps no bounds, but has few nodes to read.
                known = {root, hierarchy_.modelCount++,
                         pool.root.level < lowestBoundedLevel ? tightBounds(pool) : pool.bounds()};
            }
            if (known.root == root) return known;
        }
    }

    std::uint32_t addLeaf(std::span<const BvhItem<float, 3>> items) {
        SceneLeaf& leaf = hierarchy_.leaves.emplace_back();
        for (std::size_t k = 0; k < items.size(); ++k) {
            const Slabs& slabs = slabs_[items[k].index];
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                VOXWALK_UNROLL
                for (int j = 0; j < 3; ++j) leaf.axes[i][j][k] = slabs.axes[i][j];
                leaf.planes[i][0][k] = slabs.low[i];
                leaf.planes[i][1][k] = slabs.high[i];
            }
            leaf.object[k] = items[k].index;
        }
        leaf.lanes = (1U << items.size()) - 1;
        return static_cast<std::uint32_t>(hierarchy_.leaves.size() - 1);
    }

    Hierarchy& hierarchy_;
    std::vector<Model> known_;
    std::vector<Slabs> slabs_;
    std::vector<BvhItem<float, 3>> items_;
    std::int64_t sizeExponents_ = 0;  // their sum, for a geometric mean
};

/// Whether two closed boxes have a point in common. An inverted one has none.
inline bool touch(const Box3f& a, const Box3f& b) noexcept {
    const Box3f common = intersection(a, b);
    return common.min.x <= common.max.x && common.min.y <= common.max.y && common.min.z <= common.max.z;
}

template <class Visit>
bool visitObjectsUnder(const Hierarchy& hierarchy, std::uint32_t child, const Box3f& box, const Visit& visit) {
    if ((child & bvhLeafBit) != 0) {
        const SceneLeaf& leaf = hierarchy.leaves[child ^ bvhLeafBit];
        for (const int k : SetBits(leaf.lanes)) {
            if (!visit(leaf.object[k])) return false;
        }
        return true;
    }
    const SceneNode& node = hierarchy.nodes[child];
    for (int k = 0; k < sceneWidth; ++k) {
        const auto corner = [&](int side) { return Vec3f::from([&](int i) { return node.planes[i][side][k]; }); };
        if (touch(box, {corner(0), corner(1)}) && !visitObjectsUnder(hierarchy, node.child[k], box, visit))
            return false;
    }
    return true;
}

template <class Visit>
void forEachObjectNear(const Hierarchy& hierarchy, const Box3f& box, Visit& visit) {
    for (int i = 0; i < 3; ++i) {
        if (isNan(box.min[i]) || isNan(box.max[i])) return;
    }
    const auto offer = [&](std::size_t object) {
        return !touch(box, hierarchy.boxes[object]) || goesOn(visit, object);
    };
    for (const std::uint32_t object : hierarchy.extremes) {
        if (!offer(object)) return;
    }
    if (!hierarchy.nodes.empty()) visitObjectsUnder(hierarchy, 0, box, offer);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
