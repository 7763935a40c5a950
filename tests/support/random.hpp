// Seeded random numbers that are the same with every standard library.
#pragma once

#include <voxwalk/geometry/box.hpp>

#include <cstdint>
#include <initializer_list>
#include <random>

namespace testing {

namespace vw = voxwalk;

class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t bits() { return engine_(); }

    /// From `low` to `high`, both included.
    std::int32_t whole(std::int32_t low, std::int32_t high) {
        const auto count = static_cast<std::uint64_t>(std::int64_t{high} - low + 1);
        return static_cast<std::int32_t>(low + static_cast<std::int64_t>(bits() % count));
    }

    double real(double low, double high) { return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53); }

    bool oneIn(int count) { return whole(1, count) == 1; }

    template <class T>
    T among(std::initializer_list<T> choices) {
        return choices.begin()[bits() % choices.size()];
    }

    template <int N>
    vw::Vec<std::int32_t, N> cellIn(const vw::Box<std::int32_t, N>& box) {
        return vw::Vec<std::int32_t, N>::from([&](int i) { return whole(box.min[i], box.max[i] - 1); });
    }

    /// A box inside `box` that is not empty, and at most `widest` on a side.
    template <int N>
    vw::Box<std::int32_t, N> boxIn(const vw::Box<std::int32_t, N>& box, std::int32_t widest) {
        using Cell = vw::Vec<std::int32_t, N>;
        const Cell corner = cellIn(box);
        return vw::intersection(box, {corner, corner + Cell::from([&](int) { return whole(1, widest); })});
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace testing
