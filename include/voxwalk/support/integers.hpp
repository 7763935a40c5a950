// Small integer helpers that also run on a GPU, where <algorithm> and <bit> do not.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

#include "compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class T>
VOXWALK_INLINE constexpr T lesser(T a, T b) noexcept {
    return a < b ? a : b;
}

template <class T>
VOXWALK_INLINE constexpr T greater(T a, T b) noexcept {
    return a > b ? a : b;
}

template <class T>
VOXWALK_INLINE constexpr T clamped(T value, T low, T high) noexcept {
    return lesser(greater(value, low), high);
}

/// Returns `value`, but hides where it came from, so that a sum is not regrouped and a mask does not become a branch.
template <std::integral T>
VOXWALK_INLINE T optBarrier(T value) noexcept {
#if defined(VOXWALK_GNU_EXTENSIONS) && !defined(__CUDA_ARCH__) && (defined(__x86_64__) || defined(__aarch64__))
    asm("" : "+r"(value));
#endif
    return value;
}

/// The position of the lowest set bit of `bits`, which is not zero.
VOXWALK_INLINE int lowestBit(std::uint64_t bits) noexcept {
#ifdef __CUDA_ARCH__
    return __ffsll(static_cast<long long>(bits)) - 1;
#elif defined(VOXWALK_GNU_EXTENSIONS)
    return __builtin_ctzll(bits);
#else
    return std::countr_zero(bits);
#endif
}

/// The position of the highest set bit of `bits`, which is not zero.
VOXWALK_INLINE int highestBit(std::uint64_t bits) noexcept {
#ifdef __CUDA_ARCH__
    return 63 - __clzll(static_cast<long long>(bits));
#elif defined(VOXWALK_GNU_EXTENSIONS)
    return 63 ^ __builtin_clzll(bits);
#else
    return 63 - std::countl_zero(bits);
#endif
}

/// Without -mpopcnt, std::popcount is a library call. Compilers turn this form into the instruction where it exists.
VOXWALK_INLINE int countBits(std::uint64_t bits) noexcept {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

VOXWALK_INLINE constexpr std::uint64_t bitAt(int position) noexcept { return std::uint64_t{1} << position; }

VOXWALK_INLINE constexpr bool hasBit(std::uint64_t bits, int position) noexcept { return (bits >> position & 1) != 0; }

/// The positions of the set bits, lowest first, for a range-based `for`.
class SetBits {
public:
    VOXWALK_INLINE explicit SetBits(std::uint64_t bits) noexcept : bits_(bits) {}

    [[nodiscard]] VOXWALK_INLINE SetBits begin() const noexcept { return *this; }
    [[nodiscard]] VOXWALK_INLINE static SetBits end() noexcept { return SetBits(0); }
    VOXWALK_INLINE int operator*() const noexcept { return lowestBit(bits_); }
    VOXWALK_INLINE void operator++() noexcept { bits_ &= bits_ - 1; }
    VOXWALK_INLINE bool operator!=(SetBits other) const noexcept { return bits_ != other.bits_; }

private:
    std::uint64_t bits_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
