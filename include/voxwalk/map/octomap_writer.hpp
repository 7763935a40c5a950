// Writing log-odds as OctoMap's .bt or .ot, pruned as OctoMap prunes them.
//
// A node's bytes come before its children's, but depend on them. So room is left and filled in afterwards, and where
// the children turn out to be all alike, their bytes are taken back.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "octomap_reader.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::octomap {

enum class Format : std::uint8_t { binary, full };

class Writer {
public:
    Writer(const Odds& odds, Format format) noexcept : odds_(odds), format_(format) {}

    /// Returns the number of bytes.
    FileResult<std::size_t> write(const Grid3d& grid, std::string& bytes) {
        const double resolution = grid.cellSize().x;
        if (resolution < 0 || grid != Grid3d({}, resolution) || !isUsableGrid({}, grid.cellSize()))
            return refusal("OctoMap's files need a grid with its origin at zero, and one positive cell size");
        std::vector<Vec3i> corners;
        for (const auto& [corner, chunk] : odds_.chunks) {
            if (chunk.used() == 0) continue;
            if (!Cube().box().contains(corner))
                return refusal(
                    "the map has cells outside OctoMap's range of -32768 to 32767: crop it, or use larger cells");
            corners.push_back(corner);
        }

        const Summary root = writeNode({}, corners);
        std::array<char, 32> digits{};
        const std::string_view res(digits.data(),
                                   std::to_chars(digits.data(), digits.data() + digits.size(), resolution).ptr);
        bytes = joined(format_ == Format::full ? fullSignature : bt::signature, "\nid OcTree\nsize ", root.nodes,
                       "\nres ", res, "\ndata\n", body_);
        return bytes.size();
    }

private:
    struct Summary {
        LogOdds odds = unknownOdds;  ///< The highest within it.
        std::uint64_t nodes = 0;     ///< 0 if it is unknown, and 1 for a leaf.
    };

    /// `corners` are those of the chunks that meet `cube`.
    Summary writeNode(const Cube& cube, std::span<Vec3i> corners) {
        if (corners.empty()) return {};
        if (cube.edge <= 4) {
            const std::uint32_t entry = cursor_[cube.corner];
            if (cube.edge == 1 || Odds::isShared(entry)) return writeLeaf(odds_[entry][childAt(cube.corner, 0)]);
        }

        const std::size_t start = body_.size();
        body_.append(format_ == Format::full ? sizeof(float) + 1 : 2, '\0');
        Summary whole{unknownOdds, 1};
        unsigned codes = 0;
        unsigned known = 0;
        bool areAlike = true;
        for (int child = 0; child < 8; ++child) {
            const Cube octant = cube.octant(child);
            std::span<Vec3i> inside = corners;
            if (cube.edge > 16) {
                const auto others =
                    std::ranges::partition(corners, [&](const Vec3i& corner) { return octant.box().contains(corner); });
                inside = corners.first(corners.size() - others.size());
                corners = others;
            }
            const Summary part = writeNode(octant, inside);
            areAlike = areAlike && part.nodes <= 1 && (child == 0 || part.odds == whole.odds);
            whole = {greater(whole.odds, part.odds), whole.nodes + part.nodes};
            codes |= (part.nodes > 1                       ? 3U
                      : part.nodes == 0                    ? 0U
                      : part.odds >= odds_.model.threshold ? 2U
                                                           : 1U)
                     << 2 * child;
            known |= unsigned{part.nodes != 0} << child;
        }

        if (areAlike) {
            body_.resize(start);
            return writeLeaf(whole.odds);
        }
        if (format_ == Format::full) {
            overwrite(body_, start, static_cast<float>(whole.odds * logOddsStep));
            overwrite(body_, start + sizeof(float), static_cast<std::uint8_t>(known));
        } else {
            overwrite(body_, start, static_cast<std::uint16_t>(codes));
        }
        return whole;
    }

    Summary writeLeaf(LogOdds odds) {
        if (odds == unknownOdds) return {};
        if (format_ == Format::binary)
            return {odds >= odds_.model.threshold ? odds_.model.highest : odds_.model.lowest, 1};
        append(body_, static_cast<float>(odds * logOddsStep), std::uint8_t{0});
        return {odds, 1};
    }

    const Odds& odds_;
    Format format_;
    ChunkCursor<const ChunkTable> cursor_{odds_.chunks};
    std::string body_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::octomap
