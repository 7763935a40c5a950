// The libFuzzer targets, one for each reader, in one program: see scripts/fuzz.
// FUZZ_FORMAT in the environment is vox, binvox, bt, vxw or map. That format's seeds are written to the folder
// FUZZ_SEEDS.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include <voxwalk/map.hpp>

#include "samples.hpp"

namespace {

namespace vw = voxwalk;

std::string_view fuzzedFormat;

void require(bool holds) {
    if (!holds) std::abort();
}

/// The file that the fuzzer's bytes stand for. Empty if they are meant for another reader.
std::string fileFor(std::string_view format, const std::string& bytes) {
    if (format == "vox" && bytes.starts_with("VOX ")) return bytes;
    if (format == "binvox" && bytes.starts_with("#binvox")) return bytes;
    if ((format == "bt" || format == "map") && (bytes.starts_with("# Octomap") || bytes.starts_with('\3')))
        return bytes;
    if (format != "vxw" || !bytes.starts_with("\x89VXW")) return {};
    // A mutation all but never gets past the checksum, so that is put right unless the last byte is 0.
    return bytes.back() == 0 ? bytes : samples::sealed(bytes.substr(0, bytes.size() - 4));
}

/// A file is refused with a place in it, or gives a volume that is saved and loaded unchanged.
template <class V>
void check(const std::string& file) {
    const vw::LoadLimits limits{.instances = 1000, .instancedCells = 10000, .memoryBytes = 1 << 20};
    const auto loaded = vw::tryLoad<V>(samples::bytesOf(file), limits);
    if (!loaded) return require(loaded.error().offset() && *loaded.error().offset() <= file.size());
    const std::string copy = samples::saved(loaded->volume, {loaded->grid, loaded->up});
    const auto again = vw::tryLoad<V>(samples::bytesOf(copy));
    require(again && again->volume == loaded->volume && again->grid == loaded->grid);
}

/// The same for the readers of maps.
void checkMap(const std::string& file) {
    const auto loaded = vw::tryLoadMap(samples::bytesOf(file), {.memoryBytes = 1 << 17});
    if (!loaded) return require(loaded.error().offset() && *loaded.error().offset() <= file.size());

    std::stringstream copy;
    require(vw::trySaveOt(copy, *loaded).has_value());
    const auto again = vw::tryLoadMap(copy);
    require(again && again->notFree() == loaded->notFree() && again->occupied() == loaded->occupied());
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int*, char***) {
    const char* const format = std::getenv("FUZZ_FORMAT");
    require(format != nullptr);
    fuzzedFormat = format;
    if (const char* const folder = std::getenv("FUZZ_SEEDS")) {
        auto seeds = samples::all();
        const auto wideVoxel = [](int number) { return std::uint64_t(number); };
        seeds["wide.vxw"] = samples::saved(samples::clutter(1, {{}, {8, 4, 4}}, 9, wideVoxel));
        // The other .bt samples are free out to the ends of the keys, which is more than a map may hold.
        std::string nodes;
        for (int depth = 0; depth < 15; ++depth) nodes += {'\3', '\0'};
        seeds["three-cells.bt"] = samples::bt(nodes + "\x09\x01", 19);
        std::ostringstream full;
        vw::saveOt(full, vw::loadMap(samples::bytesOf(seeds["three-cells.bt"])));
        seeds["map.ot"] = full.str();
        for (const auto& [name, file] : seeds) {
            if (fileFor(fuzzedFormat, file).empty()) continue;
            std::ofstream(std::filesystem::path(folder) / name, std::ios::binary) << file;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string file = fileFor(fuzzedFormat, {data, data + size});
    if (file.empty()) return -1;
    fuzzedFormat == "map" ? checkMap(file) : check<vw::Voxel>(file);
    if (fuzzedFormat == "vxw") check<std::uint64_t>(file);
    return 0;
}
// NOLINTEND(readability-identifier-naming)
