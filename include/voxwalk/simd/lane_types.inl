// The vector types of `width` 32-bit lanes, and what the compiler's own operators can say about them.
//
// A comparison gives a mask: all ones in each lane where it holds. `mask ? a : b` chooses lane by lane.

#ifndef VOXWALK_LANES  // opened by itself
#define VOXWALK_LANES 4
#include "lane_tables.hpp"
using namespace voxwalk::detail;
#endif

inline constexpr int width = VOXWALK_LANES;

using Ints = std::int32_t __attribute__((vector_size(4 * width)));
using Words = std::uint32_t __attribute__((vector_size(4 * width)));
using Floats = float __attribute__((vector_size(4 * width)));
using Doubles = double __attribute__((vector_size(4 * width)));
using Shorts = std::int16_t __attribute__((vector_size(4 * width)));
using Halves = std::uint16_t __attribute__((vector_size(4 * width)));
using Bytes = std::int8_t __attribute__((vector_size(4 * width)));

using SixteenBytes = std::uint8_t __attribute__((vector_size(16)));

inline constexpr unsigned allLanes = (1U << width) - 1;

/// So many of the lanes, or none, or all.
VOXWALK_ALWAYS_INLINE unsigned firstLanes(int count) noexcept { return (1U << clamped(count, 0, width)) - 1; }

template <class Vector, class Element>
VOXWALK_ALWAYS_INLINE Vector splat(Element value) noexcept {
    return value - Vector{};  // unlike adding zero, this changes no float
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector load(const void* from) noexcept {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE void store(void* to, Vector vector) noexcept {
    std::memcpy(to, &vector, sizeof vector);
}

using voxwalk::detail::optBarrier;

/// The same for a vector, which must fit one register.
template <class Vector>
    requires(!std::is_arithmetic_v<Vector>)
VOXWALK_ALWAYS_INLINE Vector optBarrier(Vector a) noexcept {
#ifdef __aarch64__
    asm("" : "+w"(a));
#elif defined(__wasm__)
    asm("" : "+r"(a));
#else
    asm("" : "+v"(a));
#endif
    return a;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector lower(Vector a, Vector b) noexcept {
    return a < b ? a : b;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector higher(Vector a, Vector b) noexcept {
    return a > b ? a : b;
}

VOXWALK_ALWAYS_INLINE Ints laneNumbers() noexcept { return load<Ints>(counting); }
VOXWALK_ALWAYS_INLINE Floats toFloats(Ints a) noexcept { return __builtin_convertvector(a, Floats); }
VOXWALK_ALWAYS_INLINE Ints truncated(Floats a) noexcept { return __builtin_convertvector(a, Ints); }
VOXWALK_ALWAYS_INLINE Floats magnitudes(Floats a) noexcept { return Floats(Ints(a) & INT32_MAX); }

/// Hidden from Clang for the same reason as in bitsOf.
VOXWALK_ALWAYS_INLINE Ints magnitudeBits(Floats a) noexcept {
#ifdef __clang__
    return optBarrier(Ints(a)) & INT32_MAX;
#else
    return Ints(a) & INT32_MAX;
#endif
}

/// A mask of the negative lanes. It stays in an ordinary vector, which is quicker than a comparison's mask register.
VOXWALK_ALWAYS_INLINE Ints signMasks(Ints a) noexcept { return optBarrier(a >> 31); }

/// `mask ? yes : no`, which nvcc cannot compile in a template.
VOXWALK_ALWAYS_INLINE Ints where(Ints mask, Ints yes, Ints no) noexcept { return mask ? yes : no; }
VOXWALK_ALWAYS_INLINE Floats where(Ints mask, Floats yes, Floats no) noexcept { return mask ? yes : no; }

VOXWALK_ALWAYS_INLINE Ints blend(Ints mask, Ints yes, Ints no) noexcept { return (mask & yes) | (~mask & no); }

VOXWALK_ALWAYS_INLINE Floats negatedWhere(Ints mask, Floats a) noexcept { return Floats(Ints(a) ^ (mask & INT32_MIN)); }

/// Two numbers of 16 bits in each lane.
VOXWALK_ALWAYS_INLINE Ints paired(Ints low, Ints high) noexcept { return low | Ints(Words(high) << 16); }

/// 1 / a, for powers of two.
VOXWALK_ALWAYS_INLINE Floats inverseOfPower(Floats a) noexcept { return Floats((254 << 23) - Ints(a)); }

/// One lane of a vector that is in memory.
VOXWALK_ALWAYS_INLINE std::int32_t laneOf(const Ints& a, int lane) noexcept {
    return load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&a) + lane);
}

VOXWALK_ALWAYS_INLINE void setLane(Ints& a, int lane, std::int32_t value) noexcept {
    store(reinterpret_cast<std::int32_t*>(&a) + lane, value);
}

/// Those lanes of `a` followed by `b`.
template <int... Lane>
VOXWALK_ALWAYS_INLINE Ints fromEither(Ints a, Ints b) noexcept {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Lane...);
#else
    return __builtin_shuffle(a, b, Ints{Lane...});  // nvcc cannot expand a pack in the other
#endif
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return fromEither<(2 * Lane + First)...>(a, b);
}

/// The even lanes of `a` and then of `b`, or with `First` 1 the odd ones.
template <int First>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b) noexcept {
    return everyOther<First>(a, b, std::make_integer_sequence<int, width>());
}

/// log2 of each lane, which has one bit set.
VOXWALK_ALWAYS_INLINE Ints bitPositions(Ints bits) noexcept { return (magnitudeBits(toFloats(bits)) >> 23) - 127; }
