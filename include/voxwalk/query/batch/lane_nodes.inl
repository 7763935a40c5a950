// Reading a node of the pool in each lane.
//
// A solid node has no children in the pool. It is read as if it had all 64, and each were that node again. The local
// root's children may lie anywhere in the pool, so they are looked up in its table.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "lane_children.inl"
#endif

/// Some children of a node, and the way to them.
struct LaneLevel {
    /// Marks a link that is a solid node's own index.
    static constexpr std::int32_t solidMark = INT32_MIN;

    LaneChildren children;
    Ints link;
};

inline LaneLevel choose(Ints mask, const LaneLevel& yes, const LaneLevel& no) noexcept {
    return {{mask ? yes.children.low : no.children.low, mask ? yes.children.high : no.children.high},
            mask ? yes.link : no.link};
}

/// Nodes as they lie in the pool.
struct FetchedNodes {
    std::uint64_t occupancy[width];
    std::uint32_t link[width];

    /// `nodes` are their indices.
    [[nodiscard]] LaneLevel levelOf(Ints nodes) const noexcept {
        const Ints low = everyOther<0>(load<Ints>(occupancy), load<Ints>(occupancy + width / 2));
        const Ints high = everyOther<1>(load<Ints>(occupancy), load<Ints>(occupancy + width / 2));
        const Ints isSolid = (low | high) == 0;
        return {{low | isSolid, high | isSolid}, where(isSolid, nodes | LaneLevel::solidMark, load<Ints>(link))};
    }
};

/// The node that each ray opens first.
struct FirstNodes {
    LaneLevel level;
    Ints edge;  ///< Of its children.
};

class LaneNodes {
public:
    LaneNodes(const PoolView& pool, const LocalRoot& root) noexcept : pool_(pool), root_(root) {}

    [[nodiscard]] int rootLevel() const noexcept { return pool_.root.level; }

    /// The index of a child of each node, whose children are `edge` wide.
    [[nodiscard]] Ints childOf(Ints link, Ints child, Ints edge) const noexcept {
        const Ints nodes = (link & ~LaneLevel::solidMark) + (child & ~signMasks(link));
        if (!root_.isGathered) return nodes;
        Ints gathered{};
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane)
            gathered[lane] = static_cast<std::int32_t>(root_.children[child[lane]]);
        return where(edge == childEdge(rootLevel()), gathered, nodes);
    }

    /// A load that misses the cache would hold up all that follows it, and these do not.
    void request(const Ints& nodes) const noexcept {
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto node = static_cast<std::uint32_t>(laneOf(nodes, lane));
            prefetch(pool_.occupancy + node);
            prefetch(pool_.link + node);
        }
    }

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
    void fetch(const Ints& nodes, FetchedNodes& fetched) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto node = static_cast<std::uint32_t>(laneOf(nodes, lane));
            fetched.occupancy[lane] = occupancies[node];
            fetched.link[lane] = links[node];
        }
    }

    /// Goes down for as long as a ray's bounds lie in one child, but not into a brick. Takes the rays for which that
    /// child is empty out of `lanes`.
    VOXWALK_ALWAYS_INLINE FirstNodes smallestAround(unsigned& lanes, const LaneBounds& bounds) const noexcept {
        Words differing{};
        VOXWALK_UNROLL
        for (const Words& range : bounds.cells) differing |= (range ^ range >> 16) & 0xffff;
        const auto inLanes = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
        FirstNodes first{{{splat<Ints>(inLanes(root_.occupancy)), splat<Ints>(inLanes(root_.occupancy >> 32))},
                          splat<Ints>(inLanes(pool_.link[pool_.rootIndex]))},
                         splat<Ints>(childEdge(rootLevel()))};
        Ints sinks = selectLanes(lanes, splat<Ints>(-1), Ints{});
        for (int shift = 2 * rootLevel(); shift > 2; shift -= 2) {
            sinks &= differing >> shift == 0;
            if (__builtin_popcount(laneBits(sinks)) < width / 4) break;
            const auto child = Ints((bounds.cells[0] >> shift & 3) | (bounds.cells[1] >> shift & 3) << 2 |
                                    (bounds.cells[2] >> shift & 3) << 4);
            const Ints isOccupied = signMasks(isAmong(first.level.children, child));
            lanes &= ~laneBits(sinks & ~isOccupied);
            sinks &= isOccupied;
            const Ints nodes = childOf(first.level.link, child, first.edge) & sinks;
            FetchedNodes fetched;
            fetch(nodes, fetched);
            first = {choose(sinks, fetched.levelOf(nodes), first.level), where(sinks, first.edge >> 2, first.edge)};
        }
        return first;
    }

private:
    const PoolView& pool_;
    const LocalRoot& root_;
};
