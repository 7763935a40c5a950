#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstring>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <limits>
#include <random>
#include <thread>

#include "../../examples/render/built_in_scene.hpp"
#include "brute_force.hpp"
#include "golden.hpp"
#include "picture.hpp"

namespace {

using vw::Camera;
using vw::LightSource;

constexpr vw::Voxel white{255, 255, 255};
constexpr Rgba black{0, 0, 0, 255};

/// A floor with seeded blocks above it, some of which glow.
vw::OctreeVolume<> blocks() {
    vw::OctreeVolume<> volume;
    volume.fillBox({{-6, -1, -6}, {6, 0, 6}}, {200, 190, 170});
    std::mt19937 random(7);
    const auto below = [&](unsigned limit) { return static_cast<std::uint8_t>(random() % limit); };
    for (int i = 0; i < 50; ++i) {
        const vw::Vec3i cell{below(10) - 5, below(5), below(10) - 5};
        volume.putCell(cell, {below(256), below(256), below(256), i % 5 == 0 ? below(256) : std::uint8_t{0}});
    }
    return volume;
}

vw::RenderSettings blockSettings() {
    return {.camera = Camera::lookAt({9.3, 8.1, 13.7}, {0.2, 0.9, 0.1}),
            .lights = {LightSource::directional({-0.53, 1, 0.31}, {1, 0.9F, 0.8F}, 0.7F, 0.1F),
                       LightSource::point({2.3, 6.4, 3.1}, {0.2F, 0.4F, 1}, 20, 0.5F),
                       LightSource::point({-6.7, 1.3, 5.9}, {1, 0.2F, 0.1F}, 15)},
            .ambient = {0.05F, 0.06F, 0.07F},
            .background = {0.1F, 0.2F, 0.3F},
            .occlusionDistance = 6};
}

/// `settings` with nothing that is sampled at random.
vw::RenderSettings withHardShadows(vw::RenderSettings settings) {
    for (LightSource& light : settings.lights) light.radius = 0;
    settings.occlusionDistance = 0;
    return settings;
}

/// Calls `check` with blockSettings in each mode that takes a path of its own.
template <class Check>
void forEachMode(Check check) {
    for (int mode = 0; mode < 8; ++mode) {
        CAPTURE(mode);
        vw::RenderSettings settings = blockSettings();
        settings.samples = (mode & 1) != 0 ? 3 : 1;
        settings.camera.magnification = (mode & 2) != 0 ? 3 : 1;
        settings.transparent = (mode & 4) != 0;
        check(settings);
    }
}

vw::OctreeVolume<> whiteFloor() {
    vw::OctreeVolume<> volume;
    volume.fillBox({{-4096, -4096, -4096}, {4096, 0, 4096}}, white);
    return volume;
}

bool isAll(const Picture<>& picture, const Rgba& colour) {
    return std::ranges::count(picture.pixels, colour) == std::ssize(picture.pixels);
}

/// Asks for a stop once it has been consulted so many times.
struct StopAfter {
    mutable std::atomic<int> looks;
    bool stop_requested() const { return looks-- <= 0; }  // NOLINT(readability-identifier-naming)
};

constexpr int never = std::numeric_limits<int>::max();

}  // namespace

TEST_CASE("the built-in scene matches its golden images on every instruction set") {
    const example::Stage stage = example::builtInScene(16.0 / 9);
    vw::RenderSettings soft = stage.settings;
    soft.samples = 4;
    soft.camera.projection = vw::Projection::orthographic;
    soft.camera = soft.camera.framing(stage.subject, 16.0 / 9);

    const vw::InstructionSet usual = vw::instructionSet();
    using enum vw::InstructionSet;
    for (const vw::InstructionSet set : {portable, neon, avx2, avx512}) {
        if (!vw::useInstructionSet(set)) continue;
        CAPTURE(static_cast<int>(set));
        checkAgainstGolden(drawn(stage.volume, withHardShadows(stage.settings), 256, 144), "sharp");
        checkAgainstGolden(drawn(stage.volume, soft, 128, 72), "soft");
    }
    vw::useInstructionSet(usual);
}

