// Where a picture is taken from.
#pragma once

#include <cmath>
#include <cstdint>

#include "../geometry/box.hpp"
#include "../geometry/length.hpp"
#include "../geometry/unfused.hpp"
#include "checks.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// The tangent of half of an angle in degrees. Narrowing drops the bits in which maths libraries differ.
inline double halfTangent(double degrees) noexcept {
    return static_cast<float>(std::tan(degrees * (3.14159265358979323846 / 360)));
}

/// A camera's three directions, of unit length and at right angles.
struct CameraAxes {
    Vec3d right;
    Vec3d up;
    Vec3d forward;
};

inline CameraAxes cameraAxes(const Vec3d& heading, const Vec3d& upward, bool isMirrored) {
    requireSetting(isDirection(heading) && isDirection(upward),
                   "voxwalk: a camera's forward and up directions must be finite and not zero");
    const Vec3d forward = normalize(heading);
    Vec3d side = unfusedCross(forward, normalize(upward));
    if (unfusedDot(side, side) < 1e-20) {  // looking straight up or down: any side will do
        side = unfusedCross(forward, std::fabs(forward.z) < 0.5 ? Vec3d{0, 0, -1} : Vec3d{0, 1, 0});
    }
    const Vec3d right = normalize(side);
    return {isMirrored ? -right : right, unfusedCross(right, forward), forward};
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk {

/// How a camera's rays spread.
enum class Projection : std::uint8_t {
    perspective,   ///< From one point, over Camera::fieldOfView.
    orthographic,  ///< In parallel, from a rectangle of Camera::height.
};

/// Which way a view matrix makes the camera look.
enum class ViewDirection : std::uint8_t {
    negativeZ,  ///< As in OpenGL, glm::lookAt and XMMatrixLookAtRH.
    positiveZ,  ///< As in glm::lookAtLH and XMMatrixLookAtLH.
};

/// A camera, in world units. Pixels are square, so the width of the view follows the image's.
struct Camera {
    Vec3d position{};                                 ///< The eye, or the centre of an orthographic camera's rectangle.
    Vec3d forward{0, 0, -1};                          ///< Where it looks. Of any length.
    Vec3d up{0, 1, 0};                                ///< What is to be upright. Need not be square to `forward`.
    Projection projection = Projection::perspective;  ///< How its rays spread.
    double fieldOfView = 40;                          ///< Degrees from the top of a perspective view to the bottom.
    double height = 1;                                ///< The height of an orthographic view.
    bool mirrored = false;                            ///< Swaps left and right, as a left-handed world needs.
    int magnification = 1;  ///< Draws the same view in blocks of this many pixels a side, for the cost of one each.

    /// A perspective camera at `eye` that has `target` in the middle of its view.
    VOXWALK_PER_BUILD
    [[nodiscard]] static Camera lookAt(const Vec3d& eye, const Vec3d& target, const Vec3d& upward = {0, 1, 0},
                                       double degrees = 40) noexcept {
        return {.position = eye, .forward = target - eye, .up = upward, .fieldOfView = degrees};
    }

    /// An orthographic camera that sees what is ahead of `eye`, `viewHeight` from top to bottom.
    VOXWALK_PER_BUILD
    [[nodiscard]] static Camera orthographic(const Vec3d& eye, const Vec3d& target, const Vec3d& upward,
                                             double viewHeight) noexcept {
        Camera camera = lookAt(eye, target, upward);
        camera.projection = Projection::orthographic;
        camera.height = viewHeight;
        return camera;
    }

    /// The perspective camera of an engine's world-to-view matrix, a rotation and a translation, for a vertical field
    /// of view in degrees. `matrix` has 16 numbers with the translation at 12 to 14, as in glm, Eigen and DirectXMath.
    /// Throws std::invalid_argument if it is plainly transposed, or holds a perspective.
    template <detail::Real T, class = detail::Build>
    [[nodiscard]] static Camera fromViewMatrix(const T* matrix, double degrees,
                                               ViewDirection looksAlong = ViewDirection::negativeZ) {
        constexpr double rounding = 1e-3;  // an inverted matrix has some
        const double stray =
            std::fabs(matrix[3]) + std::fabs(matrix[7]) + std::fabs(matrix[11]) + std::fabs(matrix[15] - 1);
        detail::requireSetting(stray < rounding,
                               "voxwalk: a view matrix has its translation at 12 to 14, and no projection");
        const auto axis = [&](int i) { return Vec3d{matrix[i], matrix[4 + i], matrix[8 + i]}; };
        Camera camera{.forward = looksAlong == ViewDirection::positiveZ ? axis(2) : -axis(2),
                      .up = axis(1),
                      .fieldOfView = degrees};
        for (int i = 0; i < 3; ++i) camera.position -= detail::times(axis(i), double{matrix[12 + i]});
        camera.mirrored = dot(cross(camera.forward, camera.up), axis(0)) < 0;
        return camera;
    }

    /// This camera, moved without turning so that `box` fills an image whose width over height is `aspect`, less a
    /// narrow margin. An empty box changes nothing. Throws std::invalid_argument if the camera has no direction.
    VOXWALK_PER_BUILD
    [[nodiscard]] Camera framing(const Box3d& box, double aspect) const {
        if (box.empty()) return *this;
        const detail::CameraAxes axes = detail::cameraAxes(forward, up, mirrored);
        const Vec3d half = detail::times(box.extent(), 0.5);
        const auto reach = [&](const Vec3d& along) {  // from the box's centre to its farthest corner
            return detail::unfusedDot(half, detail::sizes(along));
        };
        constexpr double filled = 0.92;

        Camera framed = *this;
        framed.position = box.min + half;
        if (projection == Projection::orthographic) {
            framed.height = 2 / filled * detail::greater(reach(axes.up), reach(axes.right) / aspect);
            framed.position -= detail::times(axes.forward, 2 * reach(axes.forward));
            return framed;
        }
        // Slide two opposite sides of the view against the box. They meet at the eye's place across and behind it.
        const auto fit = [&](const Vec3d& across, double slope) {
            const Vec3d lean = detail::times(axes.forward, slope);
            const double high = reach(across - lean);
            const double low = reach(across + lean);
            framed.position += detail::times(across, (high - low) / 2);
            return (high + low) / (2 * slope);
        };
        const double slope = filled * detail::halfTangent(fieldOfView);
        const double distanceForWidth = fit(axes.right, slope * aspect);
        const double distanceForHeight = fit(axes.up, slope);
        framed.position -= detail::times(axes.forward, detail::greater(distanceForWidth, distanceForHeight));
        return framed;
    }
};

}  // namespace voxwalk
