// The steps of shading, each for all the pixels of a tile.
//
// A tile's camera rays are written as one array, and traced as one batch. Each lamp then gets one batch of shadow rays,
// from the surfaces that face it. Between the batches, the steps of shading.inl run over the tile a vector at a time.

#ifndef VOXWALK_LANES  // opened by itself
#pragma once
#include "shading.inl"
#endif

inline Blocks blocksFrom(const TileWork& work, int first) noexcept {
    return {load<Ints>(work.x + first) + work.corner.x, load<Ints>(work.y + first) + work.corner.y};
}

// These take copies of their arguments, as a vector store may change anything else.

VOXWALK_FLATTEN inline void writeCameraRays(const Lens& givenLens, const TileWork& givenWork, int sample) noexcept {
    const Lens lens = givenLens;
    const TileWork work = givenWork;
    for (int i = 0; i < work.count; i += width) cameraRays(lens, blocksFrom(work, i), sample).storeFrom(work.rays + i);
}

struct LitSurfaces {
    Surfaces surfaces;
    Floats share;  ///< Of the lamp in hand.

    /// The lanes that cast a shadow ray, of the `count` that are not padding.
    [[nodiscard]] unsigned casting(int count) const noexcept { return laneBits(share > 0) & firstLanes(count); }
};
static_assert(sizeof(LitSurfaces) * widestLanes == sizeof(SurfaceRoom) * width);
static_assert(sizeof(Shades) * widestLanes == sizeof(ShadeRoom) * width);

/// Shadow rays keep the order of their blocks, so neighbours stay together. Returns how many it cast.
inline int shineLamp(const Frame frame, const TileWork work, int lamp, int sample) {
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    int rayCount = 0;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        ShadowRays shadows =
            shadowRays(frame, lamp, lit.surfaces, work.anchor, blocksFrom(work, i), sample, work.sources != nullptr);
        lit.share = shadows.share;
        const unsigned lanes = lit.casting(work.count - i);
        if (lanes == 0) continue;
        VOXWALK_UNROLL
        for (int f = 0; f < 6; ++f) shadows.rays.field[f] = packed(lanes, shadows.rays.field[f]);
        shadows.rays.storeFrom(work.rays + rayCount);
        if (work.sources != nullptr) {
            const Ints blocks = laneNumbers() + i;
            store(work.sources + rayCount, packed(lanes, load<Floats>(&blocks)));
        }
        rayCount += countBits(lanes);
    }
    work.castShadowRays(work, static_cast<std::size_t>(rayCount));

    const std::int32_t* isBlocked = work.isBlocked;
    for (int i = 0; i < work.count; i += width) {
        LitSurfaces& lit = points[i / width];
        const unsigned lanes = lit.casting(work.count - i);
        takeLight(lit.surfaces, frame.lamps[lamp], lit.share, spread(lanes, load<Ints>(isBlocked)));
        isBlocked += countBits(lanes);
    }
    return rayCount;
}

VOXWALK_FLATTEN inline std::uint64_t shadeTile(const Frame& givenFrame, const TileWork& givenWork, int sample,
                                               ShadeRoom* sums) {
    const Frame frame = givenFrame;
    const TileWork work = givenWork;
    auto* const points = reinterpret_cast<LitSurfaces*>(work.surfaces);
    for (int i = 0; i < work.count; i += width) {
        points[i / width].surfaces = surfacesOf(work.rays + i, work.hits + i, frame.ambient, work.anchor);
        if (work.sources != nullptr) takeTurnedFaces(points[i / width].surfaces, work.rays + i);
    }
    std::uint64_t rayCount = 0;
    for (int lamp = 0; lamp < frame.lampCount; ++lamp) rayCount += unsigned(shineLamp(frame, work, lamp, sample));
    for (int i = 0; i < work.count; i += width) {
        const Shades shades = shadesOf(frame, points[i / width].surfaces);
        Shades& total = reinterpret_cast<Shades*>(sums)[i / width];
        total = (sample == 0 ? Shades{} : total) + shades;
    }
    return rayCount;
}

VOXWALK_FLATTEN inline void encodeTile(const ShadeRoom* sums, int count, int samples, PixelFormat format,
                                       std::uint8_t* pixels) noexcept {
    for (int i = 0; i < count; i += width) {
        const Shades mean = meanOf(reinterpret_cast<const Shades*>(sums)[i / width], samples);
        encode(mean, format, pixels + i * pixelStep(format));
    }
}

inline constexpr TileKernels tileKernels{writeCameraRays, shadeTile, encodeTile};
