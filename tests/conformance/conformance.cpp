// Holds every query, on every supported instruction set, to files of cases from oracle.py.
//
//     test-conformance [--flush-to-zero] [--traps] FILE...
//
// It needs only the library, so that it builds for any target and with any flags.
#include <voxwalk/voxwalk.hpp>

#include <algorithm>
#include <cfenv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <span>
#include <sstream>
#include <string>
#include <unordered_set>
#include <vector>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace vw = voxwalk;

namespace {

/// Returns false where this target cannot, as does trapInvalidAndDivision.
bool flushToZero() {
#if defined(__SSE2__)
    constexpr unsigned denormalsAreZero = 0x40;
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | denormalsAreZero);
    return true;
#elif defined(__aarch64__) && defined(__GNUC__)
    std::uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    asm volatile("msr fpcr, %0" : : "r"(control | 1U << 24));
    return true;
#else
    return false;
#endif
}

bool trapInvalidAndDivision() {
#if defined(__SSE2__)
    _mm_setcsr(_mm_getcsr() & ~(_MM_MASK_INVALID | _MM_MASK_DIV_ZERO));
    return true;
#elif defined(__GLIBC__)
    return feenableexcept(FE_INVALID | FE_DIVBYZERO) != -1;
#else
    return false;
#endif
}

/// An integer that sorts as `value` does. Unlike `<`, it is the same in every floating-point mode.
template <class T>
std::int64_t rank(const T& value) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const auto bits = __builtin_bit_cast(Bits, value);
    return bits < 0 ? std::numeric_limits<Bits>::min() - bits : bits;
}

/// The contract lets the last bits of a time vary under -ffast-math, and denormal times under flush-to-zero.
template <class T>
bool isNoLater(const T& a, const T& b) {
#ifdef __FAST_MATH__
    constexpr std::int64_t slack = 4;
#else
    constexpr std::int64_t slack = 0;
#endif
    const auto isTiny = [](const T& t) { return std::abs(rank(t)) < rank(std::numeric_limits<T>::min()); };
    return rank(a) <= rank(b) + slack || (isTiny(a) && isTiny(b));
}

template <class T>
bool isSameTime(const T& a, const T& b) {
    return isNoLater(a, b) && isNoLater(b, a);
}

/// `line`, moved by `offset` on each axis.
template <vw::Line3 L>
L shifted(L line, vw::ScalarOf<L> offset) {
    if constexpr (vw::RayLine<L>) {
        line.origin += vw::PointOf<L>::all(offset);
    } else {
        line.from += vw::PointOf<L>::all(offset);
        line.to += vw::PointOf<L>::all(offset);
    }
    return line;
}

/// One line of a file, after its first three words.
template <vw::Line3 L>
struct Case {
    using T = vw::ScalarOf<L>;

    L line;
    vw::Rules rules;
    vw::Box3i bounds;
    T tMin;
    T tMax;
    std::vector<vw::Vec3i> cells;
    std::vector<vw::Vec3i> normals;

    explicit Case(std::istream& in) {
        const auto word = [&] {
            std::string text;
            in >> text;
            return text;
        };
        // A cast from double would lose a denormal float under flush-to-zero.
        const auto real = [&] {
            if constexpr (sizeof(T) == 4) {
                return std::strtof(word().c_str(), nullptr);
            } else {
                return std::strtod(word().c_str(), nullptr);
            }
        };
        const auto cell = [&] { return vw::Vec3i::from([&](int) { return std::stoi(word()); }); };

        const std::string ties = word();
        if (ties == "diagonal") rules.ties = vw::Ties::diagonal;
        if (ties == "supercover") rules.ties = vw::Ties::supercover;
        if (word() == "closed") rules.ends = vw::Ends::closed;
        const vw::PointOf<L> a{real(), real(), real()};
        const vw::PointOf<L> b{real(), real(), real()};
        tMin = real();
        tMax = real();
        if constexpr (vw::RayLine<L>) {
            line = {a, b, tMin, tMax};
        } else {
            line = {a, b};
        }
        bounds = {cell(), cell()};
        for (int count = std::stoi(word()); count > 0; --count) {
            cells.push_back(cell());
            vw::Vec3i& normal = normals.emplace_back();
            if (const std::string face = word(); face != "-") {
                const int axis = face[0] - 'x';
                normal[axis] = rank(b[axis]) > (vw::RayLine<L> ? 0 : rank(a[axis])) ? -1 : 1;
            }
        }
    }
};

