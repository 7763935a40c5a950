#include "scene.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace testing {
namespace {

/// Queries are followed through this many occupied cells. The filters below pass one long before.
constexpr std::size_t mostMeetings = 80;

template <class T>
std::uint64_t bitsOf(T time) {
    return std::bit_cast<std::uint64_t>(double{time});
}

/// An occupied cell of a walk.
template <class T>
struct Meeting {
    vw::Visit<T, 3> visit;
    std::uint32_t voxel = 0;
    bool repeatsVoxel = false;  ///< Whether the walk's cell before holds the same. Not compared.

    [[nodiscard]] bool operator==(const Meeting& other) const {
        return visit == other.visit && voxel == other.voxel && bitsOf(visit.tEnter) == bitsOf(other.visit.tEnter) &&
               bitsOf(visit.tExit) == bitsOf(other.visit.tExit);
    }
};

template <vw::Line3 L>
auto plainMeetings(const Scene& scene, const L& line, vw::Rules rules) {
    std::vector<vw::Walker<L>> walkers;
    for (const vw::Box3i& island : scene.islands) {
        if (const vw::Walker<L> walker(line, island, rules); !walker.done()) walkers.push_back(walker);
    }
    std::ranges::sort(walkers, {}, [](const vw::Walker<L>& walker) {
        return vw::dot(walker.cell().template as<std::int64_t>(), walker.step().template as<std::int64_t>());
    });
    std::vector<Meeting<vw::ScalarOf<L>>> meetings;
    for (vw::Walker<L>& walker : walkers) {
        std::optional<std::uint32_t> before;
        for (; !walker.done() && meetings.size() < mostMeetings; walker.advance()) {
            const std::optional<std::uint32_t> voxel = scene.volume.getCell(walker.cell());
            if (voxel) meetings.push_back({walker.visit(), *voxel, voxel == before});
            before = voxel;
        }
    }
    return meetings;
}

// Each filter passes half of the cells, by a hash of all that it is given. So a wrong argument changes the answer.

bool coinOf(std::uint64_t seed) { return seed * 0x9e3779b97f4a7c15 >> 63 != 0; }

struct CellFilter {
    bool operator()(const vw::Vec3i& cell, std::uint32_t voxel) const {
        return coinOf(std::hash<vw::Vec3i>{}(cell) + voxel);
    }
};

template <class T>
struct VisitFilter {
    bool operator()(const vw::Visit<T, 3>& visit, std::uint32_t voxel) const {
        const std::hash<vw::Vec3i> hash;
        return coinOf(hash(visit.cell) + 3 * hash(visit.normal) + bitsOf(visit.tEnter) + 5 * bitsOf(visit.tExit) +
                      voxel);
    }
};

template <vw::Line3 L>
class Comparison {
    using T = vw::ScalarOf<L>;
    using Hit = vw::Hit<T, std::uint32_t>;

public:
    Comparison(const Scene& scene, const std::vector<L>& lines, vw::Rules rules)
        : volume_(scene.volume), lines_(lines), rules_(rules) {
        for (const L& line : lines) meetings_.push_back(plainMeetings(scene, line, rules));
    }

    Fault run() {
        onEveryInstructionSet([&] {
            // These two sets have no code of their own for single rays.
            checksSingles_ =
                vw::instructionSet() != vw::InstructionSet::sse4 && vw::instructionSet() != vw::InstructionSet::avx512;
            compareFirstHits("", [](const Meeting<T>&) { return true; });
            compareFirstHits(
                " with a filter of cells", [](const Meeting<T>& at) { return CellFilter{}(at.visit.cell, at.voxel); },
                CellFilter{});
            compareFirstHits(
                " with a filter of visits", [](const Meeting<T>& at) { return VisitFilter<T>{}(at.visit, at.voxel); },
                VisitFilter<T>{});
            for (std::size_t i = 0; checksSingles_ && i < lines_.size(); ++i) {
                compareAllHits(i);
                compareRuns(i);
            }
        });
        return fault_;
    }

private:
    template <class... Parts>
    void report(std::size_t index, const Parts&... parts) {
        if (!fault_.empty()) return;
        fault_ = text(parts..., ", for line ", index, " of ", lines_.size(), ", ", lines_[index], ", under ", rules_,
                      " on instruction set ", static_cast<int>(vw::instructionSet()));
    }

