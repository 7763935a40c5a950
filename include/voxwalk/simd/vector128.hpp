// Four lanes, for SSE4, NEON and WebAssembly's SIMD128. avx512.hpp says what each operation does.
//
// Only the first few operations name an instruction. The compiler finds the rest.
#pragma once

#include "lane_tables.hpp"
#include "target.hpp"

#ifdef VOXWALK_HAS_VECTOR128
#if defined(VOXWALK_HAS_SSE4)
#include <immintrin.h>
#elif defined(VOXWALK_HAS_NEON)
#include <arm_neon.h>
#else
#include <wasm_simd128.h>
#endif

VOXWALK_BEGIN_VECTOR128
namespace voxwalk::detail::inline VOXWALK_BUILD::vector128 {

#define VOXWALK_LANES 4
#include "lane_types.inl"
#undef VOXWALK_LANES

#if defined(VOXWALK_HAS_SSE4)
VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept {
    return static_cast<unsigned>(_mm_movemask_ps(__m128(mask)));
}
VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(_mm_shuffle_epi8(__m128i(a), __m128i(order)));
}
VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept { return _mm_min_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept { return _mm_max_ps(a, b); }
VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept { return Ints(_mm_cvtps_epi32(a)); }
VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return _mm_floor_ps(a); }
VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept { return _mm_cvtps_pd(a); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
}
VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return _mm_sqrt_pd(a); }
#elif defined(VOXWALK_HAS_NEON)
VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept {
    return vaddvq_u32(uint32x4_t(mask >> 31 & Ints{1, 2, 4, 8}));
}
VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(vqtbl1q_u8(uint8x16_t(a), uint8x16_t(order)));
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
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return Floats(vcvt_high_f32_f64(vcvt_f32_f64(float64x2_t(low)), float64x2_t(high)));
}
VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return Doubles(vsqrtq_f64(float64x2_t(a))); }
#else
VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept { return wasm_i32x4_bitmask(mask); }
VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(wasm_i8x16_swizzle(v128_t(a), v128_t(order)));
}
VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept {
    return Floats(wasm_f32x4_pmin(v128_t(b), v128_t(a)));
}
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept {
    return Floats(wasm_f32x4_pmax(v128_t(b), v128_t(a)));
}
VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept {
    return wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest(v128_t(a)));
}
VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return Floats(wasm_f32x4_floor(v128_t(a))); }
VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept { return Doubles(wasm_f64x2_promote_low_f32x4(v128_t(a))); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return Floats(wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(v128_t(low)),
                                     wasm_f32x4_demote_f64x2_zero(v128_t(high)), 0, 2));
}
VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return Doubles(wasm_f64x2_sqrt(v128_t(a))); }
#endif

VOXWALK_ALWAYS_INLINE Ints inSignBit(Ints bits, Ints position) noexcept {
#ifdef VOXWALK_HAS_NEON
    return Ints(Words(bits) << Words(~position & 31));
#else
    // The others cannot shift each lane by its own count. -2^position is a float, and all its whole values fit.
    const auto negated = Words(truncated(Floats((Words(position & 31) << 23) + 0xbf800000U)));
    return (bits & Ints(-negated)) != 0;
#endif
}

VOXWALK_ALWAYS_INLINE SixteenBytes shuffleSixteen(SixteenBytes a, SixteenBytes order) noexcept {
    return SixteenBytes(shuffleBytes(Bytes(a), Bytes(order)));
}

VOXWALK_ALWAYS_INLINE Halves markBelow(Halves marks, Halves bits, Shorts a, Shorts b) noexcept {
    return marks | (bits & Halves(a < b));
}

VOXWALK_ALWAYS_INLINE Doubles widenHigh(Floats a) noexcept {
    return widenLow(__builtin_shufflevector(a, a, 2, 3, 2, 3));
}

/// The low byte of each lane, in all four.
VOXWALK_ALWAYS_INLINE Words inEveryByte(Ints a) noexcept {
    return Words(shuffleBytes(Bytes(a), Bytes{0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12}));
}

VOXWALK_ALWAYS_INLINE Ints permute(Ints a, Ints order) noexcept {
    return Ints(shuffleBytes(Bytes(a), Bytes(inEveryByte((order & 3) << 2) + 0x03020100)));
}

VOXWALK_ALWAYS_INLINE Ints orderAt(const std::uint8_t* order) noexcept {
    const auto four = Bytes(splat<Ints>(load<std::int32_t>(order)));
    return Ints(shuffleBytes(four, Bytes{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3}));
}

VOXWALK_ALWAYS_INLINE Floats shuffleLanes(Floats a, Ints order) noexcept { return Floats(permute(Ints(a), order)); }

VOXWALK_ALWAYS_INLINE Floats zipLow(Floats a, Floats b) noexcept { return __builtin_shufflevector(a, b, 0, 4, 1, 5); }
VOXWALK_ALWAYS_INLINE Floats zipHigh(Floats a, Floats b) noexcept { return __builtin_shufflevector(a, b, 2, 6, 3, 7); }

template <class Address>
VOXWALK_ALWAYS_INLINE Floats loadQuads(Address address) noexcept {
    return load<Floats>(address(0));
}

template <class Address>
VOXWALK_ALWAYS_INLINE void storeQuads(Address address, Floats quads) noexcept {
    store(address(0), quads);
}

VOXWALK_ALWAYS_INLINE Ints repeatQuad(const void* from) noexcept { return load<Ints>(from); }

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::vector128
VOXWALK_END_VECTOR128
#endif
