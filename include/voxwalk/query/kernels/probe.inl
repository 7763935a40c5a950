// One plain line made ready to descend the octree, and the check of the unit cells that it finds.

/// The line, mirrored to run in the positive direction. Wholes count mirrored cells from the master cell's corner.
struct Probe {
    // In 16-bit units, a part's offset is off by under 1 for dropping the low bits, and 3 for up to six weights rounded
    // to the nearest. Cells and the origin are within 2^33 of each other, and the weights add up to 1; a weight has two
    // roundings that the other does not share, a distance three, and the product and difference two more: 2^33 * 7 *
    // 2^-53 of a cell, or 1/8. In 32-bit units, a level adds 1/2 for each of six weights and 5 for the child's term,
    // and multiplies what came before by 4. Offsets are worked out afresh at `refreshLevel`, so that at most seven
    // levels do: under 4^7 (1 + 17 / 3) / 2^16 = 2 more. That is below 8 in all.
    static constexpr int margin = 8;
    static constexpr int refreshLevel = 7;
    static constexpr double scale = (window - 2 * margin) * 0x1p16;

    Wholes isBackward;  ///< All ones, or zero.
    Wholes flip;        ///< XOR this to mirror an offset.
    Wholes first;       ///< No cell of the walk is lower on any axis.
    Wholes last;        ///< Nor higher.
    Reals origin;
    Reals speed;
    Reals corner;  ///< The master cell's.
    Reals weightA;
    Reals weightB;
    double tMin;
    double tMax;
    bool startsInside;
    bool endsInside;  ///< Whether `last` cuts anything off.
    bool misses;
    bool restsOnPlane;

    template <Line3 L>
    VOXWALK_INLINE Probe(const L& line, Rules rules, const Place& master) noexcept
        : tMin(tMinOf(line)), tMax(exponentOf(tMaxOf(line)) < 100 ? tMaxOf(line) : 0x1p100) {
        const Reals zero = allReals(0);
        const Reals from = realsOf(originOf(line));
        const Reals head = realsOf(headOf(line));
        const Reals direction = RayLine<L> ? head : settled(head - from);
        const Reals sign = whereBelow(direction, zero, allReals(-1), allReals(1));
        const Reals magnitude = magnitudes(direction);

        // An axis at rest is moved to the middle of its cell, which changes no cell and leaves no doubt. The addend
        // changes no plain direction, and spares such an axis a division by zero.
        const Reals centre = floors(from) + 0.5;
        origin = settled(whereBelow(zero, magnitude, from * sign, centre));
        speed = settled(magnitude + 0x1p-400);
        restsOnPlane = (~axesBelow(zero, magnitude) & ~axesBelow(floors(from), from) & 7) != 0;

        const Reals perUnit = scale / (onFirstAxes(speed) + onSecondAxes(speed));
        weightA = onSecondAxes(speed) * perUnit;
        weightB = onFirstAxes(speed) * perUnit;

        const auto edge = powerOfTwo<double>(2 * master.level + 2);
        const Reals low = realsOf(master.corner);
        corner = whereBelow(direction, zero, zero - (low + edge), low);
        isBackward = wrapped(lower(sign, zero));
        flip = isBackward & (~std::uint32_t{0} >> (30 - 2 * master.level));

        // Within reach, a point of the line is off by under 2^-20. Where the origin or a segment's end is the point,
        // it is exact, and so under `open` a plane there can be left out.
        constexpr double slack = 0x1p-19;
        const bool isOpen = rules.ends == Ends::open;
        const Reals start =
            isOpen && detail::magnitudeBits(tMinOf(line)) == 0 ? origin : withinReach(origin + tMin * speed - slack);
        const Reals end = isOpen && SegmentLine<L> ? whereBelow(zero, magnitude, head * sign, centre)
                                                   : withinReach(origin + tMax * speed + slack);
        const Reals firstCell = settled(floors(start) - corner);
        const Reals lastCell = settled(-1 - floors(zero - end) - corner);
        startsInside = axesBelow(firstCell, zero) == 0;
        const Reals lowest = higher(firstCell, zero);
        const Reals highest = lower(lastCell, allReals(edge - 1));
        endsInside = axesBelow(lastCell, allReals(edge - 1)) != 0;
        misses = axesBelow(highest, lowest) != 0;
        first = wrapped(lowest);
        last = wrapped(highest);
    }

    /// The scaled offsets of a point.
    [[nodiscard]] VOXWALK_INLINE Reals offsetsAt(Wholes point) const noexcept {
        const Reals distance = settled(signedReals(point ^ 0x80000000U) + settled(corner + 0x1p31 - origin));
        return onFirstAxes(distance) * weightA - onSecondAxes(distance) * weightB;
    }

    /// Judges a cell by the times of its planes, which are those of the contract.
    VOXWALK_INLINE void judge(Wholes offset, Candidate& found) const noexcept {
        const Wholes cell = offset + wrapped(corner);
        const Reals plane = signedReals(cell);
        const Reals entering = settled(plane - origin) / speed;
        const Reals leaving = settled(settled(plane + 1) - origin) / speed;
        const Reals enters = greatestAxis(entering);
        const Reals leaves = leastAxis(leaving);

        // A time has at most three roundings of u = 2^-53, or four under -ffast-math. So two that differ by 8u of the
        // larger are in the right order. We take 16u, and so may use either of them.
        const Reals entryDoubt = magnitudes(enters) * 0x1p-49;
        const Reals exitDoubt = magnitudes(leaves) * 0x1p-49;
        const unsigned lastEntered = ~axesBelow(entering, enters - entryDoubt) & 7;
        const unsigned firstLeft = ~axesBelow(leaves + exitDoubt, leaving) & 7;
        found.isCrossed = greater((enters + entryDoubt)[0], tMin) < lesser((leaves - exitDoubt)[0], tMax);
        found.knowsEntry = isOneAxis(lastEntered) && tMin < (enters - entryDoubt)[0];
        found.knowsExit = (isOneAxis(firstLeft) && (leaves + exitDoubt)[0] < tMax) || tMax < (leaves - exitDoubt)[0];
        found.tEnter = enters[0];
        found.tExit = lesser(leaves[0], tMax);

        const Wholes unmirrored = cell ^ isBackward;
        const Wholes normal =
            wrapped(whereBelow(entering, enters, allReals(0), allReals(-1))) & ((isBackward + isBackward) ^ ~0U);
        found.cell = Offset{unmirrored[0], unmirrored[1], unmirrored[2]}.as<std::int32_t>();
        found.normal = Offset{normal[0], normal[1], normal[2]}.as<std::int32_t>();
    }

private:
    VOXWALK_INLINE static bool isOneAxis(unsigned axes) noexcept { return (axes & (axes - 1)) == 0; }

    VOXWALK_INLINE static Reals withinReach(Reals point) noexcept {
        return lower(higher(settled(point), allReals(-outermostCell)), allReals(outermostCell));
    }
};
