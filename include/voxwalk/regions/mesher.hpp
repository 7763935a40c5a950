// The exposed faces of up to 64 x 64 x 64 cells, merged greedily.
//
// A brick's exposed faces toward one side are its mask, less that mask shifted by a cell. Those of a row of bricks are
// laid into planes of 64-bit rows. A quad then takes the lowest run of bits in a row, and as many rows after it as have
// that run too. Voxels are compared once a brick wherever a brick has only one.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <utility>

#include "../octree/brick_masks.hpp"
#include "../octree/reading.hpp"
#include "../support/uninitialised.hpp"
#include "quad.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Every voxel hides every other.
struct AllOpaque {};

template <class V, class Hides, class Visit>
class Mesher {
public:
    static constexpr int edge = 64;

    Mesher(const TreeOf<V>& tree, Hides& hides, Visit& visit) noexcept : tree_(tree), hides_(hides), visit_(visit) {}

    /// `cells` lie within `edge` of their first brick's corner. False if the visitor asked to stop.
    bool mesh(const Box3i& cells) {
        corner_ = placeAround(cells.min, 0).corner;
        bricks_ = Vec3i::from([&](int i) { return (cells.max[i] - corner_[i] + 3) / 4; });
        cells_ = cells;
        gather();
        findExposed();
        return meshSides<0>() && meshSides<1>() && meshSides<2>();
    }

private:
    static constexpr int across = edge / 4;
    static constexpr int side = across + 2;  // with a rim of bricks
    static constexpr int strides[] = {1, side, side* side};

    static int indexOf(const Vec3i& brick) noexcept {
        return brick.x + side * brick.y + side * side * brick.z + (1 + side + side * side);
    }
    [[nodiscard]] const Node& leafAt(int index) const noexcept { return leaves_.values[index]; }

    template <class Each>
    static void forEachRow(const Box3i& bricks, Each each) {
        for (int z = bricks.min.z; z < bricks.max.z; ++z) {
            for (int y = bricks.min.y; y < bricks.max.y; ++y)
                each(Vec3i{bricks.min.x, y, z}, bricks.max.x - bricks.min.x);
        }
    }

    /// Finds the leaf of each brick, and of those around them.
    void gather() {
        const Box3i withRim{Vec3i::all(-1), bricks_ + Vec3i::all(1)};
        forEachRow(withRim, [&](const Vec3i& first, int count) {
            std::memset(static_cast<void*>(leaves_.values + indexOf(first)), 0, std::size_t(count) * sizeof(Node));
        });
        const Box3i around{corner_ - Vec3i::all(4), corner_ + withRim.max * 4};
        forEachLeaf(tree_.pool, around, [&](const Node& leaf, const Place& place) {
            if (place.level == 0) {
                leaves_.values[indexOf(brickOf(place.corner))] = leaf;
                return;
            }
            const Box3i part = intersection(place.box(), around);
            forEachRow({brickOf(part.min), brickOf(part.max)}, [&](const Vec3i& first, int count) {
                std::fill_n(leaves_.values + indexOf(first), count, leaf);
            });
        });
    }

    [[nodiscard]] Vec3i brickOf(const Vec3i& cell) const noexcept {
        return Vec3i::from([&](int i) { return (cell[i] - corner_[i]) >> 2; });
    }

    /// Lists the bricks that may have exposed faces, by their side and their place along its axis.
    void findExposed() {
        std::memset(counts_, 0, sizeof counts_);
        forEachRow({{}, bricks_}, [&](Vec3i brick, int count) {
            for (int index = indexOf(brick); brick.x < count; ++brick.x, ++index) {
                const std::uint64_t own = leafAt(index).occupancy;
                if (own == 0) continue;
                VOXWALK_UNROLL
                for (int face = 0; face < 6; ++face) {
                    const int axis = face / 2;
                    const bool mayShow =
                        !std::same_as<Hides, AllOpaque> || (own & ~covered(index, axis, face % 2)) != 0;
                    std::uint16_t& listed = counts_[face][brick[axis]];
                    exposed_[face][brick[axis]][listed] =
                        static_cast<std::uint8_t>(brick[axis == 0 ? 1 : 0] + across * brick[axis == 2 ? 1 : 2]);
                    listed = static_cast<std::uint16_t>(listed + int{mayShow});
                }
            }
        });
    }

