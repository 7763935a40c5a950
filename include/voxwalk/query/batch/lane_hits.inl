// Writes a whole Hit from each lane, where the answers are float hits with small voxels.
//
// The time is divided in doubles and then narrowed, as a single ray's is, so it has the same bits. The eight fields are
// then transposed into one record for each lane.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_children.inl"
#endif

/// Rays that enter cells through faces, after their starts.
struct LaneEntries {
    Ints cell[3];
    Ints axis;  ///< Only the low two bits count. Where both are set, the Hit has no meaning.
    Ints isBackward[3];
    Floats origin[3];  ///< As given.
    Floats speed[3];   ///< The direction's magnitude, and at least `slowest`.
};

/// The same bits as planeTime gives.
inline Floats planeTimes(Floats plane, Floats origin, Floats speed) noexcept {
    return magnitudes(narrowed((inDoubles(plane) - inDoubles(origin)) / inDoubles(speed)));
}

/// Whether voxelsOf can read a leaf of that form.
inline bool suitsLanes(const Stream& stream, Form form) noexcept {
    return hasOneVoxel(form) || (form == Form::palette4 && stream.wordRecords != nullptr);
}

/// As voxelOf, for the commonest forms.
inline Words voxelsOf(const Stream& stream, std::uint32_t link, Form form, Ints child) noexcept {
    if (form != Form::palette4 || stream.wordRecords == nullptr) return splat<Words>(link);
    const Word* const record = stream.wordRecords + link;
    Words slot{};
    VOXWALK_UNROLL
    for (int plane = 0; plane < 2; ++plane) {
        const LaneChildren bits{Ints(splat<Words>(record[2 * plane])), Ints(splat<Words>(record[2 * plane + 1]))};
        slot |= Words(isAmong(bits, child)) >> 31 << plane;
    }
    return Words(shuffleLanes(Floats(repeatQuad(slotsOf(record, form))), Ints(slot)));
}

/// Writes each lane's Hit to `hitOf(lane)`.
template <class HitOf>
VOXWALK_ALWAYS_INLINE void writeHits(const LaneEntries& entries, Words voxel, HitOf hitOf) noexcept {
    const Ints isY = signMasks(Ints(Words(entries.axis) << 31));
    const Ints isZ = signMasks(Ints(Words(entries.axis) << 30));
    const Ints isEntered[3] = {~(isY | isZ), isY, isZ};
    Floats field[8];
    Ints plane{};
    Ints origin{};
    Ints speed{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        field[i] = Floats(entries.cell[i]);
        field[3 + i] = Floats(isEntered[i] & (~entries.isBackward[i] | 1));
        plane = blend(isEntered[i], entries.cell[i] - entries.isBackward[i], plane);
        origin = blend(isEntered[i], Ints(entries.origin[i]), origin);
        speed = blend(isEntered[i], Ints(entries.speed[i]), speed);
    }
    field[6] = planeTimes(toFloats(plane), Floats(origin), Floats(speed));
    field[7] = Floats(voxel);
    storeRecords(field, hitOf);
}
