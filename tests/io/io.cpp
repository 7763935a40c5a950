#include <doctest/doctest.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <voxwalk/io.hpp>

#include "helpers.hpp"
#include "samples.hpp"

namespace {

namespace vw = voxwalk;
namespace vox = samples::vox;
using samples::bytesOf;
using samples::ints;
using samples::saved;
using vox::Dictionary;
using namespace std::string_literals;

/// Cells, and the red of each.
using Reds = std::map<std::array<int, 3>, int>;

Reds redsOf(const std::string& file) {
    Reds reds;
    vw::load(bytesOf(file)).forEachCell([&](vw::Vec3i cell, vw::Voxel voxel) {
        reds[{cell.x, cell.y, cell.z}] = voxel.r;
    });
    return reds;
}

/// A scene in which each colour index is its own red.
Reds redsOfScene(const std::string& chunks, int version = 150) {
    return redsOf(vox::file(chunks + vox::redPalette(), version));
}

std::string refusal(const std::string& file, const vw::LoadLimits& limits = {}) {
    const auto result = vw::tryLoad(bytesOf(file), limits);
    return result ? "it was accepted" : result.error().message();
}

std::string replaced(std::string text, const std::string& old, const std::string& by) {
    return text.replace(text.find(old), old.size(), by);
}

struct VoxRoundTrip {
    vw::VoxReport report;
    vw::OctreeVolume<> volume;

    explicit VoxRoundTrip(const vw::OctreeVolume<>& original, vw::Axis up = vw::Axis::z) {
        std::stringstream stream;
        report = vw::saveVox(stream, original, up);
        volume = vw::load(stream);
    }
};

struct Block {
    std::uint16_t kind;
    std::int8_t turn;
    bool isWet;
    bool operator==(const Block&) const = default;
};

struct Density {
    float value;
    bool operator==(const Density&) const = default;
};

/// Its fields cannot be seen.
class Sealed {
public:
    bool operator==(const Sealed&) const = default;

private:
    Block block_{};
};

template <class Saved, class Wanted>
bool opensAs() {
    return vw::tryLoad<Wanted>(bytesOf(saved(vw::OctreeVolume<Saved>()))).has_value();
}

}  // namespace

static_assert(vw::hasNoPadding<Block> && vw::hasNoPadding<vw::Vec3d> && !vw::hasNoPadding<std::pair<char, int>>);

template <>
inline constexpr bool vw::hasNoPadding<Density> = true;

