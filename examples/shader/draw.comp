#version 450
#extension GL_GOOGLE_include_directive : require
// A camera ray and a shadow ray for each pixel.
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, binding = 0) readonly buffer Volume { uint words[]; };
layout(std430, binding = 1) readonly buffer View {  // in cell space
    vec3 eye;
    uint width;
    vec3 firstRay;
    uint height;
    vec3 stepAcross;
    vec3 stepDown;
    vec3 toSun;
};
layout(std430, binding = 2) writeonly buffer Picture { uint pixels[]; };

#define VOXWALK_WORD(i) words[i]
#include "voxwalk/shaders/voxwalk.glsl"

const float unlimited = 3.4e38;

// Exactly on the plane of the face and inside its edges, so that a ray from there needs no bias.
vec3 pointOnFace(VwHit hit, vec3 direction) {
    vec3 inCell = clamp(eye + hit.t * direction - vec3(hit.cell), 0.01, 0.99);
    return vec3(hit.cell) + mix(inCell, vec3(max(hit.normal, 0)), notEqual(hit.normal, ivec3(0)));
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (pixel.x >= width || pixel.y >= height) return;
    vec3 direction = firstRay + float(pixel.x) * stepAcross + float(pixel.y) * stepDown;
    VwHit hit = vwTraceCell(VwRay(eye, direction, 0.0, unlimited));

    vec3 light = vec3(0.07, 0.085, 0.125);
    if (hit.found) {
        float facing = dot(vec3(hit.normal), toSun);
        bool isLit = facing > 0.0 && !vwOccluded(VwRay(pointOnFace(hit, direction), toSun, 0.0, unlimited));
        light = pow(unpackUnorm4x8(hit.voxel).rgb, vec3(2.2)) * (0.25 + 0.1 * facing + (isLit ? facing : 0.0));
    }
    pixels[pixel.y * width + pixel.x] = packUnorm4x8(vec4(pow(light, vec3(1.0 / 2.2)), 1.0));
}
