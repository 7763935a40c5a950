// Writing a MagicaVoxel file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "../../support/joined.hpp"
#include "../bytes.hpp"
#include "../contents.hpp"
#include "colour_groups.hpp"
#include "vox_chunks.hpp"

namespace voxwalk {

/// What it took to fit a volume into a .vox file.
struct VoxReport {
    std::size_t models = 0;       ///< The models of at most 256 x 256 x 256 that it was split into.
    std::size_t colours = 0;      ///< The different voxels that the volume has.
    bool coloursReduced = false;  ///< Whether those were more than 255, so that the file has only near matches.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD::vox {

inline constexpr std::int32_t modelEdge = 256;

// Sizes in the file are signed 32-bit integers. A cell takes 4 bytes and a model under 256, so these stay below 2^31.
// They are also within the default LoadLimits, so what is written can be read.
inline constexpr std::uint64_t mostCells = 500'000'000;
inline constexpr std::size_t mostModels = 100'000;

class Writer {
public:
    Writer(const TreeOf<Voxel>& volume, Axis up) noexcept : volume_(volume), up_(static_cast<int>(up)) {}

    /// Adds the file to `out`, which is empty.
    FileResult<VoxReport> write(std::string& out) {
        if (countCells(volume_.pool) > mostCells) return tooMany(mostCells, " cells");
        choosePalette();
        if (!splitIntoModels()) return tooMany(mostModels, " models");
        // MagicaVoxel expects a model, if only an empty one.
        if (tiles_.empty()) tiles_[{}].size = Vec3i::all(1);

        out = signature;
        append(out, std::int32_t{150});
        writeChunk(out, "MAIN", [] {});
        writeModels(out);
        writeGraph(out);
        writePalette(out);
        overwrite(out, headerBytes - 4, static_cast<std::int32_t>(out.size() - headerBytes));
        return VoxReport{tiles_.size(), indices_.size(), indices_.size() > 255};
    }

private:
    /// One model's share of the volume.
    struct Tile {
        Vec3i corner;
        Vec3i size;
        std::string voxels;
    };

    static std::unexpected<FileError> tooMany(std::uint64_t most, const char* what) {
        return refusal(joined("the volume is too large for a .vox file, which holds at most ", most, what));
    }

    /// Turns the axes, without mirroring, so that z is up.
    [[nodiscard]] Vec3i upright(const Vec3i& cell) const noexcept {
        return Vec3i::from([&](int i) { return cell[(up_ + 1 + i) % 3]; });
    }

    void choosePalette() {
        std::unordered_map<std::uint32_t, std::uint64_t> cellsOf;
        forEachRegion(volume_, indexRange(), [&](const Box3i& region, Voxel voxel) {
            const Point edges = region.extent();
            cellsOf[__builtin_bit_cast(std::uint32_t, voxel)] += std::uint64_t(edges.x * edges.y * edges.z);
        });
        std::vector<WeightedColour> colours;
        colours.reserve(cellsOf.size());
        for (const auto& [voxel, cells] : cellsOf) colours.push_back({__builtin_bit_cast(Channels, voxel), cells});

        std::uint8_t index = 0;
        for (const ColourGroup& group : groupColours(colours, 255)) {
            palette_[++index] = __builtin_bit_cast(Voxel, group.mean);
            for (const WeightedColour& colour : group.colours)
                indices_[__builtin_bit_cast(std::uint32_t, colour.channels)] = index;
        }
    }

    /// Returns false if there would be too many.
    bool splitIntoModels() {
        const Vec3i origin = upright(tightBounds(volume_.pool).min);
        Tile* tile = nullptr;
        return forEachCell(volume_, indexRange(), [&](const Vec3i& stored, Voxel voxel) {
            const Vec3i cell = upright(stored);
            const Vec3i corner = origin + (cell - origin) / modelEdge * modelEdge;
            if (tile == nullptr || tile->corner != corner) tile = &tiles_[{corner.z, corner.y, corner.x}];
            const Vec3i at = cell - corner;
            tile->corner = corner;
            tile->size = Vec3i::from([&](int i) { return greater(tile->size[i], at[i] + 1); });
            append(tile->voxels, at.as<std::uint8_t>(), indices_[__builtin_bit_cast(std::uint32_t, voxel)]);
            return tiles_.size() <= mostModels;
        });
    }

