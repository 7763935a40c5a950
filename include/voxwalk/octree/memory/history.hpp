// What a volume and its snapshots have in common: the versions, and the arrays that outlive a move or the volume.
//
// Its lock is held for a few instructions at a time, and never during an edit or a query.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "buffer.hpp"
#include "versions.hpp"

namespace voxwalk::detail {

/// It destroys itself when the volume and the last snapshot have both let go.
class History {
public:
    History(const History&) = delete;
    History& operator=(const History&) = delete;

    /// The heap that it holds beyond the volume's arrays.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t heapBytes() const noexcept { return heapBytes_; }

    // For snapshots, on any thread.

    /// The version with `root`, which is the volume's, held once more. Calls `onNew` if it had none yet.
    template <class OnNew, class = Build>
    Version& record(const PoolRoot& root, OnNew onNew) {
        const std::scoped_lock lock(mutex_);
        if (base().root.index != root.index) {
            Version& version = *std::construct_at(allocateVersion(), Version{root});
            heapBytes_ += sizeof(Version);
            version.moveUnder(base());
            volume_.moveUnder(version);
            onNew();
        }
        base().isDropped = false;
        ++base().snapshots;
        ++snapshots_;
        return base();
    }

    VOXWALK_PER_BUILD
    void hold(Version& version) noexcept {
        const std::scoped_lock lock(mutex_);
        ++version.snapshots;
        ++snapshots_;
    }

    /// Only the volume may free blocks, so a version that no one holds waits for its next edit.
    VOXWALK_PER_BUILD
    void drop(Version& version) noexcept {
        std::unique_lock lock(mutex_);
        if (--version.snapshots == 0 && !std::exchange(version.isQueued, true))
            version.nextQueued = queue_.exchange(&version, std::memory_order_relaxed);
        const bool isLast = --snapshots_ == 0 && !hasVolume_;
        lock.unlock();
        if (isLast) destroyAll();
    }

    /// Sets `pinned` to today's arrays, which then stay until `unpin`. Does nothing if `isPinned` already.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void pin(PoolBuffers& pinned, std::atomic<bool>& isPinned) noexcept {
        const std::scoped_lock lock(mutex_);
        if (isPinned) return;
        pinned = buffers_;
        for (const Buffer& buffer : pinned) {
            if (buffer.data != nullptr) ++buffer.readers();
        }
        isPinned = true;
    }

    VOXWALK_PER_BUILD
    void unpin(const PoolBuffers& pinned) noexcept {
        for (std::size_t i = 0; i < pinned.size(); ++i) {
            std::unique_lock lock(mutex_);
            if (pinned[i].data == nullptr || --pinned[i].readers() > 0 || pinned[i].data == buffers_[i].data) continue;
            lock.unlock();
            deallocate(pinned[i]);
            heapBytes_ -= pinned[i].heapBytes();
        }
    }

    // For the volume.

    /// The version that the volume was edited from.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Version& base() const noexcept { return *volume_.parent; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool hasDropped() const noexcept {
        return queue_.load(std::memory_order_relaxed) != nullptr;
    }

    VOXWALK_PER_BUILD
    [[nodiscard]] bool hasSnapshots() noexcept {
        const std::scoped_lock lock(mutex_);
        return snapshots_ > 0;
    }

    VOXWALK_PER_BUILD
    [[nodiscard]] bool isPinned(const Buffer& buffer) noexcept {
        const std::scoped_lock lock(mutex_);
        return buffer.data != nullptr && buffer.readers() > 0;
    }

    /// Array `i` has moved to `buffer`. Returns whether snapshots still read the old one: the last of them frees it.
    VOXWALK_PER_BUILD
    [[nodiscard]] bool takesOver(std::size_t i, const Buffer& buffer) noexcept {
        const std::scoped_lock lock(mutex_);
        const Buffer old = std::exchange(buffers_[i], buffer);
        const bool isRead = old.data != nullptr && old.readers() > 0;
        if (isRead) heapBytes_ += old.heapBytes();
        return isRead;
    }

    /// Removes the dropped versions that can go. For each, `release(own, parent, child)` is given three roots, and
    /// frees what only the first has. `root` is the volume's.
    template <class Release, class = Build>
    void collect(const PoolRoot& root, Release release) noexcept {
        volume_.root = root;
        while (Version* const version = nextDropped()) removeFrom(*version, release);
    }

    /// Makes `version` the base. The volume has freed what it had alone.
    template <class Release, class = Build>
    void rebase(Version& version, Release release) noexcept {
        Version& former = base();
        volume_.root = version.root;
        volume_.moveUnder(version);
        removeFrom(former, release);
    }

    /// The volume lets go. Returns whether snapshots remain: the arrays are then theirs.
    VOXWALK_PER_BUILD
    [[nodiscard]] bool leave() noexcept {
        std::unique_lock lock(mutex_);
        hasVolume_ = false;
        if (snapshots_ > 0) return true;
        lock.unlock();
        buffers_ = {};
        destroyAll();
        return false;
    }

