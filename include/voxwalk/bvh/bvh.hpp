// A bounding volume hierarchy over boxes, with several children a node, built from the top down.
//
// A set of boxes is split where the surface area heuristic is least, among a few bins of their centres along the widest
// axis (Wald, 2007). The bins are laid out afresh for each set, so a stray box is cut off at once and costs the rest
// nothing. A node splits its costliest part again until it has all its children.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../geometry/box.hpp"
#include "../support/floats.hpp"

namespace voxwalk::detail {

/// A child is a node's index, or this bit with the number that the builder's caller gave a leaf.
inline constexpr std::uint32_t bvhLeafBit = 1U << 31;

/// The most boxes that a hierarchy takes.
inline constexpr std::size_t bvhBoxLimit = std::size_t{1} << 26;

/// Below this depth sets are halved by count, so that even a node of four children ends within 13 more levels.
inline constexpr int bvhHeuristicDepth = 12;
inline constexpr int bvhDepthLimit = bvhHeuristicDepth + 14;

/// The boxes of its children, side by side. A missing child is 0, and its box is inverted.
template <class T, int N, int Width>
struct alignas(32) BvhNode {
    T planes[N][2][Width];  ///< By axis, the low ones and then the high ones.
    std::uint32_t child[Width];
};

/// A closed box, whose corners are below 2^101, and what it stands for.
template <class T, int N>
struct BvhItem {
    Box<T, N> box;
    std::uint32_t index;
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// `MakeLeaf` takes a span of up to `LeafSize` items, and returns a number for them.
template <class T, int N, int Width, int LeafSize, class MakeLeaf>
class BvhBuilder {
    using Item = BvhItem<T, N>;
    using Bounds = Box<T, N>;

public:
    BvhBuilder(std::vector<BvhNode<T, N, Width>>& nodes, MakeLeaf makeLeaf) : nodes_(nodes), makeLeaf_(makeLeaf) {}

    /// Reorders `items`. The root is node 0, even if there are none.
    void build(std::span<Item> items) { addNode(partOf(items), 0); }

private:
    static constexpr int binCount = 16;
    static constexpr T beyond = 0x1p102;
    static constexpr Bounds nothing{Vec<T, N>::all(beyond), Vec<T, N>::all(-beyond)};

    struct Part {
        std::span<Item> items;
        Bounds bounds = nothing;
    };

    VOXWALK_ALWAYS_INLINE static void grow(Bounds& bounds, const Bounds& by) noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            bounds.min[i] = lesser(bounds.min[i], by.min[i]);
            bounds.max[i] = greater(bounds.max[i], by.max[i]);
        }
    }

    /// In proportion to the chance that a line meets it.
    VOXWALK_ALWAYS_INLINE static double areaOf(const Bounds& bounds) noexcept {
        const auto edges = bounds.extent().template as<double>();
        return N == 2 ? edges.x + edges.y : edges.x * edges.y + (edges.x + edges.y) * edges[N - 1];
    }

    static Part partOf(std::span<Item> items) noexcept {
        Part part{items};
        for (const Item& item : items) grow(part.bounds, item.box);
        return part;
    }

    std::uint32_t addNode(const Part& whole, int depth) {
        const bool usesHeuristic = depth < bvhHeuristicDepth;
        const auto sizeOf = [&](const Part& part) {
            if (part.items.size() <= LeafSize) return -1.0;
            return static_cast<double>(part.items.size()) * (usesHeuristic ? areaOf(part.bounds) : 1);
        };
        Part parts[Width] = {whole};
        for (int count = 1; count < Width; ++count) {
            Part& largest = *std::ranges::max_element(parts, parts + count, {}, sizeOf);
            if (largest.items.size() <= LeafSize) break;
            split(largest, parts[count], usesHeuristic);
        }

        const std::size_t index = nodes_.size();
        nodes_.emplace_back();
        for (int k = 0; k < Width; ++k) {
            const auto& [items, bounds] = parts[k];
            const std::uint32_t child = items.size() > LeafSize ? addNode(parts[k], depth + 1)
                                        : items.empty()         ? 0
                                                                : bvhLeafBit | makeLeaf_(items);
            nodes_[index].child[k] = child;
            for (int i = 0; i < N; ++i) {
                nodes_[index].planes[i][0][k] = bounds.min[i];
                nodes_[index].planes[i][1][k] = bounds.max[i];
            }
        }
        return static_cast<std::uint32_t>(index);
    }

