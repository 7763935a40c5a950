// The one descent that carries out every edit of a region.
#pragma once

#include <cstdint>
#include <string>

#include "../support/failure.hpp"
#include "brushes.hpp"
#include "leaves.hpp"
#include "master.hpp"
#include "transaction.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

[[noreturn]] VOXWALK_NOINLINE inline void failOutsideIndexRange(const Vec<std::int64_t, 3>& cell) {
    fail(std::out_of_range("voxwalk: the edit reaches cell (" + std::to_string(cell.x) + ", " + std::to_string(cell.y) +
                           ", " + std::to_string(cell.z) + "), outside the index range [-2^30, 2^30)"));
}

/// Throws unless `cells`, which is not empty, lies in the index range.
inline void requireInIndexRange(const Box<std::int64_t, 3>& cells) {
    const Box<std::int64_t, 3> range{indexRange().min, indexRange().max};
    if (!range.contains(cells.min)) failOutsideIndexRange(cells.min);
    if (!range.encloses(cells)) failOutsideIndexRange(cells.max - Vec<std::int64_t, 3>::all(1));
}

/// Applies a brush to a Storage, and leaves the tree minimal. If anything throws, the volume holds what it held.
template <class V, class Allocator, class Brush>
class Editor {
public:
    static void apply(Storage<Allocator>& storage, const Brush& brush) {
        if (brush.bounds.empty()) return;
        requireInIndexRange({brush.bounds.min, brush.bounds.max});
        if (!Brush::addsCells && storage.view().empty()) return;
        Editor(storage, brush).run();
    }

private:
    /// Whether a cell was in the tree before this edit. Fresh ones need no undoing: they go when their block does.
    enum class Age : std::uint8_t { old, fresh };

    Editor(Storage<Allocator>& storage, const Brush& brush) : storage_(storage), brush_(brush) {}

    VOXWALK_FLATTEN void run() {
        const bool hasGrown = Brush::addsCells && master_.growToHold(brush_.bounds);
        if (Brush::followsSurface && isEstimatedTooLarge()) failOverLimit(storage_.limit);
        if (!Brush::followsSurface || !editBelowMaster()) editBranch(masterCell, storage_.master);
        transaction_.commit();
        if (hasGrown || !Brush::neverErases || master_.mayChangeWithoutErasing()) master_.fit();
    }

    /// Edits the parts of a branch, and returns it as it then is.
    PoolCell editBranch(std::uint32_t index, const Place& place) {
        const PoolCell branch = storage_[index];
        setOccupancy<Age::old>(index, branch, editParts<Age::old>(branch, place));
        return storage_[index];
    }

    /// Edits the smallest branch that holds all of the brush's bounds, as those above it seldom change. False if they
    /// must: then going over the same cells again from the master cell changes nothing else.
    bool editBelowMaster() {
        const PoolView pool = storage_.view();
        const Offset low = pool.offsetOf(brush_.bounds.min);
        const Offset high = pool.offsetOf(brush_.bounds.max - Vec3i::all(1));
        const int level = greater(highestBit((low.x ^ high.x) | (low.y ^ high.y) | (low.z ^ high.z) | 1) / 2, 1);
        if (level >= pool.master.level || !pool.reaches(low)) return false;
        const std::uint32_t index = pool.find(low, level).index;
        if (pool.form[index] != Form::branch) return false;
        const PoolCell branch = editBranch(index, placeAround(brush_.bounds.min, level));
        return branch.occupancy != 0 && !leaves_.hasEqualSolidParts(branch);
    }

    [[nodiscard]] std::uint64_t partsToEdit(const PoolCell& cell, const Place& place) const noexcept {
        return place.partsMeeting(brush_.bounds) & (Brush::addsCells ? allParts : cell.occupancy);
    }

    /// Returns the branch's new occupancy.
    template <Age PartsAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE std::uint64_t editParts(const PoolCell branch, const Place& place) {
        std::uint64_t occupancy = branch.occupancy;
        const SetBits parts(partsToEdit(branch, place));
        const auto note = [&](int part, bool isOccupied) {
            occupancy = (occupancy & ~bitAt(part)) | std::uint64_t{isOccupied} << part;
        };
        if (place.level > 1) {
            for (const int part : parts)
                note(part, editCell<PartsAge>(branch.link + std::uint32_t(part), place.part(part)));
        } else {
            const Place parent{place.corner, 1};
            const Brush brush = brush_;  // a copy, which the pool's stores cannot change
            for (const int part : parts)
                note(part, editBrick<PartsAge>(brush, branch.link + std::uint32_t(part), parent.part(part)));
        }
        return occupancy;
    }

    /// Returns whether the brick now holds anything.
    template <Age CellAge>
    VOXWALK_ALWAYS_INLINE bool editBrick(const Brush& brush, std::uint32_t index, const Place& place) {
        const PoolCell old = storage_[index];
        return replace<CellAge>(index, old, [&] { return brush.brick(leaves_, old, place); }).occupancy != 0;
    }

