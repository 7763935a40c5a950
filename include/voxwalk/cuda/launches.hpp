// Batches on a GPU: one line a thread, through the same calls as on the host.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../query/trace.hpp"
#include "device_volume.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr unsigned threadsPerBlock = 128;

/// Leaves a thread 128 registers. With half as many the descent spills.
inline constexpr unsigned blocksPerProcessor = 4;

template <class V, class L, class Answer, class Filter>
__global__ void __launch_bounds__(threadsPerBlock, blocksPerProcessor)
    traceEach(VolumeView<V> volume, const L* lines, Answer* answers, std::size_t count, Rules rules, Filter filter) {
    const std::size_t i = std::size_t{blockIdx.x} * threadsPerBlock + threadIdx.x;
    if (i >= count) return;
    const L line = lines[i];
    if constexpr (std::integral<Answer>) {
        answers[i] = occluded(volume, line, rules, filter);
    } else {
        answers[i] = traceCell(volume, line, rules, filter);
    }
}

template <class V, class L, class Answer, class Filter>
void launchBatch(const VolumeView<V>& volume, const L* lines, Answer* answers, std::size_t count, cudaStream_t stream,
                 Rules rules, Filter filter) {
    if (count == 0) return;
    const auto blocks = static_cast<unsigned>((count - 1) / threadsPerBlock + 1);
    traceEach<<<blocks, threadsPerBlock, 0, stream>>>(volume, lines, answers, count, rules, filter);
    cuda::check(cudaGetLastError(), "launching a batch");
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::cuda {

/// Queues on `stream` the traceCell of each of `count` lines, and returns at once. Both arrays are in device memory,
/// and `filter` must be callable there. Throws Error if the launch fails.
template <class V, Line3 L, CellFilter<ScalarOf<L>, V> Filter = AcceptAll>
void traceCells(const DeviceVolume<V>& volume, const L* lines, Hit<ScalarOf<L>, V>* hits, std::size_t count,
                cudaStream_t stream = nullptr, Rules rules = {}, Filter filter = {}) {
    detail::launchBatch(volume.view(), lines, hits, count, stream, rules, filter);
}

/// The same under the default rules.
template <class V, Line3 L, CellFilter<ScalarOf<L>, V> Filter>
void traceCells(const DeviceVolume<V>& volume, const L* lines, Hit<ScalarOf<L>, V>* hits, std::size_t count,
                cudaStream_t stream, Filter filter) {
    traceCells(volume, lines, hits, count, stream, Rules{}, filter);
}

/// As traceCells, for occluded: each flag becomes 1 or 0.
template <class V, Line3 L, CellFilter<ScalarOf<L>, V> Filter = AcceptAll>
void occluded(const DeviceVolume<V>& volume, const L* lines, std::uint8_t* flags, std::size_t count,
              cudaStream_t stream = nullptr, Rules rules = {}, Filter filter = {}) {
    detail::launchBatch(volume.view(), lines, flags, count, stream, rules, filter);
}

/// The same under the default rules.
template <class V, Line3 L, CellFilter<ScalarOf<L>, V> Filter>
void occluded(const DeviceVolume<V>& volume, const L* lines, std::uint8_t* flags, std::size_t count,
              cudaStream_t stream, Filter filter) {
    occluded(volume, lines, flags, count, stream, Rules{}, filter);
}

}  // namespace voxwalk::cuda
