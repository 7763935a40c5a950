// Which objects each ray of a batch has to be traced through.
//
// A run of neighbouring rays goes through the hierarchy once, as one ray that is thick enough to hold them all. Each
// object that this finds is then tested against the whole run, one ray a lane. Any other ray goes through by itself.
#ifndef VOXWALK_LANES  // opened by itself
#include "object_search.inl"
#endif

class CandidateLister {
public:
    static constexpr int runLength = 16;

    CandidateLister(const PlacedBoxes& boxes, Candidate* candidates) noexcept
        : boxes_(boxes), candidates_(candidates) {}

    /// Lists the nearest few. A ray that needs more, or is extreme, is left to its caller's own search.
    CandidateList listFor(const Ray3f& ray) noexcept {
        constexpr int wanted = 6;
        CandidateList list{size_, size_, never};
        if (!isValid(ray)) return list;
        if (!precompute(search_.ray, ray)) return {size_, size_, -never};
        search_.start();
        searchFor(wanted, boxes_, search_);

        auto& found = search_.found;
        for (int left = lesser(found.size, CandidateList::longest); left > 0; --left) {
            --found.size;
            candidates_[size_++] = {found.t[found.size], boxes_.objectOf(found.number[found.size])};
        }
        list.end = size_;
        if (found.size > 0) list.tRest = found.t[found.size - 1];
        for (int k = 0; k < search_.nodes.size; ++k) list.tRest = lesser(list.tRest, search_.nodes.t[k]);
        return list;
    }

    /// Lists all the candidates of a run. False, with nothing listed, if its rays are not neighbours or have too many.
    bool listForRun(const Ray3f* rays, CandidateList* lists) noexcept {
        SlabRays lanes[runLength / width];
        if (!aimShaft(rays, lanes)) return false;
        search_.start();
        searchFor(CandidateList::longest, boxes_, search_);
        const auto& found = search_.found;
        if (found.size >= CandidateList::longest) return false;

        // Each ray has room for them all, and keeps those that it meets.
        const auto room = static_cast<std::uint32_t>(found.size);
        for (std::uint32_t r = 0; r < runLength; ++r) lists[r] = {size_ + r * room, size_ + r * room, never};
        size_ += runLength * room;
        for (int n = found.size; n-- > 0;) {
            const SceneLeaf& leaf = boxes_.leaves[found.number[n] / sceneWidth];
            const std::uint32_t slot = found.number[n] % sceneWidth;
            float times[runLength];
            unsigned met = 0;
            for (int k = 0; k < runLength; k += width) {
                const LaneSpans spans =
                    spansInObjects(leaf, lanes[k / width],
                                   [slot](const float* row) VOXWALK_INLINE_LAMBDA { return splat<Floats>(row[slot]); });
                store(times + k, spans.enter);
                met |= spans.met() << k;
            }
            for (const int r : SetBits(met)) candidates_[lists[r].end++] = {times[r], leaf.object[slot]};
        }
        return true;
    }

private:
    /// A shaft may be this thick, in objects of the typical size.
    static constexpr float thickest = 2;

    /// Whether the lanes' rays have times that are not negative, and numbers that `precompute` would take.
    static bool areModerate(const Floats (&field)[8]) noexcept {
        constexpr int limit = SlabRay<float, 3>::exponentLimit;
        const auto bits = [&](int f) VOXWALK_INLINE_LAMBDA { return load<Ints>(field + f); };
        const auto largest = [&](int f) VOXWALK_INLINE_LAMBDA {
            return higher(higher(bits(f) & INT32_MAX, bits(f + 1) & INT32_MAX), bits(f + 2) & INT32_MAX);
        };
        constexpr std::int32_t tiny = (127 - limit) << 23;
        constexpr std::int32_t huge = (127 + limit) << 23;
        const unsigned areOutside = laneBits(largest(0) >= huge) | laneBits(largest(3) >= huge) |
                                    laneBits(largest(3) < tiny) | laneBits(Words(bits(6)) >= std::uint32_t{huge}) |
                                    laneBits(Words(bits(7)) > FloatFormat<float>::infinity);
        return areOutside == 0;
    }

