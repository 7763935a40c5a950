// Device memory that frees itself.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "errors.hpp"

namespace voxwalk::cuda {

/// An array on the current device. Its members throw Error.
template <class T>
    requires std::is_trivially_copyable_v<T>
class DeviceArray {
public:
    /// An empty array, which needs no device.
    DeviceArray() = default;

    /// `size` elements that are not initialised.
    explicit DeviceArray(std::size_t size) : size_(size) {
        void* memory = nullptr;
        const bool fits = size <= ~std::size_t{0} / sizeof(T);
        check(fits ? cudaMalloc(&memory, size * sizeof(T)) : cudaErrorMemoryAllocation, "allocating device memory");
        data_.reset(static_cast<T*>(memory));
    }

    /// A copy of `values`, complete when this returns.
    explicit DeviceArray(std::span<const T> values) : DeviceArray(values.size()) {
        check(cudaMemcpy(data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice), "copying to the device");
        check(cudaStreamSynchronize(nullptr), "copying to the device");
    }

    /// The elements, in device memory.
    [[nodiscard]] T* data() const noexcept { return data_.get(); }

    /// Their number.
    [[nodiscard]] std::size_t size() const noexcept { return data_ ? size_ : 0; }

    /// Waits for `stream`, and returns a copy on the host.
    [[nodiscard]] std::vector<T> toHost(cudaStream_t stream = nullptr) const {
        std::vector<T> values(size());
        check(cudaMemcpyAsync(values.data(), data(), size() * sizeof(T), cudaMemcpyDeviceToHost, stream),
              "copying from the device");
        check(cudaStreamSynchronize(stream), "waiting for the device");
        return values;
    }

private:
    struct Free {
        void operator()(T* memory) const noexcept { cudaFree(memory); }
    };

    std::unique_ptr<T, Free> data_;
    std::size_t size_ = 0;
};

}  // namespace voxwalk::cuda
