// Lines of the kinds that make walks go wrong.
#pragma once

#include <voxwalk/walk.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "random.hpp"

namespace testing {

inline constexpr std::array<vw::Rules, 6> allRules{{
    {vw::Ties::faceConnected, vw::Ends::open},
    {vw::Ties::faceConnected, vw::Ends::closed},
    {vw::Ties::diagonal, vw::Ends::open},
    {vw::Ties::diagonal, vw::Ends::closed},
    {vw::Ties::supercover, vw::Ends::open},
    {vw::Ties::supercover, vw::Ends::closed},
}};

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

/// `value`, moved by that many ulps.
template <class T>
T nudged(T value, int ulps) {
    for (int i = 0; i < std::abs(ulps); ++i) value = std::nextafter(value, ulps > 0 ? infinity<T> : -infinity<T>);
    return value;
}

/// `box` with `margin` more cells on each side, which may pass the index range.
template <int N>
vw::Box<std::int32_t, N> grown(const vw::Box<std::int32_t, N>& box, std::int32_t margin) {
    return {box.min - vw::Vec<std::int32_t, N>::all(margin), box.max + vw::Vec<std::int32_t, N>::all(margin)};
}

/// The line from `from` towards `to`. A ray goes on past it.
template <vw::Line L>
L lineThrough(const vw::PointOf<L>& from, const vw::PointOf<L>& to) {
    return {from, vw::RayLine<L> ? to - from : to};
}

/// Makes lines that pass through or near a box: on and beside planes, edges and corners, and with numbers from both
/// ends of the floating-point range.
template <vw::Line L>
class HardLines {
    using T = vw::ScalarOf<L>;
    using Point = vw::PointOf<L>;
    using Limits = std::numeric_limits<T>;

public:
    HardLines(Random& random, const vw::BoxOf<L>& target) : random_(random), target_(grown(target, 1)) {}

    L operator()() {
        L line = shape();
        if constexpr (vw::RayLine<L>) {
            if (random_.oneIn(3) && line.tMin == 0) line.tMin = time(line);
            if (random_.oneIn(3)) line.tMax = random_.oneIn(8) ? line.tMin : time(line);
        }
        if (random_.oneIn(24)) anyNumberOf(line) = random_.oneIn(2) ? extreme() : anyBits();
        return line;
    }

    /// A point with no special place among the planes.
    Point anywhere() {
        return Point::from([&](int i) { return static_cast<T>(random_.real(target_.min[i], target_.max[i])); });
    }

    /// A corner, or the middle of an edge, a face or a cell, or a quarter of the way there.
    Point onLattice() {
        const Point at = corner();
        return Point::from([&](int i) { return at[i] + random_.among<T>({0, 0, 0.5F, 0.5F, 0.25F}); });
    }

    /// Small whole numbers, so that it ties again and again.
    Point wholeDirection() {
        return Point::from([&](int) { return random_.among<T>({-3, -2, -1, -1, -0.0F, 0, 1, 1, 2, 3}); });
    }

    Point anyDirection() {
        return Point::from([&](int) { return static_cast<T>(random_.real(-1, 1)); });
    }

private:
    // No expression draws twice in an order that the compiler may choose, so a seed means the same everywhere.
    L shape() {
        const Point start = point();
        const Point exact = onLattice();
        const Point whole = wholeDirection();
        switch (random_.whole(0, 11)) {
            case 0:
                return lineThrough<L>(start, anywhere());
            case 1:
                return lineThrough<L>(exact, onLattice());
            case 2:
                return lineThrough<L>(start, point());
            case 3:
                return lineThrough<L>(start, corner());
            case 4:
                return along(exact, whole);
            case 5:
                return along(start, beside(whole));
            case 6:
                return along(exact, whole * static_cast<T>(random_.real(0.1, 1)));
            case 7:
                return along(start, whole * anyPowerOfTwo());
            case 8:
                return along(start, Point::from([&](int) { return random_.oneIn(2) ? tiny() : direction().x; }));
            case 9:
                return along(start, random_.oneIn(4) ? Point{} : direction());
            default:
                return fromAfar();
        }
    }

