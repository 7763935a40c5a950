// The beams of one scan, sorted by the way that they leave the sensor and by their length.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../geometry/unfused.hpp"
#include "face_walker.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Marks each beam's cells under the default ties and closed ends, exactly. All points are in the index range.
class Beams {
public:
    Beams(const Vec3d& sensor, std::size_t expected, Marks& marks) : sensor_(sensor), marks_(marks) {
        beams_.reserve(lesser(expected, mostAtOnce));
    }

    VOXWALK_ALWAYS_INLINE void add(const Vec3d& end, bool isHit) {
        const Vec3i cell = Vec3i::from([&](int i) { return static_cast<std::int32_t>(exactFloorOf(end[i])); });
        const Vec3d direction = end - sensor_.point();
        const Vec3d speed = sizes(direction);
        const auto flipOf = [&](int i) { return -std::int32_t{rankOf(end[i]) < rankOf(sensor_.point()[i])}; };
        const Vec3i flip = Vec3i::from(flipOf);

        // The lanes start just after the sensor. Any cells at the sensor itself are the same for a whole octant.
        const unsigned octant = 1U << ((flip.x & 1) | (flip.y & 2) | (flip.z & 4));
        if ((octantsSeen_ & octant) == 0 || speed.x + speed.y + speed.z < 0x1p-100) [[unlikely]] {
            if (speed.x + speed.y + speed.z >= 0x1p-100) octantsSeen_ |= octant;
            marks_.cross({sensor_.point(), end}, indexRange());
            if (isHit) marks_.hit(cell);
            return;
        }

        const int major = speed.x >= greater(speed.y, speed.z) ? 0 : speed.y >= speed.z ? 1 : 2;
        const int lastLayer = ((cell[major] ^ flip[major]) >> 2) - (sensor_.cell(major, flip[major]) >> 2);
        const int bucket = (2 * major - flip[major]) * bucketsPerFace + greater(mostBeamLayers - lastLayer, 0);
        ++counts_[std::size_t(bucket)];
        beams_.push_back({end, cell, isHit, static_cast<std::uint16_t>(bucket)});
        if (beams_.size() == mostAtOnce) walk();
    }

    /// Walks those that have been added since the last call.
    VOXWALK_NOINLINE void walk() {
        std::array<int, bucketCount> ends;
        for (int total = 0, bucket = 0; bucket < bucketCount; ++bucket)
            ends[std::size_t(bucket)] = std::exchange(total, total + counts_[std::size_t(bucket)]);
        order_.resize(beams_.size());
        for (std::uint32_t k = 0; k < beams_.size(); ++k) order_[std::size_t(ends[beams_[k].bucket]++)] = k;

        for (int face = 0, first = 0; face < 6; ++face) {
            int reaching[bucketsPerFace];
            for (int layer = 0; layer < bucketsPerFace; ++layer)
                reaching[layer] = ends[std::size_t(face * bucketsPerFace + mostBeamLayers - layer)] - first;
            const auto order =
                std::span<const std::uint32_t>(order_).subspan(std::size_t(first), std::size_t(reaching[0]));
            first += reaching[0];
            if (order.empty()) continue;
            const std::int32_t flip = -(face % 2);
            if (face / 2 == 0) FaceWalker<0>(sensor_, flip, beams_.data(), order, reaching, room_, marks_).run();
            if (face / 2 == 1) FaceWalker<1>(sensor_, flip, beams_.data(), order, reaching, room_, marks_).run();
            if (face / 2 == 2) FaceWalker<2>(sensor_, flip, beams_.data(), order, reaching, room_, marks_).run();
        }
        beams_.clear();
        counts_ = {};
    }

private:
    /// A larger scan is walked in parts, which bounds the memory that it takes.
    static constexpr std::size_t mostAtOnce = std::size_t{1} << 17;
    static constexpr int bucketsPerFace = mostBeamLayers + 1;
    static constexpr int bucketCount = 6 * bucketsPerFace;

    Sensor sensor_;
    Marks& marks_;
    unsigned octantsSeen_ = 0;
    std::vector<Beam> beams_;
    std::array<int, bucketCount> counts_{};
    std::vector<std::uint32_t> order_;
    FaceRoom room_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
