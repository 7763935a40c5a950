// The memory that a batch works in. It is more than a fibre's stack can spare.
//
// One block is static, so a program that traces one batch at a time never allocates. Each further batch that runs at
// the same time allocates a block, which is kept for the next.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include "../../support/compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Borrows a block for as long as it lives. It takes no lock.
class Workspace {
public:
    static constexpr std::size_t size = std::size_t{168} << 10;

    Workspace() noexcept {
        if (!isFirstTaken.load(std::memory_order_relaxed) && !isFirstTaken.exchange(true, std::memory_order_acquire)) {
            block_ = &first;
            return;
        }
        for (std::size_t k = 0; k < slotCount && block_ == nullptr; ++k) {
            if (slot(k).load(std::memory_order_relaxed) != nullptr)
                block_ = slot(k).exchange(nullptr, std::memory_order_acquire);
        }
        if (block_ == nullptr) block_ = new (std::nothrow) Block;
    }

    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;

    ~Workspace() {
        if (block_ == &first) {
            isFirstTaken.store(false, std::memory_order_release);
            return;
        }
        for (std::size_t k = 0; k < slotCount; ++k) {
            Block* none = nullptr;
            if (slot(k).load(std::memory_order_relaxed) == nullptr &&
                slot(k).compare_exchange_strong(none, block_, std::memory_order_release)) {
                return;
            }
        }
        delete block_;
    }

    /// Aligned for any vector, or null if there is no memory.
    [[nodiscard]] void* data() const noexcept { return block_; }

private:
    static constexpr std::size_t slotCount = 256;

    struct alignas(64) Block {
        std::byte bytes[size];
    };

    struct Spares {
        std::atomic<Block*> slots[slotCount];

        ~Spares() {
            for (std::atomic<Block*>& spare : slots) delete spare.exchange(nullptr);
        }
    };

    /// Each stack starts at a slot of its own, so a thread mostly gets back the block that is in its cache.
    [[nodiscard]] std::atomic<Block*>& slot(std::size_t k) const noexcept {
        static Spares spares;
        const auto stack = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(this) >> 16);
        return spares.slots[((stack * 0x9e3779b9U >> 24) + k) % slotCount];
    }

    static inline Block first;
    static inline std::atomic<bool> isFirstTaken;

    Block* block_ = nullptr;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
