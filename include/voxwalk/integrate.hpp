/// @file
/// Line integrals through a dense image, and their adjoint: the forward and back projections of tomography.
#pragma once

#include "geometry/grid.hpp"
#include "integrate/projections.hpp"
