// Seeded random numbers that are the same with every standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <voxwalk/geometry/box.hpp>

namespace bench {

namespace vw = voxwalk;

/// The splitmix64 generator.
struct Random {
    std::uint64_t state;

    std::uint64_t next() {
        std::uint64_t z = state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }

    /// In [low, high).
    double real(double low = 0, double high = 1) {
        return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53;
    }

    /// In [low, high).
    int whole(int low, int high) { return static_cast<int>(std::floor(real(low, high))); }

    double angle() { return real(0, 2 * std::numbers::pi); }

    vw::Vec3i cellIn(const vw::Box3i& box) {
        return vw::Vec3i::from([&](int i) { return whole(box.min[i], box.max[i]); });
    }

    vw::Vec3f pointIn(const vw::Box3i& box) {
        return vw::Vec3f::from([&](int i) { return static_cast<float>(real(box.min[i], box.max[i])); });
    }

    /// Uniform over the unit sphere.
    vw::Vec3f direction() {
        const double y = real(-1, 1);
        const double turn = angle();
        const double radius = std::sqrt(1 - y * y);
        return vw::Vec3d{radius * std::cos(turn), y, radius * std::sin(turn)}.as<float>();
    }
};

}  // namespace bench
