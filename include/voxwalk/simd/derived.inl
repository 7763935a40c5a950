// Operations that every instruction set builds in the same way from its own.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_doubles.inl"
#include "maskless.inl"
#endif

/// The given lanes, moved to the front.
VOXWALK_ALWAYS_INLINE Floats packed(unsigned lanes, Floats a) noexcept {
    return Floats(permute(Ints(a), packingOrder(lanes)));
}

/// The front lanes, moved to the given ones.
VOXWALK_ALWAYS_INLINE Ints spread(unsigned lanes, Ints a) noexcept { return permute(a, spreadingOrder(lanes)); }

// Under -ffast-math, compilers would estimate these two in floats. Doubles round to the same bits as exact floats.

VOXWALK_ALWAYS_INLINE Floats quotients(Floats a, Floats b) noexcept { return narrowed(inDoubles(a) / inDoubles(b)); }

VOXWALK_ALWAYS_INLINE Floats squareRoots(Floats a) noexcept {
    const LaneDoubles wide = inDoubles(a);
    return narrowed(squareRoots(wide.low), squareRoots(wide.high));
}

/// Turns four rows into four columns, within each quad.
VOXWALK_ALWAYS_INLINE void transposeQuads(const Floats* row, Floats* column) noexcept {
    column[0] = zipLow(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[1] = zipHigh(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[2] = zipLow(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
    column[3] = zipHigh(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
}

/// Loads the record at `recordOf(lane)` into each lane. A record has at least four 32-bit fields.
template <std::size_t Count, class RecordOf>
VOXWALK_ALWAYS_INLINE void loadRecords(Floats (&field)[Count], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == Count * sizeof(float));
    VOXWALK_UNROLL
    for (std::size_t done = 0; done < Count; done += 4) {
        const std::size_t first = lesser(done, Count - 4);
        Floats row[4];
        VOXWALK_UNROLL
        for (int k = 0; k < 4; ++k) {
            row[k] =
                loadQuads([&](int quad) { return reinterpret_cast<const float*>(recordOf(4 * quad + k)) + first; });
        }
        transposeQuads(row, field + first);
    }
}

/// Stores each lane as the record at `recordOf(lane)`, which has eight.
template <class RecordOf>
VOXWALK_ALWAYS_INLINE void storeRecords(const Floats (&field)[8], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == 8 * sizeof(float));
    Floats row[8];
    transposeQuads(field, row);
    transposeQuads(field + 4, row + 4);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k) {
        float* record[width / 4];
        VOXWALK_UNROLL
        for (int quad = 0; quad < width / 4; ++quad) record[quad] = reinterpret_cast<float*>(recordOf(4 * quad + k));
        storeQuads([&](int quad) { return record[quad]; }, row[k]);
        storeQuads([&](int quad) { return record[quad] + 4; }, row[4 + k]);
    }
}

/// Stores the four fields of the first lane, then those of the second, and so on.
VOXWALK_ALWAYS_INLINE void storeInterleaved(void* to, const Floats (&field)[4]) noexcept {
    Floats row[4];
    transposeQuads(field, row);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k)
        storeQuads([&](int quad) { return static_cast<float*>(to) + 4 * (4 * quad + k); }, row[k]);
}

/// Makes a struct of vectors zero. g++ would use a string instruction, which is slow to start.
template <class Vectors>
VOXWALK_ALWAYS_INLINE void clearLanes(Vectors& vectors) noexcept {
    for (std::size_t at = 0; at < sizeof vectors; at += sizeof(Ints)) {
        store(reinterpret_cast<char*>(&vectors) + at, optBarrier(Ints{}));
    }
}

/// Copies those `lanes` of a struct of vectors into as many `spare` lanes of another.
template <class Vectors>
VOXWALK_ALWAYS_INLINE void moveLanes(const Vectors& from, unsigned lanes, Vectors& to, unsigned spare) noexcept {
    const Ints rank = spreadingOrder(spare) & (width - 1);
    const unsigned taken = spare & laneBits(rank < __builtin_popcount(lanes));
    const Ints order = permute(packingOrder(lanes), rank);
    for (std::size_t at = 0; at < sizeof from; at += sizeof(Ints)) {
        const auto field = load<Ints>(reinterpret_cast<const char*>(&from) + at);
        storeLanes(reinterpret_cast<char*>(&to) + at, taken, permute(field, order));
    }
}
