// Cuts a bundle into packets of neighbouring rays.

inline constexpr int packetSize = 16;

/// How far apart the origins of a packet may be, in cells. A wider shaft loses to rays that travel alone.
inline constexpr float packetBreadth = 8;

/// Consecutive packets, one for each lane, with the least and the greatest of each number over their rays.
class PacketRow {
public:
    /// Starts at the ray `first`, and stops where a full packet no longer fits. Spare lanes get rays with no direction.
    VOXWALK_INLINE PacketRow(const Bundle& bundle, int first) noexcept {
        for (; count_ < width && first + packetSize <= bundle.count; ++count_) {
            starts_[count_] = first;
            first += cut(bundle.rays + first);
        }
        for (int lane = count_; lane <= width; ++lane) starts_[lane] = first;
        for (int lane = count_; lane < width; ++lane) least_[lane] = greatest_[lane] = Numbers{};
    }

    /// The packets whose origins are close, and whose directions agree in sign.
    [[nodiscard]] VOXWALK_INLINE unsigned tight() const noexcept { return tight_; }

    /// The first ray of a packet. That of the lane `width` is where the row ends.
    [[nodiscard]] VOXWALK_INLINE int start(int lane) const noexcept { return starts_[lane]; }
    [[nodiscard]] VOXWALK_INLINE Ints starts() const noexcept { return load<Ints>(starts_); }
    [[nodiscard]] VOXWALK_INLINE Ints sizes() const noexcept { return load<Ints>(starts_ + 1) - starts(); }

    [[nodiscard]] VOXWALK_INLINE RayFields least() const noexcept { return fieldsOf(least_); }
    [[nodiscard]] VOXWALK_INLINE RayFields greatest() const noexcept { return fieldsOf(greatest_); }

private:
    using Numbers = std::int32_t __attribute__((vector_size(sizeof(Ray3f))));
    using Reals = float __attribute__((vector_size(sizeof(Ray3f))));

    /// Fewer rays do not repay a shaft.
    static constexpr int smallestPacket = 4;

    /// The extremes of some rays, as integers that sort as the floats do. NaNs come outside the infinities.
    struct Extremes {
        Numbers least;
        Numbers greatest;

        /// Turns a float's bits into such an integer, and back.
        VOXWALK_INLINE static Numbers sortable(Numbers bits) noexcept { return bits ^ (bits >> 31 & INT32_MAX); }

        VOXWALK_INLINE static Extremes of(const Ray3f& ray) noexcept {
            const Numbers numbers = sortable(load<Numbers>(&ray));
            return {numbers, numbers};
        }

        [[nodiscard]] VOXWALK_INLINE Extremes with(const Ray3f& ray) const noexcept {
            return {lower(least, of(ray).least), higher(greatest, of(ray).greatest)};
        }

        /// Whether no axis has rays that run forward and rays that run backward.
        [[nodiscard]] VOXWALK_INLINE bool shareOctant() const noexcept {
            return isNone(Numbers{0, 0, 0, -1, -1, -1, 0, 0} & (least < -1) & (greatest > 0));
        }

        [[nodiscard]] VOXWALK_INLINE bool startTogether() const noexcept {
            return isNone(Numbers{-1, -1, -1, 0, 0, 0, 0, 0} & (finite(greatest) - finite(least) > packetBreadth));
        }

        /// As floats whose differences cannot trap.
        VOXWALK_INLINE static Reals finite(Numbers numbers) noexcept {
            const auto most = splat<Numbers>(bitsOfPower(100));
            return Reals(sortable(higher(lower(numbers, most), ~most)));
        }

        VOXWALK_INLINE static bool isNone(Numbers mask) noexcept {
            using Flags = std::int8_t __attribute__((vector_size(8)));
            return __builtin_bit_cast(std::uint64_t, __builtin_convertvector(mask, Flags)) == 0;
        }
    };

    /// Notes the next packet, and returns its size. One that straddles a jump, such as an outline, ends there.
    VOXWALK_INLINE int cut(const Ray3f* rays) noexcept {
        Extremes extremes = Extremes::of(rays[0]);
        VOXWALK_UNROLL
        for (int k = 1; k < packetSize; ++k) extremes = extremes.with(rays[k]);
        int size = packetSize;
        const bool shareOctant = extremes.shareOctant();
        if (shareOctant && !extremes.startTogether()) [[unlikely]] {
            extremes = Extremes::of(rays[0]);
            for (size = 1; extremes.with(rays[size]).startTogether(); ++size) extremes = extremes.with(rays[size]);
        }
        tight_ |= unsigned{shareOctant && size >= smallestPacket} << count_;
        least_[count_] = Extremes::sortable(extremes.least);
        greatest_[count_] = Extremes::sortable(extremes.greatest);
        return size;
    }

    VOXWALK_INLINE static RayFields fieldsOf(const Numbers (&rays)[width]) noexcept {
        return loadFields([&](int lane) { return rays + lane; });
    }

    Numbers least_[width];
    Numbers greatest_[width];
    std::int32_t starts_[width + 1];
    int count_ = 0;
    unsigned tight_ = 0;
};
