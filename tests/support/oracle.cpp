#include "oracle.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <limits>
#include <map>

namespace testing {
namespace {

/// An exact time, as its rank among all those that matter, and a turn among what happens at that time.
struct Moment {
    int time = 0;
    int turn = 0;

    friend auto operator<=>(const Moment&, const Moment&) = default;
};

// Crossings take their turns as +x, +y, +z, -z, -y, -x, and the line is at the point itself between +z and -z.
constexpr int beforeAllTurns = -1;
constexpr int turnOfPoint = 3;
constexpr int afterAllTurns = 7;
constexpr int turnOf(int axis, int sense) { return sense > 0 ? axis : 6 - axis; }
constexpr int axisOf(int turn) { return turn < turnOfPoint ? turn : 6 - turn; }

constexpr Moment always{-2, 0};
constexpr Moment never{std::numeric_limits<int>::max(), 0};
constexpr double infinite = std::numeric_limits<double>::infinity();

/// When the line is between two planes of one axis, or within several such slabs.
struct Span {
    Moment enter = always;
    Moment exit = never;
    double tEnter = -infinite;
    double tExit = infinite;

    [[nodiscard]] Span within(const Span& other) const {
        return {std::max(enter, other.enter), std::min(exit, other.exit), std::max(tEnter, other.tEnter),
                std::min(tExit, other.tExit)};
    }
};

using Slabs = std::map<std::int32_t, Span>;

struct Found {
    Span span;
    WideVisit visit;
};

bool hasPoints(const WideLine& line) {
    for (int i = 0; i < 3; ++i) {
        if (!std::isfinite(line.origin[i]) || !std::isfinite(line.head[i])) return false;
    }
    return line.tMin <= line.tMax && line.tMin < infinite && line.tMax > -infinite;
}

class Oracle {
public:
    Oracle(const WideLine& line, const vw::Box3i& bounds, vw::Rules rules) : line_(line), rules_(rules) {
        // One more cell on each side, as a cell's tExit is the next one's tEnter.
        placeSlabs({bounds.min - vw::Vec3i::all(1), bounds.max + vw::Vec3i::all(1)});
        findCells();
        for (std::size_t i = 0; i < found_.size(); ++i) describe(i);
        std::erase_if(found_, [&](const Found& found) { return !bounds.contains(found.visit.cell); });
    }

    [[nodiscard]] Fault faultOf(const std::vector<WideVisit>& visits) const {
        if (visits.size() != found_.size()) return text(visits.size(), " cells, not ", found_.size());
        std::vector<Found> left = found_;
        for (std::size_t i = 0; i < visits.size(); ++i) {
            const auto next = left.begin() + static_cast<std::ptrdiff_t>(i);
            if (isCover()) {
                // Cells that are entered together may come in any order, through any face that holds the entry point.
                const auto same = std::find_if(next, left.end(), [&](const Found& found) {
                    return found.visit.cell == visits[i].cell && entryTime(found.span) == entryTime(next->span);
                });
                if (same != left.end()) std::iter_swap(next, same);
                if (isEntryFace(*next, visits[i].normal)) next->visit.normal = visits[i].normal;
            }
            if (visits[i] != next->visit) return text("visit ", i, " is ", visits[i], ", not ", next->visit);
        }
        return {};
    }

private:
    [[nodiscard]] bool isCover() const { return rules_.ties == vw::Ties::supercover; }
    [[nodiscard]] bool isClosed() const { return rules_.ends == vw::Ends::closed || isPoint_; }
    [[nodiscard]] int entryTime(const Span& span) const { return std::max(span.enter.time, start_.time); }
    [[nodiscard]] const Span& slab(int axis, const vw::Vec3i& cell) const { return slabsOn(axis).at(cell[axis]); }
    [[nodiscard]] const Slabs& slabsOn(int axis) const { return slabs_[static_cast<std::size_t>(axis)]; }
    [[nodiscard]] double tail(int axis) const { return line_.isRay ? 0 : line_.origin[axis]; }

    /// The time that the contract reports for a plane.
    [[nodiscard]] double roundedTime(int axis, double plane) const {
        const double scale = std::isinf(line_.head[axis] - tail(axis)) ? 0.5 : 1;
        const double t = (plane * scale - line_.origin[axis] * scale) / (line_.head[axis] * scale - tail(axis) * scale);
        return line_.isFloat ? static_cast<float>(t) : t;
    }

