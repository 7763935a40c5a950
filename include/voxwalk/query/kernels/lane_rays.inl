// Rays across the lanes: loading them, and making them ready to descend.

/// Rays in the master cell's frame. Every number is harmless, also in the lanes that are not fit.
struct LaneRays {
    Floats origin[3];
    Floats direction[3];
    Floats tMax;
    Floats farthest;  ///< The origin's greatest coordinate, in magnitude, and at least 1.
    Ints firstCell[3];
    Ints isFit;
};

/// The least that counts as a direction: far below what a fit ray can show within the master cell.
inline constexpr float slowest = 0x1p-80F;

VOXWALK_INLINE Ints isExponentIn(Ints magnitude, int low, int high) noexcept {
    return Words(magnitude - ((127 + low) << 23)) < static_cast<std::uint32_t>(high - low) << 23;
}

/// Loads the ray `numbers[lane]` into each lane. Bits are tested before any arithmetic, which might trap or flush.
VOXWALK_INLINE LaneRays loadRays(const Bundle& bundle, const std::int32_t* numbers) noexcept {
    static_assert(sizeof(Ray3f) == 8 * sizeof(float));
    Floats field[8];
    VOXWALK_UNROLL
    for (int half = 0; half < 8; half += 4) {
        Floats row[4];
        VOXWALK_UNROLL
        for (int k = 0; k < 4; ++k) {
            row[k] = loadQuads(
                [&](int quad) { return reinterpret_cast<const float*>(bundle.rays + numbers[4 * quad + k]) + half; });
        }
        field[half + 0] = zipLow(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
        field[half + 1] = zipHigh(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
        field[half + 2] = zipLow(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
        field[half + 3] = zipHigh(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
    }
    const Floats* const origin = field;
    const Floats* const direction = field + 3;

    const Ints fastest =
        higher(higher(magnitudeBits(direction[0]), magnitudeBits(direction[1])), magnitudeBits(direction[2]));
    Ints isFit = isExponentIn(fastest, -30, 30) & (magnitudeBits(field[6]) == 0) &
                 (Ints(field[7]) >= (127 - 30) << 23) & (Ints(field[7]) <= 255 << 23);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i)
        isFit &= isExponentIn(magnitudeBits(origin[i]), -100, 24) | (magnitudeBits(origin[i]) == 0);

    LaneRays rays;
    rays.tMax = Floats(lower(Ints(field[7]) & isFit, splat<Ints>((127 + 60) << 23)));
    rays.farthest = splat<Floats>(1.0F);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const auto start = Floats(Ints(origin[i]) & isFit);
        const Floats floor = floors(start);
        const Ints isAtRest = magnitudeBits(direction[i]) == 0;
        const Ints isOnPlane = start == floor;
        rays.direction[i] = Floats(Ints(direction[i]) & isFit & ~isAtRest);
        const Ints isBackward = Ints(rays.direction[i]) >> 31;
        // An axis at rest is moved to the middle of its cell, which changes no cell and leaves no doubt.
        const Floats cell = floor - bundle.corner[i];
        rays.origin[i] = isAtRest ? cell + 0.5F : start - bundle.corner[i];
        rays.farthest = higher(rays.farthest, magnitudes(rays.origin[i]));
        rays.firstCell[i] =
            roundToInts(cell) + (isOnPlane & (bundle.areEndsOpen ? isBackward : ~isBackward & ~isAtRest));
        if (bundle.coversBothSides) isFit &= ~(isOnPlane & isAtRest);
    }
    rays.isFit = isFit & (rays.farthest < 0x1p15F);
    // The offsets of a ray that is too far away would overflow an integer, which may trap.
    rays.farthest = rays.isFit ? rays.farthest : Floats{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) rays.origin[i] = rays.isFit ? rays.origin[i] : Floats{};
    return rays;
}

/// What the descent needs of each ray. Nothing is mirrored, so the weights have signs.
struct LaneProbes {
    Floats origin[3];
    Floats weightA[projectionCount];
    Floats weightB[projectionCount];
    Words cells[3];  ///< No cell of the walk is below the low half, or above the high half.
    Ints tag;        ///< The ray's number, and in bits 29 to 31 whether it runs backward on x, y and z.
};

VOXWALK_INLINE Ints runsBackward(Ints tag, int axis) noexcept { return Ints(Words(tag) << (2 - axis)) >> 31; }

/// Returns the lanes that are fit and may reach the master cell, which is `edge` wide.
VOXWALK_INLINE unsigned aim(const LaneRays& rays, Ints numbers, std::int32_t edge, LaneProbes& probes) noexcept {
    Ints reaches = rays.isFit;
    Floats longest{};
    probes.tag = numbers;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        // With u = 2^-24, the end has 2u for each of the three numbers, and 3u for the frame, product and sum.
        const Floats travel = rays.tMax * rays.direction[i];
        const Ints isBackward = Ints(rays.direction[i]) >> 31;
        const Floats slack = 0x1p-21F * (rays.farthest + magnitudes(travel));
        const Floats end = rays.origin[i] + travel + (isBackward ? -slack : slack);
        const Floats reached = lower(higher(end, splat<Floats>(-1.0F)), splat<Floats>(static_cast<float>(edge)));
        const Ints lastCell = roundToInts(floors(reached));
        const Ints low = higher(isBackward ? lastCell : rays.firstCell[i], Ints{});
        const Ints high = lower(isBackward ? rays.firstCell[i] : lastCell, splat<Ints>(edge - 1));
        reaches &= low <= high;
        probes.origin[i] = rays.origin[i];
        probes.cells[i] = Words(low) | Words(high) << 16;
        probes.tag |= Ints(Words(isBackward) & 1U << (29 + i));
        longest = higher(longest, magnitudes(reached - rays.origin[i]));
    }

    // Where a part is crossed, each of an offset's two products is at most half the longest distance, plus 4 parts.
    // Each has 2u for the direction and 3u for its weight, distance and product, so the two are off by 5u of that
    // distance. The origin is off by 3u of itself. In 16-bit units, rounding to the nearest costs 1/2 for part 0 and
    // for each of up to six weights, and all that is in proportion to the parts is far below another 1/2.
    const Floats margin = (longest * 0x1.4p-22F + rays.farthest * 0x1.8p-23F) * float{window} + 4;
    const Floats scale = float{window} - 2 * margin;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Floats along = rays.direction[firstAxis(p)];
        const Floats across = rays.direction[secondAxis(p)];
        const Floats perUnit = scale / higher(magnitudes(along) + magnitudes(across), splat<Floats>(slowest));
        probes.weightA[p] = across * perUnit;
        probes.weightB[p] = along * perUnit;
    }
    return laneBits(reaches);
}

