// A double for each axis, in one register. scalar_per_axis.inl says what each operation does.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "standalone.inl"
#endif

/// The fourth lane repeats the third, so it raises no exception and changes no answer.
using PerAxis = Doubles;

VOXWALK_ALWAYS_INLINE PerAxis onEachAxis(double value) noexcept { return _mm256_set1_pd(value); }

VOXWALK_ALWAYS_INLINE PerAxis perAxis(const Vec3d& v) noexcept { return PerAxis{v.x, v.y, v.z, v.z}; }
VOXWALK_ALWAYS_INLINE PerAxis perAxis(const Vec3f& v) noexcept { return _mm256_cvtps_pd(__m128{v.x, v.y, v.z, v.z}); }

VOXWALK_ALWAYS_INLINE PerAxis perAxis(const Vec3i& v) noexcept {
    return _mm256_cvtepi32_pd(_mm_setr_epi32(v.x, v.y, v.z, v.z));
}

VOXWALK_ALWAYS_INLINE PerAxis minOfBoxAt(const char* box) noexcept {
    return _mm256_cvtepi32_pd(_mm_shuffle_epi32(load<__m128i>(box), _MM_SHUFFLE(2, 2, 1, 0)));
}

VOXWALK_ALWAYS_INLINE PerAxis maxOfBoxAt(const char* box) noexcept {
    return _mm256_cvtepi32_pd(_mm_shuffle_epi32(load<__m128i>(box + 8), _MM_SHUFFLE(3, 3, 2, 1)));
}

VOXWALK_ALWAYS_INLINE PerAxis perAxis(const KeptPerAxis& kept) noexcept { return _mm256_loadu_pd(kept.lane); }
VOXWALK_ALWAYS_INLINE void keep(KeptPerAxis& kept, PerAxis a) noexcept { _mm256_storeu_pd(kept.lane, a); }

VOXWALK_ALWAYS_INLINE Vec3i truncated(PerAxis a) noexcept {
    const __m128i whole = _mm256_cvttpd_epi32(optBarrier(a));
    return {_mm_cvtsi128_si32(whole), _mm_extract_epi32(whole, 1), _mm_extract_epi32(whole, 2)};
}

VOXWALK_ALWAYS_INLINE PackedCell packedTruncated(PerAxis a) noexcept {
    const __m128i whole = _mm256_cvttpd_epi32(optBarrier(a));
    return static_cast<PackedCell>(_mm_cvtsi128_si64(_mm_packus_epi32(whole, whole)));
}

VOXWALK_ALWAYS_INLINE PerAxis unpacked(PackedCell cell) noexcept {
    return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_cvtsi64_si128(static_cast<std::int64_t>(cell))));
}

VOXWALK_ALWAYS_INLINE PerAxis lower(PerAxis a, PerAxis b) noexcept { return _mm256_min_pd(a, b); }
VOXWALK_ALWAYS_INLINE PerAxis higher(PerAxis a, PerAxis b) noexcept { return _mm256_max_pd(a, b); }
VOXWALK_ALWAYS_INLINE PerAxis floors(PerAxis a) noexcept { return _mm256_floor_pd(a); }

VOXWALK_ALWAYS_INLINE PerAxis magnitudes(PerAxis a) noexcept {
    return _mm256_and_pd(a, PerAxis(_mm256_set1_epi64x(INT64_MAX)));
}

VOXWALK_ALWAYS_INLINE PerAxis mirrored(PerAxis a, PerAxis by) noexcept {
    return _mm256_xor_pd(a, _mm256_andnot_pd(PerAxis(_mm256_set1_epi64x(INT64_MAX)), by));
}

VOXWALK_ALWAYS_INLINE unsigned negativeAxes(PerAxis a) noexcept {
    return static_cast<unsigned>(_mm256_movemask_pd(a)) & 7;
}

VOXWALK_ALWAYS_INLINE bool isAnyBelow(PerAxis a, double limit) noexcept {
    return _mm256_movemask_pd(PerAxis(a < limit)) != 0;
}

VOXWALK_ALWAYS_INLINE bool isAnyEqual(PerAxis a, PerAxis b) noexcept {
    return _mm256_movemask_pd(PerAxis(a == b)) != 0;
}

VOXWALK_ALWAYS_INLINE PerAxis whereZero(PerAxis test, PerAxis yes, PerAxis no) noexcept { return test == 0 ? yes : no; }
VOXWALK_ALWAYS_INLINE PerAxis firstOfPairs(PerAxis a) noexcept { return __builtin_shufflevector(a, a, 0, 0, 1, 1); }
VOXWALK_ALWAYS_INLINE PerAxis secondOfPairs(PerAxis a) noexcept { return __builtin_shufflevector(a, a, 1, 2, 2, 2); }

VOXWALK_ALWAYS_INLINE CellRange cellRange(PerAxis min, PerAxis max) noexcept {
    CellRange range;
    store(range.min, _mm_slli_si128(_mm256_cvttpd_epi32(min), 4));
    store(range.max, _mm256_cvttpd_epi32(max));
    return range;
}

VOXWALK_ALWAYS_INLINE bool areApart(const CellRange& range, const char* box) noexcept {
    const __m128i startsBefore = _mm_cmpgt_epi32(load<__m128i>(range.max), load<__m128i>(box));
    const __m128i endsAfter = _mm_cmpgt_epi32(load<__m128i>(box + 8), load<__m128i>(range.min));
    return (_mm_movemask_ps(__m128(_mm_and_si128(startsBefore, _mm_srli_si128(endsAfter, 4)))) != 7);
}
