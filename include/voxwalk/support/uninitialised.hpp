// An array on the stack that costs nothing to make.
#pragma once

#include <cstddef>

#include "compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Each of the `values` must be written before it is read.
template <class T, std::size_t Count>
union Uninitialised {
    Uninitialised() noexcept {}  // NOLINT(modernize-use-equals-default): that would construct the values
    T values[Count];
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
