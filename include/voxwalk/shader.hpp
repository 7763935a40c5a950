/// @file
/// ShaderVolume, which packs a volume for the shaders in voxwalk/shaders.
#pragma once

#include "octree/changes.hpp"
#include "shaders/shader_volume.hpp"