TEST_SUITE("reading .vox") {
    TEST_CASE("with no scene graph, model 0 lies at its stored coordinates, and index 0 is not solid") {
        const std::string first = vox::model({4, 4, 4}, {{1, 2, 3, 9}, {0, 0, 0, 0}});
        CHECK(redsOfScene(vox::chunk("PACK", ints({2})) + first + vox::dot()) == Reds{{{1, 2, 3}, 9}});
        CHECK(redsOfScene("").empty());
        CHECK(vw::tryLoad(bytesOf(vox::scene()))->up == vw::Axis::z);
    }

    TEST_CASE("a file with no palette has MagicaVoxel's default one") {
        const auto colourOf = [](std::uint8_t index) {
            return vw::load(bytesOf(vox::file(vox::dot(index)))).getCell({});
        };
        CHECK(colourOf(1) == vw::Voxel{255, 255, 255, 0});
        CHECK(colourOf(2) == vw::Voxel{255, 255, 204, 0});
        CHECK(colourOf(215) == vw::Voxel{0, 0, 51, 0});
        CHECK(colourOf(216) == vw::Voxel{238, 0, 0, 0});
        CHECK(colourOf(255) == vw::Voxel{17, 17, 17, 0});
    }

    TEST_CASE("an emissive material gives its colour illumination") {
        CHECK(vw::load(bytesOf(vox::scene())).getCell({}) == vw::Voxel{3, 0, 0, 128});
    }

    TEST_CASE("a model turns about its centre, and a negated axis does not shift it") {
        const std::string bar = vox::model({3, 2, 1}, {{0, 0, 0, 1}, {2, 1, 0, 2}}) + vox::shape(1, 0);
        CHECK(redsOfScene(bar + vox::moved(0, 1, "10 0 0")) == Reds{{{9, -1, 0}, 1}, {{11, 0, 0}, 2}});
        // x is mirrored: the centres at -0.5 and 1.5 go to 0.5 and -1.5.
        CHECK(redsOfScene(bar + vox::moved(0, 1, "0 0 0", "20")) == Reds{{{0, -1, 0}, 1}, {{-2, 0, 0}, 2}});
        // (x, y, z) goes to (-y, x, z).
        CHECK(redsOfScene(bar + vox::moved(0, 1, "0 0 0", "17")) == Reds{{{0, -1, 0}, 1}, {{-1, 1, 0}, 2}});
    }

    TEST_CASE("a parent turns its child's rotation and translation") {
        // The child takes the centre (0.5, 0.5, 0.5) to (5.5, 0.5, -0.5), and the parent that to (-0.5, 5.5, 99.5).
        const std::string graph =
            vox::moved(0, 1, "0 0 100", "17") + vox::moved(1, 2, "5 0 0", "72") + vox::shape(2, 0);
        CHECK(redsOfScene(vox::dot() + graph) == Reds{{{-1, 5, 99}, 1}});
    }

    TEST_CASE("a shared node is placed once for each path") {
        const std::string graph = vox::group(0, {1, 2}) + vox::moved(1, 3, "1 0 0") + vox::moved(2, 3, "0 7 0");
        CHECK(redsOfScene(vox::dot() + graph + vox::shape(3, 0)) == Reds{{{1, 0, 0}, 1}, {{0, 7, 0}, 1}});
    }

    TEST_CASE("hidden nodes and hidden layers are left out") {
        const std::string dot = vox::dot() + vox::shape(1, 0);
        const std::string layer = vox::chunk("LAYR", ints({5}) + vox::encoded({{"_hidden", "1"}}) + ints({-1}));
        CHECK(redsOfScene(dot + vox::transform(0, 1, {{}}, {{"_hidden", "1"}})).empty());
        CHECK(redsOfScene(dot + vox::transform(0, 1, {{}}, {}, 5) + layer).empty());
        CHECK(redsOfScene(dot + vox::transform(0, 1, {{}}, {}, 6) + layer).size() == 1);
    }

    TEST_CASE("an animation is read at its earliest frame") {
        const std::string frames =
            vox::transform(0, 1, {{{"_f", "9"}, {"_t", "9 0 0"}}, {{"_f", "4"}, {"_t", "4 0 0"}}});
        const std::string models =
            ints({1, 0, 2, 0}) + vox::encoded({{"_f", "3"}}) + ints({1}) + vox::encoded({{"_f", "1"}});
        CHECK(redsOfScene(vox::dot(1) + vox::dot(2) + frames + vox::chunk("nSHP", models)) == Reds{{{4, 0, 0}, 2}});
    }

    TEST_CASE("where instances overlap, the last wins before version 200 and the first from then on") {
        const std::string scene =
            vox::dot(1) + vox::dot(2) + vox::group(0, {1, 2}) + vox::shape(1, 0) + vox::shape(2, 1);
        CHECK(redsOfScene(scene, 150) == Reds{{{0, 0, 0}, 2}});
        CHECK(redsOfScene(scene, 200) == Reds{{{0, 0, 0}, 1}});
    }

    TEST_CASE("the sizes that exporters get wrong in MAIN do no harm") {
        const std::string plain = vox::file(vox::dot());
        for (const std::int64_t size : {std::int64_t{0}, std::int64_t{std::ssize(plain)}}) {
            CHECK(redsOf(std::string(plain).replace(16, 4, ints({size}))) == redsOf(plain));
        }
    }

    TEST_CASE("a file that is cut between two chunks after its palette is refused") {
        const std::string glow = vox::chunk("MATL", ints({1}) + vox::encoded({{"_type", "_emit"}, {"_emit", "1"}}));
        const std::string file = vox::file(vox::dot() + vox::redPalette() + glow);
        CHECK(vw::tryLoad(bytesOf(file)));
        CHECK_MENTIONS(refusal(file.substr(0, file.size() - glow.size())), "cut off between two chunks");
    }

    TEST_CASE("a broken scene is refused with its cause") {
        const auto why = [](const std::string& chunks) { return refusal(vox::file(chunks)); };
        const std::string dot = vox::dot() + vox::shape(1, 0);
        CHECK_MENTIONS(why(vox::group(0, {1}) + vox::group(1, {0})), "cycle through node 0");
        CHECK_MENTIONS(why(vox::group(0, {4})), "node 4 is missing");
        CHECK_MENTIONS(why(dot), "node 0 is missing");
        CHECK_MENTIONS(why(dot + vox::shape(1, 0)), "node 1 is defined twice");
        CHECK_MENTIONS(why(vox::shape(0, -1)), "model -1 is missing");
        CHECK_MENTIONS(why(vox::chunk("SIZE", ints({1, 1, 1})) + vox::chunk("TDCZ", "")), "model 0 has no XYZI");
        CHECK_MENTIONS(why(vox::chunk("XYZI", ints({0}))), "has no SIZE");
        CHECK_MENTIONS(why(vox::model({1, -1, 1}, {})), "negative size");
        CHECK_MENTIONS(why(vox::chunk("SIZE", ints({1, 1, 1})) + vox::chunk("XYZI", ints({-1}))), "chunk is too short");
        CHECK_MENTIONS(why(dot + vox::moved(0, 1, "1 2")), "_t has a bad value");
        CHECK_MENTIONS(why(dot + vox::moved(0, 1, "0 0 0", "5")), "_r has a bad value");
        CHECK_MENTIONS(why(dot + vox::moved(0, 1, "1073741824 0 0")), "outside the index range");
    }

    TEST_CASE("shared nodes that multiply past a limit are refused before anything is placed") {
        CHECK_MENTIONS(refusal(vox::file(vox::dot() + vox::doublings(100) + vox::shape(100, 0))), "::instances");
        CHECK_MENTIONS(refusal(vox::file(vox::doublings(100) + vox::group(100, {}))), "::instances");
        const std::string large = vox::model({1, 1, 1}, std::vector<vox::Cell>(10000, {0, 0, 0, 1}));
        CHECK_MENTIONS(refusal(vox::file(large + vox::doublings(16) + vox::shape(16, 0))), "::instancedCells");
        std::vector<vox::Cell> apart(256);
        for (std::size_t i = 0; i < 256; ++i) apart[i] = {std::uint8_t(i), std::uint8_t(16 * i), 0, 1};
        const std::string sparse = vox::model({256, 256, 1}, apart);
        CHECK_MENTIONS(refusal(vox::file(sparse + vox::doublings(16) + vox::shape(16, 0))), "::memoryBytes");
    }

    TEST_CASE("each limit lets through a scene that just meets it") {
        const std::string file = vox::file(vox::dot() + vox::doublings(3) + vox::shape(3, 0));
        CHECK(vw::tryLoad(bytesOf(file), {.cells = 1, .instances = 15, .instancedCells = 8, .nesting = 4}));
        CHECK_MENTIONS(refusal(file, {.cells = 0}), "LoadLimits::cells = 0");
        CHECK_MENTIONS(refusal(file, {.instances = 14}), "LoadLimits::instances = 14");
        CHECK_MENTIONS(refusal(file, {.instancedCells = 7}), "LoadLimits::instancedCells = 7");
        CHECK_MENTIONS(refusal(file, {.nesting = 3}), "LoadLimits::nesting = 3");
    }

    TEST_CASE("nesting is limited on every path, not only on the first to reach a node") {
        const std::string graph = vox::group(0, {2, 1}) + vox::group(1, {2}) + vox::group(2, {3}) + vox::group(3, {});
        CHECK_MENTIONS(refusal(vox::file(graph), {.nesting = 3}), "::nesting");
    }
}

