// Asks for a batch's memory a little at a time, between the steps of a kernel.
#pragma once

#include <cstddef>
#include <cstdint>

#include "batch.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The kernels read rays and write answers in bursts, between which the processor's own prefetcher loses the thread.
class Lookahead {
public:
    /// Both arrays have `count` elements, and may go on past the stream.
    Lookahead(const void* lines, std::size_t lineSize, std::size_t count, const Answers& answers) noexcept
        : lines_(reinterpret_cast<std::uintptr_t>(lines)),
          lineSize_(lineSize),
          answers_(reinterpret_cast<std::uintptr_t>(answers.data)),
          answerSize_(answers.stride),
          last_(count - lesser(count, mostAtOnce)) {}

    /// The rays before `end` have been read.
    void pass(int end) noexcept {
        next_ = lesser(greater(next_, static_cast<std::size_t>(end)), last_);
        limit_ = lesser(static_cast<std::size_t>(end) + distance, last_);
    }

    /// Asks for `Count` more lines and their answers.
    template <std::size_t Count>
    void advance() noexcept {
        static_assert(Count <= mostAtOnce);
        const std::size_t first = next_;
        next_ = lesser(first + Count, limit_);
        VOXWALK_UNROLL
        for (std::size_t i = 0; i < Count; i += raysPerCacheLine) {
            // NOLINTBEGIN(performance-no-int-to-ptr)
            prefetch(reinterpret_cast<const void*>(lines_ + (first + i) * lineSize_));
            prefetch(reinterpret_cast<const void*>(answers_ + (first + i) * answerSize_));
            // NOLINTEND(performance-no-int-to-ptr)
        }
    }

private:
    static constexpr std::size_t distance = 2048;
    static constexpr std::size_t mostAtOnce = 16;
    static constexpr std::size_t raysPerCacheLine = 64 / sizeof(Ray3f);  // a constant, so that the loop unrolls

    std::uintptr_t lines_;
    std::size_t lineSize_;
    std::uintptr_t answers_;
    std::size_t answerSize_;
    std::size_t last_;  // asking for an address that is not mapped walks the page tables every time
    std::size_t next_ = 0;
    std::size_t limit_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
