// A volume's allocator and its limit. A request that cannot be met is noted, not thrown, so that an edit can be undone
// in a build without exceptions.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <stdexcept>
#include <utility>

#include "../../support/failure.hpp"
#include "../../support/joined.hpp"
#include "buffer.hpp"
#include "history.hpp"

namespace voxwalk {

/// The most memory that a volume takes unless told otherwise: 16 GiB, or 2 GiB where pointers have 32 bits.
inline constexpr std::size_t defaultMemoryLimit = std::size_t{1} << (sizeof(std::size_t) > 4 ? 34 : 31);

}  // namespace voxwalk

namespace voxwalk::detail {

/// Why a request for memory was refused.
enum class Shortage : std::uint8_t { none, limit, indices, allocator };

template <class Allocator>
class Heap {
public:
    std::size_t limit = defaultMemoryLimit;

    /// Once it is set, no more memory is handed out until `forgive` or `failForShortage`.
    Shortage shortage = Shortage::none;

    VOXWALK_ALWAYS_INLINE explicit Heap(const Allocator& allocator) noexcept : allocator_(allocator) {}

    VOXWALK_ALWAYS_INLINE Heap(Heap&& other) noexcept
        : limit(other.limit),
          allocator_(other.allocator_),
          held_(std::exchange(other.held_, 0)),
          history_(other.history_.exchange(nullptr, std::memory_order_relaxed)) {}

    VOXWALK_ALWAYS_INLINE ~Heap() = default;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE const Allocator& allocator() const noexcept { return allocator_; }

    /// Null unless a snapshot has been taken, and some may remain.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE History* history() const noexcept {
        return history_.load(std::memory_order_acquire);
    }

    /// The history, made if need be. Several threads may call it at once.
    VOXWALK_PER_BUILD
    History& startHistory(const PoolBuffers& buffers) const {
        History* present = history();
        if (present != nullptr) return *present;
        History* const made = HistoryIn<Allocator>::make(allocator_, buffers);
        if (history_.compare_exchange_strong(present, made)) return *made;
        static_cast<void>(made->leave());
        return *present;
    }

    /// Returns whether snapshots remain, which then own the arrays.
    VOXWALK_PER_BUILD
    bool leaveHistory() noexcept { return history() != nullptr && history_.exchange(nullptr)->leave(); }

    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t bytes() const noexcept {
        return held_ + (history() != nullptr ? history()->heapBytes() : 0);
    }

    /// The largest buffer that fits under the limit.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t room() const noexcept {
        const std::size_t units = (limit - lesser(bytes(), limit)) / sizeof(Buffer::Unit);
        return (greater<std::size_t>(units, 1) - 1) * sizeof(Buffer::Unit);
    }

    /// Runs `work`, which takes so many bytes from the allocator. False, with `shortage` set, if it cannot have them.
    template <class Work, class = Build>
    bool attempt(std::size_t bytes, Work work) noexcept {
        if (shortage == Shortage::none && bytes > room()) shortage = Shortage::limit;
        if (shortage != Shortage::none) return false;
        allocatorError_ = errorOf(work);
        if (allocatorError_) shortage = Shortage::allocator;
        return shortage == Shortage::none;
    }

    /// A buffer of that capacity, unless it sets `shortage`.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE Buffer allocate(std::size_t capacity) noexcept {
        Buffer buffer;
        attempt(capacity, [&] { buffer = allocateBuffer(allocator_, capacity); });
        held_ += buffer.heapBytes();
        return buffer;
    }

    VOXWALK_PER_BUILD
    void deallocate(const Buffer& buffer) noexcept {
        held_ -= buffer.heapBytes();
        freeBuffer(allocator_, buffer);
    }

    /// Frees array `i`, which has moved from `old` to `buffer`, or leaves that to the snapshots that read it.
    VOXWALK_PER_BUILD
    void retire(std::size_t i, const Buffer& old, const Buffer& buffer) noexcept {
        held_ -= old.heapBytes();
        if (history() == nullptr || !history()->takesOver(i, buffer)) freeBuffer(allocator_, old);
    }

    /// Runs `work`, whose requests can be done without, and leaves `shortage` as it was.
    template <class Work, class = Build>
    void optionally(Work work) noexcept {
        const Shortage earlier = std::exchange(shortage, Shortage::none);
        std::exception_ptr earlierError = std::exchange(allocatorError_, nullptr);
        work();
        shortage = earlier;
        allocatorError_ = std::move(earlierError);
    }

    VOXWALK_ALWAYS_INLINE void forgive() noexcept {
        shortage = Shortage::none;
        allocatorError_ = nullptr;
    }

    /// Throws what the allocator threw, or std::length_error.
    VOXWALK_PER_BUILD
    [[noreturn]] VOXWALK_NOINLINE void failForShortage() {
        const Shortage cause = std::exchange(shortage, Shortage::none);
        if (cause == Shortage::allocator) std::rethrow_exception(std::exchange(allocatorError_, nullptr));
        if (cause == Shortage::indices) fail(std::length_error("voxwalk: the volume has run out of pool indices"));
        fail(std::length_error(joined("voxwalk: the volume would pass its memory limit of ", limit, " bytes")));
    }

private:
    Allocator allocator_;
    std::size_t held_ = 0;
    mutable std::atomic<History*> history_ = nullptr;
    std::exception_ptr allocatorError_;
};

}  // namespace voxwalk::detail
