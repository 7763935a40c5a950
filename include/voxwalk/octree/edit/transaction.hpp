// All-or-nothing changes to the pool.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "../storage.hpp"
#include "leaves.hpp"
#include "root.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Remembers the nodes that an edit overwrites. Until commit() they keep their blocks and records, so that an edit
/// that throws can put them back. It then also gives back the memory that it took.
template <class V, class Allocator>
class Transaction {
public:
    explicit Transaction(Storage<Allocator>& storage)
        : storage_(storage), before_(storage.extent()), overflow_(storage.allocator()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    ~Transaction() {
        if (!isCommitted_) undo();
    }

    /// Makes sure that the next change cannot fail, so that a node made for it is not lost.
    void prepare() {
        if (next_ == end_) [[unlikely]] {
            overflow();
        }
    }

    /// Overwrites `old`, the node at `index`, with `node`, which shares nothing with it. Call prepare() first.
    void replace(std::uint32_t index, const Node& old, const Node& node) noexcept {
        *next_++ = {Change::replaced, old.form, index, {old.occupancy, old.link}};
        hasAnyToRelease_ |= !(fitsInLink<V> && old.form != Form::branch && hasOneVoxel(old.form));
        storage_.store(index, node);
    }

    /// Changes the occupancy of `branch`, the node at `index`. Call prepare() first.
    void setOccupancy(std::uint32_t index, const Node& branch, std::uint64_t occupancy) noexcept {
        *next_++ = {Change::occupancy, branch.form, index, {branch.occupancy, branch.link}};
        storage_.occupancy(index) = occupancy;
    }

    /// Changes the bounds of the branch with that link. Call prepare() first.
    void setBounds(std::uint32_t link, const Box3i& bounds) noexcept {
        Entry& entry = *next_++ = {Change::bounds, Form::branch, link, {}};
        storeAt(entry.old, 0, storage_.view().boundsOf(link));
        storage_.setBounds(link, bounds);
    }

    void commit() noexcept {
        for (const Entry* done = first_; hasAnyToRelease_ && done != next_; ++done) {
            if (done->change == Change::replaced) release(done->node());
        }
        isCommitted_ = true;
    }

    /// Frees all that `node` owns.
    void release(const Node& node) noexcept {
        if (node.form == Form::branch) return releaseBlock(node.link);
        Leaves<V, Allocator>(storage_).release(node);
    }

private:
    enum class Change : std::uint8_t { replaced, occupancy, bounds };

    /// Plain numbers, so that an array of them needs no initialising.
    struct Entry {
        Change change;
        Form form;
        std::uint32_t index;
        std::uint64_t old[boundsEntries];  ///< The bounds, or the node's occupancy and link.

        [[nodiscard]] Node node() const noexcept { return {old[0], static_cast<std::uint32_t>(old[1]), form}; }
    };

    /// Small edits need no heap.
    static constexpr std::size_t localCount = 256;

    VOXWALK_NOINLINE void undo() noexcept {
        while (next_ != first_) {
            const Entry& undone = *--next_;
            if (undone.change == Change::replaced) release(storage_[undone.index]);
            if (undone.change == Change::bounds) {
                storage_.setBounds(undone.index, loadAt<Box3i>(undone.old, 0));
            } else {
                storage_.store(undone.index, undone.node());
            }
        }
        Root<V, Allocator>(storage_).fit();
        Array<Entry, Allocator>(storage_.allocator()).swap(overflow_);  // first, as shrinking needs some memory
        storage_.shrinkTo(before_);
    }

    VOXWALK_NOINLINE void overflow() {
        const auto count = static_cast<std::size_t>(next_ - first_);
        overflow_.resize(2 * count);
        if (first_ == local_) std::copy(first_, next_, overflow_.begin());
        first_ = overflow_.data();
        next_ = first_ + count;
        end_ = next_ + count;
    }

    // Every child, as the occupancy of a branch is stale while it is being edited.
    VOXWALK_NOINLINE void releaseBlock(std::uint32_t first) noexcept {
        for (std::uint32_t child = 0; child < childCount; ++child) release(storage_[first + child]);
        storage_.freeBlock(first);
    }

    Storage<Allocator>& storage_;
    Storage<Allocator>::Extent before_;
    bool hasAnyToRelease_ = false;
    bool isCommitted_ = false;
    Entry local_[localCount];
    Array<Entry, Allocator> overflow_;
    Entry* first_ = local_;
    Entry* next_ = local_;
    Entry* end_ = local_ + localCount;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
