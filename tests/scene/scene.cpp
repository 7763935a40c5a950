// A scene against tracing every one of its objects.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <set>
#include <vector>
#include <voxwalk/scene.hpp>

#include "support/instruction_sets.hpp"
#include "support/printing.hpp"
#include "support/random.hpp"

namespace vw = voxwalk;

namespace {

using Objects = std::vector<vw::Object<int>>;

vw::Vec3f anyPoint(testing::Random& random, double reach) {
    return vw::Vec3f::from([&](int) { return static_cast<float>(random.real(-reach, reach)); });
}

struct Models {
    vw::OctreeVolume<int> volumes[4];  // the last is empty

    Models() {
        volumes[0].fillBox({{0, 0, 0}, {4, 4, 4}}, 1);
        volumes[1].fill(vw::Sphere{{0, 0, 0}, 6}, 2);
        volumes[1].erase(vw::Sphere{{2, 0, 0}, 5});
        for (int k = 0; k < 9; ++k) volumes[2].putCell({k, k * 5 % 9, k * 2 % 9}, 1 + k % 2);
    }

    /// Upright objects stand at whole numbers, so that they share faces and tie.
    [[nodiscard]] Objects scattered(testing::Random& random, int count, double reach, const vw::Vec3f& centre) const {
        Objects objects;
        for (int k = 0; k < count; ++k) {
            const vw::Vec3f at = anyPoint(random, reach);
            const vw::Placement3f upright({}, {random.among({1.0F, -1.0F}), 1, 0.5F},
                                          centre + at.as<int>().as<float>());
            const vw::Placement3f turned(vw::Rotation3f::about(anyPoint(random, 1), random.real(0, 7)),
                                         anyPoint(random, 0.3) + vw::Vec3f{0.6F, -0.6F, 0.6F}, centre + at);
            objects.push_back({volumes[random.whole(0, 3)].view(), random.oneIn(2) ? upright : turned});
        }
        return objects;
    }
};

/// Runs of 16 neighbours, lone rays, rays between whole numbers, and rays that graze a corner of an object.
std::vector<vw::Ray3f> raysAmong(const Objects& objects, testing::Random& random, double reach,
                                 const vw::Vec3f& centre) {
    std::vector<vw::Ray3f> rays;
    for (int run = 0; run < 12; ++run) {
        const vw::Ray3f first{centre + anyPoint(random, 2 * reach), anyPoint(random, 1)};
        for (int k = 0; k < 16; ++k)
            rays.push_back({first.origin, centre - first.origin + first.direction + anyPoint(random, 0.3)});
    }
    for (int k = 0; k < 100; ++k) {
        const vw::Vec3f from = centre + anyPoint(random, reach);
        rays.push_back({from, anyPoint(random, 30), random.among({0.0F, 0.1F, -1.0F}), random.among({1.0F, 1e30F})});
        rays.push_back({from.as<int>().as<float>(), anyPoint(random, 2.5).as<int>().as<float>()});
        const vw::Placement3f& at = objects[random.bits() % objects.size()].placement;
        const vw::Vec3f corner = at.toWorld(vw::Vec3f::from([&](int) { return random.among({0.0F, 4.0F}); }));
        const vw::Vec3f far = corner + anyPoint(random, random.among({3.0, 1e4}));
        rays.push_back({far, corner - far});
    }
    constexpr float endless = std::numeric_limits<float>::infinity();
    rays.push_back({centre, {1e-40F, 0, 0}});
    rays.push_back({centre - vw::Vec3f{1e20F, 0, 0}, {1e30F, 0, 0}});
    rays.push_back({centre, {1, 0.5F, 0}, -endless, endless});
    rays.push_back({centre, {}, -3, 5});
    rays.push_back({centre, {std::nanf(""), 0, 0}});
    return rays;
}

template <class L, class Filter>
vw::SceneHit<int> traceEvery(const Objects& objects, const L& line, vw::Rules rules, Filter filter) {
    vw::SceneHit<int> best;
    for (std::size_t i = 0; i < objects.size(); ++i) {
        const auto accepts = [&](vw::Vec3i cell, int voxel) { return filter(i, cell, voxel); };
        const auto hit = vw::traceCell(objects[i].volume, objects[i].placement, line, rules, accepts);
        if (hit && (!best || hit.t < best.t)) best = {hit, i};
    }
    return best;
}

/// `meaning` is `filter` as a function of the object, the cell and the voxel. Returns how many lines hit.
template <class L, class Filter, class Meaning>
int checkQueries(const Objects& objects, const std::vector<L>& lines, vw::Rules rules, Filter filter, Meaning meaning) {
    const vw::Scene scene(objects);
    std::vector<vw::SceneHit<int>> expected;
    expected.reserve(lines.size());
    for (const L& line : lines) expected.push_back(traceEvery(objects, line, rules, meaning));
    testing::onEveryInstructionSet([&] {
        std::vector<vw::SceneHit<int>> hits(lines.size());
        std::vector<std::uint8_t> flags(lines.size(), 2);
        REQUIRE(vw::traceCells(scene, lines, hits, rules, filter) == lines.size());
        vw::occluded(scene, lines, flags, rules, filter);
        for (std::size_t i = 0; i < lines.size(); ++i) {
            CAPTURE(lines[i]);
            REQUIRE((vw::traceCell(scene, lines[i], rules, filter) == expected[i]));
            REQUIRE((hits[i] == expected[i]));
            REQUIRE(vw::occluded(scene, lines[i], rules, filter) == bool{expected[i]});
            REQUIRE(flags[i] == int{bool{expected[i]}});
        }
    });
    return static_cast<int>(std::ranges::count_if(expected, [](const auto& hit) { return bool{hit}; }));
}

constexpr auto everything = [](std::size_t, vw::Vec3i, int) { return true; };

}  // namespace

