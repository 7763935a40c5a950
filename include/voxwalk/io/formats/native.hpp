// voxwalk's own format, .vxw. docs/files.md specifies it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "../../octree/builder.hpp"
#include "../../support/joined.hpp"
#include "../bytes.hpp"
#include "../contents.hpp"
#include "checksum.hpp"
#include "padding.hpp"
#include "type_record.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::native {

inline constexpr std::string_view signature = "\x89VXW\r\n\x1a\n";
inline constexpr std::uint32_t version = 2;

/// Every file has the same root, so that its bytes do not depend on where a volume's root happened to lie.
inline constexpr Place root{Vec3i::all(-indexLimit), topLevel};
inline constexpr std::uint64_t rootChildren = childrenIn({{0, 0, 0}, {2, 2, 2}});

/// What follows the signature. From version 2 on, a TypeRecord follows it in turn.
struct Header {
    std::uint32_t version;
    std::uint32_t voxelBytes;
    std::uint64_t treeBytes;
    Vec3d origin;
    Vec3d cellSize;
    std::uint64_t up;
};
static_assert(sizeof(Header) == 72 && sizeof(TypeRecord) == 16);

/// The first byte of a node.
enum class Tag : std::uint8_t { branch, solid, solidAgain, uniform, uniformAgain, listed, indexed };

inline constexpr std::size_t largestPalette = 16;

/// How many bit planes tell that many voxels apart.
inline std::size_t planesFor(std::size_t voxels) noexcept { return std::size_t(highestBit(voxels - 1)) + 1; }

template <class V>
class TreeWriter {
public:
    TreeWriter(const TreeOf<V>& volume, std::string& out) noexcept : volume_(volume), out_(out) {}

    /// Writes the mask and the children of a node that is too large to be in the pool, given those that may be
    /// occupied.
    void writeAbovePool(const Place& place, std::uint64_t candidates) {
        std::uint64_t occupied = 0;
        for (const int child : SetBits(candidates)) {
            occupied |= std::uint64_t{volume_.pool.at(place.child(child)).form != Form::empty} << child;
        }
        append(out_, occupied);
        for (const int child : SetBits(occupied)) {
            const Place inner = place.child(child);
            if (inner.level < volume_.pool.root.level) {
                writeNodeAt(inner);
            } else {
                append(out_, Tag::branch);
                writeAbovePool(inner, allChildren);
            }
        }
    }

private:
    using Bytes = std::array<char, sizeof(V)>;

    static bool isSame(const Bytes& a, const Bytes& b) noexcept { return std::memcmp(&a, &b, sizeof(V)) == 0; }

    /// By itself, so that an unoptimised build does not repeat its large frame on every level.
    void writeNodeAt(const Place& place) { writeNode(volume_.pool.at(place)); }

    void writeNode(const Node& node) {
        if (node.form == Form::branch) {
            append(out_, Tag::branch, node.occupancy);
            for (const int child : SetBits(node.occupancy)) writeNode(volume_.pool[node.link + std::uint32_t(child)]);
        } else if (hasOneVoxel(node.form)) {
            writeUniform(node.occupancy, bytesOf(soleVoxel<V>(volume_.records, node.link)));
        } else {
            writeMixed(node);
        }
    }

    void writeUniform(std::uint64_t children, const Bytes& voxel) {
        const bool isAgain = hasLast_ && isSame(voxel, last_);
        if (children == allChildren) {
            out_.push_back(static_cast<char>(isAgain ? Tag::solidAgain : Tag::solid));
        } else {
            append(out_, isAgain ? Tag::uniformAgain : Tag::uniform, children);
        }
        if (!isAgain) append(out_, voxel);
        last_ = voxel;
        hasLast_ = true;
    }

    /// The palette is made anew: the one in the pool has an order, and perhaps stale entries, that edits left behind.
    void writeMixed(const Node& brick) {
        std::array<Bytes, childCount> listed;
        std::array<Bytes, largestPalette + 1> palette;
        std::array<std::uint64_t, 4> planes{};
        std::size_t count = 0;
        std::size_t different = 0;
        for (const int child : SetBits(brick.occupancy)) {
            const Bytes& voxel = listed[count++] = bytesOf(voxelOf<V>(volume_.records, brick, child));
            if (different > largestPalette) continue;
            std::size_t index = 0;
            while (index < different && !isSame(palette[index], voxel)) ++index;
            if (index == different) palette[different++] = voxel;
            for (std::size_t plane = 0; plane < 4; ++plane) planes[plane] |= std::uint64_t{index >> plane & 1} << child;
        }
        if (different == 1) return writeUniform(brick.occupancy, palette[0]);

        const std::size_t indexedBytes = 1 + different * sizeof(V) + 8 * planesFor(different);
        if (different <= largestPalette && indexedBytes < count * sizeof(V)) {
            append(out_, Tag::indexed, brick.occupancy, static_cast<std::uint8_t>(different));
            writeFirst(different, palette);
            writeFirst(planesFor(different), planes);
        } else {
            append(out_, Tag::listed, brick.occupancy);
            writeFirst(count, listed);
        }
    }

    template <class T, std::size_t N>
    void writeFirst(std::size_t count, const std::array<T, N>& values) {
        out_.append(reinterpret_cast<const char*>(values.data()), count * sizeof(T));
    }

    TreeOf<V> volume_;
    std::string& out_;
    Bytes last_{};
    bool hasLast_ = false;
};

