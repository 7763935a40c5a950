// The peers of the ray queries, behind one interface.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/rays.hpp"
#include "common/scenes.hpp"

namespace bench {

using FoundCells = std::vector<std::optional<vw::Vec3i>>;

/// One way to trace a scene. A library may have several under one name, and its best result counts.
struct Tracer {
    std::string name;

    /// Makes the run to time. That refers to the rays, and must not outlive them.
    std::function<std::function<void()>(const RaySet&)> makeRun;

    /// The first occupied cell of each ray. Under anyHit, any cell stands for a hit.
    std::function<FoundCells(const RaySet&)> answer;

    /// Whether to time it on a sample of the rays.
    bool isSlow = false;
};

inline constexpr const char* embreeSingle = "Embree single";
inline constexpr const char* embreeBest = "Embree best";

/// Those of Embree, NanoVDB, OpenVDB, OctoMap and the textbook loop that are installed and can hold `volume`.
std::vector<Tracer> peerTracers(const Volume& volume);

}  // namespace bench
