// What a volume allocates, and what becomes of it when it cannot.
#include <doctest/doctest.h>

#include "twins.hpp"

TEST_CASE_TEMPLATE("an edit that fails at any one allocation leaves the volume as it was", V, std::uint32_t, Wide) {
    Twins<V> twins(cubeAt(-13, 30), 2);
    int failures = 0;
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
        for (int turn = 0;; ++turn) {
            twins.volume.shrinkToFit();  // so that the edit has to allocate
            twins.ledger.failingAllocation = twins.ledger.allocations + turn;
            Random random(seed);
            try {
                twins.edit(random);
                twins.ledger.failingAllocation = -1;
                break;
            } catch (const std::bad_alloc&) {
                ++failures;
                INFO("seed ", seed, ", allocation ", turn);
                twins.check();
            }
        }
    }
    CHECK(failures > 100);
}

TEST_CASE("edits that move the root, or change thousands of cells, survive each allocation failing") {
    using Counted = CountedVolume<std::uint32_t>;
    const std::function<void(Counted&)> edits[] = {
        [](Counted& volume) { volume.putCell({limit - 1, -limit, 5}, 9); },
        [](Counted& volume) { volume.fillBox(cubeAt(-90, 101), 9); },
        [](Counted& volume) { volume.erase(vw::Sphere{{0, 0, 0}, 22}); },
        [](Counted& volume) { volume.paste(volume, {3, 70, 1}); },
        [](Counted& volume) { volume.reserve(100'000, 1'000'000); },
    };
    Ledger ledger;
    Counted original{Counting<std::byte>(ledger)};
    speckle(original, cubeAt(-18, 36));
    for (const auto& edit : edits) {
        for (int turn = 0;; ++turn) {
            Counted volume = original;
            const std::size_t bytesBefore = volume.memoryBytes();
            ledger.failingAllocation = ledger.allocations + turn;
            try {
                edit(volume);
                ledger.failingAllocation = -1;
                CHECK(turn > 0);
                break;
            } catch (const std::bad_alloc&) {
                CHECK(volume == original);
                ledger.failingAllocation = -1;
                CHECK(faultOfMemory(volume) == "");
                CHECK(volume.memoryBytes() + original.memoryBytes() == ledger.bytesHeld);
                CHECK(volume.memoryBytes() == bytesBefore);
            }
        }
    }
}

TEST_CASE_TEMPLATE("no block or record is lost, so edits that end where they began do not grow the pool", V,
                   std::uint32_t, Wide) {
    vw::OctreeVolume<V> volume;
    volume.fillBox(cubeAt(-32, 64), voxelNumber<V>(1));
    const auto original = volume;
    const auto churn = [&] {
        Random random(3);
        for (int i = 0; i < 20'000; ++i) {
            const vw::Vec3i cell = random.cellIn(cubeAt(-40, 30));
            random.oneIn(3) ? volume.eraseCell(cell) : volume.putCell(cell, voxelNumber<V>(random.whole(1, 30)));
        }
        volume.putCell({limit - 1, 0, 0}, voxelNumber<V>(2));
        int calls = 0;
        const auto failsLate = [&](const vw::Vec3i&) {
            if (++calls == 30'000) throw std::runtime_error("the caller's own");
            return voxelNumber<V>(calls % 50);
        };
        CHECK_THROWS_AS(volume.generate(cubeAt(-50, 40), failsLate), std::runtime_error);
        volume.eraseCell({limit - 1, 0, 0});
        volume.eraseBox(cubeAt(-40, 30));
        volume.fillBox(cubeAt(-32, 64), voxelNumber<V>(1));
        CHECK(volume == original);
        return std::pair(volume.poolCells(), volume.voxelBytes());
    };
    churn();  // bricks take other forms while the arrays move
    const auto peak = churn();
    for (int round = 0; round < 5; ++round) CHECK((churn() == peak));
    CHECK(faultOfMemory(volume) == "");
}

TEST_CASE("ten million edits that end where they began need no more of the pool than the first million" *
          doctest::skip(isSlowBuild)) {
    Volume volume;
    volume.fillBox(cubeAt(-16, 32), 1);
    const Volume original = volume;
    const auto churn = [&] {
        Random random(4);
        for (int i = 0; i < 1'000'000; ++i) {
            const auto bits = static_cast<std::uint32_t>(random.bits());
            const auto at = [bits](int axis) { return static_cast<std::int32_t>(bits >> 6 * axis & 63) - 24; };
            bits >> 30 == 0 ? volume.eraseCell(vw::Vec3i::from(at)) : volume.putCell(vw::Vec3i::from(at), bits >> 25);
        }
        volume.fillBox(cubeAt(-16, 32), 1);
        for (int axis = 0; axis < 3; ++axis) {
            vw::Box3i below = cubeAt(-24, 64);
            vw::Box3i above = below;
            below.max[axis] = -16;
            above.min[axis] = 16;
            volume.eraseBox(below);
            volume.eraseBox(above);
        }
        CHECK(volume == original);
        return volume.memoryBytes();
    };
    const std::size_t peak = churn();
    for (int round = 1; round < 10; ++round) CHECK(churn() == peak);
}

TEST_CASE("shrinkToFit leaves nothing that is not in use") {
    Volume volume;
    speckle(volume, cubeAt(-20, 40));
    volume.erase(vw::Sphere{{9, 9, 9}, 30});
    const Volume before = volume;
    volume.shrinkToFit();
    const Inspection inspection(volume);
    CHECK(inspection.fault == "");
    CHECK(inspection.areBoundsTight);
    CHECK(volume == before);
    CHECK(volume.poolCells() == inspection.cellsInUse);
    CHECK(volume.voxelBytes() == inspection.voxelBytesInUse + 4);
    CHECK(volume.memoryBytes() < volume.poolCells() * vw::detail::bytesPerNode + volume.voxelBytes() + 64);
    CHECK(volume.memoryBytes() < before.memoryBytes());
}

TEST_CASE("after reserve, building the same volume allocates nothing") {
    const auto build = [](auto& volume) {
        forEachIn(cubeAt(-9, 20), [&](const vw::Vec3i& cell) { volume.putCell(cell, std::uint32_t(cell.x ^ cell.z)); });
    };
    Volume trial;
    build(trial);
    Ledger ledger;
    CountedVolume<std::uint32_t> volume{Counting<std::byte>(ledger)};
    volume.reserve(trial.poolCells(), trial.voxelBytes());
    const int allocations = ledger.allocations;
    build(volume);
    CHECK(ledger.allocations == allocations);
}

TEST_CASE("a volume lives in the caller's buffer through std::pmr") {
    using InBuffer = vw::OctreeVolume<std::uint32_t, std::pmr::polymorphic_allocator<std::byte>>;
    std::vector<std::byte> buffer(1 << 19);
    std::pmr::monotonic_buffer_resource arena(buffer.data(), buffer.size(), std::pmr::null_memory_resource());
    InBuffer volume(&arena);
    volume.fill(vw::Sphere{{0, 0, 0}, 20}, 1);
    std::pmr::memory_resource* const usual = std::pmr::set_default_resource(std::pmr::null_memory_resource());
    CHECK_NOTHROW(volume.paste(volume));
    std::pmr::set_default_resource(usual);
    const InBuffer copy = volume;
    CHECK_THROWS_AS(speckle(volume, cubeAt(0, 64)), std::bad_alloc);
    CHECK(volume == copy);

    InBuffer onHeap;
    onHeap = std::move(volume);
    std::ranges::fill(buffer, std::byte{0xff});
    CHECK(onHeap == copy);
}

TEST_CASE_TEMPLATE("a volume of one cell takes under 1 KB wherever it is", V, std::uint8_t, std::uint32_t, Wide) {
    for (const std::int32_t at : {-limit, -1, 0, 1'234'567, limit - 1}) {
        vw::OctreeVolume<V> volume;
        volume.putCell(vw::Vec3i::all(at), voxelNumber<V>(1));
        CHECK(volume.memoryBytes() < 1024);
        CHECK(volume.bounds() == cubeAt(at, 1));
    }
}

TEST_CASE("small palettes and sparse cells do not pay for 64 voxels a brick") {
    constexpr std::size_t denseBytes = sizeof(Wide) * 16 * 16 * 16;
    vw::OctreeVolume<Wide> striped;
    striped.generate(cubeAt(0, 16), [](const vw::Vec3i& cell) { return voxelNumber<Wide>(cell.x % 3); });
    CHECK(striped.voxelBytes() < denseBytes / 10);
    vw::OctreeVolume<Wide> sparse;
    forEachIn(cubeAt(0, 8), [&](const vw::Vec3i& cell) {
        if (cell.z % 2 == 0) sparse.putCell(cell * 2, voxelNumber<Wide>(cell.x + 8 * cell.y));
    });
    CHECK(sparse.voxelBytes() < denseBytes / 10);
}

TEST_CASE("no memory limit lets the pool outgrow its indices") {
    Volume volume;
    volume.setMemoryLimit(SIZE_MAX);
    CHECK_THROWS_AS(volume.reserve(SIZE_MAX > UINT32_MAX ? SIZE_MAX >> 31 : SIZE_MAX), std::length_error);
}

TEST_CASE("an edit that would pass the memory limit is refused") {
    Volume volume;
    volume.putCell({0, 0, 0}, 1);
    const Volume before = volume;

    SUBCASE("before it starts, where its shape shows that") {
        CHECK_THROWS_WITH_AS(volume.fillBox(cubeAt(1, 1 << 29), 2), doctest::Contains("memory limit"),
                             std::length_error);
        CHECK_THROWS_AS(volume.fill(vw::Sphere{{0, 0, 0}, 1e8}, 2), std::length_error);
        CHECK(volume.memoryBytes() < 100'000);
    }
    SUBCASE("or when it gets there") {
        volume.setMemoryLimit(50'000);
        CHECK_THROWS_AS(speckle(volume, cubeAt(0, 64)), std::length_error);
        CHECK_THROWS_AS(volume.reserve(1'000'000), std::length_error);
        CHECK(volume.memoryBytes() <= 50'000);
    }
    CHECK(volume == before);
    CHECK(faultOfTree(volume) == "");
}

TEST_CASE("a refused edit gives back the memory that it took, so later edits have all of it") {
    Ledger ledger;
    CountedVolume<std::uint32_t> volume{Counting<std::byte>(ledger)};
    volume.fillBox(cubeAt(0, 8), 1);
    speckle(volume, cubeAt(20, 9));
    volume.eraseBox(cubeAt(20, 9));  // so that the free lists are not empty
    const std::size_t heldBefore = ledger.bytesHeld;
    const std::array usedBefore{volume.poolCells(), volume.voxelBytes()};
    const auto sparse = [](vw::Vec3i cell) { return cell.x % 16 == 0 ? std::optional(1U) : std::nullopt; };
    const vw::Box3i rod{{-400'000, 0, 0}, {400'000, 1, 1}};

    SUBCASE("at the memory limit") {
        volume.setMemoryLimit(1 << 20);
        CHECK_THROWS_AS(volume.generate(rod, sparse), std::length_error);
        CHECK_THROWS_AS(speckle(volume, cubeAt(0, 128)), std::length_error);
    }
    SUBCASE("when the allocator has no more") {
        ledger.budget = 1 << 20;
        CHECK_THROWS_AS(volume.generate(rod, sparse), std::bad_alloc);
        CHECK_THROWS_AS(speckle(volume, cubeAt(0, 128)), std::bad_alloc);
    }
    SUBCASE("when the caller's function throws") {
        int callsLeft = 100'000;
        const auto tiring = [&](vw::Vec3i cell) { return --callsLeft > 0 ? sparse(cell) : throw std::logic_error(""); };
        CHECK_THROWS_AS(volume.generate(rod, tiring), std::logic_error);
    }
    CHECK(ledger.bytesHeld <= heldBefore);
    CHECK(std::array{volume.poolCells(), volume.voxelBytes()} == usedBefore);
    CHECK(volume.cellCount() == 512);

    CHECK(CountedVolume<std::uint32_t>(volume) == volume);
    speckle(volume, cubeAt(0, 32));
    CHECK(faultOfTree(volume) == "");
    volume.shrinkToFit();
}

TEST_CASE("spare capacity for branches never keeps voxels out, nor the other way round") {
    Volume volume;
    volume.setMemoryLimit(1 << 20);
    volume.reserve(1'040'000 / vw::detail::bytesPerNode);
    CHECK_NOTHROW(speckle(volume, cubeAt(0, 32)));

    volume = {};
    volume.setMemoryLimit(1 << 20);
    volume.reserve(0, 1'040'000);
    CHECK_NOTHROW(volume.fill(vw::Sphere{{0, 0, 0}, 60}, 1));
    CHECK(volume.memoryBytes() <= 1 << 20);
}

TEST_CASE("copies and std::pmr containers keep a volume in the memory that it is meant for") {
    using InResource = vw::OctreeVolume<std::uint32_t, std::pmr::polymorphic_allocator<std::byte>>;
    std::pmr::unsynchronized_pool_resource first;
    std::pmr::unsynchronized_pool_resource second;
    InResource original(&first);
    speckle(original, cubeAt(0, 9));

    std::pmr::memory_resource* const usual = std::pmr::set_default_resource(std::pmr::null_memory_resource());
    std::pmr::vector<InResource> chunks(&second);
    chunks.push_back(original);
    InResource moved(original, &first);
    chunks.push_back(std::move(moved));
    chunks.emplace_back() = original;
    std::pmr::set_default_resource(usual);

    for (const InResource& chunk : chunks) {
        CHECK(chunk.get_allocator().resource() == &second);
        CHECK(chunk == original);
    }
}
