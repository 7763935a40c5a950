// Walks the beams that leave a sensor through one face of a cube around it, all together, a layer of bricks at a time.
//
// Near the sensor hundreds of beams cross each cell. So a layer's cells are first marked in a small dense array, by the
// lanes, and only then gathered into bricks. Beams come longest first, so those that reach a layer are the first so
// many. Where they have thinned out and share nothing, each goes on by the exact walk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "beam_lanes.hpp"
#include "marks.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#include "kernels.hpp"
#endif

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Where a beam ends, in cell space.
struct Beam {
    Vec3d end;
    Vec3i cell;
    bool isHit;
    std::uint16_t bucket;  ///< What beams are sorted by.
};

/// Where beams start, on each axis and in each direction. On a plane, that is in the cell which they head into.
class Sensor {
public:
    explicit Sensor(const Vec3d& point) noexcept : point_(point) {
        for (int i = 0; i < 3; ++i) {
            for (const int isBackward : {0, 1}) {
                const double mirrored = isBackward != 0 ? -point[i] : point[i];
                cell_[i][isBackward] = static_cast<std::int32_t>(exactFloorOf(mirrored));
                rest_[i][isBackward] = optBarrier(cell_[i][isBackward] + 1.0) - mirrored;
            }
        }
    }

    [[nodiscard]] const Vec3d& point() const noexcept { return point_; }

    /// The first cell, mirrored, and how far it is to that cell's far plane. `flip` is -1 backward, and 0 forward.
    [[nodiscard]] std::int32_t cell(int axis, std::int32_t flip) const noexcept { return cell_[axis][-flip]; }
    [[nodiscard]] double rest(int axis, std::int32_t flip) const noexcept { return rest_[axis][-flip]; }

private:
    Vec3d point_;
    std::int32_t cell_[3][2] = {};
    double rest_[3][2] = {};
};

/// The arrays that one face after another works in.
struct FaceRoom {
    std::vector<BeamLanes> lanes;
    std::vector<std::uint8_t> columns;  ///< All zero between layers.
    std::vector<std::int32_t> doubtful;
};

template <int Major>
class FaceWalker {
    static constexpr int across[] = {Major == 0 ? 1 : 0, Major == 2 ? 1 : 2};

public:
    /// The first `reaching[k]` of the beams that `order` names reach the layer k, for k up to mostBeamLayers.
    FaceWalker(const Sensor& sensor, std::int32_t flip, const Beam* beams, std::span<const std::uint32_t> order,
               const int* reaching, FaceRoom& room, Marks& marks) noexcept
        : sensor_(sensor),
          flip_(flip),
          firstCell_(sensor.cell(Major, flip)),
          beams_(beams),
          order_(order),
          reaching_(reaching),
          room_(room),
          marks_(marks) {}

    void run() {
        const int layers = chooseLayers();
        if (layers > 0) setLanes();
        for (int layer = 0; layer < layers; ++layer) cross(layer);
        for (const std::uint32_t index : order_.first(std::size_t(reaching_[layers]))) {
            // Without lanes, the whole beam: a tie at its start may give it cells before the first layer.
            marks_.cross({sensor_.point(), beams_[index].end}, layers == 0 ? indexRange() : cellsOf(layers, true));
            if (beams_[index].isHit) marks_.hit(beams_[index].cell);
        }
    }

private:
    [[nodiscard]] const Beam& beam(int k) const noexcept { return beams_[order_[std::size_t(k)]]; }
    static Vec2i acrossOf(const Vec3i& cell) noexcept { return {cell[across[0]], cell[across[1]]}; }
    static std::int64_t areaOf(const Box2i& box) noexcept { return box.extent().x * box.extent().y; }

    /// The cells of a layer, and perhaps of all beyond it.
    [[nodiscard]] Box3i cellsOf(int layer, bool andBeyond = false) const noexcept {
        Box3i cells = indexRange();
        cells.min[Major] = (firstCell_ & ~3) + 4 * layer;
        if (!andBeyond) cells.max[Major] = cells.min[Major] + 4;
        return flipped(cells, Vec3i::from([this](int i) { return i == Major ? flip_ : 0; }));
    }

