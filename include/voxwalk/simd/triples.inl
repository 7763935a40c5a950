// One line's three axes in the lanes of a vector. scalar_triples.hpp says what each operation does.

/// z is in the fourth lane too, so that it never holds anything that the others do not.
using Reals = double __attribute__((vector_size(32)));

/// Every quad holds the same, so that one shuffle spreads an axis over the whole vector.
using Wholes = Words;

using QuadInts = std::int32_t __attribute__((vector_size(16)));
using RealBits = std::int64_t __attribute__((vector_size(32)));

template <class T>
VOXWALK_ALWAYS_INLINE Reals realsOf(const Vec<T, 3>& v) noexcept {
    using Given [[gnu::vector_size(4 * sizeof(T))]] = T;
    return toReals(Given{v.x, v.y, v.z, v.z});
}

template <class Quad, int... Lane>
VOXWALK_ALWAYS_INLINE Wholes inEveryQuad(Quad quad, std::integer_sequence<int, Lane...>) noexcept {
    constexpr int stride = sizeof(Quad) / 16;
    return Wholes(__builtin_shufflevector(quad, quad, (Lane % 4 * stride)...));
}

VOXWALK_ALWAYS_INLINE Wholes wrapped(Reals a) noexcept {
    using LowAndHigh = std::int32_t __attribute__((vector_size(32)));
    return inEveryQuad(LowAndHigh(a + 0x1.8p52), std::make_integer_sequence<int, width>());
}

VOXWALK_ALWAYS_INLINE QuadInts firstQuad(Wholes a) noexcept {
    return QuadInts(__builtin_shufflevector(a, a, 0, 1, 2, 3));
}
VOXWALK_ALWAYS_INLINE Reals signedReals(Wholes a) noexcept { return toReals(firstQuad(a)); }
VOXWALK_ALWAYS_INLINE void storeWholes(std::uint32_t (&to)[4], Wholes a) noexcept { store(to, firstQuad(a)); }
VOXWALK_ALWAYS_INLINE Wholes loadWholes(const std::uint32_t (&from)[4]) noexcept { return Wholes(repeatQuad(from)); }

VOXWALK_ALWAYS_INLINE Wholes positionOfPart(int part) noexcept { return loadWholes(partPositions.own[part]); }
VOXWALK_ALWAYS_INLINE Wholes onFirstAxes(int part) noexcept { return loadWholes(partPositions.onFirstAxes[part]); }
VOXWALK_ALWAYS_INLINE Wholes onSecondAxes(int part) noexcept { return loadWholes(partPositions.onSecondAxes[part]); }

VOXWALK_ALWAYS_INLINE int partWithPosition(Wholes position) noexcept {
    // The product moves the bytes x, y and z to bits 16, 18 and 20.
    const std::uint32_t bytes = Words(shuffleBytes(Bytes(position), Bytes(splat<Words>(0x0f080400U))))[0];
    return static_cast<int>(bytes * 0x10410 >> 16 & 63);
}

VOXWALK_ALWAYS_INLINE Wholes halved(Wholes a) noexcept { return Wholes(Ints(a) >> 1); }
VOXWALK_ALWAYS_INLINE Wholes atMost(Wholes a, std::uint32_t most) noexcept { return lower(a, splat<Wholes>(most)); }
VOXWALK_ALWAYS_INLINE bool isZero(Wholes a) noexcept { return laneBits(a != 0) == 0; }

VOXWALK_ALWAYS_INLINE Reals onFirstAxes(Reals a) noexcept { return __builtin_shufflevector(a, a, 0, 0, 1, 1); }
VOXWALK_ALWAYS_INLINE Reals onSecondAxes(Reals a) noexcept { return __builtin_shufflevector(a, a, 1, 2, 2, 2); }
VOXWALK_ALWAYS_INLINE Reals allReals(double value) noexcept { return splat<Reals>(value); }
VOXWALK_ALWAYS_INLINE Reals magnitudes(Reals a) noexcept { return Reals(RealBits(a) & INT64_MAX); }
VOXWALK_ALWAYS_INLINE Reals whereBelow(Reals a, Reals b, Reals yes, Reals no) noexcept { return a < b ? yes : no; }

VOXWALK_ALWAYS_INLINE Reals greatestAxis(Reals a) noexcept {
    return higher(higher(a, __builtin_shufflevector(a, a, 1, 2, 0, 0)), __builtin_shufflevector(a, a, 2, 0, 1, 1));
}

VOXWALK_ALWAYS_INLINE Reals leastAxis(Reals a) noexcept {
    return lower(lower(a, __builtin_shufflevector(a, a, 1, 2, 0, 0)), __builtin_shufflevector(a, a, 2, 0, 1, 1));
}
