// Snapshots, going back to them and comparing them, against dense copies.
#include <doctest/doctest.h>

#include "twins.hpp"

namespace {

/// Edits, takes, drops and restores at random. Every snapshot is checked before it goes.
template <class V>
class Timeline {
public:
    Twins<V> twins;

    explicit Timeline(const vw::Box3i& world) : twins(world, 1) {}

    void step(Random& random) {
        const int action = random.whole(0, 19);
        if (action < 10) return twins.edit(random);
        if (action < 14 || saved_.empty()) return saved_.push_back(twins.save());
        const auto chosen = saved_.begin() + random.whole(0, static_cast<int>(saved_.size()) - 1);
        if (action < 16) return twins.restore(*chosen);
        if (action == 16 && random.oneIn(4)) return twins.clear();
        twins.checkChangesSince(*chosen);
        twins.check(*chosen);
        if (action > 16 || saved_.size() > 8) saved_.erase(chosen);
    }

    void finish() {
        for (const auto& saved : saved_) twins.check(saved);
        saved_.clear();
        REQUIRE(faultOfMemory(twins.volume) == "");
        twins.check();
    }

private:
    std::vector<typename Twins<V>::Saved> saved_;
};

/// Hills of 256 x 256 cells, in layers of three voxels.
template <class Target>
void makeHills(Target& volume) {
    for (std::int32_t z = 0; z < 256; z += 2) {
        for (std::int32_t x = 0; x < 256; x += 2) {
            const std::int32_t height = 40 + (x * x + 3 * z * z) / 512 % 23;
            volume.fillBox({{x, 0, z}, {x + 2, height, z + 2}}, 1);
            volume.fillBox({{x, height, z}, {x + 2, height + 1, z + 2}}, std::uint32_t(2 + (x + z) / 2 % 2));
        }
    }
}

template <class Target>
std::size_t bytesInUse(const Target& volume) {
    return volume.poolCells() * vw::detail::bytesPerNode + volume.voxelBytes();
}

}  // namespace

TEST_CASE_TEMPLATE("snapshots keep their cells through random edits and restores, and lose no memory", V, std::uint32_t,
                   Wide) {
    for (const vw::Box3i& world :
         {cubeAt(-17, 35), cubeAt(limit - 32, 32), cubeAt(0, 16), vw::Box3i{{-150, -2, 4094}, {150, 5, 4100}}}) {
        Random random(std::uint64_t(world.min.x) + sizeof(V));
        Timeline<V> timeline(world);
        for (int step = 1; step <= (isSlowBuild ? 300 : 1500); ++step) {
            INFO("step ", step, " in ", world);
            timeline.step(random);
            REQUIRE(faultOfTree(timeline.twins.volume) == "");
            REQUIRE(timeline.twins.volume.memoryBytes() == timeline.twins.ledger.bytesHeld);
            if (step % 100 == 0) timeline.finish();
        }
    }
}

TEST_CASE_TEMPLATE("snapshots and their volume survive allocations that fail, and the memory limit", V, std::uint32_t,
                   Wide) {
    Random random(5);
    Timeline<V> timeline(cubeAt(-13, 30));
    Twins<V>& twins = timeline.twins;
    int failures = 0;
    int refusals = 0;
    for (int step = 1; step <= (isSlowBuild ? 600 : 3000); ++step) {
        CAPTURE(step);
        twins.volume.shrinkToFit();  // so that the step has to allocate
        if (random.oneIn(2)) twins.ledger.failingAllocation = twins.ledger.allocations + random.whole(0, 3);
        if (random.oneIn(3))
            twins.volume.setMemoryLimit(twins.volume.memoryBytes() + std::size_t(random.whole(0, 9000)));
        try {
            timeline.step(random);
        } catch (const std::bad_alloc&) {
            ++failures;
        } catch (const std::length_error&) {
            ++refusals;
        }
        twins.ledger.failingAllocation = -1;
        twins.volume.setMemoryLimit(vw::defaultMemoryLimit);
        REQUIRE(faultOfTree(twins.volume) == "");
        if (step % 30 == 0) timeline.finish();
    }
    CHECK(failures > 20);
    CHECK(refusals > 20);
}

TEST_CASE("a snapshot outlives its volume, and frees all when it goes") {
    Ledger ledger;
    std::optional volume = CountedVolume<std::uint32_t>(Counting<std::byte>(ledger));
    speckle(*volume, cubeAt(0, 9));
    Volume expected;
    speckle(expected, cubeAt(0, 9));
    vw::Snapshot<std::uint32_t> read = volume->snapshot();
    vw::Snapshot<std::uint32_t> unread = read;
    const vw::VolumeView<std::uint32_t> view = read.view();

    speckle(*volume, cubeAt(-30, 40));
    volume->shrinkToFit();
    volume->clear();
    volume.reset();
    CHECK(view == expected);
    CHECK(unread == expected);
    read = {};
    CHECK(unread.cellCount() == 729);
    unread = {};
    CHECK(ledger.bytesHeld == 0);
}

TEST_CASE("a snapshot follows its volume through a move, and restores into any other") {
    Volume first;
    first.fillBox(cubeAt(0, 20), 1);
    const vw::Snapshot<std::uint32_t> cube = first.snapshot();
    Volume second = std::move(first);
    second.eraseCell({3, 3, 3});
    Volume copy = second;
    CHECK(faultOfMemory(copy) == "");
    second.restore(cube);
    copy.putCell({-500, 0, 0}, 2);
    copy.restore(cube);
    CHECK(second.cellCount() == 8000);
    CHECK(copy == second);
    CHECK(faultOfTree(copy) == "");
    copy.restore(Volume().snapshot());
    CHECK(copy.empty());
}

