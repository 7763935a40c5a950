// voxwalk 0.1.0 in one file: the whole library but CUDA.
// Generated from include/voxwalk/ by scripts/single_header.py. Do not edit.
//
// MIT License
//
// Copyright (c) 2027 The voxwalk authors
//
// Permission is hereby granted, free of charge, to any person obtaining a copy
// of this software and associated documentation files (the "Software"), to deal
// in the Software without restriction, including without limitation the rights
// to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
// copies of the Software, and to permit persons to whom the Software is
// furnished to do so, subject to the following conditions:
//
// The above copyright notice and this permission notice shall be included in all
// copies or substantial portions of the Software.
//
// THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
// IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
// FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
// AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
// LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
// OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
// SOFTWARE.

#ifndef VOXWALK_SINGLE_HEADER
#define VOXWALK_SINGLE_HEADER

// ==== io.hpp ====
/// @file
/// Loading and saving volumes: MagicaVoxel .vox, .binvox, OctoMap .bt, and voxwalk's own .vxw.

#include <version>

#ifndef __cpp_lib_expected
#error "voxwalk/io.hpp needs C++23: pass -std=c++23. With nvcc, load and save in a .cpp file."
#endif

// ==== io/load.hpp ====
// Loading a file of any format that voxwalk knows.

#include <cerrno>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// ==== io/binvox.hpp ====
// .binvox: a dense grid in runs, with y fastest and x slowest.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

// ==== octree/builder.hpp ====
// Building a whole tree from its leaves up, with no descent and nothing to undo.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

// ==== octree/volume.hpp ====
// The editable volume.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

// ==== octree/cell_edits.hpp ====
// Edits of one cell that stay within a brick and its parent. Nearly all do, and they need no transaction.

#include <cstdint>

// ==== octree/leaves.hpp ====
// Making and changing leaves, each in the smallest form that holds its voxels.

#include <cstddef>
#include <cstdint>
#include <span>

// ==== octree/storage.hpp ====
// The memory of a volume: the pool's parallel arrays, the voxel records, and their free lists.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

// ==== support/failure.hpp ====
// How the library reports a call that it cannot carry out.

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

// ==== support/compiler.hpp ====
// What differs between compilers, in one place.

#ifdef __CUDACC__
#define VOXWALK_HOST_DEVICE __host__ __device__
#else
#define VOXWALK_HOST_DEVICE
#endif

// Goes before a template for both host and device, whose argument may be for the host alone.
#ifdef __NVCC__
#define VOXWALK_MAY_CALL_HOST _Pragma("nv_exec_check_disable")
#else
#define VOXWALK_MAY_CALL_HOST
#endif

// The linker keeps one copy of an inline function, whichever -march it was built for. So code lives in an inline
// namespace named after the processor that the file targets. Types that users pass between files stay outside it, and
// their members are VOXWALK_INLINE (no copy exists) or VOXWALK_TAGGED (one copy a target).
#if defined(__CUDACC__)
#define VOXWALK_ISA for_cuda
#elif defined(__AVX512VBMI__)
#define VOXWALK_ISA for_avx512vbmi
#elif defined(__AVX512F__)
#define VOXWALK_ISA for_avx512
#elif defined(__AVX2__)
#define VOXWALK_ISA for_avx2
#elif defined(__AVX__)
#define VOXWALK_ISA for_avx
#elif defined(__SSE4_2__)
#define VOXWALK_ISA for_sse42
#elif defined(__SSE3__)
#define VOXWALK_ISA for_sse3
#elif defined(__ARM_FEATURE_SVE)
#define VOXWALK_ISA for_sve
#else
#define VOXWALK_ISA for_baseline
#endif

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define VOXWALK_HAS_EXCEPTIONS
#endif

#define VOXWALK_QUOTE(...) #__VA_ARGS__
#define VOXWALK_STRING(...) VOXWALK_QUOTE(__VA_ARGS__)

#if defined(__GNUC__) || defined(__clang__)
#define VOXWALK_ALWAYS_INLINE __attribute__((always_inline)) inline
#define VOXWALK_INLINE_LAMBDA __attribute__((always_inline))
#define VOXWALK_NOINLINE __attribute__((noinline))
#define VOXWALK_FLATTEN __attribute__((flatten))
#define VOXWALK_PURE __attribute__((pure))
#define VOXWALK_TAGGED __attribute__((abi_tag(VOXWALK_STRING(VOXWALK_ISA))))
#else
#define VOXWALK_ALWAYS_INLINE __forceinline
#define VOXWALK_INLINE_LAMBDA
#define VOXWALK_NOINLINE __declspec(noinline)
#define VOXWALK_FLATTEN
#define VOXWALK_PURE
#define VOXWALK_TAGGED
#endif

// nvcc warns of a tag on a member template.
#ifdef __NVCC__
#undef VOXWALK_TAGGED
#define VOXWALK_TAGGED
#endif

#define VOXWALK_INLINE VOXWALK_HOST_DEVICE VOXWALK_ALWAYS_INLINE

// g++ -O2 leaves a loop over three axes rolled, which keeps its arrays in memory.
#if defined(__CUDA_ARCH__)
#define VOXWALK_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define VOXWALK_UNROLL _Pragma("GCC unroll 16")
#else
#define VOXWALK_UNROLL
#endif

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Makes the compiler read memory again where it is used, and not hold copies that it would only have to spill.
VOXWALK_INLINE void forgetMemory() noexcept {
#if defined(__GNUC__) && !defined(__CUDACC__)
    asm("" ::: "memory");
#endif
}

/// Asks for the memory at `address`, which need not exist.
VOXWALK_INLINE void prefetch([[maybe_unused]] const void* address) noexcept {
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
    __builtin_prefetch(address);
#endif
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Throws `error`. Where exceptions are off, prints its message and aborts.
template <class Error>
[[noreturn]] VOXWALK_NOINLINE void fail(const Error& error) {
#ifdef VOXWALK_HAS_EXCEPTIONS
    throw error;
#else
    std::fprintf(stderr, "%s\n", error.what());
    std::abort();
#endif
}

/// Runs `work`, which can be done without.
template <class Work>
void ignoringFailure(Work work) noexcept {
#ifdef VOXWALK_HAS_EXCEPTIONS
    try {
        work();
    } catch (...) {  // NOLINT(bugprone-empty-catch): an allocator may throw anything
    }
#else
    work();
#endif
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== octree/pool_view.hpp ====
// The pool as queries see it: plain pointers, and no voxel type.

#include <cstdint>

// ==== octree/parts.hpp ====
// The 4 x 4 x 4 parts of a pool cell, and sets of them as 64-bit masks.
//
// The pool keeps every second level of the octree, so a pool cell's parts are its grandchildren. At level L a part is
// 4^L unit cells wide: a pool cell of level 0, a brick, has unit cells as its parts.

#include <cstdint>

// ==== geometry/box.hpp ====
// Axis-aligned boxes, and the range of cell indices.

#include <cstdint>

// ==== support/integers.hpp ====
// Small integer helpers that also run on a GPU, where <algorithm> and <bit> do not.

#include <bit>
#include <concepts>
#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

template <class T>
VOXWALK_INLINE constexpr T lesser(T a, T b) noexcept {
    return a < b ? a : b;
}

template <class T>
VOXWALK_INLINE constexpr T greater(T a, T b) noexcept {
    return a > b ? a : b;
}

template <class T>
VOXWALK_INLINE constexpr T clamped(T value, T low, T high) noexcept {
    return lesser(greater(value, low), high);
}

/// Returns `value`, but hides where it came from, so that a sum is not regrouped and a mask does not become a branch.
template <std::integral T>
VOXWALK_INLINE T opaque(T value) noexcept {
#if defined(__GNUC__) && !defined(__CUDACC__) && (defined(__x86_64__) || defined(__aarch64__))
    asm("" : "+r"(value));
#endif
    return value;
}

/// The position of the lowest set bit of `bits`, which is not zero.
VOXWALK_INLINE int lowestBit(std::uint64_t bits) noexcept {
#ifdef __CUDA_ARCH__
    return __ffsll(static_cast<long long>(bits)) - 1;
#elif defined(__GNUC__)
    return __builtin_ctzll(bits);
#else
    return std::countr_zero(bits);
#endif
}

/// The position of the highest set bit of `bits`, which is not zero.
VOXWALK_INLINE int highestBit(std::uint64_t bits) noexcept {
#ifdef __CUDA_ARCH__
    return 63 - __clzll(static_cast<long long>(bits));
#elif defined(__GNUC__)
    return 63 ^ __builtin_clzll(bits);
#else
    return 63 - std::countl_zero(bits);
#endif
}

/// Without -mpopcnt, std::popcount is a library call. Compilers turn this form into the instruction where it exists.
VOXWALK_INLINE int countBits(std::uint64_t bits) noexcept {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

VOXWALK_INLINE constexpr std::uint64_t bitAt(int position) noexcept { return std::uint64_t{1} << position; }

VOXWALK_INLINE constexpr bool hasBit(std::uint64_t bits, int position) noexcept { return (bits >> position & 1) != 0; }

/// The positions of the set bits, lowest first, for a range-based `for`.
class SetBits {
public:
    VOXWALK_INLINE explicit SetBits(std::uint64_t bits) noexcept : bits_(bits) {}

    [[nodiscard]] VOXWALK_INLINE SetBits begin() const noexcept { return *this; }
    [[nodiscard]] VOXWALK_INLINE static SetBits end() noexcept { return SetBits(0); }
    VOXWALK_INLINE int operator*() const noexcept { return lowestBit(bits_); }
    VOXWALK_INLINE void operator++() noexcept { bits_ &= bits_ - 1; }
    VOXWALK_INLINE bool operator!=(SetBits other) const noexcept { return bits_ != other.bits_; }

private:
    std::uint64_t bits_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== geometry/vec.hpp ====
// Points, directions and cell indices in two and three dimensions.

#include <cstddef>
#include <cstdint>
#include <optional>  // the lightest header that declares std::hash
#include <type_traits>
#include <utility>

namespace voxwalk::inline VOXWALK_ISA::detail {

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

template <class V, class T, int N>
concept VectorOf = componentCount<V>() == N && requires(const V& v) { T{componentOf<0>(v)}; };

}  // namespace voxwalk::inline VOXWALK_ISA::detail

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
struct std::hash<voxwalk::Vec<T, N>> {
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

namespace voxwalk {

/// The points or cells from `min` up to, but not including, `max`.
template <class T, int N>
struct Box {
    Vec<T, N> min;  ///< The lowest corner, which is inside.
    Vec<T, N> max;  ///< The highest corner, which is outside.

    /// Whether it holds nothing. An inverted box is empty.
    [[nodiscard]] VOXWALK_INLINE constexpr bool empty() const noexcept {
        return !(min.x < max.x && min.y < max.y && min[N - 1] < max[N - 1]);
    }

    /// Whether `point` is inside.
    [[nodiscard]] VOXWALK_INLINE constexpr bool contains(const Vec<T, N>& point) const noexcept {
        const auto holds = [&](int i) { return min[i] <= point[i] && point[i] < max[i]; };
        return holds(0) && holds(1) && holds(N - 1);
    }

    /// Whether all of `other`, which is not empty, is inside.
    [[nodiscard]] VOXWALK_INLINE constexpr bool encloses(const Box& other) const noexcept {
        const auto holds = [&](int i) { return min[i] <= other.min[i] && other.max[i] <= max[i]; };
        return holds(0) && holds(1) && holds(N - 1);
    }

    /// `max - min`. A box of cells gives 64-bit integers, as the index range is 2^31 wide.
    [[nodiscard]] VOXWALK_INLINE constexpr auto extent() const noexcept {
        using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;
        return max.template as<Wide>() - min.template as<Wide>();
    }

    /// Compares the corners.
    VOXWALK_INLINE friend constexpr bool operator==(const Box& a, const Box& b) noexcept {
        return a.min == b.min && a.max == b.max;
    }
};

using Box2i = Box<std::int32_t, 2>;  ///< A rectangle of cells.
using Box3i = Box<std::int32_t, 3>;  ///< A box of cells.
using Box2f = Box<float, 2>;         ///< A `float` rectangle.
using Box3f = Box<float, 3>;         ///< A `float` box.
using Box2d = Box<double, 2>;        ///< A `double` rectangle.
using Box3d = Box<double, 3>;        ///< A `double` box.

/// Cell indices run from `-indexLimit` up to, but not including, `indexLimit`.
inline constexpr std::int32_t indexLimit = 1 << 30;

/// The box of every usable cell.
template <int N = 3>
[[nodiscard]] VOXWALK_INLINE constexpr Box<std::int32_t, N> indexRange() noexcept {
    return {Vec<std::int32_t, N>::all(-indexLimit), Vec<std::int32_t, N>::all(indexLimit)};
}

/// What lies in both boxes. It is empty, and may be inverted, where they do not meet.
template <class T, int N>
[[nodiscard]] VOXWALK_INLINE constexpr Box<T, N> intersection(const Box<T, N>& a, const Box<T, N>& b) noexcept {
    return {Vec<T, N>::from([&](int i) { return detail::greater(a.min[i], b.min[i]); }),
            Vec<T, N>::from([&](int i) { return detail::lesser(a.max[i], b.max[i]); })};
}

/// The smallest box that holds both. An empty box adds nothing.
template <class T, int N>
[[nodiscard]] VOXWALK_INLINE constexpr Box<T, N> enclosing(const Box<T, N>& a, const Box<T, N>& b) noexcept {
    if (a.empty()) return b;
    if (b.empty()) return a;
    return {Vec<T, N>::from([&](int i) { return detail::lesser(a.min[i], b.min[i]); }),
            Vec<T, N>::from([&](int i) { return detail::greater(a.max[i], b.max[i]); })};
}

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

inline constexpr int partCount = 64;
inline constexpr std::uint64_t allParts = ~std::uint64_t{0};

/// Parts of this level are 2^30 wide, so two of them span the index range.
inline constexpr int topLevel = 15;

VOXWALK_INLINE constexpr std::int32_t partEdge(int level) noexcept { return std::int32_t{1} << 2 * level; }

/// A part's number is x + 4y + 16z.
VOXWALK_INLINE constexpr Vec3i partPosition(int part) noexcept { return {part & 3, part >> 2 & 3, part >> 4}; }

/// The part that holds the unit cell at `offset` from a corner of the same or a higher level.
template <class Integer>
VOXWALK_INLINE constexpr int partAt(const Vec<Integer, 3>& offset, int level) noexcept {
    const int shift = 2 * level;
    return static_cast<int>((offset.x >> shift & 3) + 4 * (offset.y >> shift & 3) + 16 * (offset.z >> shift & 3));
}

/// The parts whose positions are in `range`, which lies within [0, 4) and is not empty.
VOXWALK_INLINE constexpr std::uint64_t partsIn(const Box3i& range) noexcept {
    const std::uint64_t row = bitAt(range.max.x) - bitAt(range.min.x);
    const std::uint64_t rows = (bitAt(4 * range.max.y) - bitAt(4 * range.min.y)) & 0x1111;
    const std::uint64_t layers = (allParts >> (64 - 16 * range.max.z)) & (allParts << 16 * range.min.z);
    return row * rows * 0x0001000100010001 & layers;
}

/// The parts at or after each part, and at or before it, on all three axes.
struct PartCorners {
    std::uint64_t from[partCount] = {};
    std::uint64_t upTo[partCount] = {};

    VOXWALK_INLINE static constexpr std::uint64_t partsFrom(int part) noexcept {
        return partsIn({partPosition(part), Vec3i::all(4)});
    }
    VOXWALK_INLINE static constexpr std::uint64_t partsUpTo(int part) noexcept {
        return partsIn({{}, partPosition(part) + Vec3i::all(1)});
    }

    consteval PartCorners() {
        for (int part = 0; part < partCount; ++part) {
            from[part] = partsFrom(part);
            upTo[part] = partsUpTo(part);
        }
    }
};

#ifdef __CUDA_ARCH__
VOXWALK_INLINE std::uint64_t partsFrom(int part) noexcept { return PartCorners::partsFrom(part); }
VOXWALK_INLINE std::uint64_t partsUpTo(int part) noexcept { return PartCorners::partsUpTo(part); }
#else
inline constexpr PartCorners partCorners;
VOXWALK_INLINE std::uint64_t partsFrom(int part) noexcept { return partCorners.from[part]; }
VOXWALK_INLINE std::uint64_t partsUpTo(int part) noexcept { return partCorners.upTo[part]; }
#endif

/// The smallest range of positions that holds `parts`, which is not empty.
VOXWALK_INLINE Box3i rangeOf(std::uint64_t parts) noexcept {
    std::uint64_t layer = parts | parts >> 32;
    layer = (layer | layer >> 16) & 0xffff;
    std::uint64_t row = layer | layer >> 8;
    row = (row | row >> 4) & 0xf;
    return {{lowestBit(row), lowestBit(layer) / 4, lowestBit(parts) / 16},
            {highestBit(row) + 1, highestBit(layer) / 4 + 1, highestBit(parts) / 16 + 1}};
}

/// Where a pool cell lies.
struct Place {
    Vec3i corner;
    int level = 0;

    /// The part of that number, which must be inside the index range. A brick's parts have level -1.
    [[nodiscard]] VOXWALK_INLINE constexpr Place part(int number) const noexcept {
        return {corner + partPosition(number) * partEdge(level), level - 1};
    }

    /// Its unit cells. Not for a large master cell, whose far corner may overflow.
    [[nodiscard]] VOXWALK_INLINE constexpr Box3i box() const noexcept {
        return {corner, corner + Vec3i::all(partEdge(level + 1))};
    }

    /// The unit cells of the parts in `range`.
    [[nodiscard]] VOXWALK_INLINE constexpr Box3i boxOfParts(const Box3i& range) const noexcept {
        const auto plane = [this](int i, std::int64_t position) {
            return static_cast<std::int32_t>(corner[i] + position * partEdge(level));
        };
        return {Vec3i::from([&](int i) { return plane(i, range.min[i]); }),
                Vec3i::from([&](int i) { return plane(i, range.max[i]); })};
    }

    /// The parts that hold a cell of `cells`, a box in the index range that is not empty.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t partsMeeting(const Box3i& cells) const noexcept {
        const Vec3i low = lowestPart(cells);
        const Vec3i high = highestPart(cells);
        return (low.x | low.y | low.z) > 3 || (high.x | high.y | high.z) < 0 ? 0 : partsKnownToMeet(cells);
    }

    /// The same, where there are some.
    [[nodiscard]] VOXWALK_INLINE std::uint64_t partsKnownToMeet(const Box3i& cells) const noexcept {
        const Vec3i low = lowestPart(cells);
        const Vec3i high = highestPart(cells);
        return partsFrom(low.x + 4 * low.y + 16 * low.z) & partsUpTo(high.x + 4 * high.y + 16 * high.z);
    }

private:
    [[nodiscard]] VOXWALK_INLINE Vec3i lowestPart(const Box3i& cells) const noexcept {
        return Vec3i::from([&](int i) { return greater((cells.min[i] - corner[i]) >> 2 * level, 0); });
    }

    [[nodiscard]] VOXWALK_INLINE Vec3i highestPart(const Box3i& cells) const noexcept {
        return Vec3i::from([&](int i) { return lesser((cells.max[i] - 1 - corner[i]) >> 2 * level, 3); });
    }
};

/// The aligned pool cell of that level which holds `cell`.
VOXWALK_INLINE constexpr Place placeAround(const Vec3i& cell, int level) noexcept {
    const std::int32_t alignment = -partEdge(level + 1);
    return {{cell.x & alignment, cell.y & alignment, cell.z & alignment}, level};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// What a pool cell is, and so what its link means. Only bricks have the forms after `solid`.
enum class Form : std::uint8_t {
    empty,     ///< No link.
    branch,    ///< The link is the first of its 64 parts in the pool.
    solid,     ///< Every unit cell holds one voxel. The link is that voxel if it fits, or else its record.
    uniform,   ///< Every occupied cell holds one voxel, linked as for `solid`.
    packed4,   ///< A record with a mask of up to 4 cells, the occupied ones among them, and then their voxels in order.
    packed16,  ///< The same for up to 16.
    palette4,  ///< A record with 2 bit planes, which give each cell an index, and then 4 voxels.
    palette16,  ///< The same with 4 bit planes and 16 voxels.
    dense,      ///< A record with all 64 voxels.
};

/// One entry of the pool's parallel arrays.
struct PoolCell {
    std::uint64_t occupancy = 0;  ///< The parts that hold anything.
    std::uint32_t link = 0;
    Form form = Form::empty;

    friend bool operator==(const PoolCell&, const PoolCell&) = default;
};

inline constexpr std::uint32_t masterCell = 0;

using Offset = Vec<std::uint32_t, 3>;

/// A trivially copyable, read-only view of the pool. An edit invalidates it.
struct PoolView {
    /// A solid cell stores 0. Rays never enter an empty cell, so that marks it without a read of `form`.
    const std::uint64_t* occupancy = nullptr;
    const std::uint32_t* link = nullptr;
    const Form* form = nullptr;

    /// The master cell is a branch whose corner is aligned only to its parts, so it can straddle any plane. Every
    /// other cell is aligned to its own size. Level 0 means that the pool is empty.
    Place master;

    [[nodiscard]] VOXWALK_INLINE bool empty() const noexcept { return master.level == 0; }

    [[nodiscard]] VOXWALK_INLINE PoolCell operator[](std::uint32_t index) const noexcept {
        return {form[index] == Form::solid ? allParts : occupancy[index], link[index], form[index]};
    }

    /// Where `cell` lies from the master cell's corner, modulo 2^32.
    [[nodiscard]] VOXWALK_INLINE Offset offsetOf(const Vec3i& cell) const noexcept {
        return cell.as<std::uint32_t>() - master.corner.as<std::uint32_t>();
    }

    /// Whether the master cell holds that offset. False for an empty pool. At the top level it holds every one: a cell
    /// below its corner wraps around to a part that is always empty.
    [[nodiscard]] VOXWALK_INLINE bool reaches(const Offset& offset) const noexcept {
        return (offset.x | offset.y | offset.z) >> 2 * master.level < 4 && !empty();
    }

    struct Found {
        std::uint32_t index;
        int level;
        int unitPart;  ///< Which part of its brick the unit cell is.
    };

    /// The cell of `level` that holds `offset`, or the leaf above it. The master cell must reach the offset.
    [[nodiscard]] VOXWALK_INLINE Found find(const Offset& offset, int level = 0) const noexcept {
        // One product gathers the three digits of a part's number from 21 bits an axis, which hold ten levels.
        constexpr int packedLevels = 10;
        constexpr std::uint64_t digits = 3 * (1 + bitAt(21) + bitAt(42));
        constexpr std::uint64_t gather = bitAt(58) + bitAt(60 - 21) + bitAt(62 - 42);
        std::uint32_t index = masterCell;
        int shift = 2 * master.level;
        Offset rest = offset;
        if (master.level >= packedLevels) [[unlikely]] {
            for (; shift >= 2 * packedLevels && shift > 2 * level && form[index] == Form::branch; shift -= 2) {
                index = link[index] + static_cast<std::uint32_t>(partAt(offset, shift / 2));
            }
            rest = Offset::from([&](int i) { return offset[i] % (1U << 2 * packedLevels); });
        }
        const std::uint64_t packed = rest.x | std::uint64_t{rest.y} << 21 | std::uint64_t{rest.z} << 42;
        const auto partBelow = [packed](int bits) {
            return static_cast<std::uint32_t>((packed >> bits & digits) * gather >> 58);
        };
        for (; (level == 0 || shift > 2 * level) && form[index] == Form::branch; shift -= 2)
            index = link[index] + partBelow(shift);
        return {index, shift >> 1, static_cast<int>(partBelow(0))};
    }

    /// The cell at `place`, which is aligned to its size, or the leaf that holds it. A place larger than the master
    /// cell's parts that meets an occupied one gives a branch with no link.
    [[nodiscard]] VOXWALK_INLINE PoolCell at(const Place& place) const noexcept {
        if (empty()) return {};
        if (place.level >= master.level) {
            const std::uint64_t parts = master.partsMeeting(place.box()) & occupancy[masterCell];
            return {parts, 0, parts == 0 ? Form::empty : Form::branch};
        }
        const Offset offset = offsetOf(place.corner);
        return reaches(offset) ? (*this)[find(offset, place.level).index] : PoolCell{};
    }

    /// The cells of the master cell's occupied parts: a loose bound that costs nothing. The pool is not empty.
    [[nodiscard]] VOXWALK_INLINE Box3i looseBounds() const noexcept {
        return master.boxOfParts(rangeOf(occupancy[masterCell]));
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== octree/voxel_records.hpp ====
// How a leaf's voxels are laid out, and how one is read.

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Records lie in an array of words, and a link counts words.
using Word = std::uint32_t;

template <class V>
inline constexpr bool fitsInLink = sizeof(V) <= sizeof(Word);

VOXWALK_INLINE constexpr bool isPacked(Form form) noexcept { return form == Form::packed4 || form == Form::packed16; }

/// Whether all the voxels of a leaf that is not empty are the same.
VOXWALK_INLINE constexpr bool hasOneVoxel(Form form) noexcept { return form <= Form::uniform; }

VOXWALK_INLINE constexpr int planeCount(Form form) noexcept {
    return form == Form::palette4 ? 2 : form == Form::palette16 ? 4 : 0;
}

/// The 64-bit masks that a record starts with.
VOXWALK_INLINE constexpr int maskCount(Form form) noexcept { return isPacked(form) ? 1 : planeCount(form); }

VOXWALK_INLINE constexpr int slotCount(Form form) noexcept {
    if (hasOneVoxel(form)) return 1;
    if (form == Form::dense) return partCount;
    return form == Form::packed4 || form == Form::palette4 ? 4 : 16;
}

/// The `index`th `T` from `start`, which need not be aligned for it.
template <class T>
VOXWALK_INLINE T loadAt(const Word* start, int index) noexcept {
    T value;
    memcpy(static_cast<void*>(&value), reinterpret_cast<const char*>(start) + std::size_t(index) * sizeof(T),
           sizeof(T));
    return value;
}

template <class T>
VOXWALK_INLINE void storeAt(Word* start, int index, const T& value) noexcept {
    memcpy(reinterpret_cast<char*>(start) + std::size_t(index) * sizeof(T), &value, sizeof(T));
}

/// The voxels of a record, which come after its masks.
template <class WordPointer>
VOXWALK_INLINE WordPointer slotsOf(WordPointer record, Form form) noexcept {
    return record + 2 * maskCount(form);
}

/// The parts that have a slot in a packed record. Erasing a cell leaves its slot, so that it need not touch the record.
VOXWALK_INLINE std::uint64_t packedParts(const Word* record) noexcept { return loadAt<std::uint64_t>(record, 0); }

/// Where a packed record with slots for `parts` keeps the voxel of `part`.
VOXWALK_INLINE int packedSlot(std::uint64_t parts, int part) noexcept { return countBits(parts & (bitAt(part) - 1)); }

/// Puts `value` in a slot of a packed record. If the slot `isNew`, later voxels move up by one, and the last is lost.
template <class V, int Count>
VOXWALK_ALWAYS_INLINE void putInSlot(Word* slots, int slot, bool isNew, const V& value) noexcept {
#if defined(__GNUC__) && !defined(__CUDACC__)
    // Rewriting the whole record needs no branch, and no address that waits for the record to be read.
    if constexpr (sizeof(V) == sizeof(Word)) {
        using Four = std::int32_t __attribute__((vector_size(16)));
        const Four given = Four{} + __builtin_bit_cast(std::int32_t, value);
        const int lastInPlace = slot + Count * int{!isNew};
        Four carried{};
        VOXWALK_UNROLL
        for (int i = 0; i < Count / 4; ++i) {
            const Four position = Four{0, 1, 2, 3} + 4 * i;
            const auto old = loadAt<Four>(slots, i);
            const Four moved = carried | __builtin_shufflevector(Four{}, old, 3, 4, 5, 6);
            storeAt(slots, i, position == slot ? given : position > lastInPlace ? moved : old);
            carried = __builtin_shufflevector(old, Four{}, 3, 4, 5, 6);
        }
        return;
    }
#endif
    for (int i = Count - 1; isNew && i > slot; --i) storeAt(slots, i, loadAt<V>(slots, i - 1));
    storeAt(slots, slot, value);
}

/// The voxel of a leaf for which hasOneVoxel holds.
template <class V>
VOXWALK_INLINE V soleVoxel(const Word* records, std::uint32_t link) noexcept {
    return loadAt<V>(fitsInLink<V> ? &link : records + link, 0);
}

/// The voxel of an occupied `part` of a leaf.
template <class V>
VOXWALK_INLINE V voxelOf(const Word* records, const PoolCell& leaf, int part) noexcept {
    if (leaf.form == Form::dense) return loadAt<V>(records + leaf.link, part);
    if (hasOneVoxel(leaf.form)) return soleVoxel<V>(records, leaf.link);
    const Word* record = records + leaf.link;
    if (isPacked(leaf.form)) return loadAt<V>(slotsOf(record, Form::packed4), packedSlot(packedParts(record), part));
    const auto bitOf = [&](int plane) { return int{hasBit(loadAt<std::uint64_t>(record, plane), part)}; };
    int slot = bitOf(0) + 2 * bitOf(1);
    if (leaf.form == Form::palette16) slot += 4 * bitOf(2) + 8 * bitOf(3);
    return loadAt<V>(slotsOf(record, leaf.form), slot);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// The most memory that a volume takes unless told otherwise: 16 GiB, or 2 GiB where pointers have 32 bits.
inline constexpr std::size_t defaultMemoryLimit = std::size_t{1} << (sizeof(std::size_t) > 4 ? 34 : 31);

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

template <class T, class Allocator>
using Array = std::vector<T, typename std::allocator_traits<Allocator>::template rebind_alloc<T>>;

inline constexpr std::size_t bytesPerCell = sizeof(std::uint64_t) + sizeof(std::uint32_t) + sizeof(Form);
inline constexpr std::size_t bytesPerBlock = partCount * bytesPerCell;

[[noreturn]] VOXWALK_NOINLINE inline void failOverLimit(std::size_t limit) {
    fail(std::length_error("voxwalk: the volume would pass its memory limit of " + std::to_string(limit) + " bytes"));
}

/// Hands out blocks of 64 sibling cells, and records. A call that fails changes nothing that is in use.
///
/// At the limit, one array gives up its spare capacity for the other. So any allocation may move both.
template <class Allocator>
class Storage {
public:
    Place master;
    std::size_t limit = defaultMemoryLimit;

    explicit Storage(const Allocator& allocator)
        : occupancy_(allocator), link_(allocator), form_(allocator), records_(allocator) {}

    /// A copy with no spare capacity.
    Storage(const Storage& other, const Allocator& allocator, std::size_t memoryLimit)
        : master(other.master),
          limit(memoryLimit),
          occupancy_(other.occupancy_, allocator),
          link_(other.link_, allocator),
          form_(other.form_, allocator),
          records_(other.records(), other.records() + other.recordsInUse_, allocator),
          recordsInUse_(other.recordsInUse_),
          freeBlock_(other.freeBlock_),
          freeBlockCount_(other.freeBlockCount_),
          freeRecords_(other.freeRecords_) {}

    [[nodiscard]] Allocator allocator() const noexcept { return Allocator(form_.get_allocator()); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolView view() const noexcept {
        return {occupancy_.data(), link_.data(), form_.data(), master};
    }
    [[nodiscard]] std::size_t cellsInPool() const noexcept { return form_.size(); }
    [[nodiscard]] std::size_t cellsInUse() const noexcept { return form_.size() - freeBlockCount_ * partCount; }
    [[nodiscard]] std::size_t recordWords() const noexcept { return recordsInUse_; }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Word* records() noexcept { return records_.data(); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE const Word* records() const noexcept { return records_.data(); }

    [[nodiscard]] std::size_t memoryBytes() const noexcept {
        return occupancy_.capacity() * sizeof(std::uint64_t) + link_.capacity() * sizeof(std::uint32_t) +
               form_.capacity() * sizeof(Form) + records_.capacity() * sizeof(Word);
    }

    /// How many more blocks could be handed out within the limit.
    [[nodiscard]] std::size_t blocksLeft() const noexcept {
        const std::size_t held = form_.size() * bytesPerCell + recordsInUse_ * sizeof(Word);
        return freeBlockCount_ + (limit - lesser(held, limit)) / bytesPerBlock;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolCell operator[](std::uint32_t index) const noexcept {
        return view()[index];
    }

    /// The same, but with an occupancy of zero for a solid cell.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolCell unlessSolid(std::uint32_t index) const noexcept {
        return {occupancy_[index], link_[index], form_[index]};
    }

    void store(std::uint32_t index, const PoolCell& cell) noexcept {
        occupancy_[index] = cell.form == Form::solid ? 0 : cell.occupancy;
        link_[index] = cell.link;
        form_[index] = cell.form;
    }

    /// The occupancy of a cell that is not solid.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::uint64_t& occupancy(std::uint32_t index) noexcept {
        return occupancy_[index];
    }

    /// Makes sure that the next `count` calls of allocateBlock succeed.
    void reserveBlocks(std::size_t count) {
        if (count <= freeBlockCount_) return;
        const std::size_t needed = greater<std::size_t>(form_.size(), 1) + (count - freeBlockCount_) * partCount;
        const std::size_t held = cellCapacity();
        if (needed <= held) return;
        if (needed - held > roomFor(bytesPerCell)) shrinkRecords(recordsInUse_);
        reserveCells(grownCapacity(held, needed, bytesPerCell));
    }

    /// The first of 64 empty cells.
    [[nodiscard]] VOXWALK_NOINLINE std::uint32_t allocateBlock() {
        if (freeBlockCount_ > 0) {
            const std::uint32_t first = std::exchange(freeBlock_, link_[freeBlock_]);
            --freeBlockCount_;
            for (std::uint32_t part = 0; part < partCount; ++part) store(first + part, {});
            return first;
        }
        reserveBlocks(1);
        const auto first = greater<std::size_t>(form_.size(), 1);
        resizeCells(first + partCount);
        return static_cast<std::uint32_t>(first);
    }

    void freeBlock(std::uint32_t first) noexcept {
        link_[first] = std::exchange(freeBlock_, first);
        ++freeBlockCount_;
    }

    /// The link of a record of `words` words, which is the size of every record of that form.
    [[nodiscard]] std::uint32_t allocateRecord(Form form, std::size_t words) {
        std::uint32_t& free = freeRecords_[static_cast<std::size_t>(form)];
        if (free != 0) {
            const std::uint32_t link = free - 1;
            free = records_[link];
            return link;
        }
        if (recordsInUse_ + words > records_.size()) extendRecords(words);
        return static_cast<std::uint32_t>(std::exchange(recordsInUse_, recordsInUse_ + words));
    }

    void freeRecord(Form form, std::uint32_t link) noexcept {
        records_[link] = std::exchange(freeRecords_[static_cast<std::size_t>(form)], link + 1);
    }

    /// Makes room for that many cells and record words in all.
    void reserve(std::size_t cells, std::size_t words) {
        cells = greater(cells, form_.capacity());
        words = greater(words, records_.capacity());
        if (cells > limit / bytesPerCell || words > (limit - cells * bytesPerCell) / sizeof(Word)) failOverLimit(limit);
        requireIndices(greater(cells, words));
        reserveCells(cells);
        records_.reserve(words);
    }

    /// How much of each array is in use, and how much is held.
    struct Extent {
        std::size_t cells;
        std::size_t words;
        std::size_t cellCapacity;
        std::size_t wordCapacity;
    };

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Extent extent() const noexcept {
        return {form_.size(), recordsInUse_, form_.capacity(), records_.capacity()};
    }

    /// Gives back all the memory that was taken since `earlier`. Every block and record beyond it must be free again.
    VOXWALK_NOINLINE void shrinkTo(const Extent& earlier) noexcept {
        if (form_.size() > earlier.cells) dropBlocksFrom(earlier.cells);
        if (recordsInUse_ > earlier.words) dropRecordsFrom(earlier.words);
        shrinkCells(earlier.cellCapacity);
        shrinkRecords(earlier.wordCapacity);
    }

    /// Forgets every cell and keeps the memory.
    void clear() noexcept {
        occupancy_.clear();
        link_.clear();
        form_.clear();
        records_.clear();
        recordsInUse_ = 0;
        freeRecords_ = {};
        freeBlockCount_ = 0;
        master = {};
    }

private:
    // The traversals keep a mark in the top bit of an index.
    static constexpr std::size_t indexCount = 0x7fffffff;

    static void requireIndices(std::size_t count) {
        if (count > indexCount) fail(std::length_error("voxwalk: the volume has run out of pool indices"));
    }

    [[nodiscard]] std::size_t cellCapacity() const noexcept {
        return lesser(lesser(occupancy_.capacity(), link_.capacity()), form_.capacity());
    }

    /// How many more things of that size fit under the limit.
    [[nodiscard]] std::size_t roomFor(std::size_t bytesEach) const noexcept {
        return (limit - lesser(memoryBytes(), limit)) / bytesEach;
    }

    void dropBlocksFrom(std::size_t end) noexcept {
        std::uint32_t block = freeBlock_;
        for (std::size_t left = std::exchange(freeBlockCount_, 0); left > 0; --left) {
            const std::uint32_t first = std::exchange(block, link_[block]);
            if (first < end) freeBlock(first);
        }
        resizeCells(end);
    }

    void dropRecordsFrom(std::size_t end) noexcept {
        for (std::uint32_t& list : freeRecords_) {
            for (std::uint32_t* next = &list; *next != 0;) {
                if (*next > end) {
                    *next = records_[*next - 1];
                } else {
                    next = &records_[*next - 1];
                }
            }
        }
        recordsInUse_ = end;
    }

    // The smallest array goes first, so that its old memory can help to move the next.
    VOXWALK_NOINLINE void shrinkCells(std::size_t capacity) noexcept {
        shrink(form_, form_.size(), capacity);
        shrink(link_, link_.size(), capacity);
        shrink(occupancy_, occupancy_.size(), capacity);
    }

    VOXWALK_NOINLINE void shrinkRecords(std::size_t capacity) noexcept { shrink(records_, recordsInUse_, capacity); }

    /// Moves the first `count` elements to an array of that capacity, if it is smaller. Where the allocator cannot
    /// spare even that, the array stays as it is.
    template <class T>
    static void shrink(Array<T, Allocator>& array, std::size_t count, std::size_t capacity) noexcept {
        if (array.capacity() <= capacity) return;
        ignoringFailure([&] {
            Array<T, Allocator> smaller(array.get_allocator());
            smaller.reserve(capacity);
            smaller.assign(array.data(), array.data() + count);
            array.swap(smaller);
        });
    }

    void resizeCells(std::size_t cells) {
        occupancy_.resize(cells);
        link_.resize(cells);
        form_.resize(cells);
    }

    /// A few records at a time, as resizing costs more than the record does.
    VOXWALK_NOINLINE void extendRecords(std::size_t words) {
        const std::size_t needed = recordsInUse_ + words;
        if (const std::size_t held = records_.capacity(); needed > held) {
            if (needed - held > roomFor(sizeof(Word))) shrinkCells(form_.size());
            records_.reserve(grownCapacity(held, needed, sizeof(Word)));
        }
        records_.resize(lesser(needed + 1024, records_.capacity()));
    }

    void reserveCells(std::size_t cells) {
        occupancy_.reserve(cells);
        link_.reserve(cells);
        form_.reserve(cells);
    }

    /// Half as much again, but near the limit only half of what is left, so that the other array can grow too.
    [[nodiscard]] std::size_t grownCapacity(std::size_t held, std::size_t needed, std::size_t bytesEach) const {
        requireIndices(needed);
        const std::size_t room = roomFor(bytesEach);
        if (needed - held > room) failOverLimit(limit);
        return clamped(held + lesser(held, room) / 2, needed, indexCount);
    }

    Array<std::uint64_t, Allocator> occupancy_;
    Array<std::uint32_t, Allocator> link_;
    Array<Form, Allocator> form_;
    Array<Word, Allocator> records_;
    std::size_t recordsInUse_ = 0;

    // A free block or record holds the next one's position. Record positions are offset by 1, so that 0 ends a list.
    std::uint32_t freeBlock_ = 0;
    std::size_t freeBlockCount_ = 0;
    std::array<std::uint32_t, static_cast<std::size_t>(Form::dense) + 1> freeRecords_{};
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A brick written out in full.
template <class V>
struct Brick {
    std::uint64_t occupancy = 0;
    V voxels[partCount];  ///< Only those of occupied parts have a meaning.
};

/// The leaves of voxel type `V` in a Storage. Each leaf owns its record.
template <class V, class Allocator>
class Leaves {
public:
    VOXWALK_ALWAYS_INLINE explicit Leaves(Storage<Allocator>& storage) noexcept : storage_(storage) {}

    [[nodiscard]] V voxel(const PoolCell& leaf, int part = 0) const noexcept {
        return voxelOf<V>(storage_.records(), leaf, part);
    }

    /// Whether `leaf` holds something, and nothing but `value`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool holdsOnly(const PoolCell& leaf, const V& value) const noexcept {
        return (leaf.form == Form::solid || leaf.form == Form::uniform) &&
               soleVoxel<V>(storage_.records(), leaf.link) == value;
    }

    /// Whether a branch could be one solid cell.
    [[nodiscard]] bool hasEqualSolidParts(const PoolCell& branch) const noexcept {
        if (branch.occupancy != allParts) return false;
        const PoolView pool = storage_.view();
        std::uint8_t others = 0;  // with no early exit, this is four vector comparisons
        for (const Form form : std::span<const Form, partCount>(pool.form + branch.link, partCount))
            others |= std::uint8_t{form != Form::solid};
        if (others != 0) return false;
        const V first = voxel(pool[branch.link]);
        for (std::uint32_t part = 1; part < partCount; ++part) {
            if (!holdsOnly(pool[branch.link + part], first)) return false;
        }
        return true;
    }

    /// A new leaf with `value` in each of `parts`.
    [[nodiscard]] PoolCell make(std::uint64_t parts, const V& value) {
        if (parts == 0) return {};
        PoolCell leaf{parts, 0, parts == allParts ? Form::solid : Form::uniform};
        if constexpr (!fitsInLink<V>) leaf.link = allocate(Form::uniform);
        storeAt(fitsInLink<V> ? &leaf.link : record(leaf), 0, value);
        return leaf;
    }

    /// A new leaf with the contents of `brick`.
    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE PoolCell make(const Brick<V>& brick) {
        if (brick.occupancy == 0) return {};
        const Palette palette(brick);
        if (palette.size == 1) return make(brick.occupancy, palette.voxels[0]);

        const Form form = smallestForm(countBits(brick.occupancy), palette.size);
        const PoolCell leaf{brick.occupancy, allocate(form), form};

        if (planeCount(form) > 0) {
            for (int plane = 0; plane < planeCount(form); ++plane) storeAt(record(leaf), plane, palette.planes[plane]);
            for (int slot = 0; slot < slotCount(form); ++slot) {
                storeAt(slots(leaf), slot, palette.voxels[slot < palette.size ? slot : 0]);
            }
        } else {
            if (isPacked(form)) storeAt(record(leaf), 0, brick.occupancy);
            int slot = 0;
            for (const int part : SetBits(brick.occupancy)) {
                storeAt(slots(leaf), form == Form::dense ? part : slot++, brick.voxels[part]);
            }
        }
        return leaf;
    }

    [[nodiscard]] Brick<V> expand(const PoolCell& leaf) const noexcept { return expand(storage_.records(), leaf); }

    [[nodiscard]] static Brick<V> expand(const Word* records, const PoolCell& leaf) noexcept {
        Brick<V> brick;
        brick.occupancy = leaf.occupancy;
        if (isPacked(leaf.form)) {
            const Word* const packed = records + leaf.link;
            int slot = 0;
            for (const int part : SetBits(packedParts(packed)))
                brick.voxels[part] = loadAt<V>(slotsOf(packed, leaf.form), slot++);
        } else {
            for (const int part : SetBits(leaf.occupancy)) brick.voxels[part] = voxelOf<V>(records, leaf, part);
        }
        return brick;
    }

    void release(const PoolCell& leaf) noexcept {
        if (!hasOneVoxel(leaf.form)) {
            storage_.freeRecord(leaf.form, leaf.link);
        } else if (!fitsInLink<V> && leaf.form != Form::empty) {
            storage_.freeRecord(Form::uniform, leaf.link);
        }
    }

    /// A leaf like `leaf` with `value` in `parts`. It is `leaf` itself or a new one: no record is changed.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolCell with(const PoolCell& leaf, std::uint64_t parts, const V& value) {
        if (parts == 0) return leaf;
        if (holdsOnly(leaf, value)) return (parts & ~leaf.occupancy) == 0 ? leaf : make(leaf.occupancy | parts, value);
        if ((leaf.occupancy & ~parts) == 0) return make(parts, value);
        return withMixed(leaf, parts, value);
    }

    /// A leaf like `leaf` with nothing in `parts`. It is `leaf` itself or a new one: no record is changed.
    [[nodiscard]] PoolCell without(const PoolCell& leaf, std::uint64_t parts) {
        const std::uint64_t kept = leaf.occupancy & ~parts;
        if (kept == leaf.occupancy) return leaf;
        if (kept == 0) return {};
        if (hasOneVoxel(leaf.form)) return make(kept, voxel(leaf));
        return keepingOnly(leaf, kept);
    }

    /// As `with`, for one part that putInPlace refused. It takes short cuts where sparse cells outgrow their form.
    /// Two different cells take the form that `formForPair()` returns.
    template <class FormForPair>
    [[nodiscard]] PoolCell withOne(const PoolCell& leaf, int part, const V& value, FormForPair formForPair) {
        const bool isNew = !hasBit(leaf.occupancy, part);
        if (isNew && isPacked(leaf.form) && packedParts(record(leaf)) == leaf.occupancy) {
            if (leaf.form == Form::packed4 && !hasRepeats<4>(leaf, value))
                return grown<4>(leaf, Form::packed16, part, value);
            if (leaf.form == Form::packed16 && !hasRepeats<16>(leaf, value))
                return grown<16>(leaf, Form::dense, part, value);
        } else if (isNew && leaf.form == Form::uniform && (leaf.occupancy & (leaf.occupancy - 1)) == 0 &&
                   !holdsOnly(leaf, value)) {
            return grown<1>(leaf, formForPair(), part, value);
        }
        return with(leaf, bitAt(part), value);
    }

    /// Puts `value` in one part of a leaf that has several voxels, by changing its record. False, with nothing changed,
    /// if it has no room, or if it becomes solid.
    [[nodiscard]] bool putInPlace(const PoolCell& leaf, int part, const V& value) noexcept {
        if (isPacked(leaf.form)) {
            const std::uint64_t parts = packedParts(record(leaf));
            if (countBits(parts | bitAt(part)) > slotCount(leaf.form)) return false;
            const int slot = packedSlot(parts, part);
            const bool isNew = !hasBit(parts, part);
            if (leaf.form == Form::packed4) {
                putInSlot<V, 4>(slots(leaf), slot, isNew, value);
            } else {
                putInSlot<V, 16>(slots(leaf), slot, isNew, value);
            }
            storeAt(record(leaf), 0, parts | bitAt(part));
            return true;
        }
        if ((leaf.occupancy | bitAt(part)) == allParts && allEqual(leaf, ~bitAt(part), value)) return false;
        if (leaf.form != Form::dense) return putInPalette(leaf, part, value);
        storeAt(record(leaf), part, value);
        return true;
    }

    static constexpr std::size_t recordWords(Form form) noexcept {
        const std::size_t bytes = 8 * std::size_t(maskCount(form)) + std::size_t(slotCount(form)) * sizeof(V);
        return (bytes + sizeof(Word) - 1) / sizeof(Word);
    }

private:
    /// The different voxels of a brick, up to one more than the largest palette holds, and each part's index in them.
    struct Palette {
        V voxels[16];
        std::uint64_t planes[4] = {};
        int size = 0;

        explicit Palette(const Brick<V>& brick) noexcept {
            for (std::uint64_t left = brick.occupancy; left != 0;) {
                if (size++ == 16) return;
                const V& value = voxels[size - 1] = brick.voxels[lowestBit(left)];
                std::uint64_t same = bitAt(lowestBit(left));  // even a NaN
                for (const int part : SetBits(left)) same |= std::uint64_t{brick.voxels[part] == value} << part;
                for (int plane = 0; plane < 4; ++plane) planes[plane] |= ((size - 1) >> plane & 1) != 0 ? same : 0;
                left &= ~same;
            }
        }
    };

    static Form smallestForm(int occupied, int different) noexcept {
        Form best = Form::dense;
        for (const Form form : {Form::packed4, Form::packed16, Form::palette4, Form::palette16}) {
            const bool fits = (isPacked(form) ? occupied : different) <= slotCount(form);
            if (fits && recordWords(form) < recordWords(best)) best = form;
        }
        return best;
    }

    [[nodiscard]] std::uint32_t allocate(Form form) { return storage_.allocateRecord(form, recordWords(form)); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Word* record(const PoolCell& leaf) noexcept {
        return storage_.records() + leaf.link;
    }
    [[nodiscard]] Word* slots(const PoolCell& leaf) noexcept { return slotsOf(record(leaf), leaf.form); }

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE PoolCell keepingOnly(const PoolCell& leaf, std::uint64_t parts) {
        Brick<V> brick;
        brick.occupancy = parts;
        for (const int part : SetBits(parts)) brick.voxels[part] = voxel(leaf, part);
        return make(brick);
    }

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE PoolCell withMixed(const PoolCell& leaf, std::uint64_t parts,
                                                                      const V& value) {
        Brick<V> brick = expand(leaf);
        brick.occupancy |= parts;
        for (const int part : SetBits(parts)) brick.voxels[part] = value;
        return make(brick);
    }

    [[nodiscard]] bool allEqual(const PoolCell& leaf, std::uint64_t parts, const V& value) const noexcept {
        for (const int part : SetBits(parts)) {
            if (!(voxel(leaf, part) == value)) return false;
        }
        return true;
    }

    /// A new packed or dense leaf with the `Count` cells of `leaf`, and one more.
    template <int Count>
    [[nodiscard]] PoolCell grown(const PoolCell& leaf, Form form, int part, const V& value) {
        const PoolCell larger{leaf.occupancy | bitAt(part), allocate(form), form};
        const int slot = form == Form::dense ? part : packedSlot(leaf.occupancy, part);
        std::uint64_t parts = leaf.occupancy;
        for (int i = 0; i < Count; ++i, parts &= parts - 1) {
            storeAt(slots(larger), form == Form::dense ? lowestBit(parts) : i + int{i >= slot},
                    Count == 1 ? voxel(leaf) : loadAt<V>(slots(leaf), i));
        }
        storeAt(slots(larger), slot, value);
        if (isPacked(form)) storeAt(record(larger), 0, larger.occupancy);
        return larger;
    }

    /// Whether any two are equal, of `value` and the voxels of a packed leaf that is full. If not, no palette can help.
    template <int Count>
    [[nodiscard]] bool hasRepeats(const PoolCell& leaf, const V& value) noexcept {
        // Twice over, so that every pair is some fixed distance apart, and the loops have no branch.
        V twice[2 * Count];
        std::memcpy(static_cast<void*>(twice), slots(leaf), Count * sizeof(V));
        std::memcpy(static_cast<void*>(twice + Count), slots(leaf), Count * sizeof(V));
        int repeats[Count];
        for (int i = 0; i < Count; ++i) repeats[i] = int{twice[i] == value};
        for (int distance = 1; distance <= Count / 2; ++distance) {
            for (int i = 0; i < Count; ++i) repeats[i] |= int{twice[i] == twice[i + distance]};
        }
        int any = 0;
        for (const int repeat : repeats) any |= repeat;
        return any != 0;
    }

    [[nodiscard]] bool putInPalette(const PoolCell& leaf, int part, const V& value) noexcept {
        for (int slot = 0; slot < slotCount(leaf.form); ++slot) {
            if (!(loadAt<V>(slots(leaf), slot) == value)) continue;
            for (int plane = 0; plane < planeCount(leaf.form); ++plane) {
                const std::uint64_t others = loadAt<std::uint64_t>(record(leaf), plane) & ~bitAt(part);
                storeAt(record(leaf), plane, others | std::uint64_t(slot >> plane & 1) << part);
            }
            return true;
        }
        return false;
    }

    Storage<Allocator>& storage_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Each edit returns false, having changed nothing, if it may change the tree above the brick's parent.
template <class V, class Allocator>
class CellEdits {
public:
    /// Call after any other change to the storage.
    void forget() noexcept { parentEdge_ = 0; }

    /// The commonest edits are inlined: those that only set a bit, or a bit and a dense slot.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool put(Storage<Allocator>& storage, const Vec3i& cell, const V& voxel) {
        const Offset within = withinParent(cell);
        if ((within.x | within.y | within.z) >= parentEdge_) return putElsewhere(storage, cell, voxel);
        const Spot spot = spotAt(within);
        const PoolCell brick = storage.unlessSolid(spot.index);
        const std::uint64_t parts = brick.occupancy | bitAt(spot.part);
        if (parts != allParts && brick.form == Form::dense) {
            storeAt(storage.records() + brick.link, spot.part, voxel);
        } else if (parts == allParts || brick.form != Form::uniform ||
                   !(soleVoxel<V>(storage.records(), brick.link) == voxel)) {
            return putInBrick(storage, spot, voxel);
        }
        storage.occupancy(spot.index) = parts;
        return true;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool erase(Storage<Allocator>& storage, const Vec3i& cell) {
        const Offset within = withinParent(cell);
        if ((within.x | within.y | within.z) >= parentEdge_) return eraseElsewhere(storage, cell);
        return eraseAt(storage, spotAt(within));
    }

private:
    struct Spot {
        std::uint32_t index;  ///< Of the brick.
        int part;
    };

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Offset withinParent(const Vec3i& cell) const noexcept {
        // Axis by axis: a wide load of what narrow stores wrote would wait for every cache miss before it.
        return Offset::from([&](int i) { return opaque(static_cast<std::uint32_t>(cell[i]) - parentCorner_[i]); });
    }

    VOXWALK_FLATTEN VOXWALK_NOINLINE bool putElsewhere(Storage<Allocator>& storage, const Vec3i& cell, const V& voxel) {
        Offset within;
        return findParent(storage.view(), cell, within) && putInBrick(storage, spotAt(within), voxel);
    }

    VOXWALK_FLATTEN VOXWALK_NOINLINE bool eraseElsewhere(Storage<Allocator>& storage, const Vec3i& cell) {
        Offset within;
        if (!findParent(storage.view(), cell, within)) return false;
        // If this is the brick's last cell, the other arrays are wanted too, and their misses can overlap.
        const Spot spot = spotAt(within);
        prefetch(storage.view().link + spot.index);
        prefetch(storage.view().form + spot.index);
        return eraseAt(storage, spot);
    }

    /// A brick keeps its form and its record until its last cell goes.
    VOXWALK_ALWAYS_INLINE bool eraseAt(Storage<Allocator>& storage, Spot spot) const {
        const std::uint64_t kept = storage.occupancy(spot.index) & ~bitAt(spot.part);
        if (kept == 0) return eraseFromBrick(storage, spot);
        storage.occupancy(spot.index) = kept;
        return true;
    }

    /// Finds the parent of the cell's brick, if that is a branch. Edits come in runs, so it is remembered.
    bool findParent(const PoolView& pool, const Vec3i& cell, Offset& within) noexcept {
        const Offset offset = pool.offsetOf(cell);
        if (!pool.reaches(offset)) return false;
        const std::uint32_t index = pool.find(offset, 1).index;
        if (pool.form[index] != Form::branch) return false;
        // Of all such branches only the master cell can reach past the index range, where an edit must be refused.
        if (index == masterCell && !indexRange().encloses(pool.master.box())) return false;
        within = {offset.x % 16, offset.y % 16, offset.z % 16};
        parentCorner_ = cell.as<std::uint32_t>() - within;
        parentEdge_ = 16;
        parent_ = index;
        firstBrick_ = pool.link[index];
        return true;
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Spot spotAt(const Offset& within) const noexcept {
        // The low digits of x, y and z land in bits 0 to 5, and the high digits in bits 6 to 11.
        const std::uint32_t digits =
            spreadDigits[within.x] + 4U * spreadDigits[within.y] + 16U * spreadDigits[within.z];
        return {firstBrick_ + (digits >> 6), static_cast<int>(digits & 63)};
    }

    static constexpr std::uint8_t spreadDigits[16] = {0,   1,   2,   3,   64,  65,  66,  67,
                                                      128, 129, 130, 131, 192, 193, 194, 195};

    VOXWALK_FLATTEN VOXWALK_NOINLINE bool putInBrick(Storage<Allocator>& storage, Spot spot, const V voxel) const {
        const PoolCell brick = storage[spot.index];
        Leaves<V, Allocator> leaves(storage);
        if (!hasOneVoxel(brick.form) && leaves.putInPlace(brick, spot.part, voxel)) {
            storage.occupancy(spot.index) = brick.occupancy | bitAt(spot.part);
            return true;
        }
        const bool isFilled = (brick.occupancy | bitAt(spot.part)) == allParts;
        if (!isFilled && leaves.holdsOnly(brick, voxel)) {
            storage.occupancy(spot.index) = brick.occupancy | bitAt(spot.part);
            return true;
        }
        if (isFilled && areOthersSolid(storage.view(), spot.index)) return false;
        const auto formForPair = [&] { return hasDenseNeighbours(storage.view()) ? Form::dense : Form::packed4; };
        replace(storage, spot.index, brick, leaves.withOne(brick, spot.part, voxel, formForPair));
        storage.occupancy(parent_) |= bitInParent(spot);
        return true;
    }

    /// For a brick that is empty or solid, or has one cell.
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool eraseFromBrick(Storage<Allocator>& storage, Spot spot) const {
        const PoolCell brick = storage[spot.index];
        if (!hasBit(brick.occupancy, spot.part)) return true;
        if (brick.occupancy == bitAt(spot.part)) {
            // The parent goes with its last brick, and a master cell of level 2 may shrink with any.
            if (storage.occupancy(parent_) == bitInParent(spot) || storage.master.level == 2) return false;
            storage.occupancy(parent_) &= ~bitInParent(spot);
        }
        replace(storage, spot.index, brick, Leaves<V, Allocator>(storage).without(brick, bitAt(spot.part)));
        return true;
    }

    [[nodiscard]] std::uint64_t bitInParent(Spot spot) const noexcept {
        return bitAt(static_cast<int>(spot.index - firstBrick_));
    }

    /// Whether a quarter of the parent's bricks are dense. The others are then likely to follow, as when a region is
    /// filled cell by cell, and are spared the smaller forms on the way.
    [[nodiscard]] bool hasDenseNeighbours(const PoolView& pool) const noexcept {
        const Form* const forms = pool.form + firstBrick_;
        std::uint8_t dense = 0;
        for (int part = 0; part < partCount; ++part)
            dense = static_cast<std::uint8_t>(dense + (forms[part] == Form::dense ? 1 : 0));
        return dense >= partCount / 4;
    }

    [[nodiscard]] bool areOthersSolid(const PoolView& pool, std::uint32_t brick) const noexcept {
        for (std::uint32_t index = firstBrick_; index < firstBrick_ + partCount; ++index) {
            if (index != brick && pool.form[index] != Form::solid) return false;
        }
        return true;
    }

    static void replace(Storage<Allocator>& storage, std::uint32_t index, const PoolCell& old,
                        const PoolCell& leaf) noexcept {
        if (leaf == old) return;
        Leaves<V, Allocator>(storage).release(old);
        storage.store(index, leaf);
    }

    Offset parentCorner_;
    std::uint32_t parentEdge_ = 0;  // or zero if no parent is remembered
    std::uint32_t parent_ = 0;
    std::uint32_t firstBrick_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== octree/compaction.hpp ====
// Copying a tree into fresh storage with no gaps.

#include <cstddef>
#include <cstdint>

// ==== octree/reading.hpp ====
// Reading a whole tree or a region of it.

#include <cstdint>
#include <type_traits>

// ==== octree/volume_view.hpp ====
// A volume as queries and GPU kernels read it.

#include <optional>

// ==== octree/voxel.hpp ====
// What a cell can hold.

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace voxwalk {

/// The default voxel, which files and the renderer use.
struct Voxel {
    std::uint8_t r = 0;             ///< Red, in sRGB.
    std::uint8_t g = 0;             ///< Green, in sRGB.
    std::uint8_t b = 0;             ///< Blue, in sRGB.
    std::uint8_t illumination = 0;  ///< How brightly it glows by itself: 0 not at all.

    /// Compares every field.
    VOXWALK_INLINE friend constexpr bool operator==(Voxel p, Voxel q) noexcept {
        return __builtin_bit_cast(std::uint32_t, p) == __builtin_bit_cast(std::uint32_t, q);
    }
};

/// What an OctreeVolume can store. Voxels that compare equal are interchangeable: neighbours merge into one of them.
template <class V>
concept VoxelType = std::regular<V> && std::is_trivially_copyable_v<V>;

}  // namespace voxwalk

namespace voxwalk {

/// A trivially copyable, read-only view of an OctreeVolume or of its copy on a GPU. Every query takes one in place of
/// the volume. An edit to the volume invalidates it. The default view is empty.
template <VoxelType V = Voxel>
struct VolumeView {
    using VoxelT = V;  ///< The voxel type.

    detail::PoolView pool;                  ///< For the library's use.
    const detail::Word* records = nullptr;  ///< For the library's use.

    /// Itself, so that queries treat volumes and views alike.
    [[nodiscard]] VOXWALK_INLINE const VolumeView& view() const noexcept { return *this; }

    /// The voxel of `cell`, or nothing if that is empty.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        const detail::Offset offset = pool.offsetOf(cell);
        if (!pool.reaches(offset)) return std::nullopt;
        const detail::PoolView::Found found = pool.find(offset);
        const detail::PoolCell leaf{pool.occupancy[found.index], pool.link[found.index], pool.form[found.index]};
        if (!detail::hasBit(leaf.occupancy, found.unitPart) && leaf.form != detail::Form::solid) return std::nullopt;
        return detail::voxelOf<V>(records, leaf, found.unitPart);
    }
};

/// An OctreeVolume or a VolumeView.
template <class T>
concept Volume = requires(const T& volume) {
    { volume.view() } -> std::convertible_to<VolumeView<typename T::VoxelT>>;
};

/// The voxel type of a Volume.
template <Volume T>
using VoxelOf = typename T::VoxelT;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Calls `visit`, which returns nothing, or false to stop. Returns whether to go on.
VOXWALK_MAY_CALL_HOST
template <class Visit, class... Arguments>
VOXWALK_INLINE bool goesOn(Visit& visit, const Arguments&... arguments) {
    if constexpr (std::is_void_v<decltype(visit(arguments...))>) {
        visit(arguments...);
        return true;
    } else {
        return static_cast<bool>(visit(arguments...));
    }
}

template <class Visit>
bool visitLeavesOf(const PoolView& pool, std::uint32_t branch, const Place& place, const Box3i& cells, Visit& visit) {
    for (const int part : SetBits(pool.occupancy[branch] & place.partsMeeting(cells))) {
        const std::uint32_t index = pool.link[branch] + std::uint32_t(part);
        const bool goOn = pool.form[index] == Form::branch ? visitLeavesOf(pool, index, place.part(part), cells, visit)
                                                           : goesOn(visit, pool[index], place.part(part));
        if (!goOn) return false;
    }
    return true;
}

/// Calls `visit(leaf, place)` for each solid cell and brick that meets `cells`. Returns false if it stopped the visit.
template <class Visit>
bool forEachLeaf(const PoolView& pool, const Box3i& cells, Visit visit) {
    const Box3i inRange = intersection(cells, indexRange());
    return pool.empty() || inRange.empty() || visitLeavesOf(pool, masterCell, pool.master, inRange, visit);
}

/// Calls `visit(box, voxel)` for each solid cell, cut to `cells`, and for each unit cell of the other bricks.
template <class V, class Visit>
bool forEachRegion(const VolumeView<V>& volume, const Box3i& cells, Visit visit) {
    const Box3i inRange = intersection(cells, indexRange());
    return forEachLeaf(volume.pool, inRange, [&](const PoolCell& leaf, const Place& place) {
        if (leaf.form == Form::solid) {
            return goesOn(visit, intersection(place.box(), inRange), soleVoxel<V>(volume.records, leaf.link));
        }
        for (const int part : SetBits(leaf.occupancy & place.partsMeeting(inRange))) {
            const Vec3i cell = place.corner + partPosition(part);
            if (!goesOn(visit, Box3i{cell, cell + Vec3i::all(1)}, voxelOf<V>(volume.records, leaf, part))) return false;
        }
        return true;
    });
}

template <class V, class Visit>
bool forEachCell(const VolumeView<V>& volume, const Box3i& cells, Visit visit) {
    return forEachRegion(volume, cells, [&](const Box3i& region, const V& voxel) {
        for (std::int32_t z = region.min.z; z < region.max.z; ++z) {
            for (std::int32_t y = region.min.y; y < region.max.y; ++y) {
                for (std::int32_t x = region.min.x; x < region.max.x; ++x) {
                    if (!goesOn(visit, Vec3i{x, y, z}, voxel)) return false;
                }
            }
        }
        return true;
    });
}

/// The number of occupied unit cells, or 2^64 - 1 if there are more.
inline std::uint64_t countCells(const PoolView& pool) noexcept {
    std::uint64_t count = 0;
    const bool fits = forEachLeaf(pool, indexRange(), [&](const PoolCell& leaf, const Place& place) {
        if (6 * (place.level + 1) >= 64) return false;
        const std::uint64_t cells = std::uint64_t(countBits(leaf.occupancy)) << 6 * place.level;
        count += cells;
        return count >= cells;
    });
    return fits ? count : ~std::uint64_t{0};
}

/// Grows `bounds` around a cell. Parts that lie inside it already are not entered.
inline void growBounds(const PoolView& pool, std::uint32_t index, const Place& place, Box3i& bounds) noexcept {
    const PoolCell cell = pool[index];
    const Box3i occupied = place.boxOfParts(rangeOf(cell.occupancy));
    if (!bounds.empty() && bounds.encloses(occupied)) return;
    if (cell.form != Form::branch) {
        bounds = enclosing(bounds, occupied);
        return;
    }
    // The last part first, so that both ends of the bounds are soon near their final place.
    const int last = highestBit(cell.occupancy);
    growBounds(pool, cell.link + std::uint32_t(last), place.part(last), bounds);
    for (const int part : SetBits(cell.occupancy & ~bitAt(last))) {
        growBounds(pool, cell.link + std::uint32_t(part), place.part(part), bounds);
    }
}

inline Box3i tightBounds(const PoolView& pool) noexcept {
    Box3i bounds;
    if (!pool.empty()) growBounds(pool, masterCell, pool.master, bounds);
    return bounds;
}

template <class V>
bool holdTheSame(const VolumeView<V>& a, const PoolCell& inA, const VolumeView<V>& b, const PoolCell& inB) noexcept {
    if (inA.occupancy != inB.occupancy || (inA.form == Form::branch) != (inB.form == Form::branch)) return false;
    if (inA.form == Form::branch) {
        for (const int part : SetBits(inA.occupancy)) {
            const auto number = std::uint32_t(part);
            if (!holdTheSame(a, a.pool[inA.link + number], b, b.pool[inB.link + number])) return false;
        }
        return true;
    }
    const bool isOneEach = hasOneVoxel(inA.form) && hasOneVoxel(inB.form);
    for (const int part : SetBits(isOneEach ? inA.occupancy & (~inA.occupancy + 1) : inA.occupancy)) {
        if (!(voxelOf<V>(a.records, inA, part) == voxelOf<V>(b.records, inB, part))) return false;
    }
    return true;
}

/// Trees are minimal, so equal volumes have the same cells. Only the corners of their master cells can differ.
template <class V>
bool holdTheSame(const VolumeView<V>& a, const VolumeView<V>& b) noexcept {
    if (a.pool.master.level != b.pool.master.level) return false;
    if (a.pool.empty()) return true;
    if (countBits(a.pool.occupancy[masterCell]) != countBits(b.pool.occupancy[masterCell])) return false;
    for (const int part : SetBits(a.pool.occupancy[masterCell])) {
        const Place place = a.pool.master.part(part);
        if (!holdTheSame(a, a.pool.at(place), b, b.pool.at(place))) return false;
    }
    return true;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

template <class V, class Allocator>
PoolCell copyCell(const VolumeView<V>& source, const PoolCell& cell, Storage<Allocator>& target) {
    Leaves<V, Allocator> leaves(target);
    if (cell.form != Form::branch) {
        return hasOneVoxel(cell.form) ? leaves.make(cell.occupancy, soleVoxel<V>(source.records, cell.link))
                                      : leaves.make(leaves.expand(source.records, cell));
    }
    const std::uint32_t block = target.allocateBlock();
    for (const int part : SetBits(cell.occupancy)) {
        const auto number = std::uint32_t(part);
        target.store(block + number, copyCell(source, source.pool[cell.link + number], target));
    }
    return {cell.occupancy, block, Form::branch};
}

template <class V, class Allocator>
std::size_t recordWordsInUse(const PoolView& pool) noexcept {
    std::size_t words = 0;
    forEachLeaf(pool, indexRange(), [&](const PoolCell& leaf, const Place&) {
        if (!fitsInLink<V> || !hasOneVoxel(leaf.form)) words += Leaves<V, Allocator>::recordWords(leaf.form);
    });
    return words;
}

/// The same tree in depth-first order, with each brick in its smallest form and no spare capacity.
template <class V, class Allocator>
Storage<Allocator> compacted(const Storage<Allocator>& storage) {
    Storage<Allocator> packed(storage.allocator());
    packed.limit = ~std::size_t{0};
    if (const VolumeView<V> source{storage.view(), storage.records()}; !source.pool.empty()) {
        packed.reserve(storage.cellsInUse(), recordWordsInUse<V, Allocator>(source.pool));
        packed.store(masterCell, copyCell(source, source.pool[masterCell], packed));
        packed.master = storage.master;
    }
    return Storage<Allocator>(packed, storage.allocator(), storage.limit);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== octree/cursor.hpp ====
// Fast reads of neighbouring cells.

#include <cstdint>
#include <optional>

namespace voxwalk::inline VOXWALK_ISA {

/// Reads cells as getCell does, but remembers the 16 x 16 x 16 region of the last one, so that a read near it skips
/// the descent. Each thread needs its own. An edit to the volume invalidates it.
template <VoxelType V = Voxel>
class Cursor {
public:
    /// A cursor on `volume`.
    explicit Cursor(const VolumeView<V>& volume) noexcept : volume_(volume) { moveTo({}); }

    /// The voxel of `cell`, or nothing if that is empty.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) noexcept {
        const detail::Offset offset = volume_.pool.offsetOf(cell);
        if (((offset.x ^ region_.x) | (offset.y ^ region_.y) | (offset.z ^ region_.z)) >= 16) moveTo(offset);
        if (first_ == detail::masterCell) return std::nullopt;
        const auto brick = static_cast<std::uint32_t>(detail::partAt(offset, 1)) & brickMask_;
        const detail::PoolCell leaf = volume_.pool[first_ + brick];
        const int part = detail::partAt(offset, 0);
        if (!detail::hasBit(leaf.occupancy, part)) return std::nullopt;
        return detail::voxelOf<V>(volume_.records, leaf, part);
    }

private:
    VOXWALK_ALWAYS_INLINE void moveTo(const detail::Offset& offset) noexcept {
        region_ = offset;
        first_ = detail::masterCell;
        if (!volume_.pool.reaches(offset)) return;
        const std::uint32_t index = volume_.pool.find(offset, 1).index;
        const bool isBranch = volume_.pool.form[index] == detail::Form::branch;
        first_ = isBranch ? volume_.pool.link[index] : index;
        brickMask_ = isBranch ? detail::partCount - 1 : 0;
    }

    VolumeView<V> volume_;
    detail::Offset region_;
    std::uint32_t first_ = detail::masterCell;  // the region's first brick, its one leaf, or masterCell for nothing
    std::uint32_t brickMask_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== octree/editor.hpp ====
// The one descent that carries out every edit of a region.

#include <cstdint>
#include <string>

// ==== octree/brushes.hpp ====
// What each kind of edit does to a cell. The Editor does the rest.
//
// A brush has `bounds`; `stroke`, which says what happens to a whole pool cell above the bricks; and `brick`, which
// returns what a brick becomes: the same leaf, or a new one.

#include <cstdint>
#include <optional>

// ==== octree/shapes.hpp ====
// The shapes that a volume can fill, erase and paint.

#include <concepts>
#include <cstdint>

// ==== support/floats.hpp ====
// Questions about floating-point numbers, answered from their bits. -ffast-math compiles std::isnan away, and
// flush-to-zero makes arithmetic and comparisons take a denormal for zero.

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace voxwalk::inline VOXWALK_ISA::detail {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <Real T>
struct FloatFormat {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    static constexpr int fractionBits = sizeof(T) == 4 ? 23 : 52;
    static constexpr int bias = sizeof(T) == 4 ? 127 : 1023;
    static constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
    static constexpr Bits smallestNormal = Bits{1} << fractionBits;
    static constexpr Bits infinity = sign - smallestNormal;
};

template <Real T>
inline constexpr T infinity = __builtin_bit_cast(T, FloatFormat<T>::infinity);

// These take references because clang's -ffast-math assumes that a number passed by value is finite.

template <Real T>
VOXWALK_INLINE constexpr auto bitsOf(const T& value) noexcept {
    const auto bits = __builtin_bit_cast(typename FloatFormat<T>::Bits, value);
#ifdef __clang__
    // Clang turns a test of the bits back into a comparison, to which a denormal is zero under flush-to-zero.
    if (!__builtin_is_constant_evaluated()) return opaque(bits);
#endif
    return bits;
}

template <Real T>
VOXWALK_INLINE constexpr auto magnitudeBits(const T& value) noexcept {
    return bitsOf(value) & ~FloatFormat<T>::sign;
}

template <Real T>
VOXWALK_INLINE constexpr bool isFinite(const T& value) noexcept {
    return magnitudeBits(value) < FloatFormat<T>::infinity;
}

template <Real T>
VOXWALK_INLINE constexpr bool isNan(const T& value) noexcept {
    return magnitudeBits(value) > FloatFormat<T>::infinity;
}

/// An integer that sorts as `value` does, with both zeros at 0. Neighbouring numbers have neighbouring ranks.
template <Real T>
VOXWALK_INLINE constexpr std::int64_t rankOf(const T& value) noexcept {
    const auto magnitude = static_cast<std::int64_t>(magnitudeBits(value));
    return (bitsOf(value) & FloatFormat<T>::sign) != 0 ? -magnitude : magnitude;
}

template <Real T>
VOXWALK_INLINE constexpr T withRank(std::int64_t rank) noexcept {
    using Bits = typename FloatFormat<T>::Bits;
    const Bits bits = rank < 0 ? static_cast<Bits>(-rank) | FloatFormat<T>::sign : static_cast<Bits>(rank);
    return __builtin_bit_cast(T, bits);
}

/// 2^exponent, for an exponent of a normal number.
template <Real T>
VOXWALK_INLINE constexpr T powerOfTwo(int exponent) noexcept {
    using Format = FloatFormat<T>;
    const auto bits = static_cast<typename Format::Bits>(exponent + Format::bias) << Format::fractionBits;
    return __builtin_bit_cast(T, bits);
}

/// floor(log2 |value|) for a normal number.
template <Real T>
VOXWALK_INLINE constexpr int exponentOf(const T& value) noexcept {
    return static_cast<int>(magnitudeBits(value) >> FloatFormat<T>::fractionBits) - FloatFormat<T>::bias;
}

/// The same number as a double, even where a conversion would flush it to zero.
template <Real T>
VOXWALK_INLINE double widened(const T& value) noexcept {
    if constexpr (std::same_as<T, float>) {
        if (magnitudeBits(value) - 1 < FloatFormat<T>::smallestNormal - 1) [[unlikely]] {
            return static_cast<double>(rankOf(value)) * 0x1p-149;
        }
    }
    return static_cast<double>(value);
}

/// Returns `value`, but hides where it came from: the optimiser cannot fuse or reorder operations across the call.
template <Real T>
VOXWALK_INLINE T opaque(T value) noexcept {
#if defined(__CUDA_ARCH__)
    // Adding -0 changes no number, and the intrinsic is never contracted.
    if constexpr (std::same_as<T, float>) {
        value = __fadd_rn(value, -0.0f);
    } else {
        value = __dadd_rn(value, -0.0);
    }
#elif defined(__GNUC__) && defined(__SSE2__)
    asm("" : "+x"(value));
#elif defined(__GNUC__) && defined(__aarch64__)
    asm("" : "+w"(value));
#else
    const volatile T stored = value;
    value = stored;
#endif
    return value;
}

// <cmath> has these two, but is slow to compile.

VOXWALK_INLINE double magnitudeOf(double value) noexcept {
#ifdef __GNUC__
    return __builtin_fabs(value);
#else
    return __builtin_bit_cast(double, magnitudeBits(value));
#endif
}

/// 1 or -1, by the sign bit.
VOXWALK_INLINE double signOf(double value) noexcept {
#ifdef __GNUC__
    return __builtin_copysign(1, value);
#else
    return bitsOf(value) >> 63 != 0 ? -1 : 1;
#endif
}

/// floor(value) for |value| < 2^62. Before SSE4.1, std::floor is a long sequence or a call.
VOXWALK_INLINE std::int64_t floorOf(double value) noexcept {
    const auto whole = static_cast<std::int64_t>(value);
    return whole - static_cast<std::int64_t>(value < static_cast<double>(whole));
}

/// For |value| < 2^62 that is not denormal.
VOXWALK_INLINE bool isWhole(double value) noexcept {
    return magnitudeBits(static_cast<double>(static_cast<std::int64_t>(value)) - value) == 0;
}

/// As floorOf, and right for negative denormals under flush-to-zero.
VOXWALK_INLINE std::int64_t exactFloorOf(double value) noexcept {
    const auto whole = static_cast<std::int64_t>(value);
    return whole - static_cast<std::int64_t>(rankOf(value) < rankOf(static_cast<double>(whole)));
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// How a box of cells lies to a shape.
enum class Coverage : std::uint8_t {
    outside,  ///< None of its cells is in the shape.
    across,   ///< Some may be. Always a safe answer for several cells; for one cell it counts as inside.
    inside,   ///< All of them are.
};

/// A set of cells that gives a box around itself and classifies boxes of cells. Cells outside its bounds are not in it.
template <class S>
concept Shape = requires(const S& shape, const Box3i& cells) {
    { shape.bounds() } -> std::convertible_to<Box3i>;
    { shape.classify(cells) } -> std::same_as<Coverage>;
};

/// The cells whose centres lie within `radius` of `centre`.
struct Sphere {
    Vec3d centre;       ///< In cell space: the centre of cell (0, 0, 0) is (0.5, 0.5, 0.5).
    double radius = 0;  ///< A negative one holds no cell.

    /// A box around its cells, which reaches past the index range if they may. Throws std::invalid_argument for a NaN
    /// or an infinity.
    [[nodiscard]] VOXWALK_TAGGED Box3i bounds() const {
        if (!detail::isFinite(radius) || !detail::isFinite(centre.x) || !detail::isFinite(centre.y) ||
            !detail::isFinite(centre.z)) {
            detail::fail(std::invalid_argument("voxwalk: a sphere's centre and radius must be finite"));
        }
        if (radius < 0) return {};
        const auto cellAt = [](double at) {
            return static_cast<std::int32_t>(detail::floorOf(detail::clamped(at, -1.5 * indexLimit, 1.5 * indexLimit)));
        };
        // A quarter of a cell is far more than any rounding within the index range.
        return {Vec3i::from([&](int i) { return cellAt(centre[i] - radius + 0.25); }),
                Vec3i::from([&](int i) { return cellAt(centre[i] + radius - 0.25) + 1; })};
    }

    /// How `cells` lie to it.
    [[nodiscard]] VOXWALK_TAGGED Coverage classify(const Box3i& cells) const noexcept {
        Vec3d nearest;
        Vec3d farthest;
        for (int i = 0; i < 3; ++i) {
            const double low = squaredDistance(i, cells.min[i]);
            const double high = squaredDistance(i, cells.max[i] - 1);
            const bool isBetween = cells.min[i] + 0.5 < centre[i] && centre[i] < cells.max[i] - 0.5;
            nearest[i] = isBetween ? 0 : detail::lesser(low, high);
            farthest[i] = detail::greater(low, high);
        }
        if (!reaches(nearest.x, nearest.y, nearest.z)) return Coverage::outside;
        return reaches(farthest.x, farthest.y, farthest.z) ? Coverage::inside : Coverage::across;
    }

    /// Which of the 4 x 4 x 4 cells from `corner` it holds, as bits x + 4y + 16z. Any Shape may offer this, for speed.
    [[nodiscard]] VOXWALK_TAGGED std::uint64_t brickMask(const Vec3i& corner) const noexcept {
        double squares[3][4];
        for (int i = 0; i < 3; ++i) {
            for (int k = 0; k < 4; ++k) squares[i][k] = squaredDistance(i, corner[i] + k);
        }
        std::uint64_t mask = 0;
        for (int part = 0; part < detail::partCount; ++part) {
            const Vec3i at = detail::partPosition(part);
            mask |= std::uint64_t{reaches(squares[0][at.x], squares[1][at.y], squares[2][at.z])} << part;
        }
        return mask;
    }

private:
    // Rounding is monotonic, so a box's extreme cells bound the others, provided that all are rounded alike.
    [[nodiscard]] VOXWALK_INLINE double squaredDistance(int axis, std::int32_t cell) const noexcept {
        const double distance = detail::opaque(cell + 0.5) - centre[axis];
        return detail::opaque(distance * distance);
    }

    [[nodiscard]] VOXWALK_INLINE bool reaches(double x, double y, double z) const noexcept {
        return detail::opaque(x + y) + z <= radius * radius;
    }
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A box as a Shape. Edits look only inside the bounds, so nothing is outside it.
struct BoxShape {
    Box3i box;

    [[nodiscard]] Box3i bounds() const noexcept { return box; }
    [[nodiscard]] Coverage classify(const Box3i& cells) const noexcept {
        return box.encloses(cells) ? Coverage::inside : Coverage::across;
    }
};

/// Those of a brick's `candidates` that are in `shape`.
template <Shape S>
std::uint64_t cellsInShape(const S& shape, const Place& brick, std::uint64_t candidates) {
    if constexpr (requires { shape.brickMask(brick.corner); }) {
        return candidates & shape.brickMask(brick.corner);
    } else {
        std::uint64_t inside = 0;
        for (const int part : SetBits(candidates)) {
            inside |= std::uint64_t{shape.classify(brick.part(part).box()) != Coverage::outside} << part;
        }
        return inside;
    }
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

enum class Action : std::uint8_t { keep, erase, fill, descend };

template <class V>
struct Stroke {
    Action action;
    V voxel{};  ///< What to fill with.
};

enum class ShapeEdit : std::uint8_t { fill, erase, paint };

/// Fills, erases or paints a shape.
template <ShapeEdit Kind, class V, Shape S>
struct ShapeBrush {
    static constexpr bool addsCells = Kind == ShapeEdit::fill;
    static constexpr bool neverErases = Kind != ShapeEdit::erase;
    static constexpr bool followsSurface = true;

    const S& shape;
    V voxel;
    Box3i bounds = shape.bounds();

    template <class Leaves>
    [[nodiscard]] Stroke<V> stroke(const Leaves& leaves, const PoolCell& cell, const Place& place) const {
        if (Kind != ShapeEdit::erase && cell.form == Form::solid && leaves.holdsOnly(cell, voxel))
            return {Action::keep};
        const Coverage coverage = shape.classify(place.box());
        if (coverage == Coverage::outside) return {Action::keep};
        if (coverage == Coverage::across || !bounds.encloses(place.box())) return {Action::descend};
        if (Kind == ShapeEdit::erase) return {Action::erase};
        return {Kind == ShapeEdit::fill || cell.form == Form::solid ? Action::fill : Action::descend, voxel};
    }

    template <class Leaves>
    [[nodiscard]] PoolCell brick(Leaves& leaves, const PoolCell& leaf, const Place& place) const {
        std::uint64_t cells = place.partsKnownToMeet(bounds) & (addsCells ? allParts : leaf.occupancy);
        if constexpr (!std::same_as<S, BoxShape>) {
            const Coverage coverage = shape.classify(place.box());
            if (coverage == Coverage::outside) return leaf;
            if (coverage == Coverage::across) cells = cellsInShape(shape, place, cells);
        }
        return Kind == ShapeEdit::erase ? leaves.without(leaf, cells) : leaves.with(leaf, cells, voxel);
    }
};

/// Sets each cell of a box to what `source(cell)` returns: a voxel, or nothing.
template <class V, class Source>
struct FunctionBrush {
    static constexpr bool addsCells = true;
    static constexpr bool neverErases = false;
    static constexpr bool followsSurface = false;

    Source& source;
    Box3i bounds;

    template <class Leaves>
    [[nodiscard]] static Stroke<V> stroke(const Leaves&, const PoolCell&, const Place&) noexcept {
        return {Action::descend};
    }

    template <class Leaves>
    [[nodiscard]] PoolCell brick(Leaves& leaves, const PoolCell& leaf, const Place& place) const {
        const std::uint64_t cells = place.partsKnownToMeet(bounds);
        Brick<V> contents = leaves.expand(leaf);
        contents.occupancy &= ~cells;
        for (const int part : SetBits(cells)) {
            const std::optional<V> voxel = source(place.corner + partPosition(part));
            contents.occupancy |= std::uint64_t{voxel.has_value()} << part;
            contents.voxels[part] = voxel.value_or(V{});
        }
        return leaves.make(contents);
    }
};

/// Copies the occupied cells of another volume, moved by `offset`.
template <class V>
struct PasteBrush {
    static constexpr bool addsCells = true;
    static constexpr bool neverErases = true;
    static constexpr bool followsSurface = true;

    VolumeView<V> source;
    Vec3i offset;
    Box3i bounds;  ///< The source's bounds, moved.

    /// A cell draws on up to eight of the source's cells of its size. Only where they agree is it settled at once.
    template <class Leaves>
    [[nodiscard]] Stroke<V> stroke(const Leaves&, const PoolCell&, const Place& place) const noexcept {
        const Box3i target = intersection(place.box(), bounds);
        const Box3i drawnOn{target.min - offset, target.max - offset};
        const std::int32_t edge = partEdge(place.level + 1);
        bool isEmpty = true;
        bool isSolid = target == place.box();
        std::optional<V> voxel;
        for (int octant = 0; octant < 8; ++octant) {
            const Vec3i corner = Vec3i::from(
                [&](int i) { return ((octant >> i & 1) != 0 ? drawnOn.max[i] - 1 : drawnOn.min[i]) & -edge; });
            const PoolCell cell = source.pool.at({corner, place.level});
            const bool hasParts = place.level < source.pool.master.level;
            const std::uint64_t drawn = hasParts ? Place{corner, place.level}.partsKnownToMeet(drawnOn) : allParts;
            isEmpty = isEmpty && (cell.occupancy & drawn) == 0;
            isSolid = isSolid && cell.form == Form::solid;
            if (!isSolid) continue;
            const V here = soleVoxel<V>(source.records, cell.link);
            isSolid = voxel.value_or(here) == here;
            voxel = here;
        }
        if (isSolid) return {Action::fill, voxel.value_or(V{})};
        return {isEmpty ? Action::keep : Action::descend};
    }

    template <class Leaves>
    [[nodiscard]] PoolCell brick(Leaves& leaves, const PoolCell& leaf, const Place& place) const {
        const Stroke<V> whole = stroke(leaves, leaf, place);
        if (whole.action == Action::keep) return leaf;
        if (whole.action == Action::fill) return leaves.with(leaf, allParts, whole.voxel);

        Cursor<V> cursor(source);
        Brick<V> contents = leaves.expand(leaf);
        for (const int part : SetBits(place.partsKnownToMeet(bounds))) {
            if (const std::optional<V> voxel = cursor.getCell(place.corner + partPosition(part) - offset)) {
                contents.occupancy |= bitAt(part);
                contents.voxels[part] = *voxel;
            }
        }
        return leaves.make(contents);
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== octree/master.hpp ====
// Moving and resizing the master cell, so that the tree's depth follows the occupied extent.

#include <array>
#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The master cell of a Storage. Nothing here changes what the volume holds.
template <class V, class Allocator>
class Master {
public:
    explicit Master(Storage<Allocator>& storage) noexcept : storage_(storage), place_(storage.master) {}

    /// Makes the master cell hold `cells`, a box in the index range that is not empty. An empty pool gets a master
    /// cell with no occupied part, which fit() takes away again. Returns whether it changed.
    bool growToHold(const Box3i& cells) {
        const PoolView pool = storage_.view();
        const Vec3i& corner = place_.corner;
        const bool startsBelow = cells.min.x < corner.x || cells.min.y < corner.y || cells.min.z < corner.z;
        if (!startsBelow && pool.reaches(pool.offsetOf(cells.max - Vec3i::all(1)))) return false;
        if (pool.empty()) {
            start(cells);
        } else {
            grow(cells);
        }
        return true;
    }

    /// Whether fit() can have work after cells were only added or painted: a lone solid part may have been broken, or
    /// all the parts may have become one solid.
    [[nodiscard]] bool mayChangeWithoutErasing() const noexcept {
        const std::uint64_t parts = storage_[masterCell].occupancy;
        return parts == allParts || (parts & (parts - 1)) == 0;
    }

    /// Gives the master cell the lowest level that holds everything with no solid cell broken. Needs no memory.
    VOXWALK_NOINLINE void fit() noexcept {
        if (storage_.view().empty()) return;
        if (storage_[masterCell].occupancy == 0) return storage_.clear();
        while (place_.level > 1 && lower()) {}
        if (masterAround(storage_.view().looseBounds(), place_.level + 1).corner == place_.corner &&
            leaves_.hasEqualSolidParts(storage_[masterCell])) {
            raiseSolid();
        }
    }

private:
    /// Up to 64 cells of one level, taken out of the tree.
    struct Parts {
        struct Part {
            Vec3i corner;
            PoolCell cell;
        };
        std::array<Part, partCount> parts;
        std::size_t count = 0;

        [[nodiscard]] const Part* begin() const noexcept { return parts.data(); }
        [[nodiscard]] const Part* end() const noexcept { return parts.data() + count; }
        void add(const Vec3i& corner, const PoolCell& cell) noexcept { parts[count++] = {corner, cell}; }
    };

    static Place masterAround(const Box3i& cells, int level) noexcept {
        const std::int32_t edge = partEdge(lesser(level, topLevel));
        return {Vec3i::from([&](int i) { return cells.min[i] & -edge; }), level};
    }

    static bool fitsIn(const Box3i& cells, int level) noexcept {
        const auto fits = [&](int i) { return ((cells.max[i] - 1) >> 2 * level) - (cells.min[i] >> 2 * level) < 4; };
        return fits(0) && fits(1) && fits(2);
    }

    VOXWALK_NOINLINE void grow(const Box3i& cells) {
        const auto wanted = [&] { return enclosing(cells, storage_.view().looseBounds()); };
        while (!fitsIn(wanted(), place_.level)) raise();
        install(takeParts(), masterAround(wanted(), place_.level));
    }

    VOXWALK_NOINLINE void start(const Box3i& cells) {
        int level = 1;
        while (!fitsIn(cells, level)) ++level;
        const std::uint32_t block = storage_.allocateBlock();
        storage_.store(masterCell, {0, block, Form::branch});
        place_ = masterAround(cells, level);
    }

    void addParts(Parts& parts, const PoolCell& branch, const Place& place) const noexcept {
        for (const int part : SetBits(branch.occupancy)) {
            parts.add(place.part(part).corner, storage_[branch.link + std::uint32_t(part)]);
        }
    }

    [[nodiscard]] Parts takeParts() const noexcept {
        Parts parts;
        addParts(parts, storage_[masterCell], place_);
        return parts;
    }

    /// Makes `parts` all that the master cell has, and moves it to `place`.
    void install(const Parts& parts, const Place& place) noexcept {
        PoolCell master{0, storage_[masterCell].link, Form::branch};
        for (std::uint32_t part = 0; part < partCount; ++part) storage_.store(master.link + part, {});
        for (const auto& [corner, cell] : parts) adopt(master, partAt(corner - place.corner, place.level), cell);
        storage_.store(masterCell, master);
        place_ = place;
    }

    void adopt(PoolCell& branch, int part, const PoolCell& cell) noexcept {
        branch.occupancy |= bitAt(part);
        storage_.store(branch.link + std::uint32_t(part), cell);
    }

    /// Goes up a level. The old master cell straddled up to eight aligned cells, which become the new one's parts.
    void raise() {
        const Place higher = masterAround(storage_.view().looseBounds(), place_.level + 1);
        const Parts parts = takeParts();
        std::uint64_t parents = 0;
        for (const auto& part : parts) parents |= bitAt(partAt(part.corner - higher.corner, higher.level));
        storage_.reserveBlocks(std::size_t(countBits(parents)));

        Parts grouped;
        for (const int parent : SetBits(parents)) {
            PoolCell branch{0, storage_.allocateBlock(), Form::branch};
            for (const auto& [corner, cell] : parts) {
                if (partAt(corner - higher.corner, higher.level) != parent) continue;
                adopt(branch, partAt(corner, place_.level), cell);
            }
            grouped.add(higher.part(parent).corner, branch);
        }
        install(grouped, higher);
    }

    /// Goes up a level where the master cell is aligned and its parts are one solid cube.
    VOXWALK_NOINLINE void raiseSolid() noexcept {
        const std::uint32_t first = storage_[masterCell].link;
        for (std::uint32_t part = 1; part < partCount; ++part) leaves_.release(storage_[first + part]);
        Parts cube;
        cube.add(place_.corner, storage_[first]);
        install(cube, {place_.corner, place_.level + 1});
    }

    /// Goes down a level, if the parts of the parts fit in one cell.
    bool lower() noexcept {
        const PoolCell master = storage_[masterCell];
        Box3i occupied;
        for (const int part : SetBits(master.occupancy)) {
            const PoolCell cell = storage_[master.link + std::uint32_t(part)];
            occupied = enclosing(occupied, place_.part(part).boxOfParts(rangeOf(cell.occupancy)));
            if (cell.form != Form::branch || !fitsIn(occupied, place_.level - 1)) return false;
        }
        Parts parts;
        for (const auto& [corner, branch] : takeParts()) {
            addParts(parts, branch, {corner, place_.level - 1});
            storage_.freeBlock(branch.link);
        }
        install(parts, masterAround(occupied, place_.level - 1));
        return true;
    }

    Storage<Allocator>& storage_;
    Place& place_;
    Leaves<V, Allocator> leaves_{storage_};
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== octree/transaction.hpp ====
// All-or-nothing changes to the pool.

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Remembers the cells that an edit overwrites. Until commit() they keep their blocks and records, so that an edit
/// that throws can put them back. It then also gives back the memory that it took.
template <class V, class Allocator>
class Transaction {
public:
    explicit Transaction(Storage<Allocator>& storage)
        : storage_(storage), before_(storage.extent()), overflow_(storage.allocator()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    ~Transaction() {
        if (!isCommitted_) undo();
    }

    /// Makes sure that the next replace or setOccupancy cannot fail, so that a cell made for it is not lost.
    void prepare() {
        if (next_ == end_) [[unlikely]] {
            overflow();
        }
    }

    /// Overwrites `old`, the cell at `index`, with `cell`, which shares nothing with it. Call prepare() first.
    void replace(std::uint32_t index, const PoolCell& old, const PoolCell& cell) noexcept {
        *next_++ = {old.occupancy, old.link, index, old.form, true};
        hasAnyToRelease_ |= !(fitsInLink<V> && old.form != Form::branch && hasOneVoxel(old.form));
        storage_.store(index, cell);
    }

    /// Changes the occupancy of `branch`, the cell at `index`. Call prepare() first.
    void setOccupancy(std::uint32_t index, const PoolCell& branch, std::uint64_t occupancy) noexcept {
        *next_++ = {branch.occupancy, branch.link, index, branch.form, false};
        storage_.occupancy(index) = occupancy;
    }

    void commit() noexcept {
        for (const Entry* done = first_; hasAnyToRelease_ && done != next_; ++done) {
            if (done->isReplaced) release({done->occupancy, done->link, done->form});
        }
        isCommitted_ = true;
    }

    /// Frees all that `cell` owns.
    VOXWALK_ALWAYS_INLINE void release(const PoolCell& cell) noexcept {
        if (cell.form == Form::branch) return releaseBlock(cell.link);
        Leaves<V, Allocator>(storage_).release(cell);
    }

private:
    /// A PoolCell spelled out, so that an array of them needs no initialising.
    struct Entry {
        std::uint64_t occupancy;
        std::uint32_t link;
        std::uint32_t index;
        Form form;
        bool isReplaced;
    };

    /// Small edits need no heap.
    static constexpr std::size_t localCount = 256;

    VOXWALK_NOINLINE void undo() noexcept {
        while (next_ != first_) {
            const Entry& undone = *--next_;
            if (undone.isReplaced) release(storage_[undone.index]);
            storage_.store(undone.index, {undone.occupancy, undone.link, undone.form});
        }
        Master<V, Allocator>(storage_).fit();
        Array<Entry, Allocator>(storage_.allocator()).swap(overflow_);  // first, as shrinking needs some memory
        storage_.shrinkTo(before_);
    }

    VOXWALK_NOINLINE void overflow() {
        const auto count = static_cast<std::size_t>(next_ - first_);
        overflow_.resize(2 * count);
        if (first_ == local_) std::copy(first_, next_, overflow_.begin());
        first_ = overflow_.data();
        next_ = first_ + count;
        end_ = next_ + count;
    }

    // Every part, as the occupancy of a branch is stale while it is being edited.
    VOXWALK_NOINLINE void releaseBlock(std::uint32_t first) noexcept {
        for (std::uint32_t part = 0; part < partCount; ++part) release(storage_[first + part]);
        storage_.freeBlock(first);
    }

    Storage<Allocator>& storage_;
    typename Storage<Allocator>::Extent before_;
    bool hasAnyToRelease_ = false;
    bool isCommitted_ = false;
    Entry local_[localCount];
    Array<Entry, Allocator> overflow_;
    Entry* first_ = local_;
    Entry* next_ = local_;
    Entry* end_ = local_ + localCount;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

[[noreturn]] VOXWALK_NOINLINE inline void failOutsideIndexRange(const Vec<std::int64_t, 3>& cell) {
    fail(std::out_of_range("voxwalk: the edit reaches cell (" + std::to_string(cell.x) + ", " + std::to_string(cell.y) +
                           ", " + std::to_string(cell.z) + "), outside the index range [-2^30, 2^30)"));
}

/// Throws unless `cells`, which is not empty, lies in the index range.
inline void requireInIndexRange(const Box<std::int64_t, 3>& cells) {
    const Box<std::int64_t, 3> range{indexRange().min, indexRange().max};
    if (!range.contains(cells.min)) failOutsideIndexRange(cells.min);
    if (!range.encloses(cells)) failOutsideIndexRange(cells.max - Vec<std::int64_t, 3>::all(1));
}

/// Applies a brush to a Storage, and leaves the tree minimal. If anything throws, the volume holds what it held.
template <class V, class Allocator, class Brush>
class Editor {
public:
    static void apply(Storage<Allocator>& storage, const Brush& brush) {
        if (brush.bounds.empty()) return;
        requireInIndexRange({brush.bounds.min, brush.bounds.max});
        if (!Brush::addsCells && storage.view().empty()) return;
        Editor(storage, brush).run();
    }

private:
    /// Whether a cell was in the tree before this edit. Fresh ones need no undoing: they go when their block does.
    enum class Age : std::uint8_t { old, fresh };

    Editor(Storage<Allocator>& storage, const Brush& brush) : storage_(storage), brush_(brush) {}

    VOXWALK_FLATTEN void run() {
        const bool hasGrown = Brush::addsCells && master_.growToHold(brush_.bounds);
        if (Brush::followsSurface && isEstimatedTooLarge()) failOverLimit(storage_.limit);
        if (!Brush::followsSurface || !editBelowMaster()) editBranch(masterCell, storage_.master);
        transaction_.commit();
        if (hasGrown || !Brush::neverErases || master_.mayChangeWithoutErasing()) master_.fit();
    }

    /// Edits the parts of a branch, and returns it as it then is.
    PoolCell editBranch(std::uint32_t index, const Place& place) {
        const PoolCell branch = storage_[index];
        setOccupancy<Age::old>(index, branch, editParts<Age::old>(branch, place));
        return storage_[index];
    }

    /// Edits the smallest branch that holds all of the brush's bounds, as those above it seldom change. False if they
    /// must: then going over the same cells again from the master cell changes nothing else.
    bool editBelowMaster() {
        const PoolView pool = storage_.view();
        const Offset low = pool.offsetOf(brush_.bounds.min);
        const Offset high = pool.offsetOf(brush_.bounds.max - Vec3i::all(1));
        const int level = greater(highestBit((low.x ^ high.x) | (low.y ^ high.y) | (low.z ^ high.z) | 1) / 2, 1);
        if (level >= pool.master.level || !pool.reaches(low)) return false;
        const std::uint32_t index = pool.find(low, level).index;
        if (pool.form[index] != Form::branch) return false;
        const PoolCell branch = editBranch(index, placeAround(brush_.bounds.min, level));
        return branch.occupancy != 0 && !leaves_.hasEqualSolidParts(branch);
    }

    [[nodiscard]] std::uint64_t partsToEdit(const PoolCell& cell, const Place& place) const noexcept {
        return place.partsMeeting(brush_.bounds) & (Brush::addsCells ? allParts : cell.occupancy);
    }

    /// Returns the branch's new occupancy.
    template <Age PartsAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE std::uint64_t editParts(const PoolCell branch, const Place& place) {
        std::uint64_t occupancy = branch.occupancy;
        const SetBits parts(partsToEdit(branch, place));
        const auto note = [&](int part, bool isOccupied) {
            occupancy = (occupancy & ~bitAt(part)) | std::uint64_t{isOccupied} << part;
        };
        if (place.level > 1) {
            for (const int part : parts)
                note(part, editCell<PartsAge>(branch.link + std::uint32_t(part), place.part(part)));
        } else {
            const Place parent{place.corner, 1};
            const Brush brush = brush_;  // a copy, which the pool's stores cannot change
            for (const int part : parts)
                note(part, editBrick<PartsAge>(brush, branch.link + std::uint32_t(part), parent.part(part)));
        }
        return occupancy;
    }

    /// Returns whether the brick now holds anything.
    template <Age CellAge>
    VOXWALK_ALWAYS_INLINE bool editBrick(const Brush& brush, std::uint32_t index, const Place& place) {
        const PoolCell old = storage_[index];
        return replace<CellAge>(index, old, [&] { return brush.brick(leaves_, old, place); }).occupancy != 0;
    }

    /// Returns whether the cell now holds anything.
    template <Age CellAge>
    VOXWALK_FLATTEN VOXWALK_NOINLINE bool editCell(std::uint32_t index, const Place& place) {
        PoolCell cell = storage_[index];
        Stroke<V> stroke = brush_.stroke(leaves_, cell, place);
        if (stroke.action == Action::keep) return cell.form != Form::empty;

        if (stroke.action == Action::descend) {
            std::uint64_t occupancy = 0;
            if (cell.form == Form::branch) {
                occupancy = editParts<CellAge>(cell, place);
            } else {
                cell = breakSolidCell<CellAge>(index, cell);
                occupancy = editParts<Age::fresh>(cell, place);
            }
            if (occupancy == 0) {
                stroke = {Action::erase};
            } else if (leaves_.hasEqualSolidParts({occupancy, cell.link, Form::branch})) {
                stroke = {Action::fill, leaves_.voxel(storage_[cell.link])};
            } else {
                setOccupancy<CellAge>(index, cell, occupancy);
                return true;
            }
        }
        const bool isFilled = stroke.action == Action::fill;
        replace<CellAge>(index, cell, [&] { return leaves_.make(isFilled ? allParts : 0, stroke.voxel); });
        return isFilled;
    }

    /// Turns a solid or empty cell into a branch whose parts are all like it.
    template <Age CellAge>
    VOXWALK_NOINLINE PoolCell breakSolidCell(std::uint32_t index, const PoolCell& leaf) {
        const V voxel = leaf.form == Form::solid ? leaves_.voxel(leaf) : V{};
        const PoolCell branch = replace<CellAge>(
            index, leaf, [&] { return PoolCell{leaf.occupancy, storage_.allocateBlock(), Form::branch}; });
        for (const int part : SetBits(leaf.occupancy)) {
            storage_.store(branch.link + std::uint32_t(part), leaves_.make(allParts, voxel));
        }
        return branch;
    }

    /// Overwrites `old`, the cell at `index`, with what `make` returns.
    template <Age CellAge, class Make>
    VOXWALK_ALWAYS_INLINE PoolCell replace(std::uint32_t index, const PoolCell& old, Make make) {
        if (CellAge == Age::old) transaction_.prepare();
        const PoolCell cell = make();
        if (cell == old) return cell;
        if (CellAge == Age::old) {
            transaction_.replace(index, old, cell);
        } else {
            transaction_.release(old);
            storage_.store(index, cell);
        }
        return cell;
    }

    template <Age CellAge>
    void setOccupancy(std::uint32_t index, const PoolCell& branch, std::uint64_t occupancy) {
        if (occupancy == branch.occupancy) return;
        if (CellAge == Age::old) {
            transaction_.prepare();
            transaction_.setOccupancy(index, branch, occupancy);
        } else {
            storage_.occupancy(index) = occupancy;
        }
    }

    [[nodiscard]] bool isEstimatedTooLarge() const {
        // No block is under 16 cells wide, and those above the lowest are fewer than the lowest.
        const Vec3d span = brush_.bounds.extent().template as<double>() * (1.0 / 16) + Vec3d::all(2);
        const auto blocksLeft = static_cast<double>(storage_.blocksLeft());
        if (2 * span.x * span.y * span.z <= blocksLeft) return false;
        constexpr int paths = 64;
        std::uint64_t random = 1;
        return estimatedBlocks(storage_[masterCell], storage_.master, paths, random) > blocksLeft;
    }

    /// Knuth's estimate of the blocks that the edit needs below `cell`. It shares some paths out among the parts that
    /// it would descend into. Where those are too many, a random few stand for all.
    [[nodiscard]] VOXWALK_NOINLINE double estimatedBlocks(const PoolCell& cell, const Place& place, int paths,
                                                          std::uint64_t& random) const {
        std::uint64_t open = place.level > 1 ? partsToDescend(cell, place) : 0;
        const int openCount = countBits(open);
        const int followed = lesser(openCount, paths);
        double blocks = 0;
        for (int left = openCount; left > openCount - followed; --left) {
            random = random * 6364136223846793005 + 1442695040888963407;
            std::uint64_t rest = open;
            for (auto skip = (random >> 32) % std::uint64_t(left); skip > 0; --skip) rest &= rest - 1;
            const int part = lowestBit(rest);
            open &= ~bitAt(part);
            const PoolCell below = partOf(cell, part);
            const double own = below.form == Form::branch ? 0 : 1;
            blocks += (own + estimatedBlocks(below, place.part(part), paths / followed, random)) * openCount / followed;
        }
        return blocks;
    }

    [[nodiscard]] PoolCell partOf(const PoolCell& cell, int part) const noexcept {
        return cell.form == Form::branch ? storage_[cell.link + std::uint32_t(part)] : cell;
    }

    [[nodiscard]] std::uint64_t partsToDescend(const PoolCell& cell, const Place& place) const {
        std::uint64_t parts = 0;
        for (const int part : SetBits(partsToEdit(cell, place))) {
            const Action action = brush_.stroke(leaves_, partOf(cell, part), place.part(part)).action;
            parts |= std::uint64_t{action == Action::descend} << part;
        }
        return parts;
    }

    Storage<Allocator>& storage_;
    const Brush& brush_;
    Leaves<V, Allocator> leaves_{storage_};
    Master<V, Allocator> master_{storage_};
    Transaction<V, Allocator> transaction_{storage_};
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {
template <class V>
class Builder;
}

namespace voxwalk {

/// A sparse volume of voxels that grows in any direction, stored as an octree in a flat pool.
///
/// There is no build step: after each edit the tree is minimal, and the next query sees the change. Any number of
/// threads may read a volume that no one is editing.
///
/// An edit that fails leaves the contents as they were, and gives back the memory that it took. It throws
/// std::out_of_range if it reaches outside the index range, std::length_error if it would pass the memory limit, and
/// whatever the allocator or a callback throws.
template <VoxelType V = Voxel, class Allocator = std::allocator<std::byte>>
class OctreeVolume {
    using Traits = std::allocator_traits<Allocator>;
    static constexpr bool canAlwaysTakeMemory =
        Traits::is_always_equal::value || Traits::propagate_on_container_move_assignment::value;

public:
    using VoxelT = V;  ///< The voxel type.

    /// An empty volume, which holds no memory.
    VOXWALK_TAGGED OctreeVolume() : OctreeVolume(Allocator()) {}

    /// An empty volume that takes all its memory from `allocator`.
    VOXWALK_TAGGED explicit OctreeVolume(const Allocator& allocator) : storage_(allocator) {}

    /// A copy, with the same memory limit.
    VOXWALK_TAGGED OctreeVolume(const OctreeVolume& other) : storage_(other.storage_) {}

    /// Takes the contents of `other`, and leaves it empty.
    VOXWALK_TAGGED OctreeVolume(OctreeVolume&& other) noexcept : storage_(std::move(other.storage_)) { other.clear(); }

    /// Copies the contents and the memory limit of `other`, and keeps its own allocator.
    VOXWALK_TAGGED OctreeVolume& operator=(const OctreeVolume& other) {
        if (this != &other) take({other.storage_, storage_.allocator(), other.storage_.limit});
        return *this;
    }

    /// Takes the contents of `other`, and leaves it empty. Copies them if the two cannot share memory.
    // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape): as for std::vector
    VOXWALK_TAGGED OctreeVolume& operator=(OctreeVolume&& other) noexcept(canAlwaysTakeMemory) {
        if (this == &other) return *this;
        if (canAlwaysTakeMemory || storage_.allocator() == other.storage_.allocator()) {
            take(std::move(other.storage_));
        } else {
            *this = other;
        }
        other.clear();
        return *this;
    }

    VOXWALK_TAGGED ~OctreeVolume() = default;

    /// Whether both hold the same voxels in the same cells.
    [[nodiscard]] VOXWALK_TAGGED bool operator==(const OctreeVolume& other) const noexcept {
        return detail::holdTheSame(view(), other.view());
    }

    /// Sets one cell.
    VOXWALK_ALWAYS_INLINE void putCell(const Vec3i& cell, const V& voxel) {
        if (!cellEdits_.put(storage_, cell, voxel)) editCell<detail::ShapeEdit::fill>(cell, voxel);
    }

    /// Empties one cell.
    VOXWALK_ALWAYS_INLINE void eraseCell(const Vec3i& cell) {
        if (!cellEdits_.erase(storage_, cell)) editCell<detail::ShapeEdit::erase>(cell, V{});
    }

    /// Sets every cell of `box`. Like each edit of a shape, it costs about the shape's surface plus the pool cells
    /// that it replaces, and is refused before it starts if it is estimated to pass the memory limit.
    VOXWALK_TAGGED void fillBox(const Box3i& box, const V& voxel) {
        if (box.extent() == Vec<std::int64_t, 3>::all(1)) return putCell(box.min, voxel);
        editBox<detail::ShapeEdit::fill>(box, voxel);
    }

    /// Empties every cell of `box`.
    VOXWALK_TAGGED void eraseBox(const Box3i& box) { editBox<detail::ShapeEdit::erase>(box, V{}); }

    /// Sets the cells of `box` that are occupied.
    VOXWALK_TAGGED void paintBox(const Box3i& box, const V& voxel) { editBox<detail::ShapeEdit::paint>(box, voxel); }

    /// Sets every cell of `shape`: a Sphere, or one of your own.
    template <Shape S>
    VOXWALK_TAGGED void fill(const S& shape, const V& voxel) {
        apply(detail::ShapeBrush<detail::ShapeEdit::fill, V, S>{shape, voxel});
    }

    /// Empties every cell of `shape`.
    template <Shape S>
    VOXWALK_TAGGED void erase(const S& shape) {
        apply(detail::ShapeBrush<detail::ShapeEdit::erase, V, S>{shape, V{}});
    }

    /// Sets the cells of `shape` that are occupied.
    template <Shape S>
    VOXWALK_TAGGED void paint(const S& shape, const V& voxel) {
        apply(detail::ShapeBrush<detail::ShapeEdit::paint, V, S>{shape, voxel});
    }

    /// Sets each cell of `box` to `source(cell)`, and empties it where that is std::nullopt. `source` is called once
    /// a cell, in no fixed order, and must not use this volume.
    template <class Source>
        requires std::convertible_to<std::invoke_result_t<Source&, Vec3i>, std::optional<V>>
    VOXWALK_TAGGED void generate(const Box3i& box, Source source) {
        apply(detail::FunctionBrush<V, Source>{source, box});
    }

    /// Sets the cells of `box` from a dense array, with x fastest and z slowest. A voxel equal to `background` empties
    /// its cell. Throws std::invalid_argument unless the array is the size of the box.
    VOXWALK_TAGGED void copyFrom(const Box3i& box, std::span<const V> voxels, const std::optional<V>& background) {
        const DenseLayout layout(box, voxels.size());
        generate(box, [&](const Vec3i& cell) {
            const V& voxel = voxels[layout.indexOf(cell)];
            return background == voxel ? std::nullopt : std::optional(voxel);
        });
    }

    /// Sets `cell + offset` for each occupied cell of `source`, which may be this volume. Other cells stay.
    template <Volume Source>
        requires std::same_as<VoxelOf<Source>, V>
    VOXWALK_TAGGED void paste(const Source& source, const Vec3i& offset = {}) {
        const VolumeView<V> from = source.view();
        if (from.pool.empty()) return;
        if (from.pool.form == view().pool.form) {
            OctreeVolume copy(storage_.allocator());
            copy = *this;
            return paste(copy, offset);
        }
        const Box3i cells = detail::tightBounds(from.pool);
        const Vec<std::int64_t, 3> by = offset;
        detail::requireInIndexRange({by + cells.min, by + cells.max});
        apply(detail::PasteBrush<V>{from, offset, {cells.min + offset, cells.max + offset}});
    }

    /// Empties the volume, and keeps its memory for reuse.
    VOXWALK_TAGGED void clear() noexcept {
        storage_.clear();
        cellEdits_.forget();
    }

    /// The voxel of `cell`, or nothing if that is empty or outside the index range. Costs the depth of the tree.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::optional<V> getCell(const Vec3i& cell) const noexcept {
        return view().getCell(cell);
    }

    /// A reader for many neighbouring cells. An edit invalidates it.
    [[nodiscard]] VOXWALK_TAGGED Cursor<V> cursor() const noexcept { return Cursor<V>(view()); }

    /// A view for queries. An edit invalidates it.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE VolumeView<V> view() const noexcept {
        return {storage_.view(), storage_.records()};
    }

    /// Whether no cell is occupied. Takes constant time.
    [[nodiscard]] VOXWALK_TAGGED bool empty() const noexcept { return storage_.view().empty(); }

    /// The number of occupied unit cells, or 2^64 - 1 if there are more. Reads the whole pool.
    [[nodiscard]] VOXWALK_TAGGED std::uint64_t cellCount() const noexcept {
        return detail::countCells(storage_.view());
    }

    /// The smallest box that holds every occupied cell; all zeros if there is none. Reads the pool near its faces.
    [[nodiscard]] VOXWALK_TAGGED Box3i bounds() const noexcept { return detail::tightBounds(storage_.view()); }

    /// The number of pool cells on the way from the master cell to a unit cell. Each spans two octree levels.
    [[nodiscard]] VOXWALK_TAGGED int depth() const noexcept { return empty() ? 0 : storage_.master.level + 1; }

    /// Calls `visit(cell, voxel)` for each occupied cell of `box`, in no fixed order. It may return false to stop, and
    /// must not edit the volume.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_TAGGED void forEachCell(const Box3i& box, Visit&& visit) const {
        detail::forEachCell<V, Visit&>(view(), box, visit);
    }

    /// The same for the whole volume.
    template <std::invocable<Vec3i, const V&> Visit>
    VOXWALK_TAGGED void forEachCell(Visit&& visit) const {
        forEachCell(indexRange(), visit);
    }

    /// Calls `visit(region, voxel)` with disjoint boxes that make up the occupied cells of `box`. A solid pool cell is
    /// one box, whatever its size. `visit` may return false to stop, and must not edit the volume.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_TAGGED void forEachRegion(const Box3i& box, Visit&& visit) const {
        detail::forEachRegion<V, Visit&>(view(), box, visit);
    }

    /// The same for the whole volume.
    template <std::invocable<Box3i, const V&> Visit>
    VOXWALK_TAGGED void forEachRegion(Visit&& visit) const {
        forEachRegion(indexRange(), visit);
    }

    /// Writes the cells of `box` to a dense array, with x fastest and z slowest, and `background` for empty ones.
    /// Throws std::invalid_argument unless the array is the size of the box.
    VOXWALK_TAGGED void copyTo(const Box3i& box, std::span<V> voxels, const V& background) const {
        const DenseLayout layout(box, voxels.size());
        std::ranges::fill(voxels, background);
        forEachCell(box, [&](const Vec3i& cell, const V& voxel) { voxels[layout.indexOf(cell)] = voxel; });
    }

    /// The heap bytes that it holds, spare capacity included.
    [[nodiscard]] VOXWALK_TAGGED std::size_t memoryBytes() const noexcept { return storage_.memoryBytes(); }

    /// The most that memoryBytes may grow to.
    [[nodiscard]] VOXWALK_TAGGED std::size_t memoryLimit() const noexcept { return storage_.limit; }

    /// Sets that limit. Memory that is held already stays.
    VOXWALK_TAGGED void setMemoryLimit(std::size_t bytes) noexcept { storage_.limit = bytes; }

    /// The entries of the pool, free ones included: what reserve needs to build this volume again.
    [[nodiscard]] VOXWALK_TAGGED std::size_t poolCells() const noexcept { return storage_.cellsInPool(); }

    /// The bytes of voxels kept outside the pool, free ones included: what reserve needs to build this volume again.
    [[nodiscard]] VOXWALK_TAGGED std::size_t voxelBytes() const noexcept {
        return storage_.recordWords() * sizeof(detail::Word);
    }

    /// Makes room, so that the volume does not grow its memory until poolCells or voxelBytes pass these figures.
    VOXWALK_TAGGED void reserve(std::size_t cells, std::size_t bytes = 0) {
        detail::Transaction<V, Allocator> allOrNothing(storage_);
        cellEdits_.forget();
        storage_.reserve(cells, bytes / sizeof(detail::Word) + std::size_t{bytes % sizeof(detail::Word) != 0});
        allOrNothing.commit();
    }

    /// Gives back all spare memory, and puts the pool in depth-first order. Makes two copies while it works.
    VOXWALK_TAGGED void shrinkToFit() { take(detail::compacted<V>(storage_)); }

private:
    friend class detail::Builder<V>;

    /// Where the cells of a box lie in a dense array.
    class DenseLayout {
    public:
        VOXWALK_TAGGED DenseLayout(const Box3i& box, std::size_t size) : first_(box.min), extent_(box.extent()) {
            const Vec3d edges = extent_.as<double>();
            if ((box.empty() ? 0 : edges.x * edges.y * edges.z) != static_cast<double>(size)) {
                detail::fail(std::invalid_argument("voxwalk: an array of " + std::to_string(size) +
                                                   " voxels is not the size of its box"));
            }
        }

        [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t indexOf(const Vec3i& cell) const noexcept {
            const Vec<std::int64_t, 3> at = cell.as<std::int64_t>() - first_;
            return static_cast<std::size_t>(at.x + extent_.x * (at.y + extent_.y * at.z));
        }

    private:
        Vec<std::int64_t, 3> first_;
        Vec<std::int64_t, 3> extent_;
    };

    template <detail::ShapeEdit Kind>
    VOXWALK_TAGGED VOXWALK_NOINLINE void editCell(Vec3i cell, V voxel) {
        if (!indexRange().contains(cell)) detail::failOutsideIndexRange(cell);
        editBox<Kind>({cell, cell + Vec3i::all(1)}, voxel);
    }

    template <detail::ShapeEdit Kind>
    VOXWALK_TAGGED VOXWALK_NOINLINE void editBox(const Box3i& box, const V& voxel) {
        apply(detail::ShapeBrush<Kind, V, detail::BoxShape>{detail::BoxShape{box}, voxel});
    }

    template <class Brush>
    VOXWALK_TAGGED void apply(const Brush& brush) {
        cellEdits_.forget();
        detail::Editor<V, Allocator, Brush>::apply(storage_, brush);
    }

    VOXWALK_TAGGED void take(detail::Storage<Allocator>&& storage) {
        storage_ = std::move(storage);
        cellEdits_.forget();
    }

    detail::Storage<Allocator> storage_;
    detail::CellEdits<V, Allocator> cellEdits_;
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The parts of a branch that is still to be made.
struct PendingParts {
    std::uint64_t occupancy = 0;
    PoolCell cells[partCount];

    void set(int part, const PoolCell& cell) noexcept {
        cells[part] = cell;
        occupancy |= std::uint64_t{cell.form != Form::empty} << part;
    }
};

/// A memory limit under which a volume that holds no more than `budget` can always take one more cell, even one that
/// needs a block on every level. So a caller who watches the budget never meets an exception.
template <class V>
constexpr std::size_t limitAbove(std::size_t budget) noexcept {
    return budget + 256 * bytesPerBlock + 2 * partCount * sizeof(V);
}

/// Makes cells, each of which must become a part of exactly one later cell, and leaves the tree minimal.
/// Once it is over its budget of bytes, every cell that it makes is empty.
template <class V>
class Builder {
public:
    explicit Builder(std::size_t budget) : budget_(lesser(budget, defaultMemoryLimit)) {
        storage_.limit = limitAbove<V>(budget_);
    }

    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder() = default;

    [[nodiscard]] bool isOverBudget() const noexcept { return storage_.memoryBytes() > budget_; }

    /// A brick with `voxel` in each of `parts`. With all parts, it is a solid cell of any level.
    [[nodiscard]] PoolCell leaf(std::uint64_t parts, const V& voxel) {
        return !fitsInLink<V> && isOverBudget() ? PoolCell{} : leaves_.make(parts, voxel);
    }

    [[nodiscard]] PoolCell leaf(const Brick<V>& brick) { return isOverBudget() ? PoolCell{} : leaves_.make(brick); }

    /// The cell made of `parts`: empty, solid or a branch.
    [[nodiscard]] PoolCell join(const PendingParts& parts) {
        const PoolCell cell = branch(parts);
        if (!leaves_.hasEqualSolidParts(cell)) return cell;
        for (int part = 1; part < partCount; ++part) leaves_.release(parts.cells[part]);
        storage_.freeBlock(cell.link);
        return parts.cells[0];
    }

    /// The volume whose master cell has `parts` and lies at `place`, which is aligned to those parts.
    [[nodiscard]] OctreeVolume<V> finish(const PendingParts& parts, const Place& place) {
        OctreeVolume<V> volume;
        const PoolCell top = branch(parts);
        if (top.form == Form::empty) return volume;
        storage_.store(masterCell, top);
        storage_.master = place;
        master_.fit();
        storage_.limit = defaultMemoryLimit;
        volume.take(std::move(storage_));
        // The levels that fit() took away left free blocks, which only a small volume notices.
        if (volume.poolCells() < 256 * partCount) volume.shrinkToFit();
        return volume;
    }

private:
    using Allocator = std::allocator<std::byte>;

    [[nodiscard]] PoolCell branch(const PendingParts& parts) {
        if (parts.occupancy == 0 || isOverBudget()) return {};
        const std::uint32_t block = storage_.allocateBlock();
        for (const int part : SetBits(parts.occupancy)) storage_.store(block + std::uint32_t(part), parts.cells[part]);
        return {parts.occupancy, block, Form::branch};
    }

    std::size_t budget_;
    Storage<Allocator> storage_{Allocator()};
    Leaves<V, Allocator> leaves_{storage_};
    Master<V, Allocator> master_{storage_};
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== io/bytes.hpp ====
// Reading and writing little-endian values.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// ==== io/error.hpp ====
// How reading and writing files report failure, with or without exceptions.

#include <cstddef>
#include <expected>
#include <filesystem>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace voxwalk {

/// Why a file could not be read or written.
class FileError : public std::runtime_error {
public:
    /// An error about `file`, which is empty for bytes and streams.
    VOXWALK_TAGGED explicit FileError(const std::string& cause, std::optional<std::size_t> offset = {},
                                      const std::string& file = {})
        : std::runtime_error((file.empty() ? "" : file + ": ") + cause +
                             (offset ? " (at byte " + std::to_string(*offset) + ")" : "")),
          causeStart_(file.empty() ? 0 : file.size() + 2),
          causeLength_(cause.size()),
          offset_(offset) {}

    /// One line with the file, the cause and the offset. The same as `what()`.
    [[nodiscard]] VOXWALK_TAGGED std::string message() const { return what(); }

    /// The cause alone.
    [[nodiscard]] VOXWALK_TAGGED std::string cause() const { return message().substr(causeStart_, causeLength_); }

    /// How many bytes into the file the fault lies. Empty if it is not in the contents.
    [[nodiscard]] VOXWALK_TAGGED std::optional<std::size_t> offset() const noexcept { return offset_; }

private:
    std::size_t causeStart_;
    std::size_t causeLength_;
    std::optional<std::size_t> offset_;
};

/// A `T`, or the reason why there is none.
template <class T>
using FileResult = std::expected<T, FileError>;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

inline std::unexpected<FileError> refusal(const std::string& cause, std::optional<std::size_t> offset = {}) {
    return std::unexpected(FileError(cause, offset));
}

/// A success, unless `error` tells why writing failed.
inline FileResult<void> writingResult(const std::error_code& error) {
    if (error) return refusal("it cannot be written: " + error.message());
    return {};
}

/// `result`, with the file's name in UTF-8 added to its error.
template <class T>
FileResult<T> naming(const std::filesystem::path& path, FileResult<T> result) {
    if (result) return result;
    const std::u8string name = path.u8string();
    return std::unexpected(FileError(result.error().cause(), result.error().offset(), {name.begin(), name.end()}));
}

/// Unlike `result.value()`, it throws the FileError itself, whose message has the cause.
template <class T>
T valueOrThrow(FileResult<T> result) {
    if (!result) fail(result.error());
    return *std::move(result);
}

/// What `work` returns, or an error if the machine's memory runs out first.
template <class Work>
auto unlessOutOfMemory(Work work) -> decltype(work()) {
#ifdef VOXWALK_HAS_EXCEPTIONS
    try {
        return work();
    } catch (const std::bad_alloc&) {
        return refusal("there is not enough memory");
    }
#else
    return work();
#endif
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

static_assert(std::endian::native == std::endian::little, "voxwalk's files need a little-endian processor");

/// Reads a range of a file, and never past its end.
///
/// The first fault is kept, and a read that fails gives zeros. So a parser asks ok() only where it loops or allocates.
class Input {
public:
    Input(std::string_view file, std::optional<FileError>& fault) noexcept : file_(file), rest_(file), fault_(&fault) {}

    [[nodiscard]] bool ok() const noexcept { return !fault_->has_value(); }
    [[nodiscard]] std::size_t offset() const noexcept { return static_cast<std::size_t>(rest_.data() - file_.data()); }
    [[nodiscard]] std::string_view rest() const noexcept { return rest_; }

    /// Records a fault, and skips the rest of the range.
    VOXWALK_NOINLINE void refuse(std::string_view cause, std::size_t at) {
        if (ok()) fault_->emplace(std::string(cause), at);
        rest_.remove_prefix(rest_.size());
    }

    void refuse(std::string_view cause) { refuse(cause, offset()); }

    /// The next `count` bytes, or none if there are fewer.
    VOXWALK_ALWAYS_INLINE std::string_view take(std::uint64_t count) {
        if (count > rest_.size()) {
            refuse(shortfall_);
            return rest_;
        }
        const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(count));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    template <class T>
    VOXWALK_ALWAYS_INLINE T read() {
        T value{};
        const std::string_view bytes = take(sizeof(T));
        if (!bytes.empty()) std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof(T));
        return value;
    }

    /// Takes the next `count` bytes as a range of their own. `shortfall` is the cause when a read passes its end.
    Input section(std::uint64_t count, const char* shortfall) {
        Input part = *this;
        part.rest_ = take(count);
        part.shortfall_ = shortfall;
        return part;
    }

private:
    std::string_view file_;
    std::string_view rest_;
    std::optional<FileError>* fault_;
    const char* shortfall_ = "the file is cut off";
};

/// Adds the bytes of each value to `out`.
template <class... T>
VOXWALK_ALWAYS_INLINE void append(std::string& out, const T&... values) {
    (out.append(reinterpret_cast<const char*>(&values), sizeof(T)), ...);
}

/// Fills in a value that was not known when its place was written.
template <class T>
void overwrite(std::string& out, std::size_t offset, const T& value) noexcept {
    std::memcpy(out.data() + offset, &value, sizeof(T));
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== io/contents.hpp ====
// What a file holds, and how much of it a reader accepts.

#include <cstddef>
#include <cstdint>
#include <string>

// ==== geometry/axis.hpp ====
// The names of the axes.

#include <cstdint>

namespace voxwalk {

/// One of the three axes. Its value is the index of that component in a Vec.
enum class Axis : std::uint8_t {
    x,  ///< Component 0.
    y,  ///< Component 1.
    z,  ///< Component 2.
};

}  // namespace voxwalk

// ==== geometry/grid.hpp ====
// The conversion between world units and cells.

#include <cstdint>
#include <optional>

// ==== geometry/line.hpp ====
// Rays and segments: the two kinds of line that every query takes.

#include <cstdint>

namespace voxwalk {

/// The points `origin + t * direction`, for `t` from `tMin` to `tMax`.
template <class T, int N>
struct Ray {
    using Scalar = T;                     ///< `float` or `double`.
    static constexpr int dimensions = N;  ///< 2 or 3.

    Vec<T, N> origin;              ///< The point at `t = 0`.
    Vec<T, N> direction;           ///< Of any length; `t` is in its units.
    T tMin = 0;                    ///< Where the ray starts. May be minus infinity.
    T tMax = detail::infinity<T>;  ///< Where it ends.
};

/// The points from `from`, at `t = 0`, to `to`, at `t = 1`. Its direction is their exact difference.
template <class T, int N>
struct Segment {
    using Scalar = T;                     ///< `float` or `double`.
    static constexpr int dimensions = N;  ///< 2 or 3.

    Vec<T, N> from;  ///< Where the segment starts.
    Vec<T, N> to;    ///< Where it ends.
};

using Ray2f = Ray<float, 2>;           ///< A `float` ray in 2D.
using Ray3f = Ray<float, 3>;           ///< A `float` ray in 3D.
using Ray2d = Ray<double, 2>;          ///< A `double` ray in 2D.
using Ray3d = Ray<double, 3>;          ///< A `double` ray in 3D.
using Segment2f = Segment<float, 2>;   ///< A `float` segment in 2D.
using Segment3f = Segment<float, 3>;   ///< A `float` segment in 3D.
using Segment2d = Segment<double, 2>;  ///< A `double` segment in 2D.
using Segment3d = Segment<double, 3>;  ///< A `double` segment in 3D.

/// Any Ray.
template <class L>
concept RayLine = std::same_as<L, Ray<typename L::Scalar, L::dimensions>>;

/// Any Segment.
template <class L>
concept SegmentLine = std::same_as<L, Segment<typename L::Scalar, L::dimensions>>;

/// A Ray or a Segment of `float` or `double`.
template <class L>
concept Line = (RayLine<L> || SegmentLine<L>) && detail::Real<typename L::Scalar>;

/// A Line in three dimensions.
template <class L>
concept Line3 = Line<L> && L::dimensions == 3;

/// The type of a line's coordinates and times.
template <Line L>
using ScalarOf = typename L::Scalar;

/// The type of a line's points.
template <Line L>
using PointOf = Vec<ScalarOf<L>, L::dimensions>;

/// The type of the cells that a line crosses.
template <Line L>
using CellOf = Vec<std::int32_t, L::dimensions>;

/// The type of a line's bounds.
template <Line L>
using BoxOf = Box<std::int32_t, L::dimensions>;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

template <Line L>
VOXWALK_INLINE constexpr const PointOf<L>& originOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.origin;
    } else {
        return line.from;
    }
}

/// A ray's direction, or a segment's far end.
template <Line L>
VOXWALK_INLINE constexpr const PointOf<L>& headOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.direction;
    } else {
        return line.to;
    }
}

template <Line L>
VOXWALK_INLINE constexpr ScalarOf<L> tMinOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.tMin;
    } else {
        return 0;
    }
}

template <Line L>
VOXWALK_INLINE constexpr ScalarOf<L> tMaxOf(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        return line.tMax;
    } else {
        return 1;
    }
}

}  // namespace detail

/// False if `line` has a NaN anywhere, or an infinite origin, direction or end point. It then crosses no cell.
template <Line L>
[[nodiscard]] VOXWALK_INLINE constexpr bool isValid(const L& line) noexcept {
    bool valid = true;
    VOXWALK_UNROLL
    for (int i = 0; i < L::dimensions; ++i) {
        valid = valid && detail::isFinite(detail::originOf(line)[i]) && detail::isFinite(detail::headOf(line)[i]);
    }
    if constexpr (RayLine<L>) valid = valid && !detail::isNan(line.tMin) && !detail::isNan(line.tMax);
    return valid;
}

}  // namespace voxwalk::inline VOXWALK_ISA

namespace voxwalk {

/// Places the cells in the world: cell 0 starts at an origin, and cells have a size on each axis.
///
/// Conversions keep `t`. Each operation in them is rounded in `T` and never fused, so they give the same numbers
/// everywhere, and queries are exact for those numbers.
template <class T, int N>
class Grid {
public:
    using Point = Vec<T, N>;            ///< A point or direction, in either space.
    using Cell = Vec<std::int32_t, N>;  ///< A cell index.

    /// Unit cells from the world's origin.
    constexpr Grid() = default;

    /// Throws std::invalid_argument unless the origin is finite and each size and its inverse are positive and normal.
    VOXWALK_TAGGED Grid(const Point& origin, const Point& cellSize) : origin_(origin), cellSize_(cellSize) {
        for (int i = 0; i < N; ++i) {
            if (!detail::isFinite(origin[i])) {
                detail::fail(std::invalid_argument("voxwalk: a grid's origin must be finite"));
            }
            const int exponent = detail::exponentOf(cellSize[i]);
            constexpr int bias = detail::FloatFormat<T>::bias;
            if (detail::rankOf(cellSize[i]) < 0 || exponent <= -bias || exponent >= bias - 1) {
                detail::fail(std::invalid_argument("voxwalk: a grid's cell size must be positive and finite"));
            }
            cellsPerUnit_[i] = detail::opaque(1 / detail::opaque(cellSize[i]));
        }
    }

    /// Cells of the same size on every axis.
    VOXWALK_TAGGED Grid(const Point& origin, T cellSize) : Grid(origin, Point::all(cellSize)) {}

    /// The lowest corner of cell 0, in the world.
    [[nodiscard]] VOXWALK_INLINE const Point& origin() const noexcept { return origin_; }

    /// The size of a cell, in the world.
    [[nodiscard]] VOXWALK_INLINE const Point& cellSize() const noexcept { return cellSize_; }

    /// A world point in cell space: `(point - origin) * (1 / cellSize)`, but never across a plane as toWorld places it.
    ///
    /// So a corner that went through toWorld comes back exactly, wherever a cell is wider than two ulps of the corner
    /// and of its distance from the origin. The result never decreases as the point increases.
    [[nodiscard]] VOXWALK_INLINE Point toCells(const Point& point) const noexcept {
        const Point rounded =
            directionToCells(Point::from([&](int i) { return detail::opaque(point[i] - origin_[i]); }));
        return Point::from([&](int i) { return keptBetweenPlanes(i, point[i], rounded[i]); });
    }

    /// A world direction in cell space: `direction * (1 / cellSize)`.
    [[nodiscard]] VOXWALK_INLINE Point directionToCells(const Point& direction) const noexcept {
        return Point::from([&](int i) { return detail::opaque(direction[i] * cellsPerUnit_[i]); });
    }

    /// A world ray or segment in cell space, with the same times.
    template <Line L>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] VOXWALK_INLINE L toCells(const L& line) const noexcept {
        if constexpr (RayLine<L>) {
            return {toCells(line.origin), directionToCells(line.direction), line.tMin, line.tMax};
        } else {
            return {toCells(line.from), toCells(line.to)};
        }
    }

    /// A point of cell space in the world.
    [[nodiscard]] VOXWALK_INLINE Point toWorld(const Point& point) const noexcept {
        return Point::from([&](int i) { return toWorld(i, point[i]); });
    }

    /// The centre of `cell` in the world.
    [[nodiscard]] VOXWALK_INLINE Point centreOf(const Cell& cell) const noexcept {
        return toWorld(cell.template as<T>() + Point::all(T{0.5}));
    }

    /// The cell that holds a world point. Empty for a NaN, and outside the index range.
    [[nodiscard]] VOXWALK_TAGGED std::optional<Cell> cellOf(const Point& point) const noexcept {
        const Point inCells = toCells(point);
        const std::int64_t limit = detail::rankOf(T{indexLimit});
        Cell cell;
        for (int i = 0; i < N; ++i) {
            const std::int64_t rank = detail::rankOf(inCells[i]);
            if (rank < -limit || rank >= limit) return std::nullopt;
            cell[i] = static_cast<std::int32_t>(detail::exactFloorOf(detail::widened(inCells[i])));
        }
        return cell;
    }

    /// Compares origins and cell sizes.
    VOXWALK_INLINE friend bool operator==(const Grid& a, const Grid& b) noexcept {
        return a.origin_ == b.origin_ && a.cellSize_ == b.cellSize_;
    }

private:
    [[nodiscard]] VOXWALK_INLINE T toWorld(int axis, T inCells) const noexcept {
        return detail::opaque(origin_[axis] + detail::opaque(inCells * cellSize_[axis]));
    }

    /// `inCells`, the rounded conversion of `inWorld`, clamped to the planes that `inWorld` lies between in the world.
    /// Both it and those planes rise with `inWorld`, so the result does too.
    [[nodiscard]] VOXWALK_INLINE T keptBetweenPlanes(int axis, const T& inWorld, T inCells) const noexcept {
        // In doubles, as a float's own roundings may add up to half a cell.
        const double estimate = detail::opaque(double{inWorld} - origin_[axis]) / cellSize_[axis];
        if (detail::exponentOf(estimate) > 30) return inCells;  // outside the index range, or not a number

        const auto nearest = static_cast<T>(detail::floorOf(detail::opaque(estimate) + 0.5));
        const T plane = toWorld(axis, nearest);
        return detail::clamped(inCells, inWorld < plane ? nearest - 1 : nearest,
                               inWorld > plane ? nearest + 1 : nearest);
    }

    Point origin_;
    Point cellSize_ = Point::all(1);
    Point cellsPerUnit_ = Point::all(1);
};

using Grid2f = Grid<float, 2>;   ///< A `float` grid in 2D.
using Grid3f = Grid<float, 3>;   ///< A `float` grid in 3D.
using Grid2d = Grid<double, 2>;  ///< A `double` grid in 2D.
using Grid3d = Grid<double, 3>;  ///< A `double` grid in 3D.

}  // namespace voxwalk

namespace voxwalk {

/// A volume, and how it stands in the world.
template <VoxelType V = Voxel>
struct FileContents {
    OctreeVolume<V> volume;  ///< The cells, in the file's own axes and coordinates.
    Grid3d grid;             ///< The file's origin and scale; unit cells if it has none.
    Axis up = Axis::y;       ///< The axis that points up.
};

/// A file that passes one of these is refused, with an error that names it.
struct LoadLimits {
    /// Occupied unit cells. There is no limit by default, as a solid region costs the same whatever its size.
    std::uint64_t cells = ~std::uint64_t{0};

    /// Nodes of a .vox scene, each counted once for every path that leads to it. Checked before any is placed.
    std::uint64_t instances = std::uint64_t{1} << 18;

    /// Voxels of a .vox scene, each counted once for every instance of its model. Checked before any is placed.
    std::uint64_t instancedCells = std::uint64_t{1} << 29;

    /// Nodes on one path through a .vox scene. Each takes a few hundred bytes of stack.
    int nesting = 256;

    /// Bytes of the file, and bytes of the volume: 4 GiB each, or 512 MiB where pointers have 32 bits. A .vox scene
    /// is also refused before it is placed if it is estimated to need more.
    std::size_t memoryBytes = defaultMemoryLimit / 4;
};

/// What the cells of a file without colours hold.
inline constexpr Voxel uncolouredVoxel{200, 200, 200, 0};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The cause of a refusal under one field of LoadLimits.
inline std::string pastLimit(const std::string& field, std::uint64_t limit) {
    return "it passes the limit LoadLimits::" + field + " = " + std::to_string(limit);
}

/// The volume that `builder` has made, unless that ran out of its budget.
template <class V>
OctreeVolume<V> finishWithin(const LoadLimits& limits, Builder<V>& builder, const PendingParts& parts,
                             const Place& place, Input& input) {
    if (builder.isOverBudget()) input.refuse(pastLimit("memoryBytes", limits.memoryBytes));
    return input.ok() ? builder.finish(parts, place) : OctreeVolume<V>();
}

/// Whether Grid3d accepts these, with room to spare. It would throw where a reader has to return an error.
inline bool isUsableGrid(const Vec3d& origin, const Vec3d& cellSize) noexcept {
    const auto isUsable = [&](int i) {
        return isFinite(origin[i]) && rankOf(cellSize[i]) >= rankOf(1e-300) && rankOf(cellSize[i]) <= rankOf(1e300);
    };
    return isUsable(0) && isUsable(1) && isUsable(2);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== io/text.hpp ====
// Numbers and header lines written as text.

#include <cstddef>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

namespace voxwalk::inline VOXWALK_ISA::detail {

inline constexpr std::string_view whiteSpace = " \t\r\n";

inline bool isBlank(std::string_view text) noexcept {
    return text.find_first_not_of(whiteSpace) == std::string_view::npos;
}

/// `text` with its ASCII letters in lower case, whatever the program's locale.
inline std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = std::tolower(letter, std::locale::classic());
    return lower;
}

/// Whether `text` is those numbers and nothing else, whatever the program's locale.
template <class... Number>
bool parseNumbers(std::string_view text, Number&... numbers) {
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    char extra = 0;
    return (stream >> ... >> numbers) && !(stream >> extra);
}

/// `text` without the byte order mark that some editors put first.
inline std::string_view withoutByteOrderMark(std::string_view text) noexcept {
    return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// Reads a text header from its first line, which it skips, to the line `data`. Calls `accept(key, values)` for each
/// line between that is more than a `#` comment, with the key in lower case. That returns false if the values make no
/// sense.
template <class Accept>
void readTextHeader(Input& input, Accept accept) {
    for (bool isFirst = true; input.ok(); isFirst = false) {
        const std::size_t offset = input.offset();
        const std::size_t length = input.rest().find('\n');
        if (length == std::string_view::npos) return input.refuse("the file is cut off before the line \"data\"");
        std::string_view line = input.take(length + 1);
        line = line.substr(0, line.find('#'));
        if (isFirst || isBlank(line)) continue;

        line.remove_prefix(line.find_first_not_of(whiteSpace));
        // A key ends at any punctuation, so that "scale: 2" is an error and not an unknown key.
        const std::string key = lowerCase(line.substr(0, line.find_first_of(" \t\r\n:=,;")));
        if (key == "data") return;
        if (!accept(key, line.substr(key.size()))) {
            input.refuse("the header's line \"" + key + "\" has a bad value", offset);
        }
    }
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail::binvox {

inline constexpr std::string_view signature = "#binvox";

struct Header {
    Vec3i size;
    Vec3d origin;
    double cellSize = 1;
    int level = 1;  ///< Of the smallest master cell that holds the grid.
};

inline Header readHeader(Input& input) {
    Header header;
    Vec3i& size = header.size;
    bool hasScale = false;
    double scale = 0;
    readTextHeader(input, [&](std::string_view key, std::string_view values) {
        if (key == "dim") return parseNumbers(values, size.x, size.z, size.y);
        if (key == "translate") return parseNumbers(values, header.origin.x, header.origin.y, header.origin.z);
        if (key == "scale") return hasScale = parseNumbers(values, scale);
        return true;
    });
    if (Box3i{{}, size}.empty()) input.refuse("the header has no positive \"dim\"");
    const std::int32_t longest = greater(size.x, greater(size.y, size.z));
    if (longest > indexLimit) input.refuse("the grid is wider than the index range");
    if (!input.ok()) return header;

    if (hasScale) header.cellSize = scale / longest;
    if (!isUsableGrid(header.origin, Vec3d::all(header.cellSize)))
        input.refuse("the header's \"scale\" is not positive");
    while (partEdge(header.level + 1) < longest) ++header.level;
    return header;
}

/// Refuses runs that do not fill the grid exactly, before anything the size of the grid is allocated.
inline void checkRuns(Input input, const Vec3i& size) {
    const auto layer = std::uint64_t(size.y) * std::uint64_t(size.z);
    if (layer > allParts / std::uint64_t(size.x)) return input.refuse("the grid has more than 2^64 cells");
    for (std::uint64_t left = layer * std::uint64_t(size.x); left > 0 && input.ok();) {
        const std::uint8_t length = input.read<std::array<std::uint8_t, 2>>()[1];
        if (length > left) return input.refuse("a run passes the end of the grid", input.offset() - 2);
        left -= length;
    }
    if (!isBlank(input.rest())) input.refuse("there are more runs than the grid has room for");
}

/// Turns checked runs into pool cells, one slab across x at a time, so that the grid is never whole in memory.
class SlabReader {
public:
    SlabReader(Input& input, const Vec3i& size, Builder<Voxel>& builder) noexcept
        : input_(input), size_(size), builder_(builder) {}

    /// The most that it holds: four slabs of bricks, and less than four more for their masks and the levels above.
    [[nodiscard]] std::uint64_t workingBytes() const noexcept { return 8 * sizeof(PoolCell) * slabCells(0); }

    PendingParts readMaster(int level) { return partsAt(readFourSlabs(level - 1), level - 1, 0, 0); }

private:
    /// The pool cells of one level that share an x, with y fastest. It has none if it lies beyond the grid.
    using Slab = std::vector<PoolCell>;

    [[nodiscard]] std::size_t cellsAlong(int axis, int level) const noexcept {
        return std::size_t((size_[axis] - 1) / partEdge(level + 1)) + 1;
    }

    [[nodiscard]] std::uint64_t slabCells(int level) const noexcept {
        return std::uint64_t{cellsAlong(1, level)} * cellsAlong(2, level);
    }

    std::array<Slab, 4> readFourSlabs(int level) {
        std::array<Slab, 4> slabs;
        for (Slab& slab : slabs) {
            if (x_ < size_.x) slab = level == 0 ? readBricks() : readBranches(level);
        }
        return slabs;
    }

    Slab readBranches(int level) {
        const std::array<Slab, 4> below = readFourSlabs(level - 1);
        Slab slab;
        for (std::size_t z = 0; z < cellsAlong(2, level); ++z) {
            for (std::size_t y = 0; y < cellsAlong(1, level); ++y) {
                slab.push_back(builder_.join(partsAt(below, level - 1, 4 * y, 4 * z)));
            }
        }
        return slab;
    }

    [[nodiscard]] PendingParts partsAt(const std::array<Slab, 4>& slabs, int level, std::size_t y,
                                       std::size_t z) const {
        const std::size_t rowLength = cellsAlong(1, level);
        PendingParts parts;
        for (int part = 0; part < partCount; ++part) {
            const auto at = partPosition(part).as<std::size_t>() + Vec<std::size_t, 3>{0, y, z};
            const std::size_t index = at.y + at.z * rowLength;
            if (at.y < rowLength && index < slabs[at.x].size()) parts.set(part, slabs[at.x][index]);
        }
        return parts;
    }

    Slab readBricks() {
        std::vector<std::uint64_t> masks(static_cast<std::size_t>(slabCells(0)));
        for (const std::int32_t end = lesser(x_ + 4, size_.x); x_ < end; ++x_) {
            for (std::int32_t z = 0; z < size_.z; ++z) readRow(z, &masks[std::size_t(z / 4) * cellsAlong(1, 0)]);
        }
        Slab slab;
        slab.reserve(masks.size());
        for (const std::uint64_t mask : masks) slab.push_back(builder_.leaf(mask, uncolouredVoxel));
        return slab;
    }

    void readRow(std::int32_t z, std::uint64_t* masks) {
        const int firstPart = partAt(Vec3i{x_, 0, z}, 0);
        for (std::int32_t y = 0; y < size_.y;) {
            if (runLeft_ == 0) {
                isSolid_ = input_.read<std::uint8_t>() != 0;
                runLeft_ = input_.read<std::uint8_t>();
            }
            const std::int32_t end = lesser(y + runLeft_, size_.y);
            runLeft_ -= end - y;
            for (; isSolid_ && y < end; y = (y | 3) + 1) {
                const std::uint64_t column = 0x1111 >> 4 * (4 - lesser(end - y, 4 - y % 4));
                masks[y / 4] |= column << (firstPart + 4 * (y % 4));
            }
            y = end;
        }
    }

    Input& input_;
    Vec3i size_;
    Builder<Voxel>& builder_;
    std::int32_t x_ = 0;
    std::int32_t runLeft_ = 0;
    bool isSolid_ = false;
};

inline FileContents<> read(Input& input, const LoadLimits& limits) {
    const Header header = readHeader(input);
    if (input.ok()) checkRuns(input, header.size);
    if (!input.ok()) return {};

    Builder<Voxel> builder(limits.memoryBytes);
    SlabReader slabs(input, header.size, builder);
    if (slabs.workingBytes() > limits.memoryBytes) {
        input.refuse(pastLimit("memoryBytes", limits.memoryBytes));
        return {};
    }
    const PendingParts parts = slabs.readMaster(header.level);
    return {finishWithin(limits, builder, parts, {{}, header.level}, input), {header.origin, header.cellSize}, Axis::y};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::binvox

// ==== io/bt.hpp ====
// OctoMap .bt: an octree of occupied, free and unknown cubes.

#include <cstdint>
#include <string>
#include <string_view>

namespace voxwalk::inline VOXWALK_ISA::detail::bt {

inline constexpr std::string_view signature = "# Octomap OcTree binary file";
inline constexpr std::string_view legacySignature{"\3\0\0\0", 4};

/// The root's 16 levels are 8 of the pool's.
inline constexpr Place root{{-32768, -32768, -32768}, 7};

struct Header {
    double resolution = 0;
    std::int64_t nodeCount = -1;
};

inline Header readHeader(Input& input) {
    Header header;
    if (input.rest().starts_with(legacySignature)) {
        input.take(legacySignature.size());
        header = {input.read<double>(), input.read<std::uint32_t>()};
    } else {
        readTextHeader(input, [&](std::string_view key, std::string_view values) {
            if (key == "size") return parseNumbers(values, header.nodeCount) && header.nodeCount >= 0;
            return key != "res" || parseNumbers(values, header.resolution);
        });
    }
    if (header.nodeCount < 0) input.refuse("the header has no \"size\"");
    if (!isUsableGrid({}, Vec3d::all(header.resolution))) input.refuse("the header has no positive \"res\"");
    return header;
}

/// Reads two levels of the file's tree into each pool cell, so a solid cube of any size is never taken apart.
class TreeReader {
public:
    TreeReader(Input& input, Builder<Voxel>& builder) noexcept : input_(input), builder_(builder) {}

    [[nodiscard]] std::int64_t nodeCount() const noexcept { return nodeCount_; }

    /// The parts of the next inner node, which is a pool cell of `level`, 1 or more.
    PendingParts readParts(int level) {
        PendingParts parts;
        const std::uint64_t solid = readTwoLevels(
            [&](int part) { parts.set(part, level == 1 ? readBrick() : builder_.join(readParts(level - 1))); });
        for (const int part : SetBits(solid)) parts.set(part, builder_.leaf(allParts, uncolouredVoxel));
        return parts;
    }

private:
    /// Sets of children, as the parts that they are in the lowest octant of a pool cell.
    struct Children {
        std::uint64_t occupied;
        std::uint64_t inner;
    };

    /// Child i has bit 2i of `bits`, and lies at x + 2y + 4z = i. Its part is x + 4y + 16z.
    static constexpr std::uint64_t toParts(std::uint64_t bits) noexcept {
        bits &= 0x5555;
        bits = (bits | bits >> 1) & 0x3333;
        return (bits | bits << 8) & 0x330033;
    }

    /// A child's two bits are 0 for unknown, 1 for free, 2 for occupied and 3 for inner.
    VOXWALK_ALWAYS_INLINE Children readNode() {
        const std::uint64_t low = input_.read<std::uint16_t>();
        const std::uint64_t high = low >> 1;
        nodeCount_ += countBits((low | high) & 0x5555);
        return {toParts(high & ~low), toParts(high & low)};
    }

    /// Returns the grandchildren that are solid, and calls `readInner(part)` for those that are inner nodes.
    template <class ReadInner>
    VOXWALK_ALWAYS_INLINE std::uint64_t readTwoLevels(ReadInner readInner) {
        // A child twice as large as a part starts at twice the part's number.
        const Children children = readNode();
        std::uint64_t solid = 0;
        for (const int child : SetBits(children.occupied)) solid |= toParts(allParts) << 2 * child;
        for (const int child : SetBits(children.inner)) {
            const Children grandchildren = readNode();
            solid |= grandchildren.occupied << 2 * child;
            for (const int part : SetBits(grandchildren.inner << 2 * child)) readInner(part);
        }
        return solid;
    }

    PoolCell readBrick() {
        const auto refuse = [&](int) { input_.refuse("the tree is deeper than 16 levels"); };
        return builder_.leaf(readTwoLevels(refuse), uncolouredVoxel);
    }

    Input& input_;
    Builder<Voxel>& builder_;
    std::int64_t nodeCount_ = 1;
};

inline FileContents<> read(Input& input, const LoadLimits& limits) {
    const Header header = readHeader(input);
    if (!input.ok()) return {};
    FileContents<> contents{{}, {{}, header.resolution}, Axis::z};
    if (header.nodeCount == 0) {
        if (!isBlank(input.rest())) input.refuse("a tree follows a header that counts no nodes");
        return contents;
    }

    Builder<Voxel> builder(limits.memoryBytes);
    TreeReader tree(input, builder);
    const PendingParts parts = tree.readParts(root.level);
    if (tree.nodeCount() != header.nodeCount) {
        input.refuse("the tree has " + std::to_string(tree.nodeCount()) + " nodes, but the header says " +
                     std::to_string(header.nodeCount));
    }
    contents.volume = finishWithin(limits, builder, parts, root, input);
    return contents;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::bt

// ==== io/native.hpp ====
// voxwalk's own format, .vxw. docs/files.md specifies it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// ==== io/checksum.hpp ====
// CRC-32, as zlib and PNG have it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Entry [k][b] is the remainder of the byte b followed by k zero bytes, so that eight bytes can be taken at once.
inline constexpr auto crcTables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t remainder = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0xedb88320;
            table[byte] = remainder;
        }
    }
    return tables;
}();

inline std::uint32_t checksumOf(std::string_view bytes) noexcept {
    std::uint32_t crc = 0xffffffff;
    for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data(), 8);
        word ^= crc;
        crc = 0;
        VOXWALK_UNROLL
        for (std::size_t i = 0; i < 8; ++i) crc ^= crcTables[7 - i][word >> 8 * i & 0xff];
    }
    for (const char byte : bytes) crc = crc >> 8 ^ crcTables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 0xff];
    return ~crc;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== io/padding.hpp ====
// Keeping whatever lies in a voxel's padding out of files.

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

#ifdef __has_builtin
#if __has_builtin(__builtin_clear_padding)
#define VOXWALK_CLEARS_PADDING
#endif
#endif

namespace voxwalk {

/// Whether every byte of a `V` belongs to a field.
///
/// GCC writes padding as zeros. Other compilers cannot, so they save only types for which this is true. They can tell
/// by themselves unless a struct holds a `float` or a `double`. For such a struct, check its size and then specialise
/// this as `true`.
template <class V>
inline constexpr bool hasNoPadding = std::has_unique_object_representations_v<V> || detail::Real<V>;

/// @cond
template <class T, std::size_t N>
inline constexpr bool hasNoPadding<std::array<T, N>> = N > 0 && hasNoPadding<T>;

template <class T, int N>
inline constexpr bool hasNoPadding<Vec<T, N>> = hasNoPadding<T>;
/// @endcond

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The bytes of `voxel`, with zeros for any padding.
template <class V>
std::array<char, sizeof(V)> bytesOf(V voxel) noexcept {
#ifdef VOXWALK_CLEARS_PADDING
    __builtin_clear_padding(&voxel);
#else
    static_assert(hasNoPadding<V>,
                  "voxwalk: this voxel type may have padding, which this compiler would write to the file. Fill any "
                  "gaps with fields, then declare: template <> inline constexpr bool voxwalk::hasNoPadding<T> = true;");
#endif
    std::array<char, sizeof(V)> bytes;
    std::memcpy(bytes.data(), &voxel, sizeof(V));
    return bytes;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== io/type_record.hpp ====
// What a .vxw file records of its voxel type, so that its bytes are not read as something else.
//
// A type's name would differ between compilers, and change when it is renamed. So the record lists the numbers that the
// type is made of. They are found by initialising one from objects that convert to any number, and note which they
// became. Braces may be left out, so this reaches into arrays and nested structs, but not into a class with
// constructors.

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace voxwalk::inline VOXWALK_ISA::detail::native {

enum class TypeKind : std::uint8_t { voxel = 1, number, structure };
enum class NumberKind : std::uint8_t { boolean = 1, unsignedInteger, signedInteger, floatingPoint };

inline constexpr std::size_t recordedFields = 15;

struct TypeRecord {
    TypeKind kind;

    /// For each of the first numbers, 16 times its NumberKind plus the log2 of its size. Zero where none is known.
    std::array<std::uint8_t, recordedFields> fields;

    /// Only what both know counts, so a file still opens after its struct has gained a constructor.
    [[nodiscard]] bool agreesWith(const TypeRecord& other) const noexcept {
        const auto agree = [](std::uint8_t a, std::uint8_t b) { return a == b || a == 0 || b == 0; };
        return kind == other.kind && std::ranges::equal(fields, other.fields, agree);
    }

    /// Such as "float32", or "struct {uint8, int16}".
    [[nodiscard]] std::string name() const {
        if (kind == TypeKind::voxel) return "Voxel";
        constexpr std::array kinds{"unknown", "bool", "uint", "int", "float"};
        std::string list;
        for (const std::size_t field : fields) {
            if (field == 0) break;
            list += list.empty() ? "" : ", ";
            list += kinds[field / 16 < kinds.size() ? field / 16 : 0] + std::to_string(8 << field % 16);
        }
        return kind == TypeKind::number ? list : "struct {" + list + "}";
    }
};

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <Number T>
constexpr std::uint8_t fieldCodeOf() noexcept {
    if constexpr (std::is_enum_v<T>) {
        return fieldCodeOf<std::underlying_type_t<T>>();
    } else {
        // The sign of a character differs between platforms.
        constexpr bool isSigned = std::is_signed_v<T> && !std::same_as<T, char> && !std::same_as<T, wchar_t>;
        const NumberKind kind = std::same_as<T, bool>         ? NumberKind::boolean
                                : std::is_floating_point_v<T> ? NumberKind::floatingPoint
                                : isSigned                    ? NumberKind::signedInteger
                                                              : NumberKind::unsignedInteger;
        return static_cast<std::uint8_t>(16 * std::to_underlying(kind) + std::bit_width(sizeof(T)) - 1);
    }
}

struct AnyNumber {
    std::uint8_t* code;

    template <Number T>
    operator T() const noexcept {
        *code = fieldCodeOf<T>();
        return T{};
    }
};

#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif

/// Notes as many of the first fields of `V` as can be initialised in one list.
template <class V, std::size_t... Field>
void noteFields(TypeRecord& record, std::index_sequence<Field...>) {
    if constexpr (requires { V{AnyNumber{&record.fields[Field]}...}; }) {
        static_cast<void>(V{AnyNumber{&record.fields[Field]}...});
    } else if constexpr (sizeof...(Field) > 1) {
        noteFields<V>(record, std::make_index_sequence<sizeof...(Field) - 1>());
    }
}

#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic pop
#endif

/// The type whose fields are those of `V`.
template <class V>
struct FieldsOf : std::type_identity<V> {};

template <class T, int N>
struct FieldsOf<Vec<T, N>> : std::type_identity<Components<T, N>> {};

template <VoxelType V>
TypeRecord typeRecordOf() {
    if constexpr (std::same_as<V, Voxel>) {
        return {TypeKind::voxel, {}};
    } else if constexpr (Number<V>) {
        return {TypeKind::number, {fieldCodeOf<V>()}};
    } else {
        using Fields = FieldsOf<V>::type;
        TypeRecord record{TypeKind::structure, {}};
        if constexpr (std::is_aggregate_v<Fields>)
            noteFields<Fields>(record, std::make_index_sequence<recordedFields>());
        return record;
    }
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::native

namespace voxwalk::inline VOXWALK_ISA::detail::native {

inline constexpr std::string_view signature = "\x89VXW\r\n\x1a\n";
inline constexpr std::uint32_t version = 2;

/// Every file has the same root, so that its bytes do not depend on where a volume's master cell happened to lie.
inline constexpr Place root{Vec3i::all(-indexLimit), topLevel};
inline constexpr std::uint64_t rootParts = partsIn({{0, 0, 0}, {2, 2, 2}});

/// What follows the signature. From version 2 on, a TypeRecord follows it in turn.
struct Header {
    std::uint32_t version;
    std::uint32_t voxelBytes;
    std::uint64_t treeBytes;
    Vec3d origin;
    Vec3d cellSize;
    std::uint64_t up;
};
static_assert(sizeof(Header) == 72 && sizeof(TypeRecord) == 16);

/// The first byte of a node.
enum class Tag : std::uint8_t { branch, solid, solidAgain, uniform, uniformAgain, listed, indexed };

inline constexpr std::size_t largestPalette = 16;

/// How many bit planes tell that many voxels apart.
inline std::size_t planesFor(std::size_t voxels) noexcept { return std::size_t(highestBit(voxels - 1)) + 1; }

template <class V>
class TreeWriter {
public:
    TreeWriter(const VolumeView<V>& volume, std::string& out) noexcept : volume_(volume), out_(out) {}

    /// Writes the mask and the parts of a cell that is too large to be in the pool, given those that may be occupied.
    void writeAbovePool(const Place& place, std::uint64_t candidates) {
        std::uint64_t occupied = 0;
        for (const int part : SetBits(candidates)) {
            occupied |= std::uint64_t{volume_.pool.at(place.part(part)).form != Form::empty} << part;
        }
        append(out_, occupied);
        for (const int part : SetBits(occupied)) {
            const Place inner = place.part(part);
            if (inner.level < volume_.pool.master.level) {
                writeCell(volume_.pool.at(inner));
            } else {
                append(out_, Tag::branch);
                writeAbovePool(inner, allParts);
            }
        }
    }

private:
    using Bytes = std::array<char, sizeof(V)>;

    static bool isSame(const Bytes& a, const Bytes& b) noexcept { return std::memcmp(&a, &b, sizeof(V)) == 0; }

    void writeCell(const PoolCell& cell) {
        if (cell.form == Form::branch) {
            append(out_, Tag::branch, cell.occupancy);
            for (const int part : SetBits(cell.occupancy)) writeCell(volume_.pool[cell.link + std::uint32_t(part)]);
        } else if (hasOneVoxel(cell.form)) {
            writeUniform(cell.occupancy, bytesOf(soleVoxel<V>(volume_.records, cell.link)));
        } else {
            writeMixed(cell);
        }
    }

    void writeUniform(std::uint64_t parts, const Bytes& voxel) {
        const bool isAgain = hasLast_ && isSame(voxel, last_);
        if (parts == allParts) {
            out_.push_back(static_cast<char>(isAgain ? Tag::solidAgain : Tag::solid));
        } else {
            append(out_, isAgain ? Tag::uniformAgain : Tag::uniform, parts);
        }
        if (!isAgain) append(out_, voxel);
        last_ = voxel;
        hasLast_ = true;
    }

    /// The palette is made anew: the one in the pool has an order, and perhaps stale entries, that edits left behind.
    void writeMixed(const PoolCell& brick) {
        std::array<Bytes, partCount> listed;
        std::array<Bytes, largestPalette + 1> palette;
        std::array<std::uint64_t, 4> planes{};
        std::size_t count = 0;
        std::size_t different = 0;
        for (const int part : SetBits(brick.occupancy)) {
            const Bytes& voxel = listed[count++] = bytesOf(voxelOf<V>(volume_.records, brick, part));
            if (different > largestPalette) continue;
            std::size_t index = 0;
            while (index < different && !isSame(palette[index], voxel)) ++index;
            if (index == different) palette[different++] = voxel;
            for (std::size_t plane = 0; plane < 4; ++plane) planes[plane] |= std::uint64_t{index >> plane & 1} << part;
        }
        if (different == 1) return writeUniform(brick.occupancy, palette[0]);

        const std::size_t indexedBytes = 1 + different * sizeof(V) + 8 * planesFor(different);
        if (different <= largestPalette && indexedBytes < count * sizeof(V)) {
            append(out_, Tag::indexed, brick.occupancy, static_cast<std::uint8_t>(different));
            writeFirst(different, palette);
            writeFirst(planesFor(different), planes);
        } else {
            append(out_, Tag::listed, brick.occupancy);
            writeFirst(count, listed);
        }
    }

    template <class T, std::size_t N>
    void writeFirst(std::size_t count, const std::array<T, N>& values) {
        out_.append(reinterpret_cast<const char*>(values.data()), count * sizeof(T));
    }

    VolumeView<V> volume_;
    std::string& out_;
    Bytes last_{};
    bool hasLast_ = false;
};

template <class V>
std::string write(const VolumeView<V>& volume, const Grid3d& grid, Axis up) {
    constexpr std::size_t treeStart = signature.size() + sizeof(Header) + sizeof(TypeRecord);
    std::string out(signature);
    out.resize(treeStart);
    TreeWriter<V>(volume, out).writeAbovePool(root, rootParts);
    // Adding 0 turns -0 into 0, which it equals.
    const Header header{version,         sizeof(V),        out.size() - treeStart, grid.origin() + Vec3d{},
                        grid.cellSize(), std::uint64_t(up)};
    overwrite(out, signature.size(), header);
    overwrite(out, signature.size() + sizeof(Header), typeRecordOf<V>());
    append(out, checksumOf(out));
    return out;
}

template <class V>
class TreeReader {
public:
    TreeReader(Input& input, Builder<V>& builder) noexcept : input_(input), builder_(builder) {}

    /// Reads the mask and the parts of a branch of `level`.
    PendingParts readParts(int level) {
        PendingParts parts;
        const auto occupied = input_.read<std::uint64_t>();
        if (level == root.level && (occupied & ~rootParts) != 0) input_.refuse("a node lies outside the index range");
        for (const int part : SetBits(occupied)) parts.set(part, readNode(level - 1));
        return parts;
    }

private:
    PoolCell readNode(int level) {
        const std::size_t offset = input_.offset();
        const auto tag = input_.read<Tag>();
        if (tag == Tag::solid || tag == Tag::solidAgain) return readUniform(allParts, tag == Tag::solidAgain);
        if (tag == Tag::branch && level > 0) return builder_.join(readParts(level));
        if (tag == Tag::branch || tag > Tag::indexed || level > 0) {
            input_.refuse("a node has a tag that its level cannot have", offset);
            return {};
        }
        const auto parts = input_.read<std::uint64_t>();
        if (tag == Tag::listed) return readListed(parts);
        return tag == Tag::indexed ? readIndexed(parts) : readUniform(parts, tag == Tag::uniformAgain);
    }

    PoolCell readUniform(std::uint64_t parts, bool isAgain) {
        if (!isAgain) last_ = input_.read<V>();
        if (last_) return builder_.leaf(parts, *last_);
        input_.refuse("a node repeats a voxel before there is one");
        return {};
    }

    VOXWALK_NOINLINE PoolCell readListed(std::uint64_t parts) {
        Brick<V> brick;
        brick.occupancy = parts;
        for (const int part : SetBits(parts)) brick.voxels[part] = input_.read<V>();
        return builder_.leaf(brick);
    }

    VOXWALK_NOINLINE PoolCell readIndexed(std::uint64_t parts) {
        const std::size_t size = input_.read<std::uint8_t>();
        if (size < 2 || size > largestPalette) {
            input_.refuse("a brick's palette does not have 2 to 16 voxels");
            return {};
        }
        std::array<V, largestPalette> palette;
        std::array<std::uint64_t, 4> planes{};
        for (std::size_t i = 0; i < size; ++i) palette[i] = input_.read<V>();
        for (std::size_t i = 0; i < planesFor(size); ++i) planes[i] = input_.read<std::uint64_t>();

        Brick<V> brick;
        brick.occupancy = parts;
        for (std::size_t index = 0; index < size; ++index) {
            std::uint64_t same = parts;
            for (std::size_t plane = 0; plane < 4; ++plane)
                same &= (index >> plane & 1) != 0 ? planes[plane] : ~planes[plane];
            for (const int part : SetBits(same)) brick.voxels[part] = palette[index];
            parts &= ~same;
        }
        if (parts == 0) return builder_.leaf(brick);
        input_.refuse("a brick has an index beyond its palette");
        return {};
    }

    Input& input_;
    Builder<V>& builder_;
    std::optional<V> last_;
};

template <class V>
FileContents<V> read(Input& input, const LoadLimits& limits) {
    const std::string_view file = input.rest();
    input.take(signature.size());
    const auto header = input.read<Header>();
    const auto refuseField = [&](const std::string& cause, std::size_t field) {
        input.refuse(cause, signature.size() + field);
    };
    if (header.version == 0 || header.version > version) {
        refuseField("it has format version " + std::to_string(header.version) + ", and this voxwalk reads only 1 to " +
                        std::to_string(version),
                    offsetof(Header, version));
    }
    const TypeRecord wanted = typeRecordOf<V>();
    const TypeRecord saved = header.version > 1 ? input.read<TypeRecord>() : wanted;
    Input tree = input.section(header.treeBytes, "the tree is longer than the header says");
    const std::size_t checked = input.offset();
    if (input.read<std::uint32_t>() != checksumOf(file.substr(0, checked))) {
        input.refuse("the file is damaged: its checksum does not match", checked);
    }
    if (!input.rest().empty()) input.refuse("more bytes follow the checksum");
    if (header.voxelBytes != sizeof(V)) {
        refuseField("its voxel size is " + std::to_string(header.voxelBytes) + ", but the type asked for has size " +
                        std::to_string(sizeof(V)),
                    offsetof(Header, voxelBytes));
    }
    if (!saved.agreesWith(wanted)) {
        refuseField("its voxel type is " + saved.name() + ", but the type asked for is " + wanted.name(),
                    sizeof(Header));
    }
    if (!isUsableGrid(header.origin, header.cellSize)) refuseField("its grid is not valid", offsetof(Header, origin));
    if (header.up > 2) refuseField("its up axis is not 0, 1 or 2", offsetof(Header, up));
    if (!input.ok()) return {};

    Builder<V> builder(limits.memoryBytes);
    const PendingParts parts = TreeReader<V>(tree, builder).readParts(root.level);
    if (!tree.rest().empty()) tree.refuse("the tree is shorter than the header says");
    return {finishWithin(limits, builder, parts, root, tree),
            {header.origin, header.cellSize},
            static_cast<Axis>(header.up)};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::native

// ==== io/vox.hpp ====
// MagicaVoxel .vox: placing the models of a scene in one volume.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

// ==== io/vox_chunks.hpp ====
// The chunks of a MagicaVoxel file, read into models, a palette and a scene graph.

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace voxwalk::inline VOXWALK_ISA::detail::vox {

inline constexpr std::string_view signature = "VOX ";

/// The bytes before MAIN's children: the signature, the version and MAIN's own header.
inline constexpr std::size_t headerBytes = 20;

using Point = Vec<std::int64_t, 3>;

/// A rotation or mirror that keeps to the axes, and then a translation.
struct Transform {
    Vec3i column{0, 1, 2};  ///< Where each row of the matrix has its one nonzero entry.
    Point sign{1, 1, 1};    ///< Those entries.
    Point translation;

    [[nodiscard]] Point operator()(const Point& point) const noexcept {
        return Point::from([&](int row) { return sign[row] * point[column[row]] + translation[row]; });
    }

    /// First `inner`, then this.
    [[nodiscard]] Transform after(const Transform& inner) const noexcept {
        return {Vec3i::from([&](int row) { return inner.column[column[row]]; }),
                Point::from([&](int row) { return sign[row] * inner.sign[column[row]]; }), (*this)(inner.translation)};
    }
};

struct Model {
    Vec3i size;
    std::optional<std::string_view> voxels;  ///< Four bytes each: x, y, z and the colour index.
    std::size_t offset = 0;
    std::size_t regions = 0;  ///< How many cubes of 16 x 16 x 16 hold a voxel.
};

/// A transform, a group or a shape.
struct Node {
    Transform transform;
    std::vector<std::int32_t> children;
    std::optional<std::int32_t> model;
    std::optional<std::int32_t> layer;
    bool isHidden = false;
    std::size_t offset = 0;
};

using Palette = std::array<Voxel, 256>;

/// The colours of a file with no RGBA chunk.
constexpr Palette defaultPalette() noexcept {
    Palette palette{};
    const auto level = [](std::size_t step) { return static_cast<std::uint8_t>(255 - 51 * (step % 6)); };
    for (std::size_t i = 0; i < 215; ++i) palette[i + 1] = {level(i / 36), level(i / 6), level(i), 0};
    std::size_t index = 216;
    for (const Voxel ramp : {Voxel{1, 0, 0, 0}, Voxel{0, 1, 0, 0}, Voxel{0, 0, 1, 0}, Voxel{1, 1, 1, 0}}) {
        for (const int value : {238, 221, 187, 170, 136, 119, 85, 68, 34, 17}) {
            palette[index++] = {std::uint8_t(ramp.r * value), std::uint8_t(ramp.g * value),
                                std::uint8_t(ramp.b * value), 0};
        }
    }
    return palette;
}

struct Document {
    std::int32_t version = 0;
    std::vector<Model> models;
    Palette palette = defaultPalette();
    std::map<std::int32_t, Node> nodes;
    std::set<std::int32_t> hiddenLayers;
};

/// Pairs of strings, left where they lie in the file.
class Dictionary {
public:
    explicit Dictionary(Input& input) : count_(input.read<std::uint32_t>()), pairs_(input) {
        for (std::uint64_t i = 0; i < 2 * std::uint64_t{count_} && input.ok(); ++i) readString(input);
    }

    /// The value of `key`; empty if there is none.
    [[nodiscard]] std::string_view operator[](std::string_view key) const {
        Input input = pairs_;
        for (std::uint32_t i = 0; i < count_ && input.ok(); ++i) {
            const bool isWanted = readString(input) == key;
            if (const std::string_view value = readString(input); isWanted) return value;
        }
        return {};
    }

    /// Leaves `numbers` as they are if there is no such key.
    template <class... Number>
    void get(std::string_view key, Number&... numbers) {
        const std::string_view value = (*this)[key];
        if (!value.empty() && !parseNumbers(value, numbers...)) refuse(key);
    }

    void refuse(std::string_view key) { pairs_.refuse("the attribute " + std::string(key) + " has a bad value"); }

    [[nodiscard]] bool isHidden() const { return (*this)["_hidden"] == "1"; }

private:
    static std::string_view readString(Input& input) { return input.take(input.read<std::uint32_t>()); }

    std::uint32_t count_;
    Input pairs_;
};

inline Transform transformOf(Dictionary& frame) {
    Vec3i translation;
    frame.get("_t", translation.x, translation.y, translation.z);
    int bits = 4;
    frame.get("_r", bits);
    const int first = bits & 3;
    const int second = bits >> 2 & 3;
    if (bits < 0 || bits > 255 || first == 3 || second == 3 || first == second) {
        frame.refuse("_r");
        return {};
    }
    const auto signOf = [&](int row) { return std::int64_t{(bits >> (4 + row) & 1) != 0 ? -1 : 1}; };
    return {{first, second, 3 - first - second}, Point::from(signOf), translation};
}

/// Tells which of the frames of an animation, in any order, is the earliest so far.
class EarliestFrame {
public:
    [[nodiscard]] bool is(Dictionary& frame) {
        std::int32_t number = 0;
        frame.get("_f", number);
        if (number >= earliest_) return false;
        earliest_ = number;
        return true;
    }

private:
    std::int64_t earliest_ = std::int64_t{1} << 32;
};

inline void readTransform(Input& chunk, Node& node) {
    node.children = {chunk.read<std::int32_t>()};
    chunk.read<std::int32_t>();  // reserved
    node.layer = chunk.read<std::int32_t>();
    EarliestFrame earliest;
    for (auto left = chunk.read<std::uint32_t>(); left > 0 && chunk.ok(); --left) {
        if (Dictionary frame(chunk); earliest.is(frame)) node.transform = transformOf(frame);
    }
}

inline void readGroup(Input& chunk, Node& node) {
    for (auto left = chunk.read<std::uint32_t>(); left > 0 && chunk.ok(); --left) {
        node.children.push_back(chunk.read<std::int32_t>());
    }
}

inline void readShape(Input& chunk, Node& node) {
    EarliestFrame earliest;
    for (auto left = chunk.read<std::uint32_t>(); left > 0 && chunk.ok(); --left) {
        const auto model = chunk.read<std::int32_t>();
        if (Dictionary frame(chunk); earliest.is(frame)) node.model = model;
    }
}

/// Adds the node with the fields that all kinds share.
inline Node& readNode(Input& chunk, Document& document) {
    const std::size_t offset = chunk.offset();
    const auto [entry, isNew] = document.nodes.try_emplace(chunk.read<std::int32_t>());
    if (!isNew) chunk.refuse("node " + std::to_string(entry->first) + " is defined twice", offset);
    entry->second.offset = offset;
    entry->second.isHidden = Dictionary(chunk).isHidden();
    return entry->second;
}

inline void readSize(Input& chunk, Document& document) {
    const std::size_t offset = chunk.offset();
    const auto size = chunk.read<Vec3i>();
    if (size.x < 0 || size.y < 0 || size.z < 0) chunk.refuse("a model has a negative size", offset);
    document.models.push_back({size, std::nullopt, offset});
}

inline void readVoxels(Input& chunk, Document& document) {
    if (document.models.empty() || document.models.back().voxels) return chunk.refuse("an XYZI chunk has no SIZE");
    const std::string_view voxels = chunk.take(4 * std::uint64_t{chunk.read<std::uint32_t>()});
    std::bitset<4096> regions;
    for (std::size_t at = 0; at < voxels.size(); at += 4) {
        const auto sixteenth = [&](std::size_t i) {
            return std::size_t{static_cast<std::uint8_t>(voxels[at + i])} / 16;
        };
        regions[sixteenth(0) + 16 * sixteenth(1) + 256 * sixteenth(2)] = true;
    }
    document.models.back().voxels = voxels;
    document.models.back().regions = regions.count();
}

inline void readColours(Input& chunk, Palette& palette) {
    for (std::size_t index = 1; index < palette.size(); ++index) {
        const auto colour = chunk.read<Voxel>();
        palette[index] = {colour.r, colour.g, colour.b, palette[index].illumination};
    }
}

/// Of all that a material says, a Voxel has room only for how much it glows.
inline void readMaterial(Input& chunk, Palette& palette) {
    const auto index = chunk.read<std::uint32_t>();
    const Dictionary material(chunk);
    if (index >= palette.size() || material["_type"] != "_emit") return;
    double emission = 0;
    if (parseNumbers(material["_emit"], emission) || parseNumbers(material["_weight"], emission)) {
        palette[index].illumination = static_cast<std::uint8_t>(clamped(emission * 255 + 0.5, 0.0, 255.0));
    }
}

inline void readChunk(std::string_view id, Input& chunk, Document& document) {
    if (id == "SIZE") return readSize(chunk, document);
    if (id == "XYZI") return readVoxels(chunk, document);
    if (id == "RGBA") return readColours(chunk, document.palette);
    if (id == "MATL") return readMaterial(chunk, document.palette);
    if (id == "nTRN") return readTransform(chunk, readNode(chunk, document));
    if (id == "nGRP") return readGroup(chunk, readNode(chunk, document));
    if (id == "nSHP") return readShape(chunk, readNode(chunk, document));
    if (id == "LAYR") {
        const auto layer = chunk.read<std::int32_t>();
        if (Dictionary(chunk).isHidden()) document.hiddenLayers.insert(layer);
    }
}

inline Document readDocument(Input& input) {
    Document document;
    input.take(signature.size());
    document.version = input.read<std::int32_t>();
    if (input.take(4) != "MAIN") input.refuse("the MAIN chunk is missing", 8);
    const auto mainBytes = input.read<std::uint32_t>();
    const auto promisedBytes = input.read<std::uint32_t>();
    input.take(mainBytes);

    while (input.ok() && !input.rest().empty()) {
        const std::string_view id = input.take(4);
        const auto contentBytes = input.read<std::uint32_t>();
        input.read<std::uint32_t>();  // its children, if any, follow as chunks like all others
        Input chunk = input.section(contentBytes, "a chunk is too short for what it says it holds");
        readChunk(id, chunk, document);
    }
    // Only MAIN's size shows a cut between two chunks. Some exporters write 0 there, and some count the header in it,
    // so it is held against the whole file. Any chunk that changes the picture is longer than that header.
    if (promisedBytes > input.offset()) input.refuse("the file is cut off between two chunks");
    return document;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::vox

namespace voxwalk::inline VOXWALK_ISA::detail::vox {

inline bool isVisible(const Document& document, const Node& node) {
    return !node.isHidden && !(node.layer && document.hiddenLayers.contains(*node.layer));
}

/// Finds what is wrong with a scene graph, or too large in it, in time that follows the file and not the scene.
class Survey {
public:
    Survey(const Document& document, const LoadLimits& limits, Input& input)
        : document_(document), limits_(limits), input_(input) {}

    struct Cost {
        std::uint64_t instances = 1;
        std::uint64_t cells = 0;
        std::uint64_t bytes = 0;
        int nesting = 1;
    };

    /// The cost of a node with all below it. `depth` counts the nodes above, and `from` is where it was named.
    Cost ofNode(std::int32_t id, int depth, std::size_t from) {
        const auto found = document_.nodes.find(id);
        if (found == document_.nodes.end()) return refuse("node " + std::to_string(id) + " is missing", from);
        const Node& node = found->second;
        const auto [known, isNew] = costs_.try_emplace(id);
        if (isNew && depth < limits_.nesting) known->second = measure(node, depth);
        if (!isNew && !known->second) return refuse("the scene has a cycle through node " + std::to_string(id), from);
        if (!known->second || known->second->nesting > limits_.nesting - depth) {
            return refuse(pastLimit("nesting", std::uint64_t(limits_.nesting)), node.offset);
        }
        return *known->second;
    }

    /// The cost of a node that holds only that model. Each of its regions is taken to need a block of the pool.
    Cost ofModel(std::int32_t number, std::size_t from) {
        if (std::size_t(number) >= document_.models.size()) {
            return refuse("model " + std::to_string(number) + " is missing", from);
        }
        const Model& model = document_.models[std::size_t(number)];
        if (!model.voxels) return refuse("model " + std::to_string(number) + " has no XYZI chunk", model.offset);
        return with({}, {0, model.voxels->size() / 4, model.regions * bytesPerBlock, 0}, model.offset);
    }

private:
    Cost measure(const Node& node, int depth) {
        if (!isVisible(document_, node)) return {};
        Cost cost = node.model ? ofModel(*node.model, node.offset) : Cost{};
        for (std::size_t i = 0; i < node.children.size() && input_.ok(); ++i) {
            cost = with(cost, ofNode(node.children[i], depth + 1, node.offset), node.offset);
        }
        return cost;
    }

    Cost with(const Cost& parent, const Cost& child, std::size_t offset) {
        return {sum(parent.instances, child.instances, "instances", limits_.instances, offset),
                sum(parent.cells, child.cells, "instancedCells", limits_.instancedCells, offset),
                sum(parent.bytes, child.bytes, "memoryBytes", limits_.memoryBytes, offset),
                greater(parent.nesting, child.nesting + 1)};
    }

    std::uint64_t sum(std::uint64_t a, std::uint64_t b, const char* field, std::uint64_t limit, std::size_t offset) {
        if (a > limit || b > limit - a) refuse(pastLimit(field, limit), offset);
        return a + b;
    }

    Cost refuse(const std::string& cause, std::size_t offset) {
        input_.refuse(cause, offset);
        return {};
    }

    const Document& document_;
    const LoadLimits& limits_;
    Input& input_;
    std::map<std::int32_t, std::optional<Cost>> costs_;  // empty while a node is being measured
};

/// Puts what has passed the Survey into a volume.
class Placer {
public:
    Placer(const Document& document, const LoadLimits& limits, Input& input)
        : document_(document), budget_(lesser(limits.memoryBytes, defaultMemoryLimit)), input_(input) {
        volume_.setMemoryLimit(limitAbove<Voxel>(budget_));
    }

    void placeNode(std::int32_t id, const Transform& parent) {
        const Node& node = document_.nodes.find(id)->second;
        if (!isVisible(document_, node)) return;
        const Transform transform = parent.after(node.transform);
        if (node.model) {
            const Model& model = document_.models[std::size_t(*node.model)];
            placeModel(model, transform.after({.translation = -(model.size / 2)}));
        }
        // Where instances overlap, the last wins before version 200, and the first from then on.
        const std::size_t count = node.children.size();
        for (std::size_t i = 0; i < count && input_.ok(); ++i) {
            placeNode(node.children[document_.version < 200 ? i : count - 1 - i], transform);
        }
    }

    void placeModel(const Model& model, Transform transform) {
        // The transform moves a cell's low corner, and on a negated axis that becomes its high corner.
        for (int i = 0; i < 3; ++i) transform.translation[i] -= transform.sign[i] < 0 ? 1 : 0;
        const Box<std::int64_t, 3> range{indexRange().min, indexRange().max};
        const std::string_view voxels = *model.voxels;
        for (std::size_t at = 0; at < voxels.size(); at += 4) {
            const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(voxels[at + i]); };
            if (byte(3) == 0) continue;
            const Point cell = transform({byte(0), byte(1), byte(2)});
            if (!range.contains(cell)) return input_.refuse("a model lies outside the index range", model.offset);
            volume_.putCell(cell.as<std::int32_t>(), document_.palette[byte(3)]);
            if (volume_.memoryBytes() > budget_) return input_.refuse(pastLimit("memoryBytes", budget_), model.offset);
        }
    }

    [[nodiscard]] OctreeVolume<> finish() {
        volume_.setMemoryLimit(defaultMemoryLimit);
        return std::move(volume_);
    }

private:
    const Document& document_;
    std::size_t budget_;
    Input& input_;
    OctreeVolume<> volume_;
};

inline FileContents<> read(Input& input, const LoadLimits& limits) {
    const Document document = readDocument(input);
    Survey survey(document, limits, input);
    Placer placer(document, limits, input);
    if (!document.nodes.empty()) {
        survey.ofNode(0, 0, document.nodes.begin()->second.offset);
        if (input.ok()) placer.placeNode(0, {});
    } else if (!document.models.empty()) {
        // With no graph, further models are the frames of an animation.
        survey.ofModel(0, 0);
        if (input.ok()) placer.placeModel(document.models[0], {});
    }
    return {placer.finish(), {}, Axis::z};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::vox

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

template <class V>
using FormatReader = FileContents<V> (*)(Input&, const LoadLimits&);

/// The reader for a file that starts like this, or null. Names prove nothing: SLAB6 files also end in .vox.
template <class V>
FormatReader<V> readerFor(std::string_view start) noexcept {
    if (start.starts_with(native::signature)) return native::read<V>;
    if constexpr (std::same_as<V, Voxel>) {
        const std::string_view text = withoutByteOrderMark(start);
        if (start.starts_with(vox::signature)) return vox::read;
        if (text.starts_with(binvox::signature)) return binvox::read;
        if (text.starts_with(bt::signature) || start.starts_with(bt::legacySignature)) return bt::read;
    }
    return nullptr;
}

template <class V>
const char* whyUnreadable(std::string_view start) noexcept {
    if (start.empty()) return "the file is empty";
    if (!std::same_as<V, Voxel>)
        return "it is not a .vxw file, the only format that this voxel type can be loaded from";
    if (start.starts_with("# Octomap OcTree file"))
        return "it is an OctoMap .ot file: make a .bt of it with convert_octree";
    if (start.starts_with("version https://git-lfs"))
        return "it is a Git LFS pointer: fetch the file with git lfs pull";
    return "it is not a MagicaVoxel .vox, .binvox, OctoMap .bt or voxwalk .vxw file";
}

template <class V>
FileResult<FileContents<V>> readBytes(std::string_view file, const LoadLimits& limits) {
    const FormatReader<V> read = readerFor<V>(file);
    if (read == nullptr) return refusal(whyUnreadable<V>(file), 0);
    if (file.size() > limits.memoryBytes) return refusal(pastLimit("memoryBytes", limits.memoryBytes), 0);
    std::optional<FileError> fault;
    Input input(file, fault);
    FileContents<V> contents = read(input, limits);
    if (limits.cells != LoadLimits().cells && contents.volume.cellCount() > limits.cells) {
        input.refuse(pastLimit("cells", limits.cells));
    }
    if (fault) return std::unexpected(*fault);
    return contents;
}

/// Reads to the end of `stream`, but no further than it takes to see that it is foreign or too long.
template <class V>
FileResult<FileContents<V>> readStream(std::istream& stream, std::uintmax_t knownSize, const LoadLimits& limits) {
    constexpr std::size_t pieceBytes = 1 << 16;
    std::string file;
    do {
        const std::size_t held = file.size();
        if (greater<std::uintmax_t>(held, knownSize) > limits.memoryBytes) {
            return refusal(pastLimit("memoryBytes", limits.memoryBytes), held);
        }
        // One byte more than the known size, so that the same read meets the end.
        file.resize(held == 0 ? pieceBytes : greater(held + pieceBytes, static_cast<std::size_t>(knownSize) + 1));
        stream.read(&file[held], static_cast<std::streamsize>(file.size() - held));
        file.resize(held + static_cast<std::size_t>(stream.gcount()));
    } while (stream && readerFor<V>(file) != nullptr);
    if (stream.bad() || (!stream && !stream.eof())) return refusal("it cannot be read", file.size());
    return readBytes<V>(file, limits);
}

template <class V>
FileResult<FileContents<V>> readFile(const std::filesystem::path& path, const LoadLimits& limits) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) return refusal("it is a folder, not a file");
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    errno = 0;
    std::ifstream file(path, std::ios::binary);
    if (!file) return refusal("it cannot be opened: " + std::generic_category().message(errno != 0 ? errno : EIO));
    return readStream<V>(file, error ? 0 : size, limits);
}

}  // namespace detail

/// The contents of a .vox, .binvox, .bt or .vxw file, told apart by its first bytes, or an error with the cause and
/// the offset. Never a partial volume.
///
/// Only a .vxw file can hold a voxel type other than Voxel, and it is refused for a type with other fields than
/// the one that it was saved with.
template <VoxelType V = Voxel>
[[nodiscard]] FileResult<FileContents<V>> tryLoad(std::span<const std::byte> bytes, const LoadLimits& limits = {}) {
    const std::string_view file(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return detail::unlessOutOfMemory([&] { return detail::readBytes<V>(file, limits); });
}

/// The same for all that is left of a binary stream, which must not be set to throw.
template <VoxelType V = Voxel>
[[nodiscard]] FileResult<FileContents<V>> tryLoad(std::istream& stream, const LoadLimits& limits = {}) {
    return detail::unlessOutOfMemory([&] { return detail::readStream<V>(stream, 0, limits); });
}

/// The same for a file, which the error names.
template <VoxelType V = Voxel>
[[nodiscard]] FileResult<FileContents<V>> tryLoad(const std::filesystem::path& path, const LoadLimits& limits = {}) {
    return detail::naming(path, detail::unlessOutOfMemory([&] { return detail::readFile<V>(path, limits); }));
}

/// The volume of a path, a stream or bytes, as tryLoad reads it. Throws FileError where that gives one.
template <VoxelType V = Voxel, class Source>
[[nodiscard]] OctreeVolume<V> load(Source&& source, const LoadLimits& limits = {}) {
    return detail::valueOrThrow(tryLoad<V>(source, limits)).volume;
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== io/save.hpp ====
// Saving a volume, to a path or a stream.

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <system_error>

// ==== io/disk.hpp ====
// Replacing a file all at once, so that neither a failure nor a power cut leaves half of it.
//
// The bytes go to a draft in the same folder, which is flushed to the disk and then renamed over the old file. The
// standard library can neither flush a file nor create it with given permissions, so each system has its own Draft.

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#ifdef _WIN32

// ==== io/draft_windows.hpp ====
#ifndef VOXWALK_READ_IO_DRAFT_WINDOWS_HPP
#define VOXWALK_READ_IO_DRAFT_WINDOWS_HPP
// The draft of a file, on Windows. disk.hpp has the idea.

#ifdef _WIN32
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

// These agree with <windows.h>, which is not included, as its macros would reach the user's code.
struct _SECURITY_ATTRIBUTES;
struct _OVERLAPPED;
extern "C" {
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) void* __stdcall CreateFileW(const wchar_t*, unsigned long, unsigned long, _SECURITY_ATTRIBUTES*,
                                                  unsigned long, unsigned long, void*);
__declspec(dllimport) int __stdcall DeleteFileW(const wchar_t*);
__declspec(dllimport) int __stdcall FlushFileBuffers(void*);
__declspec(dllimport) int __stdcall GetFileSecurityW(const wchar_t*, unsigned long, void*, unsigned long,
                                                     unsigned long*);
__declspec(dllimport) unsigned long __stdcall GetLastError();
__declspec(dllimport) int __stdcall MoveFileExW(const wchar_t*, const wchar_t*, unsigned long);
__declspec(dllimport) int __stdcall SetFileSecurityW(const wchar_t*, unsigned long, void*);
__declspec(dllimport) int __stdcall WriteFile(void*, const void*, unsigned long, unsigned long*, _OVERLAPPED*);
}

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A new file that takes another's place once it is whole, and is otherwise removed.
class Draft {
public:
    Draft() = default;
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    ~Draft() {
        if (file_ != nullptr) ::CloseHandle(file_);
        if (exists_) ::DeleteFileW(path_.c_str());
    }

    /// Creates it at `path`, where nothing may be yet, with the access rights of any file at `target`.
    std::error_code open(std::filesystem::path path, std::filesystem::path target) {
        path_ = std::move(path);
        target_ = std::move(target);
        if (void* const old = openHandle(target_, genericWrite | readControl, shareAll, nullptr, openExisting)) {
            ::CloseHandle(old);
        } else if (::GetLastError() != fileNotFound) {
            return lastError();
        }

        std::vector<std::byte> rights = securityOfTarget(accessList);
        SecurityAttributes attributes{sizeof attributes, rights.empty() ? nullptr : rights.data(), 0};
        file_ = openHandle(path_, genericWrite, 0, &attributes, createNew);
        exists_ = file_ != nullptr;
        if (!exists_) return lastError();

        // Each of these is kept where that is allowed. Unlike on POSIX, the group gives no access.
        for (const unsigned long part : {owner, group}) {
            rights = securityOfTarget(part);
            if (!rights.empty()) ::SetFileSecurityW(path_.c_str(), part, rights.data());
        }
        return {};
    }

    /// Writes `bytes`, and puts it in the target's place.
    std::error_code publish(std::string_view bytes) {
        for (unsigned long written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
            const auto count = static_cast<unsigned long>(lesser<std::size_t>(bytes.size(), 1 << 30));
            if (::WriteFile(file_, bytes.data(), count, &written, nullptr) == 0) return lastError();
        }
        if (::FlushFileBuffers(file_) == 0 || ::CloseHandle(std::exchange(file_, nullptr)) == 0) return lastError();
        if (::MoveFileExW(path_.c_str(), target_.c_str(), replaceExisting | writeThrough) == 0) return lastError();
        exists_ = false;
        return {};
    }

private:
    static constexpr unsigned long genericWrite = 0x40000000;
    static constexpr unsigned long readControl = 0x20000;
    static constexpr unsigned long shareAll = 7;
    static constexpr unsigned long createNew = 1;
    static constexpr unsigned long openExisting = 3;
    static constexpr unsigned long fileNotFound = 2;
    static constexpr unsigned long owner = 1;
    static constexpr unsigned long group = 2;
    static constexpr unsigned long accessList = 4;
    static constexpr unsigned long replaceExisting = 1;
    static constexpr unsigned long writeThrough = 8;

    struct SecurityAttributes {
        unsigned long size;
        void* descriptor;
        int isInherited;
    };

    static std::error_code lastError() noexcept { return {static_cast<int>(::GetLastError()), std::system_category()}; }

    /// Null on failure.
    static void* openHandle(const std::filesystem::path& path, unsigned long access, unsigned long sharing,
                            SecurityAttributes* attributes, unsigned long disposition) noexcept {
        void* const handle =
            ::CreateFileW(path.c_str(), access, sharing, reinterpret_cast<_SECURITY_ATTRIBUTES*>(attributes),
                          disposition, 0, nullptr);
        return reinterpret_cast<std::intptr_t>(handle) == -1 ? nullptr : handle;
    }

    /// That part of the target's security descriptor. Empty if there is no target, or its file system keeps none.
    [[nodiscard]] std::vector<std::byte> securityOfTarget(unsigned long part) const {
        unsigned long size = 0;
        ::GetFileSecurityW(target_.c_str(), part, nullptr, 0, &size);
        std::vector<std::byte> descriptor(size);
        if (::GetFileSecurityW(target_.c_str(), part, descriptor.data(), size, &size) == 0) descriptor.clear();
        return descriptor;
    }

    std::filesystem::path path_;
    std::filesystem::path target_;
    void* file_ = nullptr;
    bool exists_ = false;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
#endif
#endif
#else

// ==== io/draft_posix.hpp ====
#ifndef VOXWALK_READ_IO_DRAFT_POSIX_HPP
#define VOXWALK_READ_IO_DRAFT_POSIX_HPP
// The draft of a file, on POSIX systems. disk.hpp has the idea.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A new file that takes another's place once it is whole, and is otherwise removed.
class Draft {
public:
    Draft() = default;
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    ~Draft() {
        if (file_ >= 0) ::close(file_);
        if (exists_) ::unlink(path_.c_str());
    }

    /// Creates it at `path`, where nothing may be yet, with the access rights of any file at `target`.
    std::error_code open(std::filesystem::path path, std::filesystem::path target) {
        path_ = std::move(path);
        target_ = std::move(target);
        struct stat old{};
        const bool replaces = ::stat(target_.c_str(), &old) == 0;
        if (replaces ? ::access(target_.c_str(), W_OK) != 0 : errno != ENOENT) return lastError();

        // Whoever opens a file can go on reading it, so it is closed to others until it has the old file's group.
        file_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? old.st_mode & 0600 : 0666);
        exists_ = file_ >= 0;
        if (!exists_) return lastError();
        return replaces ? takeRightsOf(old) : std::error_code();
    }

    /// Writes `bytes`, and puts it in the target's place.
    std::error_code publish(std::string_view bytes) {
        const std::filesystem::path folderPath = target_.parent_path() / ".";
        while (!bytes.empty()) {
            const ssize_t written = ::write(file_, bytes.data(), lesser<std::size_t>(bytes.size(), 1 << 30));
            if (written < 0 && errno != EINTR) return lastError();
            bytes.remove_prefix(static_cast<std::size_t>(greater<ssize_t>(written, 0)));
        }
        if (const std::error_code error = flushAndClose(std::exchange(file_, -1))) return error;
        if (::rename(path_.c_str(), target_.c_str()) != 0) return lastError();
        exists_ = false;

        // The new name is in the folder, which has to be flushed too. One that may not be read cannot be.
        const int folder = ::open(folderPath.c_str(), O_RDONLY | O_CLOEXEC);
        if (folder < 0) return errno == EACCES ? std::error_code() : lastError();
        return flushAndClose(folder);
    }

private:
    static std::error_code lastError() noexcept { return {errno, std::generic_category()}; }

    static std::error_code flushAndClose(int file) noexcept {
#ifdef __APPLE__
        ::fcntl(file, F_FULLFSYNC);  // there, fsync leaves the data in the drive's cache
#endif
        // EINVAL means that the file system has nothing to flush with.
        const std::error_code error = ::fsync(file) != 0 && errno != EINVAL ? lastError() : std::error_code();
        return ::close(file) != 0 && !error ? lastError() : error;
    }

    [[nodiscard]] std::error_code takeRightsOf(const struct stat& old) const {
        const bool keepsGroup =
            ::fchown(file_, old.st_uid, old.st_gid) == 0 || ::fchown(file_, static_cast<uid_t>(-1), old.st_gid) == 0;
        mode_t mode = old.st_mode & 0777;
        if (!keepsGroup) {
            // People move between the group and the others, so each gets only what both had.
            const mode_t common = mode >> 3 & mode & 7;
            mode = (mode & 0700) | common << 3 | common;
        }
#ifdef __linux__
        // An access control list can let in or shut out anyone, and the draft may have inherited one from its folder.
        constexpr const char* attribute = "system.posix_acl_access";
        std::string list(1 << 16, '\0');  // the most that an attribute holds
        const ssize_t size = ::getxattr(target_.c_str(), attribute, list.data(), list.size());
        ::fremovexattr(file_, attribute);
        if (size > 0 && !(keepsGroup && ::fsetxattr(file_, attribute, list.data(), std::size_t(size), 0) == 0)) {
            mode &= 0700;
        }
#endif
        // A file system with no permissions, such as FAT, refuses to change them.
        return ::fchmod(file_, mode) == 0 || errno == EPERM || errno == ENOTSUP ? std::error_code() : lastError();
    }

    std::filesystem::path path_;
    std::filesystem::path target_;
    int file_ = -1;
    bool exists_ = false;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
#endif
#endif

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// Where `path` leads through any symbolic links. Unlike with std::filesystem::canonical, nothing need be there.
inline std::filesystem::path endOfLinks(std::filesystem::path path, std::error_code& error) {
    constexpr int mostLinks = 40;
    std::error_code ignored;
    for (int links = 0; !error && std::filesystem::is_symlink(path, ignored); ++links) {
        path = path.parent_path() / std::filesystem::read_symlink(path, error);
        if (links == mostLinks) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
    }
    return path;
}

/// Whether `path` is a device or a pipe. Those are written to, and not replaced.
inline bool isSpecialFile(const std::filesystem::path& path) noexcept {
    std::error_code ignored;
    return std::filesystem::is_other(path, ignored);
}

/// Opens `draft` beside what `path` leads to, so that a link stays a link.
inline std::error_code openDraft(Draft& draft, const std::filesystem::path& path) {
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) return std::make_error_code(std::errc::is_a_directory);
    if (!path.has_filename()) return std::make_error_code(std::errc::no_such_file_or_directory);
    error.clear();
    const std::filesystem::path target = endOfLinks(path, error);
    std::random_device random;
    const std::string name = ".voxwalk-" + std::to_string(random()) + std::to_string(random());
    return error ? error : draft.open(target.parent_path() / name, target);
}

inline std::error_code writeToStream(std::ostream& stream, std::string_view bytes) {
    stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush();
    return stream ? std::error_code() : std::make_error_code(std::errc::io_error);
}

inline std::error_code replaceFile(const std::filesystem::path& path, std::string_view bytes) {
    if (isSpecialFile(path)) {
        std::ofstream file(path, std::ios::binary);
        return writeToStream(file, bytes);
    }
    Draft draft;
    const std::error_code error = openDraft(draft, path);
    return error ? error : draft.publish(bytes);
}

}  // namespace detail

/// Makes `bytes` the contents of the file at `path`, as save does: the old file stays until the new one is whole and
/// on the disk, and the new one is never readable by anyone who could not read the old.
[[nodiscard]] inline FileResult<void> tryWriteFile(const std::filesystem::path& path,
                                                   std::span<const std::byte> bytes) {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return detail::naming(path, detail::writingResult(detail::replaceFile(path, text)));
}

/// The error that writing to `path` would give at its start, if any. It changes nothing, so ask before long work.
[[nodiscard]] inline FileResult<void> checkWritable(const std::filesystem::path& path) {
    if (detail::isSpecialFile(path)) return {};
    detail::Draft draft;
    return detail::naming(path, detail::writingResult(detail::openDraft(draft, path)));
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== io/vox_writer.hpp ====
// Writing a MagicaVoxel file.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// ==== io/colour_groups.hpp ====
// Choosing a few colours to stand for many.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The fields of a Voxel, in order.
using Channels = std::array<std::uint8_t, 4>;

struct WeightedColour {
    Channels channels;
    std::uint64_t cells;
};

/// Colours that will share one palette entry.
struct ColourGroup {
    std::span<WeightedColour> colours;
    Channels mean{};
    std::size_t widestChannel = 0;
    std::uint64_t spread = 0;  ///< The sum over cells of the squared distance from the mean, in that channel.

    explicit ColourGroup(std::span<WeightedColour> members) : colours(members) {
        const std::uint64_t cells = sumOverCells([](const Channels&) { return 1; });
        for (std::size_t i = 0; i < mean.size(); ++i) {
            const std::uint64_t total = sumOverCells([&](const Channels& colour) { return colour[i]; });
            mean[i] = static_cast<std::uint8_t>((total + cells / 2) / cells);
            const std::uint64_t squares =
                sumOverCells([&](const Channels& colour) { return (colour[i] - mean[i]) * (colour[i] - mean[i]); });
            if (squares > spread) {
                spread = squares;
                widestChannel = i;
            }
        }
    }

    /// Keeps the colours on one side of the mean, and returns the others. The spread is not 0.
    ColourGroup split() {
        const std::size_t i = widestChannel;
        const bool isAnyBelow = std::ranges::any_of(colours, [&](const auto& c) { return c.channels[i] < mean[i]; });
        const int cut = mean[i] + (isAnyBelow ? 0 : 1);
        const auto upper =
            std::partition(colours.begin(), colours.end(), [&](const auto& c) { return c.channels[i] < cut; });
        const auto lowerCount = static_cast<std::size_t>(upper - colours.begin());
        const ColourGroup others(colours.subspan(lowerCount));
        *this = ColourGroup(colours.first(lowerCount));
        return others;
    }

private:
    template <class Term>
    [[nodiscard]] std::uint64_t sumOverCells(Term term) const noexcept {
        std::uint64_t sum = 0;
        for (const WeightedColour& colour : colours) sum += colour.cells * std::uint64_t(term(colour.channels));
        return sum;
    }
};

/// Sorts `colours`, which all differ, into at most `count` groups, by always splitting the one with the most error.
/// If there are no more than `count`, each has a group to itself. The groups do not depend on the order of `colours`.
inline std::vector<ColourGroup> groupColours(std::span<WeightedColour> colours, std::size_t count) {
    std::vector<ColourGroup> groups;
    if (!colours.empty()) groups.emplace_back(colours);
    const auto hasLessSpread = [](const ColourGroup& a, const ColourGroup& b) { return a.spread < b.spread; };
    while (groups.size() < count && groups.size() < colours.size()) {
        groups.push_back(std::ranges::max_element(groups, hasLessSpread)->split());
    }
    return groups;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// What it took to fit a volume into a .vox file.
struct VoxReport {
    std::size_t models = 0;       ///< The models of at most 256 x 256 x 256 that it was split into.
    std::size_t colours = 0;      ///< The different voxels that the volume has.
    bool coloursReduced = false;  ///< Whether those were more than 255, so that the file has only near matches.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail::vox {

inline constexpr std::int32_t modelEdge = 256;

// Sizes in the file are signed 32-bit integers. A cell takes 4 bytes and a model under 256, so these stay below 2^31.
// They are also within the default LoadLimits, so what is written can be read.
inline constexpr std::uint64_t mostCells = 500'000'000;
inline constexpr std::size_t mostModels = 100'000;

class Writer {
public:
    Writer(const VolumeView<>& volume, Axis up) noexcept : volume_(volume), up_(static_cast<int>(up)) {}

    /// Adds the file to `out`, which is empty.
    FileResult<VoxReport> write(std::string& out) {
        if (countCells(volume_.pool) > mostCells) return tooMany(mostCells, " cells");
        choosePalette();
        if (!splitIntoModels()) return tooMany(mostModels, " models");
        // MagicaVoxel expects a model, if only an empty one.
        if (tiles_.empty()) tiles_[{}].size = Vec3i::all(1);

        out = signature;
        append(out, std::int32_t{150});
        writeChunk(out, "MAIN", [] {});
        writeModels(out);
        writeGraph(out);
        writePalette(out);
        overwrite(out, headerBytes - 4, static_cast<std::int32_t>(out.size() - headerBytes));
        return VoxReport{tiles_.size(), indices_.size(), indices_.size() > 255};
    }

private:
    /// One model's share of the volume.
    struct Tile {
        Vec3i corner;
        Vec3i size;
        std::string voxels;
    };

    static std::unexpected<FileError> tooMany(std::uint64_t most, const char* what) {
        return refusal("the volume is too large for a .vox file, which holds at most " + std::to_string(most) + what);
    }

    /// Turns the axes, without mirroring, so that z is up.
    [[nodiscard]] Vec3i upright(const Vec3i& cell) const noexcept {
        return Vec3i::from([&](int i) { return cell[(up_ + 1 + i) % 3]; });
    }

    void choosePalette() {
        std::unordered_map<std::uint32_t, std::uint64_t> cellsOf;
        forEachRegion(volume_, indexRange(), [&](const Box3i& region, Voxel voxel) {
            const Point edges = region.extent();
            cellsOf[__builtin_bit_cast(std::uint32_t, voxel)] += std::uint64_t(edges.x * edges.y * edges.z);
        });
        std::vector<WeightedColour> colours;
        colours.reserve(cellsOf.size());
        for (const auto& [voxel, cells] : cellsOf) colours.push_back({__builtin_bit_cast(Channels, voxel), cells});

        std::uint8_t index = 0;
        for (const ColourGroup& group : groupColours(colours, 255)) {
            palette_[++index] = __builtin_bit_cast(Voxel, group.mean);
            for (const WeightedColour& colour : group.colours)
                indices_[__builtin_bit_cast(std::uint32_t, colour.channels)] = index;
        }
    }

    /// Returns false if there would be too many.
    bool splitIntoModels() {
        const Vec3i origin = upright(tightBounds(volume_.pool).min);
        Tile* tile = nullptr;
        return forEachCell(volume_, indexRange(), [&](const Vec3i& stored, Voxel voxel) {
            const Vec3i cell = upright(stored);
            const Vec3i corner = origin + (cell - origin) / modelEdge * modelEdge;
            if (tile == nullptr || tile->corner != corner) tile = &tiles_[{corner.z, corner.y, corner.x}];
            const Vec3i at = cell - corner;
            tile->corner = corner;
            tile->size = Vec3i::from([&](int i) { return greater(tile->size[i], at[i] + 1); });
            append(tile->voxels, at.as<std::uint8_t>(), indices_[__builtin_bit_cast(std::uint32_t, voxel)]);
            return tiles_.size() <= mostModels;
        });
    }

    template <class WriteContent>
    static void writeChunk(std::string& out, std::string_view id, WriteContent writeContent) {
        out += id;
        append(out, std::int32_t{0}, std::int32_t{0});
        const std::size_t start = out.size();
        writeContent();
        overwrite(out, start - 8, static_cast<std::int32_t>(out.size() - start));
    }

    static void writeDictionary(std::string& out, std::initializer_list<std::string_view> keysAndValues = {}) {
        append(out, static_cast<std::int32_t>(keysAndValues.size() / 2));
        for (const std::string_view text : keysAndValues) {
            append(out, static_cast<std::int32_t>(text.size()));
            out += text;
        }
    }

    void writeModels(std::string& out) const {
        for (const auto& entry : tiles_) {
            const Tile& tile = entry.second;
            writeChunk(out, "SIZE", [&] { append(out, tile.size); });
            writeChunk(out, "XYZI", [&] {
                append(out, static_cast<std::int32_t>(tile.voxels.size() / 4));
                out += tile.voxels;
            });
        }
    }

    template <class WriteFields>
    static void writeNode(std::string& out, std::string_view kind, std::int32_t id, WriteFields writeFields) {
        writeChunk(out, kind, [&] {
            append(out, id);
            writeDictionary(out);
            writeFields();
        });
    }

    /// A transform whose child is the next node.
    static void writeTransform(std::string& out, std::int32_t id, std::int32_t layer, const Vec3i& by) {
        const std::int32_t reserved = -1;
        const std::int32_t frames = 1;
        writeNode(out, "nTRN", id, [&] {
            append(out, id + 1, reserved, layer, frames);
            writeDictionary(out,
                            {"_t", std::to_string(by.x) + ' ' + std::to_string(by.y) + ' ' + std::to_string(by.z)});
        });
    }

    /// The shape that MagicaVoxel itself saves: a transform, a group, and a transform and a shape for each model.
    void writeGraph(std::string& out) const {
        const auto count = static_cast<std::int32_t>(tiles_.size());
        writeTransform(out, 0, -1, {});
        writeNode(out, "nGRP", 1, [&] {
            append(out, count);
            for (std::int32_t model = 0; model < count; ++model) append(out, 2 + 2 * model);
        });
        std::int32_t model = 0;
        for (const auto& [key, tile] : tiles_) {
            writeTransform(out, 2 + 2 * model, 0, tile.corner + tile.size / 2);
            writeNode(out, "nSHP", 3 + 2 * model, [&] {
                append(out, std::int32_t{1}, model);
                writeDictionary(out);
            });
            ++model;
        }
        writeChunk(out, "LAYR", [&] {
            append(out, std::int32_t{0});
            writeDictionary(out);
            append(out, std::int32_t{-1});
        });
    }

    void writePalette(std::string& out) const {
        for (std::int32_t index = 1; index < 256; ++index) {
            const int glow = palette_[std::size_t(index)].illumination;
            if (glow == 0) continue;
            // Four decimals, spelled out because printf's point follows the locale.
            const std::string digits = std::to_string(100000 + glow * 10000 / 255);
            writeChunk(out, "MATL", [&] {
                append(out, index);
                writeDictionary(out, {"_type", "_emit", "_emit", digits.substr(1, 1) + '.' + digits.substr(2)});
            });
        }
        writeChunk(out, "RGBA", [&] {
            for (std::size_t entry = 0; entry < palette_.size(); ++entry) {
                const Voxel voxel = palette_[(entry + 1) % palette_.size()];
                append(out, voxel.r, voxel.g, voxel.b, std::uint8_t{255});
            }
        });
    }

    VolumeView<> volume_;
    int up_;
    Palette palette_{};
    std::unordered_map<std::uint32_t, std::uint8_t> indices_;
    std::map<std::array<std::int32_t, 3>, Tile> tiles_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail::vox

namespace voxwalk {

/// How a saved volume stands in the world. tryLoad gives both back.
struct SaveOptions {
    Grid3d grid{};      ///< The origin and the size of its cells.
    Axis up = Axis::y;  ///< The axis that points up.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// Runs `encode(bytes)`, and hands the bytes to `deliver` only if that succeeds. `deliver` returns an error code.
template <class Encode, class Deliver>
auto encodeAndDeliver(Encode encode, Deliver deliver) {
    return unlessOutOfMemory([&] {
        std::string bytes;
        return encode(bytes).and_then(
            [&](const auto& report) { return writingResult(deliver(bytes)).transform([&] { return report; }); });
    });
}

template <class Encode>
auto writeTo(const std::filesystem::path& path, Encode encode) {
    return naming(path, encodeAndDeliver(encode, [&](std::string_view bytes) { return replaceFile(path, bytes); }));
}

template <class Encode>
auto writeTo(std::ostream& stream, Encode encode) {
    return encodeAndDeliver(encode, [&](std::string_view bytes) { return writeToStream(stream, bytes); });
}

/// Whether other programs would take a file of this name for one of theirs.
template <class Target>
bool hasForeignName(const Target& target) {
    if constexpr (std::derived_from<Target, std::ostream>) {
        return false;
    } else {
        const std::u8string name = std::filesystem::path(target).extension().u8string();
        const std::string extension = lowerCase(std::string(name.begin(), name.end()));
        return extension == ".vox" || extension == ".binvox" || extension == ".bt";
    }
}

}  // namespace detail

/// Saves `volume` in voxwalk's own format, .vxw, to a path or a binary stream. Returns the bytes written, or an error.
///
/// If it fails, a file that was at the path is as it was. A name that ends in .vox, .binvox or .bt is refused.
/// Equal volumes give the same bytes, if equal voxels have the same bytes. No padding is written: see hasNoPadding.
template <class Target, Volume Source>
[[nodiscard]] FileResult<std::size_t> trySave(Target&& target, const Source& volume, const SaveOptions& options = {}) {
    return detail::writeTo(target, [&](std::string& bytes) -> FileResult<std::size_t> {
        if (detail::hasForeignName(target)) return detail::refusal("save writes .vxw files; for .vox, call saveVox");
        if (!detail::isUsableGrid(options.grid.origin(), options.grid.cellSize())) {
            return detail::refusal("the grid's cell size is not between 1e-300 and 1e300");
        }
        bytes = detail::native::write(volume.view(), options.grid, options.up);
        return bytes.size();
    });
}

/// As trySave, but throws FileError.
template <class Target, Volume Source>
void save(Target&& target, const Source& volume, const SaveOptions& options = {}) {
    detail::valueOrThrow(trySave(target, volume, options));
}

/// Saves what tryLoad gave: the volume, with its grid and its up axis.
template <class Target, class V>
[[nodiscard]] FileResult<std::size_t> trySave(Target&& target, const FileContents<V>& contents) {
    return trySave(target, contents.volume, {contents.grid, contents.up});
}

/// As trySave, but throws FileError.
template <class Target, class V>
void save(Target&& target, const FileContents<V>& contents) {
    detail::valueOrThrow(trySave(target, contents));
}

/// Saves `volume` for MagicaVoxel, to a path or a binary stream. Returns whether colours were reduced, or an error.
///
/// MagicaVoxel has z up. If the volume's `up` is y, its cell (x, y, z) is written as (z, x, y); if x, as (y, z, x).
/// If it fails, a file that was at the path is as it was.
template <class Target, Volume Source>
    requires std::same_as<VoxelOf<Source>, Voxel>
[[nodiscard]] FileResult<VoxReport> trySaveVox(Target&& target, const Source& volume, Axis up = Axis::z) {
    return detail::writeTo(target,
                           [&](std::string& bytes) { return detail::vox::Writer(volume.view(), up).write(bytes); });
}

/// As trySaveVox, but throws FileError.
template <class Target, Volume Source>
    requires std::same_as<VoxelOf<Source>, Voxel>
VoxReport saveVox(Target&& target, const Source& volume, Axis up = Axis::z) {
    return detail::valueOrThrow(trySaveVox(target, volume, up));
}

/// Saves what tryLoad gave, upright. A .vox file has no place for its grid.
template <class Target>
[[nodiscard]] FileResult<VoxReport> trySaveVox(Target&& target, const FileContents<>& contents) {
    return trySaveVox(target, contents.volume, contents.up);
}

/// As trySaveVox, but throws FileError.
template <class Target>
VoxReport saveVox(Target&& target, const FileContents<>& contents) {
    return detail::valueOrThrow(trySaveVox(target, contents));
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== octree.hpp ====
/// @file
/// The editable OctreeVolume and the queries on it.

// ==== query/all_hits.hpp ====
// Every occupied cell along a line, one by one or in runs.

#include <concepts>
#include <cstdint>

// ==== query/first_hit.hpp ====
// The first occupied cell that a filter accepts.

#include <concepts>

// ==== query/hit.hpp ====
// What a query returns.

#include <cstdint>

namespace voxwalk {

/// The first occupied cell on a line. It is false for a miss, as the default one is.
template <class T, class V>
struct Hit {
    /// The x of a miss's cell, which is outside the index range.
    static constexpr std::int32_t missed = INT32_MIN;

    Vec3i cell{missed, 0, 0};  ///< The cell.
    Vec3i normal;              ///< The outward normal of the face entered: `cell + normal` is where a block is placed.
    T t = 0;                   ///< When the line enters the cell.
    V voxel{};                 ///< What the cell holds.

    /// Whether anything was hit.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return cell.x != missed; }

    /// Whether the line starts inside the cell that it hit, and so crossed no face.
    [[nodiscard]] VOXWALK_INLINE constexpr bool startedInside() const noexcept {
        return cell.x != missed && normal == Vec3i{};
    }

    /// Compares every field. All misses are equal.
    VOXWALK_INLINE friend constexpr bool operator==(const Hit& a, const Hit& b) {
        return a.cell == b.cell && a.normal == b.normal && a.t == b.t && a.voxel == b.voxel;
    }
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// `coordinate`, moved strictly inside `cell` by one ulp and at least 2^-24.
template <Real T>
VOXWALK_INLINE T strictlyInside(T coordinate, std::int32_t cell) noexcept {
    constexpr T least = 0x1p-24F;
    const auto low = static_cast<T>(cell);
    const auto high = static_cast<T>(cell + 1);
    return clamped(coordinate, greater(withRank<T>(rankOf(low) + 1), low + least),
                   lesser(withRank<T>(rankOf(high) - 1), high - least));
}

}  // namespace detail

/// Where `line` meets the face of `hit`, which is not a miss: exactly on the face's plane, and strictly inside it.
///
/// An open ray from there that leaves the face starts in the cell across it, so shadow rays need no bias (for `float`,
/// within 2^22 of the origin). For a hit that started inside, it is the line's start, strictly inside the cell.
template <Line3 L, class V>
[[nodiscard]] VOXWALK_INLINE PointOf<L> hitPoint(const L& line, const Hit<ScalarOf<L>, V>& hit) noexcept {
    using T = ScalarOf<L>;
    return PointOf<L>::from([&](int i) {
        const T origin = detail::originOf(line)[i];
        const T head = detail::headOf(line)[i];
        // A zero direction goes with any time, even an infinite one. Halves keep a segment's length finite.
        const T t = detail::rankOf(head) == 0 && RayLine<L> ? T{0} : hit.t;
        const T travel = RayLine<L> ? t * head : 2 * detail::opaque(t * (head / 2 - origin / 2));
        const T inside = detail::strictlyInside(origin + detail::opaque(travel), hit.cell[i]);
        return hit.normal[i] == 0 ? inside : static_cast<T>(hit.cell[i] + std::int32_t{hit.normal[i] > 0});
    });
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== query/search.hpp ====
// The occupied cells of a walk, nearest first. Closest hit, any hit, all hits and filters are all this one loop.

#include <cstdint>

// ==== walk/one_cell.hpp ====
// Whether a walk has one given cell, without walking to it.

// ==== walk/walker.hpp ====
// The Amanatides-Woo walk as an object that you step yourself.

#include <cstdint>

// ==== walk/clock.hpp ====
// The times of a walk. Each is one division, so none drifts, and every query gives the same bits.

#include <cstdint>

// ==== support/double_pair.hpp ====
// Two doubles, in one vector register where the compiler has them.

namespace voxwalk::inline VOXWALK_ISA::detail {

#if defined(__GNUC__) && !defined(__CUDACC__)
using DoublePair = double __attribute__((vector_size(16)));
#else
struct DoublePair {
    double first, second;

    VOXWALK_INLINE double operator[](int i) const noexcept { return i == 0 ? first : second; }
    VOXWALK_INLINE DoublePair operator+(DoublePair b) const noexcept { return {first + b.first, second + b.second}; }
    VOXWALK_INLINE DoublePair operator-(DoublePair b) const noexcept { return {first - b.first, second - b.second}; }
    VOXWALK_INLINE DoublePair operator*(DoublePair b) const noexcept { return {first * b.first, second * b.second}; }
    VOXWALK_INLINE DoublePair operator/(DoublePair b) const noexcept { return {first / b.first, second / b.second}; }
};

VOXWALK_INLINE DoublePair lesser(DoublePair a, DoublePair b) noexcept {
    return {lesser(a.first, b.first), lesser(a.second, b.second)};
}

VOXWALK_INLINE DoublePair greater(DoublePair a, DoublePair b) noexcept {
    return {greater(a.first, b.first), greater(a.second, b.second)};
}
#endif

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== walk/mirrored_line.hpp ====
// A line turned to run in the positive direction on every axis.

#include <cstdint>

// ==== walk/instant.hpp ====
// The one exact predicate: which of two instants on a line comes first.

// ==== walk/exact_sum.hpp ====
// The exact sign of a short sum of products. It uses only integers, so no floating-point mode can change it.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A finite double as mantissa * 2^exponent, with |mantissa| < 2^53.
struct Dyadic {
    std::int64_t mantissa;
    int exponent;
};

VOXWALK_INLINE Dyadic decoded(const double& value) noexcept {
    using Format = FloatFormat<double>;
    const std::uint64_t magnitude = magnitudeBits(value);
    const bool isNormal = magnitude >= Format::smallestNormal;
    const std::uint64_t fraction = magnitude % Format::smallestNormal;
    const auto mantissa = static_cast<std::int64_t>(isNormal ? fraction + Format::smallestNormal : fraction);
    return {rankOf(value) < 0 ? -mantissa : mantissa, exponentOf(value) + int{!isNormal} - Format::fractionBits};
}

/// A sum of up to eight products of finite doubles.
class ExactSum {
public:
    VOXWALK_HOST_DEVICE void add(const double& a, const double& b) noexcept { addProduct(decoded(a), decoded(b)); }

    VOXWALK_HOST_DEVICE void subtract(const double& a, const double& b) noexcept {
        const Dyadic first = decoded(a);
        addProduct({-first.mantissa, first.exponent}, decoded(b));
    }

    /// -1, 0 or 1.
    [[nodiscard]] VOXWALK_HOST_DEVICE int sign() const noexcept {
        // There are at most 24 terms, each below 2^54 in its own units, and they come in falling order of those. So
        // what is left is below 2^59 in the next term's units, and a sum that has reached that cannot change sign.
        constexpr int decisiveBits = 59;
        std::int64_t sum = 0;
        for (int i = 0; i < count_; ++i) {
            if (sum != 0) {
                const int gap = terms_[i - 1].exponent - terms_[i].exponent;
                if (highestBit(static_cast<std::uint64_t>(sum < 0 ? -sum : sum)) + gap >= decisiveBits) break;
                sum *= std::int64_t{1} << gap;
            }
            sum += terms_[i].mantissa;
        }
        return int{sum > 0} - int{sum < 0};
    }

private:
    /// Splits each mantissa at 27 bits, into a high part of at most 2^26 and a low part below 2^27.
    VOXWALK_HOST_DEVICE void addProduct(const Dyadic& a, const Dyadic& b) noexcept {
        constexpr int split = 27;
        constexpr std::int64_t lowBits = (std::int64_t{1} << split) - 1;
        const std::int64_t aHigh = a.mantissa >> split;
        const std::int64_t bHigh = b.mantissa >> split;
        const std::int64_t aLow = a.mantissa & lowBits;
        const std::int64_t bLow = b.mantissa & lowBits;
        const int exponent = a.exponent + b.exponent;
        insert({aHigh * bHigh, exponent + 2 * split});
        insert({aHigh * bLow + aLow * bHigh, exponent + split});
        insert({aLow * bLow, exponent});
    }

    VOXWALK_HOST_DEVICE void insert(const Dyadic& term) noexcept {
        if (term.mantissa == 0) return;
        int at = count_++;
        for (; at > 0 && terms_[at - 1].exponent < term.exponent; --at) terms_[at] = terms_[at - 1];
        terms_[at] = term;
    }

    Dyadic terms_[24];
    int count_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The real number (plane - origin) / (head - tail), where head > tail. A ray's tail is zero.
struct Instant {
    double plane;
    double origin;
    double head;
    double tail;
};

VOXWALK_INLINE Instant instantAt(double t) noexcept { return {t, 0, 1, 0}; }

/// Whether `value` is zero, or between 2^-Limit and 2^Limit.
template <int Limit>
VOXWALK_INLINE bool isWithinExponent(const double& value) noexcept {
    return magnitudeBits(value) == 0 || static_cast<unsigned>(exponentOf(value) + Limit) < 2 * Limit;
}

// Coordinates within 2^+-200 and times within 2^+-500 are tame. A difference of tame coordinates is zero or above
// 2^-253, so no product of such a difference with another, or with a time, can overflow or underflow.
inline constexpr int tameCoordinateExponent = 200;
inline constexpr int tameTimeExponent = 500;

VOXWALK_INLINE int orderOf(double a, double b) noexcept { return int{a > b} - int{a < b}; }

/// Whether `difference`, the rounded a - b, is exact. Taking it back from the larger of the two never rounds.
VOXWALK_INLINE bool isExactDifference(double a, double b, double difference) noexcept {
    return opaque(a - difference) == b && opaque(difference + b) == a;
}

/// Whether `value` has at most 26 significant bits, so that the product of two such numbers is exact.
VOXWALK_INLINE bool isShort(double value) noexcept { return bitsOf(value) % bitAt(27) == 0; }

VOXWALK_HOST_DEVICE VOXWALK_NOINLINE inline int compareInIntegers(Instant a, Instant b) noexcept {
    ExactSum sum;
    sum.add(a.plane, b.head);
    sum.subtract(a.plane, b.tail);
    sum.subtract(a.origin, b.head);
    sum.add(a.origin, b.tail);
    sum.subtract(b.plane, a.head);
    sum.add(b.plane, a.tail);
    sum.add(b.origin, a.head);
    sum.subtract(b.origin, a.tail);
    return sum.sign();
}

/// The sign of a - b for tame instants that floating point could not tell apart.
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE inline int compareNearTie(Instant a, Instant b) noexcept {
    const double aDistance = opaque(a.plane - a.origin);
    const double bDistance = opaque(b.plane - b.origin);
    const double aSpeed = opaque(a.head - a.tail);
    const double bSpeed = opaque(b.head - b.tail);
    // Lines between cell centres and along diagonals tie all the time, and their numbers are short or alike.
    if (isExactDifference(a.plane, a.origin, aDistance) && isExactDifference(b.plane, b.origin, bDistance) &&
        isExactDifference(a.head, a.tail, aSpeed) && isExactDifference(b.head, b.tail, bSpeed)) {
        if (aSpeed == bSpeed) return orderOf(aDistance, bDistance);
        if (isShort(aDistance) && isShort(bDistance) && isShort(aSpeed) && isShort(bSpeed)) {
            return orderOf(aDistance * bSpeed, bDistance * aSpeed);
        }
    }
    return compareInIntegers(a, b);
}

/// The sign of a - b. `areTame` allows the shortcuts in floating point, which settle all but near ties of long numbers.
VOXWALK_INLINE int compare(const Instant& a, const Instant& b, bool areTame) noexcept {
    if (!areTame) return compareInIntegers(a, b);
    const double left = opaque(opaque(a.plane - a.origin) * opaque(b.head - b.tail));
    const double right = opaque(opaque(b.plane - b.origin) * opaque(a.head - a.tail));

    // Each side has three roundings, so it is within 3u + O(u^2) of its true value, where u = 2^-53. A gap of 8u of
    // their sum covers that, and the two roundings of this test. Both sides are zero only if they truly are.
    if (magnitudeOf(left - right) >= 0x1p-50 * (magnitudeOf(left) + magnitudeOf(right))) return orderOf(left, right);
    return compareNearTie(a, b);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== walk/plain_line.hpp ====
// The lines that nearly all callers cast. Their numbers need no special care, so they are set up far more quickly.

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Whether `value` is zero, or at least 2^-60 and below 2^Limit in magnitude.
template <int Limit, Real T>
VOXWALK_INLINE bool isModest(const T& value) noexcept {
    const auto doubled = bitsOf(value) * 2;  // without its sign
    const auto least = bitsOf(powerOfTwo<T>(-60)) * 2;
    if (doubled - least < bitsOf(powerOfTwo<T>(Limit)) * 2 - least) [[likely]] {
        return true;
    }
    forgetMemory();  // keeps this a branch
    return doubled == 0;
}

/// Whether `line` is valid, tame and more than a point, and has its origin and any end point inside the index range.
template <Line L>
VOXWALK_INLINE bool isPlain(const L& line) noexcept {
    using T = ScalarOf<L>;
    constexpr int headLimit = RayLine<L> ? 60 : 30;
    const auto isAxisPlain = [&](int i) VOXWALK_INLINE_LAMBDA {
        return isModest<30>(originOf(line)[i]) && isModest<headLimit>(headOf(line)[i]);
    };
    if (!(isAxisPlain(0) && isAxisPlain(1) && isAxisPlain(L::dimensions - 1))) return false;
    if constexpr (RayLine<L>) {
        const auto least = bitsOf(powerOfTwo<T>(-60));
        const auto moves =
            bitsOf(line.direction.x) | bitsOf(line.direction.y) | bitsOf(line.direction[L::dimensions - 1]);
        if (moves * 2 == 0 || bitsOf(line.tMax) - least > FloatFormat<T>::infinity - least) return false;
        return bitsOf(line.tMin) == 0 || (isModest<60>(line.tMin) && rankOf(line.tMin) < rankOf(line.tMax));
    } else {
        return line.from != line.to;
    }
}

/// Says that a line is known to be plain.
struct Plain {};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A set of axes, with bit i for axis i.
using Axes = unsigned;

VOXWALK_INLINE constexpr Axes axisIf(int axis, bool condition) noexcept { return Axes{condition} << axis; }

/// Of tied axes, the one crossed first in the order +x, +y, +z, -z, -y, -x. `backward` are those that run backward.
VOXWALK_INLINE Axes firstOfTie(Axes tied, Axes backward) noexcept {
    const Axes forward = tied & ~backward;
    return 1U << (forward != 0 ? lowestBit(forward) : highestBit(tied));
}

/// The one crossed last, or none of none.
VOXWALK_INLINE Axes lastOfTie(Axes tied, Axes backward) noexcept { return tied == 0 ? 0 : firstOfTie(tied, ~backward); }

/// The outward normal of the face that is entered along one axis, or zero for none.
template <int N>
VOXWALK_INLINE Vec<std::int32_t, N> normalOf(Axes face, const Vec<std::int32_t, N>& flip) noexcept {
    return Vec<std::int32_t, N>::from([&](int i) { return -std::int32_t{hasBit(face, i)} & (~flip[i] | 1); });
}

/// A valid line in doubles, mirrored on each axis where it runs backward. There, cell c becomes ~c, which is c ^ flip.
template <int N>
struct MirroredLine {
    double origin[N];
    double head[N];
    double tail[N];
    double tMin = 0;
    double tMax = 1;
    Vec<std::int32_t, N> flip;
    Axes moving = 0;
    Axes backward = 0;
    bool isTame = true;
    bool isPlain = false;
    bool isRay;

    template <Line L>
    VOXWALK_INLINE explicit MirroredLine(const L& line) noexcept : isRay(RayLine<L>) {
        tMin = widened(tMinOf(line));
        tMax = widened(tMaxOf(line));
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const std::int64_t from = RayLine<L> ? 0 : rankOf(originOf(line)[i]);
            const std::int64_t to = rankOf(headOf(line)[i]);
            flip[i] = -std::int32_t{to < from};
            moving |= axisIf(i, to != from);
            backward |= axisIf(i, to < from);
            origin[i] = mirrored(widened(originOf(line)[i]), flip[i]);
            head[i] = mirrored(widened(headOf(line)[i]), flip[i]);
            tail[i] = RayLine<L> ? 0 : origin[i];
            if constexpr (std::same_as<ScalarOf<L>, double>) {
                isTame = isTame && isWithinExponent<tameCoordinateExponent>(origin[i]) &&
                         isWithinExponent<tameCoordinateExponent>(head[i]);
            }
        }
        if constexpr (std::same_as<L, Ray<double, N>>) isTame = isTame && !isTiny(tMin) && !isTiny(tMax);
    }

    /// The same for a plain line, with ordinary arithmetic.
    template <Line L>
    VOXWALK_INLINE MirroredLine(const L& line, Plain) noexcept
        : tMin(tMinOf(line)), tMax(tMaxOf(line)), isPlain(true), isRay(RayLine<L>) {
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const double from = originOf(line)[i];
            const double to = headOf(line)[i];
            // Adding zero turns -0 into 0.
            const double direction = opaque(opaque(RayLine<L> ? to : to - from) + opaque(0.0));
            const double sign = signOf(direction);
            flip[i] = static_cast<std::int32_t>(static_cast<std::int64_t>(bitsOf(direction)) >> 63);
            moving |= axisIf(i, bitsOf(direction) != 0);
            backward |= axisIf(i, true) & static_cast<Axes>(flip[i]);
            origin[i] = from * sign;
            head[i] = to * sign;
            tail[i] = RayLine<L> ? 0 : origin[i];
        }
    }

    [[nodiscard]] VOXWALK_INLINE bool moves(int axis) const noexcept { return hasBit(moving, axis); }

    /// The direction on `axis`, rounded. The line is tame.
    [[nodiscard]] VOXWALK_INLINE double speed(int axis) const noexcept {
        return isRay ? head[axis] : opaque(head[axis] - tail[axis]);
    }

    /// When a moving axis reaches `plane`.
    [[nodiscard]] VOXWALK_INLINE Instant crossing(int axis, std::int64_t plane) const noexcept {
        return {static_cast<double>(plane), origin[axis], head[axis], tail[axis]};
    }

    /// Whether the time `t` is past every plane. A tame line has left the index range long before 2^500.
    [[nodiscard]] VOXWALK_INLINE bool isUnlimited(const double& t) const noexcept {
        return exponentOf(t) >= (isTame ? tameTimeExponent : FloatFormat<double>::bias + 1);
    }

    /// The sign of a - b.
    [[nodiscard]] VOXWALK_INLINE int order(const Instant& a, const Instant& b) const noexcept {
        return compare(a, b, isTame);
    }

    /// Those of `axes`, which all move, that reach their `planes` first (`sense` 1) or last (`sense` -1).
    [[nodiscard]] VOXWALK_HOST_DEVICE Axes soonest(Axes axes, const Vec<std::int32_t, N>& planes,
                                                   int sense = 1) const noexcept {
        int best = lowestBit(axes);
        Axes tied = 1U << best;
        for (const int axis : SetBits(axes & ~tied)) {
            const int sign = sense * order(crossing(axis, planes[axis]), crossing(best, planes[best]));
            if (sign < 0) {
                best = axis;
                tied = 0;
            }
            tied |= axisIf(axis, sign <= 0);
        }
        return tied;
    }

private:
    VOXWALK_INLINE static double mirrored(double value, std::int32_t flip) noexcept {
        const std::uint64_t sign = static_cast<std::uint64_t>(std::int64_t{flip}) & FloatFormat<double>::sign;
        return __builtin_bit_cast(double, bitsOf(value) ^ sign);
    }

    VOXWALK_INLINE static bool isTiny(const double& t) noexcept {
        return exponentOf(t) < 0 && !isWithinExponent<tameTimeExponent>(t);
    }
};

/// Any valid line, mirrored in the quickest way that suits it.
template <Line L>
VOXWALK_HOST_DEVICE MirroredLine<L::dimensions> mirroredLine(const L& line) noexcept {
    using Mirrored = MirroredLine<L::dimensions>;
    return isPlain(line) ? Mirrored(line, Plain{}) : Mirrored(line);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Adding zero turns -0 into 0, so that the greatest of several times does not depend on their order.
template <Real T>
VOXWALK_INLINE T narrowedTime(double t) noexcept {
    return static_cast<T>(t) + T{0};
}

/// A plane's time, as the contract defines it.
template <Real T>
VOXWALK_INLINE T planeTime(double plane, double origin, double direction) noexcept {
    return narrowedTime<T>((plane - origin) / direction);
}

/// When a valid line reaches planes and cells, which are mirrored.
template <Line L>
class Clock {
    static constexpr int N = L::dimensions;
    using T = ScalarOf<L>;

public:
    Clock() = default;

    VOXWALK_INLINE explicit Clock(const L& given) noexcept : Clock(given, MirroredLine<N>(given)) {}

    VOXWALK_INLINE Clock(const L& given, const MirroredLine<N>& line) noexcept {
        moving_ = line.moving;
        hiddenZero_ = opaque(0.0);
        tMin_ = tMinOf(given);
        tMax_ = moving_ == 0 ? tMin_ : tMaxOf(given);
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const int shift = line.isTame ? 0 : safeShift(line.origin[i], line.head[i], line.tail[i]);
            latest_[i] = line.moves(i) ? tMax_ : tMin_;
            scale_[i] = powerOfTwo<double>(shift);
            origin_[i] = shifted(line.origin[i], shift);
            direction_[i] = opaque(line.moves(i) ? shifted(line.head[i], shift) - shifted(line.tail[i], shift) : 1);
        }
    }

    [[nodiscard]] VOXWALK_INLINE T tMin() const noexcept { return tMin_; }
    [[nodiscard]] VOXWALK_INLINE T tMax() const noexcept { return tMax_; }

    /// When a moving axis reaches `plane`.
    [[nodiscard]] VOXWALK_INLINE T atPlane(int axis, std::int32_t plane) const noexcept {
        return planeTime<T>(scaled(axis, plane), origin_[axis], direction_[axis]);
    }

    /// The time from one plane of a moving axis to the next.
    [[nodiscard]] VOXWALK_INLINE T perCell(int axis) const noexcept {
        return static_cast<T>(scale_[axis] / direction_[axis]);
    }

    /// The later of `t` and `other`, capped at tMax.
    [[nodiscard]] VOXWALK_INLINE T later(T t, T other) const noexcept { return greater(lesser(other, tMax_), t); }

    /// When the line has crossed all the near planes of `cell`. Rounding is monotonic, so earlier planes are no later.
    ///
    /// To GCC, the greater of two scalars is a branch, but that of two pairs is not. So it can put all of this off
    /// until the caller reads the time, which most do only at a hit.
    [[nodiscard]] VOXWALK_INLINE T enter(const CellOf<L>& cell) const noexcept {
        const auto timesOn = [&](int i, int j) {
            const auto both = [i, j](const double* perAxis) { return DoublePair{perAxis[i], perAxis[j]}; };
            const DoublePair planes{scaled(i, cell[i]), scaled(j, cell[j])};
            // A divisor that seems to vary keeps -ffast-math from multiplying by its reciprocal, after which one cell's
            // tExit would not be the next one's tEnter.
            const DoublePair divisors = both(direction_) + planes * DoublePair{hiddenZero_, hiddenZero_};
            return lesser((planes - both(origin_)) / divisors, both(latest_));
        };
        DoublePair times = greater(timesOn(0, 1), DoublePair{tMin_, tMin_});
        if constexpr (N == 3) times = greater(times, timesOn(2, 2));
        return narrowedTime<T>(greater(times, DoublePair{times[1], times[0]})[0]);
    }

    /// When the line reaches the first of the far planes of `cell`, capped at tMax.
    [[nodiscard]] VOXWALK_INLINE T leave(const CellOf<L>& cell) const noexcept {
        T t = tMax_;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            if (hasBit(moving_, i)) t = lesser(atPlane(i, cell[i] + 1), t);
        }
        return t;
    }

private:
    [[nodiscard]] VOXWALK_INLINE double scaled(int axis, std::int32_t plane) const noexcept {
        return std::same_as<T, double> ? plane * scale_[axis] : plane;
    }

    /// A power of two by which to scale one axis, so that its differences neither overflow nor are denormal. The origin
    /// overflows under it only where every time on that axis does.
    VOXWALK_INLINE static int safeShift(double origin, double head, double tail) noexcept {
        const int direction = greater(exponentOf(head), exponentOf(tail));
        if (direction < -700 || greater(direction, exponentOf(origin)) < 700) return 200;
        return direction >= FloatFormat<double>::bias - 1 ? -1 : 0;
    }

    /// value * 2^shift, also where flush-to-zero would lose a denormal value.
    VOXWALK_INLINE static double shifted(double value, int shift) noexcept {
        if (shift == 0) return value;
        if (shift > 0 && exponentOf(value) == -FloatFormat<double>::bias) {
            return static_cast<double>(rankOf(value)) * powerOfTwo<double>(shift - 1074);
        }
        return opaque(value * powerOfTwo<double>(shift));
    }

    double origin_[N] = {};
    double direction_[N] = {};
    double scale_[N] = {};
    double latest_[N] = {};  // tMax, or tMin on an axis that does not move
    double hiddenZero_ = 0;
    T tMin_ = 0;
    T tMax_ = 1;
    Axes moving_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== walk/traversal.hpp ====
// The cells of a walk, in order, under every rule. It knows nothing of times.

#include <cstddef>
#include <cstdint>

// ==== walk/bulk.hpp ====
// A long stretch of a 3D walk, written to a buffer by up to three cells at a time.

#include <cstdint>
#include <cstring>

// ==== walk/leads.hpp ====
// Which axis a line crosses next, in integers that never drift.
//
// Amanatides and Woo keep tMax, each axis's next crossing time, and step along the axis with the least. We keep the
// difference of each pair of those, multiplied by both directions:
//
//     lead(i, j) = (plane_i - origin_i) * direction_j - (plane_j - origin_j) * direction_i
//
// Axis i comes before axis j if it is negative. A step along i adds direction_j, and one along j takes direction_i
// away, so it never passes the larger of the two.

#include <cstdint>

// ==== walk/position.hpp ====
// Where a line is on one axis at a given instant: an estimate, corrected by the exact predicate.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The floor of a coordinate, and whether the coordinate is that whole number.
struct Position {
    std::int32_t floor;
    bool isOnPlane;

    /// The cell, given whether a plane met at this very instant counts as crossed.
    [[nodiscard]] VOXWALK_INLINE std::int32_t cell(bool isPlaneCrossed) const noexcept {
        return floor - std::int32_t{isOnPlane && !isPlaneCrossed};
    }
};

/// Positions stop at this distance from zero, which is outside all bounds.
inline constexpr std::int32_t outermostCell = indexLimit + 2;

VOXWALK_INLINE double withinReach(double coordinate) noexcept {
    return clamped(coordinate, 0.5 - outermostCell, outermostCell + 0.5);
}

/// The position of a coordinate that is known exactly.
VOXWALK_INLINE Position positionOf(double coordinate, bool isTame) noexcept {
    if (!isTame && exponentOf(coordinate) < 0) [[unlikely]] {
        return {-std::int32_t{rankOf(coordinate) < 0}, rankOf(coordinate) == 0};
    }
    const double reached = withinReach(coordinate);
    const std::int64_t floor = floorOf(reached);
    return {static_cast<std::int32_t>(floor), static_cast<double>(floor) == reached};
}

/// Coordinates in fixed point have this many fraction bits: those of a float from 1 up.
inline constexpr int fractionBits = 23;

/// A coordinate in fixed point, rounded down.
struct FixedPoint {
    std::int64_t value;
    bool isExact;

    /// For a tame coordinate below 2^30, whose scaled value a double holds exactly.
    VOXWALK_INLINE explicit FixedPoint(double coordinate) noexcept {
        const double scaled = coordinate * (1 << fractionBits);
        const auto truncated = static_cast<std::int64_t>(scaled);
        value = truncated - std::int64_t{scaled < static_cast<double>(truncated)};
        isExact = bitsOf(scaled - static_cast<double>(truncated)) * 2 == 0;
    }

    [[nodiscard]] VOXWALK_INLINE Position position() const noexcept {
        const bool isWhole = value % (1 << fractionBits) == 0;
        return {static_cast<std::int32_t>(value >> fractionBits), isExact && isWhole};
    }
};

/// The floor of a plain line's coordinate at `t`. Makes `doubt` negative if that is too near a plane to tell.
template <int N>
VOXWALK_INLINE std::int32_t plainFloorAt(const MirroredLine<N>& line, int axis, double t,
                                         std::int64_t& doubt) noexcept {
    // Adding 1.5 * 2^32 leaves the coordinate in the low bits of the sum, in units of 2^-20, and rounds by up to 1/2.
    // Within reach, the product is below 2^32 and the coordinate below 2^31, so they round by up to 1/4 and 1/8. That
    // is under one unit, so the floor is right unless the sum is whole.
    constexpr std::uint64_t unit = 1 << 20;
    const double coordinate = withinReach(line.origin[axis] + t * line.speed(axis));
    const std::uint64_t bits = bitsOf(opaque(coordinate) + 0x1.8p32) - bitsOf(0x1.8p32);
    doubt |= static_cast<std::int64_t>(bits % unit) - 1;
    return static_cast<std::int32_t>(bits / unit);
}

/// Finds the last plane reached by `when`, in steps that double away from `guess` and then halve.
template <int N>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE Position searchPosition(MirroredLine<N> line, int axis, Instant when,
                                                             std::int64_t guess) noexcept {
    std::int64_t reached = -outermostCell;
    std::int64_t ahead = outermostCell + 1;
    std::int64_t plane = clamped(guess, reached + 1, ahead - 1);
    for (std::int64_t stride = 1; ahead - reached > 1; stride *= 2) {
        const int sign = line.order(line.crossing(axis, plane), when);
        if (sign == 0) return {static_cast<std::int32_t>(plane), true};
        (sign < 0 ? reached : ahead) = plane;
        const std::int64_t move = lesser(stride, (ahead - reached) / 2);
        plane = sign < 0 ? reached + move : ahead - move;
    }
    return {static_cast<std::int32_t>(reached), false};
}

/// The position of a moving axis at `when`, which is about `t`.
template <int N>
VOXWALK_INLINE Position positionNear(const MirroredLine<N>& line, int axis, const Instant& when, double t) noexcept {
    if (!line.isTame) [[unlikely]] {
        return searchPosition(line, axis, when, positionOf(line.origin[axis], false).floor);
    }
    // The travel has up to five roundings (three in t), the sum one, and the margin's subtraction or addition another.
    // So the true coordinate is within 7u (|origin| + |travel|) + O(u^2), where u = 2^-53. We take 16u.
    const double travel = t * line.speed(axis);
    const double estimate = opaque(line.origin[axis] + travel);
    const double margin = 0x1p-49 * (magnitudeOf(line.origin[axis]) + magnitudeOf(travel));
    const std::int64_t floor = floorOf(withinReach(estimate + margin));
    if (static_cast<double>(floor) < withinReach(estimate - margin)) return {static_cast<std::int32_t>(floor), false};
    return searchPosition(line, axis, when, floor);
}

/// The position of a moving axis at another one's crossing.
template <int N>
VOXWALK_INLINE Position positionAt(const MirroredLine<N>& line, int axis, const Instant& when) noexcept {
    const Instant tame = line.isTame ? when : instantAt(0);
    return positionNear(line, axis, when, opaque(tame.plane - tame.origin) / opaque(tame.head - tame.tail));
}

/// The position of any axis at the time `t`.
template <int N>
VOXWALK_INLINE Position positionAt(const MirroredLine<N>& line, int axis, const double& t) noexcept {
    if (magnitudeBits(t) == 0 || !line.moves(axis)) return positionOf(line.origin[axis], line.isTame);
    if (line.isUnlimited(t)) return {rankOf(t) < 0 ? -outermostCell : outermostCell, false};
    return positionNear(line, axis, instantAt(t), t);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// All ones for each axis that is stepped along, and zero for the others. Steps add with these, and never branch.
template <int N>
using StepMask = Vec<std::int64_t, N>;

template <int N>
VOXWALK_INLINE StepMask<N> stepMaskOf(Axes axes) noexcept {
    return StepMask<N>::from([axes](int i) { return -std::int64_t{hasBit(axes, i)}; });
}

template <int N>
VOXWALK_INLINE Axes axesOf(const StepMask<N>& mask) noexcept {
    return static_cast<Axes>((mask.x & 1) | (mask.y & 2) | (N == 3 ? mask[N - 1] & 4 : 0));
}

template <int N>
class Leads {
public:
    Leads() = default;

    /// For a line that is in `cell`. With `breaksTies`, exact leads never tie: they give faceConnected's order.
    VOXWALK_INLINE Leads(const MirroredLine<N>& line, const Vec<std::int32_t, N>& cell, bool breaksTies) noexcept {
        if (line.isPlain || (line.isTame && line.moving != 0)) {
            // Scales the largest direction to between 2^60 and 2^61.
            double direction[N];
            double largest = 0;
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) {
                direction[i] = line.speed(i);
                largest = greater(largest, direction[i]);
            }
            const auto scale = powerOfTwo<double>(scaleBits - 1 - exponentOf(largest));
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) direction[i] *= scale;
            if (!setExactly(line, cell, direction, breaksTies)) setRoughly(line, cell, direction);
        }
        needsCare_ = guard_ != 0 || !breaksTies;
        if (needsCare_ && line.moving != (1U << N) - 1) holdBack(line.moving);
    }

    /// The axis that comes first. It can be wrong only where mayTie is true.
    [[nodiscard]] VOXWALK_INLINE StepMask<N> first() const noexcept {
        if constexpr (N == 2) {
            return {lead_[0] >> 63, ~(lead_[0] >> 63)};
        } else {
            const std::int64_t x = (lead_[0] & lead_[1]) >> 63;
            const std::int64_t notZ = (lead_[1] | lead_[2]) >> 63;
            return {x, notZ - x, ~notZ};
        }
    }

    /// Whether some lead is too small to trust, or is a tie that the caller wants to know of.
    [[nodiscard]] VOXWALK_INLINE bool mayTie() const noexcept { return needsCare_ && isNearTie(); }

    /// The same, for leads that are not decisive.
    [[nodiscard]] VOXWALK_INLINE bool isNearTie() const noexcept {
        const auto isSmall = [this](int pair) {
            return static_cast<std::uint64_t>(lead_[pair] + guard_) <= static_cast<std::uint64_t>(2 * guard_);
        };
        return isSmall(0) || isSmall(pairCount / 2) || isSmall(pairCount - 1);
    }

    /// The axes that are not clearly behind another. If isExact, these are the ones tied for first.
    [[nodiscard]] VOXWALK_INLINE Axes contenders() const noexcept {
        Axes behind = 0;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            behind |= axisIf(lowerAxis(pair), lead_[pair] > guard_) | axisIf(upperAxis(pair), lead_[pair] < -guard_);
        }
        return ~behind % (1U << N);
    }

    [[nodiscard]] VOXWALK_INLINE bool isExact() const noexcept { return guard_ == 0; }

    /// Whether first() is always right.
    [[nodiscard]] VOXWALK_INLINE bool isDecisive() const noexcept { return !needsCare_; }

    [[nodiscard]] VOXWALK_INLINE Vec<std::int64_t, N> directions() const noexcept {
        return Vec<std::int64_t, N>::from([this](int i) { return direction_[i]; });
    }

    /// The lead of any two axes: negative if `i` comes before `j`.
    [[nodiscard]] VOXWALK_INLINE std::int64_t of(int i, int j) const noexcept {
        return lead_[i + j - 1] ^ -std::int64_t{i > j};
    }

    /// Takes many steps at once. The products may wrap, as the result is small.
    VOXWALK_INLINE void jump(const Vec<std::uint64_t, N>& steps) noexcept {
        const auto speed = [this](int i) { return static_cast<std::uint64_t>(direction_[i]); };
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            lead_[pair] += static_cast<std::int64_t>(steps[i] * speed(j) - steps[j] * speed(i));
        }
    }

    /// The same as step(first()), which it returns. Since just one axis steps, the last mask follows from the others.
    VOXWALK_INLINE StepMask<N> stepFirst() noexcept {
        const StepMask<N> mask = first();
        if constexpr (N == 2) {
            lead_[0] = opaque(lead_[0] - direction_[0]) + (mask.x & (direction_[0] + direction_[1]));
        } else {
            const std::int64_t notZ = ~mask.z;
            const std::int64_t xUnlessZ = notZ & direction_[0];
            const std::int64_t zIfX = mask.x & direction_[2];
            lead_[0] += (mask.x & (direction_[0] + direction_[1])) - xUnlessZ;
            lead_[1] = opaque(lead_[1] - direction_[0]) + zIfX + xUnlessZ;
            lead_[2] = opaque(lead_[2] - direction_[1]) - zIfX + (notZ & (direction_[1] + direction_[2]));
        }
        return mask;
    }

    VOXWALK_INLINE void step(const StepMask<N>& mask) noexcept {
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            lead_[pair] = opaque(lead_[pair] + (mask[i] & direction_[j])) - (mask[j] & direction_[i]);
        }
    }

private:
    // The pairs are xy, xz and yz.
    static constexpr int pairCount = N * (N - 1) / 2;
    VOXWALK_INLINE static constexpr int lowerAxis(int pair) noexcept { return pair / 2; }
    VOXWALK_INLINE static constexpr int upperAxis(int pair) noexcept { return pair == 0 ? 1 : 2; }

    static constexpr int scaleBits = 61;

    /// Works where origins have 23 fraction bits and directions span 38, as nearly all floats do. The products may
    /// wrap, but the lead is below 2^61, and so comes out right.
    VOXWALK_INLINE bool setExactly(const MirroredLine<N>& line, const Vec<std::int32_t, N>& cell,
                                   const double (&direction)[N], bool breaksTies) noexcept {
        const auto isFar = [&](int i) { return exponentOf(line.origin[i]) >= 30; };
        if (!line.isPlain && (isFar(0) || isFar(1) || isFar(N - 1))) return false;
        bool isExact = true;
        double lost = 0;
        std::uint64_t distance[N];
        std::uint64_t speed[N];
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const auto plane = static_cast<std::uint64_t>(std::int64_t{cell[i]} + 1) << fractionBits;
            const FixedPoint origin(line.origin[i]);
            const double scaled = direction[i] * (1.0 / (1 << fractionBits));
            const auto whole = static_cast<std::int64_t>(scaled);
            distance[i] = plane - static_cast<std::uint64_t>(origin.value);
            speed[i] = static_cast<std::uint64_t>(whole);
            direction_[i] = whole << fractionBits;
            lost += opaque(scaled - static_cast<double>(whole));
            isExact &= origin.isExact && (line.isRay || isExactDifference(line.head[i], line.tail[i], line.speed(i)));
        }
        if (!isExact || lost > 0) return false;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            // At a tie, the lower axis goes first if it runs forward, and last if it runs backward.
            const std::int64_t bias = breaksTies ? ~line.flip[i] : 0;
            lead_[pair] = static_cast<std::int64_t>(distance[i] * speed[j] - distance[j] * speed[i]) + bias;
        }
        guard_ = 0;
        return true;
    }

    VOXWALK_INLINE void setRoughly(const MirroredLine<N>& line, const Vec<std::int32_t, N>& cell,
                                   const double (&direction)[N]) noexcept {
        double distance[N];
        double farthest = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            distance[i] = opaque(opaque(cell[i] + 1.0) - line.origin[i]);
            farthest = greater(farthest, magnitudeOf(distance[i]));
        }
        // A lead starts as two products, each below farthest * 2^61 and with four roundings of 2^-53 (its factors,
        // itself and the subtraction): an error below farthest * 2^11 + 1. Each of at most 2^32 steps then adds a
        // direction that is off by under 2^8 + 1. The guard is twice the sum, rounded up.
        const double guard = farthest * 0x1p12 + 0x1p42;
        const bool isUseful = guard < 0x1p60;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) direction_[i] = isUseful ? static_cast<std::int64_t>(direction[i]) : 0;
        if (!isUseful) return;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            const int i = lowerAxis(pair);
            const int j = upperAxis(pair);
            lead_[pair] = static_cast<std::int64_t>(distance[i] * direction[j] - distance[j] * direction[i]);
        }
        guard_ = static_cast<std::int64_t>(guard);
    }

    /// Puts each axis that does not move behind the others for good. Its direction is zero, so it stays there.
    VOXWALK_INLINE void holdBack(Axes moving) noexcept {
        constexpr std::int64_t decisive = std::int64_t{1} << 62;
        VOXWALK_UNROLL
        for (int pair = 0; pair < pairCount; ++pair) {
            if (!hasBit(moving, upperAxis(pair))) lead_[pair] = -decisive;
            if (!hasBit(moving, lowerAxis(pair))) lead_[pair] = decisive;
        }
    }

    // As they start, these know nothing: every step is in doubt, and goes to the predicate.
    std::int64_t lead_[pairCount] = {};
    std::int64_t direction_[N] = {};
    std::int64_t guard_ = 1;  // no lead is off by more
    bool needsCare_ = true;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A cell or a step with a spare component, in one vector register where the compiler has them.
#if defined(__GNUC__) && !defined(__CUDACC__)
using PaddedCell = std::int32_t __attribute__((vector_size(16)));
#else
struct PaddedCell {
    std::int32_t x, y, z, spare;

    VOXWALK_INLINE PaddedCell operator+(const PaddedCell& b) const noexcept { return {x + b.x, y + b.y, z + b.z, 0}; }
    VOXWALK_INLINE PaddedCell operator&(const PaddedCell& b) const noexcept { return {x & b.x, y & b.y, z & b.z, 0}; }
};
#endif

/// writeByMajorAxis may write to this many cells after `last`.
inline constexpr std::size_t bulkOverrun = 3;

/// Writes `start` and the cells after it from `cells` on, until it has written `last`. Returns the last one written,
/// which may be two further. The leads are decisive.
///
/// Between two crossings of the fastest axis, each other axis crosses at most once. So each round writes the two cells
/// that there might be and then the one that there is, which overwrites any that was not.
VOXWALK_INLINE Vec3i* writeByMajorAxis(const Leads<3>& leads, const Vec3i& start, const Vec3i& flip, Vec3i* cells,
                                       const Vec3i* last) noexcept {
    // The other axes are p and q, in order. Which they are cannot be foreseen, so masks choose.
    const Vec<std::int64_t, 3> speed = leads.directions();
    const std::int64_t isZ = (greater(speed.x, speed.y) - speed.z) >> 63;
    const std::int64_t isX = ~((speed.x - speed.y) >> 63 | isZ);
    const auto pick = [](std::int64_t mask, std::int64_t yes, std::int64_t no) { return no ^ ((yes ^ no) & mask); };
    const std::int64_t pSpeed = pick(isX, speed.y, speed.x);
    const std::int64_t qSpeed = pick(isZ, speed.y, speed.z);
    const std::int64_t majorSpeed = speed.x ^ speed.y ^ speed.z ^ pSpeed ^ qSpeed;
    std::int64_t pToMajor = pick(isZ, leads.of(0, 2), leads.of(0, 1) ^ isX);
    std::int64_t qToMajor = pick(isX, leads.of(2, 0), leads.of(2, 1) ^ isZ);
    std::int64_t pToQ = pick(isX, leads.of(1, 2), pick(isZ, leads.of(0, 1), leads.of(0, 2)));

    const auto x = static_cast<std::int32_t>(isX);
    const auto z = static_cast<std::int32_t>(isZ);
    const PaddedCell all{flip.x | 1, flip.y | 1, flip.z | 1, 0};
    const PaddedCell p = all & PaddedCell{~x, x, 0, 0};
    const PaddedCell q = all & PaddedCell{0, z, ~z, 0};
    const PaddedCell major = all & PaddedCell{x, ~(x | z), z, 0};
    const PaddedCell earlierMinor[2] = {q, p};
    const PaddedCell wholeRound[4] = {all, major + q, major + p, major};
    const auto write = [](Vec3i* to, const PaddedCell& cell) { memcpy(static_cast<void*>(to), &cell, sizeof cell); };

    PaddedCell cell{start.x, start.y, start.z, 0};
    write(cells, cell);
    while (cells < last) {
        const std::int64_t pCrosses = pToMajor >> 63;
        const std::int64_t qCrosses = qToMajor >> 63;
        write(cells + 1, cell + earlierMinor[static_cast<std::uint64_t>(pToQ) >> 63]);
        write(cells + 2, cell + (p + q));
        cell = cell + wholeRound[3 + pCrosses + 2 * qCrosses];
        cells += 1 - pCrosses - qCrosses;
        write(cells, cell);
        pToMajor = opaque(pToMajor - pSpeed) + (pCrosses & majorSpeed);
        qToMajor = opaque(qToMajor - qSpeed) + (qCrosses & majorSpeed);
        pToQ += (pCrosses & qSpeed) - (qCrosses & pSpeed);
    }
    return cells;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== walk/clip.hpp ====
// Where a walk starts and ends, and how it jumps to a box in constant time. Cells here are mirrored.

#include <cstdint>

// ==== walk/rules.hpp ====
// What a walk does at ties and at its ends.

#include <cstdint>

namespace voxwalk {

/// Which cells a line visits where it crosses two or three planes at exactly the same time.
enum class Ties : std::uint8_t {
    /// One axis at a time, in the order +x, +y, +z, -z, -y, -x. Nothing slips between two diagonal blocks, and A sees B
    /// exactly when B sees A.
    faceConnected,
    /// All tied axes in one step, so that only cells with some length are visited.
    diagonal,
    /// Every cell whose closed cube the line touches. A line inside a grid plane touches both sides.
    supercover,
};

/// What happens to planes that lie exactly at a line's ends.
enum class Ends : std::uint8_t {
    /// Those at the start are behind, and those at the end are not reached: a ray can leave a surface or end on one.
    open,
    /// The first and last cells are those that hold the end points: no cell is lost where two segments join.
    closed,
};

/// The rules of a walk or a query.
struct Rules {
    Ties ties = Ties::faceConnected;  ///< What happens at edges and corners.
    Ends ends = Ends::open;           ///< What happens at the line's ends.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Whether `line` is valid and has a time at which it exists.
template <Line L>
VOXWALK_INLINE bool hasPoints(const L& line) noexcept {
    if constexpr (RayLine<L>) {
        const std::int64_t endless = rankOf(infinity<ScalarOf<L>>);
        const std::int64_t tMin = rankOf(line.tMin);
        const std::int64_t tMax = rankOf(line.tMax);
        if (tMin > tMax || tMin == endless || tMax == -endless) return false;
    }
    return isValid(line);
}

template <int N>
VOXWALK_INLINE bool isPoint(const MirroredLine<N>& line) noexcept {
    return !line.isPlain && (line.moving == 0 || rankOf(line.tMin) == rankOf(line.tMax));
}

/// The axes on which a plane that lies exactly at an end of the line is crossed.
struct CrossedAtEnds {
    Axes atStart;
    Axes atEnd;

    template <int N>
    VOXWALK_INLINE CrossedAtEnds(const MirroredLine<N>& line, Rules rules) noexcept {
        const bool isOpen = rules.ends == Ends::open && !isPoint(line);
        const bool isCover = rules.ties == Ties::supercover;
        atStart = isOpen ? ~0U : isCover ? 0 : ~line.backward;
        atEnd = isOpen ? 0 : isCover ? ~0U : ~line.backward;
    }
};

/// The first and last cells of the unbounded walk. Each coordinate stops just outside the index range.
template <int N>
struct Course {
    Vec<std::int32_t, N> first;
    Vec<std::int32_t, N> last;
    Axes startFace = 0;  ///< The axis of the first cell's normal, if it has one.
    Axes inPlane = 0;    ///< The axes that rest on a plane.

    VOXWALK_INLINE Course(const MirroredLine<N>& line, Rules rules) noexcept {
        Position start[N];
        Position end[N];
        if (line.isPlain) {
            plainPositions(line, End::start, start);
            plainPositions(line, End::finish, end);
        } else {
            findPositions(line, End::start, start);
            findPositions(line, End::finish, end);
        }
        const CrossedAtEnds crossed(line, rules);
        Axes onPlane = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            first[i] = start[i].cell(hasBit(crossed.atStart | ~line.moving, i));
            last[i] = end[i].cell(hasBit(crossed.atEnd | ~line.moving, i));
            onPlane |= axisIf(i, start[i].isOnPlane);
        }
        startFace = lastOfTie(onPlane & line.moving & crossed.atStart, line.backward);
        inPlane = onPlane & ~line.moving;
    }

private:
    enum class End : std::uint8_t { start, finish };

    struct Positions {
        Position at[N];
    };

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE VOXWALK_PURE static Positions positionsAt(MirroredLine<N> line,
                                                                                   End end) noexcept {
        const bool isSegmentEnd = !line.isRay && end == End::finish;
        const double& t = end == End::finish ? line.tMax : line.tMin;
        Positions found;
        for (int i = 0; i < N; ++i) {
            found.at[i] = isSegmentEnd ? positionOf(line.head[i], line.isTame) : positionAt(line, i, t);
        }
        return found;
    }

    VOXWALK_INLINE static void findPositions(const MirroredLine<N>& line, End end, Position (&at)[N]) noexcept {
        const Positions found = positionsAt(line, end);
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) at[i] = found.at[i];
    }

    VOXWALK_INLINE static void plainPositions(const MirroredLine<N>& line, End end, Position (&at)[N]) noexcept {
        const double& t = end == End::finish ? line.tMax : line.tMin;
        const bool isOrigin = end == End::start && magnitudeBits(t) == 0;
        if (isOrigin || !line.isRay) {
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) at[i] = FixedPoint(isOrigin ? line.origin[i] : line.head[i]).position();
            return;
        }
        // No direction is below 2^-60, so by 2^100 every moving axis is out of reach.
        const double capped = exponentOf(t) < 100 ? t : 0x1p100;
        std::int64_t doubt = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) at[i] = {plainFloorAt(line, i, capped, doubt), false};
        if (doubt < 0) [[unlikely]] {
            findPositions(line, end, at);
        }
    }
};

/// `box`, mirrored on the axes where `flip` is -1. It lies within 2^31 of zero.
template <int N>
VOXWALK_INLINE Box<std::int32_t, N> flipped(const Box<std::int32_t, N>& box,
                                            const Vec<std::int32_t, N>& flip) noexcept {
    Box<std::int32_t, N> mirrored;
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        // Swaps and negates the two with no branch on a direction's sign.
        const std::int32_t swap = (box.min[i] ^ box.max[i]) & flip[i];
        mirrored.min[i] = (box.min[i] ^ swap ^ flip[i]) - flip[i];
        mirrored.max[i] = (box.max[i] ^ swap ^ flip[i]) - flip[i];
    }
    return mirrored;
}

/// `box`, cut to the index range and mirrored.
template <int N>
VOXWALK_INLINE Box<std::int32_t, N> mirroredBox(const Box<std::int32_t, N>& box,
                                                const Vec<std::int32_t, N>& flip) noexcept {
    const auto cut = [](const Vec<std::int32_t, N>& corner) {
        return Vec<std::int32_t, N>::from([&](int i) { return clamped(corner[i], -indexLimit, indexLimit); });
    };
    return flipped<N>({cut(box.min), cut(box.max)}, flip);
}

/// The cell that the walk is in just before the `tied` axes reach their `planes`. It is never behind `from`.
template <int N>
VOXWALK_INLINE Vec<std::int32_t, N> cellBefore(const MirroredLine<N>& line, Axes tied,
                                               const Vec<std::int32_t, N>& planes,
                                               const Vec<std::int32_t, N>& from) noexcept {
    const int axis = lowestBit(tied);
    const Instant when = line.crossing(axis, planes[axis]);
    Vec<std::int32_t, N> cell = from;
    VOXWALK_UNROLL
    for (int i = 0; i < N; ++i) {
        if (!line.moves(i)) continue;
        cell[i] = greater(from[i], hasBit(tied, i) ? planes[i] - 1 : positionAt(line, i, when).cell(false));
    }
    return cell;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Steps from crossing to crossing, taking tied axes together unless the rule is faceConnected.
///
/// Under supercover each step gives a group of cells: the one reached, and those that lie one back from it on some of
/// the tied axes, or across a plane that the line rests in.
///
/// Calls that are not inlined work on copies. Otherwise the address of the state would escape, and keep it in memory.
template <Line L>
class Traversal {
    static constexpr int N = L::dimensions;
    using Cell = CellOf<L>;

public:
    Traversal() = default;

    VOXWALK_INLINE Traversal(const L& line, const BoxOf<L>& bounds, Rules rules) noexcept {
        if (!isPlain(line) || !startInside(line, MirroredLine<N>(line, Plain{}), bounds, rules)) [[unlikely]] {
            const Traversal started = start(line, bounds, rules);
            *this = started;
        }
        ties_ = rules.ties;  // again, where the optimiser can see it
    }

    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return isDone_; }
    [[nodiscard]] VOXWALK_INLINE const L& line() const noexcept { return line_; }
    [[nodiscard]] VOXWALK_INLINE Ties ties() const noexcept { return ties_; }
    [[nodiscard]] VOXWALK_INLINE Axes moving() const noexcept { return moving_; }
    [[nodiscard]] VOXWALK_INLINE const Cell& flip() const noexcept { return flip_; }

    [[nodiscard]] VOXWALK_INLINE Cell cell() const noexcept { return unmirrored(mirroredCell()); }

    [[nodiscard]] VOXWALK_INLINE Cell mirroredCell() const noexcept {
        return ties_ == Ties::supercover ? reached_ - cellOf(behind()) : reached_;
    }

    /// The mirrored cell that the last step reached. Under supercover, the last of the current group.
    [[nodiscard]] VOXWALK_INLINE const Cell& reached() const noexcept { return reached_; }

    /// The axes of the next step.
    [[nodiscard]] VOXWALK_INLINE StepMask<N> next() const noexcept {
        return freeSteps_ > 0 || !leads_.mayTie() ? leads_.first() : stepMaskOf<N>(settledTie());
    }

    /// Whether the line ends before `next`, the next step.
    [[nodiscard]] VOXWALK_INLINE bool endsBefore(const StepMask<N>& next) const noexcept {
        return freeSteps_ == 0 && (axesOf(next) & axesAtEnd()) != 0;
    }

    [[nodiscard]] VOXWALK_INLINE Cell normal() const noexcept {
        Axes face = axesOf(entered_) & facing_;
        if (ties_ == Ties::supercover) face &= ~behind();
        if (ties_ != Ties::faceConnected) face = lastOfTie(face, backward_);
        return normalOf(face, flip_);
    }

    VOXWALK_INLINE void advance() noexcept {
        // Only faceConnected has steps that are never in doubt. Saying so drops their code under the other rules.
        if (ties_ == Ties::faceConnected && freeSteps_ > 0) [[likely]] {
            --freeSteps_;
            move(leads_.stepFirst());
            isDone_ = false;  // it was, but this lets the caller's test of it fold away
        } else if (freeSteps_ < 0 && (ties_ != Ties::supercover || group_ == 1) && !leads_.isNearTie()) {
            ++freeSteps_;
            move(leads_.stepFirst());
            isDone_ = false;
        } else if (ties_ == Ties::supercover) {
            group_ &= ~(1U << behind());
            while (group_ == 0 && !isDone_) stepToGroup();
        } else {
            step(next());
            isDone_ = isAtLimit();
        }
    }

    /// Writes some of the next cells, the current one first, and moves past them. Returns how many: none unless a
    /// stretch is known to lie ahead. It stays within `room`, and changes nothing past the walk's last cell.
    VOXWALK_INLINE std::size_t writeAhead(Cell* cells, std::size_t room) noexcept
        requires(N == 3)
    {
        const auto steps = static_cast<std::uint64_t>(greater<std::int64_t>(freeSteps_, 0));
        if (steps > 0 && isFreeToEnd_ && steps + bulkOverrun < room) [[likely]] {
            // Putting back what it overruns costs less than stepping through the last few cells.
            char overrun[bulkOverrun * sizeof(Cell)];
            memcpy(overrun, cells + steps + 1, sizeof overrun);
            writeByMajorAxis(leads_, cell(), flip_, cells, cells + steps);
            memcpy(static_cast<void*>(cells + steps + 1), overrun, sizeof overrun);
            isDone_ = true;
            return static_cast<std::size_t>(steps + 1);
        }
        constexpr std::uint64_t worthwhile = 16;
        const auto known = lesser<std::uint64_t>(steps, room);
        if (known < worthwhile) return 0;
        const Cell* const last = writeByMajorAxis(leads_, cell(), flip_, cells, cells + (known - bulkOverrun - 1));
        const Cell landed = unmirrored(*last);
        leads_.jump(landed.template as<std::uint64_t>() - reached_.template as<std::uint64_t>());
        reached_ = landed;
        countFreeSteps();
        return static_cast<std::size_t>(last - cells);
    }

    /// Whether every cell that is left lies further on.
    [[nodiscard]] VOXWALK_INLINE bool isLastOfGroup() const noexcept { return (group_ & (group_ - 1)) == 0; }

    /// The current cell, with those that the walk visits beside it across planes that the line rests in.
    [[nodiscard]] VOXWALK_INLINE BoxOf<L> abreast() const noexcept {
        const Cell last = unmirrored(reached_);
        return {last - cellOf(inPlane_), last + Cell::all(1)};
    }

    /// Jumps to where the line leaves `box`, judged on the moving axes alone. Needs isLastOfGroup.
    VOXWALK_INLINE void leap(const BoxOf<L>& box) noexcept {
        const Traversal landed = leapt(*this, box);
        const Ties ties = ties_;
        *this = landed;
        ties_ = ties;
    }

private:
    VOXWALK_INLINE static Cell cellOf(Axes axes) noexcept {
        return Cell::from([axes](int i) { return std::int32_t{hasBit(axes, i)}; });
    }

    template <class Test>
    VOXWALK_INLINE static Axes axesWhere(Test test) noexcept {
        return axisIf(0, test(0)) | axisIf(1, test(1)) | axisIf(N - 1, test(N - 1));
    }

    [[nodiscard]] VOXWALK_INLINE Cell unmirrored(const Cell& cell) const noexcept {
        return Cell::from([&](int i) { return cell[i] ^ flip_[i]; });
    }

    [[nodiscard]] VOXWALK_INLINE Axes behind() const noexcept { return static_cast<Axes>(highestBit(group_ | 1)); }

    [[nodiscard]] VOXWALK_INLINE Axes axesAtEnd() const noexcept {
        return axesWhere([this](int i) { return reached_[i] == last_[i]; });
    }

    [[nodiscard]] VOXWALK_INLINE bool isAtLimit() const noexcept {
        // One branch, as it cannot be foreseen which axis will end the walk.
        const auto past = [this](int i) { return std::int64_t{reached_[i]} - limit_[i]; };
        return (past(0) & past(1) & past(N - 1)) >= 0;
    }

    /// All the steps that are left if the line ends in bounds, and otherwise as many as the nearest limit allows. None
    /// if each step brings a group of cells.
    VOXWALK_INLINE void countFreeSteps() noexcept {
        std::int64_t all = 0;
        std::int64_t fewest = INT64_MAX;
        std::int64_t endsInBounds = -1;
        VOXWALK_UNROLL
        for (int i = 0; i < N; ++i) {
            const std::int64_t steps = std::int64_t{limit_[i]} - 1 - reached_[i];
            all += steps;
            fewest = lesser(fewest, hasBit(moving_, i) ? steps : INT64_MAX);
            endsInBounds &= std::int64_t{last_[i]} - limit_[i];
        }
        isFreeToEnd_ = endsInBounds < 0;
        const std::int64_t steps = isFreeToEnd_ ? all : fewest;
        freeSteps_ = leads_.isDecisive() ? steps : inPlane_ != 0 ? 0 : -steps;
    }

    VOXWALK_INLINE void step(const StepMask<N>& mask) noexcept {
        leads_.step(mask);
        move(mask);
        freeSteps_ = lesser<std::int64_t>(freeSteps_ + N, 0);  // a tie may take a step on every axis
    }

    VOXWALK_INLINE void move(const StepMask<N>& mask) noexcept {
        reached_ -= mask.template as<std::int32_t>();
        entered_ = mask;
    }

    /// The axes of the next step, where the leads may tie.
    [[nodiscard]] VOXWALK_INLINE Axes settledTie() const noexcept {
        Axes tied = leads_.contenders();
        if (!leads_.isExact() && (tied & (tied - 1)) != 0) tied = soonest(line_, tied, reached_ + Cell::all(1));
        if (ties_ == Ties::faceConnected) {
            tied = firstOfTie(tied, backward_);
        } else if (const Axes beforeEnd = tied & ~axesAtEnd(); beforeEnd != 0) {
            tied = beforeEnd;  // a closed end comes after the forward crossings of a tie, and before the others
        }
        return tied;
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE VOXWALK_PURE static Axes soonest(L line, Axes axes, Cell planes) noexcept {
        return mirroredLine(line).soonest(axes, planes);
    }

    /// Under supercover, takes a step and gathers its cells. Some may be in bounds where the one reached is not.
    VOXWALK_INLINE void stepToGroup() noexcept {
        isDone_ = isAtLimit();
        if (isDone_) return;
        const StepMask<N> mask = next();
        isDone_ = endsBefore(mask);
        if (isDone_) return;
        step(mask);
        gatherGroup(axesOf(mask));
    }

    /// Bit k of a group stands for the cell that is one back on the axes k.
    VOXWALK_INLINE void gatherGroup(Axes tied) noexcept {
        const Axes free = tied | inPlane_;
        for (Axes back = free;; back = (back - 1) & free) {
            const bool isNew = tied == 0 || (back & tied) != tied;
            group_ |= unsigned{isNew && bounds_.contains(reached_ - cellOf(back))} << back;
            if (back == 0) break;
        }
    }

    /// Carries on from `cell`, unless that is past the end.
    VOXWALK_INLINE void resumeAt(const MirroredLine<N>& line, const Cell& cell) noexcept {
        reached_ = cell;
        group_ = 0;
        isDone_ = isAtLimit();
        if (isDone_) return;
        leads_ = Leads<N>(line, cell, ties_ == Ties::faceConnected);
        countFreeSteps();
    }

    /// Sets out the walk, and starts it unless its first cell is before the bounds. Then it returns false.
    VOXWALK_INLINE bool startInside(const L& given, const MirroredLine<N>& line, const BoxOf<L>& bounds,
                                    Rules rules) noexcept {
        const Course<N> course(line, rules);
        line_ = given;
        ties_ = rules.ties;
        flip_ = line.flip;
        moving_ = line.moving;
        backward_ = line.backward;
        facing_ = isPoint(line) ? 0 : ~0U;
        inPlane_ = ties_ == Ties::supercover ? course.inPlane : 0;
        entered_ = stepMaskOf<N>(course.startFace);
        bounds_ = mirroredBox(bounds, line.flip);
        reached_ = course.first;
        last_ = course.last;
        const Cell farSide = bounds_.max + cellOf(inPlane_);
        limit_ = Cell::from([&](int i) { return lesser(farSide[i], course.last[i] + 1); });
        if (reached_.x < bounds_.min.x || reached_.y < bounds_.min.y || reached_[N - 1] < bounds_.min[N - 1])
            return false;

        resumeAt(line, course.first);
        if (ties_ == Ties::supercover && !isDone_) {
            gatherGroup(0);
            isDone_ = group_ == 0;
        }
        return true;
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE static Traversal start(L given, BoxOf<L> bounds, Rules rules) noexcept {
        Traversal walk;
        if (!isPlain(given) && !hasPoints(given)) return walk;
        const MirroredLine<N> line = mirroredLine(given);
        if (!walk.startInside(given, line, bounds, rules)) walk.enterBounds(line);
        return walk;
    }

    /// Jumps to just before the last of the near sides is crossed, and steps through any tie there.
    VOXWALK_INLINE void enterBounds(const MirroredLine<N>& line) noexcept {
        const Cell first = reached_;
        if (axesWhere([&](int i) { return bounds_.min[i] >= limit_[i]; }) != 0 || bounds_.empty()) return;
        const Axes outside = axesWhere([&](int i) { return first[i] < bounds_.min[i]; });
        resumeAt(line, cellBefore(line, line.soonest(outside, bounds_.min, -1), bounds_.min, first));
        while (!isDone_ && (ties_ == Ties::supercover ? group_ == 0 : !bounds_.contains(reached_))) advance();
    }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE static Traversal leapt(Traversal walk, BoxOf<L> box) noexcept {
        const MirroredLine<N> line = mirroredLine(walk.line_);
        const Cell planes = mirroredBox(box, line.flip).max;
        if (line.moving != 0)
            walk.resumeAt(line, cellBefore(line, line.soonest(line.moving, planes), planes, walk.reached_));
        if (!walk.isDone_) walk.advance();
        return walk;
    }

    L line_{};
    Leads<N> leads_;
    StepMask<N> entered_;
    Cell flip_;
    Cell reached_;
    Cell last_;   // the line's last cell
    Cell limit_;  // on each axis, the first cell past that one or past the bounds
    BoxOf<L> bounds_;
    std::int64_t freeSteps_ = 0;  // this many steps along one axis cannot end the walk; negated if they may be in doubt
    Axes moving_ = 0;
    Axes backward_ = 0;
    Axes facing_ = 0;  // none for a point, which has no normal
    Axes inPlane_ = 0;
    unsigned group_ = 0;
    Ties ties_ = Ties::faceConnected;
    bool isFreeToEnd_ = false;
    bool isDone_ = true;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// One cell of a walk.
template <class T, int N>
struct Visit {
    Vec<std::int32_t, N> cell;    ///< Its index.
    Vec<std::int32_t, N> normal;  ///< The outward normal of the face entered. Zero where the line starts inside.
    T tEnter = 0;                 ///< When the line enters it.
    T tExit = 0;                  ///< When the line leaves it, or ends.

    /// Compares every field.
    VOXWALK_INLINE friend constexpr bool operator==(const Visit& a, const Visit& b) noexcept {
        return a.cell == b.cell && a.normal == b.normal && a.tEnter == b.tEnter && a.tExit == b.tExit;
    }
};

/// The type of the visits of a line.
template <Line L>
using VisitOf = Visit<ScalarOf<L>, L::dimensions>;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {

/// Steps through the cells that a line crosses, nearest first. It keeps a copy of the line.
///
/// Once done() is true, no other member may be called. A time that no one reads costs nothing.
template <Line L>
class Walker {
    static constexpr int N = L::dimensions;
    using T = ScalarOf<L>;

public:
    /// A walker that is done.
    Walker() = default;

    /// Starts in the first cell of `line` inside `bounds`, in constant time. It is done at once if there is none.
    VOXWALK_INLINE Walker(const L& line, const BoxOf<L>& bounds, Rules rules = {}) noexcept
        : cells_(line, bounds, rules) {
        if (!done()) clock_ = detail::Clock<L>(line);
    }

    /// The same within the index range.
    VOXWALK_INLINE explicit Walker(const L& line, Rules rules = {}) noexcept : Walker(line, indexRange<N>(), rules) {}

    /// Whether it has passed the last cell.
    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return cells_.done(); }

    /// The current cell.
    [[nodiscard]] VOXWALK_INLINE CellOf<L> cell() const noexcept { return cells_.cell(); }

    /// The current cell, with its normal and times.
    [[nodiscard]] VOXWALK_INLINE VisitOf<L> visit() const noexcept {
        const T tEnter = clock_.enter(cells_.reached());
        return {cell(), cells_.normal(), tEnter, clock_.later(tEnter, exitTime())};
    }

    /// Moves to the next cell.
    VOXWALK_INLINE void advance() noexcept { cells_.advance(); }

    /// Moves to the next cell that is not in `box`, a box that holds the current one. Takes constant time, except
    /// under supercover for a line in a face of the box, whose cells lie in it and out of it by turns.
    VOXWALK_INLINE void skip(const BoxOf<L>& box) noexcept {
        do {
            if (cells_.isLastOfGroup() && box.encloses(cells_.abreast())) {
                cells_.leap(box);
            } else {
                cells_.advance();
            }
        } while (!done() && box.contains(cell()));
    }

    /// Which way the cell index changes on each axis: -1, 0 or 1.
    [[nodiscard]] VOXWALK_INLINE CellOf<L> step() const noexcept {
        return CellOf<L>::from([this](int i) { return moves(i) ? cells_.flip()[i] | 1 : 0; });
    }

    /// When the line reaches the current cell's far plane on each axis; infinity where it never does. These are
    /// rounded. The walker itself orders the crossings exactly.
    [[nodiscard]] VOXWALK_INLINE PointOf<L> tMax() const noexcept {
        const CellOf<L> at = cells_.mirroredCell();
        return PointOf<L>::from([&](int i) { return moves(i) ? clock_.atPlane(i, at[i] + 1) : detail::infinity<T>; });
    }

    /// The time from one plane to the next on each axis; infinity where the line does not move.
    [[nodiscard]] VOXWALK_INLINE PointOf<L> tDelta() const noexcept {
        return PointOf<L>::from([this](int i) { return moves(i) ? clock_.perCell(i) : detail::infinity<T>; });
    }

private:
    [[nodiscard]] VOXWALK_INLINE bool moves(int axis) const noexcept { return detail::hasBit(cells_.moving(), axis); }

    /// The time of the next step. Rounding may put it before the current cell's tEnter, or past tMax.
    [[nodiscard]] VOXWALK_INLINE T exitTime() const noexcept {
        if (cells_.ties() == Ties::supercover) return clock_.leave(cells_.mirroredCell());
        const detail::StepMask<N> axes = cells_.next();
        if (cells_.endsBefore(axes)) return clock_.tMax();
        const CellOf<L> mask = axes.template as<std::int32_t>();
        const CellOf<L>& at = cells_.reached();
        const std::int32_t zMask = N == 3 ? mask[N - 1] : 0;
        const bool isOneAxis = mask.x + mask.y + zMask == -1;
        if (cells_.ties() == Ties::diagonal && !isOneAxis) return clock_.enter(at - mask);
        const int axis = 1 + mask.x - zMask;
        return clock_.atPlane(axis, ((at.x & mask.x) | (at.y & mask.y) | (at[N - 1] & zMask)) + 1);
    }

    detail::Traversal<L> cells_;
    detail::Clock<L> clock_;
};

}  // namespace voxwalk::inline VOXWALK_ISA

namespace voxwalk::inline VOXWALK_ISA::detail {

template <Line L>
struct FoundVisit {
    VisitOf<L> visit;
    bool exists = false;
};

template <Line L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE FoundVisit<L> visitByWalking(L line, Rules rules, CellOf<L> cell) noexcept {
    const Walker<L> walker(line, {cell, cell + CellOf<L>::all(1)}, rules);
    return walker.done() ? FoundVisit<L>{} : FoundVisit<L>{walker.visit(), true};
}

/// The visit of the walk to `cell`, which is in the index range.
///
/// Lines between cell centres ask this often, so the default rule has a short cut: a cell is on the walk if the last of
/// the crossings into it comes before the first of those out of it.
template <Line L>
VOXWALK_HOST_DEVICE VOXWALK_FLATTEN VOXWALK_NOINLINE FoundVisit<L> findVisit(L given, Rules rules,
                                                                             CellOf<L> cell) noexcept {
    if (rules.ties != Ties::faceConnected || !isPlain(given)) return visitByWalking(given, rules, cell);
    using Cell = CellOf<L>;
    const MirroredLine<L::dimensions> line(given, Plain{});
    const Course<L::dimensions> course(line, rules);
    const Cell nearPlanes = Cell::from([&](int i) { return cell[i] ^ line.flip[i]; });
    const Cell farPlanes = nearPlanes + Cell::all(1);
    Axes entering = 0;
    Axes leaving = 0;
    VOXWALK_UNROLL
    for (int i = 0; i < L::dimensions; ++i) {
        if (nearPlanes[i] < course.first[i] || nearPlanes[i] > course.last[i]) return {};
        entering |= axisIf(i, nearPlanes[i] > course.first[i]);
        leaving |= axisIf(i, nearPlanes[i] < course.last[i]);
    }
    const Axes entry =
        entering == 0 ? course.startFace : lastOfTie(line.soonest(entering, nearPlanes, -1), line.backward);
    const Axes exit = leaving == 0 ? 0 : firstOfTie(line.soonest(leaving, farPlanes), line.backward);
    if (entering != 0 && leaving != 0) {
        const int in = lowestBit(entry);
        const int out = lowestBit(exit);
        const int order = line.order(line.crossing(in, nearPlanes[in]), line.crossing(out, farPlanes[out]));
        if (order > 0 || (order == 0 && firstOfTie(entry | exit, line.backward) == exit)) return {};
    }
    const Clock<L> clock(given, line);
    const ScalarOf<L> tEnter = clock.enter(nearPlanes);
    const ScalarOf<L> tExit =
        exit == 0 ? clock.tMax() : clock.later(tEnter, clock.atPlane(lowestBit(exit), farPlanes[lowestBit(exit)]));
    return {{cell, normalOf(entry, line.flip), tEnter, tExit}, true};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/clear_visit.hpp ====
// The visit to a cell that the descent has found, where that has left no doubt about it.

#include <cstdint>

// ==== query/descent.hpp ====
// What one line's search through the octree keeps between the cells that it finds. kernels/descend.inl moves it on.

#include <cstdint>

// ==== query/crossing_table.hpp ====
// The parts of a cell that one line may cross, looked up by its slope and offset in each projection.

#include <cstdint>

// ==== query/packed_offsets.hpp ====
// A pool cell's three offsets in one word, so that one shift and one sum take all of them down a level.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Each offset is that of projection.hpp plus half the cell's edge, so the line touches the cell where all three are
/// from 0 to one edge. Each has 21 bits, of which the top 8 count *steps*.
///
/// A zone's offsets and the weights are rounded, by up to 1/2 each. Going down multiplies the error by 4 and adds that
/// of up to three weights, so six levels down it is at most 4^6 / 2 + (3 / 2) (4^6 - 1) / 3 < 2^12. Probe::margin is 14
/// more in the smallest cell, and the row of a rounded weight 1. That is well within the three quarters of a step that
/// the CrossingTable allows for.
struct PackedOffsets {
    static constexpr int steps = 256;
    static constexpr int stepsPerEdge = 224;
    static constexpr int step = 1 << 13;
    static constexpr int edge = stepsPerEdge * step;
    static constexpr int limit = steps * step;

    /// Added to each offset, so that those of a near miss are from 0 to `limit` too, and none borrows from the next.
    /// The quarter step is for the CrossingTable.
    static constexpr int bias = (limit - edge) / 2 + step / 4;

    /// None of `values` is negative.
    VOXWALK_INLINE static constexpr std::uint64_t of(const Vec3i& values) noexcept {
        const auto wide = values.as<std::uint32_t>().as<std::uint64_t>();
        return (wide.x << 1) + (wide.y << 22) + (wide.z << 43);
    }

    VOXWALK_INLINE static constexpr std::uint8_t stepOf(std::uint64_t offsets, int projection) noexcept {
        return static_cast<std::uint8_t>(offsets >> (14 + 21 * projection));
    }
};

/// Takes offsets from a cell to its parts. The part at i, j on a projection's axes has four times its cell's offset,
/// plus (i - 3) a - j b.
class Strides {
public:
    /// `a` has the weights, on the scale of PackedOffsets.
    VOXWALK_INLINE void set(const Vec3i& a) noexcept {
        using Packed = PackedOffsets;
        const std::uint64_t alongX = Packed::of({a.x, a.y, 0});
        const std::uint64_t alongY = Packed::of({a.x, 0, a.z}) - Packed::of({Packed::edge, 0, 0});
        const std::uint64_t alongZ = Packed::of({0, a.y, a.z}) - Packed::of({0, Packed::edge, Packed::edge});
        // g++ would otherwise gather these into a vector, which takes longer.
        ofFirstPart_ = opaque(0 - 3 * (Packed::of(a) + Packed::of(Vec3i::all(Packed::bias))));
        perPart_ = opaque(alongX);
        perRow_ = opaque(alongY - 4 * alongX);
        perLayer_ = opaque(alongZ - 4 * alongY);
    }

    [[nodiscard]] VOXWALK_INLINE std::uint64_t ofPart(std::uint64_t part, std::uint64_t offsets) const noexcept {
        // Grouped so that the fewest sums wait for `part`.
        return opaque(opaque(4 * offsets + ofFirstPart_) + part * perPart_) +
               opaque(part / 4 * perRow_ + part / 16 * perLayer_);
    }

private:
    std::uint64_t ofFirstPart_;
    std::uint64_t perPart_;
    std::uint64_t perRow_;
    std::uint64_t perLayer_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/projection.hpp ====
// The test at the heart of every query: which parts of a pool cell a line may cross.
//
// A line touches a cube exactly when it does so as seen along each of the three axes. Seen on the axes i and j, with
// the weights a = d_j / (|d_i| + |d_j|) and b = d_i / (|d_i| + |d_j|), it touches the cube of edge s and centre c where
//
//     |offset| <= s / 2,   for   offset = (c_i - origin_i) a - (c_j - origin_j) b.
//
// The offset is linear in c, so the parts of a cell differ by whole multiples of a and b, whatever the level.
//
// Offsets are integers, and the test leaves a margin for every rounding, so no crossed part is ever left out. Some are
// let in that are not crossed, which is why each unit cell found is verified. One line looks its parts up in a
// CrossingTable. Rays in lanes test each part against a window, which is a quarter of the range of a 16-bit offset.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The projections are xy, xz and yz.
inline constexpr int projectionCount = 3;
VOXWALK_INLINE constexpr int firstAxis(int projection) noexcept { return projection / 2; }
VOXWALK_INLINE constexpr int secondAxis(int projection) noexcept { return projection == 0 ? 1 : 2; }

/// The window's width, which is a little more than a part's.
inline constexpr std::int32_t window = 1 << 14;

/// Added to an offset, this moves the window to the bottom of the signed range, so that one comparison tests both ends.
inline constexpr std::int32_t windowBias = INT16_MIN + window / 2;

/// A biased offset is in the window if it is below this.
inline constexpr std::int16_t windowEnd = INT16_MIN + window;

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// For a line that runs in the positive direction. Each entry serves a range of lines, so it lets in some parts that
/// are not crossed: those that the line misses by up to a sixteenth of their edge, which PackedOffsets::bias covers.
struct CrossingTable {
    static constexpr int steps = PackedOffsets::steps;

    /// A row serves the weights of two steps.
    static constexpr int slopes = PackedOffsets::stepsPerEdge / 2;

    /// By the weight a and the offset's step, which of the few possible patterns the line makes in a 4 x 4 square.
    alignas(64) std::uint8_t patternOf[slopes + 1][steps] = {};

    /// The parts that lie behind each pattern in each projection.
    std::uint64_t partsOf[projectionCount][256] = {};

    consteval CrossingTable() {
        Patterns patterns;
        for (int slope = 0; slope <= slopes; ++slope) fillRow(slope, patterns);
    }

    /// For a weight on the scale of PackedOffsets.
    [[nodiscard]] VOXWALK_INLINE const std::uint8_t* rowOf(std::int32_t weight) const noexcept {
        return patternOf[static_cast<std::uint32_t>(weight) / (2 * PackedOffsets::step)];
    }

private:
    /// A hash table from a set of squares to its number.
    struct Patterns {
        static constexpr unsigned size = 1021;
        unsigned squares[size] = {};
        std::uint8_t number[size] = {};
        int count = 1;  // the empty pattern is 0
    };

    consteval void fillRow(int slope, Patterns& patterns) {
        // The square i, j is touched where the cell's offset is from ((3 - i) a + j b) / 4 to a quarter edge more. In
        // half steps, a quarter edge is `slopes`. The bias has a quarter step more than is counted here. With that,
        // an error of under three quarters of a step lowers an offset by under one half step, or raises it by under
        // two.
        constexpr int bias = 2 * PackedOffsets::bias / PackedOffsets::step;
        unsigned changes[steps] = {};
        for (int square = 0; square < 16; ++square) {
            const auto from = [&](int a) { return bias + (3 - square % 4) * a + square / 4 * (slopes - a); };
            const int least = lesser(from(slope), from(lesser(slope + 1, slopes)));
            const int most = greater(from(slope), from(lesser(slope + 1, slopes)));
            changes[(least - 1) / 2] ^= 1U << square;
            changes[(most + slopes + 1) / 2 + 1] ^= 1U << square;
        }
        unsigned squares = 0;
        std::uint8_t number = 0;
        for (int step = 0; step < steps; ++step) {
            if (changes[step] != 0) number = numberOf(squares ^= changes[step], patterns);
            patternOf[slope][step] = number;
        }
    }

    consteval std::uint8_t numberOf(unsigned squares, Patterns& patterns) {
        unsigned slot = squares % Patterns::size;
        while (patterns.squares[slot] != squares && patterns.squares[slot] != 0) slot = (slot + 1) % Patterns::size;
        if (patterns.squares[slot] == squares) return patterns.number[slot];
        for (int square = 0; square < 16; ++square) {
            if (!hasBit(squares, square)) continue;
            partsOf[0][patterns.count] |= std::uint64_t{0x0001000100010001} << square;
            partsOf[1][patterns.count] |= std::uint64_t{0x1111} << (square % 4 + square / 4 * 16);
            partsOf[2][patterns.count] |= std::uint64_t{0xf} << 4 * square;
        }
        patterns.squares[slot] = squares;
        return patterns.number[slot] = static_cast<std::uint8_t>(patterns.count++);
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/probe.hpp ====
// One plain line made ready to descend the octree. kernels/aim.inl fills it in.

// ==== simd/per_axis.hpp ====
// What a single line's three coordinates are kept in, between the registers of any instruction set.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Room for any PerAxis. More alignment would make every caller realign its stack.
struct alignas(16) KeptPerAxis {
    double lane[4];
};

/// x, y, z and z again, in 16 bits each.
using PackedCell = std::uint64_t;

VOXWALK_INLINE constexpr PackedCell packedCell(const Vec3i& cell) noexcept {
    const auto wide = cell.as<std::uint32_t>().as<std::uint64_t>();
    return wide.x | wide.y << 16 | wide.z << 32 | wide.z << 48;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/passage.hpp ====
// When and through which face a line enters a cell, once the axis is known.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// One component of a line's direction, as the contract has it for times.
template <Line L>
VOXWALK_INLINE double directionIn(double origin, double head) noexcept {
    return RayLine<L> ? head : opaque(head - origin);
}

/// A component of `v`, read by its address, as operator[] would branch on the axis.
template <class T>
VOXWALK_INLINE T onAxis(const Vec<T, 3>& v, int axis) noexcept {
    return loadAt<T>(reinterpret_cast<const Word*>(&v), axis);
}

/// A line's passage through the layer of cells `index` on an axis along which it moves, with no denormal number there.
template <Line3 L>
class Passage {
public:
    VOXWALK_INLINE Passage(const L& line, int axis, std::int32_t index) noexcept
        : origin_(onAxis(originOf(line), axis)),
          direction_(directionIn<L>(origin_, onAxis(headOf(line), axis))),
          isBackward_(static_cast<std::int32_t>(bitsOf(direction_) >> 63)),
          index_(index) {}

    [[nodiscard]] VOXWALK_INLINE ScalarOf<L> enters() const noexcept { return timeAt(index_ + isBackward_); }
    [[nodiscard]] VOXWALK_INLINE ScalarOf<L> leaves() const noexcept { return timeAt(index_ + 1 - isBackward_); }

    /// The component on that axis of the normal of the face entered.
    [[nodiscard]] VOXWALK_INLINE std::int32_t facing() const noexcept { return 2 * isBackward_ - 1; }

private:
    [[nodiscard]] VOXWALK_INLINE ScalarOf<L> timeAt(std::int32_t plane) const noexcept {
        return planeTime<ScalarOf<L>>(plane, origin_, direction_);
    }

    double origin_;
    double direction_;
    std::int32_t isBackward_;
    std::int32_t index_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The line, mirrored to run in the positive direction. Lengths are in unit cells.
struct Probe {
    // What the offset of a corner may be off by. With u = 2^-53: a corner is within 2^32 of the origin on each axis, so
    // the sum of two such distances is under 2^33, and off by 2u * 2^33. A weight is off by 2u for the directions and
    // 2u for their sum and quotient, and the product by u, which makes 5u * 2^33. The terms that are then added, with
    // their roundings, cost under 5u * 2^33. That is 12u * 2^33 in all, which is below 2^-16.
    static constexpr double margin = 0x1p-15;

    // How far `start` and `end` are moved out where they are not exact. In the index range the travel to either is
    // under 2^31, so its product and two sums are off by under 3u * 2^31 = 0.75 * 2^-20. So each is within 2 * slack of
    // the true point, which is within `margin`.
    static constexpr double slack = 0x1p-17;

    /// A start or an end is cut off here, far beyond every cell.
    static constexpr double farthest = 0x1p40;

    KeptPerAxis direction;  ///< Not mirrored, and nowhere zero.
    KeptPerAxis origin;
    KeptPerAxis start;  ///< No cell of the walk ends at or before this on any axis.
    KeptPerAxis end;    ///< Nor begins at or after this.

    KeptPerAxis weight;  ///< For each projection, a. The other weight is 1 - a.
    KeptPerAxis lean;    ///< For each projection, what is added to every offset.
};

/// A diagonal through the corners of the axes `i` and `j` ties at every step, and its offsets are whole halves. So a
/// small lean settles every tie as the default rule does, and changes nothing else. Any other line that moves on
/// either axis gets zero.
template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE double leanOfDiagonal(const L& line, int i, int j) noexcept {
    const auto mirrored = [&line](int axis, double& origin, double& direction) {
        const double from = onAxis(originOf(line), axis);
        const double head = onAxis(headOf(line), axis);
        direction = directionIn<L>(from, head);
        origin = opaque(from * signOf(direction));
        return RayLine<L> || isExactDifference(head, from, direction);
    };
    double origin[2];
    double direction[2];
    if (!mirrored(i, origin[0], direction[0]) || !mirrored(j, origin[1], direction[1])) return 0;
    const double apart = opaque(origin[0] - origin[1]);
    const bool ties = magnitudeOf(direction[0]) == magnitudeOf(direction[1]) && isWhole(apart) &&
                      isExactDifference(origin[0], origin[1], apart);
    // At a tie, the lower axis goes first if it runs forward, and last if it runs backward. This much lets the crossing
    // table leave out the other way round the corner.
    return ties ? -signOf(direction[0]) / 16 : 0;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/zone.hpp ====
// Seven levels of the tree, within which a cell's position and its offsets each fit one word.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A zone is the master cell, or a pool cell of level 6 or 13. Its *grains* are the parts of its lowest level: unit
/// cells in tier 0, and above that the zones of the tier below. So a volume up to 16,384 cells wide is a single zone.
struct Zone {
    static constexpr int levels = 7;
    static constexpr int grainBits = 2 * levels;
    static constexpr int topTier = topLevel / levels;

    static constexpr PackedCell beyond = ~PackedCell{0};

    KeptPerAxis corner;   ///< Mirrored.
    std::uint64_t depth;  ///< How much of the stack belongs to the zones around it.
    PackedCell last;      ///< No grain of the walk is higher on any axis. `beyond` if the line leaves before it ends.
    int tier;

    [[nodiscard]] VOXWALK_INLINE bool endsInside() const noexcept { return last != beyond; }
};

/// What the level of a zone's pool cell decides.
struct ZoneSize {
    double halfEdge;
    double lastCell;        ///< The edge, less 1.
    double offsetsPerCell;  ///< The scale of its PackedOffsets.
    double grainsPerCell;
    std::uint32_t shift;  ///< log2 of the edge of its parts, in grains.
    int tier;
};

struct ZoneTables {
    ZoneSize sizeAt[topLevel + 1] = {};

    PackedCell positionOf[partCount] = {};

    /// The bits that a packed grain keeps when it is shifted down that far.
    PackedCell bitsAtShift[Zone::grainBits] = {};

    /// The parts whose x + y + z is at most the index.
    std::uint64_t partsUpToSum[10] = {};

    consteval ZoneTables() {
        for (int level = 0; level <= topLevel; ++level) {
            const auto edge = powerOfTwo<double>(2 * level + 2);
            const int tier = level / Zone::levels;
            sizeAt[level] = {edge / 2,
                             edge - 1,
                             PackedOffsets::edge / edge,
                             powerOfTwo<double>(-Zone::grainBits * tier),
                             static_cast<std::uint32_t>(level % Zone::levels * 2),
                             tier};
        }
        for (int shift = 0; shift < Zone::grainBits; ++shift) {
            bitsAtShift[shift] = packedCell(Vec3i::all((1 << (Zone::grainBits - shift)) - 1));
        }
        for (int part = 0; part < partCount; ++part) {
            const Vec3i position = partPosition(part);
            positionOf[part] = packedCell(position);
            for (int sum = position.x + position.y + position.z; sum < 10; ++sum) partsUpToSum[sum] |= bitAt(part);
        }
    }
};

/// The part that holds `grain`, where parts are 2^shift grains wide. One product gathers its three digits.
VOXWALK_INLINE std::uint64_t partHolding(PackedCell grain, std::uint64_t shift) noexcept {
    constexpr std::uint64_t digits = 0x000300030003;
    return (grain >> shift & digits) * (bitAt(58) + bitAt(60 - 16) + bitAt(62 - 32)) >> 58;
}

/// x + y + z, where none is negative.
VOXWALK_INLINE std::uint64_t sumOfAxes(PackedCell cell) noexcept {
    return cell * opaque(bitAt(48) + bitAt(32) + bitAt(16)) >> 48;
}

/// The bits in which two grains differ, on any axis.
VOXWALK_INLINE std::uint64_t differingBits(PackedCell a, PackedCell b) noexcept {
    const PackedCell bits = a ^ b;
    return static_cast<std::uint16_t>(bits | bits >> 16 | bits >> 32);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// They are one object, so that one register reaches them all.
struct DescentTables {
    CrossingTable crossings;
    ZoneTables zones;

    consteval DescentTables() = default;
};

inline constexpr DescentTables hostDescentTables;
#ifdef __CUDACC__
static __device__ constexpr DescentTables deviceDescentTables = hostDescentTables;
#endif

VOXWALK_INLINE const DescentTables& descentTables() noexcept {
#ifdef __CUDA_ARCH__
    return deviceDescentTables;
#else
    return hostDescentTables;
#endif
}

/// What mirrors a part's number on those axes. Each byte is the answer for one set, the last for none.
VOXWALK_INLINE unsigned partFlipOf(unsigned axes) noexcept { return 0x3f3c33300f0c0300 >> 8 * axes & 63; }

/// How much of a Visit the caller reads. Less is quicker, and is less often in doubt.
enum class Detail : std::uint8_t { cell, entry, entryAndExit };

/// An occupied unit cell that the line may cross.
struct FoundCell {
    std::int32_t cell[3];
    std::uint32_t leaf;  ///< The pool cell that holds it.
    int entryAxis;
    int exitAxis;
    bool isClear;  ///< It is on the walk, and those of the axes that are wanted are right.
};

/// A pool cell whose parts are being gone through. All of it is mirrored.
struct OpenCell {
    std::uint64_t partsLeft = 0;
    std::uint64_t offsets = 0;  ///< See PackedOffsets.
    PackedCell position = 0;    ///< How many cells of its size lie between it and its zone's corner.
    std::uint64_t shift = 0;    ///< log2 of the edge of its parts, in grains.
    std::int32_t link = 0;      ///< A branch's link, or the complement of a solid cell's own index.
};

/// The open cells that have parts left, largest first. With an array for each field, the depth is the only index.
class OpenCells {
public:
    /// Adds `cell` if it has parts left, with no branch.
    VOXWALK_INLINE void push(std::uint64_t& depth, const OpenCell& cell) noexcept {
        partsLeft_[depth] = cell.partsLeft;
        offsets_[depth] = cell.offsets;
        position_[depth] = cell.position;
        shift_[depth] = cell.shift;
        link_[depth] = cell.link;
        depth += std::uint64_t{cell.partsLeft != 0};
    }

    [[nodiscard]] VOXWALK_INLINE OpenCell operator[](std::uint64_t depth) const noexcept {
        return {partsLeft_[depth], offsets_[depth], position_[depth], shift_[depth], link_[depth]};
    }

private:
    static constexpr int capacity = topLevel + 1;

    std::uint64_t partsLeft_[capacity];
    std::uint64_t offsets_[capacity];
    PackedCell position_[capacity];
    std::uint64_t shift_[capacity];
    std::int32_t link_[capacity];
};

/// Most of it is read from memory in every step, which leaves the registers to the cell being searched.
struct Descent {
    /// If `onlyAfter` is not null, the search begins after that cell.
    VOXWALK_INLINE Descent(Rules givenRules, Detail wantedDetail, const Vec3i* onlyAfter) noexcept
        : after(onlyAfter), rules(givenRules), wanted(wantedDetail) {}

    const Vec3i* after;
    Rules rules;
    Detail wanted;
    bool hasStarted = false;

    unsigned partFlip;  ///< XOR this to mirror a part's number.
    const std::uint64_t* occupancy;
    const std::uint32_t* links;
    const std::uint8_t* patterns[projectionCount];  ///< The line's rows of the CrossingTable.
    Zone zone;
    FoundCell found;
    Probe probe;
    std::uint64_t depth;
    OpenCells stack;
    Zone zonesAround[Zone::topTier];  ///< By the tier of the zone inside.
    Strides strides;

    /// Finds no more cells in the leaf of the last one, which is solid.
    VOXWALK_INLINE void leaveLeaf() noexcept {
        while (depth != 0 && stack[depth - 1].link < 0) --depth;
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Fills in what `Wanted` asks of the visit. False if any of that is in doubt; the cell is always set.
template <Detail Wanted, Line3 L>
VOXWALK_INLINE bool readClearVisit(const L& line, const FoundCell& found, VisitOf<L>& visit) noexcept {
    visit.cell = Vec3i::from([&](int i) { return opaque(found.cell[i]); });
    if (!found.isClear) return false;
    if constexpr (Wanted != Detail::cell) {
        const int axis = found.entryAxis;
        const Passage entry(line, axis, found.cell[axis]);
        visit.normal = Vec3i::from([&](int i) { return opaque(-std::int32_t{i == axis}) & entry.facing(); });
        visit.tEnter = entry.enters();
    }
    if constexpr (Wanted == Detail::entryAndExit) {
        const ScalarOf<L> leaves = Passage(line, found.exitAxis, found.cell[found.exitAxis]).leaves();
        visit.tExit = rankOf(leaves) < rankOf(tMaxOf(line)) ? leaves : tMaxOf(line);
    }
    return true;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/dispatch.hpp ====
// Compiles the kernels for each instruction set, and calls the chosen ones.

// ==== simd/avx2.hpp ====
// Eight lanes. avx512.hpp says what each operation does.

// ==== simd/lane_tables.hpp ====
// Constants that the lane types load.

#include <cstdint>
#include <cstring>
#include <utility>

namespace voxwalk::inline VOXWALK_ISA::detail {

inline constexpr std::int32_t counting[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// For XORing the number of each bit of a 64-bit word with a constant.
struct MirrorTables {
    alignas(16) std::uint8_t byteOrder[8][16] = {};   ///< By its high three bits, where each byte comes from.
    alignas(16) std::uint8_t fromNibble[8][16] = {};  ///< By its low three bits, what a byte's low half becomes.

    consteval MirrorTables() {
        for (unsigned flip = 0; flip < 8; ++flip) {
            for (unsigned i = 0; i < 16; ++i) {
                byteOrder[flip][i] = static_cast<std::uint8_t>(i ^ flip);
                for (unsigned bit = 0; bit < 4; ++bit)
                    fromNibble[flip][i] |= static_cast<std::uint8_t>((i >> bit & 1) << (bit ^ flip));
            }
        }
    }
};

inline constexpr MirrorTables mirrorTables;

/// For each set of up to eight lanes, a lane number in every four bits.
struct LaneOrders {
    std::uint32_t packing[256] = {};    ///< The lanes of the set, in order.
    std::uint32_t spreading[256] = {};  ///< For each lane of the set, how many come before it.

    consteval LaneOrders() {
        for (unsigned lanes = 0; lanes < 256; ++lanes) {
            for (unsigned lane = 0, rank = 0; lane < 8; ++lane) {
                if ((lanes >> lane & 1) == 0) continue;
                packing[lanes] |= lane << 4 * rank;
                spreading[lanes] |= rank++ << 4 * lane;
            }
        }
    }
};

inline constexpr LaneOrders laneOrders;

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== simd/target.hpp ====
// Compiling a stretch of code for an instruction set that the rest of the file may not assume.

// ==== simd/instruction_set.hpp ====
// Which vector instructions the queries use.

#include <atomic>
#include <cstdint>

#if !defined(VOXWALK_NO_SIMD) && !defined(__CUDACC__) && defined(__GNUC__)
// On Windows, g++ does not align the stack for the vectors that it spills.
#if defined(__x86_64__) && (defined(__clang__) || !defined(_WIN32))
#define VOXWALK_HAS_AVX2
#ifndef VOXWALK_NO_AVX512
#define VOXWALK_HAS_AVX512
#endif
#elif defined(__aarch64__) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#define VOXWALK_HAS_NEON
#endif
#endif

namespace voxwalk {

/// The paths that a query can take, slowest first. All give the same answers, bit for bit.
enum class InstructionSet : std::uint8_t {
    portable,  ///< Standard C++.
    neon,      ///< 64-bit Arm.
    avx2,      ///< AVX2 with FMA, BMI2 and POPCNT.
    avx512,    ///< AVX-512 F, BW, DQ and VL, which every AVX-512 processor since Skylake has.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {

/// Whether this build has that path, and this processor can run it.
[[nodiscard]] inline bool isSupported(InstructionSet set) noexcept {
#ifdef VOXWALK_HAS_AVX2
    __builtin_cpu_init();  // in case this runs before main
    const bool hasAvx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                         __builtin_cpu_supports("popcnt");
    if (set == InstructionSet::avx2) return hasAvx2;
#endif
#ifdef VOXWALK_HAS_AVX512
    if (set == InstructionSet::avx512) {
        return hasAvx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    }
#endif
#ifdef VOXWALK_HAS_NEON
    if (set == InstructionSet::neon) return true;
#endif
    return set == InstructionSet::portable;
}

namespace detail {

inline constexpr int notChosen = -1;
inline constinit std::atomic<int> chosenInstructionSet{notChosen};

VOXWALK_NOINLINE inline int chooseInstructionSet() noexcept {
    auto set = static_cast<int>(InstructionSet::avx512);
    while (!isSupported(static_cast<InstructionSet>(set))) --set;
    chosenInstructionSet.store(set, std::memory_order_relaxed);
    return set;
}

}  // namespace detail

/// The path that queries take: the fastest supported one, unless useInstructionSet chose another.
[[nodiscard]] inline InstructionSet instructionSet() noexcept {
    const int chosen = detail::chosenInstructionSet.load(std::memory_order_relaxed);
    return static_cast<InstructionSet>(chosen != detail::notChosen ? chosen : detail::chooseInstructionSet());
}

/// Makes queries on every thread take that path, for tests and measurements. False, with no change, if it is not
/// supported.
inline bool useInstructionSet(InstructionSet set) noexcept {
    if (!isSupported(set)) return false;
    detail::chosenInstructionSet.store(static_cast<int>(set), std::memory_order_relaxed);
    return true;
}

}  // namespace voxwalk::inline VOXWALK_ISA

// isSupported asks the processor for each of these.
#define VOXWALK_AVX2_FEATURES "avx2,fma,bmi,bmi2,popcnt"
#define VOXWALK_AVX512_FEATURES "avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl"

#define VOXWALK_PRAGMA(...) _Pragma(VOXWALK_QUOTE(__VA_ARGS__))

#ifdef __clang__
#define VOXWALK_BEGIN_TARGET(features) \
    VOXWALK_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define VOXWALK_END_TARGET VOXWALK_PRAGMA(clang attribute pop)
#else
#define VOXWALK_BEGIN_TARGET(features) VOXWALK_PRAGMA(GCC push_options) VOXWALK_PRAGMA(GCC target(features))
#define VOXWALK_END_TARGET VOXWALK_PRAGMA(GCC pop_options)
#endif

#ifdef VOXWALK_HAS_AVX2
#include <immintrin.h>

VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx2 {

inline constexpr int width = 8;

// ==== simd/lane_types.inl ====
// The vector types of `width` 32-bit lanes, and what the compiler's own operators can say about them.
//
// A comparison gives a mask: all ones in each lane where it holds. `mask ? a : b` chooses lane by lane.

using Ints = std::int32_t __attribute__((vector_size(4 * width)));
using Words = std::uint32_t __attribute__((vector_size(4 * width)));
using Floats = float __attribute__((vector_size(4 * width)));
using Doubles = double __attribute__((vector_size(4 * width)));
using Shorts = std::int16_t __attribute__((vector_size(4 * width)));
using Halves = std::uint16_t __attribute__((vector_size(4 * width)));
using Bytes = std::int8_t __attribute__((vector_size(4 * width)));

using SixteenBytes = std::uint8_t __attribute__((vector_size(16)));

inline constexpr unsigned allLanes = (1U << width) - 1;

/// So many of the lanes, or none, or all.
VOXWALK_ALWAYS_INLINE unsigned firstLanes(int count) noexcept { return (1U << clamped(count, 0, width)) - 1; }

template <class Vector, class Element>
VOXWALK_ALWAYS_INLINE Vector splat(Element value) noexcept {
    return value - Vector{};  // unlike adding zero, this changes no float
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector load(const void* from) noexcept {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE void store(void* to, Vector vector) noexcept {
    std::memcpy(to, &vector, sizeof vector);
}

/// Hides how a vector was made, as opaque does. It must fit one register.
template <class Vector>
VOXWALK_ALWAYS_INLINE Vector settled(Vector a) noexcept {
#ifdef __aarch64__
    asm("" : "+w"(a));
#else
    asm("" : "+v"(a));
#endif
    return a;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector lower(Vector a, Vector b) noexcept {
    return a < b ? a : b;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector higher(Vector a, Vector b) noexcept {
    return a > b ? a : b;
}

VOXWALK_ALWAYS_INLINE Ints laneNumbers() noexcept { return load<Ints>(counting); }
VOXWALK_ALWAYS_INLINE Floats toFloats(Ints a) noexcept { return __builtin_convertvector(a, Floats); }
VOXWALK_ALWAYS_INLINE Ints truncated(Floats a) noexcept { return __builtin_convertvector(a, Ints); }
VOXWALK_ALWAYS_INLINE Floats magnitudes(Floats a) noexcept { return Floats(Ints(a) & INT32_MAX); }

/// Hidden from Clang for the same reason as in bitsOf.
VOXWALK_ALWAYS_INLINE Ints magnitudeBits(Floats a) noexcept {
#ifdef __clang__
    return settled(Ints(a)) & INT32_MAX;
#else
    return Ints(a) & INT32_MAX;
#endif
}

/// A mask of the negative lanes. It stays in an ordinary vector, which is quicker than a comparison's mask register.
VOXWALK_ALWAYS_INLINE Ints signMasks(Ints a) noexcept { return settled(a >> 31); }

VOXWALK_ALWAYS_INLINE Ints blend(Ints mask, Ints yes, Ints no) noexcept { return (mask & yes) | (~mask & no); }

VOXWALK_ALWAYS_INLINE Floats negatedWhere(Ints mask, Floats a) noexcept { return Floats(Ints(a) ^ (mask & INT32_MIN)); }

/// Two numbers of 16 bits in each lane.
VOXWALK_ALWAYS_INLINE Ints paired(Ints low, Ints high) noexcept { return low | Ints(Words(high) << 16); }

/// 1 / a, for powers of two.
VOXWALK_ALWAYS_INLINE Floats inverseOfPower(Floats a) noexcept { return Floats((254 << 23) - Ints(a)); }

/// One lane of a vector that is in memory.
VOXWALK_ALWAYS_INLINE std::int32_t laneOf(const Ints& a, int lane) noexcept {
    return load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&a) + lane);
}

VOXWALK_ALWAYS_INLINE void setLane(Ints& a, int lane, std::int32_t value) noexcept {
    store(reinterpret_cast<std::int32_t*>(&a) + lane, value);
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return __builtin_shufflevector(a, b, (2 * Lane + First)...);
}

/// The even lanes of `a` and then of `b`, or with `First` 1 the odd ones.
template <int First>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b) noexcept {
    return everyOther<First>(a, b, std::make_integer_sequence<int, width>());
}

/// log2 of each lane, which has one bit set.
VOXWALK_ALWAYS_INLINE Ints bitPositions(Ints bits) noexcept { return (magnitudeBits(toFloats(bits)) >> 23) - 127; }

VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept {
    return static_cast<unsigned>(_mm256_movemask_ps(__m256(mask)));
}

/// The bytes of `a` that `order` names. Single rays use this under AVX-512 too.
VOXWALK_ALWAYS_INLINE SixteenBytes shuffleSixteen(SixteenBytes a, SixteenBytes order) noexcept {
    return SixteenBytes(_mm_shuffle_epi8(__m128i(a), __m128i(order)));
}

VOXWALK_ALWAYS_INLINE Halves markBelow(Halves marks, Halves bits, Shorts a, Shorts b) noexcept {
    return marks | (bits & Halves(_mm256_cmpgt_epi16(__m256i(b), __m256i(a))));
}

VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept { return _mm256_min_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept { return _mm256_max_ps(a, b); }

VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept { return Ints(_mm256_cvtps_epi32(a)); }
VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return _mm256_floor_ps(a); }

VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept { return _mm256_cvtps_pd(_mm256_castps256_ps128(a)); }
VOXWALK_ALWAYS_INLINE Doubles widenHigh(Floats a) noexcept { return _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return _mm256_sqrt_pd(a); }

VOXWALK_ALWAYS_INLINE Halves excess(Halves a, Halves b) noexcept {
    return Halves(_mm256_subs_epu16(__m256i(a), __m256i(b)));
}

VOXWALK_ALWAYS_INLINE Ints permute(Ints a, Ints order) noexcept {
    return Ints(_mm256_permutevar8x32_epi32(__m256i(a), __m256i(order)));
}

VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(_mm256_shuffle_epi8(__m256i(a), __m256i(order)));
}

VOXWALK_ALWAYS_INLINE Floats shuffleLanes(Floats a, Ints order) noexcept {
    return _mm256_permutevar_ps(a, __m256i(order));
}

VOXWALK_ALWAYS_INLINE Floats zipLow(Floats a, Floats b) noexcept { return _mm256_unpacklo_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats zipHigh(Floats a, Floats b) noexcept { return _mm256_unpackhi_ps(a, b); }

template <class Address>
VOXWALK_ALWAYS_INLINE Floats loadQuads(Address address) noexcept {
    return _mm256_loadu2_m128(address(1), address(0));
}

template <class Address>
VOXWALK_ALWAYS_INLINE void storeQuads(Address address, Floats quads) noexcept {
    _mm256_storeu2_m128(address(1), address(0), quads);
}

VOXWALK_ALWAYS_INLINE Ints repeatQuad(const void* from) noexcept {
    return Ints(_mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(from))));
}

// ==== simd/maskless.inl ====
// The operations on sets of lanes, for instruction sets that have no mask registers.

VOXWALK_ALWAYS_INLINE Ints unpackedOrder(std::uint32_t order) noexcept {
    return Ints(splat<Words>(order) >> Words(4 * laneNumbers()));
}

VOXWALK_ALWAYS_INLINE Ints packingOrder(unsigned lanes) noexcept { return unpackedOrder(laneOrders.packing[lanes]); }
VOXWALK_ALWAYS_INLINE Ints spreadingOrder(unsigned lanes) noexcept {
    return unpackedOrder(laneOrders.spreading[lanes]);
}

VOXWALK_ALWAYS_INLINE Ints commonOrFirst(Ints a, Ints b) noexcept { return a & (b | ((a & b) == 0)); }

VOXWALK_ALWAYS_INLINE Ints selectLanes(unsigned lanes, Ints yes, Ints no) noexcept {
    const Ints own = 1 << laneNumbers();
    return (static_cast<std::int32_t>(lanes) & own) == own ? yes : no;
}

VOXWALK_ALWAYS_INLINE void storeLanes(void* to, unsigned lanes, Ints a) noexcept {
    store(to, selectLanes(lanes, a, load<Ints>(to)));
}

VOXWALK_ALWAYS_INLINE unsigned nonZeroLanes(Ints a) noexcept { return allLanes ^ laneBits(a == 0); }

// ==== simd/derived.inl ====
// Operations that every instruction set builds in the same way from its own.

// ==== simd/lane_doubles.inl ====
// A double in each lane. Every operation is rounded on its own, even under -ffast-math.

struct LaneDoubles {
    Doubles low;
    Doubles high;
};

VOXWALK_ALWAYS_INLINE LaneDoubles settled(Doubles low, Doubles high) noexcept { return {settled(low), settled(high)}; }

VOXWALK_ALWAYS_INLINE LaneDoubles inDoubles(Floats a) noexcept { return settled(widenLow(a), widenHigh(a)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(const LaneDoubles& a) noexcept { return narrowed(a.low, a.high); }

VOXWALK_ALWAYS_INLINE LaneDoubles inEveryLane(double value) noexcept {
    return {splat<Doubles>(value), splat<Doubles>(value)};
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints interleaved(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * width)...);
}

/// From the low and the high 32 bits of each.
VOXWALK_ALWAYS_INLINE LaneDoubles doublesFromBits(Ints low, Ints high) noexcept {
    constexpr auto lanes = std::make_integer_sequence<int, width>();
    return {Doubles(interleaved<0>(low, high, lanes)), Doubles(interleaved<width / 2>(low, high, lanes))};
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator+(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low + b.low, a.high + b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator-(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low - b.low, a.high - b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator*(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low * b.low, a.high * b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator/(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low / b.low, a.high / b.high);
}

/// The given lanes, moved to the front.
VOXWALK_ALWAYS_INLINE Floats packed(unsigned lanes, Floats a) noexcept {
    return Floats(permute(Ints(a), packingOrder(lanes)));
}

/// The front lanes, moved to the given ones.
VOXWALK_ALWAYS_INLINE Ints spread(unsigned lanes, Ints a) noexcept { return permute(a, spreadingOrder(lanes)); }

// Under -ffast-math, compilers would estimate these two in floats. Doubles round to the same bits as exact floats.

VOXWALK_ALWAYS_INLINE Floats quotients(Floats a, Floats b) noexcept { return narrowed(inDoubles(a) / inDoubles(b)); }

VOXWALK_ALWAYS_INLINE Floats squareRoots(Floats a) noexcept {
    const LaneDoubles wide = inDoubles(a);
    return narrowed(squareRoots(wide.low), squareRoots(wide.high));
}

/// Turns four rows into four columns, within each quad.
VOXWALK_ALWAYS_INLINE void transposeQuads(const Floats* row, Floats* column) noexcept {
    column[0] = zipLow(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[1] = zipHigh(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[2] = zipLow(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
    column[3] = zipHigh(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
}

/// Loads the record at `recordOf(lane)` into each lane. A record has at least four 32-bit fields.
template <std::size_t Count, class RecordOf>
VOXWALK_ALWAYS_INLINE void loadRecords(Floats (&field)[Count], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == Count * sizeof(float));
    VOXWALK_UNROLL
    for (std::size_t done = 0; done < Count; done += 4) {
        const std::size_t first = lesser(done, Count - 4);
        Floats row[4];
        VOXWALK_UNROLL
        for (int k = 0; k < 4; ++k) {
            row[k] =
                loadQuads([&](int quad) { return reinterpret_cast<const float*>(recordOf(4 * quad + k)) + first; });
        }
        transposeQuads(row, field + first);
    }
}

/// Stores each lane as the record at `recordOf(lane)`, which has eight.
template <class RecordOf>
VOXWALK_ALWAYS_INLINE void storeRecords(const Floats (&field)[8], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == 8 * sizeof(float));
    Floats row[8];
    transposeQuads(field, row);
    transposeQuads(field + 4, row + 4);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k) {
        float* record[width / 4];
        VOXWALK_UNROLL
        for (int quad = 0; quad < width / 4; ++quad) record[quad] = reinterpret_cast<float*>(recordOf(4 * quad + k));
        storeQuads([&](int quad) { return record[quad]; }, row[k]);
        storeQuads([&](int quad) { return record[quad] + 4; }, row[4 + k]);
    }
}

/// Stores the four fields of the first lane, then those of the second, and so on.
VOXWALK_ALWAYS_INLINE void storeInterleaved(void* to, const Floats (&field)[4]) noexcept {
    Floats row[4];
    transposeQuads(field, row);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k)
        storeQuads([&](int quad) { return static_cast<float*>(to) + 4 * (4 * quad + k); }, row[k]);
}

/// Makes a struct of vectors zero. g++ would use a string instruction, which is slow to start.
template <class Vectors>
VOXWALK_ALWAYS_INLINE void clearLanes(Vectors& vectors) noexcept {
    for (std::size_t at = 0; at < sizeof vectors; at += sizeof(Ints)) {
        store(reinterpret_cast<char*>(&vectors) + at, settled(Ints{}));
    }
}

/// Copies those `lanes` of a struct of vectors into as many `spare` lanes of another, and returns the ones that it
/// took.
template <class Vectors>
VOXWALK_ALWAYS_INLINE unsigned moveLanes(const Vectors& from, unsigned lanes, Vectors& to, unsigned spare) noexcept {
    const Ints rank = spreadingOrder(spare) & (width - 1);
    const unsigned taken = spare & laneBits(rank < __builtin_popcount(lanes));
    const Ints order = permute(packingOrder(lanes), rank);
    for (std::size_t at = 0; at < sizeof from; at += sizeof(Ints)) {
        const auto field = load<Ints>(reinterpret_cast<const char*>(&from) + at);
        storeLanes(reinterpret_cast<char*>(&to) + at, taken, permute(field, order));
    }
    return taken;
}

// ==== simd/avx2_per_axis.inl ====
// A double for each axis, in one register. plain_per_axis.inl says what each operation does.

/// The fourth lane repeats the third, so it raises no exception and changes no answer.
using PerAxis = Doubles;

VOXWALK_ALWAYS_INLINE PerAxis onEachAxis(double value) noexcept { return _mm256_set1_pd(value); }

VOXWALK_ALWAYS_INLINE PerAxis perAxis(const Vec3d& v) noexcept { return PerAxis{v.x, v.y, v.z, v.z}; }
VOXWALK_ALWAYS_INLINE PerAxis perAxis(const Vec3f& v) noexcept { return _mm256_cvtps_pd(__m128{v.x, v.y, v.z, v.z}); }

VOXWALK_ALWAYS_INLINE PerAxis perAxis(const Vec3i& v) noexcept {
    return _mm256_cvtepi32_pd(_mm_setr_epi32(v.x, v.y, v.z, v.z));
}

VOXWALK_ALWAYS_INLINE PerAxis perAxis(const KeptPerAxis& kept) noexcept { return _mm256_loadu_pd(kept.lane); }
VOXWALK_ALWAYS_INLINE void keep(KeptPerAxis& kept, PerAxis a) noexcept { _mm256_storeu_pd(kept.lane, a); }

VOXWALK_ALWAYS_INLINE Vec3i wholeParts(PerAxis a) noexcept {
    const __m128i whole = _mm256_cvttpd_epi32(settled(a));
    return {_mm_cvtsi128_si32(whole), _mm_extract_epi32(whole, 1), _mm_extract_epi32(whole, 2)};
}

VOXWALK_ALWAYS_INLINE PackedCell packedWholeParts(PerAxis a) noexcept {
    const __m128i whole = _mm256_cvttpd_epi32(settled(a));
    return static_cast<PackedCell>(_mm_cvtsi128_si64(_mm_packus_epi32(whole, whole)));
}

VOXWALK_ALWAYS_INLINE PerAxis unpacked(PackedCell cell) noexcept {
    return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_cvtsi64_si128(static_cast<std::int64_t>(cell))));
}

VOXWALK_ALWAYS_INLINE PerAxis lower(PerAxis a, PerAxis b) noexcept { return _mm256_min_pd(a, b); }
VOXWALK_ALWAYS_INLINE PerAxis higher(PerAxis a, PerAxis b) noexcept { return _mm256_max_pd(a, b); }
VOXWALK_ALWAYS_INLINE PerAxis floors(PerAxis a) noexcept { return _mm256_floor_pd(a); }

VOXWALK_ALWAYS_INLINE PerAxis magnitudes(PerAxis a) noexcept {
    return _mm256_and_pd(a, PerAxis(_mm256_set1_epi64x(INT64_MAX)));
}

VOXWALK_ALWAYS_INLINE PerAxis mirrored(PerAxis a, PerAxis by) noexcept {
    return _mm256_xor_pd(a, _mm256_andnot_pd(PerAxis(_mm256_set1_epi64x(INT64_MAX)), by));
}

VOXWALK_ALWAYS_INLINE unsigned negativeAxes(PerAxis a) noexcept {
    return static_cast<unsigned>(_mm256_movemask_pd(a)) & 7;
}

VOXWALK_ALWAYS_INLINE bool isAnyBelow(PerAxis a, double limit) noexcept {
    return _mm256_movemask_pd(PerAxis(a < limit)) != 0;
}

VOXWALK_ALWAYS_INLINE bool isAnyEqual(PerAxis a, PerAxis b) noexcept {
    return _mm256_movemask_pd(PerAxis(a == b)) != 0;
}

VOXWALK_ALWAYS_INLINE PerAxis whereZero(PerAxis test, PerAxis yes, PerAxis no) noexcept { return test == 0 ? yes : no; }
VOXWALK_ALWAYS_INLINE PerAxis firstOfPairs(PerAxis a) noexcept { return __builtin_shufflevector(a, a, 0, 0, 1, 1); }
VOXWALK_ALWAYS_INLINE PerAxis secondOfPairs(PerAxis a) noexcept { return __builtin_shufflevector(a, a, 1, 2, 2, 2); }

}  // namespace voxwalk::inline VOXWALK_ISA::detail::avx2
VOXWALK_END_TARGET
#endif

// ==== simd/avx512.hpp ====
// Sixteen lanes. This file says what each operation does; the other instruction sets have the same ones.

#ifdef VOXWALK_HAS_AVX512
#include <immintrin.h>

VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx512 {

inline constexpr int width = 16;

// ==== simd/lane_types.inl ====
// The vector types of `width` 32-bit lanes, and what the compiler's own operators can say about them.
//
// A comparison gives a mask: all ones in each lane where it holds. `mask ? a : b` chooses lane by lane.

using Ints = std::int32_t __attribute__((vector_size(4 * width)));
using Words = std::uint32_t __attribute__((vector_size(4 * width)));
using Floats = float __attribute__((vector_size(4 * width)));
using Doubles = double __attribute__((vector_size(4 * width)));
using Shorts = std::int16_t __attribute__((vector_size(4 * width)));
using Halves = std::uint16_t __attribute__((vector_size(4 * width)));
using Bytes = std::int8_t __attribute__((vector_size(4 * width)));

using SixteenBytes = std::uint8_t __attribute__((vector_size(16)));

inline constexpr unsigned allLanes = (1U << width) - 1;

/// So many of the lanes, or none, or all.
VOXWALK_ALWAYS_INLINE unsigned firstLanes(int count) noexcept { return (1U << clamped(count, 0, width)) - 1; }

template <class Vector, class Element>
VOXWALK_ALWAYS_INLINE Vector splat(Element value) noexcept {
    return value - Vector{};  // unlike adding zero, this changes no float
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector load(const void* from) noexcept {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE void store(void* to, Vector vector) noexcept {
    std::memcpy(to, &vector, sizeof vector);
}

/// Hides how a vector was made, as opaque does. It must fit one register.
template <class Vector>
VOXWALK_ALWAYS_INLINE Vector settled(Vector a) noexcept {
#ifdef __aarch64__
    asm("" : "+w"(a));
#else
    asm("" : "+v"(a));
#endif
    return a;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector lower(Vector a, Vector b) noexcept {
    return a < b ? a : b;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector higher(Vector a, Vector b) noexcept {
    return a > b ? a : b;
}

VOXWALK_ALWAYS_INLINE Ints laneNumbers() noexcept { return load<Ints>(counting); }
VOXWALK_ALWAYS_INLINE Floats toFloats(Ints a) noexcept { return __builtin_convertvector(a, Floats); }
VOXWALK_ALWAYS_INLINE Ints truncated(Floats a) noexcept { return __builtin_convertvector(a, Ints); }
VOXWALK_ALWAYS_INLINE Floats magnitudes(Floats a) noexcept { return Floats(Ints(a) & INT32_MAX); }

/// Hidden from Clang for the same reason as in bitsOf.
VOXWALK_ALWAYS_INLINE Ints magnitudeBits(Floats a) noexcept {
#ifdef __clang__
    return settled(Ints(a)) & INT32_MAX;
#else
    return Ints(a) & INT32_MAX;
#endif
}

/// A mask of the negative lanes. It stays in an ordinary vector, which is quicker than a comparison's mask register.
VOXWALK_ALWAYS_INLINE Ints signMasks(Ints a) noexcept { return settled(a >> 31); }

VOXWALK_ALWAYS_INLINE Ints blend(Ints mask, Ints yes, Ints no) noexcept { return (mask & yes) | (~mask & no); }

VOXWALK_ALWAYS_INLINE Floats negatedWhere(Ints mask, Floats a) noexcept { return Floats(Ints(a) ^ (mask & INT32_MIN)); }

/// Two numbers of 16 bits in each lane.
VOXWALK_ALWAYS_INLINE Ints paired(Ints low, Ints high) noexcept { return low | Ints(Words(high) << 16); }

/// 1 / a, for powers of two.
VOXWALK_ALWAYS_INLINE Floats inverseOfPower(Floats a) noexcept { return Floats((254 << 23) - Ints(a)); }

/// One lane of a vector that is in memory.
VOXWALK_ALWAYS_INLINE std::int32_t laneOf(const Ints& a, int lane) noexcept {
    return load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&a) + lane);
}

VOXWALK_ALWAYS_INLINE void setLane(Ints& a, int lane, std::int32_t value) noexcept {
    store(reinterpret_cast<std::int32_t*>(&a) + lane, value);
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return __builtin_shufflevector(a, b, (2 * Lane + First)...);
}

/// The even lanes of `a` and then of `b`, or with `First` 1 the odd ones.
template <int First>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b) noexcept {
    return everyOther<First>(a, b, std::make_integer_sequence<int, width>());
}

/// log2 of each lane, which has one bit set.
VOXWALK_ALWAYS_INLINE Ints bitPositions(Ints bits) noexcept { return (magnitudeBits(toFloats(bits)) >> 23) - 127; }

/// A bit for each lane that is negative, as those of a mask are.
VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept { return _mm512_movepi32_mask(__m512i(mask)); }

/// `marks`, with the new `bits` added to each half-lane where `a` is below `b`.
VOXWALK_ALWAYS_INLINE Halves markBelow(Halves marks, Halves bits, Shorts a, Shorts b) noexcept {
    const __mmask32 isBelow = _mm512_cmplt_epi16_mask(__m512i(a), __m512i(b));
    return Halves(_mm512_mask_add_epi16(__m512i(marks), isBelow, __m512i(marks), __m512i(bits)));
}

/// a & b, or `a` where that is zero.
VOXWALK_ALWAYS_INLINE Ints commonOrFirst(Ints a, Ints b) noexcept {
    return Ints(
        _mm512_mask_and_epi32(__m512i(a), _mm512_test_epi32_mask(__m512i(a), __m512i(b)), __m512i(a), __m512i(b)));
}

// Beside a constant, g++ would compare and blend.
VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept { return _mm512_min_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept { return _mm512_max_ps(a, b); }

VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept { return Ints(_mm512_cvtps_epi32(a)); }

VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return _mm512_floor_ps(a); }

/// The first and the second half of the lanes, and back.
VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept { return _mm512_cvtps_pd(_mm512_castps512_ps256(a)); }
VOXWALK_ALWAYS_INLINE Doubles widenHigh(Floats a) noexcept { return _mm512_cvtps_pd(_mm512_extractf32x8_ps(a, 1)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return _mm512_sqrt_pd(a); }

/// a - b, or 0 where that is negative.
VOXWALK_ALWAYS_INLINE Halves excess(Halves a, Halves b) noexcept {
    return Halves(_mm512_subs_epu16(__m512i(a), __m512i(b)));
}

/// The lanes of `a` that `order` names, modulo the width.
VOXWALK_ALWAYS_INLINE Ints permute(Ints a, Ints order) noexcept {
    return Ints(_mm512_permutexvar_epi32(__m512i(order), __m512i(a)));
}

/// The order that moves the given lanes to the front.
VOXWALK_ALWAYS_INLINE Ints packingOrder(unsigned lanes) noexcept {
    const auto numbers = __m512i(laneNumbers());
    return Ints(_mm512_mask_compress_epi32(numbers, static_cast<__mmask16>(lanes), numbers));
}

/// The order that moves the front lanes to the given ones.
VOXWALK_ALWAYS_INLINE Ints spreadingOrder(unsigned lanes) noexcept {
    const auto numbers = __m512i(laneNumbers());
    return Ints(_mm512_mask_expand_epi32(numbers, static_cast<__mmask16>(lanes), numbers));
}

VOXWALK_ALWAYS_INLINE Ints selectLanes(unsigned lanes, Ints yes, Ints no) noexcept {
    return Ints(_mm512_mask_mov_epi32(__m512i(no), static_cast<__mmask16>(lanes), __m512i(yes)));
}

/// Stores only those lanes.
VOXWALK_ALWAYS_INLINE void storeLanes(void* to, unsigned lanes, Ints a) noexcept {
    _mm512_mask_storeu_epi32(to, static_cast<__mmask16>(lanes), __m512i(a));
}

VOXWALK_ALWAYS_INLINE unsigned nonZeroLanes(Ints a) noexcept { return _mm512_test_epi32_mask(__m512i(a), __m512i(a)); }

// The rest work within each quad, which is four lanes.

/// The bytes of `a` that `order` names.
VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(_mm512_shuffle_epi8(__m512i(a), __m512i(order)));
}

/// The lanes of `a` that `order` names, modulo 4.
VOXWALK_ALWAYS_INLINE Floats shuffleLanes(Floats a, Ints order) noexcept {
    return _mm512_permutevar_ps(a, __m512i(order));
}

/// a0 b0 a1 b1, and a2 b2 a3 b3.
VOXWALK_ALWAYS_INLINE Floats zipLow(Floats a, Floats b) noexcept { return _mm512_unpacklo_ps(a, b); }
VOXWALK_ALWAYS_INLINE Floats zipHigh(Floats a, Floats b) noexcept { return _mm512_unpackhi_ps(a, b); }

/// Four floats from each of `address(0)`, `address(1)` and so on.
template <class Address>
VOXWALK_ALWAYS_INLINE Floats loadQuads(Address address) noexcept {
    __m512 quads = _mm512_broadcast_f32x4(_mm_loadu_ps(address(0)));
    quads = _mm512_mask_broadcast_f32x4(quads, 0x00f0, _mm_loadu_ps(address(1)));
    quads = _mm512_mask_broadcast_f32x4(quads, 0x0f00, _mm_loadu_ps(address(2)));
    return _mm512_mask_broadcast_f32x4(quads, 0xf000, _mm_loadu_ps(address(3)));
}

/// The reverse.
template <class Address>
VOXWALK_ALWAYS_INLINE void storeQuads(Address address, Floats quads) noexcept {
    _mm_storeu_ps(address(0), _mm512_castps512_ps128(quads));
    _mm_storeu_ps(address(1), _mm512_extractf32x4_ps(quads, 1));
    _mm_storeu_ps(address(2), _mm512_extractf32x4_ps(quads, 2));
    _mm_storeu_ps(address(3), _mm512_extractf32x4_ps(quads, 3));
}

/// The same sixteen bytes in every quad.
VOXWALK_ALWAYS_INLINE Ints repeatQuad(const void* from) noexcept {
    return Ints(_mm512_broadcast_i32x4(_mm_loadu_si128(static_cast<const __m128i*>(from))));
}

// ==== simd/derived.inl ====
// Operations that every instruction set builds in the same way from its own.

// ==== simd/lane_doubles.inl ====
// A double in each lane. Every operation is rounded on its own, even under -ffast-math.

struct LaneDoubles {
    Doubles low;
    Doubles high;
};

VOXWALK_ALWAYS_INLINE LaneDoubles settled(Doubles low, Doubles high) noexcept { return {settled(low), settled(high)}; }

VOXWALK_ALWAYS_INLINE LaneDoubles inDoubles(Floats a) noexcept { return settled(widenLow(a), widenHigh(a)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(const LaneDoubles& a) noexcept { return narrowed(a.low, a.high); }

VOXWALK_ALWAYS_INLINE LaneDoubles inEveryLane(double value) noexcept {
    return {splat<Doubles>(value), splat<Doubles>(value)};
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints interleaved(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * width)...);
}

/// From the low and the high 32 bits of each.
VOXWALK_ALWAYS_INLINE LaneDoubles doublesFromBits(Ints low, Ints high) noexcept {
    constexpr auto lanes = std::make_integer_sequence<int, width>();
    return {Doubles(interleaved<0>(low, high, lanes)), Doubles(interleaved<width / 2>(low, high, lanes))};
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator+(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low + b.low, a.high + b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator-(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low - b.low, a.high - b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator*(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low * b.low, a.high * b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator/(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low / b.low, a.high / b.high);
}

/// The given lanes, moved to the front.
VOXWALK_ALWAYS_INLINE Floats packed(unsigned lanes, Floats a) noexcept {
    return Floats(permute(Ints(a), packingOrder(lanes)));
}

/// The front lanes, moved to the given ones.
VOXWALK_ALWAYS_INLINE Ints spread(unsigned lanes, Ints a) noexcept { return permute(a, spreadingOrder(lanes)); }

// Under -ffast-math, compilers would estimate these two in floats. Doubles round to the same bits as exact floats.

VOXWALK_ALWAYS_INLINE Floats quotients(Floats a, Floats b) noexcept { return narrowed(inDoubles(a) / inDoubles(b)); }

VOXWALK_ALWAYS_INLINE Floats squareRoots(Floats a) noexcept {
    const LaneDoubles wide = inDoubles(a);
    return narrowed(squareRoots(wide.low), squareRoots(wide.high));
}

/// Turns four rows into four columns, within each quad.
VOXWALK_ALWAYS_INLINE void transposeQuads(const Floats* row, Floats* column) noexcept {
    column[0] = zipLow(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[1] = zipHigh(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[2] = zipLow(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
    column[3] = zipHigh(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
}

/// Loads the record at `recordOf(lane)` into each lane. A record has at least four 32-bit fields.
template <std::size_t Count, class RecordOf>
VOXWALK_ALWAYS_INLINE void loadRecords(Floats (&field)[Count], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == Count * sizeof(float));
    VOXWALK_UNROLL
    for (std::size_t done = 0; done < Count; done += 4) {
        const std::size_t first = lesser(done, Count - 4);
        Floats row[4];
        VOXWALK_UNROLL
        for (int k = 0; k < 4; ++k) {
            row[k] =
                loadQuads([&](int quad) { return reinterpret_cast<const float*>(recordOf(4 * quad + k)) + first; });
        }
        transposeQuads(row, field + first);
    }
}

/// Stores each lane as the record at `recordOf(lane)`, which has eight.
template <class RecordOf>
VOXWALK_ALWAYS_INLINE void storeRecords(const Floats (&field)[8], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == 8 * sizeof(float));
    Floats row[8];
    transposeQuads(field, row);
    transposeQuads(field + 4, row + 4);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k) {
        float* record[width / 4];
        VOXWALK_UNROLL
        for (int quad = 0; quad < width / 4; ++quad) record[quad] = reinterpret_cast<float*>(recordOf(4 * quad + k));
        storeQuads([&](int quad) { return record[quad]; }, row[k]);
        storeQuads([&](int quad) { return record[quad] + 4; }, row[4 + k]);
    }
}

/// Stores the four fields of the first lane, then those of the second, and so on.
VOXWALK_ALWAYS_INLINE void storeInterleaved(void* to, const Floats (&field)[4]) noexcept {
    Floats row[4];
    transposeQuads(field, row);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k)
        storeQuads([&](int quad) { return static_cast<float*>(to) + 4 * (4 * quad + k); }, row[k]);
}

/// Makes a struct of vectors zero. g++ would use a string instruction, which is slow to start.
template <class Vectors>
VOXWALK_ALWAYS_INLINE void clearLanes(Vectors& vectors) noexcept {
    for (std::size_t at = 0; at < sizeof vectors; at += sizeof(Ints)) {
        store(reinterpret_cast<char*>(&vectors) + at, settled(Ints{}));
    }
}

/// Copies those `lanes` of a struct of vectors into as many `spare` lanes of another, and returns the ones that it
/// took.
template <class Vectors>
VOXWALK_ALWAYS_INLINE unsigned moveLanes(const Vectors& from, unsigned lanes, Vectors& to, unsigned spare) noexcept {
    const Ints rank = spreadingOrder(spare) & (width - 1);
    const unsigned taken = spare & laneBits(rank < __builtin_popcount(lanes));
    const Ints order = permute(packingOrder(lanes), rank);
    for (std::size_t at = 0; at < sizeof from; at += sizeof(Ints)) {
        const auto field = load<Ints>(reinterpret_cast<const char*>(&from) + at);
        storeLanes(reinterpret_cast<char*>(&to) + at, taken, permute(field, order));
    }
    return taken;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail::avx512
VOXWALK_END_TARGET
#endif

// ==== simd/neon.hpp ====
// Four lanes. avx512.hpp says what each operation does.

#ifdef VOXWALK_HAS_NEON
#include <arm_neon.h>

namespace voxwalk::inline VOXWALK_ISA::detail::neon {

inline constexpr int width = 4;

// ==== simd/lane_types.inl ====
// The vector types of `width` 32-bit lanes, and what the compiler's own operators can say about them.
//
// A comparison gives a mask: all ones in each lane where it holds. `mask ? a : b` chooses lane by lane.

using Ints = std::int32_t __attribute__((vector_size(4 * width)));
using Words = std::uint32_t __attribute__((vector_size(4 * width)));
using Floats = float __attribute__((vector_size(4 * width)));
using Doubles = double __attribute__((vector_size(4 * width)));
using Shorts = std::int16_t __attribute__((vector_size(4 * width)));
using Halves = std::uint16_t __attribute__((vector_size(4 * width)));
using Bytes = std::int8_t __attribute__((vector_size(4 * width)));

using SixteenBytes = std::uint8_t __attribute__((vector_size(16)));

inline constexpr unsigned allLanes = (1U << width) - 1;

/// So many of the lanes, or none, or all.
VOXWALK_ALWAYS_INLINE unsigned firstLanes(int count) noexcept { return (1U << clamped(count, 0, width)) - 1; }

template <class Vector, class Element>
VOXWALK_ALWAYS_INLINE Vector splat(Element value) noexcept {
    return value - Vector{};  // unlike adding zero, this changes no float
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector load(const void* from) noexcept {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE void store(void* to, Vector vector) noexcept {
    std::memcpy(to, &vector, sizeof vector);
}

/// Hides how a vector was made, as opaque does. It must fit one register.
template <class Vector>
VOXWALK_ALWAYS_INLINE Vector settled(Vector a) noexcept {
#ifdef __aarch64__
    asm("" : "+w"(a));
#else
    asm("" : "+v"(a));
#endif
    return a;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector lower(Vector a, Vector b) noexcept {
    return a < b ? a : b;
}

template <class Vector>
VOXWALK_ALWAYS_INLINE Vector higher(Vector a, Vector b) noexcept {
    return a > b ? a : b;
}

VOXWALK_ALWAYS_INLINE Ints laneNumbers() noexcept { return load<Ints>(counting); }
VOXWALK_ALWAYS_INLINE Floats toFloats(Ints a) noexcept { return __builtin_convertvector(a, Floats); }
VOXWALK_ALWAYS_INLINE Ints truncated(Floats a) noexcept { return __builtin_convertvector(a, Ints); }
VOXWALK_ALWAYS_INLINE Floats magnitudes(Floats a) noexcept { return Floats(Ints(a) & INT32_MAX); }

/// Hidden from Clang for the same reason as in bitsOf.
VOXWALK_ALWAYS_INLINE Ints magnitudeBits(Floats a) noexcept {
#ifdef __clang__
    return settled(Ints(a)) & INT32_MAX;
#else
    return Ints(a) & INT32_MAX;
#endif
}

/// A mask of the negative lanes. It stays in an ordinary vector, which is quicker than a comparison's mask register.
VOXWALK_ALWAYS_INLINE Ints signMasks(Ints a) noexcept { return settled(a >> 31); }

VOXWALK_ALWAYS_INLINE Ints blend(Ints mask, Ints yes, Ints no) noexcept { return (mask & yes) | (~mask & no); }

VOXWALK_ALWAYS_INLINE Floats negatedWhere(Ints mask, Floats a) noexcept { return Floats(Ints(a) ^ (mask & INT32_MIN)); }

/// Two numbers of 16 bits in each lane.
VOXWALK_ALWAYS_INLINE Ints paired(Ints low, Ints high) noexcept { return low | Ints(Words(high) << 16); }

/// 1 / a, for powers of two.
VOXWALK_ALWAYS_INLINE Floats inverseOfPower(Floats a) noexcept { return Floats((254 << 23) - Ints(a)); }

/// One lane of a vector that is in memory.
VOXWALK_ALWAYS_INLINE std::int32_t laneOf(const Ints& a, int lane) noexcept {
    return load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&a) + lane);
}

VOXWALK_ALWAYS_INLINE void setLane(Ints& a, int lane, std::int32_t value) noexcept {
    store(reinterpret_cast<std::int32_t*>(&a) + lane, value);
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return __builtin_shufflevector(a, b, (2 * Lane + First)...);
}

/// The even lanes of `a` and then of `b`, or with `First` 1 the odd ones.
template <int First>
VOXWALK_ALWAYS_INLINE Ints everyOther(Ints a, Ints b) noexcept {
    return everyOther<First>(a, b, std::make_integer_sequence<int, width>());
}

/// log2 of each lane, which has one bit set.
VOXWALK_ALWAYS_INLINE Ints bitPositions(Ints bits) noexcept { return (magnitudeBits(toFloats(bits)) >> 23) - 127; }

VOXWALK_ALWAYS_INLINE unsigned laneBits(Ints mask) noexcept {
    return vaddvq_u32(uint32x4_t(mask >> 31 & 1 << laneNumbers()));
}

VOXWALK_ALWAYS_INLINE SixteenBytes shuffleSixteen(SixteenBytes a, SixteenBytes order) noexcept {
    return SixteenBytes(vqtbl1q_u8(uint8x16_t(a), uint8x16_t(order)));
}

VOXWALK_ALWAYS_INLINE Halves markBelow(Halves marks, Halves bits, Shorts a, Shorts b) noexcept {
    return Halves(vbslq_u16(uint16x8_t(bits), uint16x8_t(a < b), uint16x8_t(marks)));
}

VOXWALK_ALWAYS_INLINE Floats lower(Floats a, Floats b) noexcept {
    return Floats(vminq_f32(float32x4_t(a), float32x4_t(b)));
}
VOXWALK_ALWAYS_INLINE Floats higher(Floats a, Floats b) noexcept {
    return Floats(vmaxq_f32(float32x4_t(a), float32x4_t(b)));
}

VOXWALK_ALWAYS_INLINE Ints roundToInts(Floats a) noexcept { return Ints(vcvtnq_s32_f32(float32x4_t(a))); }
VOXWALK_ALWAYS_INLINE Floats floors(Floats a) noexcept { return Floats(vrndmq_f32(float32x4_t(a))); }

VOXWALK_ALWAYS_INLINE Doubles widenLow(Floats a) noexcept {
    return Doubles(vcvt_f64_f32(vget_low_f32(float32x4_t(a))));
}
VOXWALK_ALWAYS_INLINE Doubles widenHigh(Floats a) noexcept { return Doubles(vcvt_high_f64_f32(float32x4_t(a))); }
VOXWALK_ALWAYS_INLINE Floats narrowed(Doubles low, Doubles high) noexcept {
    return Floats(vcvt_high_f32_f64(vcvt_f32_f64(float64x2_t(low)), float64x2_t(high)));
}

VOXWALK_ALWAYS_INLINE Doubles squareRoots(Doubles a) noexcept { return Doubles(vsqrtq_f64(float64x2_t(a))); }

VOXWALK_ALWAYS_INLINE Halves excess(Halves a, Halves b) noexcept {
    return Halves(vqsubq_u16(uint16x8_t(a), uint16x8_t(b)));
}

VOXWALK_ALWAYS_INLINE Bytes shuffleBytes(Bytes a, Bytes order) noexcept {
    return Bytes(vqtbl1q_u8(uint8x16_t(a), uint8x16_t(order)));
}

VOXWALK_ALWAYS_INLINE Ints permute(Ints a, Ints order) noexcept {
    return Ints(shuffleBytes(Bytes(a), Bytes((order & 3) * 0x04040404 + 0x03020100)));
}

VOXWALK_ALWAYS_INLINE Floats shuffleLanes(Floats a, Ints order) noexcept { return Floats(permute(Ints(a), order)); }

VOXWALK_ALWAYS_INLINE Floats zipLow(Floats a, Floats b) noexcept {
    return Floats(vzip1q_f32(float32x4_t(a), float32x4_t(b)));
}

VOXWALK_ALWAYS_INLINE Floats zipHigh(Floats a, Floats b) noexcept {
    return Floats(vzip2q_f32(float32x4_t(a), float32x4_t(b)));
}

template <class Address>
VOXWALK_ALWAYS_INLINE Floats loadQuads(Address address) noexcept {
    return load<Floats>(address(0));
}

template <class Address>
VOXWALK_ALWAYS_INLINE void storeQuads(Address address, Floats quads) noexcept {
    store(address(0), quads);
}

VOXWALK_ALWAYS_INLINE Ints repeatQuad(const void* from) noexcept { return load<Ints>(from); }

// ==== simd/maskless.inl ====
// The operations on sets of lanes, for instruction sets that have no mask registers.

VOXWALK_ALWAYS_INLINE Ints unpackedOrder(std::uint32_t order) noexcept {
    return Ints(splat<Words>(order) >> Words(4 * laneNumbers()));
}

VOXWALK_ALWAYS_INLINE Ints packingOrder(unsigned lanes) noexcept { return unpackedOrder(laneOrders.packing[lanes]); }
VOXWALK_ALWAYS_INLINE Ints spreadingOrder(unsigned lanes) noexcept {
    return unpackedOrder(laneOrders.spreading[lanes]);
}

VOXWALK_ALWAYS_INLINE Ints commonOrFirst(Ints a, Ints b) noexcept { return a & (b | ((a & b) == 0)); }

VOXWALK_ALWAYS_INLINE Ints selectLanes(unsigned lanes, Ints yes, Ints no) noexcept {
    const Ints own = 1 << laneNumbers();
    return (static_cast<std::int32_t>(lanes) & own) == own ? yes : no;
}

VOXWALK_ALWAYS_INLINE void storeLanes(void* to, unsigned lanes, Ints a) noexcept {
    store(to, selectLanes(lanes, a, load<Ints>(to)));
}

VOXWALK_ALWAYS_INLINE unsigned nonZeroLanes(Ints a) noexcept { return allLanes ^ laneBits(a == 0); }

// ==== simd/derived.inl ====
// Operations that every instruction set builds in the same way from its own.

// ==== simd/lane_doubles.inl ====
// A double in each lane. Every operation is rounded on its own, even under -ffast-math.

struct LaneDoubles {
    Doubles low;
    Doubles high;
};

VOXWALK_ALWAYS_INLINE LaneDoubles settled(Doubles low, Doubles high) noexcept { return {settled(low), settled(high)}; }

VOXWALK_ALWAYS_INLINE LaneDoubles inDoubles(Floats a) noexcept { return settled(widenLow(a), widenHigh(a)); }
VOXWALK_ALWAYS_INLINE Floats narrowed(const LaneDoubles& a) noexcept { return narrowed(a.low, a.high); }

VOXWALK_ALWAYS_INLINE LaneDoubles inEveryLane(double value) noexcept {
    return {splat<Doubles>(value), splat<Doubles>(value)};
}

template <int First, int... Lane>
VOXWALK_ALWAYS_INLINE Ints interleaved(Ints a, Ints b, std::integer_sequence<int, Lane...>) noexcept {
    return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * width)...);
}

/// From the low and the high 32 bits of each.
VOXWALK_ALWAYS_INLINE LaneDoubles doublesFromBits(Ints low, Ints high) noexcept {
    constexpr auto lanes = std::make_integer_sequence<int, width>();
    return {Doubles(interleaved<0>(low, high, lanes)), Doubles(interleaved<width / 2>(low, high, lanes))};
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator+(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low + b.low, a.high + b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator-(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low - b.low, a.high - b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator*(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low * b.low, a.high * b.high);
}

VOXWALK_ALWAYS_INLINE LaneDoubles operator/(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return settled(a.low / b.low, a.high / b.high);
}

/// The given lanes, moved to the front.
VOXWALK_ALWAYS_INLINE Floats packed(unsigned lanes, Floats a) noexcept {
    return Floats(permute(Ints(a), packingOrder(lanes)));
}

/// The front lanes, moved to the given ones.
VOXWALK_ALWAYS_INLINE Ints spread(unsigned lanes, Ints a) noexcept { return permute(a, spreadingOrder(lanes)); }

// Under -ffast-math, compilers would estimate these two in floats. Doubles round to the same bits as exact floats.

VOXWALK_ALWAYS_INLINE Floats quotients(Floats a, Floats b) noexcept { return narrowed(inDoubles(a) / inDoubles(b)); }

VOXWALK_ALWAYS_INLINE Floats squareRoots(Floats a) noexcept {
    const LaneDoubles wide = inDoubles(a);
    return narrowed(squareRoots(wide.low), squareRoots(wide.high));
}

/// Turns four rows into four columns, within each quad.
VOXWALK_ALWAYS_INLINE void transposeQuads(const Floats* row, Floats* column) noexcept {
    column[0] = zipLow(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[1] = zipHigh(zipLow(row[0], row[2]), zipLow(row[1], row[3]));
    column[2] = zipLow(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
    column[3] = zipHigh(zipHigh(row[0], row[2]), zipHigh(row[1], row[3]));
}

/// Loads the record at `recordOf(lane)` into each lane. A record has at least four 32-bit fields.
template <std::size_t Count, class RecordOf>
VOXWALK_ALWAYS_INLINE void loadRecords(Floats (&field)[Count], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == Count * sizeof(float));
    VOXWALK_UNROLL
    for (std::size_t done = 0; done < Count; done += 4) {
        const std::size_t first = lesser(done, Count - 4);
        Floats row[4];
        VOXWALK_UNROLL
        for (int k = 0; k < 4; ++k) {
            row[k] =
                loadQuads([&](int quad) { return reinterpret_cast<const float*>(recordOf(4 * quad + k)) + first; });
        }
        transposeQuads(row, field + first);
    }
}

/// Stores each lane as the record at `recordOf(lane)`, which has eight.
template <class RecordOf>
VOXWALK_ALWAYS_INLINE void storeRecords(const Floats (&field)[8], RecordOf recordOf) noexcept {
    static_assert(sizeof *recordOf(0) == 8 * sizeof(float));
    Floats row[8];
    transposeQuads(field, row);
    transposeQuads(field + 4, row + 4);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k) {
        float* record[width / 4];
        VOXWALK_UNROLL
        for (int quad = 0; quad < width / 4; ++quad) record[quad] = reinterpret_cast<float*>(recordOf(4 * quad + k));
        storeQuads([&](int quad) { return record[quad]; }, row[k]);
        storeQuads([&](int quad) { return record[quad] + 4; }, row[4 + k]);
    }
}

/// Stores the four fields of the first lane, then those of the second, and so on.
VOXWALK_ALWAYS_INLINE void storeInterleaved(void* to, const Floats (&field)[4]) noexcept {
    Floats row[4];
    transposeQuads(field, row);
    VOXWALK_UNROLL
    for (int k = 0; k < 4; ++k)
        storeQuads([&](int quad) { return static_cast<float*>(to) + 4 * (4 * quad + k); }, row[k]);
}

/// Makes a struct of vectors zero. g++ would use a string instruction, which is slow to start.
template <class Vectors>
VOXWALK_ALWAYS_INLINE void clearLanes(Vectors& vectors) noexcept {
    for (std::size_t at = 0; at < sizeof vectors; at += sizeof(Ints)) {
        store(reinterpret_cast<char*>(&vectors) + at, settled(Ints{}));
    }
}

/// Copies those `lanes` of a struct of vectors into as many `spare` lanes of another, and returns the ones that it
/// took.
template <class Vectors>
VOXWALK_ALWAYS_INLINE unsigned moveLanes(const Vectors& from, unsigned lanes, Vectors& to, unsigned spare) noexcept {
    const Ints rank = spreadingOrder(spare) & (width - 1);
    const unsigned taken = spare & laneBits(rank < __builtin_popcount(lanes));
    const Ints order = permute(packingOrder(lanes), rank);
    for (std::size_t at = 0; at < sizeof from; at += sizeof(Ints)) {
        const auto field = load<Ints>(reinterpret_cast<const char*>(&from) + at);
        storeLanes(reinterpret_cast<char*>(&to) + at, taken, permute(field, order));
    }
    return taken;
}

// ==== simd/plain_per_axis.inl ====
// A double for each axis, in standard C++. This file says what each operation does; avx2_per_axis.inl has the same.

using PerAxis = Vec3d;

VOXWALK_INLINE PerAxis onEachAxis(double value) noexcept { return {value, value, value}; }

template <class T>
VOXWALK_INLINE PerAxis perAxis(const Vec<T, 3>& v) noexcept {
    return v.template as<double>();
}

VOXWALK_INLINE PerAxis perAxis(const KeptPerAxis& kept) noexcept { return {kept.lane[0], kept.lane[1], kept.lane[2]}; }

VOXWALK_INLINE void keep(KeptPerAxis& kept, PerAxis a) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) kept.lane[i] = a[i];
}

/// Cut off to whole numbers, which must fit. The barrier keeps the conversion behind the test that says so.
VOXWALK_INLINE Vec3i wholeParts(PerAxis a) noexcept {
    return Vec3i::from([&](int i) { return static_cast<std::int32_t>(opaque(a[i])); });
}

/// The same, packed, and back.
VOXWALK_INLINE PackedCell packedWholeParts(PerAxis a) noexcept { return packedCell(wholeParts(a)); }

VOXWALK_INLINE PerAxis unpacked(PackedCell cell) noexcept {
    return PerAxis::from([&](int i) { return static_cast<double>(static_cast<std::uint16_t>(cell >> 16 * i)); });
}

VOXWALK_INLINE PerAxis lower(PerAxis a, PerAxis b) noexcept {
    return PerAxis::from([&](int i) { return lesser(a[i], b[i]); });
}

VOXWALK_INLINE PerAxis higher(PerAxis a, PerAxis b) noexcept {
    return PerAxis::from([&](int i) { return greater(a[i], b[i]); });
}

VOXWALK_INLINE PerAxis magnitudes(PerAxis a) noexcept {
    return PerAxis::from([&](int i) { return magnitudeOf(a[i]); });
}

/// For magnitudes below 2^62.
VOXWALK_INLINE PerAxis floors(PerAxis a) noexcept {
    return PerAxis::from([&](int i) { return static_cast<double>(floorOf(a[i])); });
}

/// `a`, negated on the axes where `by` is negative.
VOXWALK_INLINE PerAxis mirrored(PerAxis a, PerAxis by) noexcept {
    return PerAxis::from([&](int i) { return a[i] * signOf(by[i]); });
}

/// A bit for each axis that is negative. Here and in `mirrored`, a zero may count as either.
VOXWALK_INLINE unsigned negativeAxes(PerAxis a) noexcept {
    return static_cast<unsigned>(bitsOf(a.x) >> 63 | bitsOf(a.y) >> 63 << 1 | bitsOf(a.z) >> 63 << 2);
}

VOXWALK_INLINE bool isAnyBelow(PerAxis a, double limit) noexcept { return lesser(lesser(a.x, a.y), a.z) < limit; }
VOXWALK_INLINE bool isAnyEqual(PerAxis a, PerAxis b) noexcept { return a.x == b.x || a.y == b.y || a.z == b.z; }

/// `yes` on the axes where `test` is zero, and `no` on the others.
VOXWALK_INLINE PerAxis whereZero(PerAxis test, PerAxis yes, PerAxis no) noexcept {
    return PerAxis::from([&](int i) { return test[i] == 0 ? yes[i] : no[i]; });
}

/// The first and the second number of the pairs xy, xz and yz.
VOXWALK_INLINE PerAxis firstOfPairs(PerAxis a) noexcept { return {a.x, a.x, a.y}; }
VOXWALK_INLINE PerAxis secondOfPairs(PerAxis a) noexcept { return {a.y, a.z, a.z}; }

}  // namespace voxwalk::inline VOXWALK_ISA::detail::neon
#endif

// ==== query/bundle.hpp ====
// What passes between a batch and the vector kernels, which know neither its line type nor its voxel type.

#include <cstddef>
#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Coordinates have 14 bits in the kernels, and floats would blur the cells of a wider master cell.
inline constexpr int deepestBundleLevel = 6;

/// A ray's number has 15 bits there.
inline constexpr int largestBundle = 1 << 15;

/// Rays that have found their first occupied cell, in no fixed order. A ray that is never reported hits nothing.
struct Findings {
    static constexpr int capacity = 128;

    /// Beside the entry axes 0, 1 and 2:
    static constexpr std::int32_t crossed = 3;  ///< The ray hits the cell, but the face is in doubt.
    static constexpr std::int32_t inDoubt = 4;  ///< The ray hits nothing before the cell, and perhaps not that.
    static constexpr std::int32_t unfit = 5;    ///< The ray was not traced. Only `ray` is set.

    int count = 0;
    std::int32_t ray[capacity];
    std::int32_t verdict[capacity];
    std::int32_t cell[3][capacity];
    std::uint32_t leaf[capacity];
};

/// A set of a packet's rays has 64 bits.
inline constexpr int largestPacket = 64;

/// Neighbouring rays whose first occupied cells are in one brick, and are entered through a face that is not in doubt.
struct BrickFindings {
    int first;  ///< The ray that bit 0 of `rays` stands for.
    std::uint64_t rays;
    std::uint32_t leaf;
    std::int32_t corner[3];
    bool hasVoxels;                     ///< Whether the kernels, if they have written the Hits, have put the voxels in.
    std::int32_t entry[largestPacket];  ///< For each of those rays, its part plus 64 times its entry axis.
};

/// The bytes of a Hit<float, V> whose voxel fits in a link.
struct HitRecord {
    std::int32_t cell[3];
    std::int32_t normal[3];
    float t;
    std::uint32_t voxel;
};

/// Rays for the kernels. Rays with any tMin but zero come back unfit.
///
/// One whose tMin is -0 may stand for a line from which it differs by two roundings in each number, so long as its
/// origin has the same floor and is whole only if the line's is. Any other may differ by one rounding of tMax.
struct Bundle {
    const Ray3f* rays;
    int count;
    Vec3f corner;  ///< The master cell's corner, in the rays' frame.
    Box3i bounds;  ///< Whole parts of the master cell that hold every occupied cell, from its corner.
    Ties ties;
    bool areEndsOpen;
    bool readsVoxels;

    /// If set, the rays are the lines themselves, and the kernels write each one's Hit before they report it with an
    /// entry axis. Its voxel may be left to the reader.
    HitRecord* hits;
    const Word* wordRecords;  ///< The records of the volume, if a voxel is exactly a word.

    // These are only to be prefetched, and go on past the bundle.
    const void* lines;
    std::size_t lineSize;
    const void* answers;
    std::size_t answerSize;

    const void* reader;
    void (*clear)(const void* reader, int first, int end);  ///< Called for each ray before it can be found.
    void (*read)(const void* reader, const Findings&);
    void (*readBrick)(const void* reader, const BrickFindings&);
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/lookahead.hpp ====
// Asks for a batch's memory a little at a time, between the steps of a kernel.

#include <cstddef>
#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The kernels read rays and write answers in bursts, between which the processor's own prefetcher loses the thread.
class Lookahead {
public:
    VOXWALK_ALWAYS_INLINE explicit Lookahead(const Bundle& bundle) noexcept
        : lines_(reinterpret_cast<std::uintptr_t>(bundle.lines)),
          lineSize_(bundle.lineSize),
          answers_(reinterpret_cast<std::uintptr_t>(bundle.answers)),
          answerSize_(bundle.answerSize) {}

    /// The rays before `end` have been read.
    VOXWALK_ALWAYS_INLINE void pass(int end) noexcept {
        next_ = greater(next_, static_cast<std::size_t>(end));
        limit_ = static_cast<std::size_t>(end) + distance;
    }

    /// Asks for `Count` more lines and their answers. The addresses need not exist.
    template <std::size_t Count>
    VOXWALK_ALWAYS_INLINE void advance() noexcept {
        const std::size_t first = next_;
        next_ = lesser(first + Count, limit_);
        VOXWALK_UNROLL
        for (std::size_t i = 0; i < Count; i += raysPerLine) {
            // NOLINTBEGIN(performance-no-int-to-ptr)
            prefetch(reinterpret_cast<const void*>(lines_ + (first + i) * lineSize_));
            prefetch(reinterpret_cast<const void*>(answers_ + (first + i) * answerSize_));
            // NOLINTEND(performance-no-int-to-ptr)
        }
    }

private:
    static constexpr std::size_t distance = 2048;
    static constexpr std::size_t raysPerLine = 64 / sizeof(Ray3f);

    std::uintptr_t lines_;
    std::size_t lineSize_;
    std::uintptr_t answers_;
    std::size_t answerSize_;
    std::size_t next_ = 0;
    std::size_t limit_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/portable_mirror.hpp ====
// Mirroring a set of parts with ordinary integers. This is the portable path, and the GPU's.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail::portable {

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(unsigned partFlip) noexcept : partFlip_(partFlip) {}

    /// Bit i of the result is bit i ^ partFlip of `parts`. Each bit of partFlip swaps neighbouring groups of its size.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t parts) const noexcept {
        VOXWALK_UNROLL
        for (unsigned size = 1; size < partCount; size *= 2) {
            const std::uint64_t lowGroups = allParts / ((std::uint64_t{1} << size) + 1);
            const unsigned by = partFlip_ & size;
            parts = (parts >> by & lowGroups) | (parts << by & ~lowGroups);
        }
        return parts;
    }

private:
    unsigned partFlip_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable

namespace voxwalk::inline VOXWALK_ISA::detail::portable {

// ==== simd/plain_per_axis.inl ====
// A double for each axis, in standard C++. This file says what each operation does; avx2_per_axis.inl has the same.

using PerAxis = Vec3d;

VOXWALK_INLINE PerAxis onEachAxis(double value) noexcept { return {value, value, value}; }

template <class T>
VOXWALK_INLINE PerAxis perAxis(const Vec<T, 3>& v) noexcept {
    return v.template as<double>();
}

VOXWALK_INLINE PerAxis perAxis(const KeptPerAxis& kept) noexcept { return {kept.lane[0], kept.lane[1], kept.lane[2]}; }

VOXWALK_INLINE void keep(KeptPerAxis& kept, PerAxis a) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) kept.lane[i] = a[i];
}

/// Cut off to whole numbers, which must fit. The barrier keeps the conversion behind the test that says so.
VOXWALK_INLINE Vec3i wholeParts(PerAxis a) noexcept {
    return Vec3i::from([&](int i) { return static_cast<std::int32_t>(opaque(a[i])); });
}

/// The same, packed, and back.
VOXWALK_INLINE PackedCell packedWholeParts(PerAxis a) noexcept { return packedCell(wholeParts(a)); }

VOXWALK_INLINE PerAxis unpacked(PackedCell cell) noexcept {
    return PerAxis::from([&](int i) { return static_cast<double>(static_cast<std::uint16_t>(cell >> 16 * i)); });
}

VOXWALK_INLINE PerAxis lower(PerAxis a, PerAxis b) noexcept {
    return PerAxis::from([&](int i) { return lesser(a[i], b[i]); });
}

VOXWALK_INLINE PerAxis higher(PerAxis a, PerAxis b) noexcept {
    return PerAxis::from([&](int i) { return greater(a[i], b[i]); });
}

VOXWALK_INLINE PerAxis magnitudes(PerAxis a) noexcept {
    return PerAxis::from([&](int i) { return magnitudeOf(a[i]); });
}

/// For magnitudes below 2^62.
VOXWALK_INLINE PerAxis floors(PerAxis a) noexcept {
    return PerAxis::from([&](int i) { return static_cast<double>(floorOf(a[i])); });
}

/// `a`, negated on the axes where `by` is negative.
VOXWALK_INLINE PerAxis mirrored(PerAxis a, PerAxis by) noexcept {
    return PerAxis::from([&](int i) { return a[i] * signOf(by[i]); });
}

/// A bit for each axis that is negative. Here and in `mirrored`, a zero may count as either.
VOXWALK_INLINE unsigned negativeAxes(PerAxis a) noexcept {
    return static_cast<unsigned>(bitsOf(a.x) >> 63 | bitsOf(a.y) >> 63 << 1 | bitsOf(a.z) >> 63 << 2);
}

VOXWALK_INLINE bool isAnyBelow(PerAxis a, double limit) noexcept { return lesser(lesser(a.x, a.y), a.z) < limit; }
VOXWALK_INLINE bool isAnyEqual(PerAxis a, PerAxis b) noexcept { return a.x == b.x || a.y == b.y || a.z == b.z; }

/// `yes` on the axes where `test` is zero, and `no` on the others.
VOXWALK_INLINE PerAxis whereZero(PerAxis test, PerAxis yes, PerAxis no) noexcept {
    return PerAxis::from([&](int i) { return test[i] == 0 ? yes[i] : no[i]; });
}

/// The first and the second number of the pairs xy, xz and yz.
VOXWALK_INLINE PerAxis firstOfPairs(PerAxis a) noexcept { return {a.x, a.x, a.y}; }
VOXWALK_INLINE PerAxis secondOfPairs(PerAxis a) noexcept { return {a.y, a.z, a.z}; }

// ==== query/kernels/descend.inl ====
// One line's descent, nearest part first.

// ==== query/kernels/aim.inl ====
// Making the Probe of a plain line.

VOXWALK_INLINE PerAxis pointAt(PerAxis origin, PerAxis speed, double t) noexcept {
    return lower(origin + speed * t, onEachAxis(Probe::farthest));
}

/// An end that is given as a point is exact, so under `open` a plane there is left out.
template <Line3 L>
VOXWALK_INLINE void aimProbe(Probe& probe, const L& line, Rules rules) noexcept {
    PerAxis from = perAxis(originOf(line));
    PerAxis head = perAxis(headOf(line));
    PerAxis direction = RayLine<L> ? head : head - from;
    if (isAnyEqual(direction, onEachAxis(0))) [[unlikely]] {
        // On an axis at rest, the middle of the cell changes no cell and leaves no doubt. These speeds are too small to
        // leave it, spare a division by zero, and keep two such axes from tying.
        from = whereZero(direction, floors(from) + onEachAxis(0.5), from);
        head = whereZero(direction, from, head);
        direction = whereZero(direction, perAxis(Vec3d{0x1p-200, 0x1p-300, 0x1p-400}), direction);
    }
    const PerAxis speed = magnitudes(direction);
    const PerAxis origin = mirrored(from, direction);
    keep(probe.direction, direction);
    keep(probe.origin, origin);
    keep(probe.weight, secondOfPairs(speed) / (firstOfPairs(speed) + secondOfPairs(speed)));

    const PerAxis slack = onEachAxis(Probe::slack);
    const bool isClosed = rules.ends == Ends::closed;
    PerAxis start = origin;
    if (detail::magnitudeBits(tMinOf(line)) != 0 || isClosed) [[unlikely]] {
        start = higher(pointAt(origin, speed, tMinOf(line)), onEachAxis(-Probe::farthest)) - slack;
    }
    PerAxis end = onEachAxis(Probe::farthest);
    if constexpr (SegmentLine<L>) {
        end = mirrored(head, direction) + (isClosed ? slack : onEachAxis(0));
    } else if (exponentOf(line.tMax) < 100) {
        end = pointAt(origin, speed, line.tMax) + slack;
    }
    keep(probe.start, start);
    keep(probe.end, end);

    keep(probe.lean, onEachAxis(0));
    if (isAnyEqual(firstOfPairs(speed), secondOfPairs(speed)) && rules.ties == Ties::faceConnected) [[unlikely]] {
        keep(probe.lean,
             perAxis(Vec3d::from([&](int p) { return leanOfDiagonal(line, firstAxis(p), secondAxis(p)); })));
    }
}

/// Makes the probe start in `cell`, which is on its walk.
VOXWALK_INLINE void startIn(Probe& probe, const Vec3i& cell) noexcept {
    keep(probe.start, mirrored(perAxis(cell) + onEachAxis(0.5), perAxis(probe.direction)));
}

/// The offsets of a point, as in projection.hpp. Each is positive where the line reaches the point on the projection's
/// first axis later than on its second.
VOXWALK_INLINE PerAxis offsetsOfPoint(const Probe& probe, PerAxis point) noexcept {
    const PerAxis apart = point - perAxis(probe.origin);
    return (firstOfPairs(apart) + secondOfPairs(apart)) * perAxis(probe.weight) +
           (perAxis(probe.lean) - secondOfPairs(apart));
}

// ==== query/kernels/judge.inl ====
// Whether a line crosses the unit cell that its descent has come to, and through which faces.

// The order in which the line crosses the three planes through a corner. Each digit is the axis for one set of negative
// offsets, the last digit for none. Two sets cannot occur.
VOXWALK_INLINE int firstCrossed(PerAxis offsets) noexcept { return 0x01010022 >> 4 * negativeAxes(offsets) & 3; }
VOXWALK_INLINE int lastCrossed(PerAxis offsets) noexcept { return 0x22001010 >> 4 * negativeAxes(offsets) & 3; }

/// False if the line clearly misses the cell at `corner`, which is mirrored. Otherwise fills in `found`, but its leaf.
VOXWALK_INLINE bool judgeCell(const Probe& probe, PerAxis corner, Detail wanted, FoundCell& found) noexcept {
    const PerAxis half = onEachAxis(0.5);
    const PerAxis ofNearCorner = offsetsOfPoint(probe, corner);
    const PerAxis ofCentre = ofNearCorner + (perAxis(probe.weight) - half);

    // The least distance by which anything that matters is decided.
    PerAxis clearance = half - magnitudes(ofCentre);
    if (isAnyBelow(clearance, -Probe::margin)) return false;

    const Vec3i cell = wholeParts(mirrored(corner + half, perAxis(probe.direction)) - half);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) found.cell[i] = cell[i];

    const PerAxis pastStart = corner - perAxis(probe.start);
    clearance = lower(clearance, lower(pastStart + onEachAxis(1), perAxis(probe.end) - corner));
    bool mayStartInside = false;
    if (wanted != Detail::cell) {
        clearance = lower(clearance, magnitudes(ofNearCorner));
        found.entryAxis = lastCrossed(ofNearCorner);
        mayStartInside = hasBit(negativeAxes(pastStart - onEachAxis(Probe::margin)), found.entryAxis);
    }
    if (wanted == Detail::entryAndExit) {
        const PerAxis ofFarCorner = ofCentre + (perAxis(probe.weight) - half);
        clearance = lower(clearance, magnitudes(ofFarCorner));
        found.exitAxis = firstCrossed(ofFarCorner);
    }
    found.isClear = !mayStartInside && !isAnyBelow(clearance, Probe::margin);
    return true;
}

/// None is negative.
VOXWALK_INLINE Vec3i nearestWholes(PerAxis a) noexcept { return wholeParts(a + onEachAxis(0.5)); }

/// On the scale of PackedOffsets.
VOXWALK_INLINE PerAxis packedWeights(const Probe& probe) noexcept {
    return perAxis(probe.weight) * double{PackedOffsets::edge};
}

/// Goes through the parts of one pool cell at a time.
class Descender {
public:
    /// The descent is prepared.
    VOXWALK_INLINE Descender(const PoolView& pool, Descent& descent) noexcept
        : pool_(pool), descent_(descent), mirror_(descent.partFlip), depth_(descent.depth) {}

    VOXWALK_INLINE void enterMasterCell() noexcept {
        const ZoneSize& size = tables().sizeAt[pool_.master.level];
        const PerAxis half = onEachAxis(size.halfEdge);
        const PerAxis centre = mirrored(perAxis(pool_.master.corner) + half, perAxis(descent_.probe.direction));
        enterZone(masterCell, size, centre - half);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        for (;;) {
            if (cell_.partsLeft == 0) {
                if (depth_ == 0) return false;
                resume();
            }
            const std::uint64_t part = static_cast<unsigned>(lowestBit(cell_.partsLeft));
            cell_.partsLeft &= cell_.partsLeft - 1;
            if (cell_.shift != 0) {
                enter(part);
            } else if (descent_.zone.tier != 0) [[unlikely]] {
                enterInnerZone(part);
            } else if (mayCross(part)) {
                suspend();
                descent_.depth = depth_;
                return true;
            }
        }
    }

private:
    VOXWALK_INLINE static const ZoneTables& tables() noexcept { return descentTables().zones; }

    /// Field by field, as a load that does not match an earlier store stalls.
    VOXWALK_INLINE static void copy(Zone& to, const Zone& from) noexcept {
        keep(to.corner, perAxis(from.corner));
        to.depth = opaque(from.depth);
        to.last = opaque(from.last);
        to.tier = opaque(from.tier);
    }

    /// Keeps the parts that are left for later.
    VOXWALK_INLINE void suspend() noexcept { descent_.stack.push(depth_, cell_); }

    /// Goes back to the smallest cell that has parts left.
    VOXWALK_INLINE void resume() noexcept {
        while (depth_ <= descent_.zone.depth) [[unlikely]] {
            copy(descent_.zone, descent_.zonesAround[descent_.zone.tier]);
        }
        cell_ = descent_.stack[--depth_];
    }

    /// Opens a part, and moves into it unless the line misses all that it holds, which is the usual case.
    VOXWALK_INLINE void enter(std::uint64_t part) noexcept {
        const std::uint32_t index = indexOf(part);
        OpenCell inner = placeOf(part);
        open(inner, index);
        if (inner.partsLeft == 0) return;
        suspend();
        cell_ = inner;
        descent_.found.leaf = index;
    }

    /// For a part of a brick.
    VOXWALK_INLINE bool mayCross(std::uint64_t part) noexcept {
        prefetch(pool_.form + descent_.found.leaf);  // the caller branches on it to read the voxel
        const PerAxis corner = perAxis(descent_.zone.corner) + unpacked(positionOf(part));
        return judgeCell(descent_.probe, corner, descent_.wanted, descent_.found);
    }

    VOXWALK_INLINE void enterInnerZone(std::uint64_t part) noexcept {
        const Zone& outer = descent_.zone;
        copy(descent_.zonesAround[outer.tier - 1], outer);
        const ZoneSize& size = tables().sizeAt[Zone::levels * outer.tier - 1];
        suspend();
        enterZone(indexOf(part), size, perAxis(outer.corner) + unpacked(positionOf(part)) * (2 * size.halfEdge));
    }

    /// Works out its offsets afresh, and opens it. It has no parts left if the line misses it.
    VOXWALK_INLINE void enterZone(std::uint32_t index, const ZoneSize& size, PerAxis corner) noexcept {
        const Probe& probe = descent_.probe;
        Zone& zone = descent_.zone;
        zone.tier = size.tier;
        zone.depth = depth_;
        cell_.partsLeft = 0;

        const PerAxis offsets = offsetsOfPoint(probe, corner) * size.offsetsPerCell +
                                (packedWeights(probe) + onEachAxis(PackedOffsets::bias));
        // The walk's first and last unit cells, from the corner. Their floors come first, as a difference may round.
        const PerAxis first = floors(perAxis(probe.start)) - corner;
        const PerAxis last = (onEachAxis(-1) - corner) - floors(-perAxis(probe.end));
        const PerAxis lastCell = onEachAxis(size.lastCell);
        const PerAxis withinRange = lower(offsets, onEachAxis(PackedOffsets::limit - 1) - offsets);
        if (isAnyBelow(lower(withinRange, lower(last, lastCell - first)), 0)) return;

        keep(zone.corner, corner);
        zone.last = isAnyBelow(lastCell - last, 0) ? Zone::beyond : packedWholeParts(last * size.grainsPerCell);
        cell_ = {.offsets = PackedOffsets::of(nearestWholes(offsets)), .shift = size.shift};
        if (isAnyBelow(first, 0)) {
            openHere(index);
        } else {
            openAround(packedWholeParts(first * size.grainsPerCell), index);
        }
    }

    /// Opens the pool cells around the first grain, down to the smallest. None has to wait for the parts of the last.
    VOXWALK_INLINE void openAround(PackedCell first, std::uint32_t index) noexcept {
        // Where the whole line is in one part, no other can be crossed.
        if (descent_.zone.endsInside()) {
            const std::uint64_t differing = differingBits(first, descent_.zone.last);
            while (cell_.shift != 0 && differing >> cell_.shift == 0) {
                const std::uint64_t own = partHolding(first, cell_.shift);
                if (!findPart(index, own)) return;
                cell_ = placeOf(own);
            }
        }
        for (;;) {
            openHere(index);
            const std::uint64_t own = partHolding(first, cell_.shift);
            const std::uint64_t ownBit = bitAt(static_cast<int>(own));
            cell_.partsLeft &= partsFrom(static_cast<int>(own));
            if (cell_.shift == 0) {
                if (descent_.after != nullptr && descent_.zone.tier == 0) cell_.partsLeft &= ~ownBit;
                return;
            }
            if (!findPart(index, own)) return;
            cell_.partsLeft &= ~ownBit;
            suspend();
            cell_ = placeOf(own);
        }
    }

    VOXWALK_INLINE void openHere(std::uint32_t index) noexcept {
        descent_.found.leaf = index;
        open(cell_, index);
    }

    /// Moves `index` on to a part of that pool cell. False if the part is empty.
    VOXWALK_INLINE bool findPart(std::uint32_t& index, std::uint64_t mirroredPart) const noexcept {
        const std::uint32_t part = static_cast<std::uint32_t>(mirroredPart) ^ descent_.partFlip;
        const std::uint64_t occupancy = descent_.occupancy[index];
        if (!hasBit(occupancy, static_cast<int>(part))) return occupancy == 0;
        index = descent_.links[index] + part;
        return true;
    }

    /// The pool cell that is or holds an occupied part.
    [[nodiscard]] VOXWALK_INLINE std::uint32_t indexOf(std::uint64_t part) const noexcept {
        if (cell_.link < 0) [[unlikely]] {
            forgetMemory();  // keeps this a branch
            return static_cast<std::uint32_t>(~cell_.link);
        }
        return static_cast<std::uint32_t>(cell_.link) + (static_cast<std::uint32_t>(part) ^ descent_.partFlip);
    }

    [[nodiscard]] VOXWALK_INLINE PackedCell positionOf(std::uint64_t part) const noexcept {
        return 4 * cell_.position + tables().positionOf[part];
    }

    /// A part that is not yet opened.
    [[nodiscard]] VOXWALK_INLINE OpenCell placeOf(std::uint64_t part) const noexcept {
        forgetMemory();  // the line's numbers would take the cells' registers
        return {.offsets = descent_.strides.ofPart(part, cell_.offsets),
                .position = positionOf(part),
                .shift = cell_.shift - 2};
    }

    /// Reads a pool cell, and keeps the parts that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_INLINE void open(OpenCell& cell, std::uint32_t index) const noexcept {
        cell.partsLeft = crossed(cell, 0) & crossed(cell, 1) & crossed(cell, 2);
        if (descent_.zone.endsInside()) {
            // Along the line, x + y + z only grows. A cell that is past the end on some axis may get any parts.
            const PackedCell lastPart = descent_.zone.last >> cell.shift & tables().bitsAtShift[cell.shift];
            cell.partsLeft &= tables().partsUpToSum[lesser<std::uint64_t>(sumOfAxes(lastPart - 4 * cell.position), 9)];
        }
        const std::uint64_t occupied = mirror_(descent_.occupancy[index]);
        if (occupied != 0) [[likely]] {  // see PoolView::occupancy
            cell.partsLeft = opaque(cell.partsLeft) & occupied;
            // A brick's link is of no use here, but the caller will soon want it for the voxel.
            cell.link = static_cast<std::int32_t>(descent_.links[index]);
        } else {
            cell.link = ~static_cast<std::int32_t>(index);
        }
    }

    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(const OpenCell& cell, int p) const noexcept {
        return descentTables().crossings.partsOf[p][descent_.patterns[p][PackedOffsets::stepOf(cell.offsets, p)]];
    }

    const PoolView& pool_;
    Descent& descent_;
    Mirror mirror_;
    std::uint64_t depth_;
    OpenCell cell_;
};

template <Line3 L>
VOXWALK_INLINE void prepare(Descent& descent, const PoolView& pool, const L& line) noexcept {
    aimProbe(descent.probe, line, descent.rules);
    if (descent.after != nullptr) [[unlikely]] {
        startIn(descent.probe, *descent.after);
    }
    const Vec3i weights = nearestWholes(packedWeights(descent.probe));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) descent.patterns[p] = descentTables().crossings.rowOf(weights[p]);
    descent.strides.set(weights);
    descent.occupancy = pool.occupancy;
    forgetMemory();  // one wide load of both pointers would stall on the two stores that the caller has just made
    descent.links = pool.link;
    descent.partFlip = partFlipOf(negativeAxes(perAxis(descent.probe.direction)));
    descent.depth = 0;
    descent.hasStarted = true;
}

/// `line` is plain, and the pool is not empty.
template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE bool descend(const PoolView& pool, const L& line, Descent& descent) noexcept {
    const bool isFirst = !descent.hasStarted;
    if (isFirst) prepare(descent, pool, line);
    Descender descender(pool, descent);
    if (isFirst) descender.enterMasterCell();
    return descender.next();
}
}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable

#ifdef VOXWALK_HAS_NEON
namespace voxwalk::inline VOXWALK_ISA::detail::neon {

// ==== query/kernels/mirror.inl ====
// Mirroring a set of parts with byte shuffles.

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(unsigned partFlip) noexcept
        : byteOrder_(load<SixteenBytes>(mirrorTables.byteOrder[partFlip / 8])),
          fromLow_(load<SixteenBytes>(mirrorTables.fromNibble[partFlip % 8])),
          fromHigh_(load<SixteenBytes>(mirrorTables.fromNibble[(partFlip % 8) ^ 4])) {}

    /// Bit i of the result is bit i ^ partFlip of `parts`.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t parts) const noexcept {
        using Longs = std::uint64_t __attribute__((vector_size(16)));
        const SixteenBytes bytes = shuffleSixteen(SixteenBytes(Longs{parts, 0}), byteOrder_);
        return Longs(shuffleSixteen(fromLow_, bytes & lowNibbles_) |
                     shuffleSixteen(fromHigh_, SixteenBytes(Longs(bytes) >> 4) & lowNibbles_))[0];
    }

private:
    SixteenBytes byteOrder_;
    SixteenBytes fromLow_;
    SixteenBytes fromHigh_;
    SixteenBytes lowNibbles_ = settled(SixteenBytes{} + 15);  // g++ would build it anew in every step
};

// ==== query/kernels/descend.inl ====
// One line's descent, nearest part first.

// ==== query/kernels/aim.inl ====
// Making the Probe of a plain line.

VOXWALK_INLINE PerAxis pointAt(PerAxis origin, PerAxis speed, double t) noexcept {
    return lower(origin + speed * t, onEachAxis(Probe::farthest));
}

/// An end that is given as a point is exact, so under `open` a plane there is left out.
template <Line3 L>
VOXWALK_INLINE void aimProbe(Probe& probe, const L& line, Rules rules) noexcept {
    PerAxis from = perAxis(originOf(line));
    PerAxis head = perAxis(headOf(line));
    PerAxis direction = RayLine<L> ? head : head - from;
    if (isAnyEqual(direction, onEachAxis(0))) [[unlikely]] {
        // On an axis at rest, the middle of the cell changes no cell and leaves no doubt. These speeds are too small to
        // leave it, spare a division by zero, and keep two such axes from tying.
        from = whereZero(direction, floors(from) + onEachAxis(0.5), from);
        head = whereZero(direction, from, head);
        direction = whereZero(direction, perAxis(Vec3d{0x1p-200, 0x1p-300, 0x1p-400}), direction);
    }
    const PerAxis speed = magnitudes(direction);
    const PerAxis origin = mirrored(from, direction);
    keep(probe.direction, direction);
    keep(probe.origin, origin);
    keep(probe.weight, secondOfPairs(speed) / (firstOfPairs(speed) + secondOfPairs(speed)));

    const PerAxis slack = onEachAxis(Probe::slack);
    const bool isClosed = rules.ends == Ends::closed;
    PerAxis start = origin;
    if (detail::magnitudeBits(tMinOf(line)) != 0 || isClosed) [[unlikely]] {
        start = higher(pointAt(origin, speed, tMinOf(line)), onEachAxis(-Probe::farthest)) - slack;
    }
    PerAxis end = onEachAxis(Probe::farthest);
    if constexpr (SegmentLine<L>) {
        end = mirrored(head, direction) + (isClosed ? slack : onEachAxis(0));
    } else if (exponentOf(line.tMax) < 100) {
        end = pointAt(origin, speed, line.tMax) + slack;
    }
    keep(probe.start, start);
    keep(probe.end, end);

    keep(probe.lean, onEachAxis(0));
    if (isAnyEqual(firstOfPairs(speed), secondOfPairs(speed)) && rules.ties == Ties::faceConnected) [[unlikely]] {
        keep(probe.lean,
             perAxis(Vec3d::from([&](int p) { return leanOfDiagonal(line, firstAxis(p), secondAxis(p)); })));
    }
}

/// Makes the probe start in `cell`, which is on its walk.
VOXWALK_INLINE void startIn(Probe& probe, const Vec3i& cell) noexcept {
    keep(probe.start, mirrored(perAxis(cell) + onEachAxis(0.5), perAxis(probe.direction)));
}

/// The offsets of a point, as in projection.hpp. Each is positive where the line reaches the point on the projection's
/// first axis later than on its second.
VOXWALK_INLINE PerAxis offsetsOfPoint(const Probe& probe, PerAxis point) noexcept {
    const PerAxis apart = point - perAxis(probe.origin);
    return (firstOfPairs(apart) + secondOfPairs(apart)) * perAxis(probe.weight) +
           (perAxis(probe.lean) - secondOfPairs(apart));
}

// ==== query/kernels/judge.inl ====
// Whether a line crosses the unit cell that its descent has come to, and through which faces.

// The order in which the line crosses the three planes through a corner. Each digit is the axis for one set of negative
// offsets, the last digit for none. Two sets cannot occur.
VOXWALK_INLINE int firstCrossed(PerAxis offsets) noexcept { return 0x01010022 >> 4 * negativeAxes(offsets) & 3; }
VOXWALK_INLINE int lastCrossed(PerAxis offsets) noexcept { return 0x22001010 >> 4 * negativeAxes(offsets) & 3; }

/// False if the line clearly misses the cell at `corner`, which is mirrored. Otherwise fills in `found`, but its leaf.
VOXWALK_INLINE bool judgeCell(const Probe& probe, PerAxis corner, Detail wanted, FoundCell& found) noexcept {
    const PerAxis half = onEachAxis(0.5);
    const PerAxis ofNearCorner = offsetsOfPoint(probe, corner);
    const PerAxis ofCentre = ofNearCorner + (perAxis(probe.weight) - half);

    // The least distance by which anything that matters is decided.
    PerAxis clearance = half - magnitudes(ofCentre);
    if (isAnyBelow(clearance, -Probe::margin)) return false;

    const Vec3i cell = wholeParts(mirrored(corner + half, perAxis(probe.direction)) - half);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) found.cell[i] = cell[i];

    const PerAxis pastStart = corner - perAxis(probe.start);
    clearance = lower(clearance, lower(pastStart + onEachAxis(1), perAxis(probe.end) - corner));
    bool mayStartInside = false;
    if (wanted != Detail::cell) {
        clearance = lower(clearance, magnitudes(ofNearCorner));
        found.entryAxis = lastCrossed(ofNearCorner);
        mayStartInside = hasBit(negativeAxes(pastStart - onEachAxis(Probe::margin)), found.entryAxis);
    }
    if (wanted == Detail::entryAndExit) {
        const PerAxis ofFarCorner = ofCentre + (perAxis(probe.weight) - half);
        clearance = lower(clearance, magnitudes(ofFarCorner));
        found.exitAxis = firstCrossed(ofFarCorner);
    }
    found.isClear = !mayStartInside && !isAnyBelow(clearance, Probe::margin);
    return true;
}

/// None is negative.
VOXWALK_INLINE Vec3i nearestWholes(PerAxis a) noexcept { return wholeParts(a + onEachAxis(0.5)); }

/// On the scale of PackedOffsets.
VOXWALK_INLINE PerAxis packedWeights(const Probe& probe) noexcept {
    return perAxis(probe.weight) * double{PackedOffsets::edge};
}

/// Goes through the parts of one pool cell at a time.
class Descender {
public:
    /// The descent is prepared.
    VOXWALK_INLINE Descender(const PoolView& pool, Descent& descent) noexcept
        : pool_(pool), descent_(descent), mirror_(descent.partFlip), depth_(descent.depth) {}

    VOXWALK_INLINE void enterMasterCell() noexcept {
        const ZoneSize& size = tables().sizeAt[pool_.master.level];
        const PerAxis half = onEachAxis(size.halfEdge);
        const PerAxis centre = mirrored(perAxis(pool_.master.corner) + half, perAxis(descent_.probe.direction));
        enterZone(masterCell, size, centre - half);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        for (;;) {
            if (cell_.partsLeft == 0) {
                if (depth_ == 0) return false;
                resume();
            }
            const std::uint64_t part = static_cast<unsigned>(lowestBit(cell_.partsLeft));
            cell_.partsLeft &= cell_.partsLeft - 1;
            if (cell_.shift != 0) {
                enter(part);
            } else if (descent_.zone.tier != 0) [[unlikely]] {
                enterInnerZone(part);
            } else if (mayCross(part)) {
                suspend();
                descent_.depth = depth_;
                return true;
            }
        }
    }

private:
    VOXWALK_INLINE static const ZoneTables& tables() noexcept { return descentTables().zones; }

    /// Field by field, as a load that does not match an earlier store stalls.
    VOXWALK_INLINE static void copy(Zone& to, const Zone& from) noexcept {
        keep(to.corner, perAxis(from.corner));
        to.depth = opaque(from.depth);
        to.last = opaque(from.last);
        to.tier = opaque(from.tier);
    }

    /// Keeps the parts that are left for later.
    VOXWALK_INLINE void suspend() noexcept { descent_.stack.push(depth_, cell_); }

    /// Goes back to the smallest cell that has parts left.
    VOXWALK_INLINE void resume() noexcept {
        while (depth_ <= descent_.zone.depth) [[unlikely]] {
            copy(descent_.zone, descent_.zonesAround[descent_.zone.tier]);
        }
        cell_ = descent_.stack[--depth_];
    }

    /// Opens a part, and moves into it unless the line misses all that it holds, which is the usual case.
    VOXWALK_INLINE void enter(std::uint64_t part) noexcept {
        const std::uint32_t index = indexOf(part);
        OpenCell inner = placeOf(part);
        open(inner, index);
        if (inner.partsLeft == 0) return;
        suspend();
        cell_ = inner;
        descent_.found.leaf = index;
    }

    /// For a part of a brick.
    VOXWALK_INLINE bool mayCross(std::uint64_t part) noexcept {
        prefetch(pool_.form + descent_.found.leaf);  // the caller branches on it to read the voxel
        const PerAxis corner = perAxis(descent_.zone.corner) + unpacked(positionOf(part));
        return judgeCell(descent_.probe, corner, descent_.wanted, descent_.found);
    }

    VOXWALK_INLINE void enterInnerZone(std::uint64_t part) noexcept {
        const Zone& outer = descent_.zone;
        copy(descent_.zonesAround[outer.tier - 1], outer);
        const ZoneSize& size = tables().sizeAt[Zone::levels * outer.tier - 1];
        suspend();
        enterZone(indexOf(part), size, perAxis(outer.corner) + unpacked(positionOf(part)) * (2 * size.halfEdge));
    }

    /// Works out its offsets afresh, and opens it. It has no parts left if the line misses it.
    VOXWALK_INLINE void enterZone(std::uint32_t index, const ZoneSize& size, PerAxis corner) noexcept {
        const Probe& probe = descent_.probe;
        Zone& zone = descent_.zone;
        zone.tier = size.tier;
        zone.depth = depth_;
        cell_.partsLeft = 0;

        const PerAxis offsets = offsetsOfPoint(probe, corner) * size.offsetsPerCell +
                                (packedWeights(probe) + onEachAxis(PackedOffsets::bias));
        // The walk's first and last unit cells, from the corner. Their floors come first, as a difference may round.
        const PerAxis first = floors(perAxis(probe.start)) - corner;
        const PerAxis last = (onEachAxis(-1) - corner) - floors(-perAxis(probe.end));
        const PerAxis lastCell = onEachAxis(size.lastCell);
        const PerAxis withinRange = lower(offsets, onEachAxis(PackedOffsets::limit - 1) - offsets);
        if (isAnyBelow(lower(withinRange, lower(last, lastCell - first)), 0)) return;

        keep(zone.corner, corner);
        zone.last = isAnyBelow(lastCell - last, 0) ? Zone::beyond : packedWholeParts(last * size.grainsPerCell);
        cell_ = {.offsets = PackedOffsets::of(nearestWholes(offsets)), .shift = size.shift};
        if (isAnyBelow(first, 0)) {
            openHere(index);
        } else {
            openAround(packedWholeParts(first * size.grainsPerCell), index);
        }
    }

    /// Opens the pool cells around the first grain, down to the smallest. None has to wait for the parts of the last.
    VOXWALK_INLINE void openAround(PackedCell first, std::uint32_t index) noexcept {
        // Where the whole line is in one part, no other can be crossed.
        if (descent_.zone.endsInside()) {
            const std::uint64_t differing = differingBits(first, descent_.zone.last);
            while (cell_.shift != 0 && differing >> cell_.shift == 0) {
                const std::uint64_t own = partHolding(first, cell_.shift);
                if (!findPart(index, own)) return;
                cell_ = placeOf(own);
            }
        }
        for (;;) {
            openHere(index);
            const std::uint64_t own = partHolding(first, cell_.shift);
            const std::uint64_t ownBit = bitAt(static_cast<int>(own));
            cell_.partsLeft &= partsFrom(static_cast<int>(own));
            if (cell_.shift == 0) {
                if (descent_.after != nullptr && descent_.zone.tier == 0) cell_.partsLeft &= ~ownBit;
                return;
            }
            if (!findPart(index, own)) return;
            cell_.partsLeft &= ~ownBit;
            suspend();
            cell_ = placeOf(own);
        }
    }

    VOXWALK_INLINE void openHere(std::uint32_t index) noexcept {
        descent_.found.leaf = index;
        open(cell_, index);
    }

    /// Moves `index` on to a part of that pool cell. False if the part is empty.
    VOXWALK_INLINE bool findPart(std::uint32_t& index, std::uint64_t mirroredPart) const noexcept {
        const std::uint32_t part = static_cast<std::uint32_t>(mirroredPart) ^ descent_.partFlip;
        const std::uint64_t occupancy = descent_.occupancy[index];
        if (!hasBit(occupancy, static_cast<int>(part))) return occupancy == 0;
        index = descent_.links[index] + part;
        return true;
    }

    /// The pool cell that is or holds an occupied part.
    [[nodiscard]] VOXWALK_INLINE std::uint32_t indexOf(std::uint64_t part) const noexcept {
        if (cell_.link < 0) [[unlikely]] {
            forgetMemory();  // keeps this a branch
            return static_cast<std::uint32_t>(~cell_.link);
        }
        return static_cast<std::uint32_t>(cell_.link) + (static_cast<std::uint32_t>(part) ^ descent_.partFlip);
    }

    [[nodiscard]] VOXWALK_INLINE PackedCell positionOf(std::uint64_t part) const noexcept {
        return 4 * cell_.position + tables().positionOf[part];
    }

    /// A part that is not yet opened.
    [[nodiscard]] VOXWALK_INLINE OpenCell placeOf(std::uint64_t part) const noexcept {
        forgetMemory();  // the line's numbers would take the cells' registers
        return {.offsets = descent_.strides.ofPart(part, cell_.offsets),
                .position = positionOf(part),
                .shift = cell_.shift - 2};
    }

    /// Reads a pool cell, and keeps the parts that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_INLINE void open(OpenCell& cell, std::uint32_t index) const noexcept {
        cell.partsLeft = crossed(cell, 0) & crossed(cell, 1) & crossed(cell, 2);
        if (descent_.zone.endsInside()) {
            // Along the line, x + y + z only grows. A cell that is past the end on some axis may get any parts.
            const PackedCell lastPart = descent_.zone.last >> cell.shift & tables().bitsAtShift[cell.shift];
            cell.partsLeft &= tables().partsUpToSum[lesser<std::uint64_t>(sumOfAxes(lastPart - 4 * cell.position), 9)];
        }
        const std::uint64_t occupied = mirror_(descent_.occupancy[index]);
        if (occupied != 0) [[likely]] {  // see PoolView::occupancy
            cell.partsLeft = opaque(cell.partsLeft) & occupied;
            // A brick's link is of no use here, but the caller will soon want it for the voxel.
            cell.link = static_cast<std::int32_t>(descent_.links[index]);
        } else {
            cell.link = ~static_cast<std::int32_t>(index);
        }
    }

    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(const OpenCell& cell, int p) const noexcept {
        return descentTables().crossings.partsOf[p][descent_.patterns[p][PackedOffsets::stepOf(cell.offsets, p)]];
    }

    const PoolView& pool_;
    Descent& descent_;
    Mirror mirror_;
    std::uint64_t depth_;
    OpenCell cell_;
};

template <Line3 L>
VOXWALK_INLINE void prepare(Descent& descent, const PoolView& pool, const L& line) noexcept {
    aimProbe(descent.probe, line, descent.rules);
    if (descent.after != nullptr) [[unlikely]] {
        startIn(descent.probe, *descent.after);
    }
    const Vec3i weights = nearestWholes(packedWeights(descent.probe));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) descent.patterns[p] = descentTables().crossings.rowOf(weights[p]);
    descent.strides.set(weights);
    descent.occupancy = pool.occupancy;
    forgetMemory();  // one wide load of both pointers would stall on the two stores that the caller has just made
    descent.links = pool.link;
    descent.partFlip = partFlipOf(negativeAxes(perAxis(descent.probe.direction)));
    descent.depth = 0;
    descent.hasStarted = true;
}

/// `line` is plain, and the pool is not empty.
template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE bool descend(const PoolView& pool, const L& line, Descent& descent) noexcept {
    const bool isFirst = !descent.hasStarted;
    if (isFirst) prepare(descent, pool, line);
    Descender descender(pool, descent);
    if (isFirst) descender.enterMasterCell();
    return descender.next();
}

// ==== query/kernels/vector_kernels.inl ====
// Every kernel, in the order in which they build on each other. Included once for each lane type.

// clang-format off

// ==== query/kernels/lane_rays.inl ====
// Rays across the lanes: loading them, and the cells between which they run.

/// The numbers of a Ray3f in each lane, as they were given.
struct RayFields {
    Floats origin[3];
    Floats direction[3];
    Floats tMin;
    Floats tMax;
};

/// Loads the ray at `rayOf(lane)` into each lane.
template <class RayOf>
VOXWALK_INLINE RayFields loadFields(RayOf rayOf) noexcept {
    Floats field[8];
    loadRecords(field, rayOf);
    return {{field[0], field[1], field[2]}, {field[3], field[4], field[5]}, field[6], field[7]};
}

VOXWALK_INLINE void storeFields(const RayFields& fields, Ray3f* rays) noexcept {
    const auto& [origin, direction, tMin, tMax] = fields;
    const Floats field[8] = {origin[0], origin[1], origin[2], direction[0], direction[1], direction[2], tMin, tMax};
    storeRecords(field, [rays](int lane) { return rays + lane; });
}

/// The bits of the float 2^exponent, or the top 32 of that double.
template <Real T = float>
constexpr std::int32_t bitsOfPower(int exponent) noexcept {
    return (exponent + FloatFormat<T>::bias) << FloatFormat<T>::fractionBits % 32;
}

/// Replaces those rays with a harmless one, which goes nowhere.
VOXWALK_INLINE void dropLanes(const Bundle& bundle, unsigned lanes, RayFields& ray) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        ray.origin[i] = Floats(selectLanes(lanes, Ints(splat<Floats>(bundle.corner[i])), Ints(ray.origin[i])));
        ray.direction[i] = Floats(selectLanes(lanes, Ints{}, Ints(ray.direction[i])));
    }
    ray.tMax = Floats(selectLanes(lanes, Ints{}, Ints(ray.tMax)));
}

/// In the sign bit, whether a coordinate of the origin is so near zero that it might be flushed.
VOXWALK_INLINE Ints hasTinyOrigin(const RayFields& ray) noexcept {
    // Zero wraps around, and so does not count.
    const auto below = [&](int i) { return Words(magnitudeBits(ray.origin[i]) - 1); };
    const Words least = lower(lower(below(0), below(1)), below(2));
    return Ints((least - bitsOfPower(-100)) & ~least);
}

/// Drops the rays whose numbers are too large, too small or not numbers, and returns their lanes. It tests bits, as
/// arithmetic on such numbers might trap or flush.
VOXWALK_INLINE unsigned dropExtremes(const Bundle& bundle, RayFields& ray) noexcept {
    Ints fastest{};
    Ints largest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        fastest = higher(fastest, magnitudeBits(ray.direction[i]));
        largest = higher(largest, magnitudeBits(ray.origin[i]));
    }
    const Ints tMax = higher(Ints(ray.tMax), Ints{});
    unsigned lanes =
        laneBits((fastest - bitsOfPower(-30)) | (bitsOfPower(30) - fastest) | (bitsOfPower(24) - largest) |
                 hasTinyOrigin(ray) | -magnitudeBits(ray.tMin) | (tMax - bitsOfPower(-30)) | (bitsOfPower(128) - tMax));
    if (lanes != 0) [[unlikely]] {
        dropLanes(bundle, lanes, ray);
    }
    // The offsets of a ray that is too far away would overflow an integer, which may trap.
    Ints farthest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) farthest = higher(farthest, magnitudeBits(settled(ray.origin[i]) - bundle.corner[i]));
    if (const unsigned distant = laneBits(bitsOfPower(15) - farthest); distant != 0) [[unlikely]] {
        lanes |= distant;
        dropLanes(bundle, lanes, ray);
    }
    return lanes;
}

/// The least that counts as a direction: far below what a fit ray can show within the master cell.
inline constexpr float slowest = 0x1p-80F;

/// Rays in the master cell's frame.
struct LaneRays {
    Floats origin[3];
    Floats direction[3];
    Floats tMax;
    Floats farthest;  ///< The origin's greatest coordinate, in magnitude, and at least 1.
    Ints isBackward[3];
    Ints firstCell[3];
    Ints coversBothSides;  ///< Whether it lies in a plane under supercover, which the kernels cannot trace.
};

/// No ray is extreme.
VOXWALK_INLINE LaneRays inMasterFrame(const Bundle& bundle, const RayFields& given) noexcept {
    LaneRays rays;
    rays.coversBothSides = Ints{};
    rays.tMax = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));
    Ints farthest = splat<Ints>(bitsOfPower(0));
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats floor = floors(given.origin[i]);
        const Ints isAtRest = signMasks(magnitudeBits(given.direction[i]) - 1);
        const Ints isOnPlane = signMasks(magnitudeBits(given.origin[i] - floor) - 1);
        rays.direction[i] = Floats(Ints(given.direction[i]) & ~isAtRest);
        rays.isBackward[i] = signMasks(Ints(rays.direction[i]));
        // An axis at rest is moved to the middle of its cell, which changes no cell and leaves no doubt.
        const Floats cell = floor - bundle.corner[i];
        rays.origin[i] = Floats(blend(isAtRest, Ints(cell + 0.5F), Ints(given.origin[i] - bundle.corner[i])));
        farthest = higher(farthest, magnitudeBits(rays.origin[i]));
        const Ints startsBelow = bundle.areEndsOpen ? rays.isBackward[i] : ~rays.isBackward[i] & ~isAtRest;
        rays.firstCell[i] = roundToInts(cell) + (isOnPlane & startsBelow);
        if (bundle.ties == Ties::supercover) rays.coversBothSides |= isOnPlane & isAtRest;
    }
    rays.farthest = Floats(farthest);
    return rays;
}

/// A box in the bundle's bounds that holds each ray's cells there. It may be empty.
struct LaneReach {
    Ints low[3];
    Ints high[3];    ///< Included.
    Floats longest;  ///< The most that the ray travels along an axis before it ends or leaves.

    [[nodiscard]] VOXWALK_INLINE unsigned emptyLanes() const noexcept {
        return laneBits((high[0] - low[0]) | (high[1] - low[1]) | (high[2] - low[2]));
    }
};

VOXWALK_INLINE LaneReach reachOf(const LaneRays& rays, const Box3i& bounds) noexcept {
    LaneReach reach;
    Ints longest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        // With u = 2^-24, the end has 2u for each of the three numbers, and 3u for the frame, product and sum.
        const Floats travel = rays.tMax * rays.direction[i];
        const Floats slack = 0x1p-21F * (rays.farthest + magnitudes(travel));
        const Floats end = rays.origin[i] + travel + negatedWhere(rays.isBackward[i], slack);
        const Floats reached = lower(higher(end, splat<Floats>(static_cast<float>(bounds.min[i] - 1))),
                                     splat<Floats>(static_cast<float>(bounds.max[i])));
        const Ints lastCell = roundToInts(floors(reached));
        reach.low[i] = higher(blend(rays.isBackward[i], lastCell, rays.firstCell[i]), splat<Ints>(bounds.min[i]));
        reach.high[i] = lower(blend(rays.isBackward[i], rays.firstCell[i], lastCell), splat<Ints>(bounds.max[i] - 1));
        longest = higher(longest, magnitudeBits(reached - rays.origin[i]));
    }
    reach.longest = Floats(longest);
    return reach;
}

// ==== query/kernels/lattice.inl ====
// Rays between cell centres and along diagonals tie all the time, but their offsets are whole multiples of a step. So a
// small shift of the offsets settles every tie, and changes nothing else.

class Lattice {
public:
    /// Origins may have this many steps to a cell.
    static constexpr float fineness = 256;

    /// A mask of the rays that are exact, and whose origins are on the lattice.
    VOXWALK_INLINE static Ints holdsOrigins(const RayFields& given) noexcept {
        auto strays = Ints(given.tMin);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats steps = given.origin[i] * fineness;
            strays |= -magnitudeBits(steps - floors(steps));
        }
        return ~signMasks(strays);
    }

    /// A step that divides every offset of a cell's corner, in cells, or zero. The origins are on the lattice.
    ///
    /// If the origin is made of multiples of g, and the direction of the whole numbers n, an offset is a multiple of
    /// g / (|n_i| + |n_j|).
    VOXWALK_INLINE static Floats stepOf(const LaneRays& rays) noexcept {
        constexpr std::int32_t fractionMask = (1 << 23) - 1;
        const Ints speed[3] = {magnitudeBits(rays.direction[0]), magnitudeBits(rays.direction[1]),
                               magnitudeBits(rays.direction[2])};
        const Ints fastest = higher(higher(speed[0], speed[1]), speed[2]);
        // A fraction that all axes share, as on a normalised diagonal, is a common factor.
        Ints differing{};
        for (const Ints& own : speed) differing |= (own ^ fastest) & fractionMask & signMasks(-own);
        const Ints kept = signMasks(-differing) | ~fractionMask;

        Ints originBits = splat<Ints>(static_cast<std::int32_t>(fineness));
        Ints speedBits = splat<Ints>(128);
        Ints speedSum{};
        Ints isWhole = splat<Ints>(-1);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            // Scaled so that the fastest is from 2^7 to 2^8. What would fall below 1 becomes a half.
            const Ints scaled =
                higher((speed[i] & kept) - (fastest & ~fractionMask) + bitsOfPower(7), splat<Ints>(bitsOfPower(-1)));
            const auto units = Floats(scaled & signMasks(-speed[i]));
            isWhole &= units == floors(units);
            speedBits |= roundToInts(units);
            speedSum += roundToInts(units);
            originBits |= roundToInts(rays.origin[i] * fineness);
        }
        const Floats unit = toFloats(originBits & -originBits) * toFloats(speedBits & -speedBits & isWhole);
        return unit / (toFloats(higher(speedSum, splat<Ints>(1))) * fineness);
    }
};

// ==== query/kernels/given_lines.inl ====
// Lines of any type across the lanes.

/// Keeps their numbers as bits, as arithmetic on an extreme one might trap or flush.
template <Line3 L>
class GivenLines {
public:
    VOXWALK_INLINE explicit GivenLines(const L* lines) noexcept {
        loadRecords(words_, [lines](int lane) { return lines + lane; });
    }

    /// Makes zeros of the lines that have a tiny or a huge number, or a NaN. Only tMax may be huge, and is cut down.
    VOXWALK_INLINE void dropExtremes() noexcept {
        Ints isExtreme{};
        VOXWALK_UNROLL
        for (int n = 0; n < (RayLine<L> ? tMax : numberCount); ++n) {
            const Ints size = roughBits(n) & INT32_MAX;
            isExtreme |= ((size - bitsOfPower<T>(-60)) | (bitsOfPower<T>(30) - size)) & -size;
        }
        if constexpr (RayLine<L>) {
            const Ints end = higher(roughBits(tMax), Ints{});
            isExtreme |= (end - bitsOfPower<T>(-60)) | (bitsOfPower<T>(FloatFormat<T>::bias + 1) - end);
            words_[topWordOf(tMax)] = Floats(lower(Ints(words_[topWordOf(tMax)]), splat<Ints>(bitsOfPower<T>(100))));
        }
        isExtreme = signMasks(isExtreme);
        VOXWALK_UNROLL
        for (Floats& word : words_) word = Floats(settled(Ints(word) & ~isExtreme));
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles origin(int axis) const noexcept { return number(axis); }
    [[nodiscard]] VOXWALK_INLINE LaneDoubles head(int axis) const noexcept { return number(3 + axis); }

    /// A mask of the lines whose tMin is not zero.
    [[nodiscard]] VOXWALK_INLINE Ints startsLate() const noexcept {
        if constexpr (RayLine<L>) return signMasks(-(roughBits(tMin) & INT32_MAX));
        return Ints{};
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles start() const noexcept { return numberOr<tMin>(0); }
    [[nodiscard]] VOXWALK_INLINE LaneDoubles end() const noexcept { return numberOr<tMax>(1); }

private:
    using T = ScalarOf<L>;
    static constexpr int wordsPerNumber = std::same_as<T, float> ? 1 : 2;
    static constexpr int numberCount = sizeof(L) / sizeof(T);
    static constexpr int tMin = 6;
    static constexpr int tMax = 7;

    static constexpr int topWordOf(int n) noexcept { return (n + 1) * wordsPerNumber - 1; }

    /// The top word of a number, made odd if there is more below. It compares with a power of two as the number does.
    [[nodiscard]] VOXWALK_INLINE Ints roughBits(int n) const noexcept {
        const auto top = Ints(words_[topWordOf(n)]);
        if constexpr (wordsPerNumber == 1) {
            return top;
        } else {
            return top | Ints(lower(Words(words_[2 * n]), splat<Words>(1U)));
        }
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles number(int n) const noexcept {
        if constexpr (wordsPerNumber == 1) {
            return inDoubles(words_[n]);
        } else {
            return doublesFromBits(Ints(words_[2 * n]), Ints(words_[2 * n + 1]));
        }
    }

    template <int N>
    [[nodiscard]] VOXWALK_INLINE LaneDoubles numberOr(double ofSegments) const noexcept {
        if constexpr (RayLine<L>) return number(N);
        return inEveryLane(ofSegments);
    }

    Floats words_[sizeof(L) / sizeof(float)];
};

// ==== query/kernels/stand_ins.inl ====
// Any line as a float ray from t = 0 in the master cell's frame, as Bundle asks.

/// How far `coordinate` is past the plane that lies `plane` from the corner. Its sign is exact.
VOXWALK_INLINE Floats pastPlane(const LaneDoubles& coordinate, const LaneDoubles& corner, Floats plane) noexcept {
    return narrowed(coordinate - (inDoubles(plane) + corner));
}

/// `origin - corner` as a float with the same floor, which is whole only if `origin` is.
VOXWALK_INLINE Floats standInOrigin(const LaneDoubles& origin, const LaneDoubles& corner) noexcept {
    const Floats rounded = settled(narrowed(origin - corner));
    const Ints isWhole = rounded == floors(rounded);
    if (laneBits(isWhole) == 0) return rounded;
    // Where rounding has put it on a plane, one ulp takes it off again.
    const Floats past = pastPlane(origin, corner, rounded);
    const Ints ulp = signMasks(Ints(past) ^ Ints(rounded)) | 1;
    return Floats(Ints(rounded) + (isWhole & (magnitudeBits(past) != 0) & ulp));
}

/// Moves `origin` on by `travel`, and returns a mask of the lanes where that may have rounded too much.
VOXWALK_INLINE Ints moveToStart(LaneDoubles& origin, const LaneDoubles& travel, const LaneDoubles& corner) noexcept {
    // The start has two roundings of 2^-53. It must be clear of the planes by more, and below 2^-26 in all.
    const Floats error = 0x1p-52F * (magnitudes(narrowed(origin)) + magnitudes(narrowed(travel))) + 0x1p-100F;
    origin = origin + travel;
    const Floats nearestPlane = floors(narrowed(origin - corner) + 0.5F);
    return (error > 0x1p-26F) | (magnitudes(pastPlane(origin, corner, nearestPlane)) <= 2 * error);
}

/// Zero where they are equal. No difference here is too small for a float.
VOXWALK_INLINE Ints differing(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return magnitudeBits(narrowed(a - b));
}

/// A mask of the rays that have exactly the origins and directions of their lines, if the origins are on the lattice.
/// Both terms of each sum are then multiples of the ulp of what it is compared with, so no other sum rounds to that.
template <Line3 L>
VOXWALK_INLINE Ints areExact(const RayFields& rays, const GivenLines<L>& lines, const Vec3i& corner) noexcept {
    Ints errors{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles from = lines.origin(i);
        const LaneDoubles direction = inDoubles(rays.direction[i]);
        errors |= differing(inDoubles(rays.origin[i]) + inEveryLane(corner[i]), from) |
                  differing(RayLine<L> ? direction : direction + from, lines.head(i));
    }
    return errors == 0;
}

/// Where a line has no stand-in, its ray gets no direction, and the kernels hand it back.
template <Line3 L>
VOXWALK_INLINE RayFields standInsFor(GivenLines<L> lines, const Vec3i& masterCorner) noexcept {
    lines.dropExtremes();
    const Ints startsLate = lines.startsLate();
    RayFields rays;
    Ints hasNone{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles corner = inEveryLane(masterCorner[i]);
        LaneDoubles origin = lines.origin(i);
        const LaneDoubles direction = RayLine<L> ? lines.head(i) : lines.head(i) - origin;
        rays.direction[i] = narrowed(direction);
        if (RayLine<L> && laneBits(startsLate) != 0) {
            const Ints moves = startsLate & (magnitudeBits(rays.direction[i]) != 0);
            hasNone |= moves & moveToStart(origin, lines.start() * direction, corner);
        }
        rays.origin[i] = standInOrigin(origin, corner);
    }
    VOXWALK_UNROLL
    for (Floats& direction : rays.direction) direction = Floats(Ints(direction) & ~hasNone);
    rays.tMax = narrowed(lines.end() - lines.start());

    // Exactness is of use only on the lattice.
    rays.tMin = Floats(startsLate & INT32_MIN);
    Ints isExact = Lattice::holdsOrigins(rays);
    if (laneBits(isExact) != 0) isExact &= areExact(rays, lines, masterCorner);
    rays.tMin = Floats(~isExact & INT32_MIN);
    return rays;
}

/// There are at least `width` lines.
template <Line3 L>
void makeStandIns(const L* lines, int count, Vec3i masterCorner, Ray3f* rays) noexcept {
    for (int done = 0; done < count; done += width) {
        const int first = lesser(done, count - width);
        const auto* const later = reinterpret_cast<const char*>(lines + lesser(first + 64, count - width));
        VOXWALK_UNROLL
        for (std::size_t byte = 0; byte < width * sizeof(L); byte += 64) prefetch(later + byte);
        storeFields(standInsFor(GivenLines<L>(lines + first), masterCorner), rays + first);
    }
}

// ==== query/kernels/lane_probes.inl ====
// Rays across the lanes, made ready to descend.

/// A line in each lane, as projection.hpp sees it. Nothing is mirrored, so the weights have signs.
struct LaneLines {
    Floats weightA[projectionCount];
    Floats weightB[projectionCount];
    Floats cornerOffset[projectionCount];  ///< That of the master cell's corner.

    [[nodiscard]] VOXWALK_INLINE Floats offsetAt(const Floats (&point)[3], int p) const noexcept {
        return point[firstAxis(p)] * weightA[p] + (cornerOffset[p] - point[secondAxis(p)] * weightB[p]);
    }
};

/// The weights add up to `scale` in magnitude.
VOXWALK_INLINE LaneLines linesAlong(const Floats (&origin)[3], const Floats (&direction)[3], Floats scale) noexcept {
    LaneLines lines;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const Floats perUnit =
            scale / higher(magnitudes(direction[i]) + magnitudes(direction[j]), splat<Floats>(slowest));
        lines.weightA[p] = direction[j] * perUnit;
        lines.weightB[p] = direction[i] * perUnit;
        lines.cornerOffset[p] = origin[j] * lines.weightB[p] - origin[i] * lines.weightA[p];
    }
    return lines;
}

/// Where the traveller in each lane may go, and who it is.
struct LaneCourses {
    static constexpr std::int32_t onLattice = largestBundle;

    Words cells[3];  ///< No cell of its walk is below the low half, or above the high half.
    Ints tag;        ///< Its number, `onLattice`, and in bits 29 to 31 whether it runs backward on x, y and z.
};

VOXWALK_INLINE Ints runsBackward(Ints tag, int axis) noexcept { return signMasks(Ints(Words(tag) << (2 - axis))); }

VOXWALK_INLINE Ints tagOf(const LaneRays& rays, Ints numbers) noexcept {
    return numbers | (rays.isBackward[0] & 1 << 29) | (rays.isBackward[1] & 1 << 30) | (rays.isBackward[2] & INT32_MIN);
}

VOXWALK_INLINE LaneCourses coursesOf(const LaneReach& reach, Ints tag) noexcept {
    const auto range = [&](int i) { return Words(paired(reach.low[i], reach.high[i])); };
    return {{range(0), range(1), range(2)}, tag};
}

/// What the descent needs of each ray.
struct RayProbes {
    LaneLines lines;
    LaneCourses courses;
};

struct Fitness {
    unsigned live;   ///< The lanes whose rays may reach the master cell.
    unsigned unfit;  ///< Those that the kernels cannot trace.
};

/// Makes a vector's worth of rays ready. The one at `from` is the ray `first` of the bundle.
VOXWALK_NOINLINE inline Fitness aim(const Bundle& bundle, const Ray3f* from, int first, RayProbes& aimed) noexcept {
    RayFields given = loadFields([from](int lane) { return from + lane; });
    const unsigned extremes = dropExtremes(bundle, given);
    const LaneRays rays = inMasterFrame(bundle, given);
    const LaneReach reach = reachOf(rays, bundle.bounds);
    const unsigned unfit = extremes | laneBits(rays.coversBothSides);

    // With u = 2^-24, where a part is crossed:
    // - Each weight is off by 2u for the direction and 1u for its product. Each multiplies a distance from the origin,
    //   and the two results are at most half the longest distance each: 3u of that distance.
    // - The origin is off by 3u of itself, and the corner's offset by 2u more, or 3u if its terms are regrouped.
    // - The products and the inner sum at a point cost 2u of that point, which is within the origin plus the distance.
    // - In 16-bit units, rounding to the nearest costs 1/2 for part 0 and for each of up to six weights, and all that
    //   is in proportion to the parts is far below another 1/2.
    const Floats margin = (reach.longest * 0x1.4p-22F + rays.farthest * 0x1p-21F) * float{window} + 4;
    RayProbes probes{linesAlong(rays.origin, rays.direction, float{window} - 2 * margin),
                     coursesOf(reach, tagOf(rays, laneNumbers() + first))};

    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (bundle.ties == Ties::faceConnected && laneBits(hasLatticeOrigin) != 0) {
        // The contract moves the origin along a projection's first axis. A shift of twice the margin takes a cell that
        // loses a tie out of the window, and lets in no other if a step is twice that again. Two times that judge
        // cannot tell apart differ by an offset of 8u of the origin and 32u of the distance, so 12u more makes them
        // equal.
        const Floats shift = 2 * margin + 1;
        const Ints isOnLattice =
            hasLatticeOrigin & (Lattice::stepOf(rays) * float{window} > 2 * shift + reach.longest * 0x1p-6F);
        probes.courses.tag |= isOnLattice & LaneCourses::onLattice;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            probes.lines.cornerOffset[p] -=
                negatedWhere(rays.isBackward[secondAxis(p)], Floats(Ints(shift) & isOnLattice));
        }
    }
    aimed = probes;
    return {allLanes & ~unfit & ~reach.emptyLanes(), unfit};
}

// ==== query/kernels/parts_by_ray.inl ====
// The 64 parts of a cell, tested for one ray in each lane.

/// A set of parts for each lane: those with z of 0 or 1, and those with z of 2 or 3. A half-lane is one layer.
struct LaneParts {
    Ints low;
    Ints high;
};

/// The low half of each lane, in both halves.
VOXWALK_INLINE Halves inBothHalves(Ints lanes) noexcept {
    return Halves(shuffleBytes(Bytes(lanes), Bytes((laneNumbers() & 3) * 0x04040404 + 0x01000100)));
}

/// `whenLow` in the low half of each lane, and `whenHigh` in the high half.
VOXWALK_INLINE Halves byHalf(std::uint32_t whenLow, std::uint32_t whenHigh) noexcept {
    return Halves(splat<Words>(whenLow | whenHigh << 16));
}

/// The entry of a table of four that the low two bits of each lane name.
template <std::uint32_t... Entries>
VOXWALK_INLINE Ints lookUp(Words index) noexcept {
    static constexpr std::uint32_t table[4] = {Entries...};
    return Ints(shuffleLanes(Floats(repeatQuad(table)), Ints(index)));
}

/// Marks four parts along a projection's first axis, starting with `bits` and moving them on by `stride`.
VOXWALK_INLINE Halves markRow(Halves marks, Halves offset, Halves weight, Shorts end, Halves bits,
                              int stride) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 4; ++i, offset += weight) marks = markBelow(marks, bits << i * stride, Shorts(offset), end);
    return marks;
}

/// For each projection, a window of 16-bit offsets that begins at the bottom of the signed range.
struct LaneWindows {
    Ints start[projectionCount];  ///< The offset of part 0.
    Shorts end[projectionCount];
};

/// The parts whose offsets are in all three windows.
VOXWALK_INLINE LaneParts partsInWindows(const LaneLines& lines, const LaneWindows& windows) noexcept {
    // Each projection takes two positions of its second axis at a time: 0 and 1 into `low`, 2 and 3 into `high`.
    Halves low[projectionCount];
    Halves high[projectionCount];
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Halves a = inBothHalves(roundToInts(lines.weightA[p]));
        const Halves b = inBothHalves(roundToInts(lines.weightB[p]));
        const Halves start = inBothHalves(windows.start[p]) - (b & byHalf(0, 0xffff));
        const Halves bits = p == 0 ? byHalf(0x1, 0x10) : p == 1 ? byHalf(0x1111, 0x1111) : byHalf(0xf, 0xf);
        const int stride = p == 2 ? 4 : 1;
        low[p] = markRow(Halves{}, start, a, windows.end[p], bits, stride);
        high[p] = markRow(Halves{}, start - b - b, a, windows.end[p], p == 0 ? bits << 8 : bits, stride);
    }
    const auto rows = Words(low[0] | high[0]);
    const auto everyLayer = Ints(rows | (rows << 16 | rows >> 16));
    return {everyLayer & Ints(low[1] & low[2]), everyLayer & Ints(high[1] & high[2])};
}

/// The parts that each ray may cross, given the centre and edge of part 0.
VOXWALK_INLINE LaneParts partsCrossedByRays(const LaneLines& lines, const Floats (&centre)[3], Floats edge) noexcept {
    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        windows.start[p] = roundToInts(lines.offsetAt(centre, p) * inverseOfPower(edge) + float{windowBias});
        windows.end[p] = splat<Shorts>(windowEnd);
    }
    return partsInWindows(lines, windows);
}

VOXWALK_INLINE LaneParts both(const LaneParts& a, const LaneParts& b) noexcept {
    return {a.low & b.low, a.high & b.high};
}

/// In the sign bit, whether each lane's part is one of the set. Only its low six bits count.
VOXWALK_INLINE Ints isAmong(const LaneParts& set, Ints part) noexcept {
    const Ints bits = blend(signMasks(Ints(Words(part) << 26)), set.high, set.low);
    return Ints(Words(bits) << Words(~part & 31));
}

/// The parts within each ray's bounds, of a cell that meets them. Its parts are 2^shift wide.
VOXWALK_INLINE LaneParts partsInBounds(const LaneCourses& courses, const Ints (&corner)[3], Words shift) noexcept {
    Words from[3];
    Words upTo[3];
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const auto range = Words(excess(Halves(courses.cells[i]), inBothHalves(corner[i])));
        from[i] = range >> shift;
        upTo[i] = lower(range >> (shift + 16), splat<Words>(3U));
    }
    const Ints columns = lookUp<0xffffffff, 0xeeeeeeee, 0xcccccccc, 0x88888888>(from[0]) &
                         lookUp<0x11111111, 0x33333333, 0x77777777, 0xffffffff>(upTo[0]) &
                         lookUp<0xffffffff, 0xfff0fff0, 0xff00ff00, 0xf000f000>(from[1]) &
                         lookUp<0x000f000f, 0x00ff00ff, 0x0fff0fff, 0xffffffff>(upTo[1]);
    return {columns & lookUp<0xffffffff, 0xffff0000, 0, 0>(from[2]) &
                lookUp<0x0000ffff, 0xffffffff, 0xffffffff, 0xffffffff>(upTo[2]),
            columns & lookUp<0xffffffff, 0xffffffff, 0xffffffff, 0xffff0000>(from[2]) &
                lookUp<0, 0, 0x0000ffff, 0xffffffff>(upTo[2])};
}

/// The part that each ray meets first, alone in its set. It halves the set six times, each time keeping the nearer
/// half if that has any.
VOXWALK_INLINE LaneParts nearestOf(const LaneParts& parts, Ints tag) noexcept {
    const Ints isHigh = ((runsBackward(tag, 2) & parts.high) != 0) | (parts.low == 0);
    Ints bit = isHigh ? parts.high : parts.low;
    VOXWALK_UNROLL
    for (int stage = 4; stage >= 0; --stage) {
        const auto lowHalves = static_cast<std::int32_t>(0xffffffffU / ((1U << (1 << stage)) + 1));
        bit = commonOrFirst(bit, runsBackward(tag, stage / 2) ^ lowHalves);
    }
    return {isHigh ? Ints{} : bit, isHigh ? bit : Ints{}};
}

/// The number of the one part in each set. An empty set gets some number below 64.
VOXWALK_INLINE Ints numberOf(const LaneParts& part) noexcept {
    const Ints number = bitPositions(part.low | part.high) & 31;
    return part.high != 0 ? number + 32 : number;
}

// ==== query/kernels/lane_hits.inl ====
// Writes a Hit from each lane, where Bundle::hits asks for that.

/// Rays that enter cells through faces, after their starts.
struct LaneEntries {
    Ints cell[3];
    Ints axis;  ///< Only the low two bits count. Where both are set, the Hit has no meaning.
    Ints isBackward[3];
    Floats origin[3];  ///< As given.
    Floats speed[3];   ///< The direction's magnitude, and at least `slowest`.
};

/// The same bits as planeTime gives.
VOXWALK_INLINE Floats planeTimes(Floats plane, Floats origin, Floats speed) noexcept {
    return magnitudes(narrowed((inDoubles(plane) - inDoubles(origin)) / inDoubles(speed)));
}

/// Whether voxelsOf can read a leaf of that form.
VOXWALK_INLINE bool suitsLanes(const Bundle& bundle, Form form) noexcept {
    return hasOneVoxel(form) || (form == Form::palette4 && bundle.wordRecords != nullptr);
}

/// As voxelOf, for the commonest forms.
VOXWALK_INLINE Words voxelsOf(const Bundle& bundle, std::uint32_t link, Form form, Ints part) noexcept {
    if (form != Form::palette4 || bundle.wordRecords == nullptr) return splat<Words>(link);
    const Word* const record = bundle.wordRecords + link;
    Words slot{};
    VOXWALK_UNROLL
    for (int plane = 0; plane < 2; ++plane) {
        const LaneParts bits{Ints(splat<Words>(record[2 * plane])), Ints(splat<Words>(record[2 * plane + 1]))};
        slot |= Words(isAmong(bits, part)) >> 31 << plane;
    }
    return Words(shuffleLanes(Floats(repeatQuad(slotsOf(record, form))), Ints(slot)));
}

/// Writes each lane's Hit to `hitOf(lane)`.
template <class HitOf>
VOXWALK_INLINE void writeHits(const LaneEntries& entries, Words voxel, HitOf hitOf) noexcept {
    const Ints isY = signMasks(Ints(Words(entries.axis) << 31));
    const Ints isZ = signMasks(Ints(Words(entries.axis) << 30));
    const Ints isEntered[3] = {~(isY | isZ), isY, isZ};
    Floats field[8];
    Ints plane{};
    Ints origin{};
    Ints speed{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        field[i] = Floats(entries.cell[i]);
        field[3 + i] = Floats(isEntered[i] & (~entries.isBackward[i] | 1));
        plane = blend(isEntered[i], entries.cell[i] - entries.isBackward[i], plane);
        origin = blend(isEntered[i], Ints(entries.origin[i]), origin);
        speed = blend(isEntered[i], Ints(entries.speed[i]), speed);
    }
    field[6] = planeTimes(toFloats(plane), Floats(origin), Floats(speed));
    field[7] = Floats(voxel);
    storeRecords(field, hitOf);
}

// ==== query/kernels/candidates.inl ====
// The unit cells that rays have found, gathered so that they are judged a full vector at a time.

/// Judges the unit cell that each ray found, as Findings::verdict.
VOXWALK_INLINE Ints judge(const LaneRays& rays, const Ints (&cell)[3], Ints isOnLattice) noexcept {
    Floats earliest[3];
    Floats latest[3];
    auto leaves = splat<Floats>(0x1p120F);
    Floats mayLeave = leaves;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats distance =
            negatedWhere(rays.isBackward[i], toFloats(cell[i] - rays.isBackward[i]) - rays.origin[i]);
        const Floats perCell = 1 / higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
        // The origin is off by 3u of itself. The distance has 3u for up to three sums, 2u for the direction, 1u for the
        // product, and up to 4u for a reciprocal under -ffast-math. We take 4u and 16u.
        const Floats slack = 0x1p-22F * rays.farthest + 0x1p-20F * (magnitudes(distance) + 1);
        earliest[i] = (distance - slack) * perCell;
        latest[i] = (distance + slack) * perCell;
        leaves = lower(leaves, (distance + 1 - slack) * perCell);
        mayLeave = lower(mayLeave, (distance + 1 + slack) * perCell);
    }
    // On the lattice, a cell that may be touched is touched, and of those the descent finds only the ones on the walk.
    const Floats enters = higher(higher(latest[0], latest[1]), higher(latest[2], Floats{}));
    const Floats mayEnter = higher(higher(earliest[0], earliest[1]), earliest[2]);
    const Ints isOnLine = isOnLattice ? (mayEnter <= mayLeave) & (leaves > 0) : enters < leaves;
    const Ints isCrossed = isOnLine & (enters < rays.tMax * (1 - 0x1p-22F));

    // In the sign bit, whether each axis is known to be entered last, and after the start.
    Ints isLast[3] = {Ints(earliest[0] > 0), Ints(earliest[1] > 0), Ints(earliest[2] > 0)};
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const auto firstIsLater = Ints(latest[j] - earliest[i]);
        const auto secondIsLater = Ints(latest[i] - earliest[j]);
        const Ints isTie = isOnLattice & ~firstIsLater & ~secondIsLater;
        isLast[i] &= firstIsLater | (isTie & rays.isBackward[i]);
        isLast[j] &= secondIsLater | (isTie & ~rays.isBackward[i]);
    }
    const Ints face =
        Findings::crossed - (signMasks(isLast[0]) & 3) - (signMasks(isLast[1]) & 2) + signMasks(isLast[2]);
    return isCrossed ? face : splat<Ints>(Findings::inDoubt);
}

class Candidates {
public:
    VOXWALK_INLINE Candidates(const PoolView& pool, const Bundle& bundle) noexcept : pool_(pool), bundle_(bundle) {}

    /// Adds the `cell` of each of `lanes`, which is an offset from the master cell.
    VOXWALK_INLINE void add(unsigned lanes, Ints tag, const Ints (&cell)[3], Ints leaf) {
        const Ints order = packingOrder(lanes);
        const int count = found_.count;
        store(found_.ray + count, permute(paired(tag & 0xffff, cell[2]), order));
        store(found_.verdict + count, permute(paired(cell[0], cell[1]), order));
        store(found_.leaf + count, permute(leaf, order));
        found_.count = count + __builtin_popcount(lanes);
        if (found_.count > Findings::capacity - width) [[unlikely]] {
            report();
        }
    }

    /// Hands back `lanes` of the rays from `first` on, which the kernels cannot trace.
    VOXWALK_INLINE void giveUp(unsigned lanes, int first) const {
        if (lanes == 0) [[likely]] {
            return;
        }
        Findings unfit;
        store(unfit.ray, permute(laneNumbers() + first, packingOrder(lanes)));
        store(unfit.verdict, splat<Ints>(Findings::unfit));
        unfit.count = __builtin_popcount(lanes);
        bundle_.read(bundle_.reader, unfit);
    }

    VOXWALK_NOINLINE void report() {
        if (found_.count == 0) return;
        // Short loops let the processor work on several vectors at once.
        for (int at = 0; at < found_.count; at += width) unpack(at);
        for (int at = 0; at < found_.count; at += width) judgeFrom(at);
        bundle_.read(bundle_.reader, found_);
        found_.count = 0;
    }

private:
    /// Gives each field its own array, and leaves a mask of the rays on the lattice as the verdict.
    VOXWALK_INLINE void unpack(int at) noexcept {
        // Spare lanes repeat the last entry.
        const Ints order = lower(laneNumbers(), splat<Ints>(found_.count - 1 - at));
        const auto entries = [&](const auto* field) { return permute(load<Ints>(field + at), order); };
        const Ints tagAndZ = entries(found_.ray);
        const Ints xAndY = entries(found_.verdict);
        const Vec3i& corner = pool_.master.corner;
        store(found_.leaf + at, entries(found_.leaf));
        store(found_.ray + at, tagAndZ & (largestBundle - 1));
        store(found_.verdict + at, (tagAndZ & LaneCourses::onLattice) != 0);
        store(found_.cell[0] + at, (xAndY & 0xffff) + corner.x);
        store(found_.cell[1] + at, (xAndY >> 16) + corner.y);
        store(found_.cell[2] + at, (tagAndZ >> 16) + corner.z);
    }

    VOXWALK_INLINE void judgeFrom(int at) noexcept {
        const std::int32_t* const numbers = found_.ray + at;
        const RayFields given = loadFields([&](int lane) { return bundle_.rays + numbers[lane]; });
        if (bundle_.readsVoxels) {
            VOXWALK_UNROLL
            for (int lane = 0; lane < width; ++lane) prefetch(pool_.form + found_.leaf[at + lane]);
        }
        const LaneRays rays = inMasterFrame(bundle_, given);
        LaneEntries entries;
        Ints offset[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = load<Ints>(found_.cell[i] + at);
            entries.isBackward[i] = rays.isBackward[i];
            entries.origin[i] = given.origin[i];
            entries.speed[i] = higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
            offset[i] = entries.cell[i] - pool_.master.corner[i];
        }
        entries.axis = judge(rays, offset, load<Ints>(found_.verdict + at));
        store(found_.verdict + at, entries.axis);
        if (HitRecord* const hits = bundle_.hits)
            writeHits(entries, Words{}, [&](int lane) { return hits + numbers[lane]; });
    }

    const PoolView& pool_;
    const Bundle& bundle_;
    Findings found_;  // until they are judged, its fields hold what `add` packs into them
};

// ==== query/kernels/lane_queue.inl ====
// A queue of travellers that wait for a lane of a wave.

/// Keeps an `Entrant`, which is a struct of vectors, field by field.
template <class Entrant, int Capacity>
class LaneQueue {
public:
    [[nodiscard]] VOXWALK_INLINE int count() const noexcept { return count_; }
    [[nodiscard]] VOXWALK_INLINE bool hasRoom() const noexcept { return count_ + width <= Capacity; }

    VOXWALK_INLINE void add(unsigned lanes, const Entrant& entrants) noexcept {
        const Ints order = packingOrder(lanes);
        std::int32_t* const end = fields_ + count_;
        count_ += __builtin_popcount(lanes);
        const char* const given = reinterpret_cast<const char*>(&entrants);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            store(end + f * stride, permute(load<Ints>(given + f * sizeof(Ints)), order));
        }
    }

    /// Moves travellers into as many of the `idle` lanes as it can.
    VOXWALK_INLINE void moveInto(unsigned idle, Entrant& entrants) noexcept {
        const Ints order = spreadingOrder(idle);
        if (count_ < width) [[unlikely]] {
            if (count_ == 0) return;
            idle &= laneBits((order & (width - 1)) < count_);
        }
        count_ -= __builtin_popcount(idle);
        const std::int32_t* const taken = fields_ + opaque(count_);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            char* const field = reinterpret_cast<char*>(&entrants) + f * sizeof(Ints);
            storeLanes(field, idle, permute(load<Ints>(taken + f * stride), order));
        }
    }

private:
    static constexpr std::size_t fieldCount = sizeof(Entrant) / sizeof(Ints);
    static constexpr std::size_t stride = Capacity + width;

    int count_ = 0;
    std::int32_t fields_[fieldCount * stride];
};

// ==== query/kernels/wave.inl ====
// A traveller in each lane, with no branch on any one of them. A lane that is done takes the next traveller at once.

/// The bricks that a group of lanes has reached.
struct LaneBricks {
    const Ints (&corner)[3];
    const Ints& leaf;
    const LaneParts& parts;  ///< Those that are occupied and may be crossed.
    Ints& wayOn;             ///< A traveller goes no further if its lane of this is made zero.
};

/// Takes travellers through the occupied parts that they may cross, nearest first. `Travellers` has:
///
///     Probes                              a struct of vectors, whose `courses` are LaneCourses
///     laneCount, queueLength              how many travel at once, and how many may wait
///     crossed(probes, centre, edge)       the parts that each may cross, given the centre and edge of part 0
///     entersBricks                        whether each ends at its first unit cell, or passes brick after brick
///     arrive(lanes, probes, cell, leaf)   if it enters them: takes note of those lanes' unit cells
///     meet(lanes, probes, bricks)         if not: takes note of those lanes' bricks
///     endMeetings()                       comes after all groups have met theirs, and is the last chance to stop one
///
/// Several groups of lanes take each stage in turn, so that one's loads and long chains overlap another's.
template <class Travellers>
class Wave {
public:
    using Probes = typename Travellers::Probes;

    VOXWALK_INLINE Wave(const PoolView& pool, Travellers& travellers) noexcept : pool_(pool), travellers_(travellers) {}

    VOXWALK_INLINE void add(unsigned lanes, const Probes& probes) {
        const Start start = startOf(lanes, probes.courses);
        waiting_.add(lanes, {probes, start});
        if (!waiting_.hasRoom()) run(laneCount / 3);
    }

    VOXWALK_INLINE void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    static constexpr int laneCount = Travellers::laneCount;
    static constexpr bool entersBricks = Travellers::entersBricks;

    /// A pool whose master cell is no deeper mostly stays in the cache.
    static constexpr int deepestCachedLevel = 3;

    /// Marks a link that is a solid cell's own index: its parts are that cell again.
    static constexpr std::int32_t solidMark = INT32_MIN;

    /// The cell that a traveller visits first: the smallest that holds all of its bounds.
    struct Start {
        Ints cell;
        Ints edge;  ///< Of its parts.
    };

    struct Entrant {
        Probes probes;
        Start start;
    };

    struct Level {
        LaneParts partsLeft;
        Ints link;
    };

    struct Fetched {
        std::uint64_t occupancy[width];
        std::uint32_t link[width];

        [[nodiscard]] VOXWALK_INLINE LaneParts parts() const noexcept {
            const auto first = load<Ints>(occupancy);
            const auto second = load<Ints>(occupancy + width / 2);
            return {everyOther<0>(first, second), everyOther<1>(first, second)};
        }
    };

    /// What each lane keeps from one round to the next.
    struct Journeys {
        Entrant lanes;   ///< Its `start` is the cell being visited, with an edge of zero in an idle lane.
        Ints corner[3];  ///< Of that cell.
        Ints edgesLeft;  ///< The edges of the levels above that have parts left, ORed.
        Level above[deepestBundleLevel];

        [[nodiscard]] VOXWALK_INLINE unsigned idleLanes() const noexcept { return laneBits(lanes.start.edge - 1); }
    };

    struct Group : Journeys {
        Level at;
        LaneParts nearest;  ///< Of the parts left there.
        Fetched fetched;
        unsigned refilled;  ///< The lanes whose corner is not yet set.
    };

    /// Descends for as long as a traveller's bounds lie in one part, and drops those for which that part is empty.
    VOXWALK_INLINE Start startOf(unsigned& lanes, const LaneCourses& courses) const noexcept {
        Words differing{};
        VOXWALK_UNROLL
        for (const Words& range : courses.cells) differing |= (range ^ range >> 16) & 0xffff;
        Start start{Ints{}, splat<Ints>(partEdge(pool_.master.level))};
        unsigned sinking = lanes;
        for (int shift = 2 * pool_.master.level; shift > 0; shift -= 2) {
            sinking &= laneBits(differing >> shift == 0);
            if (__builtin_popcount(sinking) < width / 4) break;
            const auto part = Ints((courses.cells[0] >> shift & 3) | (courses.cells[1] >> shift & 3) << 2 |
                                   (courses.cells[2] >> shift & 3) << 4);
            const auto [occupied, link] = shift == 2 * pool_.master.level ? masterLevel() : levelOf(start.cell);
            sinking &= laneBits((occupied.low | occupied.high) != 0);
            const unsigned isOccupied =
                laneBits(Ints(Words(part < 32 ? occupied.low : occupied.high) << Words(~part & 31)));
            lanes &= isOccupied | ~sinking;
            sinking &= isOccupied;
            start = {selectLanes(sinking, link + part, start.cell), selectLanes(sinking, start.edge >> 2, start.edge)};
        }
        return start;
    }

    [[nodiscard]] VOXWALK_INLINE Level masterLevel() const noexcept {
        const auto lowHalf = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
        const std::uint64_t parts = pool_.occupancy[masterCell];
        return {{splat<Ints>(lowHalf(parts)), splat<Ints>(lowHalf(parts >> 32))},
                splat<Ints>(lowHalf(pool_.link[masterCell]))};
    }

    [[nodiscard]] VOXWALK_INLINE Level levelOf(const Ints& cells) const noexcept {
        Fetched fetched;
        fetch(cells, fetched);
        return {fetched.parts(), load<Ints>(fetched.link)};
    }

    /// Runs until fewer than `reserve` travellers wait; if that is none, until all are done.
    VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            clearLanes<Journeys>(groups_[groupCount_]);
            refill(groups_[groupCount_]);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            Group* const end = groups_ + groupCount_;
            for (Group* group = groups_; group != end; ++group) {
                placeNewcomers(*group);
                cross(*group);
                fetch(group->lanes.start.cell, group->fetched);
            }
            for (Group* group = groups_; group != end; ++group) {
                keepOccupied(*group);
                if constexpr (entersBricks) {
                    resume(*group);
                } else {
                    meet(*group);
                }
            }
            if constexpr (!entersBricks) {
                travellers_.endMeetings();
                for (Group* group = groups_; group != end; ++group) resume(*group);
            }
            for (Group* group = groups_; group != end; ++group) {
                group->nearest = nearestOf(group->at.partsLeft, group->lanes.probes.courses.tag);
            }
            for (Group* group = groups_; group != end; ++group) enter(*group);
            const bool isEnding = waiting_.count() == 0;
            for (Group* group = groups_; group != end; ++group) {
                if (pool_.master.level > deepestCachedLevel) request(group->lanes.start.cell);
                refill(*group);
            }
            if (isEnding) closeRanks();
        }
    }

    /// A round costs as much for an idle lane as for a busy one, so the last travellers move into fewer groups.
    VOXWALK_INLINE void closeRanks() noexcept {
        for (int g = groupCount_ - 2; g >= 0; --g) {
            const Group& last = groups_[groupCount_ - 1];
            const unsigned busy = allLanes ^ last.idleLanes();
            const unsigned idle = groups_[g].idleLanes();
            if (countBits(busy) > countBits(idle)) continue;
            groups_[g].refilled &= ~moveLanes<Journeys>(last, busy, groups_[g], idle);
            --groupCount_;
        }
        if (groupCount_ == 1 && groups_[0].idleLanes() == allLanes) groupCount_ = 0;
    }

    /// Lanes that stay idle visit the master cell, to no effect.
    VOXWALK_INLINE void refill(Group& group) noexcept {
        group.refilled = group.idleLanes();
        waiting_.moveInto(group.refilled, group.lanes);
    }

    /// This waits for the next round, as a load soon after a masked store stalls until every store before it is done.
    VOXWALK_INLINE static void placeNewcomers(Group& group) noexcept {
        const Ints alignment = -4 * group.lanes.start.edge & 0xffff;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Ints corner = Ints(group.lanes.probes.courses.cells[i]) & alignment;
            group.corner[i] = selectLanes(group.refilled, corner, group.corner[i]);
        }
    }

    /// A load that misses the cache would hold up all that follows it, and these do not.
    VOXWALK_INLINE void request(const Ints& cells) const noexcept {
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            prefetch(pool_.occupancy + cell);
            prefetch(pool_.link + cell);
        }
    }

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
    VOXWALK_INLINE void fetch(const Ints& cells, Fetched& fetched) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            fetched.occupancy[lane] = occupancies[cell];
            fetched.link[lane] = links[cell];
        }
    }

    VOXWALK_INLINE static void cross(Group& group) noexcept {
        const Probes& probes = group.lanes.probes;
        const Floats edge = toFloats(higher(group.lanes.start.edge, splat<Ints>(1)));  // an idle lane must not overflow
        Floats centre[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(group.corner[i]) + 0.5F * edge;
        group.at.partsLeft = both(Travellers::crossed(probes, centre, edge),
                                  partsInBounds(probes.courses, group.corner, (Words(edge) >> 23) - 127));
    }

    VOXWALK_INLINE static void keepOccupied(Group& group) noexcept {
        const LaneParts occupied = group.fetched.parts();
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        const LaneParts crossed = group.at.partsLeft;
        const LaneParts parts{isSolid ? crossed.low : crossed.low & occupied.low,
                              isSolid ? crossed.high : crossed.high & occupied.high};
        group.at = {parts, isSolid ? group.lanes.start.cell | solidMark : load<Ints>(group.fetched.link)};
    }

    VOXWALK_INLINE static unsigned lanesInBricks(Ints edge) noexcept { return laneBits(Ints(Words(edge) << 31)); }

    /// Hands over the bricks that have parts left.
    VOXWALK_INLINE void meet(Group& group) {
        const Start& visited = group.lanes.start;
        const LaneParts parts = group.at.partsLeft;
        const unsigned lanes = lanesInBricks(visited.edge) & nonZeroLanes(parts.low | parts.high);
        travellers_.meet(lanes, group.lanes.probes, {group.corner, visited.cell, parts, group.edgesLeft});
    }

    /// A traveller with no part to enter goes back to the deepest cell above that has some left.
    VOXWALK_INLINE void resume(Group& group) const noexcept {
        Ints& edge = group.lanes.start.edge;
        Level at = group.at;
        const Ints mayEnter = signMasks(entersBricks ? -edge : 1 - edge);
        const Ints isThrough = ((at.partsLeft.low | at.partsLeft.high) & mayEnter) == 0;
        const Ints resumed = isThrough ? group.edgesLeft & -group.edgesLeft : Ints{};
        edge = isThrough ? resumed : edge;
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            at = choose(resumed == partEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    /// Moves each traveller into its nearest part, and keeps the rest for later.
    VOXWALK_INLINE void enter(Group& group) {
        const auto [visited, edge] = group.lanes.start;
        const Ints goesOn = signMasks(1 - edge);
        const LaneParts nearest = group.nearest;
        const Level rest{{group.at.partsLeft.low ^ nearest.low, group.at.partsLeft.high ^ nearest.high}, group.at.link};
        const Ints part = numberOf(nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            group.above[level - 1] = choose(edge == partEdge(level), rest, group.above[level - 1]);
        }
        const Ints hasRest = (rest.partsLeft.low | rest.partsLeft.high) != 0;
        group.edgesLeft = (hasRest ? group.edgesLeft | edge : group.edgesLeft & ~edge) & goesOn;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = (group.corner[i] & -4 * edge) + (part >> 2 * i & 3) * edge;
        const Ints cell = (rest.link & ~solidMark) + (part & ~signMasks(rest.link));
        group.lanes.start = {cell & goesOn, edge >> 2};
        if constexpr (entersBricks) travellers_.arrive(lanesInBricks(edge), group.lanes.probes, group.corner, visited);
    }

    VOXWALK_INLINE static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{mask ? yes.partsLeft.low : no.partsLeft.low, mask ? yes.partsLeft.high : no.partsLeft.high},
                mask ? yes.link : no.link};
    }

    Group groups_[laneCount / width];
    const PoolView& pool_;
    Travellers& travellers_;
    int groupCount_ = 0;
    LaneQueue<Entrant, Travellers::queueLength> waiting_;
};

// ==== query/kernels/lone_rays.inl ====
// Rays that travel alone, one in each lane of a wave.

class LoneRays {
public:
    VOXWALK_INLINE LoneRays(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead) noexcept
        : bundle_(bundle), travellers_{{pool, bundle}, lookahead}, wave_(pool, travellers_) {}

    /// Sends those `lanes` of the vector's worth of rays from `first` on.
    VOXWALK_NOINLINE void send(int first, unsigned lanes) {
        RayProbes probes;
        const Fitness fitness =
            first + width <= bundle_.count ? aim(bundle_, bundle_.rays + first, first, probes) : aimLast(first, probes);
        travellers_.candidates.giveUp(fitness.unfit & lanes, first);
        if ((fitness.live & lanes) != 0) wave_.add(fitness.live & lanes, probes);
    }

    VOXWALK_INLINE void sendAll(int first, int end) {
        for (; first < end; first += width) send(first, firstLanes(end - first));
    }

    VOXWALK_INLINE void finish() {
        wave_.finish();
        travellers_.candidates.report();
    }

private:
    /// Each stops at the first occupied unit cell that it may cross.
    struct Travellers {
        using Probes = RayProbes;
        static constexpr bool entersBricks = true;
        static constexpr int laneCount = 128;
        static constexpr int queueLength = 304;

        Candidates candidates;
        Lookahead& lookahead;

        VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
            return partsCrossedByRays(probes.lines, centre, edge);
        }

        VOXWALK_INLINE void arrive(unsigned lanes, const Probes& probes, const Ints (&cell)[3], Ints leaf) {
            lookahead.advance<width / 4>();
            candidates.add(lanes, probes.courses.tag, cell, leaf);
        }
    };

    VOXWALK_NOINLINE Fitness aimLast(int first, RayProbes& probes) const noexcept {
        Ray3f padded[width];
        for (int lane = 0; lane < width; ++lane) padded[lane] = bundle_.rays[lesser(first + lane, bundle_.count - 1)];
        return aim(bundle_, padded, first, probes);
    }

    const Bundle& bundle_;
    Travellers travellers_;
    Wave<Travellers> wave_;
};

// ==== query/kernels/packet_cutter.inl ====
// Cuts a bundle into packets of neighbouring rays.

/// A packet grows by runs of this many rays.
inline constexpr int runLength = 16;

/// The least and the greatest of each of the eight numbers of some rays.
class RayExtremes {
public:
    using Numbers = std::int32_t __attribute__((vector_size(sizeof(Ray3f))));
    using Reals = float __attribute__((vector_size(sizeof(Ray3f))));

    /// Above any difference between numbers, once they are made finite.
    static constexpr float unlimited = 0x1p102F;

    VOXWALK_INLINE explicit RayExtremes(const Ray3f& ray) noexcept
        : least_(sortable(load<Numbers>(&ray))), greatest_(least_) {}

    VOXWALK_INLINE static RayExtremes ofRun(const Ray3f* rays) noexcept {
        // The widest lanes hold two rays.
        constexpr int together = width > 8 ? 2 : 1;
        using Several = std::int32_t __attribute__((vector_size(together * sizeof(Ray3f))));
        Several least = sortable(load<Several>(rays));
        Several greatest = least;
        VOXWALK_UNROLL
        for (int k = together; k < runLength; k += together) {
            least = lower(least, sortable(load<Several>(rays + k)));
            greatest = higher(greatest, sortable(load<Several>(rays + k)));
        }
        const auto own = [](const Several& several, int k) { return reinterpret_cast<const Numbers*>(&several) + k; };
        return RayExtremes(load<Numbers>(own(least, 0)), load<Numbers>(own(greatest, 0)))
            .with({load<Numbers>(own(least, together - 1)), load<Numbers>(own(greatest, together - 1))});
    }

    [[nodiscard]] VOXWALK_INLINE RayExtremes with(const RayExtremes& other) const noexcept {
        return {lower(least_, other.least_), higher(greatest_, other.greatest_)};
    }

    /// The bits of floats. A NaN comes outside the infinities.
    [[nodiscard]] VOXWALK_INLINE Numbers least() const noexcept { return sortable(least_); }
    [[nodiscard]] VOXWALK_INLINE Numbers greatest() const noexcept { return sortable(greatest_); }

    [[nodiscard]] VOXWALK_INLINE Reals finiteLeast() const noexcept { return finite(least_); }

    /// Whether no axis has rays that run forward and rays that run backward.
    [[nodiscard]] VOXWALK_INLINE bool shareOctant() const noexcept {
        return isNone(Numbers{0, 0, 0, -1, -1, -1, 0, 0} & (least_ < -1) & (greatest_ > 0));
    }

    [[nodiscard]] VOXWALK_INLINE bool differByAtMost(Reals limits) const noexcept {
        return isNone(finite(greatest_) - finite(least_) > limits);
    }

private:
    VOXWALK_INLINE RayExtremes(Numbers least, Numbers greatest) noexcept : least_(least), greatest_(greatest) {}

    /// Turns a float's bits into an integer that sorts as the float does, and back.
    template <class Vector>
    VOXWALK_INLINE static Vector sortable(Vector bits) noexcept {
        return bits ^ (bits >> 31 & INT32_MAX);
    }

    /// As floats whose differences cannot trap.
    VOXWALK_INLINE static Reals finite(Numbers numbers) noexcept {
        const auto most = splat<Numbers>(bitsOfPower(100));
        return Reals(sortable(higher(lower(numbers, most), ~most)));
    }

    VOXWALK_INLINE static bool isNone(Numbers mask) noexcept {
        using Flags = std::int8_t __attribute__((vector_size(8)));
        return __builtin_bit_cast(std::uint64_t, __builtin_convertvector(mask, Flags)) == 0;
    }

    Numbers least_;
    Numbers greatest_;
};

/// Consecutive packets, one for each lane.
class PacketRow {
public:
    /// Starts at the ray `first`, and stops where a run no longer fits. Spare lanes get rays with no direction.
    VOXWALK_INLINE PacketRow(const Bundle& bundle, int first) noexcept {
        const Reals growthLimits = growthLimitsNear(bundle, bundle.rays[first]);
        for (; count_ < width && first + runLength <= bundle.count; ++count_) {
            starts_[count_] = first;
            first += cut(bundle.rays + first, lesser(bundle.count - first, largestPacket), growthLimits);
        }
        for (int lane = count_; lane <= width; ++lane) starts_[lane] = first;
        for (int lane = count_; lane < width; ++lane) least_[lane] = greatest_[lane] = Numbers{};
    }

    /// The packets whose origins are close, and whose directions agree in sign.
    [[nodiscard]] VOXWALK_INLINE unsigned tight() const noexcept { return tight_; }

    /// The first ray of a packet. That of the lane `width` is where the row ends.
    [[nodiscard]] VOXWALK_INLINE int start(int lane) const noexcept { return starts_[lane]; }
    [[nodiscard]] VOXWALK_INLINE Ints starts() const noexcept { return load<Ints>(starts_); }
    [[nodiscard]] VOXWALK_INLINE Ints sizes() const noexcept { return load<Ints>(starts_ + 1) - starts(); }

    /// Over each packet's rays, number by number.
    [[nodiscard]] VOXWALK_INLINE RayFields least() const noexcept { return fieldsOf(least_); }
    [[nodiscard]] VOXWALK_INLINE RayFields greatest() const noexcept { return fieldsOf(greatest_); }

private:
    using Numbers = RayExtremes::Numbers;
    using Reals = RayExtremes::Reals;

    /// Fewer rays do not repay a shaft.
    static constexpr int smallestPacket = 4;

    /// How far apart the origins of a packet may be, in cells. A wider shaft loses to rays that travel alone.
    static constexpr float widest = 8;

    /// A packet takes more runs while it stays this narrow. A wider one meets many bricks that most of its rays miss.
    static constexpr float widestGrownStart = 5;
    static constexpr float widestGrownEnd = 3;

    VOXWALK_INLINE static Reals limitsOf(float origins, float directions) noexcept {
        constexpr float any = RayExtremes::unlimited;
        return Reals{origins, origins, origins, directions, directions, directions, any, any};
    }

    /// Guesses that the rays will end about as far away as the middle of the volume.
    VOXWALK_INLINE static Reals growthLimitsNear(const Bundle& bundle, const Ray3f& ray) noexcept {
        const Reals numbers = RayExtremes(ray).finiteLeast();
        float distance = 128;
        float speed = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const float middle = bundle.corner[i] + static_cast<float>(bundle.bounds.min[i] + bundle.bounds.max[i]) / 2;
            distance = greater(distance, __builtin_fabsf(numbers[i] - middle));
            speed = greater(speed, __builtin_fabsf(numbers[3 + i]));
        }
        return limitsOf(widestGrownStart, widestGrownEnd * speed / distance);
    }

    /// Notes the next packet, and returns its size. One that straddles a jump, such as an outline, ends there.
    VOXWALK_INLINE int cut(const Ray3f* rays, int most, Reals growthLimits) noexcept {
        const Reals limits = limitsOf(widest, RayExtremes::unlimited);
        RayExtremes extremes = RayExtremes::ofRun(rays);
        int size = runLength;
        const bool shareOctant = extremes.shareOctant();
        if (shareOctant && extremes.differByAtMost(limits)) {
            for (; size + runLength <= most; size += runLength) {
                const RayExtremes grown = extremes.with(RayExtremes::ofRun(rays + size));
                if (!grown.shareOctant() || !grown.differByAtMost(growthLimits)) break;
                extremes = grown;
            }
        } else if (shareOctant) {
            extremes = RayExtremes(rays[0]);
            for (size = 1; extremes.with(RayExtremes(rays[size])).differByAtMost(limits); ++size) {
                extremes = extremes.with(RayExtremes(rays[size]));
            }
        }
        tight_ |= unsigned{shareOctant && size >= smallestPacket} << count_;
        least_[count_] = extremes.least();
        greatest_[count_] = extremes.greatest();
        return size;
    }

    VOXWALK_INLINE static RayFields fieldsOf(const Numbers (&rays)[width]) noexcept {
        return loadFields([&](int lane) { return rays + lane; });
    }

    Numbers least_[width];
    Numbers greatest_[width];
    std::int32_t starts_[width + 1];
    int count_ = 0;
    unsigned tight_ = 0;
};

// ==== query/kernels/shafts.inl ====
// The space that a packet of neighbouring rays sweeps: a line down its middle, with a radius that grows along it.

/// What the descent needs of the shaft in each lane.
///
/// In each projection, every ray's offset from the middle line is within `radius + growth * progress`, where progress
/// is the sum of a point's coordinates, each with the sign of the direction.
struct ShaftProbes {
    /// A part is a sixteenth of the range of a 16-bit offset, which leaves room for a wide window.
    static constexpr float scale = 4096;

    /// A shaft's number is that of its first ray. From here on, its tag says whether it is at rest on x, y and z.
    static constexpr int restShift = 16;

    static constexpr std::int32_t hasStandIns = 1 << 19;

    /// Any ray between a shaft's extremes is fit, unless its origin is tiny. This marks the shafts that may have such a
    /// ray, or whose last vector of rays runs on into another packet.
    static constexpr std::int32_t needsScreening = 1 << 20;

    LaneLines lines;
    Floats radius[projectionCount];
    Floats growth[projectionCount];
    LaneCourses courses;
    Ints searching[2];  ///< The rays that have yet to find a cell: the first 32, and the rest.
    Ints brickCount;    ///< How many it has met.
};

/// The parts are within three of part 0, so cutting a window at four loses none, and nothing wraps into it.
VOXWALK_INLINE Ints withinFourParts(Floats offset) noexcept {
    constexpr float most = 4 * ShaftProbes::scale - 1;
    return roundToInts(lower(higher(offset, splat<Floats>(-most)), splat<Floats>(most)));
}

VOXWALK_INLINE LaneParts partsCrossedByShafts(const ShaftProbes& probes, const Floats (&centre)[3],
                                              Floats edge) noexcept {
    // The progress at the cell's far corner, which is two parts past its centre on each axis.
    Floats progress = 6 * edge;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) progress += negatedWhere(runsBackward(probes.courses.tag, i), centre[i] + 1.5F * edge);

    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        // Six weights are rounded to the nearest, and so is each end: 4 units cover those.
        const Floats offset = probes.lines.offsetAt(centre, p) * inverseOfPower(edge);
        const Floats half =
            (probes.radius[p] + probes.growth[p] * progress) * inverseOfPower(edge) + (ShaftProbes::scale / 2 + 4);
        windows.start[p] = withinFourParts(offset + half) + INT16_MIN;
        windows.end[p] = Shorts(inBothHalves(windows.start[p] + withinFourParts(half - offset) + 1));
    }
    return partsInWindows(probes.lines, windows);
}

/// So many of the 32 bits, or none, or all.
VOXWALK_INLINE Ints lowBits(Ints count) noexcept {
    return Ints((splat<Words>(1U) << Words(higher(count, Ints{}) & 31)) - 1) | (count >= 32);
}

/// LaneCourses::onLattice for the packets whose least ray is on the lattice, as the others then often are.
VOXWALK_INLINE Ints latticeHint(const Bundle& bundle, const RayFields& given, const LaneRays& least) noexcept {
    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (bundle.ties != Ties::faceConnected || laneBits(hasLatticeOrigin) == 0) return Ints{};
    return hasLatticeOrigin & (Lattice::stepOf(least) > 0) & LaneCourses::onLattice;
}

struct AimedShafts {
    ShaftProbes probes;
    unsigned narrow = 0;  ///< The packets that have a shaft. The rays of the others must travel alone.
    unsigned live = 0;    ///< Those whose shaft may reach the master cell.
};

VOXWALK_NOINLINE inline void aimShafts(const PoolView& pool, const Bundle& bundle, const PacketRow& row,
                                       AimedShafts& aimed) noexcept {
    // The least travel for each cell by which a ray parts from the middle line. A wider shaft loses to rays alone.
    constexpr float spread = 32;

    // Each ray's numbers lie between those of these two rays, and so do its first and last cells.
    RayFields least = row.least();
    RayFields greatest = row.greatest();
    const unsigned unfit = dropExtremes(bundle, least) | dropExtremes(bundle, greatest);
    least.tMax = greatest.tMax;
    const LaneRays low = inMasterFrame(bundle, least);
    const LaneRays high = inMasterFrame(bundle, greatest);
    const LaneReach lowReach = reachOf(low, bundle.bounds);
    LaneReach reach = reachOf(high, bundle.bounds);

    // With u = 2^-24 and F the farthest origin, the origins are off by 3u F, their middle and extent by 2u F more, and
    // an offset by 5u F and 5u of the point, as for rays. The point is within the master cell's edge E, and a distance
    // within F + E. Directions are off by 4u of the fastest. We take 32u (F + E) for all of them.
    const auto edge = static_cast<float>(4 * partEdge(pool.master.level));
    const Floats slack = (higher(low.farthest, high.farthest) + edge) * 0x1p-19F;
    Floats origin[3];
    Floats direction[3];
    Floats extent[3];
    Floats parting[3];
    Floats rearProgress{};
    Floats leastSpeed{};
    Ints tag = row.starts() | (signMasks(Ints(least.tMin)) & ShaftProbes::hasStandIns);
    Ints needsScreening = (row.sizes() & (width - 1)) != 0;
    Ints isUnsuited = low.coversBothSides | high.coversBothSides;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        origin[i] = 0.5F * (low.origin[i] + high.origin[i]);
        extent[i] = 0.5F * (high.origin[i] - low.origin[i]) + slack;
        direction[i] = 0.5F * (low.direction[i] + high.direction[i]);
        parting[i] = 0.5F * (high.direction[i] - low.direction[i]);
        rearProgress += negatedWhere(low.isBackward[i], origin[i]) - extent[i];
        leastSpeed += lower(magnitudes(low.direction[i]), magnitudes(high.direction[i]));
        reach.low[i] = lower(reach.low[i], lowReach.low[i]);
        reach.high[i] = higher(reach.high[i], lowReach.high[i]);
        // An axis at rest has its own rules, so either all the rays move on it or none does.
        const Ints isAtRest = signMasks(magnitudeBits(low.direction[i]) - 1);
        isUnsuited |= isAtRest ^ (magnitudeBits(high.direction[i]) - 1);
        // A ray between the two may lie in a plane.
        if (bundle.ties == Ties::supercover) isUnsuited |= isAtRest & (low.firstCell[i] - high.firstCell[i]);
        tag |= (isAtRest & 1) << (ShaftProbes::restShift + i);
        needsScreening |= (least.origin[i] <= 0) & (greatest.origin[i] >= 0) & (least.origin[i] < greatest.origin[i]);
    }
    const Ints isNarrow = higher(higher(parting[0], parting[1]), parting[2]) * spread < leastSpeed;
    aimed.narrow = row.tight() & ~unfit & laneBits(isNarrow & ~isUnsuited);
    aimed.live = aimed.narrow & ~reach.emptyLanes();

    // At time t a ray is within extent + t parting of the middle line on each axis, and its progress is at least
    // rearProgress + t leastSpeed.
    ShaftProbes& probes = aimed.probes;
    probes.lines = linesAlong(origin, direction, splat<Floats>(ShaftProbes::scale));
    tag |= (needsScreening & ShaftProbes::needsScreening) | latticeHint(bundle, least, low);
    probes.courses = coursesOf(reach, tagOf(low, tag));
    probes.searching[0] = lowBits(row.sizes());
    probes.searching[1] = lowBits(row.sizes() - 32);
    probes.brickCount = Ints{};
    const Floats timePerProgress = 1 / (isNarrow ? leastSpeed : splat<Floats>(0x1p100F));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Floats a = magnitudes(probes.lines.weightA[p]);
        const Floats b = magnitudes(probes.lines.weightB[p]);
        probes.growth[p] = (parting[firstAxis(p)] * a + parting[secondAxis(p)] * b) * timePerProgress;
        probes.radius[p] = extent[firstAxis(p)] * a + extent[secondAxis(p)] * b - probes.growth[p] * rearProgress;
    }
}

// ==== query/kernels/mirrored_bricks.inl ====
// Bricks as the packets that meet them see them: mirrored so that the rays run forward, and with the corner at zero.

/// One for the shaft in each lane.
struct MirroredBricks {
    Ints isBackward[3];
    Ints partFlip;          ///< XOR this to mirror a part's number.
    Floats corner[3];       ///< In the rays' frame, mirrored.
    LaneParts sought;       ///< The occupied parts that the rays may cross, not mirrored.
    Floats firstSought[3];  ///< The box around those.
    Ints lastSought[3];
    Floats slackPerCell;  ///< A position may be off by this for each cell of its distance,
    Floats leastSlack;    ///< and by this.
};

/// For each axis, a bit for each of the four positions at which the set has a part.
VOXWALK_INLINE void findPositions(const LaneParts& parts, Words (&positions)[3]) noexcept {
    const auto layers = Words(parts.low | parts.high);
    const Words rows = (layers | layers >> 16) & 0xffff;
    const Words columns = rows | rows >> 8;
    positions[0] = (columns | columns >> 4) & 15;
    const Words pairs = (rows | rows >> 2) & 0x3333;
    const Words spaced = (pairs | pairs >> 1) & 0x1111;
    const Words paired = spaced | spaced >> 3;
    positions[1] = (paired | paired >> 6) & 15;
    const auto one = splat<Halves>(std::uint16_t{1});
    const Words taken = Words(lower(Halves(parts.low), one)) | Words(lower(Halves(parts.high), one)) << 2;
    positions[2] = (taken | taken >> 15) & 15;
}

VOXWALK_INLINE void mirrorBricks(const Bundle& bundle, Ints tag, const LaneBricks& bricks,
                                 MirroredBricks& mirrored) noexcept {
    Words positions[3];
    findPositions(bricks.parts, positions);
    Ints partFlip{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Ints isBackward = runsBackward(tag, i);
        const Ints flip = isBackward & 3;
        const Ints lowest = bitPositions(Ints(positions[i] & -positions[i])) ^ flip;
        const Ints highest = bitPositions(Ints(positions[i])) ^ flip;
        mirrored.isBackward[i] = isBackward;
        mirrored.corner[i] = negatedWhere(isBackward, toFloats(bricks.corner[i] + (isBackward & 4)) + bundle.corner[i]);
        mirrored.firstSought[i] = toFloats(lower(lowest, highest));
        mirrored.lastSought[i] = higher(lowest, highest);
        partFlip |= flip << 2 * i;
    }
    mirrored.partFlip = partFlip;
    mirrored.sought = bricks.parts;

    // With u = 2^-24, a plane that matters is within D + 6 cells, if the origin is D before the corner. Of that, four
    // sums cost 4u, the product 1u, tMax 1u, and a reciprocal up to 4u under -ffast-math. We take 10u (D + 16); a ray
    // with D below -4 is past the brick. A stand-in has 2u more for each of its origin, direction and tMax, and its
    // origin 2u of the brick's offset too.
    const Ints hasStandIns = (tag & ShaftProbes::hasStandIns) != 0;
    const Ints offset = bricks.corner[0] | bricks.corner[1] | bricks.corner[2];
    mirrored.slackPerCell = toFloats(10 + (hasStandIns & 6)) * 0x1p-24F;
    mirrored.leastSlack = 16 * mirrored.slackPerCell + toFloats(hasStandIns & offset) * 0x1p-23F;
}

/// One of those.
struct MirroredBrick {
    const MirroredBricks* all;
    int lane;
    std::int32_t tag;  ///< Its shaft's.

    /// Its value of a field of `all`, in every lane.
    template <class Vector>
    VOXWALK_INLINE Vector operator[](const Vector& field) const noexcept {
        return Vector(splat<Ints>(load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&field) + lane)));
    }

    VOXWALK_INLINE const MirroredBricks* operator->() const noexcept { return all; }

    [[nodiscard]] VOXWALK_INLINE bool movesOn(int axis) const noexcept {
        return !hasBit(static_cast<std::uint32_t>(tag), ShaftProbes::restShift + axis);
    }
    [[nodiscard]] VOXWALK_INLINE bool needsScreening() const noexcept {
        return (tag & ShaftProbes::needsScreening) != 0;
    }
    [[nodiscard]] VOXWALK_INLINE bool mayBeOnLattice() const noexcept { return (tag & LaneCourses::onLattice) != 0; }
};

// ==== query/kernels/brick_walk.inl ====
// The walk of Amanatides and Woo through one brick, for a vector of a packet's rays.
//
// Each crossing has an earliest and a latest time. A ray steps where those put its next crossing clearly first, and is
// in doubt where they do not.

/// What a step brings, as sets of lanes.
struct Arrivals {
    unsigned hit;
    unsigned inDoubt;
};

/// Call begin, and then step until it is over. Conditions are kept in sign bits.
class BrickWalk {
public:
    [[nodiscard]] VOXWALK_INLINE bool isOver() const noexcept { return walking_ == 0; }

    /// Takes those `lanes` of the rays from `first` on to just before the box of the parts sought. Returns the ones in
    /// doubt, among them those that may start in such a part.
    VOXWALK_INLINE unsigned begin(const Bundle& bundle, MirroredBrick brick, int first, unsigned lanes) noexcept {
        RayFields given = loadFields([rays = bundle.rays + first](int lane) { return rays + lane; });
        unsigned inDoubt = 0;
        if (brick.needsScreening()) [[unlikely]] {
            dropLanes(bundle, ~lanes, given);
            inDoubt = lanes & laneBits(hasTinyOrigin(given));
        }
        tMax_ = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));

        Floats position[3];
        Floats slack[3];
        Floats firstCell[3];
        Floats time{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats origin = negatedWhere(brick[brick->isBackward[i]], given.origin[i]);
            Floats cell = floors(origin);
            if (!bundle.areEndsOpen && brick.movesOn(i)) [[unlikely]] {
                cell = -floors(-origin) - 1;  // a plane at the origin may still be ahead
            }
            firstCell[i] = settled(cell) - brick[brick->corner[i]];
            position[i] = settled(origin) - brick[brick->corner[i]];
            slack[i] = brick[brick->leastSlack] - brick[brick->slackPerCell] * position[i];
            origin_[i] = given.origin[i];
            speed_[i] = higher(magnitudes(given.direction[i]), splat<Floats>(slowest));
            perCell_[i] = 1 / speed_[i];
            doubt_[i] = 2 * slack[i] * perCell_[i];
            base_[i] = position[i] + (slack[i] - 1);
            time = higher(time, (brick[brick->firstSought[i]] - position[i] - slack[i]) * perCell_[i]);
        }
        if (brick.mayBeOnLattice()) [[unlikely]] {
            // Times that cannot be told apart differ by an offset of up to twice the slack. Under a step, that is a
            // tie.
            const Floats step = Lattice::stepOf(inMasterFrame(bundle, given));
            isOnLattice_ = Lattice::holdsOrigins(given) & (step > 4 * higher(higher(slack[0], slack[1]), slack[2]));
        }

        // A cell may lag behind its ray. It is then outside the box, and catches up in the steps before it enters.
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats reached = higher(floors(position[i] - slack[i] + time * speed_[i]), firstCell[i]);
            cell[i] = cell_[i] = roundToInts(lower(reached, splat<Floats>(4.0F)));
        }
        entries_ = Ints{};
        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - time);
        inDoubt |= lanes & laneBits(isSought(brick, cell) & ~isOut);
        walking_ = lanes & ~(inDoubt | laneBits(isOut));
        return inDoubt;
    }

    VOXWALK_INLINE Arrivals step(MirroredBrick brick) noexcept {
        Floats earliest[3];
        Floats latest[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            earliest[i] = (toFloats(cell_[i]) - base_[i]) * perCell_[i];
            latest[i] = earliest[i] + doubt_[i];
        }
        const Floats mayCross = lower(lower(earliest[0], earliest[1]), earliest[2]);
        const Floats hasCrossed = lower(lower(latest[0], latest[1]), latest[2]);
        Ints steps[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) steps[i] = signMasks(Ints(earliest[i] - hasCrossed));
        Ints isUnordered = (steps[0] & steps[1]) | (steps[2] & (steps[0] | steps[1]));
        if (brick.mayBeOnLattice()) [[unlikely]] {
            isUnordered &= ~isOnLattice_;
            keepFirstOfTie(brick, steps);
        }
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) cell[i] = cell_[i] -= steps[i];

        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - mayCross);
        const Ints isFound = isSought(brick, cell) & ~isOut;
        const Ints isBetweenEnds = ~Ints(mayCross) & Ints(hasCrossed - tMax_);
        const unsigned hit = walking_ & laneBits(isFound & isBetweenEnds & ~isUnordered);
        const unsigned stopped = walking_ & laneBits(isFound | isUnordered);
        walking_ &= ~(stopped | laneBits(isOut));
        entries_ =
            selectLanes(hit, partOf(brick, cell) | (steps[1] & partCount) | (steps[2] & 2 * partCount), entries_);
        return {hit, stopped & ~hit};
    }

    /// As BrickFindings::entry, for the rays that have hit.
    [[nodiscard]] VOXWALK_INLINE Ints entries() const noexcept { return entries_; }

    /// The same in full, for a brick whose corner is the cell `corner`.
    [[nodiscard]] VOXWALK_INLINE LaneEntries entriesAt(MirroredBrick brick,
                                                       const std::int32_t (&corner)[3]) const noexcept {
        LaneEntries entries;
        entries.axis = entries_ >> 6;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = (entries_ >> 2 * i & 3) + corner[i];
            entries.isBackward[i] = brick[brick->isBackward[i]];
            entries.origin[i] = origin_[i];
            entries.speed[i] = speed_[i];
        }
        return entries;
    }

private:
    /// In the order +x, +y, +z, -z, -y, -x.
    VOXWALK_INLINE static void keepFirstOfTie(MirroredBrick brick, Ints (&steps)[3]) noexcept {
        steps[0] &= ~(brick[brick->isBackward[0]] & (steps[1] | steps[2]));
        steps[1] &= ~(steps[0] | (brick[brick->isBackward[1]] & steps[2]));
        steps[2] &= ~(steps[0] | steps[1]);
    }

    VOXWALK_INLINE static Ints partOf(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (cell[0] + 4 * cell[1] + 16 * cell[2]) ^ brick[brick->partFlip];
    }

    VOXWALK_INLINE static Ints isPast(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (brick[brick->lastSought[0]] - cell[0]) | (brick[brick->lastSought[1]] - cell[1]) |
               (brick[brick->lastSought[2]] - cell[2]);
    }

    /// For cells that are not past the box.
    VOXWALK_INLINE static Ints isSought(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return isAmong({brick[brick->sought.low], brick[brick->sought.high]}, partOf(brick, cell)) &
               ~(cell[0] | cell[1] | cell[2]);
    }

    Floats origin_[3];  // as given
    Floats speed_[3];
    Floats perCell_[3];
    Floats base_[3];   // the far plane of a cell may be crossed at (cell - base) * perCell,
    Floats doubt_[3];  // and has been crossed this much later
    Ints cell_[3];
    Floats tMax_;
    Ints isOnLattice_;
    Ints entries_;
    unsigned walking_;
};

// ==== query/kernels/packets.inl ====
// Neighbouring rays: one shaft descends for each packet of them, and only the bricks that it meets are walked ray by
// ray.

class Packets {
public:
    using Probes = ShaftProbes;
    static constexpr bool entersBricks = false;
    static constexpr int laneCount = 64;
    static constexpr int queueLength = 48;

    VOXWALK_INLINE Packets(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead, LoneRays& alone) noexcept
        : pool_(pool), bundle_(bundle), lookahead_(lookahead), alone_(alone) {}

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        return partsCrossedByShafts(probes, centre, edge);
    }

    VOXWALK_INLINE void meet(unsigned lanes, Probes& probes, const LaneBricks& bricks) {
        lookahead_.advance<width>();
        if (lanes == 0) return;
        if (meetingCount_ + countBits(lanes) > meetingCapacity) endMeetings();
        MirroredBricks& mirrored = mirrored_[groupCount_++];
        mirrorBricks(bundle_, probes.courses.tag, bricks, mirrored);
        for (const int lane : SetBits(lanes)) {
            arrange(meetings_[meetingCount_++], {&mirrored, lane, laneOf(probes.courses.tag, lane)}, probes, bricks);
        }
    }

    /// Walks the rays through the bricks met, and stops the shafts that have none left.
    VOXWALK_NOINLINE void endMeetings() {
        for (int done = 0; done < taskCount_; done += walkCapacity) {
            walk(tasks_ + done, lesser(taskCount_ - done, walkCapacity));
        }
        unsigned fruitful = 0;
        for (int m = 0; m < meetingCount_; ++m) {
            close(meetings_[m]);
            fruitful |= unsigned{meetings_[m].found.rays != 0} << m;
        }
        for (const int m : SetBits(fruitful)) {
            BrickFindings& found = meetings_[m].found;
            found.hasVoxels = suitsLanes(bundle_, pool_.form[found.leaf]);
            bundle_.readBrick(bundle_.reader, found);
        }
        groupCount_ = 0;
        meetingCount_ = 0;
        taskCount_ = 0;
    }

private:
    static constexpr int meetingCapacity = 24;
    static constexpr int walkCapacity = 12;

    /// A shaft may meet this many bricks, and one more for each ray that has yet to find a cell.
    static constexpr int patience = 12;

    /// A shaft at a brick.
    struct Meeting {
        MirroredBrick brick;
        BrickFindings found;
        std::uint64_t rays;  ///< Those that had yet to find a cell.
        std::uint64_t inDoubt;
        Probes* probes;
        Ints* wayOn;
    };

    /// A vector's worth of the rays of a meeting.
    struct Task {
        Meeting* meeting;
        int offset;  ///< In the packet.

        [[nodiscard]] VOXWALK_INLINE unsigned lanesOf(std::uint64_t rays) const noexcept {
            return static_cast<unsigned>(rays >> offset & allLanes);
        }
        [[nodiscard]] VOXWALK_INLINE std::uint64_t raysOf(unsigned lanes) const noexcept {
            return std::uint64_t{lanes} << offset;
        }
    };

    VOXWALK_INLINE void arrange(Meeting& meeting, MirroredBrick brick, Probes& probes,
                                const LaneBricks& bricks) noexcept {
        const int lane = brick.lane;
        const auto wordOf = [lane](const Ints& lanes) { return static_cast<std::uint32_t>(laneOf(lanes, lane)); };
        const std::uint64_t rays = wordOf(probes.searching[0]) | std::uint64_t{wordOf(probes.searching[1])} << 32;
        meeting.brick = brick;
        meeting.found.first = brick.tag & (largestBundle - 1);
        meeting.found.rays = 0;
        meeting.found.leaf = wordOf(bricks.leaf);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            meeting.found.corner[i] = opaque(pool_.master.corner[i] + laneOf(bricks.corner[i], lane));
        }
        meeting.rays = rays;
        meeting.inDoubt = 0;
        meeting.probes = &probes;
        meeting.wayOn = &bricks.wayOn;

        int count = taskCount_;
        VOXWALK_UNROLL
        for (int first = 0; first < largestPacket; first += width) {
            const Task task{&meeting, first};
            tasks_[count] = task;
            count += int{task.lanesOf(rays) != 0};
        }
        taskCount_ = count;
    }

    /// Short loops let the processor work on several vectors at once, and none branches on any one of them.
    VOXWALK_NOINLINE void walk(const Task* tasks, int count) noexcept {
        BrickWalk walks[walkCapacity];
        unsigned walking = 0;
        for (int k = 0; k < count; ++k) {
            const Task task = tasks[k];
            Meeting& at = *task.meeting;
            lookahead_.advance<width / 2>();
            at.inDoubt |=
                task.raysOf(walks[k].begin(bundle_, at.brick, at.found.first + task.offset, task.lanesOf(at.rays)));
            walking |= unsigned{!walks[k].isOver()} << k;
        }
        unsigned fruitful = 0;
        while (walking != 0) {
            for (const int k : SetBits(walking)) {
                const Task task = tasks[k];
                const Arrivals arrivals = walks[k].step(task.meeting->brick);
                store(task.meeting->found.entry + task.offset, walks[k].entries());
                task.meeting->found.rays |= task.raysOf(arrivals.hit);
                task.meeting->inDoubt |= task.raysOf(arrivals.inDoubt);
                walking ^= unsigned{walks[k].isOver()} << k;
                fruitful |= unsigned{arrivals.hit != 0} << k;
            }
        }
        if (bundle_.hits == nullptr) return;
        for (const int k : SetBits(fruitful)) write(tasks[k], walks[k]);
    }

    VOXWALK_INLINE void write(const Task task, const BrickWalk& walk) const noexcept {
        const BrickFindings& found = task.meeting->found;
        HitRecord spare[width];
        HitRecord* const hits = bundle_.hits + found.first + task.offset;
        const unsigned lanes = task.lanesOf(found.rays);
        writeHits(walk.entriesAt(task.meeting->brick, found.corner),
                  voxelsOf(bundle_, pool_.link[found.leaf], pool_.form[found.leaf], walk.entries()),
                  [&](int lane) { return (hasBit(lanes, lane) ? hits : spare) + lane; });
    }

    VOXWALK_INLINE void close(Meeting& meeting) {
        Probes& probes = *meeting.probes;
        const int lane = meeting.brick.lane;
        const int brickCount = laneOf(probes.brickCount, lane) + 1;
        std::uint64_t searching = meeting.rays & ~(meeting.found.rays | meeting.inDoubt);
        // A shaft that has frayed costs more than its last rays would alone.
        if (brickCount > patience + countBits(searching)) [[unlikely]] {
            meeting.inDoubt |= searching;
            searching = 0;
        }
        if (meeting.inDoubt != 0) [[unlikely]] {
            sendAlone(meeting.found.first, meeting.inDoubt);
        }
        setLane(probes.brickCount, lane, brickCount);
        setLane(probes.searching[0], lane, static_cast<std::int32_t>(searching));
        setLane(probes.searching[1], lane, static_cast<std::int32_t>(searching >> 32));
        setLane(*meeting.wayOn, lane, laneOf(*meeting.wayOn, lane) & -std::int32_t{searching != 0});
    }

    VOXWALK_NOINLINE void sendAlone(int first, std::uint64_t rays) {
        for (; rays != 0; rays >>= width, first += width) {
            if (const auto lanes = static_cast<unsigned>(rays & allLanes); lanes != 0) alone_.send(first, lanes);
        }
    }

    MirroredBricks mirrored_[laneCount / width];
    Meeting meetings_[meetingCapacity];
    Task tasks_[meetingCapacity * largestPacket / width];
    int groupCount_ = 0;
    int meetingCount_ = 0;
    int taskCount_ = 0;
    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead& lookahead_;
    LoneRays& alone_;
};

// ==== query/kernels/trace_bundle.inl ====
// Sends a bundle's rays down shafts where they are neighbours, and lets them travel alone where they are not.

class BundleTracer {
public:
    VOXWALK_INLINE BundleTracer(const PoolView& pool, const Bundle& bundle) noexcept
        : pool_(pool),
          bundle_(bundle),
          lookahead_(bundle),
          alone_(pool, bundle, lookahead_),
          packets_(pool, bundle, lookahead_, alone_),
          shaftWave_(pool, packets_) {}

    VOXWALK_INLINE void run() {
        int first = 0;
        // A round of the wave costs as much for one shaft as for a vector of them, which few rays do not repay.
        if (bundle_.count >= largestPacket) {
            while (first + runLength <= bundle_.count) first = sendRow(first);
        }
        bundle_.clear(bundle_.reader, first, bundle_.count);
        alone_.sendAll(first, bundle_.count);
        shaftWave_.finish();
        alone_.finish();
    }

private:
    /// Returns where the row ends.
    VOXWALK_INLINE int sendRow(int first) {
        const PacketRow row(bundle_, first);
        const int end = row.start(width);
        bundle_.clear(bundle_.reader, first, end);
        lookahead_.pass(end);
        AimedShafts shafts;
        if (row.tight() != 0) aimShafts(pool_, bundle_, row, shafts);
        if (shafts.live != 0) shaftWave_.add(shafts.live, shafts.probes);
        if (shafts.narrow == allLanes) return end;
        for (const int lane : SetBits(shafts.narrow)) {
            if (first < row.start(lane)) alone_.sendAll(first, row.start(lane));
            first = row.start(lane + 1);
        }
        alone_.sendAll(first, end);
        return end;
    }

    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead lookahead_;
    LoneRays alone_;
    Packets packets_;
    Wave<Packets> shaftWave_;
};

inline void traceBundle(const PoolView& pool, const Bundle& bundle) { BundleTracer(pool, bundle).run(); }
// clang-format on
}  // namespace voxwalk::inline VOXWALK_ISA::detail::neon
#endif

#ifdef VOXWALK_HAS_AVX2
VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx2 {

// ==== query/kernels/mirror.inl ====
// Mirroring a set of parts with byte shuffles.

class Mirror {
public:
    VOXWALK_INLINE explicit Mirror(unsigned partFlip) noexcept
        : byteOrder_(load<SixteenBytes>(mirrorTables.byteOrder[partFlip / 8])),
          fromLow_(load<SixteenBytes>(mirrorTables.fromNibble[partFlip % 8])),
          fromHigh_(load<SixteenBytes>(mirrorTables.fromNibble[(partFlip % 8) ^ 4])) {}

    /// Bit i of the result is bit i ^ partFlip of `parts`.
    VOXWALK_INLINE std::uint64_t operator()(std::uint64_t parts) const noexcept {
        using Longs = std::uint64_t __attribute__((vector_size(16)));
        const SixteenBytes bytes = shuffleSixteen(SixteenBytes(Longs{parts, 0}), byteOrder_);
        return Longs(shuffleSixteen(fromLow_, bytes & lowNibbles_) |
                     shuffleSixteen(fromHigh_, SixteenBytes(Longs(bytes) >> 4) & lowNibbles_))[0];
    }

private:
    SixteenBytes byteOrder_;
    SixteenBytes fromLow_;
    SixteenBytes fromHigh_;
    SixteenBytes lowNibbles_ = settled(SixteenBytes{} + 15);  // g++ would build it anew in every step
};

// ==== query/kernels/descend.inl ====
// One line's descent, nearest part first.

// ==== query/kernels/aim.inl ====
// Making the Probe of a plain line.

VOXWALK_INLINE PerAxis pointAt(PerAxis origin, PerAxis speed, double t) noexcept {
    return lower(origin + speed * t, onEachAxis(Probe::farthest));
}

/// An end that is given as a point is exact, so under `open` a plane there is left out.
template <Line3 L>
VOXWALK_INLINE void aimProbe(Probe& probe, const L& line, Rules rules) noexcept {
    PerAxis from = perAxis(originOf(line));
    PerAxis head = perAxis(headOf(line));
    PerAxis direction = RayLine<L> ? head : head - from;
    if (isAnyEqual(direction, onEachAxis(0))) [[unlikely]] {
        // On an axis at rest, the middle of the cell changes no cell and leaves no doubt. These speeds are too small to
        // leave it, spare a division by zero, and keep two such axes from tying.
        from = whereZero(direction, floors(from) + onEachAxis(0.5), from);
        head = whereZero(direction, from, head);
        direction = whereZero(direction, perAxis(Vec3d{0x1p-200, 0x1p-300, 0x1p-400}), direction);
    }
    const PerAxis speed = magnitudes(direction);
    const PerAxis origin = mirrored(from, direction);
    keep(probe.direction, direction);
    keep(probe.origin, origin);
    keep(probe.weight, secondOfPairs(speed) / (firstOfPairs(speed) + secondOfPairs(speed)));

    const PerAxis slack = onEachAxis(Probe::slack);
    const bool isClosed = rules.ends == Ends::closed;
    PerAxis start = origin;
    if (detail::magnitudeBits(tMinOf(line)) != 0 || isClosed) [[unlikely]] {
        start = higher(pointAt(origin, speed, tMinOf(line)), onEachAxis(-Probe::farthest)) - slack;
    }
    PerAxis end = onEachAxis(Probe::farthest);
    if constexpr (SegmentLine<L>) {
        end = mirrored(head, direction) + (isClosed ? slack : onEachAxis(0));
    } else if (exponentOf(line.tMax) < 100) {
        end = pointAt(origin, speed, line.tMax) + slack;
    }
    keep(probe.start, start);
    keep(probe.end, end);

    keep(probe.lean, onEachAxis(0));
    if (isAnyEqual(firstOfPairs(speed), secondOfPairs(speed)) && rules.ties == Ties::faceConnected) [[unlikely]] {
        keep(probe.lean,
             perAxis(Vec3d::from([&](int p) { return leanOfDiagonal(line, firstAxis(p), secondAxis(p)); })));
    }
}

/// Makes the probe start in `cell`, which is on its walk.
VOXWALK_INLINE void startIn(Probe& probe, const Vec3i& cell) noexcept {
    keep(probe.start, mirrored(perAxis(cell) + onEachAxis(0.5), perAxis(probe.direction)));
}

/// The offsets of a point, as in projection.hpp. Each is positive where the line reaches the point on the projection's
/// first axis later than on its second.
VOXWALK_INLINE PerAxis offsetsOfPoint(const Probe& probe, PerAxis point) noexcept {
    const PerAxis apart = point - perAxis(probe.origin);
    return (firstOfPairs(apart) + secondOfPairs(apart)) * perAxis(probe.weight) +
           (perAxis(probe.lean) - secondOfPairs(apart));
}

// ==== query/kernels/judge.inl ====
// Whether a line crosses the unit cell that its descent has come to, and through which faces.

// The order in which the line crosses the three planes through a corner. Each digit is the axis for one set of negative
// offsets, the last digit for none. Two sets cannot occur.
VOXWALK_INLINE int firstCrossed(PerAxis offsets) noexcept { return 0x01010022 >> 4 * negativeAxes(offsets) & 3; }
VOXWALK_INLINE int lastCrossed(PerAxis offsets) noexcept { return 0x22001010 >> 4 * negativeAxes(offsets) & 3; }

/// False if the line clearly misses the cell at `corner`, which is mirrored. Otherwise fills in `found`, but its leaf.
VOXWALK_INLINE bool judgeCell(const Probe& probe, PerAxis corner, Detail wanted, FoundCell& found) noexcept {
    const PerAxis half = onEachAxis(0.5);
    const PerAxis ofNearCorner = offsetsOfPoint(probe, corner);
    const PerAxis ofCentre = ofNearCorner + (perAxis(probe.weight) - half);

    // The least distance by which anything that matters is decided.
    PerAxis clearance = half - magnitudes(ofCentre);
    if (isAnyBelow(clearance, -Probe::margin)) return false;

    const Vec3i cell = wholeParts(mirrored(corner + half, perAxis(probe.direction)) - half);
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) found.cell[i] = cell[i];

    const PerAxis pastStart = corner - perAxis(probe.start);
    clearance = lower(clearance, lower(pastStart + onEachAxis(1), perAxis(probe.end) - corner));
    bool mayStartInside = false;
    if (wanted != Detail::cell) {
        clearance = lower(clearance, magnitudes(ofNearCorner));
        found.entryAxis = lastCrossed(ofNearCorner);
        mayStartInside = hasBit(negativeAxes(pastStart - onEachAxis(Probe::margin)), found.entryAxis);
    }
    if (wanted == Detail::entryAndExit) {
        const PerAxis ofFarCorner = ofCentre + (perAxis(probe.weight) - half);
        clearance = lower(clearance, magnitudes(ofFarCorner));
        found.exitAxis = firstCrossed(ofFarCorner);
    }
    found.isClear = !mayStartInside && !isAnyBelow(clearance, Probe::margin);
    return true;
}

/// None is negative.
VOXWALK_INLINE Vec3i nearestWholes(PerAxis a) noexcept { return wholeParts(a + onEachAxis(0.5)); }

/// On the scale of PackedOffsets.
VOXWALK_INLINE PerAxis packedWeights(const Probe& probe) noexcept {
    return perAxis(probe.weight) * double{PackedOffsets::edge};
}

/// Goes through the parts of one pool cell at a time.
class Descender {
public:
    /// The descent is prepared.
    VOXWALK_INLINE Descender(const PoolView& pool, Descent& descent) noexcept
        : pool_(pool), descent_(descent), mirror_(descent.partFlip), depth_(descent.depth) {}

    VOXWALK_INLINE void enterMasterCell() noexcept {
        const ZoneSize& size = tables().sizeAt[pool_.master.level];
        const PerAxis half = onEachAxis(size.halfEdge);
        const PerAxis centre = mirrored(perAxis(pool_.master.corner) + half, perAxis(descent_.probe.direction));
        enterZone(masterCell, size, centre - half);
    }

    /// Finds the next occupied unit cell that the line may cross. False if there is none.
    VOXWALK_INLINE bool next() noexcept {
        for (;;) {
            if (cell_.partsLeft == 0) {
                if (depth_ == 0) return false;
                resume();
            }
            const std::uint64_t part = static_cast<unsigned>(lowestBit(cell_.partsLeft));
            cell_.partsLeft &= cell_.partsLeft - 1;
            if (cell_.shift != 0) {
                enter(part);
            } else if (descent_.zone.tier != 0) [[unlikely]] {
                enterInnerZone(part);
            } else if (mayCross(part)) {
                suspend();
                descent_.depth = depth_;
                return true;
            }
        }
    }

private:
    VOXWALK_INLINE static const ZoneTables& tables() noexcept { return descentTables().zones; }

    /// Field by field, as a load that does not match an earlier store stalls.
    VOXWALK_INLINE static void copy(Zone& to, const Zone& from) noexcept {
        keep(to.corner, perAxis(from.corner));
        to.depth = opaque(from.depth);
        to.last = opaque(from.last);
        to.tier = opaque(from.tier);
    }

    /// Keeps the parts that are left for later.
    VOXWALK_INLINE void suspend() noexcept { descent_.stack.push(depth_, cell_); }

    /// Goes back to the smallest cell that has parts left.
    VOXWALK_INLINE void resume() noexcept {
        while (depth_ <= descent_.zone.depth) [[unlikely]] {
            copy(descent_.zone, descent_.zonesAround[descent_.zone.tier]);
        }
        cell_ = descent_.stack[--depth_];
    }

    /// Opens a part, and moves into it unless the line misses all that it holds, which is the usual case.
    VOXWALK_INLINE void enter(std::uint64_t part) noexcept {
        const std::uint32_t index = indexOf(part);
        OpenCell inner = placeOf(part);
        open(inner, index);
        if (inner.partsLeft == 0) return;
        suspend();
        cell_ = inner;
        descent_.found.leaf = index;
    }

    /// For a part of a brick.
    VOXWALK_INLINE bool mayCross(std::uint64_t part) noexcept {
        prefetch(pool_.form + descent_.found.leaf);  // the caller branches on it to read the voxel
        const PerAxis corner = perAxis(descent_.zone.corner) + unpacked(positionOf(part));
        return judgeCell(descent_.probe, corner, descent_.wanted, descent_.found);
    }

    VOXWALK_INLINE void enterInnerZone(std::uint64_t part) noexcept {
        const Zone& outer = descent_.zone;
        copy(descent_.zonesAround[outer.tier - 1], outer);
        const ZoneSize& size = tables().sizeAt[Zone::levels * outer.tier - 1];
        suspend();
        enterZone(indexOf(part), size, perAxis(outer.corner) + unpacked(positionOf(part)) * (2 * size.halfEdge));
    }

    /// Works out its offsets afresh, and opens it. It has no parts left if the line misses it.
    VOXWALK_INLINE void enterZone(std::uint32_t index, const ZoneSize& size, PerAxis corner) noexcept {
        const Probe& probe = descent_.probe;
        Zone& zone = descent_.zone;
        zone.tier = size.tier;
        zone.depth = depth_;
        cell_.partsLeft = 0;

        const PerAxis offsets = offsetsOfPoint(probe, corner) * size.offsetsPerCell +
                                (packedWeights(probe) + onEachAxis(PackedOffsets::bias));
        // The walk's first and last unit cells, from the corner. Their floors come first, as a difference may round.
        const PerAxis first = floors(perAxis(probe.start)) - corner;
        const PerAxis last = (onEachAxis(-1) - corner) - floors(-perAxis(probe.end));
        const PerAxis lastCell = onEachAxis(size.lastCell);
        const PerAxis withinRange = lower(offsets, onEachAxis(PackedOffsets::limit - 1) - offsets);
        if (isAnyBelow(lower(withinRange, lower(last, lastCell - first)), 0)) return;

        keep(zone.corner, corner);
        zone.last = isAnyBelow(lastCell - last, 0) ? Zone::beyond : packedWholeParts(last * size.grainsPerCell);
        cell_ = {.offsets = PackedOffsets::of(nearestWholes(offsets)), .shift = size.shift};
        if (isAnyBelow(first, 0)) {
            openHere(index);
        } else {
            openAround(packedWholeParts(first * size.grainsPerCell), index);
        }
    }

    /// Opens the pool cells around the first grain, down to the smallest. None has to wait for the parts of the last.
    VOXWALK_INLINE void openAround(PackedCell first, std::uint32_t index) noexcept {
        // Where the whole line is in one part, no other can be crossed.
        if (descent_.zone.endsInside()) {
            const std::uint64_t differing = differingBits(first, descent_.zone.last);
            while (cell_.shift != 0 && differing >> cell_.shift == 0) {
                const std::uint64_t own = partHolding(first, cell_.shift);
                if (!findPart(index, own)) return;
                cell_ = placeOf(own);
            }
        }
        for (;;) {
            openHere(index);
            const std::uint64_t own = partHolding(first, cell_.shift);
            const std::uint64_t ownBit = bitAt(static_cast<int>(own));
            cell_.partsLeft &= partsFrom(static_cast<int>(own));
            if (cell_.shift == 0) {
                if (descent_.after != nullptr && descent_.zone.tier == 0) cell_.partsLeft &= ~ownBit;
                return;
            }
            if (!findPart(index, own)) return;
            cell_.partsLeft &= ~ownBit;
            suspend();
            cell_ = placeOf(own);
        }
    }

    VOXWALK_INLINE void openHere(std::uint32_t index) noexcept {
        descent_.found.leaf = index;
        open(cell_, index);
    }

    /// Moves `index` on to a part of that pool cell. False if the part is empty.
    VOXWALK_INLINE bool findPart(std::uint32_t& index, std::uint64_t mirroredPart) const noexcept {
        const std::uint32_t part = static_cast<std::uint32_t>(mirroredPart) ^ descent_.partFlip;
        const std::uint64_t occupancy = descent_.occupancy[index];
        if (!hasBit(occupancy, static_cast<int>(part))) return occupancy == 0;
        index = descent_.links[index] + part;
        return true;
    }

    /// The pool cell that is or holds an occupied part.
    [[nodiscard]] VOXWALK_INLINE std::uint32_t indexOf(std::uint64_t part) const noexcept {
        if (cell_.link < 0) [[unlikely]] {
            forgetMemory();  // keeps this a branch
            return static_cast<std::uint32_t>(~cell_.link);
        }
        return static_cast<std::uint32_t>(cell_.link) + (static_cast<std::uint32_t>(part) ^ descent_.partFlip);
    }

    [[nodiscard]] VOXWALK_INLINE PackedCell positionOf(std::uint64_t part) const noexcept {
        return 4 * cell_.position + tables().positionOf[part];
    }

    /// A part that is not yet opened.
    [[nodiscard]] VOXWALK_INLINE OpenCell placeOf(std::uint64_t part) const noexcept {
        forgetMemory();  // the line's numbers would take the cells' registers
        return {.offsets = descent_.strides.ofPart(part, cell_.offsets),
                .position = positionOf(part),
                .shift = cell_.shift - 2};
    }

    /// Reads a pool cell, and keeps the parts that are occupied, may be crossed, and are not past the line's end.
    VOXWALK_INLINE void open(OpenCell& cell, std::uint32_t index) const noexcept {
        cell.partsLeft = crossed(cell, 0) & crossed(cell, 1) & crossed(cell, 2);
        if (descent_.zone.endsInside()) {
            // Along the line, x + y + z only grows. A cell that is past the end on some axis may get any parts.
            const PackedCell lastPart = descent_.zone.last >> cell.shift & tables().bitsAtShift[cell.shift];
            cell.partsLeft &= tables().partsUpToSum[lesser<std::uint64_t>(sumOfAxes(lastPart - 4 * cell.position), 9)];
        }
        const std::uint64_t occupied = mirror_(descent_.occupancy[index]);
        if (occupied != 0) [[likely]] {  // see PoolView::occupancy
            cell.partsLeft = opaque(cell.partsLeft) & occupied;
            // A brick's link is of no use here, but the caller will soon want it for the voxel.
            cell.link = static_cast<std::int32_t>(descent_.links[index]);
        } else {
            cell.link = ~static_cast<std::int32_t>(index);
        }
    }

    [[nodiscard]] VOXWALK_INLINE std::uint64_t crossed(const OpenCell& cell, int p) const noexcept {
        return descentTables().crossings.partsOf[p][descent_.patterns[p][PackedOffsets::stepOf(cell.offsets, p)]];
    }

    const PoolView& pool_;
    Descent& descent_;
    Mirror mirror_;
    std::uint64_t depth_;
    OpenCell cell_;
};

template <Line3 L>
VOXWALK_INLINE void prepare(Descent& descent, const PoolView& pool, const L& line) noexcept {
    aimProbe(descent.probe, line, descent.rules);
    if (descent.after != nullptr) [[unlikely]] {
        startIn(descent.probe, *descent.after);
    }
    const Vec3i weights = nearestWholes(packedWeights(descent.probe));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) descent.patterns[p] = descentTables().crossings.rowOf(weights[p]);
    descent.strides.set(weights);
    descent.occupancy = pool.occupancy;
    forgetMemory();  // one wide load of both pointers would stall on the two stores that the caller has just made
    descent.links = pool.link;
    descent.partFlip = partFlipOf(negativeAxes(perAxis(descent.probe.direction)));
    descent.depth = 0;
    descent.hasStarted = true;
}

/// `line` is plain, and the pool is not empty.
template <Line3 L>
VOXWALK_HOST_DEVICE VOXWALK_NOINLINE bool descend(const PoolView& pool, const L& line, Descent& descent) noexcept {
    const bool isFirst = !descent.hasStarted;
    if (isFirst) prepare(descent, pool, line);
    Descender descender(pool, descent);
    if (isFirst) descender.enterMasterCell();
    return descender.next();
}

// ==== query/kernels/vector_kernels.inl ====
// Every kernel, in the order in which they build on each other. Included once for each lane type.

// clang-format off

// ==== query/kernels/lane_rays.inl ====
// Rays across the lanes: loading them, and the cells between which they run.

/// The numbers of a Ray3f in each lane, as they were given.
struct RayFields {
    Floats origin[3];
    Floats direction[3];
    Floats tMin;
    Floats tMax;
};

/// Loads the ray at `rayOf(lane)` into each lane.
template <class RayOf>
VOXWALK_INLINE RayFields loadFields(RayOf rayOf) noexcept {
    Floats field[8];
    loadRecords(field, rayOf);
    return {{field[0], field[1], field[2]}, {field[3], field[4], field[5]}, field[6], field[7]};
}

VOXWALK_INLINE void storeFields(const RayFields& fields, Ray3f* rays) noexcept {
    const auto& [origin, direction, tMin, tMax] = fields;
    const Floats field[8] = {origin[0], origin[1], origin[2], direction[0], direction[1], direction[2], tMin, tMax};
    storeRecords(field, [rays](int lane) { return rays + lane; });
}

/// The bits of the float 2^exponent, or the top 32 of that double.
template <Real T = float>
constexpr std::int32_t bitsOfPower(int exponent) noexcept {
    return (exponent + FloatFormat<T>::bias) << FloatFormat<T>::fractionBits % 32;
}

/// Replaces those rays with a harmless one, which goes nowhere.
VOXWALK_INLINE void dropLanes(const Bundle& bundle, unsigned lanes, RayFields& ray) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        ray.origin[i] = Floats(selectLanes(lanes, Ints(splat<Floats>(bundle.corner[i])), Ints(ray.origin[i])));
        ray.direction[i] = Floats(selectLanes(lanes, Ints{}, Ints(ray.direction[i])));
    }
    ray.tMax = Floats(selectLanes(lanes, Ints{}, Ints(ray.tMax)));
}

/// In the sign bit, whether a coordinate of the origin is so near zero that it might be flushed.
VOXWALK_INLINE Ints hasTinyOrigin(const RayFields& ray) noexcept {
    // Zero wraps around, and so does not count.
    const auto below = [&](int i) { return Words(magnitudeBits(ray.origin[i]) - 1); };
    const Words least = lower(lower(below(0), below(1)), below(2));
    return Ints((least - bitsOfPower(-100)) & ~least);
}

/// Drops the rays whose numbers are too large, too small or not numbers, and returns their lanes. It tests bits, as
/// arithmetic on such numbers might trap or flush.
VOXWALK_INLINE unsigned dropExtremes(const Bundle& bundle, RayFields& ray) noexcept {
    Ints fastest{};
    Ints largest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        fastest = higher(fastest, magnitudeBits(ray.direction[i]));
        largest = higher(largest, magnitudeBits(ray.origin[i]));
    }
    const Ints tMax = higher(Ints(ray.tMax), Ints{});
    unsigned lanes =
        laneBits((fastest - bitsOfPower(-30)) | (bitsOfPower(30) - fastest) | (bitsOfPower(24) - largest) |
                 hasTinyOrigin(ray) | -magnitudeBits(ray.tMin) | (tMax - bitsOfPower(-30)) | (bitsOfPower(128) - tMax));
    if (lanes != 0) [[unlikely]] {
        dropLanes(bundle, lanes, ray);
    }
    // The offsets of a ray that is too far away would overflow an integer, which may trap.
    Ints farthest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) farthest = higher(farthest, magnitudeBits(settled(ray.origin[i]) - bundle.corner[i]));
    if (const unsigned distant = laneBits(bitsOfPower(15) - farthest); distant != 0) [[unlikely]] {
        lanes |= distant;
        dropLanes(bundle, lanes, ray);
    }
    return lanes;
}

/// The least that counts as a direction: far below what a fit ray can show within the master cell.
inline constexpr float slowest = 0x1p-80F;

/// Rays in the master cell's frame.
struct LaneRays {
    Floats origin[3];
    Floats direction[3];
    Floats tMax;
    Floats farthest;  ///< The origin's greatest coordinate, in magnitude, and at least 1.
    Ints isBackward[3];
    Ints firstCell[3];
    Ints coversBothSides;  ///< Whether it lies in a plane under supercover, which the kernels cannot trace.
};

/// No ray is extreme.
VOXWALK_INLINE LaneRays inMasterFrame(const Bundle& bundle, const RayFields& given) noexcept {
    LaneRays rays;
    rays.coversBothSides = Ints{};
    rays.tMax = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));
    Ints farthest = splat<Ints>(bitsOfPower(0));
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats floor = floors(given.origin[i]);
        const Ints isAtRest = signMasks(magnitudeBits(given.direction[i]) - 1);
        const Ints isOnPlane = signMasks(magnitudeBits(given.origin[i] - floor) - 1);
        rays.direction[i] = Floats(Ints(given.direction[i]) & ~isAtRest);
        rays.isBackward[i] = signMasks(Ints(rays.direction[i]));
        // An axis at rest is moved to the middle of its cell, which changes no cell and leaves no doubt.
        const Floats cell = floor - bundle.corner[i];
        rays.origin[i] = Floats(blend(isAtRest, Ints(cell + 0.5F), Ints(given.origin[i] - bundle.corner[i])));
        farthest = higher(farthest, magnitudeBits(rays.origin[i]));
        const Ints startsBelow = bundle.areEndsOpen ? rays.isBackward[i] : ~rays.isBackward[i] & ~isAtRest;
        rays.firstCell[i] = roundToInts(cell) + (isOnPlane & startsBelow);
        if (bundle.ties == Ties::supercover) rays.coversBothSides |= isOnPlane & isAtRest;
    }
    rays.farthest = Floats(farthest);
    return rays;
}

/// A box in the bundle's bounds that holds each ray's cells there. It may be empty.
struct LaneReach {
    Ints low[3];
    Ints high[3];    ///< Included.
    Floats longest;  ///< The most that the ray travels along an axis before it ends or leaves.

    [[nodiscard]] VOXWALK_INLINE unsigned emptyLanes() const noexcept {
        return laneBits((high[0] - low[0]) | (high[1] - low[1]) | (high[2] - low[2]));
    }
};

VOXWALK_INLINE LaneReach reachOf(const LaneRays& rays, const Box3i& bounds) noexcept {
    LaneReach reach;
    Ints longest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        // With u = 2^-24, the end has 2u for each of the three numbers, and 3u for the frame, product and sum.
        const Floats travel = rays.tMax * rays.direction[i];
        const Floats slack = 0x1p-21F * (rays.farthest + magnitudes(travel));
        const Floats end = rays.origin[i] + travel + negatedWhere(rays.isBackward[i], slack);
        const Floats reached = lower(higher(end, splat<Floats>(static_cast<float>(bounds.min[i] - 1))),
                                     splat<Floats>(static_cast<float>(bounds.max[i])));
        const Ints lastCell = roundToInts(floors(reached));
        reach.low[i] = higher(blend(rays.isBackward[i], lastCell, rays.firstCell[i]), splat<Ints>(bounds.min[i]));
        reach.high[i] = lower(blend(rays.isBackward[i], rays.firstCell[i], lastCell), splat<Ints>(bounds.max[i] - 1));
        longest = higher(longest, magnitudeBits(reached - rays.origin[i]));
    }
    reach.longest = Floats(longest);
    return reach;
}

// ==== query/kernels/lattice.inl ====
// Rays between cell centres and along diagonals tie all the time, but their offsets are whole multiples of a step. So a
// small shift of the offsets settles every tie, and changes nothing else.

class Lattice {
public:
    /// Origins may have this many steps to a cell.
    static constexpr float fineness = 256;

    /// A mask of the rays that are exact, and whose origins are on the lattice.
    VOXWALK_INLINE static Ints holdsOrigins(const RayFields& given) noexcept {
        auto strays = Ints(given.tMin);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats steps = given.origin[i] * fineness;
            strays |= -magnitudeBits(steps - floors(steps));
        }
        return ~signMasks(strays);
    }

    /// A step that divides every offset of a cell's corner, in cells, or zero. The origins are on the lattice.
    ///
    /// If the origin is made of multiples of g, and the direction of the whole numbers n, an offset is a multiple of
    /// g / (|n_i| + |n_j|).
    VOXWALK_INLINE static Floats stepOf(const LaneRays& rays) noexcept {
        constexpr std::int32_t fractionMask = (1 << 23) - 1;
        const Ints speed[3] = {magnitudeBits(rays.direction[0]), magnitudeBits(rays.direction[1]),
                               magnitudeBits(rays.direction[2])};
        const Ints fastest = higher(higher(speed[0], speed[1]), speed[2]);
        // A fraction that all axes share, as on a normalised diagonal, is a common factor.
        Ints differing{};
        for (const Ints& own : speed) differing |= (own ^ fastest) & fractionMask & signMasks(-own);
        const Ints kept = signMasks(-differing) | ~fractionMask;

        Ints originBits = splat<Ints>(static_cast<std::int32_t>(fineness));
        Ints speedBits = splat<Ints>(128);
        Ints speedSum{};
        Ints isWhole = splat<Ints>(-1);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            // Scaled so that the fastest is from 2^7 to 2^8. What would fall below 1 becomes a half.
            const Ints scaled =
                higher((speed[i] & kept) - (fastest & ~fractionMask) + bitsOfPower(7), splat<Ints>(bitsOfPower(-1)));
            const auto units = Floats(scaled & signMasks(-speed[i]));
            isWhole &= units == floors(units);
            speedBits |= roundToInts(units);
            speedSum += roundToInts(units);
            originBits |= roundToInts(rays.origin[i] * fineness);
        }
        const Floats unit = toFloats(originBits & -originBits) * toFloats(speedBits & -speedBits & isWhole);
        return unit / (toFloats(higher(speedSum, splat<Ints>(1))) * fineness);
    }
};

// ==== query/kernels/given_lines.inl ====
// Lines of any type across the lanes.

/// Keeps their numbers as bits, as arithmetic on an extreme one might trap or flush.
template <Line3 L>
class GivenLines {
public:
    VOXWALK_INLINE explicit GivenLines(const L* lines) noexcept {
        loadRecords(words_, [lines](int lane) { return lines + lane; });
    }

    /// Makes zeros of the lines that have a tiny or a huge number, or a NaN. Only tMax may be huge, and is cut down.
    VOXWALK_INLINE void dropExtremes() noexcept {
        Ints isExtreme{};
        VOXWALK_UNROLL
        for (int n = 0; n < (RayLine<L> ? tMax : numberCount); ++n) {
            const Ints size = roughBits(n) & INT32_MAX;
            isExtreme |= ((size - bitsOfPower<T>(-60)) | (bitsOfPower<T>(30) - size)) & -size;
        }
        if constexpr (RayLine<L>) {
            const Ints end = higher(roughBits(tMax), Ints{});
            isExtreme |= (end - bitsOfPower<T>(-60)) | (bitsOfPower<T>(FloatFormat<T>::bias + 1) - end);
            words_[topWordOf(tMax)] = Floats(lower(Ints(words_[topWordOf(tMax)]), splat<Ints>(bitsOfPower<T>(100))));
        }
        isExtreme = signMasks(isExtreme);
        VOXWALK_UNROLL
        for (Floats& word : words_) word = Floats(settled(Ints(word) & ~isExtreme));
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles origin(int axis) const noexcept { return number(axis); }
    [[nodiscard]] VOXWALK_INLINE LaneDoubles head(int axis) const noexcept { return number(3 + axis); }

    /// A mask of the lines whose tMin is not zero.
    [[nodiscard]] VOXWALK_INLINE Ints startsLate() const noexcept {
        if constexpr (RayLine<L>) return signMasks(-(roughBits(tMin) & INT32_MAX));
        return Ints{};
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles start() const noexcept { return numberOr<tMin>(0); }
    [[nodiscard]] VOXWALK_INLINE LaneDoubles end() const noexcept { return numberOr<tMax>(1); }

private:
    using T = ScalarOf<L>;
    static constexpr int wordsPerNumber = std::same_as<T, float> ? 1 : 2;
    static constexpr int numberCount = sizeof(L) / sizeof(T);
    static constexpr int tMin = 6;
    static constexpr int tMax = 7;

    static constexpr int topWordOf(int n) noexcept { return (n + 1) * wordsPerNumber - 1; }

    /// The top word of a number, made odd if there is more below. It compares with a power of two as the number does.
    [[nodiscard]] VOXWALK_INLINE Ints roughBits(int n) const noexcept {
        const auto top = Ints(words_[topWordOf(n)]);
        if constexpr (wordsPerNumber == 1) {
            return top;
        } else {
            return top | Ints(lower(Words(words_[2 * n]), splat<Words>(1U)));
        }
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles number(int n) const noexcept {
        if constexpr (wordsPerNumber == 1) {
            return inDoubles(words_[n]);
        } else {
            return doublesFromBits(Ints(words_[2 * n]), Ints(words_[2 * n + 1]));
        }
    }

    template <int N>
    [[nodiscard]] VOXWALK_INLINE LaneDoubles numberOr(double ofSegments) const noexcept {
        if constexpr (RayLine<L>) return number(N);
        return inEveryLane(ofSegments);
    }

    Floats words_[sizeof(L) / sizeof(float)];
};

// ==== query/kernels/stand_ins.inl ====
// Any line as a float ray from t = 0 in the master cell's frame, as Bundle asks.

/// How far `coordinate` is past the plane that lies `plane` from the corner. Its sign is exact.
VOXWALK_INLINE Floats pastPlane(const LaneDoubles& coordinate, const LaneDoubles& corner, Floats plane) noexcept {
    return narrowed(coordinate - (inDoubles(plane) + corner));
}

/// `origin - corner` as a float with the same floor, which is whole only if `origin` is.
VOXWALK_INLINE Floats standInOrigin(const LaneDoubles& origin, const LaneDoubles& corner) noexcept {
    const Floats rounded = settled(narrowed(origin - corner));
    const Ints isWhole = rounded == floors(rounded);
    if (laneBits(isWhole) == 0) return rounded;
    // Where rounding has put it on a plane, one ulp takes it off again.
    const Floats past = pastPlane(origin, corner, rounded);
    const Ints ulp = signMasks(Ints(past) ^ Ints(rounded)) | 1;
    return Floats(Ints(rounded) + (isWhole & (magnitudeBits(past) != 0) & ulp));
}

/// Moves `origin` on by `travel`, and returns a mask of the lanes where that may have rounded too much.
VOXWALK_INLINE Ints moveToStart(LaneDoubles& origin, const LaneDoubles& travel, const LaneDoubles& corner) noexcept {
    // The start has two roundings of 2^-53. It must be clear of the planes by more, and below 2^-26 in all.
    const Floats error = 0x1p-52F * (magnitudes(narrowed(origin)) + magnitudes(narrowed(travel))) + 0x1p-100F;
    origin = origin + travel;
    const Floats nearestPlane = floors(narrowed(origin - corner) + 0.5F);
    return (error > 0x1p-26F) | (magnitudes(pastPlane(origin, corner, nearestPlane)) <= 2 * error);
}

/// Zero where they are equal. No difference here is too small for a float.
VOXWALK_INLINE Ints differing(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return magnitudeBits(narrowed(a - b));
}

/// A mask of the rays that have exactly the origins and directions of their lines, if the origins are on the lattice.
/// Both terms of each sum are then multiples of the ulp of what it is compared with, so no other sum rounds to that.
template <Line3 L>
VOXWALK_INLINE Ints areExact(const RayFields& rays, const GivenLines<L>& lines, const Vec3i& corner) noexcept {
    Ints errors{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles from = lines.origin(i);
        const LaneDoubles direction = inDoubles(rays.direction[i]);
        errors |= differing(inDoubles(rays.origin[i]) + inEveryLane(corner[i]), from) |
                  differing(RayLine<L> ? direction : direction + from, lines.head(i));
    }
    return errors == 0;
}

/// Where a line has no stand-in, its ray gets no direction, and the kernels hand it back.
template <Line3 L>
VOXWALK_INLINE RayFields standInsFor(GivenLines<L> lines, const Vec3i& masterCorner) noexcept {
    lines.dropExtremes();
    const Ints startsLate = lines.startsLate();
    RayFields rays;
    Ints hasNone{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles corner = inEveryLane(masterCorner[i]);
        LaneDoubles origin = lines.origin(i);
        const LaneDoubles direction = RayLine<L> ? lines.head(i) : lines.head(i) - origin;
        rays.direction[i] = narrowed(direction);
        if (RayLine<L> && laneBits(startsLate) != 0) {
            const Ints moves = startsLate & (magnitudeBits(rays.direction[i]) != 0);
            hasNone |= moves & moveToStart(origin, lines.start() * direction, corner);
        }
        rays.origin[i] = standInOrigin(origin, corner);
    }
    VOXWALK_UNROLL
    for (Floats& direction : rays.direction) direction = Floats(Ints(direction) & ~hasNone);
    rays.tMax = narrowed(lines.end() - lines.start());

    // Exactness is of use only on the lattice.
    rays.tMin = Floats(startsLate & INT32_MIN);
    Ints isExact = Lattice::holdsOrigins(rays);
    if (laneBits(isExact) != 0) isExact &= areExact(rays, lines, masterCorner);
    rays.tMin = Floats(~isExact & INT32_MIN);
    return rays;
}

/// There are at least `width` lines.
template <Line3 L>
void makeStandIns(const L* lines, int count, Vec3i masterCorner, Ray3f* rays) noexcept {
    for (int done = 0; done < count; done += width) {
        const int first = lesser(done, count - width);
        const auto* const later = reinterpret_cast<const char*>(lines + lesser(first + 64, count - width));
        VOXWALK_UNROLL
        for (std::size_t byte = 0; byte < width * sizeof(L); byte += 64) prefetch(later + byte);
        storeFields(standInsFor(GivenLines<L>(lines + first), masterCorner), rays + first);
    }
}

// ==== query/kernels/lane_probes.inl ====
// Rays across the lanes, made ready to descend.

/// A line in each lane, as projection.hpp sees it. Nothing is mirrored, so the weights have signs.
struct LaneLines {
    Floats weightA[projectionCount];
    Floats weightB[projectionCount];
    Floats cornerOffset[projectionCount];  ///< That of the master cell's corner.

    [[nodiscard]] VOXWALK_INLINE Floats offsetAt(const Floats (&point)[3], int p) const noexcept {
        return point[firstAxis(p)] * weightA[p] + (cornerOffset[p] - point[secondAxis(p)] * weightB[p]);
    }
};

/// The weights add up to `scale` in magnitude.
VOXWALK_INLINE LaneLines linesAlong(const Floats (&origin)[3], const Floats (&direction)[3], Floats scale) noexcept {
    LaneLines lines;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const Floats perUnit =
            scale / higher(magnitudes(direction[i]) + magnitudes(direction[j]), splat<Floats>(slowest));
        lines.weightA[p] = direction[j] * perUnit;
        lines.weightB[p] = direction[i] * perUnit;
        lines.cornerOffset[p] = origin[j] * lines.weightB[p] - origin[i] * lines.weightA[p];
    }
    return lines;
}

/// Where the traveller in each lane may go, and who it is.
struct LaneCourses {
    static constexpr std::int32_t onLattice = largestBundle;

    Words cells[3];  ///< No cell of its walk is below the low half, or above the high half.
    Ints tag;        ///< Its number, `onLattice`, and in bits 29 to 31 whether it runs backward on x, y and z.
};

VOXWALK_INLINE Ints runsBackward(Ints tag, int axis) noexcept { return signMasks(Ints(Words(tag) << (2 - axis))); }

VOXWALK_INLINE Ints tagOf(const LaneRays& rays, Ints numbers) noexcept {
    return numbers | (rays.isBackward[0] & 1 << 29) | (rays.isBackward[1] & 1 << 30) | (rays.isBackward[2] & INT32_MIN);
}

VOXWALK_INLINE LaneCourses coursesOf(const LaneReach& reach, Ints tag) noexcept {
    const auto range = [&](int i) { return Words(paired(reach.low[i], reach.high[i])); };
    return {{range(0), range(1), range(2)}, tag};
}

/// What the descent needs of each ray.
struct RayProbes {
    LaneLines lines;
    LaneCourses courses;
};

struct Fitness {
    unsigned live;   ///< The lanes whose rays may reach the master cell.
    unsigned unfit;  ///< Those that the kernels cannot trace.
};

/// Makes a vector's worth of rays ready. The one at `from` is the ray `first` of the bundle.
VOXWALK_NOINLINE inline Fitness aim(const Bundle& bundle, const Ray3f* from, int first, RayProbes& aimed) noexcept {
    RayFields given = loadFields([from](int lane) { return from + lane; });
    const unsigned extremes = dropExtremes(bundle, given);
    const LaneRays rays = inMasterFrame(bundle, given);
    const LaneReach reach = reachOf(rays, bundle.bounds);
    const unsigned unfit = extremes | laneBits(rays.coversBothSides);

    // With u = 2^-24, where a part is crossed:
    // - Each weight is off by 2u for the direction and 1u for its product. Each multiplies a distance from the origin,
    //   and the two results are at most half the longest distance each: 3u of that distance.
    // - The origin is off by 3u of itself, and the corner's offset by 2u more, or 3u if its terms are regrouped.
    // - The products and the inner sum at a point cost 2u of that point, which is within the origin plus the distance.
    // - In 16-bit units, rounding to the nearest costs 1/2 for part 0 and for each of up to six weights, and all that
    //   is in proportion to the parts is far below another 1/2.
    const Floats margin = (reach.longest * 0x1.4p-22F + rays.farthest * 0x1p-21F) * float{window} + 4;
    RayProbes probes{linesAlong(rays.origin, rays.direction, float{window} - 2 * margin),
                     coursesOf(reach, tagOf(rays, laneNumbers() + first))};

    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (bundle.ties == Ties::faceConnected && laneBits(hasLatticeOrigin) != 0) {
        // The contract moves the origin along a projection's first axis. A shift of twice the margin takes a cell that
        // loses a tie out of the window, and lets in no other if a step is twice that again. Two times that judge
        // cannot tell apart differ by an offset of 8u of the origin and 32u of the distance, so 12u more makes them
        // equal.
        const Floats shift = 2 * margin + 1;
        const Ints isOnLattice =
            hasLatticeOrigin & (Lattice::stepOf(rays) * float{window} > 2 * shift + reach.longest * 0x1p-6F);
        probes.courses.tag |= isOnLattice & LaneCourses::onLattice;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            probes.lines.cornerOffset[p] -=
                negatedWhere(rays.isBackward[secondAxis(p)], Floats(Ints(shift) & isOnLattice));
        }
    }
    aimed = probes;
    return {allLanes & ~unfit & ~reach.emptyLanes(), unfit};
}

// ==== query/kernels/parts_by_ray.inl ====
// The 64 parts of a cell, tested for one ray in each lane.

/// A set of parts for each lane: those with z of 0 or 1, and those with z of 2 or 3. A half-lane is one layer.
struct LaneParts {
    Ints low;
    Ints high;
};

/// The low half of each lane, in both halves.
VOXWALK_INLINE Halves inBothHalves(Ints lanes) noexcept {
    return Halves(shuffleBytes(Bytes(lanes), Bytes((laneNumbers() & 3) * 0x04040404 + 0x01000100)));
}

/// `whenLow` in the low half of each lane, and `whenHigh` in the high half.
VOXWALK_INLINE Halves byHalf(std::uint32_t whenLow, std::uint32_t whenHigh) noexcept {
    return Halves(splat<Words>(whenLow | whenHigh << 16));
}

/// The entry of a table of four that the low two bits of each lane name.
template <std::uint32_t... Entries>
VOXWALK_INLINE Ints lookUp(Words index) noexcept {
    static constexpr std::uint32_t table[4] = {Entries...};
    return Ints(shuffleLanes(Floats(repeatQuad(table)), Ints(index)));
}

/// Marks four parts along a projection's first axis, starting with `bits` and moving them on by `stride`.
VOXWALK_INLINE Halves markRow(Halves marks, Halves offset, Halves weight, Shorts end, Halves bits,
                              int stride) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 4; ++i, offset += weight) marks = markBelow(marks, bits << i * stride, Shorts(offset), end);
    return marks;
}

/// For each projection, a window of 16-bit offsets that begins at the bottom of the signed range.
struct LaneWindows {
    Ints start[projectionCount];  ///< The offset of part 0.
    Shorts end[projectionCount];
};

/// The parts whose offsets are in all three windows.
VOXWALK_INLINE LaneParts partsInWindows(const LaneLines& lines, const LaneWindows& windows) noexcept {
    // Each projection takes two positions of its second axis at a time: 0 and 1 into `low`, 2 and 3 into `high`.
    Halves low[projectionCount];
    Halves high[projectionCount];
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Halves a = inBothHalves(roundToInts(lines.weightA[p]));
        const Halves b = inBothHalves(roundToInts(lines.weightB[p]));
        const Halves start = inBothHalves(windows.start[p]) - (b & byHalf(0, 0xffff));
        const Halves bits = p == 0 ? byHalf(0x1, 0x10) : p == 1 ? byHalf(0x1111, 0x1111) : byHalf(0xf, 0xf);
        const int stride = p == 2 ? 4 : 1;
        low[p] = markRow(Halves{}, start, a, windows.end[p], bits, stride);
        high[p] = markRow(Halves{}, start - b - b, a, windows.end[p], p == 0 ? bits << 8 : bits, stride);
    }
    const auto rows = Words(low[0] | high[0]);
    const auto everyLayer = Ints(rows | (rows << 16 | rows >> 16));
    return {everyLayer & Ints(low[1] & low[2]), everyLayer & Ints(high[1] & high[2])};
}

/// The parts that each ray may cross, given the centre and edge of part 0.
VOXWALK_INLINE LaneParts partsCrossedByRays(const LaneLines& lines, const Floats (&centre)[3], Floats edge) noexcept {
    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        windows.start[p] = roundToInts(lines.offsetAt(centre, p) * inverseOfPower(edge) + float{windowBias});
        windows.end[p] = splat<Shorts>(windowEnd);
    }
    return partsInWindows(lines, windows);
}

VOXWALK_INLINE LaneParts both(const LaneParts& a, const LaneParts& b) noexcept {
    return {a.low & b.low, a.high & b.high};
}

/// In the sign bit, whether each lane's part is one of the set. Only its low six bits count.
VOXWALK_INLINE Ints isAmong(const LaneParts& set, Ints part) noexcept {
    const Ints bits = blend(signMasks(Ints(Words(part) << 26)), set.high, set.low);
    return Ints(Words(bits) << Words(~part & 31));
}

/// The parts within each ray's bounds, of a cell that meets them. Its parts are 2^shift wide.
VOXWALK_INLINE LaneParts partsInBounds(const LaneCourses& courses, const Ints (&corner)[3], Words shift) noexcept {
    Words from[3];
    Words upTo[3];
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const auto range = Words(excess(Halves(courses.cells[i]), inBothHalves(corner[i])));
        from[i] = range >> shift;
        upTo[i] = lower(range >> (shift + 16), splat<Words>(3U));
    }
    const Ints columns = lookUp<0xffffffff, 0xeeeeeeee, 0xcccccccc, 0x88888888>(from[0]) &
                         lookUp<0x11111111, 0x33333333, 0x77777777, 0xffffffff>(upTo[0]) &
                         lookUp<0xffffffff, 0xfff0fff0, 0xff00ff00, 0xf000f000>(from[1]) &
                         lookUp<0x000f000f, 0x00ff00ff, 0x0fff0fff, 0xffffffff>(upTo[1]);
    return {columns & lookUp<0xffffffff, 0xffff0000, 0, 0>(from[2]) &
                lookUp<0x0000ffff, 0xffffffff, 0xffffffff, 0xffffffff>(upTo[2]),
            columns & lookUp<0xffffffff, 0xffffffff, 0xffffffff, 0xffff0000>(from[2]) &
                lookUp<0, 0, 0x0000ffff, 0xffffffff>(upTo[2])};
}

/// The part that each ray meets first, alone in its set. It halves the set six times, each time keeping the nearer
/// half if that has any.
VOXWALK_INLINE LaneParts nearestOf(const LaneParts& parts, Ints tag) noexcept {
    const Ints isHigh = ((runsBackward(tag, 2) & parts.high) != 0) | (parts.low == 0);
    Ints bit = isHigh ? parts.high : parts.low;
    VOXWALK_UNROLL
    for (int stage = 4; stage >= 0; --stage) {
        const auto lowHalves = static_cast<std::int32_t>(0xffffffffU / ((1U << (1 << stage)) + 1));
        bit = commonOrFirst(bit, runsBackward(tag, stage / 2) ^ lowHalves);
    }
    return {isHigh ? Ints{} : bit, isHigh ? bit : Ints{}};
}

/// The number of the one part in each set. An empty set gets some number below 64.
VOXWALK_INLINE Ints numberOf(const LaneParts& part) noexcept {
    const Ints number = bitPositions(part.low | part.high) & 31;
    return part.high != 0 ? number + 32 : number;
}

// ==== query/kernels/lane_hits.inl ====
// Writes a Hit from each lane, where Bundle::hits asks for that.

/// Rays that enter cells through faces, after their starts.
struct LaneEntries {
    Ints cell[3];
    Ints axis;  ///< Only the low two bits count. Where both are set, the Hit has no meaning.
    Ints isBackward[3];
    Floats origin[3];  ///< As given.
    Floats speed[3];   ///< The direction's magnitude, and at least `slowest`.
};

/// The same bits as planeTime gives.
VOXWALK_INLINE Floats planeTimes(Floats plane, Floats origin, Floats speed) noexcept {
    return magnitudes(narrowed((inDoubles(plane) - inDoubles(origin)) / inDoubles(speed)));
}

/// Whether voxelsOf can read a leaf of that form.
VOXWALK_INLINE bool suitsLanes(const Bundle& bundle, Form form) noexcept {
    return hasOneVoxel(form) || (form == Form::palette4 && bundle.wordRecords != nullptr);
}

/// As voxelOf, for the commonest forms.
VOXWALK_INLINE Words voxelsOf(const Bundle& bundle, std::uint32_t link, Form form, Ints part) noexcept {
    if (form != Form::palette4 || bundle.wordRecords == nullptr) return splat<Words>(link);
    const Word* const record = bundle.wordRecords + link;
    Words slot{};
    VOXWALK_UNROLL
    for (int plane = 0; plane < 2; ++plane) {
        const LaneParts bits{Ints(splat<Words>(record[2 * plane])), Ints(splat<Words>(record[2 * plane + 1]))};
        slot |= Words(isAmong(bits, part)) >> 31 << plane;
    }
    return Words(shuffleLanes(Floats(repeatQuad(slotsOf(record, form))), Ints(slot)));
}

/// Writes each lane's Hit to `hitOf(lane)`.
template <class HitOf>
VOXWALK_INLINE void writeHits(const LaneEntries& entries, Words voxel, HitOf hitOf) noexcept {
    const Ints isY = signMasks(Ints(Words(entries.axis) << 31));
    const Ints isZ = signMasks(Ints(Words(entries.axis) << 30));
    const Ints isEntered[3] = {~(isY | isZ), isY, isZ};
    Floats field[8];
    Ints plane{};
    Ints origin{};
    Ints speed{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        field[i] = Floats(entries.cell[i]);
        field[3 + i] = Floats(isEntered[i] & (~entries.isBackward[i] | 1));
        plane = blend(isEntered[i], entries.cell[i] - entries.isBackward[i], plane);
        origin = blend(isEntered[i], Ints(entries.origin[i]), origin);
        speed = blend(isEntered[i], Ints(entries.speed[i]), speed);
    }
    field[6] = planeTimes(toFloats(plane), Floats(origin), Floats(speed));
    field[7] = Floats(voxel);
    storeRecords(field, hitOf);
}

// ==== query/kernels/candidates.inl ====
// The unit cells that rays have found, gathered so that they are judged a full vector at a time.

/// Judges the unit cell that each ray found, as Findings::verdict.
VOXWALK_INLINE Ints judge(const LaneRays& rays, const Ints (&cell)[3], Ints isOnLattice) noexcept {
    Floats earliest[3];
    Floats latest[3];
    auto leaves = splat<Floats>(0x1p120F);
    Floats mayLeave = leaves;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats distance =
            negatedWhere(rays.isBackward[i], toFloats(cell[i] - rays.isBackward[i]) - rays.origin[i]);
        const Floats perCell = 1 / higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
        // The origin is off by 3u of itself. The distance has 3u for up to three sums, 2u for the direction, 1u for the
        // product, and up to 4u for a reciprocal under -ffast-math. We take 4u and 16u.
        const Floats slack = 0x1p-22F * rays.farthest + 0x1p-20F * (magnitudes(distance) + 1);
        earliest[i] = (distance - slack) * perCell;
        latest[i] = (distance + slack) * perCell;
        leaves = lower(leaves, (distance + 1 - slack) * perCell);
        mayLeave = lower(mayLeave, (distance + 1 + slack) * perCell);
    }
    // On the lattice, a cell that may be touched is touched, and of those the descent finds only the ones on the walk.
    const Floats enters = higher(higher(latest[0], latest[1]), higher(latest[2], Floats{}));
    const Floats mayEnter = higher(higher(earliest[0], earliest[1]), earliest[2]);
    const Ints isOnLine = isOnLattice ? (mayEnter <= mayLeave) & (leaves > 0) : enters < leaves;
    const Ints isCrossed = isOnLine & (enters < rays.tMax * (1 - 0x1p-22F));

    // In the sign bit, whether each axis is known to be entered last, and after the start.
    Ints isLast[3] = {Ints(earliest[0] > 0), Ints(earliest[1] > 0), Ints(earliest[2] > 0)};
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const auto firstIsLater = Ints(latest[j] - earliest[i]);
        const auto secondIsLater = Ints(latest[i] - earliest[j]);
        const Ints isTie = isOnLattice & ~firstIsLater & ~secondIsLater;
        isLast[i] &= firstIsLater | (isTie & rays.isBackward[i]);
        isLast[j] &= secondIsLater | (isTie & ~rays.isBackward[i]);
    }
    const Ints face =
        Findings::crossed - (signMasks(isLast[0]) & 3) - (signMasks(isLast[1]) & 2) + signMasks(isLast[2]);
    return isCrossed ? face : splat<Ints>(Findings::inDoubt);
}

class Candidates {
public:
    VOXWALK_INLINE Candidates(const PoolView& pool, const Bundle& bundle) noexcept : pool_(pool), bundle_(bundle) {}

    /// Adds the `cell` of each of `lanes`, which is an offset from the master cell.
    VOXWALK_INLINE void add(unsigned lanes, Ints tag, const Ints (&cell)[3], Ints leaf) {
        const Ints order = packingOrder(lanes);
        const int count = found_.count;
        store(found_.ray + count, permute(paired(tag & 0xffff, cell[2]), order));
        store(found_.verdict + count, permute(paired(cell[0], cell[1]), order));
        store(found_.leaf + count, permute(leaf, order));
        found_.count = count + __builtin_popcount(lanes);
        if (found_.count > Findings::capacity - width) [[unlikely]] {
            report();
        }
    }

    /// Hands back `lanes` of the rays from `first` on, which the kernels cannot trace.
    VOXWALK_INLINE void giveUp(unsigned lanes, int first) const {
        if (lanes == 0) [[likely]] {
            return;
        }
        Findings unfit;
        store(unfit.ray, permute(laneNumbers() + first, packingOrder(lanes)));
        store(unfit.verdict, splat<Ints>(Findings::unfit));
        unfit.count = __builtin_popcount(lanes);
        bundle_.read(bundle_.reader, unfit);
    }

    VOXWALK_NOINLINE void report() {
        if (found_.count == 0) return;
        // Short loops let the processor work on several vectors at once.
        for (int at = 0; at < found_.count; at += width) unpack(at);
        for (int at = 0; at < found_.count; at += width) judgeFrom(at);
        bundle_.read(bundle_.reader, found_);
        found_.count = 0;
    }

private:
    /// Gives each field its own array, and leaves a mask of the rays on the lattice as the verdict.
    VOXWALK_INLINE void unpack(int at) noexcept {
        // Spare lanes repeat the last entry.
        const Ints order = lower(laneNumbers(), splat<Ints>(found_.count - 1 - at));
        const auto entries = [&](const auto* field) { return permute(load<Ints>(field + at), order); };
        const Ints tagAndZ = entries(found_.ray);
        const Ints xAndY = entries(found_.verdict);
        const Vec3i& corner = pool_.master.corner;
        store(found_.leaf + at, entries(found_.leaf));
        store(found_.ray + at, tagAndZ & (largestBundle - 1));
        store(found_.verdict + at, (tagAndZ & LaneCourses::onLattice) != 0);
        store(found_.cell[0] + at, (xAndY & 0xffff) + corner.x);
        store(found_.cell[1] + at, (xAndY >> 16) + corner.y);
        store(found_.cell[2] + at, (tagAndZ >> 16) + corner.z);
    }

    VOXWALK_INLINE void judgeFrom(int at) noexcept {
        const std::int32_t* const numbers = found_.ray + at;
        const RayFields given = loadFields([&](int lane) { return bundle_.rays + numbers[lane]; });
        if (bundle_.readsVoxels) {
            VOXWALK_UNROLL
            for (int lane = 0; lane < width; ++lane) prefetch(pool_.form + found_.leaf[at + lane]);
        }
        const LaneRays rays = inMasterFrame(bundle_, given);
        LaneEntries entries;
        Ints offset[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = load<Ints>(found_.cell[i] + at);
            entries.isBackward[i] = rays.isBackward[i];
            entries.origin[i] = given.origin[i];
            entries.speed[i] = higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
            offset[i] = entries.cell[i] - pool_.master.corner[i];
        }
        entries.axis = judge(rays, offset, load<Ints>(found_.verdict + at));
        store(found_.verdict + at, entries.axis);
        if (HitRecord* const hits = bundle_.hits)
            writeHits(entries, Words{}, [&](int lane) { return hits + numbers[lane]; });
    }

    const PoolView& pool_;
    const Bundle& bundle_;
    Findings found_;  // until they are judged, its fields hold what `add` packs into them
};

// ==== query/kernels/lane_queue.inl ====
// A queue of travellers that wait for a lane of a wave.

/// Keeps an `Entrant`, which is a struct of vectors, field by field.
template <class Entrant, int Capacity>
class LaneQueue {
public:
    [[nodiscard]] VOXWALK_INLINE int count() const noexcept { return count_; }
    [[nodiscard]] VOXWALK_INLINE bool hasRoom() const noexcept { return count_ + width <= Capacity; }

    VOXWALK_INLINE void add(unsigned lanes, const Entrant& entrants) noexcept {
        const Ints order = packingOrder(lanes);
        std::int32_t* const end = fields_ + count_;
        count_ += __builtin_popcount(lanes);
        const char* const given = reinterpret_cast<const char*>(&entrants);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            store(end + f * stride, permute(load<Ints>(given + f * sizeof(Ints)), order));
        }
    }

    /// Moves travellers into as many of the `idle` lanes as it can.
    VOXWALK_INLINE void moveInto(unsigned idle, Entrant& entrants) noexcept {
        const Ints order = spreadingOrder(idle);
        if (count_ < width) [[unlikely]] {
            if (count_ == 0) return;
            idle &= laneBits((order & (width - 1)) < count_);
        }
        count_ -= __builtin_popcount(idle);
        const std::int32_t* const taken = fields_ + opaque(count_);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            char* const field = reinterpret_cast<char*>(&entrants) + f * sizeof(Ints);
            storeLanes(field, idle, permute(load<Ints>(taken + f * stride), order));
        }
    }

private:
    static constexpr std::size_t fieldCount = sizeof(Entrant) / sizeof(Ints);
    static constexpr std::size_t stride = Capacity + width;

    int count_ = 0;
    std::int32_t fields_[fieldCount * stride];
};

// ==== query/kernels/wave.inl ====
// A traveller in each lane, with no branch on any one of them. A lane that is done takes the next traveller at once.

/// The bricks that a group of lanes has reached.
struct LaneBricks {
    const Ints (&corner)[3];
    const Ints& leaf;
    const LaneParts& parts;  ///< Those that are occupied and may be crossed.
    Ints& wayOn;             ///< A traveller goes no further if its lane of this is made zero.
};

/// Takes travellers through the occupied parts that they may cross, nearest first. `Travellers` has:
///
///     Probes                              a struct of vectors, whose `courses` are LaneCourses
///     laneCount, queueLength              how many travel at once, and how many may wait
///     crossed(probes, centre, edge)       the parts that each may cross, given the centre and edge of part 0
///     entersBricks                        whether each ends at its first unit cell, or passes brick after brick
///     arrive(lanes, probes, cell, leaf)   if it enters them: takes note of those lanes' unit cells
///     meet(lanes, probes, bricks)         if not: takes note of those lanes' bricks
///     endMeetings()                       comes after all groups have met theirs, and is the last chance to stop one
///
/// Several groups of lanes take each stage in turn, so that one's loads and long chains overlap another's.
template <class Travellers>
class Wave {
public:
    using Probes = typename Travellers::Probes;

    VOXWALK_INLINE Wave(const PoolView& pool, Travellers& travellers) noexcept : pool_(pool), travellers_(travellers) {}

    VOXWALK_INLINE void add(unsigned lanes, const Probes& probes) {
        const Start start = startOf(lanes, probes.courses);
        waiting_.add(lanes, {probes, start});
        if (!waiting_.hasRoom()) run(laneCount / 3);
    }

    VOXWALK_INLINE void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    static constexpr int laneCount = Travellers::laneCount;
    static constexpr bool entersBricks = Travellers::entersBricks;

    /// A pool whose master cell is no deeper mostly stays in the cache.
    static constexpr int deepestCachedLevel = 3;

    /// Marks a link that is a solid cell's own index: its parts are that cell again.
    static constexpr std::int32_t solidMark = INT32_MIN;

    /// The cell that a traveller visits first: the smallest that holds all of its bounds.
    struct Start {
        Ints cell;
        Ints edge;  ///< Of its parts.
    };

    struct Entrant {
        Probes probes;
        Start start;
    };

    struct Level {
        LaneParts partsLeft;
        Ints link;
    };

    struct Fetched {
        std::uint64_t occupancy[width];
        std::uint32_t link[width];

        [[nodiscard]] VOXWALK_INLINE LaneParts parts() const noexcept {
            const auto first = load<Ints>(occupancy);
            const auto second = load<Ints>(occupancy + width / 2);
            return {everyOther<0>(first, second), everyOther<1>(first, second)};
        }
    };

    /// What each lane keeps from one round to the next.
    struct Journeys {
        Entrant lanes;   ///< Its `start` is the cell being visited, with an edge of zero in an idle lane.
        Ints corner[3];  ///< Of that cell.
        Ints edgesLeft;  ///< The edges of the levels above that have parts left, ORed.
        Level above[deepestBundleLevel];

        [[nodiscard]] VOXWALK_INLINE unsigned idleLanes() const noexcept { return laneBits(lanes.start.edge - 1); }
    };

    struct Group : Journeys {
        Level at;
        LaneParts nearest;  ///< Of the parts left there.
        Fetched fetched;
        unsigned refilled;  ///< The lanes whose corner is not yet set.
    };

    /// Descends for as long as a traveller's bounds lie in one part, and drops those for which that part is empty.
    VOXWALK_INLINE Start startOf(unsigned& lanes, const LaneCourses& courses) const noexcept {
        Words differing{};
        VOXWALK_UNROLL
        for (const Words& range : courses.cells) differing |= (range ^ range >> 16) & 0xffff;
        Start start{Ints{}, splat<Ints>(partEdge(pool_.master.level))};
        unsigned sinking = lanes;
        for (int shift = 2 * pool_.master.level; shift > 0; shift -= 2) {
            sinking &= laneBits(differing >> shift == 0);
            if (__builtin_popcount(sinking) < width / 4) break;
            const auto part = Ints((courses.cells[0] >> shift & 3) | (courses.cells[1] >> shift & 3) << 2 |
                                   (courses.cells[2] >> shift & 3) << 4);
            const auto [occupied, link] = shift == 2 * pool_.master.level ? masterLevel() : levelOf(start.cell);
            sinking &= laneBits((occupied.low | occupied.high) != 0);
            const unsigned isOccupied =
                laneBits(Ints(Words(part < 32 ? occupied.low : occupied.high) << Words(~part & 31)));
            lanes &= isOccupied | ~sinking;
            sinking &= isOccupied;
            start = {selectLanes(sinking, link + part, start.cell), selectLanes(sinking, start.edge >> 2, start.edge)};
        }
        return start;
    }

    [[nodiscard]] VOXWALK_INLINE Level masterLevel() const noexcept {
        const auto lowHalf = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
        const std::uint64_t parts = pool_.occupancy[masterCell];
        return {{splat<Ints>(lowHalf(parts)), splat<Ints>(lowHalf(parts >> 32))},
                splat<Ints>(lowHalf(pool_.link[masterCell]))};
    }

    [[nodiscard]] VOXWALK_INLINE Level levelOf(const Ints& cells) const noexcept {
        Fetched fetched;
        fetch(cells, fetched);
        return {fetched.parts(), load<Ints>(fetched.link)};
    }

    /// Runs until fewer than `reserve` travellers wait; if that is none, until all are done.
    VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            clearLanes<Journeys>(groups_[groupCount_]);
            refill(groups_[groupCount_]);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            Group* const end = groups_ + groupCount_;
            for (Group* group = groups_; group != end; ++group) {
                placeNewcomers(*group);
                cross(*group);
                fetch(group->lanes.start.cell, group->fetched);
            }
            for (Group* group = groups_; group != end; ++group) {
                keepOccupied(*group);
                if constexpr (entersBricks) {
                    resume(*group);
                } else {
                    meet(*group);
                }
            }
            if constexpr (!entersBricks) {
                travellers_.endMeetings();
                for (Group* group = groups_; group != end; ++group) resume(*group);
            }
            for (Group* group = groups_; group != end; ++group) {
                group->nearest = nearestOf(group->at.partsLeft, group->lanes.probes.courses.tag);
            }
            for (Group* group = groups_; group != end; ++group) enter(*group);
            const bool isEnding = waiting_.count() == 0;
            for (Group* group = groups_; group != end; ++group) {
                if (pool_.master.level > deepestCachedLevel) request(group->lanes.start.cell);
                refill(*group);
            }
            if (isEnding) closeRanks();
        }
    }

    /// A round costs as much for an idle lane as for a busy one, so the last travellers move into fewer groups.
    VOXWALK_INLINE void closeRanks() noexcept {
        for (int g = groupCount_ - 2; g >= 0; --g) {
            const Group& last = groups_[groupCount_ - 1];
            const unsigned busy = allLanes ^ last.idleLanes();
            const unsigned idle = groups_[g].idleLanes();
            if (countBits(busy) > countBits(idle)) continue;
            groups_[g].refilled &= ~moveLanes<Journeys>(last, busy, groups_[g], idle);
            --groupCount_;
        }
        if (groupCount_ == 1 && groups_[0].idleLanes() == allLanes) groupCount_ = 0;
    }

    /// Lanes that stay idle visit the master cell, to no effect.
    VOXWALK_INLINE void refill(Group& group) noexcept {
        group.refilled = group.idleLanes();
        waiting_.moveInto(group.refilled, group.lanes);
    }

    /// This waits for the next round, as a load soon after a masked store stalls until every store before it is done.
    VOXWALK_INLINE static void placeNewcomers(Group& group) noexcept {
        const Ints alignment = -4 * group.lanes.start.edge & 0xffff;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Ints corner = Ints(group.lanes.probes.courses.cells[i]) & alignment;
            group.corner[i] = selectLanes(group.refilled, corner, group.corner[i]);
        }
    }

    /// A load that misses the cache would hold up all that follows it, and these do not.
    VOXWALK_INLINE void request(const Ints& cells) const noexcept {
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            prefetch(pool_.occupancy + cell);
            prefetch(pool_.link + cell);
        }
    }

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
    VOXWALK_INLINE void fetch(const Ints& cells, Fetched& fetched) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            fetched.occupancy[lane] = occupancies[cell];
            fetched.link[lane] = links[cell];
        }
    }

    VOXWALK_INLINE static void cross(Group& group) noexcept {
        const Probes& probes = group.lanes.probes;
        const Floats edge = toFloats(higher(group.lanes.start.edge, splat<Ints>(1)));  // an idle lane must not overflow
        Floats centre[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(group.corner[i]) + 0.5F * edge;
        group.at.partsLeft = both(Travellers::crossed(probes, centre, edge),
                                  partsInBounds(probes.courses, group.corner, (Words(edge) >> 23) - 127));
    }

    VOXWALK_INLINE static void keepOccupied(Group& group) noexcept {
        const LaneParts occupied = group.fetched.parts();
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        const LaneParts crossed = group.at.partsLeft;
        const LaneParts parts{isSolid ? crossed.low : crossed.low & occupied.low,
                              isSolid ? crossed.high : crossed.high & occupied.high};
        group.at = {parts, isSolid ? group.lanes.start.cell | solidMark : load<Ints>(group.fetched.link)};
    }

    VOXWALK_INLINE static unsigned lanesInBricks(Ints edge) noexcept { return laneBits(Ints(Words(edge) << 31)); }

    /// Hands over the bricks that have parts left.
    VOXWALK_INLINE void meet(Group& group) {
        const Start& visited = group.lanes.start;
        const LaneParts parts = group.at.partsLeft;
        const unsigned lanes = lanesInBricks(visited.edge) & nonZeroLanes(parts.low | parts.high);
        travellers_.meet(lanes, group.lanes.probes, {group.corner, visited.cell, parts, group.edgesLeft});
    }

    /// A traveller with no part to enter goes back to the deepest cell above that has some left.
    VOXWALK_INLINE void resume(Group& group) const noexcept {
        Ints& edge = group.lanes.start.edge;
        Level at = group.at;
        const Ints mayEnter = signMasks(entersBricks ? -edge : 1 - edge);
        const Ints isThrough = ((at.partsLeft.low | at.partsLeft.high) & mayEnter) == 0;
        const Ints resumed = isThrough ? group.edgesLeft & -group.edgesLeft : Ints{};
        edge = isThrough ? resumed : edge;
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            at = choose(resumed == partEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    /// Moves each traveller into its nearest part, and keeps the rest for later.
    VOXWALK_INLINE void enter(Group& group) {
        const auto [visited, edge] = group.lanes.start;
        const Ints goesOn = signMasks(1 - edge);
        const LaneParts nearest = group.nearest;
        const Level rest{{group.at.partsLeft.low ^ nearest.low, group.at.partsLeft.high ^ nearest.high}, group.at.link};
        const Ints part = numberOf(nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            group.above[level - 1] = choose(edge == partEdge(level), rest, group.above[level - 1]);
        }
        const Ints hasRest = (rest.partsLeft.low | rest.partsLeft.high) != 0;
        group.edgesLeft = (hasRest ? group.edgesLeft | edge : group.edgesLeft & ~edge) & goesOn;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = (group.corner[i] & -4 * edge) + (part >> 2 * i & 3) * edge;
        const Ints cell = (rest.link & ~solidMark) + (part & ~signMasks(rest.link));
        group.lanes.start = {cell & goesOn, edge >> 2};
        if constexpr (entersBricks) travellers_.arrive(lanesInBricks(edge), group.lanes.probes, group.corner, visited);
    }

    VOXWALK_INLINE static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{mask ? yes.partsLeft.low : no.partsLeft.low, mask ? yes.partsLeft.high : no.partsLeft.high},
                mask ? yes.link : no.link};
    }

    Group groups_[laneCount / width];
    const PoolView& pool_;
    Travellers& travellers_;
    int groupCount_ = 0;
    LaneQueue<Entrant, Travellers::queueLength> waiting_;
};

// ==== query/kernels/lone_rays.inl ====
// Rays that travel alone, one in each lane of a wave.

class LoneRays {
public:
    VOXWALK_INLINE LoneRays(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead) noexcept
        : bundle_(bundle), travellers_{{pool, bundle}, lookahead}, wave_(pool, travellers_) {}

    /// Sends those `lanes` of the vector's worth of rays from `first` on.
    VOXWALK_NOINLINE void send(int first, unsigned lanes) {
        RayProbes probes;
        const Fitness fitness =
            first + width <= bundle_.count ? aim(bundle_, bundle_.rays + first, first, probes) : aimLast(first, probes);
        travellers_.candidates.giveUp(fitness.unfit & lanes, first);
        if ((fitness.live & lanes) != 0) wave_.add(fitness.live & lanes, probes);
    }

    VOXWALK_INLINE void sendAll(int first, int end) {
        for (; first < end; first += width) send(first, firstLanes(end - first));
    }

    VOXWALK_INLINE void finish() {
        wave_.finish();
        travellers_.candidates.report();
    }

private:
    /// Each stops at the first occupied unit cell that it may cross.
    struct Travellers {
        using Probes = RayProbes;
        static constexpr bool entersBricks = true;
        static constexpr int laneCount = 128;
        static constexpr int queueLength = 304;

        Candidates candidates;
        Lookahead& lookahead;

        VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
            return partsCrossedByRays(probes.lines, centre, edge);
        }

        VOXWALK_INLINE void arrive(unsigned lanes, const Probes& probes, const Ints (&cell)[3], Ints leaf) {
            lookahead.advance<width / 4>();
            candidates.add(lanes, probes.courses.tag, cell, leaf);
        }
    };

    VOXWALK_NOINLINE Fitness aimLast(int first, RayProbes& probes) const noexcept {
        Ray3f padded[width];
        for (int lane = 0; lane < width; ++lane) padded[lane] = bundle_.rays[lesser(first + lane, bundle_.count - 1)];
        return aim(bundle_, padded, first, probes);
    }

    const Bundle& bundle_;
    Travellers travellers_;
    Wave<Travellers> wave_;
};

// ==== query/kernels/packet_cutter.inl ====
// Cuts a bundle into packets of neighbouring rays.

/// A packet grows by runs of this many rays.
inline constexpr int runLength = 16;

/// The least and the greatest of each of the eight numbers of some rays.
class RayExtremes {
public:
    using Numbers = std::int32_t __attribute__((vector_size(sizeof(Ray3f))));
    using Reals = float __attribute__((vector_size(sizeof(Ray3f))));

    /// Above any difference between numbers, once they are made finite.
    static constexpr float unlimited = 0x1p102F;

    VOXWALK_INLINE explicit RayExtremes(const Ray3f& ray) noexcept
        : least_(sortable(load<Numbers>(&ray))), greatest_(least_) {}

    VOXWALK_INLINE static RayExtremes ofRun(const Ray3f* rays) noexcept {
        // The widest lanes hold two rays.
        constexpr int together = width > 8 ? 2 : 1;
        using Several = std::int32_t __attribute__((vector_size(together * sizeof(Ray3f))));
        Several least = sortable(load<Several>(rays));
        Several greatest = least;
        VOXWALK_UNROLL
        for (int k = together; k < runLength; k += together) {
            least = lower(least, sortable(load<Several>(rays + k)));
            greatest = higher(greatest, sortable(load<Several>(rays + k)));
        }
        const auto own = [](const Several& several, int k) { return reinterpret_cast<const Numbers*>(&several) + k; };
        return RayExtremes(load<Numbers>(own(least, 0)), load<Numbers>(own(greatest, 0)))
            .with({load<Numbers>(own(least, together - 1)), load<Numbers>(own(greatest, together - 1))});
    }

    [[nodiscard]] VOXWALK_INLINE RayExtremes with(const RayExtremes& other) const noexcept {
        return {lower(least_, other.least_), higher(greatest_, other.greatest_)};
    }

    /// The bits of floats. A NaN comes outside the infinities.
    [[nodiscard]] VOXWALK_INLINE Numbers least() const noexcept { return sortable(least_); }
    [[nodiscard]] VOXWALK_INLINE Numbers greatest() const noexcept { return sortable(greatest_); }

    [[nodiscard]] VOXWALK_INLINE Reals finiteLeast() const noexcept { return finite(least_); }

    /// Whether no axis has rays that run forward and rays that run backward.
    [[nodiscard]] VOXWALK_INLINE bool shareOctant() const noexcept {
        return isNone(Numbers{0, 0, 0, -1, -1, -1, 0, 0} & (least_ < -1) & (greatest_ > 0));
    }

    [[nodiscard]] VOXWALK_INLINE bool differByAtMost(Reals limits) const noexcept {
        return isNone(finite(greatest_) - finite(least_) > limits);
    }

private:
    VOXWALK_INLINE RayExtremes(Numbers least, Numbers greatest) noexcept : least_(least), greatest_(greatest) {}

    /// Turns a float's bits into an integer that sorts as the float does, and back.
    template <class Vector>
    VOXWALK_INLINE static Vector sortable(Vector bits) noexcept {
        return bits ^ (bits >> 31 & INT32_MAX);
    }

    /// As floats whose differences cannot trap.
    VOXWALK_INLINE static Reals finite(Numbers numbers) noexcept {
        const auto most = splat<Numbers>(bitsOfPower(100));
        return Reals(sortable(higher(lower(numbers, most), ~most)));
    }

    VOXWALK_INLINE static bool isNone(Numbers mask) noexcept {
        using Flags = std::int8_t __attribute__((vector_size(8)));
        return __builtin_bit_cast(std::uint64_t, __builtin_convertvector(mask, Flags)) == 0;
    }

    Numbers least_;
    Numbers greatest_;
};

/// Consecutive packets, one for each lane.
class PacketRow {
public:
    /// Starts at the ray `first`, and stops where a run no longer fits. Spare lanes get rays with no direction.
    VOXWALK_INLINE PacketRow(const Bundle& bundle, int first) noexcept {
        const Reals growthLimits = growthLimitsNear(bundle, bundle.rays[first]);
        for (; count_ < width && first + runLength <= bundle.count; ++count_) {
            starts_[count_] = first;
            first += cut(bundle.rays + first, lesser(bundle.count - first, largestPacket), growthLimits);
        }
        for (int lane = count_; lane <= width; ++lane) starts_[lane] = first;
        for (int lane = count_; lane < width; ++lane) least_[lane] = greatest_[lane] = Numbers{};
    }

    /// The packets whose origins are close, and whose directions agree in sign.
    [[nodiscard]] VOXWALK_INLINE unsigned tight() const noexcept { return tight_; }

    /// The first ray of a packet. That of the lane `width` is where the row ends.
    [[nodiscard]] VOXWALK_INLINE int start(int lane) const noexcept { return starts_[lane]; }
    [[nodiscard]] VOXWALK_INLINE Ints starts() const noexcept { return load<Ints>(starts_); }
    [[nodiscard]] VOXWALK_INLINE Ints sizes() const noexcept { return load<Ints>(starts_ + 1) - starts(); }

    /// Over each packet's rays, number by number.
    [[nodiscard]] VOXWALK_INLINE RayFields least() const noexcept { return fieldsOf(least_); }
    [[nodiscard]] VOXWALK_INLINE RayFields greatest() const noexcept { return fieldsOf(greatest_); }

private:
    using Numbers = RayExtremes::Numbers;
    using Reals = RayExtremes::Reals;

    /// Fewer rays do not repay a shaft.
    static constexpr int smallestPacket = 4;

    /// How far apart the origins of a packet may be, in cells. A wider shaft loses to rays that travel alone.
    static constexpr float widest = 8;

    /// A packet takes more runs while it stays this narrow. A wider one meets many bricks that most of its rays miss.
    static constexpr float widestGrownStart = 5;
    static constexpr float widestGrownEnd = 3;

    VOXWALK_INLINE static Reals limitsOf(float origins, float directions) noexcept {
        constexpr float any = RayExtremes::unlimited;
        return Reals{origins, origins, origins, directions, directions, directions, any, any};
    }

    /// Guesses that the rays will end about as far away as the middle of the volume.
    VOXWALK_INLINE static Reals growthLimitsNear(const Bundle& bundle, const Ray3f& ray) noexcept {
        const Reals numbers = RayExtremes(ray).finiteLeast();
        float distance = 128;
        float speed = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const float middle = bundle.corner[i] + static_cast<float>(bundle.bounds.min[i] + bundle.bounds.max[i]) / 2;
            distance = greater(distance, __builtin_fabsf(numbers[i] - middle));
            speed = greater(speed, __builtin_fabsf(numbers[3 + i]));
        }
        return limitsOf(widestGrownStart, widestGrownEnd * speed / distance);
    }

    /// Notes the next packet, and returns its size. One that straddles a jump, such as an outline, ends there.
    VOXWALK_INLINE int cut(const Ray3f* rays, int most, Reals growthLimits) noexcept {
        const Reals limits = limitsOf(widest, RayExtremes::unlimited);
        RayExtremes extremes = RayExtremes::ofRun(rays);
        int size = runLength;
        const bool shareOctant = extremes.shareOctant();
        if (shareOctant && extremes.differByAtMost(limits)) {
            for (; size + runLength <= most; size += runLength) {
                const RayExtremes grown = extremes.with(RayExtremes::ofRun(rays + size));
                if (!grown.shareOctant() || !grown.differByAtMost(growthLimits)) break;
                extremes = grown;
            }
        } else if (shareOctant) {
            extremes = RayExtremes(rays[0]);
            for (size = 1; extremes.with(RayExtremes(rays[size])).differByAtMost(limits); ++size) {
                extremes = extremes.with(RayExtremes(rays[size]));
            }
        }
        tight_ |= unsigned{shareOctant && size >= smallestPacket} << count_;
        least_[count_] = extremes.least();
        greatest_[count_] = extremes.greatest();
        return size;
    }

    VOXWALK_INLINE static RayFields fieldsOf(const Numbers (&rays)[width]) noexcept {
        return loadFields([&](int lane) { return rays + lane; });
    }

    Numbers least_[width];
    Numbers greatest_[width];
    std::int32_t starts_[width + 1];
    int count_ = 0;
    unsigned tight_ = 0;
};

// ==== query/kernels/shafts.inl ====
// The space that a packet of neighbouring rays sweeps: a line down its middle, with a radius that grows along it.

/// What the descent needs of the shaft in each lane.
///
/// In each projection, every ray's offset from the middle line is within `radius + growth * progress`, where progress
/// is the sum of a point's coordinates, each with the sign of the direction.
struct ShaftProbes {
    /// A part is a sixteenth of the range of a 16-bit offset, which leaves room for a wide window.
    static constexpr float scale = 4096;

    /// A shaft's number is that of its first ray. From here on, its tag says whether it is at rest on x, y and z.
    static constexpr int restShift = 16;

    static constexpr std::int32_t hasStandIns = 1 << 19;

    /// Any ray between a shaft's extremes is fit, unless its origin is tiny. This marks the shafts that may have such a
    /// ray, or whose last vector of rays runs on into another packet.
    static constexpr std::int32_t needsScreening = 1 << 20;

    LaneLines lines;
    Floats radius[projectionCount];
    Floats growth[projectionCount];
    LaneCourses courses;
    Ints searching[2];  ///< The rays that have yet to find a cell: the first 32, and the rest.
    Ints brickCount;    ///< How many it has met.
};

/// The parts are within three of part 0, so cutting a window at four loses none, and nothing wraps into it.
VOXWALK_INLINE Ints withinFourParts(Floats offset) noexcept {
    constexpr float most = 4 * ShaftProbes::scale - 1;
    return roundToInts(lower(higher(offset, splat<Floats>(-most)), splat<Floats>(most)));
}

VOXWALK_INLINE LaneParts partsCrossedByShafts(const ShaftProbes& probes, const Floats (&centre)[3],
                                              Floats edge) noexcept {
    // The progress at the cell's far corner, which is two parts past its centre on each axis.
    Floats progress = 6 * edge;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) progress += negatedWhere(runsBackward(probes.courses.tag, i), centre[i] + 1.5F * edge);

    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        // Six weights are rounded to the nearest, and so is each end: 4 units cover those.
        const Floats offset = probes.lines.offsetAt(centre, p) * inverseOfPower(edge);
        const Floats half =
            (probes.radius[p] + probes.growth[p] * progress) * inverseOfPower(edge) + (ShaftProbes::scale / 2 + 4);
        windows.start[p] = withinFourParts(offset + half) + INT16_MIN;
        windows.end[p] = Shorts(inBothHalves(windows.start[p] + withinFourParts(half - offset) + 1));
    }
    return partsInWindows(probes.lines, windows);
}

/// So many of the 32 bits, or none, or all.
VOXWALK_INLINE Ints lowBits(Ints count) noexcept {
    return Ints((splat<Words>(1U) << Words(higher(count, Ints{}) & 31)) - 1) | (count >= 32);
}

/// LaneCourses::onLattice for the packets whose least ray is on the lattice, as the others then often are.
VOXWALK_INLINE Ints latticeHint(const Bundle& bundle, const RayFields& given, const LaneRays& least) noexcept {
    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (bundle.ties != Ties::faceConnected || laneBits(hasLatticeOrigin) == 0) return Ints{};
    return hasLatticeOrigin & (Lattice::stepOf(least) > 0) & LaneCourses::onLattice;
}

struct AimedShafts {
    ShaftProbes probes;
    unsigned narrow = 0;  ///< The packets that have a shaft. The rays of the others must travel alone.
    unsigned live = 0;    ///< Those whose shaft may reach the master cell.
};

VOXWALK_NOINLINE inline void aimShafts(const PoolView& pool, const Bundle& bundle, const PacketRow& row,
                                       AimedShafts& aimed) noexcept {
    // The least travel for each cell by which a ray parts from the middle line. A wider shaft loses to rays alone.
    constexpr float spread = 32;

    // Each ray's numbers lie between those of these two rays, and so do its first and last cells.
    RayFields least = row.least();
    RayFields greatest = row.greatest();
    const unsigned unfit = dropExtremes(bundle, least) | dropExtremes(bundle, greatest);
    least.tMax = greatest.tMax;
    const LaneRays low = inMasterFrame(bundle, least);
    const LaneRays high = inMasterFrame(bundle, greatest);
    const LaneReach lowReach = reachOf(low, bundle.bounds);
    LaneReach reach = reachOf(high, bundle.bounds);

    // With u = 2^-24 and F the farthest origin, the origins are off by 3u F, their middle and extent by 2u F more, and
    // an offset by 5u F and 5u of the point, as for rays. The point is within the master cell's edge E, and a distance
    // within F + E. Directions are off by 4u of the fastest. We take 32u (F + E) for all of them.
    const auto edge = static_cast<float>(4 * partEdge(pool.master.level));
    const Floats slack = (higher(low.farthest, high.farthest) + edge) * 0x1p-19F;
    Floats origin[3];
    Floats direction[3];
    Floats extent[3];
    Floats parting[3];
    Floats rearProgress{};
    Floats leastSpeed{};
    Ints tag = row.starts() | (signMasks(Ints(least.tMin)) & ShaftProbes::hasStandIns);
    Ints needsScreening = (row.sizes() & (width - 1)) != 0;
    Ints isUnsuited = low.coversBothSides | high.coversBothSides;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        origin[i] = 0.5F * (low.origin[i] + high.origin[i]);
        extent[i] = 0.5F * (high.origin[i] - low.origin[i]) + slack;
        direction[i] = 0.5F * (low.direction[i] + high.direction[i]);
        parting[i] = 0.5F * (high.direction[i] - low.direction[i]);
        rearProgress += negatedWhere(low.isBackward[i], origin[i]) - extent[i];
        leastSpeed += lower(magnitudes(low.direction[i]), magnitudes(high.direction[i]));
        reach.low[i] = lower(reach.low[i], lowReach.low[i]);
        reach.high[i] = higher(reach.high[i], lowReach.high[i]);
        // An axis at rest has its own rules, so either all the rays move on it or none does.
        const Ints isAtRest = signMasks(magnitudeBits(low.direction[i]) - 1);
        isUnsuited |= isAtRest ^ (magnitudeBits(high.direction[i]) - 1);
        // A ray between the two may lie in a plane.
        if (bundle.ties == Ties::supercover) isUnsuited |= isAtRest & (low.firstCell[i] - high.firstCell[i]);
        tag |= (isAtRest & 1) << (ShaftProbes::restShift + i);
        needsScreening |= (least.origin[i] <= 0) & (greatest.origin[i] >= 0) & (least.origin[i] < greatest.origin[i]);
    }
    const Ints isNarrow = higher(higher(parting[0], parting[1]), parting[2]) * spread < leastSpeed;
    aimed.narrow = row.tight() & ~unfit & laneBits(isNarrow & ~isUnsuited);
    aimed.live = aimed.narrow & ~reach.emptyLanes();

    // At time t a ray is within extent + t parting of the middle line on each axis, and its progress is at least
    // rearProgress + t leastSpeed.
    ShaftProbes& probes = aimed.probes;
    probes.lines = linesAlong(origin, direction, splat<Floats>(ShaftProbes::scale));
    tag |= (needsScreening & ShaftProbes::needsScreening) | latticeHint(bundle, least, low);
    probes.courses = coursesOf(reach, tagOf(low, tag));
    probes.searching[0] = lowBits(row.sizes());
    probes.searching[1] = lowBits(row.sizes() - 32);
    probes.brickCount = Ints{};
    const Floats timePerProgress = 1 / (isNarrow ? leastSpeed : splat<Floats>(0x1p100F));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Floats a = magnitudes(probes.lines.weightA[p]);
        const Floats b = magnitudes(probes.lines.weightB[p]);
        probes.growth[p] = (parting[firstAxis(p)] * a + parting[secondAxis(p)] * b) * timePerProgress;
        probes.radius[p] = extent[firstAxis(p)] * a + extent[secondAxis(p)] * b - probes.growth[p] * rearProgress;
    }
}

// ==== query/kernels/mirrored_bricks.inl ====
// Bricks as the packets that meet them see them: mirrored so that the rays run forward, and with the corner at zero.

/// One for the shaft in each lane.
struct MirroredBricks {
    Ints isBackward[3];
    Ints partFlip;          ///< XOR this to mirror a part's number.
    Floats corner[3];       ///< In the rays' frame, mirrored.
    LaneParts sought;       ///< The occupied parts that the rays may cross, not mirrored.
    Floats firstSought[3];  ///< The box around those.
    Ints lastSought[3];
    Floats slackPerCell;  ///< A position may be off by this for each cell of its distance,
    Floats leastSlack;    ///< and by this.
};

/// For each axis, a bit for each of the four positions at which the set has a part.
VOXWALK_INLINE void findPositions(const LaneParts& parts, Words (&positions)[3]) noexcept {
    const auto layers = Words(parts.low | parts.high);
    const Words rows = (layers | layers >> 16) & 0xffff;
    const Words columns = rows | rows >> 8;
    positions[0] = (columns | columns >> 4) & 15;
    const Words pairs = (rows | rows >> 2) & 0x3333;
    const Words spaced = (pairs | pairs >> 1) & 0x1111;
    const Words paired = spaced | spaced >> 3;
    positions[1] = (paired | paired >> 6) & 15;
    const auto one = splat<Halves>(std::uint16_t{1});
    const Words taken = Words(lower(Halves(parts.low), one)) | Words(lower(Halves(parts.high), one)) << 2;
    positions[2] = (taken | taken >> 15) & 15;
}

VOXWALK_INLINE void mirrorBricks(const Bundle& bundle, Ints tag, const LaneBricks& bricks,
                                 MirroredBricks& mirrored) noexcept {
    Words positions[3];
    findPositions(bricks.parts, positions);
    Ints partFlip{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Ints isBackward = runsBackward(tag, i);
        const Ints flip = isBackward & 3;
        const Ints lowest = bitPositions(Ints(positions[i] & -positions[i])) ^ flip;
        const Ints highest = bitPositions(Ints(positions[i])) ^ flip;
        mirrored.isBackward[i] = isBackward;
        mirrored.corner[i] = negatedWhere(isBackward, toFloats(bricks.corner[i] + (isBackward & 4)) + bundle.corner[i]);
        mirrored.firstSought[i] = toFloats(lower(lowest, highest));
        mirrored.lastSought[i] = higher(lowest, highest);
        partFlip |= flip << 2 * i;
    }
    mirrored.partFlip = partFlip;
    mirrored.sought = bricks.parts;

    // With u = 2^-24, a plane that matters is within D + 6 cells, if the origin is D before the corner. Of that, four
    // sums cost 4u, the product 1u, tMax 1u, and a reciprocal up to 4u under -ffast-math. We take 10u (D + 16); a ray
    // with D below -4 is past the brick. A stand-in has 2u more for each of its origin, direction and tMax, and its
    // origin 2u of the brick's offset too.
    const Ints hasStandIns = (tag & ShaftProbes::hasStandIns) != 0;
    const Ints offset = bricks.corner[0] | bricks.corner[1] | bricks.corner[2];
    mirrored.slackPerCell = toFloats(10 + (hasStandIns & 6)) * 0x1p-24F;
    mirrored.leastSlack = 16 * mirrored.slackPerCell + toFloats(hasStandIns & offset) * 0x1p-23F;
}

/// One of those.
struct MirroredBrick {
    const MirroredBricks* all;
    int lane;
    std::int32_t tag;  ///< Its shaft's.

    /// Its value of a field of `all`, in every lane.
    template <class Vector>
    VOXWALK_INLINE Vector operator[](const Vector& field) const noexcept {
        return Vector(splat<Ints>(load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&field) + lane)));
    }

    VOXWALK_INLINE const MirroredBricks* operator->() const noexcept { return all; }

    [[nodiscard]] VOXWALK_INLINE bool movesOn(int axis) const noexcept {
        return !hasBit(static_cast<std::uint32_t>(tag), ShaftProbes::restShift + axis);
    }
    [[nodiscard]] VOXWALK_INLINE bool needsScreening() const noexcept {
        return (tag & ShaftProbes::needsScreening) != 0;
    }
    [[nodiscard]] VOXWALK_INLINE bool mayBeOnLattice() const noexcept { return (tag & LaneCourses::onLattice) != 0; }
};

// ==== query/kernels/brick_walk.inl ====
// The walk of Amanatides and Woo through one brick, for a vector of a packet's rays.
//
// Each crossing has an earliest and a latest time. A ray steps where those put its next crossing clearly first, and is
// in doubt where they do not.

/// What a step brings, as sets of lanes.
struct Arrivals {
    unsigned hit;
    unsigned inDoubt;
};

/// Call begin, and then step until it is over. Conditions are kept in sign bits.
class BrickWalk {
public:
    [[nodiscard]] VOXWALK_INLINE bool isOver() const noexcept { return walking_ == 0; }

    /// Takes those `lanes` of the rays from `first` on to just before the box of the parts sought. Returns the ones in
    /// doubt, among them those that may start in such a part.
    VOXWALK_INLINE unsigned begin(const Bundle& bundle, MirroredBrick brick, int first, unsigned lanes) noexcept {
        RayFields given = loadFields([rays = bundle.rays + first](int lane) { return rays + lane; });
        unsigned inDoubt = 0;
        if (brick.needsScreening()) [[unlikely]] {
            dropLanes(bundle, ~lanes, given);
            inDoubt = lanes & laneBits(hasTinyOrigin(given));
        }
        tMax_ = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));

        Floats position[3];
        Floats slack[3];
        Floats firstCell[3];
        Floats time{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats origin = negatedWhere(brick[brick->isBackward[i]], given.origin[i]);
            Floats cell = floors(origin);
            if (!bundle.areEndsOpen && brick.movesOn(i)) [[unlikely]] {
                cell = -floors(-origin) - 1;  // a plane at the origin may still be ahead
            }
            firstCell[i] = settled(cell) - brick[brick->corner[i]];
            position[i] = settled(origin) - brick[brick->corner[i]];
            slack[i] = brick[brick->leastSlack] - brick[brick->slackPerCell] * position[i];
            origin_[i] = given.origin[i];
            speed_[i] = higher(magnitudes(given.direction[i]), splat<Floats>(slowest));
            perCell_[i] = 1 / speed_[i];
            doubt_[i] = 2 * slack[i] * perCell_[i];
            base_[i] = position[i] + (slack[i] - 1);
            time = higher(time, (brick[brick->firstSought[i]] - position[i] - slack[i]) * perCell_[i]);
        }
        if (brick.mayBeOnLattice()) [[unlikely]] {
            // Times that cannot be told apart differ by an offset of up to twice the slack. Under a step, that is a
            // tie.
            const Floats step = Lattice::stepOf(inMasterFrame(bundle, given));
            isOnLattice_ = Lattice::holdsOrigins(given) & (step > 4 * higher(higher(slack[0], slack[1]), slack[2]));
        }

        // A cell may lag behind its ray. It is then outside the box, and catches up in the steps before it enters.
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats reached = higher(floors(position[i] - slack[i] + time * speed_[i]), firstCell[i]);
            cell[i] = cell_[i] = roundToInts(lower(reached, splat<Floats>(4.0F)));
        }
        entries_ = Ints{};
        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - time);
        inDoubt |= lanes & laneBits(isSought(brick, cell) & ~isOut);
        walking_ = lanes & ~(inDoubt | laneBits(isOut));
        return inDoubt;
    }

    VOXWALK_INLINE Arrivals step(MirroredBrick brick) noexcept {
        Floats earliest[3];
        Floats latest[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            earliest[i] = (toFloats(cell_[i]) - base_[i]) * perCell_[i];
            latest[i] = earliest[i] + doubt_[i];
        }
        const Floats mayCross = lower(lower(earliest[0], earliest[1]), earliest[2]);
        const Floats hasCrossed = lower(lower(latest[0], latest[1]), latest[2]);
        Ints steps[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) steps[i] = signMasks(Ints(earliest[i] - hasCrossed));
        Ints isUnordered = (steps[0] & steps[1]) | (steps[2] & (steps[0] | steps[1]));
        if (brick.mayBeOnLattice()) [[unlikely]] {
            isUnordered &= ~isOnLattice_;
            keepFirstOfTie(brick, steps);
        }
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) cell[i] = cell_[i] -= steps[i];

        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - mayCross);
        const Ints isFound = isSought(brick, cell) & ~isOut;
        const Ints isBetweenEnds = ~Ints(mayCross) & Ints(hasCrossed - tMax_);
        const unsigned hit = walking_ & laneBits(isFound & isBetweenEnds & ~isUnordered);
        const unsigned stopped = walking_ & laneBits(isFound | isUnordered);
        walking_ &= ~(stopped | laneBits(isOut));
        entries_ =
            selectLanes(hit, partOf(brick, cell) | (steps[1] & partCount) | (steps[2] & 2 * partCount), entries_);
        return {hit, stopped & ~hit};
    }

    /// As BrickFindings::entry, for the rays that have hit.
    [[nodiscard]] VOXWALK_INLINE Ints entries() const noexcept { return entries_; }

    /// The same in full, for a brick whose corner is the cell `corner`.
    [[nodiscard]] VOXWALK_INLINE LaneEntries entriesAt(MirroredBrick brick,
                                                       const std::int32_t (&corner)[3]) const noexcept {
        LaneEntries entries;
        entries.axis = entries_ >> 6;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = (entries_ >> 2 * i & 3) + corner[i];
            entries.isBackward[i] = brick[brick->isBackward[i]];
            entries.origin[i] = origin_[i];
            entries.speed[i] = speed_[i];
        }
        return entries;
    }

private:
    /// In the order +x, +y, +z, -z, -y, -x.
    VOXWALK_INLINE static void keepFirstOfTie(MirroredBrick brick, Ints (&steps)[3]) noexcept {
        steps[0] &= ~(brick[brick->isBackward[0]] & (steps[1] | steps[2]));
        steps[1] &= ~(steps[0] | (brick[brick->isBackward[1]] & steps[2]));
        steps[2] &= ~(steps[0] | steps[1]);
    }

    VOXWALK_INLINE static Ints partOf(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (cell[0] + 4 * cell[1] + 16 * cell[2]) ^ brick[brick->partFlip];
    }

    VOXWALK_INLINE static Ints isPast(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (brick[brick->lastSought[0]] - cell[0]) | (brick[brick->lastSought[1]] - cell[1]) |
               (brick[brick->lastSought[2]] - cell[2]);
    }

    /// For cells that are not past the box.
    VOXWALK_INLINE static Ints isSought(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return isAmong({brick[brick->sought.low], brick[brick->sought.high]}, partOf(brick, cell)) &
               ~(cell[0] | cell[1] | cell[2]);
    }

    Floats origin_[3];  // as given
    Floats speed_[3];
    Floats perCell_[3];
    Floats base_[3];   // the far plane of a cell may be crossed at (cell - base) * perCell,
    Floats doubt_[3];  // and has been crossed this much later
    Ints cell_[3];
    Floats tMax_;
    Ints isOnLattice_;
    Ints entries_;
    unsigned walking_;
};

// ==== query/kernels/packets.inl ====
// Neighbouring rays: one shaft descends for each packet of them, and only the bricks that it meets are walked ray by
// ray.

class Packets {
public:
    using Probes = ShaftProbes;
    static constexpr bool entersBricks = false;
    static constexpr int laneCount = 64;
    static constexpr int queueLength = 48;

    VOXWALK_INLINE Packets(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead, LoneRays& alone) noexcept
        : pool_(pool), bundle_(bundle), lookahead_(lookahead), alone_(alone) {}

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        return partsCrossedByShafts(probes, centre, edge);
    }

    VOXWALK_INLINE void meet(unsigned lanes, Probes& probes, const LaneBricks& bricks) {
        lookahead_.advance<width>();
        if (lanes == 0) return;
        if (meetingCount_ + countBits(lanes) > meetingCapacity) endMeetings();
        MirroredBricks& mirrored = mirrored_[groupCount_++];
        mirrorBricks(bundle_, probes.courses.tag, bricks, mirrored);
        for (const int lane : SetBits(lanes)) {
            arrange(meetings_[meetingCount_++], {&mirrored, lane, laneOf(probes.courses.tag, lane)}, probes, bricks);
        }
    }

    /// Walks the rays through the bricks met, and stops the shafts that have none left.
    VOXWALK_NOINLINE void endMeetings() {
        for (int done = 0; done < taskCount_; done += walkCapacity) {
            walk(tasks_ + done, lesser(taskCount_ - done, walkCapacity));
        }
        unsigned fruitful = 0;
        for (int m = 0; m < meetingCount_; ++m) {
            close(meetings_[m]);
            fruitful |= unsigned{meetings_[m].found.rays != 0} << m;
        }
        for (const int m : SetBits(fruitful)) {
            BrickFindings& found = meetings_[m].found;
            found.hasVoxels = suitsLanes(bundle_, pool_.form[found.leaf]);
            bundle_.readBrick(bundle_.reader, found);
        }
        groupCount_ = 0;
        meetingCount_ = 0;
        taskCount_ = 0;
    }

private:
    static constexpr int meetingCapacity = 24;
    static constexpr int walkCapacity = 12;

    /// A shaft may meet this many bricks, and one more for each ray that has yet to find a cell.
    static constexpr int patience = 12;

    /// A shaft at a brick.
    struct Meeting {
        MirroredBrick brick;
        BrickFindings found;
        std::uint64_t rays;  ///< Those that had yet to find a cell.
        std::uint64_t inDoubt;
        Probes* probes;
        Ints* wayOn;
    };

    /// A vector's worth of the rays of a meeting.
    struct Task {
        Meeting* meeting;
        int offset;  ///< In the packet.

        [[nodiscard]] VOXWALK_INLINE unsigned lanesOf(std::uint64_t rays) const noexcept {
            return static_cast<unsigned>(rays >> offset & allLanes);
        }
        [[nodiscard]] VOXWALK_INLINE std::uint64_t raysOf(unsigned lanes) const noexcept {
            return std::uint64_t{lanes} << offset;
        }
    };

    VOXWALK_INLINE void arrange(Meeting& meeting, MirroredBrick brick, Probes& probes,
                                const LaneBricks& bricks) noexcept {
        const int lane = brick.lane;
        const auto wordOf = [lane](const Ints& lanes) { return static_cast<std::uint32_t>(laneOf(lanes, lane)); };
        const std::uint64_t rays = wordOf(probes.searching[0]) | std::uint64_t{wordOf(probes.searching[1])} << 32;
        meeting.brick = brick;
        meeting.found.first = brick.tag & (largestBundle - 1);
        meeting.found.rays = 0;
        meeting.found.leaf = wordOf(bricks.leaf);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            meeting.found.corner[i] = opaque(pool_.master.corner[i] + laneOf(bricks.corner[i], lane));
        }
        meeting.rays = rays;
        meeting.inDoubt = 0;
        meeting.probes = &probes;
        meeting.wayOn = &bricks.wayOn;

        int count = taskCount_;
        VOXWALK_UNROLL
        for (int first = 0; first < largestPacket; first += width) {
            const Task task{&meeting, first};
            tasks_[count] = task;
            count += int{task.lanesOf(rays) != 0};
        }
        taskCount_ = count;
    }

    /// Short loops let the processor work on several vectors at once, and none branches on any one of them.
    VOXWALK_NOINLINE void walk(const Task* tasks, int count) noexcept {
        BrickWalk walks[walkCapacity];
        unsigned walking = 0;
        for (int k = 0; k < count; ++k) {
            const Task task = tasks[k];
            Meeting& at = *task.meeting;
            lookahead_.advance<width / 2>();
            at.inDoubt |=
                task.raysOf(walks[k].begin(bundle_, at.brick, at.found.first + task.offset, task.lanesOf(at.rays)));
            walking |= unsigned{!walks[k].isOver()} << k;
        }
        unsigned fruitful = 0;
        while (walking != 0) {
            for (const int k : SetBits(walking)) {
                const Task task = tasks[k];
                const Arrivals arrivals = walks[k].step(task.meeting->brick);
                store(task.meeting->found.entry + task.offset, walks[k].entries());
                task.meeting->found.rays |= task.raysOf(arrivals.hit);
                task.meeting->inDoubt |= task.raysOf(arrivals.inDoubt);
                walking ^= unsigned{walks[k].isOver()} << k;
                fruitful |= unsigned{arrivals.hit != 0} << k;
            }
        }
        if (bundle_.hits == nullptr) return;
        for (const int k : SetBits(fruitful)) write(tasks[k], walks[k]);
    }

    VOXWALK_INLINE void write(const Task task, const BrickWalk& walk) const noexcept {
        const BrickFindings& found = task.meeting->found;
        HitRecord spare[width];
        HitRecord* const hits = bundle_.hits + found.first + task.offset;
        const unsigned lanes = task.lanesOf(found.rays);
        writeHits(walk.entriesAt(task.meeting->brick, found.corner),
                  voxelsOf(bundle_, pool_.link[found.leaf], pool_.form[found.leaf], walk.entries()),
                  [&](int lane) { return (hasBit(lanes, lane) ? hits : spare) + lane; });
    }

    VOXWALK_INLINE void close(Meeting& meeting) {
        Probes& probes = *meeting.probes;
        const int lane = meeting.brick.lane;
        const int brickCount = laneOf(probes.brickCount, lane) + 1;
        std::uint64_t searching = meeting.rays & ~(meeting.found.rays | meeting.inDoubt);
        // A shaft that has frayed costs more than its last rays would alone.
        if (brickCount > patience + countBits(searching)) [[unlikely]] {
            meeting.inDoubt |= searching;
            searching = 0;
        }
        if (meeting.inDoubt != 0) [[unlikely]] {
            sendAlone(meeting.found.first, meeting.inDoubt);
        }
        setLane(probes.brickCount, lane, brickCount);
        setLane(probes.searching[0], lane, static_cast<std::int32_t>(searching));
        setLane(probes.searching[1], lane, static_cast<std::int32_t>(searching >> 32));
        setLane(*meeting.wayOn, lane, laneOf(*meeting.wayOn, lane) & -std::int32_t{searching != 0});
    }

    VOXWALK_NOINLINE void sendAlone(int first, std::uint64_t rays) {
        for (; rays != 0; rays >>= width, first += width) {
            if (const auto lanes = static_cast<unsigned>(rays & allLanes); lanes != 0) alone_.send(first, lanes);
        }
    }

    MirroredBricks mirrored_[laneCount / width];
    Meeting meetings_[meetingCapacity];
    Task tasks_[meetingCapacity * largestPacket / width];
    int groupCount_ = 0;
    int meetingCount_ = 0;
    int taskCount_ = 0;
    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead& lookahead_;
    LoneRays& alone_;
};

// ==== query/kernels/trace_bundle.inl ====
// Sends a bundle's rays down shafts where they are neighbours, and lets them travel alone where they are not.

class BundleTracer {
public:
    VOXWALK_INLINE BundleTracer(const PoolView& pool, const Bundle& bundle) noexcept
        : pool_(pool),
          bundle_(bundle),
          lookahead_(bundle),
          alone_(pool, bundle, lookahead_),
          packets_(pool, bundle, lookahead_, alone_),
          shaftWave_(pool, packets_) {}

    VOXWALK_INLINE void run() {
        int first = 0;
        // A round of the wave costs as much for one shaft as for a vector of them, which few rays do not repay.
        if (bundle_.count >= largestPacket) {
            while (first + runLength <= bundle_.count) first = sendRow(first);
        }
        bundle_.clear(bundle_.reader, first, bundle_.count);
        alone_.sendAll(first, bundle_.count);
        shaftWave_.finish();
        alone_.finish();
    }

private:
    /// Returns where the row ends.
    VOXWALK_INLINE int sendRow(int first) {
        const PacketRow row(bundle_, first);
        const int end = row.start(width);
        bundle_.clear(bundle_.reader, first, end);
        lookahead_.pass(end);
        AimedShafts shafts;
        if (row.tight() != 0) aimShafts(pool_, bundle_, row, shafts);
        if (shafts.live != 0) shaftWave_.add(shafts.live, shafts.probes);
        if (shafts.narrow == allLanes) return end;
        for (const int lane : SetBits(shafts.narrow)) {
            if (first < row.start(lane)) alone_.sendAll(first, row.start(lane));
            first = row.start(lane + 1);
        }
        alone_.sendAll(first, end);
        return end;
    }

    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead lookahead_;
    LoneRays alone_;
    Packets packets_;
    Wave<Packets> shaftWave_;
};

inline void traceBundle(const PoolView& pool, const Bundle& bundle) { BundleTracer(pool, bundle).run(); }
// clang-format on
}  // namespace voxwalk::inline VOXWALK_ISA::detail::avx2
VOXWALK_END_TARGET
#endif

#ifdef VOXWALK_HAS_AVX512
VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx512 {

// ==== query/kernels/vector_kernels.inl ====
// Every kernel, in the order in which they build on each other. Included once for each lane type.

// clang-format off

// ==== query/kernels/lane_rays.inl ====
// Rays across the lanes: loading them, and the cells between which they run.

/// The numbers of a Ray3f in each lane, as they were given.
struct RayFields {
    Floats origin[3];
    Floats direction[3];
    Floats tMin;
    Floats tMax;
};

/// Loads the ray at `rayOf(lane)` into each lane.
template <class RayOf>
VOXWALK_INLINE RayFields loadFields(RayOf rayOf) noexcept {
    Floats field[8];
    loadRecords(field, rayOf);
    return {{field[0], field[1], field[2]}, {field[3], field[4], field[5]}, field[6], field[7]};
}

VOXWALK_INLINE void storeFields(const RayFields& fields, Ray3f* rays) noexcept {
    const auto& [origin, direction, tMin, tMax] = fields;
    const Floats field[8] = {origin[0], origin[1], origin[2], direction[0], direction[1], direction[2], tMin, tMax};
    storeRecords(field, [rays](int lane) { return rays + lane; });
}

/// The bits of the float 2^exponent, or the top 32 of that double.
template <Real T = float>
constexpr std::int32_t bitsOfPower(int exponent) noexcept {
    return (exponent + FloatFormat<T>::bias) << FloatFormat<T>::fractionBits % 32;
}

/// Replaces those rays with a harmless one, which goes nowhere.
VOXWALK_INLINE void dropLanes(const Bundle& bundle, unsigned lanes, RayFields& ray) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        ray.origin[i] = Floats(selectLanes(lanes, Ints(splat<Floats>(bundle.corner[i])), Ints(ray.origin[i])));
        ray.direction[i] = Floats(selectLanes(lanes, Ints{}, Ints(ray.direction[i])));
    }
    ray.tMax = Floats(selectLanes(lanes, Ints{}, Ints(ray.tMax)));
}

/// In the sign bit, whether a coordinate of the origin is so near zero that it might be flushed.
VOXWALK_INLINE Ints hasTinyOrigin(const RayFields& ray) noexcept {
    // Zero wraps around, and so does not count.
    const auto below = [&](int i) { return Words(magnitudeBits(ray.origin[i]) - 1); };
    const Words least = lower(lower(below(0), below(1)), below(2));
    return Ints((least - bitsOfPower(-100)) & ~least);
}

/// Drops the rays whose numbers are too large, too small or not numbers, and returns their lanes. It tests bits, as
/// arithmetic on such numbers might trap or flush.
VOXWALK_INLINE unsigned dropExtremes(const Bundle& bundle, RayFields& ray) noexcept {
    Ints fastest{};
    Ints largest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        fastest = higher(fastest, magnitudeBits(ray.direction[i]));
        largest = higher(largest, magnitudeBits(ray.origin[i]));
    }
    const Ints tMax = higher(Ints(ray.tMax), Ints{});
    unsigned lanes =
        laneBits((fastest - bitsOfPower(-30)) | (bitsOfPower(30) - fastest) | (bitsOfPower(24) - largest) |
                 hasTinyOrigin(ray) | -magnitudeBits(ray.tMin) | (tMax - bitsOfPower(-30)) | (bitsOfPower(128) - tMax));
    if (lanes != 0) [[unlikely]] {
        dropLanes(bundle, lanes, ray);
    }
    // The offsets of a ray that is too far away would overflow an integer, which may trap.
    Ints farthest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) farthest = higher(farthest, magnitudeBits(settled(ray.origin[i]) - bundle.corner[i]));
    if (const unsigned distant = laneBits(bitsOfPower(15) - farthest); distant != 0) [[unlikely]] {
        lanes |= distant;
        dropLanes(bundle, lanes, ray);
    }
    return lanes;
}

/// The least that counts as a direction: far below what a fit ray can show within the master cell.
inline constexpr float slowest = 0x1p-80F;

/// Rays in the master cell's frame.
struct LaneRays {
    Floats origin[3];
    Floats direction[3];
    Floats tMax;
    Floats farthest;  ///< The origin's greatest coordinate, in magnitude, and at least 1.
    Ints isBackward[3];
    Ints firstCell[3];
    Ints coversBothSides;  ///< Whether it lies in a plane under supercover, which the kernels cannot trace.
};

/// No ray is extreme.
VOXWALK_INLINE LaneRays inMasterFrame(const Bundle& bundle, const RayFields& given) noexcept {
    LaneRays rays;
    rays.coversBothSides = Ints{};
    rays.tMax = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));
    Ints farthest = splat<Ints>(bitsOfPower(0));
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats floor = floors(given.origin[i]);
        const Ints isAtRest = signMasks(magnitudeBits(given.direction[i]) - 1);
        const Ints isOnPlane = signMasks(magnitudeBits(given.origin[i] - floor) - 1);
        rays.direction[i] = Floats(Ints(given.direction[i]) & ~isAtRest);
        rays.isBackward[i] = signMasks(Ints(rays.direction[i]));
        // An axis at rest is moved to the middle of its cell, which changes no cell and leaves no doubt.
        const Floats cell = floor - bundle.corner[i];
        rays.origin[i] = Floats(blend(isAtRest, Ints(cell + 0.5F), Ints(given.origin[i] - bundle.corner[i])));
        farthest = higher(farthest, magnitudeBits(rays.origin[i]));
        const Ints startsBelow = bundle.areEndsOpen ? rays.isBackward[i] : ~rays.isBackward[i] & ~isAtRest;
        rays.firstCell[i] = roundToInts(cell) + (isOnPlane & startsBelow);
        if (bundle.ties == Ties::supercover) rays.coversBothSides |= isOnPlane & isAtRest;
    }
    rays.farthest = Floats(farthest);
    return rays;
}

/// A box in the bundle's bounds that holds each ray's cells there. It may be empty.
struct LaneReach {
    Ints low[3];
    Ints high[3];    ///< Included.
    Floats longest;  ///< The most that the ray travels along an axis before it ends or leaves.

    [[nodiscard]] VOXWALK_INLINE unsigned emptyLanes() const noexcept {
        return laneBits((high[0] - low[0]) | (high[1] - low[1]) | (high[2] - low[2]));
    }
};

VOXWALK_INLINE LaneReach reachOf(const LaneRays& rays, const Box3i& bounds) noexcept {
    LaneReach reach;
    Ints longest{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        // With u = 2^-24, the end has 2u for each of the three numbers, and 3u for the frame, product and sum.
        const Floats travel = rays.tMax * rays.direction[i];
        const Floats slack = 0x1p-21F * (rays.farthest + magnitudes(travel));
        const Floats end = rays.origin[i] + travel + negatedWhere(rays.isBackward[i], slack);
        const Floats reached = lower(higher(end, splat<Floats>(static_cast<float>(bounds.min[i] - 1))),
                                     splat<Floats>(static_cast<float>(bounds.max[i])));
        const Ints lastCell = roundToInts(floors(reached));
        reach.low[i] = higher(blend(rays.isBackward[i], lastCell, rays.firstCell[i]), splat<Ints>(bounds.min[i]));
        reach.high[i] = lower(blend(rays.isBackward[i], rays.firstCell[i], lastCell), splat<Ints>(bounds.max[i] - 1));
        longest = higher(longest, magnitudeBits(reached - rays.origin[i]));
    }
    reach.longest = Floats(longest);
    return reach;
}

// ==== query/kernels/lattice.inl ====
// Rays between cell centres and along diagonals tie all the time, but their offsets are whole multiples of a step. So a
// small shift of the offsets settles every tie, and changes nothing else.

class Lattice {
public:
    /// Origins may have this many steps to a cell.
    static constexpr float fineness = 256;

    /// A mask of the rays that are exact, and whose origins are on the lattice.
    VOXWALK_INLINE static Ints holdsOrigins(const RayFields& given) noexcept {
        auto strays = Ints(given.tMin);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats steps = given.origin[i] * fineness;
            strays |= -magnitudeBits(steps - floors(steps));
        }
        return ~signMasks(strays);
    }

    /// A step that divides every offset of a cell's corner, in cells, or zero. The origins are on the lattice.
    ///
    /// If the origin is made of multiples of g, and the direction of the whole numbers n, an offset is a multiple of
    /// g / (|n_i| + |n_j|).
    VOXWALK_INLINE static Floats stepOf(const LaneRays& rays) noexcept {
        constexpr std::int32_t fractionMask = (1 << 23) - 1;
        const Ints speed[3] = {magnitudeBits(rays.direction[0]), magnitudeBits(rays.direction[1]),
                               magnitudeBits(rays.direction[2])};
        const Ints fastest = higher(higher(speed[0], speed[1]), speed[2]);
        // A fraction that all axes share, as on a normalised diagonal, is a common factor.
        Ints differing{};
        for (const Ints& own : speed) differing |= (own ^ fastest) & fractionMask & signMasks(-own);
        const Ints kept = signMasks(-differing) | ~fractionMask;

        Ints originBits = splat<Ints>(static_cast<std::int32_t>(fineness));
        Ints speedBits = splat<Ints>(128);
        Ints speedSum{};
        Ints isWhole = splat<Ints>(-1);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            // Scaled so that the fastest is from 2^7 to 2^8. What would fall below 1 becomes a half.
            const Ints scaled =
                higher((speed[i] & kept) - (fastest & ~fractionMask) + bitsOfPower(7), splat<Ints>(bitsOfPower(-1)));
            const auto units = Floats(scaled & signMasks(-speed[i]));
            isWhole &= units == floors(units);
            speedBits |= roundToInts(units);
            speedSum += roundToInts(units);
            originBits |= roundToInts(rays.origin[i] * fineness);
        }
        const Floats unit = toFloats(originBits & -originBits) * toFloats(speedBits & -speedBits & isWhole);
        return unit / (toFloats(higher(speedSum, splat<Ints>(1))) * fineness);
    }
};

// ==== query/kernels/given_lines.inl ====
// Lines of any type across the lanes.

/// Keeps their numbers as bits, as arithmetic on an extreme one might trap or flush.
template <Line3 L>
class GivenLines {
public:
    VOXWALK_INLINE explicit GivenLines(const L* lines) noexcept {
        loadRecords(words_, [lines](int lane) { return lines + lane; });
    }

    /// Makes zeros of the lines that have a tiny or a huge number, or a NaN. Only tMax may be huge, and is cut down.
    VOXWALK_INLINE void dropExtremes() noexcept {
        Ints isExtreme{};
        VOXWALK_UNROLL
        for (int n = 0; n < (RayLine<L> ? tMax : numberCount); ++n) {
            const Ints size = roughBits(n) & INT32_MAX;
            isExtreme |= ((size - bitsOfPower<T>(-60)) | (bitsOfPower<T>(30) - size)) & -size;
        }
        if constexpr (RayLine<L>) {
            const Ints end = higher(roughBits(tMax), Ints{});
            isExtreme |= (end - bitsOfPower<T>(-60)) | (bitsOfPower<T>(FloatFormat<T>::bias + 1) - end);
            words_[topWordOf(tMax)] = Floats(lower(Ints(words_[topWordOf(tMax)]), splat<Ints>(bitsOfPower<T>(100))));
        }
        isExtreme = signMasks(isExtreme);
        VOXWALK_UNROLL
        for (Floats& word : words_) word = Floats(settled(Ints(word) & ~isExtreme));
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles origin(int axis) const noexcept { return number(axis); }
    [[nodiscard]] VOXWALK_INLINE LaneDoubles head(int axis) const noexcept { return number(3 + axis); }

    /// A mask of the lines whose tMin is not zero.
    [[nodiscard]] VOXWALK_INLINE Ints startsLate() const noexcept {
        if constexpr (RayLine<L>) return signMasks(-(roughBits(tMin) & INT32_MAX));
        return Ints{};
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles start() const noexcept { return numberOr<tMin>(0); }
    [[nodiscard]] VOXWALK_INLINE LaneDoubles end() const noexcept { return numberOr<tMax>(1); }

private:
    using T = ScalarOf<L>;
    static constexpr int wordsPerNumber = std::same_as<T, float> ? 1 : 2;
    static constexpr int numberCount = sizeof(L) / sizeof(T);
    static constexpr int tMin = 6;
    static constexpr int tMax = 7;

    static constexpr int topWordOf(int n) noexcept { return (n + 1) * wordsPerNumber - 1; }

    /// The top word of a number, made odd if there is more below. It compares with a power of two as the number does.
    [[nodiscard]] VOXWALK_INLINE Ints roughBits(int n) const noexcept {
        const auto top = Ints(words_[topWordOf(n)]);
        if constexpr (wordsPerNumber == 1) {
            return top;
        } else {
            return top | Ints(lower(Words(words_[2 * n]), splat<Words>(1U)));
        }
    }

    [[nodiscard]] VOXWALK_INLINE LaneDoubles number(int n) const noexcept {
        if constexpr (wordsPerNumber == 1) {
            return inDoubles(words_[n]);
        } else {
            return doublesFromBits(Ints(words_[2 * n]), Ints(words_[2 * n + 1]));
        }
    }

    template <int N>
    [[nodiscard]] VOXWALK_INLINE LaneDoubles numberOr(double ofSegments) const noexcept {
        if constexpr (RayLine<L>) return number(N);
        return inEveryLane(ofSegments);
    }

    Floats words_[sizeof(L) / sizeof(float)];
};

// ==== query/kernels/stand_ins.inl ====
// Any line as a float ray from t = 0 in the master cell's frame, as Bundle asks.

/// How far `coordinate` is past the plane that lies `plane` from the corner. Its sign is exact.
VOXWALK_INLINE Floats pastPlane(const LaneDoubles& coordinate, const LaneDoubles& corner, Floats plane) noexcept {
    return narrowed(coordinate - (inDoubles(plane) + corner));
}

/// `origin - corner` as a float with the same floor, which is whole only if `origin` is.
VOXWALK_INLINE Floats standInOrigin(const LaneDoubles& origin, const LaneDoubles& corner) noexcept {
    const Floats rounded = settled(narrowed(origin - corner));
    const Ints isWhole = rounded == floors(rounded);
    if (laneBits(isWhole) == 0) return rounded;
    // Where rounding has put it on a plane, one ulp takes it off again.
    const Floats past = pastPlane(origin, corner, rounded);
    const Ints ulp = signMasks(Ints(past) ^ Ints(rounded)) | 1;
    return Floats(Ints(rounded) + (isWhole & (magnitudeBits(past) != 0) & ulp));
}

/// Moves `origin` on by `travel`, and returns a mask of the lanes where that may have rounded too much.
VOXWALK_INLINE Ints moveToStart(LaneDoubles& origin, const LaneDoubles& travel, const LaneDoubles& corner) noexcept {
    // The start has two roundings of 2^-53. It must be clear of the planes by more, and below 2^-26 in all.
    const Floats error = 0x1p-52F * (magnitudes(narrowed(origin)) + magnitudes(narrowed(travel))) + 0x1p-100F;
    origin = origin + travel;
    const Floats nearestPlane = floors(narrowed(origin - corner) + 0.5F);
    return (error > 0x1p-26F) | (magnitudes(pastPlane(origin, corner, nearestPlane)) <= 2 * error);
}

/// Zero where they are equal. No difference here is too small for a float.
VOXWALK_INLINE Ints differing(const LaneDoubles& a, const LaneDoubles& b) noexcept {
    return magnitudeBits(narrowed(a - b));
}

/// A mask of the rays that have exactly the origins and directions of their lines, if the origins are on the lattice.
/// Both terms of each sum are then multiples of the ulp of what it is compared with, so no other sum rounds to that.
template <Line3 L>
VOXWALK_INLINE Ints areExact(const RayFields& rays, const GivenLines<L>& lines, const Vec3i& corner) noexcept {
    Ints errors{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles from = lines.origin(i);
        const LaneDoubles direction = inDoubles(rays.direction[i]);
        errors |= differing(inDoubles(rays.origin[i]) + inEveryLane(corner[i]), from) |
                  differing(RayLine<L> ? direction : direction + from, lines.head(i));
    }
    return errors == 0;
}

/// Where a line has no stand-in, its ray gets no direction, and the kernels hand it back.
template <Line3 L>
VOXWALK_INLINE RayFields standInsFor(GivenLines<L> lines, const Vec3i& masterCorner) noexcept {
    lines.dropExtremes();
    const Ints startsLate = lines.startsLate();
    RayFields rays;
    Ints hasNone{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const LaneDoubles corner = inEveryLane(masterCorner[i]);
        LaneDoubles origin = lines.origin(i);
        const LaneDoubles direction = RayLine<L> ? lines.head(i) : lines.head(i) - origin;
        rays.direction[i] = narrowed(direction);
        if (RayLine<L> && laneBits(startsLate) != 0) {
            const Ints moves = startsLate & (magnitudeBits(rays.direction[i]) != 0);
            hasNone |= moves & moveToStart(origin, lines.start() * direction, corner);
        }
        rays.origin[i] = standInOrigin(origin, corner);
    }
    VOXWALK_UNROLL
    for (Floats& direction : rays.direction) direction = Floats(Ints(direction) & ~hasNone);
    rays.tMax = narrowed(lines.end() - lines.start());

    // Exactness is of use only on the lattice.
    rays.tMin = Floats(startsLate & INT32_MIN);
    Ints isExact = Lattice::holdsOrigins(rays);
    if (laneBits(isExact) != 0) isExact &= areExact(rays, lines, masterCorner);
    rays.tMin = Floats(~isExact & INT32_MIN);
    return rays;
}

/// There are at least `width` lines.
template <Line3 L>
void makeStandIns(const L* lines, int count, Vec3i masterCorner, Ray3f* rays) noexcept {
    for (int done = 0; done < count; done += width) {
        const int first = lesser(done, count - width);
        const auto* const later = reinterpret_cast<const char*>(lines + lesser(first + 64, count - width));
        VOXWALK_UNROLL
        for (std::size_t byte = 0; byte < width * sizeof(L); byte += 64) prefetch(later + byte);
        storeFields(standInsFor(GivenLines<L>(lines + first), masterCorner), rays + first);
    }
}

// ==== query/kernels/lane_probes.inl ====
// Rays across the lanes, made ready to descend.

/// A line in each lane, as projection.hpp sees it. Nothing is mirrored, so the weights have signs.
struct LaneLines {
    Floats weightA[projectionCount];
    Floats weightB[projectionCount];
    Floats cornerOffset[projectionCount];  ///< That of the master cell's corner.

    [[nodiscard]] VOXWALK_INLINE Floats offsetAt(const Floats (&point)[3], int p) const noexcept {
        return point[firstAxis(p)] * weightA[p] + (cornerOffset[p] - point[secondAxis(p)] * weightB[p]);
    }
};

/// The weights add up to `scale` in magnitude.
VOXWALK_INLINE LaneLines linesAlong(const Floats (&origin)[3], const Floats (&direction)[3], Floats scale) noexcept {
    LaneLines lines;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const Floats perUnit =
            scale / higher(magnitudes(direction[i]) + magnitudes(direction[j]), splat<Floats>(slowest));
        lines.weightA[p] = direction[j] * perUnit;
        lines.weightB[p] = direction[i] * perUnit;
        lines.cornerOffset[p] = origin[j] * lines.weightB[p] - origin[i] * lines.weightA[p];
    }
    return lines;
}

/// Where the traveller in each lane may go, and who it is.
struct LaneCourses {
    static constexpr std::int32_t onLattice = largestBundle;

    Words cells[3];  ///< No cell of its walk is below the low half, or above the high half.
    Ints tag;        ///< Its number, `onLattice`, and in bits 29 to 31 whether it runs backward on x, y and z.
};

VOXWALK_INLINE Ints runsBackward(Ints tag, int axis) noexcept { return signMasks(Ints(Words(tag) << (2 - axis))); }

VOXWALK_INLINE Ints tagOf(const LaneRays& rays, Ints numbers) noexcept {
    return numbers | (rays.isBackward[0] & 1 << 29) | (rays.isBackward[1] & 1 << 30) | (rays.isBackward[2] & INT32_MIN);
}

VOXWALK_INLINE LaneCourses coursesOf(const LaneReach& reach, Ints tag) noexcept {
    const auto range = [&](int i) { return Words(paired(reach.low[i], reach.high[i])); };
    return {{range(0), range(1), range(2)}, tag};
}

/// What the descent needs of each ray.
struct RayProbes {
    LaneLines lines;
    LaneCourses courses;
};

struct Fitness {
    unsigned live;   ///< The lanes whose rays may reach the master cell.
    unsigned unfit;  ///< Those that the kernels cannot trace.
};

/// Makes a vector's worth of rays ready. The one at `from` is the ray `first` of the bundle.
VOXWALK_NOINLINE inline Fitness aim(const Bundle& bundle, const Ray3f* from, int first, RayProbes& aimed) noexcept {
    RayFields given = loadFields([from](int lane) { return from + lane; });
    const unsigned extremes = dropExtremes(bundle, given);
    const LaneRays rays = inMasterFrame(bundle, given);
    const LaneReach reach = reachOf(rays, bundle.bounds);
    const unsigned unfit = extremes | laneBits(rays.coversBothSides);

    // With u = 2^-24, where a part is crossed:
    // - Each weight is off by 2u for the direction and 1u for its product. Each multiplies a distance from the origin,
    //   and the two results are at most half the longest distance each: 3u of that distance.
    // - The origin is off by 3u of itself, and the corner's offset by 2u more, or 3u if its terms are regrouped.
    // - The products and the inner sum at a point cost 2u of that point, which is within the origin plus the distance.
    // - In 16-bit units, rounding to the nearest costs 1/2 for part 0 and for each of up to six weights, and all that
    //   is in proportion to the parts is far below another 1/2.
    const Floats margin = (reach.longest * 0x1.4p-22F + rays.farthest * 0x1p-21F) * float{window} + 4;
    RayProbes probes{linesAlong(rays.origin, rays.direction, float{window} - 2 * margin),
                     coursesOf(reach, tagOf(rays, laneNumbers() + first))};

    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (bundle.ties == Ties::faceConnected && laneBits(hasLatticeOrigin) != 0) {
        // The contract moves the origin along a projection's first axis. A shift of twice the margin takes a cell that
        // loses a tie out of the window, and lets in no other if a step is twice that again. Two times that judge
        // cannot tell apart differ by an offset of 8u of the origin and 32u of the distance, so 12u more makes them
        // equal.
        const Floats shift = 2 * margin + 1;
        const Ints isOnLattice =
            hasLatticeOrigin & (Lattice::stepOf(rays) * float{window} > 2 * shift + reach.longest * 0x1p-6F);
        probes.courses.tag |= isOnLattice & LaneCourses::onLattice;
        VOXWALK_UNROLL
        for (int p = 0; p < projectionCount; ++p) {
            probes.lines.cornerOffset[p] -=
                negatedWhere(rays.isBackward[secondAxis(p)], Floats(Ints(shift) & isOnLattice));
        }
    }
    aimed = probes;
    return {allLanes & ~unfit & ~reach.emptyLanes(), unfit};
}

// ==== query/kernels/parts_by_ray.inl ====
// The 64 parts of a cell, tested for one ray in each lane.

/// A set of parts for each lane: those with z of 0 or 1, and those with z of 2 or 3. A half-lane is one layer.
struct LaneParts {
    Ints low;
    Ints high;
};

/// The low half of each lane, in both halves.
VOXWALK_INLINE Halves inBothHalves(Ints lanes) noexcept {
    return Halves(shuffleBytes(Bytes(lanes), Bytes((laneNumbers() & 3) * 0x04040404 + 0x01000100)));
}

/// `whenLow` in the low half of each lane, and `whenHigh` in the high half.
VOXWALK_INLINE Halves byHalf(std::uint32_t whenLow, std::uint32_t whenHigh) noexcept {
    return Halves(splat<Words>(whenLow | whenHigh << 16));
}

/// The entry of a table of four that the low two bits of each lane name.
template <std::uint32_t... Entries>
VOXWALK_INLINE Ints lookUp(Words index) noexcept {
    static constexpr std::uint32_t table[4] = {Entries...};
    return Ints(shuffleLanes(Floats(repeatQuad(table)), Ints(index)));
}

/// Marks four parts along a projection's first axis, starting with `bits` and moving them on by `stride`.
VOXWALK_INLINE Halves markRow(Halves marks, Halves offset, Halves weight, Shorts end, Halves bits,
                              int stride) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 4; ++i, offset += weight) marks = markBelow(marks, bits << i * stride, Shorts(offset), end);
    return marks;
}

/// For each projection, a window of 16-bit offsets that begins at the bottom of the signed range.
struct LaneWindows {
    Ints start[projectionCount];  ///< The offset of part 0.
    Shorts end[projectionCount];
};

/// The parts whose offsets are in all three windows.
VOXWALK_INLINE LaneParts partsInWindows(const LaneLines& lines, const LaneWindows& windows) noexcept {
    // Each projection takes two positions of its second axis at a time: 0 and 1 into `low`, 2 and 3 into `high`.
    Halves low[projectionCount];
    Halves high[projectionCount];
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Halves a = inBothHalves(roundToInts(lines.weightA[p]));
        const Halves b = inBothHalves(roundToInts(lines.weightB[p]));
        const Halves start = inBothHalves(windows.start[p]) - (b & byHalf(0, 0xffff));
        const Halves bits = p == 0 ? byHalf(0x1, 0x10) : p == 1 ? byHalf(0x1111, 0x1111) : byHalf(0xf, 0xf);
        const int stride = p == 2 ? 4 : 1;
        low[p] = markRow(Halves{}, start, a, windows.end[p], bits, stride);
        high[p] = markRow(Halves{}, start - b - b, a, windows.end[p], p == 0 ? bits << 8 : bits, stride);
    }
    const auto rows = Words(low[0] | high[0]);
    const auto everyLayer = Ints(rows | (rows << 16 | rows >> 16));
    return {everyLayer & Ints(low[1] & low[2]), everyLayer & Ints(high[1] & high[2])};
}

/// The parts that each ray may cross, given the centre and edge of part 0.
VOXWALK_INLINE LaneParts partsCrossedByRays(const LaneLines& lines, const Floats (&centre)[3], Floats edge) noexcept {
    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        windows.start[p] = roundToInts(lines.offsetAt(centre, p) * inverseOfPower(edge) + float{windowBias});
        windows.end[p] = splat<Shorts>(windowEnd);
    }
    return partsInWindows(lines, windows);
}

VOXWALK_INLINE LaneParts both(const LaneParts& a, const LaneParts& b) noexcept {
    return {a.low & b.low, a.high & b.high};
}

/// In the sign bit, whether each lane's part is one of the set. Only its low six bits count.
VOXWALK_INLINE Ints isAmong(const LaneParts& set, Ints part) noexcept {
    const Ints bits = blend(signMasks(Ints(Words(part) << 26)), set.high, set.low);
    return Ints(Words(bits) << Words(~part & 31));
}

/// The parts within each ray's bounds, of a cell that meets them. Its parts are 2^shift wide.
VOXWALK_INLINE LaneParts partsInBounds(const LaneCourses& courses, const Ints (&corner)[3], Words shift) noexcept {
    Words from[3];
    Words upTo[3];
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const auto range = Words(excess(Halves(courses.cells[i]), inBothHalves(corner[i])));
        from[i] = range >> shift;
        upTo[i] = lower(range >> (shift + 16), splat<Words>(3U));
    }
    const Ints columns = lookUp<0xffffffff, 0xeeeeeeee, 0xcccccccc, 0x88888888>(from[0]) &
                         lookUp<0x11111111, 0x33333333, 0x77777777, 0xffffffff>(upTo[0]) &
                         lookUp<0xffffffff, 0xfff0fff0, 0xff00ff00, 0xf000f000>(from[1]) &
                         lookUp<0x000f000f, 0x00ff00ff, 0x0fff0fff, 0xffffffff>(upTo[1]);
    return {columns & lookUp<0xffffffff, 0xffff0000, 0, 0>(from[2]) &
                lookUp<0x0000ffff, 0xffffffff, 0xffffffff, 0xffffffff>(upTo[2]),
            columns & lookUp<0xffffffff, 0xffffffff, 0xffffffff, 0xffff0000>(from[2]) &
                lookUp<0, 0, 0x0000ffff, 0xffffffff>(upTo[2])};
}

/// The part that each ray meets first, alone in its set. It halves the set six times, each time keeping the nearer
/// half if that has any.
VOXWALK_INLINE LaneParts nearestOf(const LaneParts& parts, Ints tag) noexcept {
    const Ints isHigh = ((runsBackward(tag, 2) & parts.high) != 0) | (parts.low == 0);
    Ints bit = isHigh ? parts.high : parts.low;
    VOXWALK_UNROLL
    for (int stage = 4; stage >= 0; --stage) {
        const auto lowHalves = static_cast<std::int32_t>(0xffffffffU / ((1U << (1 << stage)) + 1));
        bit = commonOrFirst(bit, runsBackward(tag, stage / 2) ^ lowHalves);
    }
    return {isHigh ? Ints{} : bit, isHigh ? bit : Ints{}};
}

/// The number of the one part in each set. An empty set gets some number below 64.
VOXWALK_INLINE Ints numberOf(const LaneParts& part) noexcept {
    const Ints number = bitPositions(part.low | part.high) & 31;
    return part.high != 0 ? number + 32 : number;
}

// ==== query/kernels/lane_hits.inl ====
// Writes a Hit from each lane, where Bundle::hits asks for that.

/// Rays that enter cells through faces, after their starts.
struct LaneEntries {
    Ints cell[3];
    Ints axis;  ///< Only the low two bits count. Where both are set, the Hit has no meaning.
    Ints isBackward[3];
    Floats origin[3];  ///< As given.
    Floats speed[3];   ///< The direction's magnitude, and at least `slowest`.
};

/// The same bits as planeTime gives.
VOXWALK_INLINE Floats planeTimes(Floats plane, Floats origin, Floats speed) noexcept {
    return magnitudes(narrowed((inDoubles(plane) - inDoubles(origin)) / inDoubles(speed)));
}

/// Whether voxelsOf can read a leaf of that form.
VOXWALK_INLINE bool suitsLanes(const Bundle& bundle, Form form) noexcept {
    return hasOneVoxel(form) || (form == Form::palette4 && bundle.wordRecords != nullptr);
}

/// As voxelOf, for the commonest forms.
VOXWALK_INLINE Words voxelsOf(const Bundle& bundle, std::uint32_t link, Form form, Ints part) noexcept {
    if (form != Form::palette4 || bundle.wordRecords == nullptr) return splat<Words>(link);
    const Word* const record = bundle.wordRecords + link;
    Words slot{};
    VOXWALK_UNROLL
    for (int plane = 0; plane < 2; ++plane) {
        const LaneParts bits{Ints(splat<Words>(record[2 * plane])), Ints(splat<Words>(record[2 * plane + 1]))};
        slot |= Words(isAmong(bits, part)) >> 31 << plane;
    }
    return Words(shuffleLanes(Floats(repeatQuad(slotsOf(record, form))), Ints(slot)));
}

/// Writes each lane's Hit to `hitOf(lane)`.
template <class HitOf>
VOXWALK_INLINE void writeHits(const LaneEntries& entries, Words voxel, HitOf hitOf) noexcept {
    const Ints isY = signMasks(Ints(Words(entries.axis) << 31));
    const Ints isZ = signMasks(Ints(Words(entries.axis) << 30));
    const Ints isEntered[3] = {~(isY | isZ), isY, isZ};
    Floats field[8];
    Ints plane{};
    Ints origin{};
    Ints speed{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        field[i] = Floats(entries.cell[i]);
        field[3 + i] = Floats(isEntered[i] & (~entries.isBackward[i] | 1));
        plane = blend(isEntered[i], entries.cell[i] - entries.isBackward[i], plane);
        origin = blend(isEntered[i], Ints(entries.origin[i]), origin);
        speed = blend(isEntered[i], Ints(entries.speed[i]), speed);
    }
    field[6] = planeTimes(toFloats(plane), Floats(origin), Floats(speed));
    field[7] = Floats(voxel);
    storeRecords(field, hitOf);
}

// ==== query/kernels/candidates.inl ====
// The unit cells that rays have found, gathered so that they are judged a full vector at a time.

/// Judges the unit cell that each ray found, as Findings::verdict.
VOXWALK_INLINE Ints judge(const LaneRays& rays, const Ints (&cell)[3], Ints isOnLattice) noexcept {
    Floats earliest[3];
    Floats latest[3];
    auto leaves = splat<Floats>(0x1p120F);
    Floats mayLeave = leaves;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Floats distance =
            negatedWhere(rays.isBackward[i], toFloats(cell[i] - rays.isBackward[i]) - rays.origin[i]);
        const Floats perCell = 1 / higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
        // The origin is off by 3u of itself. The distance has 3u for up to three sums, 2u for the direction, 1u for the
        // product, and up to 4u for a reciprocal under -ffast-math. We take 4u and 16u.
        const Floats slack = 0x1p-22F * rays.farthest + 0x1p-20F * (magnitudes(distance) + 1);
        earliest[i] = (distance - slack) * perCell;
        latest[i] = (distance + slack) * perCell;
        leaves = lower(leaves, (distance + 1 - slack) * perCell);
        mayLeave = lower(mayLeave, (distance + 1 + slack) * perCell);
    }
    // On the lattice, a cell that may be touched is touched, and of those the descent finds only the ones on the walk.
    const Floats enters = higher(higher(latest[0], latest[1]), higher(latest[2], Floats{}));
    const Floats mayEnter = higher(higher(earliest[0], earliest[1]), earliest[2]);
    const Ints isOnLine = isOnLattice ? (mayEnter <= mayLeave) & (leaves > 0) : enters < leaves;
    const Ints isCrossed = isOnLine & (enters < rays.tMax * (1 - 0x1p-22F));

    // In the sign bit, whether each axis is known to be entered last, and after the start.
    Ints isLast[3] = {Ints(earliest[0] > 0), Ints(earliest[1] > 0), Ints(earliest[2] > 0)};
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const int i = firstAxis(p);
        const int j = secondAxis(p);
        const auto firstIsLater = Ints(latest[j] - earliest[i]);
        const auto secondIsLater = Ints(latest[i] - earliest[j]);
        const Ints isTie = isOnLattice & ~firstIsLater & ~secondIsLater;
        isLast[i] &= firstIsLater | (isTie & rays.isBackward[i]);
        isLast[j] &= secondIsLater | (isTie & ~rays.isBackward[i]);
    }
    const Ints face =
        Findings::crossed - (signMasks(isLast[0]) & 3) - (signMasks(isLast[1]) & 2) + signMasks(isLast[2]);
    return isCrossed ? face : splat<Ints>(Findings::inDoubt);
}

class Candidates {
public:
    VOXWALK_INLINE Candidates(const PoolView& pool, const Bundle& bundle) noexcept : pool_(pool), bundle_(bundle) {}

    /// Adds the `cell` of each of `lanes`, which is an offset from the master cell.
    VOXWALK_INLINE void add(unsigned lanes, Ints tag, const Ints (&cell)[3], Ints leaf) {
        const Ints order = packingOrder(lanes);
        const int count = found_.count;
        store(found_.ray + count, permute(paired(tag & 0xffff, cell[2]), order));
        store(found_.verdict + count, permute(paired(cell[0], cell[1]), order));
        store(found_.leaf + count, permute(leaf, order));
        found_.count = count + __builtin_popcount(lanes);
        if (found_.count > Findings::capacity - width) [[unlikely]] {
            report();
        }
    }

    /// Hands back `lanes` of the rays from `first` on, which the kernels cannot trace.
    VOXWALK_INLINE void giveUp(unsigned lanes, int first) const {
        if (lanes == 0) [[likely]] {
            return;
        }
        Findings unfit;
        store(unfit.ray, permute(laneNumbers() + first, packingOrder(lanes)));
        store(unfit.verdict, splat<Ints>(Findings::unfit));
        unfit.count = __builtin_popcount(lanes);
        bundle_.read(bundle_.reader, unfit);
    }

    VOXWALK_NOINLINE void report() {
        if (found_.count == 0) return;
        // Short loops let the processor work on several vectors at once.
        for (int at = 0; at < found_.count; at += width) unpack(at);
        for (int at = 0; at < found_.count; at += width) judgeFrom(at);
        bundle_.read(bundle_.reader, found_);
        found_.count = 0;
    }

private:
    /// Gives each field its own array, and leaves a mask of the rays on the lattice as the verdict.
    VOXWALK_INLINE void unpack(int at) noexcept {
        // Spare lanes repeat the last entry.
        const Ints order = lower(laneNumbers(), splat<Ints>(found_.count - 1 - at));
        const auto entries = [&](const auto* field) { return permute(load<Ints>(field + at), order); };
        const Ints tagAndZ = entries(found_.ray);
        const Ints xAndY = entries(found_.verdict);
        const Vec3i& corner = pool_.master.corner;
        store(found_.leaf + at, entries(found_.leaf));
        store(found_.ray + at, tagAndZ & (largestBundle - 1));
        store(found_.verdict + at, (tagAndZ & LaneCourses::onLattice) != 0);
        store(found_.cell[0] + at, (xAndY & 0xffff) + corner.x);
        store(found_.cell[1] + at, (xAndY >> 16) + corner.y);
        store(found_.cell[2] + at, (tagAndZ >> 16) + corner.z);
    }

    VOXWALK_INLINE void judgeFrom(int at) noexcept {
        const std::int32_t* const numbers = found_.ray + at;
        const RayFields given = loadFields([&](int lane) { return bundle_.rays + numbers[lane]; });
        if (bundle_.readsVoxels) {
            VOXWALK_UNROLL
            for (int lane = 0; lane < width; ++lane) prefetch(pool_.form + found_.leaf[at + lane]);
        }
        const LaneRays rays = inMasterFrame(bundle_, given);
        LaneEntries entries;
        Ints offset[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = load<Ints>(found_.cell[i] + at);
            entries.isBackward[i] = rays.isBackward[i];
            entries.origin[i] = given.origin[i];
            entries.speed[i] = higher(magnitudes(rays.direction[i]), splat<Floats>(slowest));
            offset[i] = entries.cell[i] - pool_.master.corner[i];
        }
        entries.axis = judge(rays, offset, load<Ints>(found_.verdict + at));
        store(found_.verdict + at, entries.axis);
        if (HitRecord* const hits = bundle_.hits)
            writeHits(entries, Words{}, [&](int lane) { return hits + numbers[lane]; });
    }

    const PoolView& pool_;
    const Bundle& bundle_;
    Findings found_;  // until they are judged, its fields hold what `add` packs into them
};

// ==== query/kernels/lane_queue.inl ====
// A queue of travellers that wait for a lane of a wave.

/// Keeps an `Entrant`, which is a struct of vectors, field by field.
template <class Entrant, int Capacity>
class LaneQueue {
public:
    [[nodiscard]] VOXWALK_INLINE int count() const noexcept { return count_; }
    [[nodiscard]] VOXWALK_INLINE bool hasRoom() const noexcept { return count_ + width <= Capacity; }

    VOXWALK_INLINE void add(unsigned lanes, const Entrant& entrants) noexcept {
        const Ints order = packingOrder(lanes);
        std::int32_t* const end = fields_ + count_;
        count_ += __builtin_popcount(lanes);
        const char* const given = reinterpret_cast<const char*>(&entrants);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            store(end + f * stride, permute(load<Ints>(given + f * sizeof(Ints)), order));
        }
    }

    /// Moves travellers into as many of the `idle` lanes as it can.
    VOXWALK_INLINE void moveInto(unsigned idle, Entrant& entrants) noexcept {
        const Ints order = spreadingOrder(idle);
        if (count_ < width) [[unlikely]] {
            if (count_ == 0) return;
            idle &= laneBits((order & (width - 1)) < count_);
        }
        count_ -= __builtin_popcount(idle);
        const std::int32_t* const taken = fields_ + opaque(count_);
        VOXWALK_UNROLL
        for (std::size_t f = 0; f < fieldCount; ++f) {
            char* const field = reinterpret_cast<char*>(&entrants) + f * sizeof(Ints);
            storeLanes(field, idle, permute(load<Ints>(taken + f * stride), order));
        }
    }

private:
    static constexpr std::size_t fieldCount = sizeof(Entrant) / sizeof(Ints);
    static constexpr std::size_t stride = Capacity + width;

    int count_ = 0;
    std::int32_t fields_[fieldCount * stride];
};

// ==== query/kernels/wave.inl ====
// A traveller in each lane, with no branch on any one of them. A lane that is done takes the next traveller at once.

/// The bricks that a group of lanes has reached.
struct LaneBricks {
    const Ints (&corner)[3];
    const Ints& leaf;
    const LaneParts& parts;  ///< Those that are occupied and may be crossed.
    Ints& wayOn;             ///< A traveller goes no further if its lane of this is made zero.
};

/// Takes travellers through the occupied parts that they may cross, nearest first. `Travellers` has:
///
///     Probes                              a struct of vectors, whose `courses` are LaneCourses
///     laneCount, queueLength              how many travel at once, and how many may wait
///     crossed(probes, centre, edge)       the parts that each may cross, given the centre and edge of part 0
///     entersBricks                        whether each ends at its first unit cell, or passes brick after brick
///     arrive(lanes, probes, cell, leaf)   if it enters them: takes note of those lanes' unit cells
///     meet(lanes, probes, bricks)         if not: takes note of those lanes' bricks
///     endMeetings()                       comes after all groups have met theirs, and is the last chance to stop one
///
/// Several groups of lanes take each stage in turn, so that one's loads and long chains overlap another's.
template <class Travellers>
class Wave {
public:
    using Probes = typename Travellers::Probes;

    VOXWALK_INLINE Wave(const PoolView& pool, Travellers& travellers) noexcept : pool_(pool), travellers_(travellers) {}

    VOXWALK_INLINE void add(unsigned lanes, const Probes& probes) {
        const Start start = startOf(lanes, probes.courses);
        waiting_.add(lanes, {probes, start});
        if (!waiting_.hasRoom()) run(laneCount / 3);
    }

    VOXWALK_INLINE void finish() {
        if (waiting_.count() > 0 || groupCount_ > 0) run(0);
    }

private:
    static constexpr int laneCount = Travellers::laneCount;
    static constexpr bool entersBricks = Travellers::entersBricks;

    /// A pool whose master cell is no deeper mostly stays in the cache.
    static constexpr int deepestCachedLevel = 3;

    /// Marks a link that is a solid cell's own index: its parts are that cell again.
    static constexpr std::int32_t solidMark = INT32_MIN;

    /// The cell that a traveller visits first: the smallest that holds all of its bounds.
    struct Start {
        Ints cell;
        Ints edge;  ///< Of its parts.
    };

    struct Entrant {
        Probes probes;
        Start start;
    };

    struct Level {
        LaneParts partsLeft;
        Ints link;
    };

    struct Fetched {
        std::uint64_t occupancy[width];
        std::uint32_t link[width];

        [[nodiscard]] VOXWALK_INLINE LaneParts parts() const noexcept {
            const auto first = load<Ints>(occupancy);
            const auto second = load<Ints>(occupancy + width / 2);
            return {everyOther<0>(first, second), everyOther<1>(first, second)};
        }
    };

    /// What each lane keeps from one round to the next.
    struct Journeys {
        Entrant lanes;   ///< Its `start` is the cell being visited, with an edge of zero in an idle lane.
        Ints corner[3];  ///< Of that cell.
        Ints edgesLeft;  ///< The edges of the levels above that have parts left, ORed.
        Level above[deepestBundleLevel];

        [[nodiscard]] VOXWALK_INLINE unsigned idleLanes() const noexcept { return laneBits(lanes.start.edge - 1); }
    };

    struct Group : Journeys {
        Level at;
        LaneParts nearest;  ///< Of the parts left there.
        Fetched fetched;
        unsigned refilled;  ///< The lanes whose corner is not yet set.
    };

    /// Descends for as long as a traveller's bounds lie in one part, and drops those for which that part is empty.
    VOXWALK_INLINE Start startOf(unsigned& lanes, const LaneCourses& courses) const noexcept {
        Words differing{};
        VOXWALK_UNROLL
        for (const Words& range : courses.cells) differing |= (range ^ range >> 16) & 0xffff;
        Start start{Ints{}, splat<Ints>(partEdge(pool_.master.level))};
        unsigned sinking = lanes;
        for (int shift = 2 * pool_.master.level; shift > 0; shift -= 2) {
            sinking &= laneBits(differing >> shift == 0);
            if (__builtin_popcount(sinking) < width / 4) break;
            const auto part = Ints((courses.cells[0] >> shift & 3) | (courses.cells[1] >> shift & 3) << 2 |
                                   (courses.cells[2] >> shift & 3) << 4);
            const auto [occupied, link] = shift == 2 * pool_.master.level ? masterLevel() : levelOf(start.cell);
            sinking &= laneBits((occupied.low | occupied.high) != 0);
            const unsigned isOccupied =
                laneBits(Ints(Words(part < 32 ? occupied.low : occupied.high) << Words(~part & 31)));
            lanes &= isOccupied | ~sinking;
            sinking &= isOccupied;
            start = {selectLanes(sinking, link + part, start.cell), selectLanes(sinking, start.edge >> 2, start.edge)};
        }
        return start;
    }

    [[nodiscard]] VOXWALK_INLINE Level masterLevel() const noexcept {
        const auto lowHalf = [](std::uint64_t bits) { return static_cast<std::int32_t>(bits); };
        const std::uint64_t parts = pool_.occupancy[masterCell];
        return {{splat<Ints>(lowHalf(parts)), splat<Ints>(lowHalf(parts >> 32))},
                splat<Ints>(lowHalf(pool_.link[masterCell]))};
    }

    [[nodiscard]] VOXWALK_INLINE Level levelOf(const Ints& cells) const noexcept {
        Fetched fetched;
        fetch(cells, fetched);
        return {fetched.parts(), load<Ints>(fetched.link)};
    }

    /// Runs until fewer than `reserve` travellers wait; if that is none, until all are done.
    VOXWALK_NOINLINE void run(int reserve) {
        for (; groupCount_ < laneCount / width && waiting_.count() > 0; ++groupCount_) {
            clearLanes<Journeys>(groups_[groupCount_]);
            refill(groups_[groupCount_]);
        }
        while (reserve > 0 ? waiting_.count() >= reserve : groupCount_ > 0) {
            Group* const end = groups_ + groupCount_;
            for (Group* group = groups_; group != end; ++group) {
                placeNewcomers(*group);
                cross(*group);
                fetch(group->lanes.start.cell, group->fetched);
            }
            for (Group* group = groups_; group != end; ++group) {
                keepOccupied(*group);
                if constexpr (entersBricks) {
                    resume(*group);
                } else {
                    meet(*group);
                }
            }
            if constexpr (!entersBricks) {
                travellers_.endMeetings();
                for (Group* group = groups_; group != end; ++group) resume(*group);
            }
            for (Group* group = groups_; group != end; ++group) {
                group->nearest = nearestOf(group->at.partsLeft, group->lanes.probes.courses.tag);
            }
            for (Group* group = groups_; group != end; ++group) enter(*group);
            const bool isEnding = waiting_.count() == 0;
            for (Group* group = groups_; group != end; ++group) {
                if (pool_.master.level > deepestCachedLevel) request(group->lanes.start.cell);
                refill(*group);
            }
            if (isEnding) closeRanks();
        }
    }

    /// A round costs as much for an idle lane as for a busy one, so the last travellers move into fewer groups.
    VOXWALK_INLINE void closeRanks() noexcept {
        for (int g = groupCount_ - 2; g >= 0; --g) {
            const Group& last = groups_[groupCount_ - 1];
            const unsigned busy = allLanes ^ last.idleLanes();
            const unsigned idle = groups_[g].idleLanes();
            if (countBits(busy) > countBits(idle)) continue;
            groups_[g].refilled &= ~moveLanes<Journeys>(last, busy, groups_[g], idle);
            --groupCount_;
        }
        if (groupCount_ == 1 && groups_[0].idleLanes() == allLanes) groupCount_ = 0;
    }

    /// Lanes that stay idle visit the master cell, to no effect.
    VOXWALK_INLINE void refill(Group& group) noexcept {
        group.refilled = group.idleLanes();
        waiting_.moveInto(group.refilled, group.lanes);
    }

    /// This waits for the next round, as a load soon after a masked store stalls until every store before it is done.
    VOXWALK_INLINE static void placeNewcomers(Group& group) noexcept {
        const Ints alignment = -4 * group.lanes.start.edge & 0xffff;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Ints corner = Ints(group.lanes.probes.courses.cells[i]) & alignment;
            group.corner[i] = selectLanes(group.refilled, corner, group.corner[i]);
        }
    }

    /// A load that misses the cache would hold up all that follows it, and these do not.
    VOXWALK_INLINE void request(const Ints& cells) const noexcept {
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            prefetch(pool_.occupancy + cell);
            prefetch(pool_.link + cell);
        }
    }

    /// Plain loads, which are no slower than gather instructions, and on some processors much faster.
    VOXWALK_INLINE void fetch(const Ints& cells, Fetched& fetched) const noexcept {
        const std::uint64_t* const occupancies = pool_.occupancy;
        const std::uint32_t* const links = pool_.link;
        VOXWALK_UNROLL
        for (int lane = 0; lane < width; ++lane) {
            const auto cell = static_cast<std::uint32_t>(laneOf(cells, lane));
            fetched.occupancy[lane] = occupancies[cell];
            fetched.link[lane] = links[cell];
        }
    }

    VOXWALK_INLINE static void cross(Group& group) noexcept {
        const Probes& probes = group.lanes.probes;
        const Floats edge = toFloats(higher(group.lanes.start.edge, splat<Ints>(1)));  // an idle lane must not overflow
        Floats centre[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) centre[i] = toFloats(group.corner[i]) + 0.5F * edge;
        group.at.partsLeft = both(Travellers::crossed(probes, centre, edge),
                                  partsInBounds(probes.courses, group.corner, (Words(edge) >> 23) - 127));
    }

    VOXWALK_INLINE static void keepOccupied(Group& group) noexcept {
        const LaneParts occupied = group.fetched.parts();
        const Ints isSolid = (occupied.low | occupied.high) == 0;
        const LaneParts crossed = group.at.partsLeft;
        const LaneParts parts{isSolid ? crossed.low : crossed.low & occupied.low,
                              isSolid ? crossed.high : crossed.high & occupied.high};
        group.at = {parts, isSolid ? group.lanes.start.cell | solidMark : load<Ints>(group.fetched.link)};
    }

    VOXWALK_INLINE static unsigned lanesInBricks(Ints edge) noexcept { return laneBits(Ints(Words(edge) << 31)); }

    /// Hands over the bricks that have parts left.
    VOXWALK_INLINE void meet(Group& group) {
        const Start& visited = group.lanes.start;
        const LaneParts parts = group.at.partsLeft;
        const unsigned lanes = lanesInBricks(visited.edge) & nonZeroLanes(parts.low | parts.high);
        travellers_.meet(lanes, group.lanes.probes, {group.corner, visited.cell, parts, group.edgesLeft});
    }

    /// A traveller with no part to enter goes back to the deepest cell above that has some left.
    VOXWALK_INLINE void resume(Group& group) const noexcept {
        Ints& edge = group.lanes.start.edge;
        Level at = group.at;
        const Ints mayEnter = signMasks(entersBricks ? -edge : 1 - edge);
        const Ints isThrough = ((at.partsLeft.low | at.partsLeft.high) & mayEnter) == 0;
        const Ints resumed = isThrough ? group.edgesLeft & -group.edgesLeft : Ints{};
        edge = isThrough ? resumed : edge;
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            at = choose(resumed == partEdge(level), group.above[level - 1], at);
        }
        group.at = at;
    }

    /// Moves each traveller into its nearest part, and keeps the rest for later.
    VOXWALK_INLINE void enter(Group& group) {
        const auto [visited, edge] = group.lanes.start;
        const Ints goesOn = signMasks(1 - edge);
        const LaneParts nearest = group.nearest;
        const Level rest{{group.at.partsLeft.low ^ nearest.low, group.at.partsLeft.high ^ nearest.high}, group.at.link};
        const Ints part = numberOf(nearest);
        VOXWALK_UNROLL
        for (int level = 1; level <= deepestBundleLevel; ++level) {
            if (level > pool_.master.level) break;
            group.above[level - 1] = choose(edge == partEdge(level), rest, group.above[level - 1]);
        }
        const Ints hasRest = (rest.partsLeft.low | rest.partsLeft.high) != 0;
        group.edgesLeft = (hasRest ? group.edgesLeft | edge : group.edgesLeft & ~edge) & goesOn;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) group.corner[i] = (group.corner[i] & -4 * edge) + (part >> 2 * i & 3) * edge;
        const Ints cell = (rest.link & ~solidMark) + (part & ~signMasks(rest.link));
        group.lanes.start = {cell & goesOn, edge >> 2};
        if constexpr (entersBricks) travellers_.arrive(lanesInBricks(edge), group.lanes.probes, group.corner, visited);
    }

    VOXWALK_INLINE static Level choose(Ints mask, const Level& yes, const Level& no) noexcept {
        return {{mask ? yes.partsLeft.low : no.partsLeft.low, mask ? yes.partsLeft.high : no.partsLeft.high},
                mask ? yes.link : no.link};
    }

    Group groups_[laneCount / width];
    const PoolView& pool_;
    Travellers& travellers_;
    int groupCount_ = 0;
    LaneQueue<Entrant, Travellers::queueLength> waiting_;
};

// ==== query/kernels/lone_rays.inl ====
// Rays that travel alone, one in each lane of a wave.

class LoneRays {
public:
    VOXWALK_INLINE LoneRays(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead) noexcept
        : bundle_(bundle), travellers_{{pool, bundle}, lookahead}, wave_(pool, travellers_) {}

    /// Sends those `lanes` of the vector's worth of rays from `first` on.
    VOXWALK_NOINLINE void send(int first, unsigned lanes) {
        RayProbes probes;
        const Fitness fitness =
            first + width <= bundle_.count ? aim(bundle_, bundle_.rays + first, first, probes) : aimLast(first, probes);
        travellers_.candidates.giveUp(fitness.unfit & lanes, first);
        if ((fitness.live & lanes) != 0) wave_.add(fitness.live & lanes, probes);
    }

    VOXWALK_INLINE void sendAll(int first, int end) {
        for (; first < end; first += width) send(first, firstLanes(end - first));
    }

    VOXWALK_INLINE void finish() {
        wave_.finish();
        travellers_.candidates.report();
    }

private:
    /// Each stops at the first occupied unit cell that it may cross.
    struct Travellers {
        using Probes = RayProbes;
        static constexpr bool entersBricks = true;
        static constexpr int laneCount = 128;
        static constexpr int queueLength = 304;

        Candidates candidates;
        Lookahead& lookahead;

        VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
            return partsCrossedByRays(probes.lines, centre, edge);
        }

        VOXWALK_INLINE void arrive(unsigned lanes, const Probes& probes, const Ints (&cell)[3], Ints leaf) {
            lookahead.advance<width / 4>();
            candidates.add(lanes, probes.courses.tag, cell, leaf);
        }
    };

    VOXWALK_NOINLINE Fitness aimLast(int first, RayProbes& probes) const noexcept {
        Ray3f padded[width];
        for (int lane = 0; lane < width; ++lane) padded[lane] = bundle_.rays[lesser(first + lane, bundle_.count - 1)];
        return aim(bundle_, padded, first, probes);
    }

    const Bundle& bundle_;
    Travellers travellers_;
    Wave<Travellers> wave_;
};

// ==== query/kernels/packet_cutter.inl ====
// Cuts a bundle into packets of neighbouring rays.

/// A packet grows by runs of this many rays.
inline constexpr int runLength = 16;

/// The least and the greatest of each of the eight numbers of some rays.
class RayExtremes {
public:
    using Numbers = std::int32_t __attribute__((vector_size(sizeof(Ray3f))));
    using Reals = float __attribute__((vector_size(sizeof(Ray3f))));

    /// Above any difference between numbers, once they are made finite.
    static constexpr float unlimited = 0x1p102F;

    VOXWALK_INLINE explicit RayExtremes(const Ray3f& ray) noexcept
        : least_(sortable(load<Numbers>(&ray))), greatest_(least_) {}

    VOXWALK_INLINE static RayExtremes ofRun(const Ray3f* rays) noexcept {
        // The widest lanes hold two rays.
        constexpr int together = width > 8 ? 2 : 1;
        using Several = std::int32_t __attribute__((vector_size(together * sizeof(Ray3f))));
        Several least = sortable(load<Several>(rays));
        Several greatest = least;
        VOXWALK_UNROLL
        for (int k = together; k < runLength; k += together) {
            least = lower(least, sortable(load<Several>(rays + k)));
            greatest = higher(greatest, sortable(load<Several>(rays + k)));
        }
        const auto own = [](const Several& several, int k) { return reinterpret_cast<const Numbers*>(&several) + k; };
        return RayExtremes(load<Numbers>(own(least, 0)), load<Numbers>(own(greatest, 0)))
            .with({load<Numbers>(own(least, together - 1)), load<Numbers>(own(greatest, together - 1))});
    }

    [[nodiscard]] VOXWALK_INLINE RayExtremes with(const RayExtremes& other) const noexcept {
        return {lower(least_, other.least_), higher(greatest_, other.greatest_)};
    }

    /// The bits of floats. A NaN comes outside the infinities.
    [[nodiscard]] VOXWALK_INLINE Numbers least() const noexcept { return sortable(least_); }
    [[nodiscard]] VOXWALK_INLINE Numbers greatest() const noexcept { return sortable(greatest_); }

    [[nodiscard]] VOXWALK_INLINE Reals finiteLeast() const noexcept { return finite(least_); }

    /// Whether no axis has rays that run forward and rays that run backward.
    [[nodiscard]] VOXWALK_INLINE bool shareOctant() const noexcept {
        return isNone(Numbers{0, 0, 0, -1, -1, -1, 0, 0} & (least_ < -1) & (greatest_ > 0));
    }

    [[nodiscard]] VOXWALK_INLINE bool differByAtMost(Reals limits) const noexcept {
        return isNone(finite(greatest_) - finite(least_) > limits);
    }

private:
    VOXWALK_INLINE RayExtremes(Numbers least, Numbers greatest) noexcept : least_(least), greatest_(greatest) {}

    /// Turns a float's bits into an integer that sorts as the float does, and back.
    template <class Vector>
    VOXWALK_INLINE static Vector sortable(Vector bits) noexcept {
        return bits ^ (bits >> 31 & INT32_MAX);
    }

    /// As floats whose differences cannot trap.
    VOXWALK_INLINE static Reals finite(Numbers numbers) noexcept {
        const auto most = splat<Numbers>(bitsOfPower(100));
        return Reals(sortable(higher(lower(numbers, most), ~most)));
    }

    VOXWALK_INLINE static bool isNone(Numbers mask) noexcept {
        using Flags = std::int8_t __attribute__((vector_size(8)));
        return __builtin_bit_cast(std::uint64_t, __builtin_convertvector(mask, Flags)) == 0;
    }

    Numbers least_;
    Numbers greatest_;
};

/// Consecutive packets, one for each lane.
class PacketRow {
public:
    /// Starts at the ray `first`, and stops where a run no longer fits. Spare lanes get rays with no direction.
    VOXWALK_INLINE PacketRow(const Bundle& bundle, int first) noexcept {
        const Reals growthLimits = growthLimitsNear(bundle, bundle.rays[first]);
        for (; count_ < width && first + runLength <= bundle.count; ++count_) {
            starts_[count_] = first;
            first += cut(bundle.rays + first, lesser(bundle.count - first, largestPacket), growthLimits);
        }
        for (int lane = count_; lane <= width; ++lane) starts_[lane] = first;
        for (int lane = count_; lane < width; ++lane) least_[lane] = greatest_[lane] = Numbers{};
    }

    /// The packets whose origins are close, and whose directions agree in sign.
    [[nodiscard]] VOXWALK_INLINE unsigned tight() const noexcept { return tight_; }

    /// The first ray of a packet. That of the lane `width` is where the row ends.
    [[nodiscard]] VOXWALK_INLINE int start(int lane) const noexcept { return starts_[lane]; }
    [[nodiscard]] VOXWALK_INLINE Ints starts() const noexcept { return load<Ints>(starts_); }
    [[nodiscard]] VOXWALK_INLINE Ints sizes() const noexcept { return load<Ints>(starts_ + 1) - starts(); }

    /// Over each packet's rays, number by number.
    [[nodiscard]] VOXWALK_INLINE RayFields least() const noexcept { return fieldsOf(least_); }
    [[nodiscard]] VOXWALK_INLINE RayFields greatest() const noexcept { return fieldsOf(greatest_); }

private:
    using Numbers = RayExtremes::Numbers;
    using Reals = RayExtremes::Reals;

    /// Fewer rays do not repay a shaft.
    static constexpr int smallestPacket = 4;

    /// How far apart the origins of a packet may be, in cells. A wider shaft loses to rays that travel alone.
    static constexpr float widest = 8;

    /// A packet takes more runs while it stays this narrow. A wider one meets many bricks that most of its rays miss.
    static constexpr float widestGrownStart = 5;
    static constexpr float widestGrownEnd = 3;

    VOXWALK_INLINE static Reals limitsOf(float origins, float directions) noexcept {
        constexpr float any = RayExtremes::unlimited;
        return Reals{origins, origins, origins, directions, directions, directions, any, any};
    }

    /// Guesses that the rays will end about as far away as the middle of the volume.
    VOXWALK_INLINE static Reals growthLimitsNear(const Bundle& bundle, const Ray3f& ray) noexcept {
        const Reals numbers = RayExtremes(ray).finiteLeast();
        float distance = 128;
        float speed = 0;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const float middle = bundle.corner[i] + static_cast<float>(bundle.bounds.min[i] + bundle.bounds.max[i]) / 2;
            distance = greater(distance, __builtin_fabsf(numbers[i] - middle));
            speed = greater(speed, __builtin_fabsf(numbers[3 + i]));
        }
        return limitsOf(widestGrownStart, widestGrownEnd * speed / distance);
    }

    /// Notes the next packet, and returns its size. One that straddles a jump, such as an outline, ends there.
    VOXWALK_INLINE int cut(const Ray3f* rays, int most, Reals growthLimits) noexcept {
        const Reals limits = limitsOf(widest, RayExtremes::unlimited);
        RayExtremes extremes = RayExtremes::ofRun(rays);
        int size = runLength;
        const bool shareOctant = extremes.shareOctant();
        if (shareOctant && extremes.differByAtMost(limits)) {
            for (; size + runLength <= most; size += runLength) {
                const RayExtremes grown = extremes.with(RayExtremes::ofRun(rays + size));
                if (!grown.shareOctant() || !grown.differByAtMost(growthLimits)) break;
                extremes = grown;
            }
        } else if (shareOctant) {
            extremes = RayExtremes(rays[0]);
            for (size = 1; extremes.with(RayExtremes(rays[size])).differByAtMost(limits); ++size) {
                extremes = extremes.with(RayExtremes(rays[size]));
            }
        }
        tight_ |= unsigned{shareOctant && size >= smallestPacket} << count_;
        least_[count_] = extremes.least();
        greatest_[count_] = extremes.greatest();
        return size;
    }

    VOXWALK_INLINE static RayFields fieldsOf(const Numbers (&rays)[width]) noexcept {
        return loadFields([&](int lane) { return rays + lane; });
    }

    Numbers least_[width];
    Numbers greatest_[width];
    std::int32_t starts_[width + 1];
    int count_ = 0;
    unsigned tight_ = 0;
};

// ==== query/kernels/shafts.inl ====
// The space that a packet of neighbouring rays sweeps: a line down its middle, with a radius that grows along it.

/// What the descent needs of the shaft in each lane.
///
/// In each projection, every ray's offset from the middle line is within `radius + growth * progress`, where progress
/// is the sum of a point's coordinates, each with the sign of the direction.
struct ShaftProbes {
    /// A part is a sixteenth of the range of a 16-bit offset, which leaves room for a wide window.
    static constexpr float scale = 4096;

    /// A shaft's number is that of its first ray. From here on, its tag says whether it is at rest on x, y and z.
    static constexpr int restShift = 16;

    static constexpr std::int32_t hasStandIns = 1 << 19;

    /// Any ray between a shaft's extremes is fit, unless its origin is tiny. This marks the shafts that may have such a
    /// ray, or whose last vector of rays runs on into another packet.
    static constexpr std::int32_t needsScreening = 1 << 20;

    LaneLines lines;
    Floats radius[projectionCount];
    Floats growth[projectionCount];
    LaneCourses courses;
    Ints searching[2];  ///< The rays that have yet to find a cell: the first 32, and the rest.
    Ints brickCount;    ///< How many it has met.
};

/// The parts are within three of part 0, so cutting a window at four loses none, and nothing wraps into it.
VOXWALK_INLINE Ints withinFourParts(Floats offset) noexcept {
    constexpr float most = 4 * ShaftProbes::scale - 1;
    return roundToInts(lower(higher(offset, splat<Floats>(-most)), splat<Floats>(most)));
}

VOXWALK_INLINE LaneParts partsCrossedByShafts(const ShaftProbes& probes, const Floats (&centre)[3],
                                              Floats edge) noexcept {
    // The progress at the cell's far corner, which is two parts past its centre on each axis.
    Floats progress = 6 * edge;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) progress += negatedWhere(runsBackward(probes.courses.tag, i), centre[i] + 1.5F * edge);

    LaneWindows windows;
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        // Six weights are rounded to the nearest, and so is each end: 4 units cover those.
        const Floats offset = probes.lines.offsetAt(centre, p) * inverseOfPower(edge);
        const Floats half =
            (probes.radius[p] + probes.growth[p] * progress) * inverseOfPower(edge) + (ShaftProbes::scale / 2 + 4);
        windows.start[p] = withinFourParts(offset + half) + INT16_MIN;
        windows.end[p] = Shorts(inBothHalves(windows.start[p] + withinFourParts(half - offset) + 1));
    }
    return partsInWindows(probes.lines, windows);
}

/// So many of the 32 bits, or none, or all.
VOXWALK_INLINE Ints lowBits(Ints count) noexcept {
    return Ints((splat<Words>(1U) << Words(higher(count, Ints{}) & 31)) - 1) | (count >= 32);
}

/// LaneCourses::onLattice for the packets whose least ray is on the lattice, as the others then often are.
VOXWALK_INLINE Ints latticeHint(const Bundle& bundle, const RayFields& given, const LaneRays& least) noexcept {
    const Ints hasLatticeOrigin = Lattice::holdsOrigins(given);
    if (bundle.ties != Ties::faceConnected || laneBits(hasLatticeOrigin) == 0) return Ints{};
    return hasLatticeOrigin & (Lattice::stepOf(least) > 0) & LaneCourses::onLattice;
}

struct AimedShafts {
    ShaftProbes probes;
    unsigned narrow = 0;  ///< The packets that have a shaft. The rays of the others must travel alone.
    unsigned live = 0;    ///< Those whose shaft may reach the master cell.
};

VOXWALK_NOINLINE inline void aimShafts(const PoolView& pool, const Bundle& bundle, const PacketRow& row,
                                       AimedShafts& aimed) noexcept {
    // The least travel for each cell by which a ray parts from the middle line. A wider shaft loses to rays alone.
    constexpr float spread = 32;

    // Each ray's numbers lie between those of these two rays, and so do its first and last cells.
    RayFields least = row.least();
    RayFields greatest = row.greatest();
    const unsigned unfit = dropExtremes(bundle, least) | dropExtremes(bundle, greatest);
    least.tMax = greatest.tMax;
    const LaneRays low = inMasterFrame(bundle, least);
    const LaneRays high = inMasterFrame(bundle, greatest);
    const LaneReach lowReach = reachOf(low, bundle.bounds);
    LaneReach reach = reachOf(high, bundle.bounds);

    // With u = 2^-24 and F the farthest origin, the origins are off by 3u F, their middle and extent by 2u F more, and
    // an offset by 5u F and 5u of the point, as for rays. The point is within the master cell's edge E, and a distance
    // within F + E. Directions are off by 4u of the fastest. We take 32u (F + E) for all of them.
    const auto edge = static_cast<float>(4 * partEdge(pool.master.level));
    const Floats slack = (higher(low.farthest, high.farthest) + edge) * 0x1p-19F;
    Floats origin[3];
    Floats direction[3];
    Floats extent[3];
    Floats parting[3];
    Floats rearProgress{};
    Floats leastSpeed{};
    Ints tag = row.starts() | (signMasks(Ints(least.tMin)) & ShaftProbes::hasStandIns);
    Ints needsScreening = (row.sizes() & (width - 1)) != 0;
    Ints isUnsuited = low.coversBothSides | high.coversBothSides;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        origin[i] = 0.5F * (low.origin[i] + high.origin[i]);
        extent[i] = 0.5F * (high.origin[i] - low.origin[i]) + slack;
        direction[i] = 0.5F * (low.direction[i] + high.direction[i]);
        parting[i] = 0.5F * (high.direction[i] - low.direction[i]);
        rearProgress += negatedWhere(low.isBackward[i], origin[i]) - extent[i];
        leastSpeed += lower(magnitudes(low.direction[i]), magnitudes(high.direction[i]));
        reach.low[i] = lower(reach.low[i], lowReach.low[i]);
        reach.high[i] = higher(reach.high[i], lowReach.high[i]);
        // An axis at rest has its own rules, so either all the rays move on it or none does.
        const Ints isAtRest = signMasks(magnitudeBits(low.direction[i]) - 1);
        isUnsuited |= isAtRest ^ (magnitudeBits(high.direction[i]) - 1);
        // A ray between the two may lie in a plane.
        if (bundle.ties == Ties::supercover) isUnsuited |= isAtRest & (low.firstCell[i] - high.firstCell[i]);
        tag |= (isAtRest & 1) << (ShaftProbes::restShift + i);
        needsScreening |= (least.origin[i] <= 0) & (greatest.origin[i] >= 0) & (least.origin[i] < greatest.origin[i]);
    }
    const Ints isNarrow = higher(higher(parting[0], parting[1]), parting[2]) * spread < leastSpeed;
    aimed.narrow = row.tight() & ~unfit & laneBits(isNarrow & ~isUnsuited);
    aimed.live = aimed.narrow & ~reach.emptyLanes();

    // At time t a ray is within extent + t parting of the middle line on each axis, and its progress is at least
    // rearProgress + t leastSpeed.
    ShaftProbes& probes = aimed.probes;
    probes.lines = linesAlong(origin, direction, splat<Floats>(ShaftProbes::scale));
    tag |= (needsScreening & ShaftProbes::needsScreening) | latticeHint(bundle, least, low);
    probes.courses = coursesOf(reach, tagOf(low, tag));
    probes.searching[0] = lowBits(row.sizes());
    probes.searching[1] = lowBits(row.sizes() - 32);
    probes.brickCount = Ints{};
    const Floats timePerProgress = 1 / (isNarrow ? leastSpeed : splat<Floats>(0x1p100F));
    VOXWALK_UNROLL
    for (int p = 0; p < projectionCount; ++p) {
        const Floats a = magnitudes(probes.lines.weightA[p]);
        const Floats b = magnitudes(probes.lines.weightB[p]);
        probes.growth[p] = (parting[firstAxis(p)] * a + parting[secondAxis(p)] * b) * timePerProgress;
        probes.radius[p] = extent[firstAxis(p)] * a + extent[secondAxis(p)] * b - probes.growth[p] * rearProgress;
    }
}

// ==== query/kernels/mirrored_bricks.inl ====
// Bricks as the packets that meet them see them: mirrored so that the rays run forward, and with the corner at zero.

/// One for the shaft in each lane.
struct MirroredBricks {
    Ints isBackward[3];
    Ints partFlip;          ///< XOR this to mirror a part's number.
    Floats corner[3];       ///< In the rays' frame, mirrored.
    LaneParts sought;       ///< The occupied parts that the rays may cross, not mirrored.
    Floats firstSought[3];  ///< The box around those.
    Ints lastSought[3];
    Floats slackPerCell;  ///< A position may be off by this for each cell of its distance,
    Floats leastSlack;    ///< and by this.
};

/// For each axis, a bit for each of the four positions at which the set has a part.
VOXWALK_INLINE void findPositions(const LaneParts& parts, Words (&positions)[3]) noexcept {
    const auto layers = Words(parts.low | parts.high);
    const Words rows = (layers | layers >> 16) & 0xffff;
    const Words columns = rows | rows >> 8;
    positions[0] = (columns | columns >> 4) & 15;
    const Words pairs = (rows | rows >> 2) & 0x3333;
    const Words spaced = (pairs | pairs >> 1) & 0x1111;
    const Words paired = spaced | spaced >> 3;
    positions[1] = (paired | paired >> 6) & 15;
    const auto one = splat<Halves>(std::uint16_t{1});
    const Words taken = Words(lower(Halves(parts.low), one)) | Words(lower(Halves(parts.high), one)) << 2;
    positions[2] = (taken | taken >> 15) & 15;
}

VOXWALK_INLINE void mirrorBricks(const Bundle& bundle, Ints tag, const LaneBricks& bricks,
                                 MirroredBricks& mirrored) noexcept {
    Words positions[3];
    findPositions(bricks.parts, positions);
    Ints partFlip{};
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        const Ints isBackward = runsBackward(tag, i);
        const Ints flip = isBackward & 3;
        const Ints lowest = bitPositions(Ints(positions[i] & -positions[i])) ^ flip;
        const Ints highest = bitPositions(Ints(positions[i])) ^ flip;
        mirrored.isBackward[i] = isBackward;
        mirrored.corner[i] = negatedWhere(isBackward, toFloats(bricks.corner[i] + (isBackward & 4)) + bundle.corner[i]);
        mirrored.firstSought[i] = toFloats(lower(lowest, highest));
        mirrored.lastSought[i] = higher(lowest, highest);
        partFlip |= flip << 2 * i;
    }
    mirrored.partFlip = partFlip;
    mirrored.sought = bricks.parts;

    // With u = 2^-24, a plane that matters is within D + 6 cells, if the origin is D before the corner. Of that, four
    // sums cost 4u, the product 1u, tMax 1u, and a reciprocal up to 4u under -ffast-math. We take 10u (D + 16); a ray
    // with D below -4 is past the brick. A stand-in has 2u more for each of its origin, direction and tMax, and its
    // origin 2u of the brick's offset too.
    const Ints hasStandIns = (tag & ShaftProbes::hasStandIns) != 0;
    const Ints offset = bricks.corner[0] | bricks.corner[1] | bricks.corner[2];
    mirrored.slackPerCell = toFloats(10 + (hasStandIns & 6)) * 0x1p-24F;
    mirrored.leastSlack = 16 * mirrored.slackPerCell + toFloats(hasStandIns & offset) * 0x1p-23F;
}

/// One of those.
struct MirroredBrick {
    const MirroredBricks* all;
    int lane;
    std::int32_t tag;  ///< Its shaft's.

    /// Its value of a field of `all`, in every lane.
    template <class Vector>
    VOXWALK_INLINE Vector operator[](const Vector& field) const noexcept {
        return Vector(splat<Ints>(load<std::int32_t>(reinterpret_cast<const std::int32_t*>(&field) + lane)));
    }

    VOXWALK_INLINE const MirroredBricks* operator->() const noexcept { return all; }

    [[nodiscard]] VOXWALK_INLINE bool movesOn(int axis) const noexcept {
        return !hasBit(static_cast<std::uint32_t>(tag), ShaftProbes::restShift + axis);
    }
    [[nodiscard]] VOXWALK_INLINE bool needsScreening() const noexcept {
        return (tag & ShaftProbes::needsScreening) != 0;
    }
    [[nodiscard]] VOXWALK_INLINE bool mayBeOnLattice() const noexcept { return (tag & LaneCourses::onLattice) != 0; }
};

// ==== query/kernels/brick_walk.inl ====
// The walk of Amanatides and Woo through one brick, for a vector of a packet's rays.
//
// Each crossing has an earliest and a latest time. A ray steps where those put its next crossing clearly first, and is
// in doubt where they do not.

/// What a step brings, as sets of lanes.
struct Arrivals {
    unsigned hit;
    unsigned inDoubt;
};

/// Call begin, and then step until it is over. Conditions are kept in sign bits.
class BrickWalk {
public:
    [[nodiscard]] VOXWALK_INLINE bool isOver() const noexcept { return walking_ == 0; }

    /// Takes those `lanes` of the rays from `first` on to just before the box of the parts sought. Returns the ones in
    /// doubt, among them those that may start in such a part.
    VOXWALK_INLINE unsigned begin(const Bundle& bundle, MirroredBrick brick, int first, unsigned lanes) noexcept {
        RayFields given = loadFields([rays = bundle.rays + first](int lane) { return rays + lane; });
        unsigned inDoubt = 0;
        if (brick.needsScreening()) [[unlikely]] {
            dropLanes(bundle, ~lanes, given);
            inDoubt = lanes & laneBits(hasTinyOrigin(given));
        }
        tMax_ = Floats(lower(Ints(given.tMax), splat<Ints>(bitsOfPower(60))));

        Floats position[3];
        Floats slack[3];
        Floats firstCell[3];
        Floats time{};
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats origin = negatedWhere(brick[brick->isBackward[i]], given.origin[i]);
            Floats cell = floors(origin);
            if (!bundle.areEndsOpen && brick.movesOn(i)) [[unlikely]] {
                cell = -floors(-origin) - 1;  // a plane at the origin may still be ahead
            }
            firstCell[i] = settled(cell) - brick[brick->corner[i]];
            position[i] = settled(origin) - brick[brick->corner[i]];
            slack[i] = brick[brick->leastSlack] - brick[brick->slackPerCell] * position[i];
            origin_[i] = given.origin[i];
            speed_[i] = higher(magnitudes(given.direction[i]), splat<Floats>(slowest));
            perCell_[i] = 1 / speed_[i];
            doubt_[i] = 2 * slack[i] * perCell_[i];
            base_[i] = position[i] + (slack[i] - 1);
            time = higher(time, (brick[brick->firstSought[i]] - position[i] - slack[i]) * perCell_[i]);
        }
        if (brick.mayBeOnLattice()) [[unlikely]] {
            // Times that cannot be told apart differ by an offset of up to twice the slack. Under a step, that is a
            // tie.
            const Floats step = Lattice::stepOf(inMasterFrame(bundle, given));
            isOnLattice_ = Lattice::holdsOrigins(given) & (step > 4 * higher(higher(slack[0], slack[1]), slack[2]));
        }

        // A cell may lag behind its ray. It is then outside the box, and catches up in the steps before it enters.
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const Floats reached = higher(floors(position[i] - slack[i] + time * speed_[i]), firstCell[i]);
            cell[i] = cell_[i] = roundToInts(lower(reached, splat<Floats>(4.0F)));
        }
        entries_ = Ints{};
        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - time);
        inDoubt |= lanes & laneBits(isSought(brick, cell) & ~isOut);
        walking_ = lanes & ~(inDoubt | laneBits(isOut));
        return inDoubt;
    }

    VOXWALK_INLINE Arrivals step(MirroredBrick brick) noexcept {
        Floats earliest[3];
        Floats latest[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            earliest[i] = (toFloats(cell_[i]) - base_[i]) * perCell_[i];
            latest[i] = earliest[i] + doubt_[i];
        }
        const Floats mayCross = lower(lower(earliest[0], earliest[1]), earliest[2]);
        const Floats hasCrossed = lower(lower(latest[0], latest[1]), latest[2]);
        Ints steps[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) steps[i] = signMasks(Ints(earliest[i] - hasCrossed));
        Ints isUnordered = (steps[0] & steps[1]) | (steps[2] & (steps[0] | steps[1]));
        if (brick.mayBeOnLattice()) [[unlikely]] {
            isUnordered &= ~isOnLattice_;
            keepFirstOfTie(brick, steps);
        }
        Ints cell[3];
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) cell[i] = cell_[i] -= steps[i];

        const Ints isOut = isPast(brick, cell) | Ints(tMax_ - mayCross);
        const Ints isFound = isSought(brick, cell) & ~isOut;
        const Ints isBetweenEnds = ~Ints(mayCross) & Ints(hasCrossed - tMax_);
        const unsigned hit = walking_ & laneBits(isFound & isBetweenEnds & ~isUnordered);
        const unsigned stopped = walking_ & laneBits(isFound | isUnordered);
        walking_ &= ~(stopped | laneBits(isOut));
        entries_ =
            selectLanes(hit, partOf(brick, cell) | (steps[1] & partCount) | (steps[2] & 2 * partCount), entries_);
        return {hit, stopped & ~hit};
    }

    /// As BrickFindings::entry, for the rays that have hit.
    [[nodiscard]] VOXWALK_INLINE Ints entries() const noexcept { return entries_; }

    /// The same in full, for a brick whose corner is the cell `corner`.
    [[nodiscard]] VOXWALK_INLINE LaneEntries entriesAt(MirroredBrick brick,
                                                       const std::int32_t (&corner)[3]) const noexcept {
        LaneEntries entries;
        entries.axis = entries_ >> 6;
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            entries.cell[i] = (entries_ >> 2 * i & 3) + corner[i];
            entries.isBackward[i] = brick[brick->isBackward[i]];
            entries.origin[i] = origin_[i];
            entries.speed[i] = speed_[i];
        }
        return entries;
    }

private:
    /// In the order +x, +y, +z, -z, -y, -x.
    VOXWALK_INLINE static void keepFirstOfTie(MirroredBrick brick, Ints (&steps)[3]) noexcept {
        steps[0] &= ~(brick[brick->isBackward[0]] & (steps[1] | steps[2]));
        steps[1] &= ~(steps[0] | (brick[brick->isBackward[1]] & steps[2]));
        steps[2] &= ~(steps[0] | steps[1]);
    }

    VOXWALK_INLINE static Ints partOf(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (cell[0] + 4 * cell[1] + 16 * cell[2]) ^ brick[brick->partFlip];
    }

    VOXWALK_INLINE static Ints isPast(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return (brick[brick->lastSought[0]] - cell[0]) | (brick[brick->lastSought[1]] - cell[1]) |
               (brick[brick->lastSought[2]] - cell[2]);
    }

    /// For cells that are not past the box.
    VOXWALK_INLINE static Ints isSought(MirroredBrick brick, const Ints (&cell)[3]) noexcept {
        return isAmong({brick[brick->sought.low], brick[brick->sought.high]}, partOf(brick, cell)) &
               ~(cell[0] | cell[1] | cell[2]);
    }

    Floats origin_[3];  // as given
    Floats speed_[3];
    Floats perCell_[3];
    Floats base_[3];   // the far plane of a cell may be crossed at (cell - base) * perCell,
    Floats doubt_[3];  // and has been crossed this much later
    Ints cell_[3];
    Floats tMax_;
    Ints isOnLattice_;
    Ints entries_;
    unsigned walking_;
};

// ==== query/kernels/packets.inl ====
// Neighbouring rays: one shaft descends for each packet of them, and only the bricks that it meets are walked ray by
// ray.

class Packets {
public:
    using Probes = ShaftProbes;
    static constexpr bool entersBricks = false;
    static constexpr int laneCount = 64;
    static constexpr int queueLength = 48;

    VOXWALK_INLINE Packets(const PoolView& pool, const Bundle& bundle, Lookahead& lookahead, LoneRays& alone) noexcept
        : pool_(pool), bundle_(bundle), lookahead_(lookahead), alone_(alone) {}

    VOXWALK_INLINE static LaneParts crossed(const Probes& probes, const Floats (&centre)[3], Floats edge) noexcept {
        return partsCrossedByShafts(probes, centre, edge);
    }

    VOXWALK_INLINE void meet(unsigned lanes, Probes& probes, const LaneBricks& bricks) {
        lookahead_.advance<width>();
        if (lanes == 0) return;
        if (meetingCount_ + countBits(lanes) > meetingCapacity) endMeetings();
        MirroredBricks& mirrored = mirrored_[groupCount_++];
        mirrorBricks(bundle_, probes.courses.tag, bricks, mirrored);
        for (const int lane : SetBits(lanes)) {
            arrange(meetings_[meetingCount_++], {&mirrored, lane, laneOf(probes.courses.tag, lane)}, probes, bricks);
        }
    }

    /// Walks the rays through the bricks met, and stops the shafts that have none left.
    VOXWALK_NOINLINE void endMeetings() {
        for (int done = 0; done < taskCount_; done += walkCapacity) {
            walk(tasks_ + done, lesser(taskCount_ - done, walkCapacity));
        }
        unsigned fruitful = 0;
        for (int m = 0; m < meetingCount_; ++m) {
            close(meetings_[m]);
            fruitful |= unsigned{meetings_[m].found.rays != 0} << m;
        }
        for (const int m : SetBits(fruitful)) {
            BrickFindings& found = meetings_[m].found;
            found.hasVoxels = suitsLanes(bundle_, pool_.form[found.leaf]);
            bundle_.readBrick(bundle_.reader, found);
        }
        groupCount_ = 0;
        meetingCount_ = 0;
        taskCount_ = 0;
    }

private:
    static constexpr int meetingCapacity = 24;
    static constexpr int walkCapacity = 12;

    /// A shaft may meet this many bricks, and one more for each ray that has yet to find a cell.
    static constexpr int patience = 12;

    /// A shaft at a brick.
    struct Meeting {
        MirroredBrick brick;
        BrickFindings found;
        std::uint64_t rays;  ///< Those that had yet to find a cell.
        std::uint64_t inDoubt;
        Probes* probes;
        Ints* wayOn;
    };

    /// A vector's worth of the rays of a meeting.
    struct Task {
        Meeting* meeting;
        int offset;  ///< In the packet.

        [[nodiscard]] VOXWALK_INLINE unsigned lanesOf(std::uint64_t rays) const noexcept {
            return static_cast<unsigned>(rays >> offset & allLanes);
        }
        [[nodiscard]] VOXWALK_INLINE std::uint64_t raysOf(unsigned lanes) const noexcept {
            return std::uint64_t{lanes} << offset;
        }
    };

    VOXWALK_INLINE void arrange(Meeting& meeting, MirroredBrick brick, Probes& probes,
                                const LaneBricks& bricks) noexcept {
        const int lane = brick.lane;
        const auto wordOf = [lane](const Ints& lanes) { return static_cast<std::uint32_t>(laneOf(lanes, lane)); };
        const std::uint64_t rays = wordOf(probes.searching[0]) | std::uint64_t{wordOf(probes.searching[1])} << 32;
        meeting.brick = brick;
        meeting.found.first = brick.tag & (largestBundle - 1);
        meeting.found.rays = 0;
        meeting.found.leaf = wordOf(bricks.leaf);
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            meeting.found.corner[i] = opaque(pool_.master.corner[i] + laneOf(bricks.corner[i], lane));
        }
        meeting.rays = rays;
        meeting.inDoubt = 0;
        meeting.probes = &probes;
        meeting.wayOn = &bricks.wayOn;

        int count = taskCount_;
        VOXWALK_UNROLL
        for (int first = 0; first < largestPacket; first += width) {
            const Task task{&meeting, first};
            tasks_[count] = task;
            count += int{task.lanesOf(rays) != 0};
        }
        taskCount_ = count;
    }

    /// Short loops let the processor work on several vectors at once, and none branches on any one of them.
    VOXWALK_NOINLINE void walk(const Task* tasks, int count) noexcept {
        BrickWalk walks[walkCapacity];
        unsigned walking = 0;
        for (int k = 0; k < count; ++k) {
            const Task task = tasks[k];
            Meeting& at = *task.meeting;
            lookahead_.advance<width / 2>();
            at.inDoubt |=
                task.raysOf(walks[k].begin(bundle_, at.brick, at.found.first + task.offset, task.lanesOf(at.rays)));
            walking |= unsigned{!walks[k].isOver()} << k;
        }
        unsigned fruitful = 0;
        while (walking != 0) {
            for (const int k : SetBits(walking)) {
                const Task task = tasks[k];
                const Arrivals arrivals = walks[k].step(task.meeting->brick);
                store(task.meeting->found.entry + task.offset, walks[k].entries());
                task.meeting->found.rays |= task.raysOf(arrivals.hit);
                task.meeting->inDoubt |= task.raysOf(arrivals.inDoubt);
                walking ^= unsigned{walks[k].isOver()} << k;
                fruitful |= unsigned{arrivals.hit != 0} << k;
            }
        }
        if (bundle_.hits == nullptr) return;
        for (const int k : SetBits(fruitful)) write(tasks[k], walks[k]);
    }

    VOXWALK_INLINE void write(const Task task, const BrickWalk& walk) const noexcept {
        const BrickFindings& found = task.meeting->found;
        HitRecord spare[width];
        HitRecord* const hits = bundle_.hits + found.first + task.offset;
        const unsigned lanes = task.lanesOf(found.rays);
        writeHits(walk.entriesAt(task.meeting->brick, found.corner),
                  voxelsOf(bundle_, pool_.link[found.leaf], pool_.form[found.leaf], walk.entries()),
                  [&](int lane) { return (hasBit(lanes, lane) ? hits : spare) + lane; });
    }

    VOXWALK_INLINE void close(Meeting& meeting) {
        Probes& probes = *meeting.probes;
        const int lane = meeting.brick.lane;
        const int brickCount = laneOf(probes.brickCount, lane) + 1;
        std::uint64_t searching = meeting.rays & ~(meeting.found.rays | meeting.inDoubt);
        // A shaft that has frayed costs more than its last rays would alone.
        if (brickCount > patience + countBits(searching)) [[unlikely]] {
            meeting.inDoubt |= searching;
            searching = 0;
        }
        if (meeting.inDoubt != 0) [[unlikely]] {
            sendAlone(meeting.found.first, meeting.inDoubt);
        }
        setLane(probes.brickCount, lane, brickCount);
        setLane(probes.searching[0], lane, static_cast<std::int32_t>(searching));
        setLane(probes.searching[1], lane, static_cast<std::int32_t>(searching >> 32));
        setLane(*meeting.wayOn, lane, laneOf(*meeting.wayOn, lane) & -std::int32_t{searching != 0});
    }

    VOXWALK_NOINLINE void sendAlone(int first, std::uint64_t rays) {
        for (; rays != 0; rays >>= width, first += width) {
            if (const auto lanes = static_cast<unsigned>(rays & allLanes); lanes != 0) alone_.send(first, lanes);
        }
    }

    MirroredBricks mirrored_[laneCount / width];
    Meeting meetings_[meetingCapacity];
    Task tasks_[meetingCapacity * largestPacket / width];
    int groupCount_ = 0;
    int meetingCount_ = 0;
    int taskCount_ = 0;
    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead& lookahead_;
    LoneRays& alone_;
};

// ==== query/kernels/trace_bundle.inl ====
// Sends a bundle's rays down shafts where they are neighbours, and lets them travel alone where they are not.

class BundleTracer {
public:
    VOXWALK_INLINE BundleTracer(const PoolView& pool, const Bundle& bundle) noexcept
        : pool_(pool),
          bundle_(bundle),
          lookahead_(bundle),
          alone_(pool, bundle, lookahead_),
          packets_(pool, bundle, lookahead_, alone_),
          shaftWave_(pool, packets_) {}

    VOXWALK_INLINE void run() {
        int first = 0;
        // A round of the wave costs as much for one shaft as for a vector of them, which few rays do not repay.
        if (bundle_.count >= largestPacket) {
            while (first + runLength <= bundle_.count) first = sendRow(first);
        }
        bundle_.clear(bundle_.reader, first, bundle_.count);
        alone_.sendAll(first, bundle_.count);
        shaftWave_.finish();
        alone_.finish();
    }

private:
    /// Returns where the row ends.
    VOXWALK_INLINE int sendRow(int first) {
        const PacketRow row(bundle_, first);
        const int end = row.start(width);
        bundle_.clear(bundle_.reader, first, end);
        lookahead_.pass(end);
        AimedShafts shafts;
        if (row.tight() != 0) aimShafts(pool_, bundle_, row, shafts);
        if (shafts.live != 0) shaftWave_.add(shafts.live, shafts.probes);
        if (shafts.narrow == allLanes) return end;
        for (const int lane : SetBits(shafts.narrow)) {
            if (first < row.start(lane)) alone_.sendAll(first, row.start(lane));
            first = row.start(lane + 1);
        }
        alone_.sendAll(first, end);
        return end;
    }

    const PoolView& pool_;
    const Bundle& bundle_;
    Lookahead lookahead_;
    LoneRays alone_;
    Packets packets_;
    Wave<Packets> shaftWave_;
};

inline void traceBundle(const PoolView& pool, const Bundle& bundle) { BundleTracer(pool, bundle).run(); }
// clang-format on
}
VOXWALK_END_TARGET
#endif

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Finds the next occupied unit cell that the line may cross. False if there is none.
template <Line3 L>
VOXWALK_INLINE bool descend(const PoolView& pool, const L& line, Descent& descent) noexcept {
#ifdef VOXWALK_HAS_AVX2
    if (instructionSet() >= InstructionSet::avx2) return avx2::descend(pool, line, descent);
#endif
#ifdef VOXWALK_HAS_NEON
    if (instructionSet() == InstructionSet::neon) return neon::descend(pool, line, descent);
#endif
    return portable::descend(pool, line, descent);
}

/// Both are null on the portable path, which traces lines singly. Stand-ins are made for 16 lines or more.
template <Line3 L>
struct BundleKernels {
    void (*makeStandIns)(const L* lines, int count, Vec3i masterCorner, Ray3f* rays);
    void (*trace)(const PoolView&, const Bundle&);
};

template <Line3 L>
BundleKernels<L> bundleKernels() noexcept {
#ifdef VOXWALK_HAS_AVX512
    if (instructionSet() == InstructionSet::avx512) return {avx512::makeStandIns<L>, avx512::traceBundle};
#endif
#ifdef VOXWALK_HAS_AVX2
    if (instructionSet() == InstructionSet::avx2) return {avx2::makeStandIns<L>, avx2::traceBundle};
#endif
#ifdef VOXWALK_HAS_NEON
    if (instructionSet() == InstructionSet::neon) return {neon::makeStandIns<L>, neon::traceBundle};
#endif
    return {};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/exact_search.hpp ====
// The search for lines that the descent is not suited to: the walker, leaping over empty space.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The cells that the walk of `line` can reach from `cell` on, `cell` included.
template <Line3 L>
VOXWALK_INLINE Box3i cellsOnward(const L& line, const Vec3i& cell) noexcept {
    const MirroredLine<3> mirrored(line);
    return {Vec3i::from([&](int i) { return mirrored.flip[i] != 0 ? -indexLimit : cell[i]; }),
            Vec3i::from([&](int i) { return mirrored.flip[i] != 0 ? cell[i] + 1 : indexLimit; })};
}

/// Walks to each occupied cell in turn, leaping over the empty pool cells between them.
template <Line3 L>
class ExactSearch {
public:
    /// Looks only within `bounds`.
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE ExactSearch(const PoolView& pool, const L& line, Rules rules,
                                                     const Box3i& bounds) noexcept
        : pool_(pool), bounds_(intersection(bounds, pool.looseBounds())), cells_(line, bounds_, rules) {
        settle();
    }

    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return cells_.done(); }
    [[nodiscard]] VOXWALK_INLINE Vec3i cell() const noexcept { return cells_.cell(); }
    [[nodiscard]] VOXWALK_INLINE std::uint32_t leaf() const noexcept { return leaf_; }

    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void advance() noexcept {
        cells_.advance();
        settle();
    }

    /// Leaves the leaf of the current cell. Not under supercover.
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void leaveLeaf() noexcept {
        // A leap stops within a tie, whose first steps may stay in the box.
        const Box3i box = placeAround(cell(), pool_.find(pool_.offsetOf(cell())).level).box();
        for (cells_.leap(box); !done() && box.contains(cell());) cells_.advance();
        settle();
    }

private:
    VOXWALK_HOST_DEVICE VOXWALK_NOINLINE void settle() noexcept {
        while (!done()) {
            const PoolView::Found found = pool_.find(pool_.offsetOf(cell()));
            leaf_ = found.index;
            if (hasBit(pool_[leaf_].occupancy, partAt(cell(), 0))) return;
            // Stepping through a brick is quicker than a leap.
            const int level = found.level > 0 && cells_.isLastOfGroup() ? emptyLevelAbreast(found.level) : 0;
            if (level > 0) {
                cells_.leap(placeAround(cell(), level).box());
            } else {
                cells_.advance();
            }
        }
    }

    /// The highest level, up to `level`, at which the pool cells around all the cells abreast of this one are empty.
    [[nodiscard]] VOXWALK_HOST_DEVICE int emptyLevelAbreast(int level) const noexcept {
        if (cells_.ties() != Ties::supercover) return level;
        const Box3i abreast = intersection(cells_.abreast(), bounds_);
        if (!abreast.contains(cell())) return 0;
        for (int corner = 0; corner < 8; ++corner) {
            const Vec3i other =
                Vec3i::from([&](int i) { return (corner >> i & 1) != 0 ? abreast.max[i] - 1 : abreast.min[i]; });
            const PoolView::Found found = pool_.find(pool_.offsetOf(other));
            level = pool_.form[found.index] == Form::empty ? lesser(level, found.level) : 0;
        }
        return level;
    }

    PoolView pool_;
    Box3i bounds_;
    Traversal<L> cells_;
    std::uint32_t leaf_ = 0;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// What the caller wants after a cell.
enum class Then : std::uint8_t {
    stop,
    nextCell,
    nextLeaf,  ///< It has passed a whole solid cell, and moved the visit's cell on to the last one there.
};

/// The last cell that a search has met, if any.
struct Progress {
    bool hasMet;
    Vec3i lastMet;
};

/// Whether a plain line lies in a grid plane. Under supercover its cells then do not form one chain.
template <Line3 L>
VOXWALK_INLINE bool liesInPlane(const L& line) noexcept {
    for (int i = 0; i < 3; ++i) {
        const double from = originOf(line)[i];
        if (directionIn<L>(from, headOf(line)[i]) == 0 && isWhole(from)) return true;
    }
    return false;
}

/// Searches along a plain line. Returns false if it has to leave the rest, after `progress`, to the walker.
template <Detail Wanted, Line3 L, class Meet>
VOXWALK_INLINE bool searchByDescent(const PoolView& pool, const L& line, Rules rules, Meet& meet, const Vec3i* after,
                                    Progress& progress) {
    // A line that glides along a wall finds every cell of it, and the walker passes those more quickly.
    constexpr int patience = 8;

    if (rules.ties == Ties::supercover && liesInPlane(line)) return false;
    Descent descent(rules, Wanted, after);
    for (int refused = 0; descend(pool, line, descent);) {
        VisitOf<L> visit;
        if (!readClearVisit<Wanted>(line, descent.found, visit)) [[unlikely]] {
            // The cells of a supercover tie have an order that the descent does not know.
            if (rules.ties == Ties::supercover || refused == patience) return false;
            const FoundVisit<L> exact = findVisit(line, rules, visit.cell);
            if (!exact.exists) {
                ++refused;
                continue;
            }
            visit = exact.visit;
        }
        const Then then = meet(visit, descent.found.leaf);
        if (then == Then::stop) return true;
        if (then == Then::nextLeaf) descent.leaveLeaf();
        progress = {true, visit.cell};
        refused = 0;
    }
    return true;
}

template <Detail Wanted, Line3 L, class Meet>
VOXWALK_INLINE void searchByWalking(const PoolView& pool, const L& line, Rules rules, Meet& meet,
                                    const Progress& progress) {
    ExactSearch<L> exact(pool, line, rules, progress.hasMet ? cellsOnward(line, progress.lastMet) : indexRange());
    if (progress.hasMet) exact.advance();
    while (!exact.done()) {
        VisitOf<L> found{exact.cell(), {}, 0, 0};
        if constexpr (Wanted != Detail::cell) found = findVisit(line, rules, found.cell).visit;
        const Then then = meet(found, exact.leaf());
        if (then == Then::stop) return;
        if (then == Then::nextLeaf) {
            exact.leaveLeaf();
        } else {
            exact.advance();
        }
    }
}

/// Calls `meet(visit, leaf)`, which returns a Then, for each occupied cell. If `after` is not null, it is an occupied
/// cell of the walk, and only later ones are met. Under supercover, the line must cross it clearly.
template <Detail Wanted, Line3 L, class Meet>
VOXWALK_INLINE void search(const PoolView& pool, const L& line, Rules rules, Meet meet, const Vec3i* after = nullptr) {
    if (pool.empty()) return;
    Progress progress{after != nullptr, after != nullptr ? *after : Vec3i{}};
    const bool isOver =
        isPlain(line) ? searchByDescent<Wanted>(pool, line, rules, meet, after, progress) : !hasPoints(line);
    if (!isOver) [[unlikely]] {
        searchByWalking<Wanted>(pool, line, rules, meet, progress);
    }
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// The filter that queries use by default.
struct AcceptAll {
    /// True.
    template <class V>
    VOXWALK_INLINE constexpr bool operator()(const Vec3i&, const V&) const noexcept {
        return true;
    }
};

/// Says whether an occupied cell stops a line: `filter(cell, voxel)`, or `filter(visit, voxel)` where it needs the
/// normal and times of the Visit. It is asked about each of a line's cells at most once, nearest first.
template <class F, class T, class V>
concept CellFilter = std::predicate<F&, Vec3i, const V&> || std::predicate<F&, const Visit<T, 3>&, const V&>;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

template <class Filter, class V>
inline constexpr bool readsVisits = !std::predicate<Filter&, Vec3i, const V&>;

template <class V>
VOXWALK_INLINE V voxelAt(const VolumeView<V>& volume, std::uint32_t leaf, const Vec3i& cell) noexcept {
    const PoolView& pool = volume.pool;
    if (hasOneVoxel(pool.form[leaf])) return soleVoxel<V>(volume.records, pool.link[leaf]);
    return voxelOf<V>(volume.records, pool[leaf], partAt(cell, 0));
}

/// With Detail::cell, only whether it hit has a meaning. `after` is as for search.
template <Detail Wanted, class V, Line3 L, class Filter>
VOXWALK_INLINE Hit<ScalarOf<L>, V> firstHit(const VolumeView<V>& volume, const L& line, Rules rules, Filter& filter,
                                            const Vec3i* after = nullptr) {
    Hit<ScalarOf<L>, V> hit;
    const auto meet = [&](const VisitOf<L>& visit, std::uint32_t leaf) VOXWALK_INLINE_LAMBDA {
        const V voxel = voxelAt(volume, leaf, visit.cell);
        if constexpr (readsVisits<Filter, V>) {
            if (!filter(visit, voxel)) return Then::nextCell;
        } else {
            if (!filter(visit.cell, voxel)) return Then::nextCell;
        }
        hit = {visit.cell, visit.normal, visit.tEnter, Wanted == Detail::cell ? V{} : voxel};
        return Then::stop;
    };
    search<readsVisits<Filter, V> ? Detail::entryAndExit : Wanted>(volume.pool, line, rules, meet, after);
    return hit;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// Consecutive cells of a walk that hold equal voxels.
template <class T>
struct Run {
    Vec3i first;   ///< Its nearest cell.
    Vec3i last;    ///< Its farthest.
    Vec3i normal;  ///< The outward normal of the face through which the first was entered.
    T tEnter = 0;  ///< When the line enters the first.
    T tExit = 0;   ///< When it leaves the last, or ends.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// The last visit of the walk to `box`, in which it has the cell `from`. Not under supercover.
template <Line3 L>
VOXWALK_HOST_DEVICE VisitOf<L> lastVisitIn(const Box3i& box, const L& line, Rules rules, const Vec3i& from) noexcept {
    const MirroredLine<3> mirrored = mirroredLine(line);
    const Vec3i planes = mirroredBox(box, mirrored.flip).max;
    const Vec3i lineEnd = Course<3>(mirrored, rules).last;
    Vec3i cell = Vec3i::from([&](int i) { return from[i] ^ mirrored.flip[i]; });
    if (mirrored.moving != 0) cell = cellBefore(mirrored, mirrored.soonest(mirrored.moving, planes), planes, cell);
    cell = Vec3i::from([&](int i) { return lesser(cell[i], lineEnd[i]) ^ mirrored.flip[i]; });

    // A tie at the way out may lead through two more cells.
    VisitOf<L> last;
    for (Walker<L> walker(line, intersection(box, cellsOnward(line, cell)), rules); !walker.done(); walker.advance()) {
        last = walker.visit();
    }
    return last;
}

/// Whether `next` comes straight after `run` in the walk.
template <Line3 L>
VOXWALK_HOST_DEVICE bool followsOn(const Run<ScalarOf<L>>& run, const VisitOf<L>& next, const L& line,
                                   Rules rules) noexcept {
    if (rules.ties != Ties::supercover && next.cell + next.normal == run.last) return true;
    const Box3i around{run.last - Vec3i::all(1), run.last + Vec3i::all(2)};
    if (rules.ties == Ties::faceConnected || !around.contains(next.cell)) return false;
    if (rules.ties == Ties::supercover) return true;

    // A diagonal step, or a cell between that is too short for the times to show.
    Traversal<L> cells(line, intersection(around, cellsOnward(line, run.last)), rules);
    cells.advance();
    return cells.cell() == next.cell;
}

}  // namespace detail

/// Calls `visitor(visit, voxel)` for each occupied cell of `walk(line, rules)`, nearest first, with the same Visit.
/// The visitor may return false to stop. Empty space is skipped.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, std::invocable<const VisitOf<L>&, const VoxelOf<Vol>&> Visitor>
VOXWALK_HOST_DEVICE void forEachHit(const Vol& volume, const L& line, Rules rules, Visitor&& visitor) {
    const VolumeView<VoxelOf<Vol>> view = volume.view();
    detail::search<detail::Detail::entryAndExit>(
        view.pool, line, rules, [&](const VisitOf<L>& visit, std::uint32_t leaf) {
            const bool goesOn = detail::goesOn(visitor, visit, detail::voxelAt(view, leaf, visit.cell));
            return goesOn ? detail::Then::nextCell : detail::Then::stop;
        });
}

/// Calls `visitor(run, voxel)` for each longest Run of occupied cells, nearest first. It may return false to stop.
///
/// A solid pool cell takes constant time, whatever its size. Under supercover, where cells overlap in time, each is
/// stepped through, and a run goes on for as long as the next occupied cell is equal and touches it.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, std::invocable<const Run<ScalarOf<L>>&, const VoxelOf<Vol>&> Visitor>
VOXWALK_HOST_DEVICE void forEachRun(const Vol& volume, const L& line, Rules rules, Visitor&& visitor) {
    using detail::Then;
    const VolumeView<VoxelOf<Vol>> view = volume.view();
    Run<ScalarOf<L>> run;
    VoxelOf<Vol> runVoxel{};
    bool isOpen = false;
    detail::search<detail::Detail::entryAndExit>(view.pool, line, rules, [&](VisitOf<L>& visit, std::uint32_t leaf) {
        const VoxelOf<Vol> voxel = detail::voxelAt(view, leaf, visit.cell);
        if (!(isOpen && voxel == runVoxel && detail::followsOn(run, visit, line, rules))) {
            if (isOpen && !detail::goesOn(visitor, run, runVoxel)) {
                isOpen = false;
                return Then::stop;
            }
            run = {visit.cell, visit.cell, visit.normal, visit.tEnter, visit.tExit};
            runVoxel = voxel;
            isOpen = true;
        }
        const bool maySkip = view.pool.form[leaf] == detail::Form::solid && rules.ties != Ties::supercover;
        const int level = maySkip ? view.pool.find(view.pool.offsetOf(visit.cell)).level : 0;
        if (level > 0)
            visit = detail::lastVisitIn(detail::placeAround(visit.cell, level).box(), line, rules, visit.cell);
        run.last = visit.cell;
        run.tExit = detail::greater(run.tExit, visit.tExit);
        return level > 0 ? Then::nextLeaf : Then::nextCell;
    });
    if (isOpen) detail::goesOn(visitor, run, runVoxel);
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== query/placed.hpp ====
// Tracing a volume that is placed in the world by a rotation, a scale and a translation.

#include <cstdint>
#include <type_traits>

// ==== geometry/unfused.hpp ====
// Arithmetic that rounds after every operation, so that results do not depend on the compiler, its flags or the device.

#include <cmath>
#include <numbers>

namespace voxwalk::inline VOXWALK_ISA::detail {

template <Real T>
VOXWALK_INLINE T plus(T a, T b) noexcept {
    return opaque(a + b);
}

template <Real T>
VOXWALK_INLINE T times(T a, T b) noexcept {
    return opaque(a * b);
}

template <Real T>
VOXWALK_INLINE T over(T a, T b) noexcept {
    return opaque(a / opaque(b));
}

/// IEEE 754 rounds a square root correctly, unlike a sine or a power.
template <Real T>
VOXWALK_INLINE T squareRoot(T value) noexcept {
    return opaque(std::sqrt(value));
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> plus(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    return {plus(a.x, b.x), plus(a.y, b.y), plus(a.z, b.z)};
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> minus(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    return {opaque(a.x - b.x), opaque(a.y - b.y), opaque(a.z - b.z)};
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> times(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    return {times(a.x, b.x), times(a.y, b.y), times(a.z, b.z)};
}

template <Real T>
VOXWALK_INLINE Vec<T, 3> times(const Vec<T, 3>& a, T scale) noexcept {
    return times(a, Vec<T, 3>::all(scale));
}

template <Real T>
VOXWALK_INLINE T unfusedDot(const Vec<T, 3>& a, const Vec<T, 3>& b) noexcept {
    const Vec<T, 3> terms = times(a, b);
    return plus(plus(terms.x, terms.y), terms.z);
}

VOXWALK_INLINE Vec3d unfusedCross(const Vec3d& a, const Vec3d& b) noexcept {
    return minus(times(Vec3d{a.y, a.z, a.x}, Vec3d{b.z, b.x, b.y}), times(Vec3d{a.z, a.x, a.y}, Vec3d{b.y, b.z, b.x}));
}

inline Vec3d sizes(const Vec3d& v) noexcept { return {std::fabs(v.x), std::fabs(v.y), std::fabs(v.z)}; }

VOXWALK_INLINE Vec3d normalised(const Vec3d& v) noexcept { return times(v, over(1.0, squareRoot(unfusedDot(v, v)))); }

/// The cosine and the sine of a finite angle, as x and y. Maths libraries differ in the last bit of theirs.
inline Vec2d pointOnCircle(double radians) noexcept {
    // The remainder is exact, so the only error here is that of pi, which is less than the angle's own rounding.
    int quarterTurns = 0;
    const double rest = std::remquo(radians, std::numbers::pi / 2, &quarterTurns);

    // Taylor's series in Horner's form. For |rest| <= pi / 4, the first terms left out are below 2^-68.
    const double squared = times(rest, rest);
    double cosine = 1;
    double sineOverRest = 1;
    for (int power = 18; power > 0; power -= 2) {
        cosine = plus(1.0, -over<double>(times(squared, cosine), (power - 1) * power));
        sineOverRest = plus(1.0, -over<double>(times(squared, sineOverRest), power * (power + 1)));
    }
    Vec2d point{cosine, times(rest, sineOverRest)};
    for (int turn = 0; turn < (quarterTurns & 3); ++turn) point = {-point.y, point.x};
    return point;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/trace.hpp ====
// Closest hit and any hit, for one line and for batches.

#include <concepts>
#include <cstddef>
#include <ranges>

// ==== query/batch.hpp ====
// A batch of lines: hands them to the vector kernels in bundles.

#include <concepts>
#include <cstddef>
#include <cstdint>

// ==== query/answers.hpp ====
// Turns what the vector kernels find into the answers of a batch.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Lines and their answers. `Answer` is a Hit, or a flag where `Wanted` is Detail::cell.
///
/// The static functions are those of a Bundle. `IsWritten` says whether that has `hits`. Each works on a copy of its
/// reader, which writing the answers cannot change.
template <Detail Wanted, class V, Line3 L, class Filter, class Answer>
struct Answers {
    VolumeView<V> volume;
    const L* lines;
    Answer* answers;
    Rules rules;
    Filter& filter;

    static void clear(const void* reader, int first, int end) noexcept {
        Answer* const answers = from(reader).answers;
        if constexpr (Wanted == Detail::cell) {
            for (int i = first; i < end; ++i) answers[i] = Answer{};
        } else if (first < end) {
            // A miss that the compiler can see into is stored field by field, and a copy in whole vectors.
            answers[first] = Answer{};
            forgetMemory();
            unsigned char miss[sizeof(Answer)];
            memcpy(miss, answers + first, sizeof miss);
            for (int i = first + 1; i < end; ++i) memcpy(static_cast<void*>(answers + i), miss, sizeof miss);
        }
    }

    template <bool IsWritten>
    static void read(const void* reader, const Findings& found) {
        constexpr std::int32_t firstDoubt = Wanted == Detail::cell ? Findings::inDoubt : Findings::crossed;
        const Answers copy = from(reader);
        for (int f = 0, count = found.count; f < count; ++f) {
            const int axis = found.verdict[f];
            if (axis >= firstDoubt) [[unlikely]] {
                from(reader).settle(found, f);
                continue;
            }
            const Vec3i cell{found.cell[0][f], found.cell[1][f], found.cell[2][f]};
            const V voxel = voxelAt(copy.volume, found.leaf[f], cell);
            if (!copy.accepts(cell, voxel)) {
                from(reader).traceOn(found.ray[f], cell.x, cell.y, cell.z);
            } else {
                copy.template write<IsWritten>(found.ray[f], cell, voxel, axis, [&] { return found.cell[axis][f]; });
            }
        }
    }

    template <bool IsWritten>
    static void readBrick(const void* reader, const BrickFindings& found) {
        if (IsWritten && std::same_as<Filter, AcceptAll> && found.hasVoxels) return;
        const Answers copy = from(reader);
        const PoolCell leaf = copy.volume.pool[found.leaf];
        const int first = found.first;
        for (const int k : SetBits(found.rays)) {
            const int part = found.entry[k] & (partCount - 1);
            const int axis = found.entry[k] >> 6;
            const auto indexOn = [&](int i) { return found.corner[i] + (part >> 2 * i & 3); };
            const Vec3i cell = Vec3i::from(indexOn);
            const V voxel = voxelOf<V>(copy.volume.records, leaf, part);
            if (!copy.accepts(cell, voxel)) {
                from(reader).traceOn(first + k, cell.x, cell.y, cell.z);
            } else {
                copy.template write<IsWritten>(first + k, cell, voxel, axis, [&] { return indexOn(axis); });
            }
        }
    }

    VOXWALK_NOINLINE void traceSingly(std::size_t i, const Vec3i* after = nullptr) const {
        answer(i, firstHit<Wanted>(volume, lines[i], rules, filter, after));
    }

private:
    static const Answers& from(const void* reader) noexcept { return *static_cast<const Answers*>(reader); }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool accepts(const Vec3i& cell, const V& voxel) const {
        if constexpr (readsVisits<Filter, V>) {
            return true;  // such filters never get as far as the kernels
        } else {
            return filter(cell, voxel);
        }
    }

    /// Line `i` enters `cell` along `axis`, after its start. So neither of its numbers on that axis is denormal.
    /// `indexOnAxis()` reads that component of the cell with no branch.
    template <bool IsWritten, class IndexOnAxis>
    VOXWALK_ALWAYS_INLINE void write(int i, const Vec3i& cell, const V& voxel, int axis,
                                     IndexOnAxis indexOnAxis) const noexcept {
        Answer& hit = answers[i];
        if constexpr (Wanted == Detail::cell) {
            hit = true;
        } else {
            if constexpr (!IsWritten) {
                const Passage entry(lines[i], axis, indexOnAxis());
                // g++ would copy the cell through the stack, in pieces that cannot be forwarded.
                hit.cell.x = opaque(cell.x);
                hit.cell.y = opaque(cell.y);
                hit.cell.z = opaque(cell.z);
                storeAt(reinterpret_cast<Word*>(&hit.normal), axis, entry.facing());
                hit.t = entry.enters();
            }
            hit.voxel = voxel;
        }
    }

    /// Goes on after a cell that the filter has rejected. A Vec3i would have to be stored for every cell.
    VOXWALK_NOINLINE void traceOn(int i, std::int32_t x, std::int32_t y, std::int32_t z) const {
        const Vec3i rejected{x, y, z};
        traceSingly(static_cast<std::size_t>(i), &rejected);
    }

    VOXWALK_NOINLINE void settle(const Findings& found, int f) const {
        const auto i = static_cast<std::size_t>(found.ray[f]);
        // The cells of a supercover tie have an order that the kernels do not know.
        if (found.verdict[f] == Findings::unfit || rules.ties == Ties::supercover) return traceSingly(i);
        const Vec3i cell{found.cell[0][f], found.cell[1][f], found.cell[2][f]};
        const FoundVisit<L> exact = findVisit(lines[i], rules, cell);
        if (!exact.exists) return traceSingly(i);
        const V voxel = voxelAt(volume, found.leaf[f], cell);
        if (!accepts(cell, voxel)) return traceSingly(i, &cell);
        answer(i, {cell, exact.visit.normal, exact.visit.tEnter, voxel});
    }

    void answer(std::size_t i, const Hit<ScalarOf<L>, V>& hit) const noexcept {
        if constexpr (Wanted == Detail::cell) {
            answers[i] = static_cast<bool>(hit);
        } else {
            answers[i] = hit;
        }
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// `Answer` is a Hit, or a flag where `Wanted` is Detail::cell.
template <Detail Wanted, class V, Line3 L, class Filter, class Answer>
class Batch {
public:
    static void trace(const VolumeView<V>& volume, const L* lines, Answer* answers, std::size_t count, Rules rules,
                      Filter& filter) {
        const Kernels kernels = count >= smallestBundle && suitsBundles(volume) ? bundleKernels<L>() : Kernels{};
        Rest rest{volume, lines, answers, rules, filter};
        while (kernels.trace != nullptr && count >= smallestBundle) {
            const std::size_t done = traceBundle(kernels, rest, count);
            rest.lines += done;
            rest.answers += done;
            count -= done;
        }
        for (std::size_t i = 0; i < count; ++i) rest.traceSingly(i);
    }

private:
    using Rest = Answers<Wanted, V, L, Filter, Answer>;
    using Kernels = BundleKernels<L>;

    /// Fewer are quicker one by one, as lanes would wait for the longest ray.
    static constexpr std::size_t smallestBundle = 32;

    static bool suitsBundles(const VolumeView<V>& volume) noexcept {
        return !readsVisits<Filter, V> && !volume.pool.empty() && volume.pool.master.level <= deepestBundleLevel;
    }

    /// Traces some of the next `count` lines, and returns how many.
    static std::size_t traceBundle(Kernels kernels, const Rest& rest, std::size_t count) {
        if constexpr (std::same_as<L, Ray3f>) {
            const Vec3i corner = rest.volume.pool.master.corner;
            count = lesser<std::size_t>(count, largestBundle);
            // Rays that start late are right either way, so a sample will do.
            std::uint32_t starts = 0;
            for (std::size_t k = 0; k < 8; ++k) starts |= magnitudeBits(rest.lines[k * count / 8].tMin);
            constexpr std::int32_t exactInFloat = 1 << 23;
            if (starts == 0 && Box3i{Vec3i::all(-exactInFloat), Vec3i::all(exactInFloat)}.contains(corner)) {
                constexpr bool areRecords = Wanted != Detail::cell && fitsInLink<V>;
                static_assert(!areRecords || sizeof(Answer) == sizeof(HitRecord));
                return run<areRecords>(kernels, rest, rest.lines, count, corner.as<float>());
            }
        }
        return traceStandIns(kernels, rest, count);
    }

    VOXWALK_NOINLINE static std::size_t traceStandIns(Kernels kernels, const Rest& rest, std::size_t count) {
        constexpr std::size_t most = 768;
        union Unset {
            Unset() noexcept {}  // NOLINT(modernize-use-equals-default): each ray is written before it is read
            Ray3f rays[most];
        } standIns;
        count = lesser(count, most);
        kernels.makeStandIns(rest.lines, static_cast<int>(count), rest.volume.pool.master.corner, standIns.rays);
        return run<false>(kernels, rest, standIns.rays, count, {});
    }

    template <bool IsWritten>
    static std::size_t run(Kernels kernels, const Rest& rest, const Ray3f* rays, std::size_t count,
                           const Vec3f& corner) {
        const PoolView& pool = rest.volume.pool;
        kernels.trace(pool, {.rays = rays,
                             .count = static_cast<int>(count),
                             .corner = corner,
                             .bounds = Place{{}, pool.master.level}.boxOfParts(rangeOf(pool.occupancy[masterCell])),
                             .ties = rest.rules.ties,
                             .areEndsOpen = rest.rules.ends == Ends::open,
                             .readsVoxels = Wanted != Detail::cell,
                             .hits = IsWritten ? reinterpret_cast<HitRecord*>(rest.answers) : nullptr,
                             .wordRecords = sizeof(V) == sizeof(Word) ? rest.volume.records : nullptr,
                             .lines = rest.lines,
                             .lineSize = sizeof(L),
                             .answers = rest.answers,
                             .answerSize = sizeof(Answer),
                             .reader = &rest,
                             .clear = Rest::clear,
                             .read = Rest::template read<IsWritten>,
                             .readBrick = Rest::template readBrick<IsWritten>});
        return count;
    }
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// An array, vector or span of 3D lines of one type.
template <class R>
concept LineRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Line3<std::ranges::range_value_t<R>>;

/// The scalar type of the lines in a LineRange.
template <LineRange R>
using ScalarOfRange = ScalarOf<std::ranges::range_value_t<R>>;

/// An array, vector or span of `T` that can be written to.
template <class R, class T>
concept RangeToFill = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                      std::same_as<std::ranges::range_reference_t<R>, T&>;

/// An array, vector or span of `std::uint8_t`, `bool` or another integer type that can be written to.
template <class R>
concept FlagRange = RangeToFill<R, std::ranges::range_value_t<R>> && std::integral<std::ranges::range_value_t<R>>;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

template <Detail Wanted, class V, class Lines, class Answers, class Filter>
std::size_t traceBatch(const VolumeView<V>& volume, const Lines& lines, Answers& answers, Rules rules, Filter& filter) {
    const auto count = lesser<std::size_t>(std::ranges::size(lines), std::ranges::size(answers));
    Batch<Wanted, V, std::ranges::range_value_t<Lines>, Filter, std::ranges::range_value_t<Answers>>::trace(
        volume, std::ranges::data(lines), std::ranges::data(answers), count, rules, filter);
    return count;
}

}  // namespace detail

/// The first cell of `walk(line, rules)` that is occupied and that `filter` accepts, with its normal and its tEnter.
///
/// An invalid line misses. The cost does not grow with the number of empty cells crossed. Like every query, it never
/// allocates, locks or starts a thread, and throws only what the filter throws.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, CellFilter<ScalarOf<L>, VoxelOf<Vol>> Filter = AcceptAll>
[[nodiscard]] VOXWALK_INLINE Hit<ScalarOf<L>, VoxelOf<Vol>> traceCell(const Vol& volume, const L& line,
                                                                      Rules rules = {}, Filter filter = {}) {
    return detail::firstHit<detail::Detail::entry>(volume.view(), line, rules, filter);
}

/// Whether traceCell would hit. It is quicker, as it needs no face, time or voxel.
VOXWALK_MAY_CALL_HOST
template <Volume Vol, Line3 L, CellFilter<ScalarOf<L>, VoxelOf<Vol>> Filter = AcceptAll>
[[nodiscard]] VOXWALK_INLINE bool occluded(const Vol& volume, const L& line, Rules rules = {}, Filter filter = {}) {
    return static_cast<bool>(detail::firstHit<detail::Detail::cell>(volume.view(), line, rules, filter));
}

/// Sets each of `hits` to what traceCell returns for that line, bit for bit, and returns how many it set: the size of
/// the shorter range.
///
/// It runs on the calling thread, and takes the lines in no fixed order. It is fastest with a few thousand lines or
/// more, and where runs of 16 to 64 are neighbours, as the pixels of a 4 x 4 or an 8 x 8 square are.
template <Volume Vol, LineRange Lines, RangeToFill<Hit<ScalarOfRange<Lines>, VoxelOf<Vol>>> Hits,
          CellFilter<ScalarOfRange<Lines>, VoxelOf<Vol>> Filter = AcceptAll>
std::size_t traceCells(const Vol& volume, const Lines& lines, Hits&& hits, Rules rules = {}, Filter filter = {}) {
    return detail::traceBatch<detail::Detail::entry>(volume.view(), lines, hits, rules, filter);
}

/// Sets each of `flags` to 1 if that line is occluded and to 0 if not. Otherwise it is like traceCells.
template <Volume Vol, LineRange Lines, FlagRange Flags,
          CellFilter<ScalarOfRange<Lines>, VoxelOf<Vol>> Filter = AcceptAll>
std::size_t occluded(const Vol& volume, const Lines& lines, Flags&& flags, Rules rules = {}, Filter filter = {}) {
    return detail::traceBatch<detail::Detail::cell>(volume.view(), lines, flags, rules, filter);
}

}  // namespace voxwalk::inline VOXWALK_ISA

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
    [[nodiscard]] VOXWALK_TAGGED static Rotation fromQuaternion(double w, double x, double y, double z) {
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

    /// A turn about `axis`, of any length, by the right-hand rule. Throws as fromQuaternion does.
    [[nodiscard]] VOXWALK_TAGGED static Rotation about(const Vec3d& axis, double radians) {
        requireLength(detail::unfusedDot(axis, axis));
        const Vec2d half = detail::pointOnCircle(radians / 2);
        const Vec3d vector = detail::times(detail::normalised(axis), half.y);
        return fromQuaternion(half.x, vector.x, vector.y, vector.z);
    }

    /// `vector`, turned.
    [[nodiscard]] VOXWALK_INLINE Vec<T, 3> apply(const Vec<T, 3>& vector) const noexcept {
        return Vec<T, 3>::from(
            [&](int i) { return detail::unfusedDot({axes_[0][i], axes_[1][i], axes_[2][i]}, vector); });
    }

    /// `vector`, turned back.
    [[nodiscard]] VOXWALK_INLINE Vec<T, 3> undo(const Vec<T, 3>& vector) const noexcept {
        return Vec<T, 3>::from([&](int i) { return detail::unfusedDot(axes_[i], vector); });
    }

private:
    VOXWALK_TAGGED static double requireLength(const double& squared) {
        if (!detail::isFinite(squared) || detail::exponentOf(squared) < -1000) {
            detail::fail(
                std::invalid_argument("voxwalk: a rotation must be finite, and its axis or quaternion not zero"));
        }
        return squared;
    }

    Vec<T, 3> axes_[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
};

/// Where a volume lies in the world: its cells are scaled, then rotated about cell space's origin, then translated.
///
/// Conversions keep `t`. They are rounded in `T`, and queries are exact for the converted line.
template <class T>
class Placement {
public:
    using Point = Vec<T, 3>;  ///< A point or direction, in either space.

    /// Cell space is the world.
    constexpr Placement() = default;

    /// `scale` is the size of a cell on each of the volume's own axes. Throws std::invalid_argument unless it is
    /// positive and finite, and the translation finite.
    VOXWALK_TAGGED Placement(const Rotation<T>& rotation, const Point& scale, const Point& translation)
        : rotation_(rotation), scaling_({}, scale), translation_(translation) {
        if (!isValid(Ray<T, 3>{translation, {}})) {
            detail::fail(std::invalid_argument("voxwalk: a placement's translation must be finite"));
        }
    }

    /// The same scale on every axis.
    VOXWALK_TAGGED Placement(const Rotation<T>& rotation, T scale, const Point& translation)
        : Placement(rotation, Point::all(scale), translation) {}

    /// A world point in cell space.
    [[nodiscard]] VOXWALK_INLINE Point toCells(const Point& point) const noexcept {
        return directionToCells(detail::minus(point, translation_));
    }

    /// A world direction in cell space.
    [[nodiscard]] VOXWALK_INLINE Point directionToCells(const Point& direction) const noexcept {
        return scaling_.directionToCells(rotation_.undo(direction));
    }

    /// A world ray in cell space, with the same times. An invalid one stays as it is.
    [[nodiscard]] VOXWALK_INLINE Ray<T, 3> toCells(const Ray<T, 3>& ray) const noexcept {
        return isValid(ray) ? Ray<T, 3>{toCells(ray.origin), directionToCells(ray.direction), ray.tMin, ray.tMax} : ray;
    }

    /// A world segment in cell space. An invalid one stays as it is.
    [[nodiscard]] VOXWALK_INLINE Segment<T, 3> toCells(const Segment<T, 3>& segment) const noexcept {
        return isValid(segment) ? Segment<T, 3>{toCells(segment.from), toCells(segment.to)} : segment;
    }

    /// A point of cell space in the world.
    [[nodiscard]] VOXWALK_INLINE Point toWorld(const Point& point) const noexcept {
        return detail::plus(translation_, rotation_.apply(scaling_.toWorld(point)));
    }

    /// The normal of a cell's face in the world, of length one. A zero normal stays zero.
    [[nodiscard]] VOXWALK_INLINE Point normalToWorld(const Vec3i& normal) const noexcept {
        return rotation_.apply(normal.as<T>());
    }

    /// The world box around `cells`, such as a volume's bounds: what BinnedObjects takes.
    [[nodiscard]] VOXWALK_TAGGED Box<T, 3> boundsInWorld(const Box3i& cells) const noexcept {
        Box<T, 3> bounds{Point::all(0), Point::all(0)};
        for (int corner = 0; corner < 8; ++corner) {
            const Vec3i at = Vec3i::from([&](int i) { return (corner >> i & 1) != 0 ? cells.max[i] : cells.min[i]; });
            const Point point = toWorld(at.as<T>());
            for (int i = 0; i < 3; ++i) {
                bounds.min[i] = corner == 0 ? point[i] : detail::lesser(bounds.min[i], point[i]);
                bounds.max[i] = corner == 0 ? point[i] : detail::greater(bounds.max[i], point[i]);
            }
        }
        return bounds;
    }

private:
    Rotation<T> rotation_;
    Grid<T, 3> scaling_;
    Point translation_;
};

using Rotation3f = Rotation<float>;     ///< A `float` rotation.
using Rotation3d = Rotation<double>;    ///< A `double` rotation.
using Placement3f = Placement<float>;   ///< A `float` placement.
using Placement3d = Placement<double>;  ///< A `double` placement.

/// The first occupied cell of a placed volume. It is false for a miss, as the default one is.
template <class T, class V>
struct PlacedHit {
    Hit<T, V> local;   ///< The cell, its face and its voxel, in the volume's own space.
    Vec<T, 3> point;   ///< Where the line enters the cell, in the world.
    Vec<T, 3> normal;  ///< That face's unit normal in the world. Zero if the line starts inside.
    T t = 0;           ///< When the world line enters the cell.

    /// Whether anything was hit.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return static_cast<bool>(local); }
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {

/// The first occupied cell that the world line `line` meets in `volume`, which lies at `placement`.
///
/// Rules and the filter are those of traceCell, and apply in cell space. The world point is rounded, so start a
/// secondary ray into the same volume from `hitPoint(placement.toCells(line), hit.local)`.
template <Volume V, Line3 L, class Filter = AcceptAll>
[[nodiscard]] PlacedHit<ScalarOf<L>, VoxelOf<V>> traceCell(const V& volume, const Placement<ScalarOf<L>>& placement,
                                                           const L& line, Rules rules = {}, Filter filter = {}) {
    const L inCells = placement.toCells(line);
    const auto hit = traceCell(volume, inCells, rules, filter);
    if (!hit) return {};
    return {hit, placement.toWorld(hitPoint(inCells, hit)), placement.normalToWorld(hit.normal), hit.t};
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== query/sweep.hpp ====
// Moving a box until it meets something solid, and sliding along what it meets.

#include <cstdint>

// ==== query/box_path.hpp ====
// The cells that a moving box overlaps at each instant, and where it comes to rest. It knows nothing of what is solid.

#include <cstdint>

// ==== query/overlap.hpp ====
// Whether a box at rest meets anything solid.

#include <cstdint>

// ==== query/solids.hpp ====
// What boxes collide with: the occupied cells of a volume, or the caller's own.
//
// Both kinds answer two questions about a box of cells in the index range. `find` says whether a cell of it is solid,
// and stores one that is. `mayHold` errs toward yes, and costs little however large the box is.

#include <concepts>
#include <cstdint>

namespace voxwalk {

/// A function that says whether a cell is solid.
template <class F>
concept SolidTest = std::predicate<const F&, Vec3i>;

/// A SolidTest that is asked only about cells in `bounds`. No cell outside them is solid.
template <SolidTest F>
struct BoundedSolids {
    Box3i bounds;  ///< The cells that may be solid.
    F isSolid;     ///< Says which of them are.
};

/// Deduces the function's type.
template <class F>
BoundedSolids(Box3i, F) -> BoundedSolids<F>;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

class PoolSolids {
public:
    explicit PoolSolids(const PoolView& pool) noexcept : pool_(pool) {}

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE bool find(const Box3i& cells, Vec3i& found) const noexcept {
        if (cells.empty()) return false;
        auto isClear = [&](const PoolCell& leaf, const Place& place) {
            const std::uint64_t parts = leaf.occupancy == 0 ? 0 : leaf.occupancy & place.partsMeeting(cells);
            if (parts != 0) found = intersection(place.part(lowestBit(parts)).box(), cells).min;
            return parts == 0;
        };

        // Most boxes are small, and one straight descent reaches the smallest pool cell that holds all of one.
        const Offset first = pool_.offsetOf(cells.min);
        const Offset last = pool_.offsetOf(cells.max - Vec3i::all(1));
        const int level = highestBit((first.x ^ last.x) | (first.y ^ last.y) | (first.z ^ last.z) | 1) / 2;
        if (level >= pool_.master.level) return !forEachLeaf(pool_, cells, isClear);
        if (!pool_.reaches(first)) return false;
        const PoolView::Found around = pool_.find(first, level);
        const std::uint32_t index = around.index;
        const Place holder = placeAround(cells.min, around.level);
        if (pool_.form[index] == Form::branch) return !visitLeavesOf(pool_, index, holder, cells, isClear);
        return !isClear(pool_[index], holder);
    }

    [[nodiscard]] bool mayHold(const Box3i& cells) const noexcept {
        Vec3i found;
        return find(cells, found);
    }

private:
    PoolView pool_;
};

template <SolidTest F>
class TestedSolids {
public:
    TestedSolids(const Box3i& bounds, const F& isSolid) noexcept : bounds_(bounds), isSolid_(&isSolid) {}

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool find(const Box3i& cells, Vec3i& found) const {
        const Box3i asked = intersection(cells, bounds_);
        if (asked.empty()) return false;
        for (std::int32_t z = asked.min.z; z < asked.max.z; ++z) {
            for (std::int32_t y = asked.min.y; y < asked.max.y; ++y) {
                for (std::int32_t x = asked.min.x; x < asked.max.x; ++x) {
                    if (!(*isSolid_)(Vec3i{x, y, z})) continue;
                    found = {x, y, z};
                    return true;
                }
            }
        }
        return false;
    }

    [[nodiscard]] bool mayHold(const Box3i& cells) const noexcept { return !intersection(cells, bounds_).empty(); }

private:
    Box3i bounds_;
    const F* isSolid_;
};

template <Volume V>
PoolSolids solidsOf(const V& volume) noexcept {
    return PoolSolids(volume.view().pool);
}

template <SolidTest F>
TestedSolids<F> solidsOf(const F& isSolid) noexcept {
    return {indexRange(), isSolid};
}

template <SolidTest F>
TestedSolids<F> solidsOf(const BoundedSolids<F>& solids) noexcept {
    return {solids.bounds, solids.isSolid};
}

}  // namespace detail

/// What a box can collide with: an OctreeVolume, a VolumeView, a SolidTest or BoundedSolids.
template <class W>
concept World = requires(const W& world) { detail::solidsOf(world); };

}  // namespace voxwalk::inline VOXWALK_ISA

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// Whether `box` is finite and has an interior.
template <Real T>
VOXWALK_INLINE bool isSolidBox(const Box<T, 3>& box) noexcept {
    const auto spans = [&](int i) {
        const std::int64_t endless = rankOf(infinity<T>);
        const std::int64_t low = rankOf(box.min[i]);
        const std::int64_t high = rankOf(box.max[i]);
        return -endless < low && low < high && high < endless;
    };
    return spans(0) && spans(1) && spans(2);
}

/// The least whole number that is not below a position.
VOXWALK_INLINE std::int32_t ceilingOf(const Position& position) noexcept { return position.cell(false) + 1; }

}  // namespace detail

/// The cells of the index range that `box` overlaps: those whose interiors meet its own. Touching is not overlapping.
///
/// A box that is empty, flat or not finite overlaps none.
template <detail::Real T>
[[nodiscard]] Box3i overlappedCells(const Box<T, 3>& box) noexcept {
    if (!detail::isSolidBox(box)) return {};
    const auto positionOf = [](const T& face) { return detail::positionOf(detail::widened(face), false); };
    const Box3i cells{Vec3i::from([&](int i) { return positionOf(box.min[i]).floor; }),
                      Vec3i::from([&](int i) { return detail::ceilingOf(positionOf(box.max[i])); })};
    return intersection(cells, indexRange());
}

/// Whether `box` overlaps a solid cell of `world`. In a volume, empty space costs nothing.
template <World W, detail::Real T>
[[nodiscard]] bool overlaps(const W& world, const Box<T, 3>& box) {
    Vec3i found;
    return detail::solidsOf(world).find(overlappedCells(box), found);
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== query/span.hpp ====
// Rounding a moved box, one axis at a time, so that it keeps its size and enters no cell that the exact box is not in.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A box's two faces on one axis.
struct Span {
    double back;
    double front;
};

/// `span`, mirrored if `flip` is -1. It works on bits, as the sign of a motion is too random to branch on.
VOXWALK_ALWAYS_INLINE Span flipped(const Span& span, std::int64_t flip) noexcept {
    const std::uint64_t swapAndNegate =
        (bitsOf(span.back) ^ bitsOf(span.front) ^ FloatFormat<double>::sign) & std::uint64_t(flip);
    return {__builtin_bit_cast(double, bitsOf(span.back) ^ swapAndNegate),
            __builtin_bit_cast(double, bitsOf(span.front) ^ swapAndNegate)};
}

/// `span` with each face rounded to T, and inward of the planes `low` and `high` if those are in the index range.
template <Real T>
Span roundedInward(const Span& span, std::int32_t low, std::int32_t high) noexcept {
    const auto notPast = [](double face, std::int32_t plane) -> double {
        const auto largest = static_cast<double>(withRank<T>(rankOf(infinity<T>) - 1));
        const double limit = plane > indexLimit ? largest : plane;
        const auto rounded = static_cast<T>(clamped(face, -largest, limit));
        return rounded > limit ? withRank<T>(rankOf(rounded) - 1) : rounded;
    };
    return {-notPast(-span.back, -low), notPast(span.front, high)};
}

/// Counts in the spacing of T at the distance of `low` and `high`, every multiple of which between them is a T. The
/// width is rounded down to it, and is then a multiple of every finer spacing too. So it changes again only at a new
/// greatest distance, and in all by less than one spacing there.
template <Real T>
VOXWALK_NOINLINE Span roundedRigidly(Span wanted, double width, std::int32_t low, std::int32_t high) noexcept {
    const int exponent = highestBit(static_cast<std::uint32_t>(greater(~low, high - 1) | 1));
    const int bits = FloatFormat<T>::fractionBits - exponent;
    const bool holdsEveryPlane = bits >= 0 && -indexLimit <= low && high <= indexLimit;
    if (!holdsEveryPlane) return roundedInward<T>(wanted, low, high);

    const auto perCell = powerOfTwo<double>(bits);
    const auto spacing = powerOfTwo<double>(-bits);
    const std::int64_t steps = greater(static_cast<std::int64_t>(width * perCell), std::int64_t{1});
    const double front = clamped<double>(wanted.front, low, high) * perCell;
    const auto whole = static_cast<std::int64_t>(front);
    const std::int64_t nearest = whole + static_cast<std::int64_t>(2 * (front - static_cast<double>(whole)));
    const std::int64_t at = greater(nearest, (std::int64_t{low} << bits) + steps);
    return {static_cast<double>(at - steps) * spacing, static_cast<double>(at) * spacing};
}

/// Two values of T near `wanted`, which are `width` apart and between the planes `low` and `high`.
///
/// Rounding each face by itself nearly always gives that. Were it trusted, the width would wander, until the box no
/// longer fitted a gap of its own size.
template <Real T>
VOXWALK_ALWAYS_INLINE Span roundedSpan(const Span& wanted, double width, std::int32_t low, std::int32_t high) noexcept {
    const double back = opaque(static_cast<T>(wanted.back));
    const double front = opaque(static_cast<T>(wanted.front));
    if (low <= back && front <= high && opaque(front) - back == width) [[likely]] {
        return {back, front};
    }
    return roundedRigidly<T>(wanted, width, low, high);
}

/// Adds `motion` to an ordinary `box`, if that keeps its size. Rounding is monotonic, so it crosses no plane.
template <Real T>
VOXWALK_ALWAYS_INLINE bool movesRigidly(Box<T, 3>& box, const Vec<T, 3>& motion) noexcept {
    Box<T, 3> moved;
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        moved.min[i] = opaque(box.min[i] + motion[i]);
        moved.max[i] = opaque(box.max[i] + motion[i]);
        if (opaque(double{moved.max[i]} - moved.min[i]) != opaque(double{box.max[i]} - box.min[i])) return false;
    }
    box = moved;
    return true;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Whether each number is zero, or neither tiny nor huge, as nearly all are. Such numbers are tame, and their sums stay
/// within the index range and where T holds every plane.
template <Real T>
VOXWALK_ALWAYS_INLINE bool areOrdinary(const Box<T, 3>& box, const Vec<T, 3>& motion) noexcept {
    constexpr int limit = std::same_as<T, float> ? 22 : 28;
    const auto isOrdinary = [&](int i) {
        return isModest<limit>(box.min[i]) && isModest<limit>(box.max[i]) && isModest<limit>(motion[i]);
    };
    return isOrdinary(0) && isOrdinary(1) && isOrdinary(2);
}

/// A solid box with a finite motion, mirrored to move forward on every axis, as a MirroredLine is.
///
/// Its two corners are then rays. The leading one enters layers of cells, and the trailing one leaves them. Boxes of
/// cells here are mirrored too, and stop just outside the index range. `IsOrdinary` promises areOrdinary.
template <Real T, bool IsOrdinary>
class BoxPath {
public:
    VOXWALK_ALWAYS_INLINE BoxPath(const Box<T, 3>& box, const Vec<T, 3>& motion) noexcept {
        const auto wide = [](const T& value) { return IsOrdinary ? static_cast<double>(value) : widened(value); };
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            const double low = wide(box.min[i]);
            const double high = wide(box.max[i]);
            flip_[i] = -static_cast<std::int32_t>(bitsOf(motion[i]) / FloatFormat<T>::sign);
            sign_[i] = signOf(wide(motion[i]));
            const Span span = mirrored({low, high}, i);
            trailing_[i] = span.back;
            leading_[i] = span.front;
            speed_[i] = magnitudeOf(wide(motion[i]));
        }
        if constexpr (!IsOrdinary) {
            isTame_ = MirroredLine<3>(rayOf(trailing_)).isTame && MirroredLine<3>(rayOf(leading_)).isTame;
        }
    }

    /// The cells of the index range that the mirrored `cells` stand for.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i unmirrored(const Box3i& cells) const noexcept {
        return IsOrdinary ? flipped(cells, flip_) : mirroredBox(cells, flip_);
    }

    /// The outward normal of a cell that is entered on all of `axes` at once: the face that a ray would enter by.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Vec3i normalOf(Axes axes) const noexcept {
        if ((axes & (axes - 1)) != 0) [[unlikely]] {
            axes = lastOfTie(axes, axisIf(0, flip_.x != 0) | axisIf(1, flip_.y != 0) | axisIf(2, flip_.z != 0));
        }
        return detail::normalOf(axes, flip_);
    }

    /// When the leading face of a moving axis reaches `plane`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Instant entering(int axis, std::int32_t plane) const noexcept {
        return {static_cast<double>(plane), leading_[axis], speed_[axis], 0};
    }

    /// When the trailing face does.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Instant leaving(int axis, std::int32_t plane) const noexcept {
        return {static_cast<double>(plane), trailing_[axis], speed_[axis], 0};
    }

    /// The sign of a - b.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE int order(const Instant& a, const Instant& b) const noexcept {
        return compare(a, b, isTame());
    }

    /// Those of `axes`, which all move, whose leading faces reach their `planes` first.
    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE Axes soonest(Axes axes, Vec3i planes) const noexcept {
        return lineOf(leading_).soonest(axes, planes);
    }

    /// The cells that it overlaps before it moves.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i firstCells() const noexcept {
        return {Vec3i::from([this](int i) { return cellOf(trailing_[i]); }),
                Vec3i::from([this](int i) { return -cellOf(-leading_[i]); })};
    }

    /// The cells that it overlaps after the whole motion.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Box3i lastCells() const noexcept {
        if constexpr (IsOrdinary) {
            // Rounding is monotonic, so a rounded sum has the floor of the exact one, unless it lands on a plane.
            Box3i cells;
            double clearance = 0;  // negative if in doubt
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                const double back = opaque(trailing_[i] + speed_[i]);
                const double front = opaque(leading_[i] + speed_[i]);
                cells.min[i] = cellOf(back);
                cells.max[i] = -cellOf(-front);
                const double room = lesser(back - cells.min[i], cells.max[i] - front);
                // Any room or speed but zero is more than 2^-200.
                clearance = lesser(opaque(room) - opaque(lesser(speed_[i], opaque(0x1p-200))), clearance);
            }
            if (clearance >= 0) return cells;
        }
        return cellsAt(instantAt(1));
    }

    /// The cells that it overlaps at `when`.
    [[nodiscard]] VOXWALK_NOINLINE Box3i cellsAt(const Instant& when) const noexcept {
        const MirroredLine<3> back = lineOf(trailing_);
        const MirroredLine<3> front = lineOf(leading_);
        Box3i cells = firstCells();
        for (const int axis : SetBits(front.moving)) {
            cells.min[axis] = positionAt(back, axis, when).floor;
            cells.max[axis] = ceilingOf(positionAt(front, axis, when));
        }
        return cells;
    }

    /// The moving axes on which it starts with its leading face on the far side of `first`, its firstCells.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Axes touching(const Box3i& first) const noexcept {
        const auto touches = [&](int i) {
            // The ordinary test need not wait for `first`.
            const bool isOnPlane =
                IsOrdinary ? isWhole(-leading_[i]) : rankOf(leading_[i]) == rankOf(static_cast<double>(first.max[i]));
            return axisIf(i, isOnPlane) & axisIf(i, moves(i));
        };
        return touches(0) | touches(1) | touches(2);
    }

    /// The rounded time of `entering(axis, plane)`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE double timeOf(int axis, std::int32_t plane) const noexcept {
        if (!isTame()) return Clock<Ray3d>(rayOf(leading_)).atPlane(axis, plane);
        return (plane - leading_[axis]) / speed_[axis];
    }

    /// Moves `box`, the one that it was made from, to about the time `t`, where the exact box overlaps `cells` and has
    /// its leading faces on their far side on the axes `flush`. The result overlaps no other cell.
    VOXWALK_ALWAYS_INLINE void place(Box<T, 3>& box, double t, const Box3i& cells, Axes flush) const noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            if (!IsOrdinary && !moves(i)) continue;  // an ordinary axis at rest comes out as it was
            const double travel = opaque(t * speed_[i]);
            const double width = opaque(leading_[i] - trailing_[i]);
            const Span wanted = hasBit(flush, i) ? Span{cells.max[i] - width, static_cast<double>(cells.max[i])}
                                                 : Span{trailing_[i] + travel, leading_[i] + travel};
            const Span span = mirrored(roundedSpan<T>(wanted, width, cells.min[i], cells.max[i]), i);
            box.min[i] = static_cast<T>(span.back + 0.0);  // never -0
            box.max[i] = static_cast<T>(span.front + 0.0);
        }
    }

private:
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isTame() const noexcept { return IsOrdinary || isTame_; }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool moves(int axis) const noexcept { return bitsOf(speed_[axis]) != 0; }

    /// Products are quickest, but would flush a denormal.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Span mirrored(const Span& span, int axis) const noexcept {
        if constexpr (!IsOrdinary) return flipped(span, flip_[axis]);
        const double a = opaque(span.back * sign_[axis]);
        const double b = opaque(span.front * sign_[axis]);
        return {opaque(lesser(a, b)), opaque(greater(a, b))};
    }

    VOXWALK_ALWAYS_INLINE static std::int32_t cellOf(double coordinate) noexcept {
        return IsOrdinary ? static_cast<std::int32_t>(floorOf(coordinate)) : positionOf(coordinate, false).floor;
    }

    [[nodiscard]] Ray3d rayOf(const double (&corner)[3]) const noexcept { return {corner, speed_}; }

    /// A corner's line. It is asked about the other corner's instants, so it is tame only if both are.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE MirroredLine<3> lineOf(const double (&corner)[3]) const noexcept {
        if constexpr (IsOrdinary) return {rayOf(corner), Plain{}};
        MirroredLine<3> line(rayOf(corner));
        line.isTame = isTame();
        return line;
    }

    double trailing_[3];
    double leading_[3];
    double speed_[3];
    double sign_[3];
    Vec3i flip_;
    bool isTame_ = true;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== query/contact.hpp ====
// Putting a box back on the faces that rounding has pushed it into.
//
// A box that is kept in metres, or as a centre and a half-size, is rounded again on every tick. Where it rested on a
// floor it may then be a hair inside, and a cell that it starts in would not stop it. So a sweep first looks at each
// face that reaches only a hair into its outermost layer of cells. If that layer holds a solid, the face goes back.
//
// A box that is a hair into the floor may also be a hair past the joint between two floor cells. The cell beyond that
// joint is in the layers of both faces, and only one of them has to go back. So the shallow layers are first all taken
// off, and then put on again one at a time, the deepest first. A cell that several share falls to the shallowest.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A face that is less than this far into a cell was put there by rounding: 1/256, or from four to eight ulps.
template <Real T>
VOXWALK_ALWAYS_INLINE double contactTolerance(double face) noexcept {
    return greater(0x1p-8, magnitudeOf(face) * powerOfTwo<double>(2 - FloatFormat<T>::fractionBits));
}

/// Whether any face of an ordinary box is within the tolerance past a plane. Nearly always, none is.
template <Real T>
VOXWALK_ALWAYS_INLINE bool hasShallowFace(const Box<T, 3>& box) noexcept {
    bool isAnyShallow = false;
    const auto look = [&](double face) VOXWALK_INLINE_LAMBDA {
        const double depth = face - static_cast<double>(floorOf(face));
        isAnyShallow |= lesser(depth, contactTolerance<T>(face) - depth) > 0;
    };
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        look(-double{box.min[i]});
        look(double{box.max[i]});
    }
    return isAnyShallow;
}

/// One of the six faces of a box. Its numbers are mirrored so that the face is at the front.
struct BoxFace {
    int axis = 0;
    std::int32_t flip = 0;   ///< -1 for the face at `min`, and 0 for the one at `max`.
    std::int32_t plane = 0;  ///< The last one that it has passed.
    double depth = 0;        ///< How far past that it is.

    template <Real T>
    [[nodiscard]] Span spanOf(const Box<T, 3>& box) const noexcept {
        return flipped({widened(box.min[axis]), widened(box.max[axis])}, flip);
    }

    /// Moves that side of `cells` outward by so many layers.
    void extend(Box3i& cells, std::int32_t layers) const noexcept {
        if (flip != 0) {
            cells.min[axis] -= layers;
        } else {
            cells.max[axis] += layers;
        }
    }

    /// The layer just outside that side of `cells`.
    [[nodiscard]] Box3i layerBeyond(Box3i cells) const noexcept {
        cells.min[axis] = flip != 0 ? cells.min[axis] - 1 : cells.max[axis];
        cells.max[axis] = cells.min[axis] + 1;
        return cells;
    }
};

/// The faces of a solid box that are within the tolerance past a plane, the deepest first.
class ShallowFaces {
public:
    template <Real T>
    explicit ShallowFaces(const Box<T, 3>& box) noexcept {
        for (int axis = 0; axis < 3; ++axis) {
            for (BoxFace face : {BoxFace{axis, -1}, BoxFace{axis, 0}}) {
                const auto [back, front] = face.spanOf(box);
                const auto [plane, isOnPlane] = positionOf(front, false);
                if (isOnPlane || plane < -indexLimit || plane >= indexLimit) continue;
                face.plane = plane;
                face.depth = front - plane;
                // Most of the box is on the near side of the plane, so that it always keeps a layer.
                if (face.depth < contactTolerance<T>(front) && face.depth < plane - back) insert(face);
            }
        }
    }

    [[nodiscard]] const BoxFace* begin() const noexcept { return faces_; }
    [[nodiscard]] const BoxFace* end() const noexcept { return faces_ + count_; }

private:
    void insert(const BoxFace& face) noexcept {
        int at = count_++;
        for (; at > 0 && faces_[at - 1].depth < face.depth; --at) faces_[at] = faces_[at - 1];
        faces_[at] = face;
    }

    BoxFace faces_[6];
    int count_ = 0;
};

/// Moves `box` back until `face` lies on its plane. The opposite face follows, but enters no
/// new cell: a box that was rounded to more than its gap shrinks to fit.
template <Real T>
void putBack(Box<T, 3>& box, const BoxFace& face) noexcept {
    const Span span = face.spanOf(box);
    const std::int32_t low = positionOf(span.back, false).floor;
    const std::int32_t high = face.plane;
    double width = opaque(span.front - span.back);
    if (low >= -indexLimit) width = lesser(width, static_cast<double>(high) - low);
    const Span moved = flipped(roundedSpan<T>({high - width, static_cast<double>(high)}, width, low, high), face.flip);
    box.min[face.axis] = static_cast<T>(moved.back + 0.0);  // never -0
    box.max[face.axis] = static_cast<T>(moved.front + 0.0);
}

/// Puts each face of a solid `box` that is within the tolerance inside one of `solids` back on that solid's face.
template <Real T, class Solids>
VOXWALK_NOINLINE void restoreContacts(const Solids& solids, Box<T, 3>& box) {
    const ShallowFaces faces(box);
    Box3i cells = overlappedCells(box);
    for (const BoxFace& face : faces) face.extend(cells, -1);
    for (const BoxFace& face : faces) {
        if (Vec3i solid; solids.find(face.layerBeyond(cells), solid)) {
            putBack(box, face);
        } else {
            face.extend(cells, 1);
        }
    }
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk {

/// Where a sweep ended. It is true if a cell stopped the box.
template <class T>
struct SweepResult {
    Box<T, 3> box;  ///< The box after the move, whether it was stopped or not.
    Vec3i cell;     ///< The cell that stopped it; any one of them, if several did at once.
    Vec3i normal;   ///< The outward normal of the face that it rests on. Zero if nothing stopped it.
    T t = 0;        ///< The fraction of the motion that it moved.

    /// Whether a cell stopped it.
    VOXWALK_INLINE constexpr explicit operator bool() const noexcept { return normal != Vec3i{}; }
};

/// Where a move-and-slide ended.
template <class T>
struct SlideResult {
    Box<T, 3> box;  ///< The box after the move.
    Vec3i normal;   ///< The sum of the normals that stopped it, at most one an axis. With y up, `y == 1` is a floor.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// Looks for the first solid cell on a BoxPath. A stretch of the path is given by the cells overlapped at its two ends.
template <Real T, bool IsOrdinary, class Solids>
class Sweeper {
public:
    VOXWALK_ALWAYS_INLINE Sweeper(const Solids& solids, const Box<T, 3>& box, const Vec<T, 3>& motion) noexcept
        : solids_(solids), path_(box, motion) {}

    /// Takes a result that holds the box at the start.
    VOXWALK_ALWAYS_INLINE void run(const Vec<T, 3>& motion, SweepResult<T>& result) const {
        Box3i first = path_.firstCells();
        // A box that rests on something is stopped here, before any time has to be compared.
        if (const Axes touching = path_.touching(first); touching != 0 && !enter(first, touching, result)) return;
        const Box3i last = path_.lastCells();
        // One branch where == would take three. The copies for `search` let the originals stay in registers.
        const bool entersNothing =
            ((first.max.x ^ last.max.x) | (first.max.y ^ last.max.y) | (first.max.z ^ last.max.z)) == 0;
        if (!entersNothing &&
            (isShort(first, last) ? stepThrough(first, last, result) : search(Box3i(first), Box3i(last), result)))
            return;
        result.t = 1;
        if (!IsOrdinary || !movesRigidly(result.box, motion)) path_.place(result.box, 1, last, 0);
    }

private:
    /// Up to this many layers on each axis, stepping through them costs less than trying to skip them.
    static constexpr std::int64_t shortStretch = 4;

    VOXWALK_ALWAYS_INLINE static bool isShort(const Box3i& from, const Box3i& to) noexcept {
        const auto isNear = [&](int i) {
            return to.min[i] <= from.min[i] + shortStretch && to.max[i] <= from.max[i] + shortStretch;
        };
        return isNear(0) && isNear(1) && isNear(2);
    }

    /// Halves a stretch until it is clear or short. Returns whether the box stops in it.
    VOXWALK_NOINLINE bool search(const Box3i& from, const Box3i& to, SweepResult<T>& result) const {
        if (!mayStop(from, to)) return false;
        if (isShort(from, to)) return stepThrough(from, to, result);
        const Box3i middle = path_.cellsAt(halfway(from, to));
        return search(from, middle, result) || search(middle, to, result);
    }

    /// Whether anything may be solid in the bounds of a stretch, leaving out the cells overlapped at its start.
    [[nodiscard]] bool mayStop(const Box3i& from, const Box3i& to) const {
        for (int i = 0; i < 3; ++i) {
            Box3i ahead{from.min, to.max};
            ahead.min[i] = from.max[i];
            if (solids_.mayHold(path_.unmirrored(ahead))) return true;
        }
        return false;
    }

    /// When the face with the most planes to cross has crossed half of them. One that is outside the index range has
    /// none, so it is not always a leading one.
    [[nodiscard]] Instant halfway(const Box3i& from, const Box3i& to) const noexcept {
        const auto entered = Box3i{from.max, to.max}.extent();
        const auto left = Box3i{from.min, to.min}.extent();
        int axis = 0;
        for (int i = 1; i < 3; ++i) {
            if (greater(entered[i], left[i]) > greater(entered[axis], left[axis])) axis = i;
        }
        return entered[axis] >= left[axis]
                   ? path_.entering(axis, from.max[axis] + static_cast<std::int32_t>(entered[axis] / 2))
                   : path_.leaving(axis, from.min[axis] + static_cast<std::int32_t>(left[axis] / 2));
    }

    /// Enters the layers of a short stretch in their exact order. Returns whether the box stops in it.
    VOXWALK_ALWAYS_INLINE bool stepThrough(Box3i cells, const Box3i& to, SweepResult<T>& result) const {
        for (Axes tied = nextAxes(cells, to); tied != 0; tied = nextAxes(cells, to)) {
            const int axis = lowestBit(tied);
            const std::int32_t plane = cells.max[axis];
            leaveLayers(cells, to, path_.entering(axis, plane));
            if (enter(cells, tied, result)) continue;
            const double t = path_.timeOf(axis, plane);
            result.t = static_cast<T>(t);
            path_.place(result.box, t, cells, tied);
            return true;
        }
        return false;
    }

    /// The axes on which the next layer is entered, or none at the end of the stretch.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Axes nextAxes(const Box3i& cells, const Box3i& to) const noexcept {
        const auto isAhead = [&](int i) { return axisIf(i, cells.max[i] < to.max[i]); };
        const Axes ahead = isAhead(0) | isAhead(1) | isAhead(2);
        return (ahead & (ahead - 1)) == 0 ? ahead : path_.soonest(ahead, cells.max);
    }

    /// Drops the layers that the trailing faces have left by `when`.
    VOXWALK_ALWAYS_INLINE void leaveLayers(Box3i& cells, const Box3i& to, const Instant& when) const noexcept {
        VOXWALK_UNROLL
        for (int i = 0; i < 3; ++i) {
            std::int32_t& low = cells.min[i];
            while (low < to.min[i] && path_.order(path_.leaving(i, low + 1), when) <= 0) ++low;
        }
    }

    /// Adds a layer to `cells` on each of the `tied` axes. If a solid cell is in the way, notes it and returns false.
    ///
    /// Subsets of the axes come in rising order, and so a face before its edges: a box that slides is stopped by the
    /// floor under it, never by the joint ahead.
    VOXWALK_ALWAYS_INLINE bool enter(Box3i& cells, Axes tied, SweepResult<T>& result) const {
        const auto grown = [&](Axes axes) {
            return Vec3i::from([&](int i) { return cells.max[i] + std::int32_t{hasBit(axes, i)}; });
        };
        for (Axes axes = tied & (0 - tied); axes != 0; axes = (axes - tied) & tied) {
            const Vec3i low = Vec3i::from([&](int i) { return hasBit(axes, i) ? cells.max[i] : cells.min[i]; });
            if (solids_.find(path_.unmirrored({low, grown(axes)}), result.cell)) {
                result.normal = path_.normalOf(axes);
                return false;
            }
        }
        cells.max = grown(tied);
        return true;
    }

    const Solids& solids_;
    BoxPath<T, IsOrdinary> path_;
};

template <Real T, class Solids>
VOXWALK_NOINLINE void sweepAnyNumbers(const Solids& solids, const Vec<T, 3>& motion, SweepResult<T>& result) {
    if (!isSolidBox(result.box) || !isValid(Ray<T, 3>{{}, motion})) return;
    restoreContacts(solids, result.box);
    Sweeper<T, false, Solids>(solids, result.box, motion).run(motion, result);
}

}  // namespace detail

/// Moves `box` along `motion`, and stops it at the first solid cell of `world` that it would newly overlap.
///
/// A stopped box lies exactly on that cell's face. Stopped or not, the box returned overlaps nothing new and keeps its
/// size, but for one rounding down to the precision of its coordinates.
///
/// First, a face that is inside a solid by less than 1/256 of a cell, or by a few ulps if that is more, is put back on
/// the solid's face. So a box may be stored in any form. Other cells that it overlaps at the start do not stop it.
///
/// A box that is empty, flat or not finite stays where it is, with `t == 0`; so does one whose motion is not finite.
/// In a volume it skips empty space. A SolidTest is asked only about cells that the box overlaps on its way.
template <World W, detail::Real T>
[[nodiscard]] VOXWALK_FLATTEN SweepResult<T> sweep(const W& world, const Box<T, 3>& box,
                                                   const std::type_identity_t<Vec<T, 3>>& motion) {
    SweepResult<T> result{box, {}, {}};
    const auto solids = detail::solidsOf(world);
    if (!detail::areOrdinary(box, motion)) [[unlikely]] {
        detail::sweepAnyNumbers(solids, motion, result);
    } else if (!box.empty()) {
        if (detail::hasShallowFace(box)) [[unlikely]] {
            detail::restoreContacts(solids, result.box);
        }
        detail::Sweeper<T, true, decltype(solids)>(solids, result.box, motion).run(motion, result);
    }
    return result;
}

/// Moves `box` along `motion`. Where a face stops it, the rest of the motion goes on along that face.
///
/// It is up to three sweeps, and keeps their promises.
template <World W, detail::Real T>
[[nodiscard]] SlideResult<T> moveAndSlide(const W& world, const Box<T, 3>& box,
                                          std::type_identity_t<Vec<T, 3>> motion) {
    SlideResult<T> result{box, {}};
    for (;;) {
        const SweepResult<T> moved = sweep(world, result.box, motion);
        result = {moved.box, result.normal + moved.normal};
        if (!moved) return result;
        motion =
            Vec<T, 3>::from([&](int i) { return moved.normal[i] != 0 ? 0 : detail::times(motion[i], 1 - moved.t); });
    }
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== walk.hpp ====
/// @file
/// Walking a line through a grid that you store yourself.

// ==== walk/binned.hpp ====
// Finding which of many objects a line meets, through a grid of bins.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace voxwalk {

/// The nearest of the hits on several objects. It is false if there was none.
template <class H>
struct BinnedHit {
    std::size_t object = 0;  ///< The object's index.
    H hit{};                 ///< What the test returned for it.

    /// Whether anything was hit.
    VOXWALK_ALWAYS_INLINE explicit operator bool() const { return static_cast<bool>(hit); }
};

/// Objects sorted into the bins of a grid by their bounding boxes, so that a line is tested only against those near it.
///
/// A query tests each object at most once, and keeps no state: any number of threads may run one. When objects move,
/// make a new one. It picks a bin size that keeps its memory in proportion to the number of objects.
template <class T, int N>
class BinnedObjects {
    using Point = Vec<T, N>;
    using Wide = Vec<double, N>;
    using Cell = Vec<std::int32_t, N>;
    using Cells = Box<std::int32_t, N>;

public:
    /// The most objects that it takes.
    static constexpr std::size_t objectLimit = std::size_t{1} << 26;

    /// No objects.
    BinnedObjects() = default;

    /// Bins objects 0, 1, ... by their `boxes`, whose faces count as inside, so they may be flat.
    ///
    /// Throws std::invalid_argument for a box that is inverted or not within 2^100 of zero, and std::length_error for
    /// more than objectLimit of them.
    VOXWALK_TAGGED explicit BinnedObjects(std::span<const Box<T, N>> boxes) {
        if (boxes.size() > objectLimit) detail::fail(std::length_error("voxwalk: more than 2^26 objects to bin"));
        if (boxes.empty()) return;
        chooseGrid(boxes);
        spans_.reserve(boxes.size());
        for (const Box<T, N>& box : boxes) spans_.push_back(cellsOf(grid_, box));

        // A counting sort. Each bin's mark starts at its end, and moves to its start as the bin fills.
        starts_.resize(static_cast<std::size_t>(countOf(bins_)) + 1);
        for (const Cells& span : spans_) forEachBin(span, [this](std::size_t bin) { ++starts_[bin]; });
        for (std::size_t bin = 1; bin < starts_.size(); ++bin) starts_[bin] += starts_[bin - 1];
        objects_.resize(starts_.back());
        for (auto object = static_cast<std::uint32_t>(spans_.size()); object-- > 0;) {
            forEachBin(spans_[object], [&](std::size_t bin) { objects_[--starts_[bin]] = object; });
        }
    }

    /// The hit with the least `t` among `test(object)` for the objects near `line`; of equal ones, the first object's.
    ///
    /// `test` returns something that is false for a miss and by default, and has the time on `line` as its field `t`
    /// or, like a std::optional, as its value. A hit must lie on the line and in the object's box.
    template <Line L, class Test>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] VOXWALK_TAGGED auto nearest(const L& line, Test test) const {
        BinnedHit<decltype(test(std::size_t{}))> best;
        const auto keepNearer = [&](std::size_t object) {
            const auto hit = test(object);
            if (!hit || (best && timeOf(hit) > timeOf(best.hit))) return;
            if (!best || timeOf(hit) < timeOf(best.hit) || object < best.object) best = {object, hit};
        };
        // A hit beyond the current bin is kept, but a later bin may still hold a nearer one.
        search(line, keepNearer, [&](double tExit) { return best && timeOf(best.hit) < tExit; });
        return best;
    }

    /// Whether `test(object)` is true for any object near `line`. It stops at the first that is.
    template <Line L, class Test>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] VOXWALK_TAGGED bool any(const L& line, Test test) const {
        bool isFound = false;
        const auto look = [&](std::size_t object) { isFound = isFound || static_cast<bool>(test(object)); };
        search(line, look, [&](double) { return isFound; });
        return isFound;
    }

private:
    // Converting a point to bins takes two roundings of u = 2^-53, and a direction one. So within d bins of the grid's
    // corner, a box's face is off by under 2ud, and a point of a line that starts that near by under 4ud. A box is
    // binned with a margin that covers both up to d = 2^40, and leaves nearly all of itself for the test's rounding.
    static constexpr double margin = 1.0 / 64;
    static constexpr int reachExponent = 40;
    static constexpr int mostHalvings = 16;

    static constexpr double binsPerObject = 8;
    static constexpr double entriesPerObject = 12;

    template <class H>
    VOXWALK_ALWAYS_INLINE static auto timeOf(const H& hit) {
        if constexpr (requires { hit.t; }) {
            return hit.t;
        } else {
            return *hit;
        }
    }

    VOXWALK_ALWAYS_INLINE static double countOf(const Cells& cells) noexcept {
        const Wide edges = cells.extent().template as<double>();
        return edges.x * edges.y * (N == 3 ? edges[N - 1] : 1);
    }

    /// Grid::toCells would move a point by up to the rounding of a plane in the world, which the margin does not cover.
    VOXWALK_ALWAYS_INLINE static Wide toBins(const Grid<double, N>& grid, const Wide& point) noexcept {
        return grid.directionToCells(Wide::from([&](int i) { return detail::opaque(point[i] - grid.origin()[i]); }));
    }

    VOXWALK_ALWAYS_INLINE static Cells cellsOf(const Grid<double, N>& grid, const Box<T, N>& box) noexcept {
        const auto floorOf = [](double at) { return static_cast<std::int32_t>(detail::floorOf(at)); };
        const Wide low = toBins(grid, box.min);
        const Wide high = toBins(grid, box.max);
        return {Cell::from([&](int i) { return floorOf(low[i] - margin); }),
                Cell::from([&](int i) { return floorOf(high[i] + margin) + 1; })};
    }

    VOXWALK_TAGGED static Box<T, N> around(std::span<const Box<T, N>> boxes) {
        Box<T, N> all = boxes.front();
        for (const Box<T, N>& box : boxes) {
            for (int i = 0; i < N; ++i) {
                if (detail::exponentOf(box.min[i]) >= 100 || detail::exponentOf(box.max[i]) >= 100 ||
                    box.min[i] > box.max[i]) {
                    detail::fail(std::invalid_argument("voxwalk: a box to bin is inverted, not finite or past 2^100"));
                }
                all.min[i] = detail::lesser(all.min[i], box.min[i]);
                all.max[i] = detail::greater(all.max[i], box.max[i]);
            }
        }
        return all;
    }

    /// Starts with one bin around everything, and halves its size for as long as bins and their entries stay few.
    VOXWALK_TAGGED void chooseGrid(std::span<const Box<T, N>> boxes) {
        const Box<T, N> all = around(boxes);
        const auto count = static_cast<double>(boxes.size());
        double size = 0x1p-100;
        for (int i = 0; i < N; ++i) size = detail::greater(size, 2.0 * all.extent()[i]);
        for (int halvings = 0; halvings <= mostHalvings; ++halvings, size /= 2) {
            // A shift by part of a bin keeps objects that lie on a floor out of the bins below it.
            const Grid<double, N> grid(Wide(all.min) - Wide::all(size / 4), size);
            double entries = 0;
            for (const Box<T, N>& box : boxes) entries += countOf(cellsOf(grid, box));
            const Cells bins = cellsOf(grid, all);
            if (halvings > 0 && (countOf(bins) > binsPerObject * count || entries > entriesPerObject * count)) return;
            grid_ = grid;
            bins_ = bins;
        }
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t indexOf(const Cell& bin) const noexcept {
        const Cell at = bin - bins_.min;
        const Cell edges = bins_.max - bins_.min;
        const std::int32_t index = at.x + edges.x * (at.y + (N == 3 ? edges.y * at[N - 1] : 0));
        return static_cast<std::size_t>(index);
    }

    template <class Visit>
    VOXWALK_TAGGED void forEachBin(const Cells& span, Visit visit) const {
        for (Cell bin = span.min; bin[N - 1] < span.max[N - 1];) {
            visit(indexOf(bin));
            for (int i = 0; ++bin[i] == span.max[i] && i < N - 1; ++i) bin[i] = span.min[i];
        }
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Ray<double, N> toBins(const Ray<T, N>& ray) const noexcept {
        return {toBins(grid_, ray.origin), grid_.directionToCells(ray.direction), ray.tMin, ray.tMax};
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Segment<double, N> toBins(const Segment<T, N>& segment) const noexcept {
        return {toBins(grid_, segment.from), toBins(grid_, segment.to)};
    }

    /// Whether the margin covers the rounding of a line that was converted to bins.
    template <Line L>
    VOXWALK_ALWAYS_INLINE static bool isWithinReach(const L& line) noexcept {
        const auto isNear = [&](int i) { return detail::exponentOf(detail::originOf(line)[i]) < reachExponent; };
        return isValid(line) && isNear(0) && isNear(1) && isNear(N - 1);
    }

    /// Calls `visit(object)` once for each object near `line`, until `isSettled(tExit)` after some bin.
    template <Line L, class Visit, class IsSettled>
    VOXWALK_TAGGED void search(const L& line, const Visit& visit, const IsSettled& isSettled) const {
        if (objects_.empty() || !isValid(line)) return;
        const auto inBins = toBins(line);
        if (!isWithinReach(inBins)) [[unlikely]] {
            for (std::size_t object = 0; object < spans_.size(); ++object) visit(object);
            return;
        }
        // A line never comes back to a box of bins. So an object is new exactly if the last bin was not one of its own.
        Cell last = bins_.max;
        for (Walker walker(inBins, bins_); !walker.done(); walker.advance()) {
            const std::size_t bin = indexOf(walker.cell());
            for (std::uint32_t entry = starts_[bin]; entry < starts_[bin + 1]; ++entry) {
                if (!spans_[objects_[entry]].contains(last)) visit(objects_[entry]);
            }
            if (isSettled(walker.visit().tExit)) return;
            last = walker.cell();
        }
    }

    Grid<double, N> grid_;
    Cells bins_;
    std::vector<Cells> spans_;            // each object's bins
    std::vector<std::uint32_t> starts_;   // where each bin's objects start, and at last where they all end
    std::vector<std::uint32_t> objects_;  // bin by bin
};

using BinnedObjects2f = BinnedObjects<float, 2>;   ///< Objects with `float` boxes in 2D.
using BinnedObjects3f = BinnedObjects<float, 3>;   ///< Objects with `float` boxes in 3D.
using BinnedObjects2d = BinnedObjects<double, 2>;  ///< Objects with `double` boxes in 2D.
using BinnedObjects3d = BinnedObjects<double, 3>;  ///< Objects with `double` boxes in 3D.

}  // namespace voxwalk

// ==== walk/blocks.hpp ====
// Walking a chunked world block by block.

#include <cstdint>

// ==== walk/range.hpp ====
// A walk as a range, or into a buffer.

#include <cstddef>
#include <iterator>
#include <ranges>
#include <span>

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

/// A lazy view over a `Stepper`, which has done(), visit() and advance(), and is made from a `Plan` by start().
template <class Stepper, class Plan>
class SteppedRange : public std::ranges::view_base {
public:
    class Iterator {
    public:
        using iterator_concept = std::input_iterator_tag;
        using value_type = decltype(std::declval<const Stepper&>().visit());
        using difference_type = std::ptrdiff_t;

        Iterator() = default;
        VOXWALK_INLINE explicit Iterator(const Plan& plan) noexcept : stepper_(plan.start()) {}

        VOXWALK_INLINE value_type operator*() const noexcept { return stepper_.visit(); }
        VOXWALK_INLINE Iterator& operator++() noexcept {
            stepper_.advance();
            return *this;
        }
        VOXWALK_INLINE void operator++(int) noexcept { stepper_.advance(); }
        VOXWALK_INLINE bool operator==(std::default_sentinel_t) const noexcept { return stepper_.done(); }

    private:
        Stepper stepper_;
    };

    VOXWALK_INLINE explicit SteppedRange(const Plan& plan) noexcept : plan_(plan) {}

    [[nodiscard]] VOXWALK_INLINE Iterator begin() const noexcept { return Iterator(plan_); }
    [[nodiscard]] VOXWALK_INLINE std::default_sentinel_t end() const noexcept { return {}; }
    [[nodiscard]] VOXWALK_INLINE bool empty() const noexcept { return begin() == end(); }
    VOXWALK_INLINE explicit operator bool() const noexcept { return !empty(); }

private:
    Plan plan_;
};

template <Line L>
struct WalkPlan {
    L line;
    BoxOf<L> bounds;
    Rules rules;

    [[nodiscard]] VOXWALK_INLINE Walker<L> start() const noexcept { return {line, bounds, rules}; }
};

/// Writes the rest of a walk from `cells[count]` on, and returns the length of all of it.
template <Line L>
VOXWALK_INLINE std::size_t writeRest(Traversal<L>& walk, std::span<CellOf<L>> cells, std::size_t count) noexcept {
    for (; !walk.done(); walk.advance(), ++count) {
        if (count < cells.size()) cells[count] = walk.cell();
    }
    return count;
}

template <Line L>
VOXWALK_NOINLINE std::size_t writeCellByCell(std::span<CellOf<L>> cells, L line, BoxOf<L> bounds,
                                             Rules rules) noexcept {
    Traversal<L> walk(line, bounds, rules);
    return writeRest(walk, cells, 0);
}

}  // namespace detail

/// What walk returns: a view of Visit values that can be iterated any number of times. It keeps a copy of the line.
template <Line L>
using Walk = detail::SteppedRange<Walker<L>, detail::WalkPlan<L>>;

/// The cells that `line` crosses inside `bounds`, nearest first, as a lazy range of Visit values.
///
/// An invalid line crosses none. Reaching the bounds takes constant time, however far away the line starts.
template <Line L>
[[nodiscard]] VOXWALK_INLINE Walk<L> walk(const L& line, const BoxOf<L>& bounds, Rules rules = {}) noexcept {
    return Walk<L>({line, bounds, rules});
}

/// The same within the index range. A ray with no tMax has some 2^30 cells there, so leave the loop with `break`.
template <Line L>
[[nodiscard]] VOXWALK_INLINE Walk<L> walk(const L& line, Rules rules = {}) noexcept {
    return walk(line, indexRange<L::dimensions>(), rules);
}

/// Writes the cells that `line` crosses inside `bounds` to `cells`, nearest first, and returns how many it crosses.
///
/// A result above `cells.size()` means that only the nearest were written: call again with that much room.
/// An invalid line crosses none. Takes time in proportion to the result, however far away the line starts.
template <Line L>
[[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t walkInto(std::span<CellOf<L>> cells, const L& line,
                                                         const BoxOf<L>& bounds, Rules rules = {}) noexcept {
    if (rules.ties != Ties::faceConnected) return detail::writeCellByCell(cells, line, bounds, rules);
    detail::Traversal<L> walk(line, bounds, {Ties::faceConnected, rules.ends});
    std::size_t count = 0;
    if constexpr (L::dimensions == 3) {
        for (std::size_t written = 1; written > 0 && !walk.done(); count += written) {
            written = walk.writeAhead(cells.data() + count, cells.size() - count);
        }
    }
    return detail::writeRest(walk, cells, count);
}

/// The same within the index range.
template <Line L>
[[nodiscard]] std::size_t walkInto(std::span<CellOf<L>> cells, const L& line, Rules rules = {}) noexcept {
    return walkInto(cells, line, indexRange<L::dimensions>(), rules);
}

}  // namespace voxwalk::inline VOXWALK_ISA

namespace voxwalk {

/// One block of a coarse walk.
template <int N>
struct BlockVisit {
    Vec<std::int32_t, N> block;  ///< Its index: a cell's index divided by the block size, rounded down.
    Box<std::int32_t, N> cells;  ///< Its cells, cut to the walk's bounds. Use them as the bounds of a fine walk.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {
namespace detail {

template <Line L>
class BlockWalker;

template <Line L>
struct BlockPlan {
    WalkPlan<L> fine;
    CellOf<L> size;

    [[nodiscard]] VOXWALK_INLINE BlockWalker<L> start() const noexcept { return BlockWalker<L>(*this); }
};

template <Line L>
class BlockWalker {
    static constexpr int N = L::dimensions;

public:
    BlockWalker() = default;

    VOXWALK_HOST_DEVICE explicit BlockWalker(const BlockPlan<L>& plan) noexcept
        : bounds_(intersection(plan.fine.bounds, indexRange<N>())), size_(plan.size), rules_(plan.fine.rules) {
        if (!BoxOf<L>{{}, size_}.empty()) cells_ = Traversal<L>(plan.fine.line, bounds_, rules_);
    }

    [[nodiscard]] VOXWALK_INLINE bool done() const noexcept { return cells_.done(); }

    [[nodiscard]] VOXWALK_HOST_DEVICE BlockVisit<N> visit() const noexcept {
        const CellOf<L> cell = cells_.cell();
        BlockVisit<N> found;
        for (int i = 0; i < N; ++i) {
            found.block[i] = cell[i] / size_[i] - std::int32_t{cell[i] % size_[i] < 0};
            const std::int64_t low = std::int64_t{found.block[i]} * size_[i];
            found.cells.min[i] = static_cast<std::int32_t>(greater<std::int64_t>(low, bounds_.min[i]));
            found.cells.max[i] = static_cast<std::int32_t>(lesser<std::int64_t>(low + size_[i], bounds_.max[i]));
        }
        return found;
    }

    VOXWALK_HOST_DEVICE void advance() noexcept {
        // A leap stops within a tie, whose first steps may stay in the block.
        const BoxOf<L> left = visit().cells;
        do {
            if (cells_.isLastOfGroup()) {
                cells_.leap(visit().cells);
            } else {
                cells_.advance();
            }
        } while (!done() && (left.contains(cells_.cell()) || !isNewBlock()));
    }

private:
    /// Only under supercover can a walk come back to a block.
    [[nodiscard]] VOXWALK_HOST_DEVICE bool isNewBlock() const noexcept {
        return rules_.ties != Ties::supercover ||
               Traversal<L>(cells_.line(), visit().cells, rules_).cell() == cells_.cell();
    }

    Traversal<L> cells_;
    BoxOf<L> bounds_;
    CellOf<L> size_;
    Rules rules_;
};

}  // namespace detail

/// What walkBlocks returns: a view of BlockVisit values.
template <Line L>
using BlockWalk = detail::SteppedRange<detail::BlockWalker<L>, detail::BlockPlan<L>>;

/// The blocks of `blockSize` cells in which `walk(line, bounds, rules)` has a cell, once each and nearest first.
///
/// `walk(line, visit.cells, rules)` then gives exactly the plain walk's cells, normals and times in that block. A size
/// that is not positive gives no blocks. Each block takes constant time, whatever its size.
template <Line L>
[[nodiscard]] VOXWALK_INLINE BlockWalk<L> walkBlocks(const L& line, const CellOf<L>& blockSize, const BoxOf<L>& bounds,
                                                     Rules rules = {}) noexcept {
    return BlockWalk<L>({{line, bounds, rules}, blockSize});
}

/// The same within the index range.
template <Line L>
[[nodiscard]] VOXWALK_INLINE BlockWalk<L> walkBlocks(const L& line, const CellOf<L>& blockSize,
                                                     Rules rules = {}) noexcept {
    return walkBlocks(line, blockSize, indexRange<L::dimensions>(), rules);
}

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== render.hpp ====
/// @file
/// The ray tracer: cameras, lights, the Renderer that draws any rectangle of an image, and the progressive RayTracer.

// ==== render/pixel.hpp ====
// Draws one pixel with single rays, as a GPU thread does.

#include <cstdint>

// ==== render/dispatch.hpp ====
// Compiles the renderer's kernels for each instruction set, and chooses among them.

// ==== simd/scalar.hpp ====
// One lane, in standard C++, with the operations that the renderer needs. avx512.hpp says what each does.
//
// A comparison gives a bool here, and a cast converts. So code for this lane type too chooses only with `? :`, and
// casts only between Ints and Words.

#include <cmath>
#include <cstdint>
#include <cstring>

namespace voxwalk::inline VOXWALK_ISA::detail::portable {

inline constexpr int width = 1;

using Ints = std::int32_t;
using Words = std::uint32_t;
using Floats = float;

template <class Vector>
VOXWALK_INLINE Vector splat(Vector value) noexcept {
    return value;
}

template <class Vector>
VOXWALK_INLINE Vector load(const void* from) noexcept {
    Vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
VOXWALK_INLINE void store(void* to, Vector vector) noexcept {
    memcpy(to, &vector, sizeof vector);
}

VOXWALK_INLINE Floats settled(Floats a) noexcept { return opaque(a); }
VOXWALK_INLINE Floats toFloats(Ints a) noexcept { return static_cast<Floats>(a); }
VOXWALK_INLINE Ints truncated(Floats a) noexcept { return static_cast<Ints>(a); }
VOXWALK_INLINE Floats lower(Floats a, Floats b) noexcept { return a < b ? a : b; }
VOXWALK_INLINE Floats higher(Floats a, Floats b) noexcept { return a > b ? a : b; }
VOXWALK_INLINE Floats quotients(Floats a, Floats b) noexcept { return opaque(a / opaque(b)); }
VOXWALK_INLINE Floats squareRoots(Floats a) noexcept { return opaque(std::sqrt(a)); }

VOXWALK_INLINE unsigned firstLanes(int count) noexcept { return unsigned{count > 0}; }
VOXWALK_INLINE unsigned laneBits(bool holds) noexcept { return unsigned{holds}; }
VOXWALK_INLINE Floats packed(unsigned /*lanes*/, Floats a) noexcept { return a; }
VOXWALK_INLINE Ints spread(unsigned /*lanes*/, Ints a) noexcept { return a; }

template <class RecordOf>
VOXWALK_INLINE void loadRecords(Floats (&field)[8], RecordOf recordOf) noexcept {
    memcpy(field, recordOf(0), sizeof field);
}

template <class RecordOf>
VOXWALK_INLINE void storeRecords(const Floats (&field)[8], RecordOf recordOf) noexcept {
    memcpy(static_cast<void*>(recordOf(0)), field, sizeof field);
}

VOXWALK_INLINE void storeInterleaved(void* to, const Floats (&field)[4]) noexcept { memcpy(to, field, sizeof field); }

}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable

// ==== render/tile_work.hpp ====
// What passes between a tile and the vector kernels, which do not know its voxel type.

#include <bit>
#include <cstddef>
#include <cstdint>

// ==== render/frame.hpp ====
// One picture as the per-pixel code reads it: in cell space, in floats, and trivially copyable, so a GPU can take it.

#include <cstdint>

// ==== render/image.hpp ====
// The caller's pixels.

#include <cstddef>
#include <cstdint>
#include <cstring>

// ==== render/checks.hpp ====
// How the renderer refuses settings that make no picture.

#include <stdexcept>

namespace voxwalk::inline VOXWALK_ISA::detail {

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

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== render/colour.hpp ====
// Colours in linear light.

#include <cmath>
#include <cstdint>

namespace voxwalk {

/// Red, green and blue in linear light, as `x`, `y` and `z`. White on the screen is 1.
using Colour = Vec3f;

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {

/// The linear light of an sRGB colour, such as one from a colour picker.
[[nodiscard]] inline Colour fromSrgb(std::uint8_t r, std::uint8_t g, std::uint8_t b) noexcept {
    // Libraries differ in the last bits of a double's pow. Narrowing to a float leaves none of those.
    const auto lightOf = [](double value) {
        return static_cast<float>(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
    };
    return {lightOf(r / 255.0), lightOf(g / 255.0), lightOf(b / 255.0)};
}

}  // namespace voxwalk::inline VOXWALK_ISA

namespace voxwalk {

/// The channels of a pixel, in the order of their addresses. Alpha is not premultiplied.
enum class PixelFormat : std::uint8_t {
    rgba,       ///< Four bytes, in sRGB.
    bgra,       ///< Four bytes, in sRGB.
    rgb,        ///< Three bytes, in sRGB.
    rgbaFloat,  ///< Four floats, in linear light, which may pass 1.
};

/// An image in memory that the caller owns. Row 0 is the top one.
///
/// Every buffer is optional. `depths`, `normals` and `cells` have `width * height` elements with no padding, and
/// describe what the ray through the middle of each pixel hits.
struct ImageView {
    /// The most that `width` and `height` may be.
    static constexpr int sizeLimit = 1 << 20;

    void* pixels = nullptr;                  ///< The first pixel of row 0. It needs no alignment.
    int width = 0;                           ///< Pixels a row.
    int height = 0;                          ///< Rows.
    PixelFormat format = PixelFormat::rgba;  ///< What a pixel holds.
    std::ptrdiff_t pitch = 0;  ///< Bytes from a row to the one below: negative if stored upward, 0 if unpadded.
    float* depths = nullptr;   ///< The distance along the camera's forward axis, in world units. Infinite for a miss.
    Vec3i* normals = nullptr;  ///< Hit::normal, which is zero for a miss.
    Vec3i* cells = nullptr;    ///< Hit::cell, whose x is Hit::missed for a miss.

    /// The rectangle of all its pixels.
    [[nodiscard]] VOXWALK_INLINE constexpr Box2i bounds() const noexcept { return {{0, 0}, {width, height}}; }

    /// The size of one pixel.
    [[nodiscard]] VOXWALK_INLINE constexpr std::ptrdiff_t bytesPerPixel() const noexcept {
        return format == PixelFormat::rgbaFloat ? 16 : format == PixelFormat::rgb ? 3 : 4;
    }
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA::detail {

/// `image`, checked, and with its pitch filled in.
inline ImageView checkedImage(ImageView image) {
    requireSetting(lesser(image.width, image.height) >= 0 && greater(image.width, image.height) <= ImageView::sizeLimit,
                   "voxwalk: an image's width and height must be from 0 to 2^20");
    const std::ptrdiff_t rowBytes = image.width * image.bytesPerPixel();
    if (image.pitch == 0) image.pitch = rowBytes;
    requireSetting(image.pitch >= rowBytes || image.pitch <= -rowBytes,
                   "voxwalk: an image's pitch is in bytes, and must hold a whole row");
    return image;
}

/// The bytes from one pixel to the next before they reach an image. Those of `rgb` have a spare one.
VOXWALK_INLINE constexpr int pixelStep(PixelFormat format) noexcept {
    return format == PixelFormat::rgbaFloat ? 16 : 4;
}

VOXWALK_INLINE std::uint8_t* addressOf(const ImageView& image, const Vec2i& pixel) noexcept {
    return static_cast<std::uint8_t*>(image.pixels) + pixel.y * image.pitch + pixel.x * image.bytesPerPixel();
}

/// Copies one pixel to all of `area`, which is not empty.
inline void fill(const ImageView& image, const Box2i& area, const std::uint8_t* pixel) noexcept {
    const auto pixelBytes = static_cast<std::size_t>(image.bytesPerPixel());
    const std::size_t rowBytes = pixelBytes * static_cast<std::size_t>(area.extent().x);
    std::uint8_t* const row = addressOf(image, area.min);
    std::memcpy(row, pixel, pixelBytes);
    for (std::size_t done = pixelBytes; done < rowBytes; done *= 2) {
        std::memcpy(row + done, row, lesser(done, rowBytes - done));
    }
    for (int y = area.min.y + 1; y < area.max.y; ++y) std::memcpy(addressOf(image, {area.min.x, y}), row, rowBytes);
}

VOXWALK_INLINE bool wantsGeometry(const ImageView& image) noexcept {
    return image.depths != nullptr || image.normals != nullptr || image.cells != nullptr;
}

VOXWALK_INLINE std::size_t indexOf(const Vec2i& pixel, int width) noexcept {
    return static_cast<std::size_t>(std::ptrdiff_t{pixel.y} * width + pixel.x);
}

template <class V>
VOXWALK_INLINE void writeGeometry(const ImageView& image, const Vec2i& pixel, const Hit<float, V>& hit) noexcept {
    constexpr float unlimited = infinity<float>;
    const std::size_t index = indexOf(pixel, image.width);
    if (image.depths != nullptr) image.depths[index] = hit ? hit.t : unlimited;
    if (image.normals != nullptr) image.normals[index] = hit.normal;
    if (image.cells != nullptr) image.cells[index] = hit.cell;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Turns blocks of the image into rays. A block is a pixel, unless magnified.
struct Lens {
    Ray3f centre;  ///< The ray through the middle of the image.
    Vec3f right;   ///< What one pixel to the right adds to its direction, or without perspective to its origin.
    Vec3f down;    ///< What one pixel down adds.
    Vec2f middle;  ///< Half of the image's size.
    int magnification = 1;
    bool hasPerspective = true;
};

/// Whatever lights a face through a shadow ray. Occluded ambient light is one too.
struct Lamp {
    enum class Kind : std::uint8_t { directional, point, ambient };

    Kind kind = Kind::directional;
    bool hasSize = false;
    Vec3f position;   ///< Or the direction toward it, one world unit long.
    Vec3f spread;     ///< What scales a unit direction in the world to an offset of `position`.
    Colour colour;    ///< With its brightness.
    float reach = 0;  ///< The `tMax` of its shadow rays.
};

struct Frame {
    ImageView image;
    Lens lens;
    const Lamp* lamps = nullptr;
    int lampCount = 0;
    int samples = 1;
    Colour ambient;  ///< The part that nothing blocks.
    Colour background;
    float backgroundAlpha = 1;
    Vec3f cellSize;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// The most lanes that any instruction set has. A tile's arrays are padded to a multiple of it.
inline constexpr int widestLanes = 16;

/// Room for `Count` floats for each of that many blocks, which the kernels lay out as suits their lanes.
template <int Count>
struct alignas(sizeof(float) * widestLanes) LaneRoom {
    float values[Count * widestLanes];
};

using ShadeRoom = LaneRoom<4>;
using SurfaceRoom = LaneRoom<11>;

/// Where the byte at that address is among the 32 bits of a voxel or a pixel.
VOXWALK_INLINE constexpr int shiftOfByte(int index) noexcept {
    return std::endian::native == std::endian::little ? 8 * index : 24 - 8 * index;
}

/// Each array has an element for each block.
struct TileWork {
    int count;
    Vec2i corner;
    const std::int32_t* x;  ///< From the corner.
    const std::int32_t* y;
    Ray3f* rays;  ///< Camera rays, and then each lamp's shadow rays in their place.
    const Hit<float, Voxel>* hits;
    SurfaceRoom* surfaces;
    const std::int32_t* isBlocked;

    /// Sets `isBlocked` for so many of the rays.
    void (*castShadows)(void* caster, int count);
    void* caster;
};

struct TileKernels {
    /// Writes the camera rays.
    void (*aim)(const Lens&, const TileWork&, int sample);

    /// Lights the hits of those rays, and adds their shades to `sums`, which the first sample need not find cleared.
    void (*shade)(const Frame&, const TileWork&, int sample, ShadeRoom* sums);

    /// Writes the means of `count` sums as pixels, at steps of pixelStep.
    void (*encode)(const ShadeRoom* sums, int count, int samples, PixelFormat, std::uint8_t* pixels);
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail::portable {

// ==== render/kernels/render_kernels.inl ====
// Every kernel of the renderer, in the order in which they build on each other. Included once for each lane type.

// clang-format off

// ==== render/kernels/triples.inl ====
// A point, direction or colour in each lane. As in unfused.hpp, every operation is rounded on its own.

/// The second operand may be one float for all lanes.
template <class Operand>
VOXWALK_INLINE Floats sum(Floats a, Operand b) noexcept {
    return settled(a + b);
}

template <class Operand>
VOXWALK_INLINE Floats product(Floats a, Operand b) noexcept {
    return settled(a * b);
}

VOXWALK_INLINE Floats inAllLanes(float value) noexcept { return splat<Floats>(value); }

struct Triple {
    Floats x;
    Floats y;
    Floats z;
};

VOXWALK_INLINE Triple inAllLanes(const Vec3f& v) noexcept {
    return {inAllLanes(v.x), inAllLanes(v.y), inAllLanes(v.z)};
}

VOXWALK_INLINE Triple operator+(const Triple& a, const Triple& b) noexcept {
    return {sum(a.x, b.x), sum(a.y, b.y), sum(a.z, b.z)};
}

VOXWALK_INLINE Triple operator-(const Triple& a, const Triple& b) noexcept { return a + Triple{-b.x, -b.y, -b.z}; }

VOXWALK_INLINE Triple operator*(const Triple& a, const Triple& b) noexcept {
    return {product(a.x, b.x), product(a.y, b.y), product(a.z, b.z)};
}

VOXWALK_INLINE Triple operator*(const Triple& a, Floats scale) noexcept { return a * Triple{scale, scale, scale}; }

VOXWALK_INLINE Floats dot(const Triple& a, const Triple& b) noexcept {
    const Triple terms = a * b;
    return sum(sum(terms.x, terms.y), terms.z);
}

// ==== render/kernels/srgb.inl ====
// The sRGB curve in both directions, as polynomials, which are quicker in lanes than tables. Each is a minimax fit.

/// The coefficients run from the constant term up.
template <class... Higher>
VOXWALK_INLINE Floats polynomial(Floats x, float constant, Higher... higher) noexcept {
    if constexpr (sizeof...(higher) == 0) {
        return inAllLanes(constant);
    } else {
        return sum(product(x, polynomial(x, higher...)), constant);
    }
}

/// The light of a code from 0 to 255, to within 1.4 parts in 10,000. Black and white are exact.
VOXWALK_INLINE Floats lightOf(Ints code) noexcept {
    const Floats x = product(toFloats(code), 1.0F / 255);
    const Floats slope =
        polynomial(x, 0.999139129F, 0.964194493F, 0.47174845F, -0.329282198F, 0.278432769F, -0.11270842F);
    return code <= 10 ? product(x, 1 / 12.92F) : sum(product(sum(x, -1.0F), slope), 1.0F);
}

/// The code of a light that is not negative. Above 1, and for a NaN, it is 255.
VOXWALK_INLINE Words codeOf(Floats light) noexcept {
    // For x = m 2^e, one fit gives m^(1/2.4) and the other 255 * 1.055 * 2^(e/2.4), for e from -9 to 0. They are within
    // 0.18 and 0.2 codes, so decoding and then encoding returns every code.
    const Floats x = light < 1 ? light : inAllLanes(1);
    const auto bits = __builtin_bit_cast(Ints, x);
    const auto m = __builtin_bit_cast(Floats, (bits & 0x7fffff) | 127 << 23);
    const Floats e = toFloats((bits >> 23) - 127);
    const Floats power = product(polynomial(m, 0.531186135F, 0.537560866F, -0.0680871857F),
                                 polynomial(e, 268.875827F, 76.7562572F, 10.2953138F, 0.748076468F, 0.0233961883F));
    const Floats code = x <= 0.0031308F ? product(x, 255 * 12.92F) : sum(power, -255 * 0.055F);
    return Words(truncated(sum(code, 0.5F)));
}

// ==== render/kernels/sampling.inl ====
// Where the samples of a pixel go. Each is a function of the pixel and its own number, so no order of work shows.

/// A place in the image in each lane, counted in blocks.
struct Blocks {
    Ints x;
    Ints y;
};

/// A point of the unit square in each lane.
struct SquarePoints {
    Floats x;
    Floats y;
};

/// Point `sample` of the R2 sequence, which is even at every length. Its steps are 1 / p and 1 / p^2 for the plastic
/// number p. They and its start are in 32-bit fixed point.
VOXWALK_INLINE SquarePoints pointsInSquare(Words startX, Words startY, int sample) noexcept {
    const auto steps = static_cast<std::uint32_t>(sample);
    return {product(toFloats(Ints((startX + steps * 0xc13fa9a9U) >> 8)), 0x1p-24F),
            product(toFloats(Ints((startY + steps * 0x91e10da6U) >> 8)), 0x1p-24F)};
}

/// Sample 0 is at the centre. All pixels share one pattern, which keeps neighbouring camera rays together.
VOXWALK_INLINE SquarePoints pointsInPixel(int sample) noexcept {
    return pointsInSquare(splat<Words>(0x80000000U), splat<Words>(0x80000000U), sample);
}

VOXWALK_INLINE Words mixed(Words bits) noexcept {
    const Words once = (bits ^ bits >> 16) * 0x9e3779b1U;
    return (once ^ once >> 15) * 0x9e3779b1U;
}

/// Each pixel and lamp starts the sequence somewhere else, which turns bands into fine noise.
VOXWALK_INLINE SquarePoints pointsForLamp(const Blocks& blocks, int lamp, int sample) noexcept {
    const Words startX = mixed(mixed(Words(blocks.y) + (static_cast<std::uint32_t>(lamp) << 20)) + Words(blocks.x));
    return pointsInSquare(startX, mixed(startX), sample);
}

/// The other leg of a right triangle whose hypotenuse is 1.
VOXWALK_INLINE Floats otherLeg(Floats leg) noexcept {
    return squareRoots(higher(sum(-product(leg, leg), 1.0F), Floats{}));
}

/// The point of the unit sphere at the height `z`, and `turn` of the way round.
VOXWALK_INLINE Triple pointsOnSphere(Floats z, Floats turn) noexcept {
    // Each half of the circle is swept by s = sin(pi a / 2) for a in [-1, 1]. The cubic is within 0.02 of that, which
    // only spaces the points a little unevenly: the other coordinate puts them on the circle.
    const Floats half = product(toFloats(truncated(product(turn, 2.0F))), -2.0F);  // 0 or -2
    const Floats a = sum(product(turn, 4.0F), sum(half, -1.0F));
    const Floats s = product(a, sum(product(product(a, a), -0.5F), 1.5F));
    const Floats radius = product(otherLeg(z), sum(half, 1.0F));
    return {product(radius, otherLeg(s)), product(radius, s), z};
}

/// Maps the unit square evenly to the unit sphere.
VOXWALK_INLINE Triple evenDirections(const SquarePoints& points) noexcept {
    return pointsOnSphere(sum(product(points.x, -2.0F), 1.0F), points.y);
}

/// Maps the unit square to the directions that leave a face, as densely as light from there counts.
VOXWALK_INLINE Triple diffuseDirections(const SquarePoints& points, const Triple& normal) noexcept {
    const Triple v = pointsOnSphere(squareRoots(sum(-points.x, 1.0F)), points.y);
    const Triple tangent{normal.z, normal.x, normal.y};
    const Triple bitangent{normal.y, normal.z, normal.x};
    return tangent * v.x + bitangent * v.y + normal * v.z;
}

// ==== render/kernels/shading.inl ====
// The steps from a pixel to its colour. A tile takes each for thousands of pixels, and a GPU thread for one.

/// The fields of a Ray3f in each lane.
struct RayRecords {
    Floats field[8];

    [[nodiscard]] VOXWALK_INLINE static RayRecords of(const Triple& origin, const Triple& direction,
                                                      float tMax) noexcept {
        return {{origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, Floats{}, inAllLanes(tMax)}};
    }

    VOXWALK_INLINE void storeFrom(Ray3f* rays) const noexcept {
        storeRecords(field, [rays](int lane) { return rays + lane; });
    }
};

VOXWALK_INLINE Floats pixelsFrom(float middle, Ints block, Floats within, int magnification) noexcept {
    return sum(sum(toFloats(block * magnification), -middle), product(within, static_cast<float>(magnification)));
}

VOXWALK_INLINE RayRecords cameraRays(const Lens& lens, const Blocks& blocks, int sample) noexcept {
    const SquarePoints within = pointsInPixel(sample);
    const Triple origin = inAllLanes(lens.centre.origin);
    const Triple direction = inAllLanes(lens.centre.direction);
    const Triple moved = inAllLanes(lens.right) * pixelsFrom(lens.middle.x, blocks.x, within.x, lens.magnification) +
                         ((lens.hasPerspective ? direction : origin) +
                          inAllLanes(lens.down) * pixelsFrom(lens.middle.y, blocks.y, within.y, lens.magnification));
    return lens.hasPerspective ? RayRecords::of(origin, moved, lens.centre.tMax)
                               : RayRecords::of(moved, direction, lens.centre.tMax);
}

/// What a camera ray sees, and the light that has reached it so far.
struct Surfaces {
    Triple point;
    Triple normal;  ///< Zero for a miss and inside a solid, where no light comes.
    Triple light;
    Words voxel;  ///< Its illumination is already in `light`, and that byte is 0 for a miss and 255 for a hit.
};

VOXWALK_INLINE Ints byteOf(Words bytes, int index) noexcept { return Ints(bytes >> shiftOfByte(index) & 255U); }

/// What to add to a plane, or take from it, to move by one ulp and at least 2^-24. The gap from a whole number to its
/// neighbour is from 2^-24 to 2^-23 of its size, so this is over half of the gap and under one and a half.
VOXWALK_INLINE Floats stepInside(Floats plane) noexcept {
    const Floats step = product(plane, 0x1.000002p-24F);
    return higher(higher(step, -step), inAllLanes(0x1p-24F));
}

/// One coordinate of hitPoint.
VOXWALK_INLINE Floats onFace(Floats reached, Floats low, Floats normal) noexcept {
    const Floats high = sum(low, 1.0F);
    const Floats inside = lower(higher(reached, sum(low, stepInside(low))), sum(high, -stepInside(high)));
    return normal == 0 ? inside : higher(low, sum(low, normal));
}

/// The three integers in the fields from `first` on.
VOXWALK_INLINE Triple wholeNumbers(const Floats* first) noexcept {
    return {toFloats(load<Ints>(first)), toFloats(load<Ints>(first + 1)), toFloats(load<Ints>(first + 2))};
}

/// Takes a ray and its hit for each lane.
VOXWALK_INLINE Surfaces surfacesOf(const Ray3f* rays, const Hit<float, Voxel>* hits, const Colour& ambient) noexcept {
    Floats ray[8];
    Floats hit[8];
    loadRecords(ray, [rays](int lane) { return rays + lane; });
    loadRecords(hit, [hits](int lane) { return hits + lane; });
    const Triple cell = wholeNumbers(hit);
    const Triple normal = wholeNumbers(hit + 3);
    const Triple reached = Triple{ray[0], ray[1], ray[2]} + Triple{ray[3], ray[4], ray[5]} * hit[6];
    const auto voxel = load<Words>(hit + 7);
    const Floats glow = product(toFloats(byteOf(voxel, 3)), 1.0F / 255);
    return {
        {onFace(reached.x, cell.x, normal.x), onFace(reached.y, cell.y, normal.y), onFace(reached.z, cell.z, normal.z)},
        normal,
        inAllLanes(ambient) * dot(normal, normal) + Triple{glow, glow, glow},
        load<Ints>(hit) == Hit<float, Voxel>::missed ? Words{} : voxel | 255U << shiftOfByte(3)};
}

struct ShadowRays {
    RayRecords rays;

    /// How much of the lamp's colour each brings unless it is blocked. Where that is not above zero, the face is turned
    /// away and there is no ray to cast.
    Floats share;
};

VOXWALK_INLINE ShadowRays shadowRays(const Frame& frame, int lampIndex, const Surfaces& surfaces, const Blocks& blocks,
                                     int sample) noexcept {
    const Lamp& lamp = frame.lamps[lampIndex];
    Triple toward = inAllLanes(lamp.position);
    if (lamp.hasSize) {
        const SquarePoints points = pointsForLamp(blocks, lampIndex, sample);
        const Triple scatter =
            lamp.kind == Lamp::Kind::ambient ? diffuseDirections(points, surfaces.normal) : evenDirections(points);
        toward = toward + scatter * inAllLanes(lamp.spread);
    }
    if (lamp.kind == Lamp::Kind::point) toward = toward - surfaces.point;

    const Triple inWorld = toward * inAllLanes(frame.cellSize);
    Floats share = dot(inWorld, surfaces.normal);
    if (lamp.kind == Lamp::Kind::ambient) share = share > 0 ? inAllLanes(1) : Floats{};
    if (lamp.kind == Lamp::Kind::point) {
        // Lambert's cosine over the squared distance, kept finite for a light that touches the face.
        const Floats squared = dot(inWorld, inWorld);
        share = quotients(share, higher(product(squared, squareRoots(squared)), inAllLanes(1e-30F)));
    }
    return {RayRecords::of(surfaces.point, toward, lamp.reach), share};
}

/// `isBlocked` is zero in the lanes whose shadow rays got through, and anything in those that cast none.
VOXWALK_INLINE void takeLight(Surfaces& surfaces, const Lamp& lamp, Floats share, Ints isBlocked) noexcept {
    const Floats cast = share > 0 ? share : Floats{};
    surfaces.light = surfaces.light + inAllLanes(lamp.colour) * (isBlocked == 0 ? cast : Floats{});
}

/// Linear light and its alpha, or a sum of several.
struct Shades {
    Triple colour;
    Floats alpha;
};

VOXWALK_INLINE Shades operator+(const Shades& a, const Shades& b) noexcept {
    return {a.colour + b.colour, sum(a.alpha, b.alpha)};
}

VOXWALK_INLINE Shades shadesOf(const Frame& frame, const Surfaces& surfaces) noexcept {
    const Words voxel = surfaces.voxel;
    const Triple lit =
        surfaces.light * Triple{lightOf(byteOf(voxel, 0)), lightOf(byteOf(voxel, 1)), lightOf(byteOf(voxel, 2))};
    const auto isMiss = voxel == 0;
    const Triple background = inAllLanes(frame.background);
    return {{isMiss ? background.x : lit.x, isMiss ? background.y : lit.y, isMiss ? background.z : lit.z},
            isMiss ? inAllLanes(frame.backgroundAlpha) : inAllLanes(1)};
}

/// The mean of `samples` shades, given their sum. Transparent ones thin it and leave its colour alone.
VOXWALK_INLINE Shades meanOf(const Shades& total, int samples) noexcept {
    if (samples == 1) return total;
    return {total.colour * quotients(inAllLanes(1), higher(total.alpha, inAllLanes(1))),
            quotients(total.alpha, inAllLanes(static_cast<float>(samples)))};
}

/// Writes a pixel of `format` for each lane, at steps of pixelStep.
VOXWALK_INLINE void encode(const Shades& shades, PixelFormat format, std::uint8_t* pixels) noexcept {
    const Triple& colour = shades.colour;
    if (format == PixelFormat::rgbaFloat) return storeInterleaved(pixels, {colour.x, colour.y, colour.z, shades.alpha});
    const int red = format == PixelFormat::bgra ? 2 : 0;
    store(pixels, codeOf(colour.x) << shiftOfByte(red) | codeOf(colour.y) << shiftOfByte(1) |
                      codeOf(colour.z) << shiftOfByte(2 - red) |
                      Words(truncated(product(shades.alpha, 255.5F))) << shiftOfByte(3));
}

// ==== render/kernels/tile_passes.inl ====
// The TileKernels: each step of shading, for all the blocks of a tile.

VOXWALK_ALWAYS_INLINE Blocks blocksFrom(const TileWork& work, int first) noexcept {
    return {load<Ints>(work.x + first) + work.corner.x, load<Ints>(work.y + first) + work.corner.y};
}

// These take copies of their arguments, as a vector store may change anything else.

inline void aimTile(const Lens& givenLens, const TileWork& givenWork, int sample) noexcept {
    const Lens lens = givenLens;
    const TileWork work = givenWork;
    for (int i = 0; i < work.count; i += width) cameraRays(lens, blocksFrom(work, i), sample).storeFrom(work.rays + i);
}

struct LitSurfaces {
    Surfaces surfaces;
    Floats share;  ///< Of the lamp in hand.

    /// The lanes that cast a shadow ray, of the `count` that are not padding.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE unsigned casting(int count) const noexcept {
        return laneBits(share > 0) & firstLanes(count);
    }
};
static_assert(sizeof(LitSurfaces) * widestLanes == sizeof(SurfaceRoom) * width);
static_assert(sizeof(Shades) * widestLanes == sizeof(ShadeRoom) * width);

/// Shadow rays keep the order of their blocks, so neighbours stay together.
inline void shineLamp(const Frame frame, const TileWork work, int lamp, int sample) {
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    int rayCount = 0;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        ShadowRays shadows = shadowRays(frame, lamp, lit.surfaces, blocksFrom(work, i), sample);
        lit.share = shadows.share;
        const unsigned lanes = lit.casting(work.count - i);
        if (lanes == 0) continue;
        VOXWALK_UNROLL
        for (int f = 0; f < 6; ++f) shadows.rays.field[f] = packed(lanes, shadows.rays.field[f]);
        shadows.rays.storeFrom(work.rays + rayCount);
        rayCount += countBits(lanes);
    }
    work.castShadows(work.caster, rayCount);

    const std::int32_t* isBlocked = work.isBlocked;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        const unsigned lanes = lit.casting(work.count - i);
        takeLight(lit.surfaces, frame.lamps[lamp], lit.share, spread(lanes, load<Ints>(isBlocked)));
        isBlocked += countBits(lanes);
    }
}

inline void shadeTile(const Frame& givenFrame, const TileWork& givenWork, int sample, ShadeRoom* sums) {
    const Frame frame = givenFrame;
    const TileWork work = givenWork;
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    for (int i = 0; i < work.count; i += width) {
        points[i / width].surfaces = surfacesOf(work.rays + i, work.hits + i, frame.ambient);
    }
    for (int lamp = 0; lamp < frame.lampCount; ++lamp) shineLamp(frame, work, lamp, sample);
    for (int i = 0; i < work.count; i += width) {
        const Shades shades = shadesOf(frame, points[i / width].surfaces);
        Shades& total = reinterpret_cast<Shades*>(sums)[i / width];
        total = (sample == 0 ? Shades{} : total) + shades;
    }
}

inline void encodeTile(const ShadeRoom* sums, int count, int samples, PixelFormat format,
                       std::uint8_t* pixels) noexcept {
    for (int i = 0; i < count; i += width) {
        const Shades mean = meanOf(reinterpret_cast<const Shades*>(sums)[i / width], samples);
        encode(mean, format, pixels + i * pixelStep(format));
    }
}

inline constexpr TileKernels tileKernels{aimTile, shadeTile, encodeTile};
// clang-format on
}  // namespace voxwalk::inline VOXWALK_ISA::detail::portable

#ifdef VOXWALK_HAS_NEON
namespace voxwalk::inline VOXWALK_ISA::detail::neon {

// ==== render/kernels/render_kernels.inl ====
// Every kernel of the renderer, in the order in which they build on each other. Included once for each lane type.

// clang-format off

// ==== render/kernels/triples.inl ====
// A point, direction or colour in each lane. As in unfused.hpp, every operation is rounded on its own.

/// The second operand may be one float for all lanes.
template <class Operand>
VOXWALK_INLINE Floats sum(Floats a, Operand b) noexcept {
    return settled(a + b);
}

template <class Operand>
VOXWALK_INLINE Floats product(Floats a, Operand b) noexcept {
    return settled(a * b);
}

VOXWALK_INLINE Floats inAllLanes(float value) noexcept { return splat<Floats>(value); }

struct Triple {
    Floats x;
    Floats y;
    Floats z;
};

VOXWALK_INLINE Triple inAllLanes(const Vec3f& v) noexcept {
    return {inAllLanes(v.x), inAllLanes(v.y), inAllLanes(v.z)};
}

VOXWALK_INLINE Triple operator+(const Triple& a, const Triple& b) noexcept {
    return {sum(a.x, b.x), sum(a.y, b.y), sum(a.z, b.z)};
}

VOXWALK_INLINE Triple operator-(const Triple& a, const Triple& b) noexcept { return a + Triple{-b.x, -b.y, -b.z}; }

VOXWALK_INLINE Triple operator*(const Triple& a, const Triple& b) noexcept {
    return {product(a.x, b.x), product(a.y, b.y), product(a.z, b.z)};
}

VOXWALK_INLINE Triple operator*(const Triple& a, Floats scale) noexcept { return a * Triple{scale, scale, scale}; }

VOXWALK_INLINE Floats dot(const Triple& a, const Triple& b) noexcept {
    const Triple terms = a * b;
    return sum(sum(terms.x, terms.y), terms.z);
}

// ==== render/kernels/srgb.inl ====
// The sRGB curve in both directions, as polynomials, which are quicker in lanes than tables. Each is a minimax fit.

/// The coefficients run from the constant term up.
template <class... Higher>
VOXWALK_INLINE Floats polynomial(Floats x, float constant, Higher... higher) noexcept {
    if constexpr (sizeof...(higher) == 0) {
        return inAllLanes(constant);
    } else {
        return sum(product(x, polynomial(x, higher...)), constant);
    }
}

/// The light of a code from 0 to 255, to within 1.4 parts in 10,000. Black and white are exact.
VOXWALK_INLINE Floats lightOf(Ints code) noexcept {
    const Floats x = product(toFloats(code), 1.0F / 255);
    const Floats slope =
        polynomial(x, 0.999139129F, 0.964194493F, 0.47174845F, -0.329282198F, 0.278432769F, -0.11270842F);
    return code <= 10 ? product(x, 1 / 12.92F) : sum(product(sum(x, -1.0F), slope), 1.0F);
}

/// The code of a light that is not negative. Above 1, and for a NaN, it is 255.
VOXWALK_INLINE Words codeOf(Floats light) noexcept {
    // For x = m 2^e, one fit gives m^(1/2.4) and the other 255 * 1.055 * 2^(e/2.4), for e from -9 to 0. They are within
    // 0.18 and 0.2 codes, so decoding and then encoding returns every code.
    const Floats x = light < 1 ? light : inAllLanes(1);
    const auto bits = __builtin_bit_cast(Ints, x);
    const auto m = __builtin_bit_cast(Floats, (bits & 0x7fffff) | 127 << 23);
    const Floats e = toFloats((bits >> 23) - 127);
    const Floats power = product(polynomial(m, 0.531186135F, 0.537560866F, -0.0680871857F),
                                 polynomial(e, 268.875827F, 76.7562572F, 10.2953138F, 0.748076468F, 0.0233961883F));
    const Floats code = x <= 0.0031308F ? product(x, 255 * 12.92F) : sum(power, -255 * 0.055F);
    return Words(truncated(sum(code, 0.5F)));
}

// ==== render/kernels/sampling.inl ====
// Where the samples of a pixel go. Each is a function of the pixel and its own number, so no order of work shows.

/// A place in the image in each lane, counted in blocks.
struct Blocks {
    Ints x;
    Ints y;
};

/// A point of the unit square in each lane.
struct SquarePoints {
    Floats x;
    Floats y;
};

/// Point `sample` of the R2 sequence, which is even at every length. Its steps are 1 / p and 1 / p^2 for the plastic
/// number p. They and its start are in 32-bit fixed point.
VOXWALK_INLINE SquarePoints pointsInSquare(Words startX, Words startY, int sample) noexcept {
    const auto steps = static_cast<std::uint32_t>(sample);
    return {product(toFloats(Ints((startX + steps * 0xc13fa9a9U) >> 8)), 0x1p-24F),
            product(toFloats(Ints((startY + steps * 0x91e10da6U) >> 8)), 0x1p-24F)};
}

/// Sample 0 is at the centre. All pixels share one pattern, which keeps neighbouring camera rays together.
VOXWALK_INLINE SquarePoints pointsInPixel(int sample) noexcept {
    return pointsInSquare(splat<Words>(0x80000000U), splat<Words>(0x80000000U), sample);
}

VOXWALK_INLINE Words mixed(Words bits) noexcept {
    const Words once = (bits ^ bits >> 16) * 0x9e3779b1U;
    return (once ^ once >> 15) * 0x9e3779b1U;
}

/// Each pixel and lamp starts the sequence somewhere else, which turns bands into fine noise.
VOXWALK_INLINE SquarePoints pointsForLamp(const Blocks& blocks, int lamp, int sample) noexcept {
    const Words startX = mixed(mixed(Words(blocks.y) + (static_cast<std::uint32_t>(lamp) << 20)) + Words(blocks.x));
    return pointsInSquare(startX, mixed(startX), sample);
}

/// The other leg of a right triangle whose hypotenuse is 1.
VOXWALK_INLINE Floats otherLeg(Floats leg) noexcept {
    return squareRoots(higher(sum(-product(leg, leg), 1.0F), Floats{}));
}

/// The point of the unit sphere at the height `z`, and `turn` of the way round.
VOXWALK_INLINE Triple pointsOnSphere(Floats z, Floats turn) noexcept {
    // Each half of the circle is swept by s = sin(pi a / 2) for a in [-1, 1]. The cubic is within 0.02 of that, which
    // only spaces the points a little unevenly: the other coordinate puts them on the circle.
    const Floats half = product(toFloats(truncated(product(turn, 2.0F))), -2.0F);  // 0 or -2
    const Floats a = sum(product(turn, 4.0F), sum(half, -1.0F));
    const Floats s = product(a, sum(product(product(a, a), -0.5F), 1.5F));
    const Floats radius = product(otherLeg(z), sum(half, 1.0F));
    return {product(radius, otherLeg(s)), product(radius, s), z};
}

/// Maps the unit square evenly to the unit sphere.
VOXWALK_INLINE Triple evenDirections(const SquarePoints& points) noexcept {
    return pointsOnSphere(sum(product(points.x, -2.0F), 1.0F), points.y);
}

/// Maps the unit square to the directions that leave a face, as densely as light from there counts.
VOXWALK_INLINE Triple diffuseDirections(const SquarePoints& points, const Triple& normal) noexcept {
    const Triple v = pointsOnSphere(squareRoots(sum(-points.x, 1.0F)), points.y);
    const Triple tangent{normal.z, normal.x, normal.y};
    const Triple bitangent{normal.y, normal.z, normal.x};
    return tangent * v.x + bitangent * v.y + normal * v.z;
}

// ==== render/kernels/shading.inl ====
// The steps from a pixel to its colour. A tile takes each for thousands of pixels, and a GPU thread for one.

/// The fields of a Ray3f in each lane.
struct RayRecords {
    Floats field[8];

    [[nodiscard]] VOXWALK_INLINE static RayRecords of(const Triple& origin, const Triple& direction,
                                                      float tMax) noexcept {
        return {{origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, Floats{}, inAllLanes(tMax)}};
    }

    VOXWALK_INLINE void storeFrom(Ray3f* rays) const noexcept {
        storeRecords(field, [rays](int lane) { return rays + lane; });
    }
};

VOXWALK_INLINE Floats pixelsFrom(float middle, Ints block, Floats within, int magnification) noexcept {
    return sum(sum(toFloats(block * magnification), -middle), product(within, static_cast<float>(magnification)));
}

VOXWALK_INLINE RayRecords cameraRays(const Lens& lens, const Blocks& blocks, int sample) noexcept {
    const SquarePoints within = pointsInPixel(sample);
    const Triple origin = inAllLanes(lens.centre.origin);
    const Triple direction = inAllLanes(lens.centre.direction);
    const Triple moved = inAllLanes(lens.right) * pixelsFrom(lens.middle.x, blocks.x, within.x, lens.magnification) +
                         ((lens.hasPerspective ? direction : origin) +
                          inAllLanes(lens.down) * pixelsFrom(lens.middle.y, blocks.y, within.y, lens.magnification));
    return lens.hasPerspective ? RayRecords::of(origin, moved, lens.centre.tMax)
                               : RayRecords::of(moved, direction, lens.centre.tMax);
}

/// What a camera ray sees, and the light that has reached it so far.
struct Surfaces {
    Triple point;
    Triple normal;  ///< Zero for a miss and inside a solid, where no light comes.
    Triple light;
    Words voxel;  ///< Its illumination is already in `light`, and that byte is 0 for a miss and 255 for a hit.
};

VOXWALK_INLINE Ints byteOf(Words bytes, int index) noexcept { return Ints(bytes >> shiftOfByte(index) & 255U); }

/// What to add to a plane, or take from it, to move by one ulp and at least 2^-24. The gap from a whole number to its
/// neighbour is from 2^-24 to 2^-23 of its size, so this is over half of the gap and under one and a half.
VOXWALK_INLINE Floats stepInside(Floats plane) noexcept {
    const Floats step = product(plane, 0x1.000002p-24F);
    return higher(higher(step, -step), inAllLanes(0x1p-24F));
}

/// One coordinate of hitPoint.
VOXWALK_INLINE Floats onFace(Floats reached, Floats low, Floats normal) noexcept {
    const Floats high = sum(low, 1.0F);
    const Floats inside = lower(higher(reached, sum(low, stepInside(low))), sum(high, -stepInside(high)));
    return normal == 0 ? inside : higher(low, sum(low, normal));
}

/// The three integers in the fields from `first` on.
VOXWALK_INLINE Triple wholeNumbers(const Floats* first) noexcept {
    return {toFloats(load<Ints>(first)), toFloats(load<Ints>(first + 1)), toFloats(load<Ints>(first + 2))};
}

/// Takes a ray and its hit for each lane.
VOXWALK_INLINE Surfaces surfacesOf(const Ray3f* rays, const Hit<float, Voxel>* hits, const Colour& ambient) noexcept {
    Floats ray[8];
    Floats hit[8];
    loadRecords(ray, [rays](int lane) { return rays + lane; });
    loadRecords(hit, [hits](int lane) { return hits + lane; });
    const Triple cell = wholeNumbers(hit);
    const Triple normal = wholeNumbers(hit + 3);
    const Triple reached = Triple{ray[0], ray[1], ray[2]} + Triple{ray[3], ray[4], ray[5]} * hit[6];
    const auto voxel = load<Words>(hit + 7);
    const Floats glow = product(toFloats(byteOf(voxel, 3)), 1.0F / 255);
    return {
        {onFace(reached.x, cell.x, normal.x), onFace(reached.y, cell.y, normal.y), onFace(reached.z, cell.z, normal.z)},
        normal,
        inAllLanes(ambient) * dot(normal, normal) + Triple{glow, glow, glow},
        load<Ints>(hit) == Hit<float, Voxel>::missed ? Words{} : voxel | 255U << shiftOfByte(3)};
}

struct ShadowRays {
    RayRecords rays;

    /// How much of the lamp's colour each brings unless it is blocked. Where that is not above zero, the face is turned
    /// away and there is no ray to cast.
    Floats share;
};

VOXWALK_INLINE ShadowRays shadowRays(const Frame& frame, int lampIndex, const Surfaces& surfaces, const Blocks& blocks,
                                     int sample) noexcept {
    const Lamp& lamp = frame.lamps[lampIndex];
    Triple toward = inAllLanes(lamp.position);
    if (lamp.hasSize) {
        const SquarePoints points = pointsForLamp(blocks, lampIndex, sample);
        const Triple scatter =
            lamp.kind == Lamp::Kind::ambient ? diffuseDirections(points, surfaces.normal) : evenDirections(points);
        toward = toward + scatter * inAllLanes(lamp.spread);
    }
    if (lamp.kind == Lamp::Kind::point) toward = toward - surfaces.point;

    const Triple inWorld = toward * inAllLanes(frame.cellSize);
    Floats share = dot(inWorld, surfaces.normal);
    if (lamp.kind == Lamp::Kind::ambient) share = share > 0 ? inAllLanes(1) : Floats{};
    if (lamp.kind == Lamp::Kind::point) {
        // Lambert's cosine over the squared distance, kept finite for a light that touches the face.
        const Floats squared = dot(inWorld, inWorld);
        share = quotients(share, higher(product(squared, squareRoots(squared)), inAllLanes(1e-30F)));
    }
    return {RayRecords::of(surfaces.point, toward, lamp.reach), share};
}

/// `isBlocked` is zero in the lanes whose shadow rays got through, and anything in those that cast none.
VOXWALK_INLINE void takeLight(Surfaces& surfaces, const Lamp& lamp, Floats share, Ints isBlocked) noexcept {
    const Floats cast = share > 0 ? share : Floats{};
    surfaces.light = surfaces.light + inAllLanes(lamp.colour) * (isBlocked == 0 ? cast : Floats{});
}

/// Linear light and its alpha, or a sum of several.
struct Shades {
    Triple colour;
    Floats alpha;
};

VOXWALK_INLINE Shades operator+(const Shades& a, const Shades& b) noexcept {
    return {a.colour + b.colour, sum(a.alpha, b.alpha)};
}

VOXWALK_INLINE Shades shadesOf(const Frame& frame, const Surfaces& surfaces) noexcept {
    const Words voxel = surfaces.voxel;
    const Triple lit =
        surfaces.light * Triple{lightOf(byteOf(voxel, 0)), lightOf(byteOf(voxel, 1)), lightOf(byteOf(voxel, 2))};
    const auto isMiss = voxel == 0;
    const Triple background = inAllLanes(frame.background);
    return {{isMiss ? background.x : lit.x, isMiss ? background.y : lit.y, isMiss ? background.z : lit.z},
            isMiss ? inAllLanes(frame.backgroundAlpha) : inAllLanes(1)};
}

/// The mean of `samples` shades, given their sum. Transparent ones thin it and leave its colour alone.
VOXWALK_INLINE Shades meanOf(const Shades& total, int samples) noexcept {
    if (samples == 1) return total;
    return {total.colour * quotients(inAllLanes(1), higher(total.alpha, inAllLanes(1))),
            quotients(total.alpha, inAllLanes(static_cast<float>(samples)))};
}

/// Writes a pixel of `format` for each lane, at steps of pixelStep.
VOXWALK_INLINE void encode(const Shades& shades, PixelFormat format, std::uint8_t* pixels) noexcept {
    const Triple& colour = shades.colour;
    if (format == PixelFormat::rgbaFloat) return storeInterleaved(pixels, {colour.x, colour.y, colour.z, shades.alpha});
    const int red = format == PixelFormat::bgra ? 2 : 0;
    store(pixels, codeOf(colour.x) << shiftOfByte(red) | codeOf(colour.y) << shiftOfByte(1) |
                      codeOf(colour.z) << shiftOfByte(2 - red) |
                      Words(truncated(product(shades.alpha, 255.5F))) << shiftOfByte(3));
}

// ==== render/kernels/tile_passes.inl ====
// The TileKernels: each step of shading, for all the blocks of a tile.

VOXWALK_ALWAYS_INLINE Blocks blocksFrom(const TileWork& work, int first) noexcept {
    return {load<Ints>(work.x + first) + work.corner.x, load<Ints>(work.y + first) + work.corner.y};
}

// These take copies of their arguments, as a vector store may change anything else.

inline void aimTile(const Lens& givenLens, const TileWork& givenWork, int sample) noexcept {
    const Lens lens = givenLens;
    const TileWork work = givenWork;
    for (int i = 0; i < work.count; i += width) cameraRays(lens, blocksFrom(work, i), sample).storeFrom(work.rays + i);
}

struct LitSurfaces {
    Surfaces surfaces;
    Floats share;  ///< Of the lamp in hand.

    /// The lanes that cast a shadow ray, of the `count` that are not padding.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE unsigned casting(int count) const noexcept {
        return laneBits(share > 0) & firstLanes(count);
    }
};
static_assert(sizeof(LitSurfaces) * widestLanes == sizeof(SurfaceRoom) * width);
static_assert(sizeof(Shades) * widestLanes == sizeof(ShadeRoom) * width);

/// Shadow rays keep the order of their blocks, so neighbours stay together.
inline void shineLamp(const Frame frame, const TileWork work, int lamp, int sample) {
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    int rayCount = 0;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        ShadowRays shadows = shadowRays(frame, lamp, lit.surfaces, blocksFrom(work, i), sample);
        lit.share = shadows.share;
        const unsigned lanes = lit.casting(work.count - i);
        if (lanes == 0) continue;
        VOXWALK_UNROLL
        for (int f = 0; f < 6; ++f) shadows.rays.field[f] = packed(lanes, shadows.rays.field[f]);
        shadows.rays.storeFrom(work.rays + rayCount);
        rayCount += countBits(lanes);
    }
    work.castShadows(work.caster, rayCount);

    const std::int32_t* isBlocked = work.isBlocked;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        const unsigned lanes = lit.casting(work.count - i);
        takeLight(lit.surfaces, frame.lamps[lamp], lit.share, spread(lanes, load<Ints>(isBlocked)));
        isBlocked += countBits(lanes);
    }
}

inline void shadeTile(const Frame& givenFrame, const TileWork& givenWork, int sample, ShadeRoom* sums) {
    const Frame frame = givenFrame;
    const TileWork work = givenWork;
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    for (int i = 0; i < work.count; i += width) {
        points[i / width].surfaces = surfacesOf(work.rays + i, work.hits + i, frame.ambient);
    }
    for (int lamp = 0; lamp < frame.lampCount; ++lamp) shineLamp(frame, work, lamp, sample);
    for (int i = 0; i < work.count; i += width) {
        const Shades shades = shadesOf(frame, points[i / width].surfaces);
        Shades& total = reinterpret_cast<Shades*>(sums)[i / width];
        total = (sample == 0 ? Shades{} : total) + shades;
    }
}

inline void encodeTile(const ShadeRoom* sums, int count, int samples, PixelFormat format,
                       std::uint8_t* pixels) noexcept {
    for (int i = 0; i < count; i += width) {
        const Shades mean = meanOf(reinterpret_cast<const Shades*>(sums)[i / width], samples);
        encode(mean, format, pixels + i * pixelStep(format));
    }
}

inline constexpr TileKernels tileKernels{aimTile, shadeTile, encodeTile};
// clang-format on
}  // namespace voxwalk::inline VOXWALK_ISA::detail::neon
#endif

#ifdef VOXWALK_HAS_AVX2
VOXWALK_BEGIN_TARGET(VOXWALK_AVX2_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx2 {

// ==== render/kernels/render_kernels.inl ====
// Every kernel of the renderer, in the order in which they build on each other. Included once for each lane type.

// clang-format off

// ==== render/kernels/triples.inl ====
// A point, direction or colour in each lane. As in unfused.hpp, every operation is rounded on its own.

/// The second operand may be one float for all lanes.
template <class Operand>
VOXWALK_INLINE Floats sum(Floats a, Operand b) noexcept {
    return settled(a + b);
}

template <class Operand>
VOXWALK_INLINE Floats product(Floats a, Operand b) noexcept {
    return settled(a * b);
}

VOXWALK_INLINE Floats inAllLanes(float value) noexcept { return splat<Floats>(value); }

struct Triple {
    Floats x;
    Floats y;
    Floats z;
};

VOXWALK_INLINE Triple inAllLanes(const Vec3f& v) noexcept {
    return {inAllLanes(v.x), inAllLanes(v.y), inAllLanes(v.z)};
}

VOXWALK_INLINE Triple operator+(const Triple& a, const Triple& b) noexcept {
    return {sum(a.x, b.x), sum(a.y, b.y), sum(a.z, b.z)};
}

VOXWALK_INLINE Triple operator-(const Triple& a, const Triple& b) noexcept { return a + Triple{-b.x, -b.y, -b.z}; }

VOXWALK_INLINE Triple operator*(const Triple& a, const Triple& b) noexcept {
    return {product(a.x, b.x), product(a.y, b.y), product(a.z, b.z)};
}

VOXWALK_INLINE Triple operator*(const Triple& a, Floats scale) noexcept { return a * Triple{scale, scale, scale}; }

VOXWALK_INLINE Floats dot(const Triple& a, const Triple& b) noexcept {
    const Triple terms = a * b;
    return sum(sum(terms.x, terms.y), terms.z);
}

// ==== render/kernels/srgb.inl ====
// The sRGB curve in both directions, as polynomials, which are quicker in lanes than tables. Each is a minimax fit.

/// The coefficients run from the constant term up.
template <class... Higher>
VOXWALK_INLINE Floats polynomial(Floats x, float constant, Higher... higher) noexcept {
    if constexpr (sizeof...(higher) == 0) {
        return inAllLanes(constant);
    } else {
        return sum(product(x, polynomial(x, higher...)), constant);
    }
}

/// The light of a code from 0 to 255, to within 1.4 parts in 10,000. Black and white are exact.
VOXWALK_INLINE Floats lightOf(Ints code) noexcept {
    const Floats x = product(toFloats(code), 1.0F / 255);
    const Floats slope =
        polynomial(x, 0.999139129F, 0.964194493F, 0.47174845F, -0.329282198F, 0.278432769F, -0.11270842F);
    return code <= 10 ? product(x, 1 / 12.92F) : sum(product(sum(x, -1.0F), slope), 1.0F);
}

/// The code of a light that is not negative. Above 1, and for a NaN, it is 255.
VOXWALK_INLINE Words codeOf(Floats light) noexcept {
    // For x = m 2^e, one fit gives m^(1/2.4) and the other 255 * 1.055 * 2^(e/2.4), for e from -9 to 0. They are within
    // 0.18 and 0.2 codes, so decoding and then encoding returns every code.
    const Floats x = light < 1 ? light : inAllLanes(1);
    const auto bits = __builtin_bit_cast(Ints, x);
    const auto m = __builtin_bit_cast(Floats, (bits & 0x7fffff) | 127 << 23);
    const Floats e = toFloats((bits >> 23) - 127);
    const Floats power = product(polynomial(m, 0.531186135F, 0.537560866F, -0.0680871857F),
                                 polynomial(e, 268.875827F, 76.7562572F, 10.2953138F, 0.748076468F, 0.0233961883F));
    const Floats code = x <= 0.0031308F ? product(x, 255 * 12.92F) : sum(power, -255 * 0.055F);
    return Words(truncated(sum(code, 0.5F)));
}

// ==== render/kernels/sampling.inl ====
// Where the samples of a pixel go. Each is a function of the pixel and its own number, so no order of work shows.

/// A place in the image in each lane, counted in blocks.
struct Blocks {
    Ints x;
    Ints y;
};

/// A point of the unit square in each lane.
struct SquarePoints {
    Floats x;
    Floats y;
};

/// Point `sample` of the R2 sequence, which is even at every length. Its steps are 1 / p and 1 / p^2 for the plastic
/// number p. They and its start are in 32-bit fixed point.
VOXWALK_INLINE SquarePoints pointsInSquare(Words startX, Words startY, int sample) noexcept {
    const auto steps = static_cast<std::uint32_t>(sample);
    return {product(toFloats(Ints((startX + steps * 0xc13fa9a9U) >> 8)), 0x1p-24F),
            product(toFloats(Ints((startY + steps * 0x91e10da6U) >> 8)), 0x1p-24F)};
}

/// Sample 0 is at the centre. All pixels share one pattern, which keeps neighbouring camera rays together.
VOXWALK_INLINE SquarePoints pointsInPixel(int sample) noexcept {
    return pointsInSquare(splat<Words>(0x80000000U), splat<Words>(0x80000000U), sample);
}

VOXWALK_INLINE Words mixed(Words bits) noexcept {
    const Words once = (bits ^ bits >> 16) * 0x9e3779b1U;
    return (once ^ once >> 15) * 0x9e3779b1U;
}

/// Each pixel and lamp starts the sequence somewhere else, which turns bands into fine noise.
VOXWALK_INLINE SquarePoints pointsForLamp(const Blocks& blocks, int lamp, int sample) noexcept {
    const Words startX = mixed(mixed(Words(blocks.y) + (static_cast<std::uint32_t>(lamp) << 20)) + Words(blocks.x));
    return pointsInSquare(startX, mixed(startX), sample);
}

/// The other leg of a right triangle whose hypotenuse is 1.
VOXWALK_INLINE Floats otherLeg(Floats leg) noexcept {
    return squareRoots(higher(sum(-product(leg, leg), 1.0F), Floats{}));
}

/// The point of the unit sphere at the height `z`, and `turn` of the way round.
VOXWALK_INLINE Triple pointsOnSphere(Floats z, Floats turn) noexcept {
    // Each half of the circle is swept by s = sin(pi a / 2) for a in [-1, 1]. The cubic is within 0.02 of that, which
    // only spaces the points a little unevenly: the other coordinate puts them on the circle.
    const Floats half = product(toFloats(truncated(product(turn, 2.0F))), -2.0F);  // 0 or -2
    const Floats a = sum(product(turn, 4.0F), sum(half, -1.0F));
    const Floats s = product(a, sum(product(product(a, a), -0.5F), 1.5F));
    const Floats radius = product(otherLeg(z), sum(half, 1.0F));
    return {product(radius, otherLeg(s)), product(radius, s), z};
}

/// Maps the unit square evenly to the unit sphere.
VOXWALK_INLINE Triple evenDirections(const SquarePoints& points) noexcept {
    return pointsOnSphere(sum(product(points.x, -2.0F), 1.0F), points.y);
}

/// Maps the unit square to the directions that leave a face, as densely as light from there counts.
VOXWALK_INLINE Triple diffuseDirections(const SquarePoints& points, const Triple& normal) noexcept {
    const Triple v = pointsOnSphere(squareRoots(sum(-points.x, 1.0F)), points.y);
    const Triple tangent{normal.z, normal.x, normal.y};
    const Triple bitangent{normal.y, normal.z, normal.x};
    return tangent * v.x + bitangent * v.y + normal * v.z;
}

// ==== render/kernels/shading.inl ====
// The steps from a pixel to its colour. A tile takes each for thousands of pixels, and a GPU thread for one.

/// The fields of a Ray3f in each lane.
struct RayRecords {
    Floats field[8];

    [[nodiscard]] VOXWALK_INLINE static RayRecords of(const Triple& origin, const Triple& direction,
                                                      float tMax) noexcept {
        return {{origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, Floats{}, inAllLanes(tMax)}};
    }

    VOXWALK_INLINE void storeFrom(Ray3f* rays) const noexcept {
        storeRecords(field, [rays](int lane) { return rays + lane; });
    }
};

VOXWALK_INLINE Floats pixelsFrom(float middle, Ints block, Floats within, int magnification) noexcept {
    return sum(sum(toFloats(block * magnification), -middle), product(within, static_cast<float>(magnification)));
}

VOXWALK_INLINE RayRecords cameraRays(const Lens& lens, const Blocks& blocks, int sample) noexcept {
    const SquarePoints within = pointsInPixel(sample);
    const Triple origin = inAllLanes(lens.centre.origin);
    const Triple direction = inAllLanes(lens.centre.direction);
    const Triple moved = inAllLanes(lens.right) * pixelsFrom(lens.middle.x, blocks.x, within.x, lens.magnification) +
                         ((lens.hasPerspective ? direction : origin) +
                          inAllLanes(lens.down) * pixelsFrom(lens.middle.y, blocks.y, within.y, lens.magnification));
    return lens.hasPerspective ? RayRecords::of(origin, moved, lens.centre.tMax)
                               : RayRecords::of(moved, direction, lens.centre.tMax);
}

/// What a camera ray sees, and the light that has reached it so far.
struct Surfaces {
    Triple point;
    Triple normal;  ///< Zero for a miss and inside a solid, where no light comes.
    Triple light;
    Words voxel;  ///< Its illumination is already in `light`, and that byte is 0 for a miss and 255 for a hit.
};

VOXWALK_INLINE Ints byteOf(Words bytes, int index) noexcept { return Ints(bytes >> shiftOfByte(index) & 255U); }

/// What to add to a plane, or take from it, to move by one ulp and at least 2^-24. The gap from a whole number to its
/// neighbour is from 2^-24 to 2^-23 of its size, so this is over half of the gap and under one and a half.
VOXWALK_INLINE Floats stepInside(Floats plane) noexcept {
    const Floats step = product(plane, 0x1.000002p-24F);
    return higher(higher(step, -step), inAllLanes(0x1p-24F));
}

/// One coordinate of hitPoint.
VOXWALK_INLINE Floats onFace(Floats reached, Floats low, Floats normal) noexcept {
    const Floats high = sum(low, 1.0F);
    const Floats inside = lower(higher(reached, sum(low, stepInside(low))), sum(high, -stepInside(high)));
    return normal == 0 ? inside : higher(low, sum(low, normal));
}

/// The three integers in the fields from `first` on.
VOXWALK_INLINE Triple wholeNumbers(const Floats* first) noexcept {
    return {toFloats(load<Ints>(first)), toFloats(load<Ints>(first + 1)), toFloats(load<Ints>(first + 2))};
}

/// Takes a ray and its hit for each lane.
VOXWALK_INLINE Surfaces surfacesOf(const Ray3f* rays, const Hit<float, Voxel>* hits, const Colour& ambient) noexcept {
    Floats ray[8];
    Floats hit[8];
    loadRecords(ray, [rays](int lane) { return rays + lane; });
    loadRecords(hit, [hits](int lane) { return hits + lane; });
    const Triple cell = wholeNumbers(hit);
    const Triple normal = wholeNumbers(hit + 3);
    const Triple reached = Triple{ray[0], ray[1], ray[2]} + Triple{ray[3], ray[4], ray[5]} * hit[6];
    const auto voxel = load<Words>(hit + 7);
    const Floats glow = product(toFloats(byteOf(voxel, 3)), 1.0F / 255);
    return {
        {onFace(reached.x, cell.x, normal.x), onFace(reached.y, cell.y, normal.y), onFace(reached.z, cell.z, normal.z)},
        normal,
        inAllLanes(ambient) * dot(normal, normal) + Triple{glow, glow, glow},
        load<Ints>(hit) == Hit<float, Voxel>::missed ? Words{} : voxel | 255U << shiftOfByte(3)};
}

struct ShadowRays {
    RayRecords rays;

    /// How much of the lamp's colour each brings unless it is blocked. Where that is not above zero, the face is turned
    /// away and there is no ray to cast.
    Floats share;
};

VOXWALK_INLINE ShadowRays shadowRays(const Frame& frame, int lampIndex, const Surfaces& surfaces, const Blocks& blocks,
                                     int sample) noexcept {
    const Lamp& lamp = frame.lamps[lampIndex];
    Triple toward = inAllLanes(lamp.position);
    if (lamp.hasSize) {
        const SquarePoints points = pointsForLamp(blocks, lampIndex, sample);
        const Triple scatter =
            lamp.kind == Lamp::Kind::ambient ? diffuseDirections(points, surfaces.normal) : evenDirections(points);
        toward = toward + scatter * inAllLanes(lamp.spread);
    }
    if (lamp.kind == Lamp::Kind::point) toward = toward - surfaces.point;

    const Triple inWorld = toward * inAllLanes(frame.cellSize);
    Floats share = dot(inWorld, surfaces.normal);
    if (lamp.kind == Lamp::Kind::ambient) share = share > 0 ? inAllLanes(1) : Floats{};
    if (lamp.kind == Lamp::Kind::point) {
        // Lambert's cosine over the squared distance, kept finite for a light that touches the face.
        const Floats squared = dot(inWorld, inWorld);
        share = quotients(share, higher(product(squared, squareRoots(squared)), inAllLanes(1e-30F)));
    }
    return {RayRecords::of(surfaces.point, toward, lamp.reach), share};
}

/// `isBlocked` is zero in the lanes whose shadow rays got through, and anything in those that cast none.
VOXWALK_INLINE void takeLight(Surfaces& surfaces, const Lamp& lamp, Floats share, Ints isBlocked) noexcept {
    const Floats cast = share > 0 ? share : Floats{};
    surfaces.light = surfaces.light + inAllLanes(lamp.colour) * (isBlocked == 0 ? cast : Floats{});
}

/// Linear light and its alpha, or a sum of several.
struct Shades {
    Triple colour;
    Floats alpha;
};

VOXWALK_INLINE Shades operator+(const Shades& a, const Shades& b) noexcept {
    return {a.colour + b.colour, sum(a.alpha, b.alpha)};
}

VOXWALK_INLINE Shades shadesOf(const Frame& frame, const Surfaces& surfaces) noexcept {
    const Words voxel = surfaces.voxel;
    const Triple lit =
        surfaces.light * Triple{lightOf(byteOf(voxel, 0)), lightOf(byteOf(voxel, 1)), lightOf(byteOf(voxel, 2))};
    const auto isMiss = voxel == 0;
    const Triple background = inAllLanes(frame.background);
    return {{isMiss ? background.x : lit.x, isMiss ? background.y : lit.y, isMiss ? background.z : lit.z},
            isMiss ? inAllLanes(frame.backgroundAlpha) : inAllLanes(1)};
}

/// The mean of `samples` shades, given their sum. Transparent ones thin it and leave its colour alone.
VOXWALK_INLINE Shades meanOf(const Shades& total, int samples) noexcept {
    if (samples == 1) return total;
    return {total.colour * quotients(inAllLanes(1), higher(total.alpha, inAllLanes(1))),
            quotients(total.alpha, inAllLanes(static_cast<float>(samples)))};
}

/// Writes a pixel of `format` for each lane, at steps of pixelStep.
VOXWALK_INLINE void encode(const Shades& shades, PixelFormat format, std::uint8_t* pixels) noexcept {
    const Triple& colour = shades.colour;
    if (format == PixelFormat::rgbaFloat) return storeInterleaved(pixels, {colour.x, colour.y, colour.z, shades.alpha});
    const int red = format == PixelFormat::bgra ? 2 : 0;
    store(pixels, codeOf(colour.x) << shiftOfByte(red) | codeOf(colour.y) << shiftOfByte(1) |
                      codeOf(colour.z) << shiftOfByte(2 - red) |
                      Words(truncated(product(shades.alpha, 255.5F))) << shiftOfByte(3));
}

// ==== render/kernels/tile_passes.inl ====
// The TileKernels: each step of shading, for all the blocks of a tile.

VOXWALK_ALWAYS_INLINE Blocks blocksFrom(const TileWork& work, int first) noexcept {
    return {load<Ints>(work.x + first) + work.corner.x, load<Ints>(work.y + first) + work.corner.y};
}

// These take copies of their arguments, as a vector store may change anything else.

inline void aimTile(const Lens& givenLens, const TileWork& givenWork, int sample) noexcept {
    const Lens lens = givenLens;
    const TileWork work = givenWork;
    for (int i = 0; i < work.count; i += width) cameraRays(lens, blocksFrom(work, i), sample).storeFrom(work.rays + i);
}

struct LitSurfaces {
    Surfaces surfaces;
    Floats share;  ///< Of the lamp in hand.

    /// The lanes that cast a shadow ray, of the `count` that are not padding.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE unsigned casting(int count) const noexcept {
        return laneBits(share > 0) & firstLanes(count);
    }
};
static_assert(sizeof(LitSurfaces) * widestLanes == sizeof(SurfaceRoom) * width);
static_assert(sizeof(Shades) * widestLanes == sizeof(ShadeRoom) * width);

/// Shadow rays keep the order of their blocks, so neighbours stay together.
inline void shineLamp(const Frame frame, const TileWork work, int lamp, int sample) {
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    int rayCount = 0;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        ShadowRays shadows = shadowRays(frame, lamp, lit.surfaces, blocksFrom(work, i), sample);
        lit.share = shadows.share;
        const unsigned lanes = lit.casting(work.count - i);
        if (lanes == 0) continue;
        VOXWALK_UNROLL
        for (int f = 0; f < 6; ++f) shadows.rays.field[f] = packed(lanes, shadows.rays.field[f]);
        shadows.rays.storeFrom(work.rays + rayCount);
        rayCount += countBits(lanes);
    }
    work.castShadows(work.caster, rayCount);

    const std::int32_t* isBlocked = work.isBlocked;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        const unsigned lanes = lit.casting(work.count - i);
        takeLight(lit.surfaces, frame.lamps[lamp], lit.share, spread(lanes, load<Ints>(isBlocked)));
        isBlocked += countBits(lanes);
    }
}

inline void shadeTile(const Frame& givenFrame, const TileWork& givenWork, int sample, ShadeRoom* sums) {
    const Frame frame = givenFrame;
    const TileWork work = givenWork;
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    for (int i = 0; i < work.count; i += width) {
        points[i / width].surfaces = surfacesOf(work.rays + i, work.hits + i, frame.ambient);
    }
    for (int lamp = 0; lamp < frame.lampCount; ++lamp) shineLamp(frame, work, lamp, sample);
    for (int i = 0; i < work.count; i += width) {
        const Shades shades = shadesOf(frame, points[i / width].surfaces);
        Shades& total = reinterpret_cast<Shades*>(sums)[i / width];
        total = (sample == 0 ? Shades{} : total) + shades;
    }
}

inline void encodeTile(const ShadeRoom* sums, int count, int samples, PixelFormat format,
                       std::uint8_t* pixels) noexcept {
    for (int i = 0; i < count; i += width) {
        const Shades mean = meanOf(reinterpret_cast<const Shades*>(sums)[i / width], samples);
        encode(mean, format, pixels + i * pixelStep(format));
    }
}

inline constexpr TileKernels tileKernels{aimTile, shadeTile, encodeTile};
// clang-format on
}  // namespace voxwalk::inline VOXWALK_ISA::detail::avx2
VOXWALK_END_TARGET
#endif

#ifdef VOXWALK_HAS_AVX512
VOXWALK_BEGIN_TARGET(VOXWALK_AVX512_FEATURES)
namespace voxwalk::inline VOXWALK_ISA::detail::avx512 {

// ==== render/kernels/render_kernels.inl ====
// Every kernel of the renderer, in the order in which they build on each other. Included once for each lane type.

// clang-format off

// ==== render/kernels/triples.inl ====
// A point, direction or colour in each lane. As in unfused.hpp, every operation is rounded on its own.

/// The second operand may be one float for all lanes.
template <class Operand>
VOXWALK_INLINE Floats sum(Floats a, Operand b) noexcept {
    return settled(a + b);
}

template <class Operand>
VOXWALK_INLINE Floats product(Floats a, Operand b) noexcept {
    return settled(a * b);
}

VOXWALK_INLINE Floats inAllLanes(float value) noexcept { return splat<Floats>(value); }

struct Triple {
    Floats x;
    Floats y;
    Floats z;
};

VOXWALK_INLINE Triple inAllLanes(const Vec3f& v) noexcept {
    return {inAllLanes(v.x), inAllLanes(v.y), inAllLanes(v.z)};
}

VOXWALK_INLINE Triple operator+(const Triple& a, const Triple& b) noexcept {
    return {sum(a.x, b.x), sum(a.y, b.y), sum(a.z, b.z)};
}

VOXWALK_INLINE Triple operator-(const Triple& a, const Triple& b) noexcept { return a + Triple{-b.x, -b.y, -b.z}; }

VOXWALK_INLINE Triple operator*(const Triple& a, const Triple& b) noexcept {
    return {product(a.x, b.x), product(a.y, b.y), product(a.z, b.z)};
}

VOXWALK_INLINE Triple operator*(const Triple& a, Floats scale) noexcept { return a * Triple{scale, scale, scale}; }

VOXWALK_INLINE Floats dot(const Triple& a, const Triple& b) noexcept {
    const Triple terms = a * b;
    return sum(sum(terms.x, terms.y), terms.z);
}

// ==== render/kernels/srgb.inl ====
// The sRGB curve in both directions, as polynomials, which are quicker in lanes than tables. Each is a minimax fit.

/// The coefficients run from the constant term up.
template <class... Higher>
VOXWALK_INLINE Floats polynomial(Floats x, float constant, Higher... higher) noexcept {
    if constexpr (sizeof...(higher) == 0) {
        return inAllLanes(constant);
    } else {
        return sum(product(x, polynomial(x, higher...)), constant);
    }
}

/// The light of a code from 0 to 255, to within 1.4 parts in 10,000. Black and white are exact.
VOXWALK_INLINE Floats lightOf(Ints code) noexcept {
    const Floats x = product(toFloats(code), 1.0F / 255);
    const Floats slope =
        polynomial(x, 0.999139129F, 0.964194493F, 0.47174845F, -0.329282198F, 0.278432769F, -0.11270842F);
    return code <= 10 ? product(x, 1 / 12.92F) : sum(product(sum(x, -1.0F), slope), 1.0F);
}

/// The code of a light that is not negative. Above 1, and for a NaN, it is 255.
VOXWALK_INLINE Words codeOf(Floats light) noexcept {
    // For x = m 2^e, one fit gives m^(1/2.4) and the other 255 * 1.055 * 2^(e/2.4), for e from -9 to 0. They are within
    // 0.18 and 0.2 codes, so decoding and then encoding returns every code.
    const Floats x = light < 1 ? light : inAllLanes(1);
    const auto bits = __builtin_bit_cast(Ints, x);
    const auto m = __builtin_bit_cast(Floats, (bits & 0x7fffff) | 127 << 23);
    const Floats e = toFloats((bits >> 23) - 127);
    const Floats power = product(polynomial(m, 0.531186135F, 0.537560866F, -0.0680871857F),
                                 polynomial(e, 268.875827F, 76.7562572F, 10.2953138F, 0.748076468F, 0.0233961883F));
    const Floats code = x <= 0.0031308F ? product(x, 255 * 12.92F) : sum(power, -255 * 0.055F);
    return Words(truncated(sum(code, 0.5F)));
}

// ==== render/kernels/sampling.inl ====
// Where the samples of a pixel go. Each is a function of the pixel and its own number, so no order of work shows.

/// A place in the image in each lane, counted in blocks.
struct Blocks {
    Ints x;
    Ints y;
};

/// A point of the unit square in each lane.
struct SquarePoints {
    Floats x;
    Floats y;
};

/// Point `sample` of the R2 sequence, which is even at every length. Its steps are 1 / p and 1 / p^2 for the plastic
/// number p. They and its start are in 32-bit fixed point.
VOXWALK_INLINE SquarePoints pointsInSquare(Words startX, Words startY, int sample) noexcept {
    const auto steps = static_cast<std::uint32_t>(sample);
    return {product(toFloats(Ints((startX + steps * 0xc13fa9a9U) >> 8)), 0x1p-24F),
            product(toFloats(Ints((startY + steps * 0x91e10da6U) >> 8)), 0x1p-24F)};
}

/// Sample 0 is at the centre. All pixels share one pattern, which keeps neighbouring camera rays together.
VOXWALK_INLINE SquarePoints pointsInPixel(int sample) noexcept {
    return pointsInSquare(splat<Words>(0x80000000U), splat<Words>(0x80000000U), sample);
}

VOXWALK_INLINE Words mixed(Words bits) noexcept {
    const Words once = (bits ^ bits >> 16) * 0x9e3779b1U;
    return (once ^ once >> 15) * 0x9e3779b1U;
}

/// Each pixel and lamp starts the sequence somewhere else, which turns bands into fine noise.
VOXWALK_INLINE SquarePoints pointsForLamp(const Blocks& blocks, int lamp, int sample) noexcept {
    const Words startX = mixed(mixed(Words(blocks.y) + (static_cast<std::uint32_t>(lamp) << 20)) + Words(blocks.x));
    return pointsInSquare(startX, mixed(startX), sample);
}

/// The other leg of a right triangle whose hypotenuse is 1.
VOXWALK_INLINE Floats otherLeg(Floats leg) noexcept {
    return squareRoots(higher(sum(-product(leg, leg), 1.0F), Floats{}));
}

/// The point of the unit sphere at the height `z`, and `turn` of the way round.
VOXWALK_INLINE Triple pointsOnSphere(Floats z, Floats turn) noexcept {
    // Each half of the circle is swept by s = sin(pi a / 2) for a in [-1, 1]. The cubic is within 0.02 of that, which
    // only spaces the points a little unevenly: the other coordinate puts them on the circle.
    const Floats half = product(toFloats(truncated(product(turn, 2.0F))), -2.0F);  // 0 or -2
    const Floats a = sum(product(turn, 4.0F), sum(half, -1.0F));
    const Floats s = product(a, sum(product(product(a, a), -0.5F), 1.5F));
    const Floats radius = product(otherLeg(z), sum(half, 1.0F));
    return {product(radius, otherLeg(s)), product(radius, s), z};
}

/// Maps the unit square evenly to the unit sphere.
VOXWALK_INLINE Triple evenDirections(const SquarePoints& points) noexcept {
    return pointsOnSphere(sum(product(points.x, -2.0F), 1.0F), points.y);
}

/// Maps the unit square to the directions that leave a face, as densely as light from there counts.
VOXWALK_INLINE Triple diffuseDirections(const SquarePoints& points, const Triple& normal) noexcept {
    const Triple v = pointsOnSphere(squareRoots(sum(-points.x, 1.0F)), points.y);
    const Triple tangent{normal.z, normal.x, normal.y};
    const Triple bitangent{normal.y, normal.z, normal.x};
    return tangent * v.x + bitangent * v.y + normal * v.z;
}

// ==== render/kernels/shading.inl ====
// The steps from a pixel to its colour. A tile takes each for thousands of pixels, and a GPU thread for one.

/// The fields of a Ray3f in each lane.
struct RayRecords {
    Floats field[8];

    [[nodiscard]] VOXWALK_INLINE static RayRecords of(const Triple& origin, const Triple& direction,
                                                      float tMax) noexcept {
        return {{origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, Floats{}, inAllLanes(tMax)}};
    }

    VOXWALK_INLINE void storeFrom(Ray3f* rays) const noexcept {
        storeRecords(field, [rays](int lane) { return rays + lane; });
    }
};

VOXWALK_INLINE Floats pixelsFrom(float middle, Ints block, Floats within, int magnification) noexcept {
    return sum(sum(toFloats(block * magnification), -middle), product(within, static_cast<float>(magnification)));
}

VOXWALK_INLINE RayRecords cameraRays(const Lens& lens, const Blocks& blocks, int sample) noexcept {
    const SquarePoints within = pointsInPixel(sample);
    const Triple origin = inAllLanes(lens.centre.origin);
    const Triple direction = inAllLanes(lens.centre.direction);
    const Triple moved = inAllLanes(lens.right) * pixelsFrom(lens.middle.x, blocks.x, within.x, lens.magnification) +
                         ((lens.hasPerspective ? direction : origin) +
                          inAllLanes(lens.down) * pixelsFrom(lens.middle.y, blocks.y, within.y, lens.magnification));
    return lens.hasPerspective ? RayRecords::of(origin, moved, lens.centre.tMax)
                               : RayRecords::of(moved, direction, lens.centre.tMax);
}

/// What a camera ray sees, and the light that has reached it so far.
struct Surfaces {
    Triple point;
    Triple normal;  ///< Zero for a miss and inside a solid, where no light comes.
    Triple light;
    Words voxel;  ///< Its illumination is already in `light`, and that byte is 0 for a miss and 255 for a hit.
};

VOXWALK_INLINE Ints byteOf(Words bytes, int index) noexcept { return Ints(bytes >> shiftOfByte(index) & 255U); }

/// What to add to a plane, or take from it, to move by one ulp and at least 2^-24. The gap from a whole number to its
/// neighbour is from 2^-24 to 2^-23 of its size, so this is over half of the gap and under one and a half.
VOXWALK_INLINE Floats stepInside(Floats plane) noexcept {
    const Floats step = product(plane, 0x1.000002p-24F);
    return higher(higher(step, -step), inAllLanes(0x1p-24F));
}

/// One coordinate of hitPoint.
VOXWALK_INLINE Floats onFace(Floats reached, Floats low, Floats normal) noexcept {
    const Floats high = sum(low, 1.0F);
    const Floats inside = lower(higher(reached, sum(low, stepInside(low))), sum(high, -stepInside(high)));
    return normal == 0 ? inside : higher(low, sum(low, normal));
}

/// The three integers in the fields from `first` on.
VOXWALK_INLINE Triple wholeNumbers(const Floats* first) noexcept {
    return {toFloats(load<Ints>(first)), toFloats(load<Ints>(first + 1)), toFloats(load<Ints>(first + 2))};
}

/// Takes a ray and its hit for each lane.
VOXWALK_INLINE Surfaces surfacesOf(const Ray3f* rays, const Hit<float, Voxel>* hits, const Colour& ambient) noexcept {
    Floats ray[8];
    Floats hit[8];
    loadRecords(ray, [rays](int lane) { return rays + lane; });
    loadRecords(hit, [hits](int lane) { return hits + lane; });
    const Triple cell = wholeNumbers(hit);
    const Triple normal = wholeNumbers(hit + 3);
    const Triple reached = Triple{ray[0], ray[1], ray[2]} + Triple{ray[3], ray[4], ray[5]} * hit[6];
    const auto voxel = load<Words>(hit + 7);
    const Floats glow = product(toFloats(byteOf(voxel, 3)), 1.0F / 255);
    return {
        {onFace(reached.x, cell.x, normal.x), onFace(reached.y, cell.y, normal.y), onFace(reached.z, cell.z, normal.z)},
        normal,
        inAllLanes(ambient) * dot(normal, normal) + Triple{glow, glow, glow},
        load<Ints>(hit) == Hit<float, Voxel>::missed ? Words{} : voxel | 255U << shiftOfByte(3)};
}

struct ShadowRays {
    RayRecords rays;

    /// How much of the lamp's colour each brings unless it is blocked. Where that is not above zero, the face is turned
    /// away and there is no ray to cast.
    Floats share;
};

VOXWALK_INLINE ShadowRays shadowRays(const Frame& frame, int lampIndex, const Surfaces& surfaces, const Blocks& blocks,
                                     int sample) noexcept {
    const Lamp& lamp = frame.lamps[lampIndex];
    Triple toward = inAllLanes(lamp.position);
    if (lamp.hasSize) {
        const SquarePoints points = pointsForLamp(blocks, lampIndex, sample);
        const Triple scatter =
            lamp.kind == Lamp::Kind::ambient ? diffuseDirections(points, surfaces.normal) : evenDirections(points);
        toward = toward + scatter * inAllLanes(lamp.spread);
    }
    if (lamp.kind == Lamp::Kind::point) toward = toward - surfaces.point;

    const Triple inWorld = toward * inAllLanes(frame.cellSize);
    Floats share = dot(inWorld, surfaces.normal);
    if (lamp.kind == Lamp::Kind::ambient) share = share > 0 ? inAllLanes(1) : Floats{};
    if (lamp.kind == Lamp::Kind::point) {
        // Lambert's cosine over the squared distance, kept finite for a light that touches the face.
        const Floats squared = dot(inWorld, inWorld);
        share = quotients(share, higher(product(squared, squareRoots(squared)), inAllLanes(1e-30F)));
    }
    return {RayRecords::of(surfaces.point, toward, lamp.reach), share};
}

/// `isBlocked` is zero in the lanes whose shadow rays got through, and anything in those that cast none.
VOXWALK_INLINE void takeLight(Surfaces& surfaces, const Lamp& lamp, Floats share, Ints isBlocked) noexcept {
    const Floats cast = share > 0 ? share : Floats{};
    surfaces.light = surfaces.light + inAllLanes(lamp.colour) * (isBlocked == 0 ? cast : Floats{});
}

/// Linear light and its alpha, or a sum of several.
struct Shades {
    Triple colour;
    Floats alpha;
};

VOXWALK_INLINE Shades operator+(const Shades& a, const Shades& b) noexcept {
    return {a.colour + b.colour, sum(a.alpha, b.alpha)};
}

VOXWALK_INLINE Shades shadesOf(const Frame& frame, const Surfaces& surfaces) noexcept {
    const Words voxel = surfaces.voxel;
    const Triple lit =
        surfaces.light * Triple{lightOf(byteOf(voxel, 0)), lightOf(byteOf(voxel, 1)), lightOf(byteOf(voxel, 2))};
    const auto isMiss = voxel == 0;
    const Triple background = inAllLanes(frame.background);
    return {{isMiss ? background.x : lit.x, isMiss ? background.y : lit.y, isMiss ? background.z : lit.z},
            isMiss ? inAllLanes(frame.backgroundAlpha) : inAllLanes(1)};
}

/// The mean of `samples` shades, given their sum. Transparent ones thin it and leave its colour alone.
VOXWALK_INLINE Shades meanOf(const Shades& total, int samples) noexcept {
    if (samples == 1) return total;
    return {total.colour * quotients(inAllLanes(1), higher(total.alpha, inAllLanes(1))),
            quotients(total.alpha, inAllLanes(static_cast<float>(samples)))};
}

/// Writes a pixel of `format` for each lane, at steps of pixelStep.
VOXWALK_INLINE void encode(const Shades& shades, PixelFormat format, std::uint8_t* pixels) noexcept {
    const Triple& colour = shades.colour;
    if (format == PixelFormat::rgbaFloat) return storeInterleaved(pixels, {colour.x, colour.y, colour.z, shades.alpha});
    const int red = format == PixelFormat::bgra ? 2 : 0;
    store(pixels, codeOf(colour.x) << shiftOfByte(red) | codeOf(colour.y) << shiftOfByte(1) |
                      codeOf(colour.z) << shiftOfByte(2 - red) |
                      Words(truncated(product(shades.alpha, 255.5F))) << shiftOfByte(3));
}

// ==== render/kernels/tile_passes.inl ====
// The TileKernels: each step of shading, for all the blocks of a tile.

VOXWALK_ALWAYS_INLINE Blocks blocksFrom(const TileWork& work, int first) noexcept {
    return {load<Ints>(work.x + first) + work.corner.x, load<Ints>(work.y + first) + work.corner.y};
}

// These take copies of their arguments, as a vector store may change anything else.

inline void aimTile(const Lens& givenLens, const TileWork& givenWork, int sample) noexcept {
    const Lens lens = givenLens;
    const TileWork work = givenWork;
    for (int i = 0; i < work.count; i += width) cameraRays(lens, blocksFrom(work, i), sample).storeFrom(work.rays + i);
}

struct LitSurfaces {
    Surfaces surfaces;
    Floats share;  ///< Of the lamp in hand.

    /// The lanes that cast a shadow ray, of the `count` that are not padding.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE unsigned casting(int count) const noexcept {
        return laneBits(share > 0) & firstLanes(count);
    }
};
static_assert(sizeof(LitSurfaces) * widestLanes == sizeof(SurfaceRoom) * width);
static_assert(sizeof(Shades) * widestLanes == sizeof(ShadeRoom) * width);

/// Shadow rays keep the order of their blocks, so neighbours stay together.
inline void shineLamp(const Frame frame, const TileWork work, int lamp, int sample) {
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    int rayCount = 0;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        ShadowRays shadows = shadowRays(frame, lamp, lit.surfaces, blocksFrom(work, i), sample);
        lit.share = shadows.share;
        const unsigned lanes = lit.casting(work.count - i);
        if (lanes == 0) continue;
        VOXWALK_UNROLL
        for (int f = 0; f < 6; ++f) shadows.rays.field[f] = packed(lanes, shadows.rays.field[f]);
        shadows.rays.storeFrom(work.rays + rayCount);
        rayCount += countBits(lanes);
    }
    work.castShadows(work.caster, rayCount);

    const std::int32_t* isBlocked = work.isBlocked;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        const unsigned lanes = lit.casting(work.count - i);
        takeLight(lit.surfaces, frame.lamps[lamp], lit.share, spread(lanes, load<Ints>(isBlocked)));
        isBlocked += countBits(lanes);
    }
}

inline void shadeTile(const Frame& givenFrame, const TileWork& givenWork, int sample, ShadeRoom* sums) {
    const Frame frame = givenFrame;
    const TileWork work = givenWork;
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    for (int i = 0; i < work.count; i += width) {
        points[i / width].surfaces = surfacesOf(work.rays + i, work.hits + i, frame.ambient);
    }
    for (int lamp = 0; lamp < frame.lampCount; ++lamp) shineLamp(frame, work, lamp, sample);
    for (int i = 0; i < work.count; i += width) {
        const Shades shades = shadesOf(frame, points[i / width].surfaces);
        Shades& total = reinterpret_cast<Shades*>(sums)[i / width];
        total = (sample == 0 ? Shades{} : total) + shades;
    }
}

inline void encodeTile(const ShadeRoom* sums, int count, int samples, PixelFormat format,
                       std::uint8_t* pixels) noexcept {
    for (int i = 0; i < count; i += width) {
        const Shades mean = meanOf(reinterpret_cast<const Shades*>(sums)[i / width], samples);
        encode(mean, format, pixels + i * pixelStep(format));
    }
}

inline constexpr TileKernels tileKernels{aimTile, shadeTile, encodeTile};
// clang-format on
}  // namespace voxwalk::inline VOXWALK_ISA::detail::avx512
VOXWALK_END_TARGET
#endif

namespace voxwalk::inline VOXWALK_ISA::detail {

inline const TileKernels& chosenTileKernels() noexcept {
#ifdef VOXWALK_HAS_AVX512
    if (instructionSet() == InstructionSet::avx512) return avx512::tileKernels;
#endif
#ifdef VOXWALK_HAS_AVX2
    if (instructionSet() == InstructionSet::avx2) return avx2::tileKernels;
#endif
#ifdef VOXWALK_HAS_NEON
    if (instructionSet() == InstructionSet::neon) return neon::tileKernels;
#endif
    return portable::tileKernels;
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

VOXWALK_INLINE Ray3f rayThrough(const Lens& lens, const Vec2i& block, int sample) noexcept {
    Ray3f ray;
    portable::cameraRays(lens, {block.x, block.y}, sample).storeFrom(&ray);
    return ray;
}

/// `hit`, with the Voxel that shows it.
template <class V, class ToVoxel>
VOXWALK_INLINE Hit<float, Voxel> appearanceOf(const Hit<float, V>& hit, const ToVoxel& toVoxel) {
    return {hit.cell, hit.normal, hit.t, hit ? Voxel(toVoxel(hit.voxel)) : Voxel{}};
}

/// Writes the pixel at `x, y`, which is inside `frame.image`, with the same bytes as Renderer::render.
template <class V, class ToVoxel>
VOXWALK_HOST_DEVICE void renderPixel(const VolumeView<V>& volume, const Frame& frame, int x, int y,
                                     const ToVoxel& toVoxel) {
    const Vec2i block = Vec2i{x, y} / frame.lens.magnification;
    portable::Shades total{};
    for (int sample = 0; sample < frame.samples; ++sample) {
        Ray3f ray = rayThrough(frame.lens, block, sample);
        const Hit<float, V> hit = traceCell(volume, ray);
        if (sample == 0) writeGeometry(frame.image, {x, y}, hit);
        if (frame.image.pixels == nullptr) return;
        const Hit<float, Voxel> seen = appearanceOf(hit, toVoxel);
        portable::Surfaces surface = portable::surfacesOf(&ray, &seen, frame.ambient);
        for (int lamp = 0; hit && lamp < frame.lampCount; ++lamp) {
            const auto [shadow, share] = portable::shadowRays(frame, lamp, surface, {block.x, block.y}, sample);
            shadow.storeFrom(&ray);
            if (share > 0) portable::takeLight(surface, frame.lamps[lamp], share, occluded(volume, ray));
        }
        total = total + portable::shadesOf(frame, surface);
    }
    std::uint8_t pixel[pixelStep(PixelFormat::rgbaFloat)];
    portable::encode(portable::meanOf(total, frame.samples), frame.image.format, pixel);
    memcpy(addressOf(frame.image, {x, y}), pixel, static_cast<std::size_t>(frame.image.bytesPerPixel()));
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== render/ray_tracer.hpp ====
// Draws an image progressively, while another thread shows it.

#include <chrono>
#include <concepts>
#include <cstddef>
#include <mutex>
#include <vector>

// ==== render/renderer.hpp ====
// Draws a rectangle of an image.

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

// ==== render/settings.hpp ====
// Everything about a picture but the voxels: the lights, the camera and the quality.

#include <cstdint>
#include <vector>

// ==== render/camera.hpp ====
// Where a picture is taken from.

#include <cmath>
#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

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
    const Vec3d forward = normalised(heading);
    Vec3d side = unfusedCross(forward, normalised(upward));
    if (unfusedDot(side, side) < 1e-20) {  // looking straight up or down: any side will do
        side = unfusedCross(forward, std::fabs(forward.z) < 0.5 ? Vec3d{0, 0, -1} : Vec3d{0, 1, 0});
    }
    const Vec3d right = normalised(side);
    return {isMirrored ? -right : right, unfusedCross(right, forward), forward};
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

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
    [[nodiscard]] VOXWALK_TAGGED static Camera lookAt(const Vec3d& eye, const Vec3d& target,
                                                      const Vec3d& upward = {0, 1, 0}, double degrees = 40) noexcept {
        return {.position = eye, .forward = target - eye, .up = upward, .fieldOfView = degrees};
    }

    /// An orthographic camera that sees what is ahead of `eye`, `viewHeight` from top to bottom.
    [[nodiscard]] VOXWALK_TAGGED static Camera orthographic(const Vec3d& eye, const Vec3d& target, const Vec3d& upward,
                                                            double viewHeight) noexcept {
        Camera camera = lookAt(eye, target, upward);
        camera.projection = Projection::orthographic;
        camera.height = viewHeight;
        return camera;
    }

    /// The perspective camera of an engine's world-to-view matrix, a rotation and a translation, for a vertical field
    /// of view in degrees. `matrix` has 16 numbers with the translation at 12 to 14, as in glm, Eigen and DirectXMath.
    /// Throws std::invalid_argument if it is plainly transposed, or holds a perspective.
    template <detail::Real T>
    [[nodiscard]] VOXWALK_TAGGED static Camera fromViewMatrix(const T* matrix, double degrees,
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
    [[nodiscard]] VOXWALK_TAGGED Camera framing(const Box3d& box, double aspect) const {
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

namespace voxwalk {

/// A light, in world units. Each costs one shadow ray for every sample that faces it.
struct LightSource {
    /// Where light comes from.
    enum class Kind : std::uint8_t {
        directional,  ///< From infinitely far, like the sun.
        point,        ///< From one place, fading with the square of the distance. Inside a solid it lights nothing.
    };

    Kind kind = Kind::directional;  ///< Where light comes from.
    Vec3d position{0, 1, 0};        ///< A point light's place, or the direction toward a directional one.
    Colour colour{1, 1, 1};         ///< Its colour.
    /// At 1, a face turned to a white light shows its own colour. For a point light, that is from one world unit away.
    float brightness = 1;
    /// Its size, which softens shadows. They are grainy until there are several samples. A directional light's is at a
    /// distance of 1: the sun's is 0.005.
    float radius = 0;

    /// A light that lies infinitely far in the direction `toward`.
    [[nodiscard]] VOXWALK_INLINE static LightSource directional(const Vec3d& toward, const Colour& tint = {1, 1, 1},
                                                                float strength = 1, float size = 0) noexcept {
        return {Kind::directional, toward, tint, strength, size};
    }

    /// A light at `place`. To show a face in its own colour from a distance d, `strength` is d * d.
    [[nodiscard]] VOXWALK_INLINE static LightSource point(const Vec3d& place, const Colour& tint, float strength,
                                                          float size = 0) noexcept {
        return {Kind::point, place, tint, strength, size};
    }
};

/// How a volume is to be drawn.
struct RenderSettings {
    /// The most that `samples` may be.
    static constexpr int sampleLimit = 1 << 16;

    Camera camera{};                    ///< Where it is seen from.
    std::vector<LightSource> lights{};  ///< Any number of lights.
    Colour ambient{0.1F, 0.1F, 0.1F};   ///< Light that comes from all around.
    Colour background{};                ///< What a ray that hits nothing shows.
    bool transparent = false;           ///< Leaves the background out, where the image has alpha.
    /// Camera rays a pixel. More bring antialiasing, and smooth the grain of soft shadows and ambient occlusion. They
    /// only refine the picture: each sample is the same, however many follow it.
    int samples = 1;
    /// How far away a cell still blocks ambient light, in world units. Zero turns ambient occlusion off. A closed room
    /// that is smaller than this gets no ambient light.
    float occlusionDistance = 0;
    Grid3d grid{};  ///< Where the cells lie in the world. By default, world units are cells.
};

}  // namespace voxwalk

// ==== render/tile.hpp ====
// Takes samples of a tile of the image, through the batch queries and the renderer's kernels.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// ==== render/frustum.hpp ====
// Proves that a tile shows nothing but background, which in a picture of one model is most of them.

#include <cstdint>

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Four planes around every camera ray of a tile. It errs toward seeing, so it never changes a pixel.
class Frustum {
public:
    Frustum(const Lens& lens, const Box2i& tile) noexcept : eye_(lens.centre.origin.as<double>()) {
        const bool isPerspective = lens.hasPerspective;
        const Vec3d right = lens.right.as<double>();
        const Vec3d down = lens.down.as<double>();
        const Vec3d forward = lens.centre.direction.as<double>();
        const double volume = dot(right, cross(down, forward));
        if (!isFinite(volume) || volume == 0) return;

        // Scalar products with these give a vector's coordinates in steps right, steps down and steps forward.
        const Vec3d toPixels[] = {cross(down, forward) / volume, cross(forward, right) / volume};
        const Vec3d toDepth = isPerspective ? cross(right, down) / volume : Vec3d{};

        // The half of a ray that moves is two products and two sums in float, which no term goes through more than
        // three of. So it is off by under 4 * 2^-24 of the terms' sizes. Its place in the image, which is below 2^21,
        // is off by an eighth of a pixel. A margin of one pixel covers both, if the first comes to half a pixel.
        const double farthest = greater(lens.middle.x, lens.middle.y) + static_cast<float>(lens.magnification + 1);
        const Vec3d error = (sizes(isPerspective ? forward : eye_) + (sizes(right) + sizes(down)) * farthest) * 0x1p-22;
        if (!(dot(sizes(toPixels[0]) + sizes(toPixels[1]) + sizes(toDepth) * farthest, error) <= 0.5)) return;

        const auto side = [&](int axis, int block, double inward) {
            const double edge = static_cast<double>(block * lens.magnification) - lens.middle[axis] - inward;
            return Side{(toPixels[axis] - toDepth * edge) * inward, isPerspective ? 0 : edge * inward};
        };
        for (int axis = 0; axis < 2; ++axis) {
            sides_[2 * axis] = side(axis, tile.min[axis], 1);
            sides_[2 * axis + 1] = side(axis, tile.max[axis], -1);
        }
    }

    /// False only if no ray of the tile hits a cell. Gives up, with true, long before it costs as much as the rays.
    [[nodiscard]] bool maySee(const PoolView& pool) const noexcept {
        int testsLeft = 256;
        return !pool.empty() && maySee(pool, masterCell, pool.master, testsLeft);
    }

private:
    /// Holds the points p for which dot(normal, p - eye) >= least. The default holds all.
    struct Side {
        Vec3d normal;
        double least = 0;
    };

    [[nodiscard]] bool excludes(const Box3i& box) const noexcept {
        const Vec3d half = box.extent().as<double>() / 2;
        const Vec3d centre = box.min.as<double>() + half - eye_;
        for (const Side& side : sides_) {
            if (dot(side.normal, centre) + dot(sizes(side.normal), half) < side.least) return true;
        }
        return false;
    }

    bool maySee(const PoolView& pool, std::uint32_t index, const Place& place, int& testsLeft) const noexcept {
        if (--testsLeft < 0) return true;
        const PoolCell cell = pool[index];
        if (excludes(place.boxOfParts(rangeOf(cell.occupancy)))) return false;
        // Bricks are too many to be worth testing.
        if (cell.form != Form::branch || place.level == 1) return true;
        for (const int part : SetBits(cell.occupancy)) {
            if (maySee(pool, cell.link + static_cast<std::uint32_t>(part), place.part(part), testsLeft)) return true;
        }
        return false;
    }

    Vec3d eye_;
    Side sides_[4];
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

// ==== render/tile_order.hpp ====
// The order in which a tile takes its blocks, and the way back from that order to the image.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

// ==== render/rectangles.hpp ====
// Loops over rectangles of pixels, and of the blocks of pixels that a magnified camera draws.

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Calls `visit` with each rectangle of `size` in `area`, row by row, cut off at the area's far sides.
template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachRectangle(const Box2i& area, const Vec2i& size, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; y += size.y) {
        for (int x = area.min.x; x < area.max.x; x += size.x) {
            visit(Box2i{{x, y}, {lesser(x + size.x, area.max.x), lesser(y + size.y, area.max.y)}});
        }
    }
}

template <class Visit>
VOXWALK_ALWAYS_INLINE void forEachPoint(const Box2i area, const Visit& visit) {
    for (int y = area.min.y; y < area.max.y; ++y) {
        for (int x = area.min.x; x < area.max.x; ++x) visit(Vec2i{x, y});
    }
}

/// The blocks that hold the pixels of `area`.
inline Box2i blocksOver(const Box2i& area, int magnification) noexcept {
    return {area.min / magnification, (area.max + Vec2i::all(magnification - 1)) / magnification};
}

/// The pixels of `blocks` that are in `area`.
inline Box2i pixelsOf(const Box2i& blocks, int magnification, const Box2i& area) noexcept {
    return intersection(Box2i{blocks.min * magnification, blocks.max * magnification}, area);
}

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Blocks along a square tile's side: enough rays to keep the lanes full, and few enough to stay in the cache.
inline constexpr int tileEdge = 64;

/// The size of the tiles of `area`, which is not empty. A low band gets wide ones.
inline Vec2i tileSizeFor(const Box2i& area) noexcept {
    const Vec2i size = area.max - area.min;
    const int height = lesser(size.y, tileEdge);
    return {lesser(size.x, tileEdge * (tileEdge / height)), height};
}

/// So many blocks, padded for the widest lanes.
inline std::size_t paddedCount(const Vec2i& size) noexcept {
    return (indexOf({0, size.y}, size.x) + widestLanes - 1) / widestLanes * widestLanes;
}

/// Batches are fastest when each run of 16 rays is a square of neighbours, and each run of 64 too.
class TileOrder {
public:
    explicit TileOrder(std::size_t capacity) : x_(capacity), y_(capacity) {}

    void moveTo(const Box2i& tile) noexcept {
        const bool isLikeLast = tile.extent() == tile_.extent();
        tile_ = tile;
        if (isLikeLast) return;
        count_ = 0;
        const auto add = [&](const Vec2i& offset) {
            x_[count_] = offset.x;
            y_[count_++] = offset.y;
        };
        forEachRectangle({{}, tile.max - tile.min}, {8, 8}, [&](const Box2i& packet) {
            forEachRectangle(packet, {rowLength, rowLength}, [&](const Box2i& run) { forEachPoint(run, add); });
        });
    }

    [[nodiscard]] const Box2i& tile() const noexcept { return tile_; }
    [[nodiscard]] std::size_t count() const noexcept { return count_; }
    [[nodiscard]] const std::int32_t* x() const noexcept { return x_.data(); }
    [[nodiscard]] const std::int32_t* y() const noexcept { return y_.data(); }
    [[nodiscard]] Vec2i block(std::size_t i) const noexcept { return tile_.min + Vec2i{x_[i], y_[i]}; }

    /// Copies a pixel of `Format` for each block to those of its pixels that are in `area`.
    template <PixelFormat Format>
    void place(const std::uint8_t* pixels, const Frame& frame, const Box2i area) const noexcept {
        const ImageView image{.pixels = frame.image.pixels, .format = Format, .pitch = frame.image.pitch};
        constexpr std::size_t step = pixelStep(Format);
        constexpr auto bytes = static_cast<std::size_t>(ImageView{.format = Format}.bytesPerPixel());
        const std::size_t count = count_;
        if (frame.lens.magnification == 1 && tile_.extent().x % rowLength == 0) {
            // Few, wide stores let many rows miss the cache at once.
            constexpr std::size_t together = bytes == step ? rowLength : 1;
            for (std::size_t i = 0; i < count; i += rowLength) {
                std::uint8_t* const row = addressOf(image, block(i));
                VOXWALK_UNROLL
                for (std::size_t k = 0; k < rowLength; k += together)
                    std::memcpy(row + k * bytes, pixels + (i + k) * step, together * bytes);
            }
            return;
        }
        for (std::size_t i = 0; i < count; ++i) {
            forEachPoint(pixelsOf({block(i), block(i) + Vec2i{1, 1}}, frame.lens.magnification, area),
                         [&](const Vec2i& at) { std::memcpy(addressOf(image, at), pixels + i * step, bytes); });
        }
    }

private:
    /// Of a square of 16 blocks.
    static constexpr int rowLength = 4;

    Box2i tile_;
    std::size_t count_ = 0;
    std::vector<std::int32_t> x_;
    std::vector<std::int32_t> y_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA {

/// The appearance of a Voxel: itself.
struct OwnAppearance {
    /// Returns `voxel`.
    VOXWALK_INLINE constexpr Voxel operator()(const Voxel& voxel) const noexcept { return voxel; }
};

}  // namespace voxwalk::inline VOXWALK_ISA

namespace voxwalk::inline VOXWALK_ISA::detail {

/// Holds the rays of one tile, and is reused for the next.
template <class V, class ToVoxel>
class TileSampler {
public:
    /// For tiles of up to `size` blocks.
    TileSampler(const VolumeView<V>& volume, const ToVoxel& toVoxel, const Vec2i& size)
        : volume_(volume),
          toVoxel_(toVoxel),
          order_(paddedCount(size)),
          rays_(paddedCount(size)),
          hits_(rays_.size()),
          appearances_(showsItself ? 0 : rays_.size()),
          surfaces_(rays_.size() / widestLanes),
          isBlocked_(rays_.size()),
          pixels_(rays_.size() * pixelStep(PixelFormat::rgbaFloat)) {}

    void moveTo(const Lens& lens, const Box2i& tile) noexcept {
        order_.moveTo(tile);
        isClear_ = !Frustum(lens, tile).maySee(volume_.pool);
    }

    /// How many ShadeRooms the sums of this tile take.
    [[nodiscard]] std::size_t roomForSums() const noexcept { return (count() + widestLanes - 1) / widestLanes; }

    /// Casts one camera ray through each block.
    void look(const Lens& lens, int sample) {
        kernels_->aim(lens, work(), sample);
        if (isClear_) {
            hits_[0] = {};
            return;
        }
        traceCells(volume_, std::span<const Ray3f>(rays_.data(), count()), hits_);
        raysCast_ += count();
    }

    /// Writes the depths, normals and cells of the last look to the pixels of `area`.
    void writeHits(const Frame& frame, const Box2i& area) const {
        if (!wantsGeometry(frame.image)) return;
        for (std::size_t i = 0; i < order_.count(); ++i) {
            const Vec2i block = order_.block(i);
            forEachPoint(pixelsOf({block, block + Vec2i{1, 1}}, frame.lens.magnification, area),
                         [&](const Vec2i& pixel) { writeGeometry(frame.image, pixel, hits_[isClear_ ? 0 : i]); });
        }
    }

    /// Lights what the last look saw, and adds it to `sums`.
    void shade(const Frame& frame, int sample, ShadeRoom* sums) {
        if constexpr (!showsItself) {
            for (std::size_t i = 0; i < count(); ++i) appearances_[i] = appearanceOf(hits_[i], toVoxel_);
        }
        kernels_->shade(frame, work(), sample, sums);
    }

    /// Writes each block, which has had so many samples, to its pixels in `area`.
    void writeMeans(const Frame& frame, const Box2i& area, const ShadeRoom* sums, int samples) noexcept {
        kernels_->encode(sums, static_cast<int>(count()), samples, frame.image.format, pixels_.data());
        if (isClear_) return fill(frame.image, pixelsOf(order_.tile(), frame.lens.magnification, area), pixels_.data());
        switch (frame.image.format) {
            case PixelFormat::rgbaFloat:
                return order_.place<PixelFormat::rgbaFloat>(pixels_.data(), frame, area);
            case PixelFormat::rgb:
                return order_.place<PixelFormat::rgb>(pixels_.data(), frame, area);
            default:
                return order_.place<PixelFormat::rgba>(pixels_.data(), frame, area);
        }
    }

    /// Camera and shadow rays, over all tiles so far.
    [[nodiscard]] std::uint64_t raysCast() const noexcept { return raysCast_; }

private:
    static constexpr bool showsItself = std::same_as<V, Voxel> && std::same_as<ToVoxel, OwnAppearance>;

    /// Where every ray would miss, one block stands for all.
    [[nodiscard]] std::size_t count() const noexcept { return isClear_ ? 1 : order_.count(); }

    [[nodiscard]] TileWork work() noexcept {
        const Hit<float, Voxel>* seen = appearances_.data();
        if constexpr (showsItself) seen = hits_.data();
        return {.count = static_cast<int>(count()),
                .corner = order_.tile().min,
                .x = order_.x(),
                .y = order_.y(),
                .rays = rays_.data(),
                .hits = seen,
                .surfaces = surfaces_.data(),
                .isBlocked = isBlocked_.data(),
                .castShadows = castShadows,
                .caster = this};
    }

    static void castShadows(void* caster, int count) {
        TileSampler& self = *static_cast<TileSampler*>(caster);
        const std::span<const Ray3f> rays(self.rays_.data(), static_cast<std::size_t>(count));
        self.raysCast_ += occluded(self.volume_, rays, self.isBlocked_);
    }

    VolumeView<V> volume_;
    ToVoxel toVoxel_;
    const TileKernels* kernels_ = &chosenTileKernels();  // chosen once, as each lays the sums out in its own way
    TileOrder order_;
    bool isClear_ = false;  // whether it is plain that the tile shows only background
    std::uint64_t raysCast_ = 0;
    std::vector<Ray3f> rays_;
    std::vector<Hit<float, V>> hits_;
    std::vector<Hit<float, Voxel>> appearances_;
    std::vector<SurfaceRoom> surfaces_;
    std::vector<std::int32_t> isBlocked_;
    std::vector<std::uint8_t> pixels_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail

namespace voxwalk::inline VOXWALK_ISA {

/// A function that says how a voxel of the type `V` looks.
template <class F, class V>
concept VoxelAppearance = std::copy_constructible<F> && std::is_invocable_r_v<Voxel, const F&, const V&>;

/// Settings that are checked and ready to draw with. Cheap enough to make for every frame.
class Renderer {
public:
    /// Throws std::invalid_argument, naming the setting, if one is not finite or is out of its range.
    explicit Renderer(const RenderSettings& settings)
        : camera_(settings.camera),
          axes_(detail::cameraAxes(camera_.forward, camera_.up, camera_.mirrored)),
          grid_(settings.grid),
          ambient_(settings.ambient),
          background_(settings.background),
          samples_(settings.samples),
          isTransparent_(settings.transparent) {
        check(settings);
        for (const LightSource& light : settings.lights) addLamp(light);
        if (settings.occlusionDistance > 0 && ambient_ != Colour{}) {
            lamps_.push_back({Lamp::Kind::ambient, true, {}, inCells({1, 1, 1}), ambient_, settings.occlusionDistance});
            ambient_ = {};
        }
    }

    /// Draws the pixels of `image` that are in `rectangle`, on the calling thread, and writes nothing else.
    /// Returns how many rays that took.
    ///
    /// Any number of threads may draw disjoint rectangles at once, and no pixel depends on how the image was divided.
    /// Rectangles of 4,096 pixels or more, with sides that are multiples of 8, are fastest. Allocates up to 750 kB for
    /// the call. Throws std::invalid_argument if the image's size or pitch is impossible.
    template <Volume Vol, VoxelAppearance<VoxelOf<Vol>> ToVoxel = OwnAppearance>
    // NOLINTNEXTLINE(modernize-use-nodiscard): the count is a by-product
    std::uint64_t render(const Vol& volume, const ImageView& image, const Box2i& rectangle,
                         ToVoxel toVoxel = {}) const {
        const detail::Frame prepared = frame(image);
        const Box2i area = intersection(rectangle, image.bounds());
        if (area.empty()) return 0;
        const Box2i blocks = detail::blocksOver(area, camera_.magnification);
        const Vec2i tileSize = detail::tileSizeFor(blocks);
        detail::TileSampler<VoxelOf<Vol>, ToVoxel> sampler(volume.view(), toVoxel, tileSize);
        std::vector<detail::ShadeRoom> sums(detail::paddedCount(tileSize) / detail::widestLanes);

        detail::forEachRectangle(blocks, tileSize, [&](const Box2i& tile) {
            sampler.moveTo(prepared.lens, tile);
            sampler.look(prepared.lens, 0);
            sampler.writeHits(prepared, area);
            if (image.pixels == nullptr) return;
            for (int sample = 0; sample < samples_; ++sample) {
                if (sample > 0) sampler.look(prepared.lens, sample);
                sampler.shade(prepared, sample, sums.data());
            }
            sampler.writeMeans(prepared, area, sums.data(), samples_);
        });
        return sampler.raysCast();
    }

    /// The ray through the middle of a pixel of `image`, in cell space: traceCell finds what the pixel shows.
    [[nodiscard]] Ray3f pixelRay(const ImageView& image, const Vec2i& pixel) const noexcept {
        return detail::rayThrough(lensFor(image), pixel / camera_.magnification, 0);
    }

    /// For the library's use. The frame points into this renderer.
    [[nodiscard]] detail::Frame frame(const ImageView& image) const {
        const bool isClear = isTransparent_ && image.format != PixelFormat::rgb;
        return {.image = detail::checkedImage(image),
                .lens = lensFor(image),
                .lamps = lamps_.data(),
                .lampCount = static_cast<int>(lamps_.size()),
                .samples = samples_,
                .ambient = ambient_,
                .background = isClear ? Colour{} : background_,
                .backgroundAlpha = isClear ? 0.0F : 1.0F,
                .cellSize = grid_.cellSize().as<float>()};
    }

private:
    using Lamp = detail::Lamp;

    static void check(const RenderSettings& settings) {
        using detail::isAmount, detail::requireSetting;
        const Camera& camera = settings.camera;
        requireSetting(detail::isFinitePoint(camera.position), "voxwalk: a camera's position must be finite");
        if (camera.projection == Projection::perspective) {
            requireSetting(isAmount(camera.fieldOfView) && camera.fieldOfView > 0 && camera.fieldOfView < 180,
                           "voxwalk: a camera's field of view must be between 0 and 180 degrees");
        } else {
            requireSetting(isAmount(camera.height) && camera.height > 0,
                           "voxwalk: an orthographic camera's height must be positive and finite");
        }
        requireSetting(camera.magnification >= 1 && camera.magnification <= ImageView::sizeLimit,
                       "voxwalk: a camera's magnification must be from 1 to 2^20");
        requireSetting(settings.samples >= 1 && settings.samples <= RenderSettings::sampleLimit,
                       "voxwalk: the number of samples must be from 1 to 65536");
        requireSetting(isAmount(settings.ambient) && isAmount(settings.background),
                       "voxwalk: the ambient and background colours must be finite and not negative");
        requireSetting(!detail::isNan(settings.occlusionDistance) && settings.occlusionDistance >= 0,
                       "voxwalk: the occlusion distance must not be negative or NaN");
    }

    void addLamp(const LightSource& light) {
        using detail::isAmount, detail::requireSetting;
        const Colour colour = detail::times(light.colour, light.brightness);
        requireSetting(isAmount(colour) && isAmount(light.brightness) && isAmount(light.radius),
                       "voxwalk: a light's colour, brightness and radius must be finite and not negative");
        Lamp lamp{.hasSize = light.radius > 0,
                  .position = {},
                  .spread = inCells(Vec3d::all(light.radius)),
                  .colour = colour,
                  .reach = detail::infinity<float>};
        if (light.kind == LightSource::Kind::point) {
            requireSetting(detail::isFinitePoint(light.position), "voxwalk: a point light's position must be finite");
            lamp.kind = Lamp::Kind::point;
            lamp.position = grid_.toCells(light.position).as<float>();
            // Rounding lengthens each component of the direction by a factor of at most 1 + 2^-24. Stopping short by
            // that much keeps the ray out of a wall that the light lies on.
            lamp.reach = 1 - 0x1p-24F;
        } else {
            requireSetting(detail::isDirection(light.position),
                           "voxwalk: a directional light's direction must be finite and not zero");
            lamp.position = inCells(detail::normalised(light.position));
        }
        if (colour != Colour{}) lamps_.push_back(lamp);
    }

    [[nodiscard]] Vec3f inCells(const Vec3d& direction) const noexcept {
        return grid_.directionToCells(direction).as<float>();
    }

    [[nodiscard]] detail::Lens lensFor(const ImageView& image) const noexcept {
        const bool isPerspective = camera_.projection == Projection::perspective;
        const double filmHeight = isPerspective ? 2 * detail::halfTangent(camera_.fieldOfView) : camera_.height;
        const double pixelSize = detail::over(filmHeight, detail::greater<double>(image.height, 1));
        const Ray3d centre = grid_.toCells(Ray3d{camera_.position, axes_.forward});
        return {.centre = {centre.origin.as<float>(), centre.direction.as<float>()},
                .right = inCells(detail::times(axes_.right, pixelSize)),
                .down = inCells(detail::times(-axes_.up, pixelSize)),
                .middle = image.bounds().max.as<float>() / 2,
                .magnification = camera_.magnification,
                .hasPerspective = isPerspective};
    }

    Camera camera_;
    detail::CameraAxes axes_;
    Grid3d grid_;
    std::vector<Lamp> lamps_;
    Colour ambient_;
    Colour background_;
    int samples_;
    bool isTransparent_;
};

/// Draws all of `image` on the calling thread. Throws as Renderer does.
template <Volume Vol, VoxelAppearance<VoxelOf<Vol>> ToVoxel = OwnAppearance>
void render(const Vol& volume, const RenderSettings& settings, const ImageView& image, ToVoxel toVoxel = {}) {
    Renderer(settings).render(volume, image, image.bounds(), toVoxel);
}

}  // namespace voxwalk::inline VOXWALK_ISA

namespace voxwalk {

/// How far a RayTracer has come.
struct RenderProgress {
    double fraction = 0;    ///< Of all the work, from 0 to 1.
    int magnification = 0;  ///< The size of the coarsest blocks in the image. Zero until every pixel has been drawn.
    int samples = 0;        ///< How many samples every pixel has had at the camera's own magnification.
    bool finished = false;  ///< Whether the image is the final one.
};

}  // namespace voxwalk

namespace voxwalk::inline VOXWALK_ISA {

/// A std::stop_token, or anything else that says when to stop.
template <class T>
concept StopToken = requires(const T& token) {
    { token.stop_requested() } -> std::convertible_to<bool>;
};

/// Draws an image in passes: coarse blocks first, then pixels, then one more sample at a time. The final image is that
/// of Renderer::render, byte for byte.
///
/// It starts no thread. One thread calls run, and any others call progress and show. The volume and the image's buffers
/// must outlive it, and the volume must not be edited until it has run for the last time.
template <VoxelType V = Voxel, VoxelAppearance<V> ToVoxel = OwnAppearance>
class RayTracer {
public:
    /// Draws nothing yet. Throws as Renderer does. While it runs, it holds 16 bytes a pixel.
    template <Volume Vol>
    RayTracer(const Vol& volume, const RenderSettings& settings, const ImageView& image, ToVoxel toVoxel = {})
        : renderer_(settings),
          final_(renderer_.frame(image)),
          sampler_(volume.view(), toVoxel, Vec2i::all(detail::tileEdge)) {
        for (const int coarse : {16, 4}) {
            if (coarse > settings.camera.magnification) previews_.push_back(coarse);
        }
        for (int pass = 0; pass < passCount(); ++pass) blocksToDraw_ += areaOf(blocksOf(frameOf(pass)));
        if (image.bounds().empty()) progress_ = {1, settings.camera.magnification, settings.samples, true};
    }

    /// Draws until the image is finished, and returns true, or until `stop` asks it to stop, and returns false. Another
    /// call goes on from there. It looks at `stop` after every 4,096 camera rays and their shadow rays.
    ///
    /// Calls `report(progress)` on this thread each time that `interval` has passed, and once at the end. The image
    /// does not change during that call.
    template <StopToken Token, std::invocable<const RenderProgress&> Report>
    bool run(const Token& stop, Report report, std::chrono::nanoseconds interval = std::chrono::seconds(1)) {
        using Clock = std::chrono::steady_clock;
        auto lastReport = Clock::now();
        while (!progress_.finished) {
            if (stop.stop_requested()) return false;
            drawNextTile();
            if (const auto now = Clock::now(); now - lastReport >= interval && !progress_.finished) {
                report(progress());
                lastReport = now;
            }
        }
        report(progress());
        return true;
    }

    /// The same with no reports.
    template <StopToken Token>
    bool run(const Token& stop) {
        return run(stop, [](const RenderProgress&) {});
    }

    /// How far it has come. Any thread may ask.
    [[nodiscard]] RenderProgress progress() const {
        const std::scoped_lock lock(mutex_);
        return progress_;
    }

    /// Calls `read(progress)` while no pixel is being written, so that any thread can copy or upload the image so far.
    /// Drawing, and so stopping, waits for it. `read` must not call this RayTracer.
    template <std::invocable<const RenderProgress&> Read>
    void show(Read read) const {
        const std::scoped_lock lock(mutex_);
        read(progress_);
    }

private:
    [[nodiscard]] int previewCount() const noexcept { return static_cast<int>(previews_.size()); }
    [[nodiscard]] int passCount() const noexcept { return previewCount() + final_.samples; }

    [[nodiscard]] detail::Frame frameOf(int pass) const noexcept {
        detail::Frame frame = final_;
        if (pass < previewCount()) frame.lens.magnification = previews_[static_cast<std::size_t>(pass)];
        return frame;
    }

    static Box2i blocksOf(const detail::Frame& frame) noexcept {
        return detail::blocksOver(frame.image.bounds(), frame.lens.magnification);
    }

    static double areaOf(const Box2i& box) noexcept { return static_cast<double>(box.extent().x * box.extent().y); }

    void drawNextTile() {
        const detail::Frame frame = frameOf(pass_);
        const Box2i blocks = blocksOf(frame);
        const Box2i tile = intersection(Box2i{corner_, corner_ + Vec2i::all(detail::tileEdge)}, blocks);
        const int sample = detail::greater(pass_ - previewCount(), 0);
        const bool hasPixels = frame.image.pixels != nullptr;

        // The sums grow a tile at a time, as clearing them all at once would delay a stop.
        sampler_.moveTo(frame.lens, tile);
        if (corner_ == Vec2i{}) {
            sumsPassed_ = 0;
            sums_.reserve(detail::paddedCount(blocks.max) / detail::widestLanes);
        }
        const std::size_t firstSum = sumsPassed_;
        sumsPassed_ += sampler_.roomForSums();
        if (sums_.size() < sumsPassed_) sums_.resize(sumsPassed_);
        sampler_.look(frame.lens, sample);
        if (hasPixels) sampler_.shade(frame, sample, &sums_[firstSum]);

        const std::scoped_lock lock(mutex_);
        if (sample == 0) sampler_.writeHits(frame, frame.image.bounds());
        if (hasPixels) sampler_.writeMeans(frame, frame.image.bounds(), &sums_[firstSum], sample + 1);
        blocksDrawn_ += areaOf(tile);
        progress_.fraction = blocksDrawn_ / blocksToDraw_;
        corner_ = tile.max.x < blocks.max.x ? Vec2i{tile.max.x, tile.min.y} : Vec2i{0, tile.max.y};
        if (corner_.y < blocks.max.y) return;

        corner_ = {};
        ++pass_;
        progress_.magnification = frame.lens.magnification;
        progress_.samples = detail::greater(pass_ - previewCount(), 0);
        progress_.finished = pass_ == passCount();
    }

    Renderer renderer_;
    detail::Frame final_;
    detail::TileSampler<V, ToVoxel> sampler_;
    std::vector<int> previews_;            ///< The magnifications of the first passes.
    std::vector<detail::ShadeRoom> sums_;  ///< Tile after tile.
    std::size_t sumsPassed_ = 0;           ///< Those of the tiles before the next.
    int pass_ = 0;
    Vec2i corner_;  ///< Of the next tile, in blocks.
    double blocksDrawn_ = 0;
    double blocksToDraw_ = 0;

    mutable std::mutex mutex_;  ///< Held to write the image and `progress_`, and by other threads to read them.
    RenderProgress progress_;
};

/// Takes the voxel type from the volume.
template <Volume Vol, class ToVoxel = OwnAppearance>
RayTracer(const Vol&, const RenderSettings&, const ImageView&, ToVoxel = {}) -> RayTracer<VoxelOf<Vol>, ToVoxel>;

}  // namespace voxwalk::inline VOXWALK_ISA

// ==== voxwalk.hpp ====
/// @file
/// The walker, the volume, its queries and the renderer. Files and CUDA have headers of their own.

#endif  // VOXWALK_SINGLE_HEADER
