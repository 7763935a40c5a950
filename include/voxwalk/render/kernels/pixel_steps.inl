// The steps from a pixel to its colour, in the order in which they build on each other.

// clang-format off
#include "triples.inl"
#include "srgb.inl"
#include "sampling.inl"
#include "shading.inl"
// clang-format on
