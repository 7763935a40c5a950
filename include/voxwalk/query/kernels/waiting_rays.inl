// The queue of rays that wait for a lane of the wave.

/// The cell that a ray visits first: the smallest that holds all of its bounds.
struct Start {
    Ints cell;
    Ints edge;  ///< Of its parts.
};

/// A ray as it joins the wave.
struct Entrant {
    LaneProbes probes;
    Start start;
};

/// Rays that wait for a lane, field by field.
class WaitingRays {
public:
    static constexpr int capacity = 192;

    [[nodiscard]] VOXWALK_INLINE int count() const noexcept { return count_; }

    VOXWALK_INLINE void add(unsigned lanes, const Entrant& rays) noexcept {
        const Ints order = packingOrder(lanes);
        std::int32_t* const end = fields_ + count_;
        count_ += __builtin_popcount(lanes);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            store(end + f * stride,
                  permute(load<Ints>(reinterpret_cast<const char*>(&rays) + f * sizeof(Ints)), order));
        }
    }

    /// Moves rays into as many of the `idle` lanes as it can.
    VOXWALK_INLINE void moveInto(unsigned idle, Entrant& rays) noexcept {
        const Ints order = spreadingOrder(idle);
        if (count_ < width) [[unlikely]] {
            idle &= laneBits((order & (width - 1)) < count_);
        }
        count_ -= __builtin_popcount(idle);
        const std::int32_t* const taken = fields_ + opaque(count_);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            char* const field = reinterpret_cast<char*>(&rays) + f * sizeof(Ints);
            store(field, selectLanes(idle, permute(load<Ints>(taken + f * stride), order), load<Ints>(field)));
        }
    }

private:
    static constexpr std::size_t fieldCount = sizeof(Entrant) / sizeof(Ints);
    static constexpr std::size_t stride = capacity + width;

    int count_ = 0;
    std::int32_t fields_[fieldCount * stride];
};
