// Putting a box back on the faces that rounding has pushed it into.
//
// A box that is kept in metres, or as a centre and a half-size, is rounded again on every tick. Where it rested on a
// floor it may then be a hair inside, and a cell that it starts in would not stop it. So a sweep first looks at each
// face that reaches only a hair into its outermost layer of cells. If that layer holds a solid, the face goes back.
//
// A box that is a hair into the floor may also be a hair past the joint between two floor cells. The cell beyond that
// joint is in the layers of both faces, and only one of them has to go back. So the shallow layers are first all taken
// off, and then put on again one at a time, the deepest first. A cell that several share falls to the shallowest.
#pragma once

#include <cstdint>

#include "overlap.hpp"
#include "span.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A face that is less than this far into a cell was put there by rounding: 1/256, or from four to eight ulps.
template <Real T>
VOXWALK_ALWAYS_INLINE double contactTolerance(double face) noexcept {
    return greater(0x1p-8, magnitudeOf(face) * powerOfTwo<double>(2 - FloatFormat<T>::fractionBits));
}

/// Whether any face of a box in the fast range is within the tolerance past a plane. Seldom is one.
template <Real T>
VOXWALK_ALWAYS_INLINE bool hasShallowFace(const Box<T, 3>& box) noexcept {
    bool isAnyShallow = false;
    const auto look = [&](double face) VOXWALK_INLINE_LAMBDA {
        const double depth = face - static_cast<double>(floorOf(face));
        isAnyShallow |= lesser(depth, contactTolerance<T>(face) - depth) > 0;
    };
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) {
        look(-double{box.min[i]});
        look(double{box.max[i]});
    }
    return isAnyShallow;
}

/// One of the six faces of a box. Its numbers are mirrored so that the face is at the front.
struct BoxFace {
    int axis = 0;
    std::int32_t flip = 0;   ///< -1 for the face at `min`, and 0 for the one at `max`.
    std::int32_t plane = 0;  ///< The last one that it has passed.
    double depth = 0;        ///< How far past that it is.

    template <Real T>
    [[nodiscard]] Span spanOf(const Box<T, 3>& box) const noexcept {
        return flipped({widened(box.min[axis]), widened(box.max[axis])}, flip);
    }

    /// Moves that side of `cells` outward by so many layers.
    void extend(Box3i& cells, std::int32_t layers) const noexcept {
        if (flip != 0) {
            cells.min[axis] -= layers;
        } else {
            cells.max[axis] += layers;
        }
    }

    /// The layer just outside that side of `cells`.
    [[nodiscard]] Box3i layerBeyond(Box3i cells) const noexcept {
        cells.min[axis] = flip != 0 ? cells.min[axis] - 1 : cells.max[axis];
        cells.max[axis] = cells.min[axis] + 1;
        return cells;
    }
};

/// The faces of a solid box that are within the tolerance past a plane, the deepest first.
class ShallowFaces {
public:
    template <Real T>
    explicit ShallowFaces(const Box<T, 3>& box) noexcept {
        for (int axis = 0; axis < 3; ++axis) {
            for (BoxFace face : {BoxFace{axis, -1}, BoxFace{axis, 0}}) {
                const auto [back, front] = face.spanOf(box);
                const auto [plane, isOnPlane] = positionOf(front, false);
                if (isOnPlane || plane < -indexLimit || plane >= indexLimit) continue;
                face.plane = plane;
                face.depth = front - plane;
                // Most of the box is on the near side of the plane, so that it always keeps a layer.
                if (face.depth < contactTolerance<T>(front) && face.depth < plane - back) insert(face);
            }
        }
    }

    [[nodiscard]] const BoxFace* begin() const noexcept { return faces_; }
    [[nodiscard]] const BoxFace* end() const noexcept { return faces_ + count_; }

private:
    void insert(const BoxFace& face) noexcept {
        int at = count_++;
        for (; at > 0 && faces_[at - 1].depth < face.depth; --at) faces_[at] = faces_[at - 1];
        faces_[at] = face;
    }

    BoxFace faces_[6];
    int count_ = 0;
};

/// Moves `box` back until `face` lies on its plane. The opposite face follows, but enters no
/// new cell: a box that was rounded to more than its gap shrinks to fit.
template <Real T>
void putBack(Box<T, 3>& box, const BoxFace& face) noexcept {
    const Span span = face.spanOf(box);
    const std::int32_t low = positionOf(span.back, false).floor;
    const std::int32_t high = face.plane;
    double width = optBarrier(span.front - span.back);
    if (low >= -indexLimit) width = lesser(width, static_cast<double>(high) - low);
    const Span moved = flipped(roundedSpan<T>({high - width, static_cast<double>(high)}, width, low, high), face.flip);
    box.min[face.axis] = static_cast<T>(moved.back + 0.0);  // never -0
    box.max[face.axis] = static_cast<T>(moved.front + 0.0);
}

/// Puts each face of a solid `box` that is within the tolerance inside one of `solids` back on that solid's face.
template <Real T, class Solids>
VOXWALK_NOINLINE void restoreContacts(const Solids& solids, Box<T, 3>& box) {
    const ShallowFaces faces(box);
    Box3i cells = overlappedCells(box);
    for (const BoxFace& face : faces) face.extend(cells, -1);
    for (const BoxFace& face : faces) {
        if (Vec3i solid; solids.find(face.layerBeyond(cells), solid)) {
            putBack(box, face);
        } else {
            face.extend(cells, 1);
        }
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
