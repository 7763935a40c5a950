// Keeping whatever lies in a voxel's padding out of files.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "../../geometry/vec.hpp"
#include "../../support/floats.hpp"

#ifdef __has_builtin
#if __has_builtin(__builtin_clear_padding)
#define VOXWALK_CLEARS_PADDING
#endif
#endif

namespace voxwalk {

/// Whether every byte of a `V` belongs to a field.
///
/// GCC writes padding as zeros. Other compilers cannot, so they save only types for which this is true. They can tell
/// by themselves unless a struct holds a `float` or a `double`. For such a struct, check its size and then specialise
/// this as `true`.
template <class V>
inline constexpr bool hasNoPadding = std::has_unique_object_representations_v<V> || detail::Real<V>;

/// @cond
template <class T, std::size_t N>
inline constexpr bool hasNoPadding<std::array<T, N>> = N > 0 && hasNoPadding<T>;

template <class T, int N>
inline constexpr bool hasNoPadding<Vec<T, N>> = hasNoPadding<T>;
/// @endcond

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The bytes of `voxel`, with zeros for any padding.
template <class V>
std::array<char, sizeof(V)> bytesOf(V voxel) noexcept {
#ifdef VOXWALK_CLEARS_PADDING
    __builtin_clear_padding(&voxel);
#else
    static_assert(hasNoPadding<V>,
                  "voxwalk: this voxel type may have padding, which this compiler would write to the file. Fill any "
                  "gaps with fields, then declare: template <> inline constexpr bool voxwalk::hasNoPadding<T> = true;");
#endif
    std::array<char, sizeof(V)> bytes;
    std::memcpy(bytes.data(), &voxel, sizeof(V));
    return bytes;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
