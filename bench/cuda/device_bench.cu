// Batches on a GPU beside NanoVDB's hierarchical DDA, with each one's wrong cells counted against the host's answers.
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>
#include <voxwalk/cuda.hpp>

#include "common/nano.hpp"
#include "common/nano_grid.hpp"
#include "common/rays.hpp"
#include "common/report.hpp"

namespace bench {
namespace {

using vw::cuda::DeviceArray;
using Hit = vw::Hit<float, vw::Voxel>;

/// NanoVDB writes less than voxwalk does: a cell, with no normal, time or voxel, or else a flag.
template <class Method>
__global__ void findEach(const nano::Grid* grid, const vw::Ray3f* rays, vw::Vec3i* cells, std::uint8_t* flags,
                         std::size_t count) {
    const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i >= count) return;
    nano::Reader reader = grid->getAccessor();
    nanovdb::Coord cell;
    const bool found = Method::find(reader, nano::toRay(rays[i]), cell);
    if (flags != nullptr) {
        flags[i] = found;
    } else {
        cells[i] = found ? vw::Vec3i{cell[0], cell[1], cell[2]} : Hit{}.cell;
    }
}

class Race {
public:
    Race(const vw::cuda::DeviceVolume<>& volume, const nano::Grid* grid, const RaySet& set)
        : volume_(volume), grid_(grid), rays_(set.rays), hits_(count()), cells_(count()), flags_(count()) {}

    [[nodiscard]] std::size_t count() const { return rays_.size(); }

    void runOurs(bool anyHit) const {
        if (anyHit) {
            vw::cuda::occluded(volume_, rays_.data(), flags_.data(), count());
        } else {
            vw::cuda::traceCells(volume_, rays_.data(), hits_.data(), count());
        }
        vw::cuda::check(cudaDeviceSynchronize(), "tracing");
    }

    template <class Method>
    void runNano(bool anyHit) const {
        constexpr unsigned threads = 128;
        findEach<Method><<<static_cast<unsigned>((count() + threads - 1) / threads), threads>>>(
            grid_, rays_.data(), cells_.data(), anyHit ? flags_.data() : nullptr, count());
        vw::cuda::check(cudaGetLastError(), "launching NanoVDB");
        vw::cuda::check(cudaDeviceSynchronize(), "running NanoVDB");
    }

    [[nodiscard]] std::size_t ourWrong(const std::vector<Hit>& exact) const {
        runOurs(false);
        runOurs(true);
        const std::vector<Hit> hits = hits_.toHost();
        const std::vector<std::uint8_t> flags = flags_.toHost();
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < count(); ++i) wrong += hits[i] != exact[i] || (flags[i] == 1) != bool(exact[i]);
        return wrong;
    }

    template <class Method>
    [[nodiscard]] std::size_t nanoWrong(const std::vector<Hit>& exact) const {
        runNano<Method>(false);
        const std::vector<vw::Vec3i> cells = cells_.toHost();
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < count(); ++i) wrong += cells[i] != exact[i].cell;
        return wrong;
    }

private:
    const vw::cuda::DeviceVolume<>& volume_;
    const nano::Grid* grid_;
    DeviceArray<vw::Ray3f> rays_;
    DeviceArray<Hit> hits_;
    DeviceArray<vw::Vec3i> cells_;
    DeviceArray<std::uint8_t> flags_;
};

void measure(Report& report) {
    constexpr double rayScale = 3;  // some five million camera rays, to fill a large GPU
    const Options& options = report.options;
    report.section("Million rays a second on the GPU, and wrong cells a million", 2);
    std::printf("  %-18s %17s %17s %17s\n", "", "voxwalk", "NanoVDB HDDA", "NanoVDB nested");
    for (const std::string& name : options.scenes) {
        const Scene scene = makeScene(name, options.seed, options.scale);
        const Volume volume = buildVolume(scene);
        const vw::cuda::DeviceVolume copy(volume);
        const DeviceArray<std::uint8_t> grid(nanoGridOf(scene));
        for (const RaySet& set : makeRays(volume, options.seed, rayScale * options.scale)) {
            if (set.rays.empty()) continue;
            const std::string row = name + " " + set.name;
            const Race track(copy, reinterpret_cast<const nano::Grid*>(grid.data()), set);
            const std::vector<double> seconds =
                race(row,
                     {{"voxwalk", [&] { track.runOurs(set.anyHit); }, track.count(), {}, true},
                      {"HDDA", [&] { track.runNano<nano::FirstActive>(set.anyHit); }, track.count(), {}, true},
                      {"nested", [&] { track.runNano<nano::ByLevels>(set.anyHit); }, track.count(), {}, true}},
                     options);
            std::vector<Hit> exact(track.count());
            vw::traceCells(volume, set.rays, exact);
            const std::size_t wrong[] = {track.ourWrong(exact), track.nanoWrong<nano::FirstActive>(exact),
                                         track.nanoWrong<nano::ByLevels>(exact)};
            std::printf("  %-18s", row.c_str());
            for (std::size_t i = 0; i < seconds.size(); ++i) {
                std::printf(" %9.0f %7.0f", 1e-6 / seconds[i], 1e6 * double(wrong[i]) / double(track.count()));
            }
            std::printf("\n");
            report.record("voxwalk / NanoVDB HDDA", row, seconds[1] / seconds[0]);
            report.record("voxwalk / NanoVDB nested", row, seconds[2] / seconds[0]);
            report.addWrong(row, wrong[0]);
        }
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::runProgram(argc, argv,
                             {.description = "Times batches on a GPU beside NanoVDB.",
                              .scenes = {bench::sceneNames.begin(), bench::sceneNames.end()}},
                             bench::measure);
}
