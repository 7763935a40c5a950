#include <doctest/doctest.h>
#include <voxwalk/voxwalk.hpp>

#include <array>
#include <functional>
#include <limits>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "invariants.hpp"
#include "support/lines.hpp"

using namespace testing;

namespace {

constexpr std::int32_t limit = vw::indexLimit;

using Volume = vw::OctreeVolume<std::uint32_t>;
using Wide = std::array<std::uint32_t, 8>;

template <class V>
V voxelNumber(int number) {
    if constexpr (std::same_as<V, Wide>) {
        return {7, 0, 0, std::uint32_t(number % 2), 0, 0, 0, std::uint32_t(number / 2)};
    } else {
        return static_cast<V>(number);
    }
}

vw::Box3i cubeAt(std::int32_t corner, std::int32_t edge) {
    return {vw::Vec3i::all(corner), vw::Vec3i::all(corner + edge)};
}

template <class Visit>
void forEachIn(const vw::Box3i& box, Visit visit) {
    for (std::int32_t z = box.min.z; z < box.max.z; ++z) {
        for (std::int32_t y = box.min.y; y < box.max.y; ++y) {
            for (std::int32_t x = box.min.x; x < box.max.x; ++x) visit(vw::Vec3i{x, y, z});
        }
    }
}

struct Ledger {
    std::size_t bytesHeld = 0;
    int allocations = 0;
    int failingAllocation = -1;
    std::size_t budget = SIZE_MAX;
};

/// Counts what it holds, and refuses one allocation, or any past a budget.
template <class T>
struct Counting {
    using value_type = T;
    Ledger* ledger;

    explicit Counting(Ledger& shared) : ledger(&shared) {}
    template <class U>
    Counting(const Counting<U>& other) : ledger(other.ledger) {}

    T* allocate(std::size_t count) {
        if (ledger->allocations++ == ledger->failingAllocation) throw std::bad_alloc();
        if (count * sizeof(T) > ledger->budget - ledger->bytesHeld) throw std::bad_alloc();
        ledger->bytesHeld += count * sizeof(T);
        return std::allocator<T>().allocate(count);
    }
    void deallocate(T* memory, std::size_t count) {
        ledger->bytesHeld -= count * sizeof(T);
        std::allocator<T>().deallocate(memory, count);
    }
    bool operator==(const Counting&) const = default;
};

template <class V>
using CountedVolume = vw::OctreeVolume<V, Counting<std::byte>>;

/// The cells with x + y + z below a level: a shape with no brickMask.
struct Wedge {
    vw::Box3i box;
    std::int64_t level;

    [[nodiscard]] bool holds(const vw::Vec3i& cell) const { return std::int64_t{cell.x} + cell.y + cell.z < level; }
    [[nodiscard]] vw::Box3i bounds() const { return box; }
    [[nodiscard]] vw::Coverage classify(const vw::Box3i& cells) const {
        if (holds(cells.max - vw::Vec3i::all(1))) return vw::Coverage::inside;
        return holds(cells.min) ? vw::Coverage::across : vw::Coverage::outside;
    }
};

/// A volume and a dense array that are given the same random edits.
template <class V>
class Twins {
    using Cell = std::optional<V>;

public:
    Ledger ledger;
    CountedVolume<V> volume{Counting<std::byte>(ledger)};

    Twins(const vw::Box3i& world, std::uint64_t seed) : world_(world), random_(seed), dense_(sizeOf(world)) {}

    /// Edits the volume first, so that the array is unchanged if that throws.
    void edit(Random& random) {
        const vw::Box3i box = random.oneIn(4) ? alignedBox(random) : random.boxIn(world_, random.among({2, 6, 40}));
        const int kinds = random.among({1, 1, 2, 4, 15, 200});
        const V voxel = voxelNumber<V>(random.whole(1, kinds));
        const int action = random.whole(0, 2);
        switch (random.whole(0, 7)) {
            case 0:
            case 1:
                action == 0   ? volume.fillBox(box, voxel)
                : action == 1 ? volume.eraseBox(box)
                              : volume.paintBox(box, voxel);
                return mirror(action, box, voxel, [](const vw::Vec3i&) { return true; });
            case 2:
                return editSphere(action, box, voxel);
            case 3: {
                const vw::Vec3i on = random.cellIn(box);
                const Wedge wedge{box, std::int64_t{on.x} + on.y + on.z};
                return editShape(action, wedge, box, voxel, [&](const vw::Vec3i& cell) { return wedge.holds(cell); });
            }
            case 4:
                return copyNoise(random, random.boxIn(box, 12), kinds);
            case 5:
                return paste(random, box);
            case 6:
                if (random.oneIn(10)) return volume.shrinkToFit();
                if (random.oneIn(5)) return keepOnly(box);
                [[fallthrough]];
            default:
                return editCells(random, random.boxIn(box, 5), kinds, action);
        }
    }

