#version 450
#extension GL_GOOGLE_include_directive : require
// Every query, for each question. device.hpp has the same structs.
layout(local_size_x = 64) in;

struct Question {
    vec3 origin;
    float tMin;
    vec3 direction;
    float tMax;
    ivec4 cell;
};

struct Answer {
    ivec3 cell;
    uint voxel;
    ivec3 normal;
    float t;
    uvec4 flags;  // found, gave up, occluded, and the question's cell is occupied
    uvec4 voxelOfCell;
};

layout(std430, binding = 0) readonly buffer Volume { uint words[]; };
layout(std430, binding = 1) readonly buffer Questions { Question questions[]; };
layout(std430, binding = 2) writeonly buffer Answers { Answer answers[]; };

#define VOXWALK_WORD(i) words[i]
#ifdef FILTERED
#define VOXWALK_FILTER(cell, voxel) ((uint(cell.y) + voxel) % 4u == 0u)
#define VOXWALK_ROUND_LIMIT 2000u
#endif
#include "voxwalk/shaders/voxwalk.glsl"

void main() {
    Question question = questions[gl_GlobalInvocationID.x];
    VwRay ray = VwRay(question.origin, question.direction, question.tMin, question.tMax);
    VwHit hit = vwTraceCell(ray);
    VwHit there = vwGetCell(question.cell.xyz);
    uvec4 flags = uvec4(hit.found, hit.gaveUp, vwOccluded(ray), there.found);
    answers[gl_GlobalInvocationID.x] = Answer(hit.cell, hit.voxel, hit.normal, hit.t, flags, uvec4(there.voxel));
}
