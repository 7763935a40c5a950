// Reading and writing MagicaVoxel files.
#include <doctest/doctest.h>

#include "reading.hpp"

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
        CHECK_THROWS_WITH_AS((void)vw::saveVox(stream, volume), doctest::Contains("too large"), vw::FileError);
        CHECK(stream.str().empty());
    }
}
