// Getting a file's bytes from a path, a stream or memory, and handing them to the reader of their format.
//
// `Formats` has the `limits`, and says whether it `knows` a file by its start, `whyUnknown` if not, and how to `read`
// it.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "contents.hpp"
#include "error.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class Formats>
auto readBytes(std::string_view file, const Formats& formats) -> decltype(formats.read(file)) {
    if (file.empty()) return refusal("the file is empty", 0);
    if (file.starts_with("version https://git-lfs"))
        return refusal("it is a Git LFS pointer: fetch the file with git lfs pull", 0);
    if (!Formats::knows(file)) return refusal(Formats::whyUnknown(file), 0);
    if (file.size() > formats.limits.memoryBytes)
        return refusal(pastLimit("memoryBytes", formats.limits.memoryBytes), 0);
    return formats.read(file);
}

/// Reads to the end of `stream`, but no further than it takes to see that it is foreign or too long.
template <class Formats>
auto readStream(std::istream& stream, std::uintmax_t knownSize, const Formats& formats) -> decltype(formats.read({})) {
    constexpr std::size_t pieceBytes = 1 << 16;
    const std::size_t most = formats.limits.memoryBytes;
    std::string file;
    do {
        const std::size_t held = file.size();
        if (greater<std::uintmax_t>(held, knownSize) > most) return refusal(pastLimit("memoryBytes", most), held);
        // One byte more than the known size, so that the same read meets the end.
        file.resize(held == 0 ? pieceBytes : greater(held + pieceBytes, static_cast<std::size_t>(knownSize) + 1));
        stream.read(&file[held], static_cast<std::streamsize>(file.size() - held));
        file.resize(held + static_cast<std::size_t>(stream.gcount()));
    } while (stream && Formats::knows(file));
    if (stream.bad() || (!stream && !stream.eof())) return refusal("it cannot be read", file.size());
    return readBytes(file, formats);
}

template <class Formats>
auto readFile(const std::filesystem::path& path, const Formats& formats) -> decltype(formats.read({})) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) return refusal("it is a folder, not a file");
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    errno = 0;
    std::ifstream file(path, std::ios::binary);
    if (!file)
        return refusal(joined("it cannot be opened: ", std::generic_category().message(errno != 0 ? errno : EIO)));
    return readStream(file, error ? 0 : size, formats);
}

template <class Formats>
auto readSource(std::span<const std::byte> bytes, const Formats& formats) {
    return unlessOutOfMemory(
        [&] { return readBytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, formats); });
}

template <class Formats>
auto readSource(std::istream& stream, const Formats& formats) {
    return unlessOutOfMemory([&] { return readStream(stream, 0, formats); });
}

template <class Formats>
auto readSource(const std::filesystem::path& path, const Formats& formats) {
    return naming(path, unlessOutOfMemory([&] { return readFile(path, formats); }));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
