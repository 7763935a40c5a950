// The kernels for batches, in the order in which they build on each other.

// clang-format off
#if VOXWALK_LANES > 1
#include "../../walk/tie_order.inl"
#include "lane_rays.inl"
#include "lattice.inl"
#include "obstacles.inl"
#include "rounding/given_lines.inl"
#include "rounding/rounded_rays.inl"
#include "lane_constants.inl"
#include "lane_children.inl"
#include "lane_hits.inl"
#include "lane_nodes.inl"
#include "branch_bounds.inl"
#include "wavefront.inl"
#include "candidates.inl"
#include "incoherent_rays.inl"
#include "packet/packet_cutter.inl"
#include "packet/shafts.inl"
#include "packet/mirrored_bricks.inl"
#include "packet/brick_walk.inl"
#include "packet/packets.inl"
#include "stream_tracer.inl"
#endif
// clang-format on
