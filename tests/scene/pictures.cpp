// Pictures of scenes and of placed volumes, against those of plain volumes.
#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <stop_token>
#include <vector>
#include <voxwalk/scene.hpp>

#include "render/picture.hpp"
#include "support/instruction_sets.hpp"

namespace {

vw::OctreeVolume<> table() {
    vw::OctreeVolume<> volume;
    volume.fillBox({{-12, -1, -12}, {12, 0, 12}}, {200, 200, 200});
    volume.fillBox({{-2, 0, -2}, {0, 5, 1}}, {200, 40, 40});
    volume.fillBox({{-2, 5, -2}, {5, 6, 3}}, {40, 40, 200});
    return volume;
}

/// The table as seen and lit from the same side, wherever it is put.
vw::RenderSettings settingsAround(const vw::Placement3f& placement) {
    const auto at = [&](const vw::Vec3f& point) { return vw::Vec3d(placement.toWorld(point)); };
    vw::RenderSettings settings;
    settings.camera = vw::Camera::lookAt(at({14, 17, 23}), at({}), at({0, 1, 0}) - at({}));
    settings.lights = {vw::LightSource::directional(at({-3, 7, 2}) - at({}))};
    return settings;
}

/// How many pixels differ by more than rounding. A few may, where a ray passes near an edge.
int differing(const Picture<>& a, const Picture<>& b, bool isMirrored = false) {
    int count = 0;
    for (int y = 0; y < a.height; ++y) {
        for (int x = 0; x < a.width; ++x)
            count += int{std::abs(a.at(x, y)[0] - b.at(isMirrored ? a.width - 1 - x : x, y)[0]) > 1};
    }
    return count;
}

}  // namespace

TEST_CASE("a volume looks the same wherever it is placed, and no face shadows itself") {
    const vw::OctreeVolume<> volume = table();
    const Picture<> plain = drawn(volume, settingsAround({}), 96, 64);
    for (const float mirror : {1.0F, -1.0F}) {
        const vw::Placement3f placement(vw::Rotation3f::about({1, 2, 3}, 1), {0.1F * mirror, 0.1F, 0.1F}, {30, -7, 11});
        const std::vector<vw::Object<>> objects{{volume.view(), placement}};
        Picture<> placed{96, 64};
        Picture<> inScene{96, 64};
        vw::render(volume, placement, settingsAround(placement), placed.view());
        vw::render(vw::Scene(objects), settingsAround(placement), inScene.view());
        CHECK(differing(plain, placed, mirror < 0) < 8);
        CHECK(differing(plain, inScene, mirror < 0) < 8);
    }

    const vw::Grid3f grid({5, 5, 5}, {0.25F, 0.25F, -0.25F});
    Picture<> onGrid{96, 64};
    vw::render(volume, grid, settingsAround({{}, grid.cellSize(), grid.origin()}), onGrid.view());
    CHECK(differing(plain, onGrid, true) < 8);
}

TEST_CASE("objects shade each other as one volume would, with the same bytes on every path") {
    vw::OctreeVolume<> whole = table();
    const vw::OctreeVolume<> floor = whole.extract({{-99, -99, -99}, {99, 0, 99}});
    const vw::OctreeVolume<> rest = whole.extract({{-99, 0, -99}, {99, 99, 99}});
    const std::vector<vw::Object<>> objects{{floor.view(), {}}, {rest.view(), {}}};
    const vw::Scene scene(objects);
    vw::RenderSettings settings = settingsAround({});
    Picture<> picture{48, 32};
    vw::render(scene, settings, picture.view());
    CHECK(picture == drawn(whole, settings, 48, 32));

    // Ambient light takes other samples on turned faces, so only its mean is the same.
    settings = {.camera = settings.camera, .ambient = {1, 1, 1}, .samples = 16, .occlusionDistance = 8};
    const auto meanOf = [](const Picture<>& some) {
        double sum = 0;
        for (const Rgba& pixel : some.pixels) sum += pixel[0];
        return sum / static_cast<double>(some.pixels.size());
    };
    vw::render(scene, settings, picture.view());
    CHECK(meanOf(picture) == doctest::Approx(meanOf(drawn(whole, settings, 48, 32))).epsilon(0.003));
    testing::onEveryInstructionSet([&] {
        Picture<> progressive{48, 32};
        vw::RayTracer(scene, settings, progressive.view()).run(std::stop_token());
        CHECK(progressive == picture);
    });
}
