// A volume as a NanoVDB grid. Its builder is compiled apart, by the host's compiler.
#pragma once

#include <cstdint>
#include <vector>

#include "scenes.hpp"

namespace bench {

/// The bytes of a grid of `std::int32_t`.
std::vector<std::uint8_t> nanoGridOf(const Scene& scene);

}  // namespace bench