TEST_CASE("a small scene equals a brute-force renderer") {
    const vw::OctreeVolume<> volume = blocks();
    vw::RenderSettings settings = withHardShadows(blockSettings());
    SUBCASE("in perspective") {}
    SUBCASE("orthographic") {
        settings.camera = Camera::orthographic({9.3, 8.1, 13.7}, {0.2, 0.9, 0.1}, {0, 1, 0}, 13);
    }
    SUBCASE("with z up") { settings.camera.up = {0, 0, 1}; }
    SUBCASE("in world units") { settings.grid = {{0.4, -0.3, 0.7}, vw::Vec3d{0.7, 1.1, 0.9}}; }

    const auto linear = drawn<LinearRgba>(volume, settings, 45, 37);
    const auto bytes = drawn(volume, settings, 45, 37);
    const BruteForce reference(volume, settings);
    int hits = 0;
    vw::detail::forEachPoint({{0, 0}, {45, 37}}, [&](const vw::Vec2i& at) {
        const std::size_t i = linear.index(at.x, at.y);
        CAPTURE(i);
        const BruteForce::Pixel expected = reference.pixel(at.x, at.y, 45, 37);
        for (int channel = 0; channel < 3; ++channel) {
            const auto c = static_cast<std::size_t>(channel);
            CHECK(linear.pixels[i][c] == doctest::Approx(expected.light[channel]).epsilon(1e-4));
            CHECK(std::abs(bytes.pixels[i][c] - BruteForce::encode(expected.light[channel])) < 0.92);
        }
        CHECK(linear.normals[i] == expected.normal);
        if (std::isinf(expected.depth)) {
            CHECK(std::isinf(linear.depths[i]));
            CHECK(linear.cells[i].x == vw::Hit<float, vw::Voxel>::missed);
        } else {
            CHECK(linear.depths[i] == doctest::Approx(expected.depth).epsilon(1e-5));
            CHECK(linear.cells[i] == expected.cell);
            ++hits;
        }
    });
    CHECK(hits > 400);
}

TEST_CASE("a floor under a low light is lit in every pixel") {
    for (const double away : {0.0, 3000.3}) {
        const vw::RenderSettings settings{.camera = Camera::lookAt({away, 30, 40}, {away + 3, 0, 0}),
                                          .lights = {LightSource::directional({8, 1, 0})},
                                          .ambient = {}};
        // 1 / sqrt(65) of white is 99 in sRGB.
        CHECK(isAll(drawn(whiteFloor(), settings, 96, 64), {99, 99, 99, 255}));
    }
}

TEST_CASE("a light that lies on the ceiling lights all of the floor") {
    vw::OctreeVolume<> volume = whiteFloor();
    volume.eraseBox({{-64, -7, -64}, {64, -1, 64}});
    const auto picture = drawn(volume,
                               {.camera = Camera::lookAt({0.3, -2, 5}, {0, -7, 0}),
                                .lights = {LightSource::point({0.1, -1, 0.2}, {1, 1, 1}, 30)},
                                .ambient = {}},
                               64, 64);
    CHECK(std::ranges::count(picture.pixels, black) == 0);
}

TEST_CASE("a sealed room whose walls meet only along edges is black with the light outside") {
    vw::OctreeVolume<> room;
    room.fillBox({{-1, 0, 0}, {9, 8, 8}}, white);
    room.fillBox({{0, -1, 0}, {8, 9, 8}}, white);
    room.fillBox({{0, 0, -1}, {8, 8, 9}}, white);
    room.eraseBox({{0, 0, 0}, {8, 8, 8}});
    // The middle pixel looks exactly into a corner, and the lights lie exactly beyond edges and corners.
    vw::RenderSettings settings{.lights = {LightSource::directional({1, 1, 1}), LightSource::directional({-1, 1, 0}),
                                           LightSource::point({12, 12, 12}, {1, 1, 1}, 1e6, 1),
                                           LightSource::point({-4, 4, -4}, {1, 1, 1}, 1e6)},
                                .ambient = {},
                                .background = {1, 1, 1}};
    for (const vw::Vec3d& target : {vw::Vec3d{0, 0, 0}, {8, 8, 8}, {8, 0, 4}, {4, 0, 4}}) {
        settings.camera = Camera::lookAt({4, 4, 4}, target, {0, 1, 0}, 90);
        CHECK(isAll(drawn(room, settings, 65, 65), black));
    }
    settings.samples = 4;
    settings.ambient = {1, 1, 1};
    settings.occlusionDistance = 99;
    CHECK(isAll(drawn(room, settings, 33, 33), black));
    room.eraseCell({4, 8, 4});
    CHECK_FALSE(isAll(drawn(room, settings, 33, 33), black));
}

