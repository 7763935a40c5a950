/// @file
/// The walker, the volume, its queries and the renderer. Files and CUDA have headers of their own.
#pragma once

#include "octree.hpp"
#include "render.hpp"
#include "walk.hpp"
