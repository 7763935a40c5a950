/// @file
/// An occupancy map for range scans, with OctoMap's sensor model and its files.
#pragma once

#include "io.hpp"
#include "map/files.hpp"
#include "map/occupancy_map.hpp"
