// A scan as its caller gives it, and its way from the world to beams in cell space.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <optional>
#include <ranges>
#include <span>

#include "../geometry/placement.hpp"
#include "../support/joined.hpp"
#include "beams.hpp"

namespace voxwalk {

/// How a scan is to be taken. Ranges are distances from the sensor, in the world.
struct ScanOptions {
    /// The default of `maxRange`, in the narrowest of a cell's sides.
    static constexpr double defaultRangeInCells = 4096;
    /// The most that it may be.
    static constexpr double rangeLimitInCells = 1 << 20;

    double minRange = 0;               ///< A nearer point is left out, as one on the robot itself should be.
    std::optional<double> maxRange{};  ///< A further point is no hit, and only clears its beam up to here.
    /// Takes the sensor, the points and the directions from the scan's own frame to the world.
    std::optional<Placement3d> pose{};
    /// The directions of the beams that came back with nothing. Each clears up to the maximum range.
    std::span<const Vec3d> noReturns{};
};

/// What became of a scan's points, and of the directions of its beams with no return.
struct ScanReport {
    std::size_t hits = 0;     ///< Within range.
    std::size_t cleared = 0;  ///< Beyond it, or with no return.
    std::size_t tooNear = 0;  ///< Nearer than the minimum range.
    std::size_t dropped = 0;  ///< With a NaN, or otherwise with no direction.
};

/// A range of points: ours, Eigen's, or any structs with `x, y, z`, as PCL's are.
template <class R>
concept PointRange = std::ranges::input_range<R> && std::convertible_to<std::ranges::range_reference_t<R>, Vec3d>;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_BUILD {

/// A PointRange of `count` points that are `stride` bytes apart, as in a ROS PointCloud2. Each starts with three `T`.
template <detail::Real T = float>
[[nodiscard]] auto stridedPoints(const void* first, std::size_t count, std::size_t stride) noexcept {
    return std::views::iota(std::size_t{0}, count) | std::views::transform([first, stride](std::size_t index) {
               T point[3];
               std::memcpy(point, static_cast<const char*>(first) + index * stride, sizeof point);
               return Vec<T, 3>{point[0], point[1], point[2]};
           });
}

}  // namespace voxwalk::inline VOXWALK_BUILD

namespace voxwalk::detail::inline VOXWALK_BUILD {

class ScanReader {
public:
    ScanReader(const Grid3d& grid, const Vec3d& sensor, const ScanOptions& options, std::size_t expected, Marks& marks)
        : grid_(grid),
          options_(options),
          maxRange_(checkedRange(grid, options)),
          sensor_(checkedSensor(sensor, options)),
          beams_(inCells(sensor_), expected, marks) {}

    VOXWALK_ALWAYS_INLINE void add(const Vec3d& given) {
        if (!isModerate(given)) [[unlikely]] {
            return addExtreme(given);
        }
        const Vec3d point = options_.pose ? options_.pose->toWorld(given) : given;
        const Vec3d direction = minus(point, sensor_);
        const double squared = unfusedDot(direction, direction);
        if (squared > maxRange_ * maxRange_) return clear(direction);
        if (squared < options_.minRange * options_.minRange) {
            ++report_.tooNear;
            return;
        }
        ++report_.hits;
        beams_.add(inCells(point), true);
    }

    ScanReport finish() {
        for (const Vec3d& direction : options_.noReturns) clearAlong(direction);
        beams_.walk();
        return report_;
    }

private:
    [[noreturn]] static void refuse(const char* rule) { fail(std::invalid_argument(joined("voxwalk: ", rule))); }

    static bool isModerate(const Vec3d& v) noexcept {
        return greater(greater(exponentOf(v.x), exponentOf(v.y)), exponentOf(v.z)) < 400;
    }

    static double checkedRange(const Grid3d& grid, const ScanOptions& options) {
        const Vec3d size = sizes(grid.cellSize());
        const double cell = lesser(lesser(size.x, size.y), size.z);
        const double range = options.maxRange.value_or(ScanOptions::defaultRangeInCells * cell);
        if (isNan(range) || range <= 0)
            refuse("ScanOptions::maxRange must be above zero; leave it out for the default");
        if (range > ScanOptions::rangeLimitInCells * cell) refuse("ScanOptions::maxRange must be at most 2^20 cells");
        if (isNan(options.minRange) || options.minRange < 0 || options.minRange > range)
            refuse("ScanOptions::minRange must be from zero to the maximum range");
        return range;
    }

    static Vec3d checkedSensor(const Vec3d& sensor, const ScanOptions& options) {
        if (!isValid(Ray3d{sensor, {}})) refuse("a scan's sensor must be finite");
        return options.pose ? options.pose->toWorld(sensor) : sensor;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Vec3d inCells(const Vec3d& point) const {
        const Vec3d converted = grid_.toCells(point);
        if (greater(greater(exponentOf(converted.x), exponentOf(converted.y)), exponentOf(converted.z)) >= 30)
            [[unlikely]] {
            fail(std::out_of_range("voxwalk: the scan reaches outside the index range"));
        }
        return converted;
    }

    /// One infinite coordinate gives a direction along its axis. Several give only their signs, which is no direction.
    VOXWALK_NOINLINE void addExtreme(const Vec3d& point) {
        const int infinite = int{!isFinite(point.x)} + int{!isFinite(point.y)} + int{!isFinite(point.z)};
        if (infinite != 1 || isNan(point.x) || isNan(point.y) || isNan(point.z)) return clearAlong(point);
        clearAlong(Vec3d::from([&](int i) { return isFinite(point[i]) ? 0 : signOf(point[i]); }));
    }

    /// For a direction in the scan's own frame.
    void clearAlong(const Vec3d& direction) {
        if (!isValid(Ray3d{{}, direction}) || direction == Vec3d{}) {
            ++report_.dropped;
            return;
        }
        const std::optional<Placement3d>& pose = options_.pose;
        clear(pose ? pose->rotation().apply(times(normalize(direction), pose->cellSize())) : direction);
    }

    void clear(const Vec3d& direction) {
        ++report_.cleared;
        beams_.add(inCells(plus(sensor_, times(normalize(direction), maxRange_))), false);
    }

    Grid3d grid_;
    const ScanOptions& options_;
    double maxRange_;
    Vec3d sensor_;
    Beams beams_;
    ScanReport report_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
