/// @file
/// A Scene of thousands of placed volumes, and the ray queries on it.
#pragma once

#include "octree.hpp"
#include "scene/batch.hpp"
#include "scene/scene.hpp"
#include "scene/trace.hpp"
