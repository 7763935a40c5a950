// Starting a kernel.
#pragma once

#include <cstddef>
#include <type_traits>

#include "errors.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// How many blocks take `count` items, which is not zero. Throws if a grid cannot be so wide.
inline unsigned blocksFor(std::size_t count, std::size_t perBlock) {
    const std::size_t blocks = (count - 1) / perBlock + 1;
    cuda::check(blocks >> 31 == 0 ? cudaSuccess : cudaErrorInvalidConfiguration, "launching so many threads");
    return static_cast<unsigned>(blocks);
}

/// Throws if this launch fails. After `<<<>>>`, cudaGetLastError would also report the caller's earlier error, and
/// clear it.
template <class... Parameters>
void launch(const char* doing, void (*kernel)(Parameters...), unsigned blocks, dim3 threads, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
    void* addresses[] = {&arguments...};
    cuda::check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, addresses, 0, stream), doing);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
