#version 450
#extension GL_GOOGLE_include_directive : require
#include "rays.glsl"

layout(std430, binding = 0) readonly buffer Volume { uint words[]; };
#define VOXWALK_WORD(i) words[i]
#include "voxwalk/shaders/voxwalk.glsl"

void main() {
    Ray ray = rays[gl_GlobalInvocationID.x];
    VwHit hit = vwTraceCell(VwRay(ray.origin, ray.direction, ray.tMin, ray.tMax));
    answers[gl_GlobalInvocationID.x] = Answer(hit.cell, uint(hit.found));
}
