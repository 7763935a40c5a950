// Draws a rectangle of an image.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "settings.hpp"
#include "tile.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {
struct RendererAccess;
}

namespace voxwalk::inline VOXWALK_BUILD {

/// A function that says how a voxel of the type `V` looks.
template <class F, class V>
concept VoxelAppearance = std::copy_constructible<F> && std::is_invocable_r_v<Voxel, const F&, const V&>;

/// What can be drawn: a Volume or a Scene.
template <class T>
concept Drawable = requires(const T& subject) { detail::casterOf(subject); };

/// Settings that are checked and ready to draw with. Cheap enough to make for every frame.
class Renderer {
public:
    /// Throws std::invalid_argument, naming the setting, if one is not finite or is out of its range.
    explicit Renderer(const RenderSettings& settings)
        : camera_(settings.camera),
          axes_(detail::cameraAxes(camera_.forward, camera_.up, camera_.mirrored)),
          grid_(settings.grid),
          ambient_(settings.ambient),
          background_(settings.background),
          samples_(settings.samples),
          isTransparent_(settings.transparent) {
        check(settings);
        for (const LightSource& light : settings.lights) addLamp(light);
        if (settings.occlusionDistance > 0 && ambient_ != Colour{}) {
            lamps_.push_back({Lamp::Kind::ambient, true, {}, spreadOf(1), ambient_, settings.occlusionDistance});
            ambient_ = {};
        }
    }

    /// Draws the pixels of `image` that are in `rectangle`, on the calling thread, and writes nothing else.
    /// Returns how many rays that took.
    ///
    /// Any number of threads may draw disjoint rectangles at once, and no pixel depends on how the image was divided.
    /// Rectangles of 4,096 pixels or more, with sides that are multiples of 8, are fastest. Allocates up to 1.2 MB for
    /// the call. Throws std::invalid_argument if the image's size or pitch is impossible.
    template <Drawable Vol, VoxelAppearance<typename Vol::VoxelT> ToVoxel = OwnAppearance>
    // NOLINTNEXTLINE(modernize-use-nodiscard): the count is a by-product
    std::uint64_t render(const Vol& volume, const ImageView& image, const Box2i& rectangle,
                         ToVoxel toVoxel = {}) const {
        const detail::Frame prepared = frame(image);
        const Box2i area = intersection(rectangle, image.bounds());
        if (area.empty()) return 0;
        const Box2i blocks = detail::blocksOver(area, camera_.magnification);
        const Vec2i tileSize = detail::tileSizeFor(blocks);
        detail::TileSampler sampler(detail::casterOf(volume), toVoxel, tileSize);
        std::vector<detail::ShadeRoom> sums(detail::paddedCount(tileSize) / detail::widestLanes);

        detail::forEachRectangle(blocks, tileSize, [&](const Box2i& tile) {
            sampler.moveTo(prepared.lens, tile);
            sampler.look(prepared.lens, 0);
            sampler.writeHits(prepared, area);
            if (image.pixels == nullptr) return;
            for (int sample = 0; sample < samples_; ++sample) {
                if (sample > 0) sampler.look(prepared.lens, sample);
                sampler.shade(prepared, sample, sums.data());
            }
            sampler.writeMeans(prepared, area, sums.data(), samples_);
        });
        return sampler.raysCast();
    }

    /// The ray through the middle of a pixel of `image`, in cell space: traceCell finds what the pixel shows.
    [[nodiscard]] Ray3d pixelRay(const ImageView& image, const Vec2i& pixel) const noexcept {
        const detail::Lens lens = lensFor(image);
        return detail::fromAnchor(detail::rayThrough(lens, pixel / camera_.magnification, 0), lens.anchor);
    }

private:
    friend struct detail::RendererAccess;
    using Lamp = detail::Lamp;

    [[nodiscard]] detail::Frame frame(const ImageView& image) const {
        const bool isClear = isTransparent_ && image.format != PixelFormat::rgb;
        return {.image = detail::checkedImage(image),
                .lens = lensFor(image),
                .lamps = lamps_.data(),
                .lampCount = static_cast<int>(lamps_.size()),
                .samples = samples_,
                .ambient = ambient_,
                .background = isClear ? Colour{} : background_,
                .backgroundAlpha = isClear ? 0.0F : 1.0F,
                .cellSize = detail::sizes(grid_.cellSize()).as<float>()};
    }

