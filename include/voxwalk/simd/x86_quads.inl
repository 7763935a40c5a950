// Four doubles, which are one register under both AVX2 and AVX-512.

VOXWALK_ALWAYS_INLINE __m256d toReals(std::int32_t __attribute__((vector_size(16))) a) noexcept {
    return _mm256_cvtepi32_pd(__m128i(a));
}

VOXWALK_ALWAYS_INLINE __m256d floors(__m256d a) noexcept { return _mm256_floor_pd(a); }

VOXWALK_ALWAYS_INLINE unsigned axesBelow(__m256d a, __m256d b) noexcept {
    return static_cast<unsigned>(_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ))) & 7;
}

VOXWALK_ALWAYS_INLINE __m256d toReals(float __attribute__((vector_size(16))) a) noexcept { return _mm256_cvtps_pd(a); }
VOXWALK_ALWAYS_INLINE __m256d toReals(double __attribute__((vector_size(32))) a) noexcept { return a; }
