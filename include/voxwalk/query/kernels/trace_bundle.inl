// Sends each run of a bundle's rays to a beam if they are neighbours, and to the wave if not.

inline void traceBundle(const PoolView& pool, const Bundle& bundle) {
    constexpr int groupsPerBeam = Beam::mostRays / width;
    constexpr int groupsPerNarrowBeam = 16 / width;
    Candidates candidates(pool, bundle);
    Wave wave(pool, candidates);
    for (int first = 0; first < bundle.count;) {
        bundle.clear(bundle.reader, first, lesser(first + Beam::mostRays, bundle.count));
        RayGroup groups[groupsPerBeam];
        int count = 0;
        for (; count < groupsPerBeam && first < bundle.count; ++count, first += width) {
            prefetchAhead(bundle.rays + first, width);
            const Ints numbers = laneNumbers() + first;
            const unsigned present = laneBits(numbers < bundle.count);
            std::int32_t loaded[width];
            store(loaded, lower(numbers, splat<Ints>(bundle.count - 1)));
            RayGroup& group = groups[count];
            group.rays = loadRays(bundle, loaded);
            group.live = present & aim(group.rays, numbers, 4 * partEdge(pool.master.level), group.probes);
            candidates.giveUp(present & ~laneBits(group.rays.isFit), numbers);
        }
        Beam::tryOn(pool, groups, count, candidates);
        for (int g = 0; g + groupsPerNarrowBeam <= count; g += groupsPerNarrowBeam) {
            Beam::tryOn(pool, groups + g, groupsPerNarrowBeam, candidates);
        }
        for (int g = 0; g < count; ++g) {
            if (groups[g].live != 0) wave.add(groups[g].live, groups[g].probes);
        }
    }
    wave.finish();
    candidates.report();
}
