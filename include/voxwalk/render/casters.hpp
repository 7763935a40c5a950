// What casts a tile's rays: into a volume, or into a scene. The rest of the renderer is the same for both.
//
//     moveTo(lens, tile, capacity)    gets ready for that many rays; false if the tile plainly shows nothing
//     look(rays, hits)                traces camera rays, and leaves them as the shading takes them
//     shade(rays, isBlocked)          traces shadow rays
//     anchor(), sources()             see TileWork
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../query/placed.hpp"
#include "../scene/declaration.hpp"
#include "frustum.hpp"
#include "tile_work.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class V>
class VolumeCaster {
public:
    using VoxelT = V;

    explicit VolumeCaster(const VolumeView<V>& volume) noexcept : volume_(volume) {}

    bool moveTo(const Lens& lens, const Box2i& tile, std::size_t capacity) {
        const PoolView& pool = Access::treeOf(volume_).pool;
        anchors_ = Anchors(lens, pool);
        if (!anchors_.areZero()) {
            farRays_.resize(capacity);
            farHits_.resize(capacity);
        }
        return Frustum(lens, tile).maySee(pool);
    }

    void look(std::span<Ray3f> rays, std::span<Hit<float, V>> hits) {
        if (anchors_.areZero()) {
            traceCells(volume_, rays, hits);
            return;
        }
        traceCells(volume_, inDoubles(rays, anchors_.eye), farHits_);
        for (std::size_t i = 0; i < rays.size(); ++i)
            hits[i] = toAnchor(farRays_[i], farHits_[i], anchors_.surfaces, rays[i]);
    }

    void shade(std::span<const Ray3f> rays, std::int32_t* isBlocked) {
        const Tree& tree = Access::treeOf(volume_);
        if (anchor() == Vec3i{}) return traceLines(tree, rays.data(), rays.size(), {}, flagAnswers(isBlocked));
        traceLines(tree, inDoubles(rays, anchor()).data(), rays.size(), {}, flagAnswers(isBlocked));
    }

    [[nodiscard]] Vec3i anchor() const noexcept { return anchors_.surfaces; }
    [[nodiscard]] static std::int32_t* sources() noexcept { return nullptr; }

private:
    std::span<const Ray3d> inDoubles(std::span<const Ray3f> rays, const Vec3i& from) noexcept {
        for (std::size_t i = 0; i < rays.size(); ++i) farRays_[i] = fromAnchor(rays[i], from);
        return {farRays_.data(), rays.size()};
    }

    VolumeView<V> volume_;
    Anchors anchors_;
    std::vector<Ray3d> farRays_;
    std::vector<Hit<double, V>> farHits_;
};

/// A point in the world is rounded, and may lie under the face that it is on. So a shadow ray enters its own object
/// from the exact point in cell space, and needs no bias there either.
template <class V>
class SceneCaster {
public:
    using VoxelT = V;

    explicit SceneCaster(const Scene<V>& scene) noexcept : scene_(&scene) {}

    bool moveTo(const Lens& lens, const Box2i& /*tile*/, std::size_t capacity) {
        eye_ = lens.anchor.as<float>();
        seen_.resize(capacity);
        starts_.resize(capacity);
        sources_.resize(capacity);
        return true;
    }

    void look(std::span<Ray3f> rays, std::span<Hit<float, V>> hits) {
        for (Ray3f& ray : rays) ray.origin += eye_;
        traceCells(*scene_, rays, seen_);
        for (std::size_t i = 0; i < rays.size(); ++i) {
            const SceneHit<V>& seen = seen_[i];
            hits[i] = seen.local;
            if (seen) starts_[i] = hitPoint(scene_->objects()[seen.object].placement.toCells(rays[i]), seen.local);
            rays[i] = {seen.point, seen.normal};
        }
    }

    void shade(std::span<const Ray3f> rays, std::int32_t* isBlocked) {
        const auto toCells = [this](std::size_t number, const Ray3f& ray, std::size_t object,
                                    const Placement3f& placement) {
            Ray3f inCells = placement.toCells(ray);
            const auto source = static_cast<std::size_t>(sources_[number]);
            if (seen_[source].object == object) inCells.origin = starts_[source];
            return inCells;
        };
        std::span flags(isBlocked, rays.size());
        AcceptAll filter;
        traceSceneBatch(*scene_, rays, flags, {}, filter, toCells);
    }

    [[nodiscard]] static Vec3i anchor() noexcept { return {}; }
    [[nodiscard]] std::int32_t* sources() noexcept { return sources_.data(); }

private:
    const Scene<V>* scene_;
    Vec3f eye_;  // what camera rays are measured from
    std::vector<SceneHit<V>> seen_;
    std::vector<Vec3f> starts_;  // each hit's point in its object's cell space
    std::vector<std::int32_t> sources_;
};

template <Volume Vol>
VolumeCaster<VoxelOf<Vol>> casterOf(const Vol& volume) noexcept {
    return VolumeCaster<VoxelOf<Vol>>(volume.view());
}

template <class V>
SceneCaster<V> casterOf(const Scene<V>& scene) noexcept {
    return SceneCaster<V>(scene);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
