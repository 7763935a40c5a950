// Reading OctoMap's .bt and .ot files into log-odds. docs/maps.md has the formats.
#pragma once

#include <cstdint>
#include <string_view>

#include "../io/formats/bt.hpp"
#include "odds.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::octomap {

inline constexpr std::string_view fullSignature = "# Octomap OcTree file";

/// A node of the file's tree.
struct Cube {
    Vec3i corner = bt::root.corner;
    std::int32_t edge = 1 << 16;

    [[nodiscard]] Cube octant(int number) const noexcept {
        return {corner + Vec3i{number & 1, number >> 1 & 1, number >> 2} * (edge / 2), edge / 2};
    }
    [[nodiscard]] Box3i box() const noexcept { return {corner, corner + Vec3i::all(edge)}; }
};

class Reader {
public:
    Reader(Input& input, const LoadLimits& limits, Odds& odds) noexcept : input_(input), limits_(limits), odds_(odds) {}

    /// Returns the resolution. It means nothing if the input is refused.
    double read() {
        const bool isFull = withoutByteOrderMark(input_.rest()).starts_with(fullSignature);
        const bt::Header header = bt::readHeader(input_);
        // A colour follows each value. Those of the other trees that hold log-odds are not written.
        extraBytes_ = header.id == "ColorOcTree" ? 3 : 0;
        if (isFull && extraBytes_ == 0 && header.id != "OcTree" && header.id != "OcTreeStamped" && header.id != "1")
            input_.refuse("its \"id\" is not OcTree, ColorOcTree or OcTreeStamped");
        if (input_.ok() && header.nodeCount != 0) isFull ? readFullNode({}) : readInnerNode({});
        bt::checkNodeCount(input_, header, nodeCount_);
        return header.resolution;
    }

private:
    bool mayHaveChildren(const Cube& cube) {
        if (cube.edge == 1) input_.refuse("the tree is deeper than 16 levels");
        return input_.ok();
    }

    /// Of a .bt file: two bits for each child.
    void readInnerNode(const Cube& cube) {
        if (!mayHaveChildren(cube)) return;
        ++nodeCount_;
        const unsigned codes = input_.read<std::uint16_t>();
        for (int child = 0; child < 8; ++child) {
            const unsigned code = codes >> 2 * child & 3;
            if (code == 3) readInnerNode(cube.octant(child));
            if (code != 1 && code != 2) continue;
            ++nodeCount_;
            fill(cube.octant(child), code == 1 ? odds_.model.lowest : odds_.model.highest);
        }
    }

    /// Of an .ot file: its log-odds, and a bit for each child.
    void readFullNode(const Cube& cube) {
        ++nodeCount_;
        const auto value = input_.read<float>();
        input_.take(extraBytes_);
        const auto children = input_.read<std::uint8_t>();
        if (children != 0) {
            for (const int child : SetBits(mayHaveChildren(cube) ? children : 0)) readFullNode(cube.octant(child));
        } else if (isNan(value)) {
            input_.refuse("a node's log-odds are not a number");
        } else {
            // Rounding must not turn a free cell into an occupied one.
            const LogOdds threshold = odds_.model.threshold;
            fill(cube, value < threshold * logOddsStep ? lesser(roundedOdds(value), LogOdds(threshold - 1))
                                                       : roundedOdds(value));
        }
    }

    void fill(const Cube& cube, LogOdds value) {
        const std::uint32_t shared = value == odds_.model.lowest    ? Odds::allLowest
                                     : value == odds_.model.highest ? Odds::allHighest
                                                                    : 0;
        if (!admits(cube, value, shared != 0)) return;
        if (cube.edge < 4) {
            OddsBrick& brick = odds_.own(cursor_[cube.corner]);
            for (const int cell : SetBits(placeAround(cube.corner, 0).childrenMeeting(cube.box()))) brick[cell] = value;
        } else {
            fillBricks(cube, value, shared);
        }
    }

    void fillBricks(const Cube& cube, LogOdds value, std::uint32_t shared) {
        if (cube.edge > 4) {
            for (int child = 0; child < 8; ++child) fillBricks(cube.octant(child), value, shared);
        } else if (shared != 0) {
            cursor_[cube.corner] = shared;
        } else {
            odds_.own(cursor_[cube.corner]).cells.fill(value);
        }
    }

    /// A few bytes can stand for 2^48 cells, so the limits are checked before a cube is filled.
    bool admits(const Cube& cube, LogOdds value, bool isShared) {
        const auto edge = static_cast<std::uint64_t>(cube.edge);
        const std::uint64_t cells = edge * edge * edge;
        if (value >= odds_.model.threshold) occupied_ += cells;
        if (occupied_ > limits_.cells) input_.refuse(pastLimit("cells", limits_.cells));
        const std::uint64_t more =
            cells / 4096 * (bytesPerChunk + 2 * bytesPerBlock) + (isShared ? 0 : cells * sizeof(LogOdds));
        // Each chunk may also take a block in each of the map's two volumes.
        if (odds_.bytes() + odds_.chunks.size() * std::uint64_t{2 * bytesPerBlock} + more > limits_.memoryBytes)
            input_.refuse(pastLimit("memoryBytes", limits_.memoryBytes));
        return input_.ok();
    }

    Input& input_;
    const LoadLimits& limits_;
    Odds& odds_;
    ChunkCursor<ChunkTable> cursor_{odds_.chunks};
    std::size_t extraBytes_ = 0;
    std::int64_t nodeCount_ = 0;
    std::uint64_t occupied_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::octomap
