// A double in each lane. Every operation is rounded on its own, even under -ffast-math.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "standalone.inl"
#endif

struct LaneDoubles {
    Doubles low;
    Doubles high;
};

VOXWALK_ALWAYS_INLINE LaneDoubles optBarrier(Doubles low, Doubles high) noexcept {
    return {optBarrier(low), optBarrier(high)};
}

VOXWALK_ALWAYS_INLINE LaneDoubles inDoubles(Floats a) noexcept { return optBarrier(widenLow(a), widenHigh(a)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(const LaneDoubles& a) noexcept { return narrowed(a.low, a.high); }

VOXWALK_ALWAYS_INLINE LaneDoubles inEveryLane(double value) noexcept {
    return {splat<Doubles>(value), splat<Doubles>(value)};
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints interleaved(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return fromEither<(First + Lane / 2 + Lane % 2 * width)...>(a, b);
}

/// From the low and the high 32 bits of each.
VOXWALK_ALWAYS_INLINE LaneDoubles doublesFromBits(Ints low, Ints high) noexcept {
    constexpr auto lanes = std::make_integer_sequence<int, width>();
    return {Doubles(interleaved<0>(low, high, lanes)), Doubles(interleaved<width / 2>(low, high, lanes))};
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator+(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return optBarrier(a.low + b.low, a.high + b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator-(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return optBarrier(a.low - b.low, a.high - b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator*(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return optBarrier(a.low * b.low, a.high * b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator/(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return optBarrier(a.low / b.low, a.high / b.high);
}
