// Compiling a stretch of code for an instruction set that the rest of the file may not assume.
//
// g++ also gives that instruction set to an implicit constructor whose first use is in the stretch, for the whole file.
// So a kernel does not default-construct a type from outside, such as a Ray. scripts/check-guest looks for this.
#pragma once

#include "instruction_set.hpp"

// processor.hpp asks the processor for each of these.
#define VOXWALK_AVX2_FEATURES "avx2,fma,bmi,bmi2,popcnt"
#define VOXWALK_AVX512_FEATURES "avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl"

#define VOXWALK_PRAGMA(...) _Pragma(#__VA_ARGS__)

#ifdef __clang__
#define VOXWALK_BEGIN_TARGET(features) \
    VOXWALK_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define VOXWALK_END_TARGET VOXWALK_PRAGMA(clang attribute pop)
#else
#define VOXWALK_BEGIN_TARGET(features) VOXWALK_PRAGMA(GCC push_options) VOXWALK_PRAGMA(GCC target(features))
#define VOXWALK_END_TARGET VOXWALK_PRAGMA(GCC pop_options)
#endif

#if defined(VOXWALK_HAS_SSE4)
#define VOXWALK_BEGIN_VECTOR128 VOXWALK_BEGIN_TARGET("sse4.2,popcnt")
#define VOXWALK_END_VECTOR128 VOXWALK_END_TARGET
#elif defined(VOXWALK_HAS_SIMD128)
#define VOXWALK_BEGIN_VECTOR128 VOXWALK_BEGIN_TARGET("simd128")
#define VOXWALK_END_VECTOR128 VOXWALK_END_TARGET
#else
#define VOXWALK_BEGIN_VECTOR128
#define VOXWALK_END_VECTOR128
#endif
