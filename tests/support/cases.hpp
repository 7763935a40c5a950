// The lines of the conformance cases, for tests that compare with the host's answers.
#pragma once

#include <voxwalk/walk.hpp>

#include <concepts>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace testing {

namespace vw = voxwalk;

template <class L>
struct Walked {
    L line;
    vw::Box3i bounds;
    vw::Rules rules;
};

/// The cases of one line type, without the cells that they expect: the host's conformance test checks those.
template <class L>
std::vector<Walked<L>> readCases(const std::vector<std::string>& paths) {
    using T = vw::ScalarOf<L>;
    std::vector<Walked<L>> cases;
    for (const std::string& path : paths) {
        std::ifstream file(path);
        for (std::string text; std::getline(file, text);) {
            std::istringstream in(text);
            std::string word[13];
            for (std::string& each : word) in >> each;
            if ((word[1] == "ray") != vw::RayLine<L> || (word[2] == "f32") != std::same_as<T, float>) continue;
            const auto real = [&](int i) { return static_cast<T>(std::strtod(word[5 + i].c_str(), nullptr)); };
            Walked<L> given{{{real(0), real(1), real(2)}, {real(3), real(4), real(5)}}, {}, {}};
            if constexpr (vw::RayLine<L>) given.line = {given.line.origin, given.line.direction, real(6), real(7)};
            if (word[3] != "faceConnected")
                given.rules.ties = word[3] == "diagonal" ? vw::Ties::diagonal : vw::Ties::supercover;
            if (word[4] == "closed") given.rules.ends = vw::Ends::closed;
            for (vw::Vec3i* corner : {&given.bounds.min, &given.bounds.max}) in >> corner->x >> corner->y >> corner->z;
            cases.push_back(given);
        }
    }
    return cases;
}

}  // namespace testing