using Volume = vw::OctreeVolume<std::uint32_t>;

/// Each function returns the name of the first thing that is wrong, or null.
template <vw::Line3 L>
class Check {
public:
    explicit Check(const Case<L>& given) : case_(given) {}

    const char* all() {
        if (const char* fault = walk()) return fault;
        placeDecoys();
        // A miss, then hits on the last cell, the middle one and the first.
        if (const char* fault = queriesOnEverySet()) return fault;
        if (visits_.empty()) return nullptr;
        for (const std::size_t index : {visits_.size() - 1, visits_.size() / 2, std::size_t{0}}) {
            if (!occupied_.empty() && index >= occupied_.front()) continue;
            volume_.putCell(visits_[index].cell, static_cast<std::uint32_t>(index));
            occupied_.insert(occupied_.begin(), index);
            if (const char* fault = queriesOnEverySet()) return fault;
        }
        return nullptr;
    }

private:
    using Visit = vw::VisitOf<L>;
    using Hit = vw::Hit<vw::ScalarOf<L>, std::uint32_t>;

    const char* walk() {
        std::vector<vw::Vec3i> cells;
        for (const Visit& visit : vw::walk(case_.line, case_.bounds, case_.rules)) {
            if (cells.size() == case_.cells.size()) return "walk: too many cells";
            cells.push_back(visit.cell);
            visits_.push_back(visit);
        }
        const bool isCover = case_.rules.ties == vw::Ties::supercover;
        const auto& expected = case_.cells;
        const bool hasTheCells = isCover ? std::ranges::is_permutation(cells, expected) : cells == expected;
        if (!hasTheCells) return "walk: cells";
        for (std::size_t i = 0; i < visits_.size(); ++i) {
            const Visit& visit = visits_[i];
            if (!isCover && visit.normal != case_.normals[i]) return "walk: normals";
            const auto& earlier = i == 0 ? case_.tMin : visits_[i - 1].tEnter;
            if (!isNoLater(earlier, visit.tEnter) || !isNoLater(visit.tEnter, visit.tExit) ||
                !isNoLater(visit.tExit, case_.tMax)) {
                return "walk: order of times";
            }
            if (!isCover && i > 0 && !isSameTime(visits_[i - 1].tExit, visit.tEnter)) return "walk: gap in times";
        }
        std::vector<vw::Vec3i> buffer(cells.size() + 1);
        buffer.resize(vw::walkInto(std::span(buffer), case_.line, case_.bounds, case_.rules));
        return buffer == cells ? nullptr : "walkInto";
    }

