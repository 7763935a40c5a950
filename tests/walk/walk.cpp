#include <doctest/doctest.h>
#include <voxwalk/walk.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "support/lines.hpp"
#include "support/oracle.hpp"

using namespace testing;

#define LINE_TYPES vw::Ray2f, vw::Ray3f, vw::Ray3d, vw::Segment2d, vw::Segment3f, vw::Segment3d

namespace {

using Cells2 = std::vector<vw::Vec2i>;
using Cells3 = std::vector<vw::Vec3i>;

template <int N = 3>
constexpr vw::Box<std::int32_t, N> room{vw::Vec<std::int32_t, N>::all(-5), vw::Vec<std::int32_t, N>::all(5)};

template <vw::Line L>
std::vector<vw::VisitOf<L>> visitsOf(const L& line, vw::Rules rules = {}, vw::BoxOf<L> bounds = room<L::dimensions>) {
    std::vector<vw::VisitOf<L>> visits;
    for (const auto& visit : vw::walk(line, bounds, rules)) visits.push_back(visit);
    return visits;
}

template <vw::Line L>
std::vector<vw::CellOf<L>> cellsOf(const L& line, vw::Rules rules = {}, vw::BoxOf<L> bounds = room<L::dimensions>) {
    std::vector<vw::CellOf<L>> cells;
    for (const auto& visit : visitsOf(line, rules, bounds)) cells.push_back(visit.cell);
    return cells;
}

template <vw::Line L>
void checkAgainstOracle(const L& line, vw::BoxOf<L> bounds = room<L::dimensions>) {
    for (const vw::Rules rules : allRules) CHECK(faultOfWalk(line, bounds, rules) == "");
}

/// The 27 vectors of -1, 0 and 1.
Cells3 neighbours() {
    Cells3 all;
    for (int i = 0; i < 27; ++i) all.emplace_back(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1);
    return all;
}

void checkAroundOrigin(const vw::Vec3f& origin) {
    for (const vw::Vec3i& ulps : neighbours()) {
        const vw::Vec3f moved = vw::Vec3f::from([&](int i) { return nudged(origin[i], ulps[i]); });
        for (const vw::Vec3i& heading : neighbours())
            checkAgainstOracle(vw::Ray3f{moved, heading.as<float>()}, grown(room<>, -3));
    }
}

/// Calls `check(line, bounds, rules)` with hard lines under every rule.
template <vw::Line L, class Check>
void forHardLines(int count, Check check) {
    Random random(1);
    for (int i = 0; i < count; ++i) {
        const vw::BoxOf<L> bounds = random.oneIn(2) ? room<L::dimensions> : random.boxIn(room<L::dimensions>, 8);
        const L line = HardLines<L>(random, bounds)();
        for (const vw::Rules rules : allRules) {
            INFO(line, " in ", bounds, " under ", rules);
            check(line, bounds, rules);
        }
    }
}

}  // namespace

TEST_CASE("the worked example crosses x = 1 at 0.75 and y = 1 at 1.2") {
    vw::Walker walker(vw::Ray2d{{0.25, 0.40}, {1, 0.5}});
    CHECK(walker.step() == vw::Vec2i{1, 1});
    CHECK(walker.tMax() == vw::Vec2d{0.75, 1.2});
    CHECK(walker.tDelta() == vw::Vec2d{1, 2});
    CHECK(walker.visit() == vw::Visit<double, 2>{{0, 0}, {0, 0}, 0, 0.75});
    walker.advance();
    CHECK(walker.tMax() == vw::Vec2d{1.75, 1.2});
    CHECK(walker.visit() == vw::Visit<double, 2>{{1, 0}, {-1, 0}, 0.75, 1.2});
    walker.advance();
    CHECK(walker.visit() == vw::Visit<double, 2>{{1, 1}, {0, -1}, 1.2, 1.75});
}

TEST_CASE("a walker reports axes that run backward or rest") {
    const vw::Walker walker(vw::Ray3f{{0.25f, 0.5f, 0.5f}, {-2, 0, 4}});
    CHECK(walker.step() == vw::Vec3i{-1, 0, 1});
    CHECK(walker.tMax() == vw::Vec3f{0.125f, infinity<float>, 0.125f});
    CHECK(walker.tDelta() == vw::Vec3f{0.5f, infinity<float>, 0.25f});
    CHECK(vw::Walker<vw::Ray3f>().done());
}

