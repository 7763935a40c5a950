// Proves that a tile shows nothing but background, which in a picture of one model is most of them.
#pragma once

#include <cstdint>

#include "../octree/pool_view.hpp"
#include "frame.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Four planes around every camera ray of a tile. It errs toward seeing, so it never changes a pixel.
class Frustum {
public:
    Frustum(const Lens& lens, const Box2i& tile) noexcept
        : anchor_(lens.anchor.as<double>()), eye_(lens.centre.origin.as<double>()) {
        const bool isPerspective = lens.hasPerspective;
        const Vec3d right = lens.right.as<double>();
        const Vec3d down = lens.down.as<double>();
        const Vec3d forward = lens.centre.direction.as<double>();
        const double volume = dot(right, cross(down, forward));
        if (!isFinite(volume) || volume == 0) return;

        // Scalar products with these give a vector's coordinates in steps right, steps down and steps forward.
        const Vec3d toPixels[] = {cross(down, forward) / volume, cross(forward, right) / volume};
        const Vec3d toDepth = isPerspective ? cross(right, down) / volume : Vec3d{};

        // The half of a ray that moves is two products and two sums in float, which no term goes through more than
        // three of. So it is off by under 4 * 2^-24 of the terms' sizes. Its place in the image, which is below 2^21,
        // is off by an eighth of a pixel. A margin of one pixel covers both, if the first comes to half a pixel.
        const double farthest = greater(lens.middle.x, lens.middle.y) + static_cast<float>(lens.magnification + 1);
        // Adding an anchor moves an origin by up to 2^-22, which an eye of size 1 stands for.
        const Vec3d error =
            (sizes(isPerspective ? forward : sizes(eye_) + Vec3d::all(1)) + (sizes(right) + sizes(down)) * farthest) *
            0x1p-22;
        if (!(dot(sizes(toPixels[0]) + sizes(toPixels[1]) + sizes(toDepth) * farthest, error) <= 0.5)) return;

        const auto side = [&](int axis, int block, double inward) {
            const double edge = static_cast<double>(block * lens.magnification) - lens.middle[axis] - inward;
            return Side{(toPixels[axis] - toDepth * edge) * inward, isPerspective ? 0 : edge * inward};
        };
        for (int axis = 0; axis < 2; ++axis) {
            sides_[2 * axis] = side(axis, tile.min[axis], 1);
            sides_[2 * axis + 1] = side(axis, tile.max[axis], -1);
        }
    }

    /// False only if no ray of the tile hits a cell. Gives up, with true, long before it costs as much as the rays.
    [[nodiscard]] bool maySee(const PoolView& pool) const noexcept {
        int testsLeft = 256;
        return !pool.empty() && maySee(pool, pool.rootIndex, pool.root, testsLeft);
    }

private:
    /// Holds the points p for which dot(normal, p - eye) >= least. The default holds all.
    struct Side {
        Vec3d normal;
        double least = 0;
    };

    [[nodiscard]] bool excludes(const Box3i& box) const noexcept {
        const Vec3d half = box.extent().as<double>() / 2 + Vec3d::all(0x1p-22);
        const Vec3d centre = (box.min.as<double>() + box.max.as<double>()) / 2 - anchor_ - eye_;
        for (const Side& side : sides_) {
            if (dot(side.normal, centre) + dot(sizes(side.normal), half) < side.least) return true;
        }
        return false;
    }

    bool maySee(const PoolView& pool, std::uint32_t index, const Place& place, int& testsLeft) const noexcept {
        if (--testsLeft < 0) return true;
        const Node node = pool[index];
        if (excludes(pool.boundsOf(node, place))) return false;
        // Bricks are too many to be worth testing.
        if (node.form != Form::branch || place.level == 1) return true;
        for (const int child : SetBits(node.occupancy)) {
            if (maySee(pool, node.link + static_cast<std::uint32_t>(child), place.child(child), testsLeft)) return true;
        }
        return false;
    }

    Vec3d anchor_;
    Vec3d eye_;  // from the anchor
    Side sides_[4];
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
