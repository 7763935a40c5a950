// Every kernel, in the order in which they build on each other. Included once for each lane type.

// clang-format off
#include "parts_by_lane.inl"
#include "probe.inl"
#include "descend.inl"
#include "lane_rays.inl"
#include "parts_by_ray.inl"
#include "candidates.inl"
#include "waiting_rays.inl"
#include "wave.inl"
#include "shaft.inl"
#include "beam.inl"
#include "trace_bundle.inl"
// clang-format on
