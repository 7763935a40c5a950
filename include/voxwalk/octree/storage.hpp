// Blocks and records, handed out from the pool's arrays.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "memory/arrays.hpp"
#include "pool_view.hpp"
#include "voxel_records.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr std::size_t bytesPerBlock = blockEntries * bytesPerNode;

inline bool isWellFormedLeaf(const Node& leaf) noexcept {
    if (leaf.form == Form::empty) return leaf.occupancy == 0;
    if (isPacked(leaf.form) && countBits(leaf.occupancy) > slotCount(leaf.form)) return false;
    return leaf.occupancy != 0 &&
           (!hasOneVoxel(leaf.form) || (leaf.form == Form::solid) == (leaf.occupancy == allChildren));
}

/// Whether `occupancy` has the bits of just those children, from `first` on, that are not empty.
inline bool matchesChildren(const PoolView& pool, std::uint64_t occupancy, std::uint32_t first) noexcept {
    for (int child = 0; child < childCount; ++child) {
        occupancy ^= std::uint64_t{pool.form[first + std::uint32_t(child)] != Form::empty} << child;
    }
    return occupancy == 0;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::detail {

/// Hands out blocks of 64 sibling nodes, and records. Where it cannot, it returns `noLink`, and `isShort` holds.
///
/// At the limit, one array gives up its spare capacity for another. So any allocation may move all of them.
template <class Allocator>
class Storage {
public:
    Arrays<Allocator> arrays;
    PoolRoot root;

    VOXWALK_ALWAYS_INLINE explicit Storage(const Allocator& allocator) noexcept : arrays(allocator) {}

    VOXWALK_ALWAYS_INLINE Storage(Storage&& other) noexcept
        : arrays(std::move(other.arrays)), root(std::exchange(other.root, {})), free_(std::exchange(other.free_, {})) {}

    VOXWALK_ALWAYS_INLINE ~Storage() = default;

    /// Makes this empty storage a copy of one that has no history.
    VOXWALK_PER_BUILD
    void assign(const Storage& other) noexcept {
        arrays.assign(other.arrays);
        root = other.root;
        free_ = other.free_;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Heap<Allocator>& heap() noexcept { return arrays.heap; }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE const Heap<Allocator>& heap() const noexcept { return arrays.heap; }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isShort() const noexcept { return heap().shortage != Shortage::none; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolView view() const noexcept { return view(root); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolView view(const PoolRoot& from) const noexcept {
        return arrays.buffers().view(from);
    }

    /// Whoever writes to them calls `arrays.wroteWords`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Word* records() noexcept { return arrays.buffers().recordWords(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE const Word* records() const noexcept { return arrays.buffers().recordWords(); }

    /// Whether the tree is still that of a snapshot.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isRootShared() const noexcept {
        const History* const history = heap().history();
        return history != nullptr && !view().empty() && history->base().root.index == root.index;
    }

    /// How many more blocks could be handed out within the limit, at most.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t blocksLeft() const noexcept {
        return free_.blockCount + (heap().limit - lesser(arrays.used.bytes(), heap().limit)) / bytesPerBlock;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Node operator[](std::uint32_t index) const noexcept { return view()[index]; }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Node rootNode() const noexcept { return view()[root.index]; }

    /// The same, but with an occupancy of zero for a solid node.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Node unlessSolid(std::uint32_t index) const noexcept {
        return {occupancies()[index], links()[index], forms()[index]};
    }

    VOXWALK_PER_BUILD
    void store(std::uint32_t index, const Node& node) noexcept {
        assert(index < arrays.used.nodes && "voxwalk: a node lies outside the pool");
        assert((node.form == Form::branch ? std::size_t{node.link} + childCount <= arrays.used.nodes
                                          : isWellFormedLeaf(node)) &&
               "voxwalk: a node's form, link and occupancy disagree");
        occupancies()[index] = node.form == Form::solid ? 0 : node.occupancy;
        links()[index] = node.link;
        forms()[index] = node.form;
        arrays.wroteNodes(index, 1);
    }

    /// Makes `branch` the root.
    VOXWALK_PER_BUILD
    void storeRoot(const Node& branch, const Place& place) noexcept {
        root = {place, branch.link - headerEntries};
        store(root.index, branch);
    }

    /// The occupancy of a node that is not solid. Whoever writes to it calls `arrays.wroteNodes`, unless no move is
    /// due.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t& occupancy(std::uint32_t index) noexcept {
        return occupancies()[index];
    }

    VOXWALK_ALWAYS_INLINE void setOccupancy(std::uint32_t index, std::uint64_t children) noexcept {
        occupancies()[index] = children;
        arrays.wroteNodes(index, 1);
    }

    VOXWALK_ALWAYS_INLINE void setLink(std::uint32_t index, std::uint32_t link) noexcept {
        links()[index] = link;
        arrays.wroteNodes(index, 1);
    }

    VOXWALK_PER_BUILD
    void setBounds(std::uint32_t link, const Box3i& bounds) noexcept {
        std::uint64_t* const whole = occupancies() + (link - boundsEntries);
        std::uint32_t* const shortened = links() + (link - boundsEntries);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            storeAt(whole, i, bounds.min[i]);
            storeAt(whole, 3 + i, bounds.max[i]);
            shortened[i] = shortBounds(bounds, i);
        }
        arrays.wroteNodes(link - boundsEntries, boundsEntries);
    }

    /// Whether the next `count` blocks can be handed out.
    VOXWALK_PER_BUILD
    [[nodiscard]] bool reserveBlocks(std::size_t count) noexcept {
        if (count <= free_.blockCount) return true;
        const std::size_t nodes = endOfBlocks() + (count - free_.blockCount) * blockEntries;
        return nodes <= arrays.capacity().nodes || arrays.grow({nodes, arrays.used.words});
    }

    /// The first of 64 empty nodes. The caller sets their bounds.
    VOXWALK_PER_BUILD
    [[nodiscard]] VOXWALK_NOINLINE std::uint32_t allocateBlock() noexcept {
        const std::uint32_t first = takeBlock();
        if (first != noLink) clearNodes(first - headerEntries, blockEntries);
        return first;
    }

    /// A block with the same bounds and nodes as the one at `link`.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::uint32_t copyBlock(std::uint32_t link) noexcept {
        return reserveBlocks(1) ? copyBlock(view(), link) : noLink;  // once the arrays have moved
    }

    /// The same from another pool.
    VOXWALK_PER_BUILD
    [[nodiscard]] VOXWALK_NOINLINE std::uint32_t copyBlock(const PoolView& source, std::uint32_t link) noexcept {
        const std::uint32_t first = takeBlock();
        if (first == noLink) return first;
        const auto copy = [&](auto* to, const auto* from) {
            std::memcpy(to + (first - headerEntries), from + (link - headerEntries), blockEntries * sizeof *to);
        };
        copy(occupancies(), source.occupancy);
        copy(links(), source.link);
        copy(forms(), source.form);
        arrays.wroteNodes(first - headerEntries, blockEntries);
        return first;
    }

    VOXWALK_PER_BUILD
    void freeBlock(std::uint32_t first) noexcept {
        setLink(first, std::exchange(free_.block, first));
        ++free_.blockCount;
    }

    /// The link of a record of `words` words, which is the size of every record of that form.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::uint32_t allocateRecord(Form form, std::size_t words) noexcept {
        std::uint32_t& next = free_.records[static_cast<std::size_t>(form)];
        if (next != noLink) return std::exchange(next, records()[next]);
        const auto link = greater<std::size_t>(arrays.used.words, noLink + 1);
        if (link + words > arrays.clearedWords && !clearMoreWords(link + words)) return noLink;
        arrays.used.words = link + words;
        return static_cast<std::uint32_t>(link);
    }

    VOXWALK_PER_BUILD
    void freeRecord(Form form, std::uint32_t link) noexcept {
        records()[link] = std::exchange(free_.records[static_cast<std::size_t>(form)], link);
        arrays.wroteWords(link, 1);
    }

    /// How much of each array is in use, and how much is held.
    struct Extent {
        PoolSize used;
        Arrays<Allocator>::Capacities capacities;
    };

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Extent extent() const noexcept { return {arrays.used, arrays.capacities()}; }

    /// Gives back all the memory that was taken since `earlier`. Every block and record beyond it must be free again.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void shrinkTo(const Extent& earlier) noexcept {
        if (arrays.used.nodes > earlier.used.nodes) dropBlocksFrom(earlier.used.nodes);
        if (arrays.used.words > earlier.used.words) dropRecordsFrom(earlier.used.words);
        arrays.shrinkTo(earlier.capacities);
    }

    /// Forgets every node and keeps the memory. There must be no history.
    VOXWALK_PER_BUILD
    void clear() noexcept {
        arrays.clear();
        free_ = {};
        root = {};
    }

