// The steps from a pixel to its colour. A tile takes each for thousands of pixels, and a GPU thread for one.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "sampling.inl"
#include "srgb.inl"
#endif

/// The fields of a Ray3f in each lane.
struct RayRecords {
    Floats field[8];

    [[nodiscard]] VOXWALK_HOST_DEVICE static RayRecords of(const Triple& origin, const Triple& direction,
                                                           float tMax) noexcept {
        return {{origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, Floats{}, inAllLanes(tMax)}};
    }

    VOXWALK_HOST_DEVICE void storeFrom(Ray3f* rays) const noexcept {
        storeRecords(field, [rays](int lane) { return rays + lane; });
    }
};

VOXWALK_HOST_DEVICE inline Floats pixelsFrom(float middle, Ints block, Floats within, int magnification) noexcept {
    return sum(sum(toFloats(block * magnification), -middle), product(within, static_cast<float>(magnification)));
}

VOXWALK_HOST_DEVICE inline RayRecords cameraRays(const Lens& lens, const Blocks& blocks, int sample) noexcept {
    const SquarePoints within = pointsInPixel(sample);
    const Triple origin = inAllLanes(lens.centre.origin);
    const Triple direction = inAllLanes(lens.centre.direction);
    const Triple moved = inAllLanes(lens.right) * pixelsFrom(lens.middle.x, blocks.x, within.x, lens.magnification) +
                         ((lens.hasPerspective ? direction : origin) +
                          inAllLanes(lens.down) * pixelsFrom(lens.middle.y, blocks.y, within.y, lens.magnification));
    return lens.hasPerspective ? RayRecords::of(origin, moved, lens.centre.tMax)
                               : RayRecords::of(moved, direction, lens.centre.tMax);
}

/// What a camera ray sees, and the light that has reached it so far.
struct Surfaces {
    Triple point;
    Triple normal;  ///< Zero for a miss and inside a solid, where no light comes.
    Triple light;
    Words voxel;  ///< Its illumination is already in `light`, and that byte is 0 for a miss and 255 for a hit.
};

VOXWALK_HOST_DEVICE inline Ints byteOf(Words bytes, int index) noexcept {
    return Ints(bytes >> shiftOfByte(index) & 255U);
}

/// stepOffPlane, in lanes.
VOXWALK_HOST_DEVICE inline Floats stepInside(Floats plane) noexcept {
    const Floats step = product(plane, 0x1.000002p-24F);
    return higher(higher(step, -step), inAllLanes(0x1p-24F));
}

/// One coordinate of hitPoint.
VOXWALK_HOST_DEVICE inline Floats onFace(Floats reached, Floats low, Floats normal) noexcept {
    const Floats high = sum(low, 1.0F);
    const Floats inside = lower(higher(reached, sum(low, stepInside(low))), sum(high, -stepInside(high)));
    return normal == 0 ? inside : higher(low, sum(low, normal));
}

/// The three integers in the fields from `first` on, less `anchor`. Those of a miss may wrap around.
VOXWALK_HOST_DEVICE inline Triple wholeNumbers(const Floats* first, const Vec3i& anchor) noexcept {
    const Offset less = anchor.as<std::uint32_t>();
    return {toFloats(Ints(load<Words>(first) - less.x)), toFloats(Ints(load<Words>(first + 1) - less.y)),
            toFloats(Ints(load<Words>(first + 2) - less.z))};
}

/// Takes a ray and its hit for each lane. The ray, and the points that come back, are measured from `anchor`.
VOXWALK_HOST_DEVICE inline Surfaces surfacesOf(const Ray3f* rays, const Hit<float, Voxel>* hits, const Colour& ambient,
                                               const Vec3i& anchor) noexcept {
    Floats ray[8];
    Floats hit[8];
    loadRecords(ray, [rays](int lane) { return rays + lane; });
    loadRecords(hit, [hits](int lane) { return hits + lane; });
    const Triple cell = wholeNumbers(hit, anchor);
    const Triple normal = wholeNumbers(hit + 3, {});
    const Triple reached = Triple{ray[0], ray[1], ray[2]} + Triple{ray[3], ray[4], ray[5]} * hit[6];
    const auto voxel = load<Words>(hit + 7);
    const Floats glow = product(toFloats(byteOf(voxel, 3)), 1.0F / 255);
    return {
        {onFace(reached.x, cell.x, normal.x), onFace(reached.y, cell.y, normal.y), onFace(reached.z, cell.z, normal.z)},
        normal,
        inAllLanes(ambient) * dot(normal, normal) + Triple{glow, glow, glow},
        load<Ints>(hit) == Hit<float, Voxel>::missed ? Words{} : voxel | 255U << shiftOfByte(3)};
}