    /// Occupies the cells beside the line, so that a query that strays hits one.
    void placeDecoys() {
        const std::unordered_set<vw::Vec3i> onLine(case_.cells.begin(), case_.cells.end());
        const auto surround = [&](const vw::Vec3i& cell) {
            for (int i = 0; i < 27; ++i) {
                const vw::Vec3i beside = cell + vw::Vec3i{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
                if (case_.bounds.contains(beside) && !onLine.contains(beside)) volume_.putCell(beside, UINT32_MAX);
            }
        };
        surround({});
        surround(case_.bounds.min);
        for (const vw::Vec3i& cell : case_.cells) surround(cell);
    }

    [[nodiscard]] const char* queriesOnEverySet() const {
        using enum vw::InstructionSet;
        for (const vw::InstructionSet set : {portable, simd128, sse4, neon, avx2, avx512}) {
            if (!vw::useInstructionSet(set)) continue;
            if (const char* fault = queries()) return fault;
        }
        return nullptr;
    }

    [[nodiscard]] bool isHitOn(std::size_t index, const Hit& hit) const {
        const Visit& visit = visits_[index];
        return hit.cell == visit.cell && hit.normal == visit.normal && isSameTime(hit.t, visit.tEnter) &&
               hit.voxel == index;
    }

    [[nodiscard]] const char* queries() const {
        const bool isBlocked = !occupied_.empty();
        const auto isRight = [&](const Hit& hit) { return isBlocked ? isHitOn(occupied_.front(), hit) : !hit; };
        if (!isRight(vw::traceCell(volume_, case_.line, case_.rules))) return "traceCell";
        if (vw::occluded(volume_, case_.line, case_.rules) != isBlocked) return "occluded";

        // The line travels in a packet of its copies, in one whose extremes are two neighbours, and alone.
        std::vector<L> lines(64, L{{-999, -999, -999}, {-1000, -1000, -1000}});
        const auto isCopy = [](std::size_t i) { return i < 16 || (i >= 32 && i < 46) || i == 63; };
        for (std::size_t i = 0; i < lines.size(); ++i) {
            if (isCopy(i)) lines[i] = case_.line;
        }
        lines[46] = shifted(case_.line, -0.25F);
        lines[47] = shifted(case_.line, 0.25F);
        std::vector<Hit> hits(lines.size());
        vw::traceCells(volume_, lines, hits, case_.rules);
        std::vector<std::uint8_t> flags(lines.size(), 2);
        vw::occluded(volume_, lines, flags, case_.rules);
        for (std::size_t i = 0; i < lines.size(); ++i) {
            if (!isCopy(i)) continue;
            if (!isRight(hits[i])) return "traceCells";
            if (flags[i] != int{isBlocked}) return "occluded in a batch";
        }

        std::size_t seen = 0;
        bool areRight = true;
        vw::forEachHit(volume_, case_.line, case_.rules, [&](const Visit& visit, std::uint32_t voxel) {
            areRight = areRight && seen < occupied_.size() &&
                       isHitOn(occupied_[seen], {visit.cell, visit.normal, visit.tEnter, voxel}) &&
                       isSameTime(visit.tExit, visits_[occupied_[seen]].tExit);
            ++seen;
        });
        return areRight && seen == occupied_.size() ? nullptr : "forEachHit";
    }

    const Case<L>& case_;
    std::vector<Visit> visits_;
    std::vector<std::size_t> occupied_;  // the visits that are in the volume, nearest first
    Volume volume_;
};

template <vw::Line3 L>
const char* faultAs(std::istream& in) {
    const Case<L> given(in);
    return Check<L>(given).all();
}

const char* faultOf(const std::string& text) {
    std::istringstream in(text);
    std::string family;
    std::string kind;
    std::string scalar;
    in >> family >> kind >> scalar;
    if (kind == "ray") return scalar == "f32" ? faultAs<vw::Ray3f>(in) : faultAs<vw::Ray3d>(in);
    return scalar == "f32" ? faultAs<vw::Segment3f>(in) : faultAs<vw::Segment3d>(in);
}

}  // namespace

int main(int argc, char** argv) {
    constexpr int skipped = 77;
    int cases = 0;
    int wrong = 0;
    int stride = 1;
    for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
        if (argument == "--every-fifth") {  // of the files after it, for a slow build
            stride = 5;
            continue;
        }
        if (argument == "--flush-to-zero" || argument == "--traps") {
            if (argument == "--traps" ? trapInvalidAndDivision() : flushToZero()) continue;
            std::printf("This target has no %s\n", argument.c_str());
            return skipped;
        }
        std::ifstream file(argument);
        if (!file) {
            std::printf("Cannot open %s\n", argument.c_str());
            return EXIT_FAILURE;
        }
        int number = 1;
        for (std::string text; std::getline(file, text); ++number) {
            if (number % stride != 0) continue;
            ++cases;
            const char* const fault = faultOf(text);
            if (fault == nullptr || ++wrong > 20) continue;
            std::printf("%s:%d: %s, on instruction set %d\n", argument.c_str(), number, fault,
                        static_cast<int>(vw::instructionSet()));
        }
    }
    std::printf("cases=%d wrong=%d\n", cases, wrong);
    return cases > 0 && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
