// Every kernel, in the order in which they build on each other. Included once for each lane type.

// clang-format off
#include "lane_rays.inl"
#include "lattice.inl"
#include "rounding/given_lines.inl"
#include "rounding/rounded_rays.inl"
#include "lane_constants.inl"
#include "lane_children.inl"
#include "lane_hits.inl"
#include "candidates.inl"
#include "../../simd/lane_queue.inl"
#include "wavefront.inl"
#include "incoherent_rays.inl"
#include "packet/packet_cutter.inl"
#include "packet/shafts.inl"
#include "packet/mirrored_bricks.inl"
#include "packet/brick_walk.inl"
#include "packet/packets.inl"
#include "stream_tracer.inl"
// clang-format on