    static void check(const RenderSettings& settings) {
        using detail::isAmount, detail::requireSetting;
        const Camera& camera = settings.camera;
        requireSetting(detail::isFinitePoint(camera.position), "voxwalk: a camera's position must be finite");
        if (camera.projection == Projection::perspective) {
            requireSetting(isAmount(camera.fieldOfView) && camera.fieldOfView > 0 && camera.fieldOfView < 180,
                           "voxwalk: a camera's field of view must be between 0 and 180 degrees");
        } else {
            requireSetting(isAmount(camera.height) && camera.height > 0,
                           "voxwalk: an orthographic camera's height must be positive and finite");
        }
        requireSetting(camera.magnification >= 1 && camera.magnification <= ImageView::sizeLimit,
                       "voxwalk: a camera's magnification must be from 1 to 2^20");
        requireSetting(settings.samples >= 1 && settings.samples <= RenderSettings::sampleLimit,
                       "voxwalk: the number of samples must be from 1 to 65536");
        requireSetting(isAmount(settings.ambient) && isAmount(settings.background),
                       "voxwalk: the ambient and background colours must be finite and not negative");
        requireSetting(!detail::isNan(settings.occlusionDistance) && settings.occlusionDistance >= 0,
                       "voxwalk: the occlusion distance must not be negative or NaN");
    }

    void addLamp(const LightSource& light) {
        using detail::isAmount, detail::requireSetting;
        const Colour colour = detail::times(light.colour, light.brightness);
        requireSetting(isAmount(colour) && isAmount(light.brightness) && isAmount(light.radius),
                       "voxwalk: a light's colour, brightness and radius must be finite and not negative");
        Lamp lamp{.hasSize = light.radius > 0,
                  .position = {},
                  .spread = spreadOf(light.radius),
                  .colour = colour,
                  .reach = detail::infinity<float>};
        if (light.kind == LightSource::Kind::point) {
            requireSetting(detail::isFinitePoint(light.position), "voxwalk: a point light's position must be finite");
            lamp.kind = Lamp::Kind::point;
            lamp.position = grid_.toCells(light.position);
            // Rounding lengthens each component of the direction by a factor of at most 1 + 2^-24. Stopping short by
            // that much keeps the ray out of a wall that the light lies on.
            lamp.reach = 1 - 0x1p-24F;
        } else {
            requireSetting(detail::isDirection(light.position),
                           "voxwalk: a directional light's direction must be finite and not zero");
            lamp.position = grid_.directionToCells(normalize(light.position));
        }
        if (colour != Colour{}) lamps_.push_back(lamp);
    }

    [[nodiscard]] Vec3f inCells(const Vec3d& direction) const noexcept {
        return grid_.directionToCells(direction).as<float>();
    }

    /// A length in the world, in cells on each axis.
    [[nodiscard]] Vec3f spreadOf(double length) const noexcept {
        return detail::sizes(grid_.directionToCells(Vec3d::all(length))).as<float>();
    }

    [[nodiscard]] detail::Lens lensFor(const ImageView& image) const noexcept {
        const bool isPerspective = camera_.projection == Projection::perspective;
        const double filmHeight = isPerspective ? 2 * detail::halfTangent(camera_.fieldOfView) : camera_.height;
        const double pixelSize = detail::over(filmHeight, detail::greater<double>(image.height, 1));
        const Ray3d centre = grid_.toCells(Ray3d{camera_.position, axes_.forward});
        const Vec3i anchor = detail::anchorNear(centre.origin);
        return {.anchor = anchor,
                .centre = {(centre.origin - anchor.as<double>()).as<float>(), centre.direction.as<float>()},
                .right = inCells(detail::times(axes_.right, pixelSize)),
                .down = inCells(detail::times(-axes_.up, pixelSize)),
                .middle = image.bounds().max.as<float>() / 2,
                .magnification = camera_.magnification,
                .hasPerspective = isPerspective};
    }

    Camera camera_;
    detail::CameraAxes axes_;
    Grid3d grid_;
    std::vector<Lamp> lamps_;
    Colour ambient_;
    Colour background_;
    int samples_;
    bool isTransparent_;
};

/// Draws all of `image` on the calling thread. Throws as Renderer does.
template <Drawable Vol, VoxelAppearance<typename Vol::VoxelT> ToVoxel = OwnAppearance>
void render(const Vol& volume, const RenderSettings& settings, const ImageView& image, ToVoxel toVoxel = {}) {
    Renderer(settings).render(volume, image, image.bounds(), toVoxel);
}

/// The same for a volume that lies at `transform`, whatever `settings.grid` says.
template <Volume Vol, Transform X, VoxelAppearance<VoxelOf<Vol>> ToVoxel = OwnAppearance>
void render(const Vol& volume, const X& transform, const RenderSettings& settings, const ImageView& image,
            ToVoxel toVoxel = {}) {
    render(volume, settingsFor(transform, settings), image, toVoxel);
}

}  // namespace voxwalk::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_BUILD {

struct RendererAccess {
    /// The frame points into `renderer`.
    static Frame frameOf(const Renderer& renderer, const ImageView& image) { return renderer.frame(image); }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
