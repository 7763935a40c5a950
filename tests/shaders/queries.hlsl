// As queries.comp.
[[vk::binding(0)]] ByteAddressBuffer volume;
[[vk::binding(1)]] ByteAddressBuffer questions;
[[vk::binding(2)]] RWByteAddressBuffer answers;

#define VOXWALK_WORD(i) volume.Load(4u * (i))
#ifdef FILTERED
#define VOXWALK_FILTER(cell, voxel) ((uint(cell.y) + voxel) % 4u == 0u)
#define VOXWALK_ROUND_LIMIT 2000u
#endif
#include "voxwalk/shaders/voxwalk.hlsl"

[numthreads(64, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID) {
    float4 start = asfloat(questions.Load4(48u * thread.x));
    float4 course = asfloat(questions.Load4(48u * thread.x + 16u));
    VwRay ray = {start.xyz, course.xyz, start.w, course.w};
    VwHit hit = vwTraceCell(ray);
    VwHit there = vwGetCell(asint(questions.Load3(48u * thread.x + 32u)));
    answers.Store4(64u * thread.x, uint4(asuint(hit.cell), hit.voxel));
    answers.Store4(64u * thread.x + 16u, uint4(asuint(hit.normal), asuint(hit.t)));
    answers.Store4(64u * thread.x + 32u, uint4(hit.found, hit.gaveUp, vwOccluded(ray), there.found));
    answers.Store(64u * thread.x + 48u, there.voxel);
}
