// Sixteen chords on their way through an image, as the kernels see them.
//
// There are as many on every instruction set, and the kernels take them in the same order. So a back projection adds to
// each cell in the same order too, and gives the same bits.
#pragma once

#include <cstdint>
#include <type_traits>

#include "chord.hpp"

namespace voxwalk::detail {

enum class Element : std::uint8_t { float32, float64, int8, uint8, int16, uint16 };

struct ImageData {
    void* origin;  ///< The element at offset 0.
    Element element;
    bool isWritten;  ///< Whether the lanes add to it, or read it.
};

template <class Tick, int N>
struct alignas(64) ChordLanes {
    using Sum = std::conditional_t<std::is_integral_v<Tick>, float, double>;
    static constexpr int count = 16;

    Tick next[N][count];
    Tick delta[N][count];
    Tick stride[N][count];
    Tick offset[count];
    Tick time[count];
    Tick end[count];  ///< A lane that has reached this is idle.
    /// Each cell's value times its fraction of the chord, summed so far. Or what the whole chord adds to the image.
    Sum amount[count];

    VOXWALK_ALWAYS_INLINE void start(int lane, const Chord<Tick, N>& chord, Sum startAmount) noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            next[i][lane] = chord.first[i];
            delta[i][lane] = chord.delta[i];
            stride[i][lane] = chord.stride[i];
        }
        offset[lane] = chord.offset;
        time[lane] = 0;
        end[lane] = chord.end;
        amount[lane] = startAmount;
    }
};

}  // namespace voxwalk::detail

namespace voxwalk::detail::inline VOXWALK_ENTRIES {

/// Walks until `wanted` lanes or more are idle, and returns a bit for each of those.
template <class Tick, int N>
unsigned walkChords(ChordLanes<Tick, N>& lanes, const ImageData& image, int wanted) noexcept;

}  // namespace voxwalk::detail::inline VOXWALK_ENTRIES
