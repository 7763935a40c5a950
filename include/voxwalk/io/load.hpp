// Loading a file of any format that voxwalk knows.
#pragma once

#include <cerrno>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "../support/joined.hpp"
#include "contents.hpp"
#include "error.hpp"
#include "formats/binvox.hpp"
#include "formats/bt.hpp"
#include "formats/native.hpp"
#include "formats/vox.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class V, class Allocator>
using FormatReader = void (*)(Input&, const LoadLimits&, FileContents<V, Allocator>&);

/// The reader for a file that starts like this, or null. Names prove nothing: SLAB6 files also end in .vox.
template <class V, class Allocator>
FormatReader<V, Allocator> readerFor(std::string_view start) noexcept {
    if (start.starts_with(native::signature)) return native::read;
    if constexpr (std::same_as<V, Voxel>) {
        const std::string_view text = withoutByteOrderMark(start);
        if (start.starts_with(vox::signature)) return vox::read;
        if (text.starts_with(binvox::signature)) return binvox::read;
        if (text.starts_with(bt::signature) || start.starts_with(bt::legacySignature)) return bt::read;
    }
    return nullptr;
}

template <class V>
const char* whyUnreadable(std::string_view start) noexcept {
    if (start.empty()) return "the file is empty";
    if (!std::same_as<V, Voxel>)
        return "it is not a .vxw file, the only format that this voxel type can be loaded from";
    if (start.starts_with("# Octomap OcTree file"))
        return "it is an OctoMap .ot file: make a .bt of it with convert_octree";
    if (start.starts_with("version https://git-lfs"))
        return "it is a Git LFS pointer: fetch the file with git lfs pull";
    return "it is not a MagicaVoxel .vox, .binvox, OctoMap .bt or voxwalk .vxw file";
}

template <class V, class Allocator>
FileResult<FileContents<V, Allocator>> readBytes(std::string_view file, const LoadLimits& limits,
                                                 const Allocator& allocator) {
    const FormatReader<V, Allocator> read = readerFor<V, Allocator>(file);
    if (read == nullptr) return refusal(whyUnreadable<V>(file), 0);
    if (file.size() > limits.memoryBytes) return refusal(pastLimit("memoryBytes", limits.memoryBytes), 0);
    std::optional<FileError> fault;
    Input input(file, fault);
    FileContents<V, Allocator> contents{OctreeVolume<V, Allocator>(allocator)};
    read(input, limits, contents);
    if (limits.cells != LoadLimits().cells && contents.volume.cellCount() > limits.cells) {
        input.refuse(pastLimit("cells", limits.cells));
    }
    if (fault) return std::unexpected(*fault);
    return contents;
}

/// Reads to the end of `stream`, but no further than it takes to see that it is foreign or too long.
template <class V, class Allocator>
FileResult<FileContents<V, Allocator>> readStream(std::istream& stream, std::uintmax_t knownSize,
                                                  const LoadLimits& limits, const Allocator& allocator) {
    constexpr std::size_t pieceBytes = 1 << 16;
    std::string file;
    do {
        const std::size_t held = file.size();
        if (greater<std::uintmax_t>(held, knownSize) > limits.memoryBytes) {
            return refusal(pastLimit("memoryBytes", limits.memoryBytes), held);
        }
        // One byte more than the known size, so that the same read meets the end.
        file.resize(held == 0 ? pieceBytes : greater(held + pieceBytes, static_cast<std::size_t>(knownSize) + 1));
        stream.read(&file[held], static_cast<std::streamsize>(file.size() - held));
        file.resize(held + static_cast<std::size_t>(stream.gcount()));
    } while (stream && readerFor<V, Allocator>(file) != nullptr);
    if (stream.bad() || (!stream && !stream.eof())) return refusal("it cannot be read", file.size());
    return readBytes<V>(file, limits, allocator);
}

template <class V, class Allocator>
FileResult<FileContents<V, Allocator>> readFile(const std::filesystem::path& path, const LoadLimits& limits,
                                                const Allocator& allocator) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) return refusal("it is a folder, not a file");
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    errno = 0;
    std::ifstream file(path, std::ios::binary);
    if (!file)
        return refusal(joined("it cannot be opened: ", std::generic_category().message(errno != 0 ? errno : EIO)));
    return readStream<V>(file, error ? 0 : size, limits, allocator);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The contents of a .vox, .binvox, .bt or .vxw file, told apart by its first bytes, or an error with the cause and
/// the offset. Never a partial volume. The volume takes all its memory from `allocator`.
///
/// Only a .vxw file can hold a voxel type other than Voxel, and it is refused for a type with other fields than
/// the one that it was saved with.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
[[nodiscard]] FileResult<FileContents<V, Allocator>> tryLoad(std::span<const std::byte> bytes,
                                                             const LoadLimits& limits = {},
                                                             const Allocator& allocator = {}) {
    const std::string_view file(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return detail::unlessOutOfMemory([&] { return detail::readBytes<V>(file, limits, allocator); });
}

/// The same for all that is left of a binary stream, which must not be set to throw.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
[[nodiscard]] FileResult<FileContents<V, Allocator>> tryLoad(std::istream& stream, const LoadLimits& limits = {},
                                                             const Allocator& allocator = {}) {
    return detail::unlessOutOfMemory([&] { return detail::readStream<V>(stream, 0, limits, allocator); });
}

/// The same for a file, which the error names.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
[[nodiscard]] FileResult<FileContents<V, Allocator>> tryLoad(const std::filesystem::path& path,
                                                             const LoadLimits& limits = {},
                                                             const Allocator& allocator = {}) {
    return detail::naming(path,
                          detail::unlessOutOfMemory([&] { return detail::readFile<V>(path, limits, allocator); }));
}

/// The volume of a path, a stream or bytes, as tryLoad reads it. Throws FileError where that gives one.
template <VoxelType V = Voxel, class Source, class Allocator = std::allocator<std::byte>>
[[nodiscard]] OctreeVolume<V, Allocator> load(Source&& source, const LoadLimits& limits = {},
                                              const Allocator& allocator = {}) {
    return detail::valueOrThrow(tryLoad<V>(source, limits, allocator)).volume;
}

}  // namespace voxwalk::inline VOXWALK_BUILD
