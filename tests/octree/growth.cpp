// Growing a little at a time, and within the memory limit.
#include <doctest/doctest.h>

#include "twins.hpp"

namespace {

using Counted = CountedVolume<std::uint32_t>;

/// The `number`th cube of 16 in a slab.
vw::Box3i tile(int number) {
    const vw::Vec3i corner{number % 64 * 16, 0, number / 64 * 16};
    return {corner, corner + vw::Vec3i::all(16)};
}

/// A few bricks of mixed voxels in a tile.
vw::Box3i patchOf(int number) { return {tile(number).min + vw::Vec3i::all(3), tile(number).min + vw::Vec3i::all(6)}; }

}  // namespace

TEST_CASE("a large array moves over many edits, and none of their writes is lost") {
    Ledger ledger;
    Counted volume{Counting<std::byte>(ledger)};
    std::unordered_map<vw::Vec3i, std::uint32_t> expected;
    vw::Snapshot<std::uint32_t> kept;
    std::uint64_t keptCount = 0;
    Random random(8);
    int moves = 0;
    for (int number = 0; number < 2000; ++number) {
        const auto capacitiesBefore = vw::detail::VolumeAccess::storageOf(volume).arrays.capacities();
        const auto buffersBefore = vw::detail::VolumeAccess::storageOf(volume).arrays.buffers();
        speckle(volume, patchOf(number));
        const auto& after = vw::detail::VolumeAccess::storageOf(volume).arrays.buffers();
        for (std::size_t i = 0; i < after.size(); ++i) {
            if (after[i].data == buffersBefore[i].data || buffersBefore[i].capacity < 1 << 18) continue;
            CHECK(capacitiesBefore[i] == after[i].capacity);  // the move began in an earlier edit
            ++moves;
        }
        volume.forEachCell(patchOf(number),
                           [&](const vw::Vec3i& cell, std::uint32_t voxel) { expected[cell] = voxel; });

        // All over what has been copied already.
        const vw::Box3i earlier = patchOf(random.whole(0, number));
        const vw::Vec3i cell = random.cellIn(earlier);
        if (random.oneIn(4)) {
            volume.eraseBox(earlier);
            forEachIn(earlier, [&](const vw::Vec3i& gone) { expected.erase(gone); });
        }
        volume.putCell(cell, expected[cell] = std::uint32_t(number));
        if (!random.oneIn(20)) continue;
        CHECK(kept.cellCount() == keptCount);
        kept = number % 500 > 250 ? volume.snapshot() : vw::Snapshot<std::uint32_t>();
        keptCount = kept.empty() ? 0 : expected.size();
    }
    kept = {};
    CHECK(moves >= 3);
    CHECK(volume.cellCount() == expected.size());
    CHECK(
        std::ranges::all_of(expected, [&](const auto& entry) { return volume.getCell(entry.first) == entry.second; }));
    CHECK(faultOfMemory(volume) == "");
    CHECK(volume.memoryBytes() == ledger.bytesHeld);
}

TEST_CASE("a large volume that was copied or shrunk takes its next edits without moving") {
    Volume original;
    for (int number = 0; number < 1000; ++number) speckle(original, patchOf(number));
    Volume copy = original;
    original.shrinkToFit();
    for (Volume* volume : {&original, &copy}) {
        const auto before = vw::detail::treeOf(*volume);
        speckle(*volume, patchOf(1000));
        CHECK(vw::detail::treeOf(*volume).pool.occupancy == before.pool.occupancy);
        CHECK(vw::detail::treeOf(*volume).records == before.records);
    }
}

TEST_CASE("the heap never passes the memory limit, and most of the limit can be used") {
    for (const std::size_t bytes : {100'000U, 777'777U, 2'000'000U}) {
        for (const bool hasRecords : {false, true}) {
            CAPTURE(bytes);
            Ledger ledger;
            Counted volume{Counting<std::byte>(ledger)};
            volume.setMemoryLimit(bytes);
            const auto add = [&](int number) {
                hasRecords ? speckle(volume, {tile(number).min, tile(number).min + vw::Vec3i::all(8)})
                           : volume.putCell(tile(number).min, 1);
            };
            for (int number = 0; volume.tryEdit([&] { add(number); }) == vw::EditStatus::done;) ++number;
            CHECK(volume.poolCells() * vw::detail::bytesPerNode + volume.voxelBytes() > bytes * 6 / 10);

            const std::uint64_t cells = volume.cellCount();
            CHECK(volume.tryEdit([&] { volume.paste(volume, {0, 16, 0}); }) == vw::EditStatus::outOfMemory);
            std::ignore = volume.tryEdit([&] { volume.paintBox(vw::indexRange(), 5); });
            volume.shrinkToFit();
            CHECK(volume.cellCount() == cells);
            CHECK(volume.tryEdit([&] { volume.eraseBox({{0, 0, 0}, {512, 16, 1 << 20}}); }) == vw::EditStatus::done);
            volume.shrinkToFit();
            CHECK(ledger.peakBytes <= bytes);
            CHECK(faultOfMemory(volume) == "");
        }
    }
}

TEST_CASE("tryEdit reports the first refusal, and the other edits are made") {
    Volume volume;
    const auto statusOf = [&](auto edit) { return volume.tryEdit(edit); };
    const std::vector<std::uint32_t> tooFew(7);
    CHECK(statusOf([&] { volume.fillBox(cubeAt(0, 2), 1); }) == vw::EditStatus::done);
    CHECK(statusOf([&] { volume.fillBox(cubeAt(1, 1 << 29), 2); }) == vw::EditStatus::outOfMemory);
    CHECK(statusOf([&] { volume.paste(volume, {limit, 0, 0}); }) == vw::EditStatus::outOfRange);
    CHECK(statusOf([&] { speckle(volume, cubeAt(0, 1 << 20)); }) == vw::EditStatus::outOfRange);
    CHECK(statusOf([&] { volume.copyFrom(cubeAt(0, 2), tooFew, 0); }) == vw::EditStatus::invalidArgument);
    CHECK(statusOf([&] { volume.erase(vw::Sphere{{}, HUGE_VAL}); }) == vw::EditStatus::invalidArgument);
    CHECK(volume.cellCount() == 8);
    CHECK(statusOf([&] {
              volume.putCell({limit, 0, 0}, 1);
              volume.reserve(SIZE_MAX);
              volume.eraseCell({0, 0, 0});
          }) == vw::EditStatus::outOfRange);
    CHECK(volume.cellCount() == 7);
    CHECK_THROWS_WITH_AS(speckle(volume, cubeAt(0, 1 << 20)), doctest::Contains("2^40"), std::length_error);
}
