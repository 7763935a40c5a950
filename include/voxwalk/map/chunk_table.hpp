// A hash table of chunks, which are 16 cells wide and have 64 bricks, as the tree's lowest branches do.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "../octree/children.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The corner of the chunk that holds `cell`.
inline Vec3i chunkOf(const Vec3i& cell) noexcept { return placeAround(cell, 1).corner; }

/// For each brick, an index into some array, in which 0 stands for nothing.
struct Chunk {
    std::array<std::uint32_t, childCount> bricks{};

    [[nodiscard]] std::uint64_t used() const noexcept {
        return childrenWhere([this](int brick) { return bricks[std::size_t(brick)] != 0; });
    }
    std::uint32_t& operator[](int brick) noexcept { return bricks[std::size_t(brick)]; }
    std::uint32_t operator[](int brick) const noexcept { return bricks[std::size_t(brick)]; }
};

/// By their corners.
using ChunkTable = std::unordered_map<Vec3i, Chunk>;

/// With the table's own links, and the allocator's.
inline constexpr std::size_t bytesPerChunk = sizeof(Chunk) + 48;

/// Finds bricks' entries, and remembers the last chunk. `Table` is const for reading; otherwise missing chunks are
/// added.
template <class Table>
class ChunkCursor {
public:
    explicit ChunkCursor(Table& table) noexcept : table_(table) {}

    /// That of the brick that holds `cell`.
    VOXWALK_ALWAYS_INLINE auto& operator[](const Vec3i& cell) {
        if (const Vec3i corner = chunkOf(cell);
            ((corner.x ^ corner_.x) | (corner.y ^ corner_.y) | (corner.z ^ corner_.z)) != 0)
            moveTo(corner);
        return chunk_->bricks[std::size_t(childAt(cell, 1))];
    }

private:
    VOXWALK_NOINLINE void moveTo(Vec3i corner) {
        if constexpr (std::is_const_v<Table>) {
            static constexpr Chunk nothing;
            const auto found = table_.find(corner);
            chunk_ = found == table_.end() ? &nothing : &found->second;
        } else {
            chunk_ = &table_[corner];
        }
        corner_ = corner;
    }

    Table& table_;
    Vec3i corner_ = Vec3i::all(1);  // of no chunk
    std::conditional_t<std::is_const_v<Table>, const Chunk, Chunk>* chunk_ = nullptr;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
