// The forms in which users may write a call.
#include <doctest/doctest.h>

#include <Eigen/Geometry>
#include <array>
#include <cstdint>
#include <glm/gtc/quaternion.hpp>
#include <limits>
#include <vector>
#include <voxwalk/octree.hpp>

#include "support/printing.hpp"

namespace vw = voxwalk;

namespace {

constexpr int glass = 1;
constexpr int stone = 2;
constexpr vw::Ray3f look{{0.5F, 0.5F, 0.5F}, {1, 0, 0}};

vw::OctreeVolume<int> paneAndWall() {
    vw::OctreeVolume<int> volume;
    volume.putCell({2, 0, 0}, glass);
    volume.putCell({5, 0, 0}, stone);
    return volume;
}

/// Holds every query that takes a filter to one that passes the pane, and is given with no rules before it.
template <class Filter>
void checkPassesThePane(Filter filter) {
    const vw::OctreeVolume<int> volume = paneAndWall();
    const vw::Segment3f shortOfTheWall{look.origin, {4, 0.5F, 0.5F}};
    CHECK(vw::traceCell(volume, look, filter).cell.x == 5);
    CHECK(vw::traceCell(volume, vw::Placement3f(), look, filter).t == 4.5F);
    CHECK_FALSE(vw::occluded(volume, shortOfTheWall, filter));

    std::vector<vw::Hit<float, int>> hits(100);
    vw::traceCells(volume, std::vector(100, look), hits, filter);
    CHECK(hits.back().voxel == stone);
    std::array<bool, 100> flags{true};
    vw::occluded(volume, std::vector(100, shortOfTheWall), flags, filter);
    CHECK(flags == std::array<bool, 100>{});
}

struct EngineVector {
    int Z, Y, X;
};

}  // namespace

TEST_CASE("a filter needs no rules before it, may be generic, and may take the user's own vector") {
    checkPassesThePane([](vw::Vec3i, int block) { return block != glass; });
    checkPassesThePane([](const auto& cell, auto) { return cell.x != 2; });
    checkPassesThePane([](glm::ivec3 cell, int) { return cell.x != 2; });
    checkPassesThePane([](const Eigen::Vector3i& cell, int) { return cell.x() != 2; });
    checkPassesThePane([](EngineVector cell, int) { return cell.X != 2; });
    checkPassesThePane([](const vw::Visit<float, 3>& visit, auto) { return visit.tEnter > 2; });
}

TEST_CASE("a visitor needs no rules before it") {
    int sum = 0;
    vw::forEachHit(paneAndWall(), look, [&](const auto& visit, int) { sum += visit.cell.x; });
    vw::forEachRun(paneAndWall(), look, [&](const auto&, int block) { sum += 10 * block; });
    CHECK(sum == 37);
}

TEST_CASE("a batch refuses too few answers and sets none, and leaves spare ones alone") {
    const std::vector rays(40, look);
    std::vector<std::uint16_t> flags(39, 7);
    CHECK_THROWS_WITH_AS(vw::occluded(paneAndWall(), rays, flags), doctest::Contains("40 lines has room for only 39"),
                         std::invalid_argument);
    CHECK(flags.front() == 7);
    flags.resize(41, 7);
    CHECK(vw::occluded(paneAndWall(), rays, flags) == 40);
    CHECK(std::array{flags[39], flags[40]} == std::array<std::uint16_t, 2>{1, 7});
}

TEST_CASE("a view does all that a const volume does") {
    const vw::OctreeVolume<int> volume = paneAndWall();
    const vw::VolumeView<int> view = volume.view();
    CHECK(view.bounds() == vw::Box3i{{2, 0, 0}, {6, 1, 1}});
    CHECK(view.cellCount() == 2);
    CHECK(view.cursor().getCell({5, 0, 0}) == stone);
    std::array<int, 4> row{};
    view.copyTo(view.bounds(), row, -1);
    CHECK(row == std::array{glass, -1, -1, stone});
    CHECK(view == paneAndWall().view());
    CHECK(vw::VolumeView<int>().empty());
    static_assert(std::is_trivially_copyable_v<vw::VolumeView<int>>);
}

TEST_CASE("a Vec converts to other libraries' vectors, but never by narrowing") {
    const glm::vec3 inGlm = vw::Vec3f{1, 2, 3};
    CHECK((inGlm == glm::vec3(1, 2, 3)));
    Eigen::Vector3d inEigen = vw::Vec3f{1, 2, 3};
    CHECK(inEigen.z() == 3);
    inEigen = vw::Vec3d{4, 5, 6};
    CHECK(inEigen.z() == 6);
    CHECK(Eigen::Vector3f(vw::Vec3f{7, 8, 9}).y() == 8);
    CHECK(glm::vec3(vw::Vec3f{7, 8, 9}).y == 8);
    static_assert(!std::is_convertible_v<vw::Vec3d, glm::vec3> && !std::is_convertible_v<vw::Vec3f, glm::vec4>);
    static_assert(!std::is_convertible_v<vw::Vec3d, Eigen::Vector3f> && !std::is_convertible_v<vw::Vec3f, glm::ivec3>);
}

TEST_CASE("length and normalize work at any scale") {
    for (const double scale : {1.0, 0x1p-1060, 0x1p1020}) {
        CHECK(length(vw::Vec3d{3, 0, -4} * scale) == 5 * scale);
        CHECK(normalize(vw::Vec2d{0, -4} * scale) == vw::Vec2d{0, -1});
    }
    CHECK(normalize(vw::Vec3f{0x3p100F, 0x4p100F, 0}) == vw::Vec3f{0.6F, 0.8F, 0});
    CHECK(normalize(vw::Vec3f{}) == vw::Vec3f{});
}

TEST_CASE("a rotation comes from glm's and Eigen's quaternions and matrices") {
    const vw::Vec3f turned = vw::Rotation3f::about({1, 2, 2}, 0.7).apply({3, -1, 2});
    const glm::quat inGlm = glm::angleAxis(0.7F, glm::vec3(1, 2, 2) / 3.0F);
    const Eigen::Quaterniond inEigen(Eigen::AngleAxisd(0.7, Eigen::Vector3d(1, 2, 2) / 3));
    for (const vw::Rotation3f& rotation :
         {vw::Rotation3f::fromQuaternion(inGlm), vw::Rotation3f::fromQuaternion(inEigen),
          vw::Rotation3f::fromMatrix(glm::mat4_cast(inGlm)), vw::Rotation3f::fromMatrix(inEigen.toRotationMatrix())}) {
        CHECK(length(rotation.apply({3, -1, 2}) - turned) < 1e-5F);
    }
    for (const float scale : {0.0F, 2.0F, -1.0F, std::numeric_limits<float>::quiet_NaN()}) {
        CHECK_THROWS_AS((void)vw::Rotation3f::fromMatrix(glm::mat3(scale)), std::invalid_argument);
    }
}
