// voxwalk's own format.
#include <doctest/doctest.h>

#include "reading.hpp"

namespace {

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
