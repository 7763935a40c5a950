// The space that some neighbouring rays sweep, and the parts of a cell that it meets.

/// A vector's worth of rays, and those of its lanes that have yet to find a cell.
struct RayGroup {
    LaneRays rays;
    LaneProbes probes;
    unsigned live;
};

/// In every lane, the greatest of all the lanes.
template <class Vector>
VOXWALK_INLINE Vector greatestLane(Vector lanes) noexcept {
    VOXWALK_UNROLL
    for (int step = 1; step < width; step *= 2)
        lanes = higher(lanes, Vector(permute(Ints(lanes), laneNumbers() ^ step)));
    return lanes;
}

/// The intervals that hold the origins and inverse speeds of some rays, mirrored to run in the positive direction.
class Shaft {
public:
    /// The live rays must agree on `backward`, which has a bit for each axis. The master cell is `edge` wide.
    VOXWALK_INLINE Shaft(const RayGroup* groups, int count, unsigned backward, float edge) noexcept {
        // With u = 2^-24, a time is off by 3u of the origin and 12u of itself, counted as in judge. We take 16u.
        constexpr float slack = 0x1p-20F;
        tMax_ = extreme(groups, count, 1, [](const LaneRays& rays) { return &rays.tMax; }) * (1 + slack);
        const Floats originSlack =
            (extreme(groups, count, 1, [](const LaneRays& rays) { return &rays.farthest; }) + edge) * slack;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const auto origin = [i](const LaneRays& rays) { return &rays.origin[i]; };
            const auto direction = [i](const LaneRays& rays) { return &rays.direction[i]; };
            const float sign = hasBit(backward, i) ? -1 : 1;
            const float base = hasBit(backward, i) ? edge : 0;
            originHigh_[i] = base + extreme(groups, count, sign, origin) + originSlack;
            originLow_[i] = base - extreme(groups, count, -sign, origin) - originSlack;
            speedHigh_[i] = higher(extreme(groups, count, sign, direction), splat<Floats>(slowest));
            speedLow_[i] = higher(-extreme(groups, count, -sign, direction), splat<Floats>(slowest));
            perCellLow_[i] = (1 - slack) / speedHigh_[i];
            perCellHigh_[i] = (1 + slack) / speedLow_[i];
        }
    }

    /// Whether the rays start within a few bricks of each other, and part by no more than `1 / spread` of the way.
    [[nodiscard]] VOXWALK_INLINE bool isNarrow(float breadth, float spread) const noexcept {
        const float fastest = greater(greater(speedHigh_[0][0], speedHigh_[1][0]), speedHigh_[2][0]);
        bool narrow = true;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            narrow &= originHigh_[i][0] - originLow_[i][0] < breadth &&
                      (speedHigh_[i][0] - speedLow_[i][0]) * spread < fastest;
        }
        return narrow;
    }

    /// The mirrored parts that some ray may cross: those whose slabs can all be entered before any must be left.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(const Vec3i& corner, int level) const noexcept {
        const auto edge = powerOfTwo<float>(2 * level);
        Floats in[3];
        Floats out[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats planes = toFloats(splat<Ints>(corner[i])) + toFloats(laneNumbers() & 3) * edge;
            in[i] = (planes - originHigh_[i]) * perCellLow_[i];
            out[i] = (planes + edge - originLow_[i]) * perCellHigh_[i];
        }
        in[0] = higher(in[0], Floats{});
        out[0] = lower(out[0], tMax_);
        std::uint64_t parts = 0;
        VOXWALK_UNROLL
        for (int first = 0; first < partCount; first += width) {
            const Ints y = (laneNumbers() + first % 16) >> 2;
            const Ints z = splat<Ints>(first / 16);
            const Floats enters = higher(higher(in[0], shuffleLanes(in[1], y)), shuffleLanes(in[2], z));
            const Floats leaves = lower(lower(out[0], shuffleLanes(out[1], y)), shuffleLanes(out[2], z));
            parts |= std::uint64_t{laneBits(enters <= leaves)} << first;
        }
        return parts;
    }

private:
    /// In every lane, the greatest of `sign` times a field over the live rays.
    template <class Field>
    VOXWALK_INLINE static Floats extreme(const RayGroup* groups, int count, float sign, Field field) noexcept {
        auto most = splat<Floats>(-0x1p100F);
        for (int g = 0; g < count; ++g) {
            most = Floats(selectLanes(groups[g].live, Ints(higher(most, *field(groups[g].rays) * sign)), Ints(most)));
        }
        return greatestLane(most);
    }

    Floats originLow_[3];
    Floats originHigh_[3];
    Floats speedLow_[3];
    Floats speedHigh_[3];
    Floats perCellLow_[3];
    Floats perCellHigh_[3];
    Floats tMax_;
};
