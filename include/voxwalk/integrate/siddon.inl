// Siddon's walk, with a chord in each lane.
//
// A step takes the least of the axes' next crossings. The time since the last is the chord's length in its cell, and
// each axis that has that least time moves on. The steps need nothing from the image, so a stretch of them is taken
// first, into a table of offsets and lengths. The loop that then reads or writes those cells has nothing else to wait
// for, and keeps many misses of the cache under way at once.
#ifndef VOXWALK_LANES  // opened by itself
#include "../simd/standalone.inl"
#include "chord_lanes.hpp"
#endif

// What the walk needs of both kinds of tick. nvcc cannot choose between vectors in a template.
VOXWALK_ALWAYS_INLINE Ints whereEqual(Ints a, Ints b, Ints value) noexcept { return a == b ? value : Ints{}; }
VOXWALK_ALWAYS_INLINE Doubles whereEqual(Doubles a, Doubles b, Doubles value) noexcept {
    return a == b ? value : Doubles{};
}
VOXWALK_ALWAYS_INLINE Floats wherePositive(Floats a, Floats value) noexcept { return a > 0 ? value : Floats{}; }
VOXWALK_ALWAYS_INLINE Doubles wherePositive(Doubles a, Doubles value) noexcept { return a > 0 ? value : Doubles{}; }
VOXWALK_ALWAYS_INLINE Floats fractionOfChord(Ints ticks) noexcept { return toFloats(ticks) * 0x1p-30F; }
VOXWALK_ALWAYS_INLINE Doubles fractionOfChord(Doubles ticks) noexcept { return ticks * 0x1p-52; }

VOXWALK_ALWAYS_INLINE Ints lanesOf(const std::int32_t* from) noexcept { return load<Ints>(from); }
VOXWALK_ALWAYS_INLINE Floats lanesOf(const float* from) noexcept { return load<Floats>(from); }
VOXWALK_ALWAYS_INLINE Doubles lanesOf(const double* from) noexcept { return load<Doubles>(from); }

/// Some steps of every lane. The lanes of a step lie side by side.
template <class Tick, int N>
class Stretch {
    using Lanes = ChordLanes<Tick, N>;
    using Sum = Lanes::Sum;
    using Ticks = decltype(lanesOf(static_cast<const Tick*>(nullptr)));
    static constexpr int steps = 16;
    static constexpr int size = steps * Lanes::count;
    static constexpr int together = sizeof(Ticks) / sizeof(Tick);

public:
    void walk(Lanes& lanes) noexcept {
        for (int lane = 0; lane < Lanes::count; lane += together) {
            Ticks next[3];
            Ticks delta[3];
            Ticks stride[3];
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) {
                next[i] = lanesOf(lanes.next[i] + lane);
                delta[i] = lanesOf(lanes.delta[i] + lane);
                stride[i] = lanesOf(lanes.stride[i] + lane);
            }
            const Ticks end = lanesOf(lanes.end + lane);
            Ticks time = lanesOf(lanes.time + lane);
            Ticks offset = lanesOf(lanes.offset + lane);
            for (int at = lane; at < size; at += Lanes::count) {
                const Ticks leave = lower(lower(next[0], next[1]), N == 3 ? lower(next[N - 1], end) : end);
                store(offsets_ + at, offset);
                store(fractions_ + at, fractionOfChord(leave - time));
                time = leave;
                VOXWALK_UNROLL
                for (int i = 0; i < N; ++i) {
                    offset += whereEqual(next[i], leave, stride[i]);
                    next[i] += whereEqual(next[i], leave, delta[i]);
                }
            }
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) store(lanes.next[i] + lane, next[i]);
            store(lanes.time + lane, time);
            store(lanes.offset + lane, offset);
        }
    }

    template <class Value>
    void read(const Value* image) noexcept {
        VOXWALK_UNROLL
        for (int at = 0; at < size; ++at)
            values_[at] = static_cast<Sum>(image[static_cast<std::ptrdiff_t>(offsets_[at])]);
    }

    /// Adds what was read to each lane's sum. An idle lane adds nothing, even in a cell that is not finite.
    void sum(Lanes& lanes) const noexcept {
        decltype(lanesOf(values_)) sums[Lanes::count / together];
        VOXWALK_UNROLL
        for (int lane = 0; lane < Lanes::count; lane += together) sums[lane / together] = lanesOf(lanes.amount + lane);
        for (int at = 0; at < size; at += Lanes::count) {
            VOXWALK_UNROLL
            for (int lane = 0; lane < Lanes::count; lane += together) {
                const auto fraction = lanesOf(fractions_ + at + lane);
                const auto term = optBarrier(wherePositive(fraction, lanesOf(values_ + at + lane)) * fraction);
                sums[lane / together] = optBarrier(sums[lane / together] + term);
            }
        }
        VOXWALK_UNROLL
        for (int lane = 0; lane < Lanes::count; lane += together) store(lanes.amount + lane, sums[lane / together]);
    }

    template <class Value>
    void write(const Lanes& lanes, Value* image) noexcept {
        for (int at = 0; at < size; at += together) {
            const auto fraction = lanesOf(fractions_ + at);
            store(values_ + at,
                  optBarrier(wherePositive(fraction, lanesOf(lanes.amount + at % Lanes::count)) * fraction));
        }
        VOXWALK_UNROLL
        for (int at = 0; at < size; ++at)
            image[static_cast<std::ptrdiff_t>(offsets_[at])] += static_cast<Value>(values_[at]);
    }

private:
    alignas(64) Tick offsets_[size];
    alignas(64) Sum fractions_[size];
    alignas(64) Sum values_[size];
};

template <class Tick, int N>
VOXWALK_FLATTEN unsigned walkUntilIdle(ChordLanes<Tick, N>& lanes, const ImageData& image, int wanted) noexcept {
    for (Stretch<Tick, N> stretch;;) {
        unsigned idle = 0;
        for (int lane = 0; lane < lanes.count; ++lane) idle |= unsigned{lanes.time[lane] == lanes.end[lane]} << lane;
        if (countBits(idle) >= wanted) return idle;

        stretch.walk(lanes);
        if (image.isWritten) {
            if (image.element == Element::float32) stretch.write(lanes, static_cast<float*>(image.origin));
            if (image.element == Element::float64) stretch.write(lanes, static_cast<double*>(image.origin));
            continue;
        }
        switch (image.element) {
            case Element::float32:
                stretch.read(static_cast<const float*>(image.origin));
                break;
            case Element::float64:
                stretch.read(static_cast<const double*>(image.origin));
                break;
            case Element::int8:
                stretch.read(static_cast<const std::int8_t*>(image.origin));
                break;
            case Element::uint8:
                stretch.read(static_cast<const std::uint8_t*>(image.origin));
                break;
            case Element::int16:
                stretch.read(static_cast<const std::int16_t*>(image.origin));
                break;
            case Element::uint16:
                stretch.read(static_cast<const std::uint16_t*>(image.origin));
                break;
        }
        stretch.sum(lanes);
    }
}