    static float highestOf(Floats lanes) noexcept {
        float values[width];
        store(values, lanes);
        float highest = values[0];
        for (const float value : values) highest = greater(highest, value);
        return highest;
    }

    /// Loads the run into `lanes`, and makes the search's ray a shaft around it. False if that would be too thick.
    bool aimShaft(const Ray3f* rays, SlabRays* lanes) noexcept {
        Floats latest{};
        for (int k = 0; k < runLength; k += width) {
            Floats field[8];
            loadRecords(field, [&](int lane) VOXWALK_INLINE_LAMBDA { return rays + k + lane; });
            if (!areModerate(field)) return false;
            Floats distance{};
            Floats speed{};
            Floats span{};
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                distance = higher(distance, magnitudes(field[i]));
                speed = higher(speed, magnitudes(field[3 + i]));
                span = higher(span, higher(boxes_.bounds.max[i] - field[i], field[i] - boxes_.bounds.min[i]));
            }
            const Floats margin = distance * marginAt<float>(1.0F);
            // By this time it has left the scene on its fastest axis.
            const Floats tMax = lower(field[7], (lower(span, splat<Floats>(0x1p62F)) + margin) * 1.01F / speed);
            lanes[k / width] = {{field[0], field[1], field[2]},
                                {field[3], field[4], field[5]},
                                margin,
                                speed * 0x1p-24F,
                                {field[6], tMax}};
            latest = higher(latest, tMax);
        }

        // Two rays are furthest apart at one of their ends. A sum of coordinates bounds that along any normal.
        const Ray3f& first = rays[0];
        const Ray3f& last = rays[runLength - 1];
        const auto between = [](const Vec3f& a, const Vec3f& b) {
            return Vec3f{(a.x + b.x) / 2, (a.y + b.y) / 2, (a.z + b.z) / 2};
        };
        const Ray3f middle{between(first.origin, last.origin), between(first.direction, last.direction), 0,
                           highestOf(latest)};
        if (middle.tMax > 0x1p60F || largestMagnitude(middle.direction) < 0x1p-20F) return false;
        Floats radius{};
        for (int k = 0; k < runLength; k += width) {
            const SlabRays& some = lanes[k / width];
            Floats atStart = some.margin;
            Floats atEnd = some.margin;
            VOXWALK_UNROLL
            for (int i = 0; i < 3; ++i) {
                const Floats apart = some.origin[i] - middle.origin[i];
                atStart += magnitudes(apart);
                atEnd += magnitudes(apart + (some.direction[i] - middle.direction[i]) * some.times.leave);
            }
            radius = higher(radius, higher(atStart, atEnd));
        }
        // The hundredth covers a skew rotation, and the roundings above, which are a few u of the radius.
        const float margin = highestOf(radius) * 1.01F;
        return margin <= thickest * boxes_.typicalSize && precompute(search_.ray, middle, margin);
    }

    const PlacedBoxes& boxes_;
    Candidate* candidates_;
    std::uint32_t size_ = 0;
    ObjectSearch search_;
};

VOXWALK_FLATTEN inline void listAll(const PlacedBoxes& boxes, const Ray3f* rays, int count, CandidateList* lists,
                                    Candidate* candidates) noexcept {
    CandidateLister lister(boxes, candidates);
    for (int first = 0; first < count; first += CandidateLister::runLength) {
        const int end = lesser(first + CandidateLister::runLength, count);
        if (end - first == CandidateLister::runLength && lister.listForRun(rays + first, lists + first)) continue;
        for (int r = first; r < end; ++r) lists[r] = lister.listFor(rays[r]);
    }
}