TEST_CASE("the inside of a closed room is as bright at any number of samples") {
    vw::OctreeVolume<> room;
    room.fillBox({{-1, -1, -1}, {9, 9, 9}}, white);
    room.eraseBox({{0, 0, 0}, {8, 8, 8}});
    vw::RenderSettings settings{.camera = Camera::lookAt({4, 4, 7}, {1, 1, 0})};
    const auto brightness = [&](int samples) {
        settings.samples = samples;
        double sum = 0;
        for (const LinearRgba& pixel : drawn<LinearRgba>(room, settings, 64, 64).pixels) sum += pixel[0];
        return sum / (64 * 64);
    };

    SUBCASE("by default it has all of the ambient light") { CHECK(brightness(1) == doctest::Approx(0.1)); }
    SUBCASE("with ambient occlusion") { settings.occlusionDistance = 4; }
    SUBCASE("with a light that is partly in the ceiling") {
        settings.lights = {LightSource::point({4, 7.9, 4}, {1, 1, 1}, 40, 1)};
    }
    for (const int samples : {1, 2}) CHECK(std::abs(brightness(samples) / brightness(16) - 1) < 0.05);
}

TEST_CASE("odd scenes have defined pictures") {
    vw::OctreeVolume<> volume = whiteFloor();
    vw::RenderSettings settings{.camera = Camera::lookAt({0, 9, 0}, {0, 0, 0}), .ambient = vw::fromSrgb(10, 20, 30)};
    SUBCASE("with no lights there is ambient light") { CHECK(isAll(drawn(volume, settings, 9, 9), {10, 20, 30, 255})); }
    SUBCASE("a light inside a solid lights nothing") {
        settings.lights = {LightSource::point({0.5, -0.5, 0.5}, {1, 1, 1}, 1000)};
        CHECK(isAll(drawn(volume, settings, 9, 9), {10, 20, 30, 255}));
    }
    SUBCASE("a camera inside a solid sees only its glow") {
        settings.camera.position = {0.5, -0.5, 0.5};
        settings.lights = {LightSource::directional({0, 1, 0})};
        for (const int samples : {1, 2}) {
            settings.samples = samples;
            CHECK(isAll(drawn(volume, settings, 9, 9), black));
        }
        volume.putCell({0, -1, 0}, {1, 2, 3, 255});
        CHECK(isAll(drawn(volume, settings, 9, 9), {1, 2, 3, 255}));
    }
    SUBCASE("an empty volume is the background") {
        settings.background = vw::fromSrgb(40, 50, 60);
        CHECK(isAll(drawn({}, settings, 9, 9), {40, 50, 60, 255}));
        settings.transparent = true;
        CHECK(isAll(drawn({}, settings, 9, 9), {0, 0, 0, 0}));
    }
    SUBCASE("an image may have one pixel, or none") {
        CHECK(drawn(volume, settings, 1, 1).at(0, 0) == Rgba{10, 20, 30, 255});
        CHECK(vw::Renderer(settings).render(volume, {}, {{0, 0}, {9, 9}}) == 0);
        CHECK(vw::RayTracer(volume, settings, {.width = 5}).run(StopAfter{0}));
    }
}