TEST_CASE("the six axis directions give a straight row") {
    for (const vw::Vec3i& step : neighbours()) {
        if (vw::dot(step, step) != 1) continue;
        const auto visits = visitsOf(vw::Ray3f{{0.5f, 0.5f, 0.5f}, step.as<float>(), 0, 2});
        REQUIRE(visits.size() == 3);
        CHECK(visits[0] == vw::Visit<float, 3>{{}, {}, 0, 0.5f});
        CHECK(visits[1] == vw::Visit<float, 3>{step, -step, 0.5f, 1.5f});
        CHECK(visits[2] == vw::Visit<float, 3>{step * 2, -step, 1.5f, 2});
    }
}

TEST_CASE("diagonals and exact corners follow the tie rule") {
    const vw::Segment3f diagonal{{0.5f, 0.5f, 0.5f}, {1.5f, 1.5f, 1.5f}};
    CHECK(cellsOf(diagonal) == Cells3{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {1, 1, 1}});
    CHECK(cellsOf(diagonal, {.ties = vw::Ties::diagonal}) == Cells3{{0, 0, 0}, {1, 1, 1}});
    CHECK(cellsOf(diagonal, {.ties = vw::Ties::supercover}).size() == 8);
    CHECK(cellsOf(vw::Segment2f{{1.5f, 0.5f}, {0.5f, 1.5f}}) == Cells2{{1, 0}, {1, 1}, {0, 1}});
    for (const vw::Vec3i& heading : neighbours()) checkAgainstOracle(vw::Ray3d{{0.5, 0.5, 0.5}, heading.as<double>()});
}

TEST_CASE("an origin inside the bounds starts there with no normal") {
    CHECK(visitsOf(vw::Ray2f{{-0.5f, 2.25f}, {1, 0}}).front() == vw::Visit<float, 2>{{-1, 2}, {}, 0, 0.5f});
}

TEST_CASE("an origin outside the bounds enters through a face, or misses") {
    CHECK(visitsOf(vw::Ray2d{{-1e15, 0.5}, {1, 0}}).front() ==
          vw::Visit<double, 2>{{-5, 0}, {-1, 0}, 1e15 - 5, 1e15 - 4});
    CHECK(cellsOf(vw::Ray2f{{-9, 0.5f}, {-1, 0}}).empty());
    CHECK(cellsOf(vw::Ray2f{{-9, 5}, {1, 0}}).empty());
}

TEST_CASE("an origin on a face, and one ulp to each side") {
    const auto firstCell = [](float x, vw::Ends ends) {
        return cellsOf(vw::Ray2f{{x, 0.5f}, {-1, 0}}, {.ends = ends}).front().x;
    };
    CHECK(firstCell(1, vw::Ends::open) == 0);
    CHECK(firstCell(1, vw::Ends::closed) == 1);
    CHECK(firstCell(nudged(1.0f, 1), vw::Ends::open) == 1);
    CHECK(firstCell(nudged(1.0f, -1), vw::Ends::closed) == 0);
    checkAroundOrigin({1, 0.5f, 0.25f});
}

TEST_CASE("an origin on an edge, and one ulp to each side") { checkAroundOrigin({0, -1, 0.5f}); }

TEST_CASE("an origin on a corner, and one ulp to each side") { checkAroundOrigin({1, 0, -1}); }

TEST_CASE("a very shallow ray changes row in the right cell") {
    const vw::Ray2f ray{{0.5f, -0x3p-100f}, {1, 0x1p-100f}};
    CHECK(cellsOf(ray) == Cells2{{0, -1}, {1, -1}, {2, -1}, {3, -1}, {3, 0}, {4, 0}});
}

TEST_CASE("a zero direction is a point") {
    const vw::Ray3f point{{1, -0.5f, 2}, {0, -0.0f, 0}, 3};
    CHECK(visitsOf(point) == std::vector<vw::Visit<float, 3>>{{{1, -1, 2}, {}, 3, 3}});
    CHECK(cellsOf(point, {.ties = vw::Ties::supercover}).size() == 4);
}

TEST_CASE("a nearly zero direction gives the cells of a long one") {
    constexpr double least = std::numeric_limits<double>::denorm_min();
    CHECK(cellsOf(vw::Ray3d{{0.5, 0, 0.25}, {3 * least, -least, 2 * least}}) ==
          cellsOf(vw::Ray3d{{0.5, 0, 0.25}, {3, -1, 2}}));
}

