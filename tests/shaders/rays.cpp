// Holds the one traversal to the host's answers: as GLSL, as HLSL, and as the C++ that CUDA runs.
#include <doctest/doctest.h>
#include <voxwalk/shaders/pool_search.hpp>
#include <voxwalk/trace.hpp>

#include <bit>
#include <cmath>
#include <limits>

#include "device.hpp"
#include "support/cases.hpp"
#include "support/lines.hpp"
#include "support/printing.hpp"

using namespace testing;

namespace {

using Volume = vw::OctreeVolume<std::uint32_t>;
using Hit = vw::Hit<float, std::uint32_t>;

/// That of the filtered shaders.
bool isAccepted(const vw::Vec3i& cell, std::uint32_t voxel) {
    return (static_cast<std::uint32_t>(cell.y) + voxel) % 4 == 0;
}

bool isCloseEnough(float t, float expected) {
    return t == expected || std::abs(double{t} - expected) <= 0x1p-20 * std::abs(expected) ||
           (t == 0 && std::abs(expected) <= std::numeric_limits<float>::min());
}

bool agrees(const Answer& answer, const Hit& hit) {
    if (answer.gaveUp != 0 || answer.found != std::uint32_t{bool(hit)} || answer.occluded != answer.found) return false;
    return !hit || (answer.cell == hit.cell && answer.normal == hit.normal && answer.voxel == hit.voxel &&
                    isCloseEnough(answer.t, hit.t));
}

std::vector<Question> questionsOf(const std::vector<vw::Ray3f>& rays) {
    std::vector<Question> questions;
    questions.reserve(rays.size());
    for (const vw::Ray3f& ray : rays) questions.push_back({ray.origin, ray.tMin, ray.direction, ray.tMax, {}});
    return questions;
}

/// Returns how many of the rays hit.
template <class Filter>
int checkWith(Filter filter, const std::string& suffix, const Volume& volume, const std::vector<vw::Ray3f>& rays) {
    std::vector<Hit> hits;
    for (const vw::Ray3f& ray : rays) {
        const Hit hit = hits.emplace_back(vw::traceCell(volume, ray, filter));
        const Hit inCpp = vw::detail::traceFloatRay(vw::detail::treeOf(volume), ray, filter);
        if (inCpp != hit || std::bit_cast<std::uint32_t>(inCpp.t) != std::bit_cast<std::uint32_t>(hit.t))
            FAIL("C++ gives ", inCpp.cell, inCpp.normal, inCpp.t, " for ", ray, ", not ", hit.cell, hit.normal, hit.t);
    }
    const vw::ShaderVolume packed(volume);
    for (const std::string language : {"glsl", "hlsl"}) {
        const std::vector<Answer> answers = ask(language + suffix, packed.words(), questionsOf(rays));
        for (std::size_t i = 0; i < rays.size(); ++i) {
            if (!agrees(answers[i], hits[i]))
                FAIL(language, suffix, " gives ", answers[i].cell, answers[i].normal, answers[i].t, " for ", rays[i],
                     ", not ", hits[i].cell, hits[i].normal, hits[i].t);
        }
    }
    return static_cast<int>(std::ranges::count_if(hits, [](const Hit& hit) { return bool(hit); }));
}

int check(const Volume& volume, const std::vector<vw::Ray3f>& rays) {
    checkWith(isAccepted, "-filtered", volume, rays);
    return checkWith(vw::AcceptAll{}, "", volume, rays);
}

void sprinkle(Volume& volume, Random& random, const vw::Box3i& box, int count) {
    for (int i = 0; i < count; ++i) volume.putCell(random.cellIn(box), static_cast<std::uint32_t>(random.whole(0, 5)));
}

vw::Box3i cubeAround(const vw::Vec3i& centre, std::int32_t reach) {
    return vw::intersection({centre - vw::Vec3i::all(reach), centre + vw::Vec3i::all(reach)}, vw::indexRange());
}

}  // namespace

