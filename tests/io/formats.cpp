// .binvox and .bt files, and what holds for every format.
#include <doctest/doctest.h>

#include <memory_resource>

#include "reading.hpp"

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

    TEST_CASE("a loaded volume takes all its memory from the caller's allocator") {
        for (const auto& [name, file] : samples::all()) {
            std::pmr::unsynchronized_pool_resource memory;
            std::pmr::memory_resource* const usual = std::pmr::set_default_resource(std::pmr::null_memory_resource());
            const auto loaded = vw::tryLoad(bytesOf(file), {}, std::pmr::polymorphic_allocator<>(&memory));
            std::pmr::set_default_resource(usual);
            REQUIRE(loaded);
            CHECK(loaded->volume.get_allocator().resource() == &memory);
            CHECK(loaded->volume.view() == vw::load(bytesOf(file)).view());
        }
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
