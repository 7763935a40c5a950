// Reading and writing little-endian values.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "error.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

static_assert(std::endian::native == std::endian::little, "voxwalk's files need a little-endian processor");

/// Reads a range of a file, and never past its end.
///
/// The first fault is kept, and a read that fails gives zeros. So a parser asks ok() only where it loops or allocates.
class Input {
public:
    Input(std::string_view file, std::optional<FileError>& fault) noexcept : file_(file), rest_(file), fault_(&fault) {}

    [[nodiscard]] bool ok() const noexcept { return !fault_->has_value(); }
    [[nodiscard]] std::size_t offset() const noexcept { return static_cast<std::size_t>(rest_.data() - file_.data()); }
    [[nodiscard]] std::string_view rest() const noexcept { return rest_; }

    /// Records a fault, and skips the rest of the range.
    VOXWALK_NOINLINE void refuse(std::string_view cause, std::size_t at) {
        if (ok()) fault_->emplace(std::string(cause), at);
        rest_.remove_prefix(rest_.size());
    }

    void refuse(std::string_view cause) { refuse(cause, offset()); }

    /// The next `count` bytes, or none if there are fewer.
    VOXWALK_ALWAYS_INLINE std::string_view take(std::uint64_t count) {
        if (count > rest_.size()) {
            refuse(shortfall_);
            return rest_;
        }
        const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(count));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    template <class T>
    VOXWALK_ALWAYS_INLINE T read() {
        T value{};
        const std::string_view bytes = take(sizeof(T));
        if (!bytes.empty()) std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof(T));
        return value;
    }

    /// Takes the next `count` bytes as a range of their own. `shortfall` is the cause when a read passes its end.
    Input section(std::uint64_t count, const char* shortfall) {
        Input part = *this;
        part.rest_ = take(count);
        part.shortfall_ = shortfall;
        return part;
    }

private:
    std::string_view file_;
    std::string_view rest_;
    std::optional<FileError>* fault_;
    const char* shortfall_ = "the file is cut off";
};

/// Adds the bytes of each value to `out`.
template <class... T>
VOXWALK_ALWAYS_INLINE void append(std::string& out, const T&... values) {
    (out.append(reinterpret_cast<const char*>(&values), sizeof(T)), ...);
}

/// Fills in a value that was not known when its place was written.
template <class T>
void overwrite(std::string& out, std::size_t offset, const T& value) noexcept {
    std::memcpy(out.data() + offset, &value, sizeof(T));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
