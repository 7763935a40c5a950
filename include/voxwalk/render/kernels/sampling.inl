// Where the samples of a pixel go. Each is a function of the pixel and its own number, so no order of work shows.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "triples.inl"
#endif

/// A place in the image in each lane, counted in blocks.
struct Blocks {
    Ints x;
    Ints y;
};

/// A point of the unit square in each lane.
struct SquarePoints {
    Floats x;
    Floats y;
};

/// Point `sample` of the R2 sequence, which is even at every length. Its steps are 1 / p and 1 / p^2 for the plastic
/// number p. They and its start are in 32-bit fixed point.
VOXWALK_HOST_DEVICE inline SquarePoints pointsInSquare(Words startX, Words startY, int sample) noexcept {
    const auto steps = static_cast<std::uint32_t>(sample);
    return {product(toFloats(Ints((startX + steps * 0xc13fa9a9U) >> 8)), 0x1p-24F),
            product(toFloats(Ints((startY + steps * 0x91e10da6U) >> 8)), 0x1p-24F)};
}

/// Sample 0 is at the centre. All pixels share one pattern, which keeps neighbouring camera rays together.
VOXWALK_HOST_DEVICE inline SquarePoints pointsInPixel(int sample) noexcept {
    return pointsInSquare(splat<Words>(0x80000000U), splat<Words>(0x80000000U), sample);
}

VOXWALK_HOST_DEVICE inline Words mixed(Words bits) noexcept {
    const Words once = (bits ^ bits >> 16) * 0x9e3779b1U;
    return (once ^ once >> 15) * 0x9e3779b1U;
}

/// Each pixel and lamp starts the sequence somewhere else, which turns bands into fine noise.
VOXWALK_HOST_DEVICE inline SquarePoints pointsForLamp(const Blocks& blocks, int lamp, int sample) noexcept {
    const Words startX = mixed(mixed(Words(blocks.y) + (static_cast<std::uint32_t>(lamp) << 20)) + Words(blocks.x));
    return pointsInSquare(startX, mixed(startX), sample);
}

/// The other leg of a right triangle whose hypotenuse is 1.
VOXWALK_HOST_DEVICE inline Floats otherLeg(Floats leg) noexcept {
    return squareRoots(higher(sum(-product(leg, leg), 1.0F), Floats{}));
}

/// The point of the unit sphere at the height `z`, and `turn` of the way round.
VOXWALK_HOST_DEVICE inline Triple pointsOnSphere(Floats z, Floats turn) noexcept {
    // Each half of the circle is swept by s = sin(pi a / 2) for a in [-1, 1]. The cubic is within 0.02 of that, which
    // only spaces the points a little unevenly: the other coordinate puts them on the circle.
    const Floats half = product(toFloats(truncated(product(turn, 2.0F))), -2.0F);  // 0 or -2
    const Floats a = sum(product(turn, 4.0F), sum(half, -1.0F));
    const Floats s = product(a, sum(product(product(a, a), -0.5F), 1.5F));
    const Floats radius = product(otherLeg(z), sum(half, 1.0F));
    return {product(radius, otherLeg(s)), product(radius, s), z};
}

/// Maps the unit square evenly to the unit sphere.
VOXWALK_HOST_DEVICE inline Triple evenDirections(const SquarePoints& points) noexcept {
    return pointsOnSphere(sum(product(points.x, -2.0F), 1.0F), points.y);
}

/// Maps the unit square to the directions that leave a face, as densely as light from there counts. Unless
/// the face `isTurned`, its normal lies along an axis.
VOXWALK_HOST_DEVICE inline Triple diffuseDirections(const SquarePoints& points, const Triple& normal,
                                                    bool isTurned) noexcept {
    if (isTurned) {
        // A sphere that rests on the face is seen from its foot with just that density.
        const Triple along = normal + evenDirections(points);
        return along * quotients(inAllLanes(1), squareRoots(higher(dot(along, along), inAllLanes(1e-20F))));
    }
    const Triple v = pointsOnSphere(squareRoots(sum(-points.x, 1.0F)), points.y);
    const Triple tangent{normal.z, normal.x, normal.y};
    const Triple bitangent{normal.y, normal.z, normal.x};
    return tangent * v.x + bitangent * v.y + normal * v.z;
}
