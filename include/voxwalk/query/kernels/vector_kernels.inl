// Every kernel, in the order in which they build on each other. Included once for each lane type.

// clang-format off
#include "lane_rays.inl"
#include "lattice.inl"
#include "given_lines.inl"
#include "stand_ins.inl"
#include "lane_probes.inl"
#include "parts_by_ray.inl"
#include "lane_hits.inl"
#include "candidates.inl"
#include "lane_queue.inl"
#include "wave.inl"
#include "lone_rays.inl"
#include "packet_cutter.inl"
#include "shafts.inl"
#include "mirrored_bricks.inl"
#include "brick_walk.inl"
#include "packets.inl"
#include "trace_bundle.inl"
// clang-format on
