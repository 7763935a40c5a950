// Four floats in one register: a colour with its alpha, or a point with a spare lane.
//
// Every x86-64 and 64-bit Arm processor has such registers, so nothing is chosen at run time. Elsewhere the same
// operations run lane by lane, with the same layout. As in unfused.hpp, each one is rounded on its own.
#pragma once

#include <cstdint>
#include <cstring>

#include "../support/integers.hpp"
#include "unfused.hpp"

#if defined(__GNUC__) && !defined(__CUDACC__) && !defined(VOXWALK_NO_SIMD)
#if defined(__SSE2__)
#define VOXWALK_QUAD_REGISTER "+x"
#elif defined(__aarch64__)
#define VOXWALK_QUAD_REGISTER "+w"
#endif
#endif

namespace voxwalk::inline VOXWALK_ISA::detail {

#ifdef VOXWALK_QUAD_REGISTER
using FourFloats = float __attribute__((vector_size(16)));
using FourInts = std::int32_t __attribute__((vector_size(16)));
#else
using FourFloats = float[4];
using FourInts = std::int32_t[4];
#endif

struct alignas(16) WholeQuad {
    FourInts lanes;
};

struct alignas(16) Quad {
    FourFloats lanes{};

    [[nodiscard]] VOXWALK_INLINE static Quad of(float a, float b, float c, float d) noexcept {
        const FourFloats values = {a, b, c, d};
        Quad quad;
        std::memcpy(&quad.lanes, &values, sizeof values);
        return quad;
    }

    [[nodiscard]] VOXWALK_INLINE static Quad of(const Vec3f& v, float d = 0) noexcept { return of(v.x, v.y, v.z, d); }
    [[nodiscard]] VOXWALK_INLINE static Quad all(float value) noexcept { return of(value, value, value, value); }

    VOXWALK_INLINE float operator[](int lane) const noexcept { return lanes[lane]; }
};

/// The sixteen bytes at `address`. One load takes a Vec3 and the field that follows it.
template <class Q>
VOXWALK_INLINE Q loadQuad(const void* address) noexcept {
    Q quad;
    std::memcpy(&quad.lanes, address, sizeof quad);
    return quad;
}

VOXWALK_INLINE void storeQuad(void* address, const Quad& quad) noexcept {
    std::memcpy(address, &quad.lanes, sizeof quad);
}

#ifdef VOXWALK_QUAD_REGISTER
template <class Operation, class... Quads>
VOXWALK_INLINE Quad laneByLane(Operation operation, const Quads&... quads) noexcept {
    FourFloats result = operation(quads.lanes...);
    asm("" : VOXWALK_QUAD_REGISTER(result));
    return {result};
}

VOXWALK_INLINE Quad asFloats(const WholeQuad& q) noexcept { return {__builtin_convertvector(q.lanes, FourFloats)}; }
VOXWALK_INLINE WholeQuad truncated(const Quad& q) noexcept { return {__builtin_convertvector(q.lanes, FourInts)}; }
#else
template <class Operation, class... Quads>
VOXWALK_INLINE Quad laneByLane(Operation operation, const Quads&... quads) noexcept {
    Quad result;
    for (int i = 0; i < 4; ++i) result.lanes[i] = opaque(operation(quads.lanes[i]...));
    return result;
}

VOXWALK_INLINE Quad asFloats(const WholeQuad& q) noexcept {
    return laneByLane([](std::int32_t whole) { return static_cast<float>(whole); }, q);
}

VOXWALK_INLINE WholeQuad truncated(const Quad& q) noexcept {
    WholeQuad result;
    for (int i = 0; i < 4; ++i) result.lanes[i] = static_cast<std::int32_t>(q[i]);
    return result;
}
#endif

VOXWALK_INLINE Quad operator+(const Quad& a, const Quad& b) noexcept {
    return laneByLane([](auto x, auto y) { return x + y; }, a, b);
}

VOXWALK_INLINE Quad operator-(const Quad& a, const Quad& b) noexcept {
    return laneByLane([](auto x, auto y) { return x - y; }, a, b);
}

VOXWALK_INLINE Quad operator*(const Quad& a, const Quad& b) noexcept {
    return laneByLane([](auto x, auto y) { return x * y; }, a, b);
}

VOXWALK_INLINE Quad operator*(const Quad& a, float scale) noexcept { return a * Quad::all(scale); }

/// Against a constant that it can see, g++ takes four instructions for a minimum or a maximum, and otherwise one.
VOXWALK_INLINE Quad hiddenConstant(float value) noexcept {
    return laneByLane([](auto x) { return x; }, Quad::all(value));
}

/// `b` where either is NaN.
VOXWALK_INLINE Quad lesserLanes(const Quad& a, const Quad& b) noexcept {
    return laneByLane([](auto x, auto y) { return x < y ? x : y; }, a, b);
}

VOXWALK_INLINE Quad greaterLanes(const Quad& a, const Quad& b) noexcept {
    return laneByLane([](auto x, auto y) { return x > y ? x : y; }, a, b);
}

/// `a` in the lanes where `test` is zero, and `b` in the others.
VOXWALK_INLINE Quad whereZero(const Quad& test, const Quad& a, const Quad& b) noexcept {
    return laneByLane([](auto t, auto x, auto y) { return t == 0 ? x : y; }, test, a, b);
}

/// The scalar product of the first three lanes.
VOXWALK_INLINE float dot3(const Quad& a, const Quad& b) noexcept {
    const Quad terms = a * b;
    return plus(plus(terms[0], terms[1]), terms[2]);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

#undef VOXWALK_QUAD_REGISTER
