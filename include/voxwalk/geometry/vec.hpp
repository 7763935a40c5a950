// Points, directions and cell indices in two and three dimensions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>  // the lightest header that declares std::hash
#include <type_traits>
#include <utility>

#include "../support/compiler.hpp"

namespace voxwalk {
template <class T, int N>
struct Vec;
}

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class V>
inline constexpr bool isVec = false;

template <class T, int N>
inline constexpr bool isVec<Vec<T, N>> = true;

template <class V>
concept HasLowerCaseFields = requires(const V& v) { v.x + v.y; };

template <class V>
concept HasUpperCaseFields = requires(const V& v) { v.X + v.Y; };

/// How many components another library's vector has, or 0 if `V` is no such thing.
template <class V>
consteval int componentCount() {
    if constexpr (requires { V::SizeAtCompileTime; }) {
        return V::SizeAtCompileTime;
    } else if constexpr (HasLowerCaseFields<V>) {
        if constexpr (requires(const V& v) { v.w; }) return 4;
        return requires(const V& v) { v.z; } ? 3 : 2;
    } else if constexpr (HasUpperCaseFields<V>) {
        if constexpr (requires(const V& v) { v.W; }) return 4;
        return requires(const V& v) { v.Z; } ? 3 : 2;
    } else if constexpr (requires(const V& v) { v[0]; } && std::is_trivially_copyable_v<V> && !std::is_pointer_v<V>) {
        // A view such as std::span can be as large as an array, but its elements are not its own.
        constexpr bool isView = requires(const V& v) { v.subspan(0); } || requires(const V& v) { v.substr(0); };
        // NOLINTNEXTLINE(bugprone-sizeof-expression): V is a plain array of numbers here.
        return isView ? 0 : static_cast<int>(sizeof(V) / sizeof(std::declval<const V&>()[0]));
    } else {
        return 0;
    }
}

VOXWALK_MAY_CALL_HOST
template <int Axis, class V>
VOXWALK_INLINE constexpr auto componentOf(const V& v) {
    if constexpr (HasLowerCaseFields<V>) {
        if constexpr (Axis == 2) {
            return v.z;
        } else {
            return Axis == 0 ? v.x : v.y;
        }
    } else if constexpr (HasUpperCaseFields<V>) {
        if constexpr (Axis == 2) {
            return v.Z;
        } else {
            return Axis == 0 ? v.X : v.Y;
        }
    } else {
        return v[Axis];
    }
}

VOXWALK_MAY_CALL_HOST
template <int Axis, class V, class T>
VOXWALK_INLINE constexpr void setComponent(V& v, T value) {
    if constexpr (!HasLowerCaseFields<V> && !HasUpperCaseFields<V>) {
        v[Axis] = value;
    } else if constexpr (Axis < 2 && HasLowerCaseFields<V>) {
        (Axis == 0 ? v.x : v.y) = value;
    } else if constexpr (Axis < 2) {
        (Axis == 0 ? v.X : v.Y) = value;
    } else if constexpr (HasLowerCaseFields<V>) {
        v.z = value;
    } else {
        v.Z = value;
    }
}

/// Whether `V` is another library's vector, whose `N` components each take a `T` without narrowing.
template <class V, class T, int N>
concept VectorFor = std::is_class_v<V> && std::is_default_constructible_v<V> && !isVec<V> && componentCount<V>() == N &&
                    requires(const V& v, T value) { decltype(componentOf<0>(v)){value}; };

