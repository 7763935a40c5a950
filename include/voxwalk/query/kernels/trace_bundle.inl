// Sends each packet of a bundle's rays down a shaft if they are neighbours, and lets them travel alone if not.

inline void traceBundle(const PoolView& pool, const Bundle& bundle) {
    Candidates candidates(pool, bundle);
    Lookahead lookahead(bundle);
    ScatteredRays scatteredRays(candidates, lookahead);
    Wave rayWave(pool, scatteredRays);
    Packets packets(bundle, candidates, lookahead, rayWave);
    Wave shaftWave(pool, packets);

    const auto sendAlone = [&](const Ray3f* rays, int first, unsigned lanes) {
        RayProbes probes;
        const Fitness fitness = aim(bundle, rays, first, probes);
        candidates.giveUp(fitness.unfit & lanes, first);
        if ((fitness.live & lanes) != 0) rayWave.add(fitness.live & lanes, probes);
    };
    int first = 0;
    while (bundle.count - first >= packetSize) {
        const int packetCount = lesser((bundle.count - first) / packetSize, width);
        bundle.clear(bundle.reader, first, first + packetCount * packetSize);
        lookahead.pass(first + packetCount * packetSize);
        AimedShafts shafts;
        aimShafts(bundle, first, packetCount, shafts);
        if (shafts.live != 0) shaftWave.add(shafts.live, shafts.probes);
        for (const int packet : SetBits(~shafts.narrow & (bitAt(packetCount) - 1))) {
            for (int at = first + packet * packetSize; at < first + (packet + 1) * packetSize; at += width) {
                sendAlone(bundle.rays + at, at, allLanes);
            }
        }
        first += packetCount * packetSize;
    }
    for (; first < bundle.count; first += width) {
        const int count = lesser(bundle.count - first, width);
        bundle.clear(bundle.reader, first, first + count);
        Ray3f padded[width];
        for (int i = 0; i < count; ++i) padded[i] = bundle.rays[first + i];
        sendAlone(padded, first, allLanes >> (width - count));
    }
    shaftWave.finish();
    rayWave.finish();
    candidates.report();
}