    void placeSlabs(const vw::Box3i& box) {
        std::map<mpq_class, int> ranks;
        const auto rankOfEnd = [&](double t) { return std::isinf(t) ? nullptr : &ranks[t]; };
        const int* const start = rankOfEnd(line_.tMin);
        const int* const end = rankOfEnd(line_.tMax);
        std::array<std::map<std::int32_t, const int*>, 3> planeRanks;
        for (int i = 0; i < 3; ++i) {
            const mpq_class origin = line_.origin[i];
            const mpq_class direction = mpq_class(line_.head[i]) - tail(i);
            sense_[i] = sgn(direction);
            for (std::int32_t plane = box.min[i]; sense_[i] != 0 && plane <= box.max[i]; ++plane) {
                planeRanks[static_cast<std::size_t>(i)][plane] = &ranks[(plane - origin) / direction];
            }
        }
        int count = 0;
        for (auto& [time, rank] : ranks) rank = count++;

        isPoint_ = sense_ == vw::Vec3i{} || line_.tMin == line_.tMax;
        start_ = {start != nullptr ? *start : -1, isClosed() ? turnOfPoint : afterAllTurns};
        end_ = {end != nullptr ? *end : count, isClosed() ? turnOfPoint : beforeAllTurns};
        for (int i = 0; i < 3; ++i) {
            const auto axis = static_cast<std::size_t>(i);
            for (std::int32_t cell = box.min[i]; cell < box.max[i]; ++cell) {
                if (sense_[i] != 0) {
                    const std::int32_t in = sense_[i] > 0 ? cell : cell + 1;
                    const std::int32_t out = in + sense_[i];
                    const int turn = turnOf(i, sense_[i]);
                    slabs_[axis][cell] = {{*planeRanks[axis][in], turn},
                                          {*planeRanks[axis][out], turn},
                                          roundedTime(i, in),
                                          roundedTime(i, out)};
                } else if (std::floor(line_.origin[i]) == cell || (isCover() && line_.origin[i] == cell + 1)) {
                    slabs_[axis][cell] = {};
                }
            }
        }
    }

    [[nodiscard]] bool isVisited(const Span& span) const {
        if (isCover()) {
            const int trim = isClosed() ? 0 : 1;
            return span.enter.time <= span.exit.time && span.exit.time >= start_.time + trim &&
                   span.enter.time <= end_.time - trim;
        }
        if (span.enter > span.exit || span.exit < start_ || span.enter > end_) return false;
        const bool holdsAnEnd = span.enter < start_ || span.exit > end_;
        return rules_.ties == vw::Ties::faceConnected || span.enter.time < span.exit.time || holdsAnEnd;
    }

    void findCells() {
        for (const auto& [x, inX] : slabs_[0]) {
            for (const auto& [y, inY] : slabs_[1]) {
                const Span column = inX.within(inY);
                if (column.enter.time > column.exit.time) continue;
                for (const auto& [z, inZ] : slabs_[2]) {
                    const Span span = column.within(inZ);
                    if (isVisited(span)) found_.push_back({span, {{x, y, z}, {}}});
                }
            }
        }
        std::ranges::sort(found_, {}, [](const Found& found) { return found.span.enter; });
        for (Found& found : found_) found.visit.tEnter = clampedTime(latestCrossing(found));
    }

    [[nodiscard]] double clampedTime(double t) const { return std::clamp(t, line_.tMin, line_.tMax); }

    /// Under supercover, far planes that are met at the very time of entry count too.
    [[nodiscard]] double latestCrossing(const Found& found) const {
        double latest = found.span.tEnter;
        for (int i = 0; i < 3 && isCover(); ++i) {
            const Span& span = slab(i, found.visit.cell);
            if (span.exit.time <= entryTime(found.span)) latest = std::max(latest, span.tExit);
        }
        return latest;
    }

    void describe(std::size_t index) {
        auto& [span, visit] = found_[index];
        if (!isPoint_ && span.enter.time >= start_.time) {
            const int axis = axisOf(span.enter.turn);
            visit.normal[axis] = -sense_[axis];
        }
        if (isPoint_) {
            visit.tExit = line_.tMin;
        } else if (isCover()) {
            visit.tExit = std::max(clampedTime(span.tExit), visit.tEnter);
        } else {
            visit.tExit = index + 1 < found_.size() ? found_[index + 1].visit.tEnter : line_.tMax;
        }
    }

    [[nodiscard]] bool isEntryFace(const Found& found, const vw::Vec3i& normal) const {
        const int entry = entryTime(found.span);
        if (normal == vw::Vec3i{}) return entry == start_.time;
        for (int i = 0; i < 3 && !isPoint_; ++i) {
            vw::Vec3i face;
            face[i] = -sense_[i];
            if (normal == face) return slab(i, found.visit.cell).enter.time == entry;
        }
        return false;
    }

    WideLine line_;
    vw::Rules rules_;
    vw::Vec3i sense_;
    bool isPoint_ = false;
    Moment start_;
    Moment end_;
    std::array<Slabs, 3> slabs_;
    std::vector<Found> found_;
};

}  // namespace

Fault faultOfWideWalk(const WideLine& line, const vw::Box3i& bounds, vw::Rules rules,
                      const std::vector<WideVisit>& visits) {
    if (hasPoints(line) && !bounds.empty()) return Oracle(line, bounds, rules).faultOf(visits);
    return visits.empty() ? Fault() : text(visits.size(), " cells, not none");
}

}  // namespace testing