    template <class... Filter>
    void compareFirstHits(const char* how, bool (*passes)(const Meeting<T>&), Filter... filter) {
        // The answers start as rubbish and have a guard on each side, to show one that is skipped or misplaced.
        const Hit rubbish{{7, 7, 7}, {7, 7, 7}, 7, 7};
        std::vector<Hit> hits(lines_.size() + 2, rubbish);
        std::vector<std::uint8_t> flags(lines_.size() + 2, 7);
        vw::traceCells(volume_, lines_, std::span(hits).subspan(1, lines_.size()), rules_, filter...);
        vw::occluded(volume_, lines_, std::span(flags).subspan(1, lines_.size()), rules_, filter...);
        if (hits.front() != rubbish || hits.back() != rubbish || flags.front() != 7 || flags.back() != 7) {
            fault_ = text("a batch of ", lines_.size(), how, " wrote outside its answers");
        }

        for (std::size_t i = 0; i < lines_.size(); ++i) {
            Hit expected;
            if (const auto first = std::ranges::find_if(meetings_[i], passes); first != meetings_[i].end()) {
                expected = {first->visit.cell, first->visit.normal, first->visit.tEnter, first->voxel};
            }
            const auto compareHit = [&](const char* query, const Hit& hit) {
                if (hit != expected || bitsOf(hit.t) != bitsOf(expected.t)) {
                    report(i, query, how, " gave ", hit, " holding ", hit.voxel, ", not ", expected);
                }
            };
            const auto compareFlag = [&](const char* query, int flag) {
                if (flag != int{static_cast<bool>(expected)}) report(i, query, how, " gave ", flag, " for ", expected);
            };
            compareHit("traceCells", hits[i + 1]);
            compareFlag("a batch of occluded", flags[i + 1]);
            if (!checksSingles_) continue;
            compareHit("traceCell", vw::traceCell(volume_, lines_[i], rules_, filter...));
            compareFlag("occluded", vw::occluded(volume_, lines_[i], rules_, filter...));
        }
    }

    void compareAllHits(std::size_t index) {
        const std::vector<Meeting<T>>& expected = meetings_[index];
        std::size_t count = 0;
        vw::forEachHit(volume_, lines_[index], rules_, [&](const vw::Visit<T, 3>& visit, std::uint32_t voxel) {
            if (count >= expected.size() || expected[count] != Meeting<T>{visit, voxel}) {
                report(index, "forEachHit gave ", visit, " as hit ", count);
            }
            return ++count < mostMeetings;
        });
        if (count != expected.size()) report(index, "forEachHit gave ", count, " hits, not ", expected.size());
    }

    void compareRuns(std::size_t index) {
        const std::vector<Meeting<T>>& meetings = meetings_[index];
        const bool isCutShort = meetings.size() == mostMeetings;
        const bool isCover = rules_.ties == vw::Ties::supercover;
        if (isCover && isCutShort) return;  // it would step through every cell of a large solid
        auto next = meetings.begin();
        vw::forEachRun(volume_, lines_[index], rules_, [&](const vw::Run<T>& run, std::uint32_t voxel) {
            bool isRight = next != meetings.end() && !next->repeatsVoxel &&
                           *next == Meeting<T>{{run.first, run.normal, run.tEnter, next->visit.tExit}, voxel};
            // Under supercover a run also passes empty cells that lie beside it.
            for (; isRight && next != meetings.end() && next->visit.cell != run.last; ++next) {
                const auto after = next + 1;
                isRight =
                    after == meetings.end() ? isCutShort : after->repeatsVoxel || (isCover && after->voxel == voxel);
            }
            if (next != meetings.end()) ++next;
            if (!isRight || !endsRightly(lines_[index], run, voxel)) {
                report(index, "forEachRun gave ", run.first, " to ", run.last, " from ", run.tEnter, " to ", run.tExit);
                return false;
            }
            return !isCutShort || next != meetings.end();
        });
        if (next != meetings.end()) report(index, "forEachRun left out ", next->visit);
    }

    /// Walks around the run's last cell alone, so that a run of any length can be checked.
    [[nodiscard]] bool endsRightly(const L& line, const vw::Run<T>& run, std::uint32_t voxel) const {
        vw::Walker<L> walker(line, grown(vw::Box3i{run.last, run.last + vw::Vec3i::all(1)}, 1), rules_);
        while (!walker.done() && walker.cell() != run.last) walker.advance();
        if (walker.done() || volume_.getCell(run.last) != voxel) return false;
        const T tExit = walker.visit().tExit;
        if (rules_.ties == vw::Ties::supercover) return run.tExit >= tExit;
        walker.advance();
        return bitsOf(run.tExit) == bitsOf(tExit) && (walker.done() || volume_.getCell(walker.cell()) != voxel);
    }

    const vw::OctreeVolume<std::uint32_t>& volume_;
    const std::vector<L>& lines_;
    vw::Rules rules_;
    std::vector<std::vector<Meeting<T>>> meetings_;
    bool checksSingles_ = true;
    Fault fault_;
};

}  // namespace

template <vw::Line3 L>
Fault faultOfQueries(const Scene& scene, const std::vector<L>& lines, vw::Rules rules) {
    return Comparison<L>(scene, lines, rules).run();
}

template Fault faultOfQueries(const Scene&, const std::vector<vw::Ray3f>&, vw::Rules);
#ifndef ONLY_FLOAT_RAYS
template Fault faultOfQueries(const Scene&, const std::vector<vw::Ray3d>&, vw::Rules);
template Fault faultOfQueries(const Scene&, const std::vector<vw::Segment3f>&, vw::Rules);
template Fault faultOfQueries(const Scene&, const std::vector<vw::Segment3d>&, vw::Rules);
#endif

}  // namespace testing
