// Beams on their way through one layer of bricks, a beam in each lane.
//
// A *slab* is one cell thick along the beams' major axis. In a slab a beam crosses at most one plane of each other
// axis, so it has up to three cells there: where it enters, where it leaves, and one between. Where it leaves is where
// it enters the next slab, so one mark on the plane between serves both. A mark is a byte that is stored and never read
// here, so beams that share a cell do not wait for each other.
//
// The steps are in fixed point. A beam that comes within their error of an edge between cells marks nothing in this
// layer, and the exact walk takes it through instead. Masks are made by shifts, which one lane can do as well as many.
#ifndef VOXWALK_LANES  // opened by itself
#include "../simd/derived.inl"
#include "beam_lanes.hpp"
#endif

/// The offsets of the bytes that some beams mark. They are worked out first and stored afterwards, so neither waits.
class MarkList {
public:
    /// How many beams it has room for.
    static constexpr int beams = 64;

    VOXWALK_ALWAYS_INLINE void add(Ints offsets) noexcept {
        store(offsets_ + count_, offsets);
        count_ += width;
    }

    VOXWALK_ALWAYS_INLINE void add(unsigned lanes, Ints offsets) noexcept {
        store(offsets_ + count_, packed(lanes, load<Floats>(&offsets)));
        count_ += countBits(lanes);
    }

    VOXWALK_ALWAYS_INLINE void mark(std::uint8_t* columns) const noexcept {
        VOXWALK_UNROLL
        for (const std::uint32_t offset : std::span(offsets_, std::size_t(count_))) columns[offset] = 1;
    }

private:
    int count_ = 0;
    std::uint32_t offsets_[beams * (columnBytes + 1)];
};

/// Steps the lanes from `lane` on, and returns those that are in doubt. With `IsWhole`, all cross the whole layer.
template <bool IsWhole>
VOXWALK_ALWAYS_INLINE unsigned stepLanes(BeamLanes& beams, int lane, const BeamLayer& layer, MarkList& marks) noexcept {
    Ints rest[] = {load<Ints>(beams.rest[0] + lane), load<Ints>(beams.rest[1] + lane)};
    auto order = load<Ints>(beams.order + lane);
    auto column = load<Ints>(beams.column + lane);
    const int firstSlab = IsWhole ? 0 : layer.firstSlab & 3;
    const Ints slabsLeft = load<Ints>(beams.endSlab + lane) - (layer.firstSlab & ~3);

    // Each number is kept one guard too high, so it is in doubt if it lies from zero up to two guards.
    auto least = !IsWhole && layer.isFirst ? ~Words{} : lower(Words(rest[0]), Words(rest[1]));
    const Ints entry = column + firstSlab;
    Ints between[4] = {};
    Ints hasBetween[4] = {};
    Ints exits[4] = {};
    VOXWALK_UNROLL
    for (int slab = 0; slab < 4; ++slab) {
        if (slab < firstSlab) continue;
        Ints crosses[2];
        Ints steps[2];
        VOXWALK_UNROLL
        for (int i = 0; i < 2; ++i) {
            rest[i] -= load<Ints>(beams.slope[i] + lane);
            crosses[i] = rest[i] >> 31;
            rest[i] += crosses[i] & beamUnit;
            steps[i] = crosses[i] & load<Ints>(beams.step[i] + lane);
        }
        least = lower(lower(least, Words(order)), lower(Words(rest[0]), Words(rest[1])));
        hasBetween[slab] = crosses[0] & crosses[1];
        between[slab] = column + (steps[1] ^ ((steps[0] ^ steps[1]) & order >> 31)) + slab;
        column += steps[0] + steps[1];
        exits[slab] = column + (4 + slab);
        order += (crosses[0] & load<Ints>(beams.slope[1] + lane)) - (crosses[1] & load<Ints>(beams.slope[0] + lane));
        if constexpr (!IsWhole) {
            // In its last slab, a beam has a cell between only if it gets as far as the whole slab would take it.
            const Ints goesOn = (slab - slabsLeft) >> 31;
            const Ints isAtEnd = (((column ^ load<Ints>(beams.endColumn + lane)) & INT32_MAX) - 1) >> 31;
            hasBetween[slab] &= goesOn | (isAtEnd & (slab - 1 - slabsLeft));
            exits[slab] &= goesOn;
        }
    }
    store(beams.rest[0] + lane, rest[0]);
    store(beams.rest[1] + lane, rest[1]);
    store(beams.order + lane, order);
    store(beams.column + lane, column);

    // A lane that must not mark gets the offset zero, which is in the spare column.
    const Ints isLive = IsWhole ? ~Ints{} : ~slabsLeft >> 31;
    const Ints isClear = (2 * beamGuard - Ints(least)) >> 31;
    const Ints mayMark = isLive & isClear;
    marks.add(entry & mayMark);
    VOXWALK_UNROLL
    for (int slab = 0; slab < 4; ++slab) {
        marks.add(exits[slab] & mayMark);
        marks.add(laneBits((hasBetween[slab] & mayMark) < 0), between[slab]);
    }
    return laneBits((isLive & ~isClear) < 0);
}

VOXWALK_FLATTEN inline int markLayer(const BeamLayer& given) noexcept {
    const BeamLayer layer = given;  // a copy, which no mark can change
    int doubtCount = 0;
    for (int start = 0; start < layer.count; start += MarkList::beams) {
        MarkList marks;
        for (int first = start; first < lesser(start + MarkList::beams, layer.count); first += width) {
            BeamLanes& beams = layer.beams[unsigned(first) / BeamLanes::count];
            const int lane = first & (BeamLanes::count - 1);
            const unsigned doubtful = !layer.isFirst && first + width <= layer.passing
                                          ? stepLanes<true>(beams, lane, layer, marks)
                                          : stepLanes<false>(beams, lane, layer, marks);
            for (const int k : SetBits(doubtful)) layer.doubtful[doubtCount++] = first + k;
        }
        marks.mark(layer.columns);
    }
    return doubtCount;
}
