// The line types that the query tests are repeated for.
#pragma once

#include <doctest/doctest.h>

#include <voxwalk/walk.hpp>

#ifdef ONLY_FLOAT_RAYS
#define LINE_TYPES voxwalk::Ray3f
#else
#define LINE_TYPES voxwalk::Ray3f, voxwalk::Ray3d, voxwalk::Segment3f, voxwalk::Segment3d
#endif
TYPE_TO_STRING(voxwalk::Ray3f);
TYPE_TO_STRING(voxwalk::Ray3d);
TYPE_TO_STRING(voxwalk::Segment3f);
TYPE_TO_STRING(voxwalk::Segment3d);