    /// Finds the columns that each layer can have marks in, and returns how many layers are dense enough for lanes.
    int chooseLayers() {
        const Vec2i start{sensor_.cell(across[0], 0), sensor_.cell(across[1], 0)};
        Vec2i low = start - Vec2i::all(1);
        Vec2i high = start;
        rectangles_ = std::vector<Box2i>(mostBeamLayers);  // resize would be shared by files with other flags
        for (int layer = mostBeamLayers, k = 0; layer-- > 0;) {
            for (; k < reaching_[layer]; ++k) {
                const Vec2i end = acrossOf(beam(k).cell);
                low = {lesser(low.x, end.x), lesser(low.y, end.y)};
                high = {greater(high.x, end.x), greater(high.y, end.y)};
            }
            // No slope is above one.
            const int reach = 4 * layer + 6;
            rectangles_[std::size_t(layer)] = {
                Vec2i::from([&](int i) { return greater(low[i], start[i] - reach) & ~3; }),
                Vec2i::from([&](int i) { return (lesser(high[i], start[i] + reach) | 3) + 1; })};
        }

        // Looking at this many columns costs as much as one beam's exact walk through a layer.
        constexpr std::int64_t columnsPerBeam = 128;
        constexpr std::int64_t mostColumns = 1 << 19;
        int layers = 0;
        for (const Box2i& rectangle : rectangles_) {
            const Box2i grown = enclosing(window_, rectangle);
            if (areaOf(rectangle) > columnsPerBeam * reaching_[layers] || areaOf(grown) > mostColumns) break;
            window_ = grown;
            ++layers;
        }
        rowBytes_ = static_cast<std::int32_t>(window_.extent().x) * columnBytes;
        return layers;
    }

    [[nodiscard]] std::int32_t columnOf(const Vec2i& place) const noexcept {
        return (place.x - window_.min.x + 1) * columnBytes + (place.y - window_.min.y) * rowBytes_;
    }

    void setLanes() {
        const int count = reaching_[0];
        room_.columns.resize(greater(room_.columns.size(), std::size_t(areaOf(window_) + 1) * columnBytes));
        room_.doubtful.resize(greater(room_.doubtful.size(), std::size_t(count)));
        const std::size_t blocks = std::size_t(count) / BeamLanes::count + 1;
        room_.lanes.resize(greater(room_.lanes.size(), blocks));
        room_.lanes[blocks - 1] = {};
        std::ranges::fill(room_.lanes[blocks - 1].endSlab, -1);
        for (int k = 0; k < count; ++k)
            setLane(room_.lanes[std::size_t(k) / BeamLanes::count], k % BeamLanes::count, beam(k));
    }

    VOXWALK_ALWAYS_INLINE void setLane(BeamLanes& lanes, int lane, const Beam& given) const noexcept {
        const Vec3d direction = given.end - sensor_.point();
        const double unitsPerSlab = beamUnit / magnitudeOf(direction[Major]);
        // The first slab is only crossed in part, but is stepped through as a whole one.
        const double behind = 1 - sensor_.rest(Major, flip_);
        double slope[2];
        double rest[2];
        Vec2i start;
        VOXWALK_UNROLL
        for (int i = 0; i < 2; ++i) {
            const std::int64_t to = rankOf(given.end[across[i]]);
            const std::int64_t from = rankOf(sensor_.point()[across[i]]);
            const std::int32_t flip = -std::int32_t{to < from};
            slope[i] = magnitudeOf(direction[across[i]]) * unitsPerSlab;
            rest[i] = to == from ? 0.5 : sensor_.rest(across[i], flip);
            start[i] = sensor_.cell(across[i], flip) ^ flip;
            lanes.slope[i][lane] = static_cast<std::int32_t>(slope[i]);
            lanes.rest[i][lane] = static_cast<std::int32_t>(rest[i] * beamUnit + slope[i] * behind) + beamGuard;
            lanes.step[i][lane] = (flip | 1) * (i == 0 ? columnBytes : rowBytes_);
        }
        lanes.order[lane] = static_cast<std::int32_t>(rest[0] * slope[1] - rest[1] * slope[0]) + beamGuard;
        lanes.column[lane] = columnOf(start);
        lanes.endSlab[lane] = (given.cell[Major] ^ flip_) - (firstCell_ & ~3);
        lanes.endColumn[lane] = window_.contains(acrossOf(given.cell)) ? columnOf(acrossOf(given.cell)) : 0;
    }

