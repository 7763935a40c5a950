// One array of words that hands out runs of them, and notes which were written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../support/failure.hpp"
#include "../support/integers.hpp"
#include "../support/joined.hpp"

namespace voxwalk {

/// Consecutive words of a ShaderVolume.
struct WordRange {
    std::uint32_t first = 0;  ///< The index of the first.
    std::uint32_t count = 0;  ///< How many there are.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

class WordHeap {
public:
    /// Its first `reserved` words are taken.
    WordHeap(std::uint32_t reserved, std::size_t byteLimit) : byteLimit_(byteLimit) { allocate(reserved); }

    [[nodiscard]] std::span<const std::uint32_t> words() const noexcept { return words_; }
    [[nodiscard]] std::size_t byteLimit() const noexcept { return byteLimit_; }

    /// A run is reused only for one of the same length, so edits can leave many that no one wants.
    [[nodiscard]] std::size_t freeWords() const noexcept { return freeWords_; }

    /// Throws std::length_error if it would pass the limit.
    std::uint32_t allocate(std::uint32_t count) {
        if (const auto runs = free_.find(count); runs != free_.end() && !runs->second.empty()) {
            const std::uint32_t first = runs->second.back();
            runs->second.pop_back();
            freeWords_ -= count;
            return first;
        }
        const std::size_t first = words_.size();
        if (first + count > byteLimit_ / sizeof(std::uint32_t))
            fail(std::length_error(
                joined("voxwalk: the volume does not fit in a shader buffer of ", byteLimit_, " bytes")));
        words_.resize(first + count);
        return static_cast<std::uint32_t>(first);
    }

    void deallocate(std::uint32_t first, std::uint32_t count) {
        free_[count].push_back(first);
        freeWords_ += count;
    }

    /// `value` is whole words.
    template <class T>
    void write(std::uint32_t first, const T& value) {
        if (std::memcmp(&words_[first], &value, sizeof(T)) == 0) return;
        std::memcpy(&words_[first], &value, sizeof(T));
        if (first < knownWords_) append(written_, {first, sizeof(T) / sizeof(std::uint32_t)});
    }

    /// The words that are new or different since the last call, in order.
    std::vector<WordRange> takeChanges() {
        const auto size = static_cast<std::uint32_t>(words_.size());
        if (size > knownWords_) written_.push_back({knownWords_, size - knownWords_});
        std::ranges::sort(written_, {}, &WordRange::first);
        std::vector<WordRange> merged;
        for (const WordRange& range : written_) append(merged, range);
        written_.clear();
        knownWords_ = size;
        return merged;
    }

private:
    /// Sending so many words that have not changed costs less than one more copy does.
    static constexpr std::uint32_t shortGap = 16;

    static void append(std::vector<WordRange>& ranges, const WordRange& range) {
        if (ranges.empty() || range.first < ranges.back().first ||
            range.first > ranges.back().first + ranges.back().count + shortGap)
            return ranges.push_back(range);
        ranges.back().count = greater(ranges.back().count, range.first + range.count - ranges.back().first);
    }

    std::size_t byteLimit_;
    std::vector<std::uint32_t> words_;
    std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> free_;  // by length
    std::size_t freeWords_ = 0;
    std::vector<WordRange> written_;
    std::uint32_t knownWords_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