TEST_CASE("a volume is its own source safely, whether its last snapshot is kept or has just been dropped") {
    for (const bool isKept : {false, true}) {
        Volume volume;
        speckle(volume, cubeAt(0, 20));
        volume.shrinkToFit();  // so that the arrays have to move
        const Volume original = volume;
        Volume expected = original;
        expected.paste(original, {7, 3, 0});

        vw::Snapshot<std::uint32_t> last = volume.snapshot();
        if (!isKept) last = {};
        volume.replace(cubeAt(3, 9), volume);
        volume.paste(volume.view(), {7, 3, 0});
        CHECK(volume == expected);
        CHECK((!isKept || last == original));
    }
}

TEST_CASE("history takes memory only for what changed, even as the volume grows, and gives it back") {
    Ledger ledger;
    CountedVolume<std::uint32_t> world{Counting<std::byte>(ledger)};
    makeHills(world);
    const std::size_t before = bytesInUse(world);
    const auto digAndKeep = [&] {
        std::vector history{world.snapshot()};
        for (std::int32_t step = 0; step < 1000; ++step) {
            world.eraseCell({step % 250, 5, step / 4});
            history.push_back(world.snapshot());
            CHECK(history.back() != history[history.size() - 2]);
        }
        CHECK(ledger.bytesHeld < bytesInUse(world) * 5 / 3);
        world.restore(history.front());
    };
    digAndKeep();
    const std::size_t after = bytesInUse(world);
    CHECK(after - before <= 1000 * std::size_t(world.depth() - 1) * vw::detail::bytesPerBlock);
    digAndKeep();
    CHECK(bytesInUse(world) == after);
}

TEST_CASE("a snapshot a frame takes no more memory as the frames go by") {
    Volume world;
    makeHills(world);
    const auto play = [&] {
        vw::Snapshot<std::uint32_t> shown;
        for (std::uint32_t frame = 0; frame < 1000; ++frame) {
            if (frame % 100 < 50) world.putCell({9, 9, 9}, frame);
            shown = world.snapshot();
        }
        return world.memoryBytes();
    };
    const std::size_t first = play();
    CHECK(play() == first);
}

TEST_CASE("rewriting the same contents takes no memory, with or without a snapshot") {
    Volume world;
    makeHills(world);
    world.shrinkToFit();
    const Volume same = world;
    const std::size_t before = bytesInUse(world);
    for (const vw::Snapshot<std::uint32_t>& kept : {vw::Snapshot<std::uint32_t>(), world.snapshot()}) {
        world.generate({{0, 30, 0}, {256, 70, 256}}, [&](const vw::Vec3i& cell) { return same.getCell(cell); });
        world.paste(same);
        world.replace(vw::indexRange(), same);
        world.fillBox({{1, 1, 1}, {255, 39, 255}}, 1);
        CHECK((kept.empty() || kept == world));
        CHECK(bytesInUse(world) <= before + std::size_t(world.depth()) * vw::detail::bytesPerBlock);
    }
}

TEST_CASE("forEachChange reports whole nodes whole, anywhere in the index range, and stops when asked") {
    Volume everything;
    everything.fillBox(vw::indexRange(), 1);
    Volume corners;
    corners.putCell(vw::Vec3i::all(-limit), 1);
    Volume other;
    other.putCell(vw::Vec3i::all(limit - 1), 1);
    const auto changes = [](const auto& a, const auto& b) {
        std::vector<vw::Box3i> boxes;
        vw::forEachChange(a, b, [&](const vw::Box3i& box) { boxes.push_back(box); });
        return boxes;
    };
    CHECK(changes(everything, Volume()).size() == 8);
    CHECK((changes(corners, other.view()) == std::vector{cubeAt(-limit, 1), cubeAt(limit - 1, 1)}));

    const vw::Snapshot<std::uint32_t> before = everything.snapshot();
    everything.eraseCell({5, -6, 7});
    CHECK((changes(before, everything) == std::vector<vw::Box3i>{{{5, -6, 7}, {6, -5, 8}}}));
    int calls = 0;
    vw::forEachChange(corners, everything, [&](const vw::Box3i&) { return ++calls < 3; });
    CHECK(calls == 3);
}

TEST_CASE("chunks that are taken out and put back make the same world, whatever their boxes") {
    Volume world;
    makeHills(world);
    for (const std::int32_t edge : {32, 45}) {
        Volume rebuilt;
        rebuilt.fillBox(cubeAt(-7, 200), 9);
        forEachIn(cubeAt(-1, 9), [&](const vw::Vec3i& at) {
            const vw::Box3i box{at * edge, (at + vw::Vec3i::all(1)) * edge};
            const Volume chunk = world.extract(box);
            REQUIRE(faultOfTree(chunk) == "");
            REQUIRE((chunk.empty() || box.encloses(chunk.bounds())));
            rebuilt.replace(box, chunk);
        });
        CHECK(rebuilt == world);
        CHECK(faultOfMemory(rebuilt) == "");
    }
    CHECK(world.extract({vw::Vec3i::all(INT32_MIN), vw::Vec3i::all(INT32_MAX)}) == world);
    CHECK(world.extract({{9, 9, 9}, {0, 20, 20}}).empty());
}

TEST_CASE("pasting a solid into an equal solid takes no memory, at any size and offset") {
    Volume world;
    world.fillBox(cubeAt(0, 1 << 30), 1);
    Volume solid;
    solid.fillBox(cubeAt(0, 3 << 26), 1);
    const std::size_t before = world.memoryBytes();
    world.paste(solid, {1, 2, 3});
    CHECK(world.memoryBytes() == before);
}
