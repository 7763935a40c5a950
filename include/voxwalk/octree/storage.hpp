// The memory of a volume: the pool's parallel arrays, the voxel records, and their free lists.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "../support/failure.hpp"
#include "../support/joined.hpp"
#include "pool_view.hpp"
#include "voxel_records.hpp"

namespace voxwalk {

/// The most memory that a volume takes unless told otherwise: 16 GiB, or 2 GiB where pointers have 32 bits.
inline constexpr std::size_t defaultMemoryLimit = std::size_t{1} << (sizeof(std::size_t) > 4 ? 34 : 31);

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class T, class Allocator>
using Array = std::vector<T, typename std::allocator_traits<Allocator>::template rebind_alloc<T>>;

inline constexpr std::size_t bytesPerNode = sizeof(std::uint64_t) + sizeof(std::uint32_t) + sizeof(Form);
inline constexpr std::size_t bytesPerBlock = blockEntries * bytesPerNode;

[[noreturn]] VOXWALK_NOINLINE inline void failOverLimit(std::size_t limit) {
    fail(std::length_error(joined("voxwalk: the volume would pass its memory limit of ", limit, " bytes")));
}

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

/// Hands out blocks of 64 sibling nodes, and records. A call that fails changes nothing that is in use.
///
/// At the limit, one array gives up its spare capacity for the other. So any allocation may move both.
template <class Allocator>
class Storage {
public:
    Place root;
    std::size_t limit = defaultMemoryLimit;

    VOXWALK_PER_BUILD
    explicit Storage(const Allocator& allocator)
        : occupancy_(allocator), link_(allocator), form_(allocator), records_(allocator) {}

