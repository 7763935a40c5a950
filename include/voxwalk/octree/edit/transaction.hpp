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

    /// Makes sure that the next replace or setOccupancy cannot fail, so that a node made for it is not lost.
    void prepare() {
        if (next_ == end_) [[unlikely]] {
            overflow();
        }
    }

    /// Overwrites `old`, the node at `index`, with `node`, which shares nothing with it. Call prepare() first.
    void replace(std::uint32_t index, const Node& old, const Node& node) noexcept {
        *next_++ = {old.occupancy, old.link, index, old.form, true};
        hasAnyToRelease_ |= !(fitsInLink<V> && old.form != Form::branch && hasOneVoxel(old.form));
        storage_.store(index, node);
    }

    /// Changes the occupancy of `branch`, the node at `index`. Call prepare() first.
    void setOccupancy(std::uint32_t index, const Node& branch, std::uint64_t occupancy) noexcept {
        *next_++ = {branch.occupancy, branch.link, index, branch.form, false};
        storage_.occupancy(index) = occupancy;
    }

    void commit() noexcept {
        for (const Entry* done = first_; hasAnyToRelease_ && done != next_; ++done) {
            if (done->isReplaced) release({done->occupancy, done->link, done->form});
        }
        isCommitted_ = true;
    }

    /// Frees all that `node` owns.
    void release(const Node& node) noexcept {
        if (node.form == Form::branch) return releaseBlock(node.link);
        Leaves<V, Allocator>(storage_).release(node);
    }

private:
    /// A Node spelled out, so that an array of them needs no initialising.
    struct Entry {
        std::uint64_t occupancy;
        std::uint32_t link;
        std::uint32_t index;
        Form form;
        bool isReplaced;
    };

    /// Small edits need no heap.
    static constexpr std::size_t localCount = 256;

    VOXWALK_NOINLINE void undo() noexcept {
        while (next_ != first_) {
            const Entry& undone = *--next_;
            if (undone.isReplaced) release(storage_[undone.index]);
            storage_.store(undone.index, {undone.occupancy, undone.link, undone.form});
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
