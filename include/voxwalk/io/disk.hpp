// Replacing a file all at once, so that neither a failure nor a power cut leaves half of it.
//
// The bytes go to a draft in the same folder, which is flushed to the disk and then renamed over the old file. The
// standard library can neither flush a file nor create it with given permissions, so each system has its own Draft.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "../support/joined.hpp"
#include "error.hpp"

#ifdef _WIN32
#include "draft_windows.hpp"
#else
#include "draft_posix.hpp"
#endif

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Where `path` leads through any symbolic links. Unlike with std::filesystem::canonical, nothing need be there.
inline std::filesystem::path endOfLinks(std::filesystem::path path, std::error_code& error) {
    constexpr int mostLinks = 40;
    std::error_code ignored;
    for (int links = 0; !error && std::filesystem::is_symlink(path, ignored); ++links) {
        path = path.parent_path() / std::filesystem::read_symlink(path, error);
        if (links == mostLinks) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
    }
    return path;
}

/// Whether `path` is a device or a pipe. Those are written to, and not replaced.
inline bool isSpecialFile(const std::filesystem::path& path) noexcept {
    std::error_code ignored;
    return std::filesystem::is_other(path, ignored);
}

/// Opens `draft` beside what `path` leads to, so that a link stays a link.
inline std::error_code openDraft(Draft& draft, const std::filesystem::path& path) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) return std::make_error_code(std::errc::is_a_directory);
    if (!path.has_filename()) return std::make_error_code(std::errc::no_such_file_or_directory);
    error.clear();
    const std::filesystem::path target = endOfLinks(path, error);
    std::random_device random;
    const std::string name = joined(".voxwalk-", random(), random());
    return error ? error : draft.open(target.parent_path() / name, target);
}

inline std::error_code writeToStream(std::ostream& stream, std::string_view bytes) {
    stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush();
    return stream ? std::error_code() : std::make_error_code(std::errc::io_error);
}

inline std::error_code replaceFile(const std::filesystem::path& path, std::string_view bytes) {
    if (isSpecialFile(path)) {
        std::ofstream file(path, std::ios::binary);
        return writeToStream(file, bytes);
    }
    Draft draft;
    const std::error_code error = openDraft(draft, path);
    return error ? error : draft.publish(bytes);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Makes `bytes` the contents of the file at `path`, as save does: the old file stays until the new one is whole and
/// on the disk, and the new one is never readable by anyone who could not read the old.
[[nodiscard]] inline FileResult<void> tryWriteFile(const std::filesystem::path& path,
                                                   std::span<const std::byte> bytes) {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return detail::naming(path, detail::writingResult(detail::replaceFile(path, text)));
}

/// The error that writing to `path` would give at its start, if any. It changes nothing, so ask before long work.
[[nodiscard]] inline FileResult<void> checkWritable(const std::filesystem::path& path) {
    if (detail::isSpecialFile(path)) return {};
    detail::Draft draft;
    return detail::naming(path, detail::writingResult(detail::openDraft(draft, path)));
}

}  // namespace voxwalk::inline VOXWALK_BUILD
