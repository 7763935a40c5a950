// Eight lanes. avx512.hpp says what each operation does.
#pragma once

#include "lane_tables.hpp"
#include "target.hpp"

#ifdef VOXWALK_HAS_AVX2
#include <immintrin.h>

VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx2 {

#define VOXWALK_LANES 8
#include "lane_types.inl"
#undef VOXWALK_LANES

VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept {
    return static_cast<unsigned>(_mm256_movemask_ps(__m256(mask)));
}

/// The bytes of `a` that `order` names. Single rays use this under AVX-512 too.
VOXWALK_ALWAYS_INLINE SixteenBytes shuffleSixteen(SixteenBytes a, SixteenBytes order) noexcept {
    return SixteenBytes(_mm_shuffle_epi8(__m128i(a), __m128i(order)));
}

VOXWALK_ALWAYS_INLINE Halves markBelow(Halves marks, Halves bits, Shorts a, Shorts b) noexcept {
    return marks | (bits & Halves(_mm256_cmpgt_epi16(__m256i(b), __m256i(a))));
}

VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept { return _mm256_min_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept { return _mm256_max_ps(a, b); }

VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept { return Ints(_mm256_cvtps_epi32(a)); }
VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return _mm256_floor_ps(a); }

VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept { return _mm256_cvtps_pd(_mm256_castps256_ps128(a)); }
VOXWALK_ALWAYS_INLINE Doubles widenHigh(Floats a) noexcept { return _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return _mm256_sqrt_pd(a); }

VOXWALK_ALWAYS_INLINE Ints inSignBit(Ints bits, Ints position) noexcept {
    return Ints(Words(bits) << Words(~position & 31));
}

/// An order for `permute`, from a byte for each lane.
VOXWALK_ALWAYS_INLINE Ints orderAt(const std::uint8_t* order) noexcept {
    return Ints(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<std::int64_t>(order))));
}

VOXWALK_ALWAYS_INLINE Ints permute(Ints a, Ints order) noexcept {
    return Ints(_mm256_permutevar8x32_epi32(__m256i(a), __m256i(order)));
}

VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(_mm256_shuffle_epi8(__m256i(a), __m256i(order)));
}

VOXWALK_ALWAYS_INLINE Floats shuffleLanes(Floats a, Ints order) noexcept {
    return _mm256_permutevar_ps(a, __m256i(order));
}

VOXWALK_ALWAYS_INLINE Floats zipLow(Floats a, Floats b) noexcept { return _mm256_unpacklo_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats zipHigh(Floats a, Floats b) noexcept { return _mm256_unpackhi_ps(a, b); }

template <class Address>
VOXWALK_ALWAYS_INLINE Floats loadQuads(Address address) noexcept {
    return _mm256_loadu2_m128(address(1), address(0));
}

template <class Address>
VOXWALK_ALWAYS_INLINE void storeQuads(Address address, Floats quads) noexcept {
    _mm256_storeu2_m128(address(1), address(0), quads);
}

VOXWALK_ALWAYS_INLINE Ints repeatQuad(const void* from) noexcept {
    return Ints(_mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(from))));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::avx2
VOXWALK_END_TARGET
#endif
