// One line's three axes as three ordinary numbers. triples.inl has the same operations on vectors.
#pragma once

#include <cstdint>

#include "../octree/parts.hpp"
#include "../support/floats.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail::portable {

template <class T>
struct Triple {
    T axis[3];

    Triple() = default;
    VOXWALK_INLINE Triple(T x, T y, T z) noexcept : axis{x, y, z} {}
    VOXWALK_INLINE Triple(T value) noexcept : axis{value, value, value} {}

    VOXWALK_INLINE T operator[](int i) const noexcept { return axis[i]; }

    template <class Operation>
    [[nodiscard]] VOXWALK_INLINE Triple with(const Triple& b, Operation operation) const noexcept {
        return {operation(axis[0], b[0]), operation(axis[1], b[1]), operation(axis[2], b[2])};
    }

    // clang-format off
    VOXWALK_INLINE friend Triple operator+(Triple a, Triple b) noexcept { return a.with(b, [](T x, T y) { return x + y; }); }
    VOXWALK_INLINE friend Triple operator-(Triple a, Triple b) noexcept { return a.with(b, [](T x, T y) { return x - y; }); }
    VOXWALK_INLINE friend Triple operator*(Triple a, Triple b) noexcept { return a.with(b, [](T x, T y) { return x * y; }); }
    VOXWALK_INLINE friend Triple operator/(Triple a, Triple b) noexcept { return a.with(b, [](T x, T y) { return x / y; }); }
    // clang-format on
};

using Reals = Triple<double>;

/// Arithmetic on these wraps.
using Wholes = Triple<std::uint32_t>;

VOXWALK_INLINE Wholes operator&(Wholes a, Wholes b) noexcept { return {a[0] & b[0], a[1] & b[1], a[2] & b[2]}; }
VOXWALK_INLINE Wholes operator^(Wholes a, Wholes b) noexcept { return {a[0] ^ b[0], a[1] ^ b[1], a[2] ^ b[2]}; }
VOXWALK_INLINE Wholes operator<<(Wholes a, int by) noexcept { return {a[0] << by, a[1] << by, a[2] << by}; }
VOXWALK_INLINE Wholes operator>>(Wholes a, int by) noexcept { return {a[0] >> by, a[1] >> by, a[2] >> by}; }

template <class T>
VOXWALK_INLINE Reals realsOf(const Vec<T, 3>& v) noexcept {
    return {static_cast<double>(v.x), static_cast<double>(v.y), static_cast<double>(v.z)};
}

/// The nearest integers modulo 2^32, of numbers below 2^51. Larger ones give something, and no trap.
VOXWALK_INLINE Wholes wrapped(Reals a) noexcept {
    const auto lowBits = [](double value) { return static_cast<std::uint32_t>(bitsOf(value + 0x1.8p52)); };
    return {lowBits(a[0]), lowBits(a[1]), lowBits(a[2])};
}

/// Reads each as a signed integer.
VOXWALK_INLINE Reals signedReals(Wholes a) noexcept {
    return realsOf(Vec<std::uint32_t, 3>{a[0], a[1], a[2]}.as<std::int32_t>());
}

VOXWALK_INLINE void storeWholes(std::uint32_t (&to)[4], Wholes a) noexcept {
    to[0] = a[0];
    to[1] = a[1];
    to[2] = a[2];
    to[3] = a[2];
}

VOXWALK_INLINE Wholes loadWholes(const std::uint32_t (&from)[4]) noexcept { return {from[0], from[1], from[2]}; }

/// For each projection, the value on its first axis.
template <class T>
VOXWALK_INLINE Triple<T> onFirstAxes(Triple<T> a) noexcept {
    return {a[0], a[0], a[1]};
}

/// And that on its second.
template <class T>
VOXWALK_INLINE Triple<T> onSecondAxes(Triple<T> a) noexcept {
    return {a[1], a[2], a[2]};
}

VOXWALK_INLINE Wholes positionOfPart(int part) noexcept {
    const auto position = partPosition(part).as<std::uint32_t>();
    return {position.x, position.y, position.z};
}

VOXWALK_INLINE Wholes onFirstAxes(int part) noexcept { return onFirstAxes(positionOfPart(part)); }
VOXWALK_INLINE Wholes onSecondAxes(int part) noexcept { return onSecondAxes(positionOfPart(part)); }
VOXWALK_INLINE int partWithPosition(Wholes a) noexcept { return static_cast<int>(a[0] + 4 * a[1] + 16 * a[2]); }

/// Reads each as a signed integer, and rounds down.
VOXWALK_INLINE Wholes halved(Wholes a) noexcept {
    return a.with(a, [](std::uint32_t x, std::uint32_t) {
        return static_cast<std::uint32_t>(static_cast<std::int32_t>(x) >> 1);
    });
}

VOXWALK_INLINE Wholes atMost(Wholes a, std::uint32_t most) noexcept {
    return {lesser(a[0], most), lesser(a[1], most), lesser(a[2], most)};
}

VOXWALK_INLINE bool isZero(Wholes a) noexcept { return (a[0] | a[1] | a[2]) == 0; }

VOXWALK_INLINE Reals allReals(double value) noexcept { return value; }
VOXWALK_INLINE Reals magnitudes(Reals a) noexcept { return {magnitudeOf(a[0]), magnitudeOf(a[1]), magnitudeOf(a[2])}; }
VOXWALK_INLINE Reals lower(Reals a, Reals b) noexcept {
    return {lesser(a[0], b[0]), lesser(a[1], b[1]), lesser(a[2], b[2])};
}
VOXWALK_INLINE Reals higher(Reals a, Reals b) noexcept {
    return {greater(a[0], b[0]), greater(a[1], b[1]), greater(a[2], b[2])};
}
VOXWALK_INLINE Reals greatestAxis(Reals a) noexcept { return greater(greater(a[0], a[1]), a[2]); }
VOXWALK_INLINE Reals leastAxis(Reals a) noexcept { return lesser(lesser(a[0], a[1]), a[2]); }

/// Hides how they were made, as opaque does.
VOXWALK_INLINE Reals settled(Reals a) noexcept { return {opaque(a[0]), opaque(a[1]), opaque(a[2])}; }

VOXWALK_INLINE Wholes settled(Wholes a) noexcept { return a; }

/// For numbers below 2^62.
VOXWALK_INLINE Reals floors(Reals a) noexcept {
    return a.with(a, [](double x, double) { return static_cast<double>(floorOf(x)); });
}

/// A bit for each axis on which a < b.
VOXWALK_INLINE unsigned axesBelow(Reals a, Reals b) noexcept {
    return unsigned{a[0] < b[0]} | unsigned{a[1] < b[1]} << 1 | unsigned{a[2] < b[2]} << 2;
}

/// `yes` on each axis on which a < b, and `no` on the others.
VOXWALK_INLINE Reals whereBelow(Reals a, Reals b, Reals yes, Reals no) noexcept {
    const auto pick = [&](int i) {
        const std::uint64_t mask = 0 - std::uint64_t{a[i] < b[i]};  // a direction's sign cannot be foreseen
        return __builtin_bit_cast(double, (bitsOf(yes[i]) & mask) | (bitsOf(no[i]) & ~mask));
    };
    return {pick(0), pick(1), pick(2)};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable
