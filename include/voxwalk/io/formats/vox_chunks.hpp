// The chunks of a MagicaVoxel file, read into models, a palette and a scene graph.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "../../geometry/vec.hpp"
#include "../../octree/voxel.hpp"
#include "../../support/integers.hpp"
#include "../../support/joined.hpp"
#include "../bytes.hpp"
#include "../text.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::vox {

inline constexpr std::string_view signature = "VOX ";

/// The bytes before MAIN's children: the signature, the version and MAIN's own header.
inline constexpr std::size_t headerBytes = 20;

using Point = Vec<std::int64_t, 3>;

/// A rotation or mirror that keeps to the axes, and then a translation.
struct Transform {
    Vec3i column{0, 1, 2};  ///< Where each row of the matrix has its one nonzero entry.
    Point sign{1, 1, 1};    ///< Those entries.
    Point translation;

    [[nodiscard]] Point operator()(const Point& point) const noexcept {
        return Point::from([&](int row) { return sign[row] * point[column[row]] + translation[row]; });
    }

    /// First `inner`, then this.
    [[nodiscard]] Transform after(const Transform& inner) const noexcept {
        return {Vec3i::from([&](int row) { return inner.column[column[row]]; }),
                Point::from([&](int row) { return sign[row] * inner.sign[column[row]]; }), (*this)(inner.translation)};
    }
};

struct Model {
    Vec3i size;
    std::optional<std::string_view> voxels;  ///< Four bytes each: x, y, z and the colour index.
    std::size_t offset = 0;
    std::size_t regions = 0;  ///< How many cubes of 16 x 16 x 16 hold a voxel.
};

/// A transform, a group or a shape.
struct Node {
    Transform transform;
    std::vector<std::int32_t> children;
    std::optional<std::int32_t> model;
    std::optional<std::int32_t> layer;
    bool isHidden = false;
    std::size_t offset = 0;
};

using Palette = std::array<Voxel, 256>;

/// The colours of a file with no RGBA chunk.
constexpr Palette defaultPalette() noexcept {
    Palette palette{};
    const auto level = [](std::size_t step) { return static_cast<std::uint8_t>(255 - 51 * (step % 6)); };
    for (std::size_t i = 0; i < 215; ++i) palette[i + 1] = {level(i / 36), level(i / 6), level(i), 0};
    std::size_t index = 216;
    for (const Voxel ramp : {Voxel{1, 0, 0, 0}, Voxel{0, 1, 0, 0}, Voxel{0, 0, 1, 0}, Voxel{1, 1, 1, 0}}) {
        for (const int value : {238, 221, 187, 170, 136, 119, 85, 68, 34, 17}) {
            palette[index++] = {std::uint8_t(ramp.r * value), std::uint8_t(ramp.g * value),
                                std::uint8_t(ramp.b * value), 0};
        }
    }
    return palette;
}

struct Document {
    std::int32_t version = 0;
    std::vector<Model> models;
    Palette palette = defaultPalette();
    std::map<std::int32_t, Node> nodes;
    std::set<std::int32_t> hiddenLayers;
};

/// Pairs of strings, left where they lie in the file.
class Dictionary {
public:
    explicit Dictionary(Input& input) : count_(input.read<std::uint32_t>()), pairs_(input) {
        for (std::uint64_t i = 0; i < 2 * std::uint64_t{count_} && input.ok(); ++i) readString(input);
    }

    /// The value of `key`; empty if there is none.
    [[nodiscard]] std::string_view operator[](std::string_view key) const {
        Input input = pairs_;
        for (std::uint32_t i = 0; i < count_ && input.ok(); ++i) {
            const bool isWanted = readString(input) == key;
            if (const std::string_view value = readString(input); isWanted) return value;
        }
        return {};
    }

    /// Leaves `numbers` as they are if there is no such key.
    template <class... Number>
    void get(std::string_view key, Number&... numbers) {
        const std::string_view value = (*this)[key];
        if (!value.empty() && !parseNumbers(value, numbers...)) refuse(key);
    }

    void refuse(std::string_view key) { pairs_.refuse(joined("the attribute ", key, " has a bad value")); }

    [[nodiscard]] bool isHidden() const { return (*this)["_hidden"] == "1"; }

private:
    static std::string_view readString(Input& input) { return input.take(input.read<std::uint32_t>()); }

    std::uint32_t count_;
    Input pairs_;
};

inline Transform transformOf(Dictionary& frame) {
    Vec3i translation;
    frame.get("_t", translation.x, translation.y, translation.z);
    int bits = 4;
    frame.get("_r", bits);
    const int first = bits & 3;
    const int second = bits >> 2 & 3;
    if (bits < 0 || bits > 255 || first == 3 || second == 3 || first == second) {
        frame.refuse("_r");
        return {};
    }
    const auto signOf = [&](int row) { return std::int64_t{(bits >> (4 + row) & 1) != 0 ? -1 : 1}; };
    return {{first, second, 3 - first - second}, Point::from(signOf), translation};
}

/// Tells which of the frames of an animation, in any order, is the earliest so far.
class EarliestFrame {
public:
    [[nodiscard]] bool is(Dictionary& frame) {
        std::int32_t number = 0;
        frame.get("_f", number);
        if (number >= earliest_) return false;
        earliest_ = number;
        return true;
    }

private:
    std::int64_t earliest_ = std::int64_t{1} << 32;
};

