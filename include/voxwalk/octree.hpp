/// @file
/// The editable OctreeVolume and the queries on it.
#pragma once

#include "octree/volume.hpp"
#include "query/all_hits.hpp"
#include "query/placed.hpp"
#include "collide/sweep.hpp"
#include "query/trace.hpp"
#include "walk.hpp"
