// A user's first program, which every route of docs/install.md must build: a volume, a ray and a picture.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <voxwalk/voxwalk.hpp>

namespace vw = voxwalk;

int main() {  // NOLINT(bugprone-exception-escape): an exception is a failure
    vw::OctreeVolume<> volume;
    volume.fillBox({{-2, -2, -2}, {2, 2, 2}}, {255, 0, 0});

    const auto hit = vw::traceCell(volume, vw::Ray3f{{0.5f, 0.5f, 10}, {0, 0, -1}});
    const bool hitsTheCube = hit.cell == vw::Vec3i{0, 0, 1} && hit.t == 8;

    constexpr int edge = 16;
    std::array<std::array<unsigned char, 3>, edge * edge> pixels{};
    vw::RenderSettings settings;
    settings.camera = vw::Camera::lookAt({0, 0, 20}, {0, 0, 0}, {0, 1, 0});
    vw::render(volume, settings, {pixels.data(), edge, edge, vw::PixelFormat::rgb});
    const auto middle = pixels[edge * edge / 2 + edge / 2];
    const bool showsTheCube = middle[0] > 0 && middle[1] == 0 && pixels[0] != middle;

    std::printf("The ray hits the cube: %d. The picture shows it: %d.\n", int{hitsTheCube}, int{showsTheCube});
    return hitsTheCube && showsTheCube ? EXIT_SUCCESS : EXIT_FAILURE;
}
