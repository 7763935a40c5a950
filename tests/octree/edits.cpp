// Edits against a dense array and a map, and the shape of the tree after them.
#include <doctest/doctest.h>

#include "twins.hpp"

// Each voxel type compiles every edit again, which takes long under a sanitizer.
#ifdef __SANITIZE_ADDRESS__
#define VOXEL_TYPES std::uint32_t, Wide
#else
#define VOXEL_TYPES std::uint8_t, std::uint32_t, Wide
#endif

TEST_CASE_TEMPLATE("random edits match a dense array, around zero and at both ends of the index range", V,
                   VOXEL_TYPES) {
    for (const vw::Box3i& world : {cubeAt(-17, 35), cubeAt(-limit, 32), cubeAt(limit - 32, 32), cubeAt(56, 20),
                                   vw::Box3i{{-150, -2, 4094}, {150, 5, 4100}}}) {
        Random random(std::uint64_t(world.min.x) + sizeof(V));
        Twins<V> twins(world, 1);
        for (int step = 1; step <= (isSlowBuild ? 300 : 1000); ++step) {
            INFO("step ", step, " in ", world);
            twins.edit(random);
            REQUIRE(faultOfTree(twins.volume) == "");
            if (step % 10 == 0) twins.check();
            if (step % 100 == 0) twins.checkEqualToRebuilt();
        }
        CHECK(faultOfMemory(twins.volume) == "");
    }
}

TEST_CASE("the depth follows the occupied extent, up and down again") {
    Volume volume;
    volume.fillBox(cubeAt(-2, 4), 1);
    const int shallow = volume.depth();
    CHECK(shallow == 2);
    Random random(4);
    for (int bits = 4; bits <= 30; ++bits) {
        const vw::Vec3i cell = random.cellIn(vw::Box3i{vw::Vec3i::all(-(1 << bits)), {-2, 1 << bits, 1 << bits}});
        volume.putCell(cell, 2);
        CHECK(faultOfTree(volume) == "");
        CHECK(volume.getCell(cell) == 2U);
        volume.eraseCell(cell);
        CHECK(volume.depth() == shallow);
        CHECK(volume.cellCount() == 64);
    }
}

TEST_CASE("an aligned cube of any size is one region, and breaks and merges again") {
    for (const std::int32_t edge : {4, 16, 1 << 20, 1 << 30}) {
        Volume volume;
        volume.fillBox(cubeAt(-edge, edge), 1);
        CHECK(volume.memoryBytes() < 4096);
        const Volume whole = volume;
        volume.eraseCell({-2, -1, -3});
        CHECK(faultOfTree(volume) == "");
        CHECK(volume != whole);
        volume.putCell({-2, -1, -3}, 1);
        CHECK(volume == whole);
        std::vector<vw::Box3i> regions;
        volume.forEachRegion([&](const vw::Box3i& region, std::uint32_t) { regions.push_back(region); });
        CHECK((regions == std::vector{cubeAt(-edge, edge)}));
    }
}

TEST_CASE("the whole index range can be filled, counted and erased") {
    Volume volume;
    volume.fillBox(cubeAt(0, 1 << 20), 1);
    CHECK(volume.cellCount() == std::uint64_t{1} << 60);
    volume.fillBox(vw::indexRange(), 1);
    CHECK(volume.cellCount() == std::numeric_limits<std::uint64_t>::max());
    CHECK(volume.bounds() == vw::indexRange());
    CHECK_FALSE(volume.getCell({limit, 0, 0}));
    CHECK_FALSE(volume.getCell({0, INT32_MIN, INT32_MAX}));
    int visited = 0;
    volume.forEachCell([&](const vw::Vec3i&, std::uint32_t) { return ++visited < 5; });
    CHECK(visited == 5);

    volume.eraseBox(vw::indexRange());
    CHECK(volume == Volume{});
    CHECK_FALSE(vw::occluded(volume, vw::Ray3f{{0.5f, 0.5f, 0.5f}, {1, 1, 1}}));
}

TEST_CASE("edits all over the index range match a map, on whichever side of the root they fall") {
    Random random(21);
    const auto anyCell = [&] {
        return vw::Vec3i::from([&](int) {
            return random.among({-limit, -limit / 2, -3, 0, limit / 4, limit / 2, limit - 6}) + random.whole(0, 2);
        });
    };
    for (int trial = 0; trial < 200; ++trial) {
        CAPTURE(trial);
        Volume volume;
        std::unordered_map<vw::Vec3i, std::uint32_t> expected;
        for (std::uint32_t edit = 0; edit < 10; ++edit) {
            const vw::Vec3i corner = random.oneIn(3) && !expected.empty() ? expected.begin()->first : anyCell();
            const vw::Box3i box =
                vw::intersection({corner, corner + vw::Vec3i::all(random.whole(1, 2))}, vw::indexRange());
            const int kind = random.whole(0, 3);
            if (kind == 0) volume.eraseBox(box);
            if (kind == 1) volume.generate(box, [&](const vw::Vec3i&) { return edit; });
            if (kind >= 2) volume.fillBox(box, edit);
            for (int i = 0; i < 8; ++i) {
                const vw::Vec3i cell = corner + vw::Vec3i{i & 1, i >> 1 & 1, i >> 2};
                if (box.contains(cell)) expected[cell] = edit;
                if (box.contains(cell) && kind == 0) expected.erase(cell);
            }
            REQUIRE(volume.cellCount() == expected.size());
        }
        for (const auto& [cell, voxel] : expected) CHECK(volume.getCell(cell) == voxel);
        CHECK(faultOfTree(volume) == "");
    }
}

