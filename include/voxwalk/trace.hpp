/// @file
/// The OctreeVolume and single rays: the part of octree.hpp that is quickest to compile.
#pragma once

#include "octree/changes.hpp"
#include "octree/volume.hpp"
#include "query/trace.hpp"
#include "simd/instruction_set.hpp"
