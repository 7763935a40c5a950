// A volume beside a dense array, and an allocator that counts and can fail.
#pragma once

#include <doctest/doctest.h>
#include <voxwalk/voxwalk.hpp>

#include <algorithm>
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

inline constexpr std::int32_t limit = vw::indexLimit;

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool isSlowBuild = true;
#else
inline constexpr bool isSlowBuild = false;
#endif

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

inline vw::Box3i cubeAt(std::int32_t corner, std::int32_t edge) {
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
    std::size_t peakBytes = 0;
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
        ledger->peakBytes = std::max(ledger->peakBytes, ledger->bytesHeld);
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
        switch (random.whole(0, 8)) {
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
                return replace(random, box);
            case 7:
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

    /// A snapshot, and what it must hold.
    struct Saved {
        vw::Snapshot<V> snapshot;
        std::vector<Cell> dense;
    };

    [[nodiscard]] Saved save() const { return {volume.snapshot(), dense_}; }

    void restore(const Saved& saved) {
        volume.restore(saved.snapshot);
        dense_ = saved.dense;
    }

    void clear() {
        volume.clear();
        std::ranges::fill(dense_, Cell());
    }

    void check(const Saved& saved) const {
        int wrong = 0;
        auto cursor = saved.snapshot.cursor();
        forEachIn(world_,
                  [&](const vw::Vec3i& cell) { wrong += int{cursor.getCell(cell) != saved.dense[indexOf(cell)]}; });
        REQUIRE(wrong == 0);
    }

    /// Holds forEachChange, from a snapshot to the volume, to all that it promises.
    void checkChangesSince(const Saved& saved) const {
        std::vector<bool> isCovered(dense_.size());
        int wrong = 0;
        vw::forEachChange(saved.snapshot, volume, [&](const vw::Box3i& box) {
            REQUIRE(world_.encloses(box));
            std::size_t changed = 0;
            forEachIn(box, [&](const vw::Vec3i& cell) {
                const std::size_t i = indexOf(cell);
                wrong += int{isCovered[i]};
                isCovered[i] = true;
                changed += std::size_t{saved.dense[i] != dense_[i]};
            });
            wrong += int{changed == 0 || (sizeOf(box) > 64 && changed != sizeOf(box))};
        });
        for (std::size_t i = 0; i < dense_.size(); ++i) wrong += int{!isCovered[i] && saved.dense[i] != dense_[i]};
        REQUIRE(wrong == 0);
        CHECK((saved.snapshot == volume) == (saved.dense == dense_));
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

    [[nodiscard]] std::size_t indexOf(const vw::Vec3i& cell) const {
        const vw::Vec3i offset = cell - world_.min;
        return std::size_t(offset.x + world_.extent().x * (offset.y + world_.extent().y * offset.z));
    }

    Cell& at(const vw::Vec3i& cell) { return dense_[indexOf(cell)]; }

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

    /// Takes a part of the volume out, changes it, and puts another part back.
    void replace(Random& random, const vw::Box3i& box) {
        const vw::Box3i taken = random.oneIn(2) ? box : random.boxIn(world_, 40);
        vw::OctreeVolume<V> chunk;
        chunk.replace(taken, volume);
        forEachIn(world_, [&](const vw::Vec3i& cell) {
            if (chunk.getCell(cell) != (taken.contains(cell) ? at(cell) : std::nullopt))
                FAIL("the chunk is wrong at ", cell);
        });
        chunk.fillBox(random.oneIn(2) ? alignedBox(random) : random.boxIn(world_, 30), voxelNumber<V>(1));
        chunk.generate(random.boxIn(box, 9), [&](const vw::Vec3i&) { return voxelNumber<V>(random.whole(1, 5)); });
        volume.replace(box, chunk);
        forEachIn(box, [&](const vw::Vec3i& cell) { at(cell) = chunk.getCell(cell); });
    }

    /// Shrinks the root.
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

TYPE_TO_STRING(Wide);
