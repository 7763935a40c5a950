// Mirroring a set of parts with byte shuffles.

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(unsigned partFlip) noexcept
        : byteOrder_(load<SixteenBytes>(mirrorTables.byteOrder[partFlip / 8])),
          fromLow_(load<SixteenBytes>(mirrorTables.fromNibble[partFlip % 8])),
          fromHigh_(load<SixteenBytes>(mirrorTables.fromNibble[(partFlip % 8) ^ 4])) {}

    /// Bit i of the result is bit i ^ partFlip of `parts`.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t parts) const noexcept {
        using Longs = std::uint64_t __attribute__((vector_size(16)));
        const SixteenBytes bytes = shuffleSixteen(SixteenBytes(Longs{parts, 0}), byteOrder_);
        return Longs(shuffleSixteen(fromLow_, bytes & lowNibbles_) |
                     shuffleSixteen(fromHigh_, SixteenBytes(Longs(bytes) >> 4) & lowNibbles_))[0];
    }

private:
    SixteenBytes byteOrder_;
    SixteenBytes fromLow_;
    SixteenBytes fromHigh_;
    SixteenBytes lowNibbles_ = settled(SixteenBytes{} + 15);  // g++ would build it anew in every step
};
