// The surface of a volume as few large quads, for the peers that trace meshes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>
#include <voxwalk/octree.hpp>

namespace bench {

namespace vw = voxwalk;

namespace faces {

/// A unit face in a plane, as row * 2^32 + column. Sorted faces go row by row.
using Face = std::int64_t;
inline constexpr Face nextRow = Face{1} << 32;

/// An axis, with the two that lie in its planes.
struct Frame {
    int normal;
    int column = normal == 1 ? 0 : 1;
    int row = 3 - normal - column;

    [[nodiscard]] Face faceOf(const vw::Vec3i& cell) const {
        return (cell[row] + Face{vw::indexLimit}) * nextRow + cell[column] + vw::indexLimit;
    }

    [[nodiscard]] vw::Vec3f cornerOf(int plane, Face face) const {
        vw::Vec<std::int64_t, 3> corner;
        corner[normal] = plane;
        corner[column] = face % nextRow - vw::indexLimit;
        corner[row] = face / nextRow - vw::indexLimit;
        return corner.as<float>();
    }
};

/// The faces between an occupied cell and an empty one, by plane.
template <class Vol>
std::map<int, std::vector<Face>> exposedFaces(const Vol& volume, const Frame& frame) {
    std::map<int, std::vector<Face>> planes;
    auto cursor = volume.cursor();
    const auto addSide = [&](const vw::Box3i& region, int plane, int beyond) {
        vw::Vec3i cell;
        cell[frame.normal] = beyond;
        for (cell[frame.row] = region.min[frame.row]; cell[frame.row] < region.max[frame.row]; ++cell[frame.row]) {
            for (int column = region.min[frame.column]; column < region.max[frame.column]; ++column) {
                cell[frame.column] = column;
                if (!cursor.getCell(cell)) planes[plane].push_back(frame.faceOf(cell));
            }
        }
    };
    volume.forEachRegion([&](const vw::Box3i& region, const auto&) {
        addSide(region, region.min[frame.normal], region.min[frame.normal] - 1);
        addSide(region, region.max[frame.normal], region.max[frame.normal]);
    });
    return planes;
}

/// Covers sorted `faces` with rectangles, each as wide and then as tall as can be: `emit(first, width, height)`.
template <class Emit>
void mergeGreedily(const std::vector<Face>& faces, Emit emit) {
    std::vector<std::uint8_t> covered(faces.size());
    const auto freeRun = [&](std::size_t index, Face first, Face limit) {
        Face run = 0;
        for (; run < limit && index < faces.size() && faces[index] == first + run && covered[index] == 0; ++index)
            ++run;
        return run;
    };
    for (std::size_t start = 0; start < faces.size(); ++start) {
        const Face first = faces[start];
        const Face width = freeRun(start, first, nextRow);
        if (width == 0) continue;
        Face height = 0;
        for (;; ++height) {
            const Face rowStart = first + height * nextRow;
            const std::ptrdiff_t index = std::ranges::lower_bound(faces, rowStart) - faces.begin();
            if (freeRun(static_cast<std::size_t>(index), rowStart, width) < width) break;
            std::fill_n(covered.begin() + index, width, 1);
        }
        emit(first, width, height);
    }
}

}  // namespace faces

/// The surface of `volume`, four corners a quad. Faces merge whatever their voxels, which favours the mesh.
template <class Vol>
std::vector<vw::Vec3f> mergedFaces(const Vol& volume) {
    using faces::Face;
    std::vector<vw::Vec3f> corners;
    for (const faces::Frame frame : {faces::Frame{0}, faces::Frame{1}, faces::Frame{2}}) {
        for (auto& plane : faces::exposedFaces(volume, frame)) {
            std::ranges::sort(plane.second);
            faces::mergeGreedily(plane.second, [&](Face first, Face width, Face height) {
                const Face below = first + height * faces::nextRow;
                for (const Face corner : {first, first + width, below + width, below}) {
                    corners.push_back(frame.cornerOf(plane.first, corner));
                }
            });
        }
    }
    return corners;
}

}  // namespace bench
