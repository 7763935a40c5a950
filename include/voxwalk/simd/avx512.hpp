// Sixteen lanes. This file says what each operation does; the other instruction sets have the same ones.
#pragma once

#include "lane_tables.hpp"
#include "target.hpp"

#ifdef VOXWALK_HAS_AVX512
#include <immintrin.h>

VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx512 {

#define VOXWALK_LANES 16
#include "lane_types.inl"
#undef VOXWALK_LANES

/// A bit for each lane that is negative, as those of a mask are.
VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept { return _mm512_movepi32_mask(__m512i(mask)); }

/// Whether a mask of eight lanes has any. With four lanes, it takes a mask of four.
VOXWALK_ALWAYS_INLINE bool isAnySet(std::int32_t __attribute__((vector_size(32))) mask) noexcept {
    return _mm256_movemask_ps(__m256(mask)) != 0;
}

/// `marks`, with the new `bits` added to each half-lane where `a` is below `b`.
VOXWALK_ALWAYS_INLINE Halves markBelow(Halves marks, Halves bits, Shorts a, Shorts b) noexcept {
    const __mmask32 isBelow = _mm512_cmplt_epi16_mask(__m512i(a), __m512i(b));
    return Halves(_mm512_mask_add_epi16(__m512i(marks), isBelow, __m512i(marks), __m512i(bits)));
}

/// a & b, or `a` where that is zero.
VOXWALK_ALWAYS_INLINE Ints commonOrFirst(Ints a, Ints b) noexcept {
    return Ints(
        _mm512_mask_and_epi32(__m512i(a), _mm512_test_epi32_mask(__m512i(a), __m512i(b)), __m512i(a), __m512i(b)));
}

// Beside a constant, g++ would compare and blend.
VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept { return _mm512_min_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept { return _mm512_max_ps(a, b); }

VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept { return Ints(_mm512_cvtps_epi32(a)); }

VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return _mm512_floor_ps(a); }

/// The first and the second half of the lanes, and back.
VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept { return _mm512_cvtps_pd(_mm512_castps512_ps256(a)); }
VOXWALK_ALWAYS_INLINE Doubles widenHigh(Floats a) noexcept { return _mm512_cvtps_pd(_mm512_extractf32x8_ps(a, 1)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return _mm512_sqrt_pd(a); }

/// In the sign bit, the bit at `position`, modulo 32.
VOXWALK_ALWAYS_INLINE Ints inSignBit(Ints bits, Ints position) noexcept {
    return Ints(Words(bits) << Words(~position & 31));
}

/// The lanes of `a` that `order` names, modulo the width.
VOXWALK_ALWAYS_INLINE Ints permute(Ints a, Ints order) noexcept {
    return Ints(_mm512_permutexvar_epi32(__m512i(order), __m512i(a)));
}

/// The order that moves the given lanes to the front.
VOXWALK_ALWAYS_INLINE Ints packingOrder(unsigned lanes) noexcept {
    const auto numbers = __m512i(laneNumbers());
    return Ints(_mm512_mask_compress_epi32(numbers, static_cast<__mmask16>(lanes), numbers));
}

/// The order that moves the front lanes to the given ones.
VOXWALK_ALWAYS_INLINE Ints spreadingOrder(unsigned lanes) noexcept {
    const auto numbers = __m512i(laneNumbers());
    return Ints(_mm512_mask_expand_epi32(numbers, static_cast<__mmask16>(lanes), numbers));
}

VOXWALK_ALWAYS_INLINE Ints selectLanes(unsigned lanes, Ints yes, Ints no) noexcept {
    return Ints(_mm512_mask_mov_epi32(__m512i(no), static_cast<__mmask16>(lanes), __m512i(yes)));
}

/// Stores only those lanes.
VOXWALK_ALWAYS_INLINE void storeLanes(void* to, unsigned lanes, Ints a) noexcept {
    _mm512_mask_storeu_epi32(to, static_cast<__mmask16>(lanes), __m512i(a));
}

VOXWALK_ALWAYS_INLINE unsigned nonZeroLanes(Ints a) noexcept { return _mm512_test_epi32_mask(__m512i(a), __m512i(a)); }

// The rest work within each quad, which is four lanes.

/// The bytes of `a` that `order` names.
VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(_mm512_shuffle_epi8(__m512i(a), __m512i(order)));
}

/// The lanes of `a` that `order` names, modulo 4.
VOXWALK_ALWAYS_INLINE Floats shuffleLanes(Floats a, Ints order) noexcept {
    return _mm512_permutevar_ps(a, __m512i(order));
}

/// a0 b0 a1 b1, and a2 b2 a3 b3.
VOXWALK_ALWAYS_INLINE Floats zipLow(Floats a, Floats b) noexcept { return _mm512_unpacklo_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats zipHigh(Floats a, Floats b) noexcept { return _mm512_unpackhi_ps(a, b); }

/// Four floats from each of `address(0)`, `address(1)` and so on.
template <class Address>
VOXWALK_ALWAYS_INLINE Floats loadQuads(Address address) noexcept {
    __m512 quads = _mm512_broadcast_f32x4(_mm_loadu_ps(address(0)));
    quads = _mm512_mask_broadcast_f32x4(quads, 0x00f0, _mm_loadu_ps(address(1)));
    quads = _mm512_mask_broadcast_f32x4(quads, 0x0f00, _mm_loadu_ps(address(2)));
    return _mm512_mask_broadcast_f32x4(quads, 0xf000, _mm_loadu_ps(address(3)));
}

/// The reverse.
template <class Address>
VOXWALK_ALWAYS_INLINE void storeQuads(Address address, Floats quads) noexcept {
    _mm_storeu_ps(address(0), _mm512_castps512_ps128(quads));
    _mm_storeu_ps(address(1), _mm512_extractf32x4_ps(quads, 1));
    _mm_storeu_ps(address(2), _mm512_extractf32x4_ps(quads, 2));
    _mm_storeu_ps(address(3), _mm512_extractf32x4_ps(quads, 3));
}

/// The same sixteen bytes in every quad.
VOXWALK_ALWAYS_INLINE Ints repeatQuad(const void* from) noexcept {
    return Ints(_mm512_broadcast_i32x4(_mm_loadu_si128(static_cast<const __m128i*>(from))));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::avx512
VOXWALK_END_TARGET
#endif