    void cross(int layer) {
        std::uint8_t* const columns = room_.columns.data();
        const int doubtful = crossLayer({.beams = room_.lanes.data(),
                                         .count = reaching_[layer],
                                         .passing = reaching_[layer + 1],
                                         .firstSlab = layer == 0 ? firstCell_ & 3 : 4 * layer,
                                         .isFirst = layer == 0,
                                         .columns = columns,
                                         .doubtful = room_.doubtful.data()});
        for (const std::int32_t k : std::span(room_.doubtful).first(std::size_t(doubtful)))
            marks_.cross({sensor_.point(), beam(k).end}, cellsOf(layer));
        for (int k = reaching_[layer + 1]; k < reaching_[layer]; ++k) {
            const BeamLanes& lanes = room_.lanes[std::size_t(k) / BeamLanes::count];
            const int lane = k % BeamLanes::count;
            columns[lanes.endColumn[lane] + (lanes.endSlab[lane] & 3)] |=
                static_cast<std::uint8_t>(beam(k).isHit ? 3 : 1);
        }
        std::memset(columns, 0, columnBytes);

        const Box2i& rectangle = rectangles_[std::size_t(layer)];
        Vec3i corner = cellsOf(layer).min;
        for (corner[across[1]] = rectangle.min.y; corner[across[1]] < rectangle.max.y; corner[across[1]] += 4) {
            for (corner[across[0]] = rectangle.min.x; corner[across[0]] < rectangle.max.x; corner[across[0]] += 4)
                gatherBrick(corner, columns + columnOf(acrossOf(corner)));
        }
    }

    /// Moves the marks of 4 x 4 columns to their brick. A cell's byte has bit 0 if it is crossed, and bit 1 if it is
    /// hit.
    VOXWALK_ALWAYS_INLINE void gatherBrick(const Vec3i& corner, std::uint8_t* first) {
        std::uint64_t columns[4][4];
        std::uint64_t any = 0;
        VOXWALK_UNROLL
        for (int row = 0; row < 4; ++row) {
            std::memcpy(columns[row], first + row * rowBytes_, sizeof columns[row]);
            any |= (columns[row][0] | columns[row][1]) | (columns[row][2] | columns[row][3]);
        }
        if (any == 0) return;

        // Each slab has a byte of the two words of each kind, with a bit for each column of two rows.
        std::uint64_t crossed[2] = {};
        std::uint32_t hit[2] = {};
        constexpr std::uint64_t lowBits = 0x0101010101010101;
        VOXWALK_UNROLL
        for (int row = 0; row < 4; ++row) {
            std::memset(first + row * rowBytes_, 0, sizeof columns[row]);
            VOXWALK_UNROLL
            for (int k = 0; k < 4; ++k) {
                crossed[row / 2] |= (columns[row][k] & lowBits) << (row % 2 * 4 + k);
                hit[row / 2] |= static_cast<std::uint32_t>(columns[row][k] >> 1 & lowBits) << (row % 2 * 4 + k);
            }
        }
        const auto inSlabs = [](std::uint64_t both) {
            return static_cast<std::uint32_t>(both | both >> 32 | both >> 32 << 8);
        };
        Marks::Brick& brick = marks_.brickAt(corner);
        brick.crossed |= asChildren(inSlabs(crossed[0]), inSlabs(crossed[1]));
        if ((hit[0] | hit[1]) != 0) brick.hit |= asChildren(hit[0], hit[1]);
    }

    /// A brick's mask, from a byte for each slab of its first two rows and of its last two.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t asChildren(std::uint32_t lowRows,
                                                                 std::uint32_t highRows) const noexcept {
        std::uint64_t children = 0;
        VOXWALK_UNROLL
        for (int slab = 0; slab < 4; ++slab) {
            std::uint64_t cells = (lowRows >> 8 * slab & 255) | (highRows >> 8 * slab & 255) << 8;
            // Moves its rows apart, and then its columns, as far as the major axis must come between them.
            if constexpr (Major < 2) {
                cells = (cells | cells << 24) & 0x000000ff000000ff;
                cells = (cells | cells << 12) & 0x000f000f000f000f;
            }
            if constexpr (Major < 1) {
                cells = (cells | cells << 6) & 0x0303030303030303;
                cells = (cells | cells << 3) & 0x1111111111111111;
            }
            children |= cells << ((slab ^ (flip_ & 3)) << 2 * Major);
        }
        return children;
    }

    const Sensor& sensor_;
    std::int32_t flip_;
    std::int32_t firstCell_;  // on the major axis, mirrored
    const Beam* beams_;
    std::span<const std::uint32_t> order_;
    const int* reaching_;
    FaceRoom& room_;
    Marks& marks_;

    std::vector<Box2i> rectangles_;  // by layer, of whole bricks
    Box2i window_;                   // around those of the layers that the lanes take
    std::int32_t rowBytes_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
