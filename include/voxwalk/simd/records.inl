// Moves records of eight 32-bit fields between memory and vectors, each of which holds one field.

/// Turns four rows into four columns, within each quad.
VOXWALK_ALWAYS_INLINE void transposeQuads(const Floats* row, Floats* column) noexcept {
    column[0] = zipLow(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[1] = zipHigh(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[2] = zipLow(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
    column[3] = zipHigh(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
}

/// Loads the record at `recordOf(lane)` into each lane.
template <class RecordOf>
VOXWALK_ALWAYS_INLINE void loadRecords(Floats (&field)[8], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == 8 * sizeof(float));
    VOXWALK_UNROLL
    for (int half = 0; half < 8; half += 4) {
        Floats row[4];
        VOXWALK_UNROLL
        for (int k = 0; k < 4; ++k) {
            row[k] = loadQuads([&](int quad) { return reinterpret_cast<const float*>(recordOf(4 * quad + k)) + half; });
        }
        transposeQuads(row, field + half);
    }
}

/// Stores each lane as the record at `recordOf(lane)`.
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
