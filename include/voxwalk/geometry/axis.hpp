// The names of the axes.
#pragma once

#include <cstdint>

namespace voxwalk {

/// One of the three axes. Its value is the index of that component in a Vec.
enum class Axis : std::uint8_t {
    x,  ///< Component 0.
    y,  ///< Component 1.
    z,  ///< Component 2.
};

}  // namespace voxwalk
