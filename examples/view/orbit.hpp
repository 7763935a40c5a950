// Moves a camera around a point, and flies the two together.
#pragma once

#include <algorithm>
#include <cmath>

#include "../render/stage.hpp"

namespace example {

class Orbit {
public:
    /// Starts as `camera`, whose up direction is an axis, around the point of its line of sight nearest to `centre`.
    Orbit(const vw::Camera& camera, const vw::Vec3d& centre)
        : camera_(camera), distance_(std::max(dot(centre - camera.position, unit(camera.forward)), 1e-3)) {
        camera_.forward = unit(camera.forward);
    }

    [[nodiscard]] const vw::Camera& camera() const { return camera_; }

    /// Swings the view right and down, in radians. It stops short of the poles.
    void turn(double yaw, double pitch) {
        const vw::Vec3d pivot = camera_.position + camera_.forward * distance_;
        const double tilt = std::clamp(std::asin(dot(camera_.forward, camera_.up)) - pitch, -1.55, 1.55);
        const vw::Vec3d level = cross(camera_.up, right()) * std::cos(yaw) + right() * std::sin(yaw);
        camera_.forward = level * std::cos(tilt) + camera_.up * std::sin(tilt);
        camera_.position = pivot - camera_.forward * distance_;
    }

    /// Multiplies the distance to the point.
    void zoom(double factor) {
        camera_.position += camera_.forward * (distance_ * (1 - factor));
        distance_ *= factor;
    }

    /// Moves right, up and forward, by those fractions of the distance to the point.
    void fly(const vw::Vec3d& move) {
        camera_.position += (right() * move.x + camera_.up * move.y + camera_.forward * move.z) * distance_;
    }

private:
    static vw::Vec3d unit(const vw::Vec3d& v) { return v / std::sqrt(dot(v, v)); }
    [[nodiscard]] vw::Vec3d right() const { return unit(cross(camera_.forward, camera_.up)); }

    vw::Camera camera_;
    double distance_;
};

}  // namespace example
