// Moving and resizing the master cell, so that the tree's depth follows the occupied extent.
#pragma once

#include <array>
#include <cstdint>

#include "leaves.hpp"
#include "storage.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The master cell of a Storage. Nothing here changes what the volume holds.
template <class V, class Allocator>
class Master {
public:
    explicit Master(Storage<Allocator>& storage) noexcept : storage_(storage), place_(storage.master) {}

    /// Makes the master cell hold `cells`, a box in the index range that is not empty. An empty pool gets a master
    /// cell with no occupied part, which fit() takes away again. Returns whether it changed.
    bool growToHold(const Box3i& cells) {
        const PoolView pool = storage_.view();
        const Vec3i& corner = place_.corner;
        const bool startsBelow = cells.min.x < corner.x || cells.min.y < corner.y || cells.min.z < corner.z;
        if (!startsBelow && pool.reaches(pool.offsetOf(cells.max - Vec3i::all(1)))) return false;
        if (pool.empty()) {
            start(cells);
        } else {
            grow(cells);
        }
        return true;
    }

    /// Whether fit() can have work after cells were only added or painted: a lone solid part may have been broken, or
    /// all the parts may have become one solid.
    [[nodiscard]] bool mayChangeWithoutErasing() const noexcept {
        const std::uint64_t parts = storage_[masterCell].occupancy;
        return parts == allParts || (parts & (parts - 1)) == 0;
    }

    /// Gives the master cell the lowest level that holds everything with no solid cell broken. Needs no memory.
    VOXWALK_NOINLINE void fit() noexcept {
        if (storage_.view().empty()) return;
        if (storage_[masterCell].occupancy == 0) return storage_.clear();
        while (place_.level > 1 && lower()) {}
        if (masterAround(storage_.view().looseBounds(), place_.level + 1).corner == place_.corner &&
            leaves_.hasEqualSolidParts(storage_[masterCell])) {
            raiseSolid();
        }
    }

private:
    /// Up to 64 cells of one level, taken out of the tree.
    struct Parts {
        struct Part {
            Vec3i corner;
            PoolCell cell;
        };
        std::array<Part, partCount> parts;
        std::size_t count = 0;

        [[nodiscard]] const Part* begin() const noexcept { return parts.data(); }
        [[nodiscard]] const Part* end() const noexcept { return parts.data() + count; }
        void add(const Vec3i& corner, const PoolCell& cell) noexcept { parts[count++] = {corner, cell}; }
    };

    static Place masterAround(const Box3i& cells, int level) noexcept {
        const std::int32_t edge = partEdge(lesser(level, topLevel));
        return {Vec3i::from([&](int i) { return cells.min[i] & -edge; }), level};
    }

    static bool fitsIn(const Box3i& cells, int level) noexcept {
        const auto fits = [&](int i) { return ((cells.max[i] - 1) >> 2 * level) - (cells.min[i] >> 2 * level) < 4; };
        return fits(0) && fits(1) && fits(2);
    }

    VOXWALK_NOINLINE void grow(const Box3i& cells) {
        const auto wanted = [&] { return enclosing(cells, storage_.view().looseBounds()); };
        while (!fitsIn(wanted(), place_.level)) raise();
        install(takeParts(), masterAround(wanted(), place_.level));
    }

    VOXWALK_NOINLINE void start(const Box3i& cells) {
        int level = 1;
        while (!fitsIn(cells, level)) ++level;
        const std::uint32_t block = storage_.allocateBlock();
        storage_.store(masterCell, {0, block, Form::branch});
        place_ = masterAround(cells, level);
    }

    void addParts(Parts& parts, const PoolCell& branch, const Place& place) const noexcept {
        for (const int part : SetBits(branch.occupancy)) {
            parts.add(place.part(part).corner, storage_[branch.link + std::uint32_t(part)]);
        }
    }

    [[nodiscard]] Parts takeParts() const noexcept {
        Parts parts;
        addParts(parts, storage_[masterCell], place_);
        return parts;
    }

    /// Makes `parts` all that the master cell has, and moves it to `place`.
    void install(const Parts& parts, const Place& place) noexcept {
        PoolCell master{0, storage_[masterCell].link, Form::branch};
        for (std::uint32_t part = 0; part < partCount; ++part) storage_.store(master.link + part, {});
        for (const auto& [corner, cell] : parts) adopt(master, partAt(corner - place.corner, place.level), cell);
        storage_.store(masterCell, master);
        place_ = place;
    }

    void adopt(PoolCell& branch, int part, const PoolCell& cell) noexcept {
        branch.occupancy |= bitAt(part);
        storage_.store(branch.link + std::uint32_t(part), cell);
    }

    /// Goes up a level. The old master cell straddled up to eight aligned cells, which become the new one's parts.
    void raise() {
        const Place higher = masterAround(storage_.view().looseBounds(), place_.level + 1);
        const Parts parts = takeParts();
        std::uint64_t parents = 0;
        for (const auto& part : parts) parents |= bitAt(partAt(part.corner - higher.corner, higher.level));
        storage_.reserveBlocks(std::size_t(countBits(parents)));

        Parts grouped;
        for (const int parent : SetBits(parents)) {
            PoolCell branch{0, storage_.allocateBlock(), Form::branch};
            for (const auto& [corner, cell] : parts) {
                if (partAt(corner - higher.corner, higher.level) != parent) continue;
                adopt(branch, partAt(corner, place_.level), cell);
            }
            grouped.add(higher.part(parent).corner, branch);
        }
        install(grouped, higher);
    }

    /// Goes up a level where the master cell is aligned and its parts are one solid cube.
    VOXWALK_NOINLINE void raiseSolid() noexcept {
        const std::uint32_t first = storage_[masterCell].link;
        for (std::uint32_t part = 1; part < partCount; ++part) leaves_.release(storage_[first + part]);
        Parts cube;
        cube.add(place_.corner, storage_[first]);
        install(cube, {place_.corner, place_.level + 1});
    }

    /// Goes down a level, if the parts of the parts fit in one cell.
    bool lower() noexcept {
        const PoolCell master = storage_[masterCell];
        Box3i occupied;
        for (const int part : SetBits(master.occupancy)) {
            const PoolCell cell = storage_[master.link + std::uint32_t(part)];
            occupied = enclosing(occupied, place_.part(part).boxOfParts(rangeOf(cell.occupancy)));
            if (cell.form != Form::branch || !fitsIn(occupied, place_.level - 1)) return false;
        }
        Parts parts;
        for (const auto& [corner, branch] : takeParts()) {
            addParts(parts, branch, {corner, place_.level - 1});
            storage_.freeBlock(branch.link);
        }
        install(parts, masterAround(occupied, place_.level - 1));
        return true;
    }

    Storage<Allocator>& storage_;
    Place& place_;
    Leaves<V, Allocator> leaves_{storage_};
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
