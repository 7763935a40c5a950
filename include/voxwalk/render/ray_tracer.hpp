// Draws an image progressively, while another thread shows it.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <mutex>
#include <vector>

#include "../octree/borrowed.hpp"
#include "renderer.hpp"

namespace voxwalk {

/// How far a RayTracer has come.
struct RenderProgress {
    double fraction = 0;    ///< Of all the work, from 0 to 1.
    int magnification = 0;  ///< The size of the coarsest blocks in the image. Zero until every pixel has been drawn.
    int samples = 0;        ///< How many samples every pixel has had at the camera's own magnification.
    bool finished = false;  ///< Whether the image is the final one.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_BUILD {

/// A std::stop_token, or anything else that says when to stop.
template <class T>
concept StopToken = requires(const T& token) {
    { token.stop_requested() } -> std::convertible_to<bool>;
};

/// Draws an image in passes: coarse blocks first, then pixels, then one more sample at a time. The final image is that
/// of Renderer::render, byte for byte.
///
/// It starts no thread. One thread calls run, and any others call progress and show. The image's buffers must outlive
/// it. It draws a snapshot, so the volume may be edited or destroyed meanwhile. Only a VolumeView or a Scene has to
/// stay valid.
template <VoxelType V = Voxel, VoxelAppearance<V> ToVoxel = OwnAppearance, class Caster = detail::VolumeCaster<V>>
class RayTracer {
public:
    /// Draws nothing yet. Throws as Renderer does. While it runs, it holds 16 bytes a pixel.
    template <Drawable Vol>
    RayTracer(const Vol& volume, const RenderSettings& settings, const ImageView& image, ToVoxel toVoxel = {})
        : renderer_(settings),
          final_(detail::RendererAccess::frameOf(renderer_, image)),
          snapshot_(keep(volume)),
          sampler_(casterOf(volume), toVoxel, Vec2i::all(detail::tileEdge)) {
        for (const int coarse : {16, 4}) {
            if (coarse > settings.camera.magnification) previews_.push_back(coarse);
        }
        for (int pass = 0; pass < passCount(); ++pass) blocksToDraw_ += areaOf(blocksOf(frameOf(pass)));
        if (image.bounds().empty()) progress_ = {1, settings.camera.magnification, settings.samples, true};
    }

    /// Draws until the image is finished, and returns true, or until `stop` asks it to stop, and returns false. Another
    /// call goes on from there. It looks at `stop` after every 4,096 camera rays and their shadow rays.
    ///
    /// Calls `report(progress)` on this thread each time that `interval` has passed, and once at the end. The image
    /// does not change during that call.
    template <StopToken Token, std::invocable<const RenderProgress&> Report>
    bool run(const Token& stop, Report report, std::chrono::nanoseconds interval = std::chrono::seconds(1)) {
        using Clock = std::chrono::steady_clock;
        auto lastReport = Clock::now();
        while (!progress_.finished) {
            if (stop.stop_requested()) return false;
            drawNextTile();
            if (const auto now = Clock::now(); now - lastReport >= interval && !progress_.finished) {
                report(progress());
                lastReport = now;
            }
        }
        report(progress());
        return true;
    }

    /// The same with no reports.
    template <StopToken Token>
    bool run(const Token& stop) {
        return run(stop, [](const RenderProgress&) {});
    }

    /// How far it has come. Any thread may ask.
    [[nodiscard]] RenderProgress progress() const {
        const std::scoped_lock lock(mutex_);
        return progress_;
    }

    /// Calls `read(progress)` while no pixel is being written, so that any thread can copy or upload the image so far.
    /// Drawing, and so stopping, waits for it. `read` must not call this RayTracer.
    template <std::invocable<const RenderProgress&> Read>
    void show(Read read) const {
        const std::scoped_lock lock(mutex_);
        read(progress_);
    }

private:
    template <class Vol>
    [[nodiscard]] static Snapshot<V> keep([[maybe_unused]] const Vol& volume) {
        if constexpr (Volume<Vol>) {
            return detail::snapshotOf(volume);
        } else {
            return {};
        }
    }