TEST_CASE("a segment that stops inside a cell ends there at t = 1") {
    CHECK(visitsOf(vw::Segment2d{{0.5, 0.5}, {2.5, 0.75}}).back() == vw::Visit<double, 2>{{2, 0}, {-1, 0}, 0.75, 1});
}

TEST_CASE("invalid lines, empty spans of time and empty bounds give no cells") {
    CHECK(vw::walk(vw::Ray2f{{std::nanf(""), 0}, {1, 0}}).empty());
    CHECK(vw::walk(vw::Ray2f{{0, 0}, {infinity<float>, 0}}).empty());
    CHECK(vw::walk(vw::Ray2f{{0, 0}, {1, 0}, 2, 1}).empty());
    CHECK(vw::walk(vw::Ray2f{{0, 0}, {1, 0}}, vw::Box2i{{3, 3}, {-3, -3}}).empty());
}

TEST_CASE_TEMPLATE("random lines have the oracle's cells and normals, and its times to the last bit", L, LINE_TYPES) {
    forHardLines<L>(1500, [](const L& line, const vw::BoxOf<L>& bounds, vw::Rules rules) {
        REQUIRE(faultOfWalk(line, bounds, rules) == "");
    });
}

TEST_CASE_TEMPLATE("large offsets are as exact as small ones", L, vw::Ray3f, vw::Segment3d) {
    Random random(2);
    for (const std::int32_t at : {1'000'000, -(1 << 24), vw::indexLimit - 4, -vw::indexLimit - 4}) {
        const vw::Box3i bounds{vw::Vec3i::all(at), vw::Vec3i::all(at + 8)};
        for (int i = 0; i < 200; ++i) checkAgainstOracle(HardLines<L>(random, bounds)(), bounds);
    }
}

TEST_CASE_TEMPLATE("a reversed segment gives the mirrored cells", L, vw::Segment2d, vw::Segment3f) {
    forHardLines<L>(1000, [](const L& line, const vw::BoxOf<L>& bounds, vw::Rules rules) {
        const auto there = cellsOf(line, rules, bounds);
        auto back = cellsOf(L{line.to, line.from}, rules, bounds);
        std::ranges::reverse(back);
        REQUIRE((rules.ties == vw::Ties::supercover ? std::ranges::is_permutation(there, back) : there == back));
    });
}

