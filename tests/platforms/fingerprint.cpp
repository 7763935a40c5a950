// Runs a fixed workload on every supported instruction set, and prints a line for each: the set's name, a hash over the
// cells, times, placements, sweeps and a saved file, and the channels of a picture. scripts/check-platforms compares
// these lines.
#include <cstdint>
#include <cstdio>
#include <random>
#include <sstream>
#include <string_view>
#include <vector>
#include <voxwalk/io.hpp>
#include <voxwalk/voxwalk.hpp>

#include "../support/instruction_sets.hpp"

namespace vw = voxwalk;

namespace {

const vw::Box3i world{{-48, -48, -48}, {48, 48, 48}};

/// The same numbers everywhere, which the standard's distributions do not give.
class Numbers {
public:
    /// An integer in [-limit, limit).
    std::int64_t within(std::int64_t limit) {
        return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(2 * limit)) - limit;
    }

    vw::Vec3i cell(int limit) {
        return vw::Vec<std::int64_t, 3>{within(limit), within(limit), within(limit)}.as<int>();
    }

    /// A point around the world, in multiples of 2^-bits. Few bits make lines that tie.
    template <class T>
    vw::Vec<T, 3> point(int bits) {
        const std::int64_t scale = std::int64_t{1} << bits;
        const vw::Vec<std::int64_t, 3> steps{within(64 * scale), within(64 * scale), within(64 * scale)};
        return steps.as<T>() / static_cast<T>(scale);
    }

private:
    std::mt19937_64 engine_;
};

/// FNV-1a.
class Hash {
public:
    void add(const auto&... values) { (addBytes({reinterpret_cast<const char*>(&values), sizeof values}), ...); }

    void addBytes(std::string_view bytes) {
        for (const char byte : bytes) state_ = (state_ ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
    }

    [[nodiscard]] unsigned long long value() const { return state_; }

private:
    std::uint64_t state_ = 0xcbf29ce484222325;
};

vw::OctreeVolume<> scene() {
    Numbers numbers;
    vw::OctreeVolume<> volume;
    volume.fillBox({world.min, {48, -32, 48}}, {120, 160, 90});
    for (int i = 0; i < 3000; ++i) {
        const vw::Vec3i corner = numbers.cell(40);
        const auto colour = (numbers.cell(100) + vw::Vec3i::all(150)).as<std::uint8_t>();
        volume.fillBox({corner, corner + vw::Vec3i::all(i % 100 == 0 ? 8 : 1)}, {colour.x, colour.y, colour.z});
    }
    return volume;
}

template <class L>
void cast(const vw::OctreeVolume<>& volume, const std::vector<L>& lines, vw::Rules rules, Hash& hash) {
    std::vector<vw::Hit<vw::ScalarOf<L>, vw::Voxel>> hits(lines.size());
    std::vector<std::uint8_t> blocked(lines.size());
    vw::traceCells(volume, lines, hits, rules);
    vw::occluded(volume, lines, blocked, rules);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        for (const auto& visit : vw::walk(lines[i], world, rules))
            hash.add(visit.cell, visit.normal, visit.tEnter, visit.tExit);
        for (const auto& hit : {hits[i], vw::traceCell(volume, lines[i], rules)})
            hash.add(hit.cell, hit.normal, hit.t, hit.voxel);
        hash.add(blocked[i]);
    }
}

