// Puts words and whole numbers together into a string.
//
// std::format is slow to compile, and nvcc's host compiler lacks it. std::to_string and operator+ leave copies that
// files built for different processors would share. Here they are inlined into functions that each build has to itself.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

VOXWALK_FLATTEN VOXWALK_NOINLINE inline void appendTo(std::string& text, std::string_view words) { text += words; }

template <std::integral Number>
VOXWALK_FLATTEN VOXWALK_NOINLINE void appendTo(std::string& text, Number number) {
    appendTo(text, std::to_string(number));
}

template <class... Pieces>
std::string joined(const Pieces&... pieces) {
    std::string text;
    (appendTo(text, pieces), ...);
    return text;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