    template <class Vol>
    [[nodiscard]] Caster casterOf(const Vol& volume) const {
        if constexpr (Volume<Vol>) {
            if (!snapshot_.empty()) return detail::casterOf(snapshot_);
        }
        return detail::casterOf(volume);
    }

    [[nodiscard]] int previewCount() const noexcept { return static_cast<int>(previews_.size()); }
    [[nodiscard]] int passCount() const noexcept { return previewCount() + final_.samples; }

    [[nodiscard]] detail::Frame frameOf(int pass) const noexcept {
        detail::Frame frame = final_;
        if (pass < previewCount()) frame.lens.magnification = previews_[static_cast<std::size_t>(pass)];
        return frame;
    }

    static Box2i blocksOf(const detail::Frame& frame) noexcept {
        return detail::blocksOver(frame.image.bounds(), frame.lens.magnification);
    }

    static double areaOf(const Box2i& box) noexcept { return static_cast<double>(box.extent().x * box.extent().y); }

    void drawNextTile() {
        const detail::Frame frame = frameOf(pass_);
        const Box2i blocks = blocksOf(frame);
        const Box2i tile = intersection(Box2i{corner_, corner_ + Vec2i::all(detail::tileEdge)}, blocks);
        const int sample = detail::greater(pass_ - previewCount(), 0);
        const bool hasPixels = frame.image.pixels != nullptr;

        // The sums grow a tile at a time, as clearing them all at once would delay a stop.
        sampler_.moveTo(frame.lens, tile);
        if (corner_ == Vec2i{}) {
            sumsPassed_ = 0;
            sums_.reserve(detail::paddedCount(blocks.max) / detail::widestLanes);
        }
        const std::size_t firstSum = sumsPassed_;
        sumsPassed_ += sampler_.roomForSums();
        if (sums_.size() < sumsPassed_) sums_.resize(sumsPassed_);
        sampler_.look(frame.lens, sample);
        if (hasPixels) sampler_.shade(frame, sample, &sums_[firstSum]);

        const std::scoped_lock lock(mutex_);
        if (sample == 0) sampler_.writeHits(frame, frame.image.bounds());
        if (hasPixels) sampler_.writeMeans(frame, frame.image.bounds(), &sums_[firstSum], sample + 1);
        blocksDrawn_ += areaOf(tile);
        progress_.fraction = blocksDrawn_ / blocksToDraw_;
        corner_ = tile.max.x < blocks.max.x ? Vec2i{tile.max.x, tile.min.y} : Vec2i{0, tile.max.y};
        if (corner_.y < blocks.max.y) return;

        corner_ = {};
        ++pass_;
        progress_.magnification = frame.lens.magnification;
        progress_.samples = detail::greater(pass_ - previewCount(), 0);
        progress_.finished = pass_ == passCount();
    }

    Renderer renderer_;
    detail::Frame final_;
    Snapshot<V> snapshot_;
    detail::TileSampler<Caster, ToVoxel> sampler_;
    std::vector<int> previews_;            ///< The magnifications of the first passes.
    std::vector<detail::ShadeRoom> sums_;  ///< Tile after tile.
    std::size_t sumsPassed_ = 0;           ///< Those of the tiles before the next.
    int pass_ = 0;
    Vec2i corner_;  ///< Of the next tile, in blocks.
    double blocksDrawn_ = 0;
    double blocksToDraw_ = 0;

    mutable std::mutex mutex_;  ///< Held to write the image and `progress_`, and by other threads to read them.
    RenderProgress progress_;
};

/// Takes the voxel type from the volume.
template <Drawable Vol, class ToVoxel = OwnAppearance>
RayTracer(const Vol& volume, const RenderSettings&, const ImageView&, ToVoxel = {})
    -> RayTracer<typename Vol::VoxelT, ToVoxel, decltype(detail::casterOf(volume))>;

}  // namespace voxwalk::inline VOXWALK_BUILD
