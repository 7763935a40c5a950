// Saving a volume, to a path or a stream.
#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <system_error>

#include "disk.hpp"
#include "error.hpp"
#include "formats/native.hpp"
#include "formats/vox_writer.hpp"
#include "text.hpp"

namespace voxwalk {

/// How a saved volume stands in the world. tryLoad gives both back.
struct SaveOptions {
    Grid3d grid{};      ///< The origin and the size of its cells.
    Axis up = Axis::y;  ///< The axis that points up.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Runs `encode(bytes)`, and hands the bytes to `deliver` only if that succeeds. `deliver` returns an error code.
template <class Encode, class Deliver>
auto encodeAndDeliver(Encode encode, Deliver deliver) {
    return unlessOutOfMemory([&] {
        std::string bytes;
        return encode(bytes).and_then(
            [&](const auto& report) { return writingResult(deliver(bytes)).transform([&] { return report; }); });
    });
}

template <class Encode>
auto writeTo(const std::filesystem::path& path, Encode encode) {
    return naming(path, encodeAndDeliver(encode, [&](std::string_view bytes) { return replaceFile(path, bytes); }));
}

template <class Encode>
auto writeTo(std::ostream& stream, Encode encode) {
    return encodeAndDeliver(encode, [&](std::string_view bytes) { return writeToStream(stream, bytes); });
}

/// Whether other programs would take a file of this name for one of theirs.
template <class Target>
bool hasForeignName(const Target& target) {
    if constexpr (std::derived_from<Target, std::ostream>) {
        return false;
    } else {
        const std::u8string name = std::filesystem::path(target).extension().u8string();
        const std::string extension = lowerCase(std::string(name.begin(), name.end()));
        return extension == ".vox" || extension == ".binvox" || extension == ".bt" || extension == ".ot";
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Saves `volume` in voxwalk's own format, .vxw, to a path or a binary stream. Returns the bytes written, or an error.
///
/// If it fails, a file that was at the path is as it was. A name that ends in .vox, .binvox, .bt or .ot is refused.
/// Equal volumes give the same bytes, if equal voxels have the same bytes. No padding is written: see hasNoPadding.
template <class Target, Volume Source>
[[nodiscard]] FileResult<std::size_t> trySave(Target&& target, const Source& volume, const SaveOptions& options = {}) {
    return detail::writeTo(target, [&](std::string& bytes) -> FileResult<std::size_t> {
        if (detail::hasForeignName(target)) return detail::refusal("save writes .vxw files; for .vox, call saveVox");
        if (!detail::isUsableGrid(options.grid.origin(), options.grid.cellSize())) {
            return detail::refusal("the grid's cell size is not between 1e-300 and 1e300 in magnitude");
        }
        bytes = detail::native::write(detail::treeOf(volume), options.grid, options.up);
        return bytes.size();
    });
}

/// As trySave, but throws FileError.
template <class Target, Volume Source>
void save(Target&& target, const Source& volume, const SaveOptions& options = {}) {
    detail::valueOrThrow(trySave(target, volume, options));
}

/// Saves what tryLoad gave: the volume, with its grid and its up axis.
template <class Target, class V, class Allocator>
[[nodiscard]] FileResult<std::size_t> trySave(Target&& target, const FileContents<V, Allocator>& contents) {
    return trySave(target, contents.volume, {contents.grid, contents.up});
}

/// As trySave, but throws FileError.
template <class Target, class V, class Allocator>
void save(Target&& target, const FileContents<V, Allocator>& contents) {
    detail::valueOrThrow(trySave(target, contents));
}

/// Saves `volume` for MagicaVoxel, to a path or a binary stream. Returns whether colours were reduced, or an error.
///
/// MagicaVoxel has z up. If the volume's `up` is y, its cell (x, y, z) is written as (z, x, y); if x, as (y, z, x).
/// If it fails, a file that was at the path is as it was.
template <class Target, Volume Source>
    requires std::same_as<VoxelOf<Source>, Voxel>
[[nodiscard]] FileResult<VoxReport> trySaveVox(Target&& target, const Source& volume, Axis up = Axis::z) {
    return detail::writeTo(
        target, [&](std::string& bytes) { return detail::vox::Writer(detail::treeOf(volume), up).write(bytes); });
}

/// As trySaveVox, but throws FileError.
template <class Target, Volume Source>
    requires std::same_as<VoxelOf<Source>, Voxel>
[[nodiscard]] VoxReport saveVox(Target&& target, const Source& volume, Axis up = Axis::z) {
    return detail::valueOrThrow(trySaveVox(target, volume, up));
}

/// Saves what tryLoad gave, upright. A .vox file has no place for its grid.
template <class Target, class Allocator>
[[nodiscard]] FileResult<VoxReport> trySaveVox(Target&& target, const FileContents<Voxel, Allocator>& contents) {
    return trySaveVox(target, contents.volume, contents.up);
}

/// As trySaveVox, but throws FileError.
template <class Target, class Allocator>
[[nodiscard]] VoxReport saveVox(Target&& target, const FileContents<Voxel, Allocator>& contents) {
    return detail::valueOrThrow(trySaveVox(target, contents));
}

}  // namespace voxwalk::inline VOXWALK_BUILD
