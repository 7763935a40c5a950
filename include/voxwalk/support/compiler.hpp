// What differs between compilers, in one place.
#pragma once

#ifdef __CUDACC__
#define VOXWALK_HOST_DEVICE __host__ __device__
#else
#define VOXWALK_HOST_DEVICE
#endif

// Goes before a template for both host and device, whose argument may be for the host alone.
#ifdef __NVCC__
#define VOXWALK_MAY_CALL_HOST _Pragma("nv_exec_check_disable")
#else
#define VOXWALK_MAY_CALL_HOST
#endif

// The linker keeps one copy of an inline function, whichever -march it was built for. So code lives in an inline
// namespace named after the processor that the file targets. Types that users pass between files stay outside it, and
// their members are VOXWALK_INLINE (no copy exists) or VOXWALK_TAGGED (one copy a target).
#if defined(__CUDACC__)
#define VOXWALK_BUILD for_cuda
#elif defined(__AVX512VBMI__)
#define VOXWALK_BUILD for_avx512vbmi
#elif defined(__AVX512F__)
#define VOXWALK_BUILD for_avx512
#elif defined(__AVX2__)
#define VOXWALK_BUILD for_avx2
#elif defined(__AVX__)
#define VOXWALK_BUILD for_avx
#elif defined(__SSE4_2__)
#define VOXWALK_BUILD for_sse42
#elif defined(__SSE3__)
#define VOXWALK_BUILD for_sse3
#elif defined(__ARM_FEATURE_SVE)
#define VOXWALK_BUILD for_sve
#else
#define VOXWALK_BUILD for_baseline
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define VOXWALK_HAS_EXCEPTIONS
#endif

#define VOXWALK_QUOTE(...) #__VA_ARGS__
#define VOXWALK_STRING(...) VOXWALK_QUOTE(__VA_ARGS__)

#if defined(__GNUC__) || defined(__clang__)
#define VOXWALK_ALWAYS_INLINE __attribute__((always_inline)) inline
#define VOXWALK_INLINE_LAMBDA __attribute__((always_inline))
#define VOXWALK_NOINLINE __attribute__((noinline))
#define VOXWALK_FLATTEN __attribute__((flatten))
#define VOXWALK_PURE __attribute__((pure))
#define VOXWALK_TAGGED __attribute__((abi_tag(VOXWALK_STRING(VOXWALK_BUILD))))
#else
#define VOXWALK_ALWAYS_INLINE __forceinline
#define VOXWALK_INLINE_LAMBDA
#define VOXWALK_NOINLINE __declspec(noinline)
#define VOXWALK_FLATTEN
#define VOXWALK_PURE
#define VOXWALK_TAGGED
#endif

// nvcc warns of a tag on a member template.
#ifdef __NVCC__
#undef VOXWALK_TAGGED
#define VOXWALK_TAGGED
#endif

#define VOXWALK_INLINE VOXWALK_HOST_DEVICE VOXWALK_ALWAYS_INLINE

// g++ -O2 leaves a loop over three axes rolled, which keeps its arrays in memory.
#if defined(__CUDA_ARCH__)
#define VOXWALK_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define VOXWALK_UNROLL _Pragma("GCC unroll 16")
#else
#define VOXWALK_UNROLL
#endif

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Makes the compiler read memory again where it is used, and not hold copies that it would only have to spill.
VOXWALK_INLINE void memoryOptBarrier() noexcept {
#if defined(__GNUC__) && !defined(__CUDACC__)
    asm("" ::: "memory");
#endif
}

/// Asks for the memory at `address`, which need not exist.
VOXWALK_INLINE void prefetch([[maybe_unused]] const void* address) noexcept {
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
    __builtin_prefetch(address);
#endif
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
