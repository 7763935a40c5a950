// Finding which of many objects a line meets, by their bounding boxes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "../support/failure.hpp"
#include "traversal.hpp"

namespace voxwalk {

/// The nearest of the hits on several objects. It is false if there was none.
template <class H>
struct BinnedHit {
    std::size_t object = 0;  ///< The object's index.
    H hit{};                 ///< What the test returned for it.

    /// Whether anything was hit.
    VOXWALK_ALWAYS_INLINE explicit operator bool() const { return static_cast<bool>(hit); }
};

/// Objects sorted by their bounding boxes into bins within bins, so that a line is tested only against those near it.
///
/// A query tests each object at most once, and keeps no state: any number of threads may run one. When objects move,
/// make a new one. Its memory is in proportion to the number of objects, however they are spread.
template <class T, int N>
class BinnedObjects {
    using Point = Vec<T, N>;

public:
    /// The most objects that it takes.
    static constexpr std::size_t objectLimit = detail::bvhBoxLimit;

    /// No objects.
    BinnedObjects() = default;

    /// Bins objects 0, 1, ... by their `boxes`, whose faces count as inside, so they may be flat.
    ///
    /// Throws std::invalid_argument for a box that is inverted or not within 2^100 of zero, and std::length_error for
    /// more than objectLimit of them.
    VOXWALK_PER_BUILD
    explicit BinnedObjects(std::span<const Box<T, N>> boxes) {
        if (boxes.size() > objectLimit) detail::fail(std::length_error("voxwalk: more than 2^26 objects to bin"));
        std::vector<detail::BvhItem<T, N>> items;
        items.reserve(boxes.size());
        for (const Box<T, N>& box : boxes) items.push_back({widened(box), static_cast<std::uint32_t>(items.size())});
        detail::buildBvh<1>(nodes_, items, [](auto leaf) { return leaf[0].index; });
        count_ = boxes.size();
    }

    /// The hit with the least `t` among `test(object)` for the objects near `line`; of equal ones, the first object's.
    ///
    /// `test` returns something that is false for a miss and by default, and has the time on `line` as its field `t`
    /// or, like a std::optional, as its value. A hit must lie on the line and in the object's box.
    template <Line L, class Test, class = detail::Build>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] auto nearest(const L& line, Test test) const {
        BinnedHit<decltype(test(std::size_t{}))> best;
        double limit = latest;
        const auto keepNearer = [&](std::size_t object) {
            const auto hit = test(object);
            if (!hit || (best && timeOf(hit) > timeOf(best.hit))) return true;
            if (!best || timeOf(hit) < timeOf(best.hit) || object < best.object) best = {object, hit};
            limit = static_cast<double>(timeOf(hit));
            return true;
        };
        static_cast<void>(search(line, limit, keepNearer));
        return best;
    }

    /// Whether `test(object)` is true for any object near `line`. It stops at the first that is.
    template <Line L, class Test, class = detail::Build>
        requires std::same_as<PointOf<L>, Point>
    [[nodiscard]] bool any(const L& line, Test test) const {
        return !search(line, latest, [&](std::size_t object) { return !static_cast<bool>(test(object)); });
    }

private:
    static constexpr int width = 4;
    static constexpr double latest = 0x1p1023;
    using Stack = detail::BoxStack<double, width * detail::bvhDepthLimit>;

    template <class H>
    VOXWALK_ALWAYS_INLINE static auto timeOf(const H& hit) {
        if constexpr (requires { hit.t; }) {
            return hit.t;
        } else {
            return *hit;
        }
    }

    /// With room for the rounding of the line, and a share of its own size for that of the caller's test.
    VOXWALK_PER_BUILD
    static Box<T, N> widened(const Box<T, N>& box) {
        for (int i = 0; i < N; ++i) {
            if (detail::exponentOf(box.min[i]) >= 100 || detail::exponentOf(box.max[i]) >= 100 ||
                box.min[i] > box.max[i])
                detail::fail(std::invalid_argument("voxwalk: a box to bin is inverted, not finite or past 2^100"));
        }
        const T distance = detail::greater(detail::largestMagnitude(box.min), detail::largestMagnitude(box.max));
        const T size = detail::largestMagnitude(box.extent());
        const Point margin = Point::all(detail::marginAt<T>(distance) + size / 256 + T(0x1p-120));
        return {box.min - margin, box.max + margin};
    }

    /// Calls `visit(object)` for each object whose box `line` enters by `limit`, until that returns false.
    template <Line L, class Visit, class = detail::Build>
    [[nodiscard]] bool search(const L& line, const double& limit, const Visit& visit) const {
        if (count_ == 0 || !isValid(line)) return true;
        detail::SlabRay<double, N> ray;
        if (!detail::precompute(ray, line)) [[unlikely]] {
            for (std::size_t object = 0; object < count_; ++object) {
                if (!visit(object)) return false;
            }
            return true;
        }
        Stack stack;
        stack.size = 0;
        stack.push(ray.tMin, 0);
        for (std::uint32_t child = 0; stack.pop(detail::greater(limit, ray.tMin), child);) {
            if ((child & detail::bvhLeafBit) == 0) {
                open(nodes_[child], ray, stack);
            } else if (!visit(child ^ detail::bvhLeafBit)) {
                return false;
            }
        }
        return true;
    }

    VOXWALK_ALWAYS_INLINE static void open(const detail::BvhNode<T, N, width>& node,
                                           const detail::SlabRay<double, N>& ray, Stack& stack) noexcept {
        double enter[width];
        unsigned met = 0;
        VOXWALK_UNROLL
        for (int k = 0; k < width; ++k) {
            enter[k] = ray.tMin;
            double leave = ray.tMax;
            VOXWALK_UNROLL
            for (int i = 0; i < N; ++i) {
                enter[k] =
                    detail::greater(enter[k], node.planes[i][ray.nearSide[i]][k] * ray.inverse[i] - ray.nearOffset[i]);
                leave =
                    detail::lesser(leave, node.planes[i][1 - ray.nearSide[i]][k] * ray.inverse[i] - ray.farOffset[i]);
            }
            met |= (unsigned{enter[k] <= leave} & unsigned{node.child[k] != 0}) << k;
        }
        const int first = stack.size;
        for (const int k : detail::SetBits(met)) stack.push(enter[k], node.child[k]);
        stack.sortFrom(first);
    }

    std::vector<detail::BvhNode<T, N, width>> nodes_;
    std::size_t count_ = 0;
};

using BinnedObjects2f = BinnedObjects<float, 2>;   ///< Objects with `float` boxes in 2D.
using BinnedObjects3f = BinnedObjects<float, 3>;   ///< Objects with `float` boxes in 3D.
using BinnedObjects2d = BinnedObjects<double, 2>;  ///< Objects with `double` boxes in 2D.
using BinnedObjects3d = BinnedObjects<double, 3>;  ///< Objects with `double` boxes in 3D.

}  // namespace voxwalk
