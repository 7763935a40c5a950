// Cameras, pixel formats and tiles: what may not change a picture.
#include <doctest/doctest.h>
#include <voxwalk/render/whole_pixel.hpp>

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <glm/gtc/type_ptr.hpp>

#include "scenes.hpp"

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
        const vw::detail::Frame frame = vw::detail::RendererAccess::frameOf(renderer, single.view());
        static_assert(std::is_trivially_copyable_v<vw::detail::Frame>);
        vw::detail::forEachPoint(frame.image.bounds(), [&](const vw::Vec2i& at) {
            vw::detail::renderPixel(volume.view(), frame, at.x, at.y, vw::OwnAppearance{});
            const auto picked = vw::traceCell(volume, renderer.pixelRay(frame.image, at));
            CHECK(picked.cell == whole.cells[whole.index(at.x, at.y)]);
        });
        CHECK(single == whole);

        Picture<> bytes{50, 37};
        vw::detail::forEachPoint(frame.image.bounds(), [&](const vw::Vec2i& at) {
            vw::detail::renderPixel(volume.view(), vw::detail::RendererAccess::frameOf(renderer, bytes.view()), at.x,
                                    at.y, vw::OwnAppearance{});
        });
        CHECK(bytes == drawn(volume, settings, 50, 37));
    });
}

TEST_CASE("a scene looks the same wherever it stands") {
    for (const bool isOrthographic : {false, true}) {
        vw::RenderSettings settings = blockSettings();
        if (isOrthographic) settings.camera = Camera::orthographic({9.3, 8.1, 13.7}, {0.2, 0.9, 0.1}, {0, 1, 0}, 12);
        const Picture<> atZero = drawn(blocks(), settings, 50, 37);
        for (const std::int32_t away : {5'000, 1 << 26, vw::indexLimit - 100}) {
            const vw::Vec3i offset{away, 77, -away};
            vw::OctreeVolume<> volume;
            volume.paste(blocks(), offset);
            vw::RenderSettings moved = settings;
            moved.camera.position += offset.as<double>();
            for (LightSource& light : moved.lights) {
                if (light.kind == LightSource::Kind::point) light.position += offset.as<double>();
            }
            const Picture<> picture = drawn(volume, moved, 50, 37);
            CHECK(picture.normals == atZero.normals);

            const vw::Renderer renderer(moved);
            Picture<> single{50, 37};
            const vw::detail::Frame frame = vw::detail::RendererAccess::frameOf(renderer, single.view());
            int mostDifference = 0;
            vw::detail::forEachPoint(frame.image.bounds(), [&](const vw::Vec2i& at) {
                vw::detail::renderPixel(volume.view(), frame, at.x, at.y, vw::OwnAppearance{});
                const auto picked = vw::traceCell(volume, renderer.pixelRay(frame.image, at));
                CHECK(atZero.cells[atZero.index(at.x, at.y)] == (picked ? picked.cell - offset : picked.cell));
                for (std::size_t c = 0; c < 4; ++c)
                    mostDifference =
                        std::max(mostDifference, std::abs(picture.at(at.x, at.y)[c] - atZero.at(at.x, at.y)[c]));
            });
            CHECK(mostDifference <= 1);
            CHECK(single == picture);
        }
    }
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
        const vw::detail::Frame frame = vw::detail::RendererAccess::frameOf(renderer, single.view());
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
        const vw::Ray3d ray = renderer.pixelRay({.width = 200, .height = 100}, {30, 10});
        const vw::Vec3d point = ray.origin + ray.direction * 7;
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
