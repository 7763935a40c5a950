// The library's types as text, with every digit, for the messages of failed checks.
#pragma once

#include <voxwalk/query/hit.hpp>
#include <voxwalk/walk.hpp>

#include <iomanip>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace voxwalk {

template <class T, int N>
std::ostream& operator<<(std::ostream& out, const Vec<T, N>& v) {
    out << std::setprecision(17) << '{' << v.x << ", " << v.y;
    if constexpr (N == 3) out << ", " << v.z;
    return out << '}';
}

template <class T, int N>
std::ostream& operator<<(std::ostream& out, const Box<T, N>& box) {
    return out << '{' << box.min << ", " << box.max << '}';
}

template <Line L>
std::ostream& operator<<(std::ostream& out, const L& line) {
    out << (RayLine<L> ? "Ray" : "Segment") << L::dimensions << (sizeof(ScalarOf<L>) == 4 ? "f{" : "d{");
    if constexpr (RayLine<L>) {
        return out << line.origin << ", " << line.direction << ", " << line.tMin << ", " << line.tMax << '}';
    } else {
        return out << line.from << ", " << line.to << '}';
    }
}

inline std::ostream& operator<<(std::ostream& out, Rules rules) {
    constexpr const char* ties[] = {"faceConnected", "diagonal", "supercover"};
    return out << '{' << ties[static_cast<int>(rules.ties)] << (rules.ends == Ends::open ? ", open}" : ", closed}");
}

template <class T, int N>
std::ostream& operator<<(std::ostream& out, const Visit<T, N>& visit) {
    return out << visit.cell << " through " << visit.normal << " from " << visit.tEnter << " to " << visit.tExit;
}

template <class T, class V>
std::ostream& operator<<(std::ostream& out, const Hit<T, V>& hit) {
    return hit ? out << hit.cell << " through " << hit.normal << " at " << hit.t : out << "a miss";
}

template <class T, int N>
std::ostream& operator<<(std::ostream& out, const std::vector<Vec<T, N>>& cells) {
    for (const Vec<T, N>& cell : cells) out << cell << ' ';
    return out;
}

}  // namespace voxwalk

namespace testing {

/// What is wrong, in words. It is empty if nothing is.
using Fault = std::string;

template <class... Parts>
std::string text(const Parts&... parts) {
    std::ostringstream out;
    (out << ... << parts);
    return out.str();
}

}  // namespace testing