template <class V, class T, int N>
concept VectorOf = componentCount<V>() == N && requires(const V& v) { T{componentOf<0>(v)}; };

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk {

/// The fields of a Vec.
template <class T, int N>
struct Components;

/// The fields of a two-dimensional Vec.
template <class T>
struct Components<T, 2> {
    T x{};  ///< Component 0.
    T y{};  ///< Component 1.
};

/// The fields of a three-dimensional Vec.
template <class T>
struct Components<T, 3> {
    T x{};  ///< Component 0.
    T y{};  ///< Component 1.
    T z{};  ///< Component 2.
};

/// A vector of `N` components, 2 or 3, which are zero by default.
template <class T, int N>
struct Vec : Components<T, N> {
    constexpr Vec() = default;

    /// From two components.
    VOXWALK_INLINE constexpr Vec(T first, T second) noexcept
        requires(N == 2)
        : Components<T, N>{first, second} {}

    /// From three components.
    VOXWALK_INLINE constexpr Vec(T first, T second, T third) noexcept
        requires(N == 3)
        : Components<T, N>{first, second, third} {}

    /// From any vector of `N` components that convert without narrowing: glm's, Eigen's, an array, or a struct with
    /// the fields `x, y, z` or `X, Y, Z`.
    template <detail::VectorOf<T, N> V>
    VOXWALK_INLINE constexpr Vec(const V& other) {
        this->x = detail::componentOf<0>(other);
        this->y = detail::componentOf<1>(other);
        if constexpr (N == 3) this->z = detail::componentOf<2>(other);
    }

    /// To any such vector that takes its components without narrowing.
    VOXWALK_MAY_CALL_HOST
    template <detail::VectorFor<T, N> V>
    VOXWALK_INLINE constexpr operator V() const {
        V other{};
        detail::setComponent<0>(other, this->x);
        detail::setComponent<1>(other, this->y);
        if constexpr (N == 3) detail::setComponent<2>(other, this->z);
        return other;
    }

    /// The vector whose component on each axis is `make(axis)`.
    VOXWALK_MAY_CALL_HOST
    template <class Make>
    [[nodiscard]] VOXWALK_INLINE static constexpr Vec from(Make make) {
        if constexpr (N == 2) {
            return {make(0), make(1)};
        } else {
            return {make(0), make(1), make(2)};
        }
    }

    /// The vector with `value` on every axis.
    [[nodiscard]] VOXWALK_INLINE static constexpr Vec all(T value) noexcept {
        return from([value](int) { return value; });
    }

    /// The component on `axis`, which is below `N`.
    VOXWALK_INLINE constexpr T& operator[](int axis) noexcept {
        if constexpr (N == 3) {
            if (axis == 2) return this->z;
        }
        return axis == 0 ? this->x : this->y;
    }

    /// The component on `axis`, which is below `N`.
    VOXWALK_INLINE constexpr const T& operator[](int axis) const noexcept {
        if constexpr (N == 3) {
            if (axis == 2) return this->z;
        }
        return axis == 0 ? this->x : this->y;
    }

    /// Each component cast to `U`, as by `static_cast`.
    template <class U>
    [[nodiscard]] VOXWALK_INLINE constexpr Vec<U, N> as() const noexcept {
        return Vec<U, N>::from([this](int i) { return static_cast<U>((*this)[i]); });
    }

    /// @name Arithmetic
    /// @{

    /// Component by component.
    VOXWALK_INLINE friend constexpr Vec operator+(const Vec& a, const Vec& b) noexcept {
        return from([&](int i) { return a[i] + b[i]; });
    }
    VOXWALK_INLINE friend constexpr Vec operator-(const Vec& a, const Vec& b) noexcept {
        return from([&](int i) { return a[i] - b[i]; });
    }
    VOXWALK_INLINE friend constexpr Vec operator*(const Vec& a, const Vec& b) noexcept {
        return from([&](int i) { return a[i] * b[i]; });
    }
    VOXWALK_INLINE friend constexpr Vec operator/(const Vec& a, const Vec& b) noexcept {
        return from([&](int i) { return a[i] / b[i]; });
    }
    VOXWALK_INLINE friend constexpr Vec operator-(const Vec& a) noexcept {
        return from([&](int i) { return -a[i]; });
    }
    VOXWALK_INLINE friend constexpr Vec operator*(const Vec& a, T scale) noexcept { return a * all(scale); }
    VOXWALK_INLINE friend constexpr Vec operator*(T scale, const Vec& a) noexcept { return a * all(scale); }
    VOXWALK_INLINE friend constexpr Vec operator/(const Vec& a, T divisor) noexcept { return a / all(divisor); }
    VOXWALK_INLINE constexpr Vec& operator+=(const Vec& other) noexcept { return *this = *this + other; }
    VOXWALK_INLINE constexpr Vec& operator-=(const Vec& other) noexcept { return *this = *this - other; }
    VOXWALK_INLINE constexpr Vec& operator*=(T scale) noexcept { return *this = *this * scale; }
    VOXWALK_INLINE constexpr Vec& operator/=(T divisor) noexcept { return *this = *this / divisor; }
    VOXWALK_INLINE friend constexpr bool operator==(const Vec& a, const Vec& b) noexcept {
        return a.x == b.x && a.y == b.y && a[N - 1] == b[N - 1];
    }
    /// @}
};

using Vec2i = Vec<std::int32_t, 2>;  ///< A cell or a normal in 2D.
using Vec3i = Vec<std::int32_t, 3>;  ///< A cell or a normal in 3D.
using Vec2f = Vec<float, 2>;         ///< A `float` point or direction in 2D.
using Vec3f = Vec<float, 3>;         ///< A `float` point or direction in 3D.
using Vec2d = Vec<double, 2>;        ///< A `double` point or direction in 2D.
using Vec3d = Vec<double, 3>;        ///< A `double` point or direction in 3D.

/// The scalar product.
template <class T, int N>
[[nodiscard]] VOXWALK_INLINE constexpr T dot(const Vec<T, N>& a, const Vec<T, N>& b) noexcept {
    T sum = a.x * b.x + a.y * b.y;
    if constexpr (N == 3) sum += a.z * b.z;
    return sum;
}

/// The vector product.
template <class T>
[[nodiscard]] VOXWALK_INLINE constexpr Vec<T, 3> cross(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace voxwalk

/// Lets cells be the keys of unordered containers.
template <class T, int N>
struct std::hash<voxwalk::Vec<T, N>> {  // NOLINT(bugprone-std-namespace-modification): a specialisation
    /// Mixes the components, so that neighbouring cells fall in unrelated buckets.
    VOXWALK_ALWAYS_INLINE std::size_t operator()(const voxwalk::Vec<T, N>& v) const noexcept {
        std::uint64_t mixed = 0;
        for (int i = 0; i < N; ++i) {
            mixed = (mixed ^ std::hash<T>{}(v[i])) * 0x9e3779b97f4a7c15;
            mixed ^= mixed >> 32;
        }
        return static_cast<std::size_t>(mixed);
    }
};
