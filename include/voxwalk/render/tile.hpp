// Takes one sample of a tile of the image, through the batch queries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../octree/volume_view.hpp"
#include "../query/trace.hpp"
#include "shading.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Blocks along a tile's side: enough rays to fill the lanes, and few enough to stay in the cache.
inline constexpr int tileEdge = 32;

/// Calls `visit` with each square of `edge` in `area`, row by row, cut off at the area's far sides.
template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachSquare(const Box2i& area, int edge, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; y += edge) {
        for (int x = area.min.x; x < area.max.x; x += edge) {
            visit(Box2i{{x, y}, {lesser(x + edge, area.max.x), lesser(y + edge, area.max.y)}});
        }
    }
}

template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachPoint(const Box2i& area, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; ++y) {
        for (int x = area.min.x; x < area.max.x; ++x) visit(Vec2i{x, y});
    }
}

/// The blocks that hold the pixels of `area`.
inline Box2i blocksOver(const Box2i& area, int magnification) noexcept {
    return {area.min / magnification, (area.max + Vec2i::all(magnification - 1)) / magnification};
}

/// Calls `visit` with each pixel of `block` that is in `area`.
template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachPixel(const Vec2i& block, int magnification, const Box2i& area, const Visit& visit) {
    const Vec2i first = block * magnification;
    forEachPoint(intersection(Box2i{first, first + Vec2i::all(magnification)}, area), visit);
}

/// Holds the rays of one tile, and is reused for the next.
template <class V, class ToVoxel>
class TileSampler {
public:
    /// For tiles that are no larger than `area`.
    TileSampler(const VolumeView<V>& volume, const ToVoxel& toVoxel, const Box2i& area)
        : volume_(volume),
          toVoxel_(toVoxel),
          blocks_(static_cast<std::size_t>(lesser(area.max.x - area.min.x, tileEdge) *
                                           lesser(area.max.y - area.min.y, tileEdge))),
          rays_(blocks_.size()),
          hits_(blocks_.size()),
          points_(blocks_.size()),
          shares_(blocks_.size()),
          isBlocked_(blocks_.size()) {}

    /// Casts one camera ray through each block of `tile`.
    void look(const Frame& frame, const Box2i& tile, int sample) {
        aim(frame.lens, tile, pointInPixel(sample));
        traceCells(volume_, std::span<const Ray3f>(rays_.data(), rayCount_), std::span(hits_.data(), rayCount_));
        raysCast_ += rayCount_;
    }

    /// Writes the depths, normals and cells of the last look to the pixels of `area`.
    void writeHits(const Frame& frame, const Box2i& area) const {
        if (!wantsGeometry(frame.image)) return;
        for (std::size_t i = 0; i < rayCount_; ++i) {
            forEachPixel(blocks_[i], frame.lens.magnification, area,
                         [&](const Vec2i& pixel) { writeGeometry(frame.image, pixel, hits_[i]); });
        }
    }

    /// Lights what the last look saw, and calls `take(block, shade)` once for each block.
    template <class Take>
    void shade(const Frame& frame, int sample, const Take take) {
        const Shade background = frame.background;
        const Colour ambient = frame.ambient;
        SeenPoint* end = points_.data();
        for (std::size_t i = 0, count = rayCount_; i < count; ++i) {
            const Hit<float, V>& hit = hits_[i];
            if (hit) {
                *end++ = {surfaceOf(rays_[i], hit, ambient), blocks_[i], toVoxel_(hit.voxel)};
            } else {
                take(blocks_[i], background);
            }
        }
        const std::span<SeenPoint> seen(points_.data(), end);
        for (int lamp = 0; lamp < frame.lampCount; ++lamp) shine(lampSample(frame, lamp, sample), seen);

        const SrgbTables& srgb = *frame.srgb;
        for (const SeenPoint& point : seen) take(point.block, shadeOf(srgb, point.voxel, point.surface.light));
    }

    /// Camera and shadow rays, over all tiles so far.
    [[nodiscard]] std::uint64_t raysCast() const noexcept { return raysCast_; }

private:
    struct SeenPoint {
        Surface surface;
        Vec2i block;
        Voxel voxel;
    };

    /// What a shadow ray brings if it gets through.
    struct Share {
        Surface* surface;
        float amount;
    };

    /// Batches are fastest when each run of 16 and of 64 rays is a square of neighbours.
    void aim(const Lens lens, const Box2i tile, const Vec2f& within) {
        Vec3f columns[tileEdge];
        Vec3f rows[tileEdge];
        for (int i = 0; i < tileEdge; ++i) {
            columns[i] = lens.columnPart(lesser(tile.min.x + i, tile.max.x), within.x);
            rows[i] = lens.rowPart(lesser(tile.min.y + i, tile.max.y), within.y);
        }
        Ray3f* ray = rays_.data();
        Vec2i* blockOfRay = blocks_.data();
        forEachSquare(tile, 8, [&](const Box2i& large) {
            forEachSquare(large, 4, [&](const Box2i& little) {
                forEachPoint(little, [&](const Vec2i& block) {
                    *ray++ = lens.rayOf(columns[block.x - tile.min.x], rows[block.y - tile.min.y]);
                    *blockOfRay++ = block;
                });
            });
        });
        rayCount_ = static_cast<std::size_t>(ray - rays_.data());
    }

    /// Shadow rays take the place of the camera rays, and keep their order.
    void shine(const LampSample lamp, std::span<SeenPoint> seen) {
        std::size_t count = 0;
        for (SeenPoint& point : seen) {
            const float amount = lamp.aim(point.surface, point.block, rays_[count]);
            shares_[count] = {&point.surface, amount};
            count += std::size_t{amount > 0};
        }
        occluded(volume_, std::span<const Ray3f>(rays_.data(), count), std::span(isBlocked_.data(), count));
        raysCast_ += count;
        for (std::size_t i = 0; i < count; ++i) {
            if (isBlocked_[i] == 0) lamp.shineOn(*shares_[i].surface, shares_[i].amount);
        }
    }

    VolumeView<V> volume_;
    ToVoxel toVoxel_;
    std::uint64_t raysCast_ = 0;
    std::size_t rayCount_ = 0;  ///< Of the last look.
    std::vector<Vec2i> blocks_;
    std::vector<Ray3f> rays_;
    std::vector<Hit<float, V>> hits_;
    std::vector<SeenPoint> points_;
    std::vector<Share> shares_;
    std::vector<std::uint8_t> isBlocked_;
};

/// The running sums of the samples of a rectangle of blocks, in memory that it does not own.
struct ShadeSums {
    Shade* sums;
    Vec2i firstBlock;
    int width;

    void operator()(const Vec2i& block, const Shade& shade) const noexcept {
        Shade& sum = sums[indexOf(block - firstBlock, width)];
        sum = plus(sum, shade);
    }

    /// Writes each block of `tile`, which has had so many samples, to its pixels in `area`.
    void writeMeans(const Frame& frame, const Box2i& tile, const Box2i& area, int samples) const noexcept {
        forEachPoint(tile, [&](const Vec2i& block) {
            const Shade mean = meanOf(sums[indexOf(block - firstBlock, width)], samples);
            forEachPixel(block, frame.lens.magnification, area,
                         [&](const Vec2i& pixel) { writeShade(frame.image, *frame.srgb, pixel, mean); });
        });
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
