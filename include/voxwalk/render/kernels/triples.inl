// A point, direction or colour in each lane. As in unfused.hpp, every operation is rounded on its own.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../../simd/derived.inl"
#include "../tile_work.hpp"
#endif

/// The second operand may be one float for all lanes.
template <class Operand>
VOXWALK_INLINE Floats sum(Floats a, Operand b) noexcept {
    return optBarrier(a + b);
}

template <class Operand>
VOXWALK_INLINE Floats product(Floats a, Operand b) noexcept {
    return optBarrier(a * b);
}

VOXWALK_INLINE Floats inAllLanes(float value) noexcept { return splat<Floats>(value); }

struct Triple {
    Floats x;
    Floats y;
    Floats z;
};

VOXWALK_INLINE Triple inAllLanes(const Vec3f& v) noexcept {
    return {inAllLanes(v.x), inAllLanes(v.y), inAllLanes(v.z)};
}

VOXWALK_INLINE Triple operator+(const Triple& a, const Triple& b) noexcept {
    return {sum(a.x, b.x), sum(a.y, b.y), sum(a.z, b.z)};
}

VOXWALK_INLINE Triple operator-(const Triple& a, const Triple& b) noexcept { return a + Triple{-b.x, -b.y, -b.z}; }

VOXWALK_INLINE Triple operator*(const Triple& a, const Triple& b) noexcept {
    return {product(a.x, b.x), product(a.y, b.y), product(a.z, b.z)};
}

VOXWALK_INLINE Triple operator*(const Triple& a, Floats scale) noexcept { return a * Triple{scale, scale, scale}; }

VOXWALK_INLINE Floats dot(const Triple& a, const Triple& b) noexcept {
    const Triple terms = a * b;
    return sum(sum(terms.x, terms.y), terms.z);
}
