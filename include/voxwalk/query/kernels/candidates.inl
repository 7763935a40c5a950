// The unit cells that rays have found, gathered so that they are judged a full vector at a time.

class Candidates {
public:
    VOXWALK_INLINE Candidates(const PoolView& pool, const Bundle& bundle) noexcept : pool_(pool), bundle_(bundle) {}

    /// Adds a cell, as an offset from the master cell, for each of `lanes`.
    VOXWALK_INLINE void add(unsigned lanes, Ints tag, const Ints (&cell)[3], Ints leaf) noexcept {
        const Ints order = packingOrder(lanes);
        const int count = found_.count;
        store(found_.ray + count, permute((tag & 0xffff) | Ints(Words(cell[2]) << 16), order));
        store(found_.cell[0] + count, permute(cell[0] | Ints(Words(cell[1]) << 16), order));
        store(found_.leaf + count, permute(leaf, order));
        found_.count = count + __builtin_popcount(lanes);
    }

    /// Makes room for `count` more.
    VOXWALK_INLINE void makeRoom(int count) {
        if (found_.count + count > Findings::capacity - width) report();
    }

    /// Hands back rays that the kernels cannot trace.
    VOXWALK_INLINE void giveUp(unsigned lanes, Ints numbers) const {
        if (lanes == 0) return;
        Findings unfit;
        store(unfit.ray, permute(numbers, packingOrder(lanes)));
        store(unfit.verdict, splat<Ints>(Findings::unfit));
        unfit.count = __builtin_popcount(lanes);
        bundle_.read(bundle_.reader, unfit);
    }

    VOXWALK_NOINLINE void report() {
        store(found_.ray + found_.count, Ints{});
        store(found_.cell[0] + found_.count, Ints{});
        for (int at = 0; at < found_.count; at += width) {
            const auto rayAndZ = load<Ints>(found_.ray + at);
            const auto xAndY = load<Ints>(found_.cell[0] + at);
            const Ints cell[3] = {xAndY & 0xffff, xAndY >> 16, rayAndZ >> 16};
            store(found_.ray + at, rayAndZ & 0xffff);
            store(found_.verdict + at, judge(loadRays(bundle_, found_.ray + at), cell));
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) store(found_.cell[i] + at, cell[i] + pool_.master.corner[i]);
        }
        bundle_.read(bundle_.reader, found_);
        found_.count = 0;
    }

private:
    const PoolView& pool_;
    const Bundle& bundle_;
    Findings found_;
};
