// Line integrals and their adjoint, against the exact walk.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <mdspan>
#include <numeric>
#include <vector>
#include <voxwalk/integrate.hpp>
#include <voxwalk/walk.hpp>

#include "support/instruction_sets.hpp"
#include "support/printing.hpp"
#include "support/random.hpp"

namespace vw = voxwalk;

namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

/// An image whose elements are spaced out, with x slowest. All that lies between and around them is `filler`.
template <class V, int N>
class PaddedImage {
    using Extents = std::dextents<int, N>;

public:
    const vw::Vec<int, N> size;
    std::vector<V> memory;

    PaddedImage(const vw::Vec<int, N>& cells, V filler) : size(cells) {
        int stride = 2;
        for (int i = N; i-- > 0; stride *= size[i] + 2) strides_[std::size_t(i)] = stride;
        memory.assign(3 * std::size_t(stride), filler);
    }

    auto view() {
        std::array<int, N> extents{};
        for (int i = 0; i < N; ++i) extents[std::size_t(i)] = size[i];
        return std::mdspan(&memory[memory.size() / 3], std::layout_stride::mapping(Extents(extents), strides_));
    }

    V& operator[](const vw::Vec<int, N>& cell) {
        int offset = 0;
        for (int i = 0; i < N; ++i) offset += cell[i] * strides_[std::size_t(i)];
        return memory[memory.size() / 3 + std::size_t(offset)];
    }

    template <class Visit>
    void forEachCell(Visit visit) {
        for (vw::Vec<int, N> cell; cell[N - 1] < size[N - 1];) {
            visit((*this)[cell]);
            for (int i = 0; ++cell[i] == size[i] && i < N - 1; ++i) cell[i] = 0;
        }
    }

private:
    std::array<int, N> strides_{};
};

/// Any lines, lines in planes and through corners, and lines that glide along a plane.
template <class T, int N>
std::vector<vw::Segment<T, N>> linesThrough(const vw::Vec<int, N>& size, testing::Random& random) {
    using Point = vw::Vec<T, N>;
    std::vector<vw::Segment<T, N>> lines;
    for (int k = 0; k < 300; ++k) {
        const auto anyPoint = [&] {
            return Point::from([&](int i) { return static_cast<T>(random.real(-0.5, 1.5) * size[i]); });
        };
        vw::Segment<T, N> line{anyPoint(), anyPoint()};
        if (k % 3 != 0)
            line = {line.from.template as<int>().template as<T>(), line.to.template as<int>().template as<T>()};
        if (const int axis = random.whole(0, N - 1); k % 3 == 2) {
            line.to[axis] = line.from[axis];
            if (random.oneIn(2)) line.from[axis] = std::nextafter(line.from[axis], T(-99));
            if (random.oneIn(2)) line.to[axis] = std::nextafter(line.to[axis], T(99999));
        }
        lines.push_back(line);
    }
    return lines;
}

struct Exact {
    double sum = 0;
    double length = 0;
    int cells = 0;
};

template <class Image, class T, int N>
Exact walked(Image& image, const vw::Segment<T, N>& given) {
    const vw::Segment<double, N> line{given.from.template as<double>(), given.to.template as<double>()};
    Exact exact;
    for (const auto& visit : vw::walk(line, {{}, image.size})) {
        const double length = (visit.tExit - visit.tEnter) * vw::length(line.to - line.from);
        exact = {exact.sum + image[visit.cell] * length, exact.length + length, exact.cells + 1};
    }
    return exact;
}

template <class V, class T, int N>
void checkSums(const vw::Vec<int, N>& size) {
    testing::Random random(1);
    constexpr int largest = 100;
    PaddedImage<V, N> image(
        size, std::is_integral_v<V> ? std::numeric_limits<V>::max() : std::numeric_limits<V>::quiet_NaN());
    image.forEachCell(
        [&](V& value) { value = static_cast<V>(random.real(std::is_signed_v<V> ? -largest : 0, largest)); });
    const auto lines = linesThrough<T>(size, random);

    std::vector<double> first;
    testing::onEveryInstructionSet([&] {
        std::vector<double> sums(lines.size(), endless);
        vw::integrate(image.view(), lines, sums);
        if (first.empty()) first = sums;
        REQUIRE(sums == first);
    });
    const bool isInDoubles = std::same_as<V, double> || size.x > 4096;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        // The manual's bound. The walk's own times are rounded too, which the last term covers.
        const auto [sum, length, cells] = walked(image, lines[i]);
        const double n = cells + 5;
        const double bound = largest * n *
                             (length * (isInDoubles ? n * 0x1p-49 : n * 0x1p-30 + 0x1p-24) +
                              vw::length(lines[i].to - lines[i].from) * 0x1p-48);
        CAPTURE(lines[i]);
        REQUIRE(std::abs(first[i] - sum) <= bound);
    }
}

