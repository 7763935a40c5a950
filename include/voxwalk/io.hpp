/// @file
/// Loading and saving volumes: MagicaVoxel .vox, .binvox, OctoMap .bt, and voxwalk's own .vxw.
#pragma once

#include "io/load.hpp"
#include "io/save.hpp"
#include "octree.hpp"