    /// A copy with no spare capacity.
    VOXWALK_PER_BUILD
    Storage(const Storage& other, const Allocator& allocator, std::size_t memoryLimit)
        : root(other.root),
          limit(memoryLimit),
          occupancy_(other.occupancy_, allocator),
          link_(other.link_, allocator),
          form_(other.form_, allocator),
          records_(other.records(), other.records() + other.recordsInUse_, allocator),
          recordsInUse_(other.recordsInUse_),
          freeBlock_(other.freeBlock_),
          freeBlockCount_(other.freeBlockCount_),
          freeRecords_(other.freeRecords_) {}

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Allocator allocator() const noexcept {
        return Allocator(form_.get_allocator());
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolView view() const noexcept {
        return {occupancy_.data(), link_.data(), form_.data(), root};
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t nodeCount() const noexcept { return form_.size(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t nodesInUse() const noexcept {
        return form_.size() - freeBlockCount_ * blockEntries;
    }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t recordWords() const noexcept { return recordsInUse_; }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Word* records() noexcept { return records_.data(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE const Word* records() const noexcept { return records_.data(); }

    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t memoryBytes() const noexcept {
        return occupancy_.capacity() * sizeof(std::uint64_t) + link_.capacity() * sizeof(std::uint32_t) +
               form_.capacity() * sizeof(Form) + records_.capacity() * sizeof(Word);
    }

    /// How many more blocks could be handed out within the limit.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t blocksLeft() const noexcept {
        const std::size_t held = form_.size() * bytesPerNode + recordsInUse_ * sizeof(Word);
        return freeBlockCount_ + (limit - lesser(held, limit)) / bytesPerBlock;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Node operator[](std::uint32_t index) const noexcept { return view()[index]; }

    /// The same, but with an occupancy of zero for a solid node.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Node unlessSolid(std::uint32_t index) const noexcept {
        return {occupancy_[index], link_[index], form_[index]};
    }

    VOXWALK_PER_BUILD
    void store(std::uint32_t index, const Node& node) noexcept {
        assert(index < form_.size() && "voxwalk: a node lies outside the pool");
        assert((node.form == Form::branch ? std::size_t{node.link} + childCount <= form_.size()
                                          : isWellFormedLeaf(node)) &&
               "voxwalk: a node's form, link and occupancy disagree");
        occupancy_[index] = node.form == Form::solid ? 0 : node.occupancy;
        link_[index] = node.link;
        form_[index] = node.form;
    }

    /// The occupancy of a node that is not solid.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t& occupancy(std::uint32_t index) noexcept {
        return occupancy_[index];
    }

    VOXWALK_PER_BUILD
    void setBounds(std::uint32_t link, const Box3i& bounds) noexcept {
        std::uint64_t* const whole = &occupancy_[link - boundsEntries];
        std::uint32_t* const shortened = &link_[link - boundsEntries];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            storeAt(whole, i, bounds.min[i]);
            storeAt(whole, 3 + i, bounds.max[i]);
            shortened[i] = shortBounds(bounds, i);
        }
    }

    /// Makes sure that the next `count` calls of allocateBlock succeed.
    VOXWALK_PER_BUILD
    void reserveBlocks(std::size_t count) {
        if (count <= freeBlockCount_) return;
        const std::size_t needed = greater<std::size_t>(form_.size(), 1) + (count - freeBlockCount_) * blockEntries;
        const std::size_t held = nodeCapacity();
        if (needed <= held) return;
        if (needed - held > roomFor(bytesPerNode)) shrinkRecords(recordsInUse_);
        reserveNodes(grownCapacity(held, needed, bytesPerNode));
    }

    /// The first of 64 empty nodes. The caller sets their bounds.
    VOXWALK_PER_BUILD
    [[nodiscard]] VOXWALK_NOINLINE std::uint32_t allocateBlock() {
        if (freeBlockCount_ > 0) {
            const std::uint32_t first = std::exchange(freeBlock_, link_[freeBlock_]);
            --freeBlockCount_;
            for (std::uint32_t child = 0; child < childCount; ++child) store(first + child, {});
            return first;
        }
        reserveBlocks(1);
        const auto first = greater<std::size_t>(form_.size(), 1) + boundsEntries;
        resizeNodes(first + childCount);
        return static_cast<std::uint32_t>(first);
    }

    VOXWALK_PER_BUILD
    void freeBlock(std::uint32_t first) noexcept {
        link_[first] = std::exchange(freeBlock_, first);
        ++freeBlockCount_;
    }

    /// The link of a record of `words` words, which is the size of every record of that form.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::uint32_t allocateRecord(Form form, std::size_t words) {
        std::uint32_t& free = freeRecords_[static_cast<std::size_t>(form)];
        if (free != 0) {
            const std::uint32_t link = free - 1;
            free = records_[link];
            return link;
        }
        if (recordsInUse_ + words > records_.size()) extendRecords(words);
        return static_cast<std::uint32_t>(std::exchange(recordsInUse_, recordsInUse_ + words));
    }

    VOXWALK_PER_BUILD
    void freeRecord(Form form, std::uint32_t link) noexcept {
        records_[link] = std::exchange(freeRecords_[static_cast<std::size_t>(form)], link + 1);
    }

    /// Makes room for that many nodes and record words in all.
    VOXWALK_PER_BUILD
    void reserve(std::size_t nodes, std::size_t words) {
        nodes = greater(nodes, form_.capacity());
        words = greater(words, records_.capacity());
        if (nodes > limit / bytesPerNode || words > (limit - nodes * bytesPerNode) / sizeof(Word)) failOverLimit(limit);
        requireIndices(greater(nodes, words));
        reserveNodes(nodes);
        records_.reserve(words);
    }

    /// How much of each array is in use, and how much is held.
    struct Extent {
        std::size_t nodes;
        std::size_t words;
        std::size_t nodeCapacity;
        std::size_t wordCapacity;
    };

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Extent extent() const noexcept {
        return {form_.size(), recordsInUse_, form_.capacity(), records_.capacity()};
    }

    /// Gives back all the memory that was taken since `earlier`. Every block and record beyond it must be free again.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void shrinkTo(const Extent& earlier) noexcept {
        if (form_.size() > earlier.nodes) dropBlocksFrom(earlier.nodes);
        if (recordsInUse_ > earlier.words) dropRecordsFrom(earlier.words);
        shrinkNodes(earlier.nodeCapacity);
        shrinkRecords(earlier.wordCapacity);
    }

    /// Forgets every node and keeps the memory.
    VOXWALK_PER_BUILD
    void clear() noexcept {
        occupancy_.clear();
        link_.clear();
        form_.clear();
        records_.clear();
        recordsInUse_ = 0;
        freeRecords_ = {};
        freeBlockCount_ = 0;
        root = {};
    }

private:
    // The traversals keep a mark in the top bit of an index.
    static constexpr std::size_t indexCount = 0x7fffffff;

    VOXWALK_PER_BUILD
    static void requireIndices(std::size_t count) {
        if (count > indexCount) fail(std::length_error("voxwalk: the volume has run out of pool indices"));
    }

    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t nodeCapacity() const noexcept {
        return lesser(lesser(occupancy_.capacity(), link_.capacity()), form_.capacity());
    }

    /// How many more things of that size fit under the limit.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t roomFor(std::size_t bytesEach) const noexcept {
        return (limit - lesser(memoryBytes(), limit)) / bytesEach;
    }

