/// @file
/// The editable OctreeVolume and the queries on it.
#pragma once

#include "collide/character.hpp"
#include "collide/nearest.hpp"
#include "collide/sweep.hpp"
#include "query/all_hits.hpp"
#include "query/placed.hpp"
#include "query/trace_batch.hpp"
#include "trace.hpp"
#include "walk.hpp"