TEST_CASE("a voxel in full light shows its own colour, through any appearance") {
    vw::OctreeVolume<int> greys;
    for (int code = 0; code < 256; ++code) greys.putCell({code, 0, 0}, code);
    const auto appearance = [](int code) { return vw::Voxel{static_cast<std::uint8_t>(code), 0, 255}; };
    Picture<> picture{256, 1};
    vw::render(greys,
               {.camera = Camera::orthographic({128, 0.5, 9}, {128, 0.5, 0}, {0, 1, 0}, 1),
                .lights = {LightSource::directional({0, 0, 1})},
                .ambient = {}},
               picture.view(), appearance);
    for (int x = 0; x < 256; ++x) CHECK(picture.at(x, 0) == Rgba{static_cast<std::uint8_t>(x), 0, 255, 255});
}

TEST_CASE("more samples converge on the exact coverage and light") {
    // One narrow pixel looks down at the floor, beside a wall that is as good as infinite.
    vw::OctreeVolume<> volume = whiteFloor();
    volume.fillBox({{-4096, 0, -4096}, {0, 4096, 4096}}, white);
    vw::RenderSettings settings{
        .camera = Camera::orthographic({1, 5, 0.5}, {1, 0, 0.5}, {0, 0, -1}, 0.001), .ambient = {}, .samples = 512};
    const auto red = [&] { return drawn<LinearRgba>(volume, settings, 1, 1).at(0, 0)[0]; };

    SUBCASE("the wall blocks half of the ambient light, unless it is beyond the occlusion distance") {
        settings.ambient = {1, 1, 1};
        settings.occlusionDistance = std::numeric_limits<float>::infinity();
        CHECK(std::abs(red() - 0.5) < 0.02);
        settings.occlusionDistance = 2;  // it then hides the part of the unit disc beyond x = 1/2
        CHECK(std::abs(red() - 0.8045) < 0.02);
        settings.occlusionDistance = 0.9F;
        CHECK(red() == 1);
    }
    SUBCASE("the wall hides half of a light whose centre is in its plane") {
        settings.lights = {LightSource::point({0, 100, 0.5}, {1, 1, 1}, 10000, 2)};
        CHECK(std::abs(red() - 0.5) < 0.02);
    }
    SUBCASE("an edge that covers a quarter of a pixel makes it a quarter opaque, in its own colour") {
        settings.camera = Camera::orthographic({4096.25, 5, 0}, {4096.25, 0, 0}, {0, 0, -1}, 1);
        settings.lights = {LightSource::directional({0, 1, 0})};
        settings.transparent = true;
        CHECK(red() == doctest::Approx(1));
        CHECK(std::abs(drawn(volume, settings, 1, 1).at(0, 0)[3] - 64) <= 2);
    }
}

TEST_CASE("pixels depend on neither tiles, threads nor batches") {
    const vw::OctreeVolume<> volume = blocks();
    forEachMode([&](const vw::RenderSettings& settings) {
        const auto whole = drawn<LinearRgba>(volume, settings, 50, 37);
        const vw::Renderer renderer(settings);

        Picture<LinearRgba> tiled{50, 37};
        std::vector<std::thread> threads;
        vw::detail::forEachRectangle({{-6, -3}, {60, 50}}, {23, 20}, [&](const vw::Box2i& tile) {
            threads.emplace_back([&, tile] { renderer.render(volume, tiled.view(), tile); });
        });
        for (std::thread& thread : threads) thread.join();
        CHECK(tiled == whole);

        Picture<LinearRgba> single{50, 37};
        const vw::detail::Frame frame = renderer.frame(single.view());
        static_assert(std::is_trivially_copyable_v<vw::detail::Frame>);
        vw::detail::forEachPoint(frame.image.bounds(), [&](const vw::Vec2i& at) {
            vw::detail::renderPixel(volume.view(), frame, at.x, at.y, vw::OwnAppearance{});
            const auto picked = vw::traceCell(volume, renderer.pixelRay(frame.image, at));
            CHECK(picked.cell == whole.cells[whole.index(at.x, at.y)]);
        });
        CHECK(single == whole);

        Picture<> bytes{50, 37};
        vw::detail::forEachPoint(frame.image.bounds(), [&](const vw::Vec2i& at) {
            vw::detail::renderPixel(volume.view(), renderer.frame(bytes.view()), at.x, at.y, vw::OwnAppearance{});
        });
        CHECK(bytes == drawn(volume, settings, 50, 37));
    });
}

