// Reading a volume, a snapshot or a view for the length of one call.
#pragma once

#include <concepts>

#include "snapshot.hpp"
#include "volume_view.hpp"

namespace voxwalk::detail {

/// The library's way into a volume.
struct VolumeAccess {
    template <class Vol>
    VOXWALK_ALWAYS_INLINE static auto storageOf(Vol& volume) noexcept -> decltype((volume.storage_)) {
        return volume.storage_;
    }

    /// Edits a volume with one of the library's brushes.
    template <class Vol, class Brush>
    VOXWALK_ALWAYS_INLINE static void apply(Vol& volume, const Brush& brush) {
        volume.apply(brush);
    }

    /// Gives a volume a finished tree.
    template <class Vol, class Storage>
    VOXWALK_ALWAYS_INLINE static void give(Vol& volume, Storage& storage) noexcept {
        volume.take(storage);
    }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The cells of a volume or a snapshot, to keep. A view has no way to give them, and gives an empty one.
template <Volume Vol, class Kept = Snapshot<VoxelOf<Vol>>>
Kept snapshotOf(const Vol& volume) {
    if constexpr (std::same_as<Vol, Kept>) {
        return volume;
    } else if constexpr (requires {
                             { volume.snapshot() } -> std::same_as<Kept>;
                         }) {
        return volume.snapshot();
    } else {
        return {};
    }
}

template <class V>
class Borrowed {
    Snapshot<V> copy_;  // so that the caller's snapshot is not pinned to today's arrays

public:
    TreeOf<V> tree;
    EditStamp stamp;
    const History* history = nullptr;  ///< Null if it has none, or is a view.

    explicit Borrowed(const Snapshot<V>& snapshot) noexcept
        : copy_(snapshot), tree(treeOf(copy_)), history(SnapshotAccess::historyOf(snapshot)) {}

    template <Volume Vol>
    explicit Borrowed(const Vol& volume) noexcept : tree(treeOf(volume)), stamp(Access::stampOf<V>(volume.view())) {
        if constexpr (requires { VolumeAccess::storageOf(volume); })
            history = VolumeAccess::storageOf(volume).heap().history();
    }

    [[nodiscard]] bool isSnapshot() const noexcept { return !copy_.empty(); }

    /// Whether its links mean the same in `pool`, which has that history.
    [[nodiscard]] bool sharesPool(const PoolView& pool, const History* other) const noexcept {
        return tree.pool.form == pool.form || (history != nullptr && history == other);
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
