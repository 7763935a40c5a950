// A double for each axis, in standard C++. This file says what each operation does; avx2_per_axis.inl has the same.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "standalone.inl"
#endif

using PerAxis = Vec3d;

VOXWALK_ALWAYS_INLINE PerAxis onEachAxis(double value) noexcept { return {value, value, value}; }

template <class T>
VOXWALK_ALWAYS_INLINE PerAxis perAxis(const Vec<T, 3>& v) noexcept {
    return v.template as<double>();
}

/// The corners of the Box3i whose bytes are there.
VOXWALK_ALWAYS_INLINE PerAxis minOfBoxAt(const char* box) noexcept { return perAxis(load<Vec3i>(box)); }
VOXWALK_ALWAYS_INLINE PerAxis maxOfBoxAt(const char* box) noexcept { return perAxis(load<Vec3i>(box + sizeof(Vec3i))); }

VOXWALK_ALWAYS_INLINE PerAxis perAxis(const KeptPerAxis& kept) noexcept {
    return {kept.lane[0], kept.lane[1], kept.lane[2]};
}

VOXWALK_ALWAYS_INLINE void keep(KeptPerAxis& kept, PerAxis a) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) kept.lane[i] = a[i];
}

/// Cut off to whole numbers, which must fit. The barrier keeps the conversion behind the test that says so.
VOXWALK_ALWAYS_INLINE Vec3i truncated(PerAxis a) noexcept {
    return Vec3i::from([&](int i) { return static_cast<std::int32_t>(optBarrier(a[i])); });
}

/// The same, packed, and back.
VOXWALK_ALWAYS_INLINE PackedCell packedTruncated(PerAxis a) noexcept { return packedCell(truncated(a)); }

VOXWALK_ALWAYS_INLINE PerAxis unpacked(PackedCell cell) noexcept {
    return PerAxis::from([&](int i) { return static_cast<double>(static_cast<std::uint16_t>(cell >> 16 * i)); });
}

VOXWALK_ALWAYS_INLINE PerAxis lower(PerAxis a, PerAxis b) noexcept {
    return PerAxis::from([&](int i) { return lesser(a[i], b[i]); });
}

VOXWALK_ALWAYS_INLINE PerAxis higher(PerAxis a, PerAxis b) noexcept {
    return PerAxis::from([&](int i) { return greater(a[i], b[i]); });
}

VOXWALK_ALWAYS_INLINE PerAxis magnitudes(PerAxis a) noexcept {
    return PerAxis::from([&](int i) { return magnitudeOf(a[i]); });
}

/// For magnitudes below 2^62.
VOXWALK_ALWAYS_INLINE PerAxis floors(PerAxis a) noexcept {
    return PerAxis::from([&](int i) { return static_cast<double>(floorOf(a[i])); });
}

/// `a`, negated on the axes where `by` is negative.
VOXWALK_ALWAYS_INLINE PerAxis mirrored(PerAxis a, PerAxis by) noexcept {
    return PerAxis::from([&](int i) { return a[i] * signOf(by[i]); });
}

/// A bit for each axis that is negative. Here and in `mirrored`, a zero may count as either.
VOXWALK_ALWAYS_INLINE unsigned negativeAxes(PerAxis a) noexcept {
    return static_cast<unsigned>(bitsOf(a.x) >> 63 | bitsOf(a.y) >> 63 << 1 | bitsOf(a.z) >> 63 << 2);
}

VOXWALK_ALWAYS_INLINE bool isAnyBelow(PerAxis a, double limit) noexcept {
    return lesser(lesser(a.x, a.y), a.z) < limit;
}
VOXWALK_ALWAYS_INLINE bool isAnyEqual(PerAxis a, PerAxis b) noexcept { return a.x == b.x || a.y == b.y || a.z == b.z; }

/// `yes` on the axes where `test` is zero, and `no` on the others.
VOXWALK_ALWAYS_INLINE PerAxis whereZero(PerAxis test, PerAxis yes, PerAxis no) noexcept {
    return PerAxis::from([&](int i) { return test[i] == 0 ? yes[i] : no[i]; });
}

/// The first and the second number of the pairs xy, xz and yz.
VOXWALK_ALWAYS_INLINE PerAxis firstOfPairs(PerAxis a) noexcept { return {a.x, a.x, a.y}; }
VOXWALK_ALWAYS_INLINE PerAxis secondOfPairs(PerAxis a) noexcept { return {a.y, a.z, a.z}; }

/// From its corners, which are whole.
VOXWALK_ALWAYS_INLINE CellRange cellRange(PerAxis min, PerAxis max) noexcept {
    const Vec3i low = truncated(min);
    const Vec3i high = truncated(max);
    return {{0, low.x, low.y, low.z}, {high.x, high.y, high.z, 0}};
}

/// Whether it has no cell in common with the Box3i whose bytes are there.
VOXWALK_ALWAYS_INLINE bool areApart(const CellRange& range, const char* box) noexcept {
    const auto min = load<Vec3i>(box);
    const auto max = load<Vec3i>(box + sizeof min);
    const auto isApartOn = [&](int i)
                               VOXWALK_INLINE_LAMBDA { return range.max[i] <= min[i] || max[i] <= range.min[1 + i]; };
    return isApartOn(0) || isApartOn(1) || isApartOn(2);
}
