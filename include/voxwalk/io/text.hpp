// Numbers and header lines written as text.
#pragma once

#include <cstddef>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

#include "../support/joined.hpp"
#include "bytes.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr std::string_view whiteSpace = " \t\r\n";

inline bool isBlank(std::string_view text) noexcept {
    return text.find_first_not_of(whiteSpace) == std::string_view::npos;
}

/// `text` with its ASCII letters in lower case, whatever the program's locale.
inline std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = std::tolower(letter, std::locale::classic());
    return lower;
}

/// Whether `text` is those numbers and nothing else, whatever the program's locale.
template <class... Number>
bool parseNumbers(std::string_view text, Number&... numbers) {
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    char extra = 0;
    return (stream >> ... >> numbers) && !(stream >> extra);
}

/// `text` without the byte order mark that some editors put first.
inline std::string_view withoutByteOrderMark(std::string_view text) noexcept {
    return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// Reads a text header from its first line, which it skips, to the line `data`. Calls `accept(key, values)` for each
/// line between that is more than a `#` comment, with the key in lower case. That returns false if the values make no
/// sense.
template <class Accept>
void readTextHeader(Input& input, Accept accept) {
    for (bool isFirst = true; input.ok(); isFirst = false) {
        const std::size_t offset = input.offset();
        const std::size_t length = input.rest().find('\n');
        if (length == std::string_view::npos) return input.refuse("the file is cut off before the line \"data\"");
        std::string_view line = input.take(length + 1);
        line = line.substr(0, line.find('#'));
        if (isFirst || isBlank(line)) continue;

        line.remove_prefix(line.find_first_not_of(whiteSpace));
        // A key ends at any punctuation, so that "scale: 2" is an error and not an unknown key.
        const std::string key = lowerCase(line.substr(0, line.find_first_of(" \t\r\n:=,;")));
        if (key == "data") return;
        if (!accept(key, line.substr(key.size()))) {
            input.refuse(joined("the header's line \"", key, "\" has a bad value"), offset);
        }
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