TEST_SUITE("reading .binvox and .bt") {
    TEST_CASE("a .binvox grid has y fastest, and its dim is x, z, y") {
        const auto file = vw::tryLoad(bytesOf("#binvox 1\ndim 2 3 4\ntranslate 1 2 3\nscale 2\ndata\n\0\x11\1\1\0\6"s));
        REQUIRE(file);
        CHECK(file->volume.bounds() == vw::Box3i{{1, 1, 1}, {2, 2, 2}});
        CHECK(file->grid == vw::Grid3d({1, 2, 3}, 0.5));
    }

    TEST_CASE("a .binvox grid of any shape gives the cells that went into it") {
        unsigned seed = 0;
        for (const vw::Vec3i size : {vw::Vec3i{1, 1, 1}, {16, 16, 16}, {17, 5, 66}, {3, 300, 2}, {70, 33, 41}}) {
            const auto volume = samples::uncolouredClutter(++seed, {{}, size});
            CHECK(vw::load(bytesOf(samples::binvox(volume, size))) == volume);
        }
        vw::OctreeVolume<> cube;
        cube.fillBox({{}, {64, 64, 64}}, vw::uncolouredVoxel);
        CHECK(vw::load(bytesOf(samples::binvox(cube, {64, 64, 64}))) == cube);
    }

    TEST_CASE("a .bt tree gives the cells that went into it, under either header") {
        for (unsigned seed = 0; seed < 8; ++seed) {
            const vw::Vec3i corner = vw::Vec3i::all(std::array{-20, -32768, 32768 - 40, 1000}[seed % 4]);
            const auto volume = samples::uncolouredClutter(seed, {corner, corner + vw::Vec3i::all(40)});
            const auto file = vw::tryLoad(bytesOf(seed < 4 ? samples::bt(volume) : samples::legacyBt(volume)));
            REQUIRE(file);
            CHECK(file->volume == volume);
            CHECK(file->grid == vw::Grid3d({}, 0.25));
            CHECK(file->up == vw::Axis::z);
        }
        CHECK(vw::load(bytesOf(samples::bt("", 0))).empty());
    }

    TEST_CASE("a large solid region of a .bt stays whole") {
        const std::string octant = samples::bt("\2\0"s, 2);
        const auto volume = vw::load(bytesOf(octant));
        CHECK(volume.cellCount() == std::uint64_t{1} << 45);
        CHECK(volume.memoryBytes() < 2000);
        CHECK(vw::load(bytesOf(samples::bt("\xaa\xaa", 9))).cellCount() == std::uint64_t{1} << 48);
        CHECK_MENTIONS(refusal(octant, {.cells = 1000}), "::cells");
    }

    TEST_CASE("text headers may have CRLF, a byte order mark, comments, stray spaces and any order") {
        const auto binvox = vw::tryLoad(bytesOf(
            "\xef\xbb\xbf#binvox 1\r\n# by me\r\n\r\n  scale\t4 # metres\r\ndim 1 1 2 \r\ndata\r\n\0\1\1\1\r\n"s));
        REQUIRE(binvox);
        CHECK(binvox->volume.bounds() == vw::Box3i{{0, 1, 0}, {1, 2, 1}});
        CHECK(binvox->grid == vw::Grid3d({}, 2.0));
        // The body starts with the byte of a line feed.
        const std::string bt = "# Octomap OcTree binary file\r\nres 1e-1\r\nid ColorOcTree\r\nsize 3\r\ndata\r\n\n\0"s;
        CHECK(vw::load(bytesOf(bt)).cellCount() == std::uint64_t{1} << 46);
    }

    TEST_CASE("the keys of a text header may be in any case") {
        const auto binvox = vw::tryLoad(bytesOf("#binvox 1\nDim 1 1 2\nTRANSLATE 1 2 3\nSCALE 4\nDATA\n\1\2"));
        REQUIRE(binvox);
        CHECK(binvox->grid == vw::Grid3d({1, 2, 3}, 2.0));
        const auto bt = vw::tryLoad(bytesOf(replaced(samples::bt("", 0), "res", "RES")));
        REQUIRE(bt);
        CHECK(bt->grid == vw::Grid3d({}, 0.25));
    }

    TEST_CASE("a broken .binvox is refused with its cause") {
        const std::string good = "#binvox 1\ndim 1 1 2\nscale 1\ndata\n\1\2";
        CHECK_MENTIONS(refusal(replaced(good, "dim 1 1 2\n", "")), "no positive \"dim\"");
        CHECK_MENTIONS(refusal(replaced(good, "1 1 2", "1 1")), "\"dim\" has a bad value (at byte 10)");
        CHECK_MENTIONS(refusal(replaced(good, "scale 1", "scale 0,5")), "\"scale\" has a bad value");
        CHECK_MENTIONS(refusal(replaced(good, "scale 1", "scale=2")), "\"scale\" has a bad value");
        CHECK_MENTIONS(refusal(replaced(good, "scale 1", "scale 0")), "\"scale\" is not positive");
        CHECK_MENTIONS(refusal(replaced(good, "1 1 2", "1 1 1")), "passes the end of the grid");
        CHECK_MENTIONS(refusal(replaced(good, "1 1 2", "1000000 1000000 1000000")), "cut off");
        CHECK_MENTIONS(refusal(replaced(good, "1 1 2", "1073741824 1073741824 16")), "2^64");
        CHECK_MENTIONS(refusal(replaced(good, "1 1 2", "1 1 2147483647")), "index range");
        CHECK_MENTIONS(refusal(good + "\1\1"), "more runs");
    }

    TEST_CASE("a broken .bt is refused with its cause") {
        const std::string good = samples::bt("\2\0"s, 2);
        CHECK_MENTIONS(refusal(replaced(good, "size 2", "size 3")), "has 2 nodes, but the header says 3");
        CHECK_MENTIONS(refusal(replaced(good, "size 2", "size 0")), "counts no nodes");
        CHECK_MENTIONS(refusal(replaced(good, "size 2\n", "")), "no \"size\"");
        CHECK_MENTIONS(refusal(replaced(good, "res 0.25", "res -1")), "no positive \"res\"");
        CHECK_MENTIONS(refusal(samples::bt(std::string(64, '\xff'), 100)), "deeper than 16 levels");
    }
}

