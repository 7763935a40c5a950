// Quads and islands, against plain loops over a dense copy.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>
#include <voxwalk/regions.hpp>

#include "support/random.hpp"

namespace vw = voxwalk;

namespace {

using Volume = vw::OctreeVolume<int>;

constexpr std::array<vw::Vec3i, 6> normals{{{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}};

vw::Box3i grown(const vw::Box3i& box, int by) { return {box.min - vw::Vec3i::all(by), box.max + vw::Vec3i::all(by)}; }

template <class Visit>
void forEachCellOf(const vw::Box3i& box, Visit visit) {
    for (int z = box.min.z; z < box.max.z; ++z) {
        for (int y = box.min.y; y < box.max.y; ++y) {
            for (int x = box.min.x; x < box.max.x; ++x) visit(vw::Vec3i{x, y, z});
        }
    }
}

/// A box and the cells around it. 0 is empty.
class Dense {
public:
    Dense(const Volume& volume, const vw::Box3i& box) : box_(grown(box, 1)), cells_(indexOf(box_.max) + 1) {
        volume.forEachCell(box_, [&](const vw::Vec3i& cell, int voxel) { (*this)[cell] = voxel; });
    }

    int& operator[](const vw::Vec3i& cell) { return cells_[indexOf(cell)]; }

    [[nodiscard]] std::size_t indexOf(const vw::Vec3i& cell) const {
        const vw::Vec3i within = cell - box_.min;
        return static_cast<std::size_t>(within.x + box_.extent().x * (within.y + box_.extent().y * within.z));
    }

private:
    vw::Box3i box_;
    std::vector<int> cells_;
};

/// Solid nodes, holes, bricks of one voxel and of many, near zero or in a corner of the index range; and a box on them.
std::pair<Volume, vw::Box3i> randomCase(testing::Random& random) {
    const vw::Vec3i size{random.among({12, 40, 150}), random.among({12, 40}), random.among({12, 40})};
    const auto turned = random.among<vw::Vec3i>({size, {size.y, size.x, size.z}, {size.z, size.y, size.x}});
    const vw::Vec3i low = random.among({turned / -2, vw::indexRange().min, vw::indexRange().max - turned});
    const vw::Box3i room{low, low + turned};
    const int kinds = random.among({1, 2, 4});

    Volume volume;
    if (random.oneIn(3)) volume.fillBox(room, 1);
    for (int k = random.whole(1, 60); k > 0; --k) {
        const vw::Box3i box = random.boxIn(room, random.among({3, 9, 50}));
        if (random.oneIn(2)) {
            volume.fillBox(box, random.whole(1, kinds));
        } else {
            volume.eraseBox(box);
        }
    }
    const vw::Box3i noisy = random.boxIn(room, 20);
    for (int k = random.among({0, 600}); k > 0; --k) volume.putCell(random.cellIn(noisy), random.whole(1, kinds));
    return {std::move(volume), random.oneIn(2) ? grown(room, random.whole(-3, 2)) : random.boxIn(grown(room, 2), 100)};
}

template <class... Hides>
void checkQuads(const Volume& volume, const vw::Box3i& box, Hides... hides) {
    using Face = std::tuple<std::size_t, std::ptrdiff_t, int>;  // cell, side, voxel
    Dense dense(volume, box);
    std::vector<Face> expected;
    forEachCellOf(box, [&](const vw::Vec3i& cell) {
        const int own = dense[cell];
        for (std::size_t side = 0; own != 0 && side < normals.size(); ++side) {
            const int next = dense[cell + normals[side]];
            if (next == 0 || (next != own && (!hides(next, own) || ...)))
                expected.emplace_back(dense.indexOf(cell), side, own);
        }
    });

    std::vector<Face> faces;
    const auto add = [&](const vw::Quad& quad, int voxel) {
        const auto side = std::ranges::find(normals, quad.normal) - normals.begin();
        forEachCellOf(quad.cells, [&](const vw::Vec3i& cell) { faces.emplace_back(dense.indexOf(cell), side, voxel); });
    };
    vw::forEachQuad(volume, box, add, hides...);
    std::ranges::sort(faces);
    REQUIRE(faces == expected);
}

using Piece = std::vector<std::pair<std::size_t, int>>;

template <class IsAnchored>
std::vector<Piece> floodedPieces(Dense dense, const vw::Box3i& box, IsAnchored isAnchored) {
    std::vector<Piece> pieces;
    forEachCellOf(box, [&](const vw::Vec3i& first) {
        Piece piece;
        bool isHeld = false;
        for (std::vector<vw::Vec3i> stack{first}; !stack.empty();) {
            const vw::Vec3i cell = stack.back();
            stack.pop_back();
            if (dense[cell] == 0) continue;
            isHeld = isHeld || !box.contains(cell) || isAnchored(cell, dense[cell]);
            if (!box.contains(cell)) continue;
            piece.emplace_back(dense.indexOf(cell), std::exchange(dense[cell], 0));
            for (const vw::Vec3i& normal : normals) stack.push_back(cell + normal);
        }
        std::ranges::sort(piece);
        if (!isHeld && !piece.empty()) pieces.push_back(piece);
    });
    std::ranges::sort(pieces);
    return pieces;
}

std::vector<Piece> listed(const std::vector<Volume>& volumes, const Dense& dense) {
    std::vector<Piece> pieces;
    for (const Volume& volume : volumes) {
        Piece& piece = pieces.emplace_back();
        volume.forEachCell([&](const vw::Vec3i& cell, int voxel) { piece.emplace_back(dense.indexOf(cell), voxel); });
        std::ranges::sort(piece);
    }
    std::ranges::sort(pieces);
    return pieces;
}

}  // namespace

TEST_CASE("quads cover each exposed face once") {
    testing::Random random(1);
    for (int trial = 0; trial < 60; ++trial) {
        CAPTURE(trial);
        const auto [volume, box] = randomCase(random);
        checkQuads(volume, box);
        checkQuads(volume, box, [](int next, int own) { return next < own; });
    }
}

TEST_CASE("a block is six quads, which wind counter-clockwise from outside") {
    const vw::Box3i block{{-3, 1, 2}, {30, 8, 51}};
    Volume volume;
    volume.fillBox(block, 7);
    int count = 0;
    vw::forEachQuad(volume, block, [&](const vw::Quad& quad, int) {
        ++count;
        const auto [a, b, c, d] = quad.corners();
        const auto [x, y, z] = quad.cells.extent().as<int>();
        CHECK(cross(b - a, d - a) == quad.normal * (x * y * z));
        CHECK(c == b + d - a);
        CHECK(dot(a, quad.normal) == std::max(dot(block.min, quad.normal), dot(block.max, quad.normal)));
    });
    CHECK(count == 6);

    count = 0;
    vw::forEachQuad(volume, block, [&](const vw::Quad&, int) { return ++count < 2; });
    CHECK(count == 2);
}

TEST_CASE("islands are the pieces that a flood finds") {
    testing::Random random(2);
    std::size_t found = 0;
    for (int trial = 0; trial < 60; ++trial) {
        CAPTURE(trial);
        const auto [volume, box] = randomCase(random);
        const Dense dense(volume, box);
        const std::vector<Piece> pieces = floodedPieces(dense, box, [](vw::Vec3i, int) { return false; });
        found += pieces.size();
        REQUIRE(listed(vw::islands(volume, box), dense) == pieces);

        const auto byCell = [&](const vw::Vec3i& cell, int voxel) { return voxel == 2 || cell.y == box.min.y + 4; };
        const auto byBox = [&](const vw::Box3i& cells, int voxel) {
            return voxel == 2 || (cells.min.y <= box.min.y + 4 && box.min.y + 4 < cells.max.y);
        };
        const std::vector<Piece> loose = floodedPieces(dense, box, byCell);
        REQUIRE(listed(vw::islands(volume, box, byCell), dense) == loose);
        REQUIRE(listed(vw::islands(volume, box, byBox), dense) == loose);
    }
    CHECK(found > 100);
}

TEST_CASE("solid nodes are not expanded") {
    constexpr int wide = 1 << 20;
    Volume volume;
    volume.fillBox({{0, 0, 0}, {wide, wide, wide}}, 1);
    const std::vector<Volume> whole = vw::islands(volume, vw::indexRange());
    REQUIRE(whole.size() == 1);
    CHECK(whole[0].cellCount() == std::uint64_t{1} << 60);
    CHECK(vw::islands(volume, {{1, 0, 0}, {wide, wide, wide}}).empty());

    int count = 0;
    volume.eraseCell({5000, 6000, 7000});
    vw::forEachQuad(volume, grown(volume.bounds(), -1), [&](const vw::Quad&, int) { ++count; });
    CHECK(count == 6);
}

TEST_CASE("an empty volume or box has nothing") {
    Volume volume;
    const auto none = [](const vw::Quad&, int) { FAIL("a quad"); };
    vw::forEachQuad(volume, vw::indexRange(), none);
    CHECK(vw::islands(volume, vw::indexRange()).empty());
    volume.putCell({0, 0, 0}, 1);
    vw::forEachQuad(volume, {}, none);
    CHECK(vw::islands(volume, {}).empty());

    const vw::Box3i everywhere{vw::Vec3i::all(INT32_MIN), vw::Vec3i::all(INT32_MAX)};
    CHECK(vw::islands(volume.snapshot(), everywhere).size() == 1);
    int count = 0;
    vw::forEachQuad(volume.view(), everywhere, [&](const vw::Quad&, int) { ++count; });
    CHECK(count == 6);
}
