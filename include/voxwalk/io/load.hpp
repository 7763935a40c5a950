// Loading a file of any format that voxwalk knows.
#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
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
#include "source.hpp"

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
        if (bt::startsFile(start)) return bt::read;
    }
    return nullptr;
}

template <class V, class Allocator>
struct VolumeFormats {
    const LoadLimits& limits;
    const Allocator& allocator;

    static bool knows(std::string_view start) noexcept { return readerFor<V, Allocator>(start) != nullptr; }

    static const char* whyUnknown(std::string_view start) noexcept {
        if (!std::same_as<V, Voxel>)
            return "it is not a .vxw file, the only format that this voxel type can be loaded from";
        if (start.starts_with("# Octomap OcTree file"))
            return "it is an OctoMap .ot file: read it with loadMap, or make a .bt of it with convert_octree";
        return "it is not a MagicaVoxel .vox, .binvox, OctoMap .bt or voxwalk .vxw file";
    }

    [[nodiscard]] FileResult<FileContents<V, Allocator>> read(std::string_view file) const {
        std::optional<FileError> fault;
        Input input(file, fault);
        FileContents<V, Allocator> contents{OctreeVolume<V, Allocator>(allocator)};
        readerFor<V, Allocator>(file)(input, limits, contents);
        if (limits.cells != LoadLimits().cells && contents.volume.cellCount() > limits.cells) {
            input.refuse(pastLimit("cells", limits.cells));
        }
        if (fault) return std::unexpected(*fault);
        return contents;
    }
};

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
    return detail::readSource(bytes, detail::VolumeFormats<V, Allocator>{limits, allocator});
}

/// The same for all that is left of a binary stream, which must not be set to throw.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
[[nodiscard]] FileResult<FileContents<V, Allocator>> tryLoad(std::istream& stream, const LoadLimits& limits = {},
                                                             const Allocator& allocator = {}) {
    return detail::readSource(stream, detail::VolumeFormats<V, Allocator>{limits, allocator});
}

/// The same for a file, which the error names.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
[[nodiscard]] FileResult<FileContents<V, Allocator>> tryLoad(const std::filesystem::path& path,
                                                             const LoadLimits& limits = {},
                                                             const Allocator& allocator = {}) {
    return detail::readSource(path, detail::VolumeFormats<V, Allocator>{limits, allocator});
}

/// The volume of a path, a stream or bytes, as tryLoad reads it. Throws FileError where that gives one.
template <VoxelType V = Voxel, class Source, class Allocator = std::allocator<std::byte>>
[[nodiscard]] OctreeVolume<V, Allocator> load(Source&& source, const LoadLimits& limits = {},
                                              const Allocator& allocator = {}) {
    return detail::valueOrThrow(tryLoad<V>(source, limits, allocator)).volume;
}

}  // namespace voxwalk::inline VOXWALK_BUILD
