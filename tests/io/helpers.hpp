// What the tests of reading and of saving share.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>
#include <string>

namespace fs = std::filesystem;

inline doctest::String mentioning(const std::string& message) { return message.c_str(); }

#define CHECK_MENTIONS(message, words) CHECK(mentioning(message) == doctest::Contains(words))

inline std::string contentsOf(const fs::path& path) {
    std::ostringstream contents;
    contents << std::ifstream(path, std::ios::binary).rdbuf();
    return contents.str();
}

struct ScratchFolder {
    fs::path path = fs::temp_directory_path() / ("voxwalk-test-" + std::to_string(std::random_device()()));

    ScratchFolder() { fs::create_directory(path); }
    ~ScratchFolder() {
        std::error_code ignored;
        fs::remove_all(path, ignored);
    }

    [[nodiscard]] auto fileCount() const { return std::distance(fs::directory_iterator(path), {}); }
};