TEST_SUITE("writing .vox") {
    TEST_CASE("a volume with few colours comes back the same, glow and position included") {
        for (unsigned seed = 0; seed < 4; ++seed) {
            const auto volume = samples::clutter(seed, {{-301, -7, 1000}, {300, 8, 1012}}, 255, samples::colour);
            const VoxRoundTrip trip(volume);
            CHECK(trip.volume == volume);
            CHECK_FALSE(trip.report.coloursReduced);
        }
        CHECK(VoxRoundTrip({}).volume.empty());
        const auto scattered = samples::clutter(1, {{}, {9, 9, 9}}, 3, samples::colour);
        vw::OctreeVolume<> ends;
        ends.paste(scattered, vw::Vec3i::all(-vw::indexLimit));
        ends.paste(scattered, vw::Vec3i::all(vw::indexLimit - 9));
        CHECK(VoxRoundTrip(ends).volume == ends);
    }

    TEST_CASE("a volume is split only where it is over 256 wide") {
        vw::OctreeVolume<> bar;
        bar.fillBox({{-100, 0, 0}, {156, 1, 1}}, {1, 2, 3, 0});
        CHECK(VoxRoundTrip(bar).report.models == 1);
        bar.putCell({156, 0, 0}, {1, 2, 3, 0});
        CHECK(VoxRoundTrip(bar).report.models == 2);
    }

    TEST_CASE("255 colours are kept, and more are reduced to near matches and reported") {
        vw::OctreeVolume<> volume;
        for (int x = 0; x < 255; ++x) volume.putCell({x, 0, 0}, {0, 0, 0, std::uint8_t(x + 1)});
        CHECK(VoxRoundTrip(volume).volume == volume);

        volume.clear();
        volume.generate({{}, {16, 16, 16}}, [](vw::Vec3i cell) {
            return vw::Voxel{std::uint8_t(17 * cell.x), std::uint8_t(17 * cell.y), std::uint8_t(17 * cell.z), 0};
        });
        const VoxRoundTrip trip(volume);
        CHECK(trip.report.coloursReduced);
        CHECK(trip.report.colours == 4096);
        CHECK(trip.volume.cellCount() == 4096);
        int worst = 0;
        trip.volume.forEachCell([&](vw::Vec3i cell, vw::Voxel voxel) {
            const vw::Vec3i error = vw::Vec3i{voxel.r, voxel.g, voxel.b} - cell * 17;
            worst = std::max({worst, std::abs(error.x), std::abs(error.y), std::abs(error.z)});
        });
        CHECK(worst <= 26);  // half of a group that spans four levels
    }

    TEST_CASE("a volume whose y is up is turned so that z is") {
        vw::OctreeVolume<> volume;
        volume.putCell({1, 2, 3}, {});
        CHECK(VoxRoundTrip(volume, vw::Axis::y).volume.bounds().min == vw::Vec3i{3, 1, 2});

        std::stringstream stream;
        CHECK(vw::saveVox(stream, vw::FileContents<>{volume, {}, vw::Axis::y}).models == 1);
        CHECK(vw::load(stream).bounds().min == vw::Vec3i{3, 1, 2});
    }

    TEST_CASE("a volume too large for the format is refused before it is taken apart") {
        vw::OctreeVolume<> volume;
        volume.fillBox({{}, vw::Vec3i::all(1 << 20)}, {});
        std::ostringstream stream;
        CHECK_THROWS_WITH_AS(vw::saveVox(stream, volume), doctest::Contains("too large"), vw::FileError);
        CHECK(stream.str().empty());
    }
}

