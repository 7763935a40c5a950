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
        for (Ints& tags : tags_) tags = splat<Ints>(-1);
    }

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        return partsCrossedByShafts(probes, centre, edge);
    }

    VOXWALK_INLINE unsigned meet(unsigned lanes, const LaneBricks& bricks) {
        lookahead_.advance<width>();
        Packet* const packets = packets_ + bricks.firstLane;
        Ints& tags = tags_[bricks.firstLane / width];

        const unsigned fresh = lanes & nonZeroLanes(tags ^ bricks.tag);
        tags = selectLanes(fresh, bricks.tag, tags);
        for (const int lane : SetBits(fresh)) begin(packets[lane], laneOf(tags, lane));

        unsigned stopped = 0;
        for (const int lane : SetBits(lanes)) stopped |= unsigned{!search(packets[lane], bricks, lane)} << lane;
        return stopped;
    }

private:
    static constexpr int groupCount = packetSize / width;

    /// A shaft may meet this many bricks, and one more for each ray that has yet to find a cell.
    static constexpr int patience = 12;

    /// The rays of the shaft in one lane. They are loaded at its first brick, which many shafts never reach.
    struct Packet {
        RayProbes probes[groupCount];
        unsigned live[groupCount];  ///< The rays that have yet to find a cell.
        int brickCount;
    };

    VOXWALK_INLINE void begin(Packet& packet, std::int32_t tag) {
        const int size = tag >> ShaftProbes::sizeShift & (2 * packetSize - 1);
        packet.brickCount = 0;
        for (int g = 0; g < groupCount; ++g) {
            const int first = (tag & (largestBundle - 1)) + g * width;
            const Fitness fitness = aim(bundle_, bundle_.rays + first, first, packet.probes[g]);
            packet.live[g] = fitness.live & firstLanes(size - g * width);
            candidates_.giveUp(fitness.unfit & firstLanes(size - g * width), first);
        }
    }

    /// Returns whether the packet's shaft should go on.
    VOXWALK_INLINE bool search(Packet& packet, const LaneBricks& bricks, int lane) {
        lookahead_.advance<packetSize / 2>();
        const RayProbes* const probes = packet.probes;
        const Ints corner[3] = {spread(bricks.corner[0], lane), spread(bricks.corner[1], lane),
                                spread(bricks.corner[2], lane)};
        const LaneParts occupied{spread(bricks.parts.low, lane), spread(bricks.parts.high, lane)};
        int liveCount = 0;
        for (int g = 0; g < groupCount; ++g) {
            if (groupCount > 1 && packet.live[g] == 0) continue;
            const LaneParts parts = both(partsOfBrick(probes[g], corner), occupied);
            const unsigned found = packet.live[g] & nonZeroLanes(parts.low | parts.high);
            packet.live[g] &= ~found;
            liveCount += __builtin_popcount(packet.live[g]);
            candidates_.add(found, probes[g].courses.tag, corner, spread(bricks.leaf, lane), parts);
        }
        // A shaft that has frayed costs more than its last rays would alone.
        if (++packet.brickCount <= patience + liveCount) [[likely]] {
            return liveCount != 0;
        }
        for (int g = 0; g < groupCount; ++g) {
            if (packet.live[g] != 0) scattered_.add(packet.live[g], probes[g]);
        }
        return false;
    }

    VOXWALK_INLINE static Ints spread(const Ints& values, int lane) noexcept {
        return splat<Ints>(laneOf(values, lane));
    }

    /// The parts that each ray may cross, of a brick that it may be far from.
    VOXWALK_INLINE static LaneParts partsOfBrick(const RayProbes& probes, const Ints (&corner)[3]) noexcept {
        const Floats centre[3] = {toFloats(corner[0]) + 2, toFloats(corner[1]) + 2, toFloats(corner[2]) + 2};
        const LaneLines& lines = probes.lines;
        Floats ofPartZero[projectionCount];
        Ints misses{};  // in the sign bit
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            const Floats offset = lines.offsetAt(centre, p);
            misses |= Ints(splat<Floats>(2.0F * window)) - magnitudeBits(offset);  // its parts would wrap around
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

    Ints tags_[laneCount / width];  // of the last shaft in each lane to reach a brick
    Packet packets_[laneCount];
    const Bundle& bundle_;
    Candidates& candidates_;
    Lookahead& lookahead_;
    Wave<ScatteredRays>& scattered_;
};
