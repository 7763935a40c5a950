// What differs between compilers, in one place.
#pragma once

#include "build.hpp"

// Attributes, built-ins, assembly and vector types as g++ has them. clang-cl has them too, but does not define
// __GNUC__.
#if defined(__GNUC__) || defined(__clang__)
#define VOXWALK_GNU_EXTENSIONS
#endif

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

#ifdef VOXWALK_GNU_EXTENSIONS
// Unoptimised, Clang keeps the temporaries of every inlined call apart, and a deep edit would outgrow a small stack. A
// private copy serves as well to keep the code of different builds apart.
#if defined(__clang__) && !defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define VOXWALK_ALWAYS_INLINE __attribute__((internal_linkage)) inline
#else
#define VOXWALK_ALWAYS_INLINE __attribute__((always_inline)) inline
#endif
#define VOXWALK_INLINE_LAMBDA __attribute__((always_inline))
#define VOXWALK_NOINLINE __attribute__((noinline))
#define VOXWALK_PURE __attribute__((pure))
#else
#define VOXWALK_ALWAYS_INLINE __forceinline
#define VOXWALK_INLINE_LAMBDA
#define VOXWALK_NOINLINE __declspec(noinline)
#define VOXWALK_PURE
#endif

// Inlines all that a kernel calls, so its helpers need no attribute. Clang inlines only its direct calls: the few
// deeper helpers that it would leave out are forced. Under a sanitizer, flattening only makes the build slow,
// and unoptimised it only makes the frames large.
#if defined(VOXWALK_GNU_EXTENSIONS) && defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define VOXWALK_FLATTEN __attribute__((flatten))
#else
#define VOXWALK_FLATTEN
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
#if defined(VOXWALK_GNU_EXTENSIONS) && !defined(__CUDA_ARCH__)
    asm("" ::: "memory");
#endif
}

/// Asks for the memory at `address`, which need not exist.
VOXWALK_INLINE void prefetch([[maybe_unused]] const void* address) noexcept {
#if defined(VOXWALK_GNU_EXTENSIONS) && !defined(__CUDA_ARCH__)
    __builtin_prefetch(address);
#endif
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