    /// Moves some items of `first`, but not all, to `second`.
    VOXWALK_NOINLINE static void split(Part& first, Part& second, bool usesHeuristic) {
        const std::span<Item> items = first.items;
        Bounds centres = nothing;  // doubled
        for (const Item& item : items) grow(centres, {item.box.min + item.box.max, item.box.min + item.box.max});
        int axis = 0;
        for (int i = 1; i < N; ++i) axis = centres.extent()[i] > centres.extent()[axis] ? i : axis;
        // By address, as operator[] would branch on the axis.
        const auto centreOf = [axis](const Item& item) { return (&item.box.min.x)[axis] + (&item.box.max.x)[axis]; };

        if (!usesHeuristic || centres.extent()[axis] < T(0x1p-100)) {
            const std::size_t half = items.size() / 2;
            std::ranges::nth_element(items, items.begin() + std::ptrdiff_t(half), {}, centreOf);
            first = partOf(items.first(half));
            second = partOf(items.subspan(half));
            return;
        }

        // The lowest centre is in the first bin and the highest in the last, so no cut leaves a side empty.
        const T scale = (binCount - T(0.5)) / centres.extent()[axis];
        const T lowest = centres.min[axis];
        const auto binOf = [&](const Item& item) {
            return static_cast<int>(optBarrier(optBarrier(centreOf(item)) - lowest) * scale);
        };
        struct Bin {
            Bounds bounds = nothing;
            std::size_t count = 0;

            void add(const Bin& other) noexcept {
                grow(bounds, other.bounds);
                count += other.count;
            }
            [[nodiscard]] double cost() const noexcept {
                const std::size_t leaves = (count + LeafSize - 1) / LeafSize;
                return areaOf(bounds) * static_cast<double>(leaves);
            }
        };
        Bin bins[binCount];
        for (const Item& item : items) bins[binOf(item)].add({item.box, 1});

        Bin from[binCount];  // each bin with all those after it
        from[binCount - 1] = bins[binCount - 1];
        for (int k = binCount - 2; k > 0; --k) (from[k] = from[k + 1]).add(bins[k]);
        Bin before;
        Bin bestBefore;
        int cut = 0;
        double leastCost = 0;
        for (int k = 1; k < binCount; ++k) {
            if (bins[k - 1].count == 0) continue;
            before.add(bins[k - 1]);
            if (const double cost = before.cost() + from[k].cost(); cut == 0 || cost < leastCost) {
                leastCost = cost;
                cut = k;
                bestBefore = before;
            }
        }

        // Swapping every item spares a branch that cannot be foreseen.
        Item* end = items.data();
        for (Item& item : items) {
            const bool goesFirst = binOf(item) < cut;
            std::swap(item, *end);
            end += goesFirst;
        }
        first = {items.first(bestBefore.count), bestBefore.bounds};
        second = {items.subspan(bestBefore.count), from[cut].bounds};
    }

    std::vector<BvhNode<T, N, Width>>& nodes_;
    MakeLeaf makeLeaf_;
};

template <int LeafSize, class T, int N, int Width, class MakeLeaf>
void buildBvh(std::vector<BvhNode<T, N, Width>>& nodes, std::vector<BvhItem<T, N>>& items, MakeLeaf makeLeaf) {
    BvhBuilder<T, N, Width, LeafSize, MakeLeaf>(nodes, makeLeaf).build(items);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