template <class V, int N>
void checkAdjoint(const vw::Vec<int, N>& size, double tolerance) {
    testing::Random random(2);
    PaddedImage<V, N> image(size, 0);
    image.forEachCell([&](V& value) { value = static_cast<V>(random.real(0, 1)); });
    const auto lines = linesThrough<float>(size, random);
    std::vector<double> weights(lines.size());
    std::vector<double> sums(lines.size());
    for (double& weight : weights) weight = random.real(0, 1);
    vw::integrate(image.view(), lines, sums);

    std::vector<V> first;
    testing::onEveryInstructionSet([&] {
        // Adding anything to -0, even zero, changes its bits.
        PaddedImage<V, N> dose(size, -V{0});
        dose.forEachCell([](V& value) { value = 0; });
        vw::backProject(dose.view(), lines, weights);
        if (first.empty()) first = dose.memory;
        REQUIRE(dose.memory == first);
        dose.forEachCell([](V& value) { value = -V{0}; });
        REQUIRE(std::ranges::all_of(dose.memory, [](V value) { return std::signbit(value); }));
    });
    const double onLines = std::inner_product(sums.begin(), sums.end(), weights.begin(), 0.0);
    const double onCells = std::inner_product(first.begin(), first.end(), image.memory.begin(), 0.0);
    CHECK(onLines > 100);
    CHECK(onCells == doctest::Approx(onLines).epsilon(tolerance));
}

}  // namespace

TEST_CASE("a sum is within its bound of the exact walk's, with the same bits on every instruction set") {
    checkSums<float, float, 3>({37, 20, 11});
    checkSums<float, double, 3>({1, 9, 2});
    checkSums<double, double, 3>({17, 20, 31});
    checkSums<double, float, 2>({50, 3});
    checkSums<std::uint8_t, float, 2>({300, 200});
    checkSums<std::int8_t, float, 3>({9, 8, 7});
    checkSums<std::int16_t, double, 3>({9, 8, 7});
    checkSums<std::uint16_t, double, 2>({5000, 4});
}

TEST_CASE("back projection is the adjoint, and writes nothing outside the image") {
    checkAdjoint<float, 3>({37, 20, 11}, 1e-6);
    checkAdjoint<double, 3>({17, 20, 31}, 1e-13);
    checkAdjoint<float, 2>({5000, 3}, 1e-6);
    checkAdjoint<double, 2>({40, 30}, 1e-13);
}

TEST_CASE("a line in a plane counts once, for the higher index, and lengths are in the grid's units") {
    const std::array<float, 6> values{1, 2, 3, 10, 20, 30};
    const std::mdspan<const float, std::extents<int, 3, 2>, std::layout_left> image(values.data());
    const std::vector<vw::Segment2f> lines{
        {{-5, 0}, {5, 0}}, {{5, 1}, {-5, 1}}, {{-5, 2}, {5, 2}}, {{2, 0.5F}, {2, 9}}};
    std::vector<float> sums(lines.size());
    vw::integrate(image, lines, sums);
    CHECK(sums[0] == doctest::Approx(6));
    CHECK(sums[1] == doctest::Approx(60));
    CHECK(sums[2] == 0);
    CHECK(sums[3] == doctest::Approx(31.5));

    const vw::Grid2f grid({7, 0.3F}, {-2, 0.1F});
    const std::array<vw::Ray2f, 1> ray{{{{-100, grid.toWorld({0, 1}).y}, {0.001F, 0}}}};
    vw::integrate(image, grid, ray, std::span(sums).first(1));
    CHECK(sums[0] == doctest::Approx(120));
}

TEST_CASE("extreme lines give their integrals, invalid ones nothing, and a wrong count is refused") {
    std::array<double, 4> values{1, 2, endless, 4};
    const std::mdspan<double, std::extents<int, 2, 2>, std::layout_left> image(values.data());
    const std::vector<vw::Ray2d> rays{{{0.5, 0.5}, {1e-320, 0}},     {{0.5, 0.5}, {1e308, 0}, -endless},
                                      {{0.5, 1}, {1, -1e-300}},      {{0.5, 0.5}, {0, 0}},
                                      {{0.5, std::nan("")}, {1, 0}}, {{0.5, 0.5}, {endless, 0}},
                                      {{0.5, 0.5}, {1, 0}, 2, 1},    {{1e300, 1e300}, {1, 1}}};
    std::vector<double> sums(rays.size(), -1);
    vw::integrate(image, rays, sums);
    for (std::size_t i = 0; const double expected : {2.5, 3.0, 2.5, 0.0, 0.0, 0.0, 0.0, 0.0})
        CHECK(sums[i++] == doctest::Approx(expected));

    const std::array<double, 4> before = values;
    vw::backProject(image, std::span(rays).subspan(3), std::vector<float>(5, 1));
    CHECK(values == before);
    CHECK_THROWS_WITH_AS(vw::integrate(image, std::span(rays).first(7), sums), "voxwalk: 7 lines have 8 sums",
                         std::invalid_argument);
    CHECK_THROWS_AS(vw::backProject(image, rays, std::span(sums).first(7)), std::invalid_argument);
    vw::integrate(std::mdspan(values.data(), 0, 5), rays, sums);
    CHECK(sums[0] == 0);
}
