// Cuts a stream into packets: runs of up to 64 consecutive rays that are neighbours.
//
// Only the least and the greatest of each of a ray's eight numbers are kept. A packet starts as 16 rays, and takes 16
// more for as long as those ranges stay narrow and no direction changes sign. If the first 16 origins are too far
// apart, it ends where they jump. No ray is reordered.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "../lane_rays.inl"
#endif

/// A packet grows by runs of this many rays.
inline constexpr int runLength = 16;

/// The least and the greatest of each of the eight numbers of some rays.
class RayExtremes {
public:
    /// A ray takes two vectors where they have four lanes, and otherwise one of eight.
    static constexpr int parts = width == 4 ? 2 : 1;
    using Part = std::int32_t __attribute__((vector_size(sizeof(Ray3f) / parts)));
    using Reals = float __attribute__((vector_size(sizeof(Part))));

    /// Eight floats, or their bits.
    struct Numbers {
        Part part[parts];

        [[nodiscard]] float operator[](int k) const noexcept { return loadAt<float>(part, k); }
    };

    /// Above any difference between numbers, once they are made finite.
    static constexpr float unlimited = 0x1p102F;

    static Numbers limitsOf(float origins, float directions) noexcept {
        const float limits[] = {origins, origins, origins, directions, directions, directions, unlimited, unlimited};
        return load<Numbers>(limits);
    }

    explicit RayExtremes(const Ray3f& ray) noexcept {
        VOXWALK_UNROLL
        for (int p = 0; p < parts; ++p) least_[p] = greatest_[p] = sortable(partOf(&ray, p));
    }

    static RayExtremes ofRun(const Ray3f* rays) noexcept {
        // The widest lanes hold two rays.
        constexpr int together = width > 8 ? 2 : 1;
        RayExtremes run(rays[0]);
        VOXWALK_UNROLL
        for (int p = 0; p < parts; ++p) {
            const char* const first = reinterpret_cast<const char*>(rays) + std::size_t(p) * sizeof(Part);
            Ints least = sortable(load<Ints>(first));
            Ints greatest = least;
            VOXWALK_UNROLL
            for (std::size_t k = together; k < runLength; k += together) {
                least = lower(least, sortable(load<Ints>(first + k * sizeof(Ray3f))));
                greatest = higher(greatest, sortable(load<Ints>(first + k * sizeof(Ray3f))));
            }
            run.least_[p] = lower(partOf(&least, 0), partOf(&least, together - 1));
            run.greatest_[p] = higher(partOf(&greatest, 0), partOf(&greatest, together - 1));
        }
        return run;
    }

    [[nodiscard]] RayExtremes with(RayExtremes other) const noexcept {
        VOXWALK_UNROLL
        for (int p = 0; p < parts; ++p) {
            other.least_[p] = lower(least_[p], other.least_[p]);
            other.greatest_[p] = higher(greatest_[p], other.greatest_[p]);
        }
        return other;
    }

    /// A NaN comes outside the infinities.
    [[nodiscard]] Numbers least() const noexcept { return numbersOf<false>(least_); }
    [[nodiscard]] Numbers greatest() const noexcept { return numbersOf<false>(greatest_); }

    [[nodiscard]] Numbers finiteLeast() const noexcept { return numbersOf<true>(least_); }

    /// Whether no axis has rays that run forward and rays that run backward.
    [[nodiscard]] bool shareOctant() const noexcept {
        static constexpr std::int32_t isDirection[] = {0, 0, 0, -1, -1, -1, 0, 0};
        Part isMixed{};
        VOXWALK_UNROLL
        for (int p = 0; p < parts; ++p) isMixed |= partOf(isDirection, p) & (least_[p] < -1) & (greatest_[p] > 0);
        return !isAnySet(isMixed);
    }

    [[nodiscard]] bool differByAtMost(const Numbers& limits) const noexcept {
        Part isOver{};
        VOXWALK_UNROLL
        for (int p = 0; p < parts; ++p) isOver |= finite(greatest_[p]) - finite(least_[p]) > Reals(limits.part[p]);
        return !isAnySet(isOver);
    }

private:
    static Part partOf(const void* numbers, int p) noexcept {
        return load<Part>(static_cast<const char*>(numbers) + std::size_t(p) * sizeof(Part));
    }

    /// Turns a float's bits into an integer that sorts as the float does, and back.
    template <class Vector>
    static Vector sortable(Vector bits) noexcept {
        return bits ^ (bits >> 31 & INT32_MAX);
    }

    /// As floats whose differences cannot trap.
    static Reals finite(Part numbers) noexcept {
        const auto most = splat<Part>(bitsOfPower(100));
        return Reals(sortable(higher(lower(numbers, most), ~most)));
    }

