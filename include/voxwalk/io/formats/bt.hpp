// OctoMap .bt: an octree of occupied, free and unknown cubes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "../../octree/builder.hpp"
#include "../../support/joined.hpp"
#include "../bytes.hpp"
#include "../contents.hpp"
#include "../text.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::bt {

inline constexpr std::string_view signature = "# Octomap OcTree binary file";
inline constexpr std::string_view legacySignature{"\3\0\0\0", 4};

/// The root's 16 levels are 8 of the pool's.
inline constexpr Place root{{-32768, -32768, -32768}, 7};

inline bool startsFile(std::string_view start) noexcept {
    return withoutByteOrderMark(start).starts_with(signature) || start.starts_with(legacySignature);
}

/// An .ot file has the same.
struct Header {
    double resolution = 0;
    std::int64_t nodeCount = -1;
    std::string id{};
};

inline Header readHeader(Input& input) {
    Header header;
    if (input.rest().starts_with(legacySignature)) {
        input.take(legacySignature.size());
        header = {input.read<double>(), input.read<std::uint32_t>()};
    } else {
        readTextHeader(input, [&](std::string_view key, std::string_view values) {
            if (key == "id") std::ignore = parseNumbers(values, header.id);
            if (key == "size") return parseNumbers(values, header.nodeCount) && header.nodeCount >= 0;
            return key != "res" || parseNumbers(values, header.resolution);
        });
    }
    if (header.nodeCount < 0) input.refuse("the header has no \"size\"");
    if (!isUsableGrid({}, Vec3d::all(header.resolution)) || header.resolution < 0)
        input.refuse("the header has no positive \"res\"");
    return header;
}

/// `nodesRead` is 0 if the header counts none.
inline void checkNodeCount(Input& input, const Header& header, std::int64_t nodesRead) {
    if (header.nodeCount == 0 && !isBlank(input.rest())) input.refuse("a tree follows a header that counts no nodes");
    if (nodesRead != header.nodeCount)
        input.refuse(joined("the tree has ", nodesRead, " nodes, but the header says ", header.nodeCount));
}

/// Reads two levels of the file's tree into each node, so a solid cube of any size is never taken apart.
template <class Allocator>
class TreeReader {
public:
    TreeReader(Input& input, Builder<Voxel, Allocator>& builder) noexcept : input_(input), builder_(builder) {}

    [[nodiscard]] std::int64_t nodeCount() const noexcept { return nodeCount_; }

    /// The children of the next inner node, which is a node of `level`, 1 or more.
    PendingChildren readChildren(int level) {
        PendingChildren children;
        const std::uint64_t solid = readTwoLevels(
            [&](int child) { children.set(child, level == 1 ? readBrick() : builder_.join(readChildren(level - 1))); });
        for (const int child : SetBits(solid)) children.set(child, builder_.leaf(allChildren, uncolouredVoxel));
        return children;
    }

private:
    /// Sets of the file's octants. Each has the bit of the child that is at its position in a node.
    struct Octants {
        std::uint64_t occupied;
        std::uint64_t inner;
    };

    /// Octant i has bit 2i of `bits`, and lies at x + 2y + 4z = i. The child there is x + 4y + 16z.
    static constexpr std::uint64_t toChildren(std::uint64_t bits) noexcept {
        bits &= 0x5555;
        bits = (bits | bits >> 1) & 0x3333;
        return (bits | bits << 8) & 0x330033;
    }

    /// An octant's two bits are 0 for unknown, 1 for free, 2 for occupied and 3 for inner.
    VOXWALK_ALWAYS_INLINE Octants readOctants() {
        const std::uint64_t low = input_.read<std::uint16_t>();
        const std::uint64_t high = low >> 1;
        nodeCount_ += countBits((low | high) & 0x5555);
        return {toChildren(high & ~low), toChildren(high & low)};
    }

    /// Returns the children that are solid, and calls `readInner(child)` for those that are inner nodes.
    template <class ReadInner>
    VOXWALK_ALWAYS_INLINE std::uint64_t readTwoLevels(ReadInner readInner) {
        // An upper octant is two children wide, so it starts at twice its own number.
        const Octants upper = readOctants();
        std::uint64_t solid = 0;
        for (const int octant : SetBits(upper.occupied)) solid |= toChildren(allChildren) << 2 * octant;
        for (const int octant : SetBits(upper.inner)) {
            const Octants lower = readOctants();
            solid |= lower.occupied << 2 * octant;
            for (const int child : SetBits(lower.inner << 2 * octant)) readInner(child);
        }
        return solid;
    }

    Node readBrick() {
        const auto refuse = [&](int) { input_.refuse("the tree is deeper than 16 levels"); };
        return builder_.leaf(readTwoLevels(refuse), uncolouredVoxel);
    }

    Input& input_;
    Builder<Voxel, Allocator>& builder_;
    std::int64_t nodeCount_ = 1;
};

template <class Allocator>
void read(Input& input, const LoadLimits& limits, FileContents<Voxel, Allocator>& contents) {
    const Header header = readHeader(input);
    if (!input.ok()) return;
    contents.grid = {{}, header.resolution};
    contents.up = Axis::z;
    if (header.nodeCount == 0) return checkNodeCount(input, header, 0);

    Builder<Voxel, Allocator> builder(limits.memoryBytes, contents.volume.get_allocator());
    TreeReader tree(input, builder);
    const PendingChildren children = tree.readChildren(root.level);
    checkNodeCount(input, header, tree.nodeCount());
    finishWithin(limits, builder, children, root, input, contents.volume);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::bt
