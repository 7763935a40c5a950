// Neighbouring rays: one shaft descends for each packet of them, and only the bricks that it meets are tested ray by
// ray.

class Packets {
public:
    using Probes = ShaftProbes;
    static constexpr int laneCount = 32;
    static constexpr int queueLength = 48;

    VOXWALK_INLINE Packets(const Bundle& bundle, Candidates& candidates, Lookahead& lookahead,
                           Wave<ScatteredRays>& scattered) noexcept
        : bundle_(bundle), candidates_(candidates), lookahead_(lookahead), scattered_(scattered) {
        for (Ints& firstRays : loaded_) firstRays = splat<Ints>(-1);
    }

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        return partsCrossedByShafts(probes, centre, edge);
    }

    VOXWALK_INLINE unsigned meet(unsigned lanes, const LaneBricks& bricks) {
        unsigned stopped = 0;
        lookahead_.advance<width>();
        Packet* const packets = packets_ + bricks.firstLane;
        Ints& loaded = loaded_[bricks.firstLane / width];
        const Ints firstRays = bricks.tag & (largestBundle - 1);
        const unsigned fresh = lanes & nonZeroLanes(loaded ^ firstRays);
        loaded = selectLanes(fresh, firstRays, loaded);
        for (const int lane : SetBits(fresh)) prepare(packets[lane], laneOf(loaded, lane));
        for (const int lane : SetBits(lanes)) stopped |= unsigned{!search(packets[lane], bricks, lane)} << lane;
        return stopped;
    }

private:
    /// A shaft may meet this many bricks, and one more for each ray that has yet to find a cell.
    static constexpr int patience = 12;
    /// The rays of the shaft in one lane. They are loaded at its first brick, which many shafts never reach.
    struct Packet {
        AimedRays groups[packetSize / width];
        int brickCount;
    };

    VOXWALK_INLINE void prepare(Packet& packet, int first) {
        packet.brickCount = 0;
        for (AimedRays& group : packet.groups) {
            aim(bundle_, bundle_.rays + first, first, group);
            candidates_.giveUp(group.unfit, first);
            first += width;
        }
    }

    /// Returns whether the packet's shaft should go on.
    VOXWALK_INLINE bool search(Packet& packet, const LaneBricks& bricks, int lane) {
        const Ints corner[3] = {splat<Ints>(laneOf(bricks.corner[0], lane)),
                                splat<Ints>(laneOf(bricks.corner[1], lane)),
                                splat<Ints>(laneOf(bricks.corner[2], lane))};
        const LaneParts occupied{splat<Ints>(laneOf(bricks.parts.low, lane)),
                                 splat<Ints>(laneOf(bricks.parts.high, lane))};
        int liveCount = 0;
        lookahead_.advance<packetSize / 2>();
        for (AimedRays& group : packet.groups) {
            const LaneParts parts = both(partsOfBrick(group.probes, corner), occupied);
            const unsigned found = group.live & nonZeroLanes(parts.low | parts.high);
            group.live &= ~found;
            liveCount += __builtin_popcount(group.live);
            candidates_.add(found, group.probes.courses.tag, corner, splat<Ints>(laneOf(bricks.leaf, lane)), parts);
        }
        // A shaft that has frayed costs more than its last rays would alone.
        if (++packet.brickCount <= patience + liveCount) [[likely]] {
            return liveCount != 0;
        }
        for (const AimedRays& group : packet.groups) {
            if (group.live != 0) scattered_.add(group.live, group.probes);
        }
        return false;
    }

    /// The parts that each ray may cross, of a brick that it may be far from.
    VOXWALK_INLINE static LaneParts partsOfBrick(const RayProbes& probes, const Ints (&corner)[3]) noexcept {
        const Floats centre[3] = {toFloats(corner[0]) + 2, toFloats(corner[1]) + 2, toFloats(corner[2]) + 2};
        const LaneLines& lines = probes.lines;
        Floats ofPartZero[projectionCount];
        Ints misses{};  // in the sign bit; the offsets of these rays would wrap around
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            const Floats offset = lines.offsetAt(centre, p);
            misses |= bitsOfPower(15) - magnitudeBits(offset);
            ofPartZero[p] = offset + (lines.weightB[p] - lines.weightA[p]) * 1.5F;
        }
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Words range = probes.courses.cells[i];
            misses |= (corner[i] + 3 - Ints(range & 0xffff)) | (Ints(range >> 16) - corner[i]);
        }
        const Ints passes = ~signMasks(misses);
        return both(both(partsCrossedByRays(lines, ofPartZero), partsInBounds(probes.courses, corner, Words{})),
                    {passes, passes});
    }

    const Bundle& bundle_;
    Candidates& candidates_;
    Lookahead& lookahead_;
    Wave<ScatteredRays>& scattered_;
    Ints loaded_[laneCount / width];  // the first ray of each lane's packet
    Packet packets_[laneCount];
};
