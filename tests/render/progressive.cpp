// The RayTracer: passes, reports and stopping.
#include <doctest/doctest.h>

#include "scenes.hpp"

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

TEST_CASE("a RayTracer draws its volume as it was, though that is edited and destroyed") {
    vw::OctreeVolume<> volume = blocks();
    Picture<LinearRgba> picture{70, 37};
    vw::RayTracer tracer(volume, blockSettings(), picture.view());
    CHECK_FALSE(tracer.run(StopAfter{1}));
    volume.paintBox(vw::indexRange(), {1, 2, 3});
    CHECK_FALSE(tracer.run(StopAfter{1}));
    volume = {};
    CHECK(tracer.run(StopAfter{never}));
    CHECK(picture == drawn<LinearRgba>(blocks(), blockSettings(), 70, 37));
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