TEST_CASE("tiles that are skipped as empty hide nothing") {
    std::mt19937 random(11);
    const auto within = [&](double reach) {
        return vw::Vec3d::from([&](int) { return reach * (static_cast<double>(random() % 2001) / 1000 - 1); });
    };
    std::uint64_t rays = 0;
    constexpr int trials = 200;
    for (int trial = 0; trial < trials; ++trial) {
        CAPTURE(trial);
        const vw::Vec3d middle = within(trial % 5 == 0 ? 4e6 : 100);
        vw::OctreeVolume<> volume;
        for (int i = 0; i < 3; ++i) volume.putCell((middle + within(20)).as<int>(), white);
        vw::RenderSettings settings{.camera = Camera::lookAt(middle + within(40), middle + within(9), within(1), 70),
                                    .samples = 2};
        settings.camera.projection = trial % 2 == 0 ? vw::Projection::perspective : vw::Projection::orthographic;
        settings.camera.height = 40;
        settings.camera.mirrored = trial % 3 == 0;
        settings.camera.magnification = trial % 7 == 0 ? 2 : 1;
        const vw::Renderer renderer(settings);

        Picture<> tiled{42, 30};
        Picture<> single{42, 30};
        const vw::detail::Frame frame = renderer.frame(single.view());
        vw::detail::forEachRectangle(frame.image.bounds(), {2, 2}, [&](const vw::Box2i& tile) {
            rays += renderer.render(volume, tiled.view(), tile);
        });
        vw::detail::forEachPoint(frame.image.bounds(), [&](const vw::Vec2i& at) {
            vw::detail::renderPixel(volume.view(), frame, at.x, at.y, vw::OwnAppearance{});
        });
        CHECK(tiled == single);
    }
    CHECK(rays < trials * 42 * 30);  // under half of the camera rays
}

TEST_CASE("shadow rays start at hitPoint") {
    for (const int plane : {0, 1, -1, 2, -2, 3, 255, 256, -256, -257, (1 << 22) - 1, -(1 << 22)}) {
        for (const float within : {-0.5F, 0.0F, 0.3F, 1.0F, 1.5F}) {
            const auto along = static_cast<float>(plane) + within;
            const vw::Ray3f ray{{along, 7, along}, {0, -2, 0}};
            const vw::Hit<float, vw::Voxel> hit{{plane, -3, plane}, {0, plane % 2, 0}, 4.5F};
            const auto [x, y, z] = vw::detail::portable::surfacesOf(&ray, &hit, {}).point;
            CHECK(vw::Vec3f{x, y, z} == vw::hitPoint(ray, hit));
        }
    }
}

TEST_CASE("a magnified picture is a smaller one of the same view, enlarged") {
    vw::RenderSettings settings = blockSettings();
    const auto little = drawn(blocks(), settings, 20, 12);
    settings.camera.magnification = 4;
    const auto large = drawn(blocks(), settings, 80, 48);
    for (int i = 0; i < 80 * 48; ++i) CHECK(large.at(i % 80, i / 80) == little.at(i % 80 / 4, i / 80 / 4));
}

