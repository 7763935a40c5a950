// Files for the tests and the fuzzers' seeds, encoded here from the formats' descriptions and not by the library.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>
#include <voxwalk/io.hpp>

namespace samples {

namespace vw = voxwalk;

inline std::span<const std::byte> bytesOf(const std::string& file) { return std::as_bytes(std::span(file)); }

template <class Source>
std::string saved(const Source& volume, const vw::SaveOptions& options = {}) {
    std::ostringstream stream;
    vw::save(stream, volume, options);
    return stream.str();
}

/// Little-endian 32-bit integers.
inline std::string ints(const std::vector<std::int64_t>& values) {
    std::string out;
    for (const std::int64_t value : values) {
        for (int byte = 0; byte < 4; ++byte) out += static_cast<char>(value >> 8 * byte & 0xff);
    }
    return out;
}

/// CRC-32, a bit at a time.
inline std::uint32_t crc32(const std::string& bytes) {
    std::uint32_t crc = ~0u;
    for (const char byte : bytes) {
        crc ^= static_cast<std::uint8_t>(byte);
        for (int bit = 0; bit < 8; ++bit) crc = (crc & 1) != 0 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    }
    return ~crc;
}

/// A .vxw file, given all but its checksum, with its tree's length put right.
inline std::string sealed(std::string file) {
    const std::int64_t treeStart = file.size() > 8 && file[8] == 1 ? 80 : 96;  // by its version
    if (std::ssize(file) >= treeStart) file.replace(16, 8, ints({std::ssize(file) - treeStart, 0}));
    return file + ints({crc32(file)});
}

namespace vox {

using Dictionary = std::map<std::string, std::string>;

inline std::string encoded(const Dictionary& pairs) {
    std::string out = ints({std::ssize(pairs)});
    for (const auto& [key, value] : pairs)
        out.append(ints({std::ssize(key)})).append(key).append(ints({std::ssize(value)})).append(value);
    return out;
}

inline std::string chunk(const std::string& id, const std::string& content) {
    return id + ints({std::ssize(content), 0}) + content;
}

inline std::string file(const std::string& chunks, int version = 150) {
    return "VOX " + ints({version}) + "MAIN" + ints({0, std::ssize(chunks)}) + chunks;
}

struct Cell {
    std::uint8_t x, y, z, index;
};

inline std::string model(const vw::Vec3i& size, const std::vector<Cell>& cells) {
    std::string voxels = ints({std::ssize(cells)});
    for (const Cell& cell : cells) voxels += {char(cell.x), char(cell.y), char(cell.z), char(cell.index)};
    return chunk("SIZE", ints({size.x, size.y, size.z})) + chunk("XYZI", voxels);
}

/// A model of one cell.
inline std::string dot(std::uint8_t index = 1) { return model({1, 1, 1}, {{0, 0, 0, index}}); }

/// Index i has the colour (i, 0, 0).
inline std::string redPalette() {
    std::string colours;
    for (int entry = 0; entry < 256; ++entry) colours += {char(entry + 1), 0, 0, char(255)};
    return chunk("RGBA", colours);
}

inline std::string transform(int id, int child, const std::vector<Dictionary>& frames = {{}},
                             const Dictionary& attributes = {}, int layer = 0) {
    std::string content = ints({id}) + encoded(attributes) + ints({child, -1, layer, std::ssize(frames)});
    for (const Dictionary& frame : frames) content += encoded(frame);
    return chunk("nTRN", content);
}

/// A transform with one frame.
inline std::string moved(int id, int child, const std::string& by, const std::string& rotation = "4") {
    return transform(id, child, {Dictionary{{"_t", by}, {"_r", rotation}}});
}

inline std::string group(int id, const std::vector<std::int64_t>& children) {
    return chunk("nGRP", ints({id, 0, std::ssize(children)}) + ints(children));
}

inline std::string shape(int id, int number) { return chunk("nSHP", ints({id, 0, 1, number, 0})); }

/// Groups that each hold the next one twice, so that node `levels` is reached by 2^levels paths.
inline std::string doublings(int levels) {
    std::string chunks;
    for (int id = 0; id < levels; ++id) chunks += group(id, {id + 1, id + 1});
    return chunks;
}

/// Every kind of chunk that means something, and one that does not.
inline std::string scene() {
    return file(model({2, 3, 1}, {{0, 0, 0, 1}, {1, 2, 0, 2}}) + dot(3) + transform(0, 1) + group(1, {2, 4, 5}) +
                    moved(2, 3, "10 -20 3", "17") + shape(3, 0) + moved(4, 3, "-1 0 0") +
                    transform(5, 6, {Dictionary{{"_f", "2"}}}, {{"_name", "lamp"}}, 1) + shape(6, 1) +
                    chunk("LAYR", ints({1}) + encoded({{"_hidden", "0"}}) + ints({-1})) + chunk("rCAM", "unknown") +
                    chunk("MATL", ints({3}) + encoded({{"_type", "_emit"}, {"_emit", "0.5"}})) + redPalette(),
                200);
}

}  // namespace vox

/// Overlapping boxes and single cells inside `within`, with voxels from `voxelFor(number below voxelCount)`.
template <class MakeVoxel>
auto clutter(unsigned seed, const vw::Box3i& within, unsigned voxelCount, MakeVoxel voxelFor) {
    std::mt19937 random(seed);
    const auto below = [&](std::int64_t limit) { return static_cast<std::int32_t>(random() % std::uint64_t(limit)); };
    const auto inside = [&](const vw::Box3i& box) {
        return box.min + vw::Vec3i::from([&](int i) { return below(box.extent()[i]); });
    };
    vw::OctreeVolume<decltype(voxelFor(0))> volume;
    for (int round = 0; round < 8; ++round) {
        const vw::Vec3i corner = inside(within);
        const vw::Box3i box{corner, inside({corner, within.max}) + vw::Vec3i::all(1)};
        volume.fillBox(box, voxelFor(below(voxelCount)));
        const vw::Box3i patch = intersection(within, {corner, corner + vw::Vec3i::all(6)});
        for (int edit = below(200); edit > 0; --edit) {
            const vw::Vec3i cell = inside(patch);
            volume.putCell(cell, voxelFor(below(voxelCount)));
            if (edit % 3 == 0) volume.eraseCell(inside(patch));
        }
    }
    return volume;
}

inline vw::Voxel colour(int number) {
    return {std::uint8_t(number), std::uint8_t(number >> 8), 7, std::uint8_t(number % 5 == 0 ? number : 0)};
}

inline vw::OctreeVolume<> uncolouredClutter(unsigned seed, const vw::Box3i& within) {
    return clutter(seed, within, 1, [](int) { return vw::uncolouredVoxel; });
}

/// The runs of a .binvox file for the cells of `volume` from 0 up to `size`.
inline std::string binvoxRuns(const vw::OctreeVolume<>& volume, const vw::Vec3i& size) {
    std::string runs;
    for (int index = 0; index < size.x * size.y * size.z; ++index) {
        const char value = volume.getCell({index / size.y / size.z, index % size.y, index / size.y % size.z}) ? 1 : 0;
        if (runs.empty() || runs[runs.size() - 2] != value || runs.back() == char(255)) runs += {value, 0};
        runs.back() = char(std::uint8_t(runs.back()) + 1);
    }
    return runs;
}

inline std::string binvox(const vw::OctreeVolume<>& volume, const vw::Vec3i& size) {
    return "#binvox 1\ndim " + std::to_string(size.x) + " " + std::to_string(size.z) + " " + std::to_string(size.y) +
           "\ntranslate 1 2 3\nscale 10\ndata\n" + binvoxRuns(volume, size);
}

/// The body of a .bt file, and its count of nodes.
struct OctoMapTree {
    std::string body;
    int nodes = 1;

