// The pool's arrays on a device, which take a patch at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "../support/on_exit.hpp"
#include "device_array.hpp"
#include "launch.hpp"
#include "pool_patch.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A warp for each piece. It is a template so that every file may define it.
template <class = void>
__global__ void applyPatch(const Word* patch, const Word* starts, std::size_t pieces, PoolTarget target) {
    const std::size_t piece = std::size_t{blockIdx.x} * blockDim.y + threadIdx.y;
    if (piece < pieces) applyPiece(patch, starts, piece, target, threadIdx.x, blockDim.x);
}

class DevicePool {
public:
    [[nodiscard]] PoolTarget arrays() const noexcept {
        return {occupancy_.data(), link_.data(), form_.data(), records_.data()};
    }

    [[nodiscard]] std::size_t deviceBytes() const noexcept {
        return occupancy_.size() * sizeof(std::uint64_t) + form_.size() * sizeof(Form) +
               (link_.size() + records_.size() + patchOnDevice_.size()) * sizeof(Word);
    }

    /// Queues the patch on `stream`.
    void apply(Patch patch, cudaStream_t stream) {
        if (patch.pieces == 0) return;
        grow(occupancy_, patch.needed.nodes, stream);
        grow(link_, patch.needed.nodes, stream);
        grow(form_, patch.needed.nodes, stream);
        grow(records_, patch.needed.words, stream);

        // CUDA may read both copies of the last patch until its event has happened.
        sending_.reset();
        const std::size_t words = patch.words.size();
        if (words > patchOnDevice_.size()) patchOnDevice_ = cuda::DeviceArray<Word>(words);
        sending_ = std::make_unique<Sending>(std::move(patch.words));
        const char* const doing = "copying the volume to the device";
        cuda::check(cudaEventCreateWithFlags(&sending_->done, cudaEventDisableTiming), doing);
        const OnExit marksTheEnd([&] { static_cast<void>(cudaEventRecord(sending_->done, stream)); });
        cuda::check(cudaMemcpyAsync(patchOnDevice_.data(), sending_->words.data(), words * sizeof(Word),
                                    cudaMemcpyHostToDevice, stream),
                    doing);
        const dim3 threads(32, 4);
        const Word* const start = patchOnDevice_.data();
        launch(doing, applyPatch<>, blocksFor(patch.pieces, threads.y), threads, stream, start,
               start + (words - 2 * patch.pieces), patch.pieces, arrays());
    }

    /// Waits for a large patch, so as not to keep a second copy of a whole volume.
    void dropLargePatch() noexcept {
        constexpr std::size_t largeWords = 1 << 18;
        if (patchOnDevice_.size() < largeWords) return;
        sending_.reset();
        patchOnDevice_ = {};
    }

private:
    /// A patch on the host, which stays until the device has applied it.
    struct Sending {
        std::vector<Word> words;
        cudaEvent_t done = nullptr;

        explicit Sending(std::vector<Word> patch) noexcept : words(std::move(patch)) {}
        Sending(const Sending&) = delete;
        Sending& operator=(const Sending&) = delete;

        ~Sending() {
            if (done == nullptr) return;
            cudaEventSynchronize(done);
            cudaEventDestroy(done);
        }
    };

    template <class T>
    static void grow(cuda::DeviceArray<T>& array, std::size_t size, cudaStream_t stream) {
        if (size <= array.size()) return;
        const char* const doing = "growing the volume's device copy";
        cuda::DeviceArray<T> larger(size + size / (array.size() == 0 ? 16 : 2));
        if (array.size() > 0) {
            cuda::check(cudaMemcpyAsync(larger.data(), array.data(), array.size() * sizeof(T), cudaMemcpyDeviceToDevice,
                                        stream),
                        doing);
            cuda::check(cudaStreamSynchronize(stream), doing);
        }
        array = std::move(larger);
    }

    cuda::DeviceArray<std::uint64_t> occupancy_;
    cuda::DeviceArray<std::uint32_t> link_;
    cuda::DeviceArray<Form> form_;
    cuda::DeviceArray<Word> records_;
    cuda::DeviceArray<Word> patchOnDevice_;
    std::unique_ptr<Sending> sending_;  // last, so that it is waited for before the arrays are freed
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