TEST_CASE("every format and pitch gets the same picture, and nothing outside the rectangle is written") {
    const vw::OctreeVolume<> volume = blocks();
    const vw::Renderer renderer(blockSettings());
    const auto usual = drawn(volume, blockSettings(), 21, 10);
    const auto linear = drawn<LinearRgba>(volume, blockSettings(), 21, 10);
    const vw::Box2i rectangle{{3, 2}, {18, 9}};
    using enum vw::PixelFormat;
    for (const vw::PixelFormat format : {rgba, bgra, rgb, rgbaFloat}) {
        for (const std::ptrdiff_t pitch : {341, -341}) {
            std::vector<std::uint8_t> actual(3410, 0xab);
            std::vector<std::uint8_t> expected = actual;
            const std::ptrdiff_t top = pitch < 0 ? -9 * pitch : 0;
            const vw::ImageView image{actual.data() + top, 21, 10, format, pitch};
            renderer.render(volume, image, rectangle);
            vw::detail::forEachPoint(rectangle, [&](const vw::Vec2i& at) {
                Rgba bytes = usual.at(at.x, at.y);
                if (format == bgra) std::swap(bytes[0], bytes[2]);
                std::memcpy(expected.data() + top + at.y * pitch + at.x * image.bytesPerPixel(),
                            format == rgbaFloat ? static_cast<const void*>(&linear.at(at.x, at.y)) : &bytes,
                            static_cast<std::size_t>(image.bytesPerPixel()));
            });
            CHECK(actual == expected);
        }
    }
    std::vector<float> depths(usual.depths.size());
    CHECK(renderer.render(volume, {.width = 21, .height = 10, .depths = depths.data()}, {{0, 0}, {21, 10}}) == 210);
    CHECK(depths == usual.depths);
}

TEST_CASE("a camera made from a view matrix agrees with the engine's projection, in either handedness") {
    const glm::vec3 eye(3, 4, 5);
    const glm::vec3 target(-1, 0, 2);
    const glm::vec3 up(0, 0, 1);
    const auto check = [](const glm::mat4& view, const glm::mat4& projection, vw::ViewDirection looksAlong) {
        const vw::Renderer renderer({.camera = Camera::fromViewMatrix(glm::value_ptr(view), 50, looksAlong)});
        const vw::Ray3f ray = renderer.pixelRay({.width = 200, .height = 100}, {30, 10});
        const vw::Vec3f point = ray.origin + ray.direction * 7;
        const glm::vec4 clip = projection * view * glm::vec4(point.x, point.y, point.z, 1);
        CHECK(clip.w == doctest::Approx(7));
        CHECK((1 + clip.x / clip.w) * 100 == doctest::Approx(30.5));
        CHECK((1 - clip.y / clip.w) * 50 == doctest::Approx(10.5));
    };
    const float angle = glm::radians(50.0F);
    check(glm::lookAtRH(eye, target, up), glm::perspectiveRH(angle, 2.0F, 1.0F, 9.0F), vw::ViewDirection::negativeZ);
    check(glm::lookAtLH(eye, target, up), glm::perspectiveLH(angle, 2.0F, 1.0F, 9.0F), vw::ViewDirection::positiveZ);

    const glm::mat4 view = glm::lookAt(eye, target, up);
    for (const glm::mat4& wrong : {glm::transpose(view), glm::perspective(angle, 2.0F, 1.0F, 9.0F) * view}) {
        CHECK_THROWS_WITH((void)Camera::fromViewMatrix(glm::value_ptr(wrong), 50), doctest::Contains("view matrix"));
    }
}

TEST_CASE("a framed box is whole, and nearly fills the image one way") {
    for (const vw::Vec3i& size : {vw::Vec3i{8, 8, 8}, {60, 4, 8}, {4, 40, 4}, {4, 4, 50}}) {
        for (const auto projection : {vw::Projection::perspective, vw::Projection::orthographic}) {
            vw::OctreeVolume<> volume;
            volume.fillBox({{}, size}, white);
            const Camera camera{.forward = {-1, -0.7, -2}, .projection = projection};
            const auto picture = drawn(volume, {.camera = camera.framing({{}, size.as<double>()}, 1.5)}, 90, 60);
            vw::Box2i covered;
            vw::detail::forEachPoint({{0, 0}, {90, 60}}, [&](const vw::Vec2i& at) {
                if (picture.at(at.x, at.y) != black) covered = enclosing(covered, {at, at + vw::Vec2i{1, 1}});
            });
            CHECK(vw::Box2i{{1, 1}, {89, 59}}.encloses(covered));
            CHECK((covered.extent().x >= 78 || covered.extent().y >= 52));
        }
    }
}

