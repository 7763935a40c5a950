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
#include "native.hpp"
#include "vox_writer.hpp"

namespace voxwalk {

/// How a saved volume stands in the world. tryLoad gives both back.
struct SaveOptions {
    Grid3d grid{};      ///< The origin and the size of its cells.
    Axis up = Axis::y;  ///< The axis that points up.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// Runs `encode(bytes)`, and hands the bytes to `deliver` only if that succeeds. `deliver` returns an error code.
template <class Encode, class Deliver>
auto encodeAndDeliver(Encode encode, Deliver deliver) {
    return unlessOutOfMemory([&] {
        std::string bytes;
        auto result = encode(bytes);
        if (const std::error_code error = result ? deliver(bytes) : std::error_code()) {
            return decltype(result)(FileError("it cannot be written: " + error.message()));
        }
        return result;
    });
}

template <class Encode>
auto writeTo(const std::filesystem::path& path, Encode encode) {
    return naming(path, encodeAndDeliver(encode, [&](std::string_view bytes) { return replaceFile(path, bytes); }));
}

template <class Encode>
auto writeTo(std::ostream& stream, Encode encode) {
    return encodeAndDeliver(encode, [&](std::string_view bytes) {
        stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush();
        return stream ? std::error_code() : std::make_error_code(std::errc::io_error);
    });
}

/// Whether other programs would take a file of this name for one of theirs.
template <class Target>
bool hasForeignName(const Target& target) {
    if constexpr (std::derived_from<Target, std::ostream>) {
        return false;
    } else {
        std::u8string extension = std::filesystem::path(target).extension().u8string();
        for (char8_t& letter : extension) letter |= u8'a' ^ u8'A';  // lower case; the dot has that bit already
        return extension == u8".vox" || extension == u8".binvox" || extension == u8".bt";
    }
}

}  // namespace detail

/// Saves `volume` in voxwalk's own format, .vxw, to a path or a binary stream. Returns the bytes written, or an error.
///
/// If it fails, a file that was at the path is as it was. A name that ends in .vox, .binvox or .bt is refused.
/// Equal volumes give the same bytes, if equal voxels have the same bytes.
template <class Target, Volume Source>
FileResult<std::size_t> trySave(Target&& target, const Source& volume, const SaveOptions& options = {}) {
    return detail::writeTo(target, [&](std::string& bytes) -> FileResult<std::size_t> {
        if (detail::hasForeignName(target)) return FileError("save writes .vxw files; for .vox, call saveVox");
        if (!detail::isUsableGrid(options.grid.origin(), options.grid.cellSize())) {
            return FileError("the grid's cell size is not between 1e-300 and 1e300");
        }
        bytes = detail::native::write(volume.view(), options.grid, options.up);
        return bytes.size();
    });
}

/// As trySave, but throws FileError.
template <class Target, Volume Source>
void save(Target&& target, const Source& volume, const SaveOptions& options = {}) {
    trySave(target, volume, options).valueOrThrow();
}

/// Saves `volume` for MagicaVoxel, to a path or a binary stream. Returns whether colours were reduced, or an error.
///
/// MagicaVoxel has z up. If the volume's `up` is y, its cell (x, y, z) is written as (z, x, y); if x, as (y, z, x).
/// If it fails, a file that was at the path is as it was.
template <class Target, Volume Source>
    requires std::same_as<VoxelOf<Source>, Voxel>
FileResult<VoxReport> trySaveVox(Target&& target, const Source& volume, Axis up = Axis::z) {
    return detail::writeTo(target,
                           [&](std::string& bytes) { return detail::vox::Writer(volume.view(), up).write(bytes); });
}

/// As trySaveVox, but throws FileError.
template <class Target, Volume Source>
    requires std::same_as<VoxelOf<Source>, Voxel>
VoxReport saveVox(Target&& target, const Source& volume, Axis up = Axis::z) {
    return trySaveVox(target, volume, up).valueOrThrow();
}

}  // namespace voxwalk::inline VOXWALK_ISA
