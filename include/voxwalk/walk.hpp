/// @file
/// Walking a line through a grid that you store yourself.
#pragma once

#include "bvh/binned.hpp"
#include "geometry/axis.hpp"
#include "geometry/grid.hpp"
#include "geometry/length.hpp"
#include "geometry/line.hpp"
#include "walk/blocks.hpp"
#include "walk/range.hpp"
#include "walk/walker.hpp"