    VOXWALK_PER_BUILD
    void dropBlocksFrom(std::size_t end) noexcept {
        std::uint32_t block = freeBlock_;
        for (std::size_t left = std::exchange(freeBlockCount_, 0); left > 0; --left) {
            const std::uint32_t first = std::exchange(block, link_[block]);
            if (first < end) freeBlock(first);
        }
        resizeNodes(end);
    }

    VOXWALK_PER_BUILD
    void dropRecordsFrom(std::size_t end) noexcept {
        for (std::uint32_t& list : freeRecords_) {
            for (std::uint32_t* next = &list; *next != 0;) {
                if (*next > end) {
                    *next = records_[*next - 1];
                } else {
                    next = &records_[*next - 1];
                }
            }
        }
        recordsInUse_ = end;
    }

    // The smallest array goes first, so that its old memory can help to move the next.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void shrinkNodes(std::size_t capacity) noexcept {
        shrink(form_, form_.size(), capacity);
        shrink(link_, link_.size(), capacity);
        shrink(occupancy_, occupancy_.size(), capacity);
    }

    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void shrinkRecords(std::size_t capacity) noexcept { shrink(records_, recordsInUse_, capacity); }

    /// Moves the first `count` elements to an array of that capacity, if it is smaller. Where the allocator cannot
    /// spare even that, the array stays as it is.
    template <class T, class = Build>
    static void shrink(Array<T, Allocator>& array, std::size_t count, std::size_t capacity) noexcept {
        if (array.capacity() <= capacity) return;
        ignoringFailure([&] {
            Array<T, Allocator> smaller(array.get_allocator());
            smaller.reserve(capacity);
            smaller.assign(array.data(), array.data() + count);
            array.swap(smaller);
        });
    }

    VOXWALK_PER_BUILD
    void resizeNodes(std::size_t nodes) {
        occupancy_.resize(nodes);
        link_.resize(nodes);
        form_.resize(nodes);
    }

    /// A few records at a time, as resizing costs more than the record does.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void extendRecords(std::size_t words) {
        const std::size_t needed = recordsInUse_ + words;
        if (const std::size_t held = records_.capacity(); needed > held) {
            if (needed - held > roomFor(sizeof(Word))) shrinkNodes(form_.size());
            records_.reserve(grownCapacity(held, needed, sizeof(Word)));
        }
        records_.resize(lesser(needed + 1024, records_.capacity()));
    }

    VOXWALK_PER_BUILD
    void reserveNodes(std::size_t nodes) {
        occupancy_.reserve(nodes);
        link_.reserve(nodes);
        form_.reserve(nodes);
    }

    /// Half as much again, but near the limit only half of what is left, so that the other array can grow too.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t grownCapacity(std::size_t held, std::size_t needed, std::size_t bytesEach) const {
        requireIndices(needed);
        const std::size_t room = roomFor(bytesEach);
        if (needed - held > room) failOverLimit(limit);
        return clamped(held + lesser(held, room) / 2, needed, indexCount);
    }

    Array<std::uint64_t, Allocator> occupancy_;
    Array<std::uint32_t, Allocator> link_;
    Array<Form, Allocator> form_;
    Array<Word, Allocator> records_;
    std::size_t recordsInUse_ = 0;

    // A free block or record holds the next one's position. Record positions are offset by 1, so that 0 ends a list.
    std::uint32_t freeBlock_ = 0;
    std::size_t freeBlockCount_ = 0;
    std::array<std::uint32_t, static_cast<std::size_t>(Form::dense) + 1> freeRecords_{};
};

}  // namespace voxwalk::detail
