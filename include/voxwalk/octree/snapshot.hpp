// A volume as it was.
#pragma once

#include <atomic>
#include <utility>

#include "memory/history.hpp"
#include "readable.hpp"
#include "volume_view.hpp"

namespace voxwalk::detail {
struct SnapshotAccess;
}

namespace voxwalk {

/// What a volume held when OctreeVolume::snapshot was called. Whatever reads a volume reads this.
///
/// It may be read, copied and dropped on any thread while the volume is edited, cleared or destroyed. The volume's
/// allocator must outlive it, and be safe to call from all those threads. It shares its memory with the volume, and
/// copying it takes constant time.
template <VoxelType V = Voxel>
class Snapshot : public Readable<Snapshot<V>, V> {
public:
    /// That of an empty volume.
    Snapshot() = default;

    /// The same cells.
    VOXWALK_ALWAYS_INLINE Snapshot(const Snapshot& other) noexcept
        : Readable<Snapshot, V>(), history_(other.history_), version_(other.version_), root_(other.root_) {
        if (history_ != nullptr) history_->hold(*version_);
    }

    /// Takes the cells of `other`, and leaves it empty. Views of it stay valid.
    VOXWALK_ALWAYS_INLINE Snapshot(Snapshot&& other) noexcept { swap(other); }

    /// Drops its own cells, and shows those of `other`.
    VOXWALK_ALWAYS_INLINE Snapshot& operator=(Snapshot other) noexcept {
        swap(other);
        return *this;
    }

    VOXWALK_ALWAYS_INLINE ~Snapshot() {
        if (history_ == nullptr) return;
        if (isPinned_) history_->unpin(pinned_);
        history_->drop(*version_);
    }

    /// A view for queries, which is valid until this object is dropped.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE VolumeView<V> view() const noexcept {
        if (!isPinned_.load(std::memory_order_acquire) && history_ != nullptr) [[unlikely]] {
            history_->pin(pinned_, isPinned_);
        }
        return detail::Access::viewOf<V>({pinned_.view(root_), pinned_.recordWords()});
    }

private:
    friend struct detail::SnapshotAccess;

    VOXWALK_ALWAYS_INLINE void swap(Snapshot& other) noexcept {
        std::swap(history_, other.history_);
        std::swap(version_, other.version_);
        std::swap(root_, other.root_);
        std::swap(pinned_, other.pinned_);
        isPinned_ = other.isPinned_.exchange(isPinned_);
    }

    detail::History* history_ = nullptr;
    detail::Version* version_ = nullptr;
    detail::PoolRoot root_;

    // Its cells keep their links when the arrays move. It takes their address only when it is first read, so that a
    // snapshot which is kept for undo does not keep arrays that the volume has outgrown.
    mutable std::atomic<bool> isPinned_ = false;
    mutable detail::PoolBuffers pinned_{};
};

}  // namespace voxwalk

namespace voxwalk::detail {

/// The library's way into a snapshot.
struct SnapshotAccess {
    /// `version` has been held for it.
    template <class V>
    VOXWALK_ALWAYS_INLINE static Snapshot<V> make(History& history, Version& version) noexcept {
        Snapshot<V> snapshot;
        snapshot.history_ = &history;
        snapshot.version_ = &version;
        snapshot.root_ = version.root;
        return snapshot;
    }

    template <class V>
    VOXWALK_ALWAYS_INLINE static const History* historyOf(const Snapshot<V>& snapshot) noexcept {
        return snapshot.history_;
    }

    template <class V>
    VOXWALK_ALWAYS_INLINE static Version& versionOf(const Snapshot<V>& snapshot) noexcept {
        return *snapshot.version_;
    }
};

}  // namespace voxwalk::detail
