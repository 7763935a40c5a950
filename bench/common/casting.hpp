// Casts many lines with voxwalk, singly or in batches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include <voxwalk/voxwalk.hpp>

#include "race.hpp"
#include "scenes.hpp"

namespace bench {

/// Lines, the question to ask of them, and room for the answers. It refers to its volume, and must not outlive it.
template <vw::Line3 L = vw::Ray3f>
class Casting {
public:
    using Hit = vw::Hit<vw::ScalarOf<L>, vw::Voxel>;

    Casting(const Volume& volume, std::vector<L> lines, bool anyHit, vw::Rules rules = {})
        : hits(anyHit ? 0 : lines.size()),
          blocked(anyHit ? lines.size() : 0),
          volume_(&volume),
          lines_(std::move(lines)),
          anyHit_(anyHit),
          rules_(rules) {}

    std::vector<Hit> hits;
    std::vector<std::uint8_t> blocked;

    [[nodiscard]] std::size_t size() const { return lines_.size(); }

    template <class... Filter>
    void castSingly(Filter... filter) {
        if (anyHit_) {
            std::ranges::transform(lines_, blocked.begin(),
                                   [&](const L& line) { return vw::occluded(*volume_, line, rules_, filter...); });
        } else {
            std::ranges::transform(lines_, hits.begin(),
                                   [&](const L& line) { return vw::traceCell(*volume_, line, rules_, filter...); });
        }
    }

    template <class... Filter>
    void castInBatches(std::size_t batchSize, Filter... filter) {
        for (std::size_t first = 0; first < size(); first += batchSize) {
            const std::size_t count = std::min(batchSize, size() - first);
            const auto batch = std::span<const L>(lines_).subspan(first, count);
            if (anyHit_) {
                vw::occluded(*volume_, batch, std::span(blocked).subspan(first, count), rules_, filter...);
            } else {
                vw::traceCells(*volume_, batch, std::span(hits).subspan(first, count), rules_, filter...);
            }
        }
    }

    template <class... Filter>
    Contender singly(std::string name, Filter... filter) {
        return {std::move(name), [=, this] { castSingly(filter...); }, size()};
    }

    template <class... Filter>
    Contender inOneBatch(std::string name, Filter... filter) {
        return {std::move(name), [=, this] { castInBatches(size(), filter...); }, size()};
    }

private:
    const Volume* volume_;
    std::vector<L> lines_;
    bool anyHit_;
    vw::Rules rules_;
};

}  // namespace bench