TEST_SUITE(".vxw") {
    using Wide = std::array<std::uint16_t, 5>;

    TEST_CASE_TEMPLATE("any volume comes back the same", V, std::uint8_t, vw::Voxel, Wide) {
        const auto voxelFor = [](int number) {
            V voxel{};
            std::memset(static_cast<void*>(&voxel), number, sizeof voxel);
            return voxel;
        };
        unsigned seed = 0;
        for (const unsigned voxelCount : {1u, 2u, 4u, 9u, 16u, 17u, 200u}) {
            for (const int corner : {-40, 0, -vw::indexLimit, vw::indexLimit - 90}) {
                const vw::Box3i box{vw::Vec3i::all(corner), vw::Vec3i::all(corner + 90)};
                const auto volume = samples::clutter(++seed, box, voxelCount, voxelFor);
                CHECK(vw::load<V>(bytesOf(saved(volume))) == volume);
            }
        }
        vw::OctreeVolume<V> volume;
        CHECK(vw::load<V>(bytesOf(saved(volume))).empty());
        volume.fillBox(vw::indexRange(), voxelFor(1));
        CHECK(vw::load<V>(bytesOf(saved(volume.view()))) == volume);
    }

    TEST_CASE("a loaded volume takes edits like any other") {
        auto volume = samples::clutter(5, {{-200, -200, -200}, {200, 200, 200}}, 9, samples::colour);
        auto loaded = vw::load(bytesOf(saved(volume)));
        for (auto* const edited : {&volume, &loaded}) {
            edited->eraseBox({{-50, -300, -50}, {51, 300, 53}});
            edited->fillBox({{0, 0, 0}, {3000, 9, 9}}, {1, 1, 1, 1});
        }
        CHECK(loaded == volume);
        CHECK(loaded.memoryLimit() == vw::defaultMemoryLimit);
    }

    TEST_CASE("equal volumes give the same bytes, whatever edits made them") {
        for (unsigned seed = 0; seed < 12; ++seed) {
            const auto edited = samples::clutter(seed, {{-9, -9, -9}, {20, 20, 20}}, 2 + 2 * seed, samples::colour);
            vw::OctreeVolume<> rebuilt;
            rebuilt.putCell({-5000, 70, -90}, {});
            rebuilt.generate(edited.bounds(), [&](vw::Vec3i cell) { return edited.getCell(cell); });
            rebuilt.eraseCell({-5000, 70, -90});
            CHECK(saved(rebuilt) == saved(edited));
        }
    }

#ifdef VOXWALK_CLEARS_PADDING
    TEST_CASE("what lies in a voxel's padding does not reach the file") {
        struct Padded {
            std::uint8_t kind;
            std::uint32_t amount;
            bool operator==(const Padded&) const = default;
        };
        const auto savedWithPadding = [](int filler) {
            Padded voxel;
            std::memset(&voxel, filler, sizeof voxel);
            voxel.kind = 1;
            voxel.amount = 2;
            vw::OctreeVolume<Padded> volume;
            volume.putCell({}, voxel);
            return saved(volume);
        };
        CHECK(savedWithPadding(0) == savedWithPadding(0xff));
    }
#endif

    TEST_CASE("the grid and the up axis are kept") {
        const vw::Grid3d grid({1, -2, 0.1}, {0.05, 2, 3});
        const auto file = vw::tryLoad(bytesOf(saved(vw::OctreeVolume<>(), {grid, vw::Axis::x})));
        REQUIRE(file);
        CHECK(file->grid == grid);
        CHECK(file->up == vw::Axis::x);

        std::ostringstream again;
        vw::save(again, *file);
        CHECK(again.str() == saved(vw::OctreeVolume<>(), {grid, vw::Axis::x}));
    }

    TEST_CASE("one cell is written as the specification says") {
        vw::OctreeVolume<std::uint8_t> volume;
        volume.putCell({1, 0, 0}, 42);
        const std::string one = ints({0, 0x3ff00000});
        std::string file =
            "\x89VXW\r\n\x1a\n" + ints({2, 1, 0, 0}) + std::string(24, '\0') + one + one + one + ints({1, 0});
        file += "\2\x20" + std::string(14, '\0') + ints({1 << 21, 0});
        for (int level = 14; level > 0; --level) file += '\0' + ints({1, 0});
        CHECK(saved(volume) == samples::sealed(file + '\3' + ints({2, 0}) + char(42)));
    }

    TEST_CASE("a file of each version opens for ever") {
        const auto file = vw::tryLoad(fs::path(SAMPLE_FOLDER) / "version1.vxw");
        const auto second = vw::tryLoad(fs::path(SAMPLE_FOLDER) / "version2.vxw");
        REQUIRE(second);
        CHECK(second->volume == samples::version1Volume());
        REQUIRE(file);
        CHECK(file->volume == samples::version1Volume());
        CHECK(file->grid == vw::Grid3d({1, 2, 3}, 0.25));
        CHECK(file->up == vw::Axis::z);
    }

    TEST_CASE("the wrong voxel size and a later version are refused") {
        const std::string file = saved(vw::OctreeVolume<std::uint8_t>());
        CHECK_MENTIONS(refusal(file), "voxel size is 1, but the type asked for has size 4 (at byte 12)");
        CHECK_MENTIONS(refusal(std::string(file).replace(8, 4, ints({3}))), "version 3");
        CHECK_MENTIONS(vw::tryLoad<std::uint8_t>(bytesOf(vox::scene())).error().message(), "not a .vxw file");
    }

    TEST_CASE("a file is refused for another voxel type of the same size") {
        CHECK_MENTIONS(refusal(saved(vw::OctreeVolume<float>())),
                       "its voxel type is float32, but the type asked for is Voxel (at byte 80)");
        CHECK_MENTIONS(vw::tryLoad<Block>(bytesOf(saved(vw::OctreeVolume<Density>()))).error().message(),
                       "is struct {float32}, but the type asked for is struct {uint16, int8, bool8}");
        CHECK_FALSE(opensAs<vw::Voxel, std::uint32_t>());
        CHECK_FALSE(opensAs<std::int32_t, std::uint32_t>());
        CHECK_FALSE(opensAs<std::int32_t, float>());
        CHECK_FALSE(opensAs<vw::Vec3f, vw::Vec3i>());
        CHECK_FALSE(opensAs<std::array<float, 40>, std::array<std::int32_t, 40>>());
        CHECK_FALSE(opensAs<std::array<std::uint8_t, 4>, std::array<std::uint16_t, 2>>());
        CHECK_FALSE(opensAs<float, Sealed>());
    }

    TEST_CASE("a file opens for any type with the same fields") {
        enum class Material : std::uint8_t {};
        CHECK(opensAs<std::uint8_t, Material>());
        CHECK(opensAs<std::array<float, 1>, Density>());
        CHECK(opensAs<Block, Sealed>());
    }

    TEST_CASE("every flipped bit is noticed") {
        const std::string file = samples::all()["model.vxw"];
        std::size_t accepted = 0;
        for (std::size_t bit = 0; bit < 8 * file.size(); ++bit) {
            std::string damaged = file;
            damaged[bit / 8] = char(damaged[bit / 8] ^ 1 << bit % 8);
            accepted += vw::tryLoad(bytesOf(damaged)) ? 1u : 0u;
        }
        CHECK(accepted == 0);
    }

    TEST_CASE("a malformed tree is refused even with a good checksum") {
        const std::string header = saved(vw::OctreeVolume<>()).substr(0, 96);
        const auto why = [&](const std::string& tree) { return refusal(samples::sealed(header + tree)); };
        const std::string first = ints({1, 0});
        std::string toBrick = first;
        for (int level = 14; level > 0; --level) toBrick += '\0' + first;
        CHECK_MENTIONS(why(ints({4, 0}) + '\1' + ints({0})), "outside the index range");
        CHECK_MENTIONS(why(first + '\2'), "before there is one");
        CHECK_MENTIONS(why(first + '\3' + first + ints({0})), "tag");
        CHECK_MENTIONS(why(toBrick + '\0' + first), "tag");
        CHECK_MENTIONS(why(toBrick + '\7'), "tag");
        CHECK_MENTIONS(why(toBrick + '\6' + first + '\21'), "2 to 16");
        CHECK_MENTIONS(why(toBrick + '\6' + first + '\3' + ints({1, 2, 3}) + first + first), "beyond its palette");
        CHECK_MENTIONS(why(first), "longer than the header says");
        CHECK_MENTIONS(why(ints({0, 0, 0})), "shorter than the header says");
    }
}