    /// The cells of a brick whose neighbour on that side is occupied.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t covered(int index, int axis, int isPositive) const noexcept {
        const std::uint64_t own = leafAt(index).occupancy;
        return isPositive != 0 ? beforeAny(axis, own, leafAt(index + strides[axis]).occupancy)
                               : afterAny(axis, own, leafAt(index - strides[axis]).occupancy);
    }

    /// Those of a brick's `cells` whose neighbour on that side, which is occupied, does not hide them.
    [[nodiscard]] std::uint64_t seenThrough(std::uint64_t cells, int index, int axis, int isPositive) const {
        const int step = isPositive != 0 ? 1 : -1;
        const Node& own = leafAt(index);
        const Node& next = leafAt(index + step * strides[axis]);
        const std::uint64_t outermost = isPositive != 0 ? lastLayer(axis) : firstLayer(axis);
        const auto shows = [&](int child) {
            const V voxel = voxelOf<V>(tree_.records, own, child);
            const V neighbour = hasBit(outermost, child)
                                    ? voxelOf<V>(tree_.records, next, child - 3 * step * childStride(axis))
                                    : voxelOf<V>(tree_.records, own, child + step * childStride(axis));
            return !(neighbour == voxel) && !hides_(neighbour, voxel);
        };
        if (hasOneVoxel(own.form)) {
            cells &= outermost;
            if (cells == 0 || hasOneVoxel(next.form)) return cells != 0 && shows(lowestBit(cells)) ? cells : 0;
        }
        std::uint64_t seen = 0;
        for (const int child : SetBits(cells)) seen |= std::uint64_t{shows(child)} << child;
        return seen;
    }

    /// A plane across `Axis` has its rows along the first of the other two.
    template <int Axis>
    struct Plane {
        static constexpr int along = Axis == 0 ? 1 : 0;
        static constexpr int down = Axis == 2 ? 1 : 2;

        std::uint64_t rows[edge + 1] = {};
        std::uint64_t usedRows = 0;
    };

    template <int Axis>
    bool meshSides() {
        Plane<Axis> planes[4];  // merging leaves them empty again
        for (const int isPositive : {0, 1}) {
            for (int slab = 0; slab < bricks_[Axis]; ++slab) {
                for (unsigned k = 0; k < counts_[2 * Axis + isPositive][slab]; ++k)
                    lay(planes, slab, exposed_[2 * Axis + isPositive][slab][k], isPositive);
                for (int layer = 0; layer < 4; ++layer) {
                    if (!merge(planes[layer], 4 * slab + layer, isPositive)) return false;
                }
            }
        }
        return true;
    }

    template <int Axis>
    VOXWALK_ALWAYS_INLINE void lay(Plane<Axis> (&planes)[4], int slab, int place, int isPositive) const {
        Vec3i brick;
        brick[Axis] = slab;
        const int column = brick[Plane<Axis>::along] = place % across;
        const int firstRow = 4 * (brick[Plane<Axis>::down] = place / across);
        const int index = indexOf(brick);
        const std::uint64_t own = leafAt(index).occupancy & Place{corner_ + brick * 4, 0}.childrenKnownToMeet(cells_);
        const std::uint64_t hidden = own & covered(index, Axis, isPositive);
        std::uint64_t faces = own ^ hidden;
        if constexpr (!std::same_as<Hides, AllOpaque>) faces |= seenThrough(hidden, index, Axis, isPositive);
        if constexpr (Axis == 0) {
            // Swaps x and y, so that each four bits are part of a row here too.
            const auto swapped = [](std::uint64_t bits, std::uint64_t mask, int by) {
                const std::uint64_t differing = (bits ^ bits >> by) & mask;
                return bits ^ differing ^ differing << by;
            };
            faces = swapped(swapped(faces, 0x0a0a0a0a0a0a0a0a, 3), 0x00cc00cc00cc00cc, 6);
        }
        VOXWALK_UNROLL
        for (int layer = 0; layer < 4; ++layer) {
            const std::uint64_t inLayer =
                Axis == 2 ? faces >> 16 * layer & firstLayer(2) : faces >> 4 * layer & firstLayer(1);
            planes[layer].usedRows |= std::uint64_t{inLayer != 0} * 15 << firstRow;
            VOXWALK_UNROLL
            for (int row = 0; row < 4; ++row)
                planes[layer].rows[firstRow + row] |= (inLayer >> (Axis == 2 ? 4 : 16) * row & 15) << 4 * column;
        }
    }

    /// The cells of one row of a plane.
    template <int Axis>
    struct Row {
        const Node* leaves;
        int firstChild;

        [[nodiscard]] const Node& leaf(int at) const noexcept {
            return leaves[(at >> 2) * strides[Plane<Axis>::along]];
        }
        [[nodiscard]] V voxel(const Word* records, int at) const noexcept {
            return voxelOf<V>(records, leaf(at), firstChild + (at & 3) * childStride(Plane<Axis>::along));
        }

        /// Where the run of `wanted` from `at` ends, or `end`.
        [[nodiscard]] VOXWALK_ALWAYS_INLINE int endOfRun(const Word* records, const V& wanted, int at,
                                                         int end) const noexcept {
            while (at < end && voxel(records, at) == wanted) at = hasOneVoxel(leaf(at).form) ? (at | 3) + 1 : at + 1;
            return lesser(at, end);
        }
    };

    template <int Axis>
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Row<Axis> rowOf(int layer, int row) const noexcept {
        constexpr int down = Plane<Axis>::down;
        return {leaves_.values + (indexOf({}) + (layer >> 2) * strides[Axis] + (row >> 2) * strides[down]),
                (layer & 3) * childStride(Axis) + (row & 3) * childStride(down)};
    }

    template <int Axis>
    VOXWALK_FLATTEN bool merge(Plane<Axis>& plane, int layer, int isPositive) {
        const Word* const records = tree_.records;
        for (const int row : SetBits(std::exchange(plane.usedRows, 0))) {
            const Row<Axis> cells = rowOf<Axis>(layer, row);
            for (std::uint64_t left = std::exchange(plane.rows[row], 0); left != 0;) {
                const int first = lowestBit(left);
                const V voxel = cells.voxel(records, first);
                const std::uint64_t beyond = ~left >> first;
                const int end =
                    cells.endOfRun(records, voxel, first + 1, beyond == 0 ? edge : first + lowestBit(beyond));
                const std::uint64_t run = allChildren >> (edge - (end - first)) << first;
                left ^= run;
                int endRow = row + 1;
                while ((plane.rows[endRow] & run) == run &&
                       rowOf<Axis>(layer, endRow).endOfRun(records, voxel, first, end) == end)
                    plane.rows[endRow++] ^= run;

                const auto placed = [&](int depth, int x, int y) {
                    return corner_ + Vec3i::from([&](int i) {
                               return i == Axis ? depth : i == Plane<Axis>::along ? x : y;
                           });
                };
                const Quad quad{{placed(layer, first, row), placed(layer + 1, end, endRow)},
                                Vec3i::from([&](int i) { return i == Axis ? 2 * isPositive - 1 : 0; })};
                if (!visit_(quad, voxel)) return false;
            }
        }
        return true;
    }

    TreeOf<V> tree_;
    Hides& hides_;
    Visit& visit_;
    Box3i cells_;
    Vec3i corner_;
    Vec3i bricks_;
    Uninitialised<Node, side * side * side> leaves_;
    std::uint16_t counts_[6][across];
    std::uint8_t exposed_[6][across][across * across];
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
