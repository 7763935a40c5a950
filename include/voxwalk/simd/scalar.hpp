// One lane, in standard C++, with the operations that the renderer, scenes and integrals need. avx512.hpp says what
// each does.
//
// A comparison gives a bool here, and a cast converts. So code for this lane type too chooses only with `? :`, and
// casts only between Ints and Words.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "../support/floats.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::portable {

inline constexpr int width = 1;

using Ints = std::int32_t;
using Words = std::uint32_t;
using Floats = float;
using Doubles = double;

template <class Vector>
VOXWALK_INLINE Vector splat(Vector value) noexcept {
    return value;
}

template <class Vector>
VOXWALK_INLINE Vector load(const void* from) noexcept {
    Vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
VOXWALK_INLINE void store(void* to, Vector vector) noexcept {
    memcpy(to, &vector, sizeof vector);
}

VOXWALK_INLINE Ints laneNumbers() noexcept { return 0; }
VOXWALK_INLINE Floats toFloats(Ints a) noexcept { return static_cast<Floats>(a); }
VOXWALK_INLINE Ints truncated(Floats a) noexcept { return static_cast<Ints>(a); }
VOXWALK_INLINE Floats lower(Floats a, Floats b) noexcept { return a < b ? a : b; }
VOXWALK_INLINE Floats higher(Floats a, Floats b) noexcept { return a > b ? a : b; }
VOXWALK_INLINE Doubles lower(Doubles a, Doubles b) noexcept { return a < b ? a : b; }
VOXWALK_INLINE Ints lower(Ints a, Ints b) noexcept { return a < b ? a : b; }
VOXWALK_INLINE Words lower(Words a, Words b) noexcept { return a < b ? a : b; }
VOXWALK_INLINE Ints higher(Ints a, Ints b) noexcept { return a > b ? a : b; }
VOXWALK_INLINE Floats magnitudes(Floats a) noexcept { return magnitudeOf(a); }
VOXWALK_INLINE Floats where(bool holds, Floats yes, Floats no) noexcept { return holds ? yes : no; }
VOXWALK_INLINE Floats quotients(Floats a, Floats b) noexcept { return optBarrier(a / optBarrier(b)); }
VOXWALK_INLINE Floats squareRoots(Floats a) noexcept { return optBarrier(std::sqrt(a)); }

VOXWALK_INLINE unsigned firstLanes(int count) noexcept { return unsigned{count > 0}; }
VOXWALK_INLINE unsigned laneBits(bool holds) noexcept { return unsigned{holds}; }
VOXWALK_INLINE Floats packed(unsigned /*lanes*/, Floats a) noexcept { return a; }
VOXWALK_INLINE Ints spread(unsigned /*lanes*/, Ints a) noexcept { return a; }

template <class RecordOf>
VOXWALK_INLINE void loadRecords(Floats (&field)[8], RecordOf recordOf) noexcept {
    memcpy(field, recordOf(0), sizeof field);
}

template <class RecordOf>
VOXWALK_INLINE void storeRecords(const Floats (&field)[8], RecordOf recordOf) noexcept {
    memcpy(static_cast<void*>(recordOf(0)), field, sizeof field);
}

VOXWALK_INLINE void storeInterleaved(void* to, const Floats (&field)[4]) noexcept { memcpy(to, field, sizeof field); }

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::portable
