// What one scan says of each cell, as two bits: a beam crossed it, and a beam ended in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "../support/failure.hpp"
#include "../walk/walker.hpp"
#include "chunk_table.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

[[noreturn]] VOXWALK_NOINLINE inline void failOverMapLimit() {
    fail(std::length_error("voxwalk: the scan would take the map past its memory limit"));
}

class Marks {
public:
    struct Brick {
        std::uint64_t crossed = 0;
        std::uint64_t hit = 0;
    };

    /// Throws std::length_error as soon as it has more bricks than `most`.
    explicit Marks(std::size_t most) : most_(most) {}
    Marks(const Marks&) = delete;
    Marks& operator=(const Marks&) = delete;
    ~Marks() = default;

    [[nodiscard]] const ChunkTable& chunks() const noexcept { return chunks_; }
    [[nodiscard]] const Brick& operator[](std::uint32_t entry) const noexcept { return bricks_[entry]; }

    /// The brick that holds `cell`.
    VOXWALK_ALWAYS_INLINE Brick& brickAt(const Vec3i& cell) {
        std::uint32_t& entry = cursor_[cell];
        if (entry == 0) {
            if (bricks_.size() > most_) failOverMapLimit();
            entry = static_cast<std::uint32_t>(bricks_.size());
            bricks_.emplace_back();
        }
        return bricks_[entry];
    }

    void hit(const Vec3i& cell) { brickAt(cell).hit |= bitAt(childAt(cell, 0)); }

    /// Marks the cells of `beam` within `bounds`, by the exact walk.
    VOXWALK_NOINLINE void cross(const Segment3d& beam, const Box3i& bounds) {
        Traversal<Segment3d> cells(beam, bounds, {.ends = Ends::closed});
        for (; !cells.done(); cells.advance()) brickAt(cells.cell()).crossed |= bitAt(childAt(cells.cell(), 0));
    }

private:
    std::size_t most_;
    ChunkTable chunks_;
    ChunkCursor<ChunkTable> cursor_{chunks_};
    std::vector<Brick> bricks_{1};
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
