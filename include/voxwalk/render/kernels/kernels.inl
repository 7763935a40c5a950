// Every kernel of the renderer, in the order in which they build on each other. Included once for each lane type.

// clang-format off
#include "triples.inl"
#include "srgb.inl"
#include "sampling.inl"
#include "shading.inl"
#include "tile_passes.inl"
// clang-format on
