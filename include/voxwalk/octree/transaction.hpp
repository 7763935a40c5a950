// All-or-nothing changes to the pool.
#pragma once

#include <cstddef>
#include <cstdint>

#include "leaves.hpp"
#include "master.hpp"
#include "storage.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Remembers the cells that an edit overwrites. Until commit() they keep their blocks and records, so that an edit
/// that throws can put them back.
template <class V, class Allocator>
class Transaction {
public:
    explicit Transaction(Storage<Allocator>& storage) : storage_(storage), overflow_(storage.allocator()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    ~Transaction() {
        while (count_ > 0) {
            const Entry& undone = entry(--count_);
            const PoolCell old{undone.occupancy, undone.link, undone.form};
            if (undone.isReplaced) release(storage_[undone.index]);
            storage_.store(undone.index, old);
        }
        Master<V, Allocator>(storage_).fit();
    }

    /// Makes sure that the next replace or setOccupancy cannot fail, so that a cell made for it is not lost.
    void prepare() {
        if (count_ >= localCount && count_ - localCount == overflow_.size()) overflow_.emplace_back();
    }

    /// Overwrites `old`, the cell at `index`, with `cell`, which shares nothing with it. Call prepare() first.
    void replace(std::uint32_t index, const PoolCell& old, const PoolCell& cell) noexcept {
        entry(count_++) = {old.occupancy, old.link, index, old.form, true};
        storage_.store(index, cell);
    }

    /// Changes the occupancy of `branch`, the cell at `index`. Call prepare() first.
    void setOccupancy(std::uint32_t index, const PoolCell& branch, std::uint64_t occupancy) noexcept {
        entry(count_++) = {branch.occupancy, branch.link, index, branch.form, false};
        storage_.occupancy(index) = occupancy;
    }

    void commit() noexcept {
        for (std::size_t i = 0; i < count_; ++i) {
            const Entry& done = entry(i);
            if (done.isReplaced) release({done.occupancy, done.link, done.form});
        }
        count_ = 0;
    }

    /// Frees all that `cell` owns.
    VOXWALK_ALWAYS_INLINE void release(const PoolCell& cell) noexcept {
        if (cell.form == Form::branch) return releaseBlock(cell.link);
        Leaves<V, Allocator>(storage_).release(cell);
    }

private:
    /// A PoolCell spelled out, so that an array of them needs no initialising.
    struct Entry {
        std::uint64_t occupancy;
        std::uint32_t link;
        std::uint32_t index;
        Form form;
        bool isReplaced;
    };

    /// Small edits need no heap.
    static constexpr std::size_t localCount = 256;

    Entry& entry(std::size_t i) noexcept { return i < localCount ? local_[i] : overflow_[i - localCount]; }

    // Every part, as the occupancy of a branch is stale while it is being edited.
    void releaseBlock(std::uint32_t first) noexcept {
        for (std::uint32_t part = 0; part < partCount; ++part) release(storage_[first + part]);
        storage_.freeBlock(first);
    }

    Storage<Allocator>& storage_;
    std::size_t count_ = 0;
    Entry local_[localCount];
    Array<Entry, Allocator> overflow_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
