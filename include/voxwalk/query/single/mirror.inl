// Mirroring a set of children with byte shuffles.

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(unsigned childFlip) noexcept
        : byteOrder_(load<SixteenBytes>(mirrorTables.byteOrder[childFlip / 8])),
          fromLow_(load<SixteenBytes>(mirrorTables.fromNibble[childFlip % 8])),
          fromHigh_(load<SixteenBytes>(mirrorTables.fromNibble[(childFlip % 8) ^ 4])) {}

    /// Bit i of the result is bit i ^ childFlip of `children`.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t children) const noexcept {
        using Longs = std::uint64_t __attribute__((vector_size(16)));
        const SixteenBytes bytes = shuffleSixteen(SixteenBytes(Longs{children, 0}), byteOrder_);
        return Longs(shuffleSixteen(fromLow_, bytes & lowNibbles_) |
                     shuffleSixteen(fromHigh_, SixteenBytes(Longs(bytes) >> 4) & lowNibbles_))[0];
    }

private:
    SixteenBytes byteOrder_;
    SixteenBytes fromLow_;
    SixteenBytes fromHigh_;
    SixteenBytes lowNibbles_ = optBarrier(SixteenBytes{} + 15);  // g++ would build it anew in every step
};