    void check() {
        REQUIRE(faultOfTree(volume) == "");
        REQUIRE(volume.memoryBytes() == ledger.bytesHeld);
        std::uint64_t count = 0;
        int wrong = 0;
        vw::Box3i bounds;
        auto cursor = volume.cursor();
        forEachIn(grown(world_, 1), [&](const vw::Vec3i& cell) {
            const Cell& expected = world_.contains(cell) ? at(cell) : outside_;
            wrong += int{volume.getCell(cell) != expected || cursor.getCell(cell) != expected};
            count += std::uint64_t{expected.has_value()};
            if (expected) bounds = vw::enclosing(bounds, {cell, cell + vw::Vec3i::all(1)});
        });
        REQUIRE(wrong == 0);
        CHECK(volume.cellCount() == count);
        CHECK(volume.bounds() == bounds);
        CHECK(volume.empty() == (count == 0));
        checkRegions(random_.boxIn(world_, 24));
        checkRays();
    }

    void checkEqualToRebuilt() {
        Ledger other;
        CountedVolume<V> rebuilt{Counting<std::byte>(other)};
        rebuilt.generate(world_, [&](const vw::Vec3i& cell) { return at(cell); });
        CHECK(rebuilt == volume);
        rebuilt.putCell(random_.cellIn(world_), voxelNumber<V>(255));
        CHECK(rebuilt != volume);
    }

private:
    static std::size_t sizeOf(const vw::Box3i& box) {
        return static_cast<std::size_t>(box.extent().x * box.extent().y * box.extent().z);
    }

    Cell& at(const vw::Vec3i& cell) {
        const vw::Vec3i offset = cell - world_.min;
        return dense_[std::size_t(offset.x + world_.extent().x * (offset.y + world_.extent().y * offset.z))];
    }

    vw::Box3i alignedBox(Random& random) const {
        const std::int32_t edge = random.among({4, 16});
        const vw::Vec3i cell = random.cellIn(world_);
        const vw::Vec3i corner = vw::Vec3i::from([&](int i) { return cell[i] & -edge; });
        return vw::intersection(world_, {corner, corner + vw::Vec3i::all(edge)});
    }

    /// An action of 0 fills, 1 erases and 2 paints.
    template <class Holds>
    void mirror(int action, const vw::Box3i& box, const V& voxel, Holds holds) {
        forEachIn(box, [&](const vw::Vec3i& cell) {
            if (holds(cell) && (action == 0 || at(cell))) at(cell) = action == 1 ? Cell() : Cell(voxel);
        });
    }

    template <class S, class Holds>
    void editShape(int action, const S& shape, const vw::Box3i& box, const V& voxel, Holds holds) {
        action == 0 ? volume.fill(shape, voxel) : action == 1 ? volume.erase(shape) : volume.paint(shape, voxel);
        mirror(action, box, voxel, holds);
    }

    void editSphere(int action, const vw::Box3i& box, const V& voxel) {
        const auto extent = box.extent();
        const vw::Sphere sphere{(box.min.as<double>() + box.max.as<double>()) / 2,
                                static_cast<double>(std::min({extent.x, extent.y, extent.z})) / 2};
        editShape(action, sphere, box, voxel, [&](const vw::Vec3i& cell) {
            const vw::Vec3d away = cell.as<double>() + vw::Vec3d::all(0.5) - sphere.centre;
            return vw::dot(away, away) <= sphere.radius * sphere.radius;
        });
    }

    void copyNoise(Random& random, const vw::Box3i& box, int kinds) {
        const int sparseness = random.among({1, 2, 12});
        std::vector<V> voxels(sizeOf(box));
        for (V& voxel : voxels) voxel = voxelNumber<V>(random.oneIn(sparseness) ? random.whole(1, kinds) : 0);
        volume.copyFrom(box, voxels, voxelNumber<V>(0));
        auto next = voxels.begin();
        forEachIn(box, [&](const vw::Vec3i& cell) {
            const V& voxel = *next++;
            at(cell) = voxel == voxelNumber<V>(0) ? Cell() : Cell(voxel);
        });
    }

    /// Copies the cells of `box` to somewhere else, by way of another volume.
    void paste(Random& random, const vw::Box3i& box) {
        vw::OctreeVolume<V> piece;
        piece.generate(box, [&](const vw::Vec3i& cell) { return at(cell); });
        const vw::Vec3i offset =
            random.cellIn(vw::Box3i{world_.min - box.min, world_.max - box.max + vw::Vec3i::all(1)});
        volume.paste(piece, offset);
        piece.forEachCell([&](const vw::Vec3i& cell, const V& voxel) { at(cell + offset) = voxel; });
    }

    /// Shrinks the master cell.
    void keepOnly(const vw::Box3i& box) {
        const auto kept = [&](const vw::Vec3i& cell) { return box.contains(cell) ? at(cell) : std::nullopt; };
        volume.generate(world_, kept);
        forEachIn(world_, [&](const vw::Vec3i& cell) { at(cell) = kept(cell); });
    }

