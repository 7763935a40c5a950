// Takes one sample of a tile of the image, through the batch queries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../octree/volume_view.hpp"
#include "../query/trace.hpp"
#include "frustum.hpp"
#include "rectangles.hpp"
#include "shading.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Blocks along a tile's side: enough rays to fill the lanes, and few enough to stay in the cache.
inline constexpr int tileEdge = 32;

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

    /// Casts one camera ray through each block of `tile`, unless it is plain that all would miss.
    void look(const Frame& frame, const Box2i& tile, int sample) {
        const bool isClear = !Frustum(frame.lens, tile).maySee(volume_.pool);
        clearTile_ = isClear ? tile : Box2i{};
        rayCount_ = 0;
        if (isClear) return;
        aim(frame.lens, tile, pointInPixel(sample));
        traceCells(volume_, std::span<const Ray3f>(rays_.data(), rayCount_), std::span(hits_.data(), rayCount_));
        raysCast_ += rayCount_;
    }

    /// Writes the depths, normals and cells of the last look to the pixels of `area`.
    void writeHits(const Frame& frame, const Box2i& area) const {
        if (!wantsGeometry(frame.image)) return;
        const auto write = [&](const Vec2i& block, const Hit<float, V>& hit) {
            forEachPixel(block, frame.lens.magnification, area,
                         [&](const Vec2i& pixel) { writeGeometry(frame.image, pixel, hit); });
        };
        forEachPoint(clearTile_, [&](const Vec2i& block) { write(block, {}); });
        for (std::size_t i = 0; i < rayCount_; ++i) write(blocks_[i], hits_[i]);
    }

    /// Lights what the last look saw, and gives each block to `sink`: a ShadeSums or a ByteWriter.
    template <class Sink>
    void shade(const Frame& frame, int sample, const Sink sink) {
        if (rayCount_ == 0) return forEachPoint(clearTile_, [&](const Vec2i& block) { sink.takeBackground(block); });

        const Quad ambient = frame.ambient;
        SeenPoint* end = points_.data();
        // Vector stores may alias anything, so the loops here take the members' addresses first.
        const Ray3f* ray = rays_.data();
        const Vec2i* block = blocks_.data();
        for (const Hit<float, V>& hit : std::span(hits_.data(), rayCount_)) {
            if (hit) {
                end->surface = surfaceOf(*ray, hit, ambient);
                end->block = *block;
                end->voxel = toVoxel_(hit.voxel);
                ++end;
            } else {
                sink.takeBackground(*block);
            }
            ++ray;
            ++block;
        }
        const std::span<SeenPoint> seen(points_.data(), end);
        for (int lamp = 0; lamp < frame.lampCount; ++lamp) shine(lampSample(frame, lamp, sample), seen);

        const SrgbTables& srgb = *frame.srgb;
        for (const SeenPoint& point : seen) sink.take(point.block, shadeOf(srgb, point.voxel, point.surface.light));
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

    /// Batches are fastest when each run of 16 rays is a square of neighbours.
    void aim(const Lens& lens, const Box2i tile, const Vec2f& within) {
        const Vec2i size = tile.max - tile.min;
        for (int x = 0; x < size.x; ++x) columns_[x] = lens.columnPart(tile.min.x + x, within.x);
        for (int y = 0; y < size.y; ++y) rows_[y] = lens.rowPart(tile.min.y + y, within.y);

        Ray3f* ray = rays_.data();
        Vec2i* block = blocks_.data();
        const auto emit = [&](const Vec2i& at) {
            (columns_[at.x] + rows_[at.y]).storeIn(*ray++);
            *block++ = tile.min + at;
        };
        forEachSquare({{}, size}, 4, [&](const Box2i square) {
            if (square.max - square.min != Vec2i{4, 4}) return forEachPoint(square, emit);
            VOXWALK_UNROLL
            for (int i = 0; i < 16; ++i) emit(square.min + Vec2i{i % 4, i / 4});
        });
        rayCount_ = static_cast<std::size_t>(ray - rays_.data());
    }

    /// Shadow rays take the place of the camera rays, and keep their order.
    void shine(const LampSample lamp, std::span<SeenPoint> seen) {
        Ray3f* ray = rays_.data();
        Share* end = shares_.data();
        for (SeenPoint& point : seen) {
            const float amount = lamp.aim(point.surface, point.block, *ray);
            if (amount > 0) {
                *end++ = {&point.surface, amount};
                ++ray;
            }
        }
        const std::span<const Share> shares(shares_.data(), end);
        occluded(volume_, std::span<const Ray3f>(rays_.data(), ray), std::span(isBlocked_.data(), shares.size()));
        raysCast_ += shares.size();

        const std::uint8_t* isBlocked = isBlocked_.data();
        for (const Share& share : shares) {
            if (*isBlocked++ == 0) lamp.shineOn(*share.surface, share.amount);
        }
    }

    RayQuads columns_[tileEdge];
    RayQuads rows_[tileEdge];
    VolumeView<V> volume_;
    ToVoxel toVoxel_;
    std::uint64_t raysCast_ = 0;
    Box2i clearTile_;           ///< That of the last look, if it needed no rays.
    std::size_t rayCount_ = 0;  ///< Of the last look.
    std::vector<Vec2i> blocks_;
    std::vector<Ray3f> rays_;
    std::vector<Hit<float, V>> hits_;
    std::vector<SeenPoint> points_;
    std::vector<Share> shares_;
    std::vector<std::uint8_t> isBlocked_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
