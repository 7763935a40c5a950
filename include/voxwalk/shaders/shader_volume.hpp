// A volume in one storage buffer.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "../octree/borrowed.hpp"
#include "../octree/volume.hpp"
#include "packer.hpp"
#include "word_heap.hpp"

namespace voxwalk::inline VOXWALK_BUILD {

/// The words that voxwalk.glsl and voxwalk.hlsl read, kept up to date with a volume.
///
/// It holds a snapshot of what it packed last, so the volume's allocator must outlive it.
template <VoxelType V = Voxel>
class ShaderVolume {
public:
    /// The most that shaders can address, as their byte offsets have 32 bits.
    static constexpr std::size_t largestBytes = 0xfffffffc;

    /// Packs a volume, a snapshot or a view. Throws std::length_error if that takes more than `byteLimit`: pass your
    /// device's largest storage buffer.
    template <Volume Vol>
        requires std::same_as<VoxelOf<Vol>, V>
    explicit ShaderVolume(const Vol& volume, std::size_t byteLimit = largestBytes)
        : heap_(detail::Packer<V>::headerWords, detail::lesser(byteLimit, largestBytes)) {
        static_cast<void>(update(volume));
    }

    /// What goes into the storage buffer. An update invalidates the span, and may make it longer.
    [[nodiscard]] std::span<const std::uint32_t> words() const noexcept { return heap_.words(); }

    /// Makes it hold `volume`, and returns the ranges of `words()` to upload again, in order.
    ///
    /// For the same volume or one of its snapshots, that takes time in proportion to the edits in between. A view, or a
    /// buffer that has become half gaps, is packed anew. If it throws, as the constructor does, leave the device's
    /// buffer as it is: the next update gives all the words.
    template <Volume Vol>
        requires std::same_as<VoxelOf<Vol>, V>
    [[nodiscard]] std::vector<WordRange> update(const Vol& volume) {
        Snapshot<V> next = detail::snapshotOf(volume);
        const detail::Borrowed<V> after(volume);
        if (!std::exchange(canUpdate_, false) || isWasteful()) {
            heap_ = detail::WordHeap(detail::Packer<V>::headerWords, heap_.byteLimit());
            packed_ = {};
        }
        const detail::Borrowed<V> before(packed_);
        const bool sharePool = before.sharesPool(after.tree.pool, after.history);
        detail::Packer<V>(heap_, {before.tree, after.tree, sharePool}).run();
        std::vector<WordRange> changes = heap_.takeChanges();
        packed_ = std::move(next);
        canUpdate_ = !packed_.empty();
        return changes;
    }

private:
    [[nodiscard]] bool isWasteful() const noexcept {
        constexpr std::size_t fewWords = 1 << 16;
        return heap_.freeWords() > detail::greater(words().size() / 2, fewWords);
    }

    detail::WordHeap heap_;
    Snapshot<V> packed_;
    bool canUpdate_ = false;
};

/// Takes the voxel type from the volume.
template <Volume Vol>
ShaderVolume(const Vol&, std::size_t = 0) -> ShaderVolume<VoxelOf<Vol>>;

}  // namespace voxwalk::inline VOXWALK_BUILD
