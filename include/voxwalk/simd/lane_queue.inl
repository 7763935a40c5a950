// A queue of work that waits for a lane.
//
// Entries arrive in some lanes of a struct of vectors, and leave into the idle lanes of another. Each field has an
// array of its own, so either move is one permutation and one store a field.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "maskless.inl"
#endif

/// Keeps an `Entry`, which is a struct of vectors, field by field.
template <class Entry, int Capacity>
class LaneQueue {
public:
    [[nodiscard]] VOXWALK_INLINE int count() const noexcept { return count_; }
    [[nodiscard]] VOXWALK_INLINE bool hasRoom() const noexcept { return count_ + width <= Capacity; }

    VOXWALK_INLINE void add(unsigned lanes, const Entry& entries) noexcept {
        const Ints order = packingOrder(lanes);
        std::int32_t* const end = fields_ + count_;
        count_ += __builtin_popcount(lanes);
        const char* const given = reinterpret_cast<const char*>(&entries);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            store(end + f * stride, permute(load<Ints>(given + f * sizeof(Ints)), order));
        }
    }

    /// Moves entries into as many of the `idle` lanes as it can.
    VOXWALK_INLINE void moveInto(unsigned idle, Entry& entries) noexcept {
        const Ints order = spreadingOrder(idle);
        if (count_ < width) [[unlikely]] {
            if (count_ == 0) return;
            idle &= laneBits((order & (width - 1)) < count_);
        }
        count_ -= __builtin_popcount(idle);
        const std::int32_t* const taken = fields_ + optBarrier(count_);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            char* const field = reinterpret_cast<char*>(&entries) + f * sizeof(Ints);
            storeLanes(field, idle, permute(load<Ints>(taken + f * stride), order));
        }
    }

private:
    static constexpr std::size_t fieldCount = sizeof(Entry) / sizeof(Ints);
    static constexpr std::size_t stride = Capacity + width;

    int count_ = 0;
    std::int32_t fields_[fieldCount * stride];
};