/// Judges the unit cell that each ray found, as Findings::verdict.
VOXWALK_INLINE Ints judge(const LaneRays& rays, const Ints (&cell)[3]) noexcept {
    Floats earliest[3];
    Floats latest[3];
    Floats leaves = rays.tMax * (1 - 0x1p-22F);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats fromOrigin = toFloats(cell[i]) - rays.origin[i];
        const Floats distance = Ints(rays.direction[i]) < 0 ? -1 - fromOrigin : fromOrigin;
        const Floats perCell = 1 / higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
        // The origin is off by 3u of itself. The distance has 4u for up to four sums, 2u for the direction, 1u for the
        // product, and up to 4u for a reciprocal under -ffast-math. We take 4u and 16u.
        const Floats slack = 0x1p-22F * rays.farthest + 0x1p-20F * (magnitudes(distance) + 1);
        earliest[i] = (distance - slack) * perCell;
        latest[i] = (distance + slack) * perCell;
        leaves = lower(leaves, (distance + 1 - slack) * perCell);
    }
    const Floats enters = higher(higher(latest[0], latest[1]), higher(latest[2], Floats{}));
    Ints verdict = splat<Ints>(Findings::crossed);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats others = higher(higher(latest[(i + 1) % 3], latest[(i + 2) % 3]), Floats{});
        verdict = earliest[i] > others ? splat<Ints>(i) : verdict;
    }
    return enters < leaves ? verdict : splat<Ints>(Findings::inDoubt);
}
