// How reading and writing files report failure, with or without exceptions.
#pragma once

#include <cstddef>
#include <expected>
#include <filesystem>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include "../support/failure.hpp"
#include "../support/joined.hpp"

namespace voxwalk {

/// Why a file could not be read or written.
class FileError : public std::runtime_error {
public:
    /// An error about `file`, which is empty for bytes and streams.
    VOXWALK_PER_BUILD
    explicit FileError(const std::string& cause, std::optional<std::size_t> offset = {}, const std::string& file = {})
        : std::runtime_error(detail::joined(file, file.empty() ? "" : ": ", cause,
                                            offset ? detail::joined(" (at byte ", *offset, ")") : "")),
          causeStart_(file.empty() ? 0 : file.size() + 2),
          causeLength_(cause.size()),
          offset_(offset) {}

    /// One line with the file, the cause and the offset. The same as `what()`.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::string message() const { return what(); }

    /// The cause alone.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::string cause() const { return message().substr(causeStart_, causeLength_); }

    /// How many bytes into the file the fault lies. Empty if it is not in the contents.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::optional<std::size_t> offset() const noexcept { return offset_; }

private:
    std::size_t causeStart_;
    std::size_t causeLength_;
    std::optional<std::size_t> offset_;
};

/// A `T`, or the reason why there is none.
template <class T>
using FileResult = std::expected<T, FileError>;

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline std::unexpected<FileError> refusal(const std::string& cause, std::optional<std::size_t> offset = {}) {
    return std::unexpected(FileError(cause, offset));
}

/// A success, unless `error` tells why writing failed.
inline FileResult<void> writingResult(const std::error_code& error) {
    if (error) return refusal(joined("it cannot be written: ", error.message()));
    return {};
}

/// `result`, with the file's name in UTF-8 added to its error.
template <class T>
FileResult<T> naming(const std::filesystem::path& path, FileResult<T> result) {
    if (result) return result;
    const std::u8string name = path.u8string();
    return std::unexpected(FileError(result.error().cause(), result.error().offset(), {name.begin(), name.end()}));
}

/// Unlike `result.value()`, it throws the FileError itself, whose message has the cause.
template <class T>
T valueOrThrow(FileResult<T> result) {
    if (!result) fail(result.error());
    return *std::move(result);
}

/// What `work` returns, or an error if the machine's memory runs out first.
template <class Work>
auto unlessOutOfMemory(Work work) -> decltype(work()) {
#ifdef VOXWALK_HAS_EXCEPTIONS
    try {
        return work();
    } catch (const std::bad_alloc&) {
        return refusal("there is not enough memory");
    }
#else
    return work();
#endif
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