private:
    /// A free block or record holds the link of the next one.
    struct FreeLists {
        std::uint32_t block = noLink;
        std::size_t blockCount = 0;
        std::array<std::uint32_t, static_cast<std::size_t>(Form::dense) + 1> records{};
    };

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t* occupancies() const noexcept {
        return arrays.buffers()[PoolBuffers::occupancies].template as<std::uint64_t>();
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint32_t* links() const noexcept {
        return arrays.buffers()[PoolBuffers::links].template as<std::uint32_t>();
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Form* forms() const noexcept {
        return arrays.buffers()[PoolBuffers::forms].template as<Form>();
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t endOfBlocks() const noexcept {
        return greater<std::size_t>(arrays.used.nodes, idleEntries);
    }

    VOXWALK_ALWAYS_INLINE void clearNodes(std::size_t first, std::size_t count) noexcept {
        std::memset(occupancies() + first, 0, count * sizeof(std::uint64_t));
        std::memset(links() + first, 0, count * sizeof(std::uint32_t));
        std::memset(forms() + first, 0, count * sizeof(Form));
        arrays.wroteNodes(first, count);
    }

    /// A block whose entries are still to be written.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::uint32_t takeBlock() noexcept {
        if (!reserveBlocks(1)) return noLink;
        if (free_.blockCount > 0) {
            --free_.blockCount;
            return std::exchange(free_.block, links()[free_.block]);
        }
        if (arrays.used.nodes == 0) clearNodes(0, idleEntries);
        arrays.used.nodes = endOfBlocks() + blockEntries;
        return static_cast<std::uint32_t>(arrays.used.nodes - childCount);
    }

    /// Slots that are not in use are copied and compared along with the rest, so they get a value too. That is
    /// done for many records at once, as the call costs more than a record does.
    VOXWALK_PER_BUILD
    [[nodiscard]] VOXWALK_NOINLINE bool clearMoreWords(std::size_t end) noexcept {
        if (end > arrays.capacity().words && !arrays.grow({arrays.used.nodes, end})) return false;
        const std::size_t cleared = arrays.clearedWords = lesser(end + 1024, arrays.capacity().words);
        std::memset(records() + arrays.used.words, 0, (cleared - arrays.used.words) * sizeof(Word));
        return true;
    }

    VOXWALK_PER_BUILD
    void dropBlocksFrom(std::size_t end) noexcept {
        std::uint32_t block = free_.block;
        for (std::size_t left = std::exchange(free_.blockCount, 0); left > 0; --left) {
            const std::uint32_t first = std::exchange(block, links()[block]);
            if (first < end) freeBlock(first);
        }
        arrays.used.nodes = end;
    }

    VOXWALK_PER_BUILD
    void dropRecordsFrom(std::size_t end) noexcept {
        for (std::size_t form = 0; form < free_.records.size(); ++form) {
            for (std::uint32_t record = std::exchange(free_.records[form], noLink); record != noLink;) {
                const std::uint32_t link = std::exchange(record, records()[record]);
                if (link < end) freeRecord(static_cast<Form>(form), link);
            }
        }
        arrays.used.words = end;
    }

    FreeLists free_;
};

}  // namespace voxwalk::detail
