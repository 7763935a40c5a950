// Two builds of tour.cpp, which share a volume.
#pragma once

#include <voxwalk/octree.hpp>

/// Edits `volume`, uses each part of the library on it, and returns whether every answer was right.
bool tour(voxwalk::OctreeVolume<>& volume);

/// The same, built for x86-64-v3.
bool newerTour(voxwalk::OctreeVolume<>& volume);
