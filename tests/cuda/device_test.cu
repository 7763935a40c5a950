// Holds the GPU to the host's answers. Without a device it checks the error for that, and skips the rest.
//
//     test-cuda CASES...
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>
#include <voxwalk/cuda.hpp>

#include "../support/cases.hpp"
#include "../support/lines.hpp"

namespace vw = voxwalk;

namespace {

using testing::Random;
using testing::Walked;
using vw::cuda::DeviceArray;
using vw::cuda::DeviceVolume;
using Volume = vw::OctreeVolume<>;

std::vector<std::string> caseFiles;

/// The bits of a time, as far as this build promises them: --use_fast_math flushes denormal floats.
template <class T>
__host__ __device__ std::uint64_t promisedBits([[maybe_unused]] const T& t) {
#ifdef VOXWALK_TEST_FAST_MATH
    return 0;
#else
    return vw::detail::bitsOf(t);
#endif
}

template <class T>
bool areSame(const vw::Hit<T, vw::Voxel>& a, const vw::Hit<T, vw::Voxel>& b) {
    return a.cell == b.cell && a.normal == b.normal && a.voxel == b.voxel && promisedBits(a.t) == promisedBits(b.t);
}

struct Digest {
    std::uint64_t value = 0;

    __host__ __device__ void add(std::uint64_t part) { value = (value ^ part ^ value >> 32) * 0x9e3779b97f4a7c15 + 1; }

    __host__ __device__ void add(const vw::Vec3i& v) {
        for (int i = 0; i < 3; ++i) add(static_cast<std::uint64_t>(v[i]));
    }

    template <class T>
    __host__ __device__ void add(const vw::Visit<T, 3>& visit) {
        add(visit.cell);
        add(visit.normal);
        add(promisedBits(visit.tEnter));
        add(promisedBits(visit.tExit));
    }
};

/// Every visit of the walk, and every occupied one, as a user's own kernel would get them.
template <class L>
__host__ __device__ std::uint64_t digestOf(const vw::VolumeView<>& volume, const Walked<L>& given) {
    Digest digest;
    for (const auto& visit : vw::walk(given.line, given.bounds, given.rules)) digest.add(visit);
    vw::forEachHit(volume, given.line, given.rules, [&](const vw::VisitOf<L>& visit, vw::Voxel) { digest.add(visit); });
    return digest.value;
}

template <class L>
__global__ void digestEach(vw::VolumeView<> volume, const Walked<L>* walks, std::uint64_t* digests) {
    digests[blockIdx.x] = digestOf(volume, walks[blockIdx.x]);
}

template <class L>
int countDifferentWalks(const Volume& volume, const std::vector<Walked<L>>& walks) {
    const DeviceVolume copy(volume);
    const DeviceArray<Walked<L>> onDevice(walks);
    const DeviceArray<std::uint64_t> digests(walks.size());
    digestEach<<<static_cast<unsigned>(walks.size()), 1>>>(copy.view(), onDevice.data(), digests.data());
    vw::cuda::check(cudaGetLastError(), "launching the walks");
    const std::vector<std::uint64_t> found = digests.toHost();
    int different = 0;
    for (std::size_t i = 0; i < walks.size(); ++i) different += found[i] != digestOf(volume.view(), walks[i]);
    return different;
}

struct BatchResult {
    int hits = 0;
    int different = 0;
};

template <class L>
BatchResult compareBatches(const Volume& volume, const DeviceVolume<>& copy, const std::vector<L>& lines,
                           vw::Rules rules, cudaStream_t stream = nullptr) {
    const DeviceArray<L> onDevice(lines);
    const DeviceArray<vw::Hit<vw::ScalarOf<L>, vw::Voxel>> hits(lines.size());
    const DeviceArray<std::uint8_t> flags(lines.size());
    vw::cuda::traceCells(copy, onDevice.data(), hits.data(), lines.size(), stream, rules);
    vw::cuda::occluded(copy, onDevice.data(), flags.data(), lines.size(), stream, rules);
    const auto found = hits.toHost(stream);
    const auto blocked = flags.toHost(stream);
    BatchResult result;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const auto expected = vw::traceCell(volume, lines[i], rules);
        result.hits += bool(expected);
        result.different += !areSame(found[i], expected) || blocked[i] != std::uint8_t{bool(expected)};
    }
    return result;
}

