// A long stretch of a 3D walk, written to a buffer by up to three cells at a time.
#pragma once

#include <cstdint>
#include <cstring>

#include "error_terms.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A cell or a step with a spare component, in one vector register where the compiler has them.
#if defined(VOXWALK_GNU_EXTENSIONS) && !defined(__CUDACC__)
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
/// which may be two further. The error terms are decisive.
///
/// Between two crossings of the fastest axis, each other axis crosses at most once. So each round writes the two cells
/// that there might be and then the one that there is, which overwrites any that was not.
VOXWALK_INLINE Vec3i* writeByMajorAxis(const ErrorTerms<3>& errors, const Vec3i& start, const Vec3i& flip, Vec3i* cells,
                                       const Vec3i* last) noexcept {
    // The other axes are p and q, in order. Which they are cannot be foreseen, so masks choose.
    const Vec<std::int64_t, 3> speed = errors.directions();
    const std::int64_t isZ = (greater(speed.x, speed.y) - speed.z) >> 63;
    const std::int64_t isX = ~((speed.x - speed.y) >> 63 | isZ);
    const auto pick = [](std::int64_t mask, std::int64_t yes, std::int64_t no) { return no ^ ((yes ^ no) & mask); };
    const std::int64_t pSpeed = pick(isX, speed.y, speed.x);
    const std::int64_t qSpeed = pick(isZ, speed.y, speed.z);
    const std::int64_t majorSpeed = speed.x ^ speed.y ^ speed.z ^ pSpeed ^ qSpeed;
    std::int64_t pToMajor = pick(isZ, errors.of(0, 2), errors.of(0, 1) ^ isX);
    std::int64_t qToMajor = pick(isX, errors.of(2, 0), errors.of(2, 1) ^ isZ);
    std::int64_t pToQ = pick(isX, errors.of(1, 2), pick(isZ, errors.of(0, 1), errors.of(0, 2)));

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
        pToMajor = optBarrier(pToMajor - pSpeed) + (pCrosses & majorSpeed);
        qToMajor = optBarrier(qToMajor - qSpeed) + (qCrosses & majorSpeed);
        pToQ += (pCrosses & qSpeed) - (qCrosses & pSpeed);
    }
    return cells;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
