// Short ways to load a file and say what came of it.
#pragma once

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

namespace vw = voxwalk;
namespace vox = samples::vox;
using samples::bytesOf;
using samples::ints;
using samples::saved;
using vox::Dictionary;
using namespace std::string_literals;

/// Cells, and the red of each.
using Reds = std::map<std::array<int, 3>, int>;

inline Reds redsOf(const std::string& file) {
    Reds reds;
    vw::load(bytesOf(file)).forEachCell([&](vw::Vec3i cell, vw::Voxel voxel) {
        reds[{cell.x, cell.y, cell.z}] = voxel.r;
    });
    return reds;
}

/// A scene in which each colour index is its own red.
inline Reds redsOfScene(const std::string& chunks, int version = 150) {
    return redsOf(vox::file(chunks + vox::redPalette(), version));
}

inline std::string refusal(const std::string& file, const vw::LoadLimits& limits = {}) {
    const auto result = vw::tryLoad(bytesOf(file), limits);
    return result ? "it was accepted" : result.error().message();
}

inline std::string replaced(std::string text, const std::string& old, const std::string& by) {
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
