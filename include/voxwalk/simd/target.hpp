// Compiling a stretch of code for an instruction set that the rest of the file may not assume.
#pragma once

#include "instruction_set.hpp"

#define VOXWALK_AVX2_FEATURES "avx2,fma,bmi,bmi2,popcnt"
#define VOXWALK_AVX512_FEATURES "avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl"

#define VOXWALK_PRAGMA(...) _Pragma(VOXWALK_QUOTE(__VA_ARGS__))

#ifdef __clang__
#define VOXWALK_BEGIN_TARGET(features) \
    VOXWALK_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define VOXWALK_END_TARGET VOXWALK_PRAGMA(clang attribute pop)
#else
// In g++ 12, many AVX-512 intrinsics raise a false warning about their own undefined operands.
#define VOXWALK_BEGIN_TARGET(features)                       \
    VOXWALK_PRAGMA(GCC push_options)                         \
    VOXWALK_PRAGMA(GCC target(features))                     \
    VOXWALK_PRAGMA(GCC diagnostic push)                      \
    VOXWALK_PRAGMA(GCC diagnostic ignored "-Wuninitialized") \
    VOXWALK_PRAGMA(GCC diagnostic ignored "-Wmaybe-uninitialized")
#define VOXWALK_END_TARGET             \
    VOXWALK_PRAGMA(GCC diagnostic pop) \
    VOXWALK_PRAGMA(GCC pop_options)
#endif