vw::Voxel anyVoxel(Random& random) {
    const auto channel = [&] { return static_cast<std::uint8_t>(random.bits()); };
    return {channel(), channel(), channel(), 0};
}

/// Solid boxes, and dust that gives bricks of every form.
Volume clutter(Random& random, const vw::Box3i& within) {
    Volume volume;
    for (int i = 0; i < 60; ++i) volume.fillBox(random.boxIn(within, 40), anyVoxel(random));
    for (int i = 0; i < 40; ++i) {
        const vw::Box3i patch = random.boxIn(within, 8);
        for (int k = 0; k < 10 * i; ++k) volume.putCell(random.cellIn(patch), anyVoxel(random));
    }
    return volume;
}

}  // namespace

#define VOXWALK_LINE_TYPES vw::Ray3f, vw::Ray3d, vw::Segment3f, vw::Segment3d

TEST_CASE_TEMPLATE("the conformance cases have the host's cells, normals and times", L, VOXWALK_LINE_TYPES) {
    const std::vector<Walked<L>> cases = testing::readCases<L>(caseFiles);
    REQUIRE(cases.size() > 100);
    Random random(1);
    Volume volume;
    for (int i = 0; i < 60; ++i) volume.putCell(random.cellIn<3>({{-4, -4, -4}, {4, 4, 4}}), anyVoxel(random));
    CHECK(countDifferentWalks(volume, cases) == 0);

    // Again in a tree that spans the index range, with a cell at the corner of each case's bounds.
    for (const Walked<L>& given : cases) {
        if (vw::indexRange().contains(given.bounds.min)) volume.putCell(given.bounds.min, anyVoxel(random));
    }
    const DeviceVolume copy(volume);
    std::vector<L> lines;
    for (const Walked<L>& given : cases) lines.push_back(given.line);
    for (const vw::Rules rules : testing::allRules) CHECK(compareBatches(volume, copy, lines, rules).different == 0);
}

