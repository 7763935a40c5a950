// Guesses about many lines from a few of them. A wrong guess costs time, and changes no answer.
#pragma once

#include <cstdint>

#include "../../walk/fast_range.hpp"
#include "../single/search.hpp"
#include "stream.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

inline constexpr int sampleCount = 8;

/// Whether the kernels can take `lines` as they are, under a root with that corner. They leave in doubt any that starts
/// late or far away.
inline bool needNoRounding(const Ray3f* lines, int count, const Vec3i& corner) noexcept {
    constexpr std::int32_t exactInFloat = 1 << 23;
    if (!Box3i{Vec3i::all(-exactInFloat), Vec3i::all(exactInFloat)}.contains(corner)) return false;
    for (int k = 0; k < sampleCount; ++k) {
        const Ray3f& line = lines[k * count / sampleCount];
        if (magnitudeBits(line.tMin) != 0) return false;
        for (int i = 0; i < 3; ++i) {
            if (isFinite(line.origin[i]) && magnitudeOf(double{line.origin[i]} - corner[i]) > 0x1p15) return false;
        }
    }
    return true;
}

template <Line3 L>
bool needNoRounding(const L*, int, const Vec3i&) noexcept {
    return false;
}

/// Roughly the cell in which the middle line starts.
template <Line3 L>
Vec3i startOfSome(const PickedLines<L>& lines) noexcept {
    const L& line = *lines[lines.count / 2];
    if (!isInFastRange(line)) return {};
    return Vec3i::from([&](int i) {
        const double start = originOf(line)[i] + double{tMinOf(line)} * headOf(line)[i];
        return static_cast<std::int32_t>(clamped<double>(start, -indexLimit, indexLimit - 1));
    });
}

/// A cell that one of them hits, or else a start.
template <Line3 L>
Vec3i hitOfSome(const Tree& tree, const PickedLines<L>& lines, Rules rules) noexcept {
    for (int k = 0; k < sampleCount; ++k) {
        Search<L> search(tree, *lines[k * lines.count / sampleCount], rules, Detail::cell);
        if (findNext(search)) return search.visit.cell;
    }
    return startOfSome(lines);
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
