// Compiles the file VOXWALK_KERNELS, named from this folder, once for each instruction set.
//
// Each copy goes into that set's namespace, where it finds the set's lane types, and is compiled for that set whatever
// the flags of the build. VOXWALK_LANES is the number of lanes. VOXWALK_DISPATCH, in dispatch.hpp, picks a copy.
// NOLINTBEGIN(readability-duplicate-include)
#ifdef VOXWALK_KERNELS

// Unoptimised, each inlined call keeps its own temporaries in the caller's frame, which would outgrow a small stack.
#pragma push_macro("VOXWALK_ALWAYS_INLINE")
#if !defined(__OPTIMIZE__) && !defined(__CUDA_ARCH__)
#undef VOXWALK_ALWAYS_INLINE
#define VOXWALK_ALWAYS_INLINE inline
#endif

#define VOXWALK_LANES 1
namespace voxwalk::detail::inline VOXWALK_BUILD::portable {
#include VOXWALK_KERNELS
}
#undef VOXWALK_LANES

// Device code takes only the copy above, and nvcc cannot have vectors in a function that might be device code.
#pragma push_macro("VOXWALK_HOST_DEVICE")
#undef VOXWALK_HOST_DEVICE
#define VOXWALK_HOST_DEVICE

#ifdef VOXWALK_HAS_VECTOR128
#define VOXWALK_LANES 4
VOXWALK_BEGIN_VECTOR128
namespace voxwalk::detail::inline VOXWALK_BUILD::vector128 {
#include VOXWALK_KERNELS
}
VOXWALK_END_VECTOR128
#undef VOXWALK_LANES
#endif

#ifdef VOXWALK_HAS_AVX2
#define VOXWALK_LANES 8
VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx2 {
#include VOXWALK_KERNELS
}
VOXWALK_END_TARGET
#undef VOXWALK_LANES
#endif

#ifdef VOXWALK_HAS_AVX512
#define VOXWALK_LANES 16
VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::detail::inline VOXWALK_BUILD::avx512 {
#include VOXWALK_KERNELS
}
VOXWALK_END_TARGET
#undef VOXWALK_LANES
#endif

#pragma pop_macro("VOXWALK_HOST_DEVICE")
#pragma pop_macro("VOXWALK_ALWAYS_INLINE")
#undef VOXWALK_KERNELS
#endif
// NOLINTEND(readability-duplicate-include)
