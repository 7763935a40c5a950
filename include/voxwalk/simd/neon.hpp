// Four lanes. avx512.hpp says what each operation does.
#pragma once

#include "instruction_set.hpp"
#include "lane_tables.hpp"

#ifdef VOXWALK_HAS_NEON
#include <arm_neon.h>

namespace voxwalk::detail::inline VOXWALK_BUILD::neon {

#define VOXWALK_LANES 4
#include "lane_types.inl"
#undef VOXWALK_LANES

VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept {
    return vaddvq_u32(uint32x4_t(mask >> 31 & 1 << laneNumbers()));
}

VOXWALK_ALWAYS_INLINE SixteenBytes shuffleSixteen(SixteenBytes a, SixteenBytes order) noexcept {
    return SixteenBytes(vqtbl1q_u8(uint8x16_t(a), uint8x16_t(order)));
}

VOXWALK_ALWAYS_INLINE Halves markBelow(Halves marks, Halves bits, Shorts a, Shorts b) noexcept {
    return Halves(vbslq_u16(uint16x8_t(bits), uint16x8_t(a < b), uint16x8_t(marks)));
}

VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept {
    return Floats(vminq_f32(float32x4_t(a), float32x4_t(b)));
}
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept {
    return Floats(vmaxq_f32(float32x4_t(a), float32x4_t(b)));
}

VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept { return Ints(vcvtnq_s32_f32(float32x4_t(a))); }
VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return Floats(vrndmq_f32(float32x4_t(a))); }

VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept {
    return Doubles(vcvt_f64_f32(vget_low_f32(float32x4_t(a))));
}
VOXWALK_ALWAYS_INLINE Doubles widenHigh(Floats a) noexcept { return Doubles(vcvt_high_f64_f32(float32x4_t(a))); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return Floats(vcvt_high_f32_f64(vcvt_f32_f64(float64x2_t(low)), float64x2_t(high)));
}

VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return Doubles(vsqrtq_f64(float64x2_t(a))); }

VOXWALK_ALWAYS_INLINE Halves excess(Halves a, Halves b) noexcept {
    return Halves(vqsubq_u16(uint16x8_t(a), uint16x8_t(b)));
}

VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(vqtbl1q_u8(uint8x16_t(a), uint8x16_t(order)));
}

VOXWALK_ALWAYS_INLINE Ints permute(Ints a, Ints order) noexcept {
    return Ints(shuffleBytes(Bytes(a), Bytes((order & 3) * 0x04040404 + 0x03020100)));
}

VOXWALK_ALWAYS_INLINE Floats shuffleLanes(Floats a, Ints order) noexcept { return Floats(permute(Ints(a), order)); }

VOXWALK_ALWAYS_INLINE Floats zipLow(Floats a, Floats b) noexcept {
    return Floats(vzip1q_f32(float32x4_t(a), float32x4_t(b)));
}

VOXWALK_ALWAYS_INLINE Floats zipHigh(Floats a, Floats b) noexcept {
    return Floats(vzip2q_f32(float32x4_t(a), float32x4_t(b)));
}

template <class Address>
VOXWALK_ALWAYS_INLINE Floats loadQuads(Address address) noexcept {
    return load<Floats>(address(0));
}

template <class Address>
VOXWALK_ALWAYS_INLINE void storeQuads(Address address, Floats quads) noexcept {
    store(address(0), quads);
}

VOXWALK_ALWAYS_INLINE Ints repeatQuad(const void* from) noexcept { return load<Ints>(from); }

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::neon
#endif
