/// @file
/// Loading and saving volumes: MagicaVoxel .vox, .binvox, OctoMap .bt, and voxwalk's own .vxw.
#pragma once

#include <version>

#ifndef __cpp_lib_expected
#error "voxwalk/io.hpp needs C++23: pass -std=c++23. With nvcc, load and save in a .cpp file."
#endif

#include "io/load.hpp"
#include "io/save.hpp"
#include "octree.hpp"
