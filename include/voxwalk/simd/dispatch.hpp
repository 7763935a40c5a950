// The lane types of every instruction set, and the one choice among them.
#pragma once

#include "avx2.hpp"
#include "avx512.hpp"
#include "instruction_set.hpp"
#include "per_axis.hpp"
#include "scalar.hpp"
#include "vector128.hpp"

#define VOXWALK_KERNELS "lanes.inl"
#include "for_each_target.inl"

#ifdef VOXWALK_HAS_AVX512
#define VOXWALK_IF_AVX512(...) instructionSet() == InstructionSet::avx512 ? avx512::__VA_ARGS__:
#else
#define VOXWALK_IF_AVX512(...)
#endif

#ifdef VOXWALK_HAS_AVX2
#define VOXWALK_IF_AVX2(...) instructionSet() == InstructionSet::avx2 ? avx2::__VA_ARGS__:
#else
#define VOXWALK_IF_AVX2(...)
#endif

// A processor that has a wider set, which this build lacks, has this one too.
#ifdef VOXWALK_HAS_VECTOR128
#define VOXWALK_IF_VECTOR128(...) instructionSet() != InstructionSet::portable ? vector128::__VA_ARGS__:
#else
#define VOXWALK_IF_VECTOR128(...)
#endif

/// Makes a call in the namespace of the instruction set that is in use, unless that has only one lane.
#define VOXWALK_DISPATCH_LANES(...) \
    (VOXWALK_IF_AVX512(__VA_ARGS__) VOXWALK_IF_AVX2(__VA_ARGS__) VOXWALK_IF_VECTOR128(__VA_ARGS__) void())

/// Evaluates a call or a name in the namespace of the instruction set that is in use.
#define VOXWALK_DISPATCH(...)                                                                      \
    (VOXWALK_IF_AVX512(__VA_ARGS__) VOXWALK_IF_AVX2(__VA_ARGS__) VOXWALK_IF_VECTOR128(__VA_ARGS__) \
         portable::__VA_ARGS__)
