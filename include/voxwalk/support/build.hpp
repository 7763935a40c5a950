// Keeps apart the code of source files that are built with different flags.
//
// The linker keeps one copy of each inline function, whichever file it came from. So functions live in an inline
// namespace, VOXWALK_BUILD, whose name spells out the flags that change their code: build_avx2_fma, say.
//
// Types that pass between files must be the same in all of them, so they and their fields stay outside it. Their member
// functions are either always inlined, so that no copy exists, or VOXWALK_PER_BUILD, which puts the namespace into the
// function's name through a template argument.
#pragma once

#if defined(__CUDACC__)
#define VOXWALK_TAG_VECTORS _cuda
#elif defined(__AVX512FP16__)
#define VOXWALK_TAG_VECTORS _avx512fp16
#elif defined(__AVX512VBMI2__)
#define VOXWALK_TAG_VECTORS _avx512vbmi2
#elif defined(__AVX512VBMI__)
#define VOXWALK_TAG_VECTORS _avx512vbmi
#elif defined(__AVX512VL__)
#define VOXWALK_TAG_VECTORS _avx512vl
#elif defined(__AVX512F__)
#define VOXWALK_TAG_VECTORS _avx512f
#elif defined(__AVX2__)
#define VOXWALK_TAG_VECTORS _avx2
#elif defined(__AVX__)
#define VOXWALK_TAG_VECTORS _avx
#elif defined(__SSE4_2__)
#define VOXWALK_TAG_VECTORS _sse42
#elif defined(__SSE4_1__)
#define VOXWALK_TAG_VECTORS _sse41
#elif defined(__SSSE3__)
#define VOXWALK_TAG_VECTORS _ssse3
#elif defined(__SSE3__)
#define VOXWALK_TAG_VECTORS _sse3
#elif defined(__ARM_FEATURE_SVE2)
#define VOXWALK_TAG_VECTORS _sve2
#elif defined(__ARM_FEATURE_SVE)
#define VOXWALK_TAG_VECTORS _sve
#else
#define VOXWALK_TAG_VECTORS
#endif

#ifdef __POPCNT__
#define VOXWALK_TAG_POPCNT _popcnt
#else
#define VOXWALK_TAG_POPCNT
#endif

#ifdef __LZCNT__
#define VOXWALK_TAG_LZCNT _lzcnt
#else
#define VOXWALK_TAG_LZCNT
#endif

#ifdef __MOVBE__
#define VOXWALK_TAG_MOVBE _movbe
#else
#define VOXWALK_TAG_MOVBE
#endif

#ifdef __BMI__
#define VOXWALK_TAG_BMI _bmi
#else
#define VOXWALK_TAG_BMI
#endif

#ifdef __BMI2__
#define VOXWALK_TAG_BMI2 _bmi2
#else
#define VOXWALK_TAG_BMI2
#endif

#ifdef __FMA__
#define VOXWALK_TAG_FMA _fma
#else
#define VOXWALK_TAG_FMA
#endif

#ifdef __GFNI__
#define VOXWALK_TAG_GFNI _gfni
#else
#define VOXWALK_TAG_GFNI
#endif

#ifdef __APX_F__
#define VOXWALK_TAG_APX _apx
#else
#define VOXWALK_TAG_APX
#endif

#ifdef __FAST_MATH__
#define VOXWALK_TAG_MATH _fastmath
#else
#define VOXWALK_TAG_MATH
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define VOXWALK_HAS_EXCEPTIONS
#define VOXWALK_TAG_EXCEPTIONS
#else
#define VOXWALK_TAG_EXCEPTIONS _noexceptions
#endif

#define VOXWALK_PASTE(a, b, c, d, e, f, g, h, i, j, k) build##a##b##c##d##e##f##g##h##i##j##k
#define VOXWALK_NAME_BUILD(a, b, c, d, e, f, g, h, i, j, k) VOXWALK_PASTE(a, b, c, d, e, f, g, h, i, j, k)

// Users may name a build themselves, for flags that are not told apart here.
#ifndef VOXWALK_BUILD
#define VOXWALK_BUILD                                                                                                  \
    VOXWALK_NAME_BUILD(VOXWALK_TAG_VECTORS, VOXWALK_TAG_POPCNT, VOXWALK_TAG_LZCNT, VOXWALK_TAG_MOVBE, VOXWALK_TAG_BMI, \
                       VOXWALK_TAG_BMI2, VOXWALK_TAG_FMA, VOXWALK_TAG_GFNI, VOXWALK_TAG_APX, VOXWALK_TAG_MATH,         \
                       VOXWALK_TAG_EXCEPTIONS)
#endif

namespace voxwalk::detail::inline VOXWALK_BUILD {
struct Build;
}

#define VOXWALK_PER_BUILD template <class = ::voxwalk::detail::Build>

// The kernels' entry points. With VOXWALK_SEPARATE_KERNELS every file calls the one copy that kernels.hpp defines, so
// they have a namespace of their own. Device code cannot link to that copy.
#if defined(VOXWALK_SEPARATE_KERNELS) && !defined(__CUDACC__)
#define VOXWALK_LINKS_KERNELS
#define VOXWALK_ENTRIES compiled
#define VOXWALK_ENTRY
#else
#define VOXWALK_ENTRIES VOXWALK_BUILD
#define VOXWALK_ENTRY inline
#endif
