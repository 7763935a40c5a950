// Finding which of many objects a line meets, through a grid of bins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../geometry/grid.hpp"
#include "../support/failure.hpp"
#include "walker.hpp"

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
    VOXWALK_PER_BUILD
    explicit BinnedObjects(std::span<const Box<T, N>> boxes) {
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
    template <Line L, class Test, class = detail::Build>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] auto nearest(const L& line, Test test) const {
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
    template <Line L, class Test, class = detail::Build>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] bool any(const L& line, Test test) const {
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
        return grid.directionToCells(
            Wide::from([&](int i) { return detail::optBarrier(point[i] - grid.origin()[i]); }));
    }

    VOXWALK_ALWAYS_INLINE static Cells cellsOf(const Grid<double, N>& grid, const Box<T, N>& box) noexcept {
        const auto floorOf = [](double at) { return static_cast<std::int32_t>(detail::floorOf(at)); };
        const Wide low = toBins(grid, box.min);
        const Wide high = toBins(grid, box.max);
        return {Cell::from([&](int i) { return floorOf(low[i] - margin); }),
                Cell::from([&](int i) { return floorOf(high[i] + margin) + 1; })};
    }

    VOXWALK_PER_BUILD
    static Box<T, N> around(std::span<const Box<T, N>> boxes) {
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
    VOXWALK_PER_BUILD
    void chooseGrid(std::span<const Box<T, N>> boxes) {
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

    template <class Visit, class = detail::Build>
    void forEachBin(const Cells& span, Visit visit) const {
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
    template <Line L, class Visit, class IsSettled, class = detail::Build>
    void search(const L& line, const Visit& visit, const IsSettled& isSettled) const {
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
