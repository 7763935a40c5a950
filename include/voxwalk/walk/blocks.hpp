// Walking a chunked world block by block.
#pragma once

#include <cstdint>

#include "range.hpp"
#include "traversal.hpp"

namespace voxwalk {

/// One block of a coarse walk.
template <int N>
struct BlockVisit {
    Vec<std::int32_t, N> block;  ///< Its index: a cell's index divided by the block size, rounded down.
    Box<std::int32_t, N> cells;  ///< Its cells, cut to the walk's bounds. Use them as the bounds of a fine walk.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <Line L>
class BlockWalker;

template <Line L>
struct BlockPlan {
    WalkPlan<L> fine;
    CellOf<L> size;

    [[nodiscard]] VOXWALK_INLINE BlockWalker<L> start() const noexcept { return BlockWalker<L>(*this); }
};

template <Line L>
class BlockWalker {
    static constexpr int N = L::dimensions;

public:
    BlockWalker() = default;

    VOXWALK_HOST_DEVICE explicit BlockWalker(const BlockPlan<L>& plan) noexcept
        : bounds_(intersection(plan.fine.bounds, indexRange<N>())), size_(plan.size), rules_(plan.fine.rules) {
        if (!BoxOf<L>{{}, size_}.empty()) cells_ = Traversal<L>(plan.fine.line, bounds_, rules_);
    }

    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return cells_.done(); }

    [[nodiscard]] VOXWALK_HOST_DEVICE BlockVisit<N> visit() const noexcept {
        const CellOf<L> cell = cells_.cell();
        BlockVisit<N> found;
        for (int i = 0; i < N; ++i) {
            found.block[i] = cell[i] / size_[i] - std::int32_t{cell[i] % size_[i] < 0};
            const std::int64_t low = std::int64_t{found.block[i]} * size_[i];
            found.cells.min[i] = static_cast<std::int32_t>(greater<std::int64_t>(low, bounds_.min[i]));
            found.cells.max[i] = static_cast<std::int32_t>(lesser<std::int64_t>(low + size_[i], bounds_.max[i]));
        }
        return found;
    }

    VOXWALK_HOST_DEVICE void advance() noexcept {
        do {
            cells_.leave(visit().cells);
        } while (!done() && !isNewBlock());
    }

private:
    /// Only under supercover can a walk come back to a block.
    [[nodiscard]] VOXWALK_HOST_DEVICE bool isNewBlock() const noexcept {
        return rules_.ties != Ties::supercover ||
               Traversal<L>(cells_.line(), visit().cells, rules_).cell() == cells_.cell();
    }

    Traversal<L> cells_;
    BoxOf<L> bounds_;
    CellOf<L> size_;
    Rules rules_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// What walkBlocks returns: a view of BlockVisit values.
template <Line L>
using BlockWalk = detail::SteppedRange<detail::BlockWalker<L>, detail::BlockPlan<L>>;

/// The blocks of `blockSize` cells in which `walk(line, bounds, rules)` has a cell, once each and nearest first.
///
/// `walk(line, visit.cells, rules)` then gives exactly the plain walk's cells, normals and times in that block. A size
/// that is not positive gives no blocks. Each block takes constant time, whatever its size.
template <Line L>
[[nodiscard]] VOXWALK_INLINE BlockWalk<L> walkBlocks(const L& line, const CellOf<L>& blockSize, const BoxOf<L>& bounds,
                                                     Rules rules = {}) noexcept {
    return BlockWalk<L>({{line, bounds, rules}, blockSize});
}

/// The same within the index range.
template <Line L>
[[nodiscard]] VOXWALK_INLINE BlockWalk<L> walkBlocks(const L& line, const CellOf<L>& blockSize,
                                                     Rules rules = {}) noexcept {
    return walkBlocks(line, blockSize, indexRange<L::dimensions>(), rules);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
