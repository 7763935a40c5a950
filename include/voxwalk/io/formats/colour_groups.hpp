// Choosing a few colours to stand for many.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../../support/compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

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
        const auto upper = std::ranges::partition(colours, [&](const auto& c) { return c.channels[i] < cut; });
        const std::size_t lowerCount = colours.size() - upper.size();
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

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