TEST_CASE_TEMPLATE("two million lines have the host's hits", L, VOXWALK_LINE_TYPES) {
    Random random(2);
    const vw::Box3i within{{-70, -50, -60}, {90, 40, 70}};
    const Volume volume = clutter(random, within);
    const DeviceVolume copy(volume);
    testing::HardLines<L> hard(random, within);
    for (const vw::Rules rules : testing::allRules) {
        std::vector<L> lines(350'000);
        for (L& line : lines) {
            const auto from = hard.anywhere();
            line = random.oneIn(4) ? hard() : testing::lineThrough<L>(from, hard.anywhere());
        }
        const BatchResult result = compareBatches(volume, copy, lines, rules);
        CHECK(result.hits > 50'000);
        CHECK(result.different == 0);
    }
}

TEST_CASE("an update sends only what changed, and the next batch on its stream sees it") {
    Random random(3);
    const vw::Box3i within{{-200, -200, -200}, {200, 200, 200}};
    Volume volume = clutter(random, within);
    cudaStream_t stream = nullptr;
    vw::cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    DeviceVolume copy(volume, stream);
    testing::HardLines<vw::Ray3f> hard(random, within);
    std::vector<vw::Ray3f> rays(20'000);
    for (vw::Ray3f& ray : rays) ray = {hard.anywhere(), hard.anyDirection()};

    CHECK(copy.update(volume, stream) == 0);
    volume.putCell(volume.bounds().min, {1, 2, 3});
    const std::size_t sent = copy.update(volume, stream);
    CHECK(sent > 0);
    CHECK(sent < copy.memoryBytes() / 10);

    for (int round = 0; round < 12; ++round) {
        if (round == 6) volume.clear();
        volume.fillBox(random.boxIn(within, 150), anyVoxel(random));
        volume.erase(vw::Sphere{hard.anywhere(), 60});
        if (round == 3) volume.putCell({5000, 0, 0}, {9, 9, 9});
        if (round == 9) volume.shrinkToFit();
        round % 2 == 0 ? copy.update(volume, stream) : copy.update(volume.snapshot(), stream);
        CHECK(compareBatches(volume, copy, rays, {}, stream).different == 0);
    }
    cudaStreamDestroy(stream);
}

struct OnlyBright {
    __host__ __device__ bool operator()(vw::Vec3i, vw::Voxel voxel) const { return voxel.r > 100; }
};

TEST_CASE("a filter lets a ray through, and an empty volume or batch is harmless") {
    Volume volume;
    const DeviceArray<vw::Ray3f> ray(std::vector{vw::Ray3f{{0.5F, 0.5F, 0.5F}, {1, 0, 0}}});
    const DeviceArray<vw::Hit<float, vw::Voxel>> hit(1);
    vw::cuda::traceCells(DeviceVolume(volume), ray.data(), hit.data(), 1);
    CHECK(!hit.toHost()[0]);

    volume.putCell({3, 0, 0}, {50, 0, 0});
    volume.putCell({7, 0, 0}, {200, 0, 0});
    const DeviceVolume copy(volume);
    vw::cuda::traceCells(copy, ray.data(), hit.data(), 0);
    CHECK(!hit.toHost()[0]);
    vw::cuda::traceCells(copy, ray.data(), hit.data(), 1, nullptr, {}, OnlyBright{});
    CHECK(hit.toHost()[0] == vw::Hit<float, vw::Voxel>{{7, 0, 0}, {-1, 0, 0}, 6.5F, {200, 0, 0}});
}

TEST_CASE("a launch is not blamed for the caller's earlier error") {
    const DeviceVolume copy{Volume()};
    const DeviceArray<vw::Ray3f> ray(std::vector{vw::Ray3f{}});
    const DeviceArray<std::uint8_t> flag(1);
    REQUIRE(cudaSetDevice(-1) != cudaSuccess);
    CHECK_NOTHROW(vw::cuda::occluded(copy, ray.data(), flag.data(), 1));
    CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("an allocation that cannot succeed gives CUDA's reason") {
    CHECK_THROWS_WITH_AS(DeviceArray<char>(std::size_t{1} << 50),
                         "voxwalk: allocating device memory failed: out of memory", vw::cuda::Error);
}

#ifndef VOXWALK_TEST_FAST_MATH
TEST_CASE("the device draws the host's pixels") {
    Random random(4);
    const Volume volume = clutter(random, {{-60, -20, -60}, {60, 20, 60}});
    vw::RenderSettings settings;
    settings.camera = vw::Camera::lookAt({110, 90, 130}, {0, 0, 0}, {0, 1, 0});
    settings.lights = {vw::LightSource::directional({1, 3, 2}),
                       vw::LightSource::point({0, 60, 0}, {1, 0.5F, 0.2F}, 2000)};
    settings.lights[1].radius = 5;
    for (const int samples : {1, 8}) {
        settings.samples = samples;
        constexpr int width = 333;
        constexpr int height = 201;
        std::vector<std::uint32_t> expected(width * height);
        vw::render(volume, settings, {expected.data(), width, height});
        const DeviceArray<std::uint32_t> pixels(expected.size());
        const DeviceVolume copy(volume);
        const vw::cuda::DeviceRenderer renderer(settings);
        renderer.render(copy, {pixels.data(), width, height});
        CHECK(std::count(expected.begin(), expected.end(), expected[0]) < width * height * 0.9);
        CHECK(pixels.toHost() == expected);
    }
}
#endif

int main(int argc, char** argv) {
    caseFiles.assign(argv + 1, argv + argc);
    if (vw::cuda::hasDevice()) return doctest::Context().run();
    try {
        const DeviceVolume copy{Volume()};
    } catch (const vw::cuda::Error& error) {
        constexpr int skipped = 77;
        std::printf("Skipped: %s\n", error.what());
        return std::strstr(error.what(), "no usable CUDA device") != nullptr ? skipped : EXIT_FAILURE;
    }
    return EXIT_FAILURE;
}