    /// Returns whether the cell now holds anything.
    template <Age CellAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool editCell(std::uint32_t index, const Place& place) {
        PoolCell cell = storage_[index];
        Stroke<V> stroke = brush_.stroke(leaves_, cell, place);
        if (stroke.action == Action::keep) return cell.form != Form::empty;

        if (stroke.action == Action::descend) {
            std::uint64_t occupancy = 0;
            if (cell.form == Form::branch) {
                occupancy = editParts<CellAge>(cell, place);
            } else {
                cell = breakSolidCell<CellAge>(index, cell);
                occupancy = editParts<Age::fresh>(cell, place);
            }
            if (occupancy == 0) {
                stroke = {Action::erase};
            } else if (leaves_.hasEqualSolidParts({occupancy, cell.link, Form::branch})) {
                stroke = {Action::fill, leaves_.voxel(storage_[cell.link])};
            } else {
                setOccupancy<CellAge>(index, cell, occupancy);
                return true;
            }
        }
        const bool isFilled = stroke.action == Action::fill;
        replace<CellAge>(index, cell, [&] { return leaves_.make(isFilled ? allParts : 0, stroke.voxel); });
        return isFilled;
    }

    /// Turns a solid or empty cell into a branch whose parts are all like it.
    template <Age CellAge>
    VOXWALK_NOINLINE PoolCell breakSolidCell(std::uint32_t index, const PoolCell& leaf) {
        const V voxel = leaf.form == Form::solid ? leaves_.voxel(leaf) : V{};
        const PoolCell branch = replace<CellAge>(
            index, leaf, [&] { return PoolCell{leaf.occupancy, storage_.allocateBlock(), Form::branch}; });
        for (const int part : SetBits(leaf.occupancy)) {
            storage_.store(branch.link + std::uint32_t(part), leaves_.make(allParts, voxel));
        }
        return branch;
    }

    /// Overwrites `old`, the cell at `index`, with what `make` returns.
    template <Age CellAge, class Make>
    VOXWALK_ALWAYS_INLINE PoolCell replace(std::uint32_t index, const PoolCell& old, Make make) {
        if (CellAge == Age::old) transaction_.prepare();
        const PoolCell cell = make();
        if (cell == old) return cell;
        if (CellAge == Age::old) {
            transaction_.replace(index, old, cell);
        } else {
            transaction_.release(old);
            storage_.store(index, cell);
        }
        return cell;
    }

    template <Age CellAge>
    void setOccupancy(std::uint32_t index, const PoolCell& branch, std::uint64_t occupancy) {
        if (occupancy == branch.occupancy) return;
        if (CellAge == Age::old) {
            transaction_.prepare();
            transaction_.setOccupancy(index, branch, occupancy);
        } else {
            storage_.occupancy(index) = occupancy;
        }
    }

    [[nodiscard]] bool isEstimatedTooLarge() const {
        // No block is under 16 cells wide, and those above the lowest are fewer than the lowest.
        const Vec3d span = brush_.bounds.extent().template as<double>() * (1.0 / 16) + Vec3d::all(2);
        const auto blocksLeft = static_cast<double>(storage_.blocksLeft());
        if (2 * span.x * span.y * span.z <= blocksLeft) return false;
        constexpr int paths = 64;
        std::uint64_t random = 1;
        return estimatedBlocks(storage_[masterCell], storage_.master, paths, random) > blocksLeft;
    }

    /// Knuth's estimate of the blocks that the edit needs below `cell`. It shares some paths out among the parts that
    /// it would descend into. Where those are too many, a random few stand for all.
    [[nodiscard]] VOXWALK_NOINLINE double estimatedBlocks(const PoolCell& cell, const Place& place, int paths,
                                                          std::uint64_t& random) const {
        std::uint64_t open = place.level > 1 ? partsToDescend(cell, place) : 0;
        const int openCount = countBits(open);
        const int followed = lesser(openCount, paths);
        double blocks = 0;
        for (int left = openCount; left > openCount - followed; --left) {
            random = random * 6364136223846793005 + 1442695040888963407;
            std::uint64_t rest = open;
            for (auto skip = (random >> 32) % std::uint64_t(left); skip > 0; --skip) rest &= rest - 1;
            const int part = lowestBit(rest);
            open &= ~bitAt(part);
            const PoolCell below = partOf(cell, part);
            const double own = below.form == Form::branch ? 0 : 1;
            blocks += (own + estimatedBlocks(below, place.part(part), paths / followed, random)) * openCount / followed;
        }
        return blocks;
    }

    [[nodiscard]] PoolCell partOf(const PoolCell& cell, int part) const noexcept {
        return cell.form == Form::branch ? storage_[cell.link + std::uint32_t(part)] : cell;
    }

    [[nodiscard]] std::uint64_t partsToDescend(const PoolCell& cell, const Place& place) const {
        std::uint64_t parts = 0;
        for (const int part : SetBits(partsToEdit(cell, place))) {
            const Action action = brush_.stroke(leaves_, partOf(cell, part), place.part(part)).action;
            parts |= std::uint64_t{action == Action::descend} << part;
        }
        return parts;
    }

    Storage<Allocator>& storage_;
    const Brush& brush_;
    Leaves<V, Allocator> leaves_{storage_};
    Master<V, Allocator> master_{storage_};
    Transaction<V, Allocator> transaction_{storage_};
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