    template <bool IsMadeFinite>
    static Numbers numbersOf(const Part (&sorted)[parts]) noexcept {
        Numbers numbers;
        VOXWALK_UNROLL
        for (int p = 0; p < parts; ++p) numbers.part[p] = IsMadeFinite ? Part(finite(sorted[p])) : sortable(sorted[p]);
        return numbers;
    }

    Part least_[parts];
    Part greatest_[parts];
};

/// Consecutive packets, one for each lane.
class PacketRow {
public:
    /// Starts at the ray `first`, and stops where a run no longer fits. Spare lanes get rays with no direction.
    PacketRow(const Stream& stream, int first) noexcept {
        const Numbers growthLimits = growthLimitsNear(stream, stream.rays[first]);
        for (; count_ < width && first + runLength <= stream.count; ++count_) {
            starts_[count_] = first;
            first += cut(stream.rays + first, lesser(stream.count - first, largestPacket), growthLimits);
        }
        for (int lane = count_; lane <= width; ++lane) starts_[lane] = first;
        for (int lane = count_; lane < width; ++lane) least_[lane] = greatest_[lane] = Numbers{};
    }

    /// The packets whose origins are close, and whose directions agree in sign.
    [[nodiscard]] unsigned tight() const noexcept { return tight_; }

    /// The first ray of a packet. That of the lane `width` is where the row ends.
    [[nodiscard]] int start(int lane) const noexcept { return starts_[lane]; }
    [[nodiscard]] Ints starts() const noexcept { return load<Ints>(starts_); }
    [[nodiscard]] Ints sizes() const noexcept { return load<Ints>(starts_ + 1) - starts(); }

    /// Over each packet's rays, number by number.
    [[nodiscard]] RayFields least() const noexcept { return fieldsOf(least_); }
    [[nodiscard]] RayFields greatest() const noexcept { return fieldsOf(greatest_); }

private:
    using Numbers = RayExtremes::Numbers;

    /// Fewer rays do not repay a shaft.
    static constexpr int smallestPacket = 4;

    /// How far apart the origins of a packet may be, in cells. A wider shaft loses to rays in lanes of their own.
    static constexpr float widest = 8;

    /// A packet takes more runs while it stays this narrow. A wider one meets many bricks that most of its rays miss.
    static constexpr float widestGrownStart = 5;
    static constexpr float widestGrownEnd = 3;

    /// Guesses that the rays will end about as far away as the middle of the volume.
    static Numbers growthLimitsNear(const Stream& stream, const Ray3f& ray) noexcept {
        const Numbers numbers = RayExtremes(ray).finiteLeast();
        float distance = 128;
        float speed = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const float middle = stream.corner[i] + static_cast<float>(stream.bounds.min[i] + stream.bounds.max[i]) / 2;
            distance = greater(distance, __builtin_fabsf(numbers[i] - middle));
            speed = greater(speed, __builtin_fabsf(numbers[3 + i]));
        }
        return RayExtremes::limitsOf(widestGrownStart, widestGrownEnd * speed / distance);
    }

    /// Notes the next packet, and returns its size. One that straddles a jump, such as an outline, ends there.
    int cut(const Ray3f* rays, int most, const Numbers& growthLimits) noexcept {
        const Numbers limits = RayExtremes::limitsOf(widest, RayExtremes::unlimited);
        RayExtremes extremes = RayExtremes::ofRun(rays);
        int size = runLength;
        const bool shareOctant = extremes.shareOctant();
        if (shareOctant && extremes.differByAtMost(limits)) {
            for (; size + runLength <= most; size += runLength) {
                const RayExtremes grown = extremes.with(RayExtremes::ofRun(rays + size));
                if (!grown.shareOctant() || !grown.differByAtMost(growthLimits)) break;
                extremes = grown;
            }
        } else if (shareOctant) {
            extremes = RayExtremes(rays[0]);
            for (size = 1; extremes.with(RayExtremes(rays[size])).differByAtMost(limits); ++size) {
                extremes = extremes.with(RayExtremes(rays[size]));
            }
        }
        tight_ |= unsigned{shareOctant && size >= smallestPacket} << count_;
        least_[count_] = extremes.least();
        greatest_[count_] = extremes.greatest();
        return size;
    }

    static RayFields fieldsOf(const Numbers (&rays)[width]) noexcept {
        return loadFields([&](int lane) { return rays + lane; });
    }

    Numbers least_[width];
    Numbers greatest_[width];
    std::int32_t starts_[width + 1];
    int count_ = 0;
    unsigned tight_ = 0;
};
