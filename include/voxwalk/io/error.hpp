// How reading and writing files report failure, with or without exceptions.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "../support/failure.hpp"

namespace voxwalk {

/// Why a file could not be read or written.
class FileError : public std::runtime_error {
public:
    /// An error about `file`, which is empty for bytes and streams.
    VOXWALK_TAGGED explicit FileError(const std::string& cause, std::optional<std::size_t> offset = {},
                                      const std::string& file = {})
        : std::runtime_error((file.empty() ? "" : file + ": ") + cause +
                             (offset ? " (at byte " + std::to_string(*offset) + ")" : "")),
          causeStart_(file.empty() ? 0 : file.size() + 2),
          causeLength_(cause.size()),
          offset_(offset) {}

    /// One line with the file, the cause and the offset. The same as `what()`.
    [[nodiscard]] VOXWALK_TAGGED std::string message() const { return what(); }

    /// The cause alone.
    [[nodiscard]] VOXWALK_TAGGED std::string cause() const { return message().substr(causeStart_, causeLength_); }

    /// How many bytes into the file the fault lies. Empty if it is not in the contents.
    [[nodiscard]] VOXWALK_TAGGED std::optional<std::size_t> offset() const noexcept { return offset_; }

private:
    std::size_t causeStart_;
    std::size_t causeLength_;
    std::optional<std::size_t> offset_;
};

/// A `T`, or the reason why there is none.
template <class T>
class [[nodiscard]] FileResult {
public:
    /// A success.
    VOXWALK_TAGGED FileResult(T value) : value_(std::move(value)) {}

    /// A failure.
    VOXWALK_TAGGED FileResult(const FileError& error) : error_(error) {}

    /// Whether it is a success.
    VOXWALK_TAGGED explicit operator bool() const noexcept { return value_.has_value(); }

    /// @name Access
    /// @{

    /// The value of a success.
    VOXWALK_TAGGED T& operator*() noexcept { return *value_; }
    VOXWALK_TAGGED const T& operator*() const noexcept { return *value_; }
    VOXWALK_TAGGED T* operator->() noexcept { return &*value_; }
    VOXWALK_TAGGED const T* operator->() const noexcept { return &*value_; }
    /// @}

    /// The error of a failure.
    [[nodiscard]] VOXWALK_TAGGED const FileError& error() const noexcept { return *error_; }

    /// Hands over the value, or throws the error.
    VOXWALK_TAGGED T valueOrThrow() && {
        if (error_) detail::fail(*error_);
        return std::move(*value_);
    }

private:
    std::optional<T> value_;
    std::optional<FileError> error_;
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// What `work` returns, or an error if the machine's memory runs out first.
template <class Work>
auto unlessOutOfMemory(Work work) -> decltype(work()) {
#ifdef VOXWALK_HAS_EXCEPTIONS
    try {
        return work();
    } catch (const std::bad_alloc&) {
        return FileError("there is not enough memory");
    }
#else
    return work();
#endif
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail
