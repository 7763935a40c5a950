// A CT scan of a phantom with fans of X-rays, and its reconstruction by SIRT. It writes ct.png.
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <exception>
#include <mdspan>
#include <numbers>
#include <print>
#include <vector>
#include <voxwalk/integrate.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

constexpr int size = 128;
constexpr float water = 0.02F;  // attenuation per millimetre
using Values = std::vector<float>;

auto asImage(Values& values) {
    return std::mdspan<float, std::extents<int, size, size>, std::layout_left>(values.data());
}

/// A head: a skull of bone around water, with a dense and a light spot in it.
Values makePhantom(const vw::Grid2f& grid) {
    Values phantom(std::size_t{size} * size);
    for (int k = 0; float& value : phantom) {
        const vw::Vec2f point = grid.centreOf({k % size, k / size});
        const auto inside = [&](vw::Vec2f centre, vw::Vec2f radii) {
            return vw::length((point - centre) / radii) < 1 ? water : 0.0F;
        };
        value = 2 * inside({}, {90, 115}) - inside({}, {82, 107}) + inside({30, 30}, {15, 15}) / 2 -
                inside({-25, -20}, {14, 40}) / 2;
        ++k;
    }
    return phantom;
}

/// From a source that circles the head, to each pixel of the detector opposite.
std::vector<vw::Segment2f> makeBeams() {
    constexpr int views = 180;
    std::vector<vw::Segment2f> beams;
    for (int view = 0; view < views; ++view) {
        const float angle = 2 * std::numbers::pi_v<float> * float(view) / views;
        const vw::Vec2f along{std::cos(angle), std::sin(angle)};
        for (int pixel = -96; pixel < 96; ++pixel)
            beams.push_back({along * 500, along * -500 + vw::Vec2f{-along.y, along.x} * (4 * float(pixel) + 1)});
    }
    return beams;
}

float errorOf(const Values& image, const Values& phantom) {
    float sum = 0;
    for (std::size_t i = 0; i < image.size(); ++i) sum += (image[i] - phantom[i]) * (image[i] - phantom[i]);
    return std::sqrt(sum / float(image.size())) / water;
}

/// The images side by side.
bool writePicture(const char* path, const std::vector<Values>& images) {
    std::vector<std::uint8_t> pixels;
    for (std::size_t row = 0; row < size; ++row) {
        for (const Values& image : images) {
            for (const float value : std::span(image).subspan(row * size, size))
                pixels.push_back(static_cast<std::uint8_t>(std::clamp(value / water * 120, 0.0F, 255.0F)));
        }
    }
    return stbi_write_png(path, size * int(images.size()), size, 1, pixels.data(), 0) != 0;
}

}  // namespace

int main() try {
    const vw::Grid2f grid({-128, -128}, 2);  // in millimetres
    const std::vector<vw::Segment2f> beams = makeBeams();
    Values phantom = makePhantom(grid);
    Values measured(beams.size());
    vw::integrate(asImage(phantom), grid, beams, measured);

    // SIRT weighs each beam by its length in the image, and each cell by the length of all the beams in it.
    Values ones(phantom.size(), 1);
    Values beamLengths(beams.size());
    Values cellLengths(phantom.size());
    vw::integrate(asImage(ones), grid, beams, beamLengths);
    vw::backProject(asImage(cellLengths), grid, beams, Values(beams.size(), 1));

    Values image(phantom.size());
    Values residuals(beams.size());
    std::vector<Values> pictures{phantom};
    bool errorFalls = true;
    for (int round = 1; round <= 100; ++round) {
        const float errorBefore = errorOf(image, phantom);
        vw::integrate(asImage(image), grid, beams, residuals);
        for (std::size_t i = 0; i < beams.size(); ++i)
            residuals[i] = beamLengths[i] > 0 ? (measured[i] - residuals[i]) / beamLengths[i] : 0;
        Values change(image.size());
        vw::backProject(asImage(change), grid, beams, residuals);
        for (std::size_t i = 0; i < image.size(); ++i) image[i] = std::max(image[i] + change[i] / cellLengths[i], 0.0F);
        errorFalls &= errorOf(image, phantom) < errorBefore;
        if (round == 1 || round == 10 || round == 100) pictures.push_back(image);
    }

    std::println("The error is {:.1f}% of water's attenuation", 100 * errorOf(image, phantom));
    expect(errorFalls && errorOf(image, phantom) < 0.1F, "the error falls in every round, to under a tenth of that");
    expect(writePicture("ct.png", pictures), "ct.png shows the phantom, and the image after 1, 10 and 100 rounds");
} catch (const std::exception& error) {
    expect(false, error.what());
}
