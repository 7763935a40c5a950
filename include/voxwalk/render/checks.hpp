// How the renderer refuses settings that make no picture.
#pragma once

#include <stdexcept>

#include "../geometry/unfused.hpp"
#include "../geometry/vec.hpp"
#include "../support/failure.hpp"
#include "../support/floats.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline void requireSetting(bool holds, const char* message) {
    if (!holds) fail(std::invalid_argument(message));
}

template <Real T>
bool isFinitePoint(const Vec<T, 3>& v) noexcept {
    return isFinite(v.x) && isFinite(v.y) && isFinite(v.z);
}

/// Whether `v` can be normalised.
inline bool isDirection(const Vec3d& v) noexcept {
    const double squared = unfusedDot(v, v);
    return isFinite(squared) && squared > 0;
}

/// Whether it is finite and not negative.
template <Real T>
bool isAmount(const T& value) noexcept {
    return isFinite(value) && value >= 0;
}

inline bool isAmount(const Vec3f& v) noexcept { return isAmount(v.x) && isAmount(v.y) && isAmount(v.z); }

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