/// Takes each lane's point and normal from the origin and the direction of its `face`.
VOXWALK_HOST_DEVICE inline void takeTurnedFaces(Surfaces& surfaces, const Ray3f* faces) noexcept {
    Floats face[8];
    loadRecords(face, [faces](int lane) { return faces + lane; });
    surfaces.point = {face[0], face[1], face[2]};
    surfaces.normal = {face[3], face[4], face[5]};
}

struct ShadowRays {
    RayRecords rays;

    /// How much of the lamp's colour each brings unless it is blocked. Where that is not above zero, the face is turned
    /// away and there is no ray to cast.
    Floats share;
};

VOXWALK_HOST_DEVICE inline ShadowRays shadowRays(const Frame& frame, int lampIndex, const Surfaces& surfaces,
                                                 const Vec3i& anchor, const Blocks& blocks, int sample,
                                                 bool areFacesTurned = false) noexcept {
    const Lamp& lamp = frame.lamps[lampIndex];
    Triple toward = inAllLanes(lamp.positionFrom(anchor));
    if (lamp.hasSize) {
        const SquarePoints points = pointsForLamp(blocks, lampIndex, sample);
        const Triple scatter = lamp.kind == Lamp::Kind::ambient
                                   ? diffuseDirections(points, surfaces.normal, areFacesTurned)
                                   : evenDirections(points);
        toward = toward + scatter * inAllLanes(lamp.spread);
    }
    if (lamp.kind == Lamp::Kind::point) toward = toward - surfaces.point;

    const Triple inWorld = toward * inAllLanes(frame.cellSize);
    Floats share = dot(inWorld, surfaces.normal);
    if (lamp.kind == Lamp::Kind::ambient) share = share > 0 ? inAllLanes(1) : Floats{};
    if (lamp.kind == Lamp::Kind::point) {
        // Lambert's cosine over the squared distance, kept finite for a light that touches the face.
        const Floats squared = dot(inWorld, inWorld);
        share = quotients(share, higher(product(squared, squareRoots(squared)), inAllLanes(1e-30F)));
    }
    return {RayRecords::of(surfaces.point, toward, lamp.reach), share};
}

/// `isBlocked` is zero in the lanes whose shadow rays got through, and anything in those that cast none.
VOXWALK_HOST_DEVICE inline void takeLight(Surfaces& surfaces, const Lamp& lamp, Floats share, Ints isBlocked) noexcept {
    const Floats cast = share > 0 ? share : Floats{};
    surfaces.light = surfaces.light + inAllLanes(lamp.colour) * (isBlocked == 0 ? cast : Floats{});
}

/// Linear light and its alpha, or a sum of several.
struct Shades {
    Triple colour;
    Floats alpha;
};

VOXWALK_HOST_DEVICE inline Shades operator+(const Shades& a, const Shades& b) noexcept {
    return {a.colour + b.colour, sum(a.alpha, b.alpha)};
}

VOXWALK_HOST_DEVICE inline Shades shadesOf(const Frame& frame, const Surfaces& surfaces) noexcept {
    const Words voxel = surfaces.voxel;
    const Triple lit =
        surfaces.light * Triple{lightOf(byteOf(voxel, 0)), lightOf(byteOf(voxel, 1)), lightOf(byteOf(voxel, 2))};
    const auto isMiss = voxel == 0;
    const Triple background = inAllLanes(frame.background);
    return {{isMiss ? background.x : lit.x, isMiss ? background.y : lit.y, isMiss ? background.z : lit.z},
            isMiss ? inAllLanes(frame.backgroundAlpha) : inAllLanes(1)};
}

/// The mean of `samples` shades, given their sum. Transparent ones thin it and leave its colour alone.
VOXWALK_HOST_DEVICE inline Shades meanOf(const Shades& total, int samples) noexcept {
    if (samples == 1) return total;
    return {total.colour * quotients(inAllLanes(1), higher(total.alpha, inAllLanes(1))),
            quotients(total.alpha, inAllLanes(static_cast<float>(samples)))};
}

/// Writes a pixel of `format` for each lane, at steps of pixelStep.
VOXWALK_HOST_DEVICE inline void encode(const Shades& shades, PixelFormat format, std::uint8_t* pixels) noexcept {
    const Triple& colour = shades.colour;
    if (format == PixelFormat::rgbaFloat) return storeInterleaved(pixels, {colour.x, colour.y, colour.z, shades.alpha});
    const int red = format == PixelFormat::bgra ? 2 : 0;
    store(pixels, codeOf(colour.x) << shiftOfByte(red) | codeOf(colour.y) << shiftOfByte(1) |
                      codeOf(colour.z) << shiftOfByte(2 - red) |
                      Words(truncated(product(shades.alpha, 255.5F))) << shiftOfByte(3));
}