    void editCells(Random& random, const vw::Box3i& box, int kinds, int action) {
        for (int count = random.among({1, 8, 300}); count > 0; --count) {
            const vw::Vec3i cell = random.cellIn(box);
            const V voxel = voxelNumber<V>(random.whole(1, kinds));
            const bool isErased = action == 1 || (action == 2 && random.oneIn(2));
            isErased ? volume.eraseCell(cell) : volume.putCell(cell, voxel);
            at(cell) = isErased ? Cell() : Cell(voxel);
        }
    }

    void checkRegions(const vw::Box3i& box) {
        std::vector<V> expected;
        std::size_t count = 0;
        forEachIn(box, [&](const vw::Vec3i& cell) {
            expected.push_back(at(cell).value_or(voxelNumber<V>(0)));
            count += std::size_t{at(cell).has_value()};
        });
        std::vector<V> copied(expected.size(), voxelNumber<V>(9));
        volume.copyTo(box, copied, voxelNumber<V>(0));
        CHECK((copied == expected));
        std::size_t inRegions = 0;
        volume.forEachRegion(box, [&](const vw::Box3i& region, const V&) { inRegions += sizeOf(region); });
        CHECK(inRegions == count);
    }

    void checkRays() {
        HardLines<vw::Ray3d> draw(random_, world_);
        for (int i = 0; i < 10; ++i) {
            const vw::Ray3d ray = draw();
            vw::Hit<double, V> expected;
            for (const auto& visit : vw::walk(ray, world_)) {
                if (at(visit.cell) && !expected) expected = {visit.cell, visit.normal, visit.tEnter, *at(visit.cell)};
            }
            CHECK(vw::traceCell(volume, ray) == expected);
        }
    }

    vw::Box3i world_;
    Random random_;
    std::vector<Cell> dense_;
    Cell outside_;
};

/// Fills `box` with voxels that all differ from their neighbours.
template <class Target>
void speckle(Target& volume, const vw::Box3i& box) {
    volume.generate(box, [](const vw::Vec3i& cell) { return std::uint32_t(std::hash<vw::Vec3i>{}(cell)); });
}

}  // namespace

TYPE_TO_STRING(Wide);

TEST_CASE_TEMPLATE("random edits match a dense array, around zero and at both ends of the index range", V, std::uint8_t,
                   std::uint32_t, Wide) {
    for (const vw::Box3i& world : {cubeAt(-17, 35), cubeAt(-limit, 32), cubeAt(limit - 32, 32), cubeAt(56, 20),
                                   vw::Box3i{{-150, -2, 4094}, {150, 5, 4100}}}) {
        Random random(std::uint64_t(world.min.x) + sizeof(V));
        Twins<V> twins(world, 1);
        for (int step = 1; step <= 1000; ++step) {
            INFO("step ", step, " in ", world);
            twins.edit(random);
            REQUIRE(faultOfTree(twins.volume) == "");
            if (step % 10 == 0) twins.check();
            if (step % 100 == 0) twins.checkEqualToRebuilt();
        }
    }
}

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

TEST_CASE("edits that move the master cell, or change thousands of cells, survive each allocation failing") {
    using Counted = CountedVolume<std::uint32_t>;
    const std::function<void(Counted&)> edits[] = {
        [](Counted& volume) { volume.putCell({limit - 1, -limit, 5}, 9); },
        [](Counted& volume) { volume.fillBox(cubeAt(-90, 101), 9); },
        [](Counted& volume) { volume.erase(vw::Sphere{{0, 0, 0}, 22}); },
        [](Counted& volume) { volume.paste(volume, {3, 70, 1}); },
        [](Counted& volume) { volume.reserve(100'000, 1'000'000); },
        [](Counted& volume) { volume.shrinkToFit(); },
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
                CHECK(faultOfTree(volume) == "");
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
    const auto peak = churn();
    for (int round = 0; round < 10; ++round) CHECK((churn() == peak));
}

TEST_CASE("ten million edits that end where they began need no more of the pool than the first million") {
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
    CHECK(volume == before);
    CHECK(volume.memoryBytes() == inspection.cellsInUse * vw::detail::bytesPerNode + inspection.voxelBytesInUse);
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

TEST_CASE("edits all over the index range match a map, on whichever side of the master cell they fall") {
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
    volume.reserve((1 << 20) / vw::detail::bytesPerNode);
    CHECK_NOTHROW(speckle(volume, cubeAt(0, 32)));

    volume = {};
    volume.setMemoryLimit(1 << 20);
    volume.reserve(0, 1 << 20);
    CHECK_NOTHROW(volume.fill(vw::Sphere{{0, 0, 0}, 60}, 1));
    CHECK(volume.memoryBytes() <= 1 << 20);
}