    template <class WriteContent>
    static void writeChunk(std::string& out, std::string_view id, WriteContent writeContent) {
        out += id;
        append(out, std::int32_t{0}, std::int32_t{0});
        const std::size_t start = out.size();
        writeContent();
        overwrite(out, start - 8, static_cast<std::int32_t>(out.size() - start));
    }

    static void writeDictionary(std::string& out, std::initializer_list<std::string_view> keysAndValues = {}) {
        append(out, static_cast<std::int32_t>(keysAndValues.size() / 2));
        for (const std::string_view text : keysAndValues) {
            append(out, static_cast<std::int32_t>(text.size()));
            out += text;
        }
    }

    void writeModels(std::string& out) const {
        for (const auto& entry : tiles_) {
            const Tile& tile = entry.second;
            writeChunk(out, "SIZE", [&] { append(out, tile.size); });
            writeChunk(out, "XYZI", [&] {
                append(out, static_cast<std::int32_t>(tile.voxels.size() / 4));
                out += tile.voxels;
            });
        }
    }

    template <class WriteFields>
    static void writeNode(std::string& out, std::string_view kind, std::int32_t id, WriteFields writeFields) {
        writeChunk(out, kind, [&] {
            append(out, id);
            writeDictionary(out);
            writeFields();
        });
    }

    /// A transform whose child is the next node.
    static void writeTransform(std::string& out, std::int32_t id, std::int32_t layer, const Vec3i& by) {
        const std::int32_t reserved = -1;
        const std::int32_t frames = 1;
        writeNode(out, "nTRN", id, [&] {
            append(out, id + 1, reserved, layer, frames);
            writeDictionary(out, {"_t", joined(by.x, " ", by.y, " ", by.z)});
        });
    }

    /// The shape that MagicaVoxel itself saves: a transform, a group, and a transform and a shape for each model.
    void writeGraph(std::string& out) const {
        const auto count = static_cast<std::int32_t>(tiles_.size());
        writeTransform(out, 0, -1, {});
        writeNode(out, "nGRP", 1, [&] {
            append(out, count);
            for (std::int32_t model = 0; model < count; ++model) append(out, 2 + 2 * model);
        });
        std::int32_t model = 0;
        for (const auto& [key, tile] : tiles_) {
            writeTransform(out, 2 + 2 * model, 0, tile.corner + tile.size / 2);
            writeNode(out, "nSHP", 3 + 2 * model, [&] {
                append(out, std::int32_t{1}, model);
                writeDictionary(out);
            });
            ++model;
        }
        writeChunk(out, "LAYR", [&] {
            append(out, std::int32_t{0});
            writeDictionary(out);
            append(out, std::int32_t{-1});
        });
    }

    void writePalette(std::string& out) const {
        for (std::int32_t index = 1; index < 256; ++index) {
            const int glow = palette_[std::size_t(index)].illumination;
            if (glow == 0) continue;
            // Four decimals, spelled out because printf's point follows the locale.
            const std::string digits = joined(100000 + glow * 10000 / 255);
            writeChunk(out, "MATL", [&] {
                append(out, index);
                writeDictionary(out, {"_type", "_emit", "_emit", digits.substr(1, 1) + '.' + digits.substr(2)});
            });
        }
        writeChunk(out, "RGBA", [&] {
            for (std::size_t entry = 0; entry < palette_.size(); ++entry) {
                const Voxel voxel = palette_[(entry + 1) % palette_.size()];
                append(out, voxel.r, voxel.g, voxel.b, std::uint8_t{255});
            }
        });
    }

    TreeOf<Voxel> volume_;
    int up_;
    Palette palette_{};
    std::unordered_map<std::uint32_t, std::uint8_t> indices_;
    std::map<std::array<std::int32_t, 3>, Tile> tiles_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::vox
