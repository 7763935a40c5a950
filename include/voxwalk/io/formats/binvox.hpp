// .binvox: a dense grid in runs, with y fastest and x slowest.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "../../octree/builder.hpp"
#include "../bytes.hpp"
#include "../contents.hpp"
#include "../text.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::binvox {

inline constexpr std::string_view signature = "#binvox";

struct Header {
    Vec3i size;
    Vec3d origin;
    double cellSize = 1;
    int level = 1;  ///< Of the smallest root that holds the grid.
};

inline Header readHeader(Input& input) {
    Header header;
    Vec3i& size = header.size;
    bool hasScale = false;
    double scale = 0;
    readTextHeader(input, [&](std::string_view key, std::string_view values) {
        if (key == "dim") return parseNumbers(values, size.x, size.z, size.y);
        if (key == "translate") return parseNumbers(values, header.origin.x, header.origin.y, header.origin.z);
        if (key == "scale") return hasScale = parseNumbers(values, scale);
        return true;
    });
    if (Box3i{{}, size}.empty()) input.refuse("the header has no positive \"dim\"");
    const std::int32_t longest = greater(size.x, greater(size.y, size.z));
    if (longest > indexLimit) input.refuse("the grid is wider than the index range");
    if (!input.ok()) return header;

    if (hasScale) header.cellSize = scale / longest;
    if (!isUsableGrid(header.origin, Vec3d::all(header.cellSize)) || header.cellSize < 0)
        input.refuse("the header's \"scale\" is not positive");
    while (childEdge(header.level + 1) < longest) ++header.level;
    return header;
}

/// Refuses runs that do not fill the grid exactly, before anything the size of the grid is allocated.
inline void checkRuns(Input input, const Vec3i& size) {
    const auto layer = std::uint64_t(size.y) * std::uint64_t(size.z);
    if (layer > allChildren / std::uint64_t(size.x)) return input.refuse("the grid has more than 2^64 cells");
    for (std::uint64_t left = layer * std::uint64_t(size.x); left > 0 && input.ok();) {
        const std::uint8_t length = input.read<std::array<std::uint8_t, 2>>()[1];
        if (length > left) return input.refuse("a run passes the end of the grid", input.offset() - 2);
        left -= length;
    }
    if (!isBlank(input.rest())) input.refuse("there are more runs than the grid has room for");
}

/// Turns checked runs into nodes, one slab across x at a time, so that the grid is never whole in memory.
template <class Allocator>
class SlabReader {
public:
    SlabReader(Input& input, const Vec3i& size, Builder<Voxel, Allocator>& builder) noexcept
        : input_(input), size_(size), builder_(builder) {}

    /// The most that it holds: four slabs of bricks, and less than four more for their masks and the levels above.
    [[nodiscard]] std::uint64_t workingBytes() const noexcept { return 8 * sizeof(Node) * slabCells(0); }

    PendingChildren readRoot(int level) { return childrenAt(readFourSlabs(level - 1), level - 1, 0, 0); }

private:
    /// The nodes of one level that share an x, with y fastest. It has none if it lies beyond the grid.
    using Slab = std::vector<Node>;

    [[nodiscard]] std::size_t cellsAlong(int axis, int level) const noexcept {
        return std::size_t((size_[axis] - 1) / childEdge(level + 1)) + 1;
    }

    [[nodiscard]] std::uint64_t slabCells(int level) const noexcept {
        return std::uint64_t{cellsAlong(1, level)} * cellsAlong(2, level);
    }

    std::array<Slab, 4> readFourSlabs(int level) {
        std::array<Slab, 4> slabs;
        for (Slab& slab : slabs) {
            if (x_ < size_.x) slab = level == 0 ? readBricks() : readBranches(level);
        }
        return slabs;
    }

    Slab readBranches(int level) {
        const std::array<Slab, 4> below = readFourSlabs(level - 1);
        Slab slab;
        for (std::size_t z = 0; z < cellsAlong(2, level); ++z) {
            for (std::size_t y = 0; y < cellsAlong(1, level); ++y) {
                slab.push_back(builder_.join(childrenAt(below, level - 1, 4 * y, 4 * z)));
            }
        }
        return slab;
    }

    [[nodiscard]] PendingChildren childrenAt(const std::array<Slab, 4>& slabs, int level, std::size_t y,
                                             std::size_t z) const {
        const std::size_t rowLength = cellsAlong(1, level);
        PendingChildren children;
        for (int child = 0; child < childCount; ++child) {
            const auto at = childPosition(child).as<std::size_t>() + Vec<std::size_t, 3>{0, y, z};
            const std::size_t index = at.y + at.z * rowLength;
            if (at.y < rowLength && index < slabs[at.x].size()) children.set(child, slabs[at.x][index]);
        }
        return children;
    }

    Slab readBricks() {
        std::vector<std::uint64_t> masks(static_cast<std::size_t>(slabCells(0)));
        for (const std::int32_t end = lesser(x_ + 4, size_.x); x_ < end; ++x_) {
            for (std::int32_t z = 0; z < size_.z; ++z) readRow(z, &masks[std::size_t(z / 4) * cellsAlong(1, 0)]);
        }
        Slab slab;
        slab.reserve(masks.size());
        for (const std::uint64_t mask : masks) slab.push_back(builder_.leaf(mask, uncolouredVoxel));
        return slab;
    }

    void readRow(std::int32_t z, std::uint64_t* masks) {
        const int firstChild = childAt(Vec3i{x_, 0, z}, 0);
        for (std::int32_t y = 0; y < size_.y;) {
            if (runLeft_ == 0) {
                isSolid_ = input_.read<std::uint8_t>() != 0;
                runLeft_ = input_.read<std::uint8_t>();
            }
            const std::int32_t end = lesser(y + runLeft_, size_.y);
            runLeft_ -= end - y;
            for (; isSolid_ && y < end; y = (y | 3) + 1) {
                const std::uint64_t column = 0x1111 >> 4 * (4 - lesser(end - y, 4 - y % 4));
                masks[y / 4] |= column << (firstChild + 4 * (y % 4));
            }
            y = end;
        }
    }

    Input& input_;
    Vec3i size_;
    Builder<Voxel, Allocator>& builder_;
    std::int32_t x_ = 0;
    std::int32_t runLeft_ = 0;
    bool isSolid_ = false;
};

template <class Allocator>
void read(Input& input, const LoadLimits& limits, FileContents<Voxel, Allocator>& contents) {
    const Header header = readHeader(input);
    if (input.ok()) checkRuns(input, header.size);
    if (!input.ok()) return;

    Builder<Voxel, Allocator> builder(limits.memoryBytes, contents.volume.get_allocator());
    SlabReader slabs(input, header.size, builder);
    if (slabs.workingBytes() > limits.memoryBytes) {
        input.refuse(pastLimit("memoryBytes", limits.memoryBytes));
        return;
    }
    const PendingChildren children = slabs.readRoot(header.level);
    finishWithin(limits, builder, children, {{}, header.level}, input, contents.volume);
    contents.grid = {header.origin, header.cellSize};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::binvox
