// CUDA's error codes as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "../support/failure.hpp"

namespace voxwalk::cuda {

/// A call to CUDA that failed. Its message says what was being done, and CUDA's reason.
class Error : public std::runtime_error {
public:
    /// For `code`, met while `doing` something.
    Error(cudaError_t code, const char* doing)
        : std::runtime_error(std::string("voxwalk: ") +
                             (meansNoDevice(code) ? "there is no usable CUDA device, so " : "") + doing +
                             " failed: " + cudaGetErrorString(code)),
          code_(code) {}

    /// CUDA's own code.
    [[nodiscard]] cudaError_t code() const noexcept { return code_; }

private:
    static bool meansNoDevice(cudaError_t code) noexcept {
        return code == cudaErrorNoDevice || code == cudaErrorInsufficientDriver || code == cudaErrorStubLibrary;
    }

    cudaError_t code_;
};

/// Throws an Error unless `code` is cudaSuccess. `doing` is a phrase such as "copying the rays".
inline void check(cudaError_t code, const char* doing) {
    if (code == cudaSuccess) return;
    cudaGetLastError();  // or the next launch would report it again
    detail::fail(Error(code, doing));
}

/// Whether there is a device and a driver for it.
[[nodiscard]] inline bool hasDevice() noexcept {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess) cudaGetLastError();
    return count > 0;
}

}  // namespace voxwalk::cuda
