// Two files of one program, which are both mixed.cpp built with different flags.
#pragma once

#include <voxwalk/trace.hpp>

/// What each of the two does with its own copy of the library.
struct Copy {
    /// Edits `volume` and casts a ray at it, and returns whether the answer was right.
    bool (*works)(voxwalk::OctreeVolume<int>& volume, const voxwalk::VolumeView<int>& other);
    void (*editOutOfRange)(voxwalk::OctreeVolume<int>& volume);
    voxwalk::InstructionSet (*instructionSet)();
};

extern const Copy ours;
extern const Copy theirs;
