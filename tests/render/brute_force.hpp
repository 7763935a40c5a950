// A renderer that shares no code with the library's: every ray against every cube, in double.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "picture.hpp"

class BruteForce {
public:
    struct Pixel {
        vw::Vec3d light;  // linear
        double depth = std::numeric_limits<double>::infinity();
        vw::Vec3i cell{};
        vw::Vec3i normal{};
        vw::Voxel voxel{};
    };

    BruteForce(const vw::OctreeVolume<>& volume, const vw::RenderSettings& settings) : settings_(settings) {
        volume.forEachCell([&](vw::Vec3i cell, vw::Voxel voxel) { cubes_.push_back({cell, voxel}); });
    }

    [[nodiscard]] Pixel pixel(int x, int y, int width, int height) const {
        const vw::Camera& camera = settings_.camera;
        const vw::Vec3d forward = unit(camera.forward);
        const vw::Vec3d right = unit(cross(forward, camera.up));
        const vw::Vec3d offset =
            (right * (x + 0.5 - width / 2.0) + cross(forward, right) * (y + 0.5 - height / 2.0)) / height;
        const bool isParallel = camera.projection == vw::Projection::orthographic;
        const vw::Vec3d origin = camera.position + offset * (isParallel ? camera.height : 0);
        const vw::Vec3d direction =
            forward + offset * (isParallel ? 0 : 2 * std::tan(camera.fieldOfView * std::acos(-1) / 360));

        Pixel seen = nearest(origin, direction);
        if (std::isinf(seen.depth)) return {settings_.background.as<double>()};
        const vw::Vec3d normal = seen.normal.as<double>();
        const vw::Vec3d point = origin + direction * seen.depth + normal * 1e-9;
        vw::Vec3d light = settings_.ambient.as<double>() + vw::Vec3d::all(seen.voxel.illumination / 255.0);
        for (const vw::LightSource& source : settings_.lights) {
            const bool isPoint = source.kind == vw::LightSource::Kind::point;
            const vw::Vec3d toward = isPoint ? source.position - point : unit(source.position);
            if (nearest(point, toward).depth < (isPoint ? 1 : 1e9)) continue;
            const double cosine = std::max(dot(unit(toward), normal), 0.0);
            light += source.colour.as<double>() * (source.brightness * cosine / dot(toward, toward));
        }
        seen.light = light * vw::Vec3d{decode(seen.voxel.r), decode(seen.voxel.g), decode(seen.voxel.b)};
        return seen;
    }

    /// From 0 to 255.
    static double encode(double light) {
        return 255 * std::min(light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055, 1.0);
    }

private:
    struct Cube {
        vw::Vec3i cell;
        vw::Voxel voxel;
    };

    static vw::Vec3d unit(const vw::Vec3d& v) { return v / std::sqrt(dot(v, v)); }
    static double decode(int code) {
        return code <= 10 ? code / 255.0 / 12.92 : std::pow((code / 255.0 + 0.055) / 1.055, 2.4);
    }

    /// No component of `direction` is zero.
    [[nodiscard]] Pixel nearest(const vw::Vec3d& origin, const vw::Vec3d& direction) const {
        Pixel best;
        for (const auto& [cell, voxel] : cubes_) {
            double enter = 0;
            double leave = best.depth;
            vw::Vec3i normal;
            for (int i = 0; i < 3; ++i) {
                const double low = settings_.grid.origin()[i] + cell[i] * settings_.grid.cellSize()[i] - origin[i];
                const double first = low / direction[i];
                const double second = (low + settings_.grid.cellSize()[i]) / direction[i];
                leave = std::min(leave, std::max(first, second));
                if (std::min(first, second) <= enter) continue;
                enter = std::min(first, second);
                normal = {};
                normal[i] = direction[i] > 0 ? -1 : 1;
            }
            if (enter < leave) best = {{}, enter, cell, normal, voxel};
        }
        return best;
    }

    const vw::RenderSettings& settings_;
    std::vector<Cube> cubes_;
};
