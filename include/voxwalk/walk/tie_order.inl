// The order of crossings that tie, under the default rule: +x, +y, +z, -z, -y, -x.
//
// The rule moves the line by (e, e^2, e^3) for a tiny e. So of two tied axes only the lower one's move counts, and it
// brings that axis's crossing sooner if the line runs forward on it, and later if it runs backward.
//
// This file is read once for integers, and once more for each lane type, as vectors cannot cross instruction sets.

#ifndef VOXWALK_INLINE  // opened by itself
#include "../support/compiler.hpp"
#endif

/// Whether an axis goes before any higher one that it ties with. Both are masks: of bits, or of lanes.
template <class Mask>
VOXWALK_INLINE constexpr Mask goesBeforeHigherAxes(Mask isBackward) noexcept {
    return ~isBackward;
}
