// A node's three offsets in one word, so that the same few integer operations take all of them down a level.
//
// An offset says how far the ray passes from a node's centre in one of the three views, in units of the node's edge. It
// is linear in the node's position. So a child's offset is four times its parent's, plus a multiple of the ray's
// weights.
#pragma once

#include <cstdint>

#include "../../geometry/vec.hpp"
#include "../../support/integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Each offset is that of projection.hpp plus half the node's edge, so the line touches the node where all three are
/// from 0 to one edge. Each has 21 bits, of which the top 8 count steps.
///
/// A subtree's offsets and the weights are rounded, by up to 1/2 each. Going down multiplies the error by 4 and adds
/// that of up to three weights, so six levels down it is at most 4^6 / 2 + (3 / 2) (4^6 - 1) / 3 < 2^12.
/// RayConstants::margin is 14 more in the smallest cell, and the row of a rounded weight 1. That is well within the
/// three quarters of a step that the CrossingTable allows for.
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
    static constexpr std::uint64_t of(const Vec3i& values) noexcept {
        const auto wide = values.as<std::uint32_t>().as<std::uint64_t>();
        return (wide.x << 1) + (wide.y << 22) + (wide.z << 43);
    }

    static constexpr std::uint8_t stepOf(std::uint64_t offsets, int projection) noexcept {
        return static_cast<std::uint8_t>(offsets >> (14 + 21 * projection));
    }
};

/// Takes offsets from a node to its children. The child at i, j on a projection's axes has four times its node's
/// offset, plus (i - 3) a - j b.
class Strides {
public:
    /// `a` has the weights, on the scale of PackedOffsets.
    void set(const Vec3i& a) noexcept {
        using Packed = PackedOffsets;
        const std::uint64_t alongX = Packed::of({a.x, a.y, 0});
        const std::uint64_t alongY = Packed::of({a.x, 0, a.z}) - Packed::of({Packed::edge, 0, 0});
        const std::uint64_t alongZ = Packed::of({0, a.y, a.z}) - Packed::of({0, Packed::edge, Packed::edge});
        // g++ would otherwise gather these into a vector, which takes longer.
        ofFirstChild_ = optBarrier(0 - 3 * (Packed::of(a) + Packed::of(Vec3i::all(Packed::bias))));
        perChild_ = optBarrier(alongX);
        perRow_ = optBarrier(alongY - 4 * alongX);
        perLayer_ = optBarrier(alongZ - 4 * alongY);
    }

    [[nodiscard]] std::uint64_t ofChild(std::uint64_t child, std::uint64_t offsets) const noexcept {
        // Grouped so that the fewest sums wait for `child`.
        return optBarrier(optBarrier(4 * offsets + ofFirstChild_) + child * perChild_) +
               optBarrier(child / 4 * perRow_ + child / 16 * perLayer_);
    }

private:
    std::uint64_t ofFirstChild_;
    std::uint64_t perChild_;
    std::uint64_t perRow_;
    std::uint64_t perLayer_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
