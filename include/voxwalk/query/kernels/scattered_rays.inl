// Rays that travel alone, one in each lane of a wave.

class ScatteredRays {
public:
    using Probes = RayProbes;
    static constexpr int laneCount = 128;
    static constexpr int queueLength = 304;

    VOXWALK_INLINE ScatteredRays(Candidates& candidates, Lookahead& lookahead) noexcept
        : candidates_(candidates), lookahead_(lookahead) {}

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        Floats offset[projectionCount];
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) offset[p] = probes.lines.offsetAt(centre, p) * inverseOfPower(edge);
        return partsCrossedByRays(probes.lines, offset);
    }

    VOXWALK_INLINE unsigned meet(unsigned lanes, const LaneBricks& bricks) {
        lookahead_.advance<width / 4>();
        candidates_.add(lanes, bricks.tag, bricks.corner, bricks.leaf, bricks.parts);
        return lanes;
    }

private:
    Candidates& candidates_;
    Lookahead& lookahead_;
};