template <class V>
std::string write(const TreeOf<V>& volume, const Grid3d& grid, Axis up) {
    constexpr std::size_t treeStart = signature.size() + sizeof(Header) + sizeof(TypeRecord);
    std::string out(signature);
    out.resize(treeStart);
    TreeWriter<V>(volume, out).writeAbovePool(root, rootChildren);
    // Adding 0 turns -0 into 0, which it equals.
    const Header header{version,         sizeof(V),        out.size() - treeStart, grid.origin() + Vec3d{},
                        grid.cellSize(), std::uint64_t(up)};
    overwrite(out, signature.size(), header);
    overwrite(out, signature.size() + sizeof(Header), typeRecordOf<V>());
    append(out, checksumOf(out));
    return out;
}

template <class V, class Allocator>
class TreeReader {
public:
    TreeReader(Input& input, Builder<V, Allocator>& builder) noexcept : input_(input), builder_(builder) {}

    /// Reads the mask and the children of a branch of `level`.
    PendingChildren readChildren(int level) {
        PendingChildren children;
        const auto occupied = input_.read<std::uint64_t>();
        if (level == root.level && (occupied & ~rootChildren) != 0)
            input_.refuse("a node lies outside the index range");
        for (const int child : SetBits(occupied)) children.set(child, readNode(level - 1));
        return children;
    }

private:
    Node readNode(int level) {
        const std::size_t offset = input_.offset();
        const auto tag = input_.read<Tag>();
        if (tag == Tag::solid || tag == Tag::solidAgain) return readUniform(allChildren, tag == Tag::solidAgain);
        if (tag == Tag::branch && level > 0) return builder_.join(readChildren(level));
        if (tag == Tag::branch || tag > Tag::indexed || level > 0) {
            input_.refuse("a node has a tag that its level cannot have", offset);
            return {};
        }
        const auto children = input_.read<std::uint64_t>();
        if (tag == Tag::listed) return readListed(children);
        return tag == Tag::indexed ? readIndexed(children) : readUniform(children, tag == Tag::uniformAgain);
    }

    Node readUniform(std::uint64_t children, bool isAgain) {
        if (!isAgain) last_ = input_.read<V>();
        if (last_) return builder_.leaf(children, *last_);
        input_.refuse("a node repeats a voxel before there is one");
        return {};
    }

    VOXWALK_NOINLINE Node readListed(std::uint64_t children) {
        Brick<V> brick;
        brick.occupancy = children;
        for (const int child : SetBits(children)) brick.voxels[child] = input_.read<V>();
        return builder_.leaf(brick);
    }

    VOXWALK_NOINLINE Node readIndexed(std::uint64_t children) {
        const std::size_t size = input_.read<std::uint8_t>();
        if (size < 2 || size > largestPalette) {
            input_.refuse("a brick's palette does not have 2 to 16 voxels");
            return {};
        }
        std::array<V, largestPalette> palette;
        std::array<std::uint64_t, 4> planes{};
        for (std::size_t i = 0; i < size; ++i) palette[i] = input_.read<V>();
        for (std::size_t i = 0; i < planesFor(size); ++i) planes[i] = input_.read<std::uint64_t>();

        Brick<V> brick;
        brick.occupancy = children;
        for (std::size_t index = 0; index < size; ++index) {
            std::uint64_t same = children;
            for (std::size_t plane = 0; plane < 4; ++plane)
                same &= (index >> plane & 1) != 0 ? planes[plane] : ~planes[plane];
            for (const int child : SetBits(same)) brick.voxels[child] = palette[index];
            children &= ~same;
        }
        if (children == 0) return builder_.leaf(brick);
        input_.refuse("a brick has an index beyond its palette");
        return {};
    }

    Input& input_;
    Builder<V, Allocator>& builder_;
    std::optional<V> last_;
};

template <class V, class Allocator>
void read(Input& input, const LoadLimits& limits, FileContents<V, Allocator>& contents) {
    const std::string_view file = input.rest();
    input.take(signature.size());
    const auto header = input.read<Header>();
    const auto refuseField = [&](const std::string& cause, std::size_t field) {
        input.refuse(cause, signature.size() + field);
    };
    if (header.version == 0 || header.version > version) {
        refuseField(joined("it has format version ", header.version, ", and this voxwalk reads only 1 to ", version),
                    offsetof(Header, version));
    }
    const TypeRecord wanted = typeRecordOf<V>();
    const TypeRecord saved = header.version > 1 ? input.read<TypeRecord>() : wanted;
    Input tree = input.section(header.treeBytes, "the tree is longer than the header says");
    const std::size_t checked = input.offset();
    if (input.read<std::uint32_t>() != checksumOf(file.substr(0, checked))) {
        input.refuse("the file is damaged: its checksum does not match", checked);
    }
    if (!input.rest().empty()) input.refuse("more bytes follow the checksum");
    if (header.voxelBytes != sizeof(V)) {
        refuseField(joined("its voxel size is ", header.voxelBytes, ", but the type asked for has size ", sizeof(V)),
                    offsetof(Header, voxelBytes));
    }
    if (!saved.agreesWith(wanted)) {
        refuseField(joined("its voxel type is ", saved.name(), ", but the type asked for is ", wanted.name()),
                    sizeof(Header));
    }
    if (!isUsableGrid(header.origin, header.cellSize)) refuseField("its grid is not valid", offsetof(Header, origin));
    if (header.up > 2) refuseField("its up axis is not 0, 1 or 2", offsetof(Header, up));
    if (!input.ok()) return;

    Builder<V, Allocator> builder(limits.memoryBytes, contents.volume.get_allocator());
    const PendingChildren children = TreeReader(tree, builder).readChildren(root.level);
    if (!tree.rest().empty()) tree.refuse("the tree is shorter than the header says");
    finishWithin(limits, builder, children, root, tree, contents.volume);
    contents.grid = {header.origin, header.cellSize};
    contents.up = static_cast<Axis>(header.up);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::native
