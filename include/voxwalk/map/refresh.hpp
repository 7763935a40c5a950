// Bringing a map's volumes up to date with its log-odds, in one edit that goes only to the bricks that changed.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "../octree/volume.hpp"
#include "odds.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Some bricks, as the children that lead to them in each node above.
class BrickSet {
public:
    void add(const Vec3i& chunk, std::uint64_t bricks) {
        if (bricks == 0) return;
        bounds_ = enclosing(bounds_, Place{chunk, 1}.boxOfChildren(rangeOf(bricks)));
        children_[1][chunk] = bricks;
        for (int level = 2; level < topLevel; ++level) {
            std::uint64_t& children = children_[level][placeAround(chunk, level).corner];
            if (std::exchange(children, children | bitAt(childAt(chunk, level))) != 0) return;
        }
    }

    [[nodiscard]] const Box3i& bounds() const noexcept { return bounds_; }

    /// All of them for a root that is not aligned to its size.
    [[nodiscard]] std::uint64_t childrenOf(const Place& place) const {
        if (place.level >= topLevel || placeAround(place.corner, place.level).corner != place.corner)
            return allChildren;
        const auto found = children_[place.level].find(place.corner);
        return found == children_[place.level].end() ? 0 : found->second;
    }

private:
    std::unordered_map<Vec3i, std::uint64_t> children_[topLevel];  // by level and corner
    Box3i bounds_;
};

/// Makes some bricks hold the occupied cells, or with `keepsUnknown` all that are not free.
struct RefreshBrush {
    static constexpr bool addsCells = true;
    static constexpr bool neverErases = false;
    static constexpr bool fillsBounds = false;
    static constexpr bool followsSurface = false;

    /// The grey of a file without colours.
    static constexpr Voxel voxel{200, 200, 200, 0};

    const BrickSet& changed;
    const Odds& odds;
    ChunkCursor<const ChunkTable>& cursor;
    bool keepsUnknown;
    Box3i bounds = changed.bounds();

    [[nodiscard]] std::uint64_t childrenOf(const Place& place) const { return changed.childrenOf(place); }

    template <class Leaves>
    [[nodiscard]] static Stroke<Voxel> stroke(const Leaves&, const Node&, const Place&) noexcept {
        return {Action::descend};
    }

    template <class Leaves>
    [[nodiscard]] Node brick(Leaves& leaves, const Node&, const Place& place) const {
        const std::uint32_t entry = cursor[place.corner];
        return leaves.make(
            keepsUnknown ? ~odds.cellsIn(Occupancy::free, entry) : odds.cellsIn(Occupancy::occupied, entry), voxel);
    }
};

inline void refresh(OctreeVolume<>& volume, const Odds& odds, const BrickSet& changed, bool keepsUnknown) {
    ChunkCursor cursor(odds.chunks);
    VolumeAccess::apply(volume, RefreshBrush{changed, odds, cursor, keepsUnknown});
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
