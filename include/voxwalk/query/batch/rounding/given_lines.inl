// The caller's lines across the lanes, whatever their type, as doubles.
//
// A line with a tiny or a huge number, or a NaN, is made all zeros before any arithmetic is done on it. It then has no
// direction, so the kernels leave it to be traced by itself.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../lane_rays.inl"
#endif

/// Keeps their numbers as bits, as arithmetic on an extreme one might trap or flush.
template <Line3 L>
class GivenLines {
public:
    /// Those from `first` on.
    GivenLines(const PickedLines<L>& lines, int first) noexcept {
        loadRecords(words_, [&](int lane) { return lines[first + lane]; });
    }

    /// Makes zeros of the lines that have a tiny or a huge number, or a NaN. Only tMax may be huge, and is cut down.
    void dropExtremes() noexcept {
        Ints isExtreme{};
        VOXWALK_UNROLL
        for (int n = 0; n < (RayLine<L> ? tMax : numberCount); ++n) {
            const Ints size = roughBits(n) & INT32_MAX;
            isExtreme |= ((size - bitsOfPower<T>(-60)) | (bitsOfPower<T>(30) - size)) & -size;
        }
        if constexpr (RayLine<L>) {
            const Ints end = higher(roughBits(tMax), Ints{});
            isExtreme |= (end - bitsOfPower<T>(-60)) | (bitsOfPower<T>(FloatFormat<T>::bias + 1) - end);
            words_[topWordOf(tMax)] = Floats(lower(Ints(words_[topWordOf(tMax)]), splat<Ints>(bitsOfPower<T>(100))));
        }
        isExtreme = signMasks(isExtreme);
        VOXWALK_UNROLL
        for (Floats& word : words_) word = Floats(optBarrier(Ints(word) & ~isExtreme));
    }

    [[nodiscard]] LaneDoubles origin(int axis) const noexcept { return number(axis); }
    [[nodiscard]] LaneDoubles head(int axis) const noexcept { return number(3 + axis); }

    [[nodiscard]] LaneDoubles direction(int axis) const noexcept {
        return RayLine<L> ? head(axis) : head(axis) - origin(axis);
    }

    /// A mask of the lines whose tMin is not zero.
    [[nodiscard]] Ints startsLate() const noexcept {
        if constexpr (RayLine<L>) return signMasks(-(roughBits(tMin) & INT32_MAX));
        return Ints{};
    }

    [[nodiscard]] LaneDoubles start() const noexcept { return numberOr<tMin>(0); }
    [[nodiscard]] LaneDoubles end() const noexcept { return numberOr<tMax>(1); }

private:
    using T = ScalarOf<L>;
    static constexpr int wordsPerNumber = std::same_as<T, float> ? 1 : 2;
    static constexpr int numberCount = sizeof(L) / sizeof(T);
    static constexpr int tMin = 6;
    static constexpr int tMax = 7;

    static constexpr int topWordOf(int n) noexcept { return (n + 1) * wordsPerNumber - 1; }

    /// The top word of a number, made odd if there is more below. It compares with a power of two as the number does.
    [[nodiscard]] Ints roughBits(int n) const noexcept {
        const auto top = Ints(words_[topWordOf(n)]);
        if constexpr (wordsPerNumber == 1) {
            return top;
        } else {
            return top | Ints(lower(Words(words_[2 * n]), splat<Words>(1U)));
        }
    }

    [[nodiscard]] LaneDoubles number(int n) const noexcept {
        if constexpr (wordsPerNumber == 1) {
            return inDoubles(words_[n]);
        } else {
            return doublesFromBits(Ints(words_[2 * n]), Ints(words_[2 * n + 1]));
        }
    }

    template <int N>
    [[nodiscard]] LaneDoubles numberOr(double ofSegments) const noexcept {
        if constexpr (RayLine<L>) return number(N);
        return inEveryLane(ofSegments);
    }

    Floats words_[sizeof(L) / sizeof(float)];
};