inline void readTransform(Input& chunk, Node& node) {
    node.children = {chunk.read<std::int32_t>()};
    chunk.read<std::int32_t>();  // reserved
    node.layer = chunk.read<std::int32_t>();
    EarliestFrame earliest;
    for (auto left = chunk.read<std::uint32_t>(); left > 0 && chunk.ok(); --left) {
        if (Dictionary frame(chunk); earliest.is(frame)) node.transform = transformOf(frame);
    }
}

inline void readGroup(Input& chunk, Node& node) {
    for (auto left = chunk.read<std::uint32_t>(); left > 0 && chunk.ok(); --left) {
        node.children.push_back(chunk.read<std::int32_t>());
    }
}

inline void readShape(Input& chunk, Node& node) {
    EarliestFrame earliest;
    for (auto left = chunk.read<std::uint32_t>(); left > 0 && chunk.ok(); --left) {
        const auto model = chunk.read<std::int32_t>();
        if (Dictionary frame(chunk); earliest.is(frame)) node.model = model;
    }
}

/// Adds the node with the fields that all kinds share.
inline Node& readNode(Input& chunk, Document& document) {
    const std::size_t offset = chunk.offset();
    const auto [entry, isNew] = document.nodes.try_emplace(chunk.read<std::int32_t>());
    if (!isNew) chunk.refuse(joined("node ", entry->first, " is defined twice"), offset);
    entry->second.offset = offset;
    entry->second.isHidden = Dictionary(chunk).isHidden();
    return entry->second;
}

inline void readSize(Input& chunk, Document& document) {
    const std::size_t offset = chunk.offset();
    const auto size = chunk.read<Vec3i>();
    if (size.x < 0 || size.y < 0 || size.z < 0) chunk.refuse("a model has a negative size", offset);
    document.models.push_back({size, std::nullopt, offset});
}

inline void readVoxels(Input& chunk, Document& document) {
    if (document.models.empty() || document.models.back().voxels) return chunk.refuse("an XYZI chunk has no SIZE");
    const std::string_view voxels = chunk.take(4 * std::uint64_t{chunk.read<std::uint32_t>()});
    std::bitset<4096> regions;
    for (std::size_t at = 0; at < voxels.size(); at += 4) {
        const auto sixteenth = [&](std::size_t i) {
            return std::size_t{static_cast<std::uint8_t>(voxels[at + i])} / 16;
        };
        regions[sixteenth(0) + 16 * sixteenth(1) + 256 * sixteenth(2)] = true;
    }
    document.models.back().voxels = voxels;
    document.models.back().regions = regions.count();
}

inline void readColours(Input& chunk, Palette& palette) {
    for (std::size_t index = 1; index < palette.size(); ++index) {
        const auto colour = chunk.read<Voxel>();
        palette[index] = {colour.r, colour.g, colour.b, palette[index].illumination};
    }
}

/// Of all that a material says, a Voxel has room only for how much it glows.
inline void readMaterial(Input& chunk, Palette& palette) {
    const auto index = chunk.read<std::uint32_t>();
    const Dictionary material(chunk);
    if (index >= palette.size() || material["_type"] != "_emit") return;
    double emission = 0;
    if (parseNumbers(material["_emit"], emission) || parseNumbers(material["_weight"], emission)) {
        palette[index].illumination = static_cast<std::uint8_t>(clamped(emission * 255 + 0.5, 0.0, 255.0));
    }
}

inline void readChunk(std::string_view id, Input& chunk, Document& document) {
    if (id == "SIZE") return readSize(chunk, document);
    if (id == "XYZI") return readVoxels(chunk, document);
    if (id == "RGBA") return readColours(chunk, document.palette);
    if (id == "MATL") return readMaterial(chunk, document.palette);
    if (id == "nTRN") return readTransform(chunk, readNode(chunk, document));
    if (id == "nGRP") return readGroup(chunk, readNode(chunk, document));
    if (id == "nSHP") return readShape(chunk, readNode(chunk, document));
    if (id == "LAYR") {
        const auto layer = chunk.read<std::int32_t>();
        if (Dictionary(chunk).isHidden()) document.hiddenLayers.insert(layer);
    }
}

inline Document readDocument(Input& input) {
    Document document;
    input.take(signature.size());
    document.version = input.read<std::int32_t>();
    if (input.take(4) != "MAIN") input.refuse("the MAIN chunk is missing", 8);
    const auto mainBytes = input.read<std::uint32_t>();
    const auto promisedBytes = input.read<std::uint32_t>();
    input.take(mainBytes);

    while (input.ok() && !input.rest().empty()) {
        const std::string_view id = input.take(4);
        const auto contentBytes = input.read<std::uint32_t>();
        input.read<std::uint32_t>();  // its children, if any, follow as chunks like all others
        Input chunk = input.section(contentBytes, "a chunk is too short for what it says it holds");
        readChunk(id, chunk, document);
    }
    // Only MAIN's size shows a cut between two chunks. Some exporters write 0 there, and some count the header in it,
    // so it is held against the whole file. Any chunk that changes the picture is longer than that header.
    if (promisedBytes > input.offset()) input.refuse("the file is cut off between two chunks");
    return document;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::vox
