// All-or-nothing changes to the pool.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "../storage.hpp"
#include "root.hpp"
#include "sharing.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Remembers the nodes that an edit overwrites. Until commit() they keep their blocks and records, so that an edit
/// that fails can put them back. It then also gives back the memory that it took.
template <class V, class Allocator>
class Transaction {
public:
    explicit Transaction(Storage<Allocator>& storage) noexcept
        : storage_(storage), before_(storage.extent()), wasRootShared_(storage.isRootShared()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    ~Transaction() {
        if (!isCommitted_) undo();
    }

    [[nodiscard]] const PoolSize& usedBefore() const noexcept { return before_.used; }

    /// Whether the tree was that of a snapshot, and so needs a root of its own.
    [[nodiscard]] bool wasRootShared() const noexcept { return wasRootShared_; }

    /// Makes room to note one change, so that a node made for it is not lost. False if memory is short.
    [[nodiscard]] bool prepare() noexcept { return next_ != end_ || addPage(); }

    /// Overwrites `old`, the node at `index`, with `made`, which shares nothing with it that a snapshot does not.
    void replace(std::uint32_t index, const Place& place, const Node& old, const Node& made) noexcept {
        Entry& entry = note(Change::replaced, index, old);
        if (ownsMemory<V>(old) || ownsMemory<V>(made)) {
            entry.setPlace(place);
            hasAnyToRelease_ |= ownsMemory<V>(old);
        }
        storage_.store(index, made);
    }

    /// Undoes the last change, which was a `replace`.
    void takeBack() noexcept { undo(*--next_); }

    /// Changes the occupancy of `branch`, the node at `index`.
    void setOccupancy(std::uint32_t index, const Node& branch, std::uint64_t occupancy) noexcept {
        note(Change::occupancy, index, branch);
        storage_.setOccupancy(index, occupancy);
    }

    /// Changes the bounds of the branch with that link.
    void setBounds(std::uint32_t link, const Box3i& bounds) noexcept {
        Entry& entry = *next_++;
        entry.change = Change::bounds;
        entry.index = link;
        storeAt(entry.old, 0, storage_.view().boundsOf(link));
        storage_.setBounds(link, bounds);
    }

    void commit() noexcept {
        if (hasAnyToRelease_ || page_ != &firstPage_) releaseReplaced();
        isCommitted_ = true;
    }

private:
    enum class Change : std::uint8_t { replaced, occupancy, bounds };

    /// Plain numbers, so that an array of them needs no initialising.
    struct Entry {
        Change change;
        Form form;
        std::uint8_t level;
        std::uint32_t index;
        std::uint32_t old[6];  ///< The bounds, or the node's occupancy, its link and its corner.

        [[nodiscard]] Node node() const noexcept { return {loadAt<std::uint64_t>(old, 0), old[2], form}; }
        [[nodiscard]] Place place() const noexcept { return {loadAt<Vec3i>(old, 1), level}; }

        void setPlace(const Place& place) noexcept {
            storeAt(old, 1, place.corner);
            level = static_cast<std::uint8_t>(place.level);
        }
    };

    /// The first is on the stack, so that small edits need no heap.
    struct Page {
        static constexpr std::size_t capacity = 256;

        Page* previous = nullptr;
        Entry entries[capacity];
    };

    Entry& note(Change change, std::uint32_t index, const Node& old) noexcept {
        Entry& entry = *next_++;
        entry.change = change;
        entry.form = old.form;
        entry.index = index;
        storeAt(entry.old, 0, old.occupancy);
        entry.old[2] = old.link;
        return entry;
    }

    VOXWALK_NOINLINE bool addPage() noexcept {
        const Buffer buffer = storage_.heap().allocate(sizeof(Page));
        if (buffer.data == nullptr) return false;
        Page* const page = ::new (static_cast<void*>(buffer.data)) Page;
        page->previous = std::exchange(page_, page);
        next_ = page->entries;
        end_ = next_ + Page::capacity;
        return true;
    }

    /// Visits the entries, last first, and frees their pages.
    template <class Visit>
    void drain(Visit visit) noexcept {
        for (;;) {
            while (next_ != page_->entries) visit(*--next_);
            if (page_ == &firstPage_) return;
            Page* const done = std::exchange(page_, page_->previous);
            storage_.heap().deallocate({reinterpret_cast<std::byte*>(done), sizeof(Page)});
            next_ = page_->entries + Page::capacity;
        }
    }

    void release(const Node& node, const Entry& entry) noexcept {
        if (ownsMemory<V>(node)) sharing_.release(node, entry.place());
    }

    VOXWALK_NOINLINE void releaseReplaced() noexcept {
        drain([&](const Entry& entry) {
            if (entry.change == Change::replaced) release(entry.node(), entry);
        });
    }

    VOXWALK_NOINLINE void undo(const Entry& entry) noexcept {
        if (entry.change == Change::bounds) return storage_.setBounds(entry.index, loadAt<Box3i>(entry.old, 0));
        if (entry.change == Change::replaced) release(storage_[entry.index], entry);
        storage_.store(entry.index, entry.node());
    }

    VOXWALK_NOINLINE void undo() noexcept {
        drain([&](const Entry& entry) { undo(entry); });
        if (wasRootShared_) {
            sharing_.revert();
        } else {
            Root<V, Allocator>(storage_).fit();
        }
        storage_.shrinkTo(before_);
    }

    Storage<Allocator>& storage_;
    Sharing<V, Allocator> sharing_{storage_};
    Storage<Allocator>::Extent before_;
    bool wasRootShared_;
    bool hasAnyToRelease_ = false;
    bool isCommitted_ = false;
    Page firstPage_;
    Page* page_ = &firstPage_;
    Entry* next_ = firstPage_.entries;
    Entry* end_ = next_ + Page::capacity;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
