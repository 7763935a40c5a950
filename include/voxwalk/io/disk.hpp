// Paths in messages, and replacing a file all at once.
#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

#include "error.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// `result`, with the file's name in UTF-8 added to its error.
template <class T>
FileResult<T> naming(const std::filesystem::path& path, FileResult<T> result) {
    if (result) return result;
    const std::u8string name = path.u8string();
    return FileError(result.error().cause(), result.error().offset(), {name.begin(), name.end()});
}

/// Why a file stream has just failed.
inline std::error_code lastSystemError() noexcept { return {errno != 0 ? errno : EIO, std::generic_category()}; }

inline std::error_code writeAndClose(std::ofstream& file, std::string_view bytes) {
    file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    file.close();
    return file ? std::error_code() : lastSystemError();
}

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

/// Writes a new file beside the old one, and renames it only once it is whole.
inline std::error_code replaceFile(const std::filesystem::path& path, std::string_view bytes) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::file_status old = fs::status(path, ignored);
    errno = 0;
    if (fs::exists(old)) {
        // Opening to append changes nothing, and fails on what may not be written. A device or pipe is not replaced.
        std::ofstream file(path, std::ios::binary | std::ios::app);
        if (!file) return lastSystemError();
        if (!fs::is_regular_file(old)) return writeAndClose(file, bytes);
    }
    std::error_code error;
    const fs::path target = endOfLinks(path, error);  // so that a link stays a link
    if (error) return error;

    std::random_device random;
    const fs::path draft = target.parent_path() / (".voxwalk-" + std::to_string(random()) + std::to_string(random()));
    std::ofstream file(draft, std::ios::binary);
    if (!file) return lastSystemError();
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    error = writeAndClose(file, bytes);
    if (!error) fs::rename(draft, target, error);
    if (error) fs::remove(draft, ignored);
    return error;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
