// One allocation, and the pool's four arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "../tree.hpp"

namespace voxwalk::detail {

/// Plain memory from an allocator. Copying a Buffer copies only its address.
struct Buffer {
    using Unit = std::uint64_t;

    std::byte* data = nullptr;
    std::size_t capacity = 0;  ///< In bytes.

    /// The heap that a buffer of that capacity takes: whole units, and one before them for `readers`.
    VOXWALK_ALWAYS_INLINE static constexpr std::size_t heapFor(std::size_t capacity) noexcept {
        return capacity == 0 ? 0 : ((capacity - 1) / sizeof(Unit) + 2) * sizeof(Unit);
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t heapBytes() const noexcept { return heapFor(capacity); }

    /// How many snapshots hold its address. Their History's lock guards it.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Unit& readers() const noexcept { return as<Unit>()[-1]; }

    template <class T>
    [[nodiscard]] VOXWALK_ALWAYS_INLINE T* as() const noexcept {
        return reinterpret_cast<T*>(data);
    }
};

/// The pool's three parallel arrays, and the voxel records.
struct PoolBuffers : std::array<Buffer, 4> {
    enum Name : std::uint8_t { occupancies, links, forms, records };

    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolView view(const PoolRoot& root) const noexcept {
        return {(*this)[occupancies].as<std::uint64_t>(), (*this)[links].as<std::uint32_t>(), (*this)[forms].as<Form>(),
                root.place, root.index};
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Word* recordWords() const noexcept { return (*this)[records].as<Word>(); }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class Allocator, class T>
using AllocatorOf = std::allocator_traits<Allocator>::template rebind_alloc<T>;

/// Room for `count` of T. Throws what the allocator throws.
template <class T, class Allocator>
T* allocateFrom(const Allocator& allocator, std::size_t count) {
    AllocatorOf<Allocator, T> rebound(allocator);
    return std::to_address(std::allocator_traits<decltype(rebound)>::allocate(rebound, count));
}

template <class T, class Allocator>
void deallocateTo(const Allocator& allocator, T* memory, std::size_t count) noexcept {
    AllocatorOf<Allocator, T> rebound(allocator);
    using Traits = std::allocator_traits<decltype(rebound)>;
    Traits::deallocate(rebound, std::pointer_traits<typename Traits::pointer>::pointer_to(*memory), count);
}

template <class Allocator>
Buffer allocateBuffer(const Allocator& allocator, std::size_t capacity) {
    if (capacity == 0) return {};
    auto* const units = allocateFrom<Buffer::Unit>(allocator, Buffer::heapFor(capacity) / sizeof(Buffer::Unit));
    units[0] = 0;
    return {reinterpret_cast<std::byte*>(units + 1), capacity};
}

template <class Allocator>
void freeBuffer(const Allocator& allocator, const Buffer& buffer) noexcept {
    if (buffer.data != nullptr) deallocateTo(allocator, &buffer.readers(), buffer.heapBytes() / sizeof(Buffer::Unit));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
