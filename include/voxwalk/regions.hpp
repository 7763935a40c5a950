/// @file
/// What a destructible world asks of a region: its surface as quads, and the pieces that have come loose.
#pragma once

#include "octree.hpp"
#include "regions/islands.hpp"
#include "regions/quads.hpp"
