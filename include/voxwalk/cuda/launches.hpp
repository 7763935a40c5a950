// Batches on a GPU: one line a thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../query/trace.hpp"
#include "../shaders/pool_search.hpp"
#include "device_volume.hpp"
#include "launch.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr unsigned threadsPerBlock = 128;

/// Leaves a thread 64 registers, which is all that a float ray needs.
inline constexpr unsigned blocksOfFloatRays = 8;

/// Leaves a thread 128, for the walker and for shading.
inline constexpr unsigned blocksPerProcessor = 4;

/// Float rays under the default rules take the shaders' traversal.
template <class V, class Answer, class Filter>
__global__ void __launch_bounds__(threadsPerBlock, blocksOfFloatRays)
    traceFloatRays(TreeOf<V> tree, const Ray3f* rays, Answer* answers, std::size_t count, Filter filter) {
    const std::size_t i = std::size_t{blockIdx.x} * threadsPerBlock + threadIdx.x;
    if (i >= count) return;
    const Ray3f ray = rays[i];
    if constexpr (std::integral<Answer>) {
        answers[i] = isFloatRayOccluded(tree, ray, filter);
    } else {
        answers[i] = traceFloatRay(tree, ray, filter);
    }
}

/// Any other line takes the calls that a user's kernel would make.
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
    const char* const doing = "launching a batch";
    const unsigned blocks = blocksFor(count, threadsPerBlock);
    if constexpr (std::same_as<L, Ray3f> && !readsVisits<Filter, V>) {
        if (rules.ties == Rules{}.ties && rules.ends == Rules{}.ends) {
            return launch(doing, traceFloatRays<V, Answer, Filter>, blocks, threadsPerBlock, stream,
                          Access::treeOf(volume), lines, answers, count, filter);
        }
    }
    launch(doing, traceEach<V, L, Answer, Filter>, blocks, threadsPerBlock, stream, volume, lines, answers, count,
           rules, filter);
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
