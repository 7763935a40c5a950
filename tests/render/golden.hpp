// Compares a picture with the one that is kept in golden/.
#pragma once

#include <doctest/doctest.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include "picture.hpp"

inline void save(const Picture<>& picture, const std::string& path) {
    REQUIRE(stbi_write_png(path.c_str(), picture.width, picture.height, 4, picture.pixels.data(), 0) != 0);
}

/// Where they differ, leaves NAME.actual.png and NAME.difference.png in the working folder.
inline void checkAgainstGolden(const Picture<>& actual, const std::string& name) {
    const std::string path = GOLDEN_FOLDER "/" + name + ".png";
    if (std::getenv("VOXWALK_RENEW_GOLDENS") != nullptr && vw::instructionSet() == vw::InstructionSet::portable) {
        save(actual, path);
    }
    vw::Vec2i size;
    stbi_uc* const bytes = stbi_load(path.c_str(), &size.x, &size.y, nullptr, 4);
    REQUIRE_MESSAGE(bytes != nullptr, path, " cannot be read");
    Picture<> golden{size.x, size.y};
    std::memcpy(golden.pixels.data(), bytes, golden.pixels.size() * sizeof(Rgba));
    stbi_image_free(bytes);
    REQUIRE(size == vw::Vec2i{actual.width, actual.height});

    Picture<> difference{size.x, size.y};
    int wrong = 0;
    for (std::size_t i = 0; i < actual.pixels.size(); ++i) {
        const bool differs = actual.pixels[i] != golden.pixels[i];
        const auto dim = static_cast<std::uint8_t>(golden.pixels[i][1] / 3);
        difference.pixels[i] = differs ? Rgba{255, 0, 255, 255} : Rgba{dim, dim, dim, 255};
        wrong += int{differs};
    }
    const std::string stem = std::filesystem::absolute(name).string();
    if (wrong > 0) {
        save(actual, stem + ".actual.png");
        save(difference, stem + ".difference.png");
    }
    CHECK_MESSAGE(wrong == 0, "see ", stem, ".difference.png; if the change is meant, run scripts/renew-goldens");
}