    L along(const Point& origin, const Point& heading) {
        return {origin, vw::RayLine<L> ? heading : origin + heading * static_cast<T>(random_.whole(1, 8))};
    }

    L fromAfar() {
        const int exponent =
            random_.oneIn(4) ? random_.whole(0, Limits::max_exponent - 1) : random_.whole(4, Limits::digits + 2);
        const T distance = std::ldexp(T{1}, exponent);
        const Point aim = point();
        const Point heading = direction();
        const Point start = aim - heading * distance;
        if constexpr (vw::RayLine<L>) {
            // Aimed, or given its distance as a late start, or with its origin near and its start far behind.
            return random_.among<L>({lineThrough<L>(start, aim),
                                     {start, heading},
                                     {start, heading, distance - random_.among<T>({0, 1, 4})},
                                     {aim, heading, -distance}});
        } else {
            return random_.among<L>({{start, aim}, {aim, start}, {start, aim + heading * distance}});
        }
    }

    Point corner() { return random_.cellIn(target_).template as<T>(); }

    Point point() {
        const Point at = corner();
        const auto tenths = [&](int i) { return at[i] + static_cast<T>(random_.whole(0, 9)) / 10; };
        return random_.among({anywhere(), onLattice(), beside(onLattice()), Point::from(tenths)});
    }

    Point direction() { return random_.among({anyDirection(), wholeDirection(), beside(wholeDirection())}); }

    /// `exact`, off by a few ulps or by a small power of two on some axes.
    Point beside(const Point& exact) {
        return Point::from([&](int i) {
            if (random_.oneIn(4)) return exact[i] + withSign(std::ldexp(T{1}, -random_.whole(8, 60)));
            return nudged(exact[i], random_.among({-2, -1, 0, 0, 1, 2}));
        });
    }

    /// A time that is round, or at or beside the crossing of a plane, or extreme.
    T time(const L& ray) {
        const int axis = random_.whole(0, L::dimensions - 1);
        const T crossing = (corner()[axis] - ray.origin[axis]) / ray.direction[axis];
        return random_.among({static_cast<T>(random_.whole(-4, 12)) / 2, crossing, crossing,
                              nudged(crossing, random_.whole(-1, 1)), withSign(infinity<T>), tiny()});
    }

    T withSign(T magnitude) { return random_.oneIn(2) ? magnitude : -magnitude; }

    T anyPowerOfTwo() {
        return std::ldexp(T{1}, random_.whole(Limits::min_exponent - Limits::digits, Limits::max_exponent - 3));
    }

    T tiny() {
        const int lowest = random_.oneIn(2) ? -40 : Limits::min_exponent - Limits::digits;
        const T mantissa = random_.among({T{1}, static_cast<T>(random_.real(1, 2))});
        return withSign(std::ldexp(mantissa, random_.whole(lowest, -8)));
    }

    T extreme() {
        return withSign(random_.among({Limits::quiet_NaN(), infinity<T>, Limits::max(), Limits::min(),
                                       Limits::denorm_min(), T{0}, T{vw::indexLimit}}));
    }

    T anyBits() {
        using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
        return std::bit_cast<T>(static_cast<Bits>(random_.bits()));
    }

    T& anyNumberOf(L& line) {
        const int axis = random_.whole(0, L::dimensions - 1);
        if constexpr (vw::RayLine<L>) {
            return *random_.among({&line.origin[axis], &line.direction[axis], &line.tMin, &line.tMax});
        } else {
            return *random_.among({&line.from[axis], &line.to[axis]});
        }
    }

    Random& random_;
    vw::BoxOf<L> target_;
};

}  // namespace testing
