// Takes samples of a tile of the image, through the batch queries and the renderer's kernels.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "casters.hpp"
#include "pixel.hpp"
#include "tile_order.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#include "kernels.hpp"
#endif

namespace voxwalk::inline VOXWALK_BUILD {

/// The appearance of a Voxel: itself.
struct OwnAppearance {
    /// Returns `voxel`.
    VOXWALK_INLINE constexpr Voxel operator()(const Voxel& voxel) const noexcept { return voxel; }
};

}  // namespace voxwalk::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Holds the rays of one tile, and is reused for the next.
template <class Caster, class ToVoxel>
class TileSampler {
    using V = Caster::VoxelT;

public:
    /// For tiles of up to `size` blocks.
    TileSampler(Caster caster, const ToVoxel& toVoxel, const Vec2i& size)
        : caster_(std::move(caster)),
          toVoxel_(toVoxel),
          order_(paddedCount(size)),
          rays_(paddedCount(size)),
          hits_(rays_.size()),
          appearances_(showsItself ? 0 : rays_.size()),
          surfaces_(rays_.size() / widestLanes),
          isBlocked_(rays_.size()),
          pixels_(rays_.size() * pixelStep(PixelFormat::rgbaFloat)) {}

    void moveTo(const Lens& lens, const Box2i& tile) {
        order_.moveTo(tile);
        isClear_ = !caster_.moveTo(lens, tile, rays_.size());
    }

    /// How many ShadeRooms the sums of this tile take.
    [[nodiscard]] std::size_t roomForSums() const noexcept { return (count() + widestLanes - 1) / widestLanes; }

    /// Casts one camera ray through each block.
    void look(const Lens& lens, int sample) {
        kernels_->writeCameraRays(lens, work(), sample);
        if (isClear_) {
            hits_[0] = {};
            return;
        }
        caster_.look(std::span(rays_).first(count()), hits_);
        raysCast_ += count();
    }

    /// Writes the depths, normals and cells of the last look to the pixels of `area`.
    void writeHits(const Frame& frame, const Box2i& area) const {
        if (!wantsGeometry(frame.image)) return;
        for (std::size_t i = 0; i < order_.count(); ++i) {
            const Vec2i block = order_.block(i);
            forEachPoint(pixelsOf({block, block + Vec2i{1, 1}}, frame.lens.magnification, area),
                         [&](const Vec2i& pixel) { writeGeometry(frame.image, pixel, hits_[isClear_ ? 0 : i]); });
        }
    }

    /// Lights what the last look saw, and adds it to `sums`.
    void shade(const Frame& frame, int sample, ShadeRoom* sums) {
        if constexpr (!showsItself) {
            for (std::size_t i = 0; i < count(); ++i) appearances_[i] = appearanceOf(hits_[i], toVoxel_);
        }
        raysCast_ += kernels_->shade(frame, work(), sample, sums);
    }

    /// Writes each block, which has had so many samples, to its pixels in `area`.
    void writeMeans(const Frame& frame, const Box2i& area, const ShadeRoom* sums, int samples) noexcept {
        kernels_->encode(sums, static_cast<int>(count()), samples, frame.image.format, pixels_.data());
        if (isClear_) return fill(frame.image, pixelsOf(order_.tile(), frame.lens.magnification, area), pixels_.data());
        switch (frame.image.format) {
            case PixelFormat::rgbaFloat:
                return order_.place<PixelFormat::rgbaFloat>(pixels_.data(), frame, area);
            case PixelFormat::rgb:
                return order_.place<PixelFormat::rgb>(pixels_.data(), frame, area);
            default:
                return order_.place<PixelFormat::rgba>(pixels_.data(), frame, area);
        }
    }

    /// Camera and shadow rays, over all tiles so far.
    [[nodiscard]] std::uint64_t raysCast() const noexcept { return raysCast_; }

private:
    static constexpr bool showsItself = std::same_as<V, Voxel> && std::same_as<ToVoxel, OwnAppearance>;

    /// Where every ray would miss, one block stands for all.
    [[nodiscard]] std::size_t count() const noexcept { return isClear_ ? 1 : order_.count(); }

    [[nodiscard]] TileWork work() noexcept {
        const Hit<float, Voxel>* seen = appearances_.data();
        if constexpr (showsItself) seen = hits_.data();
        return {.count = static_cast<int>(count()),
                .corner = order_.tile().min,
                .x = order_.x(),
                .y = order_.y(),
                .rays = rays_.data(),
                .hits = seen,
                .surfaces = surfaces_.data(),
                .isBlocked = isBlocked_.data(),
                .anchor = caster_.anchor(),
                .sources = isClear_ ? nullptr : caster_.sources(),
                .castShadowRays =
                    [](const TileWork& shadows, std::size_t rayCount) {
                        static_cast<Caster*>(shadows.caster)->shade({shadows.rays, rayCount}, shadows.isBlocked);
                    },
                .caster = &caster_};
    }

    Caster caster_;
    ToVoxel toVoxel_;
    const TileKernels* kernels_ = &chosenTileKernels();  // chosen once, as each lays the sums out in its own way
    TileOrder order_;
    bool isClear_ = false;  // whether it is plain that the tile shows only background
    std::uint64_t raysCast_ = 0;
    std::vector<Ray3f> rays_;
    std::vector<Hit<float, V>> hits_;
    std::vector<Hit<float, Voxel>> appearances_;
    std::vector<SurfaceRoom> surfaces_;
    std::vector<std::int32_t> isBlocked_;
    std::vector<std::uint8_t> pixels_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