TEST_SUITE("every format") {
    TEST_CASE("a file that is cut off anywhere is refused, with an offset inside it") {
        for (const auto& sample : samples::all()) {
            CAPTURE(sample.first);
            const std::string& file = sample.second;
            CHECK(vw::tryLoad(bytesOf(file)));
            std::size_t wrong = 0;
            for (std::size_t length = 0; length < file.size(); ++length) {
                const auto result = vw::tryLoad(bytesOf(file).first(length));
                wrong += result || result.error().offset().value_or(file.size()) > length ? 1u : 0u;
            }
            CHECK(wrong == 0);
        }
    }

    TEST_CASE("a file that needs more memory than allowed is refused") {
        for (const auto& sample : samples::all()) {
            CAPTURE(sample.first);
            CHECK_MENTIONS(refusal(sample.second, {.memoryBytes = 500}), "LoadLimits::memoryBytes = 500");
        }
        // Two cells far apart need a block on every level, which the estimate leaves out.
        const std::string apart = vox::group(0, {1, 2}) + vox::moved(1, 2, "1000000000 0 0") + vox::shape(2, 0);
        CHECK_MENTIONS(refusal(vox::file(vox::dot() + apart), {.memoryBytes = 5000}), "::memoryBytes");
        std::istringstream endless("VOX " + std::string(1 << 20, '\0'));
        CHECK_MENTIONS(vw::tryLoad(endless, {.memoryBytes = 100000}).error().message(), "::memoryBytes");
        CHECK(endless.good());
        const std::string padded = vox::file(vox::dot()) + std::string(50000, '\0');
        CHECK_MENTIONS(refusal(padded, {.memoryBytes = 20000}), "::memoryBytes");
    }

    TEST_CASE("a foreign file is refused for what it is") {
        CHECK_MENTIONS(refusal(""), "empty");
        CHECK_MENTIONS(refusal("\x89PNG\r\n"), "it is not a MagicaVoxel .vox");
        CHECK_MENTIONS(refusal("# Octomap OcTree file\n"), ".ot file");
    }

    TEST_CASE("an error names the file, the cause and the offset") {
        const ScratchFolder folder;
        const fs::path path = folder.path / "cut.vox";
        CHECK_THROWS_WITH_AS((void)vw::load(path), doctest::Contains("cut.vox: it cannot be opened"), vw::FileError);
        CHECK_MENTIONS(vw::tryLoad(folder.path).error().message(), "folder");

        std::ofstream(path, std::ios::binary) << vox::scene().substr(0, 35);
        const auto result = vw::tryLoad(path);
        REQUIRE_FALSE(result);
        CHECK(result.error().message() == path.string() + ": the file is cut off (at byte 32)");
        CHECK(result.error().cause() == "the file is cut off");
        CHECK(result.error().offset() == 32);
    }
}
