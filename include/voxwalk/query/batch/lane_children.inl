// Which of a node's 64 children can a ray cross? Here for one ray in each lane.
//
// Seen along an axis, the ray crosses a child if its offset from the child's centre is within a window. The offsets of
// a row of children differ by the ray's weights, so they are stepped through in 16 bits, two rows at a time, and one
// comparison tests both ends of the window. A child must pass in all three views. The result is a 64-bit set in each
// lane, held as two vectors of 32 bits.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_constants.inl"
#endif

/// A set of children for each lane: those with z of 0 or 1, and those with z of 2 or 3. A half-lane is one layer.
struct LaneChildren {
    Ints low;
    Ints high;
};

/// Rearranges the bytes of each lane. Each byte of `order` says where that byte comes from.
inline Bytes withinLanes(Ints lanes, std::int32_t order) noexcept {
    return shuffleBytes(Bytes(lanes), Bytes((laneNumbers() & 3) * 0x04040404 + order));
}

/// The low half of each lane, in both halves.
inline Halves inBothHalves(Ints lanes) noexcept { return Halves(withinLanes(lanes, 0x01000100)); }

/// `whenLow` in the low half of each lane, and `whenHigh` in the high half.
inline Halves byHalf(std::uint32_t whenLow, std::uint32_t whenHigh) noexcept {
    return Halves(splat<Words>(whenLow | whenHigh << 16));
}

/// Marks four children along a projection's first axis, starting with `bits` and moving them on by `stride`.
inline Halves markRow(Halves marks, Halves offset, Halves weight, Shorts end, Halves bits, int stride) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 4; ++i, offset += weight) marks = markBelow(marks, bits << i * stride, Shorts(offset), end);
    return marks;
}

/// For each projection, a window of 16-bit offsets that begins at the bottom of the signed range.
struct LaneWindows {
    Ints start[projectionCount];  ///< The offset of child 0.
    Shorts end[projectionCount];
};

/// The children whose offsets are in all three windows.
inline LaneChildren childrenInWindows(const LaneLines& lines, const LaneWindows& windows) noexcept {
    // Each projection takes two positions of its second axis at a time: 0 and 1 into `low`, 2 and 3 into `high`.
    Halves low[projectionCount];
    Halves high[projectionCount];
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Halves a = inBothHalves(roundToInts(lines.weightA[p]));
        const Halves b = inBothHalves(roundToInts(lines.weightB[p]));
        const Halves start = inBothHalves(windows.start[p]) - (b & byHalf(0, 0xffff));
        const Halves bits = p == 0 ? byHalf(0x1, 0x10) : p == 1 ? byHalf(0x1111, 0x1111) : byHalf(0xf, 0xf);
        const int stride = p == 2 ? 4 : 1;
        low[p] = markRow(Halves{}, start, a, windows.end[p], bits, stride);
        high[p] = markRow(Halves{}, start - b - b, a, windows.end[p], p == 0 ? bits << 8 : bits, stride);
    }
    const auto rows = Words(low[0] | high[0]);
    const auto everyLayer = Ints(rows | (rows << 16 | rows >> 16));
    return {everyLayer & Ints(low[1] & low[2]), everyLayer & Ints(high[1] & high[2])};
}

/// The children that each ray may cross, given the centre and edge of child 0.
inline LaneChildren childrenCrossedByRays(const LaneLines& lines, const Floats (&centre)[3], Floats edge) noexcept {
    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        windows.start[p] = roundToInts(lines.offsetAt(centre, p) * inverseOfPower(edge) + float{windowBias});
        windows.end[p] = splat<Shorts>(windowEnd);
    }
    return childrenInWindows(lines, windows);
}

inline LaneChildren both(const LaneChildren& a, const LaneChildren& b) noexcept {
    return {a.low & b.low, a.high & b.high};
}

/// In the sign bit, whether each lane's child is one of the set. Only its low six bits count.
inline Ints isAmong(const LaneChildren& set, Ints child) noexcept {
    const Ints bits = blend(signMasks(Ints(Words(child) << 26)), set.high, set.low);
    return inSignBit(bits, child);
}

/// Looks up both ends of a range in one of the tables below.
inline Ints layerEnds(const std::uint8_t* table, Ints range) noexcept {
    const Bytes index = withinLanes(range, 0x02020000) + Bytes(splat<Ints>(0x0f0b0703));
    return Ints(shuffleBytes(Bytes(repeatQuad(table)), index));
}

/// The children within each ray's bounds, of a node that meets them. `edge` is that of the children.
inline LaneChildren childrenInBounds(const LaneBounds& bounds, const Ints (&corner)[3], Ints edge) noexcept {
    // The positions of the first and the last child, less 3, in the two halves.
    const auto step = Shorts(inBothHalves(edge));
    Ints range[3];
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const auto cells = Shorts(Halves(bounds.cells[i]) - inBothHalves(corner[i]));
        range[i] = Ints((cells < step) + (cells < step + step) + (cells < step + step + step));
    }

    // By position, the low and the high byte of a layer's children from there on, and then of those up to there.
    static constexpr std::uint8_t alongX[] = {0xff, 0xee, 0xcc, 0x88, 0xff, 0xee, 0xcc, 0x88,
                                              0x11, 0x33, 0x77, 0xff, 0x11, 0x33, 0x77, 0xff};
    static constexpr std::uint8_t alongY[] = {0xff, 0xf0, 0x00, 0x00, 0xff, 0xff, 0xff, 0xf0,
                                              0x0f, 0xff, 0xff, 0xff, 0x00, 0x00, 0x0f, 0xff};
    const Ints ends = layerEnds(alongX, range[0]) & layerEnds(alongY, range[1]);
    const Ints columns = ends & Ints(withinLanes(ends, 0x01000302));

    const auto layers = Bytes(splat<Words>(0x00fffefdU));
    const auto isOut = Ints((withinLanes(range[2], 0) > layers) | (layers > withinLanes(range[2], 0x02020202)));
    return {columns & ~Ints(withinLanes(isOut, 0x01010000)), columns & ~Ints(withinLanes(isOut, 0x03030202))};
}

/// The child that each ray meets first, alone in its set. It halves the set six times, each time keeping the nearer
/// half if that has any.
inline LaneChildren nearestOf(const LaneChildren& children, Ints tag) noexcept {
    const Ints isHigh = ((runsBackward(tag, 2) & children.high) != 0) | (children.low == 0);
    Ints bit = isHigh ? children.high : children.low;
    VOXWALK_UNROLL
    for (int stage = 4; stage >= 0; --stage) {
        const auto lowHalves = static_cast<std::int32_t>(0xffffffffU / ((1U << (1 << stage)) + 1));
        bit = commonOrFirst(bit, runsBackward(tag, stage / 2) ^ lowHalves);
    }
    return {isHigh ? Ints{} : bit, isHigh ? bit : Ints{}};
}

/// The number of the one child in each set. An empty set gets some number below 64.
inline Ints numberOf(const LaneChildren& child) noexcept {
    const Ints number = bitPositions(child.low | child.high) & 31;
    return child.high != 0 ? number + 32 : number;
}