protected:
    VOXWALK_ALWAYS_INLINE History(const PoolBuffers& buffers, std::size_t ownBytes) noexcept
        : heapBytes_(ownBytes), buffers_(buffers) {
        volume_.moveUnder(empty_);
    }
    VOXWALK_ALWAYS_INLINE ~History() = default;

private:
    // A snapshot's type does not name the allocator.
    virtual Version* allocateVersion() = 0;
    virtual void deallocate(Version* version) noexcept = 0;
    virtual void deallocate(const Buffer& buffer) noexcept = 0;
    virtual void destroy() noexcept = 0;

    VOXWALK_PER_BUILD
    Version* nextDropped() noexcept {
        const std::scoped_lock lock(mutex_);
        while (Version* const version = queue_.load(std::memory_order_relaxed)) {
            queue_.store(version->nextQueued, std::memory_order_relaxed);
            version->isQueued = false;
            version->isDropped = version->snapshots == 0;  // `record` may have handed it out again
            if (version->isDropped) return version;
        }
        return nullptr;
    }

    /// Removes `first` if it can go, and then each parent that was waiting for that.
    template <class Release, class = Build>
    void removeFrom(Version& first, Release release) noexcept {
        for (Version* version = &first; version->canGo();) {
            Version& parent = *version->parent;
            Version* const child = version->firstChild;
            release(version->root, parent.root, child != nullptr ? child->root : PoolRoot{});
            if (child != nullptr) child->moveUnder(parent);
            version->detach();
            deallocate(std::exchange(version, &parent));
            heapBytes_ -= sizeof(Version);
        }
    }

    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void destroyAll() noexcept {
        volume_.detach();
        while (Version* const version = empty_.firstChild) {
            while (version->firstChild != nullptr) version->firstChild->moveUnder(empty_);
            version->detach();
            deallocate(version);
        }
        for (const Buffer& buffer : buffers_) deallocate(buffer);
        destroy();
    }

    std::mutex mutex_;
    std::atomic<Version*> queue_ = nullptr;
    std::atomic<std::size_t> heapBytes_;
    std::size_t snapshots_ = 0;
    bool hasVolume_ = true;
    PoolBuffers buffers_;
    Version empty_;
    Version volume_;
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A History that takes its memory from an allocator.
template <class Allocator>
class HistoryIn final : public History {
public:
    static History* make(const Allocator& allocator, const PoolBuffers& buffers) {
        return std::construct_at(allocateFrom<HistoryIn>(allocator, 1), allocator, buffers);
    }

    HistoryIn(const Allocator& allocator, const PoolBuffers& buffers) noexcept
        : History(buffers, sizeof(HistoryIn)), allocator_(allocator) {}

private:
    Version* allocateVersion() override { return allocateFrom<Version>(allocator_, 1); }
    void deallocate(Version* version) noexcept override { deallocateTo(allocator_, version, 1); }
    void deallocate(const Buffer& buffer) noexcept override { freeBuffer(allocator_, buffer); }

    void destroy() noexcept override {
        const Allocator allocator = allocator_;
        std::destroy_at(this);
        deallocateTo(allocator, this, 1);
    }

    Allocator allocator_;
};

/// The most that taking a snapshot allocates.
template <class Allocator>
inline constexpr std::size_t historyBytes = sizeof(HistoryIn<Allocator>) + sizeof(Version);

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