TEST_CASE_TEMPLATE("a walk of a million cells ends in the right ones", L, vw::Ray3f, vw::Ray3d, vw::Segment3d) {
    using Point = vw::PointOf<L>;
    const Point from = vw::Vec3d{0.1, 0.7, 0.3}.as<vw::ScalarOf<L>>();
    const L line = lineThrough<L>(from, vw::Vec3d{500'000.4, -300'000.6, 200'000.5}.as<vw::ScalarOf<L>>());
    const vw::Box3i bounds{{0, -300'001, 0}, {500'001, 1, 200'001}};
    Cells3 cells(1'000'002);
    REQUIRE(vw::walkInto(std::span(cells), line, bounds) == cells.size());
    CHECK(cells.back() == vw::Vec3i{500'000, -300'001, 200'000});

    const vw::Box3i lastStretch{{499'980, -300'001, 199'980}, {500'001, -299'980, 200'001}};
    checkAgainstOracle(line, lastStretch);
    std::erase_if(cells, [&](const vw::Vec3i& cell) { return !lastStretch.contains(cell); });
    CHECK(cells == cellsOf(line, {}, lastStretch));
}

TEST_CASE("a walk is a lazy view that keeps its line and composes") {
    const auto endless = vw::walk(vw::Ray2f{{0.5f, 0.5f}, {1, 0}});
    static_assert(std::ranges::view<std::remove_const_t<decltype(endless)>>);
    const auto isOdd = [](const auto& visit) { return visit.cell.x % 2 == 1; };
    for (int pass = 0; pass < 2; ++pass) {
        Cells2 cells;
        for (const auto& visit : endless | std::views::filter(isOdd) | std::views::take(2)) cells.push_back(visit.cell);
        CHECK(cells == Cells2{{1, 0}, {3, 0}});
    }
}

TEST_CASE_TEMPLATE("walkInto writes what fits and returns the full count", L, vw::Ray2f, vw::Segment3d) {
    forHardLines<L>(300, [](const L& line, const vw::BoxOf<L>& bounds, vw::Rules rules) {
        auto cells = cellsOf(line, rules, bounds);
        std::vector<vw::CellOf<L>> buffer(cells.size() / 2);
        REQUIRE(vw::walkInto(std::span(buffer), line, bounds, rules) == cells.size());
        cells.resize(buffer.size());
        REQUIRE(buffer == cells);
    });
}

TEST_CASE("walkInto gives the range's cells in a buffer of any size, and changes nothing after them") {
    Random random(5);
    const vw::Box3i bounds{{-60, -60, -60}, {60, 60, 60}};
    HardLines<vw::Ray3f> hard(random, bounds);
    const vw::Vec3i untouched{7, 8, 9};
    for (int i = 0; i < 3000; ++i) {
        const vw::Ray3f ray = hard();
        const Cells3 cells = cellsOf(ray, {}, bounds);
        const auto count = static_cast<std::int32_t>(cells.size());
        const auto room =
            static_cast<std::size_t>(random.oneIn(2) ? count + random.whole(0, 5) : random.whole(0, count));
        Cells3 expected(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(std::min(room, cells.size())));
        expected.resize(room + 4, untouched);
        Cells3 buffer(room + 4, untouched);
        REQUIRE(vw::walkInto(std::span(buffer).first(room), ray, bounds) == cells.size());
        REQUIRE(buffer == expected);
    }
}

TEST_CASE_TEMPLATE("skip lands on the plain walk's next cell outside the box", L, vw::Ray2f, vw::Ray3f, vw::Segment3d) {
    Random random(3);
    forHardLines<L>(2000, [&](const L& line, const vw::BoxOf<L>& bounds, vw::Rules rules) {
        const auto plain = visitsOf(line, rules, bounds);
        vw::Walker<L> walker(line, bounds, rules);
        for (auto next = plain.begin(); next != plain.end();) {
            REQUIRE_FALSE(walker.done());
            REQUIRE(walker.visit() == *next);
            const auto margin = [&] { return vw::CellOf<L>::from([&](int) { return random.whole(0, 3); }); };
            const vw::BoxOf<L> box{next->cell - margin(), next->cell + margin() + vw::CellOf<L>::all(1)};
            walker.skip(box);
            next = std::find_if(next, plain.end(), [&](const auto& visit) { return !box.contains(visit.cell); });
        }
        REQUIRE(walker.done());
    });
}

TEST_CASE_TEMPLATE("walkBlocks gives each block of the plain walk once, with exactly its cells", L, vw::Ray2f,
                   vw::Ray3f, vw::Segment3d) {
    Random random(4);
    forHardLines<L>(1500, [&](const L& line, const vw::BoxOf<L>& bounds, vw::Rules rules) {
        const auto size = vw::CellOf<L>::from([&](int) { return random.whole(1, 4); });
        auto left = visitsOf(line, rules, bounds);
        for (const auto& block : vw::walkBlocks(line, size, bounds, rules)) {
            const vw::BoxOf<L> whole{block.block * size, block.block * size + size};
            REQUIRE(block.cells == vw::intersection(whole, bounds));
            REQUIRE((!left.empty() && whole.contains(left.front().cell)));
            const auto isInBlock = [&](const auto& visit) { return whole.contains(visit.cell); };
            decltype(left) inBlock;
            std::ranges::copy_if(left, std::back_inserter(inBlock), isInBlock);
            REQUIRE(inBlock == visitsOf(line, rules, block.cells));
            std::erase_if(left, isInBlock);
        }
        REQUIRE(left.empty());
    });
}

TEST_CASE("walkBlocks crosses the index range in as many steps as it has blocks") {
    const vw::Ray3f alongAnEdge{{0, 0, 0}, {1, 0, 0}, -infinity<float>};
    const vw::Vec3i size = vw::Vec3i::all(1 << 28);
    CHECK(std::ranges::distance(vw::walkBlocks(alongAnEdge, size)) == 8);
    CHECK(std::ranges::distance(vw::walkBlocks(alongAnEdge, size, vw::Rules{.ties = vw::Ties::supercover})) == 32);
    CHECK(vw::walkBlocks(alongAnEdge, {4, 0, 4}).empty());
}
