// The 64 parts of a cell, tested for one line at once: each part has a byte of a vector.

inline constexpr int partsPerVector = 4 * width;
inline constexpr int vectorsPerCell = partCount / partsPerVector;

class PartFinder {
public:
    /// Offsets need 16 bits, so each half-lane stands for an even part and, in a second vector, for the next.
    VOXWALK_INLINE PartFinder(Wholes weightA, Wholes weightB) noexcept {
        Halves a[projectionCount];
        Halves b[projectionCount];
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            a[p] = highBits(weightA + 0x8000U, p);
            b[p] = highBits(weightB + 0x8000U, p);
        }
        VOXWALK_UNROLL
        for (int v = 0; v < vectorsPerCell; ++v) {
            const Halves part = 2 * counting<Halves, std::uint16_t>() + static_cast<std::uint16_t>(v * partsPerVector);
            const Halves x = part & 3;
            const Halves y = part >> 2 & 3;
            const Halves z = part >> 4;
            xy_[0] = x * a[0] - y * b[0];
            xy_[1] = xy_[0] + a[0];
            xz_[v][0] = x * a[1] - z * b[1];
            xz_[v][1] = xz_[v][0] + a[1];
            yz_[v] = y * a[2] - z * b[2];
        }
    }

    /// The parts that are in the window of every projection, given the offsets of part 0.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(Wholes offset) const noexcept {
        const Halves xy = highBits(offset, 0);
        const Halves xz = highBits(offset, 1);
        const Halves yz = highBits(offset, 2);
        std::uint64_t parts = 0;
        VOXWALK_UNROLL
        for (int v = 0; v < vectorsPerCell; ++v) {
            const auto both = Shorts(yz + yz_[v]);
            const auto even = Halves(higher(higher(Shorts(xy + xy_[0]), Shorts(xz + xz_[v][0])), both));
            const auto odd = Halves(higher(higher(Shorts(xy + xy_[1]), Shorts(xz + xz_[v][1])), both));
            // The window ends on a multiple of 256, so the high bytes decide.
            const auto highBytes = Bytes(even >> 8 | (odd & 0xff00));
            parts |= bytesBelow(highBytes, splat<Bytes>(std::int8_t{windowEnd >> 8})) << v * partsPerVector;
        }
        return parts;
    }

private:
    /// The high half of one projection's value, in every half-lane.
    VOXWALK_INLINE static Halves highBits(Wholes values, int p) noexcept {
        return Halves(
            shuffleBytes(Bytes(values), Bytes(splat<Halves>(static_cast<std::uint16_t>(0x0302 + 0x0404 * p)))));
    }

    Halves xy_[2];
    Halves xz_[vectorsPerCell][2];
    Halves yz_[vectorsPerCell];
};

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(int partFlip) noexcept {
        const Bytes source = counting<Bytes, std::int8_t>() ^ static_cast<std::int8_t>(partFlip);
        bit_ = shuffleBytes(everyByteOf(0x8040201008040201), source & 7);
        VOXWALK_UNROLL
        for (int v = 0; v < vectorsPerCell; ++v) {
            byte_[v] = Bytes(Halves(source ^ static_cast<std::int8_t>(v * partsPerVector)) >> 3) & 7;
        }
    }

    /// Bit i of the result is bit i ^ partFlip of `parts`.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t parts) const noexcept {
        std::uint64_t mirrored = 0;
        VOXWALK_UNROLL
        for (int v = 0; v < vectorsPerCell; ++v) {
            mirrored |= bytesWith(shuffleBytes(everyByteOf(parts), byte_[v]), bit_) << v * partsPerVector;
        }
        return mirrored;
    }

private:
    VOXWALK_INLINE static Bytes everyByteOf(std::uint64_t bits) noexcept {
        using Longs = std::uint64_t __attribute__((vector_size(4 * width)));
        return Bytes(splat<Longs>(bits));
    }

    Bytes byte_[vectorsPerCell];
    Bytes bit_;
};