TEST_CASE("the conformance cases have the host's hits") {
    std::vector<vw::Ray3f> rays;
    Volume onTheirWay;
    Random random(1);
    for (const auto& [ray, bounds, rules] :
         readCases<vw::Ray3f>({CASE_FOLDER "/cases.txt", CASE_FOLDER "/reported.txt"})) {
        rays.push_back(ray);
        for (const auto& visit : vw::walk(ray, bounds)) {
            if (!cubeAround({}, 5).contains(visit.cell) && random.oneIn(3)) onTheirWay.putCell(visit.cell, 0);
        }
    }
    REQUIRE(rays.size() > 500);
    CHECK(check(onTheirWay, rays) > 20);
    for (const int count : {5, 20, 60, 200, 3000}) {
        Volume volume;
        sprinkle(volume, random, cubeAround({}, 4), count);
        CHECK(check(volume, rays) > count / 20);
    }
}

TEST_CASE("hard rays have the host's hits, near zero and far from it, in small worlds and wide ones") {
    Random random(2);
    for (const std::int32_t at : {0, 5000, -(1 << 22), (1 << 24) + 1, vw::indexLimit, -vw::indexLimit}) {
        for (const std::int32_t reach : {4, 40}) {
            const vw::Box3i box = cubeAround({at, reach == 4 ? at : 0, 0}, reach);
            Volume volume;
            sprinkle(volume, random, box, reach * reach * 2);
            for (int i = 0; i < reach / 8; ++i) volume.fillBox(random.boxIn(box, 40), 2);
            HardLines<vw::Ray3f> draw(random, box);
            std::vector<vw::Ray3f> rays(at == 0 ? 6000 : 1000);
            std::ranges::generate(rays, std::ref(draw));
            CAPTURE(box);
            CHECK(check(volume, rays) > 10);
            sprinkle(volume, random, vw::indexRange(), 20);
            CHECK(check(volume, rays) > 10);
        }
    }
}

TEST_CASE("long rays that nearly tie have the host's hits") {
    Random random(3);
    Volume volume;
    std::vector<vw::Ray3f> rays;
    for (int i = 0; i < 4000; ++i) {
        // Each is aimed at a corner of its own cell, so the last bit of its direction decides.
        const vw::Vec3i corner = random.cellIn(cubeAround({}, 1 << random.whole(4, 24)));
        const vw::Vec3f origin = HardLines<vw::Ray3f>(random, cubeAround({}, 3)).anywhere();
        volume.putCell(corner - random.cellIn(vw::Box3i{{0, 0, 0}, {2, 2, 2}}), 0);
        rays.push_back({origin, (corner.as<float>() - origin) * random.among({1.0F, 0x1p-30F, 0.37F})});
    }
    CHECK(check(volume, rays) > 1000);
}

TEST_CASE("an empty volume, and one that fills the index range") {
    const std::vector<vw::Ray3f> rays{
        {{0.5F, 0.5F, 0.5F}, {1, 2, 3}}, {{-3e9F, 1, 1}, {1, 0, 0}}, {{NAN, 0, 0}, {1, 1, 1}}};
    Volume volume;
    CHECK(check(volume, rays) == 0);
    volume.fillBox(vw::indexRange(), 3);
    CHECK(check(volume, rays) == 2);
}

TEST_CASE("a ray that passes the limit on rounds says so") {
    Volume volume;
    volume.fillBox(cubeAround({}, 1 << 20), 1);
    const vw::ShaderVolume packed(volume);
    const Answer answer = ask("glsl-filtered", packed.words(), questionsOf({{{0.5F, 0.5F, 0.5F}, {1, 0, 0}}})).front();
    CHECK(answer.found == 0);
    CHECK(answer.gaveUp == 1);
}

TEST_CASE("every ray ends, whatever the buffer holds") {
    Random random(4);
    Volume volume;
    const vw::Box3i box = cubeAround({}, 100);
    sprinkle(volume, random, box, 300);
    const vw::ShaderVolume packed(volume);
    std::vector<vw::Ray3f> rays(64);
    std::ranges::generate(rays, HardLines<vw::Ray3f>(random, box));
    for (int trial = 0; trial < 100; ++trial) {
        std::vector<std::uint32_t> words(std::from_range, packed.words());
        const auto last = trial % 2 == 0 ? 13 : static_cast<std::int32_t>(words.size()) - 1;
        for (int i = 0; i < 1 + last / 8; ++i)
            words[std::size_t(random.whole(0, last))] =
                static_cast<std::uint32_t>(random.bits()) >> random.whole(0, 31);
        for (const Answer& answer : ask("glsl-filtered", words, questionsOf(rays)))
            REQUIRE((answer.found == 0 || isAccepted(answer.cell, answer.voxel)));
    }
}
