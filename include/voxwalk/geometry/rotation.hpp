// Rotations in three dimensions.
#pragma once

#include <cmath>
#include <stdexcept>

#include "../support/failure.hpp"
#include "length.hpp"
#include "unfused.hpp"

namespace voxwalk {

/// A rotation in three dimensions. The default one turns nothing.
///
/// Each operation is rounded on its own, so every compiler and processor gives the same numbers.
template <class T>
class Rotation {
public:
    constexpr Rotation() = default;

    /// The rotation of the quaternion w + xi + yj + zk, of any length. Throws std::invalid_argument if that length is
    /// zero or not finite.
    VOXWALK_PER_BUILD
    [[nodiscard]] static Rotation fromQuaternion(double w, double x, double y, double z) {
        using detail::plus, detail::times, detail::unfusedCross;
        const Vec3d vector{x, y, z};
        const double scale = detail::over(2.0, requireLength(plus(times(w, w), detail::unfusedDot(vector, vector))));
        Rotation rotation;
        for (Vec<T, 3>& turned : rotation.axes_) {
            const Vec3d axis = turned;
            const Vec3d across = unfusedCross(vector, axis);
            const Vec3d change = plus(times(across, w), unfusedCross(vector, across));
            turned = plus(axis, times(change, scale)).template as<T>();
        }
        return rotation;
    }

    /// The same from glm's or Eigen's quaternion, or any other with `w, x, y, z` as fields or as functions.
    template <class Quaternion>
    [[nodiscard]] VOXWALK_ALWAYS_INLINE static Rotation fromQuaternion(const Quaternion& q) {
        if constexpr (requires { q.w(); }) {
            return fromQuaternion(q.w(), q.x(), q.y(), q.z());
        } else {
            return fromQuaternion(q.w, q.x, q.y, q.z);
        }
    }

    /// The rotation in the upper left 3 x 3 of glm's or Eigen's matrix, which multiplies column vectors. Throws
    /// std::invalid_argument if that scales, shears or mirrors, by more than a thousandth.
    template <class Matrix, class = detail::Build>
    [[nodiscard]] static Rotation fromMatrix(const Matrix& matrix) {
        Rotation rotation;
        for (int column = 0; column < 3; ++column) {
            rotation.axes_[column] = Vec<T, 3>::from([&](int row) {
                if constexpr (requires { typename Matrix::col_type; }) {
                    return static_cast<T>(matrix[column][row]);
                } else {
                    return static_cast<T>(matrix(row, column));
                }
            });
        }
        const auto [x, y, z] = rotation.axes_;
        const T error =
            length(cross(x, y) - z) + length(cross(y, z) - x) + length(cross(z, x) - y) + std::abs(length(x) - 1);
        if (!detail::isFinite(error) || error > T(0.001)) {
            detail::fail(std::invalid_argument("voxwalk: the matrix is not a rotation: it scales, shears or mirrors"));
        }
        return rotation;
    }

    /// A turn about `axis`, of any length, by the right-hand rule. Throws as fromQuaternion does.
    VOXWALK_PER_BUILD
    [[nodiscard]] static Rotation about(const Vec3d& axis, double radians) {
        requireLength(detail::unfusedDot(axis, axis));
        const Vec2d half = detail::pointOnCircle(radians / 2);
        const Vec3d vector = detail::times(normalize(axis), half.y);
        return fromQuaternion(half.x, vector.x, vector.y, vector.z);
    }

    /// Where it takes the unit vector of an axis, from 0 to 2: a column of its matrix.
    [[nodiscard]] VOXWALK_INLINE const Vec<T, 3>& axis(int index) const noexcept { return axes_[index]; }

    /// `vector`, turned.
    [[nodiscard]] VOXWALK_INLINE Vec<T, 3> apply(const Vec<T, 3>& vector) const noexcept {
        return Vec<T, 3>::from(
            [&](int i) { return detail::unfusedDot<T, 3>({axes_[0][i], axes_[1][i], axes_[2][i]}, vector); });
    }

    /// `vector`, turned back.
    [[nodiscard]] VOXWALK_INLINE Vec<T, 3> undo(const Vec<T, 3>& vector) const noexcept {
        return Vec<T, 3>::from([&](int i) { return detail::unfusedDot(axes_[i], vector); });
    }

private:
    VOXWALK_PER_BUILD
    static double requireLength(const double& squared) {
        if (!detail::isFinite(squared) || detail::exponentOf(squared) < -1000) {
            detail::fail(
                std::invalid_argument("voxwalk: a rotation must be finite, and its axis or quaternion not zero"));
        }
        return squared;
    }

    Vec<T, 3> axes_[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
};

using Rotation3f = Rotation<float>;   ///< A `float` rotation.
using Rotation3d = Rotation<double>;  ///< A `double` rotation.

}  // namespace voxwalk
