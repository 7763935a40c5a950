// Light and shadow, against golden images, brute force and sums on paper.
#include <doctest/doctest.h>

#include "../../examples/render/built_in_scene.hpp"
#include "brute_force.hpp"
#include "golden.hpp"
#include "scenes.hpp"
#include "support/instruction_sets.hpp"

TEST_CASE("the built-in scene matches its golden images on every instruction set") {
    const example::Stage stage = example::builtInScene(16.0 / 9);
    vw::RenderSettings soft = stage.settings;
    soft.samples = 4;
    soft.camera.projection = vw::Projection::orthographic;
    soft.camera = soft.camera.framing(stage.subject, 16.0 / 9);

    testing::onEveryInstructionSet([&] {
        CAPTURE(static_cast<int>(vw::instructionSet()));
        checkAgainstGolden(drawn(stage.volume, withHardShadows(stage.settings), 256, 144), "sharp");
        checkAgainstGolden(drawn(stage.volume, soft, 128, 72), "soft");
    });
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

TEST_CASE("shadow rays start at hitPoint") {
    for (const int plane : {0, 1, -1, 2, -2, 3, 255, 256, -256, -257, (1 << 22) - 1, -(1 << 22)}) {
        for (const float within : {-0.5F, 0.0F, 0.3F, 1.0F, 1.5F}) {
            const auto along = static_cast<float>(plane) + within;
            const vw::Ray3f ray{{along, 7, along}, {0, -2, 0}};
            const vw::Hit<float, vw::Voxel> hit{{plane, -3, plane}, {0, plane % 2, 0}, 4.5F};
            const auto [x, y, z] = vw::detail::portable::surfacesOf(&ray, &hit, {}, {}).point;
            CHECK(vw::Vec3f{x, y, z} == vw::hitPoint(ray, hit));
        }
    }
}
