// Questions about floating-point numbers, answered from their bits. -ffast-math compiles std::isnan away, and
// flush-to-zero makes arithmetic and comparisons take a denormal for zero.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "compiler.hpp"
#include "integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <Real T>
struct FloatFormat {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    static constexpr int fractionBits = sizeof(T) == 4 ? 23 : 52;
    static constexpr int bias = sizeof(T) == 4 ? 127 : 1023;
    static constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
    static constexpr Bits smallestNormal = Bits{1} << fractionBits;
    static constexpr Bits infinity = sign - smallestNormal;
};

template <Real T>
inline constexpr T infinity = __builtin_bit_cast(T, FloatFormat<T>::infinity);

// These take references because clang's -ffast-math assumes that a number passed by value is finite.

template <Real T>
VOXWALK_INLINE constexpr auto bitsOf(const T& value) noexcept {
    const auto bits = __builtin_bit_cast(typename FloatFormat<T>::Bits, value);
#ifdef __clang__
    // Clang turns a test of the bits back into a comparison, to which a denormal is zero under flush-to-zero.
    if (!__builtin_is_constant_evaluated()) return optBarrier(bits);
#endif
    return bits;
}

template <Real T>
VOXWALK_INLINE constexpr auto magnitudeBits(const T& value) noexcept {
    return bitsOf(value) & ~FloatFormat<T>::sign;
}

template <Real T>
VOXWALK_INLINE constexpr bool isFinite(const T& value) noexcept {
    return magnitudeBits(value) < FloatFormat<T>::infinity;
}

template <Real T>
VOXWALK_INLINE constexpr bool isNan(const T& value) noexcept {
    return magnitudeBits(value) > FloatFormat<T>::infinity;
}

/// An integer that sorts as `value` does, with both zeros at 0. Neighbouring numbers have neighbouring ranks.
template <Real T>
VOXWALK_INLINE constexpr std::int64_t rankOf(const T& value) noexcept {
    const auto magnitude = static_cast<std::int64_t>(magnitudeBits(value));
    return (bitsOf(value) & FloatFormat<T>::sign) != 0 ? -magnitude : magnitude;
}

template <Real T>
VOXWALK_INLINE constexpr T withRank(std::int64_t rank) noexcept {
    using Bits = FloatFormat<T>::Bits;
    const Bits bits = rank < 0 ? static_cast<Bits>(-rank) | FloatFormat<T>::sign : static_cast<Bits>(rank);
    return __builtin_bit_cast(T, bits);
}

/// 2^exponent, for an exponent of a normal number.
template <Real T>
VOXWALK_INLINE constexpr T powerOfTwo(int exponent) noexcept {
    using Format = FloatFormat<T>;
    const auto bits = static_cast<Format::Bits>(exponent + Format::bias) << Format::fractionBits;
    return __builtin_bit_cast(T, bits);
}

/// floor(log2 |value|) for a normal number.
template <Real T>
VOXWALK_INLINE constexpr int exponentOf(const T& value) noexcept {
    return static_cast<int>(magnitudeBits(value) >> FloatFormat<T>::fractionBits) - FloatFormat<T>::bias;
}

/// The same number as a double, even where a conversion would flush it to zero.
template <Real T>
VOXWALK_INLINE double widened(const T& value) noexcept {
    if constexpr (std::same_as<T, float>) {
        if (magnitudeBits(value) - 1 < FloatFormat<T>::smallestNormal - 1) [[unlikely]] {
            return static_cast<double>(rankOf(value)) * 0x1p-149;
        }
    }
    return static_cast<double>(value);
}

/// Returns `value`, but hides where it came from: the optimiser cannot fuse or reorder operations across the call.
template <Real T>
VOXWALK_INLINE T optBarrier(T value) noexcept {
#if defined(__CUDA_ARCH__)
    // Adding -0 changes no number, and the intrinsic is never contracted.
    if constexpr (std::same_as<T, float>) {
        value = __fadd_rn(value, -0.0f);
    } else {
        value = __dadd_rn(value, -0.0);
    }
#elif defined(VOXWALK_GNU_EXTENSIONS) && defined(__SSE2__)
    asm("" : "+x"(value));
#elif defined(VOXWALK_GNU_EXTENSIONS) && defined(__aarch64__)
    asm("" : "+w"(value));
#else
    const volatile T stored = value;
    value = stored;
#endif
    return value;
}

// <cmath> has these, but is slow to compile.

VOXWALK_INLINE double magnitudeOf(double value) noexcept {
#ifdef VOXWALK_GNU_EXTENSIONS
    return __builtin_fabs(value);
#else
    return __builtin_bit_cast(double, magnitudeBits(value));
#endif
}

VOXWALK_INLINE float magnitudeOf(float value) noexcept {
#ifdef VOXWALK_GNU_EXTENSIONS
    return __builtin_fabsf(value);
#else
    return __builtin_bit_cast(float, magnitudeBits(value));
#endif
}

/// 1 or -1, by the sign bit.
VOXWALK_INLINE double signOf(double value) noexcept {
#ifdef VOXWALK_GNU_EXTENSIONS
    return __builtin_copysign(1, value);
#else
    return bitsOf(value) >> 63 != 0 ? -1 : 1;
#endif
}

VOXWALK_INLINE float signOf(float value) noexcept {
#ifdef VOXWALK_GNU_EXTENSIONS
    return __builtin_copysignf(1, value);
#else
    return bitsOf(value) >> 31 != 0 ? -1.0F : 1.0F;
#endif
}

/// floor(value) for |value| < 2^62. Before SSE4.1, std::floor is a long sequence or a call.
VOXWALK_INLINE std::int64_t floorOf(double value) noexcept {
    const auto whole = static_cast<std::int64_t>(value);
    return whole - static_cast<std::int64_t>(value < static_cast<double>(whole));
}

/// For |value| < 2^62 that is not denormal.
VOXWALK_INLINE bool isWhole(double value) noexcept {
    return magnitudeBits(static_cast<double>(static_cast<std::int64_t>(value)) - value) == 0;
}

/// As floorOf, and right for negative denormals under flush-to-zero.
VOXWALK_INLINE std::int64_t exactFloorOf(double value) noexcept {
    const auto whole = static_cast<std::int64_t>(value);
    return whole - static_cast<std::int64_t>(rankOf(value) < rankOf(static_cast<double>(whole)));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
