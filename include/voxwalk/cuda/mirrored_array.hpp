// A device copy of a host array, kept current by sending only what differs.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include "../support/integers.hpp"
#include "device_array.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// It keeps what it last sent and compares with that, so edits pay nothing to track their changes.
template <class T>
class MirroredArray {
public:
    [[nodiscard]] const T* data() const noexcept { return device_.data(); }
    [[nodiscard]] std::size_t deviceBytes() const noexcept { return device_.size() * sizeof(T); }

    /// Returns how many bytes it sent.
    std::size_t update(const T* values, std::size_t size, cudaStream_t stream) {
        if (size > device_.size()) grow(size, stream);
        const std::size_t known = lesser(size, sent_.size());
        std::size_t count = 0;
        const auto differs = [&](std::size_t at) {
            return std::memcmp(values + at, sent_.data() + at, lesser(pageSize, known - at) * sizeof(T)) != 0;
        };
        for (std::size_t first = 0; first < known; first += pageSize) {
            if (!differs(first)) continue;
            std::size_t end = first + pageSize;
            while (end < known && differs(end)) end += pageSize;
            count += send(values, first, lesser(end, known), stream);
            first = end;
        }
        return (count + send(values, known, size, stream)) * sizeof(T);
    }

private:
    /// Sending less than this takes no less time.
    static constexpr std::size_t pageSize = 2048 / sizeof(T);

    void grow(std::size_t size, cudaStream_t stream) {
        cuda::DeviceArray<T> larger(greater(size, device_.size() + device_.size() / 2));
        cuda::check(cudaMemcpyAsync(larger.data(), data(), sent_.size() * sizeof(T), cudaMemcpyDeviceToDevice, stream),
                    "growing the volume's device copy");
        cuda::check(cudaStreamSynchronize(stream), "growing the volume's device copy");
        device_ = std::move(larger);
    }

    /// The volume's memory may be pinned, and be read after this returns. Ours is not, so CUDA stages it at once.
    std::size_t send(const T* values, std::size_t first, std::size_t end, cudaStream_t stream) {
        if (first == end) return 0;
        if (end > sent_.size()) sent_.resize(end);
        std::memcpy(sent_.data() + first, values + first, (end - first) * sizeof(T));
        const cudaError_t code = cudaMemcpyAsync(device_.data() + first, sent_.data() + first,
                                                 (end - first) * sizeof(T), cudaMemcpyHostToDevice, stream);
        if (code != cudaSuccess) sent_.resize(first);
        cuda::check(code, "copying the volume to the device");
        return end - first;
    }

    cuda::DeviceArray<T> device_;
    std::vector<T> sent_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