TEST_CASE("a cell is put below a solid cube that fills an octant of the index range") {
    Volume volume;
    volume.fillBox({{}, vw::Vec3i::all(limit)}, 1);
    volume.putCell({-5, 0, 0}, 3);
    CHECK(volume.getCell({-5, 0, 0}) == 3U);
}

TEST_CASE("a volume copies, moves and clears as a value") {
    Volume original;
    speckle(original, cubeAt(-3, 9));
    Volume copy;
    copy.putCell({0, 0, 0}, 1);
    copy = original;
    copy.eraseCell({1, 1, 1});
    CHECK(original.cellCount() == 729);
    Volume moved = std::move(copy);
    CHECK(moved.cellCount() == 728);
    moved.clear();
    CHECK(moved.empty());
    moved.putCell({1, 1, 1}, 5);
    CHECK(moved.cellCount() == 1);
    static_assert(std::is_nothrow_move_constructible_v<Volume> && std::is_nothrow_move_assignable_v<Volume>);
}

TEST_CASE("a volume can be pasted into itself") {
    Volume volume;
    volume.putCell({0, 0, 0}, 1);
    volume.putCell({1, 0, 0}, 2);
    volume.paste(volume, {1, 0, 0});
    std::array<std::uint32_t, 4> row{};
    volume.copyTo({{0, 0, 0}, {4, 1, 1}}, row, 0);
    CHECK((row == std::array<std::uint32_t, 4>{1, 1, 2, 0}));
}

TEST_CASE("bad edits name their cause and change nothing") {
    Volume volume;
    volume.fillBox(cubeAt(0, 3), 1);
    const Volume before = volume;
    CHECK_THROWS_WITH_AS(volume.putCell({limit, 0, 0}, 1), doctest::Contains("(1073741824, 0, 0)"), std::out_of_range);
    CHECK_THROWS_AS(volume.eraseCell({0, INT32_MIN, 0}), std::out_of_range);
    CHECK_THROWS_AS(volume.fillBox(cubeAt(limit - 2, 3), 1), std::out_of_range);
    CHECK_THROWS_AS(volume.eraseBox({vw::Vec3i::all(INT32_MIN), vw::Vec3i::all(INT32_MAX)}), std::out_of_range);
    CHECK_THROWS_AS(volume.paste(before, {INT32_MAX, 0, 0}), std::out_of_range);
    CHECK_THROWS_AS(volume.fill(vw::Sphere{{0, 0, 0}, 1e300}, 1), std::out_of_range);
    CHECK_THROWS_AS(volume.fill(vw::Sphere{{0, 0, 0}, std::nan("")}, 1), std::invalid_argument);
    std::vector<std::uint32_t> tooFew(26);
    CHECK_THROWS_AS(volume.copyFrom(cubeAt(0, 3), tooFew, 0), std::invalid_argument);
    CHECK_THROWS_AS(volume.copyTo(cubeAt(0, 3), tooFew, 0), std::invalid_argument);
    volume.fillBox({{5, 5, 5}, {4, 9, 9}}, 1);
    volume.fill(vw::Sphere{{0, 0, 0}, -1}, 2);
    CHECK(volume == before);
}

TEST_CASE("a cell just outside the index range is refused beside one just inside") {
    for (const std::int32_t inside : {limit - 1, -limit}) {
        for (const std::int32_t edge : {1, 20, 300}) {
            Volume volume;
            volume.putCell({0, inside, 0}, 1);
            volume.putCell({edge, inside, 0}, 1);
            const vw::Vec3i outside{0, inside + (inside > 0 ? 1 : -1), 0};
            CHECK_THROWS_AS(volume.putCell(outside, 1), std::out_of_range);
            CHECK_THROWS_AS(volume.eraseCell(outside), std::out_of_range);
            CHECK(volume.cellCount() == 2);
        }
    }
}

TEST_CASE("bounds stay tight through every edit but the erasing of single cells") {
    Random random(31);
    for (const std::int32_t reach : {10, 70, 100'000}) {
        vw::OctreeVolume<std::uint32_t> volume;
        const vw::Box3i middle{vw::Vec3i::all(-10), vw::Vec3i::all(10)};
        for (int edit = 0; edit < 300; ++edit) {
            const vw::Box3i box =
                random.boxIn(random.oneIn(2) ? middle : vw::Box3i{vw::Vec3i::all(-reach), vw::Vec3i::all(reach)}, 24);
            const vw::Sphere ball{box.min.as<double>(), random.real(1, 9)};
            const int kind = random.whole(0, 4);
            if (kind == 0) volume.putCell(box.min, 1);
            if (kind == 1) volume.fillBox(box, 2);
            if (kind == 2) volume.eraseBox(box);
            if (kind == 3) volume.fill(ball, 3);
            if (kind == 4) volume.erase(ball);
            const Inspection inspection(volume);
            REQUIRE(inspection.fault == "");
            REQUIRE(inspection.areBoundsTight);
        }
    }
}