    explicit OctoMapTree(const vw::OctreeVolume<>& volume) { addNode(volume, vw::Vec3i::all(-32768), 32768); }

    void addNode(const vw::OctreeVolume<>& volume, const vw::Vec3i& corner, int half) {
        std::vector<vw::Vec3i> inner;
        int bits = 0;
        for (int child = 0; child < 8; ++child) {
            const vw::Vec3i low = corner + vw::Vec3i{child & 1, child >> 1 & 1, child >> 2} * half;
            std::int64_t cells = 0;
            volume.forEachRegion({low, low + vw::Vec3i::all(half)}, [&](const vw::Box3i& region, vw::Voxel) {
                cells += region.extent().x * region.extent().y * region.extent().z;
            });
            const int unknownOrFree = child % 2;
            const int kind = cells == 0 ? unknownOrFree : cells == std::int64_t{half} * half * half ? 2 : 3;
            bits |= kind << 2 * child;
            nodes += kind != 0 ? 1 : 0;
            if (kind == 3) inner.push_back(low);
        }
        body += {char(bits & 0xff), char(bits >> 8)};
        for (const vw::Vec3i& low : inner) addNode(volume, low, half / 2);
    }
};

inline std::string bt(const std::string& body, int nodes) {
    return "# Octomap OcTree binary file\n# a comment\nid OcTree\nsize " + std::to_string(nodes) +
           "\nres 0.25\ndata\n" + body;
}

inline std::string bt(const vw::OctreeVolume<>& volume) {
    const OctoMapTree tree(volume);
    return bt(tree.body, tree.nodes);
}

inline std::string legacyBt(const vw::OctreeVolume<>& volume) {
    const OctoMapTree tree(volume);
    const std::string oneQuarter = ints({0, 0x3fd00000});
    return ints({3}) + oneQuarter + ints({tree.nodes}) + tree.body;
}

/// What version1.vxw and version2.vxw hold: every tag of the format, and both ends of the index range.
/// It must never change.
inline vw::OctreeVolume<> version1Volume() {
    vw::OctreeVolume<> volume;
    volume.fillBox({{-64, -64, -64}, {64, 1, 0}}, {10, 20, 30, 0});
    for (int x = 0; x < 8; ++x) {
        for (int y = 0; y < 4; ++y) {
            for (int z = 0; z < 4; ++z)
                volume.putCell({x, y, z}, {std::uint8_t(x < 4 ? z % 3 : x + 4 * y + 16 * z), 0, 0, 9});
        }
    }
    volume.putCell(vw::Vec3i::all(-vw::indexLimit), {1, 2, 3, 4});
    volume.putCell(vw::Vec3i::all(vw::indexLimit - 1), {5, 6, 7, 8});
    return volume;
}

/// Small valid files, by names that end in their format.
inline std::map<std::string, std::string> all() {
    const auto map = uncolouredClutter(1, {{-5, -6, -4}, {6, 5, 7}});
    const auto model = clutter(2, {{-3, 0, 0}, {3, 4, 4}}, 5, colour);
    std::ostringstream written;
    std::ignore = vw::saveVox(written, model);
    return {{"scene.vox", vox::scene()},
            {"plain.vox", vox::file(vox::model({3, 3, 3}, {{0, 1, 2, 7}, {2, 2, 2, 250}}))},
            {"shared.vox", vox::file(vox::dot() + vox::doublings(4) + vox::shape(4, 0))},
            {"written.vox", written.str()},
            {"grid.binvox", binvox(uncolouredClutter(3, {{}, {9, 18, 5}}), {9, 18, 5})},
            {"map.bt", bt(map)},
            {"legacy.bt", legacyBt(map)},
            {"model.vxw", saved(model)},
            {"version1.vxw", saved(version1Volume())}};
}

}  // namespace samples
