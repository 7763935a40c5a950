// Small scenes whose answers can be worked out on paper, and promises that a plain walk cannot check.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <vector>
#include <voxwalk/query/batch/workspace.hpp>

#include "support/scene.hpp"

using namespace testing;

namespace {

using Volume = vw::OctreeVolume<std::uint32_t>;
using Hit = vw::Hit<float, std::uint32_t>;

std::size_t allocations = 0;
bool isOutOfMemory = false;  // for a batch's workspace

Volume floorOf(std::uint32_t voxel) {
    Volume volume;
    volume.fillBox({{-4, -1, -4}, {4, 0, 4}}, voxel);
    return volume;
}

}  // namespace

// Not inlined, or g++ takes the pairing of new with free for a mistake.
VOXWALK_NOINLINE void* operator new(std::size_t bytes) {
    ++allocations;
    if (void* const memory = std::malloc(bytes)) return memory;
    throw std::bad_alloc();
}
VOXWALK_NOINLINE void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
    ++allocations;
    return std::malloc(bytes);
}
VOXWALK_NOINLINE void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
    ++allocations;
    return isOutOfMemory ? nullptr : std::aligned_alloc(static_cast<std::size_t>(alignment), bytes);
}
VOXWALK_NOINLINE void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
VOXWALK_NOINLINE void operator delete(void* memory) noexcept { std::free(memory); }
VOXWALK_NOINLINE void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

TEST_CASE("a ray that starts on the floor hits it at once pointing down, and not at all pointing up") {
    const Volume volume = floorOf(7);
    CHECK(vw::traceCell(volume, vw::Ray3f{{0.5f, 0, 0.5f}, {0, -1, 0}}) == Hit{{0, -1, 0}, {0, 1, 0}, 0, 7});
    CHECK_FALSE(vw::traceCell(volume.view(), vw::Ray3f{{0.5f, 0, 0.5f}, {0, 1, 0}}));
    CHECK(vw::traceCell(volume, vw::Ray3f{{0.5f, -0.5f, 0.5f}, {0, 1, 0}}).startedInside());
}

TEST_CASE("only the diagonal rule lets a ray between two diagonal blocks") {
    Volume volume;
    volume.putCell({1, 0, 0}, 1);
    volume.putCell({0, 1, 0}, 1);
    const vw::Ray3f ray{{0.5f, 0.5f, 0.5f}, {1, 1, 0}};
    for (const vw::Rules rules : allRules)
        CHECK(vw::occluded(volume, ray, rules) == (rules.ties != vw::Ties::diagonal));
}

TEST_CASE("a ray that leaves a hit point starts in the cell across the face") {
    Random random(1);
    for (const std::int32_t at : {-6, 1'000'000, -(1 << 22) + 4}) {
        Scene scene;
        scene.addNoise(random, {vw::Vec3i::all(at), vw::Vec3i::all(at + 12)}, 5);
        HardLines<vw::Ray3f> draw(random, scene.islands[0]);
        int hits = 0;
        for (int i = 0; i < 3000; ++i) {
            const vw::Ray3f ray = draw();
            const Hit hit = vw::traceCell(scene.volume, ray);
            if (!hit || hit.startedInside()) continue;
            ++hits;
            INFO(ray, " hits ", hit);
            const vw::Vec3f normal = hit.normal.as<float>();
            const vw::Vec3f point = vw::hitPoint(ray, hit);
            const vw::Vec3f away = normal * 1.01f + draw.anyDirection();
            REQUIRE(vw::Walker(vw::Ray3f{point, away}).cell() == hit.cell + hit.normal);
            REQUIRE(vw::Walker(vw::Ray3f{point, -away}).cell() == hit.cell);
        }
        CHECK(hits > 300);
    }
}

TEST_CASE("a hit point lies where the line meets the face") {
    const vw::Ray3f ray{{0.25f, 2, 0.5f}, {0.5f, -1, -1}};
    CHECK(vw::hitPoint(ray, vw::traceCell(floorOf(1), ray)) == vw::Vec3f{1.25f, 0, -1.5f});
}

TEST_CASE("an empty cell ends a run even where its length rounds to nothing") {
    Volume volume;
    volume.putCell({0, 0, 0}, 1);
    volume.putCell({1, 1, 0}, 1);
    const auto runsFrom = [&](float y) {
        int runs = 0;
        vw::forEachRun(volume, vw::Ray3f{{0, y, 0.5f}, {1, 1, 0}}, {.ties = vw::Ties::diagonal},
                       [&](const vw::Run<float>&, std::uint32_t) { ++runs; });
        return runs;
    };
    CHECK(runsFrom(0) == 1);
    CHECK(runsFrom(0x1p-40f) == 2);
}

TEST_CASE("a search that goes on after a cell finds the next one, however deep the tree is") {
    Volume volume = floorOf(7);
    volume.putCell({vw::indexLimit - 1, 0, 0}, 1);
    const vw::Ray3f ray{{-9, -0.5f, 0.5f}, {1, 0, 0}};
    onEveryInstructionSet([&] {
        for (std::int32_t x = -4; x < 4; ++x) {
            const vw::detail::Tree tree = vw::detail::treeOf(volume);
            vw::detail::Search search(tree, ray, {}, vw::detail::Detail::entry);
            search.startAfter({x, -1, 0});
            const Hit next{{x + 1, -1, 0}, {-1, 0, 0}, static_cast<float>(x + 10), 7};
            CHECK((findNext(search) ? vw::detail::hitOf<std::uint32_t>(search) : Hit{}) == (x < 3 ? next : Hit{}));
        }
    });
}

TEST_CASE("queries that run one at a time never allocate") {
    Random random(2);
    Scene scene;
    scene.addNoise(random, {{-20, -20, -20}, {20, 20, 20}}, 50);
    std::vector<vw::Ray3f> rays(1000);
    std::ranges::generate(rays, HardLines<vw::Ray3f>(random, scene.islands[0]));
    std::vector<Hit> hits(rays.size());
    std::vector<std::uint8_t> flags(rays.size());

    const std::size_t before = allocations;
    int found = 0;
    onEveryInstructionSet([&] {
        vw::traceCells(scene.volume, rays, hits);
        vw::occluded(scene.volume, rays, flags);
        for (const vw::Ray3f& ray : rays) {
            found += int{vw::occluded(scene.volume, ray)} + int{vw::traceCell(scene.volume, ray).startedInside()};
            vw::forEachHit(scene.volume, ray, {}, [&](const auto&, std::uint32_t) { ++found; });
        }
    });
    const std::size_t after = allocations;
    CHECK(before > 0);
    CHECK(after == before);
    CHECK(found > 0);
}

TEST_CASE("a batch that runs beside another allocates once, and needs no memory to be right") {
    if (vw::instructionSet() == vw::InstructionSet::portable) return;
    const Volume volume = floorOf(7);
    const std::vector<vw::Ray3f> rays(100, {{0.5f, 3, 0.5f}, {0, -1, 0}});
    std::vector<Hit> hits(rays.size());
    const auto allocationsOfBatch = [&] {
        std::ranges::fill(hits, Hit{});
        const std::size_t before = allocations;
        vw::traceCells(volume, rays, hits);
        const std::size_t made = allocations - before;
        CHECK(std::ranges::count(hits, Hit{{0, -1, 0}, {0, 1, 0}, 3, 7}) == 100);
        return made;
    };
    const vw::detail::Workspace ofAnother;
    isOutOfMemory = true;
    CHECK(allocationsOfBatch() == 1);
    isOutOfMemory = false;
    CHECK(allocationsOfBatch() == 1);
    CHECK(allocationsOfBatch() == 0);
}