TEST_CASE("a scene gives what tracing every object gives, and the lowest index on a tie") {
    const Models models;
    testing::Random random(1);
    for (int trial = 0; trial < 24; ++trial) {
        const double reach = random.among({2.0, 12.0, 40.0});
        const auto centre = random.among<vw::Vec3f>({{}, {3e4F, -1e5F, 7}});
        const Objects objects = models.scattered(random, random.among({1, 9, 300}), reach, centre);
        const std::vector<vw::Ray3f> rays = raysAmong(objects, random, reach, centre);
        std::vector<vw::Segment3f> segments;
        segments.reserve(rays.size());
        for (const vw::Ray3f& ray : rays) segments.push_back({ray.origin, ray.origin + ray.direction});
        const vw::Rules rules{static_cast<vw::Ties>(trial % 3), static_cast<vw::Ends>(trial % 2)};
        const int hits = checkQueries(objects, rays, rules, vw::AcceptAll{}, everything) +
                         checkQueries(objects, segments, rules, vw::AcceptAll{}, everything);
        if (objects.size() > 100) CHECK(hits > 100);
    }
}

TEST_CASE("a scene's filter sees which object it is asked about") {
    const Models models;
    testing::Random random(2);
    const Objects objects = models.scattered(random, 200, 12, {});
    const std::vector<vw::Ray3f> rays = raysAmong(objects, random, 12, {});
    const auto byCell = [](std::size_t object, vw::Vec3i cell, int voxel) {
        return (cell.x + voxel + int(object)) % 3 == 0;
    };
    const auto byVisit = [&](std::size_t object, const vw::Visit<float, 3>& visit, int voxel) {
        return byCell(object, visit.cell, voxel);
    };
    CHECK(checkQueries(objects, rays, {}, byCell, byCell) > 100);
    CHECK(checkQueries(objects, rays, {}, byVisit, byCell) > 100);
    CHECK(checkQueries(
              objects, rays, {}, [](std::size_t object) { return object % 4 == 1; },
              [](std::size_t object, vw::Vec3i, int) { return object % 4 == 1; }) > 100);
}

TEST_CASE("objects of extreme size and place are found, and a stray one costs the others nothing") {
    const Models models;
    testing::Random random(3);
    Objects objects = models.scattered(random, 2000, 200, {});
    const std::vector<vw::Ray3f> rays = raysAmong(objects, random, 200, {});
    const auto objectsTraced = [&] {
        int count = 0;
        const vw::Scene scene(objects);
        for (const vw::Ray3f& ray : std::span(rays).first(400))
            std::ignore = vw::occluded(scene, ray, [&](std::size_t) { return ++count, false; });
        return count;
    };
    const int before = objectsTraced();
    objects.push_back({models.volumes[0].view(), {{}, 1, {1e7F, 0, 0}}});
    CHECK(objectsTraced() <= before + 10);
    CHECK(before < 400 * 10);

    objects.resize(20);
    objects.push_back({models.volumes[0].view(), {{}, 1e25F, {1e26F, -1e25F, -1e25F}}});
    objects.push_back({models.volumes[0].view(), {{}, 1e-20F, {}}});
    CHECK(checkQueries(objects, rays, {}, vw::AcceptAll{}, everything) > 4);
}

TEST_CASE("a scene finds each object that touches a box, once") {
    const Models models;
    testing::Random random(4);
    const Objects objects = models.scattered(random, 400, 40, {});
    const vw::Scene scene(objects);
    std::size_t found = 0;
    for (int trial = 0; trial < 100; ++trial) {
        const vw::Vec3f corner = anyPoint(random, 40);
        const vw::Box3f box{corner, corner + vw::Vec3f::all(6)};
        std::multiset<std::size_t> near;
        scene.forEachObjectNear(box, [&](std::size_t object) { near.insert(object); });
        found += near.size();
        for (std::size_t i = 0; i < objects.size(); ++i) {
            const vw::Box3f bounds = objects[i].placement.boundsInWorld(objects[i].volume.bounds());
            const bool meets = !objects[i].volume.empty() && !vw::intersection(bounds, box).empty();
            REQUIRE(near.count(i) == std::size_t{meets});
            if (meets) REQUIRE(scene.bounds().encloses(bounds));
        }
    }
    CHECK(found > 50);
}

TEST_CASE("an empty scene is missed, and a placement that is not finite is refused with its index") {
    const Models models;
    const std::vector<vw::Ray3f> rays(40, {{1, 1, -5}, {0, 0, 1}});
    std::vector<int> flags(rays.size(), 1);
    vw::occluded(vw::Scene<int>(), rays, flags);
    CHECK(std::ranges::count(flags, 0) == 40);
    CHECK_FALSE(vw::traceCell(vw::Scene<int>(), rays[0]));

    Objects objects(3, {models.volumes[0].view(), {}});
    CHECK_THROWS_AS(vw::occluded(vw::Scene(objects), rays, std::span(flags).first(39)), std::invalid_argument);
    objects[2].placement = {{}, 8e37F, {3e38F, 0, 0}};
    CHECK_THROWS_WITH_AS(vw::Scene{objects}, doctest::Contains("object 2"), std::invalid_argument);
    std::memset(static_cast<void*>(&objects[1].placement), 0xff, sizeof(vw::Placement3f));
    CHECK_THROWS_WITH_AS(vw::Scene{objects}, doctest::Contains("object 1 is not finite"), std::invalid_argument);
}