TEST_CASE("settings that make no picture are refused by name") {
    const auto refuses = [](const vw::RenderSettings& settings, const char* word, const vw::ImageView& image = {}) {
        CHECK_THROWS_WITH_AS(vw::render(vw::OctreeVolume<>(), settings, image), doctest::Contains(word),
                             std::invalid_argument);
    };
    const float nan = std::nanf("");
    refuses({.camera = Camera::lookAt({1, 2, 3}, {1, 2, 3})}, "forward");
    refuses({.camera = {.position = {nan, 0, 0}}}, "position");
    refuses({.camera = {.fieldOfView = 180}}, "field of view");
    refuses({.camera = {.projection = vw::Projection::orthographic, .height = 0}}, "height");
    refuses({.camera = {.magnification = 0}}, "magnification");
    refuses({.lights = {LightSource::directional({0, 0, 0})}}, "direction");
    refuses({.lights = {LightSource::point({0, nan, 0}, {1, 1, 1}, 1)}}, "position");
    refuses({.lights = {LightSource::point({0, 0, 0}, {1, 1, 1}, -1)}}, "brightness");
    refuses({.ambient = {0, -1, 0}}, "ambient");
    refuses({.samples = 0}, "samples");
    refuses({.occlusionDistance = nan}, "occlusion");
    refuses({}, "width", {.width = -1});
    refuses({}, "pitch", {.width = 8, .height = 8, .pitch = 8});
}

TEST_CASE("a RayTracer that is stopped after every tile goes from coarse to the direct render") {
    const vw::OctreeVolume<> volume = blocks();
    forEachMode([&](const vw::RenderSettings& settings) {
        Picture<LinearRgba> picture{70, 37};
        vw::RayTracer tracer(volume, settings, picture.view());
        CHECK_FALSE(tracer.run(StopAfter{0}));
        CHECK(tracer.progress().magnification == 0);

        CHECK_FALSE(tracer.run(StopAfter{1}));
        CHECK(tracer.progress().magnification == 16);
        vw::RenderSettings coarse = settings;
        coarse.camera.magnification = 16;
        CHECK(picture.cells == drawn(volume, coarse, 70, 37).cells);

        for (double before = tracer.progress().fraction; !tracer.run(StopAfter{1});) {
            CHECK(tracer.progress().fraction > before);
            before = tracer.progress().fraction;
        }
        CHECK(tracer.progress().samples == settings.samples);
        CHECK(picture == drawn<LinearRgba>(volume, settings, 70, 37));
    });
}

TEST_CASE("a RayTracer reports at the caller's interval, and once at the end") {
    const vw::OctreeVolume<> volume = blocks();
    const auto reportsAt = [&](std::chrono::hours interval) {
        Picture<> picture{128, 128};
        std::vector<double> fractions;
        const auto report = [&](const vw::RenderProgress& progress) { fractions.push_back(progress.fraction); };
        CHECK(vw::RayTracer(volume, blockSettings(), picture.view()).run(StopAfter{never}, report, interval));
        return fractions;
    };
    CHECK(reportsAt(std::chrono::hours(24)) == std::vector{1.0});
    CHECK(reportsAt(std::chrono::hours(0)).size() == 6);  // a tile for each coarse pass, and four for the last
}

TEST_CASE("another thread may show a RayTracer's picture and stop it") {
    const vw::OctreeVolume<> volume = blocks();
    vw::RenderSettings settings = blockSettings();
    settings.samples = vw::RenderSettings::sampleLimit;
    Picture<> picture{64, 48};
    vw::RayTracer tracer(volume, settings, picture.view());
    const StopAfter stop{never};
    std::thread drawing([&] { tracer.run(stop); });

    for (int samples = 0; samples < 3; std::this_thread::yield()) {
        tracer.show([&](const vw::RenderProgress& progress) {
            const bool isWhole = std::ranges::count(picture.pixels, Rgba{}) == 0;
            CHECK(isWhole == (progress.magnification != 0));
            samples = progress.samples;
        });
    }
    stop.looks = 0;
    drawing.join();
    CHECK_FALSE(tracer.progress().finished);
}
