// Line integrals through a CT image: the forward projection of an X-ray beam.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>
#include <voxwalk/walk.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

struct Image {
    vw::Grid3d grid;  // in millimetres
    vw::Vec3i size;
    std::vector<double> attenuation;  // per millimetre, with x fastest

    [[nodiscard]] std::size_t indexOf(const vw::Vec3i& cell) const {
        const int index = cell.x + size.x * (cell.y + size.y * cell.z);
        return static_cast<std::size_t>(index);
    }
};

/// The integral of the attenuation from the source to a detector pixel.
double lineIntegral(const Image& image, const vw::Segment3d& beam) {
    // Times are fractions of the beam in any units. Ties::diagonal leaves out the cells that have no length.
    double sum = 0;
    for (const auto& visit : vw::walk(image.grid.toCells(beam), {{}, image.size}, {.ties = vw::Ties::diagonal})) {
        sum += image.attenuation[image.indexOf(visit.cell)] * (visit.tExit - visit.tEnter);
    }
    return sum * std::sqrt(dot(beam.to - beam.from, beam.to - beam.from));
}

constexpr double water = 0.019;
constexpr double bone = 0.048;

/// A block of water 128 x 128 x 80 mm, with a plate of bone from y = 0 to y = 10 mm.
Image makePhantom() {
    Image image{{{-64, -64, -40}, {2, 2, 2.5}}, {64, 64, 32}, std::vector<double>(64 * 64 * 32)};
    for (vw::Vec3i cell; cell.z < image.size.z; ++cell.z) {
        for (cell.y = 0; cell.y < image.size.y; ++cell.y) {
            for (cell.x = 0; cell.x < image.size.x; ++cell.x) {
                const double y = image.grid.centreOf(cell).y;
                image.attenuation[image.indexOf(cell)] = 0 < y && y < 10 ? bone : water;
            }
        }
    }
    return image;
}

}  // namespace

int main() try {
    const Image phantom = makePhantom();

    // A cone of beams along y. Each crosses 118 mm of water and 10 mm of bone, stretched by its slant.
    double worst = 0;
    for (int row = -25; row <= 25; ++row) {
        for (int column = -50; column <= 50; ++column) {
            const double slant = std::hypot(2.0 * column, 1000.0, 2.0 * row) / 1000;
            const double found = lineIntegral(phantom, {{0, -500, 0}, {2.0 * column, 500, 2.0 * row}});
            worst = std::max(worst, std::abs(found - slant * (118 * water + 10 * bone)));
        }
    }
    expect(worst < 1e-12, "every beam matches the formula, those along the planes between cells too");
    expect(lineIntegral(phantom, {{0, -500, 0}, {400, 500, 0}}) == 0, "a beam that misses the image gives zero");
} catch (const std::exception& error) {
    expect(false, error.what());
}