/// Rays into the volume at many placements, and conversions through a grid.
template <class T>
void place(const vw::OctreeVolume<>& volume, Numbers& numbers, Hash& hash) {
    for (int i = 0; i < 1000; ++i) {
        const vw::Vec3d axis = numbers.point<double>(i % 2 == 0 ? 0 : 45);
        const double angle = numbers.point<double>(i % 2 == 0 ? 0 : 45).x;
        const vw::Vec<T, 3> translation = numbers.point<T>(16);
        const auto rotation = i % 4 < 2 ? vw::Rotation<T>::fromQuaternion(angle, axis.x, axis.y, axis.z)
                                        : vw::Rotation<T>::about(axis, angle);
        const vw::Placement<T> placement(rotation, {T(0.1), T(0.7), T(1.3)}, translation);
        const vw::Segment<T, 3> line{numbers.point<T>(16), translation};
        const auto hit = vw::traceCell(volume, placement, line);
        hash.add(rotation, placement.boundsInWorld(world), hit.local.cell, hit.point, hit.normal, hit.t);

        const vw::Grid<T, 3> grid(translation, T(0.1));
        hash.add(grid.toCells(line), grid.toWorld(line.from), grid.toCells(grid.centreOf(numbers.cell(1000))));
    }
}

/// Boxes that slide through the volume, each starting a hair away from where its last move ended.
template <class T>
void slide(const vw::OctreeVolume<>& volume, Numbers& numbers, Hash& hash) {
    for (int i = 0; i < 300; ++i) {
        const vw::Vec<T, 3> corner = numbers.point<T>(i % 3 * 8);
        vw::Box<T, 3> box{corner, corner + vw::Vec<T, 3>{1, T(1.8), T(0.6)}};
        for (int move = 0; move < 4; ++move) {
            const vw::Vec<T, 3> motion = numbers.point<T>(i % 3 * 8);
            const auto swept = vw::sweep(volume, box, motion);
            const auto slid = vw::moveAndSlide(volume, box, motion);
            hash.add(swept.cell, swept.normal, swept.t, swept.box, slid.box, slid.normal);
            const vw::Vec<T, 3> hair = numbers.point<T>(0) / 32768;
            box = {slid.box.min + hair, slid.box.max + hair};
        }
    }
}

unsigned long long hashOfWorkload(const vw::OctreeVolume<>& volume) {
    Numbers numbers;
    std::vector<vw::Ray3f> rays;
    std::vector<vw::Segment3d> segments;
    for (const int bits : {0, 1, 16, 45}) {
        for (int i = 0; i < 500; ++i) {
            rays.push_back({numbers.point<float>(bits), numbers.point<float>(bits)});
            segments.push_back({numbers.point<double>(bits), numbers.point<double>(bits)});
        }
    }
    Hash hash;
    for (const vw::Ties ties : {vw::Ties::faceConnected, vw::Ties::diagonal, vw::Ties::supercover}) {
        for (const vw::Ends ends : {vw::Ends::open, vw::Ends::closed}) {
            cast(volume, rays, {ties, ends}, hash);
            cast(volume, segments, {ties, ends}, hash);
        }
    }
    place<float>(volume, numbers, hash);
    place<double>(volume, numbers, hash);
    slide<float>(volume, numbers, hash);
    slide<double>(volume, numbers, hash);
    std::stringstream file;
    vw::save(file, volume);
    hash.addBytes(file.str());
    hash.add(vw::load(file) == volume);
    return hash.value();
}

std::vector<std::uint8_t> picture(const vw::OctreeVolume<>& volume) {
    constexpr int width = 96;
    constexpr int height = 64;
    vw::RenderSettings settings;
    settings.camera = vw::Camera::lookAt({110, 60, 90}, {0, -10, 0}, {0, 1, 0});
    settings.lights = {vw::LightSource::directional({1, 3, 2}),
                       vw::LightSource::point({0, 60, 0}, {1, 0.8f, 0.6f}, 2000)};
    settings.samples = 2;
    settings.occlusionDistance = 20;
    std::vector<std::uint8_t> channels(width * height * 3);
    vw::render(volume, settings, {channels.data(), width, height, vw::PixelFormat::rgb});
    return channels;
}

}  // namespace

int main() {
    const vw::OctreeVolume<> volume = scene();
    for (const auto& [set, name] : testing::instructionSets) {
        if (!vw::useInstructionSet(set)) continue;
        std::printf("%s h%016llx", name, hashOfWorkload(volume));
        for (const int channel : picture(volume)) std::printf(" %d", channel);
        std::printf("\n");
    }
}
